//! The checks. They watch what passes between each node and its machine, and trust no node.
//!
//! A `peer` is a position in the roster. A `life` is one process of a peer, numbered across the run
//! in the order of starting.

mod adoption;
mod agreement;
mod bounds;
mod causes;
mod cuts;
mod delays;
mod desyncs;
mod events;
mod expulsions;
mod hearing;
mod host_loss;
mod life;
mod liveness;
mod log;
mod membership;
mod messages;
mod pace;
mod presses;
mod progress;
mod reference;
mod rooms;
mod settling;
mod situations;
mod stalls;
mod traffic;
mod verdict;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

pub(crate) use adoption::Adoption;
use agreement::Agreement;
use desyncs::Evidence;
use hearing::Move;
use lagstorm_core::{Checksum, Time};
use lagstorm_rollback::DropCause;
use lagstorm_scenario::{Action, OnDesync, Peer, Role, Scenario, Situation};
use life::Life;
use log::Horizon;
pub(crate) use reference::References;

use crate::checks::forgeries::Forgeries;
use crate::checks::messages::Schedule;
use crate::observer::expectations::AtDuration;
use crate::observer::record::{Abort, Record};
use crate::report::cause::Cause;
use crate::report::{NodeStats, Outcome};
use crate::sim::Health;

/// The frames remembered on either side of each running process. The first is twice what two
/// members can be apart. The second is for runs where a state or frames can be long on their way.
const FRAMES_KEPT: u64 = 1024;
const FRAMES_KEPT_FOR_ADOPTERS: u64 = 16_384;

/// Holds what is known of a run, and the violations found so far. Each check adds its methods in a
/// file of its own.
#[derive(Default)]
pub(crate) struct Referee {
    peers: Vec<Peer>,
    host: Option<usize>,
    tick_rate: u32,
    has_messages: bool,
    /// Each peer's first player, and last the number of players.
    first_players: Vec<usize>,
    frames_kept: u64,
    pub(crate) lives: Vec<Life>,
    /// These three have an entry for each peer.
    lives_of: Vec<Vec<usize>>,
    last_moves: Vec<Move>,
    /// How many `expel` events are in force; `None` until there has been one.
    expulsions: Vec<Option<u32>>,
    /// The drops of one player by another since the last audit, after their host had gone, and when.
    parted_players: Vec<([usize; 2], u64)>,
    /// The peer, last frame and cause of each drop that has been reported.
    stated_causes: Vec<(usize, u64, DropCause)>,
    datagrams_sent: u64,
    forgeries: Forgeries,
    messages: messages::Messages,
    pace: pace::Pace,
    rooms: rooms::Rooms,
    agreement: Agreement,
    evidence: BTreeMap<u64, Evidence>,
    /// The first frame at which a peer's state was not its reference's.
    left_reference_at: BTreeMap<usize, u64>,
    pub(crate) record: Record,
    /// Empty until the scenario's `duration`.
    at_duration: Vec<AtDuration>,
    /// For each peer, the peers that were in its match then.
    matches_at_duration: Vec<Vec<usize>>,
    /// Each playing peer's final frame and its checksum; empty unless the run has settled.
    finals: BTreeMap<usize, (u64, Checksum)>,
    /// The life whose code is running, to name in a panic.
    awake: usize,
}

fn frames_kept(scenario: &Scenario) -> u64 {
    let adopts = |peer: &Peer| !peer.is_founder() || peer.session.on_desync == OnDesync::Resync;
    let restarts = scenario.events.iter().any(|event| matches!(event.action, Action::Restart(_)));
    let lag = scenario.peers.iter().map(|peer| peer.session.spectator_delay).max().unwrap_or(0);
    match restarts || scenario.peers.iter().any(adopts) {
        true => FRAMES_KEPT_FOR_ADOPTERS + u64::from(lag),
        false => FRAMES_KEPT,
    }
}

impl Referee {
    pub(crate) fn new(scenario: &Scenario, marks: &[String]) -> Self {
        let peers = &scenario.peers;
        let players_before = |index: usize| peers[..index].iter().map(|peer| peer.players).sum();
        Self {
            peers: peers.clone(),
            host: peers.iter().position(|peer| peer.role == Role::Host),
            tick_rate: scenario.tick_rate,
            has_messages: scenario.messages,
            first_players: (0..=peers.len()).map(players_before).collect(),
            frames_kept: frames_kept(scenario),
            lives_of: vec![Vec::new(); peers.len()],
            last_moves: (0..peers.len()).map(|peer| Move::at_first(scenario, peer)).collect(),
            expulsions: vec![None; peers.len()],
            record: Record::new(scenario, marks),
            forgeries: Forgeries::new(scenario),
            rooms: rooms::Rooms::new(scenario),
            ..Self::default()
        }
    }

