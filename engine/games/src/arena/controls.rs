//! One player's controller.

use serde::{Deserialize, Serialize};

/// What a player does in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Controls {
    /// How far the stick is tilted, across and down.
    pub stick: [i8; 2],
    /// Go twice as fast, turn slowly, and drain whoever is in the way.
    pub charge: bool,
    /// The direction to shoot in, if any.
    pub shot: Option<[i8; 2]>,
    /// What the shot hits. Only a server fills this in.
    pub verdict: Verdict,
}

/// What a shot hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// Whatever is in its way in the frame itself.
    #[default]
    Unjudged,
    /// Nothing.
    Miss,
    /// This player.
    Hit(u16),
}
