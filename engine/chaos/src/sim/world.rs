//! The run's loop: it starts, wakes and stops each machine's process, and carries out the scenario's events.

use std::rc::Rc;
use std::time::Duration;

use lagstorm_link::derive_seed;
use lagstorm_scenario::{Action, LinkChange, Scenario, Situation};

use super::addresses::Addresses;
use super::agenda::{Agenda, Happening};
use super::computer::Computer;
use super::endpoint::{Handover, RoomPlan};
use super::intruder::JUNK_INTERVAL_MICROS;
use super::lobby::LobbyProcess;
use super::network::{Network, Surroundings};
use super::{
    Birth, Cast, Endpoint, Fingerprint, Health, Label, Machine, Notice, Paths, Process,
    ProcessError, Tap, Tapped, Turn, micros,
};

const AUDIT_INTERVAL_MICROS: u64 = 1_000_000;

/// After `duration`, an audit also looks whether the run can end.
const SETTLING_AUDIT_INTERVAL_MICROS: u64 = 50_000;

pub(crate) struct World<'a, 's> {
    scenario: &'s Scenario,
    seed: u64,
    cast: &'a mut dyn Cast,
    /// Told of each stretch of the run as it begins.
    progress: &'a dyn Fn(Duration),
    tap: Option<Tap<'a>>,
    computers: Vec<Computer>,
    /// For each peer that has a process.
    endpoints: Vec<Option<Endpoint>>,
    lobby: Option<LobbyProcess>,
    room: Option<Rc<RoomPlan>>,
    network: Network<'a, 's>,
    agenda: Agenda,
    now_micros: u64,
    audited_at_micros: u64,
}

