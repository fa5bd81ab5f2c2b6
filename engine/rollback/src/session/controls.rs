//! What the caller can ask of a session, or change in it, between ticks.

use lagstorm_core::{Frame, Input, LinkStats, PeerId, PlayerId, RejectedPackets, Snapshot};

use super::{Phase, Session};
use crate::remote::Remote;
use crate::seats::Seats;
use crate::{Error, MAX_INPUT_DELAY, SessionStats};

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// The newest frame simulated.
    pub fn current_frame(&self) -> Frame {
        Frame::new(self.timeline.current())
    }

    /// The newest frame that no rollback can change.
    pub fn confirmed_frame(&self) -> Frame {
        Frame::new(self.timeline.confirmed())
    }

    /// This machine's place in the roster.
    pub fn local_peer(&self) -> PeerId {
        self.layout.ids[self.layout.local]
    }

    /// The players on this machine.
    pub fn local_players(&self) -> impl Iterator<Item = PlayerId> + use<I, S, A> {
        self.presses.players()
    }

    /// The players' peers and the host that are now in this peer's match, or in the frame that a
    /// spectator is watching. There are none until it is in one.
    pub fn members(&self) -> impl Iterator<Item = PeerId> {
        let seats = match self.phase {
            Phase::Playing => self.view.roll.present,
            Phase::Following if self.is_spectator() => self.following.present,
            _ => Seats::NONE,
        };
        seats.iter().map(|seat| self.layout.ids[seat])
    }

    /// The member that this spectator or joiner gets the match from.
    pub fn source(&self) -> Option<PeerId> {
        self.following.source_seat().map(|seat| self.layout.ids[seat])
    }

    /// How many frames later a local press now applies.
    pub fn input_delay(&self) -> u32 {
        self.input_delay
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
        (self.input_delay, self.settings.is_delay_automatic) = (frames, false);
        Ok(())
    }

    /// Has the input delay follow the measured round trip and jitter from now on.
    pub fn set_auto_input_delay(&mut self) {
        self.settings.is_delay_automatic = true;
    }

    /// Where datagrams for a remote peer go, if that is known.
    pub fn address(&self, peer: PeerId) -> Option<&A> {
        self.remotes[self.remote_slot(peer)?].door.address()
    }

    /// Sends a remote peer's datagrams to `address`, until an authentic one comes from elsewhere.
    /// It does nothing for any other peer.
    pub fn set_address(&mut self, peer: PeerId, address: A) {
        if let Some(slot) = self.remote_slot(peer) {
            self.remotes[slot].door.set_address(address);
        }
    }

    /// Leaves the match, so that the others need not wait for the timeout. Send what
    /// [`poll_transmit`](Self::poll_transmit) then gives. Any further ticks repeat the goodbye.
    pub fn leave(&mut self) {
        if self.phase != Phase::Left {
            self.stop_all_watches("had not answered when this peer left");
            self.following.forget_source();
            self.is_calm = false;
            (self.phase, self.ticks, self.outgoing.is_round_due) = (Phase::Left, 0, true);
        }
    }

    /// Totals for the whole session.
    pub fn stats(&self) -> SessionStats {
        let mut stats = self.timeline.stats();
        stats.stalled_ticks = self.stalled_ticks;
        stats.rejected = self.rejected;
        stats.buffered_bytes += (self.streams.iter().map(|stream| stream.log.buffered_bytes()))
            .chain(self.remotes.iter().map(Remote::buffered_bytes))
            .sum::<usize>();
        stats
    }

    /// The same as in [`stats`](Self::stats), without the time that it takes to add up the rest.
    #[doc(hidden)]
    pub fn rejected(&self) -> RejectedPackets {
        self.rejected
    }

    /// The condition of the direct link to a remote peer, once there is one.
    pub fn link_stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.remotes[self.remote_slot(peer)?].door.link().map(|link| link.stats())
    }

    pub(super) fn remote_slot(&self, peer: PeerId) -> Option<usize> {
        self.layout.slot_of(peer).filter(|&slot| self.is_remote(slot))
    }

    pub(super) fn is_remote(&self, slot: usize) -> bool {
        slot != self.layout.local && slot < self.remotes.len()
    }
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> std::fmt::Debug for Session<I, S, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session")
            .field("local_peer", &self.local_peer())
            .field("current_frame", &self.current_frame())
            .field("confirmed_frame", &self.confirmed_frame())
            .finish_non_exhaustive()
    }
}
