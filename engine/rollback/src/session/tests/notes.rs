//! What peers that are not in one match make of each other's notes.

use super::forgery::encoded;
use super::table::*;
use crate::role::Role;
use crate::wire::{self, JoinOffer, Note};
use crate::{DropCause, Event};

fn eviction(epoch: u32, side: &[usize]) -> Note {
    Note::Eviction { epoch, side: side.iter().copied().collect(), is_expelled: false }
}

/// The last seat was open, and was taken in epoch 1.
fn joined(letters: &'static str) -> Table {
    let mut table = Table::playing(letters);
    table.restart(letters.len() - 1);
    table.after(150)
}

#[test]
fn a_peer_that_is_evicted_drops_that_side_and_any_joiner_that_it_may_yet_adopt() {
    for (letters, to, epoch, side, dropped) in [
        ("PPPO", 0, 0, &[1][..], &[1][..]),
        ("PPPO", 0, 0, &[1, 2], &[1, 2, 3]),
        ("PPPO", 0, 0, &[1, 3], &[1, 3]),
        ("PPPO", 0, 1, &[1, 2], &[1, 2]),
        ("PPPO", 0, 2, &[1, 2], &[1, 2]),
        ("HPPO", 0, 0, &[1, 2], &[1]),
        ("PPPO", 3, 0, &[1], &[]),
        ("PPPO", 3, 1, &[1], &[1]),
    ] {
        let mut table = joined(letters);
        table.say_note(1, to, &eviction(epoch, side));
        let expected: Vec<_> = dropped.iter().map(|&seat| (seat, DropCause::DroppedUs)).collect();
        assert_eq!(table.given_up(to), expected, "{letters} {to} {epoch} {side:?}");
    }
}

#[test]
fn a_player_that_has_lost_its_host_keeps_those_whom_a_follower_of_that_host_still_counts() {
    let mut table = Table::playing("HPPP");
    table.stop(0);
    table.run(INTERRUPT + 20);
    table.say_note(0, 1, &eviction(0, &[0]));
    table.say_note(2, 1, &eviction(0, &[0, 2, 3]));
    assert_eq!(table.given_up(1), [(0, DropCause::DroppedUs), (2, DropCause::DroppedUs)]);
}

#[test]
fn only_a_process_that_had_a_seat_can_split_from_the_match() {
    let mut table = Table::playing("PO");
    table.restart(1);
    table.run(5);
    table.say_note(1, 0, &eviction(0, &[1]));
    table.run(1);
    assert_eq!(table.ticks_of(0, |event| matches!(event, Event::Split { .. })), [0; 0]);
}

#[test]
fn a_dropped_peer_has_split_from_a_joiner_that_it_never_heard_of() {
    let mut table = joined("PPO");
    table.stop(1);
    table.run(TIMEOUT + 20);
    assert_eq!(table.members(2), [0, 2]);
    table.say_note(1, 2, &eviction(0, &[1]));
    table.run(1);
    assert_eq!(table.ticks_of(2, |event| matches!(event, Event::Split { .. })).len(), 1);
}

#[test]
fn a_founder_that_hears_of_a_match_follows_it_unless_a_spectator_says_so() {
    for (from, follows) in [(1, true), (3, false)] {
        let mut table = Table::new("PPPS", |_, builder| builder);
        table.stop(2);
        table.run(20);
        table.say_offer(from, 0, 1, 0);
        table.run(1);
        assert_eq!(matches!(table.peer(0).role, Role::Following(_)), follows);
    }
}

#[test]
fn a_member_that_asks_to_join_has_only_yet_to_hear_of_its_seat() {
    for is_overtaken in [false, true] {
        let mut table = joined("PPO");
        let request = table.seal(2, 0, wire::NOTE_CHANNEL, &encoded(&Note::JoinRequest));
        if is_overtaken {
            table.say_nothing(2, 0);
        }
        table.deliver(2, 0, &request);
        let offers = table.run(3).iter().filter(|sent| sent.is_offer()).count();
        assert_eq!((table.given_up(0), offers), (vec![], usize::from(!is_overtaken)));
    }
}

