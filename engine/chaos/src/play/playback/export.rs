//! A whole replay as one JSON document, with its inputs and states field by field.

use lagstorm_core::{Frame, PeerId, PlayerId, Value};
use lagstorm_replay::{Keyframe, Line, ReadError, RecordedFrame, ReplayFile};
use lagstorm_rollback::FrameInputs;
use serde::ser::{Error, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use super::{PlayError, Resimulator};

/// What [`Resimulator::export`] gives. It reads the replay as it is serialised. `docs/replays.md`
/// describes its JSON.
pub struct Export<'a> {
    game: &'a Resimulator<'a>,
    replay: &'a ReplayFile,
}

#[derive(Serialize)]
struct ExportedFrame {
    #[serde(flatten)]
    inputs: FrameInputs,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    joined: Vec<PlayerId>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    dropped: Vec<PlayerId>,
    checksum: Option<String>,
}

#[derive(Serialize)]
struct ExportedKeyframe {
    frame: Frame,
    adopted_from: Option<PeerId>,
    state: Option<Value>,
}

/// As a tree, a larger state can take gigabytes.
const MAX_STATE_BYTES: usize = 1 << 20;

impl Resimulator<'_> {
    /// The match as one document. Nothing is resimulated.
    ///
    /// # Errors
    /// If the replay's inputs do not fit the game.
    pub fn export<'a>(&'a self, replay: &'a ReplayFile) -> Result<Export<'a>, PlayError> {
        // Once printing has begun, a refusal would leave half a document.
        replay.frames().try_for_each(|recorded| self.inputs(&recorded?).map(drop))?;
        Ok(Export { game: self, replay })
    }

    fn export_frame(&self, recorded: RecordedFrame) -> Result<ExportedFrame, PlayError> {
        let (inputs, checksum) = (self.inputs(&recorded)?, recorded.checksum());
        Ok(ExportedFrame { inputs, joined: recorded.joined, dropped: recorded.dropped, checksum })
    }

    fn export_keyframe(&self, mut keyframe: Keyframe) -> ExportedKeyframe {
        let is_small = keyframe.bytes().len() <= MAX_STATE_BYTES;
        let state =
            keyframe.state.take().or_else(|| is_small.then(|| self.exact_state(&keyframe))?);
        ExportedKeyframe { frame: keyframe.frame, adopted_from: keyframe.adopted_from, state }
    }
}

/// A list whose items are made as it is written.
struct Streamed<F>(F);

impl<T: Serialize, E: ToString, I: Iterator<Item = Result<T, E>>, F: Fn() -> I> Serialize
    for Streamed<F>
{
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(None)?;
        for item in self.0() {
            list.serialize_element(&item.map_err(|error| S::Error::custom(error.to_string()))?)?;
        }
        list.end()
    }
}

impl Serialize for Export<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { game, replay } = *self;
        let frames = || replay.frames().map(|recorded| game.export_frame(recorded?));
        let keyframes =
            || replay.keyframes().map(|at| replay.keyframe(at).map(|it| game.export_keyframe(it)));
        let sample = |line: Result<Line, ReadError>| match line {
            Ok(Line::Telemetry(sample)) => Some(Ok(sample)),
            other => other.err().map(Err),
        };
        let mut export = out.serialize_struct("Export", 5)?;
        export.serialize_field("settings", replay.header())?;
        export.serialize_field("ending", replay.ending())?;
        export.serialize_field("frames", &Streamed(frames))?;
        export.serialize_field("keyframes", &Streamed(keyframes))?;
        export.serialize_field("telemetry", &Streamed(|| replay.lines().filter_map(sample)))?;
        export.end()
    }
}
