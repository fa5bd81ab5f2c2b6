use std::time::Duration;

use proptest::prelude::*;

use super::*;

fn at_ms(ms: u64) -> Time {
    Duration::from_millis(ms).into()
}

fn end(local: u16, remote: u16, terms: Terms, entropy: u128) -> Connection {
    let key = Key::from_secret("match secret");
    Connection::new(PeerId::new(local), PeerId::new(remote), key, terms, entropy)
}

fn pair(entropy: u128) -> (Connection, Connection) {
    (end(0, 300, Terms::default(), entropy), end(300, 0, Terms::default(), entropy + 1))
}

fn hello(from: &mut Connection, now: Time) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    from.poll_hello(now, &mut out).then_some(out)
}

fn data(from: &mut Connection, now: Time, payload: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    from.seal(now, 5, &mut out, |out| out.extend_from_slice(payload));
    out
}

fn receive(to: &mut Connection, now: Time, datagram: &[u8]) -> Result<Vec<u8>, Rejection> {
    let packet = Packet::parse(datagram).ok_or(Rejection::Malformed)?;
    Ok(to.handle_packet(now, &packet)?.map_or_else(Vec::new, |payload| payload.bytes.to_vec()))
}

/// Runs the handshake over a link with this one-way delay, and counts the hellos.
fn shake(a: &mut Connection, b: &mut Connection, delay_ms: u64) -> usize {
    let ends = &mut [a, b];
    let mut sent: Vec<(u64, usize, Vec<u8>)> = Vec::new();
    for ms in 0..=6 * delay_ms {
        for (_, to, datagram) in sent.iter().filter(|(due, ..)| *due == ms) {
            receive(ends[*to], at_ms(ms), datagram).unwrap();
        }
        for (from, end) in ends.iter_mut().enumerate() {
            sent.extend(hello(end, at_ms(ms)).map(|datagram| (ms + delay_ms, 1 - from, datagram)));
        }
    }
    sent.len()
}

fn established() -> (Connection, Connection) {
    let (mut a, mut b) = pair(1);
    shake(&mut a, &mut b, 10);
    assert!(a.is_established() && b.is_established());
    (a, b)
}

#[test]
fn the_handshake_ends_and_measures_the_round_trip() {
    let (mut a, mut b) = pair(1);
    assert_eq!(shake(&mut a, &mut b, 10), 6);
    assert_eq!(a.stats().rtt, Some(Duration::from_millis(20)));
    assert_eq!(hello(&mut a, at_ms(10_000)), None);
}

#[test]
fn trap_5_a_round_trip_far_longer_than_the_retry_interval_still_connects() {
    let (mut a, mut b) = pair(1);
    shake(&mut a, &mut b, 2000);
    assert!(a.is_established() && b.is_established());
}

#[test]
fn trap_5_duplicate_hellos_do_not_put_off_the_retry() {
    let (mut a, mut b) = pair(1);
    let duplicate = hello(&mut b, at_ms(0)).unwrap();
    let retries = (0..1000).filter(|&ms| {
        receive(&mut a, at_ms(ms), &duplicate).unwrap();
        hello(&mut a, at_ms(ms)).is_some()
    });
    assert_eq!(retries.count(), 10);
}

#[test]
fn trap_5_duplicates_do_not_count_as_hearing_from_the_peer() {
    let (mut a, mut b) = established();
    let packet = data(&mut a, at_ms(100), b"x");
    receive(&mut b, at_ms(110), &packet).unwrap();
    assert_eq!(receive(&mut b, at_ms(900), &packet), Err(Rejection::Replayed));
    assert_eq!(b.last_heard_at(), at_ms(110));
}

fn refusals(mut a: Connection, mut b: Connection) -> [Vec<String>; 2] {
    shake(&mut a, &mut b, 10);
    [a, b].map(|end| match end.state() {
        State::Refused(mismatches) => mismatches.iter().map(ToString::to_string).collect(),
        other => panic!("not refused: {other:?}"),
    })
}

#[test]
fn both_ends_name_every_mismatched_term() {
    let (mut ours, mut theirs) = (Terms::default(), Terms::default());
    ours.set("tick_rate", 60);
    theirs.set("tick_rate", 30);
    theirs.set("map", "docks");
    let [a, b] = refusals(end(0, 1, ours, 1), end(1, 0, theirs, 2));
    assert_eq!(a, ["map is not set here and docks there", "tick_rate is 60 here and 30 there"]);
    assert_eq!(b, ["map is docks here and not set there", "tick_rate is 30 here and 60 there"]);
}

#[test]
fn long_terms_are_compared_whole() {
    let (mut ours, mut theirs) = (Terms::default(), Terms::default());
    ours.set("map", "x".repeat(5000) + "a");
    theirs.set("map", "x".repeat(5000) + "b");
    let [a, _] = refusals(end(0, 1, ours, 1), end(1, 0, theirs, 2));
    assert!(a[0].starts_with("map is 5001 bytes with SHA-256 "), "{a:?}");
}

