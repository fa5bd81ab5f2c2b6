//! A capture's incidents as a scenario's events, each labelled with its probable cause.

use lagstorm_link::Distribution;
use lagstorm_scenario::Named;
use lagstorm_scenario::draft::Draft;

use super::cast::Cast;
use super::links::Link;
use super::{Entries, percent, time};
use crate::latency::{Cause, Incident, Shape};
use crate::stats::Mean;

const MAX_EVENTS: usize = 4000;
const STEPS_OF_A_RAMP: usize = 4;
const STALLS_OF_A_SLOW_PEER: u32 = 4;
/// Pareto jitter holds packets back by itself, up to about this many times its amount.
const PARETO_REACH: f64 = 30.0;

/// In microseconds.
struct Event {
    at: f64,
    lasts: Option<f64>,
    size: f64,
    action: Entries,
}

pub(super) fn of(
    cast: &Cast,
    links: &[Link],
    duration: f64,
    notes: &mut Vec<String>,
) -> Vec<Draft> {
    let mut events: Vec<Event> = Vec::new();
    for (link, seen) in links.iter().filter_map(|link| Some((link, link.seen?))) {
        // A stall shows on each of its sender's links.
        let is_first = links
            .iter()
            .find(|it| it.from == link.from && it.seen.is_some())
            .is_some_and(|it| it.to == link.to);
        // If both ends log their round trips, each sees the whole of a rise in either direction.
        let logs_its_own = |it: &&Link| {
            it.seen.is_some_and(|it| it.profile.round_trip.is_some() && it.profile.leg.is_none())
        };
        let pair = links
            .iter()
            .filter(|it| [(it.from, it.to), (it.to, it.from)].contains(&(link.from, link.to)));
        let share = 1.0 / pair.filter(logs_its_own).count().max(1) as f64;
        for (incident, cause) in
            seen.profile.incidents.iter().filter(|(it, _)| is_first || it.shape != Shape::Stall)
        {
            let ended = if incident.shape == Shape::Ramp {
                Cause::QueueBuildUp
            } else {
                Cause::RouteChange
            };
            let label = Draft::Text(cause.unwrap_or(ended).name().replace('_', "-"));
            for mut event in events_of(incident, *cause, link, cast, (seen.profile.spacing, share))
            {
                // A packet's fate is fixed when it is sent, and it was seen when it came.
                event.at =
                    (event.at - cast.during.start * 1e6 - link.delays.delay - incident.shift)
                        .max(0.0);
                event.action.push(("label", label.clone()));
                events.push(event);
            }
        }
    }
    events.retain(|event| event.at + 1e5 < duration);
    if events.len() > MAX_EVENTS {
        notes.push(format!("only the largest {MAX_EVENTS} of {} events are kept", events.len()));
        events.sort_by(|a, b| b.size.total_cmp(&a.size));
        events.truncate(MAX_EVENTS);
    }
    events.sort_by(|a, b| a.at.total_cmp(&b.at));
    let draft = |Event { at, lasts, action, .. }: Event| {
        let whole = |micros: f64| time((micros / 1e3).round() * 1e3);
        Draft::map(
            [("at", whole(at))]
                .into_iter()
                .chain(lasts.map(|lasts| ("for", whole(lasts.max(1e3)))))
                .chain(action),
        )
    };
    events.into_iter().map(draft).collect()
}

fn events_of(
    incident: &Incident,
    cause: Option<Cause>,
    link: &Link,
    cast: &Cast,
    (spacing, share_of_delay): (f64, f64),
) -> Vec<Event> {
    let (start, length) =
        (incident.during.start as f64, (incident.during.end - incident.during.start) as f64);
    let event = |at, lasts, action| Event {
        at,
        lasts,
        size: lasts.map_or(f64::INFINITY, |_| incident.extra),
        action,
    };
    let slower = |extra: f64, more: Entries| {
        let delay = link.delays.delay + share_of_delay * (incident.shift + extra);
        let settings = [vec![("delay", time(delay))], more].concat();
        [link.ends(cast), vec![("network", Draft::map(settings))]].concat()
    };
    let cut = || {
        event(
            start - spacing / 2.0,
            Some(incident.silence),
            vec![("cut", Draft::map(link.ends(cast)))],
        )
    };
    let is_jitter = cause != Some(Cause::PeriodicInterference)
        && link.delays.distribution == Distribution::Pareto
        && incident.extra < PARETO_REACH * link.delays.jitter;
    let mut events = match incident.shape {
        // With no beat, nothing shows that the network held the packets back.
        Shape::Crowd if cause != Some(Cause::PeriodicInterference) => vec![cut()],
        Shape::Outage if link.losses.models(incident, cause) => Vec::new(),
        Shape::Outage | Shape::Silence => vec![cut()],
        Shape::Stall if incident.silences >= STALLS_OF_A_SLOW_PEER => {
            let rate = (f64::from(incident.silences) * 1e6 / length).round().max(1.0);
            let slow = [
                ("peer", Draft::Peer(cast.names[link.from].clone())),
                ("tick_rate", Draft::Count(rate as u64)),
            ];
            vec![event(start, Some(length), vec![("slow", Draft::map(slow))])]
        }
        Shape::Stall => vec![event(
            start - spacing / 2.0,
            Some(incident.silence + spacing / 2.0),
            vec![("freeze", Draft::Peer(cast.names[link.from].clone()))],
        )],
        Shape::Step if incident.stays_at.is_some() => {
            return vec![event(
                start,
                None,
                slower(incident.stays_at.unwrap_or(0.0), Entries::new()),
            )];
        }
        Shape::Hold if is_jitter => Vec::new(),
        Shape::Hold | Shape::Crowd | Shape::Step => vec![event(
            start,
            Some((length - incident.extra).max(1.2 * spacing)),
            slower(incident.extra, Entries::new()),
        )],
        Shape::Ramp => {
            let lost = incident.lost as f64 / (incident.lost + incident.packets) as f64;
            let loss = Vec::from_iter((lost > 0.02).then(|| ("loss", percent(lost))));
            let steps =
                incident.profile.chunks(incident.profile.len().div_ceil(STEPS_OF_A_RAMP).max(1));
            let cell = length / incident.profile.len() as f64;
            let mut at = start;
            let step = |cells: &[f32]| {
                let (lasts, extra) = (
                    cell * cells.len() as f64,
                    Mean::of(cells.iter().map(|&it| it.into())).unwrap_or(0.0),
                );
                at += lasts;
                event(at - lasts - extra / 2.0, Some(lasts), slower(extra, loss.clone()))
            };
            steps.map(step).collect()
        }
    };
    events.extend(
        incident.stays_at.map(|level| event(start + length, None, slower(level, Entries::new()))),
    );
    events
}
