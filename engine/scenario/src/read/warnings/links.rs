//! Link rules and settings that do nothing, or less than they seem to.

use std::time::Duration;

use lagstorm_link::Conditions;

use super::{Directions, netem};
use crate::{Action, LinkRule, LinkSettings, Links, Scenario, Warning};

/// A trace's last probe stands for about this long, so missing only that misses nothing.
const TRACE_SLACK: Duration = Duration::from_secs(1);

pub(super) fn find(scenario: &Scenario, directions: &Directions) -> Vec<Warning> {
    let mut warnings: Vec<_> =
        scenario.links.iter().filter_map(|it| rule(it, scenario, directions)).collect();
    let whole = scenario.duration;
    let rules = scenario.links.iter().map(|rule| (&rule.links, &rule.settings, whole));
    let events = scenario.events.iter().filter_map(|event| match &event.action {
        Action::Network(rule) => {
            Some((&rule.links, &rule.settings, event.upper().span(whole).end - event.at))
        }
        _ => None,
    });
    let all = [(&Links::All, &scenario.network, whole)].into_iter().chain(rules).chain(events);
    let mut bottlenecks = None;
    for (links, settings, lasts) in all.filter(|(links, ..)| !directions.has_none_of(links)) {
        warnings.extend(unplayed_trace(settings, lasts));
        warnings.extend(netem::find(settings));
        if let Some(location) = settings.location_of("queue") {
            let is_narrow =
                bottlenecks.get_or_insert_with(|| find_bottlenecks(scenario, directions));
            if !directions.picked_by(links).any(|direction| is_narrow[direction]) {
                warnings.push(location.warning("`queue` has no effect: its links have no `rate`"));
            }
        }
    }
    warnings
}

fn rule(rule: &LinkRule, scenario: &Scenario, directions: &Directions) -> Option<Warning> {
    let cause = if directions.has_none_of(&rule.links) {
        super::why_unused(scenario, &rule.links)
    } else if rule.settings.typed.0.is_empty() {
        "it has no settings"
    } else {
        return None;
    };
    Some(rule.location.warning(format!("this entry of `links` has no effect: {cause}")))
}

pub(super) fn unplayed_trace(settings: &LinkSettings, lasts: Duration) -> Option<Warning> {
    let length = settings.trace.as_ref()?.length();
    let location = settings.location_of("trace").filter(|_| length > lasts + TRACE_SLACK)?;
    let length = length.as_secs_f64();
    Some(
        location
            .warning(format!("the trace is {length:.0}s long, but only its first {lasts:?} play")),
    )
}

/// For each direction: whether it has a rate at any time.
fn find_bottlenecks(scenario: &Scenario, directions: &Directions) -> Vec<bool> {
    let mut is_narrow: Vec<bool> =
        directions.0.iter().map(|&[from, to]| has_a_rate(&scenario.conditions(from, to))).collect();
    for event in &scenario.events {
        let Action::Network(rule) = &event.action else { continue };
        let mut alone = Conditions::default();
        rule.settings.apply_to(&mut alone);
        if has_a_rate(&alone) {
            directions.picked_by(&rule.links).for_each(|direction| is_narrow[direction] = true);
        }
    }
    is_narrow
}

pub(super) fn has_a_rate(conditions: &Conditions) -> bool {
    conditions.bits_per_second.is_some()
        || conditions.traced_rate.is_some()
        || conditions.netem.as_ref().is_some_and(|netem| netem.rate.is_some())
}
