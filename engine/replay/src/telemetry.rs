//! How a match was going for the peer that wrote a replay or dump.

use std::time::Duration;

use lagstorm_core::{Frame, LinkStats, PeerId};
use serde::{Deserialize, Serialize};

/// One peer's totals since its session was built, and the condition of its links.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Telemetry {
    /// Its newest confirmed frame at the time.
    pub frame: Frame,
    /// Times that it loaded an earlier state.
    pub rollbacks: u64,
    /// The most frames that one rollback simulated again.
    pub max_rollback: u64,
    /// Remote inputs that differed from its guess.
    pub mispredictions: u64,
    /// Ticks spent waiting for remote input.
    pub stalled_ticks: u64,
    /// Each link that it has measured a round trip on.
    pub links: Vec<LinkTelemetry>,
}

/// One link in a [`Telemetry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkTelemetry {
    /// The peer at the other end.
    pub peer: PeerId,
    /// Its name.
    pub name: String,
    /// The smoothed round trip.
    pub rtt_ms: f32,
    /// Its mean deviation.
    pub jitter_ms: f32,
    /// The share of that peer's recent packets that did not arrive, from 0 to 1.
    pub loss: f32,
    /// Datagrams sent to it.
    pub packets_sent: u64,
    /// Their bytes, without IP and UDP headers.
    pub bytes_sent: u64,
}

impl Telemetry {
    #[doc(hidden)]
    pub fn new(
        frame: Frame,
        [rollbacks, max_rollback, mispredictions, stalled_ticks]: [u64; 4],
        links: impl Iterator<Item = (PeerId, String, LinkStats)>,
    ) -> Self {
        let millis = |time: Duration| time.as_micros() as f32 / 1000.0;
        let measured = links.filter_map(|(peer, name, link)| {
            Some(LinkTelemetry {
                peer,
                name,
                rtt_ms: millis(link.rtt?),
                jitter_ms: millis(link.jitter),
                loss: link.loss,
                packets_sent: link.packets_sent,
                bytes_sent: link.bytes_sent,
            })
        });
        let links = measured.collect();
        Self { frame, rollbacks, max_rollback, mispredictions, stalled_ticks, links }
    }
}
