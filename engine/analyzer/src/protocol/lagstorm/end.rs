//! What one end of a Lagstorm flow has said and shown.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_authority::inspect::{InputsGlimpse, PLAY_CHANNEL, SnapshotGlimpse};
use lagstorm_rollback::Glimpse;

use super::header::{Header, Wire};
use super::vote::Vote;
use super::{Format, Terms, wire_1};
use crate::{Counter, Message};

const AUTHORITY_CHANNELS: [&str; 4] = ["keep-alive", "play", "message", "goodbye"];
/// A window of prediction counts as full if the sender stood at its edge this often.
const STALLS_OF_A_FULL_WINDOW: u32 = 3;

/// A [`Glimpse`] of either wire version.
pub(super) struct Tick {
    pub(super) newest: u16,
    pub(super) count: u64,
    pub(super) changes: u64,
    pub(super) input_delay: u64,
    pub(super) prediction: u64,
}

impl From<Glimpse> for Tick {
    fn from(Glimpse { newest, count, changes, input_delay, prediction }: Glimpse) -> Self {
        Self { newest, count, changes, input_delay, prediction }
    }
}

#[derive(Clone, Default)]
pub(super) struct End {
    pub(super) address: Option<SocketAddr>,
    pub(super) peer: Vote<usize>,
    /// Its version, and the terms that it shows if that is 1.
    pub(super) hello: Vote<(u16, Terms)>,
    pub(super) logged_terms: Option<Terms>,
    /// How many of its numbered datagrams were not a tick's, modulo 65,536.
    pub(super) extras: u16,
    input_delay: Vote<u64>,
    /// The sequence number that follows its last tick's, and that tick's prediction and newest input.
    last_tick: Option<(u16, u64, u16)>,
    /// The furthest that it was ahead of the other end, and on how many ticks it stood still there.
    deepest: u64,
    stalls: u32,
    service: Vote<(u32, Duration)>,
}

impl End {
    pub(super) fn terms(&self) -> Option<&Terms> {
        self.logged_terms.as_ref().or(self.hello.0.as_ref().map(|(_, terms)| terms))
    }

    pub(super) fn settings(&self, format: Option<&Format>) -> BTreeMap<String, String> {
        let mut settings = self.terms().cloned().unwrap_or_default();
        settings.retain(|name, _| {
            matches!(
                name.as_str(),
                "game" | "build" | "tick_rate" | "checksum" | "roster" | "setup.options"
            )
        });
        let mode = format.map(|it| if it.is_authority { "authority" } else { "rollback" });
        let seen = [
            ("mode", mode.map(str::to_owned)),
            ("peer", self.peer.0.map(|peer| peer.to_string())),
            ("input_delay", self.input_delay.0.map(|frames| frames.to_string())),
            ("prediction", Some(self.deepest.to_string())),
            ("window", (self.stalls >= STALLS_OF_A_FULL_WINDOW).then(|| "full".to_owned())),
            ("snapshot_rate", self.service.0.map(|(rate, _)| rate.to_string())),
            (
                "interpolation_delay",
                self.service.0.map(|(_, delay)| format!("{}ms", delay.as_millis())),
            ),
        ];
        settings
            .extend(seen.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        settings
    }

    #[inline]
    pub(super) fn read_rollback(
        &mut self,
        format: &Format,
        header: &Header,
        payload: &[u8],
        message: &mut Message,
    ) {
        let kind = header.rollback_kind();
        message.kind.push_str(kind);
        if !matches!(kind, "status" | "brief") {
            self.extras = self.extras.wrapping_add(1);
            message.extras.is_bulk = true;
            return;
        }
        message.timestamp =
            Some(Counter::new(header.sequence.wrapping_sub(self.extras).into(), 16));
        (message.clock_rate, message.extras.counts_ticks) = (format.tick_rate, true);
        let glimpse = match header.wire {
            Wire::One => wire_1::tick(kind == "brief", payload, format.checksum),
            Wire::Two => Glimpse::of(header.channel, payload, format.checksum).map(Tick::from),
        };
        let Some(glimpse) = glimpse.filter(|it| it.count > 0) else { return };
        self.input_delay.add(glimpse.input_delay);
        if kind == "brief" {
            self.note_prediction(header.sequence, &glimpse);
        }
        message.updates.push((Counter::new(glimpse.newest.into(), 16), glimpse.count as u32));
        message.extras.input_changes = Some(glimpse.changes);
    }

    /// Only two ticks in a row are believed, as a packet may be damaged or copied.
    #[inline]
    fn note_prediction(&mut self, sequence: u16, &Tick { newest, prediction, .. }: &Tick) {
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
    pub(super) fn read_authority(
        &mut self,
        format: &Format,
        &Header { channel, is_control, .. }: &Header,
        payload: &[u8],
        message: &mut Message,
    ) {
        if channel != PLAY_CHANNEL || is_control {
            let name = usize::from(channel).checked_sub(4).map(|index| AUTHORITY_CHANNELS[index]);
            let is_piece = is_control && name != Some("goodbye");
            message.kind.push_str(if is_piece { "control" } else { name.unwrap_or("data") });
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
