//! A bounded record of the saves, loads and advances that a game was asked for.

use std::collections::VecDeque;
use std::sync::Arc;

use lagstorm_core::{ConfirmedFrame, Frame, Input, PlayerInput, Snapshot, Step, canonical};

use super::played::{Played, PlayedStep};
use crate::Dump;

const CHECKPOINT_FRAMES: u64 = 120;

/// Enough to reach back 1,024 frames, as the history does.
const MAX_CHECKPOINTS: usize = 10;

/// Past either of these only two checkpoints are kept.
const MAX_STATE_BYTES: usize = 8 << 20;
const MAX_INPUTS: usize = 1 << 16;

/// A dump shows play this far past its frame, so that deeper rollbacks can be tried on it.
const FRAMES_AFTER: u64 = 32;

#[derive(Clone, Copy)]
enum Entry {
    Save(u64),
    Load(u64),
    Advance { frame: u64, is_resimulation: bool },
}

impl Entry {
    fn advances_to(self) -> Option<u64> {
        if let Self::Advance { frame, .. } = self { Some(frame) } else { None }
    }
}

/// A confirmed state. No later entry loads an earlier frame, so play can be repeated from it.
#[derive(Clone)]
struct Checkpoint {
    frame: u64,
    /// `None` for a new game.
    state: Option<Arc<Vec<u8>>>,
    /// How many of the kept entries and inputs led up to it.
    entries_before: usize,
    inputs_before: usize,
}

/// Recent saves, loads and advances, with the guesses used. A session keeps its own; this is for
/// other netcodes, whose dumps can then be repeated too.
#[derive(Clone)]
pub struct Journal<I> {
    checkpoints: VecDeque<Checkpoint>,
    entries: Vec<Entry>,
    /// Those of every advance, end to end.
    inputs: Vec<PlayerInput<I>>,
    players: usize,
    confirmed: u64,
    next_checkpoint: u64,
    /// It has reached its working size, and taken the spare room that keeps it from growing again.
    has_settled: bool,
}

impl<I> Default for Journal<I> {
    fn default() -> Self {
        let start = Checkpoint { frame: 0, state: None, entries_before: 0, inputs_before: 0 };
        Self {
            checkpoints: VecDeque::from([start]),
            entries: Vec::new(),
            inputs: Vec::new(),
            players: 0,
            confirmed: 0,
            next_checkpoint: CHECKPOINT_FRAMES,
            has_settled: false,
        }
    }
}

impl<I: Input> Journal<I> {
    /// Notes that the game saved `frame`.
    #[inline]
    pub fn save(&mut self, frame: Frame) {
        self.entries.push(Entry::Save(frame.get()));
    }

    /// Notes that the game loaded its own save of `frame`.
    #[inline]
    pub fn load(&mut self, frame: Frame) {
        self.entries.push(Entry::Load(frame.get()));
    }

    /// Notes that the game simulated a frame.
    #[inline]
    pub fn advance(&mut self, step: &Step<'_, I>) {
        let (frame, is_resimulation) = (step.frame().get(), step.is_resimulation());
        self.entries.push(Entry::Advance { frame, is_resimulation });
        self.inputs.extend_from_slice(step.inputs());
        self.players = step.inputs().len();
    }

    /// Notes that a frame is final. This is also what lets old entries go.
    #[inline]
    pub fn confirm<S: Snapshot>(&mut self, frame: &ConfirmedFrame<'_, I, S>) {
        self.confirmed = frame.frame().get();
        if self.confirmed >= self.next_checkpoint
            && let Some(snapshot) = frame.snapshot()
        {
            self.add_checkpoint(self.confirmed, snapshot);
        }
    }

    /// Starts again from a state that came from another peer.
    pub fn adopt<S: Snapshot>(&mut self, frame: Frame, snapshot: &S) {
        self.checkpoints.clear();
        self.entries.clear();
        self.inputs.clear();
        self.confirmed = frame.get();
        self.add_checkpoint(frame.get(), snapshot);
    }

    #[cold]
    fn add_checkpoint<S: Snapshot>(&mut self, frame: u64, snapshot: &S) {
        self.next_checkpoint = frame + CHECKPOINT_FRAMES;
        let mut spare = None;
        while self.is_full() {
            spare = self.forget_oldest();
        }
        let mut state = spare.filter(|state| Arc::strong_count(state) == 1).unwrap_or_default();
        let bytes = Arc::make_mut(&mut state);
        // A state that cannot be serialised has already stopped the session.
        if canonical::encode_state(snapshot, bytes).is_err() {
            return;
        }
        let since = self.entries.iter().rev().take_while(|e| e.advances_to() != Some(frame));
        let advances_since = since.clone().filter_map(|entry| entry.advances_to()).count();
        self.checkpoints.push_back(Checkpoint {
            frame,
            state: Some(state),
            entries_before: self.entries.len() - since.count(),
            inputs_before: self.inputs.len().saturating_sub(advances_since * self.players),
        });
    }

