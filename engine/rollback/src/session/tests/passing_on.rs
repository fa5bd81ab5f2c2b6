//! Inputs and statuses that go by way of a third peer, and backlogs.

use lagstorm_core::connection::MAX_PAYLOAD_BYTES;

use super::table::*;
use super::tap::{Passed, Said};
use crate::Neutral;
use crate::input::{InputQueue, Record, Stream};
use crate::seats::Seats;
use crate::wire::{self, RelayQueue, RelayRequest, Report, Status};

fn newest_passed(log: &[Sent], from: usize, to: usize) -> Passed {
    log.iter().rfind(|sent| sent.is(from, to)).unwrap().passed
}

#[test]
fn a_member_is_passed_what_it_asks_for_and_no_more() {
    let mut table = Table::playing("PPPP");
    let log = table.run_losing(60, |sent| sent.is(2, 0));
    let of_2 = Passed { sections: Seats::only(2), statuses: Seats::only(2), has_change: false };
    assert_eq!([1, 3].map(|from| newest_passed(&log, from, 0)), [of_2; 2]);
    for (from, to) in [(1, 2), (1, 3), (2, 0), (0, 1)] {
        assert_eq!(newest_passed(&log, from, to), Passed::default(), "{from} to {to}");
    }
    assert!(!log.iter().any(|sent| matches!(sent.said, Said::Items)));
}

#[test]
fn a_member_that_falls_silent_is_passed_every_status_and_inputs_for_a_second() {
    let mut table = Table::playing("PPPP");
    table.run_losing(60, |sent| sent.is(2, 0));
    table.stop(0);
    let log = table.run(150);
    let with_inputs = ticks_of(&log, 1, 0, |sent| sent.passed.sections.has(2));
    assert!(with_inputs.into_iter().eq(1..=STALE));
    let with_status = ticks_of(&log, 1, 0, |sent| sent.passed.statuses.has(3));
    assert!(with_status.into_iter().eq(1 + BRIDGE..=150));
}

#[test]
fn a_status_at_second_hand_counts_only_if_it_has_a_report_and_its_sender_unheard() {
    for (silence, is_ours, has_report, is_taken) in [
        (BRIDGE, true, true, true),
        (BRIDGE - 1, true, true, false),
        (BRIDGE, true, false, false),
        (STALE, false, true, false),
    ] {
        let mut table = Table::playing("PPP");
        table.stop(2);
        table.run(1 + silence);
        let mut queue = RelayQueue::default();
        queue.statuses = Seats::only(2);
        let report = has_report.then(|| Box::new(Report { version: 999, ..Report::default() }));
        let view = if is_ours { table.view(0).id } else { Default::default() };
        let status = Status { frame: 777, view, report, ..Status::default() };
        let payload = table.items(queue, &[], Some(&status));
        table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
        assert_eq!(table.membership(0).unwrap().status(2).unwrap().frame == 777, is_taken);
        assert_eq!(table.given_up(0), []);
    }
}

#[test]
fn inputs_are_taken_from_their_player_or_from_a_member_that_was_asked_for_them() {
    for (letters, seat, is_unheard, is_taken) in [
        ("PPP", 2, true, true),
        ("PPP", 2, false, false),
        ("PPP", 0, true, false),
        ("HPP", 1, true, true),
        ("HPP", 2, true, false),
    ] {
        let mut table = Table::playing(letters);
        table.run_losing(2 * BRIDGE, |sent| is_unheard && sent.is(2, 0));
        let held = table.peer(0).cx.simulation.streams[seat].held();
        let mut streams = [0; 3].map(|_| Stream::new(0..1));
        let queues = &mut [InputQueue::new(8, Box::new(Neutral))];
        streams[seat].restart(held, Record { is_present: true, bytes: vec![0] }, queues);
        streams[seat].repeat(queues);
        let mut queue = RelayQueue::default();
        queue.add_sections(&[RelayRequest { seat, held }], &streams, u64::MAX, 0);
        let payload = table.items(queue, &streams, None);
        table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
        assert_eq!(
            table.peer(0).cx.simulation.streams[seat].held(),
            held + u64::from(is_taken),
            "{letters}"
        );
    }
}

#[test]
fn a_backlog_takes_up_to_eight_more_datagrams_and_fewer_while_no_ack_comes() {
    let mut table = Table::new("PP", |_, builder| builder.max_prediction(20)).after(30);
    table.press_bytes = 500;
    table.stop(1);
    let extras = ticks_of(&table.run(50), 0, 1, |sent| matches!(sent.said, Said::Items));
    let on = |tick| extras.iter().filter(|&&other| other == tick).count();
    assert_eq!((29..=38).map(on).collect::<Vec<_>>(), [8, 8, 0, 1, 0, 2, 0, 1, 0, 3]);
}

#[test]
fn a_backlog_fills_a_datagram() {
    for press_bytes in 9..13 {
        let mut table = Table::new("PP", |_, builder| builder.max_prediction(120)).after(30);
        table.press_bytes = press_bytes;
        table.stop(1);
        let log = table.run(130);
        let ticks = log.iter().filter(|sent| sent.status().is_some());
        assert!(ticks.map(|sent| sent.datagram.len()).max().unwrap() > MAX_PAYLOAD_BYTES - 6);
    }
}
