//! Repeats a dump's saves and rollbacks, beside straight runs of its confirmed inputs.

use std::collections::BTreeMap;

use lagstorm_core::{Checksum, Difference, Frame, Game, InputStatus, Step, diff};
use lagstorm_replay::state::{self, MAX_FIELDS};
use lagstorm_replay::{ReadError, decode_state};
use serde::Serialize;

use super::script::{Action, Script};
use crate::{Dump, Rollback};

/// A game that is not deterministic can give one result twice by chance, and a rollback would then
/// get the blame.
const STRAIGHT_RUNS: usize = 8;

/// The straight runs go on for this long, as a clock that is read may not have shown yet.
const FRAMES_AFTER: u64 = 120;

const MAX_TRIED_DEPTH: u64 = 32;

/// Past this, a state gets two straight runs and a quarter of the tries.
const LARGE_STATE_BYTES: usize = 1 << 20;

/// What [`Dump::replay_as_played`] found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AsPlayed {
    /// The conclusion.
    pub finding: Finding,
    /// The confirmed frame that the runs started from.
    pub from_frame: Frame,
    /// How many rollbacks were repeated.
    pub rollbacks: usize,
    /// Whether the straight run reached the state that both peers agreed on. If not, some state is
    /// outside the snapshot, or this is another build.
    pub reaches_agreed_state: bool,
    /// The fault that showed here, if one did.
    pub fault: Option<Fault>,
}

/// The conclusion of an [`AsPlayed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finding {
    /// As played, the game leaves a straight run.
    Reproduced,
    /// Straight runs differ from each other, so the fault needs no rollback.
    Nondeterministic,
    /// With no rollback, the same inputs give another state if they are `Predicted`. A right guess is
    /// not simulated again, so a state must not depend on that.
    DependsOnPredicted,
    /// The dump's writer had the straight run's state, so the other peer went wrong. Any fault was
    /// found by trying rollbacks that it may have made.
    OtherSide,
    /// As played, the game gives the straight run's state, which the writer is not known to have had.
    NotReproduced,
}

/// Where a run left the straight one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The first saved frame that differs.
    pub frame: Frame,
    /// The last rollback before it was simulated.
    pub rollback: Option<Rollback>,
    /// The fields that differ: `local` in that run, and `remote` in the straight one.
    pub diff: Vec<Difference>,
    /// Whether that run gave the very checksum that the dump has for the peer that went wrong.
    pub matches_dump: bool,
}

impl Dump {
    /// Repeats the writer's saves, guesses and rollbacks, and compares each final state with a
    /// straight run of the confirmed inputs. `new_game` makes a game from the dump's setup data.
    ///
    /// # Errors
    /// If the dump has no such record, or it is not of this game's types.
    pub fn replay_as_played<G: Game>(
        &self,
        mut new_game: impl FnMut() -> G,
    ) -> Result<AsPlayed, ReadError> {
        let script = Script::<G>::of(self)?;
        let mut start = || script.start(new_game());
        let mut game = start()?;
        let first = game.save();
        let is_large = state::bytes(&first, self.frame)?.len() > LARGE_STATE_BYTES;
        let runs = if is_large { 2 } else { STRAIGHT_RUNS };
        let mut trial = Trial {
            dump: self,
            script: &script,
            straight: (0..runs).map(|_| start()).collect::<Result<_, _>>()?,
            position: script.from_frame,
            result: AsPlayed {
                finding: Finding::NotReproduced,
                from_frame: Frame::new(script.from_frame),
                rollbacks: 0,
                reaches_agreed_state: true,
                fault: None,
            },
        };
        let is_the_writers = self.has_checksum(0, trial.repeat(game, first)?);
        for frame in (1..=FRAMES_AFTER).map(|after| script.frame.saturating_add(after)) {
            trial.play_straight_to(frame)?;
        }
        if trial.result.finding != Finding::Nondeterministic
            && let Some(fault) = try_guesses(&script, &mut new_game)?
        {
            (trial.result.finding, trial.result.fault) = (Finding::DependsOnPredicted, Some(fault));
        }
        match &mut trial.result.fault {
            Some(_) if trial.result.finding == Finding::Nondeterministic => {}
            Some(fault) => fault.matches_dump = is_the_writers,
            None if is_the_writers => {
                let max_depth = if is_large { MAX_TRIED_DEPTH / 4 } else { MAX_TRIED_DEPTH };
                trial.result.finding = Finding::OtherSide;
                trial.result.fault = trial.try_rollbacks(max_depth, &mut new_game)?;
            }
            None => {}
        }
        Ok(trial.result)
    }

    fn has_checksum(&self, side: usize, checksum: Checksum) -> bool {
        self.peers[side].checksum == Some(checksum.to_string())
    }
}

struct Trial<'a, G: Game> {
    dump: &'a Dump,
    script: &'a Script<'a, G>,
    straight: Vec<G>,
    /// The frame that the straight runs are at.
    position: u64,
    result: AsPlayed,
}

