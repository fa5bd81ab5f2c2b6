//! Every confirmed frame must equal the real presses played through the game in a plain loop.
//!
//! Each process has a reference of its own, which is never rolled back. So a drop, a split or a
//! corrupted state needs no special case: the reference just follows that process's cuts and
//! changes. It loads only a state that the process adopts, which must be one that its donor confirmed.

use lagstorm_core::{ConfirmedFrame, Frame, Game, InputStatus, PlayerInput, Step, canonical, diff};
use lagstorm_scenario::OnDesync;
use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Referee;
use super::adoption::Adoption;
use super::agreement::Entry;
use super::log::Log;
use super::presses::{Presses, tree_of};
use crate::game::comparison::{comparable_bytes, encode_state};
use crate::game::corruption::{self, Corruption};
use crate::game::{calls, soundness};
use crate::report::cause;

/// A guess does no harm to the state, so a sample is enough. A prime keeps clear of players' rhythms.
const FRAMES_PER_CHECKED_GUESS: u64 = 13;

/// A frame's inputs with their statuses, to be encoded in one call.
struct Statused<'a, I>(&'a [PlayerInput<I>]);

impl<I: Serialize> Serialize for Statused<'_, I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|input| (input.status() as u8, input.value())))
    }
}

struct Reference<G: Game> {
    game: G,
    snapshot: G::Snapshot,
    /// What it was played with, if a resync may have to play it again.
    played: Log<Vec<PlayerInput<G::Input>>>,
    /// Once a process is wrong, nothing after can be right.
    is_abandoned: bool,
}

pub(crate) struct References<G: Game> {
    /// For each life, while it runs.
    references: Vec<Option<Reference<G>>>,
    presses: Presses<G::Input>,
    inputs: Vec<PlayerInput<G::Input>>,
    input_bytes: Vec<u8>,
    claimed: Vec<u8>,
    expected: Vec<u8>,
    largest_state_bytes: usize,
}

impl<G: Game> References<G> {
    pub(crate) fn new() -> Self {
        Self {
            references: Vec::new(),
            presses: Presses::new(),
            inputs: Vec::new(),
            input_bytes: Vec::new(),
            claimed: Vec::new(),
            expected: Vec::new(),
            largest_state_bytes: 0,
        }
    }

    /// Gives the newest life its reference, `game`, and checks the state that it starts from.
    pub(crate) fn add(&mut self, referee: &mut Referee, mut game: G, start: &G::Snapshot) {
        let (life, snapshot, played) =
            (self.references.len(), calls::save(&mut game), Log::default());
        self.references.push(Some(Reference { game, snapshot, played, is_abandoned: false }));
        self.presses.add_life(referee, life);
        let state = Some(self.claim(0, start));
        referee.record(life, 0, Entry { state, ..Entry::default() });
        self.check_state(referee, life, 0, start);
    }

    pub(crate) fn remove(&mut self, life: usize) {
        self.references[life] = None;
    }

    pub(crate) fn largest_state_bytes(&self) -> usize {
        self.largest_state_bytes
    }

    /// Forgets the frames that no running process is near.
    pub(crate) fn trim(&mut self, referee: &mut Referee) {
        let horizon = referee.horizon();
        referee.agreement.trim(&horizon);
        self.presses.trim(referee, &horizon);
        for reference in self.references.iter_mut().flatten() {
            reference.played.trim(&horizon, 0);
        }
    }

    /// `player` counts within its peer.
    pub(crate) fn record_press(
        &mut self,
        referee: &mut Referee,
        life: usize,
        player: usize,
        input: &G::Input,
    ) {
        self.presses.record(referee, life, player, input);
    }

    /// Checks what a session says of a step, before the step is counted.
    #[inline]
    pub(crate) fn check_step(&self, referee: &mut Referee, life: usize, step: &Step<'_, G::Input>) {
        let (ours, frame) = (&referee.lives[life], step.frame().get());
        let is_new = frame > ours.progress.newest;
        let verdict = if !ours.is_session {
            Ok(())
        } else if is_new == step.is_resimulation() {
            Err(format!("with `is_resimulation` {is_new}"))
        } else if is_new
            && frame.is_multiple_of(FRAMES_PER_CHECKED_GUESS)
            && !ours.follows_at(ours.progress.confirmed)
        {
            self.presses.check_guesses(referee, life, frame, step.inputs())
        } else {
            Ok(())
        };
        if let Err(what) = verdict {
            referee.violate(
                life,
                "wrong-prediction",
                format_args!("simulated frame {frame} {what}"),
            );
        }
    }

