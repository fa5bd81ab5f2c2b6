//! One player's controller.

use serde::{Deserialize, Serialize};

/// What a player tells their army in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orders {
    /// How far the stick that moves the banner is tilted, across and down.
    pub stick: [i8; 2],
    /// How the units treat the banner.
    pub stance: Stance,
}

/// How units treat their banner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stance {
    /// Walk to it.
    #[default]
    Follow,
    /// Run to it, and wound twice as deeply.
    Charge,
    /// Walk away from it.
    Scatter,
}