#[test]
fn another_wire_version_is_named() {
    let mut newer = Terms::default();
    newer.version = 2;
    let [a, b] = refusals(end(0, 1, Terms::default(), 1), end(1, 0, newer, 2));
    assert_eq!(a, ["version is 1 here and 2 there"]);
    assert_eq!(b, ["version is 2 here and 1 there"]);
}

#[test]
fn two_peers_that_claim_one_position_are_told() {
    let [a, _] = refusals(end(0, 1, Terms::default(), 1), end(0, 1, Terms::default(), 2));
    assert!(a[0].starts_with("roster position"), "{a:?}");
}

#[test]
fn a_recording_of_an_earlier_match_neither_connects_nor_blocks() {
    let (mut old_a, mut old_b) = pair(1);
    receive(&mut old_a, at_ms(0), &hello(&mut old_b, at_ms(0)).unwrap()).unwrap();
    let old_hello = hello(&mut old_a, at_ms(0)).unwrap();
    shake(&mut old_a, &mut old_b, 100);
    let old_data = data(&mut old_a, at_ms(700), b"x");

    let (mut a, mut b) = pair(7);
    receive(&mut b, at_ms(0), &old_hello).unwrap();
    assert_eq!(receive(&mut b, at_ms(0), &old_data), Err(Rejection::Unauthentic));
    assert_eq!(b.state(), &State::Connecting);
    shake(&mut a, &mut b, 10);
    assert_eq!(receive(&mut b, at_ms(70), &old_hello), Err(Rejection::Replayed));
    assert_eq!(receive(&mut b, at_ms(70), &data(&mut a, at_ms(60), b"new")).unwrap(), b"new");
}

/// A callee that has answered one call and then had a second, and both callers.
fn called_twice(incarnations: [u64; 2]) -> (Connection, Connection, Connection) {
    let mut callee = end(300, 0, Terms::default(), 9);
    let [mut first, mut second] = [0, 1]
        .map(|it| end(0, 300, Terms::default(), it as u128).with_incarnation(incarnations[it]));
    receive(&mut callee, at_ms(0), &hello(&mut first, at_ms(0)).unwrap()).unwrap();
    receive(&mut first, at_ms(0), &hello(&mut callee, at_ms(0)).unwrap()).unwrap();
    for ms in [1000, 1100] {
        receive(&mut callee, at_ms(ms), &hello(&mut second, at_ms(ms)).unwrap()).unwrap();
    }
    (callee, first, second)
}

#[test]
fn data_from_a_first_call_is_read_though_the_same_process_has_called_again() {
    let (mut callee, mut first, _) = called_twice([7, 7]);
    let now = at_ms(1200);
    assert_eq!(receive(&mut callee, now, &data(&mut first, now, b"in")), Ok(b"in".to_vec()));
    assert_eq!(receive(&mut first, now, &data(&mut callee, now, b"out")), Ok(b"out".to_vec()));
}

#[test]
fn a_first_call_is_void_once_another_process_calls_or_the_second_is_finished() {
    let now = at_ms(1200);
    for (incarnations, finishes) in [([7, 8], false), ([7, 7], true)] {
        let (mut callee, mut first, mut second) = called_twice(incarnations);
        if finishes {
            receive(&mut second, now, &hello(&mut callee, now).unwrap()).unwrap();
            receive(&mut callee, now, &hello(&mut second, now).unwrap()).unwrap();
        }
        let late = data(&mut first, now, b"in");
        assert_eq!(receive(&mut callee, now, &late), Err(Rejection::Unauthentic));
    }
}

#[test]
fn a_packet_sent_back_to_its_sender_is_refused() {
    let (mut a, _) = pair(1);
    let own = hello(&mut a, at_ms(0)).unwrap();
    assert_eq!(receive(&mut a, at_ms(0), &own), Err(Rejection::Replayed));
    let (mut a, _) = established();
    let own = data(&mut a, at_ms(100), b"x");
    assert_eq!(receive(&mut a, at_ms(100), &own), Err(Rejection::Unauthentic));
}

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let (mut a, mut b) = established();
    let (mut fresh_a, mut fresh_b) = pair(5);
    let cases = [
        (data(&mut a, at_ms(100), b"payload"), &mut b),
        (hello(&mut fresh_a, at_ms(0)).unwrap(), &mut fresh_b),
    ];
    for (packet, to) in cases {
        for bit in 0..packet.len() * 8 {
            let mut flipped = packet.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(receive(to, at_ms(110), &flipped).is_err(), "bit {bit}");
            assert!(receive(to, at_ms(110), &packet[..bit / 8]).is_err());
        }
        assert!(receive(to, at_ms(110), &packet).is_ok());
    }
}

#[test]
fn the_round_trip_leaves_out_the_time_that_a_packet_was_held() {
    let (mut a, mut b) = established();
    for ms in (1..200).map(|round| round * 100) {
        receive(&mut b, at_ms(ms + 20), &data(&mut a, at_ms(ms), b"")).unwrap();
        receive(&mut a, at_ms(ms + 80), &data(&mut b, at_ms(ms + 50), b"")).unwrap();
    }
    let error = a.stats().rtt.unwrap().abs_diff(Duration::from_millis(50));
    assert!(error < Duration::from_micros(10), "{error:?}");
}

