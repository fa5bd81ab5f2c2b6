//! How a call ends: its status, its message, and never a panic.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};

use lagstorm_gamelib::Fault;
use lagstorm_rollback::replay::ReadError;
use lagstorm_rollback::{BuildError, Error};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum LagstormStatus {
    /// It did what was asked.
    Ok = 0,
    /// There is nothing to give, or nothing is due. It is no error.
    Empty = 1,
    /// An argument, or a field of one, is wrong. Nothing has changed.
    InvalidArgument = -1,
    /// The handle is in use: by another thread, or by the call that this one came from.
    Busy = -2,
    /// A function for the built-in UDP was given a session on your own transport, or the reverse.
    WrongTransport = -3,
    /// The operating system refused, as when a port is taken.
    System = -4,
    /// The peer is not another one in this match.
    NoSuchPeer = -5,
    /// The peer has too many messages waiting for it. Try again later.
    BackedUp = -6,
    /// The bytes are not a replay that this library can play with this game.
    BadReplay = -7,
    /// The game's `save` or `load` failed. The session cannot tick again, but can leave and be polled.
    Game = -8,
    /// A bug in Lagstorm. The handle can now only be freed.
    Internal = -9,
    /// The match has a host, and only the host may do this.
    NotTheHost = -10,
}

#[derive(Clone)]
pub(crate) struct Failure(pub(crate) LagstormStatus, pub(crate) String);

pub(crate) type Outcome = Result<LagstormStatus, Failure>;

/// Most messages are about an argument.
impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self(LagstormStatus::InvalidArgument, message)
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        error.to_string().into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NoSuchPeer { .. } => LagstormStatus::NoSuchPeer,
            Error::NotTheHost => LagstormStatus::NotTheHost,
            Error::MessagesBackedUp { .. } => LagstormStatus::BackedUp,
            Error::InputDelayTooLong { .. } | Error::MessageTooLarge { .. } => {
                LagstormStatus::InvalidArgument
            }
            _ => LagstormStatus::Internal,
        };
        Self(status, error.to_string())
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self(LagstormStatus::BadReplay, error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self(LagstormStatus::System, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The outcome of `work`, or why it unwound.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        if let Some(fault) = payload.downcast_ref::<Fault>() {
            return Failure(LagstormStatus::Game, format!("the game failed: {fault}"));
        }
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Failure(LagstormStatus::Internal, format!("Lagstorm panicked: {text}"))
    })
}

/// Every exported function that can fail goes through this.
pub(crate) fn guard(work: impl FnOnce() -> Outcome) -> LagstormStatus {
    catch(work).flatten().unwrap_or_else(|Failure(status, message)| {
        let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        // It is gone if the thread is ending.
        let _ = LAST_ERROR.try_with(|last| last.replace(message));
        status
    })
}

/// The message of this thread's latest error, or empty text. It lasts until its next error.
#[unsafe(no_mangle)]
pub extern "C" fn lagstorm_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as `0.1.0`.
#[unsafe(no_mangle)]
pub extern "C" fn lagstorm_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
