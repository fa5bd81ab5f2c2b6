//! The ways in which a field can be quantised.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};
use std::ops::RangeInclusive;

use super::Numbers;
use super::shape::Shape;

/// How one field is quantised, and how it is interpolated. It takes the fewest bits that hold its
/// range. A value outside the range is sent as the nearest within it.
pub struct Coding<'a, T> {
    pub(super) spec: Spec,
    options: &'a [T],
    get: fn(&T, &[T], &mut [f64]),
    set: fn(&mut T, &[T], &[f64]),
}

/// A field's `count` numbers, each of which is `min` plus a whole number of `step`s.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    pub(super) shape: Shape,
    pub(super) count: usize,
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) step: f64,
}

impl Spec {
    fn discrete(values: usize) -> Self {
        Self { shape: Shape::Discrete, count: 1, min: 0.0, max: values as f64 - 1.0, step: 1.0 }
    }
}

/// `NaN`, which is then refused, unless there are from 2 to 32 bits.
fn values_in(bits: u32) -> f64 {
    if (2..=32).contains(&bits) { (1_u64 << bits) as f64 } else { f64::NAN }
}

impl<T> Coding<'_, T> {
    pub(super) fn get(&self, value: &T, numbers: &mut [f64]) {
        (self.get)(value, self.options, numbers);
    }

    pub(super) fn set(&self, value: &mut T, numbers: &[f64]) {
        (self.set)(value, self.options, numbers);
    }
}

impl Coding<'_, bool> {
    /// One bit.
    pub fn flag() -> Self {
        Self {
            spec: Spec::discrete(2),
            options: &[],
            get: |&flag, _, numbers| numbers[0] = f64::from(u8::from(flag)),
            set: |flag, _, numbers| *flag = numbers[0] != 0.0,
        }
    }
}

impl<'a, T: Clone + PartialEq> Coding<'a, T> {
    /// One of `options`, such as an enum's variants.
    pub fn choice(options: &'a [T]) -> Self {
        Self {
            spec: Spec::discrete(options.len()),
            options,
            get: |value, options, numbers| {
                let position = options.iter().position(|option| option == value);
                numbers[0] = position.map_or(f64::NAN, |position| position as f64);
            },
            set: |value, options, numbers| value.clone_from(&options[numbers[0] as usize]),
        }
    }
}

impl<T: Numbers> Coding<'_, T> {
    fn numbers(shape: Shape, range: RangeInclusive<impl Into<f64>>, step: f64) -> Self {
        let (min, max) = range.into_inner();
        Self {
            spec: Spec { shape, count: T::COUNT, min: min.into(), max: max.into(), step },
            options: &[],
            get: |value, _, numbers| value.get(numbers),
            set: |value, _, numbers| value.set(numbers),
        }
    }

    /// Whole numbers that are not interpolated, such as a score.
    pub fn integer(range: RangeInclusive<impl Into<f64>>) -> Self {
        Self::numbers(Shape::Discrete, range, 1.0)
    }

    /// Numbers to the nearest `step`, which are interpolated.
    pub fn number(range: RangeInclusive<impl Into<f64>>, step: impl Into<f64>) -> Self {
        Self::numbers(Shape::Number, range, step.into())
    }

    /// A point, with each axis to the nearest `step`. It is interpolated and extrapolated, and an
    /// avatar's corrections are measured and smoothed by it.
    pub fn position(range: RangeInclusive<impl Into<f64>>, step: impl Into<f64>) -> Self {
        Self::numbers(Shape::Position, range, step.into())
    }

    /// Radians, in 2 to 32 bits. It turns the short way, and arrives between -π and π.
    pub fn angle(bits: u32) -> Self {
        let step = TAU / values_in(bits);
        Self::numbers(Shape::Angle, -PI..=PI - step, step)
    }
}

impl<T: Numbers> Coding<'_, [T; 4]> {
    /// A quaternion, as its three smallest parts in 2 to 32 bits each. It turns the short way, and
    /// may arrive negated, which is the same rotation.
    pub fn rotation(bits: u32) -> Self {
        // An even number of steps has one that is exactly zero.
        let step = 2.0 * FRAC_1_SQRT_2 / (values_in(bits) - 2.0);
        Self::numbers(Shape::Rotation, -FRAC_1_SQRT_2..=FRAC_1_SQRT_2, step)
    }
}
