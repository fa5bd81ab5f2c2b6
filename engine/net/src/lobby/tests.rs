//! What a lobby does with datagrams that no honest client would send.

use std::fmt::Write;

use proptest::prelude::*;

use super::*;
use crate::RoomCode;
use crate::seats::Claim;
use crate::wire::{Beacon, MAX_BYTES, Probe, Request, Welcome};

const NOW: Time = Time::from_nanos(10_000_000_000);

fn address(host: u8) -> SocketAddr {
    ([192, 0, 2, host], 7000).into()
}

fn request(code: u128, process: u64, cookie: u64) -> SignedRequest {
    let key = RoomCode::new(code).signing_key();
    let claim = Claim { process, alias: None, room_size: 64, first: 0, last: 63, held: None };
    let local = Some("[fd00::1]:7000".parse().unwrap());
    Request { room: key.verifying_key().to_bytes(), cookie, claim, local }.sign(&key)
}

fn join(request: SignedRequest) -> Vec<u8> {
    Message::Join { request, token: 0, revision: 0 }.to_bytes()
}

fn relay(token: u64, to: u16, bytes: usize) -> Vec<u8> {
    [Message::Relay { token, to }.to_bytes(), vec![7; bytes]].concat()
}

fn lobby(adjust: impl FnOnce(&mut LobbyLimits)) -> Lobby {
    let mut limits = LobbyLimits::default();
    adjust(&mut limits);
    Lobby::new(Time::ZERO, limits, 99)
}

impl Lobby {
    fn ask(&mut self, now: Time, from: SocketAddr, datagram: &[u8]) -> Option<Message> {
        match Datagram::parse(self.handle_datagram(now, from, datagram)?.1) {
            Datagram::Message(message, _) => Some(message),
            other => panic!("{other:?}"),
        }
    }

    fn cookie(&mut self, from: SocketAddr) -> u64 {
        match self.ask(NOW, from, &join(request(0, 0, 0))) {
            Some(Message::Challenge { cookie, .. }) => cookie,
            other => panic!("{other:?}"),
        }
    }

    fn enter(&mut self, from: SocketAddr, code: u128, process: u64) -> Result<Welcome, Refusal> {
        let cookie = self.cookie(from);
        match self.ask(NOW, from, &join(request(code, process, cookie))) {
            Some(Message::Welcome(welcome)) => Ok(welcome),
            Some(Message::Refused { refusal, .. }) => Err(refusal),
            other => panic!("{other:?}"),
        }
    }
}

/// A lobby with two members, and every kind of datagram that an eavesdropper on the first has.
fn overheard() -> (Lobby, Vec<Vec<u8>>) {
    let mut lobby = lobby(|_| {});
    let first = lobby.enter(address(1), 1, 1).unwrap();
    lobby.enter(address(2), 1, 2).unwrap();
    let datagrams = vec![
        join(request(1, 1, first.cookie)),
        join(request(1, 1, 0)),
        relay(first.token, 1, 40),
        Message::Leave { token: first.token }.to_bytes(),
        Message::Welcome(first).to_bytes(),
        b"\xd7LGN\x02?".to_vec(),
        b"\xd7LGN\x01".to_vec(),
    ];
    (lobby, datagrams)
}

