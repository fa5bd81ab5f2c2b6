//! A run's figures over time.

use lagstorm_link::Fate;
use lagstorm_scenario::{Event, Scenario};
use serde::{Deserialize, Serialize};

use super::ClientSample;
use crate::sim::micros;

/// However long a run is, it has no more steps than this.
const MAX_STEPS: u64 = 150;
const STEPS_MS: &[u64] =
    &[100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000, 60_000, 120_000, 300_000, 600_000];

const MAX_MARKS: usize = 200;
const MAX_LABEL_CHARS: usize = 200;

/// A run's figures in equal steps of time, up to its `duration`, and the events on the way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timeline {
    /// The scenario's `duration`.
    pub duration_micros: u64,
    /// The length of each step. The last may be cut short.
    pub step_micros: u64,
    /// One for each peer.
    pub tracks: Vec<Track>,
    /// The scenario's first 200 events, by time.
    pub marks: Vec<Mark>,
    /// How many events it has in all.
    pub events: usize,
}

/// One peer's figures.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Track {
    /// Its name.
    pub peer: String,
    /// One for each step.
    pub samples: Vec<Sample>,
    /// One for each step, if it is a server's client. Apart, so that a rollback run has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub client_samples: Vec<ClientSample>,
}

/// What one peer did in one step, and what became of the packets that it sent then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[u64; 9]", into = "[u64; 9]")]
#[non_exhaustive]
pub struct Sample {
    /// Packets sent, to all peers.
    pub packets: u32,
    /// Those that were lost.
    pub lost: u32,
    /// Their size, with IP and UDP headers.
    pub wire_bytes: u64,
    /// The delays of those that arrived, added up.
    pub delay_sum_micros: u64,
    /// The longest of them.
    pub max_delay_micros: u64,
    /// Its ticks in the match.
    pub ticks: u32,
    /// Those spent waiting for remote input.
    pub stalled_ticks: u32,
    /// Times that it went back to an earlier state.
    pub rollbacks: u32,
    /// The most frames that it simulated again at once.
    pub max_rollback: u32,
}

/// A scripted event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mark {
    /// When it begins.
    pub at_micros: u64,
    /// How long it lasts, if it has a `for`.
    pub for_micros: Option<u64>,
    /// What it does, as the scenario says it.
    pub label: String,
}

impl Timeline {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let duration_micros = micros(scenario.duration);
        // A step with only a tick or two in it would show noise.
        let least =
            duration_micros.div_ceil(MAX_STEPS).max(4_000_000 / u64::from(scenario.tick_rate));
        let step_micros =
            STEPS_MS.iter().map(|ms| ms * 1000).find(|&it| it >= least).unwrap_or(least);
        let samples = vec![Sample::default(); duration_micros.div_ceil(step_micros) as usize];
        let tracks = scenario.peers.iter().enumerate().map(|(index, peer)| Track {
            peer: peer.name.clone(),
            samples: samples.clone(),
            client_samples: match scenario.server() {
                Some(server) if index != server => vec![ClientSample::default(); samples.len()],
                _ => Vec::new(),
            },
        });
        let mut events: Vec<&Event> = scenario.events.iter().collect();
        events.sort_by_key(|event| event.at);
        let mark = |event: &&Event| Mark {
            at_micros: micros(event.at),
            for_micros: event.lasts.map(micros),
            label: event.describe().chars().take(MAX_LABEL_CHARS).collect(),
        };
        let marks = events.iter().take(MAX_MARKS).map(mark).collect();
        Self { duration_micros, step_micros, tracks: tracks.collect(), marks, events: events.len() }
    }

    #[inline]
    pub(crate) fn sample(&mut self, peer: usize, at_micros: u64) -> Option<&mut Sample> {
        let step = (at_micros < self.duration_micros).then(|| at_micros / self.step_micros)?;
        Some(&mut self.tracks[peer].samples[step as usize])
    }

    /// `None` too if the peer is no client.
    pub(crate) fn client_sample(
        &mut self,
        peer: usize,
        at_micros: u64,
    ) -> Option<&mut ClientSample> {
        let step = (at_micros < self.duration_micros).then(|| at_micros / self.step_micros)?;
        self.tracks[peer].client_samples.get_mut(step as usize)
    }

    /// The rate at which a sample of this step was sent.
    pub fn kbit_per_second(&self, step: usize, sample: &Sample) -> f64 {
        let [from, to] = self.span_micros(step);
        sample.wire_bytes as f64 * 8000.0 / (to - from).max(1) as f64
    }

    /// When a step begins and ends.
    pub fn span_micros(&self, step: usize) -> [u64; 2] {
        [0, 1]
            .map(|end| self.step_micros.saturating_mul(step as u64 + end).min(self.duration_micros))
    }
}

impl Sample {
    #[inline]
    pub(crate) fn add_packet(&mut self, at_micros: u64, wire_bytes: u64, fate: Fate) {
        self.packets += 1;
        self.wire_bytes += wire_bytes;
        let Fate::Arrives(arrival) = fate else {
            self.lost += 1;
            return;
        };
        self.delay_sum_micros += arrival.at_micros - at_micros;
        self.max_delay_micros = self.max_delay_micros.max(arrival.at_micros - at_micros);
    }

    /// The mean one-way delay, if any packet arrived.
    pub fn delay_ms(&self) -> Option<f64> {
        let arrived = self.packets.checked_sub(self.lost).filter(|&arrived| arrived > 0)?;
        Some(self.delay_sum_micros as f64 / 1000.0 / f64::from(arrived))
    }
}

/// Stored as a row, since a shard's report holds many thousands.
impl From<Sample> for [u64; 9] {
    fn from(it: Sample) -> Self {
        let [a, b, c, d, e, f] =
            [it.packets, it.lost, it.ticks, it.stalled_ticks, it.rollbacks, it.max_rollback]
                .map(u64::from);
        [a, b, c, d, e, f, it.wire_bytes, it.delay_sum_micros, it.max_delay_micros]
    }
}

impl From<[u64; 9]> for Sample {
    fn from([counts @ .., wire_bytes, delay_sum_micros, max_delay_micros]: [u64; 9]) -> Self {
        let [packets, lost, ticks, stalled_ticks, rollbacks, max_rollback] =
            counts.map(|it| it as u32);
        Self {
            packets,
            lost,
            wire_bytes,
            delay_sum_micros,
            max_delay_micros,
            ticks,
            stalled_ticks,
            rollbacks,
            max_rollback,
        }
    }
}
