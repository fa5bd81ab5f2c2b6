//! The peers' processes in one mode, and the checks on them, as the world sees them.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_link::Passage;
use lagstorm_scenario::Situation;

use super::{Endpoint, Health, ProcessError};

/// One machine, at one moment.
pub(crate) struct Turn<'a> {
    pub(crate) peer: usize,
    pub(crate) now_micros: u64,
    /// By its own clock.
    pub(crate) local_now: Time,
    pub(crate) endpoint: &'a mut Endpoint,
}

/// What a new process starts with.
pub(crate) struct Birth<'a> {
    /// What its streams of random numbers are named after.
    pub(crate) name: &'a str,
    /// How many processes its peer had before it.
    pub(crate) restarts: usize,
    pub(crate) node_seed: u64,
    /// Where it is told that a peer is.
    pub(crate) address_of: &'a dyn Fn(usize) -> SocketAddr,
}

/// What the network has done. Machines are given by position, a sender before its receiver.
pub(crate) enum Notice {
    /// A datagram has been sent before the scenario's `duration`.
    Sent {
        ends: [usize; 2],
        at_micros: u64,
        bytes: usize,
    },
    /// The fate of one of those is known.
    Decided {
        ends: [usize; 2],
        passage: Passage,
    },
    /// A full socket buffer has dropped a datagram.
    Overflowed(usize),
    /// A peer is no longer at the address that some other knows.
    Moved(usize),
    Reached(Situation),
    /// One of this sender's links did not do as its settings say.
    WrongLink(usize, String),
    /// The scenario's `duration` is up. Datagrams that its links held up still come for this long.
    Healed {
        stragglers: Duration,
    },
}

pub(crate) trait Cast {
    fn take(&mut self, notice: Notice);

    fn start(&mut self, turn: Turn, birth: Birth) -> Result<(), ProcessError>;

    /// Lets a process read its socket and run, and gives when it wants to wake next.
    fn wake(&mut self, turn: Turn, was_frozen: bool) -> Result<Time, ProcessError>;

    fn say_goodbye(&mut self, turn: Turn);

    fn stop(&mut self, peer: usize, has_said_goodbye: bool, now_micros: u64);

    /// The run is over, and this process still runs.
    fn finish(&mut self, turn: Turn);

    /// Comes before the world acts on the scenario's event with this index.
    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), ProcessError>;

    /// The scenario's `duration` is up. `frozen` says which peers' processes are.
    fn end_statistics(&mut self, now_micros: u64, frozen: &[bool]);

    /// Runs the checks that hold only where links and machines are well, at each audit before
    /// `duration`.
    fn check_health(&mut self, health: &Health);

    /// Runs the checks that look at the whole world, and gives `true` when the run is over.
    fn audit(&mut self, now_micros: u64, overtime: Option<Duration>) -> bool;
}