proptest! {
    #[test]
    fn an_unverified_address_gets_no_more_than_it_sent_and_changes_nothing(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), any::<u8>(), prop::option::weighted(0.3, 0..200_usize)),
            16,
        ),
        from in any::<SocketAddr>(),
    ) {
        let (mut lobby, datagrams) = overheard();
        let mut answers = 0;
        for original in datagrams {
            let edited = edits.iter().map(|(place, byte, length)| {
                let mut datagram = original.clone();
                datagram[place.index(original.len())] = *byte;
                datagram.resize(length.unwrap_or(original.len()), *byte);
                datagram
            });
            for datagram in edited.chain([original.clone()]) {
                if let Some((to, answer)) = lobby.handle_datagram(NOW, from, &datagram) {
                    prop_assert_eq!(to, canonical(from));
                    prop_assert!(answer.len() <= datagram.len());
                    answers += 1;
                }
            }
        }
        prop_assert!(answers >= 3);
        let LobbyStats { rooms, members, joins, relayed_packets, .. } = lobby.stats();
        prop_assert_eq!((rooms, members, joins, relayed_packets), (1, 2, 2, 0));
    }

    #[test]
    fn no_bytes_make_a_lobby_panic(kind in 0_u8..12, body in prop::collection::vec(any::<u8>(), 0..1400)) {
        let datagram = [b"\xd7LGN\x01", &[kind][..], &body].concat();
        let answer = lobby(|_| {}).handle_datagram(NOW, address(1), &datagram).map(|a| a.1.len());
        prop_assert!(answer <= Some(datagram.len()));
    }
}

#[test]
fn a_stranger_who_has_all_that_the_lobby_has_gets_no_slot() {
    let (mut lobby, _) = overheard();
    let (stranger, cookie) = (address(66), lobby.cookie(address(66)));
    let mut own_signature = request(666, 3, cookie);
    own_signature.body.room = request(1, 0, 0).body.room;
    let mut recorded_signature = request(1, 1, lobby.cookie(address(1)));
    recorded_signature.body.cookie = cookie;
    for forged in [own_signature, recorded_signature] {
        assert_eq!(lobby.ask(NOW, stranger, &join(forged)), None);
    }
    assert_eq!((lobby.stats().members, lobby.stats().rejected_packets), (2, 2));
}

#[test]
fn a_cookie_expires() {
    let (mut lobby, datagrams) = overheard();
    let mut ask =
        |seconds| lobby.ask(Duration::from_secs(seconds).into(), address(1), &datagrams[0]);
    assert!(matches!(ask(59), Some(Message::Welcome(_))));
    assert!(matches!(ask(60), Some(Message::Challenge { .. })));
}

#[test]
fn a_lobby_answers_none_of_a_lobbys_answers() {
    let (mut first, datagrams) = overheard();
    for datagram in datagrams {
        if let Some((_, answer)) = first.handle_datagram(NOW, address(1), &datagram) {
            assert_eq!(lobby(|_| {}).handle_datagram(NOW, address(9), answer), None);
        }
    }
}

#[test]
fn rooms_are_bounded_in_all_for_each_source_and_in_time() {
    let mut lobby = lobby(|limits| (limits.rooms, limits.rooms_per_source) = (3, 2));
    let same_prefix = |host: u16| SocketAddr::from(([0x2001, 0xdb8, 0, 0, 0, 0, 0, host], 7000));
    assert!(lobby.enter(same_prefix(1), 1, 1).is_ok() && lobby.enter(same_prefix(2), 2, 2).is_ok());
    assert_eq!(lobby.enter(same_prefix(3), 3, 3), Err(Refusal::Busy));
    assert!(lobby.enter(address(1), 3, 3).is_ok());
    assert_eq!(lobby.enter(address(2), 4, 4), Err(Refusal::Busy));
    assert!(lobby.enter(address(2), 3, 4).is_ok(), "a room that is open can still be joined");

    lobby.close_idle_rooms(NOW + Duration::from_secs(59));
    assert_eq!((lobby.stats().rooms, lobby.stats().members), (3, 4));
    lobby.close_idle_rooms(NOW + Duration::from_secs(60));
    assert_eq!((lobby.stats().rooms, lobby.stats().members), (0, 0));
}

