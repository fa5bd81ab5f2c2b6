//! Budgets hold over every stretch of time, and buffers stay bounded.

use lagstorm_core::{MAX_DATAGRAM_BYTES, Time};
use lagstorm_link::HEADER_BYTES;

use super::Umpire;
use crate::Outcome;

const LARGEST: f64 = (MAX_DATAGRAM_BYTES + HEADER_BYTES) as f64;

/// Goodbyes do not wait for a budget.
const GOODBYE_BYTES: f64 = 200.0;

/// Nor do critical entities, which can fill a whole snapshot.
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
    read_at: Option<Time>,
}

impl Umpire<'_> {
    /// A server is held to a budget from its start, and a client from when it is told of it.
    pub(super) fn check_budget(&mut self, to: usize, bytes: usize) {
        let own = &self.lives[self.awake];
        let (client, now, started_at) = (to.min(own.peer), own.woke_at, own.started_at);
        let budget = self.settings(client).bandwidth_budget_bits_per_second;
        let Some(bits) = budget.filter(|_| own.outcome == Outcome::Running) else { return };
        let (per_second, seat) = (bits as f64 / 8.0, &self.seats[client]);
        let has_criticals = seat.stay.is_some_and(|stay| self.stays[stay].has_other_criticals);
        let overdraft =
            GOODBYE_BYTES + f64::from(u8::from(has_criticals)) * MAX_SNAPSHOT_DATAGRAMS * LARGEST;
        // Play and messages can each save up for one snapshot, or one datagram.
        let most = 2.0 * LARGEST.max(per_second / self.snapshot_rate(client) as f64);
        let meter = match to == self.server {
            true => &mut self.lives[self.awake].meter,
            false => &mut self.seats[client].meter,
        };
        let elapsed = now.since(meter.read_at.replace(now).unwrap_or(started_at));
        meter.credit = most.min(meter.credit + per_second * elapsed.as_secs_f64());
        meter.credit -= (bytes + HEADER_BYTES) as f64;
        if meter.credit < -overdraft {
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
