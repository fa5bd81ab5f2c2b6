use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_link::{Conditions, Fate, Link, Reorder};

use super::relay::OVERHEAD_BYTES;
use super::{Limits, Network, Relay, Verdict, Way};

/// One link for everything, and what it was asked.
struct Spy {
    link: Link,
    asked: Vec<(u64, usize, Way)>,
}

impl Network for Spy {
    type Journey = Fate;

    fn send(
        &mut self,
        now_micros: u64,
        seat: usize,
        way: Way,
        payload_bytes: usize,
    ) -> Verdict<Fate> {
        self.asked.push((now_micros, seat, way));
        Verdict::Final(self.link.send(now_micros, payload_bytes))
    }

    fn resume(&mut self, fate: Fate) -> Verdict<Fate> {
        Verdict::Final(fate)
    }

    fn abandon(&mut self, _: Fate) {}
}

const SECOND: u64 = 1_000_000;

fn delayed(micros: u64) -> Conditions {
    let mut conditions = Conditions::default();
    conditions.delay = Duration::from_micros(micros);
    conditions
}

fn relay(conditions: Conditions, limits: Limits) -> Relay<Spy> {
    Relay::new(Spy { link: Link::new(1, conditions), asked: Vec::new() }, limits)
}

fn client(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

/// Sends a byte, and gives the seat if the client is new.
fn call(relay: &mut Relay<Spy>, now_micros: u64, port: u16) -> Option<usize> {
    let mut opened = None;
    relay.handle_from_client(now_micros, client(port), b"x", |seat| opened.replace(seat).is_none());
    opened
}

fn drain(relay: &mut Relay<Spy>) -> Vec<(u64, Vec<u8>)> {
    let next = || {
        let due = relay.next_due_micros()?;
        Some((due, relay.poll_delivery(due).unwrap().payload))
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn the_links_clock_starts_at_the_first_packet_and_nothing_leaves_early() {
    let mut relay = relay(delayed(500), Limits::default());
    assert_eq!(relay.clock(7_000), None);
    call(&mut relay, 7_000, 1);
    relay.handle_from_server(7_100, 0, b"y");
    assert_eq!(relay.network().asked, [(0, 0, Way::ToServer), (100, 0, Way::ToClient)]);
    assert_eq!(relay.clock(8_000), Some(Duration::from_millis(1)));

    assert_eq!(relay.poll_delivery(7_499), None);
    for (now_micros, way, is_sent) in [(7_500, Way::ToServer, true), (7_640, Way::ToClient, false)]
    {
        let delivery = relay.poll_delivery(now_micros).unwrap();
        assert_eq!((delivery.client, delivery.way), (client(1), way));
        relay.note_send(is_sent);
    }
    let stats = relay.stats();
    assert_eq!((stats.delivered, stats.unsent, stats.in_flight), (1, 1, 0));
    assert_eq!((stats.mean_late_micros(), stats.max_late_micros), (20, 40));
}

#[test]
fn packets_are_lost_doubled_damaged_and_overtaken_as_the_link_says() {
    let mut conditions = delayed(10_000);
    (conditions.loss, conditions.duplicate, conditions.corrupt) = (0.1, 0.1, 0.1);
    conditions.reorder = Reorder::new(0.1, Reorder::DEFAULT_HOLD);
    let (mut twin, mut expected) = (Link::new(1, conditions.clone()), Vec::new());
    let mut relay = relay(conditions, Limits::default());
    for number in 0..500_u64 {
        relay.handle_from_client(number * 1000, client(1), &number.to_le_bytes(), |_| true);
        let Fate::Arrives(arrival) = twin.send(number * 1000, 8) else { continue };
        let damaged = number ^ arrival.flipped_bit.map_or(0, |bit| 1 << bit);
        let copies = 1 + usize::from(arrival.is_duplicated);
        expected.extend(vec![(arrival.at_micros, damaged.to_le_bytes().to_vec()); copies]);
    }
    let totals = twin.totals();
    assert!(totals.lost * totals.duplicated * totals.corrupted * totals.reordered > 0);
    expected.sort_by_key(|(at_micros, _)| *at_micros);
    assert_eq!(drain(&mut relay), expected);
}

#[test]
fn a_newcomer_takes_the_lowest_free_seat_or_is_turned_away() {
    let mut relay = relay(delayed(0), Limits { clients: 3, ..Limits::default() });
    let seats = [1, 2, 1, 3, 4].map(|port| call(&mut relay, 0, port));
    assert_eq!(seats, [Some(0), Some(1), None, Some(2), None]);
    assert_eq!((relay.stats().turned_away, drain(&mut relay).len()), (1, 4));

    relay.handle_from_server(SECOND, 0, b"y");
    drain(&mut relay);
    assert_eq!(relay.expire(60 * SECOND - 1), [0; 0]);
    assert_eq!(relay.expire(60 * SECOND), [1, 2]);
    assert_eq!(call(&mut relay, 60 * SECOND, 3), Some(1));
    let clients: Vec<_> = relay.clients().collect();
    assert_eq!(clients, [(client(1), true), (client(3), true), (client(3), false)]);
    assert_eq!(relay.expire(60 * SECOND), [0; 0]);
    assert_eq!(call(&mut relay, 60 * SECOND, 3), None);
}

#[test]
fn a_client_is_idle_only_from_its_last_delivery() {
    let mut relay = relay(delayed(100 * SECOND), Limits::default());
    call(&mut relay, 0, 1);
    assert_eq!(relay.expire(99 * SECOND), [0; 0]);
    drain(&mut relay);
    assert_eq!(relay.expire(159 * SECOND), [0; 0]);
    assert_eq!(relay.expire(160 * SECOND), [0]);
}

#[test]
fn a_client_with_no_socket_takes_no_seat_and_starts_no_clock() {
    let mut relay = relay(delayed(0), Limits::default());
    relay.handle_from_client(0, client(1), b"x", |_| false);
    assert_eq!((relay.stats().without_socket, relay.clock(0)), (1, None));
    assert_eq!(call(&mut relay, 0, 2), Some(0));
}

#[test]
fn even_empty_packets_in_flight_are_bounded() {
    let limits = Limits { bytes_in_flight: 3 * OVERHEAD_BYTES, ..Limits::default() };
    let mut relay = relay(delayed(0), limits);
    for round in 1..=2 {
        (0..5).for_each(|_| relay.handle_from_client(0, client(1), b"", |_| true));
        assert_eq!((relay.stats().in_flight, relay.stats().overflowed), (3, 2 * round));
        assert_eq!(drain(&mut relay).len(), 3);
    }
    assert_eq!(relay.network().asked.len(), 10);
}

#[test]
fn peers_keep_their_seats_and_nobody_else_is_relayed() {
    let spy = Spy { link: Link::new(1, delayed(0)), asked: Vec::new() };
    let mut relay = Relay::between(&[1, 2, 3].map(client), spy, Limits::default());
    assert_eq!(relay.expire(1000 * SECOND), [0; 0]);
    for (from, to) in [(9, 0), (3, 0), (2, 1), (1, 2)] {
        relay.handle_for_peer(1000 * SECOND, client(from), to, b"x");
    }
    assert_eq!(relay.network().asked, [(0, 2, Way::ToPeer(0)), (0, 0, Way::ToPeer(2))]);
    assert_eq!((relay.stats().from_strangers, relay.stats().first_stranger), (2, Some(client(9))));
}
