//! The limits on messages, and their routes.

use super::table::*;
use super::tap::Said;
use crate::{Error, Event, MAX_MESSAGE_BYTES, PeerId, wire};

const SECRET: &[u8] = b"attack at dawn";

/// The one byte of a routed fragment that its carriers change.
const HOPS_LEFT: usize = 2;

fn send(table: &mut Table, from: usize, to: u16) -> Result<(), Error> {
    table.peer(from).send_message(PeerId::new(to), b"hi")
}

fn is_message(event: &Event) -> bool {
    matches!(event, Event::Message { .. })
}

/// Each hop of the message that peer 0 began, with the hops that it had left.
fn hops(log: &[Sent], count: usize) -> Vec<(usize, usize, Option<u8>)> {
    let hop = |sent: &Sent| match sent.said {
        Said::Fragment(hops_left) => Some((sent.from, sent.to, hops_left)),
        _ => None,
    };
    log.iter().filter_map(hop).take(count).collect()
}

#[test]
fn a_message_may_be_64_kib_and_1_mib_may_wait() {
    let mut table = Table::playing("PP");
    let sized = |table: &mut Table, len| table.peer(0).send_message(PeerId::new(1), &vec![0; len]);
    assert_eq!(sized(&mut table, 1 << 20), Err(Error::MessageTooLarge(1 << 20)));
    let before = table.peer(0).stats().buffered_bytes;
    assert_eq!(sized(&mut table, MAX_MESSAGE_BYTES), Ok(()));
    assert_eq!(table.peer(0).stats().buffered_bytes, before + MAX_MESSAGE_BYTES + 64);
    let taken = (0..20_000).take_while(|_| send(&mut table, 1, 0).is_ok()).count();
    assert_eq!(taken, (1_usize << 20).div_ceil(2 + 64), "each costs 64 bytes more");
}

#[test]
fn nothing_is_sent_to_a_stranger_or_a_dropped_peer_or_after_leaving() {
    let mut table = Table::playing("PPPOS");
    table.stop(2);
    table.run(TIMEOUT + 10);
    assert_eq!([1, 2, 3, 4].map(|to| send(&mut table, 0, to).is_ok()), [true, false, false, true]);
    table.peer(0).leave();
    assert_eq!(send(&mut table, 0, 1), Err(Error::NoSuchPeer(PeerId::new(1))));
}

#[test]
fn a_broadcast_leaves_out_spectators_that_are_backed_up_or_watch_another() {
    let mut table = Table::playing("PPSS");
    table.peer(0).broadcast_message(b"hi").unwrap();
    table.run(5);
    assert_eq!([1, 2, 3].map(|peer| table.ticks_of(peer, is_message).len()), [1, 0, 1]);
    assert!((0..20_000).any(|_| send(&mut table, 0, 3).is_err()));
    assert_eq!(table.peer(0).broadcast_message(b"hi"), Ok(()));
}

#[test]
fn messages_wait_while_1024_events_are_unread() {
    let mut table = Table::playing("PP");
    send(&mut table, 1, 0).unwrap();
    table.run(1);
    table.peer(0).cx.events.extend(vec![Event::Started; 1024]);
    table.run(2);
    assert_eq!(table.ticks_of(0, is_message), [2]);
}

#[test]
fn a_message_takes_a_shortest_way_that_works() {
    type IsCut = fn(&Sent) -> bool;
    let cases: [(&str, IsCut, &[_]); 5] = [
        ("PPPP", |_| false, &[(0, 3, None), (3, 0, None)]),
        ("PHPP", |_| false, &[(0, 1, Some(4)), (1, 3, Some(3)), (3, 1, Some(4))]),
        (
            "PPPP",
            |it| it.is(0, 3) || it.is(0, 1),
            &[(0, 2, Some(4)), (2, 3, Some(3)), (3, 0, None)],
        ),
        ("PPPP", |it| it.is(0, 3) || it.is(1, 3), &[(0, 2, Some(4)), (2, 3, Some(3))]),
        (
            "PPPP",
            |it| it.to != (it.from + 1) % 4,
            &[(0, 1, Some(4)), (1, 2, Some(3)), (2, 3, Some(2))],
        ),
    ];
    for (letters, is_cut, expected) in cases {
        let mut table = Table::playing(letters);
        table.run_losing(40, is_cut);
        send(&mut table, 0, 3).unwrap();
        assert_eq!(hops(&table.run_losing(20, is_cut), expected.len()), expected);
        assert_eq!(table.ticks_of(3, is_message).len(), 1);
    }
}

#[test]
fn a_message_is_not_routed_through_an_interrupted_member() {
    let mut table = Table::playing("PPPP");
    table.stop(1);
    table.run_losing(INTERRUPT + 5, |sent| sent.is(0, 3));
    send(&mut table, 0, 3).unwrap();
    assert_eq!(hops(&table.run_losing(5, |sent| sent.is(0, 3)), 1), [(0, 2, Some(4))]);
}

