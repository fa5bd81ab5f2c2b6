//! A bad network between real UDP clients and a server, or between peers, for `lagstorm proxy`.
//!
//! The caller's [`Network`] gives each packet's fate, a [`Relay`] holds the packets until they are
//! due and does no I/O, and a [`Proxy`] puts it between sockets.

mod relay;
mod server;
mod sockets;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_link::Fate;
pub use relay::Relay;
pub use server::Proxy;

/// Which way a packet goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// From a client.
    ToServer,
    /// From the server.
    ToClient,
    /// From one peer to the peer in this seat.
    ToPeer(usize),
}

/// A peer of a game with no server, and the proxy's address that stands in for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    /// What is sent here is forwarded, and what `target` sends is forwarded from here.
    pub listen: SocketAddr,
    /// The peer's own socket.
    pub target: SocketAddr,
}

/// What a [`Network`] knows so far of a packet.
#[derive(Clone, Copy, Debug)]
pub enum Verdict<T> {
    /// Its fate from end to end.
    Final(Fate),
    /// It reaches a line that others share at this time, and only then can more be said.
    Pending(u64, T),
}

/// The links between each client and the server, or between each two peers.
pub trait Network: Send {
    /// What it needs to take a packet further.
    type Journey: Send;

    /// Decides a packet's fate. Time counts from the first packet, and never goes back. A client
    /// has the lowest `seat` that was free when it came, so seats are first used in order from 0.
    /// A peer's seat is the position of its [`Route`].
    fn send(
        &mut self,
        now_micros: u64,
        seat: usize,
        way: Way,
        payload_bytes: usize,
    ) -> Verdict<Self::Journey>;

    /// Takes a packet further. Packets are given in the order of their times.
    fn resume(&mut self, journey: Self::Journey) -> Verdict<Self::Journey>;

    /// The proxy has had to drop a packet on its way.
    fn abandon(&mut self, journey: Self::Journey);
}

/// What a proxy holds at most.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Clients at once.
    pub clients: usize,
    /// A client with no packet either way for this long is forgotten.
    pub idle: Duration,
    /// The memory of the packets on their way.
    pub bytes_in_flight: usize,
}

impl Default for Limits {
    fn default() -> Self {
        // With a socket each, this many fit the 1,024 open files that Linux usually allows.
        Self { clients: 1000, idle: Duration::from_secs(60), bytes_in_flight: 256 << 20 }
    }
}

/// What a proxy has done apart from its links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Packets sent on, copies included.
    pub delivered: u64,
    /// Packets on their way now.
    pub in_flight: u64,
    /// Packets from a new client when every seat was taken.
    pub turned_away: u64,
    /// Packets to a peer from an address that is no other peer's.
    pub from_strangers: u64,
    /// Where the first of those came from.
    pub first_stranger: Option<SocketAddr>,
    /// Packets from a new client for which no socket could be opened.
    pub without_socket: u64,
    /// Packets that got through their link, but not within [`Limits::bytes_in_flight`].
    pub overflowed: u64,
    /// Packets that were due, and that the system would not send.
    pub unsent: u64,
    /// Reports that nothing listens at the server's address.
    pub refusals: u64,
    /// The longest that a packet was held past its time.
    pub max_late_micros: u64,
    late_sum_micros: u64,
}

impl Stats {
    /// How long a packet was held past its time, on average.
    pub fn mean_late_micros(&self) -> u64 {
        self.late_sum_micros / (self.delivered + self.unsent).max(1)
    }
}

/// A packet that has come through its link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// Whose it is: the client at either end, or the peer that sent it.
    pub client: SocketAddr,
    /// Which way it goes.
    pub way: Way,
    /// Its bytes, with any damage.
    pub payload: Vec<u8>,
    seat: usize,
}
