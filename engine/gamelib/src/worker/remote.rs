//! An instance in another process.

use std::cell::RefCell;
use std::rc::Rc;

use lagstorm_core::canonical;

use super::batch::{self, Batch, OwedState};
use super::channel::Call;
use super::known_states::History;
use super::process::Process;
use crate::instance::{Inputs, Offer, Owed};
use crate::{Fault, Instance};

pub(crate) struct Remote {
    batch: Rc<RefCell<Batch>>,
    is_batching: bool,
    history: History,
    confirms: bool,
    request: Vec<u8>,
}

impl Remote {
    /// `process` has made an instance from `setup`.
    pub(super) fn new(process: Process, setup: &[u8], confirms: bool) -> Self {
        Self {
            batch: Rc::new(Batch::new(process).into()),
            is_batching: batch::is_batching(),
            history: History::starting_with(("create", setup)),
            confirms,
            request: Vec::new(),
        }
    }

    fn step(&mut self, call: Call, inputs: &Inputs) -> Result<(), Fault> {
        self.request.clear();
        canonical::encode(inputs, &mut self.request).expect("it is plain data");
        let mut batch = self.batch.borrow_mut();
        match self.is_batching {
            true => batch.put_off(call, &self.request),
            false => batch.call(call, &self.request).map(drop),
        }
    }
}

impl Instance for Remote {
    fn advance(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        self.history = self.history.after(inputs);
        self.step(Call::Advance, inputs)
    }

    fn save(&mut self, state: &mut Vec<u8>) -> Result<(), Fault> {
        self.batch.borrow_mut().call(Call::Save, &[]).map(|saved| saved.clone_into(state))
    }

    fn save_later(&mut self) -> Option<Result<Box<dyn Owed>, Fault>> {
        self.is_batching.then(|| Ok(Box::new(OwedState::save(&self.batch, self.history)?) as _))
    }

    fn load(&mut self, state: &[u8]) -> Result<(), Fault> {
        self.batch.borrow_mut().call(Call::Load, state)?;
        self.history = History::starting_with(("load", state));
        Ok(())
    }

    fn load_later(&mut self, state: &dyn Owed) -> Result<(), Fault> {
        let bytes = state.bytes()?;
        if !self.is_batching {
            return self.load(bytes);
        }
        self.history = History(state.history());
        self.batch.borrow_mut().put_off(Call::Load, bytes)
    }

    fn confirm(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        if self.confirms { self.step(Call::Confirm, inputs) } else { Ok(()) }
    }

    fn accept(&mut self, offer: Offer, frame: u64, state: &[u8]) -> Result<bool, Fault> {
        let request = [&frame.to_le_bytes(), state].concat();
        let call = if offer == Offer::Resync { Call::AcceptResync } else { Call::AcceptState };
        let is_loaded = self.batch.borrow_mut().call(call, &request)? == [1];
        if is_loaded {
            self.history = History::starting_with(("load", state));
        }
        Ok(is_loaded)
    }
}
