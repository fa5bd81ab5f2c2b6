//! From a stream's incidents to spikes, each with its probable cause in words.

use super::{Cause, Incident, Shape, Spike};
use crate::stats::{Beat, MILLI, SECOND, longest_chain, millis, rounded, seconds};

const LEAST_PERIOD: f64 = 0.3 * SECOND as f64;

fn ms(micros: f64) -> String {
    format!("{:.0} ms", micros.abs() / MILLI as f64)
}

/// `incidents` are in order, and the stream ends at `end`. One that only ends another gives no
/// spike, nor does a queue that only drains.
pub(crate) fn explain(incidents: &[Incident], end: i64) -> Vec<Option<Spike>> {
    let periods = periods(incidents);
    let mut spikes: Vec<Option<Spike>> = Vec::new();
    let mut lasting: Option<usize> = None;
    for (incident, period) in incidents.iter().zip(periods) {
        let (cause, evidence) = match period {
            Some((period, count)) => {
                let what = if incident.shape == Shape::Outage {
                    "lost packets"
                } else {
                    "held packets back"
                };
                let period = period / SECOND as f64;
                (
                    Cause::PeriodicInterference,
                    format!(
                        "it is one of {count} that came every {period:.2} s, and {what} for {}",
                        ms(incident.extra)
                    ),
                )
            }
            None => alone(incident),
        };
        let until = if incident.stays_at.is_some() { end } else { incident.during.end };
        let mut spike = Some(Spike {
            at_s: seconds(incident.during.start),
            duration_ms: rounded(millis((until - incident.during.start) as f64), 1),
            extra_ms: rounded(millis(incident.extra), 1),
            lost: incident.lost,
            cause,
            evidence,
        })
        .filter(|_| !(incident.shape == Shape::Ramp && incident.extra < 0.0));
        if let Some(change) = incident.stays_at {
            let earlier =
                lasting.replace(spikes.len()).map(|index| (&incidents[index], &mut spikes[index]));
            if let Some((earlier, Some(earlier_spike))) = earlier {
                earlier_spike.duration_ms =
                    rounded(millis((incident.during.start - earlier.during.start) as f64), 1);
                let first = earlier.stays_at.unwrap_or(0.0);
                spike = spike.filter(|_| (first + change).abs() > first.abs() / 3.0);
            }
        }
        spikes.push(spike);
    }
    spikes
}

/// For each, the period and length of the chain that it is in.
fn periods(incidents: &[Incident]) -> Vec<Option<(f64, usize)>> {
    let mut periods = vec![None; incidents.len()];
    // With no sequence numbers, a regular silence may be only how the sender works.
    let may_be_periodic = |&index: &usize| match &incidents[index] {
        Incident { shape: Shape::Ramp, during, .. } => during.end - during.start < SECOND,
        incident => matches!(incident.shape, Shape::Hold | Shape::Crowd | Shape::Outage),
    };
    let mut left: Vec<usize> = (0..incidents.len()).filter(may_be_periodic).collect();
    loop {
        let beat = |&index: &usize| Beat {
            at: incidents[index].during.start as f64,
            size: incidents[index].extra,
        };
        let tolerance = |period: f64| {
            (period >= LEAST_PERIOD).then(|| (period / 100.0).max(70.0 * MILLI as f64))
        };
        let Some(chain) = longest_chain(&Vec::from_iter(left.iter().map(beat)), tolerance) else {
            return periods;
        };
        chain
            .members
            .iter()
            .for_each(|&member| periods[left[member]] = Some((chain.period, chain.members.len())));
        left.retain(|&index| periods[index].is_none());
    }
}

fn alone(incident: &Incident) -> (Cause, String) {
    let (extra, lost) = (ms(incident.extra), incident.lost);
    match incident.shape {
        Shape::Ramp => {
            let load = match incident.load {
                1.25.. => format!("this stream sent {:.1} times its usual", incident.load),
                _ => "this stream sent no more than usual, so other traffic filled the path or it slowed".to_owned(),
            };
            let drops = if lost > 0 {
                format!(", and {lost} of {} packets were lost", lost + incident.packets)
            } else {
                String::new()
            };
            (
                Cause::QueueBuildUp,
                format!("the delay built up to {extra} over the usual{drops}; {load}"),
            )
        }
        Shape::Step => {
            let way = if incident.extra > 0.0 { "up" } else { "down" };
            (Cause::RouteChange, format!("the delay stepped {way} by {extra} and stayed level"))
        }
        Shape::Outage => (
            Cause::LossBurst,
            format!(
                "nothing came for {extra} more than usual, and the {lost} packets of that time never did"
            ),
        ),
        Shape::Stall if incident.silences > 1 => (
            Cause::SenderStall,
            format!(
                "nothing came {} times, for up to {extra} more than usual, yet the packets follow on",
                incident.silences
            ),
        ),
        Shape::Stall => (
            Cause::SenderStall,
            format!(
                "nothing came for {extra} more than usual, yet the packets after it were not late and follow on"
            ),
        ),
        Shape::Hold => (
            Cause::Unknown,
            format!(
                "packets were held back up to {extra} for a moment, at no steady period, as by a wireless link's retries"
            ),
        ),
        Shape::Crowd => (
            Cause::Unknown,
            format!(
                "nothing came for {extra} more than usual, and then many packets at once; with no clock, the sender's own bursts look like that too"
            ),
        ),
        Shape::Silence => (
            Cause::Unknown,
            format!(
                "nothing came for {extra} more than usual; with no sequence numbers, loss and a pause look alike"
            ),
        ),
    }
}
