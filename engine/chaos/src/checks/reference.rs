//! Every confirmed frame must equal the real presses played through the game in a plain loop.
//!
//! Each peer has a reference of its own, which is never rolled back. So a drop, a split or a
//! corrupted state needs no special case: the reference just follows that peer's cuts and changes.

use std::collections::VecDeque;

use lagstorm_core::{ConfirmedFrame, Game, InputStatus, PlayerInput, Step, Value, canonical, diff};
use lagstorm_scenario::Scenario;
use serde::Serialize;

use super::Referee;
use crate::corruption::{self, Corruption};

/// Replaces `bytes` with what two snapshots are compared by.
pub(crate) fn comparable_bytes<G: Game>(snapshot: &G::Snapshot, bytes: &mut Vec<u8>) {
    bytes.clear();
    match G::checksum(snapshot) {
        Some(own) => bytes.extend(own.to_le_bytes()),
        None => canonical::encode(snapshot, bytes).expect("the game's snapshot can be serialised"),
    }
}

struct Reference<G: Game> {
    game: G,
    snapshot: G::Snapshot,
    /// For each player, the presses that this peer has yet to confirm.
    pending: Vec<VecDeque<G::Input>>,
    /// Once a peer is wrong, nothing after can be right.
    is_abandoned: bool,
}

pub(crate) struct References<G: Game> {
    references: Vec<Reference<G>>,
    /// Each player's peer.
    owners: Vec<usize>,
    inputs: Vec<PlayerInput<G::Input>>,
    claimed: Vec<u8>,
    expected: Vec<u8>,
    largest_state_bytes: usize,
}

impl<G: Game> References<G> {
    pub(crate) fn new(scenario: &Scenario, mut new_game: impl FnMut() -> G) -> Self {
        let peers = scenario.peers.iter().enumerate();
        let owners: Vec<usize> =
            peers.flat_map(|(index, peer)| std::iter::repeat_n(index, peer.players)).collect();
        let before_first_press = |&owner: &usize| {
            vec![G::Input::default(); scenario.peers[owner].session.input_delay as usize].into()
        };
        let reference = |_| {
            let (mut game, pending) = (new_game(), owners.iter().map(before_first_press).collect());
            Reference { snapshot: game.save(), game, pending, is_abandoned: false }
        };
        Self {
            references: scenario.peers.iter().map(reference).collect(),
            owners,
            inputs: Vec::new(),
            claimed: Vec::new(),
            expected: Vec::new(),
            largest_state_bytes: 0,
        }
    }

    pub(crate) fn largest_state_bytes(&self) -> usize {
        self.largest_state_bytes
    }

    pub(crate) fn record_press(
        &mut self,
        referee: &Referee,
        owner: usize,
        player: usize,
        input: &G::Input,
    ) {
        for (peer, reference) in self.references.iter_mut().enumerate() {
            // A peer that has dropped the owner may still have to confirm what it holds, but holds
            // nothing pressed since.
            if !reference.is_abandoned && referee.membership.are_together(peer, owner) {
                reference.pending[player].push_back(input.clone());
            }
        }
    }

    pub(crate) fn check_start(
        &mut self,
        referee: &mut Referee,
        peer: usize,
        snapshot: &G::Snapshot,
    ) {
        self.record_state(referee, peer, 0, snapshot);
        self.check_state(referee, peer, 0, snapshot);
    }

    pub(crate) fn check(
        &mut self,
        referee: &mut Referee,
        peer: usize,
        confirmed: &ConfirmedFrame<G::Input, G::Snapshot>,
        corruptions: &[Corruption],
    ) {
        let frame = confirmed.frame().get();
        let Some(state) = confirmed.snapshot() else { return };
        self.record_state(referee, peer, frame, state);
        if self.references[peer].is_abandoned {
            return;
        }
        if let Err(what) = self.take_inputs(referee, peer, confirmed) {
            self.references[peer].is_abandoned = true;
            referee.agreement.mark_wrong(peer, frame);
            return referee.violate(
                peer,
                "wrong-input",
                format_args!("confirmed frame {frame} {what}"),
            );
        }
        let Reference { game, snapshot, .. } = &mut self.references[peer];
        corruption::advance(game, &Step::new(confirmed.frame(), &self.inputs), corruptions);
        game.save_over(snapshot);
        self.check_state(referee, peer, frame, state);
    }

