//! Races between hellos, restarts, rivals and refusals.

use std::collections::BTreeSet;

use Greeting::{Linked, Moved, Nothing, Refused};
use proptest::prelude::*;

use super::super::hello::{Body, Envelope, HELLO_BYTES};
use super::*;
use crate::canonical;

fn envelope_of(hello: &Datagram) -> Envelope {
    HelloPacket::parse(&hello.bytes).unwrap().envelope
}

/// What anyone with the match's key can make of a hello.
fn altered(hello: &Datagram, alter: impl FnOnce(&mut Envelope, &mut Body)) -> Datagram {
    let packet = HelloPacket::parse(&hello.bytes).unwrap();
    let (mut envelope, (mut body, _)) = (packet.envelope, packet.open(&key()).unwrap().unwrap());
    alter(&mut envelope, &mut body);
    let mut bytes = Vec::new();
    envelope.seal(&key(), &mut bytes, |out| canonical::encode(&body, out).unwrap());
    Datagram { bytes, ..*hello }
}

#[test]
fn three_hellos_link_both_ends_and_measure_the_round_trip() {
    let (mut a, mut b) = pair();
    let first = a.dial();
    assert_eq!(b.at(10).hear(&first), Ok(Nothing));
    assert_eq!(a.at(25).hear(&b.at(15).reply().unwrap()), Ok(Linked));
    assert_eq!(b.at(35).hear(&a.reply().unwrap()), Ok(Linked));
    assert!(a.reply().is_none() && b.reply().is_none() && first.bytes.len() == HELLO_BYTES);
    assert_eq!(
        [&mut a, &mut b].map(|end| end.link().stats().rtt),
        [Some(Duration::from_millis(20)); 2]
    );
    assert!(a.connection.is_in_doubt(a.now, LONGEST_DIAL_WAIT));
    talk(&mut a, &mut b);
    assert!(!a.connection.is_in_doubt(a.now, LONGEST_DIAL_WAIT));
}

#[test]
fn crossed_hellos_make_one_link() {
    let (mut a, mut b) = pair();
    let (from_a, from_b) = (a.dial(), b.dial());
    let (from_a, from_b) = (a.answer(&from_b), b.answer(&from_a));
    assert_eq!((a.hear(&from_b), b.hear(&from_a)), (Ok(Linked), Ok(Linked)));
    let (from_a, from_b) = (a.reply().unwrap(), b.reply().unwrap());
    assert_eq!((a.hear(&from_b), b.hear(&from_a)), (Ok(Nothing), Ok(Nothing)));
    assert!(a.reply().is_none() && b.reply().is_none());
    talk(&mut a, &mut b);
}

#[test]
fn a_duplicated_hello_draws_no_reply_and_nor_does_one_that_a_proof_has_overtaken() {
    let (mut a, mut b) = pair();
    let (older, newer) = (a.dial(), a.dial());
    let reply = b.answer(&newer);
    assert_eq!(b.hear(&newer), Err(Rejection::Replayed));
    let proof = a.answer(&reply);
    assert_eq!(b.hear(&proof), Ok(Linked));
    assert!([older, newer, proof].iter().all(|hello| b.hear(hello) == Err(Rejection::Replayed)));
    assert!(b.reply().is_none());
}

#[test]
fn a_lost_last_hello_is_made_up_for_by_the_next_call() {
    let (mut a, mut b) = pair();
    let reply = b.answer(&a.dial());
    let _lost = a.answer(&reply);
    assert_eq!(b.read(&a.send(b"early")), Err(Rejection::Foreign));
    assert_eq!(shake(&mut a, &mut b), [Linked, Nothing]);
    talk(&mut a, &mut b);
}

#[test]
fn trap_5_a_round_trip_far_longer_than_the_retry_interval_still_connects() {
    let (mut a, mut b) = pair();
    let first = a.dial();
    (0..20).for_each(|_| drop(a.dial()));
    assert_eq!(a.hear(&b.answer(&first)), Ok(Linked));
}

#[test]
fn trap_5_duplicate_hellos_do_not_put_off_the_calls_which_back_off() {
    let (mut a, mut b) = pair();
    let duplicate = b.dial();
    a.answer(&duplicate);
    let calls = (0..5000).filter(|&ms| {
        assert_eq!(a.at(ms).hear(&duplicate), Err(Rejection::Replayed));
        a.poll_hello(Some(LONGEST_DIAL_WAIT)).is_some()
    });
    assert_eq!(calls.collect::<Vec<_>>(), [0, 95, 228, 414, 673, 1180, 1895, 2778, 3602, 4367]);
}

