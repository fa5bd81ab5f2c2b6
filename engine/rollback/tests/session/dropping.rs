//! Peers that go quiet, leave, or lose some of their links.

use lagstorm_rollback::*;
use proptest::prelude::*;

use crate::rig::*;

#[test]
fn trap_1_the_cut_is_at_the_newest_frame_that_any_survivor_holds() {
    let mut rig = Rig::new(4, |_, builder| impatient(builder));
    rig.play(60, 1);
    rig.play_with(5, |from, to| (from != 3 || to == 2).then_some(1));
    rig.crash(3);
    let newest_sent = rig.ends[3].presses.len() as u64 + 2;
    rig.play(200, 1);
    for peer in 0..3 {
        assert_eq!(cuts(&rig.events(peer)), [(3, newest_sent)]);
    }
    rig.assert_together(&[0, 1, 2], 180);
    let inputs = rig.inputs_of(3, 0);
    assert_eq!(inputs[newest_sent as usize - 1].as_ref(), rig.ends[3].presses.last());
    assert_eq!(inputs[newest_sent as usize], None);
}

#[test]
fn trap_1_a_healthy_match_waits_for_nobodys_receipt() {
    let mut rig = Rig::new(4, |_, builder| builder.input_delay(0));
    rig.play(1000, 7);
    assert_eq!((0..4).map(|peer| rig.stalls(peer)).sum::<u64>(), 0);
    rig.assert_in_step(950, &[0]);
}

#[test]
fn trap_2_a_second_death_at_any_moment_of_the_agreement_leaves_the_rest_together() {
    for rounds_later in (0..16).chain(55..75) {
        let mut rig = Rig::new(5, |_, builder| impatient(builder));
        rig.play(60, 2);
        rig.play_with(5, |from, to| (from != 4 || to == 3).then_some(2));
        rig.crash(4);
        // The one that holds the most reaches each of the others at a different time.
        rig.play_with(rounds_later, |from, to| Some(if from == 3 { 1 + 3 * to as u64 } else { 2 }));
        rig.in_flight.retain(|sent| sent.from != 3 || sent.to == 1);
        rig.crash(3);
        rig.play_with(300, lossy(10));
        let [first, second, third] = [0, 1, 2].map(|peer| cuts(&rig.events(peer)));
        assert!(first.len() == 2 && first == second && second == third, "{first:?} {third:?}");
        rig.assert_together(&[0, 1, 2], 200);
    }
}

proptest! {
    #[test]
    fn trap_2_stale_and_reordered_reports_never_win(
        fates in prop::collection::vec(prop::option::weighted(0.8, 1_u64..20), 50..200),
        deaths in [0_u64..40, 0..100],
    ) {
        let mut rig = Rig::new(5, |_, builder| impatient(builder));
        rig.play(30, 1);
        let mut fates = fates.into_iter().cycle();
        for (peer, rounds) in [4, 3].into_iter().zip(deaths) {
            rig.play_with(rounds, |_, _| fates.next().unwrap());
            rig.crash(peer);
        }
        rig.play_with(250, |_, _| fates.next().unwrap());
        rig.play(100, 1);
        prop_assert!((0..3).all(|peer| rig.members(peer) == [0, 1, 2]));
        rig.assert_together(&[0, 1, 2], 130);
    }
}

#[test]
fn an_outage_is_told_as_an_interruption_and_a_resumption() {
    let mut rig = Rig::plain(2);
    rig.play(30, 1);
    rig.events(0);
    rig.play_with(25, |_, _| None);
    assert_eq!(rig.events(0), []);
    rig.play_with(25, |_, _| None);
    assert!(matches!(rig.events(0)[..], [Event::Interrupted { peer, .. }] if peer.index() == 1));
    rig.play(3, 1);
    assert!(matches!(rig.events(0)[..], [Event::Resumed { .. }]));
}

#[test]
fn a_leaver_is_dropped_at_once_even_by_a_peer_that_missed_its_goodbye() {
    let mut rig = Rig::plain(3);
    rig.play(60, 1);
    rig.ends[2].session.leave();
    rig.play_with(1, |from, to| ((from, to) != (2, 0)).then_some(1));
    assert_eq!(rig.ends[2].ticks.last(), Some(&Tick::Left));
    rig.crash(2);
    rig.play(30, 1);
    for peer in 0..2 {
        assert_eq!(drops(rig.events(peer)), [(2, DropCause::Left)]);
        assert_eq!(rig.stalls(peer), 0);
    }
    rig.assert_together(&[0, 1], 80);
}

#[test]
fn any_links_that_still_connect_everyone_keep_the_match_whole() {
    let one_cut: fn(usize, usize) -> bool = |from, to| from + to != 1;
    let line: fn(usize, usize) -> bool = |from, to| from.abs_diff(to) == 1;
    let one_way_ring: fn(usize, usize) -> bool = |from, to| to == (from + 1) % 4;
    for works in [one_cut, line, one_way_ring] {
        let mut rig = Rig::new(4, |_, builder| impatient(builder));
        rig.play(30, 1);
        rig.play_with(600, |from, to| works(from, to).then_some(1));
        rig.assert_in_step(560, &[2]);
    }
}

#[test]
fn a_link_that_never_worked_is_bridged_too() {
    let mut rig = Rig::plain(3);
    rig.play_with(600, |from, to| (from + to != 1).then_some(1));
    rig.assert_in_step(500, &[2]);
    rig.play(60, 1);
    assert!(rig.ends[0].session.link_stats(PeerId::new(1)).is_some());
    rig.assert_in_step(560, &[2]);
}

#[test]
fn the_sides_of_a_split_play_on_apart_and_say_so() {
    let mut rig = Rig::new(4, |_, builder| impatient(builder));
    rig.play(30, 1);
    rig.play_with(200, |from, to| (from / 2 == to / 2).then_some(1));
    rig.play(200, 1);
    assert_eq!([0, 1, 2, 3].map(|peer| rig.members(peer)), [[0, 1], [0, 1], [2, 3], [2, 3]]);
    rig.assert_together(&[0, 1], 350);
    rig.assert_together(&[2, 3], 350);
    let split =
        |event| if let Event::Split { peer, .. } = event { Some(peer.index()) } else { None };
    assert_eq!(rig.events(0).into_iter().filter_map(split).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn a_peer_that_wakes_to_find_itself_dropped_drops_the_rest_and_nobody_else_parts() {
    let mut rig = Rig::new(3, |_, builder| impatient(builder));
    rig.play(30, 1);
    rig.play_with(65, |from, _| (from != 2).then_some(1));
    rig.play(60, 1);
    assert_eq!(drops(rig.events(2)), [(0, DropCause::DroppedUs), (1, DropCause::DroppedUs)]);
    assert_eq!([0, 1].map(|peer| rig.members(peer)), [[0, 1]; 2]);
}

#[test]
fn an_address_change_is_followed_once_it_is_authentic() {
    let mut rig = Rig::plain(2);
    rig.play(30, 2);
    rig.events(0);
    rig.ends[1].address = 7001;
    rig.play(60, 2);
    assert!(matches!(rig.events(0)[..], [Event::AddressChanged { .. }]));
    assert_eq!(rig.ends[0].session.address(PeerId::new(1)), Some(&7001));
    rig.assert_in_step(75, &[2]);
}
