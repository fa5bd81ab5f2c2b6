//! Link settings that later ones replace on every link that they are for.

use std::time::Duration;

use super::Directions;
use crate::trace::Recording;
use crate::{Action, LinkSettings, Links, Scenario, Warning};

/// A set of the things that link settings decide, one bit for each.
type Aspects = u16;

const DELAY: Aspects = 1;
const JITTER: Aspects = 1 << 1;
const LOSS: Aspects = 1 << 2;
const BURST_LOSS: Aspects = 1 << 3;
const LOSS_PATTERN: Aspects = 1 << 4;
const REORDER: Aspects = 1 << 5;
const DUPLICATE: Aspects = 1 << 6;
const CORRUPT: Aspects = 1 << 7;
const RATE: Aspects = 1 << 8;
const QUEUE: Aspects = 1 << 9;
const MTU: Aspects = 1 << 10;
const SLOT: Aspects = 1 << 11;

pub(super) fn find(scenario: &Scenario, directions: &Directions) -> Vec<Warning> {
    let rules = scenario.links.iter().map(|rule| (&rule.links, &rule.settings));
    let lasting = scenario.events.iter().filter_map(|event| match &event.action {
        Action::Network(rule)
            if event.span(scenario.duration) == (Duration::ZERO..scenario.duration)
                && event.is_plain()
                && event.ramp.is_none() =>
        {
            Some((&rule.links, &rule.settings))
        }
        _ => None,
    });
    let layers = [(&Links::All, &scenario.network)].into_iter().chain(rules).chain(lasting);
    let (mut decided, mut warnings) = (vec![0; directions.0.len()], Vec::new());
    for (links, settings) in layers.rev() {
        let (mut is_used, mut open, own) = (false, 0, replaced_by(settings));
        for direction in directions.picked_by(links) {
            (is_used, open) = (true, open | !decided[direction]);
            decided[direction] |= own;
        }
        if is_used {
            warnings.extend(overridden(settings, open, "later settings override it on every link"));
        }
    }
    let of_events = scenario.events.iter().filter_map(|event| match &event.action {
        Action::Line { settings, .. } => Some(&**settings),
        _ => None,
    });
    for line in scenario.lines.iter().map(|line| &line.settings).chain(of_events) {
        let open = !(replaced_by(&line.up) & replaced_by(&line.down));
        warnings.extend(overridden(&line.both, open, "`up` and `down` both override it"));
    }
    warnings
}

/// A warning for each key that decides none of what is `open`.
fn overridden(
    settings: &LinkSettings,
    open: Aspects,
    cause: &str,
) -> impl Iterator<Item = Warning> {
    settings.typed.0.iter().filter_map(move |(key, location)| {
        let aspects = of_key(key, settings);
        let is_idle = aspects != 0 && aspects & open == 0;
        is_idle.then(|| location.warning(format!("`{key}` has no effect: {cause}")))
    })
}

/// All that `settings` takes over from outer places.
fn replaced_by(settings: &LinkSettings) -> Aspects {
    let by_trace = settings.trace.as_deref().map(LinkSettings::replaced_by_trace);
    of_plain_keys(settings) | of_key("netem", settings) | by_trace.as_ref().map_or(0, of_plain_keys)
}

fn of_plain_keys(it: &LinkSettings) -> Aspects {
    let given = [
        (DELAY, it.delay.is_some()),
        (JITTER, it.jitter.is_some()),
        (LOSS, it.loss.is_some()),
        (BURST_LOSS, it.burst_loss.is_some()),
        (LOSS_PATTERN, it.loss_pattern.is_some()),
        (REORDER, it.reorder.is_some()),
        (DUPLICATE, it.duplicate.is_some()),
        (CORRUPT, it.corrupt.is_some()),
        (RATE, it.bits_per_second.is_some()),
        (QUEUE, it.queue.is_some()),
        (MTU, it.mtu.is_some()),
    ];
    given.into_iter().filter(|(_, is_given)| *is_given).map(|(aspect, _)| aspect).sum()
}

/// What one key of `settings` is there to decide.
fn of_key(key: &str, settings: &LinkSettings) -> Aspects {
    match key {
        "ping" | "delay" => DELAY,
        "jitter" => JITTER,
        "loss" => LOSS,
        "burst_loss" => BURST_LOSS,
        "loss_pattern" => LOSS_PATTERN,
        "reorder" => REORDER,
        "duplicate" => DUPLICATE,
        "corrupt" => CORRUPT,
        "rate" => RATE,
        "queue" => QUEUE,
        "mtu" => MTU,
        "preset" => DELAY | JITTER | LOSS | RATE | QUEUE,
        "netem" => settings.netem.as_deref().map_or(0, |netem| {
            of_plain_keys(&LinkSettings::replaced_by_netem(netem))
                | netem.parts.limit.map_or(0, |_| QUEUE)
                | netem.parts.slot.map_or(0, |_| SLOT)
        }),
        "trace" => settings.trace.as_deref().map_or(0, |trace| match trace.recording {
            Recording::RoundTrips { lost: 0, .. } => DELAY,
            Recording::RoundTrips { .. } => DELAY | LOSS,
            Recording::Deliveries(_) => RATE,
        }),
        other => unreachable!("`{other}` is not a link setting"),
    }
}
