//! What a member makes of another's decisions and suspicions.

use super::table::*;
use crate::DropCause::{DroppedUs, Left, Split, TimedOut};
use crate::membership::{Change, Cut, Promise, ViewId};
use crate::tests::views::{candidacy, join_of};
use crate::wire::{self, Note, RelayQueue, Report};
use crate::{DropCause, Event, PeerId};

/// Peer 0, after the others have stopped.
fn alone(letters: &'static str) -> Table {
    let mut table = Table::playing(letters);
    (1..letters.len()).for_each(|peer| table.stop(peer));
    table.after(20)
}

fn decision(table: &Table, before: ViewId, change: Change) -> Vec<u8> {
    let mut queue = RelayQueue::default();
    queue.change = Some((before, change));
    table.items(queue, &[], None)
}

fn tell(table: &mut Table, change: Change) {
    let payload = decision(table, table.view(0).id, change);
    table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
    table.run(1);
}

/// A cut at that many frames past what peer 0 holds.
fn cut_of(table: &Table, seat: usize, past: i64) -> Cut {
    let last_frame = table.held(0, seat).saturating_add_signed(past);
    Cut { seat: seat as u8, last_frame, cause: Left }
}

fn drop_of(table: &Table, seat: usize, past: i64) -> Change {
    Change::Drop(vec![cut_of(table, seat, past)])
}

#[test]
fn a_drop_is_adopted_at_the_frame_held_awaited_if_later_and_a_split_if_earlier() {
    for (seat, past, outcome) in
        [(2, 0, Some((2, Left))), (2, 1, None), (2, -1, Some((1, Split))), (0, 0, Some((1, Split)))]
    {
        let mut table = alone("PPP");
        let change = drop_of(&table, seat, past);
        tell(&mut table, change);
        assert_eq!(table.given_up(0), Vec::from_iter(outcome), "{seat} {past}");
        if outcome.is_none() {
            table.ends[2].is_running = true;
            table.run(1);
            table.stop(2);
            table.run(1);
            assert_eq!(table.given_up(0), [(2, Left)]);
        }
    }
}

#[test]
fn a_join_is_adopted_unless_its_seat_is_taken_or_its_frame_confirmed() {
    for (seat, past, is_adopted) in [(3, 1, true), (3, 0, false), (2, 1, false)] {
        let mut table = alone("PPPO");
        let first_frame = table.peer(0).confirmed_frame().get() + past;
        tell(&mut table, join_of(seat, first_frame));
        assert_eq!(table.members(0).contains(&3), is_adopted);
        assert_eq!(table.given_up(0), Vec::from_iter((!is_adopted).then_some((1, Split))));
    }
}

#[test]
fn a_decision_of_another_view_or_of_a_hosts_player_is_ignored() {
    let mut table = alone("PPP");
    let change = drop_of(&table, 2, 0);
    let ours = decision(&table, table.view(0).id, change.clone());
    let foreign = decision(&table, ViewId { epoch: 1, hash: 5 }, change);
    table.say(1, 0, wire::ITEMS_CHANNEL, &foreign);
    table.run(1);
    assert_eq!(table.given_up(0), []);
    [ours, foreign].iter().for_each(|payload| table.say(1, 0, wire::ITEMS_CHANNEL, payload));
    table.run(1);
    assert_eq!(table.given_up(0), [(2, Left)]);

    let mut table = alone("HPP");
    let change = drop_of(&table, 2, 0);
    tell(&mut table, change);
    assert_eq!(table.given_up(0), []);
}

#[test]
fn a_decision_is_void_once_its_sender_is_suspected() {
    let mut table = alone("PPP");
    let change = drop_of(&table, 2, 0);
    let payload = decision(&table, table.view(0).id, change);
    table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
    table.say_goodbye(1, 0);
    table.run(1);
    assert_eq!(table.given_up(0), [(1, Left)]);
}

#[test]
fn a_packet_that_65_have_overtaken_is_ignored() {
    for (overtaken_by, is_taken) in [(64, true), (65, false), (90, false)] {
        let mut table = alone("PPP");
        let change = drop_of(&table, 2, 0);
        let payload = decision(&table, table.view(0).id, change);
        let late = table.seal(1, 0, wire::ITEMS_CHANNEL, &payload);
        (0..overtaken_by).for_each(|_| table.say_nothing(1, 0));
        table.deliver(1, 0, &late);
        table.run(1);
        assert_eq!(table.members(0) == [0, 1], is_taken);
    }
}

#[test]
fn a_member_with_the_same_epoch_and_another_hash_is_in_another_match() {
    for (epoch, is_split) in [(1, true), (2, false)] {
        let mut table = Table::playing("PPP");
        table.peer(2).leave();
        let mut table = table.after(10);
        table.stop(1);
        table.say_status(1, 0, |status| status.view = ViewId { epoch, hash: 5 });
        table.run(1);
        assert_eq!(table.given_up(0), Vec::from_iter(is_split.then_some((1, Split))));
    }
}

