use lagstorm_core::connection::{Forger, Packet};
use lagstorm_rollback::*;

use crate::rig::*;

#[test]
fn bad_datagrams_are_counted_and_change_nothing() {
    let mut rig = Rig::plain(3);
    rig.play(30, 2);
    let from_to = |rig: &Rig, from, to| {
        rig.in_flight.iter().find(|sent| (sent.from, sent.to) == (from, to)).unwrap().bytes.clone()
    };
    let (old, for_another) = (from_to(&rig, 1, 0), from_to(&rig, 1, 2));
    rig.play(5, 2);
    let fresh = from_to(&rig, 1, 0);
    let mut corrupt = fresh.clone();
    corrupt[9] ^= 1;
    let mut from_nobody = fresh.clone();
    from_nobody[6] = 9;
    let mut other_match = Rig::plain(3);
    other_match.ends[0].session = builder(3, 0).build(99).unwrap();
    other_match.play(60, 2);

    let (now, session) = (rig.now(), &mut rig.ends[0].session);
    let mut count = |from: usize, datagram: &[u8], counter: fn(RejectedPackets) -> u64| {
        let before = counter(session.stats().rejected);
        session.handle_datagram(now, &from, datagram);
        assert_eq!(counter(session.stats().rejected), before + 1);
    };
    count(1, &[], |rejected| rejected.malformed);
    count(1, b"GET / HTTP/1.1\r\nHost: game\r\n", |rejected| rejected.malformed);
    count(1, &[&fresh[..], &[0; 1200]].concat(), |rejected| rejected.malformed);
    count(77, &from_nobody, |rejected| rejected.foreign);
    count(77, &corrupt, |rejected| rejected.unauthentic);
    count(77, &old, |rejected| rejected.replayed);
    count(1, &corrupt, |rejected| rejected.unauthentic);
    count(1, &for_another, |rejected| rejected.unauthentic);
    count(1, &from_to(&other_match, 1, 0), |rejected| rejected.unauthentic);
    count(1, &old, |rejected| rejected.replayed);
    rig.play(30, 2);
    rig.assert_in_step(50, &[2]);
}

