//! What peers that are not in one match make of each other's notes.

use super::forgery::encoded;
use super::table::*;
use crate::seats::Seats;
use crate::session::Phase;
use crate::wire::{self, Note};
use crate::{DropCause, Event};

fn outside(epoch: u32, side: &[usize]) -> Note {
    Note::Outside { epoch, side: side.iter().copied().collect(), is_spent: false }
}

fn is_offer(sent: &Sent) -> bool {
    matches!(sent.note(), Some(Note::Offer { .. }))
}

/// The last seat was open, and was taken in epoch 1.
fn joined(letters: &'static str) -> Table {
    let mut table = Table::playing(letters);
    table.restart(letters.len() - 1);
    table.after(150)
}

#[test]
fn a_peer_that_is_told_it_is_outside_drops_that_side_and_any_joiner_that_it_may_yet_adopt() {
    for (letters, to, epoch, side, dropped) in [
        ("PPPO", 0, 0, &[1][..], &[1][..]),
        ("PPPO", 0, 0, &[1, 2], &[1, 2, 3]),
        ("PPPO", 0, 0, &[1, 3], &[1, 3]),
        ("PPPO", 0, 1, &[1, 2], &[1, 2]),
        ("PPPO", 0, 2, &[1, 2], &[1, 2]),
        ("HPPO", 0, 0, &[1, 2], &[1, 2]),
        ("PPPO", 3, 0, &[1], &[]),
        ("PPPO", 3, 1, &[1], &[1]),
    ] {
        let mut table = joined(letters);
        table.say_note(1, to, outside(epoch, side));
        let expected: Vec<_> = dropped.iter().map(|&seat| (seat, DropCause::DroppedUs)).collect();
        assert_eq!(table.given_up(to), expected, "{letters} {to} {epoch} {side:?}");
    }
}

#[test]
fn only_a_process_that_had_a_seat_can_split_from_the_match() {
    let mut table = Table::playing("PO");
    table.restart(1);
    table.run(5);
    table.say_note(1, 0, outside(0, &[1]));
    table.run(1);
    assert_eq!(table.ticks_of(0, |event| matches!(event, Event::Split { .. })), [0; 0]);
}

#[test]
fn a_founder_that_hears_of_a_match_follows_it_unless_a_spectator_says_so() {
    for note in [outside(0, &[1]), Note::Offer { members: 1, origin: None }] {
        for (from, follows) in [(1, true), (3, false)] {
            let mut table = Table::new("PPPS", |_, builder| builder);
            table.stop(2);
            table.run(20);
            table.say_note(from, 0, note);
            assert_eq!(table.peer(0).phase == Phase::Following, follows);
        }
    }
}

#[test]
fn a_process_that_is_told_it_is_spent_comes_back_as_another() {
    for is_spent in [false, true] {
        let mut table = Table::playing("PO");
        table.restart(1);
        let mut table = table.after(5);
        table.say_note(0, 1, Note::Outside { epoch: 0, side: Seats::only(0), is_spent });
        table.run(200);
        let greetings = table.ticks_of(0, |event| matches!(event, Event::Connected { .. }));
        assert_eq!((greetings.len(), table.members(0)), (usize::from(is_spent), vec![0, 1]));
    }
}

#[test]
fn a_founder_that_knocks_has_given_up_its_seat_but_a_joiner_has_only_yet_to_hear_of_its_own() {
    for (from, is_overtaken, is_dropped) in [(1, false, true), (1, true, false), (2, false, false)]
    {
        let mut table = joined("PPO");
        let knock = table.seal(from, 0, wire::NOTE_CHANNEL, &encoded(&Note::Knock));
        if is_overtaken {
            table.say_note(from, 0, Note::Here);
        }
        table.deliver(from, 0, &knock);
        assert_eq!(
            table.given_up(0),
            Vec::from_iter(is_dropped.then_some((1, DropCause::Restarted)))
        );
        assert_eq!(
            table.run(3).iter().filter(|sent| is_offer(sent)).count(),
            usize::from(from == 2)
        );
    }
}

#[test]
fn of_all_notes_only_a_members_knock_or_offer_shows_that_it_is_alive() {
    let offer = Note::Offer { members: 1, origin: None };
    for (note, is_heard) in [(Note::Knock, true), (offer, true), (Note::Here, false)] {
        let mut table = joined("PO");
        table.stop(1);
        for _ in 0..4 {
            table.run(INTERRUPT / 2);
            table.say_note(1, 0, note);
        }
        assert_eq!(table.events(0).is_empty(), is_heard);
    }
}

#[test]
fn a_knock_ends_a_feed_and_is_answered_with_the_size_and_origin_of_the_match() {
    let mut table = Table::playing("PHS");
    table.stop(2);
    table.run(1);
    table.say_note(2, 1, Note::Knock);
    let log = table.run(3);
    let answers: Vec<_> = log.iter().filter(|sent| sent.to == 2).map(Sent::note).collect();
    assert!(matches!(answers[..], [Some(Note::Offer { members: 2, origin: Some(1) })]));
    assert!(matches!(table.events(1)[..], [(_, Event::SpectatorLeft { .. })]));
}

#[test]
fn a_stranger_that_plays_as_if_a_member_is_told_that_it_is_not_by_one_who_is() {
    let mut table = Table::playing("PS");
    table.say_status(1, 0, |_| {});
    table.say_status(0, 1, |_| {});
    let notes: Vec<_> =
        table.run(3).iter().filter_map(|sent| Some((sent.from, sent.note()?))).collect();
    assert!(matches!(notes[..], [(0, Note::Outside { is_spent: false, .. })]), "{notes:?}");
    assert_eq!([0, 1].map(|peer| table.peer(peer).stats().rejected.malformed), [0, 0]);
    table.say(1, 0, 7, &[]);
    assert_eq!(table.peer(0).stats().rejected.malformed, 1);
}

#[test]
fn a_spectator_keeps_its_other_links_warm_and_so_do_they_ever_less_if_it_stops() {
    let mut table = Table::playing("HPS");
    let log = table.run(300);
    assert_eq!(gaps(&ticks_of(&log, 2, 1, |_| true)), [100; 2]);
    assert_eq!(ticks_of(&log, 2, 0, |sent| sent.note().is_some()), [0; 0]);
    table.stop(2);
    let log = table.run(1800);
    assert_eq!(
        gaps(&ticks_of(&log, 1, 2, |sent| matches!(sent.note(), Some(Note::Here)))),
        [100, 100, 100, 100, 100, 100, 400, 400]
    );
}
