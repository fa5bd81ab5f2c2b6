//! What follows from a peer going quiet, and when.

use std::time::Duration;

use super::table::*;
use crate::seats::Seats;
use crate::wire::Note;
use crate::{DropCause, Event};

fn is_drop(event: &Event) -> bool {
    matches!(event, Event::Dropped { .. })
}

fn wants_any(sent: &Sent) -> bool {
    sent.status().is_some_and(|status| !status.wants.is_empty())
}

fn is_troubled(sent: &Sent) -> bool {
    sent.status().is_some_and(|status| status.trouble.is_some())
}

fn is_outside(sent: &Sent) -> bool {
    matches!(sent.note(), Some(Note::Outside { .. }))
}

#[test]
fn a_silent_member_is_asked_after_then_reported_then_dropped() {
    let mut table = Table::playing("PPP");
    table.stop(2);
    let log = table.run(300);
    assert!(ticks_of(&log, 0, 1, wants_any).into_iter().eq(1 + BRIDGE..3 + TIMEOUT));
    assert_eq!(table.ticks_of(0, |it| matches!(it, Event::Interrupted { .. })), [1 + INTERRUPT]);
    // One tick to hear that the other has timed it out too, and one to hear what that one holds.
    assert_eq!(table.ticks_of(0, is_drop), [3 + TIMEOUT]);
    let mut troubles = log.iter().filter_map(|sent| sent.status()?.trouble.as_ref());
    assert!(troubles.all(|trouble| trouble.timed_out.without(2).is_empty()));
    assert!(ticks_of(&log, 0, 1, is_troubled).last() < Some(&(5 + TIMEOUT)));
}

#[test]
fn nobody_is_asked_after_when_there_is_nobody_else_to_ask() {
    for letters in ["PP", "HPP"] {
        let mut table = Table::playing(letters);
        table.stop(1);
        let log = table.run(300);
        assert!(!log.iter().any(|sent| sent.from == 0 && (wants_any(sent) || is_troubled(sent))));
        assert_eq!(table.ticks_of(0, is_drop), [1 + TIMEOUT]);
    }
}

#[test]
fn a_member_is_kept_until_the_most_patient_has_given_up() {
    let patience =
        |me, builder: Builder| builder.disconnect_timeout(Duration::from_secs(2 + me as u64 / 2));
    let mut table = Table::new("PPPP", patience).after(50);
    table.stop(3);
    table.run(400);
    assert_eq!(table.given_up(0), [(3, DropCause::TimedOut)]);
    assert_eq!(table.ticks_of(0, is_drop), [303]);
}

#[test]
fn others_answer_a_members_trouble_for_as_long_as_it_lasts() {
    let mut table = Table::playing("PPP");
    let log = table.run_losing(60, |sent| sent.is(2, 0));
    for (from, is_own) in [(0, true), (1, false), (2, false)] {
        let newest = log.iter().rfind(|sent| sent.from == from).unwrap().status().unwrap();
        assert_eq!(newest.trouble.as_ref().map(|trouble| trouble.is_own), Some(is_own));
    }
    table.run(5);
    assert!(!table.run(5).iter().any(is_troubled));
}

#[test]
fn a_silent_members_trouble_is_answered_for_a_second() {
    let mut table = Table::playing("PP");
    table.stop(1);
    table.run(1);
    let trouble = crate::wire::Trouble { version: 1, is_own: true, ..Default::default() };
    table.say_status(1, 0, |status| status.trouble = Some(Box::new(trouble)));
    assert!(ticks_of(&table.run(150), 0, 1, is_troubled).into_iter().eq(1..STALE));
}

#[test]
fn a_host_tells_its_players_who_is_interrupted_and_a_drop_is_no_resumption() {
    let mut table = Table::playing("HPP");
    table.stop(2);
    table.run(300);
    let events = table.events(1);
    assert!(matches!(events[..], [(52, Event::Interrupted { .. }), (202, Event::Dropped { .. })]));
}

#[test]
fn a_dropped_peer_is_told_on_30_ticks_then_once_a_second_and_whenever_it_speaks() {
    let mut table = Table::playing("PP");
    table.stop(1);
    let log = table.run(TIMEOUT + 250);
    let told = ticks_of(&log, 0, 1, is_outside);
    assert_eq!((told[0], gaps(&told)), (1 + TIMEOUT, [vec![1; 29], vec![100; 2]].concat()));
    assert_eq!(log.iter().filter(|sent| sent.tick > TIMEOUT).count(), told.len());
    let Some(Note::Outside { epoch: 1, side, is_spent: true }) = log.last().unwrap().note() else {
        panic!()
    };
    assert_eq!(side, Seats::only(0));

    table.say_status(1, 0, |_| {});
    assert_eq!(ticks_of(&table.run(9), 0, 1, is_outside), [1]);
    table.say_note(1, 0, Note::Knock);
    assert_eq!(ticks_of(&table.run(9), 0, 1, is_outside), [1]);
}

#[test]
fn one_who_is_said_to_have_left_is_not_called_again() {
    let mut table = Table::playing("PPP");
    table.say_note(2, 1, Note::Goodbye);
    table.stop(2);
    let log = table.run(300);
    assert_eq!([0, 1].map(|from| ticks_of(&log, from, 2, is_outside).len()), [30, 0]);
}

#[test]
fn a_leaver_says_five_goodbyes_at_once_and_one_on_each_of_30_ticks() {
    let mut table = Table::playing("PP");
    table.stop(1);
    let (now, session) = (table.now(), table.peer(0));
    session.leave();
    assert_eq!(std::iter::from_fn(|| session.poll_transmit(now).map(drop)).take(99).count(), 5);
    let log = table.run(50);
    assert!(log.iter().all(|sent| matches!(sent.note(), Some(Note::Goodbye))));
    assert!(log.iter().map(|sent| sent.tick).eq(1..=30));
    table.peer(0).leave();
    assert_eq!((table.run(5).len(), table.members(0)), (0, vec![]));
}
