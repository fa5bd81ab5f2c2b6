//! Data packets, the path's size, and the key log.

use super::*;

#[test]
fn trap_5_duplicates_do_not_count_as_hearing_from_the_peer() {
    let (mut a, mut b) = linked();
    let packet = a.send(b"x");
    b.at(110).read(&packet).unwrap();
    assert_eq!(b.at(900).read(&packet), Err(Rejection::Replayed));
    assert_eq!(b.link().last_heard_at(), at_ms(110));
}

#[test]
fn a_packet_sent_back_to_its_sender_is_refused() {
    let (mut a, _) = linked();
    let own = a.send(b"x");
    assert_eq!(a.read(&own), Err(Rejection::Unauthentic));
}

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let ((mut a, mut b), (mut fresh_a, mut fresh_b)) = (linked(), pair());
    for (packet, to) in [(a.at(500).send(b"payload"), &mut b), (fresh_a.dial(), &mut fresh_b)] {
        let mut is_taken = |bytes: Vec<u8>| {
            let datagram = Datagram { bytes, ..packet };
            to.read(&datagram).is_ok() || to.hear(&datagram).is_ok()
        };
        for bit in 0..packet.bytes.len() * 8 {
            let mut flipped = packet.bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(!is_taken(flipped) && !is_taken(packet.bytes[..bit / 8].to_vec()), "bit {bit}");
        }
        assert!(is_taken(packet.bytes.clone()));
    }
}

#[test]
fn the_round_trip_leaves_out_the_time_that_a_packet_was_held() {
    let (mut a, mut b) = linked();
    for ms in (1..200).map(|round| round * 100) {
        b.at(ms + 20).read(&a.at(ms).send(b"")).unwrap();
        a.at(ms + 80).read(&b.at(ms + 50).send(b"")).unwrap();
    }
    let error = a.link().stats().rtt.unwrap().abs_diff(Duration::from_millis(50));
    assert!(error < Duration::from_micros(10), "{error:?}");
}

#[test]
fn trap_12_sequence_numbers_survive_wrapping_and_a_long_outage() {
    let (mut a, mut b) = linked();
    for ms in 100..300_000 {
        let packet = a.at(ms).send(b"x");
        if !(100_000..200_000).contains(&ms) {
            assert_eq!(b.at(ms).read(&packet), Ok(Some(b"x".to_vec())), "at {ms}");
        }
        a.read(&b.at(ms).send(b"")).unwrap();
    }
    a.send(b"");
    assert_eq!(a.send(b"").bytes.len(), 7 + TAG_BYTES, "back to the short header");
}

#[test]
fn the_longest_payload_goes_in_one_datagram() {
    let (mut a, mut b) = linked();
    a.read(&b.at(500).send(b"")).unwrap();
    b.read(&a.at(500).send(b"")).unwrap();
    let payload = vec![7; MAX_PAYLOAD_BYTES];
    let datagram = b.at(1000).send(&payload);
    assert_eq!((datagram.bytes.len(), a.read(&datagram)), (MAX_DATAGRAM_BYTES, Ok(Some(payload))));
}

/// Has `a` send long payloads on a path that `carries` some datagrams. Gives how many arrived.
fn send_long(
    (a, b): &mut (End, End),
    during_ms: std::ops::Range<u64>,
    mut carries: impl FnMut(&Datagram) -> bool,
) -> usize {
    let mut arrived = 0;
    for ms in during_ms.step_by(20) {
        let datagrams = [a.at(ms).send_pieces(&[7; 1100]), a.fragments()].concat();
        for datagram in datagrams.iter().filter(|it| carries(it)) {
            arrived += usize::from(b.at(ms).read(datagram).unwrap() == Some(vec![7; 1100]));
        }
        a.read(&b.at(ms).send(b"")).unwrap();
    }
    arrived
}

fn is_small(datagram: &Datagram) -> bool {
    datagram.bytes.len() <= SMALL_DATAGRAM_BYTES
}

#[test]
fn datagrams_shrink_when_long_ones_vanish_and_grow_when_a_probe_arrives() {
    let ends = &mut linked();
    assert_eq!(send_long(ends, 0..1000, |_| true), 50);
    send_long(ends, 1000..2000, is_small);
    assert_eq!(ends.0.link().path_size(), SMALL_DATAGRAM_BYTES);
    let mut probes = 0;
    let count_probes = |datagram: &Datagram| {
        probes += usize::from(!is_small(datagram));
        is_small(datagram)
    };
    assert_eq!((send_long(ends, 2000..62_000, count_probes), probes), (3000, 8));
    send_long(ends, 62_000..79_000, |_| true);
    assert_eq!(ends.0.link().path_size(), MAX_DATAGRAM_BYTES);
}

#[test]
fn loss_does_not_shrink_datagrams_and_an_outage_does_so_only_while_it_lasts() {
    let (ends, mut count) = (&mut linked(), 0);
    let mut loses_half = |datagram: &Datagram| {
        assert!(!is_small(datagram));
        count += 1;
        count % 10 < 5
    };
    send_long(ends, 0..10_000, &mut loses_half);
    send_long(ends, 10_000..30_000, |_| false);
    send_long(ends, 30_000..30_200, |_| true);
    assert_eq!(ends.0.link().path_size(), MAX_DATAGRAM_BYTES);
}

#[test]
fn pieces_are_joined_in_any_order_and_cost_no_more_than_was_allowed_for() {
    let ends = &mut linked();
    send_long(ends, 0..1000, is_small);
    let (a, b) = ends;
    let payload: Vec<u8> = (0..1100_u32).map(|it| it as u8).collect();
    let (unfinished, mut pieces) = (a.send_pieces(&[1; 600]), a.send_pieces(&payload));
    pieces.insert(1, unfinished[0].clone());
    let read: Vec<_> = pieces.iter().rev().map(|piece| b.read(piece).unwrap()).collect();
    assert_eq!(read, [None, None, None, Some(payload)]);
    for room in 40..=MAX_DATAGRAM_BYTES {
        let bytes = a.link().payload_room(room);
        let pieces = a.send_pieces(&vec![0; bytes]);
        let cost: usize = pieces.iter().map(|piece| piece.bytes.len() + IP_HEADER_BYTES).sum();
        assert!(cost <= room + IP_HEADER_BYTES && pieces.iter().all(is_small), "{room}");
    }
}

#[test]
fn a_key_log_opens_both_directions_and_lets_a_forger_alter_them() {
    let (mut a, mut b) = pair();
    a.process.log_keys();
    shake(&mut a, &mut b);
    assert_eq!(b.process.poll_key_log(), None);
    let (mut forger, packets) = (Forger::new(key()), [a.send(b"secret"), b.send(b"secret")]);
    assert!(forger.open(&packets[0].bytes).is_none(), "the match's key is not enough");
    assert!(std::iter::from_fn(|| a.process.poll_key_log()).all(|line| forger.log.add_line(&line)));
    for (packet, to) in packets.into_iter().zip([&mut b, &mut a]) {
        assert!(!packet.bytes.windows(6).any(|bytes| bytes == b"secret"));
        let mut draft = forger.open(&packet.bytes).unwrap();
        draft.body.push(b'!');
        assert_eq!(
            to.read(&Datagram { bytes: draft.seal(), ..packet }),
            Ok(Some(b"secret!".to_vec()))
        );
    }
    assert!(forger.log.add_line("OTHER_LABEL 1 2") && !forger.log.add_line("LAGSTORM_DATA 1 2"));
}
