//! Each way of hiding latency, turned off and on again.

use lagstorm_authority::{Priority, Techniques};

use crate::rewinding::aim;
use crate::rig::{Rig, changes, ticket};

fn without(turn_off: fn(&mut Techniques)) -> Rig {
    let (mut rig, mut techniques) = (Rig::playing(300, ticket()), Techniques::default());
    turn_off(&mut techniques);
    rig.client.set_techniques(techniques);
    rig.fleet.launch(1, 1.0, Priority::High);
    rig.run(1000);
    rig
}

fn steps_back(rig: &mut Rig) -> usize {
    rig.watch(1000, |rig| rig.own()[1]).windows(2).filter(|it| it[1] < it[0]).count()
}

#[test]
fn without_prediction_a_press_shows_a_round_trip_later_and_nothing_is_a_correction() {
    let mut rig = without(|it| it.prediction = false);
    rig.helm.thrust = 5;
    let waited = rig.watch(600, |rig| rig.own()).iter().take_while(|it| **it == [0, 0]).count();
    assert!((300..400).contains(&waited), "{waited}");
    assert_eq!((steps_back(&mut rig), rig.client.stats().corrections), (0, 0));
}

#[test]
fn without_reconciliation_the_avatar_is_pulled_back_until_it_is_on_again() {
    let mut rig = without(|it| it.reconciliation = false);
    rig.helm.thrust = 5;
    assert!(steps_back(&mut rig) >= 4 && rig.own()[0] < rig.fleet.ships[&0]);
    assert!(rig.client.stats().corrections >= 4);

    rig.client.set_techniques(Techniques::default());
    rig.run(300);
    let corrections = rig.client.stats().corrections;
    assert_eq!((steps_back(&mut rig), rig.client.stats().corrections), (0, corrections));
    assert_eq!(i64::from(rig.own()[1] - rig.fleet.ships[&0]), 5 * rig.lead());
}

#[test]
fn without_interpolation_others_move_once_for_each_snapshot_and_are_judged_there() {
    let mut rig = without(|it| it.interpolation = false);
    let series = rig.watch(1001, |rig| (rig.drawn(1), rig.latest(1)));
    assert!(series.iter().all(|(drawn, latest)| drawn == latest));
    assert_eq!(changes(&series), 20);
    let (drawn, judged, _) = aim(&mut rig);
    assert_eq!(drawn, judged);
}

#[test]
fn without_lag_compensation_an_aim_is_judged_by_the_newest_snapshot() {
    let mut rig = without(|it| it.lag_compensation = false);
    let (drawn, judged, ticks_ago) = aim(&mut rig);
    assert!(ticks_ago < 3.0 && judged.0 > drawn.0 + 18.0, "{drawn:?} {judged:?}");
}
