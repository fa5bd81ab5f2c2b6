//! One fighter: movement, moves and being hit.

use serde::{Deserialize, Serialize};

use super::{Buttons, PIXEL};

const FULL_HP: u16 = 120;
const FULL_METER: u8 = 100;
const FIREBALL_COST: u8 = 15;

const WALK_SPEED: i32 = 2 * PIXEL;
const JUMP_SPEED: i32 = 8 * PIXEL;
const GRAVITY: i32 = PIXEL / 2;
const KNOCKBACK_SPEED: i32 = 3 * PIXEL;

const HALF_WIDTH: i32 = 14 * PIXEL;
const STANDING_HEIGHT: i32 = 60 * PIXEL;
const CROUCHING_HEIGHT: i32 = 34 * PIXEL;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Move {
    Punch,
    Kick,
    Fireball,
    FastFireball,
}

impl Move {
    /// Its start-up, active and recovery frames.
    fn frames(self) -> (u8, u8, u8) {
        match self {
            Self::Punch => (3, 2, 6),
            Self::Kick => (7, 3, 12),
            Self::Fireball => (10, 1, 12),
            Self::FastFireball => (6, 1, 10),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Action {
    #[default]
    Free,
    Attacking {
        with: Move,
        frame: u8,
        has_connected: bool,
    },
    Stunned {
        frames_left: u8,
    },
}

/// A point that hurts, and how much.
pub(super) struct Hit {
    pub(super) x: i32,
    pub(super) y: i32,
    /// How far to either side of the point it reaches.
    pub(super) reach: i32,
    /// The way that it pushes: -1 or 1.
    pub(super) direction: i32,
    pub(super) damage: u16,
    pub(super) stun_frames: u8,
}

/// What a fighter does to the world in one frame.
pub(super) enum Deed {
    Strike(Hit),
    Throw { speed: i32 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fighter {
    /// The damage dealt in all rounds.
    pub(super) score: u32,
    pub(super) wins: u32,
    pub(super) hp: u16,
    meter: u8,
    pub(super) x: i32,
    pub(super) y: i32,
    vx: i32,
    vy: i32,
    faces_right: bool,
    action: Action,
    /// The last four different inputs, newest first, for reading motions.
    recent_inputs: [Buttons; 4],
    held_frames: u8,
}

impl Fighter {
    pub(super) fn enter_round(&mut self, x: i32) {
        let Self { score, wins, meter, recent_inputs, .. } = *self;
        let (hp, faces_right) = (FULL_HP, x <= 0);
        *self = Self { score, wins, meter, recent_inputs, hp, x, faces_right, ..Self::default() };
    }

    pub(super) fn is_standing(&self) -> bool {
        self.hp > 0
    }

    pub(super) fn facing(&self) -> i32 {
        if self.faces_right { 1 } else { -1 }
    }

    pub(super) fn forfeit(&mut self) {
        self.hp = 0;
    }

    pub(super) fn gain_meter(&mut self, amount: u8) {
        self.meter = (self.meter + amount).min(FULL_METER);
    }

    /// `opponent_x` matters only to one that is free and on the ground.
    pub(super) fn act(&mut self, buttons: Buttons, opponent_x: Option<i32>) -> Option<Deed> {
        let newly_pressed = Buttons(buttons.0 & !self.recent_inputs[0].0);
        if buttons == self.recent_inputs[0] {
            self.held_frames = self.held_frames.saturating_add(1);
        } else {
            self.recent_inputs.rotate_right(1);
            (self.recent_inputs[0], self.held_frames) = (buttons, 0);
        }
        let mut deed = None;
        match self.action {
            _ if !self.is_standing() => self.vx = 0,
            Action::Free => self.control(buttons, newly_pressed, opponent_x),
            Action::Attacking { with, frame, has_connected } => {
                deed = self.continue_attack(with, frame + 1, has_connected);
            }
            Action::Stunned { frames_left: 0 } => self.action = Action::Free,
            Action::Stunned { frames_left } => {
                self.vx -= self.vx / 6;
                self.action = Action::Stunned { frames_left: frames_left - 1 };
            }
        }
        self.x += self.vx;
        self.y = (self.y + self.vy).max(0);
        self.vy = if self.y > 0 { self.vy - GRAVITY } else { 0 };
        deed
    }

    fn control(&mut self, buttons: Buttons, newly_pressed: Buttons, opponent_x: Option<i32>) {
        let chosen = self.choose_move(newly_pressed);
        if let Some(with) = chosen {
            self.action = Action::Attacking { with, frame: 0, has_connected: false };
        }
        if self.y > 0 {
            return;
        }
        let is_still = chosen.is_some() || buttons.holds(Buttons::DOWN);
        self.vx = if is_still { 0 } else { buttons.horizontal() * WALK_SPEED };
        if !is_still && buttons.holds(Buttons::UP) {
            self.vy = JUMP_SPEED;
        }
        if let Some(gap) = opponent_x.map(|x| x - self.x).filter(|&gap| gap != 0) {
            self.faces_right = gap > 0;
            let walks_into_opponent =
                gap.abs() < 2 * HALF_WIDTH && self.vx.signum() == gap.signum();
            if walks_into_opponent && self.vy == 0 {
                self.vx = 0;
            }
        }
    }

    fn choose_move(&mut self, newly_pressed: Buttons) -> Option<Move> {
        let punches = newly_pressed.holds(Buttons::PUNCH);
        let fireball = if punches && self.made_quarter_circle() {
            Some(Move::FastFireball)
        } else {
            newly_pressed.holds(Buttons::FIRE).then_some(Move::Fireball)
        };
        if fireball.is_some() && self.meter >= FIREBALL_COST {
            self.meter -= FIREBALL_COST;
            fireball
        } else if punches {
            Some(Move::Punch)
        } else {
            newly_pressed.holds(Buttons::KICK).then_some(Move::Kick)
        }
    }

    fn made_quarter_circle(&self) -> bool {
        let forward = if self.faces_right { Buttons::RIGHT } else { Buttons::LEFT };
        self.recent_inputs[1..] == [forward, Buttons::DOWN | forward, Buttons::DOWN]
    }

    fn continue_attack(&mut self, with: Move, frame: u8, has_connected: bool) -> Option<Deed> {
        let (start_up, active, recovery) = with.frames();
        self.action = if frame < start_up + active + recovery {
            Action::Attacking { with, frame, has_connected }
        } else {
            Action::Free
        };
        if has_connected || !(start_up..start_up + active).contains(&frame) {
            return None;
        }
        let strike = |reach: i32, height: i32, damage: u16, stun_frames: u8| {
            let (reach, direction) = (reach * PIXEL, self.facing());
            let (x, y) = (self.x + direction * reach, self.y + height * PIXEL);
            Deed::Strike(Hit { x, y, reach, direction, damage, stun_frames })
        };
        Some(match with {
            Move::Punch => strike(18, 44, 6, 12),
            Move::Kick => strike(28, 12, 11, 18),
            Move::Fireball => Deed::Throw { speed: 3 * PIXEL },
            Move::FastFireball => Deed::Throw { speed: 6 * PIXEL },
        })
    }

    /// Keeps the current strike from hitting twice.
    pub(super) fn connect(&mut self) {
        if let Action::Attacking { has_connected, .. } = &mut self.action {
            *has_connected = true;
        }
    }

    pub(super) fn is_free_on_the_ground(&self) -> bool {
        self.action == Action::Free && self.y == 0
    }

    pub(super) fn is_touched_by(&self, hit: &Hit) -> bool {
        let crouches = self.is_free_on_the_ground() && self.recent_inputs[0].holds(Buttons::DOWN);
        let height = if crouches { CROUCHING_HEIGHT } else { STANDING_HEIGHT };
        self.is_standing()
            && (self.x - hit.x).abs() <= HALF_WIDTH + hit.reach
            && (self.y..=self.y + height).contains(&hit.y)
    }

    /// Takes a hit, or blocks it by holding away from it, and gives the damage done.
    pub(super) fn take(&mut self, hit: &Hit, extra_damage: u16) -> u16 {
        let blocks =
            self.is_free_on_the_ground() && self.recent_inputs[0].horizontal() == hit.direction;
        let (damage, frames_left) = if blocks {
            (1, hit.stun_frames / 2)
        } else {
            (hit.damage + extra_damage, hit.stun_frames)
        };
        let damage = damage.min(self.hp);
        self.hp -= damage;
        self.vx = hit.direction * KNOCKBACK_SPEED;
        self.action = Action::Stunned { frames_left };
        damage
    }
}
