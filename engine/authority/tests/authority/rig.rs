//! A server and one client, a millisecond at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_authority::*;
use lagstorm_core::connection::Packet;

use crate::game::{Drone, Fleet, Helm, Thing};

pub const ANN: PlayerId = PlayerId::new(0);
pub const SERVER: u8 = 0;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn key() -> Key {
    Key::from_secret("ann")
}

pub fn ticket() -> Ticket {
    Ticket::new(key())
}

pub fn client(entropy: u128) -> Client<Fleet, u8> {
    Client::new(Match::new("fleet"), SERVER, ANN, key(), entropy).unwrap()
}

/// One direction.
#[derive(Default)]
pub struct Wire {
    pub delay_ms: u64,
    /// Of every ten datagrams, this many in a row are lost.
    pub lost_in_ten: usize,
    /// Only hellos get through.
    pub loses_data: bool,
    /// Longer datagrams are lost.
    pub longest: Option<usize>,
    /// A bottleneck, whose queue has no end.
    pub kbit: Option<u64>,
    busy_until_micros: u64,
    /// Each, with when it was sent.
    pub sent: Vec<(u64, Vec<u8>)>,
    /// By when they are due, each with the client's address.
    under_way: BTreeMap<(u64, usize), (u8, Vec<u8>)>,
}

impl Wire {
    fn send(&mut self, now_ms: u64, address: u8, datagram: &[u8]) {
        self.sent.push((now_ms, datagram.to_vec()));
        let fits = self.longest.is_none_or(|longest| datagram.len() <= longest);
        let is_stopped = self.loses_data && !Packet::looks_like_hello(datagram);
        if fits && !is_stopped && self.sent.len() % 10 >= self.lost_in_ten {
            let micros = self.kbit.map_or(0, |kbit| (datagram.len() as u64 + 28) * 8000 / kbit);
            self.busy_until_micros = self.busy_until_micros.max(now_ms * 1000) + micros;
            let due = (self.busy_until_micros / 1000 + self.delay_ms, self.sent.len());
            self.under_way.insert(due, (address, datagram.to_vec()));
        }
    }

    fn receive(&mut self, now_ms: u64) -> Option<(u8, Vec<u8>)> {
        self.under_way.first_entry().filter(|first| first.key().0 <= now_ms).map(|it| it.remove())
    }

    fn take_strays(&mut self, now_ms: u64, address: u8) -> impl Iterator<Item = Vec<u8>> {
        let strays = self.under_way.extract_if(..(now_ms + 1, 0), move |_, it| it.0 != address);
        strays.map(|(_, (_, datagram))| datagram)
    }

    /// How long a datagram that is sent now waits at the bottleneck.
    pub fn queue_ms(&self, now_ms: u64) -> u64 {
        (self.busy_until_micros / 1000).saturating_sub(now_ms)
    }

    /// With IP and UDP headers.
    pub fn bytes(&self) -> usize {
        self.sent.iter().map(|(_, datagram)| datagram.len() + 28).sum()
    }
}

pub struct Rig {
    pub server: Server<Fleet, u8>,
    pub fleet: Fleet,
    pub client: Client<Fleet, u8>,
    pub address: u8,
    /// Where the client's datagrams seem to come from, if that is not where it receives.
    pub spoofed_address: Option<u8>,
    /// What has come to other addresses than the client's.
    pub strays: Vec<Vec<u8>>,
    pub helm: Helm,
    /// Of the last press.
    pub pressed: Frame,
    pub up: Wire,
    pub down: Wire,
    pub now_ms: u64,
    /// What the client's clock gains in a millisecond.
    pub client_step: Duration,
    pub client_now: Time,
    pub is_client_frozen: bool,
    pub is_server_frozen: bool,
    pub server_events: Vec<ServerEvent>,
    pub client_events: Vec<ClientEvent>,
}

impl Rig {
    pub fn new(ping_ms: u64, ticket: Ticket) -> Self {
        let mut server = Server::new(Match::new("fleet"), 2, 1).unwrap();
        server.admit(ANN, ticket).unwrap();
        let wire = || Wire { delay_ms: ping_ms / 2, ..Wire::default() };
        Self {
            server,
            fleet: Fleet::default(),
            client: client(1000),
            address: 1,
            spoofed_address: None,
            strays: Vec::new(),
            helm: Helm::default(),
            pressed: Frame::ZERO,
            up: wire(),
            down: wire(),
            now_ms: 0,
            client_step: ms(1),
            client_now: ms(777_777).into(),
            is_client_frozen: false,
            is_server_frozen: false,
            server_events: Vec::new(),
            client_events: Vec::new(),
        }
    }

