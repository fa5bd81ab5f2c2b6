use lagstorm_core::bits::{BitReader, BitWriter, Malformed};
use lagstorm_core::{Input, InputStatus, canonical};
use proptest::prelude::*;

use super::*;
use crate::RepeatLast;

fn queue<I: Input>() -> InputQueue<I> {
    InputQueue::new(INPUT_FRAMES, Box::new(RepeatLast::default()))
}

fn bytes(input: &impl Input) -> Vec<u8> {
    let mut out = Vec::new();
    canonical::encode(input, &mut out).unwrap();
    out
}

fn push<I: Input>(queue: &mut InputQueue<I>, input: I) {
    let bytes = bytes(&input);
    queue.push(&input, &bytes);
}

fn record(bytes: &[u8]) -> Record {
    Record { is_present: true, bytes: bytes.to_vec() }
}

fn deliver<I: Input>(
    after: u64,
    bits: &BitWriter,
    stream: &mut Stream<I>,
    players: &mut [InputQueue<I>],
) -> Result<(), Malformed> {
    let mut payload = Vec::new();
    bits.append_to(&mut payload);
    let intake = Intake { through: u64::MAX, takes_absences: false };
    stream.read(after, intake, &mut BitReader::new(&payload), players).map(drop)
}

proptest! {
    #[test]
    fn inputs_of_any_length_arrive_as_they_were_pressed(
        frames in prop::collection::vec(prop::collection::vec(0_u8..3, 0..3), 1..1500),
        // For each packet: whether it arrives, whether its ack does, and its room in bits.
        fates in prop::collection::vec((any::<bool>(), any::<bool>(), 60_usize..400), 1..50),
    ) {
        let [mut sender, mut receiver] = [(); 2].map(|()| Stream::<Vec<u8>>::new(0..1));
        let (mut own, mut players) = ([queue()], [queue()]);
        let (mut acked, mut pressed, mut arrived) = (0, frames.iter(), Vec::<Vec<u8>>::new());
        let fates = fates.into_iter().chain([(true, true, 60)]).cycle();
        for (arrives, ack_arrives, room) in fates.take(100_000) {
            if let Some(input) = pressed.next() {
                sender.push(&record(&bytes(input)), &mut own).unwrap();
            }
            let mut bits = BitWriter::default();
            let last = sender.log.last_fitting(acked, sender.held(), room - 19);
            sender.log.write(acked, last, &mut bits);
            prop_assert!(bits.len_bits() <= room);
            if arrives {
                deliver(acked, &bits, &mut receiver, &mut players).unwrap();
            }
            let new = arrived.len() as u64 + 1..=receiver.held();
            arrived.extend(new.map(|frame| Vec::clone(players[0].input_for(frame, &|_| {}).value())));
            if ack_arrives {
                acked = receiver.held();
                sender.log.discard_through(acked);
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
        let used: Vec<u8> = (1..=simulated as u64).map(|f| *queue.input_for(f, &|_| {}).value()).collect();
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
    queue.input_for(1, &|_| {});
    push(&mut queue, -0.0);
    assert_eq!(queue.take_first_wrong(), Some(1));
}

#[test]
fn a_cut_redoes_even_neutral_guesses() {
    let mut queue = queue::<u8>();
    push(&mut queue, 0);
    queue.input_for(2, &|_| {});
    queue.set_absent_through(u64::MAX, 2);
    assert_eq!(queue.take_first_wrong(), Some(2));
    assert_eq!(queue.input_for(1, &|_| {}).status(), InputStatus::Confirmed);
    assert_eq!(queue.input_for(2, &|_| {}).status(), InputStatus::Absent);
}

#[test]
fn a_join_redoes_the_frames_that_were_played_without_the_newcomer() {
    let mut queue = queue::<u8>();
    queue.set_absent_through(u64::MAX, 0);
    queue.set_absent_through(4, 7);
    assert_eq!(queue.take_first_wrong(), Some(5));
    assert_eq!(queue.input_for(4, &|_| {}).status(), InputStatus::Absent);
    assert_eq!(queue.input_for(5, &|_| {}).status(), InputStatus::Predicted);
}

#[test]
fn a_member_takes_nothing_past_an_absence_that_it_has_not_agreed_to() {
    let [mut sender, mut receiver] = [(); 2].map(|()| Stream::<u8>::new(0..1));
    let mut own = [queue()];
    for record in [record(&[1]), Record::default(), record(&[2])] {
        sender.push(&record, &mut own).unwrap();
    }
    let mut bits = BitWriter::default();
    sender.log.write(0, 3, &mut bits);
    deliver(0, &bits, &mut receiver, &mut [queue()]).unwrap();
    assert_eq!(receiver.held(), 1);
}

#[test]
fn trap_12_counts_lengths_and_records_from_the_wire_are_checked() {
    let read = |write: fn(&mut BitWriter)| {
        let (mut bits, mut stream) = (BitWriter::default(), Stream::<bool>::new(0..1));
        write(&mut bits);
        (deliver(0, &bits, &mut stream, &mut [queue()]), stream.held())
    };
    let refused = (Err(Malformed), 0);
    assert_eq!(read(|bits| bits.write_number(1 << 40)), refused);
    fn one_frame(bytes: &[u8], bits: &mut BitWriter) {
        bits.write_number(1);
        delta::write(&Record::default(), &record(bytes), bits);
    }
    assert_eq!(read(|bits| one_frame(&[0; 1025], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[2], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[1, 1], bits)), refused);
    assert_eq!(read(|bits| one_frame(&[1], bits)), (Ok(()), 1));
}
