//! Puts a system's nodes on a network that loses, repeats and reorders, and has stateright search it.

use std::fmt;
use std::sync::{Mutex, MutexGuard};

use stateright::{Checker, HasDiscoveries, Property};

use crate::steps::{Nodes, Sent, Steps};
use crate::system::{Input, PROGRESS, System};

const MAX_STALE: usize = 2;

/// How much of a failed recovery is shown.
const SHOWN_RECOVERY_STEPS: usize = 40;

/// What a search found.
pub struct Outcome {
    /// How many different states it reached.
    pub states: usize,
    /// The most steps that any of them is from the first.
    pub depth: usize,
    /// With none, the search was exhaustive.
    pub counterexample: Option<Counterexample>,
}

/// A shortest way to break a property.
pub struct Counterexample {
    property: &'static str,
    /// Each input, and the state that it left its node in.
    steps: Vec<String>,
    /// If the property is progress, what packets and timers went on to do.
    recovery: Vec<String>,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} in {} steps:", self.property, self.steps.len())?;
        self.steps.iter().try_for_each(|step| writeln!(f, "    {step}"))?;
        self.recovery.iter().try_for_each(|step| writeln!(f, "    and then: {step}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct State {
    nodes: Nodes,
    /// Packets under way that their senders no longer repeat. They are sorted, so free places are first.
    stale: [Option<Sent>; MAX_STALE],
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Action<E> {
    at: usize,
    input: Input<E>,
    next: State,
}

struct Network<S: System> {
    steps: Mutex<Steps<S>>,
    first: Nodes,
}

impl<S: System> Network<S> {
    fn steps(&self) -> MutexGuard<'_, Steps<S>> {
        self.steps.lock().expect("a node's panic is caught")
    }
}

impl<S: System> stateright::Model for Network<S> {
    type State = State;
    type Action = Action<S::Event>;

    fn init_states(&self) -> Vec<State> {
        vec![State { nodes: self.first, stale: [None; MAX_STALE] }]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Self::Action>) {
        let mut steps = self.steps();
        if steps.violation(state.nodes).is_some() || steps.is_at_bound(state.nodes) {
            return;
        }
        let faults = steps.faults(state.nodes).into_iter().map(|(at, it)| (at, Input::Event(it)));
        for (at, input) in steps.fair_inputs(state.nodes).into_iter().chain(faults) {
            add_actions(&mut steps, *state, at, input, actions);
        }
        for (place, sent) in state.stale.into_iter().enumerate() {
            let Some((to, packet)) = sent else { continue };
            let mut rest = *state;
            rest.stale[place] = None;
            add_actions(&mut steps, rest, to.into(), Input::Packet(packet), actions);
        }
    }

    fn next_state(&self, _: &State, action: Self::Action) -> Option<State> {
        Some(action.next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let holds = |it: &Self, state: &State| it.steps().violation(state.nodes).is_none();
        vec![Property::always("every property", holds)]
    }
}

/// Adds a step, if it changes its node. Of the packets that the node then stops sending, any may
/// still be under way. To make room for them, any stale packet may be lost.
fn add_actions<S: System>(
    steps: &mut Steps<S>,
    state: State,
    at: usize,
    input: Input<S::Event>,
    actions: &mut Vec<Action<S::Event>>,
) {
    let nodes = steps.step(state.nodes, at, input);
    if nodes == state.nodes {
        return;
    }
    let mut stale = state.stale.map(|it| it.filter(|&it| !steps.is_spent(nodes, it)));
    stale.sort_unstable();
    let first = actions.len();
    actions.push(Action { at, input, next: State { nodes, stale } });
    let places = MAX_STALE - steps.system.max_stale()..MAX_STALE;
    for &sent in steps.sent_by(state.nodes[at]) {
        if places.is_empty() || steps.sent_by(nodes[at]).contains(&sent) {
            continue;
        }
        for index in first..actions.len() {
            for place in places.clone() {
                let mut action = actions[index];
                action.next.stale[place] = Some(sent).filter(|&it| !steps.is_spent(nodes, it));
                action.next.stale.sort_unstable();
                if !actions[first..].contains(&action) {
                    actions.push(action);
                }
            }
        }
    }
}

/// Searches breadth first, until every state has been seen or a property fails.
pub(crate) fn explore<S: System>(system: S) -> Outcome {
    let (steps, first) = Steps::new(system);
    let network = Network { steps: Mutex::new(steps), first };
    let checker = stateright::Model::checker(network).finish_when(HasDiscoveries::Any);
    let checker = checker.spawn_bfs().join();
    let counterexample = checker.discoveries().into_values().next().map(|path| {
        let (mut nodes, mut steps) = (path.last_state().nodes, checker.model().steps());
        let property = steps.violation(nodes).expect("the path ends in a violation");
        let describe = |it: &Action<_>| steps.describe(it.at, it.input, it.next.nodes);
        let taken = path.into_actions().iter().map(describe).collect();
        let recovery = std::iter::from_fn(|| {
            let (at, input, next) = steps.fair_step(nodes)?;
            nodes = next;
            Some(steps.describe(at, input, next))
        });
        let recovery =
            recovery.take(if property == PROGRESS { SHOWN_RECOVERY_STEPS } else { 0 }).collect();
        Counterexample { property, steps: taken, recovery }
    });
    Outcome { states: checker.unique_state_count(), depth: checker.max_depth() - 1, counterexample }
}
