//! Bandwidth: where the bytes go, and what would save some.

mod columns;
mod encodings;
mod sample;
mod suggestions;

use std::collections::BTreeMap;

use lagstorm_scenario::named_enum;
pub(crate) use sample::{Bookmark, Packet, Sampler};
use serde::{Deserialize, Serialize};
use suggestions::Trials;

use crate::stats::share;

/// A suggestion must save this share of all the bytes.
const LEAST_SAVING: f64 = 0.005;
const MAX_SUGGESTIONS: usize = 20;
const MAX_TYPES: usize = 1024;

named_enum! {
    /// A way to send less.
    Technique, "technique" {
        /// Send only the bytes that differ from a packet that has been acknowledged.
        Delta = "delta",
        /// Send floats as 16-bit numbers.
        Quantise = "quantise",
        /// Put what is sent at one moment in one datagram.
        Coalesce = "coalesce",
        /// Leave out packets that say little or nothing new.
        SendLessOften = "send_less_often",
        /// Send the parts that seldom change only when they have.
        Reprioritise = "reprioritise",
    }
}

/// Some datagrams' bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bytes {
    /// How many datagrams.
    pub packets: u64,
    /// Their IP and UDP headers.
    pub network_header_bytes: u64,
    /// Their protocol's headers and trailers, where it is known.
    pub protocol_header_bytes: u64,
    /// The rest.
    pub payload_bytes: u64,
}

impl Bytes {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.network_header_bytes
            .saturating_add(self.protocol_header_bytes)
            .saturating_add(self.payload_bytes)
    }

    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        self.packets += other.packets;
        self.network_header_bytes += other.network_header_bytes;
        self.protocol_header_bytes += other.protocol_header_bytes;
        self.payload_bytes += other.payload_bytes;
    }
}

/// The traffic of one type of message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MessageType {
    /// Its protocol, unless none decoded it.
    pub protocol: Option<String>,
    /// Its name.
    pub name: String,
    /// How much there was.
    #[serde(flatten)]
    pub bytes: Bytes,
    /// The share of its payload that kept one value for as long as it was watched: up to 256 packets.
    pub constant_share: Option<f64>,
    /// The share that was as in the packet before, constant bytes included.
    pub repeated_share: Option<f64>,
    /// Its payload is like noise, as when it is encrypted or compressed.
    pub looks_random: bool,
}

/// A way to send less of one type of message, tried on real packets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// What to do.
    pub technique: Technique,
    /// To which type's protocol.
    pub protocol: Option<String>,
    /// To which type.
    pub message_type: String,
    /// What it saves in the whole capture.
    pub saved_bytes: u64,
    /// That, as a share of all the traffic with its headers. Savings overlap, so they do not add up.
    pub saved_share: f64,
    /// How many of the type's packets it was tried on.
    pub tried_packets: u64,
    /// How, and at what cost, in words.
    pub detail: String,
}

/// Where the bytes go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bandwidth {
    /// All of the UDP traffic.
    #[serde(flatten)]
    pub bytes: Bytes,
    /// By type, with the largest first.
    pub types: Vec<MessageType>,
    /// With the greatest saving first.
    pub suggestions: Vec<Suggestion>,
}

/// A stream's traffic.
#[derive(Clone, Debug)]
pub(crate) struct Usage {
    pub(crate) serial: u64,
    pub(crate) protocol: Option<String>,
    pub(crate) kinds: Vec<(String, Bytes)>,
    pub(crate) round_trip_micros: Option<i64>,
    /// Its packets come close together because they are sent so.
    pub(crate) sends_in_bursts: bool,
}

impl Bandwidth {
    /// `all` counts every datagram, with the whole UDP payload as payload.
    pub(crate) fn of(mut all: Bytes, usages: &[Usage], samplers: &[&Sampler]) -> Self {
        let mut types: BTreeMap<(Option<&str>, &str), (Bytes, Trials)> = BTreeMap::new();
        for usage in usages {
            for (name, bytes) in &usage.kinds {
                types.entry((usage.protocol.as_deref(), name)).or_default().0.join(bytes);
                all.protocol_header_bytes += bytes.protocol_header_bytes;
                all.payload_bytes -= bytes.protocol_header_bytes;
            }
        }
        let by_serial: BTreeMap<u64, &Usage> =
            usages.iter().map(|usage| (usage.serial, usage)).collect();
        for (excerpt, usage) in samplers
            .iter()
            .flat_map(|it| it.excerpts())
            .filter_map(|it| Some((it, by_serial.get(&it.serial)?)))
        {
            for ((name, _), trials) in usage.kinds.iter().zip(Trials::on(excerpt, usage)) {
                types.entry((usage.protocol.as_deref(), name)).or_default().1.join(trials);
            }
        }
        let mut bandwidth = Self { bytes: all, types: Vec::new(), suggestions: Vec::new() };
        types.into_iter().for_each(|((protocol, name), (bytes, trials))| {
            bandwidth.add(protocol, name, bytes, &trials)
        });
        bandwidth.types.sort_by_key(|it| std::cmp::Reverse(it.bytes.total()));
        bandwidth.types.truncate(MAX_TYPES);
        bandwidth.suggestions.retain(|it| it.saved_share >= LEAST_SAVING);
        bandwidth.suggestions.sort_by_key(|it| std::cmp::Reverse(it.saved_bytes));
        bandwidth.suggestions.truncate(MAX_SUGGESTIONS);
        bandwidth
    }

    fn add(&mut self, protocol: Option<&str>, name: &str, bytes: Bytes, trials: &Trials) {
        let (protocol, name) = (protocol.map(str::to_owned), name.to_owned());
        for (technique, saved, detail) in trials.savings() {
            let saved_bytes = (saved * bytes.total() as f64) as u64;
            self.suggestions.push(Suggestion {
                technique,
                protocol: protocol.clone(),
                message_type: name.clone(),
                saved_bytes,
                saved_share: share(saved_bytes, self.bytes.total()),
                tried_packets: trials.packets,
                detail,
            });
        }
        let [constant_share, repeated_share] = trials.shares();
        let looks_random = trials.looks_random();
        self.types.push(MessageType {
            protocol,
            name,
            bytes,
            constant_share,
            repeated_share,
            looks_random,
        });
    }
}
