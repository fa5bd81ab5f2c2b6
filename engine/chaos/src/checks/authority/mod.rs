//! The checks of authority mode. They watch what passes in and out of each process.
//!
//! A client's `peer` is also its player. A `life` is one process, or one call of a client's, and a `stay` is one life's time on
//! one server; both are numbered across the run.

mod bounds;
mod comfort;
mod datagrams;
mod drawing;
mod expulsions;
mod inputs;
mod kind;
mod liveness;
mod messages;
mod settling;
mod shots;
mod snapshots;
mod staleness;
mod stays;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::VecDeque;
use std::fmt::Display;
use std::rc::Rc;
use std::time::Duration;

use bounds::Meter;
use comfort::{Complaints, SteadyStretch};
use datagrams::{Hearing, Reading};
pub(crate) use inputs::{Applied, ClientTick};
use inputs::{Filler, Press};
use lagstorm_authority::DropCause;
use lagstorm_authority::inspect::Capture;
use lagstorm_core::{Checksum, Time};
use lagstorm_scenario::{Scenario, SessionSettings};
pub(crate) use shots::Sighting;
use snapshots::Snapshot;
pub(crate) use snapshots::{SnapshotSize, difference};
use staleness::Stale;

use crate::checks::forgeries::Forgeries;
use crate::checks::messages::Schedule;
use crate::checks::return_address::ReturnAddress;
use crate::observer::expectations::AtDuration;
use crate::observer::record::Record;
use crate::report::{Outcome, PeerReport};
pub(crate) use kind::Kind;

const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_TICKS: u64 = 4;

/// Holds what is known of a run. Each check adds its methods in a file of its own, and most are
/// about the process that is awake.
pub(crate) struct Umpire<'a> {
    scenario: &'a Scenario,
    /// Its peer.
    server: usize,
    pub(crate) record: Record,
    /// These four have an entry for each peer.
    pub(crate) reports: Vec<PeerReport>,
    latest_lives: Vec<Option<usize>>,
    has_joined: Vec<bool>,
    /// How many lives there had been when it last moved.
    moved_after: Vec<usize>,
    /// For each client, what the running server has in its seat.
    seats: Vec<Seat>,
    /// For each client, how many `expel` events are in force.
    expulsions: Vec<u32>,
    lives: Vec<Life>,
    stays: Vec<Stay>,
    awake: usize,
    now_micros: u64,
    server_ticked_at_micros: u64,
    datagrams_sent: u64,
    forgeries: Forgeries,
    /// The most that the world has taken, as entities and as bytes.
    largest_world: (usize, usize),
    at_duration: Vec<AtDuration>,
    /// For each peer, whether it was in the match then.
    match_at_duration: Vec<bool>,
    /// The frame at which play stopped, and its checksum.
    pub(crate) final_state: Option<(u64, Checksum)>,
    /// For each client: until when congestion control may limit its link.
    limited_until_micros: Vec<u64>,
    settling_limit: Duration,
    has_settled: bool,
}

#[derive(Default)]
struct Seat {
    stay: Option<usize>,
    /// Of the stay before.
    last_frame: Option<u64>,
    /// The life whose data the server last took, and when.
    caller: Option<(usize, Time)>,
    reading: Reading,
    return_address: ReturnAddress,
    /// When the server last sent to the client, by its own clock.
    sent_at: Time,
    meter: Meter,
    /// The server has no ticket for it.
    is_closed: bool,
    is_owed_a_goodbye: bool,
}