#[test]
fn trap_12_sequence_numbers_survive_wrapping_and_a_long_outage() {
    let (mut a, mut b) = established();
    for ms in 100..300_000 {
        let packet = data(&mut a, at_ms(ms), b"x");
        if !(100_000..200_000).contains(&ms) {
            assert_eq!(receive(&mut b, at_ms(ms), &packet).as_deref(), Ok(&b"x"[..]), "at {ms}");
        }
        receive(&mut a, at_ms(ms), &data(&mut b, at_ms(ms), b"")).unwrap();
    }
    assert_eq!(data(&mut a, at_ms(300_000), b"").len(), 15, "back to the short header");
}

fn link_of(rtt_ms: u64) -> LinkStats {
    LinkStats { rtt: Some(Duration::from_millis(rtt_ms)), ..pair(1).0.stats() }
}

#[test]
fn a_large_message_is_paced() {
    let (mut sender, mut receiver, link) = (Reliable::default(), Reliable::default(), link_of(0));
    sender.send(&vec![7; 1 << 20]);
    let mut busiest_tick = 0;
    for now in (0..400).map(|tick| at_ms(tick * 16)) {
        let payloads: Vec<_> = std::iter::from_fn(|| sender.poll_payload(now, &link)).collect();
        busiest_tick = busiest_tick.max(payloads.len());
        payloads.iter().for_each(|payload| receiver.handle_payload(payload).unwrap());
        if let Some(ack) = receiver.poll_payload(now, &link) {
            sender.handle_payload(&ack).unwrap();
        }
    }
    assert_eq!(busiest_tick, 17);
    assert_eq!(receiver.poll_message(), Some(vec![7; 1 << 20]));
}

#[test]
fn an_abandoned_message_arrives_short_and_spares_the_next() {
    let (mut sender, mut receiver, link) = (Reliable::default(), Reliable::default(), link_of(0));
    sender.send(&[7; 50_000]);
    for now in (0..20).map(|tick| at_ms(tick * 16)) {
        while let Some(payload) = sender.poll_payload(now, &link) {
            receiver.handle_payload(&payload).unwrap();
        }
        if let Some(ack) = receiver.poll_payload(now, &link) {
            sender.handle_payload(&ack).unwrap();
        }
        if now == at_ms(16) {
            sender.abandon();
            sender.send(b"next");
        }
    }
    assert!((1..10_000).contains(&receiver.poll_message().unwrap().len()));
    assert_eq!(receiver.poll_message().unwrap(), b"next");
}

#[test]
fn trap_12_neither_an_endless_message_nor_unread_ones_pile_up() {
    for ends_message in [false, true] {
        let mut receiver = Reliable::default();
        for number in 0..40_000_u64 {
            let mut payload = Vec::new();
            let header = (0_u64, 0_u128, Some((number, ends_message)));
            crate::canonical::encode(&header, &mut payload).unwrap();
            payload.resize(1150, 0);
            let _ = receiver.handle_payload(&payload);
            assert!(receiver.buffered_bytes() <= MAX_MESSAGE_BYTES + MAX_DATAGRAM_BYTES);
        }
        let kept: usize = std::iter::from_fn(|| receiver.poll_message()).map(|m| m.len()).sum();
        assert!(kept <= MAX_MESSAGE_BYTES && (kept > 0) == ends_message);
    }
}

proptest! {
    #[test]
    fn messages_arrive_once_and_in_order(
        sizes in prop::collection::vec(0_usize..5000, 1..8),
        // The delays of each copy of each payload, in ticks; none is a loss.
        fates in prop::collection::vec(prop::collection::vec(0_u64..20, 0..3), 0..200),
    ) {
        let messages: Vec<Vec<u8>> =
            sizes.iter().map(|&size| (0..size).map(|i| (i * 7 + size) as u8).collect()).collect();
        let mut ends = [Reliable::default(), Reliable::default()];
        messages.iter().for_each(|message| ends[0].send(message));
        let (mut fates, link) = (fates.into_iter(), link_of(50));
        let mut sent: Vec<(u64, usize, Vec<u8>)> = Vec::new();
        for tick in 0..2000 {
            for (from, end) in ends.iter_mut().enumerate() {
                while let Some(payload) = end.poll_payload(at_ms(tick * 16), &link) {
                    prop_assert!(payload.len() <= MAX_PAYLOAD_BYTES);
                    let delays = fates.next().unwrap_or(vec![1]);
                    sent.extend(delays.iter().map(|d| (tick + d, 1 - from, payload.clone())));
                }
            }
            for (_, to, payload) in sent.extract_if(.., |(due, ..)| *due == tick) {
                ends[to].handle_payload(&payload).unwrap();
            }
        }
        let received: Vec<_> = std::iter::from_fn(|| ends[1].poll_message()).collect();
        prop_assert_eq!(received, messages);
        prop_assert!(ends[0].is_idle());
    }
}
