//! Dialling, and the start of a match.

use std::cell::Cell;
use std::rc::Rc;

use super::table::*;
use crate::membership::Proposal;
use crate::wire::Note;
use crate::{DropCause, Event, Key, Neutral, Peer, Role};

fn new(letters: &'static str) -> Table {
    Table::new(letters, |_, builder| builder)
}

fn proposal(sent: &Sent) -> Option<&Proposal> {
    if let Note::Proposal(proposal) = sent.note()? { Some(proposal) } else { None }
}

/// Whether a peer calls another about twice a second by the end of a log.
fn has_backed_off(log: &[Sent], from: usize, to: usize) -> bool {
    let waits = gaps(&ticks_of(log, from, to, Sent::is_hello));
    waits.last_chunk::<3>().is_some_and(|last| last.iter().all(|wait| (38..=50).contains(wait)))
}

fn start(table: &Table, peer: usize) -> Option<u64> {
    table.ticks_of(peer, |event| *event == Event::Started).pop()
}

#[test]
fn founders_start_together_though_one_is_ready_later() {
    for delay in [1, 10] {
        let mut table = new("PP");
        table.delay = delay;
        table.run_losing(200, |sent| sent.is(0, 1) && sent.tick <= delay);
        let [first, second] = [0, 1].map(|peer| start(&table, peer).unwrap());
        assert!(first == second && first <= 4 * delay + 1, "{first} {second}");
    }
}

#[test]
fn a_founder_waits_a_second_for_an_open_slot_only_if_it_has_an_address() {
    let mut table = new("PO");
    let log = table.run(150);
    assert_eq!(start(&table, 0), Some(101));
    let waits = gaps(&ticks_of(&log, 0, 1, Sent::is_hello));
    assert!(waits.len() == 4 && waits[0] == 10 && waits.is_sorted(), "{waits:?}");

    let mut table = Table::new("P", |_, builder| builder.peers([Peer::unknown().open()]));
    table.run(5);
    assert_eq!(start(&table, 0), Some(1));
}

#[test]
fn a_founder_is_left_a_second_to_shake_hands_and_is_then_bridged_and_still_dialled() {
    let mut table = new("PPP");
    let log = table.run_losing(300, |sent| sent.from + sent.to == 1);
    let asked = ticks_of(&log, 0, 2, |sent| {
        proposal(sent).is_some_and(|it| it.seat == 0 && it.unheard.has(1))
    });
    let started = start(&table, 0).unwrap();
    assert!(asked[0] == 101 && started < asked[0] + 10, "{started}");
    assert!(has_backed_off(&log, 0, 1));
}

#[test]
fn a_healthy_match_says_no_hellos_and_no_notes_but_a_spectators_requests_and_their_answers() {
    for letters in ["PPS", "HPPS"] {
        let log = Table::playing(letters).run(300);
        assert!(!log.iter().any(Sent::is_hello));
        let mut notes = log.iter().filter_map(Sent::note);
        assert!(notes.all(|note| matches!(note, Note::JoinRequest | Note::JoinOffer(_))));
    }
}

#[test]
fn founders_that_wait_for_another_neither_ask_to_join_nor_dial_nor_make_offers() {
    let mut table = new("PPPS");
    table.stop(2);
    table.run(20);
    let log = table.run(150);
    assert_eq!(ticks_of(&log, 0, 1, |sent| proposal(sent).is_none()), [0; 0]);
    assert_eq!(ticks_of(&log, 0, 3, |sent| !sent.is_hello()), [0; 0]);
    assert_eq!(
        gaps(&ticks_of(&log, 3, 0, |sent| matches!(sent.note(), Some(Note::JoinRequest)))),
        [10; 14]
    );
    assert!(has_backed_off(&table.run(300), 3, 0));
    assert_eq!([0, 3].map(|peer| start(&table, peer)), [None; 2]);
}