#[test]
fn hellos_keep_to_the_budget() {
    let mut a = End::new(0, 300, 1);
    a.connection = Connection::new(PeerId::new(300), key(), Some(300), Budget::new(Some(2000), 60));
    let mut bytes = 0;
    for ms in 0..20_000 {
        let hello = a.at(ms).poll_hello(Some(Duration::from_millis(100)));
        bytes += hello.map_or(0, |hello| hello.bytes.len() + IP_HEADER_BYTES);
        assert!(bytes as u64 * 4 <= ms);
    }
    assert!(bytes > 3000, "{bytes}");
}

#[test]
fn a_hello_is_not_a_sign_of_life_and_does_not_disturb_a_link() {
    let (mut a, mut b) = linked();
    let under_way = a.send(b"x");
    assert_eq!(shake(a.at(900), &mut b), [Nothing, Nothing]);
    assert_eq!(b.link().last_heard_at(), Time::ZERO);
    assert_eq!(b.read(&under_way), Ok(Some(b"x".to_vec())));
}

#[test]
fn a_recording_of_an_earlier_match_neither_connects_nor_blocks() {
    let (mut old_a, mut old_b) = pair();
    let call = old_a.dial();
    let proof = old_a.answer(&old_b.answer(&call));
    let (mut a, mut b) = (End::new(0, 300, 7), End::new(300, 0, 8));
    assert_eq!([b.hear(&call), b.hear(&proof)], [Ok(Nothing), Ok(Nothing)]);
    assert_eq!(b.read(&old_a.send(b"x")), Err(Rejection::Foreign));
    assert_eq!(shake(&mut a, &mut b)[..3], [Nothing, Linked, Linked]);
    assert_eq!(b.read(&old_a.send(b"x")), Err(Rejection::Unauthentic));
    talk(&mut a, &mut b);
}

#[test]
fn a_hello_sent_back_to_its_sender_is_refused() {
    let (mut a, _) = pair();
    let own = a.dial();
    assert_eq!(a.hear(&own), Err(Rejection::Replayed));
}

#[test]
fn a_restarted_end_is_found_whichever_end_calls() {
    for is_called in [false, true] {
        let ((mut a, mut old), mut new) = (linked(), End::new(300, 0, 3));
        let greetings = if is_called { shake(&mut a, &mut new) } else { shake(&mut new, &mut a) };
        assert_eq!(greetings, [Nothing, Linked, Linked]);
        talk(&mut a, &mut new);
        assert_eq!(a.read(&old.send(b"late")), Err(Rejection::Unauthentic));
    }
}

#[test]
fn a_callee_that_restarts_in_the_handshake_is_called_again() {
    let ((mut a, mut old), mut new) = (pair(), End::new(300, 0, 3));
    let reply = old.answer(&a.dial());
    let proof = a.answer(&reply);
    assert_eq!(new.hear(&proof), Ok(Nothing));
    shake(&mut a, &mut new);
    talk(&mut a, &mut new);
}

#[test]
fn a_late_proof_from_a_predecessor_does_not_take_the_place_back() {
    let ((mut a, mut old), mut new) = (pair(), End::new(300, 0, 3));
    let reply = a.answer(&old.dial());
    let late_proof = old.answer(&reply);
    shake(&mut new, &mut a);
    assert_eq!(a.hear(&late_proof), Ok(Nothing));
    talk(&mut a, &mut new);
}

#[test]
fn a_predecessor_whose_proof_comes_first_gives_way_to_the_living_process() {
    let ((mut a, mut old), mut new) = (pair(), End::new(300, 0, 3));
    let replies = [a.answer(&old.dial()), a.answer(&new.dial())];
    let proofs = [old.answer(&replies[0]), new.answer(&replies[1])];
    assert_eq!(proofs.map(|proof| a.hear(&proof)), [Ok(Linked), Ok(Nothing)]);
    while a.reply().is_some() {}
    shake(&mut new, &mut a);
    talk(&mut a, &mut new);
}

