use lagstorm_core::bits::{BitReader, BitWriter, Malformed};
use lagstorm_core::{Input, InputStatus, canonical};
use proptest::prelude::*;

use super::*;
use crate::RepeatLast;

fn queue<I: Input>() -> InputQueue<I> {
    InputQueue::new(Box::new(RepeatLast::default()))
}

fn bytes(input: &impl Input) -> Vec<u8> {
    let mut out = Vec::new();
    canonical::encode(input, &mut out).unwrap();
    out
}

fn push<I: Input>(queue: &mut InputQueue<I>, input: I) {
    let bytes = bytes(&input);
    queue.push(input, &bytes);
}

fn deliver<I: Input>(
    after: u64,
    bits: &BitWriter,
    inbox: &mut Inbox<I>,
    players: &mut [InputQueue<I>],
) -> Result<(), Malformed> {
    let mut payload = Vec::new();
    bits.append_to(&mut payload);
    inbox.read(after, u64::MAX, &mut BitReader::new(&payload), players)
}

proptest! {
    #[test]
    fn inputs_of_any_length_arrive_as_they_were_pressed(
        frames in prop::collection::vec(prop::collection::vec(0_u8..3, 0..3), 1..1500),
        // For each packet: whether it arrives, whether its ack does, and its room in bits.
        fates in prop::collection::vec((any::<bool>(), any::<bool>(), 60_usize..400), 1..50),
    ) {
        let (mut outbox, mut inbox, mut players) = (Outbox::new(), Inbox::new(), [queue()]);
        let (mut acked, mut pressed, mut arrived) = (0, frames.iter(), Vec::<Vec<u8>>::new());
        let fates = fates.into_iter().chain([(true, true, 60)]).cycle();
        for (arrives, ack_arrives, room) in fates.take(100_000) {
            if outbox.has_room(acked) && let Some(input) = pressed.next() {
                outbox.push(&bytes(input));
            }
            let mut bits = BitWriter::default();
            outbox.write(acked, room, &mut bits);
            prop_assert!(bits.len_bits() <= room);
            if arrives {
                deliver(acked, &bits, &mut inbox, &mut players).unwrap();
            }
            let new = arrived.len() as u64 + 1..=inbox.held();
            arrived.extend(new.map(|frame| Vec::clone(players[0].input_for(frame).value())));
            if ack_arrives {
                acked = inbox.held();
                outbox.discard_through(acked);
            }
            if arrived.len() == frames.len() {
                break;
            }
        }
        prop_assert_eq!(arrived, frames);
    }

    #[test]
    fn the_first_wrong_frame_is_that_of_a_plain_comparison(
        real in prop::collection::vec(0_u8..2, 1..20),
        held in 0_usize..20,
        simulated in 0_usize..20,
    ) {
        let (mut queue, held) = (queue(), held.min(real.len()));
        real[..held].iter().for_each(|&input| push(&mut queue, input));
        let used: Vec<u8> = (1..=simulated as u64).map(|f| *queue.input_for(f).value()).collect();
        real[held..].iter().for_each(|&input| push(&mut queue, input));
        let wrong: Vec<u64> =
            (1..).zip(used.iter().zip(&real)).filter(|(_, (a, b))| a != b).map(|w| w.0).collect();
        prop_assert_eq!(queue.take_first_wrong(), wrong.first().copied());
        prop_assert_eq!(queue.mispredictions(), wrong.len() as u64);
    }
}

#[test]
fn negative_zero_is_a_wrong_guess_for_zero() {
    let mut queue = queue::<f32>();
    queue.input_for(1);
    push(&mut queue, -0.0);
    assert_eq!(queue.take_first_wrong(), Some(1));
}

#[test]
fn a_cut_redoes_even_neutral_guesses() {
    let mut queue = queue::<u8>();
    push(&mut queue, 0);
    queue.input_for(2);
    queue.cut();
    assert_eq!(queue.take_first_wrong(), Some(2));
    assert_eq!(queue.input_for(1).status(), InputStatus::Confirmed);
    assert_eq!(queue.input_for(2).status(), InputStatus::Absent);
}

#[test]
fn trap_12_counts_lengths_and_records_from_the_wire_are_checked() {
    let read = |write: fn(&mut BitWriter)| {
        let (mut bits, mut inbox) = (BitWriter::default(), Inbox::<bool>::new());
        write(&mut bits);
        (deliver(0, &bits, &mut inbox, &mut [queue()]), inbox.held())
    };
    let refused = (Err(Malformed), 0);
    assert_eq!(read(|bits| bits.write_number(1 << 40)), refused);
    fn one_frame(record: &[u8], bits: &mut BitWriter) {
        bits.write_number(1);
        delta::write(&[], record, bits);
    }
    assert_eq!(read(|bits| one_frame(&[0; 1025], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[2], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[1, 1], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[1], bits)), (Ok(()), 1));
}