struct Life {
    peer: usize,
    /// A client is `Waiting` until its first snapshot.
    outcome: Outcome,
    /// These three are by its own clock. Silences count afresh when it resumes after a pause.
    started_at: Time,
    woke_at: Time,
    resumed_at: Time,
    /// The server's frame, or a client's newest snapshot's.
    frame: u64,
    messages: Schedule,
    messages_sent: u32,
    /// The number of the last datagram that any process sent before this one was told to leave.
    left_after: Option<u64>,
    /// The rest is a client's. It has the address that the server had when this life began.
    knows_moves_before: usize,
    stay: Option<usize>,
    has_been_answered: bool,
    /// When it last decoded a snapshot, by its own clock.
    snapshot_at: Time,
    hearing: Hearing,
    reading: Reading,
    return_address: ReturnAddress,
    meter: Meter,
    presses: VecDeque<Press>,
    fillers: VecDeque<Filler>,
    frame_at_audit: u64,
    /// It has had a press applied, and no snapshot since.
    is_owed_a_snapshot: bool,
    /// Since when it has not been playing, on a good link.
    idle_since_micros: Option<u64>,
    /// Since when a server that has replaced its own has been within reach, with no loss.
    orphaned_since_micros: Option<u64>,
    newest_press: u64,
    /// Its last press that was further past its newest snapshot than a client predicts.
    out_of_reach_at: u64,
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
    /// What the server's goodbye says, if it has said one.
    farewell: Option<DropCause>,
    /// Its server has expelled the player, during it or since.
    has_lost_its_ticket: bool,
    hearing: Hearing,
    last_snapshot_tick: Option<u64>,
    /// What was sent, and may yet be decoded.
    snapshots: VecDeque<Snapshot>,
    /// The worlds of the snapshots that the client has decoded, and has yet to draw past.
    decoded: VecDeque<Rc<Capture>>,
    /// Older snapshots than this have been forgotten.
    forgotten_before: u64,
    /// The last tick whose input was not the client's press, or on which the avatar was touched.
    disturbed_at: u64,
    has_applied_a_press: bool,
    /// The ticks in a row that have had no input, since one had.
    missed_ticks: Option<u64>,
    /// Of the last press that was applied: when it was made, and how long it took.
    last_latency_micros: (u64, u64),
    /// Since when every press has come needlessly early, and how many have.
    early_presses: Option<(u64, u64)>,
    /// Its newest snapshot was to have a critical entity besides the avatar.
    has_other_criticals: bool,
    /// The entities that the client is to know at `interest_tick`, by id, each with the tick from
    /// which it is drawn exactly at the scene's moment.
    interest: Vec<(u32, u64)>,
    interest_tick: u64,
    /// The client's newest snapshot had an entity besides its avatar.
    has_updates: bool,
    complaints: Complaints,
    steady: Option<SteadyStretch>,
    /// By id.
    stale: Vec<Stale>,
    announcements: VecDeque<Vec<u8>>,
    requests: VecDeque<Vec<u8>>,
}

impl<'a> Umpire<'a> {
    pub(crate) fn new(scenario: &'a Scenario, marks: &[String]) -> Self {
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
            expulsions: vec![0; peers - 1],
            lives: Vec::new(),
            stays: Vec::new(),
            awake: 0,
            now_micros: 0,
            server_ticked_at_micros: 0,
            datagrams_sent: 0,
            forgeries: Forgeries::new(scenario),
            largest_world: (0, 0),
            match_at_duration: Vec::new(),
            at_duration: Vec::new(),
            final_state: None,
            limited_until_micros: vec![0; peers - 1],
            settling_limit: Duration::ZERO,
            has_settled: false,
        }
    }

    pub(crate) fn start_life(&mut self, peer: usize, woke_at: Time, is_restart: bool) {
        self.awake = self.lives.len();
        self.reports[peer].restarts += u64::from(is_restart);
        (self.latest_lives[peer], self.reports[peer].confirmed_frame) = (Some(self.awake), 0);
        self.lives.push(Life {
            peer,
            outcome: if peer == self.server { Outcome::Running } else { Outcome::Waiting },
            started_at: woke_at,
            woke_at,
            resumed_at: woke_at,
            frame: 0,
            messages: Schedule::new(self.scenario.tick_rate, self.scenario.messages),
            messages_sent: 0,
            left_after: None,
            knows_moves_before: self.awake,
            stay: None,
            has_been_answered: false,
            snapshot_at: woke_at,
            hearing: Hearing::default(),
            meter: Meter::default(),
            reading: Reading::default(),
            return_address: ReturnAddress::default(),
            presses: VecDeque::new(),
            fillers: VecDeque::new(),
            frame_at_audit: 0,
            is_owed_a_snapshot: false,
            idle_since_micros: None,
            orphaned_since_micros: None,
            newest_press: 0,
            out_of_reach_at: 0,
            stalled_since: None,
            drawn_tick: 0.0,
            disturbed_at: 0,
            nudged_at: 0,
            reconciled_at: 0,
        });
    }

    /// What runs next is this peer's process.
    pub(crate) fn enter(&mut self, peer: usize, now_micros: u64, local_now: Time) {
        self.awake = self.latest_lives[peer].expect("only a process that has started is woken");
        self.now_micros = now_micros;
        // An end that is a second late takes itself to have been suspended.
        if local_now.since(std::mem::replace(&mut self.own().woke_at, local_now)).as_secs() > 0 {
            self.note_resumption();
        }
    }

    /// The process that is awake has been frozen.
    pub(crate) fn note_resumption(&mut self) {
        self.own().resumed_at = self.own().woke_at;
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

    fn tick_micros(&self) -> u64 {
        1_000_000 / self.rate()
    }

    /// The silence after which a seat may be taken, and a client calls its server again.
    fn patience(&self, peer: usize) -> Duration {
        let ticks = Duration::from_secs(PATIENCE_TICKS) / self.scenario.tick_rate;
        PATIENCE.max(ticks).min(self.settings(peer).disconnect_timeout)
    }

    /// At the most.
    fn ticks_between_snapshots(&self, client: usize) -> u64 {
        self.rate().div_ceil(self.snapshot_rate(client))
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
