//! Lagstorm's own protocol, read without its keys.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_authority::inspect::{InputsGlimpse, SnapshotGlimpse};
use lagstorm_core::connection::{DataPacket, HelloPacket, Packet, TAG_BYTES};
use lagstorm_core::{ChecksumKind, MAX_DATAGRAM_BYTES};
use lagstorm_rollback::Glimpse;

use super::{Protocol, end_of};
use crate::{Counter, Datagram, Message};

const ROLLBACK_CHANNELS: [&str; 8] =
    ["status", "items", "message", "note", "follow", "feed", "brief", "channel 7"];
const AUTHORITY_CHANNELS: [&str; 4] = ["keep-alive", "play", "message", "goodbye"];
const PLAY_CHANNEL: u8 = lagstorm_authority::inspect::PLAY_CHANNEL;
/// With no hello, the mode is told by this many packets in a row: each way, or in all.
const PACKETS_OF_A_SERVER: u8 = 4;
const PACKETS_OF_A_MESH: u8 = 24;
/// A window of prediction counts as full if the sender stood at its edge this often.
const STALLS_OF_A_FULL_WINDOW: u32 = 3;

/// What the terms say that decoding depends on.
#[derive(Clone, Default)]
struct Format {
    is_authority: bool,
    tick_rate: Option<f64>,
    checksum: ChecksumKind,
}

#[derive(Clone, Default)]
struct End {
    address: Option<SocketAddr>,
    peer: Vote<usize>,
    hello: Vote<(u16, BTreeMap<String, String>)>,
    /// How many of its datagrams were not a tick's, modulo 65,536.
    extras: u16,
    plays_in_a_row: u8,
    input_delay: Vote<u64>,
    /// The sequence number that follows its last tick's, and that tick's prediction and newest input.
    last_tick: Option<(u16, u64, u16)>,
    /// The furthest that it was ahead of the other end, and on how many ticks it stood still there.
    deepest: u64,
    stalls: u32,
    service: Vote<(u32, Duration)>,
}

/// The majority of what it is shown, since damaged packets say otherwise now and then.
#[derive(Clone, Default)]
struct Vote<T>(Option<T>, u32);

