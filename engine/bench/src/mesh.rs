//! A full mesh of any engine's peers, on one thread.

use std::cell::RefCell;
use std::rc::Rc;

use crate::wire::{Port, Wire};
use crate::workload::{Player, Simulation};

/// Every engine's handshake is over, and its buffers are as large as they get, by this frame.
const WARM_UP_FRAMES: u64 = 4096;

/// One peer's session with some engine.
pub trait Netcode {
    /// The session of peer `me`, with the workload's settings.
    fn start(me: usize, peers: usize, port: Port) -> Self;

    /// Reads what has come, plays a frame if the match has begun, and sends.
    ///
    /// # Panics
    /// If the engine reports an error, a desync or a lost peer.
    fn tick(&mut self, player: &mut Player, simulation: &mut Simulation);
}

/// What a stretch of play took, for each peer and frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Work {
    /// How often a state was loaded.
    pub rollbacks: f64,
    /// How many frames were simulated, first simulations included.
    pub steps: f64,
    /// What was sent, with IP and UDP headers.
    pub wire_bytes: f64,
}

struct Peer<N> {
    session: N,
    player: Player,
    simulation: Simulation,
}

/// A match that is under way.
pub struct Mesh<N> {
    wire: Rc<RefCell<Wire>>,
    peers: Vec<Peer<N>>,
}

impl<N: Netcode> Mesh<N> {
    /// Shakes hands and warms up.
    ///
    /// # Panics
    /// If the match does not get going.
    pub fn start(count: usize) -> Self {
        let wire = Rc::new(RefCell::new(Wire::new(count)));
        let peer = |owner: usize| Peer {
            session: N::start(owner, count, Port { wire: Rc::clone(&wire), owner }),
            player: Player::new(owner),
            simulation: Simulation::default(),
        };
        let mut mesh = Self { peers: (0..count).map(peer).collect(), wire };
        while mesh.peers[0].simulation.frame() < WARM_UP_FRAMES {
            assert!(mesh.wire.borrow().tick < 2 * WARM_UP_FRAMES as usize, "the match is stuck");
            mesh.tick();
        }
        mesh
    }

    fn tick(&mut self) {
        for Peer { session, player, simulation } in &mut self.peers {
            session.tick(player, simulation);
        }
        self.wire.borrow_mut().tick += 1;
    }

    fn totals(&self) -> [u64; 4] {
        let sum = |count: fn(&Simulation) -> u64| {
            self.peers.iter().map(|peer| count(&peer.simulation)).sum()
        };
        let bytes = self.wire.borrow().bytes_sent;
        [sum(Simulation::frame), sum(|it| it.rollbacks), sum(Simulation::steps), bytes]
    }

    /// Has every peer play `frames` more.
    ///
    /// # Panics
    /// If one stalls, as it would then do less than the workload asks.
    pub fn play(&mut self, frames: u64) -> Work {
        let before = self.totals();
        (0..frames).for_each(|_| self.tick());
        let after = self.totals();
        let [played, rollbacks, steps, bytes] = std::array::from_fn(|at| after[at] - before[at]);
        assert_eq!(played, frames * self.peers.len() as u64, "a peer stalled");
        let each = |total: u64| total as f64 / played as f64;
        Work { rollbacks: each(rollbacks), steps: each(steps), wire_bytes: each(bytes) }
    }
}
