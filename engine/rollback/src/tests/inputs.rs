use std::ops::Range;

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use crate::input::{InputQueue, Intake, Presses, Record, Stream, skip};
use crate::{InputStatus, Neutral, Predictor};

/// A seat's stream and its players' queues.
pub(super) struct Seat {
    pub(super) stream: Stream<u8>,
    queues: Vec<InputQueue<u8>>,
}

impl Seat {
    pub(super) fn new(players: Range<usize>) -> Self {
        let queues = (0..players.end).map(|_| InputQueue::new(2048, Box::new(Neutral))).collect();
        Self { stream: Stream::new(players), queues }
    }

    /// 0 stands for an absence. Any other input takes 13 bits if it changes, and 1 if not.
    pub(super) fn holding(inputs: impl IntoIterator<Item = u8>) -> Self {
        let mut seat = Self::new(0..1);
        for input in inputs {
            let record = Record { is_present: input > 0, bytes: vec![input; (input > 0).into()] };
            seat.stream.push(&record, &mut seat.queues).unwrap();
        }
        seat
    }

    /// Reads `bits`, and gives how many frames were left unread, which must then be skippable.
    fn read(&mut self, after: u64, through: u64, takes_absences: bool, bits: &BitWriter) -> u64 {
        let (mut bits, mut bytes) = (copy(bits), Vec::new());
        bits.write(0xabc, 12);
        bits.append_to(&mut bytes);
        let (intake, mut reader) = (Intake { through, takes_absences }, BitReader::new(&bytes));
        let unread = self.stream.read(after, intake, &mut reader, &mut self.queues).unwrap();
        skip(unread, &mut reader).unwrap();
        assert_eq!(reader.read(12), Ok(0xabc));
        unread
    }
}

fn copy(bits: &BitWriter) -> BitWriter {
    let mut copy = BitWriter::default();
    copy.copy_from(bits, 0, bits.len_bits());
    copy
}

fn section(seat: &Seat, after: u64) -> BitWriter {
    let mut bits = BitWriter::default();
    seat.stream.log.write(after, seat.stream.held(), &mut bits);
    bits
}

#[test]
fn a_stream_takes_only_frames_that_follow_on_and_have_room() {
    let sender = Seat::holding([1, 2, 2, 3, 4, 4, 0, 0, 5, 6]);
    for (after, through, takes_absences, held, unread) in [
        (1, 99, true, 10, 0),
        (3, 99, false, 6, 3),
        (4, 99, true, 3, 6),
        (1, 5, true, 5, 5),
        (1, 3, true, 3, 9),
    ] {
        let mut seat = Seat::holding([1, 2, 2]);
        let found = seat.read(after, through, takes_absences, &section(&sender, after));
        assert_eq!((seat.stream.held(), found), (held, unread), "{after} {through}");
    }
    let (mut empty, mut host) = (Seat::holding([1]), Seat::new(0..0));
    empty.stream.set_absent_through(2, 0, &mut empty.queues);
    for seat in [&mut empty, &mut host] {
        assert_eq!(seat.read(0, 99, true, &section(&sender, 0)), 10);
    }
    assert_eq!([empty.stream.known(), host.stream.known()], [2, u64::MAX]);
}

#[test]
fn an_open_ended_absence_is_written_down_only_as_far_as_is_confirmed() {
    for (players, absent_through, held) in [(1, u64::MAX, 5), (1, 7, 7), (1, 30, 9), (0, 7, 0)] {
        let mut seat = Seat::new(0..players);
        seat.stream.set_absent_through(absent_through, 0, &mut seat.queues);
        seat.stream.fill(5, 9, &mut seat.queues);
        assert_eq!((seat.stream.held(), seat.stream.is_present()), (held, false));
    }
}

#[test]
fn a_record_is_one_input_for_each_of_the_seats_players() {
    let mut seat = Seat::new(1..3);
    let record = |bytes: &[u8]| Record { is_present: true, bytes: bytes.to_vec() };
    let fits = [&[7][..], &[7, 8], &[7, 8, 9]].map(|bytes| seat.stream.can_hold(&record(bytes)));
    assert_eq!(fits, [false, true, false]);
    seat.stream.restart(40, record(&[7, 8]), &mut seat.queues);
    seat.stream.repeat(&mut seat.queues);
    assert_eq!([1, 2].map(|player| *seat.queues[player].input_for(41, &|_| {}).value()), [7, 8]);
}

#[test]
fn a_record_may_be_1024_bytes_and_no_longer() {
    let skipped = |len: u64| {
        let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
        bits.write_bool(true);
        bits.write_number(len + 1);
        (0..len).for_each(|_| bits.write_bool(false));
        bits.append_to(&mut bytes);
        skip(1, &mut BitReader::new(&bytes))
    };
    assert_eq!([1024, 1025, 2000].map(skipped), [Ok(()), Err(Malformed), Err(Malformed)]);
}

#[test]
fn a_log_lets_go_in_batches_and_still_knows_what_fits() {
    let mut seat = Seat::holding((0..1000).map(|n| 1 + (n % 2) as u8));
    let log = &mut seat.stream.log;
    assert_eq!(log.buffered_bytes(), 13_000 / 8 + 1001 * 8);
    for (through, oldest) in [(255, 0), (256, 256), (511, 256), (600, 600)] {
        log.discard_through(through);
        assert_eq!((log.oldest(), log.newest()), (oldest, 1000));
        let fitting = [12, 13, 129, 130, 9999].map(|bits| log.last_fitting(700, 800, bits));
        assert_eq!(fitting, [700, 701, 709, 710, 800]);
    }
    assert!(log.buffered_bytes().abs_diff(400 * 13 / 8 + 401 * 8) <= 8);
    log.discard_through(5000);
    assert_eq!(log.oldest(), 1000);
}

#[test]
fn a_first_press_is_preceded_by_neutral_frames() {
    let (mut seat, mut presses) = (Seat::new(0..1), Presses::new::<u8>(0..1, 1).unwrap());
    presses.take((1, 3), |_| 9, &mut seat.stream, &mut seat.queues).unwrap();
    let inputs = [1, 2, 3, 4].map(|frame| seat.queues[0].input_for(frame, &|_| {}));
    assert!(inputs.iter().all(|input| input.status() == InputStatus::Confirmed));
    assert_eq!((inputs.map(|input| *input.value()), presses.pressed_for()), ([0, 0, 0, 9], 1));
}

#[test]
fn a_predictor_is_told_how_far_ahead_to_guess() {
    struct Distance;
    impl Predictor<u8> for Distance {
        fn observe(&mut self, _: &u8) {}

        fn predict(&mut self, ahead: u32) -> u8 {
            ahead as u8
        }
    }
    let mut seat = Seat { queues: vec![InputQueue::new(8, Box::new(Distance))], ..Seat::new(0..1) };
    seat.stream.restart(40, Record::default(), &mut seat.queues);
    assert_eq!([41, 45].map(|frame| *seat.queues[0].input_for(frame, &|_| {}).value()), [1, 5]);
}

#[test]
fn an_absence_redoes_only_frames_that_were_simulated_otherwise() {
    for (was, is, current, wrong) in
        [(0, 9, 3, None), (0, 9, 4, Some(4)), (5, 5, 8, None), (5, 9, 8, Some(6))]
    {
        let mut seat = Seat::holding([1, 1, 1]);
        seat.stream.set_absent_through(was, 0, &mut seat.queues);
        seat.stream.set_absent_through(is, current, &mut seat.queues);
        assert_eq!(seat.queues[0].take_first_wrong(), wrong, "{was} {is} {current}");
    }
}
