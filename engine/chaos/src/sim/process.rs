//! A program that runs on a simulated machine, and what it can reach of that.

use std::io;
use std::net::SocketAddr;

use lagstorm_core::Time;
use lagstorm_net::Socket as _;

use super::socket::Socket;

/// Why a process cannot go on. It fails the run.
pub type ProcessError = Box<dyn std::error::Error>;

/// A program with a UDP socket, which the harness knows nothing else of: a peer, a client or a
/// server of any netcode. A restart makes a new one.
///
/// It must take its time from [`Machine::now`] and its randomness from its seed, or its runs cannot
/// be repeated.
pub trait Process {
    /// One turn of its loop: it reads its socket, does what is due, and says when to wake next.
    ///
    /// # Errors
    /// If it cannot go on.
    fn wake(&mut self, machine: &mut Machine<'_>) -> Result<Time, ProcessError>;

    /// Says goodbye. The process is gone as soon as this returns.
    fn leave(&mut self, machine: &mut Machine<'_>) {
        let _ = machine;
    }

    /// Called at the scenario's `duration`. The links are perfect from then on, so it should begin
    /// nothing new, and finish what it has begun.
    fn wind_down(&mut self) {}

    /// What it is still waiting for, such as `an acknowledgement of message 7`. After `duration` the
    /// run goes on until no process waits for anything, and fails as `stuck` if that takes too long.
    fn awaited(&self) -> Option<String> {
        None
    }
}

/// What a process has said of itself.
pub(crate) enum Statement {
    Confirmed { frame: u64, checksum: Option<u64> },
    Broken(String),
    Reached(String),
}

/// A [`Process`]'s machine, for the length of one wake.
pub struct Machine<'a> {
    pub(super) socket: &'a Socket,
    pub(super) now: Time,
    pub(super) statements: &'a mut Vec<Statement>,
}

impl Machine<'_> {
    /// The time on its clock, which has its own origin and may drift.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Takes a datagram from its socket, and gives its length and sender. As with a real socket, what
    /// does not fit in `buffer` is lost.
    pub fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        self.socket.try_recv_from(buffer).ok()
    }

    /// Sends a datagram. If no other machine has that address, it vanishes.
    ///
    /// # Errors
    /// During a `socket_errors` event, or if it is too long for UDP.
    pub fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> io::Result<()> {
        self.socket.try_send_to(datagram, to).map(drop)
    }

    /// Says that it has played the match up to `frame`, for `min_frames` and `never-played`.
    pub fn confirm(&mut self, frame: u64) {
        self.statements.push(Statement::Confirmed { frame, checksum: None });
    }

    /// The same, with the checksum of that frame's state. Peers that give different ones have a `desync`.
    pub fn confirm_with_checksum(&mut self, frame: u64, checksum: u64) {
        self.statements.push(Statement::Confirmed { frame, checksum: Some(checksum) });
    }

    /// Fails the run, as an `invariant` violation, unless `rule` holds.
    pub fn always(&mut self, rule: &str, holds: bool) {
        self.statements.extend((!holds).then(|| Statement::Broken(rule.to_owned())));
    }

    /// Notes that the run has reached a mark that its `GameInfo` declares, if it has.
    pub fn sometimes(&mut self, mark: &str, is_reached: bool) {
        self.statements.extend(is_reached.then(|| Statement::Reached(mark.to_owned())));
    }
}
