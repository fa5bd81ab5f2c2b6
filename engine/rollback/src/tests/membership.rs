use std::time::Duration;

use super::at;
use crate::DropCause::{self, Left, TimedOut};
use crate::membership::{Agreement, Candidate, Change, Cut, Lineage, Promise, View};
use crate::remote::Contact;
use crate::seats::Seats;
use crate::wire::{Digest, Status, Trouble, Want};

fn drop_of(seat: u8, last_frame: u64, cause: DropCause) -> Change {
    Change::Drop(vec![Cut { seat, last_frame, cause }])
}

fn join_of(seat: u8, first_frame: u64) -> Change {
    Change::Join { seat, incarnation: 7, first_frame }
}

fn view_after(changes: impl IntoIterator<Item = Change>) -> View {
    let mut view = View::founding(3, Seats::first(3));
    changes.into_iter().for_each(|change| view.apply(change));
    view
}

fn troubled(trouble: Trouble) -> Status {
    Status { trouble: Some(Box::new(trouble)), ..Status::default() }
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
fn a_lineage_depends_on_every_change_but_not_on_its_cause() {
    let lineage =
        |frame, cause| view_after([drop_of(2, frame, cause), join_of(2, 90)]).roll.lineage;
    assert_eq!(lineage(50, Left), lineage(50, TimedOut));
    assert_ne!(lineage(50, Left), lineage(51, Left));
}

#[test]
fn a_view_knows_its_last_256_ancestors() {
    let after = |changes| view_after((0..changes).map(|frame| drop_of(2, frame, Left)));
    let descends = |changes| after(300).descends_from(after(changes).roll.lineage);
    assert_eq!([43, 44, 300, 301].map(descends), [None, Some(true), Some(true), None]);
    for epoch in [44, 300] {
        assert_eq!(after(300).descends_from(Lineage { epoch, hash: 1 }), Some(false));
    }
}

#[test]
fn a_seats_frames_are_unchanged_up_to_its_first_cut_or_join_since() {
    let view = view_after([drop_of(2, 50, Left), drop_of(1, 40, Left), join_of(2, 90)]);
    let unchanged = |epoch| [0, 1, 2].map(|seat| view.unchanged_through(epoch, seat));
    let all = u64::MAX;
    assert_eq!(
        [0, 1, 2, 3].map(unchanged),
        [[all, 40, 50], [all, 40, 89], [all, all, 89], [all; 3]]
    );
    assert_eq!((view.roll.last_cut, view.roll.present), (50, Seats::from_iter([0, 2])));
}

#[test]
fn a_drop_is_decided_only_when_every_report_is_the_same_as_ours() {
    let mut agreement = Agreement::new(4);
    let report = |suspects: &[usize], held, epoch| Status {
        lineage: Lineage { epoch, hash: 0 },
        wants: vec![Want { seat: 3, held }],
        ..troubled(Trouble {
            suspects: suspects.iter().map(|&seat| (seat, TimedOut)).collect(),
            ..Trouble::default()
        })
    };
    assert_eq!(agreement.decide(Lineage::default(), |_| 50, [].iter()), None);
    agreement.suspect(3, Left);
    agreement.suspect(3, TimedOut);
    agreement.back(Candidate { seat: 2, incarnation: 7 }, 99);
    let decide =
        |other| agreement.decide(Lineage::default(), |_| 50, [report(&[3], 50, 0), other].iter());
    assert_eq!(decide(report(&[3], 50, 0)), Some(drop_of(3, 50, Left)));
    for other in
        [report(&[3], 49, 0), report(&[3], 50, 1), report(&[1, 3], 50, 0), Status::default()]
    {
        assert_eq!(decide(other), None);
    }
    agreement.suspect(1, Left);
    agreement.begin_epoch(Seats::first(3));
    assert_eq!((agreement.suspects(), agreement.promise()), (Seats::only(1), None));
}

#[test]
fn a_join_is_of_the_later_seat_at_the_latest_frame_promised() {
    let (mut agreement, candidate) = (Agreement::new(4), |seat| Candidate { seat, incarnation: 7 });
    for (seat, bar) in [(2, 80), (3, 200), (1, 300)] {
        agreement.back(candidate(seat), bar);
    }
    let decide = |seat, bar| {
        let promise = Some(Promise { candidate: candidate(seat), bar });
        let report = troubled(Trouble { promise, ..Trouble::default() });
        agreement.decide(Lineage::default(), |_| 0, [report].iter())
    };
    assert_eq!([decide(3, 70), decide(3, 90)], [80, 90].map(|frame| Some(join_of(3, frame))));
    assert_eq!(decide(2, 90), None);
}

fn confirming(frame: u64) -> Status {
    Status { digest: Some(Digest { frame, running: 0 }), ..Status::default() }
}

#[test]
fn a_member_that_never_begins_is_silent_from_2_s_and_three_round_trips_on() {
    let mut contact = Contact::default();
    contact.expect(at(1000), Duration::from_millis(100));
    contact.heard_at = at(3900);
    assert_eq!(contact.silence(at(4000)), Duration::from_millis(700));
    contact.take_status(confirming(0), 0);
    assert_eq!(contact.silence(at(4000)), Duration::from_millis(100));
}

#[test]
fn only_news_of_progress_ends_a_members_idleness() {
    let after = |news: &dyn Fn(&mut Contact)| {
        let mut contact = Contact { acked: 20, confirmed: 10, idle_ticks: 5, ..Contact::default() };
        news(&mut contact);
        (contact.acked, contact.confirmed, contact.idle_ticks)
    };
    let acked = |frame| after(&|contact| contact.acknowledge(frame));
    assert_eq!([19, 20, 21].map(acked), [(20, 10, 5), (20, 10, 5), (21, 10, 0)]);
    let confirmed = |frame| after(&|contact| assert!(contact.take_status(confirming(frame), 0)));
    assert_eq!(
        [9, 10, 11, 30].map(confirmed),
        [(20, 10, 5), (20, 10, 5), (20, 11, 0), (30, 30, 0)]
    );
}

#[test]
fn a_stale_status_is_refused_and_a_members_last_16_ballots_are_kept() {
    let mut contact = Contact::default();
    let mut take = |version, frame| {
        let ballot = Some(Digest { frame, running: version });
        contact.take_status(troubled(Trouble { version, ballot, ..Trouble::default() }), 0)
    };
    assert!((1..=20).all(|version| take(version, version)));
    assert_eq!([take(19, 30), take(20, 30), take(21, 20)], [false, false, true]);
    let kept: Vec<_> =
        contact.ballots.iter().map(|ballot| (ballot.frame, ballot.running)).collect();
    assert_eq!((kept.len(), kept[0], kept[15]), (16, (5, 5), (20, 21)));
}
