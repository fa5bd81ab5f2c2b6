//! The netcode under test, as the simulated world sees it.

use std::net::SocketAddr;

use lagstorm_core::{Game, PeerId, Time};
use lagstorm_scenario::{InputDelay, Scenario};

use crate::play::Host;
use crate::report::NodeStats;

/// Why a node cannot go on. It fails the run.
pub type NodeError = Box<dyn std::error::Error>;

/// The netcode of one simulated process: datagrams and time in, datagrams out. A restart makes a
/// new one.
///
/// Each time the machine's process wakes, the node is given what waits in its socket, and then
/// [`wake`](Self::wake) is called. Times are on the machine's own clock, which has its own origin
/// and may drift.
pub trait Node<G: Game> {
    /// Takes a datagram.
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, datagram: &[u8]);

    /// Does what is due, and says when to wake next. The game, the players and the socket are all
    /// reached through `host`.
    ///
    /// # Errors
    /// If the node cannot go on.
    fn wake(&mut self, now: Time, host: &mut Host<'_, G>) -> Result<Time, NodeError>;

    /// Called before the first wake after a freeze, whose time is not to be made up. A process that
    /// is only slow gets no such call.
    fn resume(&mut self, now: Time) {
        let _ = now;
    }

    /// Says goodbye through `host`. The process is gone as soon as this returns.
    fn leave(&mut self, now: Time, host: &mut Host<'_, G>) {
        let _ = (now, host);
    }

    /// Called at the scenario's `duration`. The links are perfect from then on, so what it measures
    /// of them later is not of the scenario's network.
    fn end_statistics(&mut self) {}

    /// Called when the run is over, so that it can end its replay.
    fn finish(&mut self, host: &mut Host<'_, G>) {
        let _ = host;
    }

    /// Changes the input delay, from the next press on.
    ///
    /// # Errors
    /// If the node cannot.
    fn set_input_delay(&mut self, delay: InputDelay) -> Result<(), NodeError> {
        let _ = delay;
        Err("this netcode cannot change its input delay in play".into())
    }

    /// Does this node's part in putting `peer` out of the match, or in reopening its seat.
    ///
    /// # Errors
    /// If the node cannot.
    fn set_expelled(&mut self, peer: PeerId, is_expelled: bool) -> Result<(), NodeError> {
        let _ = (peer, is_expelled);
        Err("this netcode cannot expel a player".into())
    }

    /// What only the node can count.
    fn stats(&self) -> NodeStats {
        NodeStats::default()
    }

    /// How many datagrams it has refused, if it promises to refuse every one that is damaged, a
    /// stranger's, or a copy of one that it has taken. It is asked after each datagram.
    fn refused_datagrams(&self) -> Option<u64> {
        None
    }

    /// Whether the run should wait for it before ending, as for a dump that is on its way.
    fn is_busy(&self) -> bool {
        false
    }
}

/// What a [`Node`] starts from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeSetup<'a> {
    /// The scenario.
    pub scenario: &'a Scenario,
    /// This machine's position among the scenario's peers.
    pub peer: usize,
    /// Every peer's address as it is now, in the same order.
    pub addresses: &'a [SocketAddr],
    /// The game's build id.
    pub build_id: &'a str,
    /// The seed that the game was made with, which is the same on every peer.
    pub game_seed: u64,
    /// For the node's own randomness; different in every process.
    pub node_seed: u64,
    /// Whether a replay is wanted, through [`Host::write_replay`]. It must not change the run.
    pub records_replay: bool,
    /// Whether its keys are wanted, through [`Host::write_key_log`]. That must not change it either.
    pub logs_keys: bool,
}
