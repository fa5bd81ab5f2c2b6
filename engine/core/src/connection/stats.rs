//! What a connection has measured and thrown away.

use std::time::Duration;

use serde::Serialize;

/// The condition of the link to one peer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The smoothed round trip, once there is a sample. It includes the time that datagrams wait
    /// in a socket before they are handed to the session.
    pub rtt: Option<Duration>,
    /// The mean deviation of the round trip.
    pub jitter: Duration,
    /// The share of the peer's recent packets that did not arrive, from 0 to 1.
    pub loss: f32,
    /// Datagrams sent to the peer, apart from the handshake's.
    pub packets_sent: u64,
    /// Their bytes, without IP and UDP headers.
    pub bytes_sent: u64,
}

/// Why a datagram was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    Malformed,
    Foreign,
    Unauthentic,
    Replayed,
}

/// Counts of the datagrams that were dropped, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct RejectedPackets {
    /// Not laid out as a Lagstorm packet.
    pub malformed: u64,
    /// From a peer that this one has no link to.
    pub foreign: u64,
    /// With a wrong tag: corrupt, forged, or made with another key.
    pub unauthentic: u64,
    /// Seen before, or too old to tell. Duplicates made by the network count here.
    pub replayed: u64,
}

impl RejectedPackets {
    /// The datagrams dropped for any cause.
    #[inline]
    pub fn total(&self) -> u64 {
        self.malformed + self.foreign + self.unauthentic + self.replayed
    }

    #[doc(hidden)]
    pub fn count(&mut self, rejection: Rejection) {
        *match rejection {
            Rejection::Malformed => &mut self.malformed,
            Rejection::Foreign => &mut self.foreign,
            Rejection::Unauthentic => &mut self.unauthentic,
            Rejection::Replayed => &mut self.replayed,
        } += 1;
    }
}
