//! The simulated world: machines, the network between them, and the scenario's events.

mod agenda;
mod cast;
mod cheaters;
mod fates;
mod health;
mod intruder;
mod machines;
mod paths;
mod process;
mod sockets;

use std::ops::Range;
use std::time::Duration;

use agenda::{Agenda, Happening};
pub(crate) use cast::{Birth, Cast, Turn};
use cheaters::Cheaters;
pub(crate) use health::{Health, Latency};
use intruder::Intruder;
use lagstorm_link::{Fate, Loss};
use lagstorm_scenario::{Action, Event, Scenario, Situation};
pub(crate) use paths::Paths;
use process::Process;
use sockets::Sent;
pub(crate) use sockets::{Datagram, Label, Sockets, Stamp};

use crate::NodeError;
use crate::replays::Tapped;
use crate::run::Watchers;

const AUDIT_INTERVAL_MICROS: u64 = 1_000_000;

/// After `duration`, an audit also looks whether the run can end.
const SETTLING_AUDIT_INTERVAL_MICROS: u64 = 50_000;

pub(crate) fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

/// While a lasting event is in force.
fn span_micros(scenario: &Scenario, event: &Event) -> Range<u64> {
    let end = event.lasts.map_or(scenario.duration, |lasts| event.at + lasts);
    micros(event.at)..micros(end.min(scenario.duration))
}

pub(crate) struct World<'a, 's> {
    scenario: &'s Scenario,
    seed: u64,
    cast: &'a mut dyn Cast,
    watchers: Watchers<'a>,
    processes: Vec<Process>,
    paths: &'a mut Paths<'s>,
    sockets: Sockets,
    intruder: Intruder,
    cheaters: Cheaters,
    agenda: Agenda,
    now_micros: u64,
    audited_at_micros: u64,
}

