//! What the page draws in one frame. `page/types.d.ts` has the same shapes. Lengths are in pixels.

use lagstorm_games::arena::{Circle, PIXEL};
use serde::Serialize;

use crate::Hit;

pub(crate) fn pixels(length: impl Into<f64>) -> f64 {
    length.into() / f64::from(PIXEL)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Picture<'a> {
    pub(crate) side: f64,
    pub(crate) sight: f64,
    pub(crate) own: Option<Disc>,
    pub(crate) others: Vec<Disc>,
    /// Each as the newest snapshot has it.
    pub(crate) ghosts: Vec<Disc>,
    /// Those since the last picture.
    pub(crate) shots: Vec<Shot>,
    pub(crate) hits: Vec<Hit>,
    pub(crate) gauges: Gauges,
    pub(crate) ending: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Disc {
    player: u16,
    pub(crate) at: [f64; 2],
    radius: f64,
    is_charging: bool,
    is_fading: bool,
    reloading: u8,
    knockouts: u16,
}

impl From<Circle> for Disc {
    fn from(circle: Circle) -> Self {
        Self {
            player: circle.player,
            at: circle.position.map(pixels),
            radius: pixels(circle.radius),
            is_charging: circle.is_charging,
            is_fading: circle.fading > 0,
            reloading: circle.reloading,
            knockouts: circle.score.unsigned_abs(),
        }
    }
}

/// One of the player's own.
#[derive(Serialize)]
pub(crate) struct Shot {
    pub(crate) from: [f64; 2],
    pub(crate) to: [f64; 2],
    /// Whom it hit on this screen.
    pub(crate) victim: Option<u16>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gauges {
    pub(crate) ping_ms: Option<f64>,
    pub(crate) bytes_up: u64,
    pub(crate) bytes_down: u64,
    pub(crate) pending_inputs: usize,
    pub(crate) corrections: u64,
    pub(crate) last_correction: f64,
    pub(crate) buffered_snapshots: usize,
}
