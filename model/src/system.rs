//! What a model gives to the explorer.

use std::fmt::{Debug, Display};
use std::hash::Hash;

pub(crate) const INVARIANTS: &str = "invariants";
pub(crate) const ONE_PROCESS: &str = "one-process-per-seat";
pub(crate) const OWN_INPUTS: &str = "own-inputs";
pub(crate) const AGREEMENT: &str = "agreement";
pub(crate) const NO_SPLIT: &str = "no-split";
pub(crate) const PROVEN_ADDRESS: &str = "proven-address";
pub(crate) const PROGRESS: &str = "progress";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input<E, P = u32> {
    Packet(P),
    Event(E),
}

/// Nodes that share nothing but packets. A step that panics has broken an invariant.
pub(crate) trait System: Send + Sync + 'static {
    type Node: Clone + Eq + Hash + Display + Send;
    type Packet: Clone + Eq + Hash + Display + Send;
    type Event: Copy + Eq + Hash + Debug + Send + Sync;

    fn first_nodes(&self) -> Vec<Self::Node>;

    /// How many packets can be under way at once that their senders have stopped repeating.
    fn max_stale(&self) -> usize;

    /// Whether the search goes no further from here. A finite system needs no such bound.
    fn is_at_bound(&self, _nodes: &[&Self::Node]) -> bool {
        false
    }

    /// What a node keeps sending, and to whom. Each may arrive any number of times, or never.
    fn packets(&self, node: &Self::Node) -> Vec<(usize, Self::Packet)>;

    fn receive(&self, node: &mut Self::Node, packet: &Self::Packet);

    /// Whether a stale packet can never again have any effect on its receiver.
    fn is_spent(&self, _receiver: &Self::Node, _packet: &Self::Packet) -> bool {
        false
    }

    /// The ticks and timers that are sure to come, and at which nodes.
    fn timers(&self, nodes: &[&Self::Node]) -> Vec<(usize, Self::Event)>;

    /// The faults and calls that may come or not.
    fn faults(&self, nodes: &[&Self::Node]) -> Vec<(usize, Self::Event)>;

    fn handle(&self, node: &mut Self::Node, event: Self::Event);

    /// The first safety property that does not hold.
    fn violation(&self, nodes: &[&Self::Node]) -> Option<&'static str>;

    /// What packets and timers alone must lead to, from every state.
    fn has_recovered(&self, nodes: &[&Self::Node]) -> bool;
}
