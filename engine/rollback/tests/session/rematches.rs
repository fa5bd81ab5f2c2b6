//! A later match between the same peers, with the same key.

use lagstorm_rollback::*;

use crate::rig::*;

#[test]
fn peers_that_begin_a_rematch_at_different_times_start_it_together_from_frame_1() {
    for (letters, rounds_apart) in [("PP", 90), ("PP", 0), ("PPP", 90), ("HPP", 90), ("PPS", 400)] {
        let mut rig = Rig::cast(letters, |_, builder| builder);
        rig.play(200, 2);
        for peer in 0..letters.len() {
            rig.ends[peer].session.leave();
            rig.play(1, 2);
            rig.restart_in_place(peer, cast(letters, peer).rematch(1));
            rig.play(rounds_apart, 2);
        }
        rig.play(200, 2);
        for peer in 0..letters.len() {
            let events = rig.events(peer);
            let is_change = |it: &Event| matches!(it, Event::Joined { .. } | Event::Dropped { .. });
            assert!(!events.iter().any(is_change), "{letters} {events:?}");
            assert_eq!(rig.ends[peer].world.skipped, 0);
        }
        rig.assert_together(&Vec::from_iter(0..letters.len()), 150);
        assert!(rig.confirmed(0) <= 200 + 2 * rounds_apart);
    }
}

#[test]
fn a_rematch_that_is_built_early_neither_joins_nor_disturbs_the_last_match() {
    let mut rig = Rig::plain(2);
    rig.play(100, 2);
    let early = End::new(builder(2, 1).rematch(1), 1, 99);
    rig.ends.push(early);
    rig.play(400, 2);
    assert_eq!(rig.ends.pop().unwrap().session.close(), []);
    rig.assert_in_step(480, &[2]);
}
