//! Events that do nothing.

use std::ops::Range;
use std::time::Duration;

use lagstorm_link::Conditions;

use super::Directions;
use crate::read::events::MOMENTARY;
use crate::{
    Action, Event, LineRef, LineSettings, LinkRule, LinkSettings, Mode, PeerRef, Processes,
    Scenario, Side, Warning,
};

pub(super) fn find(scenario: &Scenario, directions: &Directions) -> Vec<Warning> {
    if scenario.events.is_empty() {
        return Vec::new();
    }
    let events =
        Events { scenario, directions, processes: Processes::of(&scenario.at_extreme(false)) };
    let warning = |event: &Event| {
        let idle = events.why_idle(event).map(|cause| format!("has no effect: {cause}"));
        let surprise = idle.or_else(|| events.surprise(event))?;
        Some(event.location.warning(format!("{} {surprise}", event.name())))
    };
    scenario.events.iter().filter_map(warning).collect()
}

/// From the earliest that it can begin to the latest that it, or a repeat, can end.
fn extent(event: &Event, duration: Duration) -> Range<Duration> {
    event.at..if event.every.is_some() { duration } else { event.upper().span(duration).end }
}

struct Events<'a> {
    scenario: &'a Scenario,
    directions: &'a Directions,
    processes: Processes,
}

