//! Turns a panic in a game or node into a message, so that it fails one run and prints nothing.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Panics on other threads, or outside [`catch`], still go to the hook that was there before.
fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CATCHING.get() {
            return previous(info);
        }
        let place = info.location().map_or(String::new(), |place| format!(" (at {place})"));
        MESSAGE.set(Some(format!("{}{place}", info.payload_as_str().unwrap_or("no message"))));
    }));
}

pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install_hook);
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|_| MESSAGE.take().unwrap_or_else(|| "no message".to_owned()))
}
