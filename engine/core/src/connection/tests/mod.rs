//! Two or three ends, and every packet between them delivered by hand.

mod congestion;
mod data;
mod handshake;
mod lanes;

use std::time::Duration;

use super::*;
use crate::{PeerId, Time};

const CHANNEL: u8 = 5;
const LONGEST_DIAL_WAIT: Duration = Duration::from_secs(1);

fn at_ms(ms: u64) -> Time {
    Duration::from_millis(ms).into()
}

fn key() -> Key {
    Key::from_secret("match secret")
}

#[derive(Clone, Debug)]
struct Datagram {
    from: u16,
    to: u16,
    bytes: Vec<u8>,
}

/// A process, and its connection to one other slot. Each slot's first address is its number.
#[derive(Clone)]
struct End {
    process: Process,
    connection: Connection<u16>,
    address: u16,
    now: Time,
    may_replace: bool,
}

impl End {
    fn new(local: u16, remote: u16, entropy: u128) -> Self {
        Self::with(local, remote, entropy, key(), Terms::default())
    }

    fn with(local: u16, remote: u16, entropy: u128, key: Key, terms: Terms) -> Self {
        Self {
            process: Process::new(PeerId::new(local), terms, 60, entropy),
            connection: Connection::new(
                PeerId::new(remote),
                key,
                Some(remote),
                Budget::new(None, 60),
            ),
            address: local,
            now: Time::ZERO,
            may_replace: true,
        }
    }

    fn at(&mut self, ms: u64) -> &mut Self {
        self.now = at_ms(ms);
        self
    }

    fn link(&mut self) -> &mut Link {
        self.connection.link_mut().unwrap()
    }

    fn is_linked_to(&self, other: &Self) -> bool {
        self.connection.established().is_some_and(|link| link.process() == other.process.id())
    }

    fn poll_hello(&mut self, dial: Option<Duration>) -> Option<Datagram> {
        let mut bytes = Vec::new();
        let to = self.connection.poll_hello(self.now, dial, &mut self.process, &mut bytes)?;
        Some(Datagram { from: self.address, to, bytes })
    }

    /// The next call, however long that has to be waited for.
    fn dial(&mut self) -> Datagram {
        loop {
            match self.poll_hello(Some(LONGEST_DIAL_WAIT)) {
                Some(hello) => return hello,
                None => self.now = self.now + Duration::from_millis(1),
            }
        }
    }

    fn reply(&mut self) -> Option<Datagram> {
        self.poll_hello(None)
    }

    fn hear(&mut self, hello: &Datagram) -> Result<Greeting, Rejection> {
        let Some(Packet::Hello(packet)) = Packet::parse(&hello.bytes) else {
            return Err(Rejection::Malformed);
        };
        let Self { connection, process, now, may_replace, .. } = self;
        let greeting = connection.handle_hello(*now, &hello.from, &packet, process, *may_replace);
        connection.check_invariants();
        greeting
    }

    /// Hears a hello that is good, and gives the reply.
    fn answer(&mut self, hello: &Datagram) -> Datagram {
        self.hear(hello).unwrap();
        self.reply().unwrap()
    }

    /// The datagram that was just sealed, and its further pieces.
    fn with_pieces(&mut self, mut bytes: Vec<u8>) -> Vec<Datagram> {
        let (from, to) = (self.address, *self.connection.address().unwrap());
        let mut datagrams = vec![Datagram { from, to, bytes: bytes.clone() }];
        while self.connection.poll_piece(&mut bytes) {
            datagrams.push(Datagram { from, to, bytes: bytes.clone() });
        }
        datagrams
    }

    fn send_pieces(&mut self, payload: &[u8]) -> Vec<Datagram> {
        let mut bytes = Vec::new();
        self.connection
            .seal(self.now, (CHANNEL, Purse::Play), &mut bytes, |out| out.extend(payload));
        self.with_pieces(bytes)
    }

    fn send(&mut self, payload: &[u8]) -> Datagram {
        let [datagram] = self.send_pieces(payload).try_into().unwrap();
        datagram
    }

    /// Every fragment, acknowledgement and probe that is due.
    fn fragments(&mut self) -> Vec<Datagram> {
        let (mut datagrams, mut bytes) = (Vec::new(), Vec::new());
        while self.connection.seal_fragment(self.now, CHANNEL, &mut bytes) {
            datagrams.extend(self.with_pieces(bytes.clone()));
        }
        datagrams
    }

    fn read(&mut self, datagram: &Datagram) -> Result<Option<Vec<u8>>, Rejection> {
        let packet = DataPacket::parse(&datagram.bytes).ok_or(Rejection::Malformed)?;
        let (Self { connection, process, now, .. }, mut plain) = (self, Vec::new());
        let payload = connection.handle_data(*now, &datagram.from, &packet, process, &mut plain);
        connection.check_invariants();
        Ok(payload?.map(|payload| payload.bytes.to_vec()))
    }
}

/// Has `caller` dial, and both reply until neither has more to say. Gives each hello's outcome.
fn shake(caller: &mut End, callee: &mut End) -> Vec<Greeting> {
    let (mut hello, mut ends, mut greetings) = (Some(caller.dial()), [callee, caller], Vec::new());
    while let Some(datagram) = hello {
        ends[0].now = ends[0].now.max(ends[1].now);
        greetings.push(ends[0].hear(&datagram).unwrap());
        hello = ends[0].reply();
        ends.reverse();
        assert!(greetings.len() < 10, "the hellos never end");
    }
    greetings
}

/// Asserts that data passes both ways.
#[track_caller]
fn talk(a: &mut End, b: &mut End) {
    assert_eq!(b.read(&a.send(b"ping")), Ok(Some(b"ping".to_vec())));
    assert_eq!(a.read(&b.send(b"pong")), Ok(Some(b"pong".to_vec())));
}

/// The second slot takes two bytes of a header.
fn pair() -> (End, End) {
    (End::new(0, 300, 1), End::new(300, 0, 2))
}

fn linked() -> (End, End) {
    let (mut a, mut b) = pair();
    shake(&mut a, &mut b);
    talk(&mut a, &mut b);
    (a, b)
}
