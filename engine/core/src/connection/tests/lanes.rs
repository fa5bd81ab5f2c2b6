//! Reliable messages.

use proptest::prelude::*;

use super::*;

const RESEND_AFTER: Duration = Duration::from_millis(100);

/// Passes all that is due at `ms` both ways, and gives how many payloads the sender had.
fn exchange(sender: &mut Lanes, receiver: &mut Lanes, ms: u64) -> usize {
    let pass = |from: &mut Lanes, to: &mut Lanes| {
        let payloads = std::iter::from_fn(|| from.poll(at_ms(ms), RESEND_AFTER, usize::MAX));
        payloads.map(|payload| to.handle(&payload).unwrap()).count()
    };
    let count = pass(sender, receiver);
    pass(receiver, sender);
    count
}

#[test]
fn a_large_message_is_paced_and_does_not_hold_up_the_other_lane() {
    let (mut sender, mut receiver) = (Lanes::default(), Lanes::default());
    sender.control.send(&vec![7; 1 << 20]);
    exchange(&mut sender, &mut receiver, 0);
    sender.messages.send(b"chat");
    exchange(&mut sender, &mut receiver, 16);
    assert_eq!(receiver.messages.poll_message().unwrap(), b"chat");
    let busiest = (2..400).map(|tick| exchange(&mut sender, &mut receiver, tick * 16)).max();
    assert_eq!((busiest, receiver.control.poll_message()), (Some(17), Some(vec![7; 1 << 20])));
}

#[test]
fn short_messages_share_a_fragment() {
    let (mut sender, mut receiver) = (Lanes::default(), Lanes::default());
    (0..100).for_each(|number| sender.messages.send(&[number]));
    assert_eq!(exchange(&mut sender, &mut receiver, 100), 1);
    let received = std::iter::from_fn(|| receiver.messages.poll_message());
    assert!(received.eq((0..100).map(|number| vec![number])) && sender.is_idle());
}

#[test]
fn an_abandoned_message_arrives_short_and_spares_the_next() {
    let (mut sender, mut receiver) = (Lanes::default(), Lanes::default());
    sender.control.send(&[7; 50_000]);
    exchange(&mut sender, &mut receiver, 16);
    sender.control.abandon();
    sender.control.send(b"next");
    exchange(&mut sender, &mut receiver, 32);
    assert!((1..10_000).contains(&receiver.control.poll_message().unwrap().len()));
    assert_eq!(receiver.control.poll_message().unwrap(), b"next");
}

#[test]
fn trap_12_neither_an_endless_message_nor_unread_ones_pile_up() {
    for ends_message in [false, true] {
        let mut receiver = Lanes::default();
        for number in 0..40_000_u64 {
            let mut payload = vec![0];
            crate::canonical::encode(&(0_u64, 0_u128, Some(number)), &mut payload).unwrap();
            payload.extend((1000 | u16::from(ends_message) << 15).to_le_bytes());
            payload.extend([0; 1000]);
            let _ = receiver.handle(&payload);
            assert!(receiver.buffered_bytes() <= MAX_MESSAGE_BYTES + MAX_DATAGRAM_BYTES);
        }
        let kept: usize =
            std::iter::from_fn(|| receiver.messages.poll_message()).map(|it| it.len()).sum();
        assert!(kept <= MAX_MESSAGE_BYTES && (kept > 0) == ends_message);
    }
}

#[test]
fn a_fragment_that_another_peer_carries_cannot_be_read_or_altered() {
    let (mut a, mut b) = pair();
    a.connection.expect(a.now, b.process.id(), &mut a.process);
    b.connection.expect(b.now, a.process.id(), &mut b.process);
    a.link().lanes.messages.send(b"secret");
    let sealed = a.link().poll_routed(Time::ZERO, RESEND_AFTER, usize::MAX).unwrap();
    assert!(!sealed.windows(6).any(|bytes| bytes == b"secret"));
    for index in 0..sealed.len() {
        let mut altered = sealed.clone();
        altered[index] ^= 1;
        assert!(b.link().handle_routed(&altered).is_err());
    }
    assert!(a.link().handle_routed(&sealed).is_err(), "it is not its sender's own");
    (0..2).for_each(|_| b.link().handle_routed(&sealed).unwrap());
    let received = std::iter::from_fn(|| b.link().lanes.messages.poll_message());
    assert_eq!(received.collect::<Vec<_>>(), [b"secret"]);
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
        let (mut ends, mut fates) = ([Lanes::default(), Lanes::default()], fates.into_iter());
        let mut sent: Vec<(u64, usize, Vec<u8>)> = Vec::new();
        for tick in 0..2000 {
            messages.get(tick as usize).into_iter().for_each(|it| ends[0].messages.send(it));
            for (from, end) in ends.iter_mut().enumerate() {
                while let Some(payload) = end.poll(at_ms(tick * 16), RESEND_AFTER, usize::MAX) {
                    prop_assert!(payload.len() <= MAX_PAYLOAD_BYTES);
                    let delays = fates.next().unwrap_or(vec![1]);
                    sent.extend(delays.iter().map(|d| (tick + d, 1 - from, payload.clone())));
                }
            }
            for (_, to, payload) in sent.extract_if(.., |(due, ..)| *due == tick) {
                ends[to].handle(&payload).unwrap();
            }
        }
        let received: Vec<_> = std::iter::from_fn(|| ends[1].messages.poll_message()).collect();
        prop_assert_eq!(received, messages);
        prop_assert!(ends[0].is_idle());
    }
}
