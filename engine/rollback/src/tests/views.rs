use lagstorm_core::connection::ProcessId;

use crate::DropCause::{self, Left, TimedOut};
use crate::membership::{Candidate, Change, Cut, Motion, View, ViewId, ViewLog};
use crate::seats::Seats;

fn drop_of(seat: u8, last_frame: u64, cause: DropCause) -> Change {
    Change::Drop(vec![Cut { seat, last_frame, cause }])
}

pub(crate) fn candidacy(seat: u8) -> Motion {
    let candidate = Candidate { seat, process: ProcessId([7; 32]) };
    Motion { candidate: Some(candidate), toggles: Seats::NONE }
}

pub(crate) fn join_of(seat: u8, first_frame: u64) -> Change {
    Change::Carry(candidacy(seat), first_frame)
}

fn log_after(changes: impl IntoIterator<Item = Change>) -> ViewLog {
    let mut log = ViewLog::new(View::founding(&[1, 2, 3].map(|it| Some(ProcessId([it; 32])))));
    changes.into_iter().for_each(|change| log.apply(change));
    log
}

#[test]
fn seats_are_sets() {
    let [a, b] = [[0, 2, 64], [2, 3, 64]].map(Seats::from_iter);
    let listed = |seats: Seats| seats.iter().take(9).collect::<Vec<_>>();
    assert_eq!([a | b, a & b, a - b].map(listed), [&[0, 2, 3, 64][..], &[2, 64], &[0]]);
    assert_eq!((a.with(2), a.without(1), a.len()), (a, a, 3));
    assert_eq!([Seats::first(3), Seats::only(300)].map(listed), [&[0, 1, 2][..], &[]]);
}

#[test]
fn a_view_id_depends_on_every_change_but_not_on_its_cause() {
    let view = |frame, cause| log_after([drop_of(2, frame, cause), join_of(2, 90)]).view.id;
    assert_eq!(view(50, Left), view(50, TimedOut));
    assert_ne!(view(50, Left), view(51, Left));
}

#[test]
fn a_view_knows_its_last_255_ancestors() {
    let after = |changes| log_after((0..changes).map(|frame| drop_of(2, frame, Left)));
    let descends = |changes| after(300).descends_from(after(changes).view.id);
    assert_eq!([44, 45, 300, 301].map(descends), [None, Some(true), Some(true), None]);
    for epoch in [45, 300] {
        assert_eq!(after(300).descends_from(ViewId { epoch, hash: 1 }), Some(false));
    }
}

#[test]
fn a_seats_frames_are_unchanged_up_to_its_first_cut_or_join_since() {
    let log = log_after([drop_of(2, 50, Left), drop_of(1, 40, Left), join_of(2, 90)]);
    let unchanged = |epoch| [0, 1, 2].map(|seat| log.unchanged_through(epoch, seat));
    let all = u64::MAX;
    assert_eq!(
        [0, 1, 2, 3].map(unchanged),
        [[all, 40, 50], [all, 40, 89], [all, all, 89], [all; 3]]
    );
    assert_eq!((log.view.last_cut, log.view.present), (50, Seats::from_iter([0, 2])));
}
