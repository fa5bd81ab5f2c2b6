//! One unit: how it steers, and what happens when two touch.

use rand::RngExt;
use rand_xoshiro::SplitMix64;
use serde::{Deserialize, Serialize};

use super::{Army, PIXEL, Stance};

/// Two units touch when they are closer than this.
pub(super) const WIDTH: i32 = 8 * PIXEL;

pub(super) const FULL_HP: u8 = 24;
const MAX_SPEED: i32 = 2 * PIXEL;

/// A unit loses this fraction of its speed each frame.
const DRAG: i32 = 16;

/// Units stop pulling this close to their banner, so that an army is a cloud and not a point.
const CAMP_RADIUS: i32 = 64 * PIXEL;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) position: [i32; 2],
    pub(super) velocity: [i16; 2],
    pub(super) frames_left: u16,
    pub(super) hp: u8,
    pub(super) army: u8,
}

impl Unit {
    pub(super) fn recruit(army: u8, side: i32, rng: &mut SplitMix64) -> Self {
        let position = [(); 2].map(|()| rng.random_range(0..side));
        let frames_left = rng.random_range(300..900);
        Self { position, velocity: [0; 2], frames_left, hp: FULL_HP, army }
    }

    pub(super) fn is_alive(&self) -> bool {
        self.hp > 0 && self.frames_left > 0
    }

    pub(super) fn march(&mut self, army: &Army, side: i32) {
        let effort = match army.stance {
            Some(Stance::Follow) => PIXEL / 16,
            Some(Stance::Charge) => PIXEL / 8,
            Some(Stance::Scatter) => -PIXEL / 16,
            None => 0,
        };
        for axis in 0..2 {
            let offset = army.banner[axis].wrapping_sub(self.position[axis]);
            let pull =
                effort * (i32::from(offset > CAMP_RADIUS) - i32::from(offset < -CAMP_RADIUS));
            let speed = i32::from(self.velocity[axis]);
            let speed = (speed - speed / DRAG - speed.signum() + pull).clamp(-MAX_SPEED, MAX_SPEED);
            self.velocity[axis] = speed as i16;
            self.position[axis] = self.position[axis].wrapping_add(speed).max(0).min(side - 1);
        }
        self.frames_left = self.frames_left.saturating_sub(1);
    }

    /// Does nothing unless they touch.
    #[inline]
    pub(super) fn collide(&mut self, other: &mut Self, armies: &[Army]) {
        let apart = [0, 1].map(|axis| self.position[axis] - other.position[axis]);
        if apart[0] * apart[0] + apart[1] * apart[1] >= WIDTH * WIDTH {
            return;
        }
        for (axis, apart) in apart.into_iter().enumerate() {
            let push = (apart / 16) as i16;
            self.velocity[axis] = self.velocity[axis].saturating_add(push);
            other.velocity[axis] = other.velocity[axis].saturating_sub(push);
        }
        if self.army != other.army {
            let blow = |from: u8| match armies[usize::from(from)].stance {
                Some(Stance::Charge) => 2,
                Some(_) => 1,
                None => 0,
            };
            self.hp = self.hp.saturating_sub(blow(other.army));
            other.hp = other.hp.saturating_sub(blow(self.army));
        }
    }
}
