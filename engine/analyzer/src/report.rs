//! What the analyzer found. `docs/analyzer.md` describes its JSON.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use lagstorm_scenario::named_enum;
use serde::{Deserialize, Serialize};

use crate::track::Profile;
use crate::{Bandwidth, Finding, Gaps, Loss, Point, Recovery, RoundTrips, Spike};

/// Everything that was found in a capture. Times count from its first packet.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON format.
    pub format: u32,
    /// Packets of any protocol.
    pub packets: u64,
    /// Outermost UDP datagrams. A fragmented one counts once, when it is complete.
    pub udp_datagrams: u64,
    /// Their payloads, by their headers' lengths.
    pub udp_payload_bytes: u64,
    /// The first packet's own time, which in a capture counts from 1970.
    pub start_s: Option<f64>,
    /// From the earliest packet to the latest.
    pub duration_s: f64,
    /// What was wrong with the capture, or beyond a limit.
    pub warnings: Vec<String>,
    /// The names that the capture gives to hosts.
    pub names: BTreeMap<IpAddr, String>,
    /// Each pair of addresses, in the order that they were first seen.
    pub flows: Vec<Flow>,
    /// Each direction of a decoded protocol.
    pub streams: Vec<Stream>,
    /// Each direction of a flow of 8 packets or more that no protocol decoded.
    pub undecoded: Vec<Stream>,
    /// Where the bytes go.
    pub bandwidth: Bandwidth,
    /// With the most confident first.
    pub cheats: Vec<Finding>,
    /// All of the traffic over time. It is not in the JSON.
    #[serde(skip)]
    pub series: Vec<Point>,
}

impl Report {
    /// The version of the JSON format that this writes.
    pub const FORMAT: u32 = 1;

    /// An address as people would know it: by its host's name, if it has one.
    pub fn name_of(&self, address: SocketAddr) -> String {
        match (self.names.get(&address.ip()), address.port()) {
            (Some(name), 0) => name.clone(),
            (Some(name), port) => format!("{name}:{port}"),
            (None, _) => address.to_string(),
        }
    }
}

/// The datagrams between two addresses.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flow {
    /// The one that sent first.
    pub a: SocketAddr,
    /// The other.
    pub b: SocketAddr,
    /// Which of them is a server, if either is known to be.
    pub server: Option<SocketAddr>,
    /// The protocol that decoded it.
    pub protocol: Option<String>,
    /// Datagrams both ways.
    pub packets: u64,
    /// Those that were not decoded.
    pub undecoded_packets: u64,
    /// Their UDP payloads.
    pub payload_bytes: u64,
    /// When it began.
    pub start_s: f64,
    /// How long it lasted.
    pub duration_s: f64,
    /// Its round trips, if they can be known.
    pub rtt: Option<RoundTrips>,
    /// The versions or settings on which its ends disagree, in words.
    pub mismatches: Vec<String>,
    /// Its mean round trip in up to 16 parts of it: the middle of each in seconds, and milliseconds.
    #[serde(skip)]
    pub(crate) rtt_over_time: Vec<(f64, f64)>,
}

/// One direction of a flow, or one of several streams in that direction.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stream {
    /// Its sender.
    pub src: SocketAddr,
    /// Its receiver.
    pub dst: SocketAddr,
    /// The protocol that decoded it.
    pub protocol: Option<String>,
    /// Its number within its flow, such as RTP's SSRC.
    pub id: u64,
    /// When it began.
    pub start_s: f64,
    /// How long it lasted.
    pub duration_s: f64,
    /// Its datagrams, copies included.
    pub packets: u64,
    /// Their UDP payloads.
    pub payload_bytes: u64,
    /// Sequence numbers that never came. With none, the updates that were missing when a later one came.
    pub lost: Option<u64>,
    /// Those that came again.
    pub duplicates: Option<u64>,
    /// Those that came after a later one.
    pub reordered: Option<u64>,
    /// Those that were acknowledged but are not in the capture. They are not counted as lost.
    pub missed_by_capture: u64,
    /// The highest that RFC 3550's jitter was.
    pub max_jitter_ms: Option<f64>,
    /// Its mean.
    pub mean_jitter_ms: Option<f64>,
    /// One, and one more for each reconnect or new match.
    pub sessions: u64,
    /// The versions of the protocol that its sender gave.
    pub versions: Vec<u64>,
    /// How its packets were lost.
    pub loss: Option<Loss>,
    /// What became of its inputs or reliable messages.
    pub recovery: Option<Recovery>,
    /// The waits for something new.
    pub gaps: Option<Gaps>,
    /// How many spikes it had.
    pub spike_count: u64,
    /// Those spikes, or the largest of them, in order.
    pub spikes: Vec<Spike>,
    /// What cannot be known of it.
    pub unknown: Vec<Unknown>,
    /// It over time, for the first 256 streams to reach 32 packets. It is not in the JSON.
    #[serde(skip)]
    pub series: Vec<Point>,
    #[serde(skip)]
    pub(crate) profile: Option<Box<Profile>>,
}

named_enum! {
    /// Something that a capture cannot show of a stream.
    Unknown, "unknown" {
        /// Anything about time.
        Timing = "timing",
        /// Its flow's round trips.
        RoundTrips = "round_trips",
        /// Loss, copies and reordering.
        Loss = "loss",
        /// Loss on the way from the place of capture to the receiver.
        LossBeyondCapture = "loss_beyond_capture",
        /// RFC 3550's jitter, and how fast the sender's clock runs.
        Clock = "clock",
        /// Changes in delay.
        Delay = "delay",
        /// Whether its silences are stalls.
        Stalls = "stalls",
        /// The rhythm of its input.
        Input = "input",
        /// All that is in Lagstorm's encrypted payloads and terms, which a key log would open.
        Payload = "payload",
    }
}

impl Unknown {
    /// What cannot be known, and why, in words.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Timing => "anything about time: the packets have none",
            Self::RoundTrips => {
                "round trips and lag switches: no ack or echo answers a captured packet"
            }
            Self::Loss => "loss, copies, reordering and replays: there are no sequence numbers",
            Self::LossBeyondCapture => {
                "loss and jitter on the way: the capture was taken at the sender"
            }
            Self::Clock => "jitter and fast clocks: there is no timestamp with a known rate",
            Self::Delay => {
                "queues and route changes: there is no round trip or steady clock to follow delay by"
            }
            Self::Stalls => "stalls: the sender keeps no steady pace",
            Self::Input => "machine-regular input: the protocol does not say where the input is",
            Self::Payload => {
                "inputs, clocks, the game's settings and ways to save bytes: they are encrypted, and a key log (--key-log) would show them"
            }
        }
    }
}

/// What has happened since the last one, for watching a live stream.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The time of the newest packet.
    pub at_s: f64,
    /// Packets of any protocol, since the start.
    pub packets: u64,
    /// Flows, since the start.
    pub flows: u64,
    /// Datagrams since the last one.
    pub new_datagrams: u64,
    /// The packets that went missing among them.
    pub lost: u64,
    /// Their mean round trip.
    pub rtt_ms: Option<f64>,
    /// Their longest.
    pub max_rtt_ms: Option<f64>,
    /// The spikes that have ended, each with its stream's sender and receiver.
    pub spikes: Vec<(SocketAddr, SocketAddr, Spike)>,
    /// The cheats that have been found.
    pub cheats: Vec<Finding>,
}
