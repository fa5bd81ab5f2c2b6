//! The game of the call that this thread is in.

use std::cell::RefCell;
use std::sync::Arc;

use lagstorm_gamelib::{Dialect, Fault, Table};

thread_local! {
    static TABLE: RefCell<Option<Arc<Table>>> = const { RefCell::new(None) };
}

#[derive(Clone, PartialEq)]
pub(crate) struct Current;

/// While it lasts, [`Current`] is its game. A game's function may call into another session.
pub(crate) struct Entered(Option<Arc<Table>>);

pub(crate) fn enter(table: &Arc<Table>) -> Entered {
    Entered(TABLE.replace(Some(table.clone())))
}

impl Drop for Entered {
    fn drop(&mut self) {
        TABLE.set(self.0.take());
    }
}

const ENTERED: &str = "every call enters its game";

impl Dialect for Current {
    fn input_size() -> usize {
        TABLE.with_borrow(|table| table.as_ref().expect(ENTERED).facts().input_size)
    }

    fn describe(state: &[u8]) -> Option<Result<Vec<u8>, Fault>> {
        TABLE.with_borrow(Clone::clone).expect(ENTERED).describe(state)
    }

    fn validate_input(input: &mut [u8]) -> Result<(), Fault> {
        TABLE.with_borrow(Clone::clone).expect(ENTERED).validate_input(input);
        Ok(())
    }

    fn fail(fault: Fault) -> ! {
        std::panic::resume_unwind(Box::new(fault))
    }
}
