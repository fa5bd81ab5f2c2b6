//! `expect.during`: the limits on parts of a run.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use lagstorm_scenario::{Processes, Scenario, Window};

use crate::observer::expectations::{Miss, fewest_frames, missed_limits};
use crate::report::{ClientReport, PeerReport, Violation, bits_per_second, highest, millis};
use crate::sim::micros;

/// The figures of one window.
struct Tally {
    span: Range<u64>,
    /// Here `confirmed_frame` is how many it confirmed.
    peers: Vec<PeerReport>,
    wire_bytes: BTreeMap<[usize; 2], u64>,
}

#[derive(Default)]
pub(super) struct Windows {
    tallies: Vec<Tally>,
    stalled_since: Vec<Option<u64>>,
}

pub(super) fn span_of(window: &Window) -> Range<u64> {
    micros(window.from)..micros(window.to)
}

fn millis_within(span: &Range<u64>, wait: Range<u64>) -> f64 {
    millis(wait.end.min(span.end).saturating_sub(wait.start.max(span.start)))
}

/// A violation of one of a window's keys.
pub(super) fn violation(window: &Window, key: &str, Miss { way, message }: Miss) -> Violation {
    let message = format!("from {:?} to {:?}, {message}", window.from, window.to);
    Violation::unmet("during", format!("{key} {way}").trim_end(), message)
}

impl Windows {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let report = |(index, peer)| PeerReport {
            client: scenario.server().filter(|&it| it != index).map(|_| ClientReport::default()),
            ..PeerReport::new(peer)
        };
        let tally = |window| Tally {
            span: span_of(window),
            peers: scenario.peers.iter().enumerate().map(report).collect(),
            wire_bytes: BTreeMap::new(),
        };
        let tallies = scenario.expect.during.iter().map(tally).collect();
        Self { tallies, stalled_since: vec![None; scenario.peers.len()] }
    }

    fn open_at(&mut self, now: u64) -> impl Iterator<Item = &mut Tally> {
        self.tallies.iter_mut().filter(move |tally| tally.span.contains(&now))
    }

    pub(super) fn note_packet(&mut self, link: [usize; 2], at: u64, wire_bytes: u64) {
        self.open_at(at).for_each(|tally| *tally.wire_bytes.entry(link).or_default() += wire_bytes);
    }

    pub(super) fn note_tick(
        &mut self,
        peer: usize,
        now: u64,
        is_stalled: bool,
        input_delay: Option<u32>,
    ) {
        self.measure_stall(peer, now);
        self.stalled_since[peer] = is_stalled.then(|| self.stalled_since[peer].unwrap_or(now));
        for tally in self.open_at(now) {
            let report = &mut tally.peers[peer];
            report.ticks += 1;
            report.stalled_ticks += u64::from(is_stalled);
            report.max_input_delay = report.max_input_delay.max(input_delay);
        }
    }

    pub(super) fn note_wait(&mut self, peer: usize, now: u64, awaited: usize) {
        for Tally { peers, .. } in self.open_at(now) {
            let name = peers[awaited].name.clone();
            *peers[peer].waited_for.entry(name).or_default() += 1;
        }
    }

    /// Only the part of a stall that is within a window counts there.
    fn measure_stall(&mut self, peer: usize, now: u64) {
        let Some(since) = self.stalled_since[peer] else { return };
        for Tally { span, peers, .. } in &mut self.tallies {
            let within = millis_within(span, since..now);
            peers[peer].max_stall_ms = peers[peer].max_stall_ms.max(within);
        }
    }

    pub(super) fn note_rollback(&mut self, peer: usize, now: u64, depth: u64) {
        for tally in self.open_at(now) {
            tally.peers[peer].max_rollback = tally.peers[peer].max_rollback.max(depth);
        }
    }

    pub(super) fn note_client_tick(
        &mut self,
        peer: usize,
        now: u64,
        is_corrected: bool,
        is_underrun: bool,
    ) {
        for client in self.open_at(now).filter_map(|tally| tally.peers[peer].client.as_mut()) {
            client.corrected_ticks += u64::from(is_corrected);
            client.underrun_ticks += u64::from(is_underrun);
            client.max_staleness_ms.get_or_insert(0.0);
        }
    }

    /// As with a stall, only the part of the wait that is within a window counts there.
    pub(super) fn note_staleness(&mut self, peer: usize, now: u64, micros: u64) {
        for Tally { span, peers, .. } in &mut self.tallies {
            let Some(client) = &mut peers[peer].client else { continue };
            let within = millis_within(span, now.saturating_sub(micros)..now);
            client.max_staleness_ms =
                highest([client.max_staleness_ms, (within > 0.0).then_some(within)]);
        }
    }

    /// A press counts in the windows in which the server applies it.
    pub(super) fn note_input_latency(&mut self, peer: usize, now: u64, micros: u64) {
        for client in self.open_at(now).filter_map(|tally| tally.peers[peer].client.as_mut()) {
            let longest = &mut client.input_latency_ms.max;
            *longest = highest([*longest, Some(millis(micros))]);
        }
    }

    pub(super) fn note_confirmed(&mut self, peer: usize, now: u64, frames: u64) {
        self.open_at(now).for_each(|tally| tally.peers[peer].confirmed_frame += frames);
    }

    pub(super) fn note_exit(&mut self, peer: usize, now: u64) {
        self.measure_stall(peer, now);
        self.stalled_since[peer] = None;
    }

    pub(super) fn unmet(&self, scenario: &Scenario) -> Vec<Violation> {
        let processes = LazyCell::new(|| Processes::of(scenario));
        let unmet = |(tally, window): (&Tally, &Window)| {
            let busiest = tally.wire_bytes.iter().rev().max_by_key(|(_, bytes)| **bytes);
            let busiest = busiest.map(|(link, &bytes)| {
                let [from, to] = link.map(|machine| scenario.machine_name(machine));
                (from, to, bits_per_second(bytes, tally.span.end - tally.span.start))
            });
            let min_frames = window.expect.min_frames.and_then(|least| {
                let frames: Vec<u64> = tally.peers.iter().map(|it| it.confirmed_frame).collect();
                let short =
                    fewest_frames(scenario, &processes, window.from..window.to, &frames, least)?;
                Some(short.miss(format_args!("confirmed {} frames", short.frames)))
            });
            let misses = [("min_frames", min_frames)].into_iter();
            (misses.chain(missed_limits(scenario.mode, &window.expect, &tally.peers, busiest)))
                .filter_map(|(key, miss)| Some(violation(window, key, miss?)))
                .collect::<Vec<_>>()
        };
        self.tallies.iter().zip(&scenario.expect.during).flat_map(unmet).collect()
    }
}
