//! Between a declared type and its rows.

use std::mem::discriminant;

use super::layout::{MAX_NUMBERS, Scratch};
use super::{Fields, Layout, Pass, Replicated};
use crate::BuildError;

#[doc(hidden)]
pub struct Schema<T> {
    kinds: Vec<T>,
    layout: Layout,
}

impl<T: Replicated> Schema<T> {
    /// # Errors
    /// If a field cannot be coded.
    pub fn new() -> Result<Self, BuildError> {
        let mut kinds = T::kinds();
        if kinds.is_empty() {
            kinds.push(T::default());
        }
        let declare = |kind: &mut T| {
            let mut declared = Vec::new();
            kind.fields(&mut Fields(Pass::Declare(&mut declared)));
            declared
        };
        Ok(Self { layout: Layout::new(kinds.iter_mut().map(declare).collect())?, kinds })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn numbers(&self, value: &mut T) -> Scratch {
        let kind = self.kinds.iter().position(|kind| discriminant(kind) == discriminant(value));
        let mut numbers = [0.0; MAX_NUMBERS + 1];
        numbers[0] = kind.expect("`Replicated::kinds` must list every variant") as f64;
        value.fields(&mut Fields(Pass::Get(&mut numbers[1..self.layout.row_len()])));
        numbers
    }

    /// Sets the declared fields of a value of the numbers' kind.
    pub(crate) fn set(&self, value: &mut T, numbers: &[f64]) {
        value.fields(&mut Fields(Pass::Set(&numbers[1..self.layout.row_len()])));
    }

    /// The value with the numbers that `fill` gives, if it gives any.
    pub(crate) fn make(&self, fill: impl FnOnce(&mut [f64]) -> Option<()>) -> Option<T> {
        let mut numbers = [0.0; MAX_NUMBERS + 1];
        fill(&mut numbers)?;
        let mut value = self.kinds[numbers[0] as usize].clone();
        self.set(&mut value, &numbers);
        Some(value)
    }

    /// Fills `row`, and gives the name of a field that was out of its range.
    pub fn quantise(&self, mut value: T, row: &mut [u32]) -> Option<&'static str> {
        self.layout.quantise(&self.numbers(&mut value), row)
    }

    pub fn row_of(&self, value: T) -> Vec<u32> {
        let mut row = vec![0; self.layout.row_len()];
        self.quantise(value, &mut row);
        row
    }

    pub fn restore(&self, row: &[u32]) -> T {
        let fill = |numbers: &mut [f64]| {
            self.layout.restore(row, numbers);
            Some(())
        };
        self.make(fill).expect("it was filled")
    }
}
