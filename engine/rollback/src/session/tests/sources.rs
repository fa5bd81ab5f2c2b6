//! What a follower costs its source, and what becomes of it when things change.

use super::table::*;
use super::tap::Said;
use crate::Event;

#[test]
fn a_late_spectator_sees_the_members_of_its_first_frame_and_not_the_founders() {
    let mut table = Table::late("PPS");
    table.stop(2);
    table.peer(1).leave();
    table.run(20);
    table.restart(2);
    table.run(100);
    assert_eq!((table.members(2), table.given_up(2)), (vec![0], vec![]));
}

#[test]
fn an_offer_dies_with_the_member_that_made_it() {
    let mut table = Table::playing("PPPS");
    table.restart(3);
    table.run_losing(STALE + 60, |sent| sent.note().is_some());
    (0..3).for_each(|peer| table.stop(peer));
    table.say_offer(0, 3, 2, 0);
    table.say_offer(1, 3, 1, 0);
    table.say_goodbye(0, 3);
    table.run(30);
    assert_eq!(table.source(3), Some(1));
}

#[test]
fn a_spectator_keeps_its_frames_for_a_new_source_only_in_a_match_known_to_be_the_same() {
    for is_same in [true, false] {
        let mut table = Table::playing("PPS");
        (0..2).for_each(|peer| table.stop(peer));
        table.run_until(|table| table.source(2).is_none());
        table.say_offer(0, 2, 2, table.view(0).origin ^ u32::from(!is_same));
        let log = table.run(30);
        let Said::Follow(follow) =
            &log.iter().rfind(|sent| sent.is(2, 0) && !sent.is_hello()).unwrap().said
        else {
            panic!()
        };
        assert_eq!(follow.view.epoch == 0, is_same);
    }
}

#[test]
fn a_joiner_asks_the_other_members_ten_times_a_second() {
    let mut table = Table::late("PPO");
    table.run_losing(20, Sent::is_fragment);
    let requests = ticks_of(&table.run_losing(50, Sent::is_fragment), 2, 0, |_| true);
    assert_eq!(gaps(&requests), [10; 4]);
}

#[test]
fn inputs_that_a_spectator_has_are_let_go() {
    let mut table = Table::playing("PS");
    table.run(2500);
    assert!((0..2).all(|peer| table.peer(peer).stats().buffered_bytes < 10_000));
}

#[test]
fn a_spectator_that_leaves_during_a_desync_leaves_a_one_sided_dump() {
    let mut table = Table::playing("PS");
    table.ends[1].game.sum += 1;
    table.run_losing(10, Sent::is_fragment);
    let with_evidence = table.peer(0).stats().buffered_bytes;
    table.peer(1).leave();
    table.run_losing(2, Sent::is_fragment);
    assert!(matches!(
        table.events(0)[..],
        [(_, Event::Desync { .. }), (_, Event::Dump { .. }), (_, Event::SpectatorLeft { .. })]
    ));
    assert!(table.peer(0).stats().buffered_bytes < with_evidence);
}

#[test]
fn a_joiner_gets_in_though_another_player_restarts_before_it_hears_of_its_seat() {
    let mut table = Table::playing("HPPO");
    table.restart(3);
    table.run_until(|table| table.members(0).contains(&3));
    table.restart(2);
    table.run_losing(40, |sent| sent.to == 3);
    table.run(200 + STALE);
    assert!((0..4).all(|peer| table.members(peer) == [0, 1, 2, 3]));
}
