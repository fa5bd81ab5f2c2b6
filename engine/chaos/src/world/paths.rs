//! Every link direction, under the events that are in force.

use lagstorm_link::{Conditions, Fate, Link, Loss, derive_seed};
use lagstorm_scenario::{Action, Links, Scenario};

use super::micros;
use crate::LinkReport;

struct Path {
    from: usize,
    to: usize,
    before_events: Conditions,
    link: Link,
}

pub(crate) struct Paths<'a> {
    scenario: &'a Scenario,
    /// Every ordered pair of peers that are not both spectators, by sender and then receiver.
    paths: Vec<Path>,
    /// For every sender and receiver, their place in `paths`.
    places: Vec<Option<u32>>,
    /// The events in force that change links, in the order that they began.
    active: Vec<usize>,
    least_delay_micros: u64,
    is_healed: bool,
}

fn links_of(action: &Action) -> Option<&Links> {
    match action {
        Action::Network(rule) => Some(&rule.links),
        Action::Cut(links) => Some(links),
        _ => None,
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

impl<'a> Paths<'a> {
    pub(crate) fn new(scenario: &'a Scenario, seed: u64) -> Self {
        let (mut paths, mut places) = (Vec::new(), Vec::new());
        for (from, sender) in scenario.peers.iter().enumerate() {
            let sender_seed = derive_seed(seed, &format!("link/{}", sender.name));
            for (to, receiver) in scenario.peers.iter().enumerate() {
                let is_linked = to != from && (sender.is_member() || receiver.is_member());
                places.push(is_linked.then_some(paths.len() as u32));
                if !is_linked {
                    continue;
                }
                let before_events = scenario.conditions(from, to);
                let link =
                    Link::new(derive_seed(sender_seed, &receiver.name), before_events.clone());
                paths.push(Path { from, to, before_events, link });
            }
        }
        let mut paths = Self {
            scenario,
            paths,
            places,
            active: Vec::new(),
            least_delay_micros: 0,
            is_healed: false,
        };
        paths.find_least_delay();
        paths
    }

    /// No datagram sent now can arrive sooner than this.
    pub(super) fn least_delay_micros(&self) -> u64 {
        self.least_delay_micros
    }

    fn find_least_delay(&mut self) {
        let delays = self.paths.iter().map(|path| path.link.conditions().least_delay());
        self.least_delay_micros = delays.min().map_or(0, micros);
    }

    pub(super) fn begin_event(&mut self, index: usize) {
        let action = &self.scenario.events[index].action;
        self.active.push(index);
        for path in &mut self.paths {
            let mut conditions = path.link.conditions().clone();
            apply(action, path.from, path.to, &mut conditions);
            path.link.set_conditions(conditions);
        }
        self.find_least_delay();
    }

    /// Works the links out afresh from the other events, so that only this one's change is undone.
    pub(super) fn end_event(&mut self, index: usize) {
        let events = &self.scenario.events;
        self.active.retain(|&active| active != index);
        let Some(links) = links_of(&events[index].action) else { return };
        for path in self.paths.iter_mut().filter(|path| links.contains(path.from, path.to)) {
            let mut conditions = path.before_events.clone();
            for &active in &self.active {
                apply(&events[active].action, path.from, path.to, &mut conditions);
            }
            path.link.set_conditions(conditions);
        }
        self.find_least_delay();
    }

    /// Makes every link perfect and empty, and stops its statistics.
    pub(super) fn heal(&mut self) {
        (self.is_healed, self.least_delay_micros) = (true, 0);
    }

    /// `None` once healed: the datagram arrives as it is sent.
    pub(super) fn send(
        &mut self,
        from: usize,
        to: usize,
        at_micros: u64,
        bytes: usize,
    ) -> Option<Fate> {
        let Some(place) = self.places[from * self.scenario.peers.len() + to] else {
            return Some(Fate::Lost(Loss::Cut));
        };
        (!self.is_healed).then(|| self.paths[place as usize].link.send(at_micros, bytes))
    }

    pub(crate) fn reports(&self) -> Vec<LinkReport> {
        let (peers, duration) = (&self.scenario.peers, micros(self.scenario.duration));
        let report = |path: &Path| {
            LinkReport::new(
                &peers[path.from].name,
                &peers[path.to].name,
                &path.link.totals(),
                duration,
            )
        };
        self.paths.iter().map(report).collect()
    }
}
