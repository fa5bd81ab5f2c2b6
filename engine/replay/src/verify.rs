//! Plays a replay's inputs through a game, with no rollback, and compares what comes out.

use std::borrow::Borrow;

use lagstorm_core::{Difference, Frame, Game, Step, Value, diff, diff_as_read};
use serde::Serialize;

use crate::state::{self, MAX_FIELDS};
use crate::{Ending, Keyframe, Outline, ReadError, Record, RecordedFrame, Stretch};

/// What [`Replay::verify`](crate::Replay::verify) found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Whether nothing differs and the file was not edited. One that is cut off can pass.
    pub passed: bool,
    /// How many checksums were equal.
    pub matched_frames: u64,
    /// The first frame that differs, and the first after each later adopted state.
    pub divergences: Vec<Divergence>,
}

/// Where a resimulation left the recording.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The first frame whose checksum differs.
    pub frame: Frame,
    /// The newest frame before it that is known to be right; with sparse saving, not the one before.
    pub last_matched: Option<Frame>,
    /// The checksum in the replay, in hex.
    pub recorded: String,
    /// The one that the game gave.
    pub resimulated: String,
    /// The next keyframe, if there is one that can be compared.
    pub keyframe: Option<Frame>,
    /// The fields that differ there: `local` as recorded, and `remote` as resimulated.
    pub diff: Vec<Difference>,
    /// The adopted state that replaced the one that differs, if one did.
    pub replaced_at: Option<Frame>,
}

/// What [`Replay::state_at`](crate::Replay::state_at) gives.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StateAt {
    /// The frame.
    pub frame: Frame,
    /// The state's checksum, in hex.
    pub checksum: String,
    /// Whether every checksum on the way to it was the recorded one.
    pub is_as_recorded: bool,
    /// The state.
    pub state: Value,
}

fn advance<G: Game>(game: &mut G, recorded: &RecordedFrame) -> Result<(), ReadError> {
    game.advance(&Step::new(recorded.frame, &recorded.inputs()?));
    Ok(())
}

impl Outline {
    pub(crate) fn verify<G: Game>(
        &self,
        records: impl Iterator<Item = Result<impl Borrow<Record>, ReadError>>,
        game: &mut G,
    ) -> Result<Verification, ReadError> {
        let (mut divergences, mut matched_frames, mut last_matched) = (Vec::new(), 0, None);
        let mut current: Option<Divergence> = None;
        for record in records {
            match (record?.borrow(), &mut current) {
                (Record::Keyframe(keyframe), _) if keyframe.adopted_from.is_some() => {
                    game.load(&keyframe.snapshot()?);
                    last_matched = Some(keyframe.frame);
                    let replaced = |old| Divergence { replaced_at: last_matched, ..old };
                    divergences.extend(current.take().map(replaced));
                }
                (_, Some(Divergence { keyframe: Some(_), .. })) | (Record::Keyframe(_), None) => {}
                (Record::Keyframe(keyframe), Some(divergence)) => {
                    if let Some(diff) = differences(keyframe, game)? {
                        (divergence.keyframe, divergence.diff) = (Some(keyframe.frame), diff);
                    }
                }
                (Record::Frame(recorded), Some(_)) => advance(game, recorded)?,
                (Record::Frame(recorded), None) => {
                    advance(game, recorded)?;
                    current = self.check(recorded, game, last_matched)?;
                    if current.is_none() && recorded.checksum.is_some() {
                        matched_frames += 1;
                        last_matched = Some(recorded.frame);
                    }
                }
            }
        }
        divergences.extend(current);
        let passed = divergences.is_empty() && !matches!(self.ending(), Ending::Edited { .. });
        Ok(Verification { passed, matched_frames, divergences })
    }

    fn check<G: Game>(
        &self,
        recorded: &RecordedFrame,
        game: &mut G,
        last_matched: Option<Frame>,
    ) -> Result<Option<Divergence>, ReadError> {
        let Some(expected) = &recorded.checksum else { return Ok(None) };
        let found = state::checksum::<G>(&game.save(), self.checksum, recorded.frame)?;
        Ok((found.as_bytes() != expected.0).then(|| Divergence {
            frame: recorded.frame,
            last_matched,
            recorded: hex::encode(&expected.0),
            resimulated: found.to_string(),
            keyframe: None,
            diff: Vec::new(),
            replaced_at: None,
        }))
    }

    /// `records` gives those from the start of one stretch to the end of another.
    pub(crate) fn state_at<G: Game, R: Borrow<Record>, I: Iterator<Item = Result<R, ReadError>>>(
        &self,
        records: impl Fn(&Stretch, &Stretch) -> I,
        mut new_game: impl FnMut() -> G,
        frame: Frame,
    ) -> Result<StateAt, ReadError> {
        let last = self.stretches.iter().rposition(|it| (it.first..=it.last).contains(&frame));
        let stretches = &self.stretches[..=last.ok_or_else(|| self.lacks(frame))?];
        let stretches =
            &stretches[stretches.iter().rposition(|it| it.adopted_from.is_some()).unwrap_or(0)..];
        let mut play_from = |first: usize| {
            let records = records(&stretches[first], &stretches[stretches.len() - 1]);
            self.play_to(&mut new_game(), records, frame)
        };
        if let Some(nearest @ 1..) = stretches.iter().rposition(|it| it.first < frame)
            && let Ok(found) = play_from(nearest)
            && found.is_as_recorded
        {
            return Ok(found);
        }
        play_from(0)
    }

    fn play_to<G: Game>(
        &self,
        game: &mut G,
        records: impl Iterator<Item = Result<impl Borrow<Record>, ReadError>>,
        frame: Frame,
    ) -> Result<StateAt, ReadError> {
        let mut is_as_recorded = true;
        for (index, record) in records.enumerate() {
            match record?.borrow() {
                record if record.frame() > frame => break,
                Record::Keyframe(keyframe) if index == 0 => {
                    let snapshot = keyframe.snapshot()?;
                    game.load(&snapshot);
                    let sum =
                        |snapshot| state::checksum::<G>(snapshot, self.checksum, keyframe.frame);
                    is_as_recorded = sum(&game.save())? == sum(&snapshot)?;
                }
                Record::Keyframe(_) => {}
                Record::Frame(recorded) => {
                    advance(game, recorded)?;
                    is_as_recorded &= self.check(recorded, game, None)?.is_none();
                }
            }
        }
        let snapshot = game.save();
        let checksum = state::checksum::<G>(&snapshot, self.checksum, frame)?.to_string();
        Ok(StateAt { frame, checksum, is_as_recorded, state: state::tree(&snapshot, frame)? })
    }

    fn lacks(&self, frame: Frame) -> ReadError {
        let (first, last) = (self.first_frame(), self.last_frame());
        ReadError::Unplayable(if (first..last).contains(&frame) {
            format!("the replay jumps over frame {frame}, to a state that it adopted")
        } else {
            format!("the replay has frames {first} to {last}, and not {frame}")
        })
    }
}

/// `None` if the keyframe can be read neither as this game's state nor field by field.
fn differences<G: Game>(
    keyframe: &Keyframe,
    game: &mut G,
) -> Result<Option<Vec<Difference>>, ReadError> {
    let ours = state::tree(&game.save(), keyframe.frame)?;
    Ok(match keyframe.exact_state::<G::Snapshot>() {
        Some(exact) => Some(diff(&exact, &ours, MAX_FIELDS)),
        None => (keyframe.state.as_ref().zip(ours.as_read()))
            .map(|(shown, ours)| diff_as_read(shown, &ours, MAX_FIELDS)),
    })
}