impl<T: PartialEq> Vote<T> {
    fn add(&mut self, value: T) {
        match self {
            Self(Some(leader), lead) if *leader == value => *lead = lead.saturating_add(1),
            Self(_, 0) => *self = Self(Some(value), 1),
            Self(_, lead) => *lead -= 1,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Lagstorm {
    /// `None` until a hello or the traffic itself has shown the mode.
    format: Option<Format>,
    ends: [End; 2],
    has_data: bool,
    ticks_in_a_row: u8,
}

impl Protocol for Lagstorm {
    fn name(&self) -> &str {
        "lagstorm"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        if datagram.payload.len() < datagram.length {
            // What the snap length cut off is zeros here, so only the header is read.
            let mut padded = datagram.payload.to_vec();
            padded.resize(datagram.length.min(MAX_DATAGRAM_BYTES + 1), 0);
            return datagram.payload.len() >= 8 && self.read(datagram, &padded, message);
        }
        self.read(datagram, datagram.payload, message)
    }

    fn settings(&self, sender: SocketAddr) -> BTreeMap<String, String> {
        let end = &self.ends[usize::from(self.ends[0].address != Some(sender))];
        let mut settings = end.hello.0.as_ref().map(|(_, terms)| terms.clone()).unwrap_or_default();
        settings.retain(|name, _| {
            matches!(
                name.as_str(),
                "game" | "build" | "tick_rate" | "checksum" | "roster" | "setup.options"
            )
        });
        let mode =
            self.format.as_ref().map(|it| if it.is_authority { "authority" } else { "rollback" });
        let seen = [
            ("mode", mode.map(str::to_owned)),
            ("peer", end.peer.0.map(|peer| peer.to_string())),
            ("input_delay", end.input_delay.0.map(|frames| frames.to_string())),
            ("prediction", Some(end.deepest.to_string())),
            ("window", (end.stalls >= STALLS_OF_A_FULL_WINDOW).then(|| "full".to_owned())),
            ("snapshot_rate", end.service.0.map(|(rate, _)| rate.to_string())),
            (
                "interpolation_delay",
                end.service.0.map(|(_, delay)| format!("{}ms", delay.as_millis())),
            ),
        ];
        settings
            .extend(seen.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        settings
    }

    fn mismatches(&self) -> Vec<String> {
        // Ends that have sent data have agreed, whatever a damaged hello said.
        let [Some((_, ours)), Some((_, theirs))] =
            self.ends.each_ref().map(|end| end.hello.0.as_ref().filter(|_| !self.has_data))
        else {
            return Vec::new();
        };
        let difference = |(name, value): (&String, &String)| {
            let other = theirs.get(name).filter(|&other| other != value)?;
            Some(format!("{name} is {value} at one end and {other} at the other"))
        };
        ours.iter().filter_map(difference).collect()
    }
}

impl Lagstorm {
    #[inline]
    fn read(&mut self, datagram: &Datagram, bytes: &[u8], message: &mut Message) -> bool {
        let (Some(packet), index) = (Packet::parse(bytes), end_of(datagram)) else { return false };
        let is_whole = datagram.payload.len() == datagram.length;
        self.ends[index].address = Some(datagram.src);
        self.ends[index].peer.add(packet.claimed_sender());
        match &packet {
            Packet::Hello(hello) => self.read_hello(index, hello, is_whole, message),
            Packet::Data(data) => self.read_data(index, data, is_whole, message),
        }
        let is_authority = self.format.as_ref().is_some_and(|format| format.is_authority);
        message.extras.is_from_server = is_authority && self.ends[index].peer.0 == Some(0);
        (message.trailer_bytes, message.extras.is_packed) = (TAG_BYTES, true);
        message.header_bytes = bytes.len() - TAG_BYTES;
        if let Packet::Data(data) = packet {
            message.header_bytes -= data.unverified_payload().len();
        }
        true
    }

    #[cold]
    fn read_hello(
        &mut self,
        index: usize,
        hello: &HelloPacket,
        is_whole: bool,
        message: &mut Message,
    ) {
        let end = &mut self.ends[index];
        end.hello.add((
            hello.claimed_version(),
            hello.claimed_terms().filter(|_| is_whole).unwrap_or_default(),
        ));
        end.extras = end.extras.wrapping_add(1);
        message.kind.push_str("hello");
        message.sequence = Some(Counter::new(hello.claimed_sequence().into(), 16));
        message.version = end.hello.0.as_ref().map(|(version, _)| u64::from(*version));
        (message.is_handshake, message.extras.is_certain) = (true, true);
        let term = |name: &str| Some(end.hello.0.as_ref()?.1.get(name)?.as_str());
        if let Some(mode @ ("rollback" | "authority")) = term("mode") {
            self.format = Some(Format {
                is_authority: mode == "authority",
                tick_rate: term("tick_rate").and_then(|rate| rate.parse().ok()),
                checksum: if term("checksum") == Some("sha256") {
                    ChecksumKind::Sha256
                } else {
                    ChecksumKind::Crc32
                },
            });
        }
    }

    #[inline]
    fn read_data(
        &mut self,
        index: usize,
        data: &DataPacket,
        is_whole: bool,
        message: &mut Message,
    ) {
        let (channel, (ack, ack_delay)) = (data.channel(), data.claimed_ack());
        self.has_data = true;
        message.sequence = Some(Counter::new(data.claimed_sequence().into(), 16));
        (message.ack, message.ack_delay) = (Some(Counter::new(ack.into(), 16)), ack_delay);
        let payload = if is_whole { data.unverified_payload() } else { &[] };
        match &self.format {
            Some(format) if format.is_authority => {
                self.ends[index].read_authority(format, channel, payload, message)
            }
            Some(format) => self.ends[index].read_rollback(format, data, payload, message),
            None => {
                message.kind.push_str("data");
                self.infer_mode(index, channel);
            }
        }
    }

    /// Rollback has a feed on the channel of a server's play, but only one way.
    fn infer_mode(&mut self, index: usize, channel: u8) {
        let plays = &mut self.ends[index].plays_in_a_row;
        *plays = if channel == PLAY_CHANNEL { plays.saturating_add(1) } else { 0 };
        let is_authority = self.ends.iter().all(|end| end.plays_in_a_row >= PACKETS_OF_A_SERVER);
        let has_ticks = matches!(ROLLBACK_CHANNELS[usize::from(channel)], "status" | "brief");
        self.ticks_in_a_row = if has_ticks { self.ticks_in_a_row + 1 } else { 0 };
        if is_authority || self.ticks_in_a_row == PACKETS_OF_A_MESH {
            self.format = Some(Format { is_authority, ..Format::default() });
        }
    }
}

impl End {
    #[inline]
    fn read_rollback(
        &mut self,
        format: &Format,
        data: &DataPacket,
        payload: &[u8],
        message: &mut Message,
    ) {
        let kind = ROLLBACK_CHANNELS[usize::from(data.channel())];
        message.kind.push_str(kind);
        if !matches!(kind, "status" | "brief") {
            self.extras = self.extras.wrapping_add(1);
            message.extras.is_bulk = true;
            return;
        }
        message.timestamp =
            Some(Counter::new(data.claimed_sequence().wrapping_sub(self.extras).into(), 16));
        (message.clock_rate, message.extras.counts_ticks) = (format.tick_rate, true);
        let Some(glimpse) = Glimpse::of(data.channel(), payload, format.checksum) else { return };
        if glimpse.count == 0 {
            return;
        }
        self.input_delay.add(glimpse.input_delay);
        if kind == "brief" {
            self.note_prediction(data.claimed_sequence(), &glimpse);
        }
        message.updates.push((Counter::new(glimpse.newest.into(), 16), glimpse.count as u32));
        message.extras.input_changes = Some(glimpse.changes);
    }

    /// Only two ticks in a row are believed, as a packet may be damaged or copied.
    #[inline]
    fn note_prediction(&mut self, sequence: u16, &Glimpse { newest, prediction, .. }: &Glimpse) {
        let last = self.last_tick.replace((sequence.wrapping_add(1), prediction, newest));
        if let Some((.., before)) = last.filter(|it| (it.0, it.1) == (sequence, prediction)) {
            if prediction > self.deepest {
                (self.deepest, self.stalls) = (prediction, 0);
            }
            let is_at_the_edge = prediction == self.deepest && before == newest;
            self.stalls = self.stalls.saturating_add(is_at_the_edge.into());
        }
    }

    #[inline]
    fn read_authority(
        &mut self,
        format: &Format,
        channel: u8,
        payload: &[u8],
        message: &mut Message,
    ) {
        if channel != PLAY_CHANNEL {
            let name = usize::from(channel).checked_sub(4).map(|index| AUTHORITY_CHANNELS[index]);
            message.kind.push_str(name.unwrap_or("data"));
            message.extras.is_bulk = true;
        } else if self.peer.0 == Some(0) {
            message.kind.push_str("snapshot");
            let Some(SnapshotGlimpse { tick, service }) = SnapshotGlimpse::of(payload) else {
                return;
            };
            message.timestamp = Some(Counter::new(tick, SnapshotGlimpse::TICK_BITS));
            message.clock_rate = format.tick_rate;
            service.into_iter().for_each(|service| self.service.add(service));
        } else {
            message.kind.push_str("inputs");
            let Some(glimpse) = InputsGlimpse::of(payload) else { return };
            // Until its first snapshot, a client only calls ten times a second.
            message.is_handshake = glimpse.newest == 0;
            (message.timestamp, message.clock_rate) =
                (Some(Counter::new(glimpse.clock_ms, 32)), Some(1000.0));
            if glimpse.count > 0 {
                message.updates.push((Counter::new(glimpse.newest, 32), glimpse.count as u32));
                message.extras.input_changes = Some(glimpse.changes);
            }
        }
    }
}