impl<'a, 's> World<'a, 's> {
    pub(crate) fn new(
        scenario: &'s Scenario,
        seed: u64,
        cast: &'a mut dyn Cast,
        paths: &'a mut Paths<'s>,
        watchers: Watchers<'a>,
    ) -> Self {
        Self {
            scenario,
            seed,
            cast,
            watchers,
            processes: scenario.peers.iter().map(|it| Process::new(it.clock_drift_ppm)).collect(),
            paths,
            sockets: Sockets::new(scenario.peers.len(), scenario.server(), watchers.tap.is_some()),
            intruder: Intruder::new(scenario, seed),
            cheaters: Cheaters::new(scenario),
            agenda: first_agenda(scenario),
            now_micros: 0,
            audited_at_micros: 0,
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
                && !self.can_leave_unrouted()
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
                    for peer in 0..self.processes.len() {
                        let (cast, turn) = self.turn(peer);
                        cast.finish(turn);
                    }
                    return Ok(());
                }
                Happening::Audit => {}
            }
        }
    }

    /// Clients send only to their server, so nothing that they send matters to another's wake. With
    /// no delay to look ahead by, each would otherwise cost a visit to every host.
    fn can_leave_unrouted(&self) -> bool {
        self.scenario.server().is_some_and(|server| {
            !self.sockets.has_outbound(server)
                && matches!(self.agenda.next(), Some(&Happening::Wake(peer)) if peer != server)
        })
    }

    /// Decides the fate of what was sent since the last call, each at its true time of sending.
    fn route_sent_datagrams(&mut self) {
        if let Some(tap) = self.watchers.tap.filter(|_| !self.sockets.key_log.is_empty()) {
            tap(Tapped::KeyLog(&std::mem::take(&mut self.sockets.key_log)));
        }
        for mut sent in self.sockets.drain() {
            let leaves_at = self.cheaters.meddle(&mut sent);
            let Sent { mut datagram, from, at_micros: sent_at } = sent;
            if let Some(tap) = self.watchers.tap {
                tap(Tapped::Datagram(datagram.as_seen(leaves_at, true)));
            }
            let (to, bytes) = (datagram.to, datagram.payload().len());
            let fate = self.paths.send(from, to, leaves_at, bytes);
            datagram.is_overtime = fate.is_none();
            let arrives_at = match fate {
                None => Some(sent_at),
                Some(Fate::Arrives(arrival)) => {
                    if let Some(bit) = arrival.flipped_bit {
                        datagram.edit(bit / 8, |byte| byte ^ 1 << (bit % 8));
                    }
                    if arrival.is_duplicated {
                        self.agenda
                            .add(arrival.at_micros, Happening::Arrival(datagram.clone().into()));
                    }
                    Some(arrival.at_micros)
                }
                Some(Fate::Lost(loss)) => {
                    self.cast.record().reach_if(loss == Loss::QueueFull, Situation::LinkQueueFull);
                    self.cast.note_loss([from, to]);
                    None
                }
            };
            let facts = [from as u64, to as u64, sent_at, arrives_at.unwrap_or(u64::MAX)];
            let record = self.cast.record();
            record.fingerprint.add(facts, datagram.payload());
            if let Some(fate) = fate {
                record.observer.note_packet([from, to], sent_at, bytes, fate);
            }
            if let Some(at_micros) = arrives_at {
                self.agenda.add(at_micros, Happening::Arrival(datagram.into()));
            }
        }
    }

    fn deliver(&mut self, mut datagram: Box<Datagram>) {
        let (peer, is_accepted) = (datagram.to, self.sockets.accepts(&mut datagram));
        if let Some(tap) = self.watchers.tap {
            tap(Tapped::Datagram(datagram.as_seen(self.now_micros, false)));
        }
        if !is_accepted {
            if let Label::Intact { from, .. } = datagram.label {
                self.paths.note_misdelivery([from, peer], self.now_micros);
            }
            return;
        }
        self.intruder.overhear(self.now_micros, &datagram, &mut self.agenda);
        if !self.sockets.deliver(datagram) {
            self.processes[peer].disturb(self.now_micros);
            self.cast.note_overflow(peer);
            self.cast.record().reach_if(true, Situation::SocketBufferFull);
        }
    }

    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), NodeError> {
        self.cast.handle_event(index, begins)?;
        let action = &self.scenario.events[index].action;
        if let Action::Freeze(peer)
        | Action::Slow { peer, .. }
        | Action::SocketErrors(peer)
        | Action::Cheat { peer, .. } = action
        {
            self.processes[peer.index].set_fault(self.now_micros, begins);
        }
        match action {
            Action::Freeze(peer) => {
                self.processes[peer.index].set_freeze(begins);
                self.book_wake(peer.index);
            }
            Action::Slow { peer, tick_rate } => {
                self.processes[peer.index].set_slow(*tick_rate, begins);
                self.book_wake(peer.index);
            }
            Action::CorruptState(_) | Action::Session { .. } | Action::Expel(_) => {}
            Action::SocketErrors(peer) => self.sockets.set_errors(peer.index, begins),
            Action::Crash(peer) => self.stop(peer.index, false),
            Action::Leave(peer) => self.stop(peer.index, true),
            Action::Restart(peer) => {
                // One that was expelled is still there.
                if self.processes[peer.index].is_running() {
                    self.stop(peer.index, false);
                }
                self.start(peer.index)?;
            }
            Action::Rebind(peer) => {
                self.route_sent_datagrams();
                self.processes[peer.index].disturb(self.now_micros);
                self.sockets.rebind(peer.index);
            }
            Action::Junk(_) if begins => self.agenda.add(self.now_micros, Happening::Junk(index)),
            // The intruder and the cheaters keep these events' times themselves.
            Action::Junk(_) | Action::ReplayPackets { .. } | Action::Cheat { .. } => {}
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
        if let Some((peer, what)) = self.paths.heal() {
            self.cast.record().violate(peer, "wrong-link", what);
        }
        self.sockets.heal();
        let frozen: Vec<bool> = self.processes.iter().map(Process::is_frozen).collect();
        self.cast.end_statistics(self.now_micros, &frozen);
        self.cast.record().is_overtime = true;
        let lateness = self.agenda.last_arrival_micros().saturating_sub(self.now_micros);
        self.cast.record().stragglers = Duration::from_micros(lateness);
        for peer in 0..self.processes.len() {
            self.processes[peer].heal();
            self.book_wake(peer);
        }
    }

    /// Gives `true` when the run is over.
    fn audit(&mut self) -> bool {
        let duration_micros = micros(self.scenario.duration);
        let overtime = self.now_micros.checked_sub(duration_micros).map(Duration::from_micros);
        if overtime.is_some() {
            self.agenda.add(self.now_micros + SETTLING_AUDIT_INTERVAL_MICROS, Happening::Audit);
        } else {
            let next = (self.now_micros + AUDIT_INTERVAL_MICROS).min(duration_micros);
            self.agenda.add(next, Happening::Audit);
            (self.watchers.progress)(Duration::from_micros(next - self.now_micros));
            // A link's health covers all that was sent on it up to now.
            self.route_sent_datagrams();
            let (now_micros, paths, processes) = (self.now_micros, &*self.paths, &*self.processes);
            let since_micros = std::mem::replace(&mut self.audited_at_micros, now_micros);
            self.cast.check_health(&Health { paths, processes, since_micros, now_micros });
            self.paths.begin_interval();
        }
        self.cast.audit(self.now_micros, overtime)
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