    fn name(&self, peer: usize) -> &str {
        &self.peers[peer].name
    }

    fn peer_of(&self, life: usize) -> &Peer {
        &self.peers[self.lives[life].peer]
    }

    fn latest_life(&self, peer: usize) -> Option<usize> {
        self.lives_of[peer].last().copied()
    }

    /// In the order of their peers.
    fn running(&self) -> impl Iterator<Item = usize> {
        let latest = self.lives_of.iter().filter_map(|lives| lives.last().copied());
        latest.filter(|&life| self.lives[life].is_running())
    }

    fn longest_timeout(&self) -> Duration {
        self.peers.iter().map(|peer| peer.session.disconnect_timeout).max().unwrap_or_default()
    }

    fn players(&self) -> usize {
        self.first_players[self.peers.len()]
    }

    pub(crate) fn player_ids(&self, peer: usize) -> Range<usize> {
        self.first_players[peer]..self.first_players[peer + 1]
    }

    /// `None` for a spectator.
    fn player_bits(&self, peer: usize) -> Option<u64> {
        self.peers[peer].is_member().then(|| self.player_ids(peer).map(|id| 1 << id).sum())
    }

    fn horizon(&self) -> Horizon {
        Horizon::new(self.running().map(|it| self.lives[it].progress.confirmed), self.frames_kept)
    }

    pub(crate) fn violate(&mut self, life: usize, kind: &str, what: impl Display) {
        self.record.violate(self.lives[life].peer, kind, what);
    }

    pub(crate) fn violate_because(
        &mut self,
        life: usize,
        kind: &str,
        cause: Cause,
        what: impl Display,
    ) {
        self.record.violate_because(self.lives[life].peer, kind, cause, what);
    }

    /// Ends the run early because of the process that is awake.
    /// The life that was last entered, and its newest confirmed frame.
    pub(crate) fn awake(&self) -> (usize, u64) {
        (self.awake, self.lives[self.awake].progress.confirmed)
    }

    pub(crate) fn abort(&mut self, abort: Abort) {
        let Life { peer, progress, .. } = &self.lives[self.awake];
        self.record.abort(*peer, progress.position, abort);
    }

    pub(crate) fn start_life(&mut self, peer: usize, local_now: Time) -> usize {
        let (life, is_restart) = (self.lives.len(), !self.lives_of[peer].is_empty());
        let book = self.agreement.open_book(life, self.player_bits(peer), 0);
        let messages = Schedule::new(self.tick_rate, self.has_messages);
        self.lives.push(Life::new(&self.peers, peer, is_restart, book, messages, local_now));
        self.lives[life].is_unwanted = self.is_shut_out(peer);
        self.lives_of[peer].push(life);
        self.awake = life;
        life
    }

    pub(crate) fn end_life(&mut self, life: usize, outcome: Outcome, now_micros: u64) {
        if !self.lives[life].is_running() {
            return;
        }
        self.look_for_double_failure(life);
        self.lives[life].outcome = outcome;
        self.lives[life].progress.end_stall(now_micros);
        self.record.observer.note_exit(self.lives[life].peer, now_micros);
    }

    pub(crate) fn note_stats(&mut self, life: usize, stats: NodeStats) {
        self.lives[life].stats = stats;
    }

    /// What runs next is this process's code.
    pub(crate) fn enter(&mut self, life: usize) {
        self.awake = life;
    }

    /// Comes after it has read its socket.
    pub(crate) fn begin_wake(&mut self, life: usize, local_now: Time) {
        let life = &mut self.lives[life];
        life.longest_sleep = life.longest_sleep.max(local_now.since(life.woke_at));
        (life.woke_at, life.progress.wake) = (local_now, progress::Wake::default());
    }

    pub(crate) fn check_health(&mut self, health: &Health, state_bytes: usize) {
        for life in self.running().filter(|&it| self.lives[it].is_session).collect::<Vec<_>>() {
            self.check_for_missing_events(life);
            self.check_for_silence(life);
        }
        self.note_links_between_players(health);
        self.check_parted_players();
        self.rooms.check(health, &mut self.record);
        self.check_pace(health);
        self.check_liveness(health, state_bytes);
    }

    pub(crate) fn end_wake(&mut self, life: usize) {
        let wake = self.lives[life].progress.wake;
        self.reach_if(wake.stalled, Situation::WindowFull);
        self.reach_if(wake.rolled_back && wake.new_frames == 0, Situation::RollbackWhileStalled);
        self.reach_if(wake.new_frames > 1, Situation::CatchUp);
        self.check_window(life);
    }
}
