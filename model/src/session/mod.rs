//! Whole matches: the engine's `Founding` and `Membership`, driven as its roles drive them.

mod faults;
mod inputs;
mod member;
mod packet;
mod peer;
mod properties;

use faults::Event;
use packet::Packet;
use peer::Peer;

use crate::seats::Seats;
use crate::system::System;

/// The most seats that a model has.
const MAX_SEATS: usize = 4;

/// A match, and the bounds on what happens to it.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub(crate) seats: usize,
    pub(crate) host: Option<usize>,
    /// If false, every founder has yet to hear of the others.
    pub(crate) has_started: bool,
    /// Two seats that never hear each other directly.
    pub(crate) severed: Option<[usize; 2]>,
    /// Each player presses this many frames, and more if a cut needs them.
    pub(crate) frames: u64,
    /// The seats whose inputs arrive frame by frame. The others' arrive all at once.
    pub(crate) lagging: &'static [usize],
    /// How often, in all, a process dies and another takes its place.
    pub(crate) restarts: u8,
    /// How often a process dies for good.
    pub(crate) crashes: u8,
    /// The seats whose processes can die.
    pub(crate) mortal: &'static [usize],
    /// How often a timer runs out on a process that is alive.
    pub(crate) false_timeouts: u8,
    /// How often a joiner is admitted without the word of a member that is alive.
    pub(crate) false_silences: u8,
    /// Whether a process that has gone may have said goodbye.
    pub(crate) has_goodbyes: bool,
    /// The calls that games may make, each once: the caller, a seat, and whether to close it.
    pub(crate) votes: &'static [(usize, usize, bool)],
    pub(crate) stale_packets: usize,
    /// Whether several packets can arrive between two ticks. If not, a tick follows each.
    pub(crate) has_bursts: bool,
}

impl Match {
    fn all_seats(&self) -> Seats {
        Seats::first(self.seats)
    }

    /// The seats that this one never hears directly.
    fn severed_from(&self, seat: usize) -> Seats {
        let ends = self.severed.filter(|ends| ends.contains(&seat));
        ends.into_iter().flatten().collect::<Seats>().without(seat)
    }
}

impl System for Match {
    type Node = Peer;
    type Packet = Packet;
    type Event = Event;

    fn first_nodes(&self) -> Vec<Peer> {
        let mut peers: Vec<_> = (0..self.seats).map(|seat| Peer::first(self, seat)).collect();
        // In a match that has started, all have heard each other, but no lagging input has come.
        for _ in 0..if self.has_started { 3 } else { 0 } {
            for (to, packet) in peers.iter().flat_map(|it| it.packets(self)).collect::<Vec<_>>() {
                peers[to].receive(self, &packet.through(self, 0));
                peers[to].tick(self);
            }
        }
        peers
    }

    fn max_stale(&self) -> usize {
        self.stale_packets
    }

    fn packets(&self, peer: &Peer) -> Vec<(usize, Packet)> {
        let mut all = Vec::new();
        for (to, packet) in peer.packets(self) {
            all.extend((0..self.frames).map(|frame| (to, packet.through(self, frame))));
            all.push((to, packet));
        }
        all
    }

    fn receive(&self, peer: &mut Peer, packet: &Packet) {
        peer.receive(self, packet);
        peer.check_invariants();
        if !peer.is_between_ticks {
            self.handle(peer, Event::Tick);
        }
    }

    fn is_spent(&self, receiver: &Peer, packet: &Packet) -> bool {
        // A link that has been displaced is not established again unless its process is alive.
        let is_displaced = receiver.links[usize::from(packet.from.seat)] > Some(packet.from);
        receiver.is_gone() || is_displaced || packet.to.is_some_and(|it| it < receiver.process)
    }

    fn timers(&self, peers: &[&Peer]) -> Vec<(usize, Event)> {
        faults::timers(peers)
    }

    fn faults(&self, peers: &[&Peer]) -> Vec<(usize, Event)> {
        faults::faults(self, peers)
    }

    fn handle(&self, peer: &mut Peer, event: Event) {
        faults::handle(self, peer, event);
        if event != Event::Pause {
            peer.tick(self);
        }
        peer.check_invariants();
    }

    fn violation(&self, peers: &[&Peer]) -> Option<&'static str> {
        properties::violation(peers)
    }

    fn has_recovered(&self, peers: &[&Peer]) -> bool {
        properties::has_recovered(self, peers)
    }
}
