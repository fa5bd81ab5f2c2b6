//! What is noted of any run, whatever its netcode, and the scenario's expectations of that.

mod clients;
pub(crate) mod datum;
pub(crate) mod expectations;
mod idle_events;
mod input_delays;
pub(crate) mod known_failure;
mod participation;
pub(crate) mod record;
mod recovery;
mod states;
mod windows;

use clients::ClientTally;
use idle_events::IdleEvents;
use input_delays::InputDelays;
use lagstorm_core::Value;
use lagstorm_link::{Fate, HEADER_BYTES};
use lagstorm_scenario::Scenario;
pub(crate) use participation::NEVER_PLAYED;
use participation::Participation;
use recovery::Recovery;
use serde::Serialize;
use states::States;
pub(crate) use states::is_a_mistake;
use windows::Windows;

use crate::observer::expectations::Standings;
use crate::report::{Timeline, Violation};

/// It is told of each peer's ticks and packets, in true time, and looks at none after `duration`.
#[derive(Default)]
pub(crate) struct Observer {
    pub(crate) timeline: Timeline,
    /// By position, as the server is last.
    clients: Vec<ClientTally>,
    idle_events: IdleEvents,
    input_delays: InputDelays,
    participation: Participation,
    windows: Windows,
    recovery: Recovery,
    states: States,
    /// Most runs need only the timeline, and pay for nothing else.
    has_expectations: bool,
}

impl Observer {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let expect = &scenario.expect;
        Self {
            timeline: Timeline::new(scenario),
            clients: vec![ClientTally::default(); scenario.server().unwrap_or(0)],
            idle_events: IdleEvents::new(scenario),
            input_delays: InputDelays::new(scenario),
            participation: Participation::new(scenario),
            windows: Windows::new(scenario),
            recovery: Recovery::new(scenario),
            states: States::new(scenario),
            has_expectations: expect.recovers_within.is_some()
                || !(expect.during.is_empty() && expect.state.is_empty()),
        }
    }

    #[inline]
    pub(crate) fn note_sent(&mut self, ends: [usize; 2], at: u64, bytes: usize) {
        self.idle_events.note_packet(ends, at);
        if self.has_expectations {
            self.windows.note_packet(ends, at, (bytes + HEADER_BYTES) as u64);
        }
    }

    /// The lobby has no track in the timeline.
    #[inline]
    pub(crate) fn note_fate(&mut self, from: usize, at: u64, bytes: usize, fate: Fate) {
        if from < self.timeline.tracks.len()
            && let Some(sample) = self.timeline.sample(from, at)
        {
            sample.add_packet(at, (bytes + HEADER_BYTES) as u64, fate);
        }
    }

    /// A process whose ticks are not known has played so many more frames.
    pub(crate) fn note_played(&mut self, peer: usize, now: u64, frames: u64) {
        self.participation.note_in_match(peer);
        self.participation.note_confirmed(peer, now);
        if self.has_expectations {
            self.windows.note_confirmed(peer, now, frames);
            self.recovery.note_tick(peer, now, false);
        }
    }

    /// A tick in a match, which played a new frame unless it `is_stalled`.
    #[inline]
    pub(crate) fn note_tick(&mut self, peer: usize, now: u64, is_stalled: bool) {
        self.participation.note_in_match(peer);
        let mut input_delay = None;
        if let Some(sample) = self.timeline.sample(peer, now) {
            input_delay = self.input_delays.note_tick(peer);
            sample.ticks += 1;
            sample.stalled_ticks += u32::from(is_stalled);
        }
        if self.has_expectations {
            self.windows.note_tick(peer, now, is_stalled, input_delay);
            self.recovery.note_tick(peer, now, is_stalled);
        }
    }

    /// One of a peer's stalled ticks is down to `awaited`.
    pub(crate) fn note_wait(&mut self, peer: usize, now: u64, awaited: usize) {
        self.windows.note_wait(peer, now, awaited);
    }

    /// It holds from the peer's next tick, until its process exits.
    pub(crate) fn note_input_delay(&mut self, peer: usize, frames: u32) {
        self.input_delays.set(peer, frames);
    }

    pub(crate) fn longest_input_delay(&self, peer: usize) -> Option<u32> {
        self.input_delays.longest(peer)
    }

    /// The positions of the events that touched no packet.
    pub(crate) fn idle_events(&self) -> impl Iterator<Item = usize> {
        self.idle_events.positions()
    }

    pub(crate) fn note_rollback(&mut self, peer: usize, now: u64, depth: u64) {
        if let Some(sample) = self.timeline.sample(peer, now) {
            sample.rollbacks += 1;
            sample.max_rollback = sample.max_rollback.max(depth as u32);
        }
        self.windows.note_rollback(peer, now, depth);
    }

    #[inline]
    pub(crate) fn note_confirmed(
        &mut self,
        peer: usize,
        now: u64,
        frame: u64,
        state: Option<&impl Serialize>,
    ) {
        self.participation.note_confirmed(peer, now);
        if !self.has_expectations {
            return;
        }
        self.windows.note_confirmed(peer, now, 1);
        if let Some(state) = state.filter(|_| self.states.are_wanted(now, frame)) {
            let state = Value::of(state).expect("the game's snapshot can be serialised");
            self.states.note(peer, now, frame, &state);
        }
    }

    /// Its process has crashed or left.
    pub(crate) fn note_exit(&mut self, peer: usize, now: u64) {
        self.input_delays.note_exit(peer);
        self.participation.note_exit(peer);
        self.windows.note_exit(peer, now);
        self.recovery.note_exit(peer, now);
    }

    /// `peer` has dropped `other`, which is still playing.
    pub(crate) fn note_parting(&mut self, peer: usize, other: usize, now: u64) {
        self.recovery.note_parting([peer, other], now);
    }

    pub(crate) fn never_played(&self, scenario: &Scenario, end: &dyn Standings) -> Vec<Violation> {
        self.participation.violations(scenario, end)
    }

    pub(crate) fn unmet(&self, scenario: &Scenario) -> Vec<Violation> {
        let mut unmet = self.states.unmet(scenario);
        unmet.extend(self.windows.unmet(scenario));
        unmet.extend(self.recovery.unmet(scenario));
        unmet
    }
}
