//! Where two replays, two dumps or two printed states differ.

mod dumps;
mod replays;

use lagstorm_core::{Difference, Frame, Value, diff_as_read};
use lagstorm_rollback::FrameInputs;
use serde::{Deserialize, Serialize};

const MAX_FIELDS: usize = 1000;

/// How two files differ. In each [`Difference`], `local` is the first and `remote` the second.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Who wrote each.
    pub peers: [String; 2],
    /// The settings that differ. These alone do not make the matches differ.
    pub settings: Vec<Difference>,
    /// The first and last frame that both have.
    pub compared: [Frame; 2],
    /// The first frame whose inputs differ.
    pub inputs: Option<InputDifference>,
    /// The first frame whose state differs.
    pub frame: Option<Frame>,
    /// The frame that `diff` is of: that one, or the first after it whose states can be had.
    pub diff_frame: Option<Frame>,
    /// The fields that differ there, up to 1,000 of them.
    pub diff: Vec<Difference>,
    /// What could not be compared, and why.
    pub notes: Vec<String>,
}

/// The players' inputs that differ in one frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputDifference {
    /// The frame.
    pub frame: Frame,
    /// Each path starts with the player's number. An absent player's input is `"absent"`.
    pub diff: Vec<Difference>,
}

/// What `replay --frame N --json` printed.
#[derive(Clone, Debug, Deserialize)]
pub struct PrintedState {
    game: String,
    build: String,
    recorded_by: String,
    frame: Frame,
    is_as_recorded: bool,
    state: Value,
}

impl PrintedState {
    /// Its frame and a message, if it cannot stand for the state of the peer that recorded it.
    pub fn flaw(&self) -> Option<(Frame, String)> {
        let Self { recorded_by, frame, .. } = self;
        let message = format!(
            "this is not the state that {recorded_by} had at frame {frame}, as the build that \
             printed it does not follow the recording; if {recorded_by} desynced, see the dump"
        );
        (!self.is_as_recorded).then_some((*frame, message))
    }
}

impl Comparison {
    /// Whether no input and no state differs.
    pub fn is_same(&self) -> bool {
        self.inputs.is_none() && self.frame.is_none()
    }

    /// Compares two states of one frame.
    ///
    /// # Errors
    /// A message, if they are of different games or frames.
    pub fn of_states([a, b]: [&PrintedState; 2]) -> Result<Self, String> {
        let settings = [a, b].map(|side| settings([("build", Value::of(&side.build).ok())]));
        let mut found = Self::new([&a.game, &b.game], [&a.recorded_by, &b.recorded_by], &settings)?;
        if a.frame != b.frame {
            return Err(format!("one is of frame {} and the other of frame {}", a.frame, b.frame));
        }
        found.compared = [a.frame; 2];
        found.diff = diff_as_read(&a.state, &b.state, MAX_FIELDS);
        found.frame = (!found.diff.is_empty()).then_some(a.frame);
        found.diff_frame = found.frame;
        Ok(found)
    }

    fn new([a, b]: [&str; 2], peers: [&str; 2], settings: &[Value; 2]) -> Result<Self, String> {
        if a != b {
            return Err(format!("one is of the game {a:?} and the other of {b:?}"));
        }
        let settings = diff_as_read(&settings[0], &settings[1], MAX_FIELDS);
        Ok(Self { peers: peers.map(str::to_owned), settings, ..Self::default() })
    }
}

fn settings<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    let present = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    Value::Object(present.collect())
}

fn input_difference(frame: Frame, [a, b]: [Vec<Value>; 2]) -> InputDifference {
    InputDifference { frame, diff: diff_as_read(&Value::List(a), &Value::List(b), MAX_FIELDS) }
}

fn absent() -> Value {
    Value::Text("absent".to_owned())
}

fn with_absences(inputs: &FrameInputs) -> Vec<Value> {
    let is_absent = |player| inputs.absent.iter().any(|absent| absent.index() == player);
    let players = inputs.players.iter().enumerate();
    players
        .map(|(player, input)| if is_absent(player) { absent() } else { input.clone() })
        .collect()
}
