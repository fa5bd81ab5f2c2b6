//! The harness's calls into a game: which one is under way, so that a breakdown can be placed.
//!
//! Each call begins and ends with a checkpoint. In a worker process they are counted, and a run
//! that crashed after its `n`th checkpoint is played again to fail there as a panic would.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lagstorm_core::{ConfirmedFrame, Frame, Game, InputStatus, Step, Value};
use serde::{Deserialize, Serialize};

use crate::game::{Breakdown, panic};
use crate::report::wording::shown;

/// A message has the inputs of only so many players.
const MAX_SHOWN_PLAYERS: usize = 8;

/// A function of the game's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Call {
    Create,
    Advance,
    Save,
    Load,
    Confirm,
    AcceptResync,
    AcceptState,
    ValidateInput,
    Bot,
    Probe,
    Entities,
    Predict,
    Interest,
    Judge,
    Wake,
}

impl Call {
    /// In the order of their numbers.
    #[cfg(unix)]
    pub(crate) const ALL: [Self; 15] = {
        use Call::*;
        [
            Create,
            Advance,
            Save,
            Load,
            Confirm,
            AcceptResync,
            AcceptState,
            ValidateInput,
            Bot,
            Probe,
            Entities,
            Predict,
            Interest,
            Judge,
            Wake,
        ]
    };
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "the game's constructor",
            Self::Advance => "`advance`",
            Self::Save => "`save`",
            Self::Load => "`load`",
            Self::Confirm => "`confirm`",
            Self::AcceptResync => "`accept_resync`",
            Self::AcceptState => "`accept_state`",
            Self::ValidateInput => "`validate_input`",
            Self::Bot => "a bot",
            Self::Probe => "the game's probe",
            Self::Entities => "`entities`",
            Self::Predict => "`predict`",
            Self::Interest => "`interest`",
            Self::Judge => "`judge`",
            Self::Wake => "the process",
        })
    }
}

/// Hears of each checkpoint, with the call that it begins.
pub(crate) type Listener = &'static dyn Fn(Option<Call>);

thread_local! {
    static CURRENT: Cell<Option<Call>> = const { Cell::new(None) };
    pub(crate) static LISTENER: Cell<Option<Listener>> = const { Cell::new(None) };
}

/// The call that is under way, or that a panic is unwinding from.
pub(crate) fn current() -> Option<Call> {
    CURRENT.get()
}

#[inline]
pub(crate) fn checkpoint(call: Option<Call>) {
    CURRENT.set(call);
    if let Some(listener) = LISTENER.get() {
        listener(call);
    }
}

#[inline]
pub(crate) fn make<T>(call: Call, work: impl FnOnce() -> T) -> T {
    checkpoint(Some(call));
    let result = work();
    checkpoint(None);
    result
}

#[inline]
pub(crate) fn validated<G: Game>(mut input: G::Input) -> G::Input {
    make(Call::ValidateInput, || G::validate_input(&mut input));
    input
}

/// If the game breaks down, the message gains the frame and its inputs.
#[inline]
pub(crate) fn advance<G: Game>(game: &mut G, step: &Step<'_, G::Input>) {
    let advance = AssertUnwindSafe(|| make(Call::Advance, || game.advance(step)));
    if let Err(payload) = catch_unwind(advance) {
        if !panic::is_catching() {
            std::panic::resume_unwind(payload);
        }
        let mut breakdown = Breakdown::of_payload(payload);
        breakdown.message += &describe(step);
        breakdown.resume();
    }
}

#[cold]
fn describe<I: Serialize>(step: &Step<'_, I>) -> String {
    let mut inputs: Vec<String> = (step.inputs().iter().take(MAX_SHOWN_PLAYERS))
        .map(|input| {
            let value = Value::of(input.value()).map_or("?".to_owned(), |value| shown(&value));
            match input.status() {
                InputStatus::Absent => "absent".to_owned(),
                InputStatus::Predicted => format!("{value} (a guess)"),
                _ => value,
            }
        })
        .collect();
    if let Some(more @ 1..) = step.inputs().len().checked_sub(MAX_SHOWN_PLAYERS) {
        inputs.push(format!("and {more} more"));
    }
    format!(". The inputs of frame {} were {}", step.frame(), inputs.join(", "))
}

#[inline]
pub(crate) fn save<G: Game>(game: &mut G) -> G::Snapshot {
    make(Call::Save, || game.save())
}

#[inline]
pub(crate) fn save_over<G: Game>(game: &mut G, old: &mut G::Snapshot) {
    make(Call::Save, || game.save_over(old));
}

#[inline]
pub(crate) fn load<G: Game>(game: &mut G, snapshot: &G::Snapshot) {
    make(Call::Load, || game.load(snapshot));
}

/// A game whose every call is made through this module, for code that takes any [`Game`].
pub(crate) struct Called<G>(pub(crate) G);

impl<G: Game> Game for Called<G> {
    type Input = G::Input;
    type Snapshot = G::Snapshot;

    fn advance(&mut self, step: &Step<'_, G::Input>) {
        advance(&mut self.0, step);
    }

    fn save(&mut self) -> G::Snapshot {
        save(&mut self.0)
    }

    fn save_over(&mut self, old: &mut G::Snapshot) {
        save_over(&mut self.0, old);
    }

    fn load(&mut self, snapshot: &G::Snapshot) {
        load(&mut self.0, snapshot);
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, G::Input, G::Snapshot>) {
        make(Call::Confirm, || self.0.confirm(frame));
    }

    fn accept_resync(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        make(Call::AcceptResync, || self.0.accept_resync(frame, theirs))
    }

    fn accept_state(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        make(Call::AcceptState, || self.0.accept_state(frame, theirs))
    }

    fn validate_input(input: &mut G::Input) {
        make(Call::ValidateInput, || G::validate_input(input));
    }

    fn checksum(snapshot: &G::Snapshot) -> Option<u64> {
        G::checksum(snapshot)
    }
}
