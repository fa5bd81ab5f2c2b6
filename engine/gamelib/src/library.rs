//! A game in a shared library, and where its instances live.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::instance::{Inputs, Offer};
#[cfg(unix)]
use crate::worker::Workers;
use crate::{Facts, Fault, Instance, LagstormGame, Local, Setup, Table};

/// Where a library's instances live.
#[derive(Clone, Copy, Debug)]
pub enum Isolation {
    /// All in this process.
    None,
    /// Each in a process of its own, where a call may take this long.
    Process(Duration),
}

/// A shared library that exports `lagstorm_game`.
pub struct Library(Home);

enum Home {
    Here(Arc<Table>, Addresses),
    #[cfg(unix)]
    Apart(Box<Workers>),
}

/// Those of the instances that are alive in this process.
type Addresses = Arc<Mutex<BTreeSet<usize>>>;

/// Loads a library for good, and so runs its code.
#[expect(unsafe_code, reason = "this is the C boundary")]
pub(crate) fn load(path: &Path) -> Result<Arc<Table>, String> {
    type Entry = unsafe extern "C" fn() -> *const LagstormGame;

    // SAFETY: the user named this library, and so vouches for its code and for `lagstorm_game`.
    let table = unsafe {
        let library = libloading::Library::new(path).map_err(|error| {
            let cause = error.to_string().replacen(&format!("{}: ", path.display()), "", 1);
            format!("it cannot be loaded as a shared library: {cause}")
        })?;
        let library = std::mem::ManuallyDrop::new(library);
        let entry = library.get::<Entry>(b"lagstorm_game").map_err(
            |_| "it does not export `lagstorm_game`; include lagstorm.h where that is defined",
        )?;
        Table::read(entry())?
    };
    match table.facts().creates {
        true => Ok(table),
        false => Err("in the game's table, `create` is missing".to_owned()),
    }
}

impl Library {
    /// Reads the library's table.
    pub fn open(path: &Path, isolation: Isolation) -> Result<Self, String> {
        // The system would look for a bare name among its own libraries.
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        if !path.metadata().map_err(|error| error.to_string())?.is_file() {
            return Err("it is not a file".to_owned());
        }
        Ok(Self(match isolation {
            Isolation::None => Home::Here(load(&path)?, Addresses::default()),
            #[cfg(unix)]
            Isolation::Process(timeout) => Home::Apart(Workers::new(path, timeout)?.into()),
            #[cfg(not(unix))]
            Isolation::Process(_) => {
                return Err("a game has its own process only on Unix; add --in-process".to_owned());
            }
        }))
    }

    /// What its table says.
    pub fn facts(&self) -> &Facts {
        match &self.0 {
            Home::Here(table, _) => table.facts(),
            #[cfg(unix)]
            Home::Apart(workers) => workers.facts(),
        }
    }

    /// A new instance.
    pub fn create(&self, setup: &Setup) -> Result<Box<dyn Instance>, Fault> {
        Ok(match &self.0 {
            Home::Here(table, addresses) => Box::new(Housemate::new(table, setup, addresses)?),
            #[cfg(unix)]
            Home::Apart(workers) => Box::new(workers.create(setup)?),
        })
    }

    /// See [`Table::describe`].
    pub fn describe(&self, state: &[u8]) -> Option<Result<Vec<u8>, Fault>> {
        match &self.0 {
            Home::Here(table, _) => table.describe(state),
            #[cfg(unix)]
            Home::Apart(workers) => workers.facts().describes.then(|| workers.describe(state)),
        }
    }

    /// See [`Table::validate_input`].
    pub fn validate_input(&self, input: &mut [u8]) -> Result<(), Fault> {
        match &self.0 {
            Home::Here(table, _) => table.validate_input(input),
            #[cfg(unix)]
            Home::Apart(workers) if workers.facts().validates => workers.validate_input(input)?,
            #[cfg(unix)]
            Home::Apart(_) => {}
        }
        Ok(())
    }
}

/// An instance that shares this process with others, and so must have an address of its own.
struct Housemate(Local, Addresses);

impl Housemate {
    fn new(table: &Arc<Table>, setup: &Setup, addresses: &Addresses) -> Result<Self, Fault> {
        let mut taken = addresses.lock().unwrap_or_else(PoisonError::into_inner);
        // A game that left it NULL has its state in globals, which `create` would reset.
        if !taken.contains(&0) {
            let instance = Local::create(table.clone(), setup)?;
            if taken.insert(instance.address()) {
                return Ok(Self(instance, addresses.clone()));
            }
            // To destroy it would destroy its twin.
            std::mem::forget(instance);
        }
        Err(Fault::error("two instances would share their state; leave out --in-process"))
    }
}

impl Drop for Housemate {
    fn drop(&mut self) {
        self.1.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0.address());
    }
}

impl Instance for Housemate {
    fn advance(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        self.0.advance(inputs)
    }

    fn save(&mut self, state: &mut Vec<u8>) -> Result<(), Fault> {
        self.0.save(state)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), Fault> {
        self.0.load(state)
    }

    fn confirm(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        self.0.confirm(inputs)
    }

    fn accept(&mut self, offer: Offer, frame: u64, state: &[u8]) -> Result<bool, Fault> {
        self.0.accept(offer, frame, state)
    }
}
