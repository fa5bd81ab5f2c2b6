//! Budgets hold over every stretch of time, and buffers stay bounded.

use lagstorm_core::{MAX_DATAGRAM_BYTES, Time};
use lagstorm_link::HEADER_BYTES;

use super::Kind;
use super::Umpire;
use crate::report::Outcome;

const LARGEST: f64 = (MAX_DATAGRAM_BYTES + HEADER_BYTES) as f64;

/// What a client may send on credit before it is told of its budget.
const CALLING_CREDIT: f64 = 2.0 * LARGEST;

/// Critical entities do not wait for a budget, and they can fill a whole snapshot.
const MAX_SNAPSHOT_DATAGRAMS: f64 = 8.0;

/// What a link may hold of messages, inputs and the record of what is in flight.
const BYTES_PER_LINK: usize = 2 << 20;

/// The worlds that a server may keep to look back in, and that a client may keep to draw.
const KEPT_SECONDS: u64 = 3;
/// The worlds that may be kept as baselines, or as the record of them.
const KEPT_BASELINES: u64 = 1024;

/// What one direction may still send, by its sender's clock.
#[derive(Default)]
pub(super) struct Meter {
    credit: f64,
    /// What it has sent without waiting, and has yet to make up for out of half of what it earns.
    overdraft: f64,
    read_at: Option<Time>,
}

impl Meter {
    pub(super) fn since(now: Time) -> Self {
        Self { read_at: Some(now), ..Self::default() }
    }
}

impl Umpire<'_> {
    /// A client calls before it is told of its budget, and must then make up for that.
    pub(super) fn check_budget(&mut self, to: usize, bytes: usize, kind: Kind) {
        let own = &self.lives[self.awake];
        let (client, now, started_at) = (to.min(own.peer), own.woke_at, own.started_at);
        let Some(bits) = self.settings(client).bandwidth_budget_bits_per_second else { return };
        let (per_second, seat) = (bits as f64 / 8.0, &self.seats[client]);
        let (is_server, is_calling) = (own.peer == self.server, own.outcome == Outcome::Waiting);
        let is_critical =
            is_server && seat.stay.is_some_and(|it| self.stays[it].has_other_criticals);
        // Play and messages can each save up for one snapshot, or one datagram.
        let most = 2.0 * LARGEST.max(per_second / self.snapshot_rate(client) as f64);
        let meter = match is_server {
            true => &mut self.seats[client].meter,
            false => &mut self.lives[self.awake].meter,
        };
        let elapsed = now.since(meter.read_at.replace(now).unwrap_or(started_at));
        let (earned, cost) = (per_second * elapsed.as_secs_f64(), (bytes + HEADER_BYTES) as f64);
        meter.credit = (meter.credit + earned).min(if is_calling { f64::MAX } else { most }) - cost;
        meter.overdraft = (meter.overdraft - earned / 2.0).max(0.0);
        if kind == Kind::Goodbye {
            meter.overdraft += cost;
        } else if is_calling {
            meter.overdraft = meter.overdraft.max(CALLING_CREDIT.min(-meter.credit));
        } else if is_critical {
            meter.overdraft = (meter.overdraft + cost).min(MAX_SNAPSHOT_DATAGRAMS * LARGEST);
        }
        // A byte is allowed for rounding.
        if meter.credit < -meter.overdraft - 1.0 {
            let (over, name) = (-meter.credit.floor(), self.name(to));
            let kbit = bits as f64 / 1000.0;
            self.violate(
                "over-budget",
                format!("sent {name} {over} bytes more than {kbit}kbit allows"),
            );
        }
    }

    pub(crate) fn check_buffers(&mut self, peer: usize, bytes: usize) {
        let links = if peer == self.server { self.server } else { 1 };
        let worlds = KEPT_SECONDS * self.rate() + KEPT_BASELINES * links as u64;
        let limit = links * BYTES_PER_LINK + worlds as usize * self.largest_world.1;
        if bytes > limit {
            self.record.violate(peer, "unbounded", format!("buffered {bytes} bytes, over {limit}"));
        }
    }
}
