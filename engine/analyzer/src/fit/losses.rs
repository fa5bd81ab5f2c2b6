//! The steady loss of a link: what is left when its outages have become events.

use lagstorm_scenario::draft::{Draft, Unit};

use super::{Entries, percent};
use crate::latency::{Cause, Incident, Shape};
use crate::loss::Runs;
use crate::stats::{Mean, rounded};
use crate::track::Profile;

/// With this many, outages are the link's nature and not its history.
const OUTAGES_OF_A_MODEL: usize = 8;
const LONGEST_PATTERN: f64 = 200.0;
const LEAST_SHARE: f64 = 0.000_05;

#[derive(Clone, Debug, Default)]
pub(super) struct Losses {
    is_known: bool,
    sent: u64,
    runs: Runs,
    pattern: Option<String>,
    duplicated: f64,
    /// An outage of up to this many packets is left to the model.
    longest_modelled: u64,
}

impl Losses {
    pub(super) fn of(profile: &Profile) -> Self {
        let is_random_outage = |(it, cause): &&(Incident, Option<Cause>)| {
            it.shape == Shape::Outage && *cause != Some(Cause::PeriodicInterference)
        };
        let outages: Vec<f64> = profile
            .incidents
            .iter()
            .filter(is_random_outage)
            .map(|(it, _)| it.lost as f64)
            .collect();
        let typical =
            Mean::of(outages.iter().copied()).filter(|_| outages.len() >= OUTAGES_OF_A_MODEL);
        let longest_modelled =
            typical.map_or(0, |typical| (5.0 * typical) as u64).min(Runs::COUNTED as u64);
        // A full queue drops packets in a pattern too, but only while it lasts.
        let lasts = |marks: &String| {
            share_lost(marks) * profile.sent as f64 <= 1.25 * profile.runs.lost as f64
        };
        let (pattern, runs) = (pattern(&profile.runs).filter(lasts), profile.runs.clone());
        let mut losses = Self {
            is_known: profile.sent > 0,
            sent: profile.sent,
            runs,
            pattern,
            duplicated: profile.duplicated,
            longest_modelled,
        };
        for (incident, cause) in &profile.incidents {
            if !losses.models(incident, *cause) {
                losses.sent = losses.sent.saturating_sub(incident.lost + incident.packets);
                losses.runs.remove(incident.bursts, incident.lost);
            }
        }
        losses
    }

    /// Whether the packets that an incident lost are part of the steady loss.
    pub(super) fn models(&self, incident: &Incident, cause: Option<Cause>) -> bool {
        match (incident.shape, cause) {
            (Shape::Outage, _)
                if self.pattern.as_ref().is_some_and(|it| incident.lost < it.len() as u64) =>
            {
                true
            }
            (Shape::Outage, Some(Cause::PeriodicInterference)) => false,
            (Shape::Outage, _) => incident.lost <= self.longest_modelled,
            (shape, _) => shape != Shape::Ramp,
        }
    }

    pub(super) fn is_known(&self) -> bool {
        self.is_known
    }

    fn rate(&self) -> f64 {
        self.runs.lost as f64 / self.sent.max(self.runs.lost).max(1) as f64
    }

    /// One model for all, unless some link's loss is further from it than chance would take it.
    pub(super) fn pooled(all: &[&Self]) -> Option<Self> {
        let mut pooled = Self { pattern: all[0].pattern.clone(), ..Self::default() };
        for losses in all {
            pooled.sent += losses.sent;
            pooled.runs.join(&losses.runs);
            pooled.duplicated += losses.duplicated / all.len() as f64;
        }
        let burst = pooled.runs.lost as f64 / pooled.runs.count.max(1) as f64;
        let is_near = |count: f64, expected: f64, clumping: f64| {
            (count - expected).abs() <= 2.5 * (expected * clumping).sqrt() + 1.0
        };
        let is_alike = |it: &&Self| {
            let sent = it.sent as f64;
            is_near(it.runs.lost as f64, pooled.rate() * sent, 2.0 * burst - 1.0)
                && is_near(it.runs.count as f64, pooled.rate() * sent / burst.max(1.0), 1.0)
                && is_near(it.duplicated * sent, pooled.duplicated * sent, 1.0)
                && it.pattern == pooled.pattern
        };
        all.iter().all(is_alike).then_some(pooled)
    }

    pub(super) fn keys(&self) -> Entries {
        let (mut alone, mut keys) = (self.rate(), Entries::new());
        if let Some(pattern) = &self.pattern {
            let share = share_lost(pattern);
            alone =
                Some((alone - share) / (1.0 - share)).filter(|rest| *rest > 0.002).unwrap_or(0.0);
            keys.push(("loss_pattern", Draft::Text(pattern.clone())));
        } else if let Some((lost, length)) = self.bursts() {
            let length = rounded(length, 1);
            let rate = (lost / self.sent as f64).min(length / (length + 1.0) - 0.001);
            alone = (alone - rate) / (1.0 - rate);
            keys.push((
                "burst_loss",
                Draft::map([
                    ("rate", percent(rate)),
                    ("length", Draft::Number(length, Unit::Packets)),
                ]),
            ));
        }
        let shares = [("loss", alone), ("duplicate", self.duplicated)].into_iter();
        keys.extend(
            shares
                .filter(|(_, share)| *share >= LEAST_SHARE)
                .map(|(key, share)| (key, percent(share))),
        );
        keys
    }

    /// The packets lost in bursts, and a burst's mean length.
    ///
    /// Bursts' lengths are geometric, so those of 3 or more say how many shorter ones there were. If
    /// far more lone losses were seen, the rest are independent.
    fn bursts(&self) -> Option<(f64, f64)> {
        let Runs { count, lost, .. } = self.runs;
        let all = self
            .runs
            .is_bursty(self.sent.max(lost))
            .then(|| (lost as f64, lost as f64 / count.max(1) as f64))?;
        let [ones, twos] =
            [0, 1].map(|index| self.runs.by_length.get(index).copied().unwrap_or(0) as f64);
        let (long, in_long) = (count as f64 - ones - twos, lost as f64 - ones - 2.0 * twos);
        let length = in_long / long - 2.0;
        let bursts = long / (1.0 - 1.0 / length).powi(2);
        let is_mixed =
            long >= 5.0 && length >= 2.0 && count as f64 > 1.3 * bursts + 3.0 * bursts.sqrt();
        Some(if is_mixed { ((bursts * length).min(all.0), length) } else { all })
    }
}

fn share_lost(pattern: &str) -> f64 {
    pattern.matches('x').count() as f64 / pattern.len() as f64
}

/// The places in a short period at which nearly every packet was lost.
fn pattern(runs: &Runs) -> Option<String> {
    let period = runs
        .period()
        .filter(|period| *period <= LONGEST_PATTERN && (period - period.round()).abs() < 0.02)?
        .round() as i64;
    let (first, last) = (runs.first.first()?.0, runs.first.last()?.0);
    let mut counts = vec![0; period as usize];
    let lost =
        runs.first.iter().flat_map(|&(start, length)| start..start + (length as i64).min(period));
    lost.for_each(|number| counts[(number - first).rem_euclid(period) as usize] += 1);
    let marks: String = counts
        .iter()
        .map(|&count| if 5 * count * period >= 4 * (last - first) { 'x' } else { '.' })
        .collect();
    // It ends in a loss, so that links with one pattern in two phases are alike.
    let turned = |by: usize| format!("{}{}", &marks[by..], &marks[..by]);
    (0..marks.len()).map(turned).min().filter(|marks| marks.contains('x') && marks.contains('.'))
}