#[test]
fn a_rival_waits_for_as_long_as_the_holder_may_not_be_replaced() {
    let ((mut a, mut holder), mut rival) = (linked(), End::new(300, 0, 3));
    (a.may_replace, rival.address) = (false, 9);
    for _ in 0..3 {
        shake(&mut rival, &mut a);
        assert_eq!(a.read(&rival.send(b"x")), Err(Rejection::Unauthentic));
        assert_eq!(a.send(b"x").to, 300);
        talk(&mut a, &mut holder);
    }
    a.may_replace = true;
    assert_eq!(shake(&mut rival, &mut a)[0], Linked);
    assert_eq!(a.send(b"x").to, 9);
}

#[test]
fn a_crowd_of_callers_does_not_push_out_the_holder() {
    let (mut a, mut holder) = linked();
    for entropy in 10..30 {
        a.hear(&End::new(300, 0, entropy).dial()).unwrap();
    }
    assert!(std::iter::from_fn(|| a.reply()).count() <= 4);
    talk(&mut a, &mut holder);
}

#[test]
fn a_displaced_process_goes_on_where_it_was_unless_its_link_was_closed() {
    for is_closed in [false, true] {
        let (mut a, mut first) = linked();
        let seen = first.send(b"once");
        a.read(&seen).unwrap();
        shake(&mut End::new(300, 0, 3), &mut a);
        if is_closed {
            a.connection.close_displaced(1);
        }
        shake(&mut first, &mut a);
        assert_eq!(a.is_linked_to(&first), !is_closed);
        assert!(a.read(&seen).is_err());
    }
}

#[test]
fn a_process_that_is_named_again_needs_no_handshake_unless_another_has_answered_since() {
    for has_other_answered in [false, true] {
        let ((mut a, mut first), mut other) = (linked(), End::new(300, 0, 3));
        a.read(&first.send(b"before")).unwrap();
        a.connection.expect(a.now, other.process.id(), &mut a.process);
        if has_other_answered {
            shake(&mut other, &mut a);
        }
        assert!(a.read(&first.send(b"meanwhile")).is_err());
        a.connection.expect(a.now, first.process.id(), &mut a.process);
        assert_eq!(a.read(&first.send(b"after")).is_ok(), !has_other_answered);
    }
}

#[test]
fn a_holder_of_the_match_key_cannot_prove_another_process_id() {
    let ((mut a, victim), mut liar) = (pair(), End::new(300, 0, 3));
    let reply = a.answer(&liar.dial());
    let proof = liar.answer(&reply);
    let forged = altered(&proof, |envelope, body| {
        (envelope.process, body.process) = (victim.process.id().short(), victim.process.id());
    });
    assert_eq!(a.hear(&forged), Ok(Nothing));
    assert!(a.connection.link().is_none());
    assert_eq!(a.hear(&altered(&proof, |_, _| {})), Ok(Linked));
}

#[test]
fn a_hello_forged_in_the_name_of_a_process_does_not_shut_that_process_out() {
    let (mut a, mut victim) = pair();
    let forged = altered(&victim.dial(), |envelope, _| envelope.sequence = u64::MAX);
    a.answer(&forged);
    shake(&mut victim, &mut a);
    a.hear(&altered(&victim.dial(), |envelope, _| envelope.sequence = u64::MAX - 1)).unwrap();
    assert_eq!(a.hear(&victim.dial()), Ok(Nothing));
    talk(&mut a, &mut victim);
}

#[test]
fn a_spectators_key_opens_only_a_spectators_link() {
    let (members, spectators) = (key().with_spectators("watch"), Key::for_spectators("watch"));
    let end = |local, remote, key: &Key| End::with(local, remote, 1, key.clone(), Terms::default());
    let mut spectator = end(1, 0, &spectators);
    assert_eq!(end(0, 1, &members).hear(&spectator.dial()), Err(Rejection::Unauthentic));
    let mut member = end(0, 1, &members.spectators_part());
    shake(&mut spectator, &mut member);
    talk(&mut spectator, &mut member);
}

#[test]
fn data_goes_to_a_new_address_only_once_a_challenge_is_answered_there() {
    let (mut a, mut b) = linked();
    b.address = 9;
    assert_eq!(a.read(&b.send(b"moved")), Ok(Some(b"moved".to_vec())));
    let challenge = a.reply().unwrap();
    assert_eq!((challenge.to, a.send(b"x").to), (9, 300));
    a.read(&b.send(b"again")).unwrap();
    assert!(a.reply().is_none(), "challenges are spaced out");
    assert_eq!(a.hear(&b.answer(&challenge)), Ok(Moved));
    assert_eq!(a.send(b"x").to, 9);
}

