//! The arena on a server, with real clients, and with none of the harness's checks in the way.

mod shots;

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_authority::{Client, Key, Match, PlayerId, Server, Tick, Ticket, Time};
use lagstorm_bench::timing::time;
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
    fn send(&mut self, now_micros: u64, client: usize, datagram: Vec<u8>) {
        self.sent += 1;
        if let Fate::Arrives(arrival) = self.links[client].send(now_micros, datagram.len()) {
            self.under_way.insert((arrival.at_micros, self.sent), (client, datagram));
        }
    }

    fn receive(&mut self, now_micros: u64) -> Vec<(usize, Vec<u8>)> {
        self.under_way.extract_if(..=(now_micros, u64::MAX), |_, _| true).map(|it| it.1).collect()
    }
}

/// A match that is played a millisecond at a time.
pub struct Room {
    server: Server<Arena, usize>,
    arena: Arena,
    clients: Vec<Client<Arena, ()>>,
    walks: Vec<Box<dyn Iterator<Item = Controls>>>,
    up: Wire,
    down: Wire,
    now_micros: u64,
    /// What the server's calls have taken, the game's own step included.
    pub server_time: Duration,
}

impl Room {
    /// One whose clients all have such links, and tickets that `settings` has had.
    pub fn new(clients: usize, link: &Conditions, settings: impl Fn(Ticket) -> Ticket) -> Self {
        let mut server = Server::new(Match::new("arena"), clients, 0).expect(VALID);
        let client = |index: usize| {
            let (player, key) =
                (PlayerId::new(index as u16), Key::from_secret(index.to_le_bytes()));
            server.admit(player, settings(Ticket::new(key.clone()))).expect(VALID);
            Client::new(Match::new("arena"), (), player, key, u128::MAX).expect(VALID)
        };
        let wire = |name: &str| {
            let link = |index: usize| Link::new(derive_seed(index as u64, name), link.clone());
            Wire { links: (0..clients).map(link).collect(), ..Wire::default() }
        };
        Self {
            clients: (0..clients).map(client).collect(),
            server,
            arena: Arena::new(clients, 0),
            walks: (0..clients as u64).map(|seed| Box::new(players::combos(seed)) as _).collect(),
            up: wire("up"),
            down: wire("down"),
            now_micros: 0,
            server_time: Duration::ZERO,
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
        if self.server.next_tick() <= now {
            self.run_server();
        }
        for (client, datagram) in self.down.receive(self.now_micros) {
            self.clients[client].handle_datagram(now, &(), &datagram);
        }
        for (index, (client, walk)) in self.clients.iter_mut().zip(&mut self.walks).enumerate() {
            while client.next_tick() <= now {
                let press = || press(index, walk.next().unwrap_or_default());
                if let Ok(Tick::Advanced(frame)) = client.tick(now, &self.arena, press) {
                    pressed(index, frame.get());
                }
            }
            while let Some((_, datagram)) = client.poll_transmit() {
                self.up.send(self.now_micros, index, datagram.to_vec());
            }
        }
    }

    fn run_server(&mut self) {
        let (now, inbox, mut outbox) = (self.now(), self.up.receive(self.now_micros), Vec::new());
        self.server_time += time(|| {
            for (client, datagram) in &inbox {
                self.server.handle_datagram(now, client, datagram);
            }
            self.server.tick(now, &mut self.arena);
            while let Some((&client, datagram)) = self.server.poll_transmit() {
                outbox.push((client, datagram.to_vec()));
            }
            while self.server.poll_event().is_some() {}
        });
        for (client, datagram) in outbox {
            self.down.send(self.now_micros, client, datagram);
        }
    }

    /// The mean number of other circles that a client draws.
    pub fn circles_in_sight(&self) -> f64 {
        let now = self.now();
        let seen: usize = self.clients.iter().map(|it| it.scene(now).entities().count()).sum();
        seen as f64 / self.clients.len() as f64
    }
}
