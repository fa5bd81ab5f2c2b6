//! A client whose own link is good enough plays, and an end that has gone is dropped on time.

use std::time::Duration;

use super::Umpire;
use crate::report::Outcome;
use crate::sim::{Health, micros};

/// The longest that a server sends a client nothing for, unless a quarter of its timeout is shorter.
const KEEP_ALIVE: Duration = Duration::from_millis(500);

/// For the wait between calls, and for a narrow budget to pay for a hello each way.
const CALLING_ALLOWANCE: Duration = Duration::from_millis(1500);

/// Congestion control lifts its limit this long after the last queue.
const RATE_MEMORY: Duration = Duration::from_secs(7);

impl Umpire<'_> {
    pub(crate) fn check_health(&mut self, health: &Health) {
        for client in 0..self.server {
            let queued_at = health.queued_at_micros(client, self.server);
            self.limited_until_micros[client] = queued_at.map_or(0, |at| at + micros(RATE_MEMORY));
            self.check_progress(client, health);
            self.check_for_late_drops(client);
            self.check_for_orphans(client, health);
            self.check_for_silence(client);
            self.check_comfort(client, health);
        }
    }

    /// Playing is getting snapshots, and having presses applied.
    fn check_progress(&mut self, client: usize, health: &Health) {
        let Some(index) = self.latest_lives[client] else { return };
        let applied = self.live_stay(client).map(|stay| self.stays[stay].last_latency_micros);
        let is_applied = applied.is_some_and(|(at, latency)| at + latency >= health.since_micros);
        let timeout = [client, self.server].map(|it| self.settings(it).disconnect_timeout);
        let timeout = micros(timeout[0].min(timeout[1]));
        // A handshake is given up if a few crossings outlast a timeout.
        let link = health.both_ways(client, self.server);
        let is_good = link.is_some_and(|it| 3 * (it.slowest + self.tick_micros()) <= timeout);
        let can_call = self.can_call(index);
        let life = &mut self.lives[index];
        let has_snapshot = std::mem::replace(&mut life.frame_at_audit, life.frame) != life.frame;
        let (what, is_playing) = match life.outcome {
            Outcome::Waiting if can_call => ("did not join the server", false),
            Outcome::Running if life.is_owed_a_snapshot || is_applied => {
                ("got no snapshot", has_snapshot)
            }
            Outcome::Running => ("had no press applied", false),
            _ => ("", true),
        };
        // Where snapshots are few, a second can have presses and no snapshot, or the other way round.
        life.is_owed_a_snapshot = !is_playing && (life.is_owed_a_snapshot || is_applied);
        if is_playing || !is_good {
            life.idle_since_micros = None;
            return;
        }
        let waited = health.now_micros - *life.idle_since_micros.get_or_insert(health.now_micros);
        if waited >= micros(self.time_to_recover(client)) {
            let what = format!("{what}, in {}s of a good link", waited / 1_000_000);
            self.record.violate(client, "no-progress", what);
        }
    }

    /// A client learns of a restart from the new server, however long its timeout is.
    fn check_for_orphans(&mut self, client: usize, health: &Health) {
        let Some(index) = self.latest_lives[client] else { return };
        let life = &self.lives[index];
        let is_orphan = life.outcome == Outcome::Running
            && self.has_lost_its_server(life)
            && self.can_call(index);
        let link = health.both_ways(client, self.server).filter(|it| is_orphan && !it.has_loss);
        let Some(link) = link else { return self.lives[index].orphaned_since_micros = None };
        let limit = micros(self.patience(client) + CALLING_ALLOWANCE)
            + 4 * (link.slowest + self.tick_micros());
        let since = *self.lives[index].orphaned_since_micros.get_or_insert(health.now_micros);
        if health.now_micros - since > limit {
            self.record.violate(client, "late-drop", "still counted a server that had restarted");
        }
    }

    /// A server that fell silent would otherwise give its client a true cause to drop it.
    fn check_for_silence(&mut self, client: usize) {
        let (seat, timeout) = (&self.seats[client], self.settings(self.server).disconnect_timeout);
        let is_unhindered = self.settings(client).bandwidth_budget_bits_per_second.is_none();
        let Some(stay) = seat.stay.filter(|_| is_unhindered) else { return };
        let silence = self.lives[self.stays[stay].server].woke_at.since(seat.sent_at);
        if silence > KEEP_ALIVE.min(timeout / 4) {
            let what = format!("sent {} nothing for {silence:.1?}", self.name(client));
            self.record.violate(self.server, "fell-silent", what);
        }
    }

    fn check_for_late_drops(&mut self, client: usize) {
        let seated = self.seats[client]
            .stay
            .map(|stay| (self.stays[stay].server, client, self.seats[client].reading));
        let playing =
            self.latest_lives[client].filter(|&it| self.lives[it].outcome == Outcome::Running);
        let playing = playing.map(|life| (life, self.server, self.lives[life].reading));
        for (life, other, reading) in seated.into_iter().chain(playing) {
            let life = &self.lives[life];
            let silence = life.woke_at.since(reading.at.max(life.resumed_at));
            let why = if reading.has_goodbye {
                "after reading its goodbye".to_owned()
            } else if silence > self.settings(life.peer).disconnect_timeout {
                format!("after {silence:.1?} of silence")
            } else {
                continue;
            };
            self.record.violate(
                life.peer,
                "late-drop",
                format!("still counted {} {why}", self.name(other)),
            );
        }
    }
}
