//! What a node can reach of its simulated machine. Everything that passes through is checked.

use std::io;
use std::net::SocketAddr;
use std::ops::Range;

use lagstorm_core::{ConfirmedFrame, Frame, Game, PeerId, PlayerId, Step};
use lagstorm_rollback::{Dump, Event};

use crate::checks::rollback::{Adoption, Referee, References};
use crate::game::Probe;
use crate::game::calls::{self, Call};
use crate::game::corruption::{self, Corruption};
use crate::game::factory::Player;
use crate::play::ReplayChunk;
use crate::play::replays::Recorder;
use crate::sim::Endpoint;

/// The parts of a process that a node uses but does not own.
pub(crate) struct Console<G: Game> {
    pub(crate) peer: usize,
    pub(crate) life: usize,
    /// How many processes its peer had before it.
    pub(crate) restarts: usize,
    pub(crate) game: G,
    pub(crate) player_ids: Range<usize>,
    pub(crate) players: Vec<Player<G>>,
    pub(crate) corruptions: Vec<Corruption>,
}

/// A [`Node`](crate::Node)'s machine, for the length of one wake.
///
/// It is the node's [`Game`]: save, load and advance it, and call [`Game::confirm`] for each final
/// frame, in order. The harness counts rollbacks from these calls, and compares each confirmed
/// frame with a reference played without any netcode.
pub struct Host<'a, G: Game> {
    pub(crate) now_micros: u64,
    pub(crate) console: &'a mut Console<G>,
    pub(crate) endpoint: &'a mut Endpoint,
    pub(crate) referee: &'a mut Referee,
    pub(crate) references: &'a mut References<G>,
    pub(crate) recorder: Option<Recorder<'a>>,
    pub(crate) probe: &'a dyn Fn(&G::Snapshot, &mut Probe),
}

impl<G: Game> Host<'_, G> {
    /// A local player's next press.
    ///
    /// A process's `n`th press is for its `n`th frame in the match, and must apply the input delay
    /// later. If that frame has an input already, the press is discarded; a gap before it repeats
    /// the last input. The frames before the delay that the process starts with are neutral. The game
    /// must be given the press as its [`validate_input`](Game::validate_input) leaves it.
    ///
    /// # Panics
    /// If the player is on another peer.
    pub fn press(&mut self, player: PlayerId) -> G::Input {
        let ids = &self.console.player_ids;
        assert!(ids.contains(&player.index()), "player {player} is on another peer");
        let index = player.index() - ids.start;
        let input = self.console.players[index].press(&self.console.game, player);
        let valid = calls::validated::<G>(input.clone());
        self.references.record_press(self.referee, self.console.life, index, &valid);
        input
    }

    /// Sends a datagram. If no other peer has that address, it vanishes.
    ///
    /// # Errors
    /// During a `socket_errors` event.
    pub fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> io::Result<()> {
        self.transmit(to, datagram, false)
    }

    /// Sends a datagram that belongs to a handshake. A receiver cannot tell it from a replay, so it
    /// need not take it as a sign of life.
    ///
    /// # Errors
    /// During a `socket_errors` event.
    pub fn send_handshake(&mut self, to: SocketAddr, datagram: &[u8]) -> io::Result<()> {
        self.transmit(to, datagram, true)
    }

    fn transmit(&mut self, to: SocketAddr, datagram: &[u8], is_handshake: bool) -> io::Result<()> {
        let life = self.console.life;
        if !self.referee.allows_send(life, datagram.len()) {
            return Ok(());
        }
        let stamp =
            self.referee.stamp(life, (self.endpoint.peer_at(to), to), datagram, is_handshake);
        let sent = self.endpoint.send(to, datagram, stamp);
        sent.inspect_err(|_| self.referee.lives[life].progress.failed_sends += 1)
    }

    /// Loads `donor`'s confirmed state at `frame`, to join or watch a match. Confirm the frames from
    /// the next on. A node that has lost its match, and would found another, takes frame 0 from itself.
    pub fn adopt(&mut self, donor: PeerId, frame: Frame, snapshot: &G::Snapshot) {
        let newest = self.referee.lives[self.console.life].progress.newest;
        corruption::carry_over(&mut self.console.corruptions, newest, frame.get());
        self.take_state(donor, frame, snapshot, false);
    }

    /// Loads `donor`'s confirmed state at `frame`, after a desync. Simulate the later frames again,
    /// but confirm none of them twice.
    pub fn resync(&mut self, donor: PeerId, frame: Frame, snapshot: &G::Snapshot) {
        self.take_state(donor, frame, snapshot, true);
    }

    fn take_state(&mut self, donor: PeerId, frame: Frame, snapshot: &G::Snapshot, is_resync: bool) {
        let (life, donor, frame) = (self.console.life, donor.index(), frame.get());
        let adoption = Adoption { life, donor, frame, is_resync };
        self.references.adopt(self.referee, adoption, snapshot, &self.console.corruptions);
        self.load(snapshot);
    }

    /// Appends to this process's replay, if one is wanted.
    pub fn write_replay(&mut self, bytes: &[u8]) {
        if let Some(record) = self.recorder {
            record(ReplayChunk { peer: self.console.peer, restarts: self.console.restarts, bytes });
        }
    }

    /// Puts a line of this process's key log in the run's capture, if one is being made.
    pub fn write_key_log(&mut self, line: &str) {
        self.endpoint.key_log.iter_mut().for_each(|lines| lines.push_str(line));
    }

    /// The reliable message that the game sends on this tick, if it sends one, and to which peer;
    /// to all if that is `None`. A node that has such messages calls this once for each tick.
    pub fn next_message(&mut self) -> Option<(Option<PeerId>, Vec<u8>)> {
        let (peer, message) = self.referee.next_message(self.console.life)?;
        Some((peer.map(|peer| PeerId::new(peer as u16)), message))
    }

    /// Hands over a reliable message that has come from `peer`.
    pub fn report_message(&mut self, peer: PeerId, message: &[u8]) {
        self.referee.handle_message(self.console.life, peer.index(), message);
    }

    /// Holds this node to all that Lagstorm's own session promises: its events, predictors and pace.
    pub(crate) fn expect_a_session(&mut self) {
        self.referee.lives[self.console.life].is_session = true;
    }

    /// This process is in a match, though it may have played no frame of it yet.
    pub(crate) fn report_membership(&mut self) {
        self.referee.begin_if_founding(self.console.life);
    }

    pub(crate) fn check_event(&mut self, event: &Event) {
        self.referee.check_event(self.console.life, event, self.now_micros);
    }

    /// Says that a tick could not advance for want of remote input.
    pub fn report_stall(&mut self) {
        self.referee.handle_stall(self.console.life, self.now_micros);
    }

    /// Says that this node has chosen an input delay, which holds from the next press.
    pub fn report_input_delay(&mut self, frames: u32) {
        self.referee.handle_delay_report(self.console.life, frames);
        self.referee.record.observer.note_input_delay(self.console.peer, frames);
    }

    /// Says that `peer` is out of this node's match, and absent after `last_frame`. Call it before
    /// confirming any later frame.
    pub fn report_drop(&mut self, peer: PeerId, last_frame: Frame) {
        self.referee.handle_drop(
            self.console.life,
            peer.index(),
            last_frame.get(),
            self.now_micros,
        );
    }

    /// Says that `peer`, which may be this one, is in the match from `first_frame`. Call it before
    /// confirming that frame.
    pub fn report_join(&mut self, peer: PeerId, first_frame: Frame) {
        self.referee.handle_join(self.console.life, peer.index(), first_frame.get());
    }

    /// Says who is in the match that this node has just joined.
    pub(crate) fn report_members(&mut self, members: impl Iterator<Item = PeerId>) {
        self.referee.handle_members(self.console.life, members.map(PeerId::index));
    }

    /// Says that this node now plays the frames that `peer` has confirmed: as a spectator, or until
    /// it joins. Call it before playing any.
    pub fn report_following(&mut self, peer: PeerId) {
        self.referee.handle_following(self.console.life, peer.index());
    }

    /// Says that the handshake with `peer` met a mismatch.
    pub fn report_refusal(&mut self, peer: PeerId, reason: &str) {
        self.referee.handle_refusal(self.console.life, peer.index(), reason);
    }

    /// Says that `peer` has confirmed a different state.
    pub fn report_desync(&mut self, peer: PeerId) {
        self.referee.handle_desync(self.console.life, peer.index());
    }

    /// Hands over the evidence of a desync with `peer`.
    pub fn report_dump(&mut self, peer: PeerId, dump: Dump) {
        self.referee.handle_dump(self.console.life, peer.index(), dump);
    }
}