fn with_link_keys(secrets: [&'static str; 2]) -> Rig {
    let mut rig = Rig::new(2, |me, _| {
        let remote = |n| Peer::remote(n).key(Key::from_secret(secrets[me]));
        SessionBuilder::new("test", Key::from_secret(format!("unused {me}")))
            .peers((0..2).map(|n| if n == me { Peer::local() } else { remote(n) }))
    });
    rig.play(60, 1);
    rig
}

#[test]
fn a_link_connects_only_under_one_key() {
    with_link_keys(["ours", "ours"]).assert_in_step(40, &[2]);
    let mut rig = with_link_keys(["ours", "theirs"]);
    assert_eq!(rig.events(0), []);
    assert!(rig.ends[0].session.stats().rejected.unauthentic >= 5);
}

fn with_key(key: Key, roster: impl IntoIterator<Item = Peer<usize>>) -> Builder {
    SessionBuilder::new("test", key).peers(roster)
}

/// A player, an open seat and a spectator, with a secret of its own for spectators.
fn watchable(me: usize, key: Key) -> Builder {
    let peer = |n| if n == me { Peer::local() } else { Peer::remote(n) };
    with_key(key, [peer(0), peer(1).open(), peer(2).role(Role::Spectator)])
}

fn visited_by(visitor: Builder, address: usize) -> Rig {
    let mut rig = Rig::plain(2);
    let key = Key::from_secret("secret").with_spectators("watch");
    rig.ends = vec![End::new(watchable(0, key), 0, 1), End::new(visitor, address, 2)];
    rig.play(400, 2);
    rig
}

#[test]
fn a_spectators_key_can_watch_and_cannot_build_a_player() {
    let key = || Key::for_spectators("watch");
    visited_by(watchable(2, key()), 2).assert_together(&[0, 1], 300);
    assert_eq!(watchable(1, key()).build::<State>(0).err(), Some(BuildError::SpectatorKey));
    assert_eq!(visited_by(watchable(2, Key::for_spectators("guess")), 2).events(1), []);
}

#[test]
fn a_spectators_key_takes_no_seat_whatever_its_roster_says() {
    let guess = || Key::from_secret("watch").with_spectators("watch");
    let member = || Peer::remote(0).key(Key::for_spectators("watch"));
    let from_the_seat = [member(), Peer::local().open(), Peer::remote(2).role(Role::Spectator)];
    let mut rig = visited_by(with_key(guess(), from_the_seat), 1);
    assert_eq!((rig.events(0), rig.events(1)), (vec![Event::Started], vec![]));
    assert!(rig.ends[0].session.stats().rejected.unauthentic > 5);

    let from_the_stands = [member(), Peer::remote(1).open(), Peer::local().open()];
    let mut rig = visited_by(with_key(guess(), from_the_stands), 2);
    assert!(matches!(rig.events(1)[..], [Event::Refused { .. }]));
    assert_eq!(rig.members(0), [0]);
}

#[test]
fn a_holder_of_the_match_key_cannot_take_a_seat_whose_holder_answers_by_any_route() {
    type Works = fn(&Sent) -> bool;
    let cases: [(&str, Works); 4] = [
        ("PPP", |_| true),
        ("HPP", |_| true),
        ("PPP", |sent| !sent.is_between(0, 2)),
        ("PPP", |sent| !sent.is(2, 0) && !sent.is(1, 2)),
    ];
    for (letters, works) in cases {
        let mut rig = Rig::cast(letters, |_, builder| builder);
        rig.play(60, 1);
        rig.ends.push(End::new(cast(letters, 2), 3, 99));
        rig.play_tapped(900, |sent| works(sent).then_some(1));
        let impostor = rig.ends.pop().unwrap();
        assert!(impostor.ticks.iter().all(|&tick| tick == Tick::Connecting), "{letters}");
        for peer in 0..2 {
            assert_eq!(drops(rig.events(peer)), [], "{letters}");
            assert_eq!(rig.ends[peer].session.address(PeerId::new(2)), Some(&2));
        }
        rig.assert_together(&[0, 1, 2], 900);
    }
}

#[test]
fn no_payload_or_term_is_sent_in_the_clear() {
    const SECRETS: [&str; 4] =
        ["a secret build", "a secret map", "a secret message", "a secret state"];
    let configure = |builder: Builder| builder.log_keys().setup("map", SECRETS[1]);
    let mut rig = Rig::cast("PPOS", |_, builder| configure(builder).build_id(SECRETS[0]));
    rig.ends.iter_mut().for_each(|end| end.world.state.ballast = SECRETS[3].into());
    // The terms are sent only to a peer whose own differ.
    rig.restart(3, configure(cast("PPOS", 3)));
    rig.crash(2);
    let mut capture = Vec::new();
    let mut tap = |sent: &Sent| {
        capture.push(sent.bytes.clone());
        Some(1)
    };
    rig.play_tapped(1100, &mut tap);
    rig.ends[0].session.broadcast_message(SECRETS[2].as_bytes()).unwrap();
    rig.ends[2].is_running = true;
    rig.play_tapped(150, &mut tap);

    let mut reader = Forger::new(Key::from_secret("secret"));
    for end in &mut rig.ends {
        std::iter::from_fn(|| end.session.poll_key_log())
            .for_each(|it| assert!(reader.log.add_line(&it)));
    }
    let contains = |whole: &[u8], part: &[u8]| whole.windows(part.len()).any(|it| it == part);
    let mut bodies = Vec::new();
    for datagram in &capture {
        let body = reader.open(datagram).unwrap().body;
        // A hello's body begins with its process's public id, and any header may have zeros.
        let public = usize::from(Packet::looks_like_hello(datagram));
        let mut parts = body.chunks_exact(8).skip(public).filter(|part| !part.contains(&0));
        assert!(!parts.any(|part| contains(datagram, part)), "{datagram:?}");
        bodies.extend(body);
    }
    for secret in SECRETS.map(str::as_bytes) {
        assert!(contains(&bodies, secret) && !contains(&capture.concat(), secret));
    }
}

#[test]
fn there_is_a_key_log_only_if_the_game_asks_for_one() {
    let mut rig = Rig::new(2, |peer, builder| if peer == 0 { builder.log_keys() } else { builder });
    rig.play(10, 1);
    assert_eq!([0, 1].map(|peer| rig.ends[peer].session.poll_key_log().is_some()), [true, false]);
}

#[test]
fn a_forged_source_address_draws_only_a_few_challenges() {
    const VICTIM: usize = 7001;
    let mut rig = Rig::plain(2);
    rig.play(30, 2);
    rig.ends[0].session.send_message(PeerId::new(1), &[0; MAX_MESSAGE_BYTES]).unwrap();
    let (mut forged_bytes, mut drawn) = (0, Vec::new());
    for _ in 0..600 {
        // Someone on the path gives each of peer 1's datagrams the victim's address.
        for sent in rig.in_flight.iter_mut().filter(|sent| sent.from == 1) {
            (sent.from, forged_bytes) = (VICTIM, forged_bytes + sent.bytes.len());
        }
        rig.play_tapped(1, |sent| {
            drawn.extend((sent.to == VICTIM).then(|| sent.clone()));
            Some(2)
        });
    }
    assert!((10..30).contains(&drawn.len()) && drawn.iter().all(Sent::is_hello), "{}", drawn.len());
    assert!(drawn.iter().map(|sent| sent.bytes.len()).sum::<usize>() < forged_bytes / 2);
    assert_eq!(rig.ends[0].session.address(PeerId::new(1)), Some(&1));
    assert!(matches!(rig.events(1).pop(), Some(Event::Message { .. })));
    rig.assert_in_step(600, &[2]);
}
