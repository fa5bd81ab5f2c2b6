//! Keeps the harness and its game processes on one core, as they only ever take turns.
//!
//! Waking a process on another core takes ten times as long in a virtual machine.

use std::cell::Cell;

use super::system::{self, Cores};

/// After so many round trips a thread lets go of its core for one, and so moves if another is idle.
const ROUND_TRIPS_ON_A_CORE: u32 = 4096;

/// The core that a thread is held to, and those that it had before.
#[derive(Clone, Copy)]
struct Pin {
    core: u16,
    before: Cores,
}

thread_local! {
    static PIN: Cell<Option<Pin>> = const { Cell::new(None) };
    static ROUND_TRIPS: Cell<u32> = const { Cell::new(0) };
}

/// Gives this thread its cores back. Call it before starting a process or thread, which would inherit one.
pub(super) fn release() {
    if let Some(pin) = PIN.take() {
        pin.before.apply();
    }
}

/// Holds this thread to the core that it is on, for a round trip. Gives that core.
pub(super) fn hold() -> Option<u16> {
    let round_trips = ROUND_TRIPS.replace(ROUND_TRIPS.get().wrapping_add(1));
    if round_trips.is_multiple_of(ROUND_TRIPS_ON_A_CORE) {
        return held().inspect(|_| release());
    }
    if PIN.get().is_none() {
        let pin = Pin { core: system::current_core()?, before: Cores::of_this_thread()? };
        PIN.set(Cores::only(pin.core).apply().then_some(pin));
    }
    held()
}

/// The core that this thread is held to.
pub(super) fn held() -> Option<u16> {
    PIN.get().map(|pin| pin.core)
}

/// Waits on `core` alone. The game's own code never runs so held, as its threads would inherit that.
pub(super) fn wait_on<T>(core: Option<u16>, own: Option<Cores>, wait: impl FnOnce() -> T) -> T {
    let elsewhere = core.map(Cores::only).zip(own).filter(|(only, own)| only != own);
    let held = elsewhere.filter(|(only, _)| only.apply());
    let outcome = wait();
    held.inspect(|(_, own)| _ = own.apply());
    outcome
}
