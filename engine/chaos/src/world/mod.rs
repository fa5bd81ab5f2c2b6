//! The simulated world: machines, the network between them, and the scenario's events.

mod agenda;
mod intruder;
mod machines;
mod paths;
mod process;
mod sockets;

use std::time::Duration;

use agenda::{Agenda, Happening};
use intruder::Intruder;
use lagstorm_link::{Fate, Loss};
use lagstorm_scenario::{Action, Scenario, Situation};
use machines::{Machine, Program};
pub(crate) use paths::Paths;
pub(crate) use sockets::Sockets;
use sockets::{Datagram, Sent};

use crate::catalog::StartNode;
use crate::checks::{Referee, References};
use crate::factory::Maker;
use crate::run::Watchers;
use crate::{GameFactory, NodeError};

const AUDIT_INTERVAL_MICROS: u64 = 1_000_000;

/// After `duration`, an audit also looks whether the run can end.
const SETTLING_AUDIT_INTERVAL_MICROS: u64 = 50_000;

pub(crate) fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

pub(crate) struct World<'a, 's, F: GameFactory> {
    scenario: &'s Scenario,
    maker: Maker<'a, F>,
    start_node: &'a StartNode<F::Game>,
    watchers: Watchers<'a>,
    machines: Vec<Machine<F::Game>>,
    references: References<F::Game>,
    referee: &'a mut Referee,
    paths: &'a mut Paths<'s>,
    sockets: Sockets,
    intruder: Intruder,
    /// The `session` events in force, in the order that they began.
    session_events: Vec<usize>,
    agenda: Agenda,
    now_micros: u64,
}

impl<'a, 's, F: GameFactory> World<'a, 's, F> {
    pub(crate) fn new(
        scenario: &'s Scenario,
        maker: Maker<'a, F>,
        start_node: &'a StartNode<F::Game>,
        referee: &'a mut Referee,
        paths: &'a mut Paths<'s>,
        watchers: Watchers<'a>,
    ) -> Self {
        Self {
            scenario,
            start_node,
            watchers,
            machines: scenario
                .peers
                .iter()
                .map(|peer| Machine::new(peer.clock_drift_ppm))
                .collect(),
            references: References::new(),
            referee,
            paths,
            sockets: Sockets::new(scenario.peers.len()),
            intruder: Intruder::new(scenario, maker.run_seed),
            maker,
            session_events: Vec::new(),
            agenda: first_agenda(scenario),
            now_micros: 0,
        }
    }

