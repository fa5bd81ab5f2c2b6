//! Controls as a bot chooses them, and the odds that a network gives each choice.

use std::ops::Range;

use lagstorm_games::arena::Controls;
use rand::{Rng, RngExt};

use crate::vector::Vector;

/// What a keyboard can do. The first is standing still.
const WALKS: [[i8; 2]; 9] =
    [[0, 0], [1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
const ATTACKS: [Attack; 3] = [Attack::None, Attack::Shot, Attack::Charge];

/// Where each is among a network's outputs.
pub(crate) const WALK: Range<usize> = 0..WALKS.len();
pub(crate) const ATTACK: Range<usize> = WALK.end..WALK.end + ATTACKS.len();
pub(crate) const AIM: Range<usize> = ATTACK.end..ATTACK.end + 2;
pub(crate) const OUTPUTS: usize = AIM.end;

/// A stick that is tilted less than this share of the way is standing still.
const DEAD_ZONE: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attack {
    None,
    Shot,
    Charge,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Action {
    /// In [`WALKS`].
    pub(crate) walk: usize,
    pub(crate) attack: Attack,
    /// It counts only with a shot.
    pub(crate) aim: Vector,
}

fn vector(stick: [i8; 2]) -> Vector {
    Vector(stick.map(f32::from))
}

/// The place of the first of the largest.
pub(crate) fn best(scores: impl IntoIterator<Item = f32>) -> usize {
    let first_largest = |a: (usize, f32), b: (usize, f32)| if b.1 > a.1 { b } else { a };
    scores.into_iter().enumerate().reduce(first_largest).map_or(0, |(place, _)| place)
}

/// The walk that is nearest to a tilt, whose full length is 1.
pub(crate) fn walk_along(tilt: Vector) -> usize {
    let alike = WALKS.map(|walk| vector(walk).unit().dot(tilt));
    if tilt.length() < DEAD_ZONE { 0 } else { best(alike) }
}

impl Action {
    pub(crate) fn of(controls: &Controls) -> Self {
        let attack = match controls.shot {
            _ if controls.charge => Attack::Charge,
            None | Some([0, 0]) => Attack::None,
            Some(_) => Attack::Shot,
        };
        let walk = walk_along(vector(controls.stick) * (1.0 / f32::from(i8::MAX)));
        Self { walk, attack, aim: vector(controls.shot.unwrap_or_default()).unit() }
    }

    pub(crate) fn controls(self) -> Controls {
        let heading = self.aim.unit().0.map(|it| (it * f32::from(i8::MAX)).round() as i8);
        Controls {
            stick: WALKS[self.walk].map(|it| it * i8::MAX),
            charge: self.attack == Attack::Charge,
            shot: (self.attack == Attack::Shot).then_some(heading),
            ..Controls::default()
        }
    }
}

/// A network's outputs, with those of the walks and of the attacks made into shares of 1.
pub(crate) struct Odds(pub(crate) [f32; OUTPUTS]);

impl Odds {
    pub(crate) fn of(outputs: &[f32]) -> Self {
        let mut odds = [0.0; OUTPUTS];
        odds.copy_from_slice(outputs);
        for choices in [WALK, ATTACK] {
            let scores = &mut odds[choices];
            let largest = scores.iter().copied().fold(f32::MIN, f32::max);
            scores.iter_mut().for_each(|it| *it = libm::expf(*it - largest));
            let sum: f32 = scores.iter().sum();
            scores.iter_mut().for_each(|it| *it /= sum);
        }
        Self(odds)
    }

    fn action(&self, mut choose: impl FnMut(&[f32]) -> usize) -> Action {
        let (walk, attack) = (choose(&self.0[WALK]), ATTACKS[choose(&self.0[ATTACK])]);
        Action { walk, attack, aim: Vector([self.0[AIM.start], self.0[AIM.start + 1]]) }
    }

    pub(crate) fn likeliest(&self) -> Action {
        self.action(|shares| best(shares.iter().copied()))
    }

    /// A shot is seldom the likeliest action of any one frame, so a bot that took that would never fire.
    pub(crate) fn draw(&self, rng: &mut impl Rng) -> Action {
        self.action(|shares| {
            let mut left: f32 = rng.random();
            let is_drawn = |share: &f32| {
                left -= share;
                left < 0.0
            };
            shares.iter().position(is_drawn).unwrap_or(0)
        })
    }
}
