//! The types that can be sent as numbers.

/// A number, or an array of them. A vector type is passed by its array, as with `as_mut`.
pub trait Numbers: sealed::Sealed {}

pub(super) mod sealed {
    pub trait Sealed {
        const COUNT: usize;
        fn get(&self, numbers: &mut [f64]);
        fn set(&mut self, numbers: &[f64]);
    }
}

macro_rules! scalars {
    ($round:expr => $($scalar:ty)*) => {$(
        impl Numbers for $scalar {}

        impl sealed::Sealed for $scalar {
            const COUNT: usize = 1;

            fn get(&self, numbers: &mut [f64]) {
                numbers[0] = *self as f64;
            }

            fn set(&mut self, numbers: &[f64]) {
                *self = $round(numbers[0]) as Self;
            }
        }
    )*};
}

scalars!(f64::round => u8 u16 u32 u64 usize i8 i16 i32 i64);
scalars!(std::convert::identity => f32 f64);

impl<T: Numbers, const N: usize> Numbers for [T; N] {}

impl<T: Numbers, const N: usize> sealed::Sealed for [T; N] {
    const COUNT: usize = N * T::COUNT;

    fn get(&self, numbers: &mut [f64]) {
        self.iter().zip(numbers.chunks_mut(T::COUNT)).for_each(|(item, own)| item.get(own));
    }

    fn set(&mut self, numbers: &[f64]) {
        self.iter_mut().zip(numbers.chunks(T::COUNT)).for_each(|(item, own)| item.set(own));
    }
}
