//! Ballots, and fetching a state to resync to.

use super::table::*;
use crate::desync::Evidence;
use crate::role::Role;
use crate::wire::{ControlMessage, Transfer};
use crate::{Event, OnDesync};

fn resyncing(_: usize, builder: Builder) -> Builder {
    builder.on_desync(OnDesync::Resync)
}

fn is_resync(event: &Event) -> bool {
    matches!(event, Event::Resynced { .. })
}

fn is_refusal(event: &Event) -> bool {
    matches!(event, Event::StateRefused { .. })
}

/// Runs with peer 0 deaf to peer 1's requests for a state, and gives them with their ticks.
fn requests(table: &mut Table, ticks: u64) -> Vec<(u64, u64, u64)> {
    let mut requests = Vec::new();
    for tick in 1..=ticks {
        table.run(1);
        table.land();
        while let Some(message) = table.intercept(1, 0) {
            match message {
                ControlMessage::WantState { request, not_before } => {
                    requests.push((tick, request, not_before))
                }
                ControlMessage::Evidence(evidence) => {
                    let (now, Session { cx, role, .. }) = (table.now(), table.peer(0));
                    let Role::Playing(donor) = role else { panic!("it has left") };
                    donor.watches.handle_evidence(cx, 1, evidence, now);
                }
                _ => panic!("a donor is sent nothing else"),
            }
        }
    }
    requests
}

/// Peer 1 has gone wrong and asked for a state, with this number and earliest frame.
fn asking() -> (Table, u64, u64) {
    let mut table = Table::new("PP", resyncing);
    table.ends[1].game.wrong_at = 50;
    let [(_, request, not_before)] = requests(&mut table, 100)[..] else { panic!() };
    (table, request, not_before)
}

#[test]
fn ballots_are_cast_every_32_frames_or_the_next_saved_and_only_under_resync() {
    let sparse: fn(usize, Builder) -> Builder =
        |me, builder| resyncing(me, builder).save_interval(10);
    for (configure, frames) in
        [(resyncing as _, &[64, 96, 128][..]), (sparse, &[40, 80, 120]), (|_, it| it, &[])]
    {
        let mut table = Table::new("PPP", configure).after(75);
        let log = table.run_losing(70, |sent| sent.is(2, 0));
        let reports =
            log.iter().filter(|sent| sent.is(0, 1)).filter_map(|it| it.status()?.report.as_ref());
        let mut ballots: Vec<u64> = reports.filter_map(|it| Some(it.ballot?.frame)).collect();
        ballots.dedup();
        assert_eq!(ballots, frames);
    }
}

#[test]
fn a_request_that_was_forgotten_is_made_again_every_three_seconds() {
    let (mut table, request, not_before) = asking();
    let again = requests(&mut table, 700);
    assert!(again.iter().all(|it| (it.1, it.2) == (request, not_before)));
    assert_eq!(gaps(&again.iter().map(|it| it.0).collect::<Vec<_>>()), [301]);
    table.run(320);
    assert_eq!(table.ticks_of(1, is_resync).len(), 1);
}

#[test]
fn only_a_whole_state_that_answers_the_request_is_adopted() {
    type Flaw = fn(&mut Transfer, &mut u64, u64);
    let cases: [(Flaw, [usize; 2]); 5] = [
        (|_, _, _| {}, [1, 0]),
        (|_, request, _| *request += 1, [0, 0]),
        (|state, _, not_before| state.frame = not_before - 1, [0, 0]),
        (|state, _, _| state.frame += 100, [0, 0]),
        (|state, _, _| state.content = None, [0, 1]),
    ];
    for (index, (flaw, outcome)) in cases.into_iter().enumerate() {
        let (mut table, mut request, not_before) = asking();
        let mut state = table.peer(0).cx.simulation.newest_transfer().unwrap();
        flaw(&mut state, &mut request, not_before);
        table.post(0, 1, &ControlMessage::Resync { request, state });
        assert_eq!(requests(&mut table, 50), []);
        assert_eq!(
            [is_resync, is_refusal].map(|it| table.ticks_of(1, it).len()),
            outcome,
            "{index}"
        );
    }
}

#[test]
fn an_answer_to_an_earlier_desync_does_not_answer_a_later_one() {
    let (mut table, first, _) = asking();
    let state = table.peer(0).cx.simulation.newest_transfer().unwrap();
    table.post(0, 1, &ControlMessage::Resync { request: first, state });
    table.run(20);
    table.ends[1].game.wrong_at = table.peer(1).current_frame().get() + 5;
    let [(_, second, _)] = requests(&mut table, 100)[..] else { panic!() };
    assert!(second > first);
}

