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
fn without_its_host_each_player_plays_on_alone_until_a_new_host_joins_one() {
    let mut rig = hosted();
    rig.crash(0);
    rig.play_with(120, star);
    let lost = DropCause::HostLost;
    assert_eq!(drops(rig.events(2)), [(0, DropCause::TimedOut), (1, lost), (3, lost)]);
    rig.restart(0, impatient(cast(CAST, 0)));
    rig.play_with(200, star);
    let [0, player] = rig.members(0)[..] else { panic!("{:?}", rig.members(0)) };
    rig.assert_together(&[0, player], 330);
}
