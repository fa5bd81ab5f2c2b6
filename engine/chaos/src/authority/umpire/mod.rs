//! The checks of authority mode. They watch what passes in and out of each process.
//!
//! A client's `peer` is also its player. A `life` is one process, or one call of a client's, and a `stay` is one life's time on
//! one server; both are numbered across the run.

mod bounds;
mod inputs;
mod messages;
mod settling;
mod snapshots;
mod staleness;
mod stays;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::VecDeque;
use std::fmt::Display;
use std::time::Duration;

use bounds::Meter;
use inputs::Press;
pub(super) use inputs::{Applied, ClientTick};
use lagstorm_core::{Checksum, Time};
use lagstorm_scenario::{Scenario, SessionSettings};
use messages::Script;
use snapshots::Snapshot;
pub(super) use snapshots::difference;
use staleness::Stale;
use stays::Hearing;

use crate::expectations::AtDuration;
use crate::record::Record;
use crate::{Outcome, PeerReport};

/// Holds what is known of a run. Each check adds its methods in a file of its own, and most are
/// about the process that is awake.
pub(super) struct Umpire<'a> {
    scenario: &'a Scenario,
    /// Its peer.
    server: usize,
    pub(super) record: Record,
    /// These four have an entry for each peer.
    pub(super) reports: Vec<PeerReport>,
    latest_lives: Vec<Option<usize>>,
    has_joined: Vec<bool>,
    /// How many lives there had been when it last moved.
    moved_after: Vec<usize>,
    /// For each client, what the running server has in its seat.
    seats: Vec<Seat>,
    lives: Vec<Life>,
    stays: Vec<Stay>,
    awake: usize,
    now_micros: u64,
    server_ticked_at_micros: u64,
    datagrams_sent: u64,
    /// The most that the world has taken, as entities and as bytes.
    largest_world: (usize, usize),
    at_duration: Vec<AtDuration>,
    /// The frame at which play stopped, and its checksum.
    pub(super) final_state: Option<(u64, Checksum)>,
    settling_limit: Duration,
    has_settled: bool,
}

#[derive(Default)]
struct Seat {
    stay: Option<usize>,
    /// The life whose data the server last took.
    caller: Option<usize>,
    meter: Meter,
}

struct Life {
    peer: usize,
    /// A client is `Waiting` until its first snapshot.
    outcome: Outcome,
    /// These two are by its own clock.
    started_at: Time,
    woke_at: Time,
    /// The server's frame, or a client's newest snapshot's.
    frame: u64,
    script: Script,
    /// The rest is a client's. It has the address that the server had when this life began.
    knows_moves_before: usize,
    stay: Option<usize>,
    has_been_answered: bool,
    hearing: Hearing,
    meter: Meter,
    presses: VecDeque<Press>,
    newest_press: u64,
    stalled_since: Option<u64>,
    drawn_tick: f64,
    /// The last tick that may explain a correction, as of the newest snapshot with its avatar.
    disturbed_at: u64,
    nudged_at: u64,
    reconciled_at: u64,
}

#[derive(Default)]
struct Stay {
    /// These two are lives.
    server: usize,
    client: usize,
    is_over: bool,
    hearing: Hearing,
    /// What was sent, and may yet be decoded.
    snapshots: VecDeque<Snapshot>,
    /// Older snapshots than this have been forgotten.
    forgotten_before: u64,
    /// The last tick whose input was not the client's press, or on which the avatar was touched.
    disturbed_at: u64,
    has_applied_a_press: bool,
    /// Of the last press that was applied: when it was made, and how long it took.
    last_latency_micros: (u64, u64),
    /// How many presses in a row have come needlessly early.
    early_presses: u64,
    has_other_criticals: bool,
    /// By id.
    stale: Vec<Stale>,
    announcements: VecDeque<Vec<u8>>,
    requests: VecDeque<Vec<u8>>,
}

impl<'a> Umpire<'a> {
    pub(super) fn new(scenario: &'a Scenario, marks: &[String]) -> Self {
        let peers = scenario.peers.len();
        Self {
            scenario,
            server: peers - 1,
            record: Record::new(scenario, marks),
            reports: scenario.peers.iter().map(PeerReport::new).collect(),
            latest_lives: vec![None; peers],
            has_joined: vec![false; peers],
            moved_after: vec![0; peers],
            seats: (1..peers).map(|_| Seat::default()).collect(),
            lives: Vec::new(),
            stays: Vec::new(),
            awake: 0,
            now_micros: 0,
            server_ticked_at_micros: 0,
            datagrams_sent: 0,
            largest_world: (0, 0),
            at_duration: Vec::new(),
            final_state: None,
            settling_limit: Duration::ZERO,
            has_settled: false,
        }
    }

    pub(super) fn start_life(&mut self, peer: usize, woke_at: Time, is_restart: bool) {
        self.awake = self.lives.len();
        self.reports[peer].restarts += u64::from(is_restart);
        (self.latest_lives[peer], self.reports[peer].confirmed_frame) = (Some(self.awake), 0);
        self.lives.push(Life {
            peer,
            outcome: if peer == self.server { Outcome::Running } else { Outcome::Waiting },
            started_at: woke_at,
            woke_at,
            frame: 0,
            script: Script::default(),
            knows_moves_before: self.awake,
            stay: None,
            has_been_answered: false,
            hearing: Hearing::default(),
            meter: Meter::default(),
            presses: VecDeque::new(),
            newest_press: 0,
            stalled_since: None,
            drawn_tick: 0.0,
            disturbed_at: 0,
            nudged_at: 0,
            reconciled_at: 0,
        });
    }

    /// What runs next is this peer's process.
    pub(super) fn enter(&mut self, peer: usize, now_micros: u64, local_now: Time) {
        self.awake = self.latest_lives[peer].expect("only a process that has started is woken");
        (self.now_micros, self.lives[self.awake].woke_at) = (now_micros, local_now);
    }

    fn own(&mut self) -> &mut Life {
        &mut self.lives[self.awake]
    }

    fn settings(&self, peer: usize) -> &'a SessionSettings {
        &self.scenario.peers[peer].session
    }

    fn name(&self, peer: usize) -> &'a str {
        &self.scenario.peers[peer].name
    }

    fn rate(&self) -> u64 {
        self.scenario.tick_rate.into()
    }

    fn snapshot_rate(&self, client: usize) -> u64 {
        self.rate().min(self.settings(client).snapshot_rate.into())
    }

    /// Records that the process that is awake did `what`.
    fn violate(&mut self, kind: &str, what: impl Display) {
        self.record.violate(self.lives[self.awake].peer, kind, what);
    }

    /// The stay that a client is playing in, if both ends still hold to it.
    fn live_stay(&self, client: usize) -> Option<usize> {
        let stay = self.seats[client].stay?;
        let life = &self.lives[self.stays[stay].client];
        (life.outcome == Outcome::Running && life.stay == Some(stay)).then_some(stay)
    }
}
