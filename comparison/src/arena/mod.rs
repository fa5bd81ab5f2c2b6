//! The arena on a server, with real clients, and with none of the harness's checks in the way.

mod shots;

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_authority::{Client, Key, Match, PlayerId, Server, Tick, Ticket, Time};
use lagstorm_games::arena::{Arena, Controls, players};
use lagstorm_link::{Conditions, Fate, Link, derive_seed};
pub use shots::{Shots, shots};

const VALID: &str = "the settings are within their limits";

/// The datagrams on their way in one direction, by when they arrive and then by sending.
#[derive(Default)]
struct Wire {
    links: Vec<Link>,
    under_way: BTreeMap<(u64, u64), (usize, Vec<u8>)>,
    sent: u64,
}

impl Wire {
    fn send(&mut self, now_micros: u64, client: usize, datagram: &[u8]) {
        self.sent += 1;
        if let Fate::Arrives(arrival) = self.links[client].send(now_micros, datagram.len()) {
            self.under_way.insert((arrival.at_micros, self.sent), (client, datagram.to_vec()));
        }
    }

    fn receive(&mut self, now_micros: u64) -> Vec<(usize, Vec<u8>)> {
        self.under_way.extract_if(..=(now_micros, u64::MAX), |_, _| true).map(|it| it.1).collect()
    }
}

/// The datagrams that a server reads before one tick. They are in one block, as in a socket's buffer.
pub struct Inbox {
    now: Time,
    bytes: Vec<u8>,
    /// Each one's client and length.
    datagrams: Vec<(usize, usize)>,
}

/// A server and its game.
pub struct Host {
    server: Server<Arena, usize>,
    arena: Arena,
}

fn key_of(client: usize) -> Key {
    Key::from_secret(client.to_le_bytes())
}

impl Host {
    /// Two that are made alike and given the same datagrams do the same.
    pub fn new(clients: usize, settings: impl Fn(Ticket) -> Ticket) -> Self {
        let mut server = Server::new(Match::new("arena"), clients, 0).expect(VALID);
        for client in 0..clients {
            let ticket = settings(Ticket::new(key_of(client)));
            server.admit(PlayerId::new(client as u16), ticket).expect(VALID);
        }
        Self { server, arena: Arena::new(clients, 0) }
    }

    /// Does all that a server's loop does for one tick, but for the socket.
    pub fn turn(&mut self, inbox: &Inbox, mut send: impl FnMut(usize, &[u8])) {
        let mut rest = &inbox.bytes[..];
        for (client, len) in &inbox.datagrams {
            self.server.handle_datagram(
                inbox.now,
                client,
                rest.split_off(..*len).unwrap_or_default(),
            );
        }
        self.server.tick(inbox.now, &mut self.arena);
        while let Some((&client, datagram)) = self.server.poll_transmit(inbox.now) {
            send(client, datagram);
        }
        while self.server.poll_event().is_some() {}
    }

    /// The game.
    pub fn arena(&self) -> &Arena {
        &self.arena
    }
}

/// A match that is played a millisecond at a time.
pub struct Room {
    /// Its server.
    pub host: Host,
    /// What that has been given, if this is `Some`.
    pub recording: Option<Vec<Inbox>>,
    clients: Vec<Client<Arena, ()>>,
    walks: Vec<Box<dyn Iterator<Item = Controls>>>,
    up: Wire,
    down: Wire,
    now_micros: u64,
}

impl Room {
    /// One whose clients all have such links, and tickets that `settings` has had.
    pub fn new(clients: usize, link: &Conditions, settings: impl Fn(Ticket) -> Ticket) -> Self {
        let client = |index: usize| {
            let player = PlayerId::new(index as u16);
            Client::new(Match::new("arena"), (), player, key_of(index), u128::MAX).expect(VALID)
        };
        let wire = |name: &str| {
            let link = |index: usize| Link::new(derive_seed(index as u64, name), link.clone());
            Wire { links: (0..clients).map(link).collect(), ..Wire::default() }
        };
        Self {
            host: Host::new(clients, settings),
            recording: None,
            clients: (0..clients).map(client).collect(),
            walks: (0..clients as u64).map(|seed| Box::new(players::combos(seed)) as _).collect(),
            up: wire("up"),
            down: wire("down"),
            now_micros: 0,
        }
    }

    /// Plays on, with synthetic players.
    pub fn run(&mut self, duration: Duration) {
        for _ in 0..duration.as_millis() {
            self.step(|_, walk| walk, |_, _| {});
        }
    }

    fn now(&self) -> Time {
        Duration::from_micros(self.now_micros).into()
    }

    /// `press` is given a client and what its synthetic player does, and `pressed` each tick's frame.
    fn step(
        &mut self,
        mut press: impl FnMut(usize, Controls) -> Controls,
        mut pressed: impl FnMut(usize, u64),
    ) {
        self.now_micros += 1000;
        let now = self.now();
        if self.host.server.next_tick() <= now {
            let arrived = self.up.receive(self.now_micros);
            let datagrams = arrived.iter().map(|(client, bytes)| (*client, bytes.len())).collect();
            let turn =
                Inbox { now, datagrams, bytes: arrived.into_iter().flat_map(|it| it.1).collect() };
            self.host.turn(&turn, |to, datagram| self.down.send(self.now_micros, to, datagram));
            self.recording.iter_mut().zip([turn]).for_each(|(turns, turn)| turns.push(turn));
        }
        for (client, datagram) in self.down.receive(self.now_micros) {
            self.clients[client].handle_datagram(now, &(), &datagram);
        }
        for (index, (client, walk)) in self.clients.iter_mut().zip(&mut self.walks).enumerate() {
            while client.next_tick() <= now {
                let press = || press(index, walk.next().unwrap_or_default());
                if let Ok(Tick::Advanced(frame)) = client.tick(now, &self.host.arena, press) {
                    pressed(index, frame.get());
                }
            }
            while let Some((_, datagram)) = client.poll_transmit(now) {
                self.up.send(self.now_micros, index, datagram);
            }
        }
    }

    /// The mean number of other circles that a client draws.
    pub fn circles_in_sight(&self) -> f64 {
        let now = self.now();
        let seen: usize = self.clients.iter().map(|it| it.scene(now).entities().count()).sum();
        seen as f64 / self.clients.len() as f64
    }
}
