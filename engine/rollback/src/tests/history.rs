use crate::desync::{History, Record};
use crate::{Checksum, InputStatus, PlayerInput, Rollback};

fn history_of(frames: u64, state_bytes: usize) -> History<u8> {
    let mut history = History::default();
    for frame in 0..frames {
        let inputs = vec![PlayerInput::new(1, InputStatus::Confirmed)];
        history.add(Some((frame.into(), vec![0; state_bytes])), inputs);
        history.record_rollback(Rollback::new(frame, 0));
    }
    history
}

fn rollbacks(history: &History<u8>, since: u64) -> Vec<u64> {
    history.rollbacks_since(since).map(|rollback| rollback.from_frame.get()).collect()
}

#[test]
fn releasing_forgets_frames_and_their_rollbacks_but_never_the_newest() {
    let mut history = history_of(10, 3);
    assert_eq!(rollbacks(&history, 8), [8, 9]);
    history.release_before(7);
    assert_eq!((history.first(), history.state_bytes()), (7, 9));
    assert_eq!(rollbacks(&history, 0), [7, 8, 9]);
    assert!(history.since(8).map(|(frame, _)| frame).eq([8, 9]));
    history.release_before(99);
    assert_eq!((history.first(), history.end(), history.digest().unwrap().frame), (9, 10, 9));
}

#[test]
fn only_the_newest_1024_rollbacks_are_kept() {
    let mut history = History::default();
    (0..1030).for_each(|frame| history.record_rollback(Rollback::new(frame, 0)));
    assert!(rollbacks(&history, 0).into_iter().eq(6..1030));
}

#[test]
fn an_excerpt_is_a_whole_copy_or_none() {
    let history = history_of(10, 3);
    let excerpt = history.excerpt(6, 12).unwrap();
    assert_eq!((excerpt.first(), excerpt.end(), excerpt.state_bytes()), (6, 10, 12));
    assert_eq!(excerpt.digest(), history.digest());
    assert_eq!(rollbacks(&excerpt, 0), [6, 7, 8, 9]);
    assert!(history.excerpt(6, 11).is_none());
}

#[test]
fn a_history_that_starts_at_another_peers_record_goes_on_as_theirs_does() {
    let mut theirs = history_of(10, 3);
    let record: Record<u8> = theirs.get(9).unwrap().clone();
    let mut ours = History::starting_at(9, record);
    assert_eq!(ours.state_bytes(), 3);
    for history in [&mut ours, &mut theirs] {
        history.add(Some((5.into(), vec![])), vec![]);
    }
    assert_eq!(ours.digest(), theirs.digest());
}

#[test]
fn released_buffers_are_used_again_up_to_4_mib() {
    let mut history = history_of(10, 1 << 20);
    let spare_bytes = |history: &mut History<u8>| history.spare(true).state.unwrap().capacity();
    assert_eq!(spare_bytes(&mut history), 0);
    history.release_before(9);
    assert!(history.spare(false).state.is_none());
    assert!(history.spare(true).inputs.capacity() > 0);
    assert_eq!((0..9).map(|_| spare_bytes(&mut history)).sum::<usize>(), 3 << 20);
}

/// Peers of different builds compare these, so they are part of the wire format.
#[test]
fn the_running_checksum_is_that_of_the_wire_format() {
    let mut history = History::<u8>::default();
    let mut running = |checksum: Option<u64>| {
        history.add(checksum.map(|sum| (Checksum::from(sum), vec![])), vec![])
    };
    let sums = [Some(0x0123_4567_89ab_cdef), None, Some(7)].map(&mut running);
    assert_eq!(sums, [0xdf1435ce08ffa5a2, 0xdf1435ce08ffa5a2, 0xb910c86f27af2cb4]);
}
