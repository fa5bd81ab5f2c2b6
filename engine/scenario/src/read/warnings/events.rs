//! Events that do nothing.

use std::ops::Range;
use std::time::Duration;

use super::Directions;
use crate::{Action, Event, LinkRule, Mode, PeerRef, Processes, Scenario, Warning};

pub(super) fn find(scenario: &Scenario, directions: &Directions) -> Vec<Warning> {
    let events = Events { scenario, directions, processes: Processes::of(scenario) };
    let warning = |event: &Event| {
        let cause = events.why_idle(event)?;
        Some(event.location.warning(format!("{} has no effect: {cause}", event.name())))
    };
    scenario.events.iter().filter_map(warning).collect()
}

struct Events<'a> {
    scenario: &'a Scenario,
    directions: &'a Directions,
    processes: Processes,
}

impl Events<'_> {
    fn why_idle(&self, event: &Event) -> Option<String> {
        let Scenario { mode, duration, tick_rate: own_rate, .. } = *self.scenario;
        let span = event.span(duration);
        let cause = match &event.action {
            _ if span.is_empty() => "it lasts no time",
            Action::Network(LinkRule { links, .. }) | Action::Cut(links)
                if self.directions.has_none_of(links) =>
            {
                Directions::UNUSED
            }
            Action::Network(rule) if self.repeats_the_links(event, rule) => {
                "its links have those settings already"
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

    fn absence(&self, peer: &PeerRef, span: &Range<Duration>) -> Option<String> {
        let is_absent = !self.processes.exists_within(peer.index, span);
        is_absent.then(|| format!("{} is not running then", peer.name))
    }

    /// Whether another event with the same kind of action is in force at some time that `event` is.
    /// `event` may then be there to undo the other.
    fn overlaps_its_like(&self, event: &Event) -> bool {
        let span = event.span(self.scenario.duration);
        self.scenario.events.iter().any(|other| {
            let theirs = other.span(self.scenario.duration);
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

    fn repeats_the_delay(&self, event: &Event) -> bool {
        let Action::Session { peer: whose, input_delay } = &event.action else { return false };
        let mut players = self.scenario.peers.iter().enumerate().filter(|(index, peer)| {
            peer.players > 0 && whose.as_ref().is_none_or(|whose| whose.index == *index)
        });
        players.all(|(_, peer)| peer.session.input_delay == *input_delay)
            && !self.overlaps_its_like(event)
    }
}
