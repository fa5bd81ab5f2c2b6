//! Puts off an instance's calls until a state that one of them saved is read.
//!
//! A round trip to another process costs far more than most calls. If another instance has come by the
//! same play, its state is even taken for this one's, and the two are compared when the batch goes.
//! Every call is still made, but a fault shows too late to be placed, so the work is then done again
//! call by call.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use super::affinity;
use super::channel::Call;
use super::known_states::{History, KnownStates};
use super::process::Process;
use crate::instance::Owed;
use crate::{Fault, FaultKind};

/// A batch goes once it has this many calls, or bytes.
const MAX_CALLS: usize = 128;
const MAX_BYTES: usize = 1 << 20;

thread_local! {
    /// `None` unless calls are being put off.
    static KNOWN: RefCell<Option<KnownStates>> = const { RefCell::new(None) };
    /// The first fault of a call that had been put off.
    static LATE_FAULT: RefCell<Option<Fault>> = const { RefCell::new(None) };
}

/// Does `work`, with the calls of the instances that it makes put off. If one of those fails, it does
/// `work` again with none put off. Gives the fault.
pub fn batch_calls(work: &mut dyn FnMut()) -> Option<Fault> {
    KNOWN.set(Some(KnownStates::default()));
    work();
    KNOWN.set(None);
    LATE_FAULT.take().inspect(|_| work())
}

pub(super) fn is_batching() -> bool {
    KNOWN.with_borrow(Option::is_some)
}

/// Where a saved state goes. If a state is there already, the two must be equal.
type Place = Rc<OnceCell<Rc<[u8]>>>;

/// A process, and the calls that are waiting to go to it.
pub(super) struct Batch {
    process: Process,
    /// For each call, if it is a save.
    places: Vec<Option<Place>>,
    largest_state: usize,
    /// No call is made after this.
    fault: Option<Fault>,
}

impl Batch {
    pub(super) fn new(process: Process) -> Self {
        Self { process, places: Vec::new(), largest_state: 0, fault: None }
    }

    /// Makes a call at once, after those that are waiting.
    pub(super) fn call(&mut self, call: Call, request: &[u8]) -> Result<&[u8], Fault> {
        self.send()?;
        self.process.call(affinity::hold(), call, request)
    }

    pub(super) fn put_off(&mut self, call: Call, request: &[u8]) -> Result<(), Fault> {
        self.add(call, request, None)
    }

    fn add(&mut self, call: Call, request: &[u8], place: Option<Place>) -> Result<(), Fault> {
        let bytes = self.process.queued_bytes() + self.places.len() * self.largest_state;
        if self.places.len() >= MAX_CALLS || bytes >= MAX_BYTES {
            self.send()?;
        }
        self.process.queue(call, request);
        self.places.push(place);
        Ok(())
    }

    fn send(&mut self) -> Result<(), Fault> {
        if !self.places.is_empty() && self.fault.is_none() {
            let (mut places, mut is_as_presumed) = (self.places.drain(..), true);
            let sent = self.process.call_queued(affinity::hold(), |saved| {
                self.largest_state = self.largest_state.max(saved.len());
                if let Some(Some(place)) = places.next() {
                    is_as_presumed &= **place.get_or_init(|| saved.into()) == *saved;
                }
            });
            let unlike = || Fault {
                kind: FaultKind::OtherState,
                ..Fault::error("two instances saved different states after the same inputs")
            };
            self.fault = (!is_as_presumed).then(unlike).or(sent.err());
            LATE_FAULT.with_borrow_mut(|first| *first = first.take().or(self.fault.clone()));
        }
        self.fault.clone().map_or(Ok(()), Err)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // A call can fail though nothing reads what it saved.
        if LATE_FAULT.with_borrow(Option::is_none) {
            _ = self.send();
        }
        affinity::release();
    }
}

pub(super) struct OwedState {
    place: Place,
    history: History,
    batch: Weak<RefCell<Batch>>,
    is_known: Cell<bool>,
}

impl OwedState {
    pub(super) fn save(batch: &Rc<RefCell<Batch>>, history: History) -> Result<Self, Fault> {
        let place = Place::default();
        batch.borrow_mut().add(Call::Save, &[], Some(place.clone()))?;
        Ok(Self { place, history, batch: Rc::downgrade(batch), is_known: Cell::new(false) })
    }

    /// Fills its place, and tells the other instances what is there.
    fn fetch(&self) -> Result<(), Fault> {
        if let Some(state) = KNOWN.with_borrow(|known| known.as_ref()?.get(self.history)) {
            self.place.get_or_init(|| state);
            return Ok(());
        }
        if let Some(batch) = self.batch.upgrade().filter(|_| self.place.get().is_none()) {
            batch.borrow_mut().send()?;
        }
        KNOWN.with_borrow_mut(|known| {
            if let Some((known, state)) = known.as_mut().zip(self.place.get()) {
                known.add(self.history, state.clone());
            }
        });
        Ok(())
    }
}

impl Owed for OwedState {
    fn bytes(&self) -> Result<&[u8], Fault> {
        if !self.is_known.replace(true) {
            self.fetch()?;
        }
        let lost = || Fault::error("its process ended before it had saved a state");
        self.place.get().map(|state| &**state).ok_or_else(lost)
    }

    fn history(&self) -> u64 {
        self.history.0
    }
}
