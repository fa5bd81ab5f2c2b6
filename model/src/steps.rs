//! Numbers each node state and packet, and runs each step of a node only once.
//!
//! A few thousand node states combine into millions of system states, so most steps are look-ups.

use std::panic::{AssertUnwindSafe, catch_unwind};

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use crate::system::{INVARIANTS, Input, PROGRESS, System};

const MAX_NODES: usize = 4;

/// A recovery that takes more steps than this is taken to go round in circles.
const MAX_RECOVERY_STEPS: usize = 500;

/// Stands for a node whose step panicked.
const BROKEN: u32 = u32::MAX;

#[allow(clippy::disallowed_types, reason = "its seed is fixed, and it is never iterated")]
type Cache<K, V> = std::collections::HashMap<K, V, FixedState>;

/// The number of each node's state.
pub(crate) type Nodes = [u32; MAX_NODES];

/// A packet's receiver, and its number.
pub(crate) type Sent = (u8, u32);

pub(crate) struct Steps<S: System> {
    pub(crate) system: S,
    count: usize,
    states: IndexSet<S::Node, FixedState>,
    packets: IndexSet<S::Packet, FixedState>,
    /// By node state.
    sent: Vec<Vec<Sent>>,
    results: Cache<(u32, Input<S::Event>), u32>,
    violations: Cache<Nodes, Option<&'static str>>,
    recoveries: Cache<Nodes, bool>,
}

impl<S: System> Steps<S> {
    /// Also gives the first state.
    pub(crate) fn new(system: S) -> (Self, Nodes) {
        let first = system.first_nodes();
        let mut steps = Self {
            system,
            count: first.len(),
            states: IndexSet::default(),
            packets: IndexSet::default(),
            sent: Vec::new(),
            results: Cache::default(),
            violations: Cache::default(),
            recoveries: Cache::default(),
        };
        let mut nodes = Nodes::default();
        for (index, node) in first.into_iter().enumerate() {
            nodes[index] = steps.number(node);
        }
        (steps, nodes)
    }

    fn number(&mut self, node: S::Node) -> u32 {
        let (number, is_new) = self.states.insert_full(node);
        if is_new {
            let mut sent = Vec::new();
            for (to, packet) in self.system.packets(&self.states[number]) {
                sent.push((to as u8, self.packets.insert_full(packet).0 as u32));
            }
            sent.dedup();
            self.sent.push(sent);
        }
        number as u32
    }

    fn nodes(&self, nodes: Nodes) -> Vec<&S::Node> {
        nodes[..self.count].iter().map(|&it| &self.states[it as usize]).collect()
    }

    pub(crate) fn sent_by(&self, node: u32) -> &[Sent] {
        self.sent.get(node as usize).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_spent(&self, nodes: Nodes, (to, packet): Sent) -> bool {
        let receiver = self.states.get_index(nodes[usize::from(to)] as usize);
        receiver.is_none_or(|it| self.system.is_spent(it, &self.packets[packet as usize]))
    }

    /// The packets that are being sent, and then the timers.
    pub(crate) fn fair_inputs(&self, nodes: Nodes) -> Vec<(usize, Input<S::Event>)> {
        let sent = nodes[..self.count].iter().flat_map(|&node| self.sent_by(node));
        let timers = self.system.timers(&self.nodes(nodes)).into_iter();
        sent.map(|&(to, packet)| (to.into(), Input::Packet(packet)))
            .chain(timers.map(|(at, event)| (at, Input::Event(event))))
            .collect()
    }

    pub(crate) fn is_at_bound(&self, nodes: Nodes) -> bool {
        self.system.is_at_bound(&self.nodes(nodes))
    }

    pub(crate) fn faults(&self, nodes: Nodes) -> Vec<(usize, S::Event)> {
        self.system.faults(&self.nodes(nodes))
    }

    pub(crate) fn step(&mut self, mut nodes: Nodes, at: usize, input: Input<S::Event>) -> Nodes {
        let key = (nodes[at], input);
        nodes[at] = self.results.get(&key).copied().unwrap_or_else(|| {
            let mut node = self.states[key.0 as usize].clone();
            let outcome = catch_unwind(AssertUnwindSafe(|| match input {
                Input::Packet(it) => self.system.receive(&mut node, &self.packets[it as usize]),
                Input::Event(event) => self.system.handle(&mut node, event),
            }));
            let result = outcome.map_or(BROKEN, |()| self.number(node));
            self.results.insert(key, result);
            result
        });
        nodes
    }

    /// The first property that does not hold.
    pub(crate) fn violation(&mut self, nodes: Nodes) -> Option<&'static str> {
        self.violations.get(&nodes).copied().unwrap_or_else(|| {
            let found = self.safety_violation(nodes);
            let found = found.or_else(|| (!self.recovers(nodes)).then_some(PROGRESS));
            self.violations.insert(nodes, found);
            found
        })
    }

    fn safety_violation(&self, nodes: Nodes) -> Option<&'static str> {
        if nodes.contains(&BROKEN) {
            return Some(INVARIANTS);
        }
        self.system.violation(&self.nodes(nodes))
    }

    /// Takes the first fair input that changes anything, again and again. A recovery that runs into
    /// an unsafe state is left for the search to report under that property's name.
    fn recovers(&mut self, mut nodes: Nodes) -> bool {
        let mut path = Vec::new();
        let recovers = loop {
            if let Some(&known) = self.recoveries.get(&nodes) {
                break known;
            }
            path.push(nodes);
            if nodes.contains(&BROKEN) || self.system.has_recovered(&self.nodes(nodes)) {
                break true;
            }
            // The search would not follow it past the bound.
            let may_go_on = path.len() < MAX_RECOVERY_STEPS && !self.is_at_bound(nodes);
            match self.fair_step(nodes).filter(|_| may_go_on) {
                Some((.., next)) => nodes = next,
                None => break false,
            }
        };
        let recovers = recovers || path.iter().any(|&it| self.safety_violation(it).is_some());
        self.recoveries.extend(path.into_iter().map(|nodes| (nodes, recovers)));
        recovers
    }

    pub(crate) fn fair_step(&mut self, nodes: Nodes) -> Option<(usize, Input<S::Event>, Nodes)> {
        let inputs = self.fair_inputs(nodes).into_iter();
        inputs.map(|(at, input)| (at, input, self.step(nodes, at, input))).find(|it| it.2 != nodes)
    }

    /// One line of a counterexample: an input, and the state that it left its node in.
    pub(crate) fn describe(&self, at: usize, input: Input<S::Event>, after: Nodes) -> String {
        let input = match input {
            Input::Packet(packet) => self.packets[packet as usize].to_string(),
            Input::Event(event) => format!("{event:?}"),
        };
        let node = self.states.get_index(after[at] as usize);
        format!("{input} -> {}", node.map_or("a panic".to_owned(), ToString::to_string))
    }
}
