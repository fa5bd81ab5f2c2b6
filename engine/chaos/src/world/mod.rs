//! The simulated world: machines, the network between them, and the scenario's events.

mod agenda;
mod paths;
mod process;
mod sockets;

use std::time::Duration;

use agenda::{Agenda, Happening};
use lagstorm_core::Game;
use lagstorm_link::{Fate, Loss, derive_seed};
use lagstorm_scenario::{Action, Scenario, Situation};
pub(crate) use paths::Paths;
use process::Process;
use sockets::Datagram;
pub(crate) use sockets::Sockets;

use crate::catalog::StartNode;
use crate::checks::{Referee, References};
use crate::factory::{Maker, game_seed};
use crate::host::Console;
use crate::{GameFactory, Host, Node, NodeError, NodeSetup, corruption};

const AUDIT_INTERVAL_MICROS: u64 = 1_000_000;

/// After `duration`, an audit also looks whether the run can end.
const SETTLING_AUDIT_INTERVAL_MICROS: u64 = 50_000;

pub(crate) fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

struct Machine<G: Game> {
    process: Process,
    node: Box<dyn Node<G>>,
    console: Console<G>,
}

pub(crate) struct World<'a, 's, F: GameFactory> {
    scenario: &'s Scenario,
    maker: Maker<'a, F>,
    machines: Vec<Machine<F::Game>>,
    references: References<F::Game>,
    referee: &'a mut Referee,
    paths: &'a mut Paths<'s>,
    sockets: Sockets,
    agenda: Agenda,
    now_micros: u64,
}

impl<'a, 's, F: GameFactory> World<'a, 's, F> {
    pub(crate) fn new(
        scenario: &'s Scenario,
        maker: Maker<'a, F>,
        start_node: &StartNode<F::Game>,
        referee: &'a mut Referee,
        paths: &'a mut Paths<'s>,
    ) -> Result<Self, NodeError> {
        let sockets = Sockets::new(scenario.peers.len());
        let mut references = References::new(scenario, || maker.game("reference"));
        let (mut machines, mut first_player) = (Vec::new(), 0);
        for (index, peer) in scenario.peers.iter().enumerate() {
            referee.begin_wake(index);
            let seed_for =
                |what: &str| derive_seed(maker.run_seed, &format!("{what}/{}", peer.name));
            let node = start_node(&NodeSetup {
                scenario,
                peer: index,
                addresses: sockets.addresses(),
                build_id: maker.factory.build_id(),
                game_seed: game_seed(maker.run_seed),
                node_seed: seed_for("node"),
            })?;
            let mut console = Console {
                game: maker.game(&peer.name),
                player_ids: first_player..first_player + peer.players,
                players: (0..peer.players)
                    .map(|n| maker.player(peer.inputs, &peer.name, n))
                    .collect(),
                corruptions: Vec::new(),
            };
            first_player += peer.players;
            references.check_start(referee, index, &console.game.save());
            let process = Process::new(seed_for("clock"), peer.clock_drift_ppm);
            machines.push(Machine { process, node, console });
        }
        let agenda = first_agenda(scenario);
        Ok(Self {
            scenario,
            maker,
            machines,
            references,
            referee,
            paths,
            sockets,
            agenda,
            now_micros: 0,
        })
    }

    pub(crate) fn run(mut self, progress: &dyn Fn(Duration)) -> Result<(), NodeError> {
        loop {
            let first_arrival = |sent: u64| sent + self.paths.least_delay_micros();
            if self
                .sockets
                .oldest_outbound_micros()
                .map(first_arrival)
                .is_some_and(|at| at <= self.agenda.next_micros())
            {
                self.route_sent_datagrams();
            }
            let (now_micros, happening) = self.agenda.pop().expect("an audit is always to come");
            self.now_micros = now_micros;
            match happening {
                Happening::Begin(event) => self.handle_event(event, true),
                Happening::End(event) => self.handle_event(event, false),
                Happening::Heal => self.heal(),
                Happening::Start(peer) => self.start(peer),
                Happening::Arrival(datagram) => self.deliver(*datagram),
                Happening::Wake(peer) => self.wake(peer)?,
                Happening::Audit if self.audit(progress) => return Ok(()),
                Happening::Audit => {}
            }
        }
    }

    /// Decides the fate of what was sent since the last call, each at its true time of sending.
    fn route_sent_datagrams(&mut self) {
        for mut datagram in self.sockets.drain() {
            let (from, to, sent_at) =
                (datagram.label.from, datagram.to, datagram.label.sent_at_micros);
            let arrives_at = match self.paths.send(from, to, sent_at, datagram.payload().len()) {
                None => Some(sent_at),
                Some(Fate::Arrives(arrival)) => {
                    if let Some(bit) = arrival.flipped_bit {
                        datagram.flip_bit(bit);
                    }
                    if arrival.is_duplicated {
                        self.agenda
                            .add(arrival.at_micros, Happening::Arrival(datagram.clone().into()));
                    }
                    Some(arrival.at_micros)
                }
                Some(Fate::Lost(loss)) => {
                    self.referee.reach_if(loss == Loss::QueueFull, Situation::LinkQueueFull);
                    None
                }
            };
            let facts = [from as u64, to as u64, sent_at, arrives_at.unwrap_or(u64::MAX)];
            self.referee.fingerprint.add(facts, datagram.payload());
            if let Some(at_micros) = arrives_at {
                self.agenda.add(at_micros, Happening::Arrival(datagram.into()));
            }
        }
    }

