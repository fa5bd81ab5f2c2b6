//! The processes of one mode, and the checks on them, as the world sees them.

use std::time::Duration;

use lagstorm_core::Time;

use super::{Health, Sockets};
use crate::record::Record;
use crate::{NodeError, Outcome};

/// One machine, at one moment.
pub(crate) struct Turn<'a> {
    pub(crate) peer: usize,
    pub(crate) now_micros: u64,
    /// By its own clock.
    pub(crate) local_now: Time,
    pub(crate) sockets: &'a mut Sockets,
}

/// What a new process starts with.
pub(crate) struct Birth<'a> {
    /// What its streams of random numbers are named after.
    pub(crate) name: &'a str,
    /// How many processes its peer had before it.
    pub(crate) restarts: usize,
    pub(crate) node_seed: u64,
}

pub(crate) trait Cast {
    fn record(&mut self) -> &mut Record;

    fn start(&mut self, turn: Turn, birth: Birth) -> Result<(), NodeError>;

    /// Lets a process read its socket and run, and gives when it wants to wake next.
    fn wake(&mut self, turn: Turn, was_frozen: bool) -> Result<Time, NodeError>;

    fn say_goodbye(&mut self, turn: Turn);

    fn stop(&mut self, peer: usize, outcome: Outcome, now_micros: u64);

    /// The run is over.
    fn finish(&mut self, turn: Turn);

    /// Comes before the world acts on the scenario's event with this index.
    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), NodeError>;

    /// A link between these two has lost a datagram.
    fn note_loss(&mut self, ends: [usize; 2]) {
        let _ = ends;
    }

    /// A full socket buffer has dropped a datagram.
    fn note_overflow(&mut self, peer: usize);

    /// The scenario's `duration` is up. `frozen` says whose process is.
    fn end_statistics(&mut self, now_micros: u64, frozen: &[bool]);

    /// Runs the checks that hold only where links and machines are well, at each audit before
    /// `duration`.
    fn check_health(&mut self, health: &Health);

    /// Runs the checks that look at the whole world, and gives `true` when the run is over.
    fn audit(&mut self, now_micros: u64, overtime: Option<Duration>) -> bool;
}