    fn record_state(
        &mut self,
        referee: &mut Referee,
        peer: usize,
        frame: u64,
        snapshot: &G::Snapshot,
    ) {
        comparable_bytes::<G>(snapshot, &mut self.claimed);
        let mut state_bytes = self.claimed.len();
        // A game's own checksum says nothing of its size, which the bound on buffers needs.
        if frame.is_multiple_of(64) && G::checksum(snapshot).is_some() {
            state_bytes = bytes_of(snapshot).len();
        }
        self.largest_state_bytes = self.largest_state_bytes.max(state_bytes);
        referee.agreement.record(peer, frame, &self.claimed, &referee.membership);
    }

    /// Fills `inputs` with what the players really pressed, and compares what the peer used.
    fn take_inputs(
        &mut self,
        referee: &Referee,
        peer: usize,
        confirmed: &ConfirmedFrame<G::Input, G::Snapshot>,
    ) -> Result<(), String> {
        if confirmed.inputs().len() != self.owners.len() {
            return Err(format!("with {} players' inputs", confirmed.inputs().len()));
        }
        self.inputs.clear();
        for (player, (&owner, used)) in self.owners.iter().zip(confirmed.inputs()).enumerate() {
            let whose = || format!("player {player} (on {})", referee.name(owner));
            let real = if referee.membership.is_absent(peer, owner, confirmed.frame().get()) {
                PlayerInput::new(G::Input::default(), InputStatus::Absent)
            } else {
                let press = self.references[peer].pending[player].pop_front();
                let press = press.ok_or_else(|| format!("before {} had pressed it", whose()))?;
                PlayerInput::new(press, InputStatus::Confirmed)
            };
            // Bytes settle what `==` cannot: a NaN, or a field that is not sent.
            let is_same =
                real.value() == used.value() || bytes_of(real.value()) == bytes_of(used.value());
            if !is_same || real.status() != used.status() {
                return Err(format!("with {} for {}, not {}", shown(used), whose(), shown(&real)));
            }
            self.inputs.push(real);
        }
        Ok(())
    }

    /// Compares `claimed`, the bytes of `snapshot`, with the reference's state.
    fn check_state(
        &mut self,
        referee: &mut Referee,
        peer: usize,
        frame: u64,
        snapshot: &G::Snapshot,
    ) {
        let reference = &mut self.references[peer];
        comparable_bytes::<G>(&reference.snapshot, &mut self.expected);
        if self.claimed == self.expected {
            return;
        }
        reference.is_abandoned = true;
        let [claimed, expected] = [snapshot, &reference.snapshot].map(tree_of);
        let detail =
            super::verdict::describe(&diff(&claimed, &expected, 1000), "there", "in the replay");
        let what =
            format_args!("confirmed frame {frame} unlike a plain replay of the inputs{detail}");
        referee.agreement.mark_wrong(peer, frame);
        referee.violate(peer, "wrong-state", what);
    }
}

fn bytes_of(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    canonical::encode(value, &mut bytes).expect("it has been serialised before");
    bytes
}

fn tree_of(value: &impl Serialize) -> Value {
    Value::of(value).unwrap_or(Value::Null)
}

fn shown<I: Serialize>(input: &PlayerInput<I>) -> String {
    match input.status() {
        InputStatus::Confirmed => tree_of(input.value()).to_string(),
        InputStatus::Absent => "no input".to_owned(),
        _ => format!("the guess {}", tree_of(input.value())),
    }
}
