//! What follows from a peer going quiet, and when.

use std::time::Duration;

use super::table::*;
use super::tap::Said;
use crate::seats::Seats;
use crate::wire::Note;
use crate::{DropCause, Event};

fn is_drop(event: &Event) -> bool {
    matches!(event, Event::Dropped { .. })
}

fn requests_any(sent: &Sent) -> bool {
    sent.status().is_some_and(|status| !status.requests.is_empty())
}

fn has_report(sent: &Sent) -> bool {
    sent.status().is_some_and(|status| status.report.is_some())
}

fn is_eviction(sent: &Sent) -> bool {
    matches!(sent.note(), Some(Note::Eviction { .. }))
}

#[test]
fn a_silent_member_is_asked_after_then_reported_then_dropped() {
    let mut table = Table::playing("PPP");
    table.stop(2);
    let log = table.run(300);
    assert!(ticks_of(&log, 0, 1, requests_any).into_iter().eq(1 + BRIDGE..3 + TIMEOUT));
    assert_eq!(table.ticks_of(0, |it| matches!(it, Event::Interrupted { .. })), [1 + INTERRUPT]);
    // One tick to hear that the other has timed it out too, and one to hear what that one holds.
    assert_eq!(table.ticks_of(0, is_drop), [3 + TIMEOUT]);
    let mut reports = log.iter().filter_map(|sent| sent.status()?.report.as_ref());
    assert!(reports.all(|report| report.timed_out.without(2).is_empty()));
    assert!(ticks_of(&log, 0, 1, has_report).last() < Some(&(5 + TIMEOUT)));
}

#[test]
fn nobody_is_asked_after_when_there_is_nobody_else_to_ask() {
    for letters in ["PP", "HPP"] {
        let mut table = Table::playing(letters);
        table.stop(1);
        let log = table.run(300);
        assert!(!log.iter().any(|sent| sent.from == 0 && (requests_any(sent) || has_report(sent))));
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
fn others_answer_a_members_report_for_as_long_as_it_lasts() {
    let mut table = Table::playing("PPP");
    let log = table.run_losing(60, |sent| sent.is(2, 0));
    for (from, is_own) in [(0, true), (1, false), (2, false)] {
        let newest = log.iter().rfind(|sent| sent.from == from).unwrap().status().unwrap();
        assert_eq!(newest.report.as_ref().map(|report| report.is_own), Some(is_own));
    }
    table.run(5);
    assert!(!table.run(5).iter().any(has_report));
}

#[test]
fn a_silent_members_report_is_answered_for_a_second() {
    let mut table = Table::playing("PP");
    table.stop(1);
    table.run(1);
    let report = crate::wire::Report { version: 1, is_own: true, ..Default::default() };
    table.say_status(1, 0, |status| status.report = Some(Box::new(report)));
    assert!(ticks_of(&table.run(150), 0, 1, has_report).into_iter().eq(1..STALE));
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
fn a_dropped_peer_is_told_at_once_then_once_a_second_and_whenever_it_speaks() {
    let mut table = Table::playing("PP");
    table.stop(1);
    let log = table.run(TIMEOUT + 250);
    let told = ticks_of(&log, 0, 1, is_eviction);
    assert_eq!((told[0], gaps(&told)), (1 + TIMEOUT, vec![100; 2]));
    let rest: Vec<_> = log.iter().filter(|it| it.tick > TIMEOUT && !is_eviction(it)).collect();
    assert!(rest.len() == 3 && rest.iter().all(|it| it.is_hello()), "it is also dialled");
    let Some(&Note::Eviction { epoch: 1, side, is_expelled: false }) =
        log.iter().rev().find_map(Sent::note)
    else {
        panic!()
    };
    assert_eq!(side, Seats::only(0));

    table.say_status(1, 0, |_| {});
    assert_eq!(ticks_of(&table.run(9), 0, 1, is_eviction), [1]);
}

#[test]
fn one_who_is_said_to_have_left_is_not_called_again() {
    let mut table = Table::playing("PPP");
    table.say_goodbye(2, 1);
    table.stop(2);
    let log = table.run(300);
    assert_eq!([0, 1].map(|from| ticks_of(&log, from, 2, is_eviction).len()), [0, 0]);
}

#[test]
fn a_leaver_says_five_goodbyes_at_once_and_one_on_each_tick_for_half_a_second() {
    let mut table = Table::playing("PP");
    table.stop(1);
    let (now, session) = (table.now(), table.peer(0));
    session.leave();
    assert_eq!(std::iter::from_fn(|| session.poll_transmit(now).map(drop)).take(99).count(), 5);
    let log = table.run(70);
    assert!(log.iter().all(|sent| matches!(sent.said, Said::Control)));
    assert!(log.iter().map(|sent| sent.tick).eq(1..=50));
    table.peer(0).leave();
    assert_eq!((table.run(5).len(), table.members(0)), (0, vec![]));
}

#[test]
fn a_founder_that_has_had_only_offers_from_a_member_waits_for_its_word_on_a_third() {
    let mut table = Table::new("PPP", |_, builder| builder);
    table.delay = 5;
    let is_lost =
        |sent: &Sent| sent.to == 2 && !(sent.is_hello() || sent.from == 0 && sent.is_offer());
    let log = table.run_losing(2 * TIMEOUT, is_lost);
    let side = |sent: &Sent| match sent.note() {
        Some(&Note::Eviction { side, .. }) if sent.from == 2 => Some(side),
        _ => None,
    };
    assert_eq!(log.iter().find_map(side), Some(Seats::only(2)));
    assert_eq!(table.members(0), [0, 1]);
}
