//! Measured round trips, as the delay and loss of one direction.

use std::time::Duration;

use super::Playing;

/// How many probes on each side share in a lone loss.
const SHARING_NEIGHBOURS: usize = 4;

/// One measurement. It stands for the time until the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    pub lasts_micros: u64,
    /// `None` if it was lost.
    pub round_trip_micros: Option<u32>,
    /// The share of round trips that failed, if it sums up many of them.
    pub loss: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stretch {
    ends_at_micros: u64,
    delay_micros: u32,
    /// Out of `u32::MAX`.
    loss: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoundTrips {
    stretches: Vec<Stretch>,
    least_delay_micros: u32,
}

impl RoundTrips {
    /// `None` unless a probe was answered.
    pub fn new(probes: &[Probe]) -> Option<Self> {
        let mut answers = probes.iter().filter_map(|probe| probe.round_trip_micros);
        let least_delay_micros = answers.clone().min()? / 2;
        // A lost probe keeps the delay of the one before it, which for the first is the last.
        let (mut round_trip, mut ends_at_micros) = (answers.next_back()?, 0_u64);
        let stretch = |(probe, round_trip_loss): (&Probe, f64)| {
            round_trip = probe.round_trip_micros.unwrap_or(round_trip);
            ends_at_micros = ends_at_micros.saturating_add(probe.lasts_micros.max(1));
            let loss = 1.0 - libm::sqrt(1.0 - round_trip_loss.min(1.0));
            let loss = (loss * f64::from(u32::MAX)) as u32;
            Stretch { ends_at_micros, delay_micros: round_trip / 2, loss }
        };
        let stretches = probes.iter().zip(round_trip_losses(probes)).map(stretch).collect();
        Some(Self { stretches, least_delay_micros })
    }

    pub fn length_micros(&self) -> u64 {
        self.stretches.last().map_or(0, |last| last.ends_at_micros)
    }
}

/// For each probe's stretch, the chance that a round trip fails. Lost probes in a row are an outage.
/// A lone one shows only that some packets were being lost, so its loss is spread around it.
fn round_trip_losses(probes: &[Probe]) -> Vec<f64> {
    let is_lost = |index: usize| probes.get(index).is_some_and(|it| it.round_trip_micros.is_none());
    let is_outage = |index: usize| {
        let is_measured = probes[index].loss.is_some();
        is_lost(index) && (is_measured || is_lost(index + 1) || is_lost(index.wrapping_sub(1)))
    };
    let lasts = |index: usize| probes[index].lasts_micros.max(1) as f64;
    let loss = |index: usize| probes[index].loss.map_or(is_outage(index).into(), f64::from);
    let mut losses: Vec<f64> = (0..probes.len()).map(loss).collect();
    for lone in (0..probes.len()).filter(|&index| is_lost(index) && !is_outage(index)) {
        let near = lone.saturating_sub(SHARING_NEIGHBOURS)..=lone + SHARING_NEIGHBOURS;
        let sharing = near.filter(|&index| index < probes.len() && !is_outage(index));
        let chance = lasts(lone) / sharing.clone().map(lasts).sum::<f64>();
        sharing.for_each(|index| losses[index] += chance);
    }
    losses
}

impl Playing<RoundTrips> {
    /// The place in the loop, and the index of its stretch.
    fn position(&self, now_micros: u64) -> (u64, usize) {
        let within = self.elapsed_micros(now_micros) % self.recording.length_micros();
        (within, self.recording.stretches.partition_point(|it| it.ends_at_micros <= within))
    }

    pub(crate) fn least_delay(&self) -> Duration {
        Duration::from_micros(self.recording.least_delay_micros.into())
    }

    pub(crate) fn delay_micros(&self, now_micros: u64) -> u64 {
        let ((within, index), stretches) = (self.position(now_micros), &self.recording.stretches);
        let (this, next) = (stretches[index], stretches[(index + 1) % stretches.len()]);
        // Packets keep their order, so after a fall some wait behind slower ones. Hurrying as many
        // before the fall keeps the mean: they all arrive together, as when a queue drains.
        let halfway = u64::from(this.delay_micros.midpoint(next.delay_micros));
        u64::from(this.delay_micros).min((this.ends_at_micros - within).saturating_add(halfway))
    }

    pub(crate) fn loss(&self, now_micros: u64) -> f64 {
        let (_, index) = self.position(now_micros);
        f64::from(self.recording.stretches[index].loss) / f64::from(u32::MAX)
    }
}
