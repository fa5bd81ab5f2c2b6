//! Reliable ordered messages.

use lagstorm_rollback::*;

use crate::rig::*;

fn messages(rig: &mut Rig, peer: usize) -> Vec<(usize, Vec<u8>)> {
    let message = |event| match event {
        Event::Message { peer, bytes, .. } => Some((peer.index(), bytes)),
        _ => None,
    };
    rig.events(peer).into_iter().filter_map(message).collect()
}

#[test]
fn messages_come_once_and_in_order_by_whatever_route_works() {
    let everywhere: fn(usize, usize) -> bool = |_, _| true;
    let line: fn(usize, usize) -> bool = |from, to| from.abs_diff(to) == 1;
    for (letters, works) in [("PPPP", everywhere), ("PPPP", line), ("PHPP", everywhere)] {
        let (mut rig, mut fate) = (Rig::cast(letters, |_, builder| builder), lossy(6));
        let sent: Vec<Vec<u8>> = (0..40).map(|n| vec![n; usize::from(n) * 97]).collect();
        for (n, message) in sent.iter().enumerate() {
            rig.ends[0].session.send_message(PeerId::new(3), message).unwrap();
            rig.play_with(3, |from, to| fate(from, to).filter(|_| n < 20 || works(from, to)));
        }
        rig.play_with(1500, |from, to| fate(from, to).filter(|_| works(from, to)));
        assert!(messages(&mut rig, 3).into_iter().eq(sent.into_iter().map(|bytes| (0, bytes))));
        assert_eq!(messages(&mut rig, 1), []);
    }
}

#[test]
fn a_broadcast_reaches_members_and_the_senders_spectators() {
    let mut rig = Rig::cast("HPPS", |_, builder| builder);
    rig.play(60, 1);
    rig.ends[0].session.broadcast_message(b"pause").unwrap();
    rig.ends[3].session.broadcast_message(b"gg").unwrap();
    rig.play(10, 1);
    assert!((1..4).all(|peer| messages(&mut rig, peer) == [(0, b"pause".to_vec())]));
    assert_eq!(messages(&mut rig, 0), [(3, b"gg".to_vec())]);
}

#[test]
fn messages_work_again_after_a_restart_and_none_crosses_it() {
    for letters in ["PPP", "PHP"] {
        let mut rig = Rig::cast(letters, |_, builder| impatient(builder));
        rig.play(60, 1);
        rig.ends[0].session.send_message(PeerId::new(2), b"one").unwrap();
        rig.play(10, 1);
        rig.ends[0].session.send_message(PeerId::new(2), b"for the old process").unwrap();
        rig.restart(2, impatient(cast(letters, 2)));
        rig.play(200, 1);
        rig.ends[0].session.send_message(PeerId::new(2), b"two").unwrap();
        rig.play(10, 1);
        assert_eq!(messages(&mut rig, 2), [(0, b"two".to_vec())]);
    }
}

#[test]
fn what_cannot_be_sent_is_refused_at_once() {
    let mut rig = Rig::plain(2);
    rig.play(30, 1);
    let (session, [me, other, nobody]) = (&mut rig.ends[0].session, [0, 1, 2].map(PeerId::new));
    assert_eq!(session.send_message(me, b""), Err(Error::NoSuchPeer(me)));
    assert_eq!(session.send_message(nobody, b""), Err(Error::NoSuchPeer(nobody)));
    let too_large = vec![0; MAX_MESSAGE_BYTES + 1];
    assert_eq!(session.send_message(other, &too_large), Err(Error::MessageTooLarge(65_537)));
    let error = (0..20_000).find_map(|_| session.send_message(other, b"spam").err());
    assert_eq!(error, Some(Error::MessagesBackedUp(other)));
}

#[test]
fn a_parting_message_goes_before_the_goodbye() {
    let mut rig = Rig::plain(2);
    rig.play(30, 1);
    rig.ends[0].session.broadcast_message(b"gg").unwrap();
    rig.ends[0].session.leave();
    rig.play(3, 1);
    assert_eq!(messages(&mut rig, 1), [(0, b"gg".to_vec())]);
}
