//! The authority client of one seat, behind a simulated network.

use lagstorm_authority::{Client, ClientEvent, DropCause, Key, PlayerId, Tick, Time};
use lagstorm_games::arena::{Arena, Circle, Controls, MAX_PLAYERS};
use lagstorm_link::Conditions;

use crate::path::Path;
use crate::{Hit, Welcome, rules};

/// It has one server, which needs no address.
pub type ArenaClient = Client<Arena, ()>;

/// One seat's client. Give it each datagram; at [`next_wake`](Self::next_wake), call
/// [`update`](Self::update) and send what [`poll_transmit`](Self::poll_transmit) gives.
pub struct Session {
    pub(crate) client: ArenaClient,
    pub(crate) arena: Arena,
    pub(crate) up: Path,
    pub(crate) down: Path,
    /// Whether its last tick took a press.
    pub(crate) is_advancing: bool,
    /// These two are of the last update. A shot is the circle that fired, and its heading.
    pub(crate) shot: Option<(Circle, [i8; 2])>,
    pub(crate) hits: Vec<Hit>,
    ending: Option<String>,
}

impl Session {
    /// A client on a perfect network. `entropy` must be random.
    ///
    /// # Errors
    /// A message, if the welcome's settings are outside the engine's limits.
    pub fn new(welcome: &Welcome, entropy: u128) -> Result<Self, String> {
        let Welcome { player, seats, tick_rate, .. } = *welcome;
        if seats > MAX_PLAYERS || usize::from(player) >= seats {
            return Err(format!("a room cannot have seat {player} of {seats}"));
        }
        let (rules, key) = (rules(seats, tick_rate), Key::from_secret(&welcome.secret));
        let client = Client::new(rules, (), PlayerId::new(player), key, entropy);
        Ok(Self {
            client: client.map_err(|error| error.to_string())?,
            arena: Arena::new(seats, 0),
            up: Path::new(entropy as u64),
            down: Path::new(!entropy as u64),
            is_advancing: false,
            shot: None,
            hits: Vec::new(),
            ending: None,
        })
    }

    /// Sets the simulated network, to the server and from it. It neither duplicates nor corrupts.
    pub fn set_conditions(&mut self, up: Conditions, down: Conditions) {
        self.up.link.set_conditions(up);
        self.down.link.set_conditions(down);
    }

    /// Takes a datagram from the server.
    pub fn handle_datagram(&mut self, now: Time, datagram: &[u8]) {
        self.down.send(now, datagram);
    }

    /// Runs the ticks that are due, and gives whether any took a press.
    pub fn update(&mut self, now: Time, mut press: impl FnMut(&ArenaClient) -> Controls) -> bool {
        while let Some((arrived_at, datagram)) = self.down.receive(now) {
            self.client.handle_datagram(arrived_at, &(), &datagram);
        }
        let mut has_pressed = false;
        self.shot = None;
        while self.client.next_tick() <= now {
            let (controls, own) = (press(&self.client), self.client.avatar().map(|it| *it.1));
            let tick = self.client.tick(now, &self.arena, || controls);
            self.is_advancing = matches!(tick, Ok(Tick::Advanced(_)));
            if let Some(own) = own.filter(|_| self.is_advancing) {
                self.shot = self.shot.or(own.fires(&controls).map(|heading| (own, heading)));
            }
            has_pressed |= self.is_advancing;
        }
        while let Some((_, datagram)) = self.client.poll_transmit(now) {
            self.up.send(now, datagram);
        }
        self.hits.clear();
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Message { bytes, .. } => self.hits.extend(Hit::from_bytes(&bytes)),
                other => self.ending = self.ending.take().or_else(|| ending_of(&other)),
            }
        }
        has_pressed
    }

    /// The next datagram that has crossed the simulated network, to send to the server.
    pub fn poll_transmit(&mut self, now: Time) -> Option<Vec<u8>> {
        self.up.receive(now).map(|(_, datagram)| datagram)
    }

    /// When there is next something to do.
    pub fn next_wake(&self) -> Time {
        let tick = self.client.next_tick();
        self.up.next_arrival().map_or(tick, |arrival| arrival.min(tick))
    }

    /// Says goodbye, and gives those datagrams at once.
    pub fn leave(mut self) -> Vec<Vec<u8>> {
        let now = self.client.next_tick();
        self.client.leave();
        std::iter::from_fn(|| Some(self.client.poll_transmit(now)?.1.to_vec())).collect()
    }

    /// The engine's client.
    pub fn client(&self) -> &ArenaClient {
        &self.client
    }

    /// The length of the field's side.
    pub fn side(&self) -> i32 {
        self.arena.side()
    }

    /// Why it is over, once it is.
    pub fn ending(&self) -> Option<&str> {
        self.ending.as_deref()
    }
}

fn ending_of(event: &ClientEvent) -> Option<String> {
    Some(match event {
        ClientEvent::Refused { mismatches, .. } => {
            let listed: Vec<String> = mismatches.iter().map(ToString::to_string).collect();
            format!("the server is of another build: {}", listed.join("; "))
        }
        ClientEvent::Unanswered => "the server did not answer".to_owned(),
        ClientEvent::Dropped { cause, .. } => String::from(match cause {
            DropCause::Left => "the server has stopped",
            DropCause::TimedOut => "the connection timed out",
            _ => "the server dropped this client",
        }),
        _ => return None,
    })
}
