//! Structs that begin with their own size, so that they can grow, and the text that they point to.

#![expect(unsafe_code, reason = "this is the C boundary")]

use std::ffi::{CStr, c_char};

/// No struct will grow so far, so a larger size was never set.
const MAX_SIZE: usize = 4096;

/// A `repr(C)` struct whose first field is its size, as a `u32`.
///
/// # Safety
/// Every pattern of bits must be a valid value.
pub unsafe trait Prefixed: Copy {
    /// Its name in the header.
    const NAME: &str;
    /// Its size in the first release, which is the least that a caller can have.
    const FIRST_SIZE: usize;

    /// All zeros, but for its size.
    fn blank() -> Self {
        // SAFETY: any bits are a `Self`, and it starts with a `u32`.
        unsafe {
            let mut blank: Self = std::mem::zeroed();
            (&raw mut blank).cast::<u32>().write(size_of::<Self>() as u32);
            blank
        }
    }

    /// Refuses a size that no release's header gives.
    fn check_size(size: usize) -> Result<usize, String> {
        match (Self::FIRST_SIZE..=MAX_SIZE).contains(&size) {
            true => Ok(size),
            false => Err(format!("the size of a {0} is {size}; set it to sizeof({0})", Self::NAME)),
        }
    }

    /// The size that the caller's struct gives.
    ///
    /// # Safety
    /// `theirs` is null, or points to as many bytes as its size says.
    unsafe fn size_at(theirs: *const Self) -> Result<usize, String> {
        if theirs.is_null() {
            return Err(format!("the {} is NULL", Self::NAME));
        }
        // SAFETY: it starts with a `u32`.
        Self::check_size(unsafe { theirs.cast::<u32>().read_unaligned() } as usize)
    }

    /// The caller's struct. Fields that an older header lacks keep the values of `self`, and those
    /// that only a newer one has must be zero.
    ///
    /// # Safety
    /// As for [`size_at`](Self::size_at).
    unsafe fn overlaid_with(mut self, theirs: *const Self) -> Result<Self, String> {
        // SAFETY: no byte past `size` is read, and any bits are a `Self`.
        unsafe {
            let (size, bytes) = (Self::size_at(theirs)?, theirs.cast::<u8>());
            let known = size.min(size_of::<Self>());
            if (known..size).any(|at| bytes.add(at).read() != 0) {
                let name = Self::NAME;
                return Err(format!("the {name} sets a field that only a later Lagstorm has"));
            }
            bytes.copy_to_nonoverlapping((&raw mut self).cast(), known);
        }
        Ok(self)
    }

    /// Fills the caller's struct but for its size. Fields that only a newer header has become zero.
    ///
    /// # Safety
    /// As for [`size_at`](Self::size_at), and the bytes can be written.
    unsafe fn write_to(self, theirs: *mut Self) -> Result<(), String> {
        // SAFETY: no byte past `size` is written.
        unsafe {
            let (size, bytes) = (Self::size_at(theirs)?, theirs.cast::<u8>());
            let known = size.min(size_of::<Self>());
            bytes.copy_from_nonoverlapping((&raw const self).cast(), known);
            bytes.add(known).write_bytes(0, size - known);
            bytes.cast::<u32>().write_unaligned(size as u32);
        }
        Ok(())
    }
}

/// Implements [`Prefixed`] for structs of integers, floats, pointers and optional functions. Each
/// names the field that it ended with when it was first released.
#[macro_export]
macro_rules! prefixed {
    ($($name:ident ends with $last:ident),*) => {$(
        #[expect(unsafe_code, reason = "this is the C boundary")]
        // SAFETY: any bits are valid for such fields.
        unsafe impl $crate::Prefixed for $name {
            const NAME: &str = stringify!($name);
            const FIRST_SIZE: usize = {
                const fn size_of_field<T>(_: fn($name) -> T) -> usize {
                    size_of::<T>()
                }
                std::mem::offset_of!($name, $last) + size_of_field(|it| it.$last)
            };
        }
    )*};
}

/// The text of the field or argument `name`, unless it is null.
///
/// # Safety
/// `text` is null, or ends with a zero byte and outlives the result.
pub unsafe fn optional_text<'a>(
    text: *const c_char,
    name: &str,
) -> Result<Option<&'a str>, String> {
    // SAFETY: as the caller promises.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.map(CStr::to_str).transpose().map_err(|_| format!("`{name}` is not UTF-8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It has gained a field since its first release.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Grown {
        size: u32,
        first: u32,
        added: u32,
    }

    crate::prefixed!(Grown ends with first);

    const DEFAULTS: Grown = Grown { size: 12, first: 1, added: 2 };

    fn read(words: &[u32]) -> Result<(u32, u32), String> {
        unsafe { DEFAULTS.overlaid_with(words.as_ptr().cast()) }.map(|it| (it.first, it.added))
    }

    #[test]
    fn an_older_caller_gets_defaults_and_a_newer_one_may_ask_for_nothing_new() {
        assert_eq!(read(&[8, 5, 99]), Ok((5, 2)));
        assert_eq!(read(&[16, 5, 6, 0]), Ok((5, 6)));
        assert!(read(&[16, 5, 6, 7]).unwrap_err().contains("only a later Lagstorm"));
        assert_eq!(read(&[4]).unwrap_err(), "the size of a Grown is 4; set it to sizeof(Grown)");
        assert!(read(&[u32::MAX]).is_err());
    }

    #[test]
    fn writing_keeps_to_the_callers_size() {
        for (mut words, expected) in [([8, 9, 9, 9], [8, 1, 9, 9]), ([16, 9, 9, 9], [16, 1, 2, 0])]
        {
            unsafe { DEFAULTS.write_to(<[u32; 4]>::as_mut_slice(&mut words).as_mut_ptr().cast()) }
                .unwrap();
            assert_eq!(words, expected);
        }
    }
}