#[test]
fn a_silent_link_is_also_dialled_where_its_data_last_came_from() {
    let (mut a, mut b) = linked();
    b.address = 9;
    a.read(&b.send(b"moved")).unwrap();
    let _lost = a.reply().unwrap();
    assert_eq!(a.dial().to, 300);
    let challenge = a.reply().unwrap();
    assert_eq!((challenge.to, a.hear(&b.answer(&challenge))), (9, Ok(Moved)));
}

#[test]
fn a_copy_from_elsewhere_does_not_move_a_link() {
    let (mut a, mut b) = linked();
    a.read(&Datagram { from: 66, ..b.send(b"x") }).unwrap();
    assert_eq!(a.reply().unwrap().to, 66);
    // The answer to a challenge that was sent to the true address, passed on from the false one.
    let answer = b.answer(&a.dial());
    assert_eq!(a.hear(&Datagram { from: 66, ..answer }), Ok(Nothing));
    assert_eq!(a.send(b"x").to, 300);
}

#[test]
fn a_stranger_that_carries_the_challenge_moves_a_link_until_the_peers_own_packet_comes_first() {
    let (mut a, mut b) = linked();
    a.read(&Datagram { from: 66, ..b.send(b"x") }).unwrap();
    let answer = b.answer(&Datagram { from: 66, ..a.reply().unwrap() });
    assert_eq!((a.hear(&answer), a.send(b"x").to), (Ok(Moved), 66));
    let _lost = a.reply();
    a.read(&b.send(b"x")).unwrap();
    let answer = b.answer(&a.reply().unwrap());
    assert_eq!((a.hear(&answer), a.send(b"x").to), (Ok(Moved), 300));
}

#[test]
fn recorded_hellos_from_many_addresses_do_not_void_the_challenge_to_the_known_one() {
    let ((mut a, mut b), mut recorded) = (pair(), End::new(300, 0, 3));
    let (call, recording) = (a.dial(), [recorded.dial(), recorded.dial()]);
    for (from, hello) in (60..70).zip(recording.iter().cycle()) {
        a.answer(&Datagram { from, ..hello.clone() });
    }
    assert_eq!(a.hear(&b.answer(&call)), Ok(Linked));
}

fn refusals(mut a: End, mut b: End) -> Vec<Vec<String>> {
    let greetings = [shake(&mut a, &mut b), shake(&mut a, &mut b)].into_iter().flatten();
    assert!(a.connection.established().is_none() && b.connection.established().is_none());
    let words = |greeting| match greeting {
        Refused(mismatches) => Some(mismatches.iter().map(ToString::to_string).collect()),
        _ => None,
    };
    greetings.filter_map(words).collect()
}

fn with_terms(local: u16, values: &[(&str, &str)]) -> End {
    let mut terms = Terms::default();
    values.iter().for_each(|(name, value)| terms.set(name, value));
    End::with(local, 1 - local, 1, key(), terms)
}

#[test]
fn both_ends_name_every_mismatched_term_once() {
    let a = with_terms(0, &[("tick_rate", "60")]);
    let b = with_terms(1, &[("tick_rate", "30"), ("map", "docks")]);
    assert_eq!(
        refusals(a, b),
        [
            ["map is docks here and not set there", "tick_rate is 30 here and 60 there"],
            ["map is not set here and docks there", "tick_rate is 60 here and 30 there"],
        ]
    );
}

#[test]
fn a_refusal_that_is_lost_is_given_again() {
    let (mut a, mut b) = (with_terms(0, &[("map", "a")]), with_terms(1, &[("map", "b")]));
    let reply = b.answer(&a.dial());
    let _lost = b.answer(&a.answer(&reply));
    assert!(matches!(shake(&mut a, &mut b)[..2], [Nothing, Refused(_)]));
}

#[test]
fn terms_are_encrypted_and_go_only_to_an_address_that_has_answered() {
    let (mut a, mut b) = (with_terms(0, &[("map", "harbour")]), with_terms(1, &[("map", "b")]));
    let reply = b.answer(&a.dial());
    let with_terms = a.answer(&reply).bytes;
    assert!(reply.bytes.len() == HELLO_BYTES && with_terms.len() > HELLO_BYTES);
    assert!(!with_terms.windows(7).any(|bytes| bytes == b"harbour"));
}

