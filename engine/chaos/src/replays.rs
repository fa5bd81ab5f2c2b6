//! Replays and traffic, handed over as they come, so that a long run's need not fit in memory.

use std::net::SocketAddr;

/// The next bytes of one process's replay.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReplayChunk<'a> {
    /// Its peer's position in the scenario.
    pub peer: usize,
    /// How many processes that peer had before it.
    pub restarts: usize,
    /// What to append.
    pub bytes: &'a [u8],
}

pub(crate) type Recorder<'a> = &'a dyn Fn(ReplayChunk<'_>);

/// A datagram, as it reaches or leaves a simulated machine.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Delivery<'a> {
    /// When, since the run began.
    pub at_micros: u64,
    /// It is leaving, whatever becomes of it. Departures are told late, and so out of order.
    pub is_departure: bool,
    /// It arrives over a perfect link, since the scenario's `duration` is up.
    pub is_overtime: bool,
    /// Where it came from.
    pub from: SocketAddr,
    /// Where it was sent to.
    pub to: SocketAddr,
    /// The position of the peer there.
    pub receiver: usize,
    /// Its UDP payload.
    pub payload: &'a [u8],
}

/// What a capture of a run is made from.
#[derive(Clone, Copy, Debug)]
pub enum Tapped<'a> {
    /// A datagram.
    Datagram(Delivery<'a>),
    /// Lines of the processes' key logs. They come before the datagrams that they open.
    KeyLog(&'a str),
}

pub(crate) type Tap<'a> = &'a dyn Fn(Tapped<'_>);