    fn deliver(&mut self, datagram: Datagram) {
        let to = datagram.to;
        if !self.sockets.deliver(datagram) {
            self.referee.progress[to].overflowed_packets += 1;
            self.referee.reach_if(true, Situation::SocketBufferFull);
        }
    }

    /// Real machines do not tick in phase, so each first wakes at its own point in a tick.
    fn start(&mut self, peer: usize) {
        let stream = format!("phase/{}", self.scenario.peers[peer].name);
        let tick_micros = 1_000_000 / u64::from(self.scenario.tick_rate);
        let phase = derive_seed(self.maker.run_seed, &stream) % tick_micros;
        self.sockets.bind(peer);
        self.machines[peer].process.start(self.now_micros + phase);
        self.book_wake(peer);
    }

    fn book_wake(&mut self, peer: usize) {
        let process = &mut self.machines[peer].process;
        let next = process.next_wake(self.now_micros);
        if std::mem::replace(&mut process.booked_micros, next) != next
            && let Some(at_micros) = next
        {
            self.agenda.add(at_micros, Happening::Wake(peer));
        }
    }

    fn wake(&mut self, peer: usize) -> Result<(), NodeError> {
        let Machine { process, node, console } = &mut self.machines[peer];
        if process.booked_micros != Some(self.now_micros) {
            return Ok(());
        }
        let local_now = process.clock(self.now_micros);
        self.referee.begin_wake(peer);
        if std::mem::take(&mut process.was_frozen) {
            node.resume(local_now);
        }
        while let Some((label, from, datagram)) = self.sockets.receive(peer) {
            if label.is_intact {
                self.referee.membership.hear(peer, label.from, label.number, local_now);
            }
            node.handle_datagram(local_now, from, datagram);
        }
        let mut host = Host {
            peer,
            now_micros: self.now_micros,
            local_now,
            console,
            sockets: &mut self.sockets,
            referee: self.referee,
            references: &mut self.references,
        };
        let wanted = node.wake(local_now, &mut host)?;
        process.sleep(self.now_micros, wanted);
        self.referee.end_wake(peer);
        self.book_wake(peer);
        Ok(())
    }

    fn handle_event(&mut self, index: usize, begins: bool) {
        match &self.scenario.events[index].action {
            Action::Freeze(peer) => {
                self.machines[peer.index].process.set_freeze(begins);
                self.book_wake(peer.index);
            }
            Action::Slow { peer, tick_rate } => {
                self.machines[peer.index].process.set_slow(*tick_rate, begins);
                self.book_wake(peer.index);
            }
            Action::CorruptState(peer) => self.corrupt(peer.index),
            _ => {
                // What is already sent meets the links as they were.
                self.route_sent_datagrams();
                if begins { self.paths.begin_event(index) } else { self.paths.end_event(index) }
            }
        }
    }

    fn corrupt(&mut self, peer: usize) {
        self.referee.begin_wake(peer);
        let (console, frame) =
            (&mut self.machines[peer].console, self.referee.progress[peer].newest + 1);
        let chosen = corruption::choose(&self.maker, &console.game.save(), frame, peer);
        console.corruptions.extend(chosen);
        self.referee.handle_corruption(peer, chosen.map(|corruption| corruption.frame));
    }

    fn heal(&mut self) {
        self.route_sent_datagrams();
        self.paths.heal();
        let at_duration = self.machines.iter().map(|m| (m.node.stats(), m.process.is_frozen()));
        self.referee.end_statistics(self.now_micros, at_duration);
        for peer in self.referee.running() {
            self.machines[peer].process.heal();
            self.book_wake(peer);
        }
    }

    /// Gives `true` when the run is over.
    fn audit(&mut self, progress: &dyn Fn(Duration)) -> bool {
        for (peer, machine) in self.machines.iter().enumerate() {
            let state_bytes = self.references.largest_state_bytes();
            self.referee.check_buffers(peer, machine.node.stats().buffered_bytes, state_bytes);
        }
        let duration_micros = micros(self.scenario.duration);
        let Some(overtime_micros) = self.now_micros.checked_sub(duration_micros) else {
            let next = (self.now_micros + AUDIT_INTERVAL_MICROS).min(duration_micros);
            self.agenda.add(next, Happening::Audit);
            progress(Duration::from_micros(next - self.now_micros));
            return false;
        };
        self.agenda.add(self.now_micros + SETTLING_AUDIT_INTERVAL_MICROS, Happening::Audit);
        let busy =
            self.referee.running().into_iter().find(|&peer| self.machines[peer].node.is_busy());
        self.referee.try_to_settle(Duration::from_micros(overtime_micros), busy)
    }
}

fn first_agenda(scenario: &Scenario) -> Agenda {
    let mut agenda = Agenda::default();
    for (index, event) in scenario.events.iter().enumerate() {
        agenda.add(micros(event.at), Happening::Begin(index));
        // An event that ends exactly with the run is ended before the figures are taken.
        let end = event.lasts.map(|lasts| event.at + lasts).filter(|&end| end <= scenario.duration);
        if let Some(end) = end {
            agenda.add(micros(end), Happening::End(index));
        }
    }
    for (index, peer) in scenario.peers.iter().enumerate() {
        agenda.add(micros(peer.start), Happening::Start(index));
    }
    agenda.add(micros(scenario.duration), Happening::Heal);
    agenda.add(0, Happening::Audit);
    agenda
}