impl<G: Game> Game for Host<'_, G> {
    type Input = G::Input;
    type Snapshot = G::Snapshot;

    fn advance(&mut self, step: &Step<'_, G::Input>) {
        self.references.check_step(self.referee, self.console.life, step);
        self.referee.handle_advance(self.console.life, step.frame().get(), self.now_micros);
        corruption::advance(&mut self.console.game, step, &self.console.corruptions);
    }

    fn save(&mut self) -> G::Snapshot {
        let snapshot = calls::save(&mut self.console.game);
        self.references.note_save(self.referee, self.console.life, &snapshot);
        snapshot
    }

    fn save_over(&mut self, old: &mut G::Snapshot) {
        calls::save_over(&mut self.console.game, old);
        self.references.note_save(self.referee, self.console.life, old);
    }

    fn load(&mut self, snapshot: &G::Snapshot) {
        calls::load(&mut self.console.game, snapshot);
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, G::Input, G::Snapshot>) {
        let life = self.console.life;
        if self.referee.handle_confirm(life, frame.frame().get(), frame.checksum()) {
            self.references.check(self.referee, life, frame, &self.console.corruptions);
            let (peer, number) = (self.console.peer, frame.frame().get());
            self.referee.record.observer.note_confirmed(
                peer,
                self.now_micros,
                number,
                frame.snapshot(),
            );
        }
        if let Some(state) = frame.snapshot().filter(|_| self.referee.is_sound(life)) {
            let (record, peer) = (&mut self.referee.record, self.console.peer);
            let mut probe = Probe { record, peer, frame: frame.frame() };
            calls::make(Call::Probe, || (self.probe)(state, &mut probe));
        }
        calls::make(Call::Confirm, || self.console.game.confirm(frame));
    }

    fn accept_resync(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        let is_accepted =
            calls::make(Call::AcceptResync, || self.console.game.accept_resync(frame, theirs));
        if !is_accepted {
            self.referee.handle_veto(self.console.life);
        }
        is_accepted
    }

    fn accept_state(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        let is_accepted =
            calls::make(Call::AcceptState, || self.console.game.accept_state(frame, theirs));
        if !is_accepted {
            self.referee.handle_veto(self.console.life);
        }
        is_accepted
    }

    fn validate_input(input: &mut G::Input) {
        G::validate_input(input);
    }

    fn checksum(snapshot: &G::Snapshot) -> Option<u64> {
        G::checksum(snapshot)
    }
}
