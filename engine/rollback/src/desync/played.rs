//! The part of a journal that a dump holds. Each step is one line of text, such as
//! `resimulate 647 =04 ?10 -`: a real input, a guess and an absent player.

use std::fmt;
use std::str::FromStr;

use lagstorm_core::{Frame, Input, InputStatus, PlayerInput, canonical};
use lagstorm_replay::Base64;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The saves, loads and advances that led one peer to a [`Dump`](crate::Dump)'s frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Played {
    pub(crate) from_frame: Frame,
    /// The canonical bytes of that frame's state; `None` for a new game.
    pub(crate) from_state: Option<Base64>,
    pub(crate) steps: Vec<PlayedStep>,
}

impl Played {
    pub(crate) fn new(frame: u64, state: Option<Vec<u8>>, steps: Vec<PlayedStep>) -> Self {
        Self { from_frame: Frame::new(frame), from_state: state.map(Base64), steps }
    }

    /// How many players the match has.
    #[doc(hidden)]
    pub fn players(&self) -> usize {
        let first = self.steps.iter().find_map(|step| match step {
            PlayedStep::Advance { inputs, .. } => Some(inputs.len()),
            _ => None,
        });
        first.unwrap_or(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PlayedStep {
    Save(u64),
    Load(u64),
    Advance { frame: u64, is_resimulation: bool, inputs: Vec<PlayerInput<Vec<u8>>> },
}

impl PlayedStep {
    pub(crate) fn advance<'a, I: Input>(
        frame: u64,
        is_resimulation: bool,
        inputs: impl Iterator<Item = &'a PlayerInput<I>>,
    ) -> Self {
        let encoded = |input: &PlayerInput<I>| {
            let mut bytes = Vec::new();
            // A guess that cannot be encoded is left empty, and refused when it is read.
            if input.status() == InputStatus::Absent
                || canonical::pack_input(0, input.value(), &mut bytes).is_err()
            {
                bytes.clear();
            }
            PlayerInput::new(bytes, input.status())
        };
        Self::Advance { frame, is_resimulation, inputs: inputs.map(encoded).collect() }
    }
}

impl fmt::Display for PlayedStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Save(frame) => write!(f, "save {frame}"),
            Self::Load(frame) => write!(f, "load {frame}"),
            Self::Advance { frame, is_resimulation, inputs } => {
                write!(f, "{} {frame}", if *is_resimulation { "resimulate" } else { "advance" })?;
                inputs.iter().try_for_each(|input| match input.status() {
                    InputStatus::Absent => write!(f, " -"),
                    InputStatus::Predicted => write!(f, " ?{}", hex::encode(input.value())),
                    _ => write!(f, " ={}", hex::encode(input.value())),
                })
            }
        }
    }
}

impl FromStr for PlayedStep {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut words = text.split(' ');
        let verb = words.next().ok_or(())?;
        let frame = words.next().ok_or(())?.parse().map_err(drop)?;
        let inputs: Vec<_> = words.map(parse_input).collect::<Option<_>>().ok_or(())?;
        match (verb, inputs.is_empty()) {
            ("save", true) => Ok(Self::Save(frame)),
            ("load", true) => Ok(Self::Load(frame)),
            ("advance" | "resimulate", false) => {
                Ok(Self::Advance { frame, is_resimulation: verb == "resimulate", inputs })
            }
            _ => Err(()),
        }
    }
}

fn parse_input(word: &str) -> Option<PlayerInput<Vec<u8>>> {
    let (status, digits) = match word.split_at_checked(1)? {
        ("-", "") => (InputStatus::Absent, ""),
        ("?", digits) => (InputStatus::Predicted, digits),
        ("=", digits) => (InputStatus::Confirmed, digits),
        _ => return None,
    };
    Some(PlayerInput::new(hex::decode(digits).ok()?, status))
}

impl Serialize for PlayedStep {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PlayedStep {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        let text = String::deserialize(text)?;
        text.parse().map_err(|()| de::Error::custom("this is not a save, load or advance"))
    }
}
