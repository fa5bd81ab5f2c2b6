//! The unusual stretches of a stream, and which of them are to be believed as spikes.

use std::ops::Range;

use super::timing::{Gauge, Timing};
use crate::Spike;
use crate::cheats::Silences;
use crate::latency::{Incident, Shape, explain};
use crate::stats::SECOND;

/// A shorter route must be seen for this long before its stream ends.
const LAST_MOMENTS: i64 = 3 * SECOND;
/// The most incidents that are kept: of any stream, and of a close one.
const MAX_INCIDENTS: [usize; 2] = [48, 1024];

#[derive(Clone, Default)]
pub(super) struct Incidents {
    /// The largest, in order.
    kept: Vec<Incident>,
    dropped: u64,
    /// How many were silences with nothing missing, and how long those were in all.
    pauses: (u64, f64),
    /// When the first began of those that `new_spikes` has yet to give.
    pub(super) unreported: Option<i64>,
    pub(super) silences: Silences,
}

impl Incidents {
    pub(super) fn add(&mut self, incident: Incident, is_close: bool) {
        self.silences.note_incident(&incident);
        if matches!(incident.shape, Shape::Stall | Shape::Silence) {
            self.pauses = (self.pauses.0 + 1, self.pauses.1 + incident.silence);
        }
        self.unreported.get_or_insert(incident.during.start);
        self.kept.push(incident);
        if self.kept.len() > MAX_INCIDENTS[usize::from(is_close)] {
            let size = |index: &usize| {
                (self.kept[*index].stays_at.is_some(), self.kept[*index].extra.abs() as u64)
            };
            self.kept.remove((0..self.kept.len()).min_by_key(size).unwrap_or(0));
            self.dropped += 1;
        }
    }
}

impl Timing {
    /// Whether its pauses are few enough to be stalls, rather than the way that it sends.
    pub(super) fn is_steady(&self) -> bool {
        let (count, length) = self.incidents.pauses;
        count <= 2
            || 30 * count <= self.arrivals
                && length < self.arrivals as f64 * self.spacing().unwrap_or(0.0)
    }

    pub(super) fn can_follow_delay(&self) -> bool {
        let has_delay = self.detector.usual().is_none_or(|usual| usual.delay.is_some());
        has_delay
            && self.gauge.is_some_and(|gauge| gauge == Gauge::Legs || !self.clock.is_drifting())
    }

    /// A real delay of several packets' time shows in more than one of them.
    fn is_damage(&self, hold: &Incident) -> bool {
        let is_long = self.spacing().is_some_and(|spacing| hold.extra > 4.0 * spacing);
        hold.packets == 1 && is_long && self.transit.steps > 0
    }

    /// Its incidents with their spikes, and how many more there were. `is_ending` ends the one under way.
    pub(super) fn spikes(
        &self,
        blind_spots: &[Range<i64>],
        is_ending: bool,
    ) -> (Vec<(Incident, Option<Spike>)>, u64) {
        let mut incidents = self.incidents.kept.clone();
        if is_ending {
            self.detector.clone().end_episode(&mut |incident| incidents.push(incident));
        }
        // Such a sender may have been waiting to resend a packet whose loss did not show.
        for stall in
            incidents.iter_mut().filter(|it| it.shape == Shape::Stall && self.may_hide_loss)
        {
            stall.shape = Shape::Silence;
        }
        let (is_steady, can_follow_delay) = (self.is_steady(), self.can_follow_delay());
        let end = self.ended_at;
        incidents.retain(|incident| {
            let is_blind = |spot: &Range<i64>| {
                spot.start < incident.during.end && incident.during.start < spot.end
            };
            match incident.shape {
                Shape::Step
                    if is_ending
                        && incident.extra < 0.0
                        && end - incident.during.start < LAST_MOMENTS =>
                {
                    false
                }
                Shape::Step | Shape::Ramp => can_follow_delay,
                _ if blind_spots.iter().any(is_blind) => false,
                Shape::Stall | Shape::Silence => is_steady,
                Shape::Hold => {
                    incident.silence > 0.0 || can_follow_delay && !self.is_damage(incident)
                }
                Shape::Outage | Shape::Crowd => true,
            }
        });
        let spikes = explain(&incidents, end);
        (
            incidents.into_iter().zip(spikes).collect(),
            if is_steady { self.incidents.dropped } else { 0 },
        )
    }
}