#[test]
fn a_donor_waits_until_it_has_the_frame_asked_for_and_has_delivered_its_last_state() {
    let mut table = Table::new("PP", resyncing).after(50);
    let not_before = table.peer(0).confirmed_frame().get() + 20;
    table.post(1, 0, &ControlMessage::WantState { request: 1, not_before });
    let is_state = |sent: &Sent| sent.is_fragment() && sent.datagram.len() > 80;
    assert_eq!(ticks_of(&table.run_losing(25, is_state), 0, 1, is_state)[0], 21);
    let owed = table.peer(0).cx.peers.control_backlog(1);
    table.post(1, 0, &ControlMessage::WantState { request: 2, not_before });
    table.run_losing(25, is_state);
    assert_eq!(table.peer(0).cx.peers.control_backlog(1), owed);
}

#[test]
fn a_peer_whose_state_is_in_doubt_gives_it_to_nobody() {
    let mut table = Table::new("PPS", resyncing);
    table.stop(2);
    table.ends[1].game.wrong_at = 850;
    requests(&mut table, 900);
    table.restart(2);
    requests(&mut table, 100);
    assert_eq!(table.source(2), Some(1));
    assert_eq!(table.ticks_of(2, |event| *event == Event::Started), [0; 0]);
    table.run(250);
    assert!(table.peer(2).confirmed_frame().get() > 1000);
}

#[test]
fn checksums_from_a_peer_that_is_not_compared_with_are_answered_with_nothing() {
    let mut table = Table::playing("HPS");
    table.post(2, 1, &ControlMessage::Evidence(Evidence::Checksums { first: 0, sums: Vec::new() }));
    table.run(2);
    table.land();
    let answer = table.intercept(1, 2);
    assert!(matches!(answer, Some(ControlMessage::Evidence(Evidence::Nothing))));
}

#[test]
fn a_desync_whose_checksum_has_only_just_come_is_reported_on_leaving() {
    let mut table = Table::new("PP", |_, builder| builder);
    table.ends[1].game.wrong_at = 50;
    table.run_until(|table| table.peer(1).confirmed_frame().get() == 50);
    table.land();
    table.peer(0).leave();
    assert!(matches!(table.peer(0).poll_event(), Some(Event::Desync { .. })));
    assert!(matches!(table.peer(0).poll_event(), Some(Event::Dump { .. })));
}

#[test]
fn a_loser_whose_donor_dies_asks_another() {
    let mut table = Table::new("PPP", resyncing);
    table.ends[1].game.wrong_at = 50;
    assert_eq!(requests(&mut table, 100).len(), 1);
    table.peer(0).leave();
    table.run(100);
    let healed = [1, 2].map(|peer| table.ticks_of(peer, is_resync).len());
    assert_eq!(healed, [0, 1], "of the two that are left, the first wins");

    let mut table = Table::new("PPPP", resyncing);
    table.ends[1].game.wrong_at = 50;
    assert_eq!(requests(&mut table, 100).len(), 1);
    table.peer(0).leave();
    table.run(100);
    assert_eq!(table.ticks_of(1, is_resync).len(), 1);
}

#[test]
fn a_host_and_a_spectators_source_win_without_a_vote() {
    for (letters, wrong, loser) in [("PH", 1, 0), ("PS", 0, 1)] {
        let mut table = Table::new(letters, resyncing);
        table.ends[wrong].game.wrong_at = 50;
        table.run(120);
        assert_eq!([wrong, loser].map(|peer| table.ticks_of(peer, is_resync).len()), [0, 1]);
    }
}

#[test]
fn a_spectator_that_holds_back_its_side_of_a_dump_delays_a_resync_by_three_seconds() {
    let healed_at = |is_held_back: bool| {
        let mut table = Table::new("PPS", resyncing);
        table.ends[1].game.wrong_at = 50;
        table.run_losing(500, |sent| is_held_back && sent.from == 2 && sent.is_fragment());
        assert_eq!(table.source(2), Some(1));
        table.ticks_of(1, is_resync)[0]
    };
    assert_eq!(healed_at(true), healed_at(false) + 300);
}

#[test]
fn evidence_that_is_on_its_way_to_a_joiner_outlives_the_joiners_feed() {
    let mut table = Table::late("PO");
    while table.membership(1).is_none() {
        table.run_losing(1, |sent| sent.from == 1 && sent.status().is_some());
    }
    let evidence =
        Evidence::State { frame: 0, platform: String::new(), state: Some(vec![0; 99_000]) };
    table.peer(0).cx.peers.send_control(1, &ControlMessage::Evidence(evidence));
    table.run_until(|table| table.membership(0).unwrap().status(1).is_some());
    assert!(table.peer(0).cx.peers.control_backlog(1) > 90_000);
}
