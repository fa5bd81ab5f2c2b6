//! Each instance in a process of its own: this program again, with sockets as its standard input and output.

#![allow(clippy::disallowed_methods, reason = "a watchdog needs real time")]

mod affinity;
mod batch;
mod channel;
mod known_states;
mod process;
mod remote;
mod serve;
mod system;

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

pub use batch::batch_calls;
use channel::Call;
use lagstorm_core::canonical;
use process::Process;
use remote::Remote;
use serde::Serialize;
pub use serve::serve_if_asked;

use crate::{Facts, Fault, FaultKind, Setup};

/// Loading a library and making an instance may read assets, so they get this many timeouts.
const START_UP_TIMEOUTS: u32 = 10;

/// Starts the processes of one library.
pub(crate) struct Workers {
    path: PathBuf,
    modified: Option<SystemTime>,
    timeout: Duration,
    facts: Facts,
    /// Those with no instance, for `describe` and `validate_input`.
    idle: Mutex<Vec<Process>>,
    /// It is called for every frame, so it is not waited for twice.
    describe_hang: OnceLock<Fault>,
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    canonical::encode(value, &mut bytes).expect("it is plain data");
    bytes
}

impl Workers {
    pub(crate) fn new(path: PathBuf, timeout: Duration) -> Result<Self, String> {
        // A large match has hundreds of instances, and each takes three descriptors.
        let _ = rlimit::increase_nofile_limit(1 << 16);
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let mut process = Process::start(&path, timeout * START_UP_TIMEOUTS).map_err(said)?;
        let facts =
            canonical::decode(process.call(None, Call::Open, &[]).map_err(said)?).map_err(said)?;
        Ok(Self {
            path,
            modified,
            timeout,
            facts,
            idle: Mutex::default(),
            describe_hang: OnceLock::new(),
        })
    }

    pub(crate) fn facts(&self) -> &Facts {
        &self.facts
    }

    /// A process that has made `first_call`, and is under the usual watch from then on.
    fn start(&self, first_call: Call, request: &[u8]) -> Result<Process, Fault> {
        // Two builds in one match would look like a desync.
        if self.path.metadata().and_then(|file| file.modified()).ok() != self.modified {
            return Err(Fault::error("its library has changed since this command began"));
        }
        let mut process = Process::start(&self.path, self.timeout * START_UP_TIMEOUTS)?;
        process.call(None, first_call, request)?;
        process.set_timeout(self.timeout)?;
        Ok(process)
    }

    pub(crate) fn create(&self, setup: &Setup) -> Result<Remote, Fault> {
        let setup = encoded(setup);
        Ok(Remote::new(self.start(Call::Create, &setup)?, &setup, self.facts.confirms))
    }

    pub(crate) fn describe(&self, state: &[u8]) -> Result<Vec<u8>, Fault> {
        if let Some(hang) = self.describe_hang.get() {
            return Err(hang.clone());
        }
        let json = self.call_without_instance(Call::Describe, state);
        if let Some(hang) = json.as_ref().err().filter(|fault| fault.kind == FaultKind::Hang) {
            _ = self.describe_hang.set(hang.clone());
        }
        json
    }

    pub(crate) fn validate_input(&self, input: &mut [u8]) -> Result<(), Fault> {
        let valid = self.call_without_instance(Call::ValidateInput, input)?;
        input.iter_mut().zip(valid).for_each(|(byte, valid)| *byte = valid);
        Ok(())
    }

    fn call_without_instance(&self, call: Call, request: &[u8]) -> Result<Vec<u8>, Fault> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut process = spare.map_or_else(|| self.start(Call::Open, &[]), Ok)?;
        let answer = process.call(affinity::held(), call, request)?.to_vec();
        idle().push(process);
        Ok(answer)
    }
}

fn said(error: impl ToString) -> String {
    error.to_string()
}
