//! Plays a replay's inputs through a game, with no rollback, and compares what comes out.

use lagstorm_core::{Difference, Frame, Game, Step, diff, diff_as_read};
use serde::Serialize;

use super::state::{self, MAX_FIELDS};
use super::{Ending, Keyframe, ReadError, Record, RecordedFrame, Replay};
use crate::Value;

/// What [`Replay::verify`] found.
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

/// What [`Replay::state_at`] gives.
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

impl Replay {
    /// Resimulates the match on `game`, which must be new and made from the header's setup data.
    ///
    /// # Errors
    /// If the replay's inputs or adopted states are not of this game's types.
    pub fn verify<G: Game>(&self, game: &mut G) -> Result<Verification, ReadError> {
        let (mut divergences, mut matched_frames, mut last_matched) = (Vec::new(), 0, None);
        let mut current: Option<Divergence> = None;
        for record in self.records() {
            match (record, &mut current) {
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

    /// The state at `frame`, on a game that `new_game` makes from the header's setup data. It is played
    /// from the keyframe before it, or from the start if the game does not follow the recording
    /// from there.
    ///
    /// # Errors
    /// If the replay does not have that frame, or is not of this game's types.
    pub fn state_at<G: Game>(
        &self,
        mut new_game: impl FnMut() -> G,
        frame: Frame,
    ) -> Result<StateAt, ReadError> {
        let records = match self.records().iter().rposition(|record| record.frame() == frame) {
            Some(last) => &self.records()[..=last],
            None if frame == self.first_frame() => &[],
            None => return Err(self.lacks(frame)),
        };
        let is_keyframe =
            |record: &Record| matches!(record, Record::Keyframe(k) if k.frame < frame);
        let is_adopted =
            |record: &Record| matches!(record, Record::Keyframe(k) if k.adopted_from.is_some());
        let records = &records[records.iter().rposition(is_adopted).unwrap_or(0)..];
        if let Some(nearest @ 1..) = records.iter().rposition(is_keyframe)
            && let Ok(found) = self.play_to(&mut new_game(), &records[nearest..], frame)
            && found.is_as_recorded
        {
            return Ok(found);
        }
        self.play_to(&mut new_game(), records, frame)
    }

    fn play_to<G: Game>(
        &self,
        game: &mut G,
        records: &[Record],
        frame: Frame,
    ) -> Result<StateAt, ReadError> {
        let mut is_as_recorded = true;
        if let Some(Record::Keyframe(keyframe)) = records.first() {
            let snapshot = keyframe.snapshot()?;
            game.load(&snapshot);
            let sum = |snapshot| state::checksum::<G>(snapshot, self.checksum, keyframe.frame);
            is_as_recorded = sum(&game.save())? == sum(&snapshot)?;
        }
        for record in records {
            if let Record::Frame(recorded) = record {
                advance(game, recorded)?;
                is_as_recorded &= self.check(recorded, game, None)?.is_none();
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