#[test]
fn a_members_suspects_are_shared_and_one_that_is_suspected_drops_the_accusers() {
    type Causes = &'static [(usize, DropCause)];
    let cases: [(&str, Causes, Causes); 4] = [
        ("PPPP", &[(2, Left)], &[(2, Left)]),
        ("PPPP", &[(0, TimedOut), (2, TimedOut)], &[(1, DroppedUs), (3, DroppedUs)]),
        ("PPP", &[(0, TimedOut)], &[(1, DroppedUs), (2, DroppedUs)]),
        ("HPP", &[(2, Left)], &[]),
    ];
    for (letters, theirs, ours) in cases {
        let mut table = alone(letters);
        let report = Report { version: 999, suspects: theirs.to_vec(), ..Report::default() };
        table.say_status(1, 0, |status| status.report = Some(Box::new(report)));
        table.run(1);
        assert_eq!(table.given_up(0), ours);
    }
}

#[test]
fn a_member_that_missed_a_decision_is_sent_it_until_it_has_it() {
    let mut table = Table::playing("HPP");
    table.peer(2).leave();
    let log = table.run_losing(30, |sent| sent.is(0, 1) && sent.tick < 10);
    assert!(ticks_of(&log, 0, 1, |sent| sent.passed.has_change).into_iter().eq(2..12));
    assert!(!log.iter().any(|sent| sent.from == 1 && sent.passed.has_change));
}

fn backing(seat: u8, barrier: u64) -> Box<Report> {
    let promise = Some(Promise { motion: candidacy(seat), barrier });
    Box::new(Report { version: 9000 + u64::from(seat), promise, ..Report::default() })
}

/// Has `from` say that it backs a candidate for a seat.
fn propose(table: &mut Table, from: usize, to: usize, seat: u8) {
    let view = table.view(to).id;
    table.say_status(from, to, |status| {
        (status.view, status.report) = (view, Some(backing(seat, 1)))
    });
}

fn promise(table: &Table) -> Option<Promise> {
    table.membership(0).unwrap().report().promise
}

#[test]
fn a_promise_is_400_ms_and_three_round_trips_ahead_and_its_frame_is_not_confirmed() {
    let mut table = Table::new("PPPO", |_, builder| builder.max_prediction(120));
    table.delay = 5;
    let mut table = table.after(200);
    propose(&mut table, 1, 0, 1);
    table.run(1);
    assert_eq!(promise(&table), None, "that seat is taken");
    let first_frame = table.peer(0).current_frame().get() + 40 + 3 * 10 + 4;
    propose(&mut table, 1, 0, 3);
    table.run_losing(100, |sent| sent.from == 0);
    assert_eq!(table.peer(0).confirmed_frame().get(), first_frame - 1);
}

#[test]
fn a_promise_is_for_just_after_an_earlier_joiners_first_frame_if_that_is_far_off() {
    let mut table = alone("PPOO");
    let first_frame = table.peer(0).current_frame().get() + 500;
    tell(&mut table, join_of(2, first_frame));
    propose(&mut table, 1, 0, 3);
    table.run(1);
    assert_eq!(promise(&table).unwrap().barrier, first_frame + 1);
}

#[test]
fn a_new_member_is_not_at_once_taken_to_be_silent() {
    let mut table = Table::playing("PPO");
    let first_frame = table.peer(0).current_frame().get() + 50;
    let payload = decision(&table, table.view(0).id, join_of(2, first_frame));
    table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
    let log = table.run(40);
    let joined = table.ticks_of(0, |event| matches!(event, Event::Joined { .. }));
    let asked = ticks_of(&log, 0, 1, |sent| sent.status().is_some_and(|it| it.requested().has(2)));
    assert_eq!(asked[0], joined[0] + BRIDGE);
}

#[test]
fn a_drop_of_several_waits_if_any_cut_is_ahead_and_splits_if_any_is_behind() {
    for (pasts, outcome) in [([0, 1], None), ([1, 0], None), ([1, -1], Some((1, Split)))] {
        let mut table = alone("PPPP");
        let cuts = [2, 3].into_iter().zip(pasts).map(|(seat, past)| cut_of(&table, seat, past));
        let change = Change::Drop(cuts.collect());
        tell(&mut table, change);
        assert_eq!(table.given_up(0), Vec::from_iter(outcome), "{pasts:?}");
    }
}

#[test]
fn a_drop_is_decided_only_when_every_report_is_the_same_as_ours() {
    for (suspects, behind, is_decided) in [(&[3][..], 0, true), (&[3], 1, false), (&[], 0, false)] {
        let mut table = alone("PPPP");
        table.say_goodbye(3, 0);
        let held = table.held(0, 3);
        for (from, suspects, held) in [(1, &[3][..], held), (2, suspects, held - behind)] {
            let suspects = suspects.iter().map(|&seat| (seat, TimedOut)).collect();
            let report = Report { version: 999, suspects, ..Report::default() };
            table.say_status(from, 0, |status| {
                status.requests = vec![wire::RelayRequest { seat: 3, held }];
                status.report = Some(Box::new(report));
            });
        }
        table.run(1);
        assert_eq!(table.members(0) == [0, 1, 2], is_decided, "{suspects:?} {behind}");
        assert_eq!(table.given_up(0), [(3, Left)]);
    }
}