impl<G: Game> Trial<'_, G> {
    /// Gives the checksum that the dump's frame has as played.
    fn repeat(&mut self, mut game: G, first: G::Snapshot) -> Result<Checksum, ReadError> {
        let script = self.script;
        let mut saves = BTreeMap::from([(script.from_frame, first)]);
        let (mut newest, mut rollback, mut spare) = (script.from_frame, None, None);
        for (index, action) in script.actions.iter().enumerate() {
            match *action {
                Action::Advance { frame, is_resimulation, ref inputs } => {
                    let step = Step::new(Frame::new(frame), inputs);
                    game.advance(&step.resimulation(is_resimulation));
                    newest = frame;
                }
                Action::Load(frame) => {
                    game.load(&saves[&frame]);
                    rollback = Some(Rollback::new(newest, frame));
                    self.result.rollbacks += 1;
                }
                Action::Save(frame) => {
                    // A session saves over old snapshots, and that can be where the fault is.
                    let snapshot = match saves.remove(&frame).or(spare.take()) {
                        Some(mut old) => {
                            game.save_over(&mut old);
                            old
                        }
                        None => game.save(),
                    };
                    let is_final = script.last_saves[&frame] == index;
                    let is_due = (self.position..=script.frame).contains(&frame);
                    if is_final && is_due {
                        self.compare(frame, &snapshot, rollback)?;
                    }
                    saves.insert(frame, snapshot);
                    let oldest_needed = script.oldest_loads[index].min(frame);
                    spare = saves.extract_if(..oldest_needed, |_, _| true).last().map(|old| old.1);
                }
            }
        }
        script.sum(&saves[&script.frame], script.frame)
    }

    fn compare(
        &mut self,
        frame: u64,
        played: &G::Snapshot,
        rollback: Option<Rollback>,
    ) -> Result<(), ReadError> {
        let Some(straight) = self.play_straight_to(frame)? else { return Ok(()) };
        if self.result.fault.is_some() {
            return Ok(());
        }
        if let Some(agreed) = self.dump.last_agreed.as_ref().filter(|a| a.frame.get() == frame) {
            self.result.reaches_agreed_state =
                agreed.checksum == self.script.sum(&straight, frame)?.to_string();
        }
        self.result.fault = fault(self.script, frame, [played, &straight], rollback)?;
        if self.result.fault.is_some() {
            self.result.finding = Finding::Reproduced;
        }
        Ok(())
    }

    /// The state that the straight runs give, unless they have ever differed.
    fn play_straight_to(&mut self, frame: u64) -> Result<Option<G::Snapshot>, ReadError> {
        if self.result.finding == Finding::Nondeterministic {
            return Ok(None);
        }
        let (script, from) = (self.script, std::mem::replace(&mut self.position, frame));
        self.straight.iter_mut().for_each(|game| script.play(game, from, frame, false));
        let straight = self.straight[0].save();
        for game in &mut self.straight[1..] {
            if let Some(fault) = fault(script, frame, [&game.save(), &straight], None)? {
                (self.result.finding, self.result.fault) = (Finding::Nondeterministic, Some(fault));
                return Ok(None);
            }
        }
        Ok(Some(straight))
    }

    /// Rolls back to the save before the dump's frame from ever further on. Gives the first try that
    /// ends as the other peer did, or else the first that goes wrong at all.
    fn try_rollbacks(
        &self,
        max_depth: u64,
        new_game: &mut impl FnMut() -> G,
    ) -> Result<Option<Fault>, ReadError> {
        let (script, frame) = (self.script, self.script.frame);
        let saved = script.last_saves.range(..frame).next_back();
        let saved = saved.map_or(script.from_frame, |(saved, _)| *saved);
        let mut game = script.start(new_game())?;
        script.play(&mut game, script.from_frame, saved, false);
        let bytes = state::bytes(&game.save(), Frame::new(saved))?;
        script.play(&mut game, saved, frame, false);
        let straight = game.save();
        let mut first_wrong = None;
        for newest in (1..=max_depth).map(|depth| saved.saturating_add(depth)) {
            let Ok(before) = decode_state(Frame::new(saved), &bytes) else { break };
            let mut game = new_game();
            game.load(&before);
            let snapshot = game.save();
            script.play(&mut game, saved, newest, false);
            game.load(&snapshot);
            script.play(&mut game, saved, frame, true);
            let (tried, rollback) = (game.save(), Some(Rollback::new(newest, saved)));
            if let Some(fault) = fault(script, frame, [&tried, &straight], rollback)? {
                if self.dump.has_checksum(1, script.sum(&tried, frame)?) {
                    return Ok(Some(Fault { matches_dump: true, ..fault }));
                }
                first_wrong.get_or_insert(fault);
            }
        }
        Ok(first_wrong)
    }
}

/// Plays straight through beside a run with the same values as guesses: those that were right
/// guesses on the writer, and then all of them, as they may have been on the other peer.
fn try_guesses<G: Game>(
    script: &Script<G>,
    new_game: &mut impl FnMut() -> G,
) -> Result<Option<Fault>, ReadError> {
    let statuses: [fn(_) -> _; 2] = [|as_played| as_played, |_| InputStatus::Predicted];
    for status in statuses {
        let (mut guessing, mut straight) = (script.start(new_game())?, script.start(new_game())?);
        for from in script.from_frame..script.frame {
            script.play_as(status, &mut guessing, [from, from + 1], false);
            script.play(&mut straight, from, from + 1, false);
            let found = fault(script, from + 1, [&guessing.save(), &straight.save()], None)?;
            if found.is_some() {
                return Ok(found);
            }
        }
    }
    Ok(None)
}

fn fault<G: Game>(
    script: &Script<G>,
    frame: u64,
    [suspect, straight]: [&G::Snapshot; 2],
    rollback: Option<Rollback>,
) -> Result<Option<Fault>, ReadError> {
    if script.sum(suspect, frame)? == script.sum(straight, frame)? {
        return Ok(None);
    }
    let frame = Frame::new(frame);
    let diff = diff(&state::tree(suspect, frame)?, &state::tree(straight, frame)?, MAX_FIELDS);
    Ok(Some(Fault { frame, rollback, diff, matches_dump: false }))
}
