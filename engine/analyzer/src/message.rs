//! What a protocol makes of one datagram.

use std::time::Duration;

/// A number that wraps around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    value: u64,
    bits: u32,
}

impl Counter {
    /// Wider counters are read by this many of their low bits, so that no sum of them overflows.
    const MAX_BITS: u32 = 40;

    /// The low `bits` bits of `value`.
    pub fn new(value: u64, bits: u32) -> Self {
        let bits = bits.clamp(2, Self::MAX_BITS);
        Self { value: value & ((1 << bits) - 1), bits }
    }

    pub(crate) fn value(self) -> i64 {
        self.value as i64
    }

    /// The number with these low bits that is nearest to `reference`.
    #[inline]
    pub(crate) fn near(self, reference: i64) -> i64 {
        let unused = 64 - self.bits;
        reference.wrapping_add(self.value().wrapping_sub(reference) << unused >> unused)
    }

    /// How far this is past `earlier`, by the shorter way round. Negative if it is before it.
    #[inline]
    pub(crate) fn past(self, earlier: Self) -> i64 {
        self.near(earlier.value()) - earlier.value()
    }
}

/// What a datagram says. Whatever a protocol lacks is left as it is, and the analyses do without.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Message {
    /// The name of its type.
    pub kind: String,
    /// Tells apart the streams that share two addresses, as RTP's SSRC does.
    pub stream: u64,
    /// It changes when the sender connects anew.
    pub session: Option<u64>,
    /// The sender's version of the protocol.
    pub version: Option<u64>,
    /// It sets up a connection, and says nothing of the pace of play.
    pub is_handshake: bool,
    /// One more than in the sender's last datagram of this stream.
    pub sequence: Option<Counter>,
    /// The newest `sequence` that the sender has received.
    pub ack: Option<Counter>,
    /// How long ago it received what `ack` or `echo` names.
    pub ack_delay: Option<Duration>,
    /// The sender's clock.
    pub timestamp: Option<Counter>,
    /// That clock's ticks in a second.
    pub clock_rate: Option<f64>,
    /// The newest `timestamp` that the sender has received.
    pub echo: Option<Counter>,
    /// A round trip that the game measured by itself.
    pub round_trip: Option<Duration>,
    /// The bytes before the game's own payload.
    pub header_bytes: usize,
    /// The bytes after it.
    pub trailer_bytes: usize,
    /// The numbered inputs or reliable messages in it: for each run, the newest and how many.
    pub updates: Vec<(Counter, u32)>,
    /// The player's controls, or a hash of them.
    pub input: Option<u64>,
    /// What it says that cannot be true, in words.
    pub impossible: Option<String>,
    pub(crate) extras: Extras,
}

/// Where a stream's sequence numbers come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Its datagrams, if it has any.
    #[default]
    Own,
    /// They are worked out from its messages and acks, for the datagrams whose loss would show.
    Inferred,
    /// The same, but so far no loss could have shown.
    Blind,
}

/// What only the built-in protocols can tell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    /// It has a magic number, or a handshake's exact shape.
    pub(crate) is_certain: bool,
    pub(crate) numbers: Numbers,
    /// A message or an ack in it follows on from an earlier one.
    pub(crate) follows_on: bool,
    /// Some of its sender's datagrams are in the capture, and never arrived.
    pub(crate) is_captured_at_sender: bool,
    /// Its sender acknowledges only this often, in microseconds.
    pub(crate) flush_interval: Option<i64>,
    /// Nothing but its version could be read.
    pub(crate) is_of_unknown_version: bool,
    /// Its numbers are packed in as few bits as they need, so it has no floats.
    pub(crate) is_packed: bool,
    /// Its payload could be read with a key that is not at hand.
    pub(crate) is_encrypted: bool,
    /// Its sender is a server.
    pub(crate) is_from_server: bool,
    /// Such datagrams come at any rate, as media and reliable messages do.
    pub(crate) is_bulk: bool,
    /// The sender may have paused before it on purpose, or stamped it out of turn.
    pub(crate) is_out_of_step: bool,
    /// Its standard counts every packet towards the jitter, however far out of place.
    pub(crate) always_counts: bool,
    /// `timestamp` counts the ticks that the sender ran, so it stands still in a stall.
    pub(crate) counts_ticks: bool,
    /// Bit `n` is set if the input `n` updates before the newest differs from the one before it.
    pub(crate) input_changes: Option<u64>,
}

impl Message {
    /// Makes it the default again, but keeps its allocations.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.kind.clear();
        self.updates.clear();
        (self.stream, self.session, self.version, self.is_handshake) = Default::default();
        (self.sequence, self.ack, self.ack_delay, self.round_trip) = Default::default();
        (self.timestamp, self.clock_rate, self.echo, self.input) = Default::default();
        (self.header_bytes, self.trailer_bytes, self.impossible, self.extras) = Default::default();
    }

    /// Adds an update, to the last run if it follows on.
    pub(crate) fn add_update(&mut self, number: Counter) {
        match self.updates.last_mut() {
            Some((newest, count)) if number.past(*newest) == 1 => {
                (*newest, *count) = (number, *count + 1);
            }
            _ => self.updates.push((number, 1)),
        }
    }

    /// The clock's rate, if it is one that can be worked with.
    #[inline]
    pub(crate) fn clock(&self) -> Option<(Counter, f64)> {
        self.timestamp.zip(self.clock_rate.filter(|rate| (1.0..=1e9).contains(rate)))
    }
}