impl Events<'_> {
    fn why_idle(&self, event: &Event) -> Option<String> {
        let Scenario { mode, duration, tick_rate: own_rate, .. } = *self.scenario;
        let span = extent(event, duration);
        let cause = match &event.action {
            _ if event.upper().span(duration).is_empty() => "it lasts no time",
            Action::Network(LinkRule { links, .. }) | Action::Cut(links)
                if self.directions.has_none_of(links) =>
            {
                super::why_unused(self.scenario, links)
            }
            Action::Network(rule)
                if event.upper.is_none() && self.repeats_the_links(event, rule) =>
            {
                "its links have those settings already"
            }
            Action::Line { access, settings }
                if event.upper.is_none() && self.repeats_the_line(event, access, settings) =>
            {
                "its line has those settings already"
            }
            Action::Session { .. } if mode == Mode::Authority => "a client has no `input_delay`",
            Action::Session { .. } if self.repeats_the_delay(event) => {
                "that is the input delay already"
            }
            Action::Slow { tick_rate, .. } if *tick_rate > own_rate => {
                "its `tick_rate` is above the scenario's"
            }
            Action::Freeze(peer)
            | Action::Slow { peer, .. }
            | Action::SocketErrors(peer)
            | Action::Rebind(peer)
            | Action::Session { peer: Some(peer), .. }
            | Action::ReplayPackets { peer, .. }
            | Action::Junk(peer)
            | Action::Cheat { peer, .. } => return self.absence(peer, &span),
            _ => return None,
        };
        Some(cause.to_owned())
    }

    /// How its repeats or its ramp are less than they seem.
    fn surprise(&self, event: &Event) -> Option<String> {
        let duration = self.scenario.duration;
        let longest =
            event.upper().lasts.map_or(duration - event.at, |it| it.min(duration - event.at));
        let is_lasting = !MOMENTARY.contains(&event.action.key());
        let is_unbroken = event
            .every
            .is_some_and(|_| event.lasts.is_none() || event.lasts >= event.upper().every);
        if event.every.is_some() && event.most_repeats(duration) == 1 {
            Some("never repeats: `every` is longer than the time that is left".to_owned())
        } else if is_lasting
            && is_unbroken
            && event.upper.is_none()
            && event.ramp.is_none()
            && event.action.key() != "traffic"
        {
            Some(
                "is in force without a break: give it a `for` that is shorter than `every`"
                    .to_owned(),
            )
        } else if let Some(ramp) = event.ramp.filter(|&ramp| ramp > longest) {
            Some(format!("never reaches its values: `ramp` is {ramp:?}, and it lasts {longest:?}"))
        } else {
            let key = event.ramp.and_then(|_| self.unramped_key(event))?;
            Some(format!("changes `{key}` at once: a ramp needs a number at both ends"))
        }
    }

    /// A setting that is unlimited before a ramp or after it, or is no number.
    fn unramped_key(&self, event: &Event) -> Option<&'static str> {
        let jump = |before: Conditions, settings: &LinkSettings| {
            let is_found = !self.overlaps_its_like(event);
            let jumps =
                |from: bool, to: Option<bool>| to.is_some_and(|to| to != from && (is_found || !to));
            let rate = jumps(
                before.in_plain_numbers(0).bits_per_second.is_some(),
                settings.bits_per_second.map(|it| it.is_some()),
            );
            let mtu = jumps(before.mtu.is_some(), settings.mtu.map(|it| it.is_some()));
            let pattern =
                settings.loss_pattern.as_ref().is_some_and(|it| *it != before.loss_pattern);
            let keys = [("rate", rate), ("mtu", mtu), ("loss_pattern", pattern)];
            keys.into_iter().find_map(|(key, jumps)| jumps.then_some(key))
        };
        match &event.action {
            Action::Network(rule) => {
                let [from, to] =
                    self.directions.0[self.directions.picked_by(&rule.links).next()?];
                jump(self.scenario.conditions(from, to), &rule.settings)
            }
            Action::Line { access, settings } => {
                [Side::Up, Side::Down].into_iter().find_map(|side| {
                    let [both, own] = settings.layers(side);
                    jump(
                        self.scenario.lines[access.index].settings.conditions(side),
                        &own.over(both),
                    )
                })
            }
            _ => None,
        }
    }

    fn absence(&self, peer: &PeerRef, span: &Range<Duration>) -> Option<String> {
        let is_absent = !self.processes.exists_within(peer.index, span);
        is_absent.then(|| format!("{} is not running then", peer.name))
    }

    /// Whether another event with the same kind of action is in force at some time that `event` is.
    /// `event` may then be there to undo the other.
    fn overlaps_its_like(&self, event: &Event) -> bool {
        let span = extent(event, self.scenario.duration);
        self.scenario.events.iter().any(|other| {
            let theirs = extent(other, self.scenario.duration);
            !std::ptr::eq(event, other)
                && std::mem::discriminant(&event.action) == std::mem::discriminant(&other.action)
                && theirs.start < span.end
                && span.start < theirs.end
        })
    }

    fn repeats_the_links(&self, event: &Event, rule: &LinkRule) -> bool {
        let is_unchanged = |direction: usize| {
            let [from, to] = self.directions.0[direction];
            let before = self.scenario.conditions(from, to);
            let mut after = before.clone();
            rule.settings.apply_to(&mut after);
            after == before
        };
        self.directions.picked_by(&rule.links).all(is_unchanged) && !self.overlaps_its_like(event)
    }

    fn repeats_the_line(&self, event: &Event, line: &LineRef, settings: &LineSettings) -> bool {
        let is_unchanged = |side: Side| {
            let before = self.scenario.lines[line.index].settings.conditions(side);
            let mut after = before.clone();
            settings.layers(side).into_iter().for_each(|layer| layer.apply_to(&mut after));
            after == before
        };
        [Side::Up, Side::Down].into_iter().all(is_unchanged) && !self.overlaps_its_like(event)
    }

    fn repeats_the_delay(&self, event: &Event) -> bool {
        let Action::Session { peer: whose, input_delay } = &event.action else { return false };
        let mut players = self.scenario.peers.iter().enumerate().filter(|(index, peer)| {
            peer.players > 0 && whose.as_ref().is_none_or(|whose| whose.index == *index)
        });
        players.all(|(_, peer)| peer.session.input_delay == *input_delay)
            && !self.overlaps_its_like(event)
    }
}
