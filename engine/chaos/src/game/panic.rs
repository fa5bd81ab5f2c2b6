//! Turns a panic in a game or node into a message, so that it fails one run and prints nothing.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use lagstorm_core::Frame;

use crate::game::calls::{self, Call};
use crate::report::cause::{self, Cause};

/// How a game or node came to an end in the middle of a call.
pub struct Breakdown {
    /// That of its violation.
    pub(crate) kind: &'static str,
    /// What the game did, as in "the game panicked".
    pub(crate) verb: &'static str,
    pub(crate) cause: Cause,
    pub(crate) message: String,
    /// The function of the game's that it was in, if it was in one.
    pub(crate) call: Option<Call>,
}

impl Breakdown {
    /// Ends the run as a panic would, for a game that is not in Rust. Failures with the same `kind`
    /// and `cause` count as one bug.
    pub fn raise(kind: &'static str, verb: &'static str, cause: String, message: String) -> ! {
        Self { kind, verb, cause: cause.into(), message, call: calls::current() }.resume()
    }

    #[cold]
    pub(crate) fn of_payload(payload: Box<dyn Any + Send>) -> Self {
        payload.downcast().map_or_else(
            |_| {
                let message = MESSAGE.take().unwrap_or_else(|| "no message".to_owned());
                let (cause, call) = (cause::of_panic(&message), calls::current());
                Self { kind: "panic", verb: "panicked", cause, message, call }
            },
            |breakdown| *breakdown,
        )
    }

    /// Goes on to the next [`catch`].
    pub(crate) fn resume(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    pub(crate) fn of_the_game(self) -> String {
        format!("the game {}: {}", self.verb, self.message)
    }

    pub(crate) fn at_frame(self, frame: Frame) -> String {
        format!("the game {} at frame {frame}: {}", self.verb, self.message)
    }
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub(crate) fn is_catching() -> bool {
    IS_CATCHING.get()
}

/// Panics on other threads, or outside [`catch`], still go to the hook that was there before.
fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        // A panic that ends the process can be told of in no other way.
        if !IS_CATCHING.get() || cfg!(panic = "abort") {
            return previous(info);
        }
        let place = info.location().map_or(String::new(), |place| format!(" (at {place})"));
        MESSAGE.set(Some(format!("{}{place}", info.payload_as_str().unwrap_or("no message"))));
    }));
}

pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Breakdown> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install_hook);
    let was_catching = IS_CATCHING.replace(true);
    // A crash is put down to the last checkpoint before it, which must be on the same side of here.
    let result = panic::catch_unwind(AssertUnwindSafe(|| {
        calls::checkpoint(None);
        work()
    }));
    IS_CATCHING.set(was_catching);
    let result = result.map_err(Breakdown::of_payload);
    calls::checkpoint(None);
    result
}
