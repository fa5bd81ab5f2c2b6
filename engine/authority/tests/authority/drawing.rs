//! Other entities: interpolated, extrapolated a little, and brought to rest.

use lagstorm_authority::Priority;

use crate::rig::{Rig, client, ms, ticket};

/// One whose drone 1 has flown for a while at 1 in each tick, which is 0.06 in each millisecond.
fn flying(priority: Priority) -> Rig {
    let mut rig = Rig::playing(100, ticket());
    rig.fleet.launch(1, 1.0, priority);
    rig.run(2000);
    rig
}

fn path(rig: &mut Rig, millis: u64) -> Vec<f32> {
    rig.watch(millis, |rig| rig.drawn(1).unwrap().at[0])
}

fn steps(path: &[f32]) -> impl Iterator<Item = f32> {
    path.windows(2).map(|pair| pair[1] - pair[0])
}

#[test]
fn an_entity_glides_between_ticks_whatever_its_priority_and_through_loss() {
    for (priority, lost_in_ten) in [(Priority::High, 0), (Priority::High, 1), (Priority::Low, 0)] {
        let mut rig = flying(priority);
        rig.down.lost_in_ten = lost_in_ten;
        let path = path(&mut rig, 3000);
        assert!(steps(&path).all(|step| (0.04..0.08).contains(&step)), "{priority:?}");
    }
}

#[test]
fn an_entity_is_drawn_the_interpolation_delay_behind_its_snapshots() {
    let mut rig = flying(Priority::High);
    let behind_ms = (rig.drone(1).at[0] - rig.drawn(1).unwrap().at[0]) / 0.06;
    assert!((130.0..170.0).contains(&behind_ms), "{behind_ms}");
    assert_eq!(rig.client.stats().underruns, 0);
    assert!((1..=3).contains(&rig.client.stats().buffered_snapshots));
}

#[test]
fn with_no_snapshots_it_runs_on_for_100_ms_and_comes_to_rest_on_its_last_true_position() {
    let mut rig = flying(Priority::High);
    rig.down.lost_in_ten = 10;
    let path = path(&mut rig, 800);
    let (last, furthest) = (rig.latest(1).unwrap().at[0], path.iter().copied().fold(0.0, f32::max));
    assert!((furthest - last - 6.0).abs() < 0.1, "{furthest} {last}");
    assert_eq!(path[799], last);
    assert!(rig.client.stats().underruns > 20);
}

#[test]
fn one_that_stops_is_not_drawn_past_its_place_and_one_that_starts_does_not_jump() {
    let mut rig = flying(Priority::High);
    rig.fleet.drones.get_mut(&1).unwrap().speed = 0.0;
    let (stopping, place) = (path(&mut rig, 3000), rig.drone(1).at[0]);
    assert!(stopping.iter().all(|&x| x <= place) && stopping[2999] == place);
    rig.fleet.drones.get_mut(&1).unwrap().speed = 1.0;
    let starting = path(&mut rig, 500);
    assert!(
        steps(&starting).all(|step| (0.0..0.08).contains(&step)) && starting[499] > place + 15.0
    );
}

#[test]
fn angles_and_rotations_turn_the_short_way() {
    let mut rig = flying(Priority::High);
    // Each is a turn of about 170 degrees, the first one way and the second the other.
    (rig.drone(1).heading, rig.drone(1).attitude) = (3.0, [0.0, 0.0, 0.996, 0.087]);
    rig.run(500);
    (rig.drone(1).heading, rig.drone(1).attitude) = (-3.0, [0.0, 0.0, -0.996, 0.087]);
    let drawn = rig.watch(500, |rig| rig.drawn(1).unwrap());
    assert!(drawn.iter().all(|it| it.heading.abs() > 2.99 && it.attitude[2].abs() > 0.99));
    assert!(drawn.iter().any(|it| it.heading.abs() > 3.13 && it.attitude[3].abs() < 0.01));
    assert!(
        drawn.iter().all(|it| (it.attitude.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5)
    );
}

#[test]
fn a_spawn_and_a_despawn_are_drawn_at_their_own_moments() {
    let mut rig = flying(Priority::High);
    rig.fleet.drones.remove(&1);
    rig.fleet.launch(2, 0.0, Priority::High);
    let seen = rig.watch(400, |rig| (rig.drawn(1).is_some(), rig.drawn(2).is_some()));
    assert!(seen.iter().all(|(old, new)| old != new));
    assert_eq!((seen[140], seen[220]), ((true, false), (false, true)));
}

#[test]
fn a_former_avatar_is_drawn_if_it_stays_and_leaves_no_ghost_if_it_goes() {
    let mut rig = Rig::playing(100, ticket());
    for stays in [false, true] {
        rig.fleet.launch(1, 0.0, Priority::High);
        rig.fleet.ridden = Some(1);
        rig.run(1000);
        rig.fleet.ridden = None;
        rig.fleet.drones.retain(|_, _| stays);
        assert_eq!(rig.watch(500, |rig| rig.drawn(1).is_some()).contains(&true), stays);
    }
}

#[test]
fn nothing_vanishes_when_the_drawn_time_has_to_go_back() {
    let mut rig = Rig::playing(20, ticket().snapshot_rate(60).interpolation_delay(ms(200)));
    rig.fleet.launch(1, 1.0, Priority::High);
    rig.run(1000);
    for is_frozen in [true, false] {
        rig.is_server_frozen = is_frozen;
        assert_eq!(path(&mut rig, 1500).len(), 1500);
    }
}

#[test]
fn it_runs_on_for_the_time_that_is_set_up_to_250_ms_even_after_a_reconnect() {
    for (millis, distance) in [(0, 0.0), (50, 3.0), (5000, 15.0)] {
        let mut rig = Rig::new(100, ticket());
        rig.client = client(5).extrapolation(ms(millis));
        rig.run(1000);
        rig.client.reconnect();
        rig.fleet.launch(1, 1.0, Priority::High);
        rig.run(3000);
        rig.down.lost_in_ten = 10;
        let furthest = path(&mut rig, 900).into_iter().fold(0.0, f32::max);
        let beyond = furthest - rig.latest(1).unwrap().at[0];
        assert!((beyond - distance).abs() < 0.1, "{millis}: {beyond}");
    }
}
