//! Traffic, handed over as it comes, for a capture.

use std::net::SocketAddr;

/// A datagram, as it reaches or leaves a simulated machine.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Delivery<'a> {
    /// When, since the run began.
    pub at_micros: u64,
    /// It is leaving, whatever becomes of it.
    pub is_departure: bool,
    /// It arrives over a perfect link, since the scenario's `duration` is up.
    pub is_overtime: bool,
    /// Where it came from.
    pub from: SocketAddr,
    /// Where it was sent to.
    pub to: SocketAddr,
    /// The position of the machine there.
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
