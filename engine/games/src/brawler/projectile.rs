//! Fireballs.

use serde::{Deserialize, Serialize};

use super::PIXEL;
use super::fighter::{Fighter, Hit};

const LIFE_FRAMES: u8 = 70;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Projectile {
    id: u32,
    pub(super) owner: u8,
    x: i32,
    y: i32,
    vx: i32,
    frames_left: u8,
}

impl Projectile {
    pub(super) fn thrown_by(id: u32, owner: usize, fighter: &Fighter, speed: i32) -> Self {
        Self {
            id,
            owner: owner as u8,
            x: fighter.x + fighter.facing() * 16 * PIXEL,
            y: fighter.y + 40 * PIXEL,
            vx: fighter.facing() * speed,
            frames_left: LIFE_FRAMES,
        }
    }

    /// Moves on by a frame, and says whether it is still alight.
    pub(super) fn fly(&mut self) -> bool {
        self.x += self.vx;
        self.frames_left = self.frames_left.saturating_sub(1);
        self.frames_left > 0
    }

    pub(super) fn hit(&self) -> Hit {
        let direction = self.vx.signum();
        Hit { x: self.x, y: self.y, reach: 6 * PIXEL, direction, damage: 8, stun_frames: 14 }
    }
}
