//! What a node can reach of its simulated machine. Everything that passes through is checked.

use std::net::SocketAddr;
use std::ops::Range;

use lagstorm_core::{ConfirmedFrame, Frame, Game, PeerId, PlayerId, Step, Time};
use lagstorm_rollback::Dump;

use crate::Presses;
use crate::checks::{Referee, References};
use crate::corruption::{self, Corruption};
use crate::world::Sockets;

/// The parts of a machine that a node uses but does not own.
pub(crate) struct Console<G: Game> {
    pub(crate) game: G,
    pub(crate) player_ids: Range<usize>,
    pub(crate) players: Vec<Presses<G::Input>>,
    pub(crate) corruptions: Vec<Corruption>,
}

/// A [`Node`](crate::Node)'s machine, for the length of one wake.
///
/// It is the node's [`Game`]: save, load and advance it, and call [`Game::confirm`] for each final
/// frame, in order. The harness counts rollbacks from these calls, and compares each confirmed
/// frame with a reference played without any netcode.
pub struct Host<'a, G: Game> {
    pub(crate) peer: usize,
    pub(crate) now_micros: u64,
    pub(crate) local_now: Time,
    pub(crate) console: &'a mut Console<G>,
    pub(crate) sockets: &'a mut Sockets,
    pub(crate) referee: &'a mut Referee,
    pub(crate) references: &'a mut References<G>,
}

impl<G: Game> Host<'_, G> {
    /// A local player's next press. The `n`th must apply at frame `n` plus the peer's input delay.
    ///
    /// # Panics
    /// If the player is on another peer.
    pub fn press(&mut self, player: PlayerId) -> G::Input {
        let ids = &self.console.player_ids;
        assert!(ids.contains(&player.index()), "player {player} is on another peer");
        let input = self.console.players[player.index() - ids.start].next().unwrap_or_default();
        self.references.record_press(self.referee, self.peer, player.index(), &input);
        input
    }

    /// Sends a datagram to another peer.
    ///
    /// # Panics
    /// If `to` is not another peer's address.
    pub fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        if self.referee.allows_send(self.peer, datagram.len()) {
            self.sockets.send(self.now_micros, self.peer, to, datagram);
        }
    }

    /// Says that a tick could not advance for want of remote input.
    pub fn report_stall(&mut self) {
        self.referee.progress[self.peer].stall(self.now_micros, self.local_now);
    }

    /// Says that `peer` is out of this node's match, and absent after `last_frame`. Call it before
    /// confirming any later frame.
    pub fn report_drop(&mut self, peer: PeerId, last_frame: Frame) {
        self.referee.handle_drop(self.peer, peer.index(), last_frame.get(), self.local_now);
    }

    /// Says that the handshake with `peer` met a mismatch.
    pub fn report_refusal(&mut self, peer: PeerId, reason: &str) {
        self.referee.membership.refuse(self.peer, peer.index(), reason);
    }

    /// Says that `peer` has confirmed a different state.
    pub fn report_desync(&mut self, peer: PeerId) {
        self.referee.handle_desync(self.peer, peer.index());
    }

    /// Hands over the evidence of a desync with `peer`.
    pub fn report_dump(&mut self, peer: PeerId, dump: Dump) {
        self.referee.handle_dump(self.peer, peer.index(), dump);
    }
}

impl<G: Game> Game for Host<'_, G> {
    type Input = G::Input;
    type Snapshot = G::Snapshot;

    fn advance(&mut self, step: &Step<'_, G::Input>) {
        self.referee.handle_advance(self.peer, step.frame().get(), self.now_micros, self.local_now);
        corruption::advance(&mut self.console.game, step, &self.console.corruptions);
    }

    fn save(&mut self) -> G::Snapshot {
        self.console.game.save()
    }

    fn save_over(&mut self, old: &mut G::Snapshot) {
        self.console.game.save_over(old);
    }

    fn load(&mut self, snapshot: &G::Snapshot) {
        self.console.game.load(snapshot);
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, G::Input, G::Snapshot>) {
        if let Some(checksum) = frame.checksum()
            && self.referee.handle_confirm(self.peer, frame.frame().get(), checksum)
        {
            self.references.check(self.referee, self.peer, frame, &self.console.corruptions);
        }
        self.console.game.confirm(frame);
    }

    fn accept_resync(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        self.console.game.accept_resync(frame, theirs)
    }

    fn checksum(snapshot: &G::Snapshot) -> Option<u64> {
        G::checksum(snapshot)
    }
}
