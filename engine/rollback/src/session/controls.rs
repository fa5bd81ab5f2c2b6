//! What the caller can ask of a session, or change in it, between ticks.

use lagstorm_core::{Frame, Input, LinkStats, PeerId, PlayerId, RejectedPackets, Snapshot};

use super::Session;
use crate::role::Role;
use crate::seats::Seats;
use crate::{Error, MAX_INPUT_DELAY, MAX_MESSAGE_BYTES, SessionStats};

/// A peer with this much unacknowledged is sent no more messages.
const MAX_BACKLOG_BYTES: usize = 1 << 20;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// The newest frame simulated.
    pub fn current_frame(&self) -> Frame {
        Frame::new(self.cx.simulation.timeline.current())
    }

    /// The newest frame that no rollback can change.
    pub fn confirmed_frame(&self) -> Frame {
        Frame::new(self.cx.simulation.timeline.confirmed())
    }

    /// This machine's place in the roster.
    pub fn local_peer(&self) -> PeerId {
        self.cx.id(self.cx.local())
    }

    /// The players on this machine.
    pub fn local_players(&self) -> impl Iterator<Item = PlayerId> + use<I, S, A> {
        self.cx.simulation.presses.players()
    }

    /// The players' peers and the host that are now in this peer's match, or in the frame that a
    /// spectator is watching. There are none until it is in one.
    pub fn members(&self) -> impl Iterator<Item = PeerId> {
        let seats = match &self.role {
            Role::Playing(playing) => playing.present(),
            Role::Following(following) => following.watched(),
            _ => Seats::NONE,
        };
        seats.iter().map(|seat| self.cx.id(seat))
    }

    /// The member that this spectator or joiner gets the match from.
    pub fn source(&self) -> Option<PeerId> {
        let Role::Following(following) = &self.role else { return None };
        following.source().map(|seat| self.cx.id(seat))
    }

    /// How many frames later a local press now applies.
    pub fn input_delay(&self) -> u32 {
        self.cx.simulation.input_delay
    }

    /// Changes the input delay from the next press on, and stops it being automatic. Raising it
    /// repeats the last input to fill the gap. Lowering it discards presses until it has caught up.
    ///
    /// # Errors
    /// If it is over [`MAX_INPUT_DELAY`].
    pub fn set_input_delay(&mut self, frames: u32) -> Result<(), Error> {
        if frames > MAX_INPUT_DELAY {
            return Err(Error::InputDelayTooLong(frames));
        }
        (self.cx.simulation.input_delay, self.cx.config.settings.is_delay_automatic) =
            (frames, false);
        Ok(())
    }

    /// Has the input delay follow the measured round trip and jitter from now on.
    pub fn set_auto_input_delay(&mut self) {
        self.cx.config.settings.is_delay_automatic = true;
    }

    /// Where datagrams for a remote peer go, if that is known.
    pub fn address(&self, peer: PeerId) -> Option<&A> {
        self.cx.peers.connections[self.remote_slot(peer)?].address()
    }

    /// Sends a remote peer's datagrams to `address`, until it answers a challenge at another.
    /// It does nothing for any other peer.
    pub fn set_address(&mut self, peer: PeerId, address: A) {
        if let Some(slot) = self.remote_slot(peer) {
            self.cx.peers.connections[slot].set_address(address);
        }
    }

    /// Leaves the match, so that the others need not wait for the timeout. Send what
    /// [`poll_transmit`](Self::poll_transmit) then gives. Any further ticks repeat the goodbye.
    pub fn leave(&mut self) {
        self.is_round_due |= !matches!(self.role, Role::Left(_));
        self.role.leave(&mut self.cx, "had not answered when this peer left");
    }

    /// Puts a player's peer out of the match, and keeps its seat closed until it is
    /// [reopened](Self::reopen). Every member drops it on one frame, and nobody waits.
    ///
    /// With no host, this is a vote. It stands until most members, or all but that one, have cast it.
    ///
    /// # Errors
    /// If the peer is not another with players, this peer is in no match, or the match has a host and
    /// this is not it.
    pub fn expel(&mut self, peer: PeerId) -> Result<(), Error> {
        self.vote(peer, true)
    }

    /// Lets a newcomer take a seat that [`expel`](Self::expel) closed, on the same terms. If the seat
    /// is not closed yet, it takes back this peer's vote.
    ///
    /// # Errors
    /// As for [`expel`](Self::expel).
    pub fn reopen(&mut self, peer: PeerId) -> Result<(), Error> {
        self.vote(peer, false)
    }

    fn vote(&mut self, peer: PeerId, wants_closed: bool) -> Result<(), Error> {
        let layout = &self.cx.config.layout;
        let seat = self
            .remote_slot(peer)
            .filter(|&it| !layout.is_spectator(it) && Some(it) != layout.host);
        match (&mut self.role, seat) {
            (Role::Playing(playing), _) if playing.membership.remote_host().is_some() => {
                Err(Error::NotTheHost)
            }
            (Role::Playing(playing), Some(seat)) => {
                playing.vote(seat, wants_closed);
                Ok(())
            }
            _ => Err(Error::NoSuchPeer(peer)),
        }
    }

    /// Sends a message that comes out as an [`Event::Message`](crate::Event::Message), once and in
    /// order, unless either peer leaves the match first. It is not tied to any frame, so it must not
    /// change the simulation.
    ///
    /// # Errors
    /// If it is over [`MAX_MESSAGE_BYTES`], or the peer is neither a member of this match nor
    /// connected to this peer, or 1 MiB of earlier messages has not reached it.
    pub fn send_message(&mut self, peer: PeerId, message: &[u8]) -> Result<(), Error> {
        let slot = self.remote_slot(peer).filter(|&slot| self.role.takes_messages(&self.cx, slot));
        self.send_to(&[slot.ok_or(Error::NoSuchPeer(peer))?], message)
    }

    /// Sends a message to every other member, and to this peer's spectators unless they are backed
    /// up. A spectator or joiner sends it to its source.
    ///
    /// # Errors
    /// As for [`send_message`](Self::send_message). It is then sent to nobody.
    pub fn broadcast_message(&mut self, message: &[u8]) -> Result<(), Error> {
        let mut slots: Vec<usize> = self.role.fellows(&self.cx).iter().collect();
        if let Role::Playing(playing) = &self.role {
            slots.extend(playing.spectators(&self.cx).filter(|&slot| !self.is_backed_up(slot)));
        }
        self.send_to(&slots, message)
    }

    fn send_to(&mut self, slots: &[usize], message: &[u8]) -> Result<(), Error> {
        if message.len() > MAX_MESSAGE_BYTES {
            return Err(Error::MessageTooLarge(message.len()));
        }
        if let Some(&slot) = slots.iter().find(|&&slot| self.is_backed_up(slot)) {
            return Err(Error::MessagesBackedUp(self.cx.id(slot)));
        }
        slots.iter().for_each(|&slot| self.cx.peers.send_message(slot, message));
        Ok(())
    }

    fn is_backed_up(&self, slot: usize) -> bool {
        self.cx.peers.message_backlog(slot) >= MAX_BACKLOG_BYTES
    }

    /// The next line for a key log, with its line feed, if
    /// [`log_keys`](crate::SessionBuilder::log_keys) is on.
    pub fn poll_key_log(&mut self) -> Option<String> {
        self.cx.peers.process.poll_key_log()
    }

    /// Totals for the whole session.
    pub fn stats(&self) -> SessionStats {
        let mut stats = self.cx.simulation.timeline.stats();
        stats.stalled_ticks = self.cx.simulation.stalled_ticks;
        stats.rejected = self.rejected;
        let logs = self.cx.simulation.streams.iter().map(|stream| stream.log.buffered_bytes());
        stats.buffered_bytes +=
            logs.sum::<usize>() + self.cx.peers.buffered_bytes() + self.role.buffered_bytes();
        stats
    }

    /// The same as in [`stats`](Self::stats), without the time that it takes to add up the rest.
    #[doc(hidden)]
    pub fn rejected(&self) -> RejectedPackets {
        self.rejected
    }

    /// The condition of the direct link to a remote peer, once there is one.
    pub fn link_stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.cx.peers.connections[self.remote_slot(peer)?].established().map(|link| link.stats())
    }

    fn remote_slot(&self, peer: PeerId) -> Option<usize> {
        self.cx.config.layout.slot_of(peer).filter(|&slot| self.is_remote(slot))
    }
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> std::fmt::Debug for Session<I, S, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session")
            .field("local_peer", &self.local_peer())
            .field("current_frame", &self.current_frame())
            .field("confirmed_frame", &self.confirmed_frame())
            .field("role", &self.role)
            .finish_non_exhaustive()
    }
}
