//! A recorded peer of the wire version that this build speaks.

use std::fmt::Write;

use lagstorm_rollback::{Event, Time};

use crate::rig::*;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/wire-2.txt");
const ROUNDS: u64 = 120;

/// Runs one round, and gives what it sends.
fn wake(end: &mut End, round: u64, heard: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let (now, End { session, world, address, .. }) = (Time::from_nanos(round * ROUND_NANOS), end);
    heard.iter().for_each(|datagram| session.handle_datagram(now, &(1 - *address), datagram));
    session.tick(now, |_| mashing(*address, round as usize)).unwrap();
    session.drive(world).unwrap();
    std::iter::from_fn(|| Some(session.poll_transmit(now)?.1.to_vec())).collect()
}

fn end(me: usize) -> End {
    End::new(builder(2, me), me, 7 + me as u128)
}

/// What peer 1 sends in a match with peer 0: a line for each round, and a word for each datagram.
fn record() -> String {
    let ([mut first, mut second], mut reply, mut text) = ([end(0), end(1)], vec![], String::new());
    for round in 1..=ROUNDS {
        if round == ROUNDS / 2 {
            second.session.broadcast_message(b"gg").unwrap();
        }
        let sent = wake(&mut second, round, &reply);
        reply = wake(&mut first, round, &sent);
        writeln!(text, "{}", Vec::from_iter(sent.iter().map(hex::encode)).join(" ")).unwrap();
    }
    text
}

#[test]
fn a_recorded_peer_is_still_understood() {
    if std::env::var_os("LAGSTORM_WRITE_WIRE").is_some() {
        std::fs::write(SAMPLE, record()).unwrap();
    }
    let mut listener = end(0);
    for (round, line) in (1..).zip(std::fs::read_to_string(SAMPLE).unwrap().lines()) {
        let heard = line.split_whitespace().map(|word| hex::decode(word).unwrap());
        wake(&mut listener, round, &Vec::from_iter(heard));
    }
    let End { mut session, .. } = listener;
    assert!(session.confirmed_frame().get() > 100, "{session:?}");
    assert_eq!(session.stats().rejected, Default::default());
    let events: Vec<_> = std::iter::from_fn(|| session.poll_event()).collect();
    let [Event::Connected { .. }, Event::Started, Event::Message { bytes, .. }] = &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!(bytes, b"gg");
}
