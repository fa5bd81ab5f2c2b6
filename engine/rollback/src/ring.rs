//! A fixed number of slots, addressed by frame.

use std::ops::{Index, IndexMut};

/// Holds a value for each of any `capacity` consecutive frames.
pub(crate) struct Ring<T> {
    slots: Box<[T]>,
}

impl<T> Ring<T> {
    pub(crate) fn new(capacity: usize, empty: impl FnMut() -> T) -> Self {
        Self { slots: std::iter::repeat_with(empty).take(capacity.next_power_of_two()).collect() }
    }

    #[inline]
    fn slot(&self, frame: u64) -> usize {
        frame as usize & (self.slots.len() - 1)
    }
}

impl<T> Index<u64> for Ring<T> {
    type Output = T;

    #[inline]
    fn index(&self, frame: u64) -> &T {
        &self.slots[self.slot(frame)]
    }
}

impl<T> IndexMut<u64> for Ring<T> {
    #[inline]
    fn index_mut(&mut self, frame: u64) -> &mut T {
        &mut self.slots[self.slot(frame)]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn keeps_the_tail_of_a_list(
            capacity in 1_usize..40,
            first in prop_oneof![Just(0), Just(u64::from(u32::MAX) - 50)],
            values in prop::collection::vec(any::<u32>(), 0..200),
        ) {
            let mut ring = Ring::new(capacity, || 0);
            for newest in 0..values.len() {
                ring[first + newest as u64] = values[newest];
                for kept in (0..=newest).rev().take(capacity) {
                    prop_assert_eq!(ring[first + kept as u64], values[kept]);
                }
            }
        }
    }
}
