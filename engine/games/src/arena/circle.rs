//! One circle: all that it does by itself, and so all that a client predicts.

use serde::{Deserialize, Serialize};

use super::{Controls, PIXEL, Verdict};

pub(super) const START_RADIUS: u16 = 20 * PIXEL as u16;
/// A circle smaller than this is knocked out.
pub(super) const MIN_RADIUS: u16 = 10 * PIXEL as u16;
pub(super) const MAX_RADIUS: u16 = 40 * PIXEL as u16;

pub(super) const CHARGE_SPEED: i32 = 6 * PIXEL;
const WALK_SPEED: i32 = 3 * PIXEL;
const CHARGE_GRIP: i32 = 2;
const WALK_GRIP: i32 = 6;

/// How far a shot goes.
pub const RANGE: i32 = 320 * PIXEL;
pub(super) const RELOAD_FRAMES: u8 = 20;

/// Longer than most round trips, so that a player knows of a respawn before it moves their aim.
pub(super) const FADE_FRAMES: u8 = 45;

/// One player's circle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Circle {
    /// Its centre.
    pub position: [i32; 2],
    /// How far it moves in a frame.
    pub velocity: [i8; 2],
    /// Its size.
    pub radius: u16,
    /// Whether it is charging.
    pub is_charging: bool,
    /// The frames until it can shoot again.
    pub reloading: u8,
    /// Once it is knocked out, the frames until it respawns. Meanwhile nothing can hurt it.
    pub fading: u8,
    /// One less for each time that it was knocked out.
    pub score: i16,
    /// Whose it is.
    pub player: u16,
}

impl Circle {
    pub(super) fn is_due_to_respawn(&self) -> bool {
        self.fading == 1
    }

    /// The direction that it shoots in, if these controls make it shoot in the next frame.
    pub fn fires(&self, controls: &Controls) -> Option<[i8; 2]> {
        let is_ready = self.reloading == 0 && !controls.charge && !self.is_due_to_respawn();
        controls.shot.filter(|&heading| is_ready && heading != [0; 2])
    }

    /// Runs one frame, in a field whose sides are this long.
    pub(super) fn steer(&mut self, controls: &Controls, side: i32) {
        let reloaded = self.reloading.saturating_sub(1);
        self.reloading = self.fires(controls).map_or(reloaded, |_| RELOAD_FRAMES);
        self.fading -= u8::from(self.fading > 1);
        self.is_charging = controls.charge;
        let (speed, grip) =
            if controls.charge { (CHARGE_SPEED, CHARGE_GRIP) } else { (WALK_SPEED, WALK_GRIP) };
        let stick = controls.stick.map(i32::from);
        let full_tilt = (stick[0] * stick[0] + stick[1] * stick[1]).isqrt().max(127);
        for (axis, tilt) in stick.into_iter().enumerate() {
            let old = i32::from(self.velocity[axis]);
            let new = (tilt * speed / full_tilt).clamp(old - grip, old + grip);
            let wanted = self.position[axis].saturating_add(new);
            self.position[axis] = wanted.clamp(0, side - 1);
            self.velocity[axis] = if self.position[axis] == wanted { new as i8 } else { 0 };
        }
    }

    fn towards(&self, other: &Self) -> [i64; 2] {
        [0, 1].map(|axis| i64::from(other.position[axis].wrapping_sub(self.position[axis]) as i16))
    }

    /// The nearest of `others` that a shot along `heading` meets.
    pub fn aim(&self, heading: [i8; 2], others: impl Iterator<Item = Self>) -> Verdict {
        let [x, y] = heading.map(i64::from);
        let length = x * x + y * y;
        let met = others.filter(|other| other.can_meet(self)).filter_map(|other| {
            let [across, down] = self.towards(&other);
            let (along, aside) = (across * x + down * y, across * y - down * x);
            let is_met = along > 0
                && along * along <= i64::from(RANGE).pow(2) * length
                && aside * aside <= i64::from(other.radius).pow(2) * length;
            is_met.then_some((along, other.player))
        });
        met.min().map_or(Verdict::Miss, |(_, player)| Verdict::Hit(player))
    }

    fn can_meet(&self, other: &Self) -> bool {
        self.player != other.player && self.fading == 0 && self.distance(other) <= 2 * RANGE as u32
    }

    /// Along the axis on which they are furthest apart.
    pub(super) fn distance(&self, other: &Self) -> u32 {
        let [across, down] = [0, 1].map(|axis| self.position[axis].abs_diff(other.position[axis]));
        across.max(down)
    }

    /// Whether it touches `other`, and is charging into it harder than `other` is into it.
    pub(super) fn overpowers(&self, other: &Self) -> bool {
        let force = |from: &Self, to: &Self| {
            let ([across, down], [x, y]) = (from.towards(to), from.velocity.map(i64::from));
            if from.is_charging { (across * x + down * y).max(0) } else { 0 }
        };
        let [across, down] = self.towards(other);
        let reach = i64::from(self.radius) + i64::from(other.radius);
        self.fading == 0
            && other.can_meet(self)
            && across * across + down * down < reach * reach
            && force(self, other) > force(other, self)
    }
}