impl<'a, 's> World<'a, 's> {
    /// The scenario is one that [`Scenario::for_seed`] gave. `paths` and `fingerprint` outlive a panic.
    pub(crate) fn new(
        (scenario, seed): (&'s Scenario, u64),
        cast: &'a mut dyn Cast,
        traffic: (&'a mut Paths<'s>, &'a mut Fingerprint),
        (progress, tap): (&'a dyn Fn(Duration), Option<Tap<'a>>),
    ) -> Self {
        let drift =
            |machine: usize| scenario.peers.get(machine).map_or(0.0, |it| it.clock_drift_ppm);
        Self {
            scenario,
            seed,
            cast,
            progress,
            tap,
            computers: (0..scenario.machines()).map(drift).map(Computer::new).collect(),
            endpoints: scenario.peers.iter().map(|_| None).collect(),
            lobby: None,
            room: RoomPlan::new(scenario, seed).map(Rc::new),
            network: Network::new((scenario, seed), traffic, tap),
            agenda: first_agenda(scenario),
            now_micros: 0,
            audited_at_micros: 0,
        }
    }

    pub(crate) fn run(mut self) -> Result<(), ProcessError> {
        loop {
            let (now_micros, happening) = self.agenda.pop().expect("an audit is always to come");
            self.now_micros = now_micros;
            match happening {
                Happening::Begin(event) => self.handle_event(event, true)?,
                Happening::End(event) => self.handle_event(event, false)?,
                Happening::Heal => self.heal()?,
                Happening::Start(machine) => self.start(machine)?,
                Happening::Hop(hop) => {
                    let (network, mut around) = self.network();
                    network.hop(*hop, &mut around);
                }
                Happening::Arrival(machine) => {
                    self.deliver(machine, now_micros + 1);
                    if self.scenario.lobby() == Some(machine) {
                        self.computers[machine].rouse(now_micros);
                        self.book_wake(machine);
                    }
                }
                Happening::Junk(event) => self.send_junk(event),
                Happening::Wake(machine) => self.wake(machine)?,
                Happening::Audit if self.audit() => {
                    (0..self.endpoints.len())
                        .for_each(|peer| _ = self.turn(peer, |cast, turn| cast.finish(turn)));
                    return Ok(());
                }
                Happening::Audit => {}
            }
        }
    }

    #[inline]
    fn network(&mut self) -> (&mut Network<'a, 's>, Surroundings<'_>) {
        (&mut self.network, Surroundings { agenda: &mut self.agenda, cast: self.cast })
    }

    /// Puts in a machine's socket all that reaches it before `end_micros`.
    #[inline]
    fn deliver(&mut self, machine: usize, end_micros: u64) {
        let (network, mut around) = self.network();
        if let Some(at_micros) = network.deliver(machine, end_micros, &mut around) {
            self.computers[machine].disturb(at_micros);
        }
    }

    fn deliver_all(&mut self, end_micros: u64) {
        (0..self.computers.len()).for_each(|machine| self.deliver(machine, end_micros));
    }

    /// Lets a peer's process do something, if it has one, and sets off what it sends.
    #[inline]
    fn turn<T>(&mut self, peer: usize, act: impl FnOnce(&mut dyn Cast, Turn) -> T) -> Option<T> {
        let (now_micros, endpoint) = (self.now_micros, self.endpoints[peer].as_mut()?);
        let local_now = self.computers[peer].clock(now_micros);
        self.network.sockets[peer].set_clock(local_now);
        let result = act(self.cast, Turn { peer, now_micros, local_now, endpoint });
        if let Some((tap, lines)) =
            self.tap.zip(endpoint.key_log.as_mut().filter(|it| !it.is_empty()))
        {
            tap(Tapped::KeyLog(&std::mem::take(lines)));
        }
        if let Some(flows) = &mut self.network.flows {
            let is_behind_a_nat = |peer| self.network.addresses.home(peer).is_some();
            for handover in endpoint.take_handovers() {
                match handover {
                    Handover::Offered(stamp) => {
                        flows.note_offer([peer, stamp.receiver.into()], stamp.number, now_micros)
                    }
                    Handover::Read(tag) => {
                        let Label::Intact { from, stamp } = tag.label else { continue };
                        let has_a_nat = !self.network.addresses.are_neighbours(from, peer)
                            && (is_behind_a_nat(from) || is_behind_a_nat(peer));
                        let reached = flows.note_read([from, peer], stamp.number, tag);
                        let reached = reached.filter(|&it| it != Situation::Punched || has_a_nat);
                        reached.into_iter().for_each(|it| self.cast.take(Notice::Reached(it)));
                    }
                }
            }
        }
        let (network, mut around) = self.network();
        network.dispatch(peer, now_micros, &mut around);
        Some(result)
    }

    fn start(&mut self, machine: usize) -> Result<(), ProcessError> {
        self.deliver(machine, self.now_micros);
        let (own_name, computer) =
            (self.scenario.machine_name(machine), &mut self.computers[machine]);
        let restarts = computer.starts;
        let name =
            if restarts == 0 { own_name.to_owned() } else { format!("{own_name}\0{restarts}") };
        let seed = self.seed;
        let seed_for = |what: &str| derive_seed(seed, &format!("{what}/{name}"));
        // Real machines do not tick in phase, so each first wakes at its own point in a tick.
        let phase = seed_for("phase") % (1_000_000 / u64::from(self.scenario.tick_rate));
        computer.start(seed_for("clock"), self.now_micros + phase);
        let (socket, local_now) =
            (self.network.sockets[machine].clone(), computer.clock(self.now_micros));
        socket.open();
        socket.set_clock(local_now);
        self.book_wake(machine);
        if self.scenario.lobby() == Some(machine) {
            self.lobby = Some(LobbyProcess::new(&socket, seed_for("lobby"), restarts == 0)?);
            return Ok(());
        }
        let room = self.room.as_ref().map(|plan| (plan, seed_for("room")));
        let endpoint =
            Endpoint::new((machine, &socket), &self.network.addresses, room, self.tap.is_some())?;
        let endpoint = self.endpoints[machine].insert(endpoint);
        let address_of = |peer| match self.room {
            Some(_) => Addresses::nominal(peer),
            None => self.network.address_of(peer, machine),
        };
        let birth =
            Birth { name: &name, restarts, node_seed: seed_for("node"), address_of: &address_of };
        self.cast
            .start(Turn { peer: machine, now_micros: self.now_micros, local_now, endpoint }, birth)
    }

    /// A frozen process cannot say goodbye, so its leave is a crash.
    fn stop(&mut self, machine: usize, means_to_leave: bool) {
        self.deliver(machine, self.now_micros);
        let says_goodbye = means_to_leave && !self.computers[machine].is_frozen();
        if self.scenario.lobby() == Some(machine) {
            self.lobby = None;
        } else {
            if says_goodbye {
                self.turn(machine, |cast, Turn { peer, now_micros, local_now, endpoint }| {
                    cast.say_goodbye(Turn { peer, now_micros, local_now, endpoint });
                    endpoint.leave_room();
                });
            }
            self.endpoints[machine] = None;
            self.cast.stop(machine, says_goodbye, self.now_micros);
        }
        self.network.sockets[machine].close();
        self.computers[machine].stop();
    }

    #[inline]
    fn book_wake(&mut self, machine: usize) {
        let computer = &mut self.computers[machine];
        let next = computer.next_wake(self.now_micros);
        if std::mem::replace(&mut computer.booked_micros, next) != next
            && let Some(at_micros) = next
        {
            self.agenda.add(at_micros, Happening::Wake(machine));
        }
    }

    fn wake(&mut self, machine: usize) -> Result<(), ProcessError> {
        let now_micros = self.now_micros;
        if self.computers[machine].booked_micros != Some(now_micros) {
            return Ok(());
        }
        self.deliver(machine, now_micros + 1);
        if let Some(lobby) = self.lobby.as_mut().filter(|_| self.scenario.lobby() == Some(machine))
        {
            let (socket, now) =
                (&self.network.sockets[machine], self.computers[machine].clock(now_micros));
            let wanted = lobby.wake(&mut Machine { socket, now, statements: &mut Vec::new() })?;
            self.computers[machine].sleep(now_micros, wanted);
            let (network, mut around) = self.network();
            network.dispatch(machine, now_micros, &mut around);
        } else {
            self.wake_peer(machine)?;
        }
        self.book_wake(machine);
        Ok(())
    }

    #[inline]
    fn wake_peer(&mut self, peer: usize) -> Result<(), ProcessError> {
        let (now_micros, computer) = (self.now_micros, &mut self.computers[peer]);
        let is_due = computer.is_node_due(now_micros);
        let was_frozen = is_due && std::mem::take(&mut computer.was_frozen);
        let woken = self.turn(peer, |cast, Turn { peer, now_micros, local_now, endpoint }| {
            let wanted = is_due
                .then(|| cast.wake(Turn { peer, now_micros, local_now, endpoint }, was_frozen));
            (wanted, endpoint.turn_room())
        });
        let (wanted, has_a_room) = woken.expect("only a process that has started is woken");
        if let Some(wanted) = wanted.transpose()? {
            self.computers[peer].sleep(now_micros, wanted);
        }
        if has_a_room {
            self.computers[peer].rest_room(now_micros);
        }
        Ok(())
    }

    fn send_junk(&mut self, event: usize) {
        if let Some((to, payload)) = self.network.intruder.next_junk(event, self.now_micros) {
            let junk = (&payload[..], Label::Injected(None));
            self.network.inject((None, to), junk, self.now_micros, &mut self.agenda);
            self.agenda.add(self.now_micros + JUNK_INTERVAL_MICROS, Happening::Junk(event));
        }
    }

    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), ProcessError> {
        self.cast.handle_event(index, begins)?;
        let action = &self.scenario.events[index].action;
        if let Action::Freeze(peer)
        | Action::Slow { peer, .. }
        | Action::SocketErrors(peer)
        | Action::Cheat { peer, .. } = action
        {
            self.computers[peer.index].set_fault(self.now_micros, begins);
        }
        match action {
            Action::Freeze(peer) => {
                self.computers[peer.index].set_freeze(begins);
                self.book_wake(peer.index);
            }
            Action::Slow { peer, tick_rate } => {
                self.computers[peer.index].set_slow(*tick_rate, begins);
                self.book_wake(peer.index);
            }
            Action::SocketErrors(peer) => {
                self.network.sockets[peer.index]
                    .set_faults(|it| if begins { it + 1 } else { it - 1 });
            }
            Action::Crash(peer) => self.stop(peer.index, false),
            Action::Leave(peer) => self.stop(peer.index, true),
            Action::Restart(peer) => {
                // One that was expelled is still there.
                if self.computers[peer.index].is_running() {
                    self.stop(peer.index, false);
                }
                self.start(peer.index)?;
            }
            Action::Rebind(peer) => {
                self.deliver(peer.index, self.now_micros);
                self.computers[peer.index].disturb(self.now_micros);
                self.network.rebind(peer.index);
                // A session in a room knows its peers by their slots.
                if self.room.is_none() {
                    self.cast.take(Notice::Moved(peer.index));
                }
            }
            Action::Junk(_) if begins => self.agenda.add(self.now_micros, Happening::Junk(index)),
            _ if action.is_on_the_network() => {
                let at = Duration::from_micros(self.now_micros);
                self.network.paths.change(LinkChange { at, event: index, begins });
            }
            // The cast, the intruder and the cheaters see to the rest.
            _ => {}
        }
        Ok(())
    }

    fn heal(&mut self) -> Result<(), ProcessError> {
        self.deliver_all(self.now_micros);
        let (network, mut around) = self.network();
        let last_arrival_micros = network.heal(&mut around);
        if let Some((machine, what)) = self.network.paths.breach() {
            self.cast.take(Notice::WrongLink(machine, what));
        }
        let frozen: Vec<bool> = self.computers.iter().map(Computer::is_frozen).collect();
        self.cast.end_statistics(self.now_micros, &frozen[..self.endpoints.len()]);
        let stragglers = Duration::from_micros(last_arrival_micros.saturating_sub(self.now_micros));
        self.cast.take(Notice::Healed { stragglers });
        for machine in 0..self.computers.len() {
            self.computers[machine].heal();
            self.book_wake(machine);
        }
        let lost_lobby = self.scenario.lobby().filter(|_| self.lobby.is_none());
        lost_lobby.into_iter().try_for_each(|machine| self.start(machine))
    }

    /// Gives `true` when the run is over.
    fn audit(&mut self) -> bool {
        let (now_micros, duration_micros) = (self.now_micros, micros(self.scenario.duration));
        let overtime = now_micros.checked_sub(duration_micros).map(Duration::from_micros);
        self.deliver_all(now_micros + 1);
        if overtime.is_some() {
            self.agenda.add(now_micros + SETTLING_AUDIT_INTERVAL_MICROS, Happening::Audit);
        } else {
            let next = (now_micros + AUDIT_INTERVAL_MICROS).min(duration_micros);
            self.agenda.add(next, Happening::Audit);
            (self.progress)(Duration::from_micros(next - now_micros));
            self.network.tidy();
            let Network { paths, flows, .. } = &mut self.network;
            let since_micros = std::mem::replace(&mut self.audited_at_micros, now_micros);
            let computers = &self.computers;
            self.cast.check_health(&Health {
                paths,
                flows: flows.as_ref(),
                computers,
                since_micros,
                now_micros,
            });
            paths.begin_interval();
            flows.iter_mut().for_each(|flows| flows.begin_interval(now_micros));
        }
        self.cast.audit(now_micros, overtime)
    }
}

fn first_agenda(scenario: &Scenario) -> Agenda {
    let mut agenda = Agenda::default();
    for machine in 0..scenario.machines() {
        agenda.add(
            scenario.peers.get(machine).map_or(0, |it| micros(it.start)),
            Happening::Start(machine),
        );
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