#[test]
fn long_terms_are_compared_whole() {
    let [a, b] = ["a", "b"].map(|end| "x".repeat(5000) + end);
    let found = refusals(with_terms(0, &[("map", &a)]), with_terms(1, &[("map", &b)]));
    assert!(found[0][0].starts_with("map is 5001 bytes with SHA-256 "), "{found:?}");
}

#[test]
fn two_peers_that_claim_one_position_are_told() {
    let found = refusals(End::new(0, 1, 1), End::new(0, 1, 2));
    assert!(
        found.len() == 2 && found.iter().all(|it| it[0].starts_with("roster position")),
        "{found:?}"
    );
}

#[test]
fn another_wire_version_is_named_once_it_has_answered_a_challenge() {
    let (mut a, mut b) = pair();
    let call = altered(&b.dial(), |envelope, _| envelope.version = 3);
    let reply = a.answer(&call);
    let answer = altered(&b.answer(&reply), |envelope, _| envelope.version = 3);
    let Ok(Refused(found)) = a.hear(&answer) else { panic!("it was not refused") };
    assert_eq!(found[0].to_string(), "version is 2 here and 3 there");
    assert!(a.connection.link().is_none());
}

#[test]
fn a_goodbye_closes_the_link_for_good() {
    let (mut a, mut b) = linked();
    let mut bytes = Vec::new();
    a.connection.seal_goodbye(a.now, CHANNEL, 7, &mut bytes);
    assert_eq!(b.read(&Datagram { from: 0, to: 300, bytes }), Ok(None));
    assert_eq!(shake(&mut a, &mut b), [Nothing]);
    assert_eq!(
        (b.link().state(), b.read(&a.send(b"x"))),
        (State::Closed(7), Err(Rejection::Foreign))
    );
}

fn forget(end: &mut End, remote: u16) {
    end.connection =
        Connection::new(PeerId::new(remote), key(), Some(remote), Budget::new(None, 60));
}

#[test]
fn a_link_that_the_other_end_has_forgotten_is_closed_unless_it_had_carried_nothing() {
    let (mut a, mut b) = linked();
    forget(&mut b, 0);
    shake(&mut a, &mut b);
    assert!(a.link().state() == State::Closed(FORGOTTEN) && b.connection.link().is_none());

    let (mut a, mut b) = pair();
    shake(&mut a, &mut b);
    forget(&mut b, 0);
    shake(&mut a, &mut b);
    talk(&mut a, &mut b);
}

#[test]
fn no_nonce_is_used_twice_though_two_links_have_the_same_keys() {
    let (mut a, mut b) = pair();
    let (mut hellos, mut sequences, mut keys) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for _ in 0..3 {
        forget(&mut a, 300);
        forget(&mut b, 0);
        assert!(hellos.insert(envelope_of(&a.dial()).sequence));
        shake(&mut a, &mut b);
        keys.insert(a.link().keys.data.map(|cipher| cipher.0));
        for _ in 0..100 {
            talk(&mut a, &mut b);
            assert!(sequences.insert(a.link().newest_sent()));
        }
    }
    let [[ours, theirs]] = Vec::from_iter(keys)[..] else { panic!("the keys changed") };
    assert_ne!(ours, theirs);
}

proptest! {
    #[test]
    fn after_any_order_of_hellos_and_restarts_the_living_processes_link(
        steps in prop::collection::vec((0..8_u8, 0..2_usize, any::<prop::sample::Index>()), 0..60),
    ) {
        let slots = [0, 300];
        let (mut ends, mut sent) = (<[End; 2]>::from(pair()), Vec::new());
        for ((action, who, pick), entropy) in steps.into_iter().zip(10..) {
            match action {
                0 => ends[who] = End::new(slots[who], slots[1 - who], entropy),
                1 | 2 => sent.push(ends[who].dial()),
                _ if sent.is_empty() => {}
                _ => {
                    let hello: Datagram = pick.get(&sent).clone();
                    let end = &mut ends[usize::from(hello.to == 300)];
                    let _ = end.hear(&hello);
                    sent.extend(std::iter::from_fn(|| end.reply()));
                }
            }
        }
        let [a, b] = &mut ends;
        shake(a, b);
        shake(b, a);
        talk(a, b);
        // Nothing that was sent before can undo that.
        for hello in &sent {
            let _ = ends[usize::from(hello.to == 300)].hear(hello);
        }
        let [a, b] = &mut ends;
        talk(a, b);
    }
}