#[test]
fn a_flood_in_a_members_name_is_limited_and_does_not_shut_the_member_out() {
    let mut lobby =
        lobby(|limits| (limits.requests_per_source, limits.signatures_per_source) = (10, 4));
    let cookie = lobby.cookie(address(1));
    let mut answers = |datagram: &[u8]| {
        (0..100).filter(|_| lobby.handle_datagram(NOW, address(1), datagram).is_some()).count()
    };
    assert_eq!(answers(&join(request(1, 1, 0))), 9);
    assert_eq!(answers(&join(request(1, 1, cookie))), 4);
    assert!(lobby.enter(address(2), 1, 2).is_ok());
}

#[test]
fn relaying_is_bounded_for_each_member_and_in_all() {
    let mut lobby = lobby(|l| (l.relay_bytes_per_member, l.relay_bytes) = (10_000, 15_000));
    let tokens = [1, 2].map(|host| lobby.enter(address(host), 1, host.into()).unwrap().token);
    let mut passed = |now, slot: u16| {
        let (from, datagram) =
            (address(slot as u8 + 1), relay(tokens[slot as usize], 1 - slot, 984));
        (0..100).filter(|_| lobby.handle_datagram(now, from, &datagram).is_some()).count()
    };
    assert_eq!((passed(NOW, 0), passed(NOW, 1)), (10, 5));
    assert_eq!(passed(NOW + Duration::from_secs(1), 0), 10);
    assert_eq!(passed(NOW + Duration::from_secs(5), 0), 0, "the receiver has stopped asking");
}

#[test]
fn the_largest_datagrams_fit_the_least_mtu_of_ipv6() {
    let mut lobby = lobby(|_| {});
    let neighbour = |port| SocketAddr::from(([0x2001, 0xdb8, 0, 0, 0, 0, 0, 1], port));
    let last = (0..30).map(|n| lobby.enter(neighbour(n), 1, n.into()).unwrap()).last().unwrap();
    assert!(last.has_more && last.members.iter().all(|(_, addresses)| addresses.len() == 2));
    let mut relayed = |bytes| {
        let answer = lobby.handle_datagram(NOW, neighbour(29), &relay(last.token, 0, bytes));
        answer.map(|(_, datagram)| datagram.len())
    };
    assert_eq!((relayed(1200), relayed(1201)), (Some(1216), None));
    assert!(Message::Welcome(last).to_bytes().len() <= MAX_BYTES);
}

/// A change to any of these needs a new `VERSION`. A further kind does not.
#[test]
fn the_wire_format_is_as_recorded() {
    let (mut lobby, datagrams) = overheard();
    let (code, probe) =
        (RoomCode::new(1), Probe { from: 1, to: 2, sent_at_nanos: 3, challenge: 4 });
    let claim = request(1, 1, 0).body.claim;
    let beacon = Beacon { room_id: code.id().0, claim, reserved: vec![(3, code.alias("ann"))] };
    let mut samples = vec![Message::Refused { process: 1, refusal: Refusal::Size(4) }.to_bytes()];
    for message in [Message::Ping(probe), Message::Pong(probe), Message::Beacon(beacon)] {
        samples.push(message.to_tagged_bytes(&code.tagger()));
    }
    for datagram in &datagrams[..4] {
        samples.push(datagram.clone());
        samples.extend(lobby.handle_datagram(NOW, address(1), datagram).map(|a| a.1.to_vec()));
    }
    samples.push(Message::Invite { token: 1, spectators: [2; 32], first: 3 }.to_bytes());
    samples.push(Message::Watch { request: request(1, 1, 0), token: 1, revision: 2 }.to_bytes());
    let mut text = format!("{code}\n{}\n", code.for_spectators());
    for sample in samples {
        let Datagram::Message(message, _) = Datagram::parse(&sample) else { panic!("{sample:?}") };
        let kind: String =
            format!("{message:?}").chars().take_while(|c| c.is_alphabetic()).collect();
        writeln!(text, "{kind} {}", data_encoding::HEXLOWER.encode(&sample)).unwrap();
    }
    lagstorm_snapshots::assert_snapshot("discovery-wire", &text);
}
