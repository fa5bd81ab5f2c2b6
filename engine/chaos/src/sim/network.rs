//! Carries each datagram from one machine's kernel to another's.

use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use lagstorm_link::{Arrival, Fate, Loss, Stream};
use lagstorm_net::Socket as _;
use lagstorm_scenario::{Connect, Progress, Scenario, Situation};

use super::addresses::{Addresses, FIRST_PORT, STRANGER};
use super::agenda::{Agenda, Happening};
use super::cast::{Cast, Notice};
use super::cheaters::{self, Cheaters};
use super::datagram::Label;
use super::flights::{Flight, FlightId, Flights};
use super::flows::Flows;
use super::gateway::Gateway;
use super::health::is_a_blockage;
use super::intruder::Intruder;
use super::paths::{Crossing, Paths};
use super::socket::{Kernels, Packet, Sent, Socket, Tag};
use super::{Fingerprint, Tap, Tapped};

/// A socket buffer holds this many datagrams, about what Linux's default does of small ones.
const SOCKET_BUFFER_DATAGRAMS: usize = 256;

/// A server or a lobby asks for this many more for each of its clients.
const SERVER_DATAGRAMS_PER_CLIENT: usize = 16;

/// Datagrams are not recorded for replay while this many are on their way, so a long `age` has a bound.
const MAX_WAITING: usize = 1 << 16;

/// A datagram between two legs.
pub(super) struct Hop {
    flight: FlightId,
    crossing: Crossing,
}

/// What the network needs of the rest of the world.
pub(super) struct Surroundings<'a> {
    pub(super) agenda: &'a mut Agenda,
    pub(super) cast: &'a mut dyn Cast,
}

pub(super) struct Network<'a, 's> {
    pub(super) addresses: Rc<Addresses>,
    /// Each machine's, and then the stranger's.
    pub(super) sockets: Vec<Socket>,
    kernels: Kernels,
    gateways: Vec<Gateway>,
    flights: Flights,
    pub(super) paths: &'a mut Paths<'s>,
    pub(super) flows: Option<Flows>,
    pub(super) intruder: Intruder,
    cheaters: Cheaters,
    tap: Option<Tap<'a>>,
    pub(super) fingerprint: &'a mut Fingerprint,
    /// The server or the lobby, which has a larger buffer.
    hub: Option<usize>,
    lobby: Option<usize>,
    is_healed: bool,
    sent: Vec<Sent>,
}