#[test]
fn a_lost_welcome_delays_a_players_start_by_one_tick() {
    let start = |losses: u32| {
        let mut table = Table::new("HPP", |_, builder| builder);
        table.delay = 10;
        let left = std::cell::Cell::new(losses);
        table.run_losing(200, |sent| sent.is(0, 1) && sent.is_fragment() && left.take() > 0);
        table.ticks_of(1, |event| matches!(event, Event::Started))[0]
    };
    assert_eq!(start(1), start(0) + 1);
}

#[test]
fn a_host_is_ready_only_when_its_players_are() {
    let mut table = new("HPP");
    table.run_losing(50, |sent| sent.from == 2 && !sent.is_hello());
    assert_eq!([0, 1].map(|peer| start(&table, peer)), [None; 2]);
    table.run(5);
    assert!((0..3).all(|peer| start(&table, peer).is_some()));
}

#[test]
fn a_restart_before_anyone_has_started_is_no_drop() {
    for letters in ["PP", "PPP", "PHP"] {
        let mut table = new(letters);
        table.run_losing(10, |sent| !sent.is_hello());
        table.restart(1);
        table.run_losing(STALE + 60, |sent| !sent.is_hello());
        assert_eq!(start(&table, 0), None, "{letters}");
        table.run(20);
        assert!((0..letters.len()).all(|peer| start(&table, peer).is_some()), "{letters}");
        assert_eq!(table.given_up(0), [], "{letters}");
    }
}

#[test]
fn a_founder_that_knows_a_later_process_than_a_match_started_with_joins_that_match() {
    let mut table = new("PPP");
    table.run_losing(10, |sent| !sent.is_hello() && sent.to != 2);
    assert_eq!([0, 1, 2].map(|peer| start(&table, peer).is_some()), [false, false, true]);
    let origin = table.view(2).origin;
    table.restart(1);
    table.run_losing(STALE + 60, |sent| sent.from == 2 || sent.to == 2);
    assert_eq!(start(&table, 0), None);
    table.run(1000);
    assert!(
        (0..3).all(|peer| table.members(peer) == [0, 1, 2] && table.view(peer).origin == origin)
    );
    assert!(table.given_up(2).contains(&(1, DropCause::Restarted)));
}

#[test]
fn founders_are_ready_to_start_with_these_processes_and_no_others() {
    let mut table = new("PP");
    let lineup = |table: &mut Table| {
        let log = table.run_losing(STALE + 60, |sent| !sent.is_hello());
        let newest =
            |from| log.iter().filter(|it| it.from == from).filter_map(proposal).next_back();
        [0, 1].map(|from| newest(from).unwrap().lineup.unwrap())
    };
    let first = lineup(&mut table);
    table.restart(1);
    let second = lineup(&mut table);
    assert!(first[0] == first[1] && second[0] == second[1] && first != second);
}

#[test]
fn each_process_with_other_settings_is_refused_once() {
    let mut table = Table::new("PP", |me, builder| builder.build_id(me.to_string()));
    for _ in 0..2 {
        table.run(100);
        assert!(matches!(table.events(0)[..], [(_, Event::Refused { .. })]));
        table.restart(1);
    }
}

#[test]
fn a_predictor_is_made_for_each_player_whose_inputs_are_guessed() {
    for (role, expected) in [(Role::Player, 3), (Role::Spectator, 0)] {
        let made = Rc::new(Cell::new(0));
        let counter = Rc::clone(&made);
        let builder = Builder::new("test", Key::from_secret("secret"))
            .peers([Peer::remote(0).players(3), Peer::local().role(role)])
            .predictor(move || {
                counter.set(counter.get() + 1);
                Neutral
            });
        builder.build::<Total>(0).unwrap();
        assert_eq!(made.get(), expected);
    }
}

#[test]
fn founders_whose_delay_and_window_cover_a_long_path_do_not_stall_as_they_start() {
    for letters in ["PP", "HPP"] {
        let mut table = Table::new(letters, |_, builder| builder.input_delay(20).max_prediction(8));
        table.delay = if letters == "PP" { 24 } else { 12 };
        table.run(300);
        for end in &table.ends {
            assert!(end.session.current_frame().get() > 150, "{letters}");
            assert_eq!(end.session.stats().stalled_ticks, 0, "{letters}");
        }
    }
}
