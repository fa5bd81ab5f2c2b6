//! Priorities, baselines, interest and the budget.

use lagstorm_authority::Priority::{self, Critical, High, Low, Medium};

use crate::game::Round;
use crate::rig::{Rig, changes, ticket};

const PRIORITIES: [Priority; 4] = [Critical, High, Medium, Low];

/// How many updates each of the first four drones gets in 10 s, and how many snapshots come.
fn updates(rig: &mut Rig) -> ([usize; 4], usize) {
    rig.run(3000);
    let seen = rig
        .watch(10_001, |rig| ([0, 1, 2, 3].map(|id| rig.latest(id)), rig.client.confirmed_frame()));
    let of = |id: usize| changes(&seen.iter().map(|it| it.0[id]).collect::<Vec<_>>());
    ([0, 1, 2, 3].map(of), changes(&seen.iter().map(|it| it.1).collect::<Vec<_>>()))
}

fn crowd(rig: &mut Rig, drones: u32) {
    for id in 0..drones {
        rig.fleet.launch(id, 1.0, PRIORITIES[if id < 4 { id } else { 1 + id % 3 } as usize]);
    }
}

#[test]
fn each_priority_has_its_interval() {
    for (ticket, expected) in
        [(ticket(), [200, 200, 100, 40]), (ticket().intervals(4, 20), [200, 200, 50, 10])]
    {
        let mut rig = Rig::playing(60, ticket);
        crowd(&mut rig, 4);
        assert_eq!(updates(&mut rig), (expected, 200));
    }
}

#[test]
fn under_a_budget_the_critical_go_in_every_snapshot_and_nothing_starves() {
    for (kbit, drones) in [(64, 400), (8, 90)] {
        let mut rig = Rig::playing(60, ticket().bandwidth_budget(kbit * 1000));
        crowd(&mut rig, drones);
        let ([critical, high, medium, low], snapshots) = updates(&mut rig);
        assert!(critical == snapshots && high > medium && medium > low && low > 0, "{kbit}: {low}");
        assert_eq!(snapshots == 200, kbit == 64);
        for bytes in [rig.up.bytes(), rig.down.bytes()] {
            assert!(bytes as u64 * 8 <= kbit * rig.now_ms, "{kbit}: {bytes}");
        }
    }
}

#[test]
fn a_reliable_change_does_not_wait_for_its_entitys_turn_even_if_it_is_lost() {
    let mut rig = Rig::playing(20, ticket().intervals(2, 100));
    rig.fleet.launch(1, 1.0, Low);
    rig.run(200);
    rig.drone(1).is_lit = true;
    rig.run(1000);
    assert!(!rig.latest(1).unwrap().is_lit);
    (rig.drone(1).lives, rig.down.lost_in_ten) = (3, 10);
    rig.run(100);
    rig.down.lost_in_ten = 0;
    rig.run(200);
    assert_eq!(rig.latest(1).unwrap().lives, 3);
}

#[test]
fn what_is_at_rest_costs_nothing() {
    let mut rig = Rig::playing(60, ticket());
    (0..1000).for_each(|id| rig.fleet.launch(id, 0.0, High));
    rig.run(1000);
    assert!((0..1000).all(|id| rig.latest(id).is_some()));
    assert!(rig.down.sent.iter().all(|(_, datagram)| datagram.len() <= 1200));
    rig.down.sent.clear();
    // Long enough for the tick in a short header to wrap twice.
    rig.run(40_000);
    assert!(rig.down.sent.iter().all(|(_, datagram)| datagram.len() <= 41));
    assert!(rig.server.current_frame().get() - rig.client.confirmed_frame().get() <= 5);
}

#[test]
fn with_no_acknowledgement_it_falls_back_to_whole_states() {
    let mut rig = Rig::playing(60, ticket().snapshot_rate(60));
    crowd(&mut rig, 2);
    rig.run(500);
    rig.up.lost_in_ten = 10;
    rig.run(4000);
    assert!(rig.server.stats().full_state_fallbacks > 0);
    assert!(rig.drone(1).at[0] - rig.latest(1).unwrap().at[0] <= 3.0);
    assert_eq!(rig.client.stats().rejected, Default::default());
}

#[test]
fn an_entity_that_comes_and_goes_from_interest_ends_as_the_server_has_it_through_loss() {
    let mut rig = Rig::playing(200, ticket());
    crowd(&mut rig, 4);
    (rig.up.lost_in_ten, rig.down.lost_in_ten, rig.fleet.round) = (5, 7, 9);
    for turn in 0..200_u64 {
        let flight = rig.fleet.drones.get_mut(&(turn as u32 % 3)).unwrap();
        flight.priority = flight.priority.xor(Some(Medium));
        rig.run(turn * 37 % 150);
    }
    rig.fleet.drones.values_mut().for_each(|flight| flight.speed = 0.0);
    rig.run(4000);
    let shown = |rig: &mut Rig, id| rig.fleet.drones[&id].priority.map(|_| rig.drone(id).at);
    for id in 0..4 {
        assert_eq!(rig.drawn(id).map(|it| it.at), shown(&mut rig, id));
    }
    assert_eq!((rig.latest(0), rig.client.globals()), (None, Some(Round(9))));
    assert_eq!(rig.client.stats().rejected, Default::default());
}

#[test]
fn critical_entities_that_outgrow_the_budget_do_not_starve_the_rest() {
    let mut rig = Rig::playing(60, ticket().bandwidth_budget(64_000));
    (0..400).for_each(|id| rig.fleet.launch(id, 1.0, Critical));
    rig.run(1000);
    rig.fleet.launch(400, 1.0, Low);
    rig.run(3000);
    assert!(rig.latest(400).is_some());
}

#[test]
fn a_client_makes_up_for_what_it_sent_before_it_knew_its_budget() {
    let mut rig = Rig::new(500, ticket().bandwidth_budget(8000));
    rig.run(10_000);
    assert!((8500..=10_000).contains(&rig.up.bytes()), "{}", rig.up.bytes());
}
