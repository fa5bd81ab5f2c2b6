//! Link directions under the events that are in force, for the simulator and the proxy alike.

use std::time::Duration;

use lagstorm_link::{Conditions, Link, derive_seed};

use crate::{Action, Links, Scenario};

struct Direction {
    from: usize,
    to: usize,
    before_events: Conditions,
    link: Link,
}

/// Some of a scenario's link directions. The caller says when each event begins and ends.
pub struct Schedule<'a> {
    scenario: &'a Scenario,
    seed: u64,
    directions: Vec<Direction>,
    /// The events in force that change links, in the order that they began.
    active: Vec<usize>,
}

/// The beginning or end of an event that changes links.
#[derive(Clone, Copy)]
pub struct LinkChange {
    /// When it is due.
    pub at: Duration,
    /// The event's index in the scenario.
    pub event: usize,
    /// False if the event ends.
    pub begins: bool,
}

/// The changes to some of a scenario's links that are yet to come.
pub struct LinkChanges(Vec<LinkChange>);

impl LinkChanges {
    /// Those of the events whose links are wanted.
    pub fn of(scenario: &Scenario, are_wanted: impl Fn(&Links) -> bool) -> Self {
        let mut changes = Vec::new();
        for (index, event) in scenario.events.iter().enumerate() {
            if Schedule::links_of(&event.action).is_some_and(&are_wanted) {
                let begin = LinkChange { at: event.at, event: index, begins: true };
                let end = |lasts| LinkChange { at: event.at + lasts, begins: false, ..begin };
                changes.extend(std::iter::once(begin).chain(event.lasts.map(end)));
            }
        }
        // At one moment they keep the file's order, as they do in a run.
        changes.sort_by_key(|change| change.at);
        changes.reverse();
        Self(changes)
    }

    /// Takes the next change, if it is due by `now`.
    pub fn pop_due(&mut self, now: Duration) -> Option<LinkChange> {
        self.0.pop_if(|change| change.at <= now)
    }
}

fn apply(action: &Action, from: usize, to: usize, conditions: &mut Conditions) {
    match action {
        Action::Network(rule) if rule.links.contains(from, to) => {
            rule.settings.apply_to(conditions)
        }
        Action::Cut(links) if links.contains(from, to) => conditions.is_cut = true,
        _ => {}
    }
}

impl<'a> Schedule<'a> {
    /// One with no direction yet, and no event in force.
    pub fn new(scenario: &'a Scenario, seed: u64) -> Self {
        Self { scenario, seed, directions: Vec::new(), active: Vec::new() }
    }

    /// The links that an action changes, if it is one that changes links.
    pub fn links_of(action: &Action) -> Option<&Links> {
        match action {
            Action::Network(rule) => Some(&rule.links),
            Action::Cut(links) => Some(links),
            _ => None,
        }
    }

    /// Adds the direction between two peers, by position, and gives its place. `copy` 0 is the one
    /// that a run has. Any other has the same settings, and its own random numbers.
    pub fn add(&mut self, from: usize, to: usize, copy: usize) -> usize {
        let [sender, receiver] = [from, to].map(|peer| &self.scenario.peers[peer].name);
        let mut seed = derive_seed(derive_seed(self.seed, &format!("link/{sender}")), receiver);
        if copy > 0 {
            seed = derive_seed(seed, &format!("copy/{copy}"));
        }
        let before_events = self.scenario.conditions(from, to);
        let link = Link::new(seed, before_events.clone());
        let mut direction = Direction { from, to, before_events, link };
        if !self.active.is_empty() {
            direction.work_out(self.scenario, &self.active);
        }
        self.directions.push(direction);
        self.directions.len() - 1
    }

    /// Each direction's sender, receiver and link, in the order of their places.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize, &Link)> {
        self.directions.iter().map(|direction| (direction.from, direction.to, &direction.link))
    }

    /// The link at a place that [`add`](Self::add) gave.
    #[inline]
    pub fn link_mut(&mut self, place: usize) -> &mut Link {
        &mut self.directions[place].link
    }

    /// Makes each of `changes` that is due by `now`.
    pub fn catch_up(&mut self, changes: &mut LinkChanges, now: Duration) {
        while let Some(LinkChange { event, begins, .. }) = changes.pop_due(now) {
            if begins { self.begin_event(event) } else { self.end_event(event) }
        }
    }

    /// Puts the scenario's event with this index in force.
    pub fn begin_event(&mut self, index: usize) {
        let action = &self.scenario.events[index].action;
        self.active.push(index);
        for direction in &mut self.directions {
            let mut conditions = direction.link.conditions().clone();
            apply(action, direction.from, direction.to, &mut conditions);
            direction.link.set_conditions(conditions);
        }
    }

    /// Works the links out afresh from the other events, so that only this one's change is undone.
    pub fn end_event(&mut self, index: usize) {
        self.active.retain(|&active| active != index);
        let Some(links) = Self::links_of(&self.scenario.events[index].action) else { return };
        for direction in self.directions.iter_mut().filter(|it| links.contains(it.from, it.to)) {
            direction.work_out(self.scenario, &self.active);
        }
    }
}

impl Direction {
    fn work_out(&mut self, scenario: &Scenario, active: &[usize]) {
        let mut conditions = self.before_events.clone();
        for &event in active {
            apply(&scenario.events[event].action, self.from, self.to, &mut conditions);
        }
        self.link.set_conditions(conditions);
    }
}