impl<'a, 's> Network<'a, 's> {
    pub(super) fn new(
        (scenario, seed): (&Scenario, u64),
        (paths, fingerprint): (&'a mut Paths<'s>, &'a mut Fingerprint),
        tap: Option<Tap<'a>>,
    ) -> Self {
        let (addresses, machines) = (Addresses::new(scenario), 0..scenario.machines());
        let locals = machines.clone().map(|it| addresses.local(it));
        let (kernels, sockets) =
            Kernels::new(locals.chain([(STRANGER, FIRST_PORT).into()]), tap.is_some());
        sockets[machines.end].open();
        let gateway = |machine| {
            let line = scenario.line_of(machine).map(|it| &scenario.lines[it]);
            let ports = || Stream::new(seed, &format!("nat/{}", scenario.machine_name(machine)));
            Gateway::new(addresses.public(machine), line, ports)
        };
        Self {
            gateways: machines.clone().map(gateway).collect(),
            addresses: addresses.into(),
            sockets,
            kernels,
            flights: Flights::new(machines.end),
            paths,
            flows: (scenario.connect != Connect::Direct).then(|| Flows::new(scenario.peers.len())),
            intruder: Intruder::new(scenario, seed),
            cheaters: Cheaters::new(scenario),
            tap,
            fingerprint,
            hub: scenario.server().or(scenario.lobby()),
            lobby: scenario.lobby(),
            is_healed: false,
            sent: Vec::new(),
        }
    }

    /// The address at which `viewer` is told that a machine is now.
    pub(super) fn address_of(&self, machine: usize, viewer: usize) -> SocketAddr {
        match self.addresses.are_neighbours(machine, viewer) {
            true => self.addresses.local(machine),
            false => self.gateways[machine].address(),
        }
    }

    /// What waits in the machine's socket buffer is lost.
    pub(super) fn rebind(&mut self, machine: usize) {
        self.gateways[machine].rebind();
        if self.sockets[machine].is_open() {
            self.sockets[machine].close();
            self.sockets[machine].open();
        }
    }

    /// Makes every link perfect, and opens every NAT. What has been sent still meets the links as they
    /// were. Gives when the last of that arrives.
    pub(super) fn heal(&mut self, around: &mut Surroundings) -> u64 {
        let mut hops = around.agenda.take_hops();
        while let Some((at_micros, happening)) = hops.pop() {
            match happening {
                Happening::Hop(hop) => {
                    self.hop(*hop, &mut Surroundings { agenda: &mut hops, cast: around.cast })
                }
                other => around.agenda.add(at_micros, other),
            }
        }
        self.is_healed = true;
        self.gateways.iter_mut().for_each(Gateway::heal);
        self.sockets.iter().for_each(|socket| socket.set_faults(|_| 0));
        self.flights.last_arrival_micros()
    }

    /// Empties the kernels, in which lost datagrams would gather while none arrives.
    pub(super) fn tidy(&mut self) {
        self.flights.drain(&mut self.kernels);
    }

    /// Sets off what a machine's process has just sent.
    #[inline]
    pub(super) fn dispatch(&mut self, from: usize, now_micros: u64, around: &mut Surroundings) {
        let mut all = std::mem::take(&mut self.sent);
        self.sockets[from].swap_sent(&mut all);
        for sent in &all {
            self.flights.note_sent(from);
            if let Some(to) = self.addresses.machine_at(sent.to, from) {
                self.launch([from, to], sent, now_micros, around);
            } else if sent.to.ip() == Ipv4Addr::BROADCAST {
                for to in (0..self.gateways.len()).filter(|&to| to != from) {
                    if self.addresses.home(to) == self.addresses.home(from) {
                        self.launch([from, to], sent, now_micros, around);
                    }
                }
            }
        }
        all.clear();
        self.sent = all;
    }

    #[inline]
    fn launch(
        &mut self,
        ends @ [from, to]: [usize; 2],
        sent: &Sent,
        now_micros: u64,
        around: &mut Surroundings,
    ) {
        let (source, has_moved) = match self.addresses.are_neighbours(from, to) {
            true => (self.addresses.local(from), false),
            false => self.gateways[from].send(sent.to, now_micros),
        };
        if has_moved && self.flows.is_none() {
            around.cast.take(Notice::Moved(from));
        }
        let (leaves_at, is_tampered_with) = self.cheaters.meddle(from, now_micros);
        let flight = Flight {
            ends: ends.map(|it| it as u16),
            source,
            destination: sent.to,
            label: sent.label,
            arrival: Arrival::at(leaves_at),
            is_tampered_with,
            is_overtime: self.is_healed,
        };
        if let (Some(tap), Some(payload)) = (self.tap, &sent.payload) {
            let mut payload = payload.clone();
            if is_tampered_with {
                cheaters::tamper(&mut payload, &mut { sent.label });
            }
            tap(Tapped::Datagram(flight.as_seen(&payload, true)));
        }
        self.fingerprint.add([(from << 32 | to) as u64, now_micros, sent.hash], &[]);
        let Some(direction) = self.paths.place(from, to) else { return };
        if self.is_healed {
            let flight = self.flights.add(flight);
            return self.book(flight, around.agenda);
        }
        around.cast.take(Notice::Sent { ends, at_micros: now_micros, bytes: sent.bytes });
        let crossing = self.paths.begin(direction, leaves_at, sent.bytes);
        // A line is shared, so what a cheater holds back must meet it no sooner than it is let go.
        let progress = match leaves_at > now_micros && !crossing.transit.is_on_its_last_leg() {
            true => Progress::Between(crossing.transit, flight.arrival),
            false => self.cross(crossing, (ends, flight.label, flight.arrival), around.cast),
        };
        if !matches!(progress, Progress::Ended(Fate::Lost(_))) {
            let flight = self.flights.add(flight);
            self.proceed(Hop { flight, crossing }, progress, around.agenda);
        }
    }

    /// Takes a datagram over the leg that it has just reached.
    pub(super) fn hop(&mut self, hop: Hop, around: &mut Surroundings) {
        let &mut Flight { ends, label, arrival, .. } = self.flights.get_mut(hop.flight);
        let progress =
            self.cross(hop.crossing, (ends.map(usize::from), label, arrival), around.cast);
        self.proceed(hop, progress, around.agenda);
    }

    #[inline]
    fn cross(
        &mut self,
        crossing: Crossing,
        (ends, label, so_far): ([usize; 2], Label, Arrival),
        cast: &mut dyn Cast,
    ) -> Progress {
        let progress = self
            .paths
            .cross(crossing, so_far, |passage| cast.take(Notice::Decided { ends, passage }));
        if let Progress::Ended(fate) = progress {
            let arrival = fate.arrival().map(|it| (it.at_micros, it.flipped_bit));
            let (at_micros, flipped_bit) = arrival.unwrap_or((u64::MAX, None));
            self.fingerprint.add([at_micros ^ flipped_bit.map_or(0, |it| !(it as u64) << 40)], &[]);
            if fate == Fate::Lost(Loss::QueueFull) {
                cast.take(Notice::Reached(Situation::LinkQueueFull));
            }
            if let (Some(flows), Label::Intact { from, stamp }, true) =
                (&mut self.flows, label, is_a_blockage(fate))
            {
                flows.note_blockage([from, stamp.receiver.into()], so_far.at_micros);
            }
        }
        progress
    }

    #[inline]
    fn proceed(&mut self, mut hop: Hop, progress: Progress, agenda: &mut Agenda) {
        match progress {
            Progress::Ended(Fate::Lost(_)) => _ = self.flights.take(hop.flight, &mut self.kernels),
            Progress::Ended(Fate::Arrives(arrival)) => {
                self.flights.get_mut(hop.flight).arrival = arrival;
                self.book(hop.flight, agenda);
            }
            Progress::Between(transit, arrival) => {
                (self.flights.get_mut(hop.flight).arrival, hop.crossing.transit) =
                    (arrival, transit);
                agenda.add(arrival.at_micros, Happening::Hop(hop.into()));
            }
        }
    }

    /// Most datagrams are put in their socket only when its machine next runs, which saves them a place
    /// in the agenda. A capture and the intruder must see each at its time, and a lobby wakes for it.
    #[inline]
    fn book(&mut self, id: FlightId, agenda: &mut Agenda) {
        self.flights.book(id);
        let Flight { ends: [_, to], arrival, .. } = *self.flights.get_mut(id);
        if self.tap.is_some() || self.intruder.is_listening() || self.lobby == Some(to.into()) {
            agenda.add(arrival.at_micros, Happening::Arrival(to.into()));
        }
    }

    /// Has the stranger send a datagram that arrives at this time, as from `source`.
    pub(super) fn inject(
        &mut self,
        (source, to): (Option<SocketAddr>, usize),
        (payload, label): (&[u8], Label),
        at_micros: u64,
        agenda: &mut Agenda,
    ) {
        let (stranger, destination) = (self.gateways.len(), self.addresses.local(to));
        let socket = &self.sockets[stranger];
        socket.try_send_to(payload, destination).expect("the stranger's socket has no faults");
        socket.swap_sent(&mut Vec::new());
        self.flights.note_sent(stranger);
        let id = self.flights.add(Flight {
            ends: [stranger, to].map(|it| it as u16),
            source: source.unwrap_or((STRANGER, FIRST_PORT).into()),
            destination: self.gateways[to].address(),
            label,
            arrival: Arrival::at(at_micros),
            is_tampered_with: false,
            is_overtime: false,
        });
        self.book(id, agenda);
    }

    /// Puts in a machine's socket all that reaches it before `end_micros`. Gives when its buffer last
    /// overflowed, if it did.
    #[inline]
    pub(super) fn deliver(
        &mut self,
        machine: usize,
        end_micros: u64,
        around: &mut Surroundings,
    ) -> Option<u64> {
        let mut overflowed_at = None;
        while let Some(id) = self.flights.pop_before(machine, end_micros) {
            let (mut flight, mut packet) = self.flights.take(id, &mut self.kernels);
            flight.damage(&mut packet);
            if flight.arrival.is_duplicated {
                overflowed_at = self.land(&flight, packet.clone(), around).or(overflowed_at);
            }
            overflowed_at = self.land(&flight, packet, around).or(overflowed_at);
        }
        overflowed_at
    }

    /// Gives its time, if it found the buffer full.
    #[inline]
    fn land(&mut self, flight: &Flight, packet: Packet, around: &mut Surroundings) -> Option<u64> {
        let Flight { source, destination, label, .. } = *flight;
        let (ends @ [from, to], at_micros) =
            (flight.ends.map(usize::from), flight.arrival.at_micros);
        if let Some(tap) = self.tap {
            tap(Tapped::Datagram(flight.as_seen(packet.payload(), false)));
        }
        // The intruder is on the machine's own network, as are its neighbours and a broadcast.
        let is_let_in = from == self.gateways.len()
            || destination.ip() == Ipv4Addr::BROADCAST
            || match self.addresses.are_neighbours(from, to) {
                true => destination.port() == FIRST_PORT,
                false => self.gateways[to].admits(source, destination.port(), at_micros),
            };
        if !is_let_in || !self.sockets[to].is_open() {
            // A room sends to closed ports as it looks for a path.
            if matches!(label, Label::Intact { .. }) && self.flows.is_none() {
                self.paths.note_misdelivery(ends, at_micros);
            }
            return None;
        }
        if self.intruder.is_listening() && !matches!(label, Label::Injected(_)) {
            for again in self.intruder.overhear(ends, at_micros) {
                if self.flights.len() < MAX_WAITING {
                    let copy = (packet.payload(), Label::Injected(label.stamp()));
                    self.inject((Some(source), to), copy, again, around.agenda);
                }
            }
        }
        let extra = if self.hub == Some(to) { to * SERVER_DATAGRAMS_PER_CLIENT } else { 0 };
        if self.sockets[to].waiting() >= SOCKET_BUFFER_DATAGRAMS + extra {
            around.cast.take(Notice::Overflowed(to));
            return Some(at_micros);
        }
        let tag = Tag { label, arrived_micros: at_micros, is_relayed: self.lobby == Some(from) };
        self.kernels.deliver(packet, source, &self.sockets[to], tag);
        None
    }
}

impl Drop for Network<'_, '_> {
    fn drop(&mut self) {
        self.sockets.iter().for_each(Socket::close);
    }
}