#[test]
fn a_join_is_of_the_later_seat_at_the_latest_frame_promised() {
    for barrier in [1, 9000] {
        let mut table = alone("PPOO");
        table.say_status(1, 0, |status| status.report = Some(backing(3, barrier)));
        let ours = table.peer(0).current_frame().get() + 40 + 3 * 2 + 4;
        table.run(1);
        assert_eq!(table.view(0).occupant(3).first_frame, ours.max(barrier));
    }
    let mut table = alone("PPPOO");
    [(1, 4), (2, 3)].into_iter().for_each(|(from, seat)| propose(&mut table, from, 0, seat));
    table.run(1);
    assert_eq!((promise(&table).unwrap().motion, table.members(0)), (candidacy(4), vec![0, 1, 2]));
}

#[test]
fn a_report_that_is_no_newer_than_the_last_is_refused() {
    for (version, is_taken) in [(998, false), (999, false), (1000, true)] {
        let mut table = alone("PPP");
        for (version, suspects) in [(999, vec![]), (version, vec![(2, Left)])] {
            let report = Report { version, suspects, ..Report::default() };
            table.say_status(1, 0, |status| status.report = Some(Box::new(report)));
        }
        table.run(1);
        assert_eq!(table.given_up(0).len(), usize::from(is_taken));
    }
}

#[test]
fn a_neighbour_that_is_a_change_ahead_keeps_its_say_in_a_timeout() {
    let mut table = alone("PPP");
    for _ in 0..TIMEOUT {
        table.say_status(1, 0, |status| status.view = ViewId { epoch: 1, hash: 5 });
        table.run(1);
    }
    assert!(table.membership(0).unwrap().report().timed_out.has(2));
    assert_eq!(table.given_up(0), []);
}

#[test]
fn a_member_on_its_way_out_has_no_vote() {
    let mut table = Table::playing("PP");
    table.peer(0).expel(PeerId::new(1)).unwrap();
    table.run_until(|table| table.view(1).closed.has(1));
    table.peer(1).expel(PeerId::new(0)).unwrap();
    table.run(5);
    assert_eq!(table.view(1), table.view(0));
}

#[test]
fn a_member_that_leaves_as_it_is_expelled_is_evened_out_past_the_earlier_promise() {
    let mut table = Table::new("PPP", |_, builder| builder.input_delay(60)).after(150);
    (0..2).for_each(|peer| table.peer(peer).expel(PeerId::new(2)).unwrap());
    while table.membership(1).unwrap().report().promise.is_none() {
        table.run_losing(1, |sent| sent.is(0, 1));
    }
    assert!(table.held(0, 2) < table.held(1, 2));
    table.stop(2);
    (0..2).for_each(|peer| table.say_goodbye(2, peer));
    table.run(20);
    assert_eq!([0, 1].map(|peer| table.members(peer)), [[0, 1]; 2]);
}

#[test]
fn a_join_does_not_wait_out_the_input_delay_of_the_one_before() {
    for letters in ["HPOO", "PPOO"] {
        let mut table = Table::new(letters, |_, builder| builder.input_delay(60)).after(150);
        (2..4).for_each(|peer| table.restart(peer));
        table.run(300);
        let [first, second] = [2, 3].map(|seat| table.view(0).occupant(seat).first_frame);
        assert!(first.abs_diff(second) < 20, "{letters}: {first} and {second}");
    }
}

fn eviction(side: &[usize]) -> Note {
    Note::Eviction { epoch: 0, side: side.iter().copied().collect(), is_expelled: false }
}

#[test]
fn a_host_drops_a_player_that_has_dropped_it_and_not_the_others_on_its_side() {
    let mut table = Table::playing("HPP");
    table.say_note(1, 0, &eviction(&[1, 2]));
    assert_eq!(table.given_up(0), [(1, DroppedUs)]);
}

#[test]
fn what_a_player_said_while_the_host_decided_counts_once_the_host_is_lost() {
    for cause in [Left, DroppedUs] {
        let mut table = Table::playing("HPP");
        table.stop(0);
        table.run(TIMEOUT - 20);
        table.stop(2);
        table.land();
        match cause {
            Left => table.say_goodbye(2, 1),
            _ => table.say_note(2, 1, &eviction(&[2])),
        }
        table.say_goodbye(0, 1);
        table.run(2);
        assert_eq!(table.given_up(1), [(0, Left), (2, cause)]);
    }
}

#[test]
fn a_timeout_waits_for_the_first_status_of_a_neighbour_that_is_heard_playing() {
    let mut table = Table::new("PPP", |_, builder| builder);
    let is_lost =
        |sent: &Sent| sent.to == 0 && (sent.status().is_some() || sent.passed.statuses.has(2));
    while table.membership(0).is_none() {
        table.run_losing(1, is_lost);
    }
    table.stop(1);
    for _ in 0..TIMEOUT + 50 {
        table.peer(2).send_message(PeerId::new(0), b"hello").unwrap();
        table.run_losing(1, is_lost);
    }
    assert_eq!(table.given_up(0), []);
    table.run(10);
    assert_eq!(table.given_up(0), [(1, TimedOut)]);
}
