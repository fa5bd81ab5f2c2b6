//! Once play and faults stop, every client comes to draw just what the server has, and its latency
//! falls back to the least that there can be.

use std::time::Duration;

use lagstorm_core::Time;

use super::{Stay, Umpire};
use crate::observer::expectations::AtDuration;
use crate::report::{Outcome, millis};
use crate::sim::micros;

/// Added to twice the longest `disconnect_timeout`.
const GRACE: Duration = Duration::from_secs(10);

/// The server remembers jitter for up to this many ticks, and an entity's turn comes within this
/// many snapshots, twice over.
const GRACE_TICKS: f64 = 200.0;
const GRACE_SNAPSHOTS: f64 = 30.0;

/// A generous size for an update, with the repeats that it takes.
const BYTES_PER_WORLD_BYTE: f64 = 8.0;
const MAX_SNAPSHOT_BYTES: f64 = 9000.0;

/// On a perfect link a press waits for the server's next tick, for a margin of one, and for rounding.
const LEAST_LATENCY_TICKS: f64 = 4.0;
const LEAST_LATENCY_SECONDS: f64 = 0.01;

/// The server remembers the worst arrival for so long, which a drifting clock turns into latency.
const MEMORY_SECONDS: f64 = 4.0;
const MEMORY_TICKS: f64 = 60.0;

/// What a client's datagram of neutral inputs takes from a budget, twice over.
const INPUT_BITS: f64 = 2400.0;

/// What keeps a run from ending: whose violation it would be, its kind, and its words.
type Holdup = (usize, &'static str, String);

/// Gives the first way in which a client does not draw the truth, at this time of its own.
type Difference<'a> = &'a mut dyn FnMut(usize, Time) -> Option<String>;

impl Umpire<'_> {
    /// Takes each peer's figures. `frozen` says whose process is.
    pub(crate) fn end_statistics(&mut self, now_micros: u64, frozen: &[bool]) {
        self.note_open_staleness(now_micros.saturating_sub(1));
        self.now_micros = now_micros;
        (0..self.lives.len()).for_each(|life| self.end_stall(life));
        let at_duration = frozen.iter().enumerate().map(|(peer, &was_frozen)| {
            let mut report = self.figures(peer);
            // A process that is still calling is running, and has confirmed nothing.
            if report.outcome == Outcome::Waiting && self.latest_lives[peer].is_some() {
                report.outcome = Outcome::Running;
            }
            AtDuration { report, was_frozen }
        });
        self.at_duration = at_duration.collect();
        self.match_at_duration = (0..=self.server).map(|peer| self.is_in_the_match(peer)).collect();
        // What a client has predicted beyond the game's final frame will not come true.
        self.lives
            .iter_mut()
            .for_each(|life| life.nudged_at = life.nudged_at.max(life.newest_press));
        let limits = (0..self.server).map(|client| self.time_to_recover(client));
        self.settling_limit = limits.max().unwrap_or_default();
    }

    /// Gives `true` when the run is over, well or badly.
    pub(crate) fn try_to_settle(&mut self, overtime: Duration, difference: Difference) -> bool {
        let holdup = (0..self.server).find_map(|client| self.holdup(client)).or_else(|| {
            (0..self.server).find_map(|client| {
                let now = self.lives[self.stays[self.live_stay(client)?].client].woke_at;
                Some((client, "not-converged", difference(client, now)?))
            })
        });
        let Some((peer, kind, what)) = holdup else {
            self.has_settled = true;
            return true;
        };
        let limited_until = self.limited_until_micros.iter().max().copied().unwrap_or(0);
        let limited_for =
            Duration::from_micros(limited_until).saturating_sub(self.scenario.duration);
        let limit = self.settling_limit + Duration::from_secs(limited_for.as_secs());
        if overtime >= limit {
            self.record.violate(
                peer,
                kind,
                format!("{what}, {limit:?} after every fault had ended"),
            );
        }
        overtime >= limit
    }

    /// Whole seconds are added for slow ticks, and for carrying the world through a narrow budget.
    pub(super) fn time_to_recover(&self, client: usize) -> Duration {
        let timeout = [client, self.server].map(|peer| self.settings(peer).disconnect_timeout);
        let snapshots = self.snapshot_rate(client) as f64;
        let budget = self.settings(client).bandwidth_budget_bits_per_second;
        let per_second = budget.map_or(f64::INFINITY, |bits| bits as f64 / 16.0);
        let stay = self.seats[client].stay.map(|stay| &self.stays[stay]);
        let mail = stay.iter().flat_map(|it| it.announcements.iter().chain(&it.requests));
        let bytes = self.largest_world.1 + mail.map(Vec::len).sum::<usize>();
        let seconds = GRACE_SNAPSHOTS / snapshots
            + bytes as f64 * BYTES_PER_WORLD_BYTE / per_second.min(snapshots * MAX_SNAPSHOT_BYTES)
            + GRACE_TICKS / self.rate() as f64;
        timeout[0].max(timeout[1]) * 2 + GRACE + Duration::from_secs(seconds as u64)
    }

    fn holdup(&self, client: usize) -> Option<Holdup> {
        if let Some(stay) = self.live_stay(client) {
            return self.holdup_in_play(client, &self.stays[stay]);
        }
        let index = self.latest_lives[client]?;
        let (peer, what) = match self.lives[index].outcome {
            Outcome::Running => (client, "still played on with no server".to_owned()),
            _ if self.is_to_call_again(client) => (client, "had not called again".to_owned()),
            Outcome::Waiting if self.can_call(index) => {
                (client, "had not joined the server".to_owned())
            }
            _ => self.seats[client]
                .stay
                .map(|_| (self.server, format!("still counted {}", self.name(client))))?,
        };
        Some((peer, "stuck", what))
    }

    fn holdup_in_play(&self, client: usize, stay: &Stay) -> Option<Holdup> {
        let (life, server_frame) = (&self.lives[stay.client], self.lives[stay.server].frame);
        let (settings, tick) = (self.settings(client), 1.0 / self.rate() as f64);
        let [own, theirs] = [client, self.server].map(|it| self.scenario.peers[it].clock_drift_ppm);
        let drift = (own - theirs).abs() / 1e6 * MEMORY_SECONDS.max(MEMORY_TICKS * tick);
        let least = LEAST_LATENCY_TICKS * tick + LEAST_LATENCY_SECONDS + drift;
        let spacing =
            settings.bandwidth_budget_bits_per_second.map_or(0.0, |it| INPUT_BITS / it as f64);
        let (pressed_at, latency) = stay.last_latency_micros;
        let behind = (server_frame as f64 - life.drawn_tick) * tick;
        let (kind, what) = if life.frame <= self.final_state?.0 {
            ("stuck", format!("had had no snapshot since tick {}", life.frame))
        } else if pressed_at < micros(self.scenario.duration) {
            ("stuck", "had had no press applied".to_owned())
        } else if !(stay.announcements.is_empty() && stay.requests.is_empty()) {
            ("lost-message", "still had a message on its way".to_owned())
        } else if stay.has_updates && !stay.has_other_criticals {
            ("over-budget", "was still sent entities that had not changed".to_owned())
        } else if latency as f64 / 1e6 > least + spacing {
            ("latency-creep", format!("still had presses applied {}ms late", millis(latency)))
        } else if behind > least + settings.interpolation_delay.as_secs_f64() {
            ("latency-creep", format!("still drew the world {:.0}ms late", behind * 1000.0))
        } else {
            return None;
        };
        Some((client, kind, what))
    }
}
