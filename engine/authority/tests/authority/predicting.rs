//! The avatar: predicted at once, and corrected smoothly.

use crate::rig::{Rig, client, ms, ticket};

fn push(rig: &mut Rig, distance: i32) {
    *rig.fleet.ships.get_mut(&0).unwrap() += distance;
}

#[test]
fn a_press_moves_the_avatar_on_its_own_tick_and_is_never_taken_back() {
    let mut rig = Rig::playing(300, ticket());
    rig.up.lost_in_ten = 1;
    rig.helm.thrust = 5;
    let before = rig.pressed;
    while rig.pressed == before {
        rig.run(1);
    }
    assert_eq!((rig.own(), rig.fleet.ships[&0]), ([5, 5], 0));
    for thrust in (-10..=10).cycle().take(200) {
        rig.helm.thrust = thrust;
        rig.run(23);
    }
    rig.helm.thrust = 0;
    rig.run(400);
    assert_eq!((rig.client.stats().corrections, rig.own()[0]), (0, rig.fleet.ships[&0]));
}

#[test]
fn a_correction_is_exact_at_once_and_is_drawn_over_150_ms() {
    let mut rig = Rig::playing(100, ticket());
    push(&mut rig, 300);
    let series = rig.watch(400, |rig| rig.own());
    let after: Vec<i32> = series.iter().filter(|it| it[0] == 300).map(|it| it[1]).collect();
    assert!(series.iter().all(|it| it[0] == 0 || it[0] == 300));
    assert_eq!([after[0], after[75], after[149], after[150]], [0, 150, 298, 300]);
    assert_eq!((rig.client.stats().corrections, rig.client.stats().last_correction), (1, 300.0));
}

#[test]
fn inputs_that_the_server_has_not_shown_are_replayed_on_top_of_a_correction() {
    let mut rig = Rig::playing(300, ticket());
    rig.helm.thrust = 1;
    rig.run(500);
    push(&mut rig, 1000);
    let series = rig.watch(500, |rig| rig.own()[0]);
    let mut steps: Vec<i32> = series.windows(2).map(|it| it[1] - it[0]).collect();
    steps.retain(|step| !(0..=1).contains(step));
    assert_eq!(steps, [1001]);
}

#[test]
fn an_error_within_the_tolerance_is_mended_but_not_counted() {
    let mut rig = Rig::new(50, ticket());
    rig.client = client(5).tolerance(10.0);
    rig.run(1000);
    for (distance, corrections) in [(10, 0), (11, 1)] {
        push(&mut rig, distance);
        rig.run(500);
        assert_eq!(
            (rig.client.stats().corrections, rig.own()[1]),
            (corrections, rig.fleet.ships[&0])
        );
    }
}

#[test]
fn a_correction_is_drawn_over_the_time_that_is_set_or_at_once() {
    for millis in [0, 40, 300] {
        let mut rig = Rig::new(100, ticket());
        rig.client = client(5).smoothing(ms(millis));
        rig.run(1000);
        push(&mut rig, 3000);
        let series = rig.watch(600, |rig| rig.own());
        let gliding = series.iter().filter(|[exact, drawn]| exact != drawn).count();
        assert_eq!((gliding as u64, series[599]), (millis, [3000, 3000]));
    }
}
