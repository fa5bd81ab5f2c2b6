//! The bot of rules. Lengths are in pixels.

use lagstorm_games::arena::RANGE;
use rand::{Rng, RngExt};

use crate::action::{Action, Attack, walk_along};
use crate::sight::{Sight, pixels};
use crate::vector::Vector;

const CLOSE: f32 = 130.0;
const FAR: f32 = 240.0;

/// So that a person can beat it: it fires on one in so many of the frames in which it could, and
/// misses its mark by up to so many radii.
const HESITATION_FRAMES: u32 = 12;
const AIM_ERROR_RADII: f32 = 1.5;

pub(crate) fn decide(sight: &Sight, rng: &mut impl Rng) -> Action {
    let clear_of_walls = |way: Vector| walk_along(way + sight.push_of_walls() * 1.5);
    let Some(rival) = &sight.rivals[0] else {
        let walk = clear_of_walls(sight.towards_centre().turned());
        return Action { walk, attack: Attack::None, aim: Vector::default() };
    };
    let offset = sight.offset_of(rival);
    let (towards, distance) = (offset.unit(), offset.length());
    let miss = pixels(rival.radius) * AIM_ERROR_RADII * rng.random_range(-1.0..=1.0);
    let aim = offset + towards.turned() * miss;
    if distance < CLOSE && sight.own.fading == 0 && sight.own.radius > rival.radius {
        return Action { walk: walk_along(towards), attack: Attack::Charge, aim };
    }
    let way = match distance {
        ..CLOSE => (towards.turned() - towards).unit(),
        ..FAR => towards.turned(),
        _ => towards,
    };
    let fires = sight.own.reloading == 0
        && distance < pixels(RANGE)
        && rng.random_ratio(1, HESITATION_FRAMES);
    Action {
        walk: clear_of_walls(way),
        attack: if fires { Attack::Shot } else { Attack::None },
        aim,
    }
}