    fn is_full(&self) -> bool {
        let states = self.checkpoints.iter().flat_map(|checkpoint| &checkpoint.state);
        let is_large = states.map(|state| state.len()).sum::<usize>() > MAX_STATE_BYTES
            || self.inputs.len() > MAX_INPUTS;
        self.checkpoints.len() >= if is_large { 2 } else { MAX_CHECKPOINTS }
    }

    fn forget_oldest(&mut self) -> Option<Arc<Vec<u8>>> {
        let oldest = self.checkpoints.pop_front()?;
        let Checkpoint { entries_before, inputs_before, .. } = *self.checkpoints.front()?;
        if !std::mem::replace(&mut self.has_settled, true) {
            self.entries.reserve(self.entries.len() / 2);
            self.inputs.reserve(self.inputs.len() / 2);
        }
        self.entries.drain(..entries_before);
        self.inputs.drain(..inputs_before);
        for checkpoint in &mut self.checkpoints {
            checkpoint.entries_before = checkpoint.entries_before.saturating_sub(entries_before);
            checkpoint.inputs_before = checkpoint.inputs_before.saturating_sub(inputs_before);
        }
        oldest.state
    }

    /// Puts the play that led to the dump's frame into it, or a note that this is no longer kept.
    pub fn add_to(&self, dump: &mut Dump) {
        let agreed = dump.last_agreed.as_ref().map_or(dump.frame, |agreed| agreed.frame).get();
        let frame = dump.frame.get();
        let before = || self.checkpoints.iter().filter(|start| start.frame < frame);
        let start = before().rfind(|start| start.frame <= agreed).or_else(|| before().next());
        dump.played = start.filter(|_| frame <= self.confirmed).map(|s| self.excerpt(s, frame));
        if dump.played.is_none() && frame > 0 {
            dump.notes.push("The saves and rollbacks that led here are no longer kept.".to_owned());
        }
    }

    fn excerpt(&self, start: &Checkpoint, frame: u64) -> Played {
        let last_needed = self.entries.iter().rposition(|entry| entry.advances_to() == Some(frame));
        let is_wanted = |(index, entry): &(usize, &Entry)| {
            Some(*index) <= last_needed || entry.advances_to() <= Some(frame + FRAMES_AFTER)
        };
        let entries = self.entries.iter().enumerate().skip(start.entries_before);
        let mut inputs = self.inputs.iter().skip(start.inputs_before);
        let steps = entries.take_while(is_wanted).map(|(_, entry)| match *entry {
            Entry::Save(frame) => PlayedStep::Save(frame),
            Entry::Load(frame) => PlayedStep::Load(frame),
            Entry::Advance { frame, is_resimulation } => {
                PlayedStep::advance(frame, is_resimulation, inputs.by_ref().take(self.players))
            }
        });
        Played::new(start.frame, start.state.as_deref().cloned(), steps.collect())
    }
}

#[cfg(test)]
mod tests {
    use lagstorm_core::InputStatus;

    use super::*;

    /// Simulates each frame twice, and confirms it.
    fn play(
        journal: &mut Journal<u8>,
        frames: std::ops::Range<u64>,
        players: usize,
        state: &String,
    ) {
        let inputs = vec![PlayerInput::new(0, InputStatus::Confirmed); players];
        for frame in frames.map(Frame::new) {
            journal.advance(&Step::new(frame, &inputs));
            journal.load(Frame::new(frame.get() - 1));
            journal.advance(&Step::new(frame, &inputs));
            journal.save(frame);
            journal.confirm(&ConfirmedFrame::new(frame, &inputs, state, 0.into()));
        }
    }

    #[test]
    fn a_steady_match_reuses_every_buffer() {
        let buffers = |journal: &Journal<u8>| {
            let states = journal.checkpoints.iter().flat_map(|checkpoint| &checkpoint.state);
            let mut states: Vec<_> = states.map(|state| state.as_ptr()).collect();
            states.sort();
            (states, journal.entries.capacity(), journal.inputs.capacity())
        };
        let (mut journal, state) = (Journal::default(), "state".to_owned());
        play(&mut journal, 1..2000, 2, &state);
        let warm = buffers(&journal);
        play(&mut journal, 2000..20_000, 2, &state);
        assert_eq!(buffers(&journal), warm);
    }

    #[test]
    fn large_states_and_many_players_shorten_it() {
        let mut journal = Journal::default();
        play(&mut journal, 1..2000, 2, &"x".repeat(9 << 20));
        assert_eq!(journal.checkpoints.len(), 2);

        let mut journal = Journal::default();
        play(&mut journal, 1..5000, 64, &String::new());
        assert!(journal.inputs.len() <= MAX_INPUTS + 2 * 64 * CHECKPOINT_FRAMES as usize);
    }
}