#[test]
fn a_member_that_never_plays_is_silent_after_2_s_8_ticks_and_three_round_trips() {
    let mut table = Table::playing("PO");
    table.restart(1);
    table.run_losing(700, Sent::is_fragment);
    let joined = table.ticks_of(0, |event| matches!(event, Event::Joined { .. }))[0];
    let interrupted = table.ticks_of(0, |event| matches!(event, Event::Interrupted { .. }));
    assert_eq!(interrupted, [joined + 200 + 8 + 3 * 2 - 1 + INTERRUPT]);
    assert_eq!(table.given_up(0), [(1, DropCause::TimedOut)]);
}

#[test]
fn a_join_request_ends_a_feed_and_is_answered_with_the_size_and_origin_of_the_match() {
    let mut table = Table::playing("PHS");
    table.stop(2);
    table.run(1);
    table.say_note(2, 1, &Note::JoinRequest);
    let log = table.run(3);
    let answers: Vec<_> = log.iter().filter(|sent| sent.to == 2).map(Sent::note).collect();
    let [Some(&Note::JoinOffer(JoinOffer { members: 2, origin, .. }))] = answers[..] else {
        panic!("{answers:?}")
    };
    assert_eq!(origin, table.view(1).origin);
    assert!(matches!(table.events(1)[..], [(_, Event::SpectatorLeft { .. })]));
}

#[test]
fn a_stranger_that_plays_as_if_a_member_is_told_that_it_is_not_by_one_who_is() {
    let mut table = Table::playing("PS");
    table.say_status(1, 0, |_| {});
    table.say_status(0, 1, |_| {});
    let log = table.run(3);
    let notes: Vec<_> = log.iter().filter_map(|sent| Some((sent.from, sent.note()?))).collect();
    assert!(matches!(notes[..], [(0, Note::Eviction { is_expelled: false, .. })]), "{notes:?}");
    assert_eq!([0, 1].map(|peer| table.peer(peer).stats().rejected.malformed), [0, 0]);
    table.say(1, 0, wire::NOTE_CHANNEL, &[]);
    assert_eq!(table.peer(0).stats().rejected.malformed, 1);
}

#[test]
fn a_spectator_keeps_its_other_links_warm_and_is_called_ever_less_if_it_stops() {
    let mut table = Table::playing("HPS");
    let log = table.run(300);
    assert_eq!(gaps(&ticks_of(&log, 2, 1, |sent| sent.note().is_some())), [34; 8]);
    assert_eq!(ticks_of(&log, 2, 0, |sent| sent.note().is_some()), [0; 0]);
    table.stop(2);
    table.run(1200);
    let waits = gaps(&ticks_of(&table.run(1700), 1, 2, |_| true));
    assert!(waits.len() >= 3 && waits.iter().all(|it| (300..=400).contains(it)), "{waits:?}");
}

#[test]
fn a_dropped_founder_is_told_so_each_second_though_a_proposal_of_its_comes_late() {
    let mut table = Table::new("PP", |_, builder| builder);
    let is_a_proposal = |sent: &Sent| matches!(sent.note(), Some(Note::Proposal(_)));
    // Peer 1 hears no note, so it goes on proposing. Peer 0 starts, and drops it.
    while table.given_up(0).is_empty() {
        table.run_losing(1, |sent| sent.to == 1 && !sent.is_hello());
    }
    let log = table.run_losing(3 * STALE, |sent| sent.to == 1);
    assert!(!ticks_of(&log, 1, 0, is_a_proposal).is_empty());
    let evictions = ticks_of(&log, 0, 1, |it| matches!(it.note(), Some(Note::Eviction { .. })));
    assert_eq!(gaps(&evictions), [STALE; 2]);
}
