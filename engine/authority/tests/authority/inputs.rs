//! One input for each tick, just in time.

use lagstorm_authority::{ClientEvent, ServerEvent};

use crate::game::MAX_THRUST;
use crate::rig::{Rig, ms, ticket};

/// How far the server moves the ship in 3 s, which is 180 ticks.
fn distance(rig: &mut Rig) -> i32 {
    rig.run(1000);
    let before = rig.fleet.ships[&0];
    rig.run(3000);
    rig.fleet.ships[&0] - before
}

#[test]
fn neither_a_fast_clock_nor_a_wild_input_gains_anything() {
    for speed_up in [1, 2, 20] {
        let mut rig = Rig::playing(60, ticket());
        (rig.client_step, rig.helm.thrust) = (ms(speed_up), i8::MAX);
        let distance = distance(&mut rig);
        assert!(distance <= 180 * i32::from(MAX_THRUST), "{speed_up}: {distance}");
        assert!(speed_up > 1 || distance == 180 * i32::from(MAX_THRUST));
    }
}

#[test]
fn inputs_arrive_just_in_time_on_a_clean_link_and_earlier_on_a_lossy_one() {
    // 50 ms each way is 3 ticks.
    let mut rig = Rig::playing(100, ticket());
    assert!((3..=6).contains(&rig.lead()), "{}", rig.lead());
    rig.up.lost_in_ten = 6;
    rig.run(2000);
    let late = rig.server.stats().late_inputs;
    rig.run(10_000);
    assert_eq!(rig.server.stats().late_inputs, late);
    assert!((9..=12).contains(&rig.lead()), "{}", rig.lead());
    rig.up.lost_in_ten = 0;
    rig.run(6000);
    assert!((3..=6).contains(&rig.lead()), "{}", rig.lead());
}

#[test]
fn a_drifting_clock_is_steered_and_never_jumps() {
    for micros in [980, 1020] {
        let mut rig = Rig::playing(100, ticket());
        rig.client_step = std::time::Duration::from_micros(micros);
        let leads = rig.watch(60_000, |rig| rig.lead());
        assert!(leads.iter().all(|lead| (3..=11).contains(lead)));
        assert_eq!((rig.client.stats().clock_jumps, rig.server.stats().late_inputs), (0, 0));
    }
}

#[test]
fn a_missing_input_is_stood_in_for_a_quarter_of_a_second_and_is_then_neutral() {
    let mut rig = Rig::playing(0, ticket());
    rig.helm.thrust = 1;
    rig.run(500);
    (rig.up.lost_in_ten, rig.helm.thrust) = (10, 0);
    let last_sent = rig.own()[0];
    rig.run(2000);
    assert_eq!(rig.fleet.ships[&0], last_sent + 15);
}

#[test]
fn after_either_end_is_frozen_the_client_finds_the_clock_again() {
    for is_the_server in [false, true] {
        let mut rig = Rig::playing(100, ticket());
        (rig.is_server_frozen, rig.is_client_frozen) = (is_the_server, !is_the_server);
        rig.run(4000);
        (rig.is_server_frozen, rig.is_client_frozen) = (false, false);
        rig.run(1500);
        let late = rig.server.stats().late_inputs;
        rig.helm.thrust = 2;
        assert_eq!((distance(&mut rig), rig.server.stats().late_inputs), (360, late));
        rig.run(3000);
        assert!((3..=6).contains(&rig.lead()), "{}", rig.lead());
        assert_eq!(
            (&rig.server_events[..], &rig.client_events[..]),
            (&[] as &[ServerEvent], &[] as &[ClientEvent])
        );
    }
}