    pub(crate) fn run(mut self) -> Result<(), NodeError> {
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
                Happening::Begin(event) => self.handle_event(event, true)?,
                Happening::End(event) => self.handle_event(event, false)?,
                Happening::Heal => self.heal(),
                Happening::Start(peer) => self.start(peer)?,
                Happening::Arrival(datagram) => self.deliver(datagram),
                Happening::Junk(event) => {
                    self.intruder.send_junk(now_micros, event, &mut self.agenda);
                }
                Happening::Wake(peer) => self.wake(peer)?,
                Happening::Audit if self.audit() => {
                    self.finish();
                    return Ok(());
                }
                Happening::Audit => {}
            }
        }
    }

    /// Decides the fate of what was sent since the last call, each at its true time of sending.
    fn route_sent_datagrams(&mut self) {
        for Sent { mut datagram, from, at_micros: sent_at } in self.sockets.drain() {
            let (to, bytes) = (datagram.to, datagram.payload().len());
            let fate = self.paths.send(from, to, sent_at, bytes);
            if let Some(fate) = fate {
                self.referee.observer.note_packet([from, to], sent_at, bytes, fate);
            }
            let arrives_at = match fate {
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
                    self.referee.note_loss([from, to]);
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

    fn deliver(&mut self, mut datagram: Box<Datagram>) {
        let program = self.machines[datagram.to].program.as_ref();
        let is_accepted = self.sockets.accepts(&mut datagram);
        if let Some(tap) = self.watchers.tap {
            tap(datagram.as_delivered(self.now_micros));
        }
        let Some(program) = program.filter(|_| is_accepted) else { return };
        self.intruder.overhear(self.now_micros, &datagram, &mut self.agenda);
        if !self.sockets.deliver(datagram) {
            self.referee.lives[program.console.life].progress.overflowed_packets += 1;
            self.referee.reach_if(true, Situation::SocketBufferFull);
        }
    }

    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), NodeError> {
        if begins {
            self.referee.look_for_tender_moments();
        }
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
            Action::SocketErrors(peer) => self.sockets.set_errors(peer.index, begins),
            Action::Crash(peer) => self.stop(peer.index, false),
            Action::Leave(peer) => self.stop(peer.index, true),
            Action::Restart(peer) => self.start(peer.index)?,
            Action::Rebind(peer) => {
                self.route_sent_datagrams();
                self.sockets.rebind(peer.index);
                self.referee.handle_rebind(peer.index);
            }
            Action::Session { .. } => {
                self.session_events.retain(|&event| event != index);
                self.session_events.extend(begins.then_some(index));
                (0..self.machines.len()).try_for_each(|peer| self.update_input_delay(peer))?;
            }
            Action::Junk(_) if begins => self.agenda.add(self.now_micros, Happening::Junk(index)),
            // The intruder keeps these events' times itself.
            Action::Junk(_) | Action::ReplayPackets { .. } => {}
            _ => {
                // What is already sent meets the links as they were.
                self.route_sent_datagrams();
                if begins { self.paths.begin_event(index) } else { self.paths.end_event(index) }
            }
        }
        Ok(())
    }

    fn heal(&mut self) {
        self.route_sent_datagrams();
        self.paths.heal();
        self.sockets.heal();
        for Program { node, console, .. } in self.machines.iter_mut().flat_map(|it| &mut it.program)
        {
            self.referee.note_stats(console.life, node.stats());
            node.end_statistics();
        }
        let frozen: Vec<bool> = self.machines.iter().map(|it| it.process.is_frozen()).collect();
        self.referee.end_statistics(self.now_micros, &frozen);
        let running: Vec<usize> = self.running().map(|program| program.console.peer).collect();
        for peer in running {
            self.machines[peer].process.heal();
            self.book_wake(peer);
        }
    }

    /// All but those that have hung for good.
    fn running(&self) -> impl Iterator<Item = &Program<F::Game>> {
        let programs = self.machines.iter().flat_map(|machine| &machine.program);
        programs.filter(|program| self.referee.lives[program.console.life].is_running())
    }

    /// Gives `true` when the run is over.
    fn audit(&mut self) -> bool {
        let state_bytes = self.references.largest_state_bytes();
        for Program { node, console, .. } in self.machines.iter().flat_map(|it| &it.program) {
            self.referee.check_buffers(console.life, node.stats().buffered_bytes, state_bytes);
        }
        self.references.trim(self.referee);
        let duration_micros = micros(self.scenario.duration);
        let Some(overtime_micros) = self.now_micros.checked_sub(duration_micros) else {
            let next = (self.now_micros + AUDIT_INTERVAL_MICROS).min(duration_micros);
            self.agenda.add(next, Happening::Audit);
            (self.watchers.progress)(Duration::from_micros(next - self.now_micros));
            return false;
        };
        self.agenda.add(self.now_micros + SETTLING_AUDIT_INTERVAL_MICROS, Happening::Audit);
        let busy = self.running().find(|it| it.node.is_busy()).map(|it| it.console.life);
        self.referee.try_to_settle(Duration::from_micros(overtime_micros), busy)
    }
}

fn first_agenda(scenario: &Scenario) -> Agenda {
    let mut agenda = Agenda::default();
    for (index, peer) in scenario.peers.iter().enumerate() {
        agenda.add(micros(peer.start), Happening::Start(index));
    }
    for (index, event) in scenario.events.iter().enumerate() {
        agenda.add(micros(event.at), Happening::Begin(index));
        // An event that ends exactly with the run is ended before the figures are taken.
        let end = event.lasts.map(|lasts| event.at + lasts).filter(|&end| end <= scenario.duration);
        if let Some(end) = end {
            agenda.add(micros(end), Happening::End(index));
        }
    }
    agenda.add(micros(scenario.duration), Happening::Heal);
    agenda.add(0, Happening::Audit);
    agenda
}
