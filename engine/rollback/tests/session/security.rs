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
