//! What every opaque handle does: one call at a time, and none after one has broken off.

use std::sync::{Arc, Mutex, MutexGuard};

use lagstorm_gamelib::Table;

use crate::LagstormStatus;
use crate::current::enter;
use crate::status::{Failure, Outcome, catch, guard};

pub(crate) struct Handle<T> {
    table: Arc<Table>,
    /// The content, and why a call left it half changed.
    inner: Mutex<(T, Option<Failure>)>,
}

impl<T> Handle<T> {
    pub(crate) fn new(table: Arc<Table>, content: T) -> Self {
        Self { table, inner: Mutex::new((content, None)) }
    }

    fn claim(&self) -> Result<MutexGuard<'_, (T, Option<Failure>)>, Failure> {
        let message = "the handle is in use, by another thread or by the call that called the game";
        self.inner.try_lock().map_err(|_| Failure(LagstormStatus::Busy, message.to_owned()))
    }
}

/// A type that C knows only by name.
pub(crate) trait Opaque: Sized {
    const NAME: &str;
    type Content;

    fn handle(&self) -> &Handle<Self::Content>;
}

/// Does `work` on a handle's content.
///
/// # Safety
/// `opaque` is null, or came from this library and has not been freed.
pub(crate) unsafe fn with<O: Opaque>(
    opaque: *const O,
    work: impl FnOnce(&mut O::Content) -> Outcome,
) -> LagstormStatus {
    guard(|| {
        // SAFETY: as the caller promises.
        let opaque = unsafe { opaque.as_ref() }.ok_or_else(|| format!("`{}` is NULL", O::NAME))?;
        let (content, broken) = &mut *opaque.handle().claim()?;
        if let Some(failure) = broken {
            return Err(failure.clone());
        }
        let _entered = enter(&opaque.handle().table);
        let is_ours = |failure: &Failure| failure.0 == LagstormStatus::Internal;
        let outcome = catch(|| work(content)).flatten();
        *broken = outcome.clone().err().filter(is_ours);
        outcome
    })
}

/// # Safety
/// As for [`with`].
pub(crate) unsafe fn free<O: Opaque>(opaque: *mut O) -> LagstormStatus {
    guard(|| {
        // SAFETY: as the caller promises, it is a box's, and no other call has it.
        unsafe {
            if let Some(alive) = opaque.as_ref() {
                drop(alive.handle().claim()?);
                drop(Box::from_raw(opaque));
            }
        }
        Ok(LagstormStatus::Ok)
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;
    use crate::lagstorm_last_error;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("at {}\0", 7)), LagstormStatus::Internal);
        assert_eq!(unsafe { CStr::from_ptr(lagstorm_last_error()) }, c"Lagstorm panicked: at 7\\0");
    }
}
