//! Where a peer's presses come from.

use std::sync::Arc;

use serde::Serialize;

use crate::{Attachment, Datum, InputStyle};

/// Where a peer's presses come from. A style serialises as its name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Inputs {
    /// The game's synthetic player.
    Style(InputStyle),
    /// Steps, which each of the peer's players follows.
    #[non_exhaustive]
    Script {
        /// The steps.
        #[serde(serialize_with = "steps")]
        script: Arc<[ScriptStep]>,
        /// Whether it starts again when it ends.
        repeat: bool,
    },
    /// A recorded match.
    #[non_exhaustive]
    Replay {
        /// Its file.
        replay: Attachment,
        /// Whose inputs the peer's first player takes, counting from 1; by default, those of the
        /// player in the same place.
        player: Option<usize>,
        /// Whether it starts again when it ends.
        repeat: bool,
    },
    /// One of the game's bots.
    #[non_exhaustive]
    Bot {
        /// Its name, as the game declared it.
        bot: String,
        /// The file that it plays by, in place of its own.
        model: Option<Attachment>,
    },
}

fn steps<S: serde::Serializer>(steps: &[ScriptStep], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(steps)
}

/// One input, held for a while.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ScriptStep {
    /// The input, or the fields of it that are not neutral. `None` presses nothing.
    pub press: Option<Datum>,
    /// For how many frames.
    pub frames: u64,
}

/// What only the game's types can say of a scenario's inputs, so that it is said at the right line.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct InputChecks {
    pub press: fn(&Datum) -> Result<(), String>,
    /// Takes the file and the game's name, and gives how many players it has.
    pub replay: fn(&[u8], &str) -> Result<usize, String>,
}
