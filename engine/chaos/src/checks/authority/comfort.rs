//! On a steady link, with no budget and no recent queue, a client has nothing to complain of.
//!
//! A complaint is noted when it happens, and judged at the next audit, when it is known how the
//! link behaved.

use super::Umpire;
use crate::sim::{Health, Latency, micros};

/// A link whose delays differ by more than this is not steady.
const MAX_SPREAD_MICROS: u64 = 40_000;

/// Nor is a client whose clock differs from the server's by more than this, in parts per million.
const MAX_DRIFT_PPM: f64 = 5000.0;

/// Both ends have measured a link, and set their clocks by it, after all of these.
const WARM_UP_MICROS: u64 = 2_000_000;
const WARM_UP_TICKS: u64 = 60;
const WARM_UP_SNAPSHOTS: u64 = 30;

/// A datagram waits for a tick at each end, and a clock is set to within another.
const WAITING_TICKS: u64 = 3;

/// What has gone badly for one client since the last audit.
#[derive(Default)]
pub(super) struct Complaints {
    pub(super) has_stalled: bool,
    pub(super) has_late_input: bool,
    pub(super) has_underrun: bool,
    /// A snapshot had no room for all that was due, which excuses the rest.
    pub(super) has_full_snapshot: bool,
    /// How long past its turn an entity has waited for an update.
    pub(super) overdue_micros: u64,
    /// A shot that was judged at another moment than was drawn, or against another scene.
    pub(super) moment: Option<String>,
    pub(super) scene: Option<String>,
    /// A field that was drawn as it never was.
    pub(super) drawing: Option<String>,
    /// A change to a `reliable` field that the next snapshot did not have.
    pub(super) reliable: Option<String>,
}

/// Since when a link has been steady, and how it has done in both directions.
#[derive(Clone, Copy)]
pub(super) struct SteadyStretch {
    since_micros: u64,
    up: Latency,
    down: Latency,
}

impl Umpire<'_> {
    pub(super) fn check_comfort(&mut self, client: usize, health: &Health) {
        let Some(index) = self.live_stay(client) else { return };
        let (settings, peers) = (self.settings(client), &self.scenario.peers);
        let drift = (peers[client].clock_drift_ppm - peers[self.server].clock_drift_ppm).abs();
        let stay = &mut self.stays[index];
        let (complaints, before) = (std::mem::take(&mut stay.complaints), stay.steady.take());
        let is_unhindered = settings.bandwidth_budget_bits_per_second.is_none()
            && self.limited_until_micros[client] <= health.since_micros
            && drift <= MAX_DRIFT_PPM
            && !complaints.has_full_snapshot;
        let links = health.link(client, self.server).zip(health.link(self.server, client));
        let Some((up, down)) = links.filter(|_| is_unhindered) else { return };
        let steady = match before {
            Some(it) => SteadyStretch { up: it.up.and(up), down: it.down.and(down), ..it },
            None => SteadyStretch { since_micros: health.now_micros, up, down },
        };
        if steady.up.spread().max(steady.down.spread()) > MAX_SPREAD_MICROS {
            return;
        }
        stay.steady = Some(steady);
        let ticks = WARM_UP_TICKS + WARM_UP_SNAPSHOTS * self.ticks_between_snapshots(client);
        let warm_up =
            WARM_UP_MICROS + ticks * self.tick_micros() + micros(settings.interpolation_delay);
        if health.since_micros >= steady.since_micros + warm_up
            && let Some((peer, kind, what)) = self.upheld(client, complaints, steady)
        {
            self.record.violate(peer, kind, format!("{what}, on a steady link"));
        }
    }

    /// The first complaint that the link does not explain: whose fault it is, its kind and its words.
    fn upheld(
        &self,
        client: usize,
        complaints: Complaints,
        SteadyStretch { up, down, .. }: SteadyStretch,
    ) -> Option<(usize, &'static str, String)> {
        let (tick, name) = (self.tick_micros(), self.name(client));
        let waiting = WAITING_TICKS * tick + down.spread();
        let is_covered = micros(self.settings(client).interpolation_delay)
            >= self.ticks_between_snapshots(client) * tick + waiting;
        // A snapshot that is overtaken is as good as lost.
        let has_every_snapshot = !down.has_loss && down.spread() < tick;
        let needless = |what: &str| Some((client, "needless-stall", what.to_owned()));
        if let Some(what) = complaints.moment.or(complaints.scene.filter(|_| !down.has_loss)) {
            Some((self.server, "wrong-rewind", what))
        } else if let Some(what) = complaints.drawing.filter(|_| has_every_snapshot) {
            Some((client, "wrong-drawing", what))
        } else if let Some(what) = complaints.reliable.filter(|_| has_every_snapshot) {
            Some((self.server, "starved-entity", format!("did not send {name} {what}")))
        } else if complaints.has_stalled {
            needless("stalled")
        } else if complaints.has_late_input && 2 * up.spread() < tick {
            needless("had an input come too late")
        } else if complaints.has_underrun && is_covered {
            needless("had nothing to interpolate towards")
        } else if complaints.overdue_micros > down.slowest + waiting && !down.has_loss {
            let what = format!("let an entity wait past its turn to be sent to {name}");
            Some((self.server, "starved-entity", what))
        } else {
            None
        }
    }
}
