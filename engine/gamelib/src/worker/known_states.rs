//! The states that have lately come from a run's instances, by the play that led to each.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use crate::LagstormInputStatus;
use crate::instance::Inputs;

const MAX_STATES: usize = 128;
const MAX_BYTES: usize = 64 << 20;

/// A hash of all that a sound game's state depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct History(pub(super) u64);

impl History {
    /// That of an instance that has just been made from these bytes, or has loaded them.
    pub(super) fn starting_with(origin: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        origin.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub(super) fn after(self, inputs: &Inputs) -> Self {
        let is_absent = |&status: &u8| u64::from(status == LagstormInputStatus::Absent as u8);
        let absent = inputs.statuses.iter().fold(0, |bits, status| bits << 1 | is_absent(status));
        Self::starting_with((self.0, inputs.frame, absent, &inputs.bytes))
    }
}

#[derive(Default)]
pub(super) struct KnownStates {
    states: VecDeque<(History, Rc<[u8]>)>,
    bytes: usize,
}

impl KnownStates {
    pub(super) fn get(&self, history: History) -> Option<Rc<[u8]>> {
        self.states.iter().rfind(|(it, _)| *it == history).map(|(_, state)| state.clone())
    }

    pub(super) fn add(&mut self, history: History, state: Rc<[u8]>) {
        self.bytes += state.len();
        self.states.push_back((history, state));
        while self.states.len() > MAX_STATES || self.bytes > MAX_BYTES {
            self.bytes -= self.states.pop_front().map_or(0, |(_, oldest)| oldest.len());
        }
    }
}
