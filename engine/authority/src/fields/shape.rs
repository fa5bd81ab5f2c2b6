//! One field's numbers: to codes, back from them, and between two sets of them.

use std::f64::consts::{PI, TAU};

use super::Spec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Shape {
    Discrete,
    Number,
    Position,
    Angle,
    /// Its first code says which part is the largest, and the others are the rest.
    Rotation,
}

/// The same angle, from -π to π.
pub(super) fn wrapped(radians: f64) -> f64 {
    (radians + PI).rem_euclid(TAU) - PI
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Spec {
    fn steps(&self) -> f64 {
        // A range that is a whole number of steps must not gain one by rounding.
        ((self.max - self.min) / self.step - 1e-6).ceil()
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        match self.steps() {
            _ if self.step.is_nan() || self.step <= 0.0 => {
                Err("it needs a step above zero, or from 2 to 32 bits")
            }
            steps if steps.is_nan() || self.max < self.min => Err("its range is empty"),
            steps if steps > u32::MAX.into() => Err("its range has over 2^32 steps"),
            _ => Ok(()),
        }
    }

    /// The largest code of its `index`th number.
    pub(crate) fn last_code(&self, index: usize) -> u32 {
        if self.shape == Shape::Rotation && index == 0 { 3 } else { self.steps() as u32 }
    }

    /// Gives whether every number was within the range, whose `last` code is given.
    pub(super) fn quantise(&self, numbers: &[f64], last: u32, codes: &mut [u32]) -> bool {
        let (last, mut is_within) = (f64::from(last), true);
        let mut code_of = |number: f64| {
            let code = ((number - self.min) / self.step).round();
            let code = if self.shape == Shape::Angle { code.rem_euclid(last + 1.0) } else { code };
            is_within &= (0.0..=last).contains(&code);
            (code as u32).min(last as u32)
        };
        if self.shape != Shape::Rotation {
            codes.iter_mut().zip(numbers).for_each(|(code, &number)| *code = code_of(number));
            return is_within;
        }
        let by_size = |&a: &usize, &b: &usize| numbers[a].abs().total_cmp(&numbers[b].abs());
        let largest = (0..4).max_by(by_size).unwrap_or_default();
        let scale = numbers[largest].signum() / dot(numbers, numbers).sqrt();
        codes[0] = largest as u32;
        for (code, part) in codes[1..].iter_mut().zip((0..4).filter(|&part| part != largest)) {
            *code = code_of(numbers[part] * scale);
        }
        is_within
    }

    pub(super) fn restore(&self, codes: &[u32], numbers: &mut [f64]) {
        let number_of = |code: u32| (self.min + f64::from(code) * self.step).min(self.max);
        if self.shape != Shape::Rotation {
            numbers.iter_mut().zip(codes).for_each(|(number, &code)| *number = number_of(code));
            return;
        }
        let largest = codes[0] as usize;
        numbers[largest] = 0.0;
        for (&code, part) in codes[1..].iter().zip((0..4).filter(|&part| part != largest)) {
            numbers[part] = number_of(code);
        }
        numbers[largest] = (1.0 - dot(numbers, numbers)).max(0.0).sqrt();
    }

    /// Moves `from` this `fraction` of the way to `to`, or past it.
    pub(super) fn blend(&self, from: &mut [f64], to: &[f64], fraction: f64) {
        let side = if self.shape == Shape::Rotation { dot(from, to).signum() } else { 1.0 };
        for (from, &to) in from.iter_mut().zip(to) {
            let along = |fraction: f64| *from + (to * side - *from) * fraction;
            *from = match self.shape {
                Shape::Discrete => along(fraction.min(1.0).floor()),
                Shape::Number => along(fraction.min(1.0)),
                Shape::Position => along(fraction).clamp(self.min, self.max),
                Shape::Angle => wrapped(*from + wrapped(to - *from) * fraction),
                Shape::Rotation => along(fraction),
            };
        }
        if self.shape == Shape::Rotation {
            let length = dot(from, from).sqrt();
            from.iter_mut().for_each(|part| *part /= length);
        }
    }
}