#[test]
fn a_message_by_way_of_another_waits_three_times_as_long_to_be_sent_again() {
    let resent_after = |to| {
        let mut table = Table::new("PHP", |_, builder| builder.max_prediction(30));
        table.delay = 5;
        let mut table = table.after(300);
        send(&mut table, 0, to).unwrap();
        gaps(&ticks_of(&table.run_losing(100, Sent::is_fragment), 0, 1, Sent::is_fragment))[0]
    };
    let (direct, routed) = (resent_after(1), resent_after(2));
    assert!((3 * direct - 2..=3 * direct).contains(&routed), "{direct} {routed}");
}

/// A message from peer 2 to peer 0, as the member that carries it reads it.
fn routed(table: &mut Table) -> Vec<u8> {
    let is_cut = |sent: &Sent| sent.from == 2 && (sent.to == 0 || sent.is_fragment());
    table.run_losing(40, is_cut);
    table.peer(2).send_message(PeerId::new(0), SECRET).unwrap();
    let log = table.run_losing(1, is_cut);
    let hop = log.iter().find(|sent| sent.is(2, 1) && sent.is_fragment()).unwrap();
    table.stop(2);
    table.keys.open(&hop.datagram).unwrap().body
}

#[test]
fn a_member_that_carries_a_message_can_neither_read_nor_alter_it() {
    let mut table = Table::playing("PPP");
    let payload = routed(&mut table);
    assert!(payload.len() > SECRET.len());
    assert!(!payload.windows(4).any(|part| SECRET.windows(4).any(|clear| clear == part)));
    for index in (0..payload.len()).filter(|&index| index != HOPS_LEFT) {
        let mut altered = payload.clone();
        altered[index] ^= 3;
        table.say(1, 0, wire::ROUTED_CHANNEL, &altered);
    }
    table.run(1);
    assert_eq!(table.ticks_of(0, is_message), [0; 0]);
    (0..2).for_each(|_| table.say(1, 0, wire::ROUTED_CHANNEL, &payload));
    table.run(1);
    let message = Event::Message { peer: PeerId::new(2), bytes: SECRET.to_vec() };
    assert_eq!(table.events(0), [(1, message)]);
}

#[test]
fn a_member_cannot_pass_off_its_own_message_as_anothers() {
    for (claimed, is_taken) in [(1, true), (2, false)] {
        let mut table = Table::playing("PPP");
        send(&mut table, 1, 0).unwrap();
        let (now, link) = (table.now(), table.peer(1).cx.peers.link_mut(0).unwrap());
        let sealed = link.poll_routed(now, link.resend_after(), 1000).unwrap();
        table.stop(1);
        table.say(1, 0, wire::ROUTED_CHANNEL, &[&[claimed, 0, 1], &sealed[..]].concat());
        table.run(1);
        assert_eq!(table.ticks_of(0, is_message).len(), usize::from(is_taken));
    }
}

#[test]
fn only_a_member_can_carry_a_message() {
    for (carrier, is_taken) in [(1, true), (3, false)] {
        let mut table = Table::playing("PPPS");
        let payload = routed(&mut table);
        table.say(carrier, 0, wire::ROUTED_CHANNEL, &payload);
        table.run(1);
        assert_eq!(table.ticks_of(0, is_message).len(), usize::from(is_taken));
    }
}

#[test]
fn a_carried_message_is_not_taken_for_one_from_the_seats_next_process() {
    let mut table = Table::playing("PPP");
    let payload = routed(&mut table);
    table.restart(2);
    table.run(400);
    assert_eq!(table.members(2), [0, 1, 2]);
    table.say(1, 0, wire::ROUTED_CHANNEL, &payload);
    table.run(1);
    assert_eq!(table.ticks_of(0, is_message), [0; 0]);
}

#[test]
fn a_spectator_that_has_long_been_silent_is_tried_once_a_second() {
    let mut table = Table::playing("PS");
    table.stop(1);
    send(&mut table, 0, 1).unwrap();
    let tries = ticks_of(&table.run(TIMEOUT + 300), 0, 1, Sent::is_fragment);
    let (early, late) = tries.split_at(tries.partition_point(|&tick| tick <= TIMEOUT));
    assert!(early.len() > 10);
    assert_eq!(gaps(late), [100; 2]);
}

#[test]
fn a_message_that_has_no_way_tries_the_direct_link() {
    let mut table = Table::playing("PPPP");
    table.run_losing(40, |sent| sent.from == 0);
    send(&mut table, 0, 3).unwrap();
    assert_eq!(hops(&table.run_losing(2, |sent| sent.from == 0), 1), [(0, 3, None)]);
}

#[test]
fn before_the_start_a_message_goes_over_direct_links_and_otherwise_waits() {
    let mut table = Table::new("HPPP", |_, builder| builder);
    table.stop(3);
    table.run(20);
    [0, 2].into_iter().for_each(|to| send(&mut table, 1, to).unwrap());
    assert_eq!(hops(&table.run(20), 9), [(1, 0, None), (0, 1, None)]);
}

#[test]
fn a_message_does_not_wait_for_a_tick() {
    let mut table = Table::playing("PP");
    let now = table.now();
    assert!(table.peer(0).poll_transmit(now).is_none());
    send(&mut table, 0, 1).unwrap();
    assert!(table.peer(0).poll_transmit(now).is_some());
}