    pub(crate) fn check(
        &mut self,
        referee: &mut Referee,
        life: usize,
        confirmed: &ConfirmedFrame<G::Input, G::Snapshot>,
        corruptions: &[Corruption],
    ) {
        let frame = confirmed.frame().get();
        let entry = self.entry(referee.entry_before(life, frame), confirmed);
        let holders = referee.record(life, frame, entry);
        referee.note_late_frame(life, frame, confirmed.checksum(), entry);
        let verdict = if confirmed.inputs().len() != referee.players() {
            Err(format!("with {} players' inputs", confirmed.inputs().len()))
        } else if !referee.peer_of(life).is_member() {
            self.inputs.clear();
            self.inputs.extend_from_slice(confirmed.inputs());
            referee.check_watched(life, frame, entry, holders)
        } else if referee.lives[life].follows_at(frame) {
            referee.follow_seats(life, frame, entry);
            self.inputs.clear();
            self.inputs.extend_from_slice(confirmed.inputs());
            let is_vouched_for = holders.is_some() || referee.agreement.has_forgotten(frame);
            // A joiner may be given inputs that no member has confirmed yet.
            if is_vouched_for {
                Ok(())
            } else {
                self.presses.check_any(referee, frame, &self.inputs)
            }
        } else {
            self.presses.check(referee, life, frame, confirmed.inputs(), &mut self.inputs)
        };
        let Some(reference) = &mut self.references[life] else { return };
        if referee.peer_of(life).session.on_desync == OnDesync::Resync {
            reference.played.set(frame, confirmed.inputs().to_vec());
        }
        if reference.is_abandoned {
            return;
        }
        if let Err(what) = verdict {
            reference.is_abandoned = true;
            referee.mark_wrong(life, frame);
            let what = format_args!("confirmed frame {frame} {what}");
            return referee.violate(life, "wrong-input", what);
        }
        let step = Step::new(confirmed.frame(), &self.inputs);
        if corruption::advance(&mut reference.game, &step, corruptions) {
            referee.mark_wrong(life, frame);
        }
        if let Some(state) = confirmed.snapshot() {
            calls::save_over(&mut reference.game, &mut reference.snapshot);
            self.check_state(referee, life, frame, state);
        }
    }

    /// The reference takes the same state. After a resync it plays the confirmed frames again.
    pub(crate) fn adopt(
        &mut self,
        referee: &mut Referee,
        adoption: Adoption,
        snapshot: &G::Snapshot,
        corruptions: &[Corruption],
    ) {
        let Adoption { life, frame, .. } = adoption;
        let state = self.claim(frame, snapshot);
        let is_verified = referee.handle_adoption(adoption, state);
        let Some(reference) = &mut self.references[life] else { return };
        calls::load(&mut reference.game, snapshot);
        reference.is_abandoned = !is_verified;
        if !adoption.is_resync {
            reference.played = Log::default();
        }
        for frame in frame + 1..=referee.lives[life].progress.confirmed {
            let Some(inputs) = reference.played.get(frame) else {
                reference.is_abandoned = true;
                return;
            };
            let step = Step::new(Frame::new(frame), inputs);
            if corruption::advance(&mut reference.game, &step, corruptions) {
                referee.mark_wrong(life, frame);
            }
        }
    }

    /// The frames that a resync plays again are not confirmed again, so their new states are taken
    /// from the process's saves.
    pub(crate) fn note_save(&mut self, referee: &mut Referee, life: usize, snapshot: &G::Snapshot) {
        if let Some((frame, entry)) = referee.frame_to_revise(life) {
            let state = Some(self.claim(frame, snapshot));
            referee.record(life, frame, Entry { state, ..entry });
        }
    }

    fn entry(&mut self, before: Entry, confirmed: &ConfirmedFrame<G::Input, G::Snapshot>) -> Entry {
        let (mut absent, bytes) = (0, &mut self.input_bytes);
        for (player, input) in confirmed.inputs().iter().enumerate() {
            absent |= u64::from(input.status() == InputStatus::Absent) << (player % 64);
        }
        canonical::encode_from(0, &Statused(confirmed.inputs()), bytes)
            .expect("the game's input can be serialised");
        let history = xxh3_64_with_seed(bytes, before.history);
        let state = confirmed.snapshot().map(|state| self.claim(confirmed.frame().get(), state));
        Entry { history, absent, state }
    }

    /// Fills `claimed` with a process's state, and gives its hash.
    fn claim(&mut self, frame: u64, snapshot: &G::Snapshot) -> u64 {
        comparable_bytes::<G>(snapshot, &mut self.claimed);
        let mut state_bytes = self.claimed.len();
        // A game's own checksum says nothing of its size, which the bound on buffers needs.
        if frame.is_multiple_of(60) && G::checksum(snapshot).is_some() {
            encode_state(snapshot, &mut self.expected);
            state_bytes = self.expected.len();
        }
        self.largest_state_bytes = self.largest_state_bytes.max(state_bytes);
        xxh3_64(&self.claimed)
    }

    /// Compares `claimed`, the bytes of `snapshot`, with the reference's state.
    fn check_state(
        &mut self,
        referee: &mut Referee,
        life: usize,
        frame: u64,
        snapshot: &G::Snapshot,
    ) {
        let Some(reference) = &mut self.references[life] else { return };
        comparable_bytes::<G>(&reference.snapshot, &mut self.expected);
        if self.claimed == self.expected {
            return;
        }
        reference.is_abandoned = true;
        let [claimed, expected] = [snapshot, &reference.snapshot].map(tree_of);
        let differences = diff(&claimed, &expected, 1000);
        let detail = crate::report::wording::describe(&differences, "there", "in the replay");
        let hint =
            soundness::hint(&claimed, &expected).map_or(String::new(), |it| format!(". {it}"));
        let what = format_args!(
            "confirmed frame {frame} unlike a plain replay of the inputs{detail}{hint}"
        );
        referee.mark_wrong(life, frame);
        referee.left_reference_at.entry(referee.lives[life].peer).or_insert(frame);
        let cause = cause::of_fields(differences.iter().map(|it| &*it.path));
        referee.violate_because(life, "wrong-state", cause, what);
    }
}
