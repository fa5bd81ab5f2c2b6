//! A dump's recorded play, decoded for one game and checked to make sense.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_core::{Checksum, ChecksumKind, Frame, Game, InputStatus, PlayerInput, Step};
use lagstorm_replay::state::{self, Summing};
use lagstorm_replay::{ReadError, decode_input, decode_state};

use crate::Dump;
use crate::desync::played::PlayedStep;

pub(super) enum Action<I> {
    Save(u64),
    Load(u64),
    Advance { frame: u64, is_resimulation: bool, inputs: Vec<PlayerInput<I>> },
}

pub(super) struct Script<'a, G: Game> {
    pub(super) from_frame: u64,
    pub(super) from_state: Option<&'a [u8]>,
    /// The dump's frame, or the next that was saved: a one-sided dump can name one that was not.
    pub(super) frame: u64,
    /// Up to the last save of that frame.
    pub(super) actions: Vec<Action<G::Input>>,
    /// Each frame's inputs when it was last simulated. Up to the dump's, those have the real values.
    final_inputs: BTreeMap<u64, Vec<PlayerInput<G::Input>>>,
    /// For each saved frame, the action that saves it for the last time.
    pub(super) last_saves: BTreeMap<u64, usize>,
    /// For each action, the oldest frame that it or a later one loads.
    pub(super) oldest_loads: Vec<u64>,
    checksum: Summing,
}

impl<'a, G: Game> Script<'a, G> {
    pub(super) fn of(dump: &'a Dump) -> Result<Self, ReadError> {
        let played = dump.played.as_ref().ok_or_else(|| {
            let advice = "a sync test's dump is repeated by running that test again";
            ReadError::Unplayable(format!(
                "this dump has no record of saves and rollbacks; {advice}"
            ))
        })?;
        let is_long = dump.peers[0].checksum.as_ref().is_some_and(|hex| hex.len() == 64);
        let kind = if is_long { ChecksumKind::Sha256 } else { ChecksumKind::Crc32 };
        let mut script = Self {
            from_frame: played.from_frame.get(),
            from_state: played.from_state.as_ref().map(|bytes| &bytes.0[..]),
            frame: dump.frame.get(),
            actions: Vec::new(),
            final_inputs: BTreeMap::new(),
            last_saves: BTreeMap::new(),
            oldest_loads: Vec::new(),
            checksum: Summing { kind, format: dump.format },
        };
        let (mut position, players) = (script.from_frame, played.players());
        let mut saved = BTreeSet::from([position]);
        for step in &played.steps {
            let (frame, can_follow) = match step {
                PlayedStep::Save(frame) => (*frame, *frame == position),
                PlayedStep::Load(frame) => (*frame, *frame <= position && saved.contains(frame)),
                PlayedStep::Advance { frame, inputs, .. } => {
                    (*frame, frame.checked_sub(1) == Some(position) && inputs.len() == players)
                }
            };
            if !can_follow {
                let cause = format!("\"{step}\" cannot come at frame {position}");
                return Err(ReadError::invalid("dump", cause));
            }
            position = frame;
            saved.extend(matches!(step, PlayedStep::Save(_)).then_some(frame));
            script.add(step)?;
        }
        let after = saved.range(script.frame..).next();
        script.frame = *after.or(saved.last()).unwrap_or(&script.frame);
        script.end_at(script.frame)?;
        Ok(script)
    }

    fn add(&mut self, step: &PlayedStep) -> Result<(), ReadError> {
        self.actions.push(match *step {
            PlayedStep::Save(frame) => Action::Save(frame),
            PlayedStep::Load(frame) => Action::Load(frame),
            PlayedStep::Advance { frame, is_resimulation, ref inputs } => {
                let inputs: Vec<PlayerInput<G::Input>> = (inputs.iter())
                    .map(|input| decode_input(Frame::new(frame), input.value(), input.status()))
                    .collect::<Result<_, _>>()?;
                self.final_inputs.insert(frame, inputs.clone());
                Action::Advance { frame, is_resimulation, inputs }
            }
        });
        Ok(())
    }

    fn end_at(&mut self, frame: u64) -> Result<(), ReadError> {
        let is_its_save = |action: &Action<_>| matches!(action, Action::Save(f) if *f == frame);
        let last = self.actions.iter().rposition(is_its_save).filter(|_| frame > self.from_frame);
        let cause = format!("its steps do not reach frame {frame}");
        self.actions.truncate(last.ok_or_else(|| ReadError::invalid("dump", cause))? + 1);
        let mut oldest_load = u64::MAX;
        for (index, action) in self.actions.iter().enumerate().rev() {
            match *action {
                Action::Save(frame) => drop(self.last_saves.entry(frame).or_insert(index)),
                Action::Load(frame) => oldest_load = oldest_load.min(frame),
                Action::Advance { .. } => {}
            }
            self.oldest_loads.push(oldest_load);
        }
        self.oldest_loads.reverse();
        Ok(())
    }

    /// Brings a new game to the first frame.
    pub(super) fn start(&self, mut game: G) -> Result<G, ReadError> {
        if let Some(bytes) = self.from_state {
            game.load(&decode_state(Frame::new(self.from_frame), bytes)?);
        }
        Ok(game)
    }

    /// Plays the frames after `from`, up to `to`. Past the record, the last inputs are held.
    pub(super) fn play(&self, game: &mut G, from: u64, to: u64, is_resimulation: bool) {
        self.play_as(|_| InputStatus::Confirmed, game, [from, to], is_resimulation);
    }

    /// As [`play`](Self::play). `status` turns the one that a present player's input had into the
    /// one that it is given.
    pub(super) fn play_as(
        &self,
        status: fn(InputStatus) -> InputStatus,
        game: &mut G,
        [from, to]: [u64; 2],
        is_resimulation: bool,
    ) {
        let restate = |input: &PlayerInput<G::Input>| match input.status() {
            InputStatus::Absent => input.clone(),
            had => PlayerInput::new(input.value().clone(), status(had)),
        };
        for frame in (from..to).map(|before| before + 1) {
            if let Some((_, inputs)) = self.final_inputs.range(..=frame).next_back() {
                let inputs: Vec<_> = inputs.iter().map(restate).collect();
                game.advance(&Step::new(Frame::new(frame), &inputs).resimulation(is_resimulation));
            }
        }
    }

    pub(super) fn sum(&self, snapshot: &G::Snapshot, frame: u64) -> Result<Checksum, ReadError> {
        state::checksum::<G>(snapshot, self.checksum, Frame::new(frame))
    }
}
