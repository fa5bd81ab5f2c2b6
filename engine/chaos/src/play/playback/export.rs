//! A whole replay as one JSON document, with its inputs and states field by field.

use lagstorm_core::{Frame, PeerId, PlayerId, Value};
use lagstorm_rollback::FrameInputs;
use lagstorm_rollback::replay::{Ending, Header, Keyframe, Replay, Telemetry};
use serde::Serialize;

use super::{PlayError, Resimulator};

/// What [`Resimulator::export`] gives, to be serialised. `docs/replays.md` describes its JSON.
#[derive(Debug, Serialize)]
pub struct Export<'a> {
    settings: &'a Header,
    ending: &'a Ending,
    frames: Vec<ExportedFrame<'a>>,
    keyframes: Vec<ExportedKeyframe>,
    telemetry: &'a [Telemetry],
}

#[derive(Debug, Serialize)]
struct ExportedFrame<'a> {
    #[serde(flatten)]
    inputs: FrameInputs,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    joined: &'a [PlayerId],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    dropped: &'a [PlayerId],
    checksum: Option<String>,
}

#[derive(Debug, Serialize)]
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
    pub fn export<'a>(&self, replay: &'a Replay) -> Result<Export<'a>, PlayError> {
        let frames = replay.frames().map(|recorded| {
            let (joined, dropped) = (&recorded.joined, &recorded.dropped);
            let inputs = self.inputs(recorded)?;
            Ok(ExportedFrame { inputs, joined, dropped, checksum: recorded.checksum() })
        });
        let keyframe = |keyframe: &Keyframe| {
            let is_small = keyframe.bytes().len() <= MAX_STATE_BYTES;
            let state =
                keyframe.state.clone().or_else(|| is_small.then(|| self.exact_state(keyframe))?);
            ExportedKeyframe { frame: keyframe.frame, adopted_from: keyframe.adopted_from, state }
        };
        Ok(Export {
            settings: replay.header(),
            ending: replay.ending(),
            frames: frames.collect::<Result<_, _>>()?,
            keyframes: replay.keyframes().map(keyframe).collect(),
            telemetry: replay.telemetry(),
        })
    }
}
