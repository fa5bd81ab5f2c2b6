//! Link directions under the events that are in force, for the simulator and the proxy alike.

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
