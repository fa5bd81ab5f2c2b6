//! Dialling, and the start of a match.

use std::cell::Cell;
use std::rc::Rc;

use super::table::*;
use crate::seats::Seats;
use crate::wire::{self, Errands, Note, Status, Trouble};
use crate::{DropCause, Event, Key, Neutral, Peer, PeerId, Role};

fn new(letters: &'static str) -> Table {
    Table::new(letters, |_, builder| builder)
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
    assert!(ticks_of(&log, 0, 1, Sent::is_hello).into_iter().eq((1..101).step_by(10)));

    let mut table = Table::new("P", |_, builder| builder.peers([Peer::unknown().open()]));
    table.run(5);
    assert_eq!(start(&table, 0), Some(1));
}

#[test]
fn a_founder_is_left_a_second_to_shake_hands_and_is_then_bridged_and_still_dialled() {
    let mut table = new("PPP");
    let log = table.run_losing(300, |sent| sent.from + sent.to == 1);
    let asked = ticks_of(&log, 0, 2, |sent| sent.status().is_some_and(|it| it.wanted().has(1)));
    let started = start(&table, 0).unwrap();
    assert!(asked[0] == 101 + BRIDGE && started < asked[0] + 10, "{started}");
    let dials = ticks_of(&log, 0, 1, Sent::is_hello);
    assert!(gaps(&dials).ends_with(&[25; 6]));
}

#[test]
fn a_healthy_match_says_no_hellos_and_no_notes_but_a_spectators_knocks_and_their_answers() {
    for letters in ["PPS", "HPPS"] {
        let log = Table::playing(letters).run(300);
        assert!(!log.iter().any(Sent::is_hello));
        let mut notes = log.iter().filter_map(Sent::note);
        assert!(notes.all(|note| matches!(note, Note::Knock | Note::Offer { .. })));
    }
}

#[test]
fn founders_that_wait_for_another_neither_knock_nor_dial_nor_make_offers() {
    let mut table = new("PPPS");
    table.stop(2);
    table.run(20);
    let log = table.run(150);
    assert_eq!(ticks_of(&log, 0, 1, |sent| sent.status().is_none()), [0; 0]);
    assert_eq!(ticks_of(&log, 0, 3, |sent| !sent.is_hello()), [0; 0]);
    assert_eq!(
        gaps(&ticks_of(&log, 3, 0, |sent| matches!(sent.note(), Some(Note::Knock)))),
        [10; 14]
    );
    assert_eq!(gaps(&ticks_of(&log, 3, 0, Sent::is_hello)), [25; 5]);
    assert_eq!([0, 3].map(|peer| start(&table, peer)), [None; 2]);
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
        table.run_losing(10, |sent| !sent.is_hello());
        assert_eq!(start(&table, 0), None, "{letters}");
        table.run(20);
        assert!((0..letters.len()).all(|peer| start(&table, peer).is_some()), "{letters}");
        assert_eq!(table.given_up(0), [], "{letters}");
    }
}

#[test]
fn a_founder_starts_with_the_processes_that_another_has_started_with() {
    let mut table = new("PPP");
    table.run_losing(10, |sent| !sent.is_hello() && sent.to != 2);
    assert_eq!([0, 1, 2].map(|peer| start(&table, peer).is_some()), [false, false, true]);
    let founder = table.peer(2).view.roll.tenures[1].incarnation;
    table.restart(1);
    table.run_losing(10, |sent| sent.from == 2 || sent.to == 2);
    assert_ne!(table.peer(0).view.roll.tenures[1].incarnation, founder);
    assert_eq!(start(&table, 0), None);

    table.run_losing(3, |sent| sent.from == 1 || sent.to == 1);
    assert_eq!(table.peer(0).view.roll.tenures[1].incarnation, founder);
    assert_eq!(table.given_up(0), [(1, DropCause::Restarted)]);
    table.run(120);
    assert!((0..3).all(|peer| table.members(peer) == [0, 1, 2]));
}

#[test]
fn the_lineup_is_sent_only_until_every_founder_plays() {
    let log = Table::playing("PPP").run(1);
    let lineups: Vec<_> = log.iter().filter_map(Sent::status).map(|it| it.lineup).collect();
    assert_eq!(lineups, [None; 6]);
}

#[test]
fn a_founder_believes_in_a_restart_at_second_hand_after_a_second_of_silence() {
    for (silence, is_believed) in [(STALE - 1, false), (STALE, true)] {
        let mut table = new("PPPP");
        table.stop(3);
        table.run(20);
        table.stop(2);
        table.run(1 + silence);
        let mut errands = Errands::default();
        errands.reports = Seats::only(2);
        let status = Status { trouble: Some(Box::new(Trouble::default())), ..Status::default() };
        let payload = table.items(errands, &[], Some((999, &status)));
        table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
        assert_eq!(table.peer(0).link_stats(PeerId::new(2)).is_none(), is_believed);
    }
}

#[test]
fn a_restart_heard_of_at_second_hand_is_not_undone_by_a_late_report() {
    let mut table = new("PPPP");
    table.stop(3);
    table.run(20);
    let old = table.peer(0).view.roll.tenures[2].incarnation.unwrap();
    table.stop(2);
    table.run(1 + STALE);
    for incarnation in [999, old] {
        let mut errands = Errands::default();
        errands.reports = Seats::only(2);
        let status = Status { trouble: Some(Box::new(Trouble::default())), ..Status::default() };
        let payload = table.items(errands, &[], Some((incarnation, &status)));
        table.say(1, 0, wire::ITEMS_CHANNEL, &payload);
        assert_eq!(table.peer(0).view.roll.tenures[2].incarnation, Some(999));
    }
}

#[test]
fn founders_are_ready_to_start_with_these_processes_and_no_others() {
    let mut table = new("PP");
    let lineup = |table: &mut Table| {
        let log = table.run_losing(10, |sent| !sent.is_hello());
        [0, 1].map(|from| log.iter().rfind(|it| it.from == from).unwrap().status().unwrap().lineup)
    };
    let first = lineup(&mut table);
    table.restart(1);
    let second = lineup(&mut table);
    assert!(first[0] == first[1] && second[0] == second[1] && first != second);
}

#[test]
fn inputs_of_a_founder_that_restarts_before_the_start_are_forgotten() {
    let mut table = new("HPP");
    table.stop(2);
    table.run(20);
    assert_eq!(table.peer(0).streams[1].held(), 2);
    table.say_note(1, 0, Note::Goodbye);
    assert_eq!(table.peer(0).streams[1].held(), 0);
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