    /// One whose client has joined, and found the server's clock.
    pub fn playing(ping_ms: u64, ticket: Ticket) -> Self {
        let mut rig = Self::new(ping_ms, ticket);
        rig.run(6000);
        assert_eq!(std::mem::take(&mut rig.client_events), [ClientEvent::Joined]);
        assert!(matches!(std::mem::take(&mut rig.server_events)[..], [ServerEvent::Joined { .. }]));
        rig
    }

    /// Both ends anew, with these rules.
    pub fn with_rules(mut self, rules: &Match, ticket: Ticket) -> Self {
        self.restart_server(rules, ticket);
        self.client = Client::new(rules.clone(), SERVER, ANN, key(), 3).unwrap();
        self
    }

    pub fn restart_server(&mut self, rules: &Match, ticket: Ticket) {
        self.server = Server::new(rules.clone(), 2, 2 + u128::from(self.now_ms)).unwrap();
        self.server.admit(ANN, ticket).unwrap();
        self.fleet = Fleet::default();
    }

    pub fn now(&self) -> Time {
        ms(self.now_ms).into()
    }

    pub fn run(&mut self, millis: u64) {
        for _ in 0..millis {
            (self.now_ms, self.client_now) = (self.now_ms + 1, self.client_now + self.client_step);
            if !self.is_server_frozen {
                self.run_server();
            }
            if self.is_client_frozen {
                self.strays.extend(self.down.take_strays(self.now_ms, self.address));
            } else {
                self.run_client();
            }
        }
    }

    /// What `look` gives after each millisecond.
    pub fn watch<T>(&mut self, millis: u64, mut look: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let step = |_| {
            self.run(1);
            look(self)
        };
        (0..millis).map(step).collect()
    }

    fn run_server(&mut self) {
        let now = self.now();
        while let Some((from, datagram)) = self.up.receive(self.now_ms) {
            self.server.handle_datagram(now, &from, &datagram);
            self.server.check_invariants();
        }
        while self.server.next_tick() <= now {
            self.server.tick(now, &mut self.fleet);
            self.server.check_invariants();
        }
        while let Some((&to, datagram)) = self.server.poll_transmit(now) {
            self.down.send(self.now_ms, to, datagram);
        }
        self.server_events.extend(std::iter::from_fn(|| self.server.poll_event()));
    }

    fn run_client(&mut self) {
        while let Some((to, datagram)) = self.down.receive(self.now_ms) {
            if to == self.address {
                self.client.handle_datagram(self.client_now, &SERVER, &datagram);
                self.client.check_invariants();
            } else {
                self.strays.push(datagram);
            }
        }
        while self.client.next_tick() <= self.client_now {
            let tick = self.client.tick(self.client_now, &Fleet::default(), || self.helm);
            self.client.check_invariants();
            if let Tick::Advanced(frame) = tick.unwrap() {
                self.pressed = frame;
            }
        }
        while let Some((_, datagram)) = self.client.poll_transmit(self.now()) {
            self.up.send(self.now_ms, self.spoofed_address.unwrap_or(self.address), datagram);
        }
        self.client_events.extend(std::iter::from_fn(|| self.client.poll_event()));
    }

    /// Where the client has its ship, and where it draws it.
    pub fn own(&self) -> [i32; 2] {
        let both =
            [self.client.avatar().map(|it| *it.1), self.client.drawn_avatar(self.client_now)];
        both.map(|it| if let Some(Thing::Ship { at }) = it { at[0] } else { panic!("{it:?}") })
    }

    pub fn drawn(&self, id: u32) -> Option<Drone> {
        drone_of(self.client.scene(self.client_now).get(EntityId::new(id)))
    }

    pub fn latest(&self, id: u32) -> Option<Drone> {
        drone_of(self.client.latest(EntityId::new(id)))
    }

    pub fn drone(&mut self, id: u32) -> &mut Drone {
        &mut self.fleet.drones.get_mut(&id).unwrap().drone
    }

    /// How many ticks the client runs ahead of the server.
    pub fn lead(&self) -> i64 {
        self.pressed.get() as i64 - self.server.current_frame().get() as i64
    }
}

fn drone_of(thing: Option<Thing>) -> Option<Drone> {
    if let Thing::Drone(drone) = thing? { Some(drone) } else { None }
}

/// How many times a series changes.
pub fn changes<T: PartialEq>(series: &[T]) -> usize {
    series.windows(2).filter(|pair| pair[0] != pair[1]).count()
}
