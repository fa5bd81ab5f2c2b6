//! Matches whose inputs all pass through a host.

use lagstorm_rollback::*;

use crate::rig::*;

const CAST: &str = "HPPP";

fn star(from: usize, to: usize) -> Option<u64> {
    assert!(from == 0 || to == 0, "{from} called {to}");
    Some(2)
}

fn hosted() -> Rig {
    let mut rig = Rig::cast(CAST, |_, builder| impatient(builder));
    rig.play_with(100, star);
    rig
}

#[test]
fn players_need_only_their_link_to_the_host() {
    let mut rig = hosted();
    rig.play_with(500, star);
    rig.assert_together(&[0, 1, 2, 3], 570);
    let pressed = rig.ends[3].presses.iter().cloned().map(Some);
    assert!(pressed.take(500).eq(rig.inputs_of(2, 1).into_iter().skip(2).take(500)));
    assert_eq!(rig.stalls(1), 0);
}

#[test]
fn a_player_confirms_nothing_that_the_host_lacks() {
    let mut rig = Rig::cast("HP", |_, builder| builder);
    rig.play(100, 1);
    rig.play_with(60, |from, _| (from == 0).then_some(1));
    assert!(rig.confirmed(1) <= rig.confirmed(0));
    assert_eq!(rig.ends[1].ticks.last(), Some(&Tick::Stalled));
}

#[test]
fn the_host_decides_a_drop_and_a_rejoin() {
    let mut rig = hosted();
    rig.crash(3);
    rig.play_with(120, star);
    let events = rig.events(1);
    assert!(
        events.iter().any(|e| matches!(e, Event::Interrupted { peer, .. } if peer.index() == 3))
    );
    assert_eq!(drops(events), [(3, DropCause::TimedOut)]);
    rig.restart(3, impatient(cast(CAST, 3)));
    rig.play_with(300, star);
    assert!((0..4).all(|peer| rig.members(peer) == [0, 1, 2, 3]));
    rig.assert_together(&[0, 1, 2, 3], 420);
}

#[test]
fn when_the_host_dies_its_players_play_on_together_and_a_new_host_takes_charge_again() {
    let mut rig = hosted();
    rig.crash(0);
    rig.play(180, 2);
    let events = [1, 2, 3].map(|peer| rig.events(peer));
    assert!(events.iter().all(|it| cuts(it) == cuts(&events[0])), "{events:?}");
    assert_eq!(drops(events[0].clone()), [(0, DropCause::TimedOut)]);
    rig.assert_together(&[1, 2, 3], 180);

    rig.restart(0, impatient(cast(CAST, 0)));
    rig.play(200, 2);
    rig.play_with(200, star);
    assert!((0..4).all(|peer| rig.members(peer) == [0, 1, 2, 3]));
    assert_eq!(rig.ends[1].session.expel(PeerId::new(2)), Err(Error::NotTheHost));
    rig.assert_together(&[0, 1, 2, 3], 560);
}

#[test]
fn a_host_may_die_having_told_each_player_something_different() {
    for rounds in 0..8 {
        let mut rig = hosted();
        rig.play_with(rounds, |from, to| (from != 0 || to == 3).then_some(2));
        rig.play_with(rounds / 2, |from, to| (from != 2 && to != 1).then_some(2));
        rig.crash(0);
        rig.play_with(300, lossy(8));
        assert!((1..4).all(|peer| rig.members(peer) == [1, 2, 3]), "after {rounds}");
        rig.assert_together(&[1, 2, 3], 280);
    }
}

#[test]
fn a_host_that_leaves_or_restarts_at_once_costs_no_player_its_place() {
    for leaves in [false, true] {
        let mut rig = Rig::cast(CAST, |_, builder| builder);
        rig.play_with(100, star);
        if leaves {
            rig.ends[0].session.leave();
            rig.play(1, 2);
        }
        rig.restart_in_place(0, cast(CAST, 0));
        rig.play(400, 2);
        let cause = if leaves { DropCause::Left } else { DropCause::Restarted };
        assert!((1..4).all(|peer| drops(rig.events(peer)) == [(0, cause)]), "{cause:?}");
        assert_eq!(rig.members(0), [0, 1, 2, 3]);
        rig.assert_together(&[0, 1, 2, 3], 370);
    }
}

#[test]
fn players_that_cannot_reach_each_other_play_on_alone_until_a_new_host_joins_one() {
    let only_the_host = |from, to| (from == 0 || to == 0).then_some(2);
    let mut rig = hosted();
    rig.crash(0);
    rig.play_with(150, only_the_host);
    let lost = DropCause::HostLost;
    assert_eq!(drops(rig.events(2)), [(0, DropCause::TimedOut), (1, lost), (3, lost)]);
    rig.restart(0, impatient(cast(CAST, 0)));
    rig.play_with(200, only_the_host);
    let [0, player] = rig.members(0)[..] else { panic!("{:?}", rig.members(0)) };
    rig.assert_together(&[0, player], 330);
}
