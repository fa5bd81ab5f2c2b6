//! Synthetic players. Each is an endless, seeded series of presses that does not look at the game.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Buttons;

const NONE: Buttons = Buttons::NONE;
const BACK: Buttons = Buttons::LEFT;
const FORWARD: Buttons = Buttons::RIGHT;
const DOWN: Buttons = Buttons::DOWN;
const UP: Buttons = Buttons::UP;
const PUNCH: Buttons = Buttons::PUNCH;
const KICK: Buttons = Buttons::KICK;
const FIRE: Buttons = Buttons::FIRE;

/// What is held, and for how many frames when it is done to time.
type Motion = &'static [(Buttons, u32)];

/// Each player practises one motion from each group.
const FIREBALLS: [Motion; 2] = [
    &[(DOWN, 3), (DOWN.with(FORWARD), 3), (FORWARD, 2), (FORWARD.with(PUNCH), 3), (PUNCH, 2)],
    &[(DOWN, 3), (DOWN.with(BACK), 3), (BACK, 2), (BACK.with(FIRE), 4), (FIRE, 2)],
];
const STRINGS: [Motion; 3] = [
    &[(PUNCH, 4), (NONE, 8), (PUNCH, 4), (NONE, 8), (KICK, 5), (NONE, 3), (FIRE, 4)],
    &[
        (DOWN.with(KICK), 4),
        (DOWN, 4),
        (DOWN.with(FORWARD), 3),
        (FORWARD, 2),
        (FORWARD.with(PUNCH), 4),
    ],
    &[(UP.with(FORWARD), 5), (FORWARD, 9), (FORWARD.with(KICK), 4), (NONE, 10), (PUNCH, 4)],
];

/// What is held between motions.
const STANCES: [Buttons; 8] =
    [FORWARD, FORWARD, FORWARD, BACK, BACK, DOWN.with(BACK), NONE, UP.with(BACK)];

/// How many frames early or late a step of a motion ends, one entry for each twentieth of the time.
const TIMING_ERRORS: [i32; 20] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1, 1, 1, 1, 2];

/// Draws a new combination of buttons on `numerator` of every `denominator` frames, at random.
fn redrawn(seed: u64, numerator: u32, denominator: u32) -> impl Iterator<Item = Buttons> {
    let (mut rng, mut held) = (Xoshiro256PlusPlus::seed_from_u64(seed), NONE);
    std::iter::repeat_with(move || {
        if rng.random_ratio(numerator, denominator) {
            held = Buttons(rng.random_range(0..Buttons::COMBINATIONS));
        }
        held
    })
}

/// New buttons on most frames.
pub fn mash(seed: u64) -> impl Iterator<Item = Buttons> {
    redrawn(seed, 9, 10)
}

/// New buttons about every 8 frames, with no pattern to learn.
pub fn hold(seed: u64) -> impl Iterator<Item = Buttons> {
    redrawn(seed, 1, 8)
}

/// Imitates a person: directions held for any length of time, and between them two practised
/// motions whose steps are on time 70% of the time and otherwise a frame or two off.
pub fn combos(seed: u64) -> impl Iterator<Item = Buttons> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let motions = [pick(&mut rng, &FIREBALLS), pick(&mut rng, &STRINGS)];
    let mut person = Person { faces_left: rng.random(), rng, motions, planned: VecDeque::new() };
    std::iter::from_fn(move || {
        if person.planned.is_empty() {
            person.plan();
        }
        person.planned.pop_front()
    })
}

/// Draws a `u32`, since a `usize` would be drawn differently on 32-bit machines.
fn pick<T: Copy>(rng: &mut Xoshiro256PlusPlus, options: &[T]) -> T {
    options[rng.random_range(0..options.len() as u32) as usize]
}

struct Person {
    rng: Xoshiro256PlusPlus,
    motions: [Motion; 2],
    faces_left: bool,
    planned: VecDeque<Buttons>,
}

impl Person {
    fn plan(&mut self) {
        // They change sides about once a minute.
        self.faces_left ^= self.rng.random_ratio(1, 80);
        let (stance, frames) = (pick(&mut self.rng, &STANCES), self.rng.random_range(5..=30));
        self.press(stance, frames);
        if self.rng.random_ratio(4, 5) {
            for &(buttons, frames) in pick(&mut self.rng, &self.motions) {
                let error = pick(&mut self.rng, &TIMING_ERRORS);
                self.press(buttons, frames.saturating_add_signed(error));
            }
            let pause = self.rng.random_range(3..=12);
            self.press(NONE, pause);
        }
    }

    fn press(&mut self, buttons: Buttons, frames: u32) {
        let buttons = if self.faces_left { buttons.mirrored() } else { buttons };
        self.planned.extend(std::iter::repeat_n(buttons, frames as usize));
    }
}
