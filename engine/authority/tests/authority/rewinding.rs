//! Lag compensation.

use lagstorm_authority::{Priority, Ticket};

use crate::game::{Sight, sight};
use crate::rig::{Rig, ms, ticket};

fn hunting(ping_ms: u64, ticket: Ticket) -> Rig {
    let mut rig = Rig::playing(ping_ms, ticket);
    rig.fleet.launch(1, 1.0, Priority::High);
    rig.run(1500);
    rig
}

/// Aims for one tick. Gives what the client had drawn, what the server judged it by, and how many
/// ticks in the server's past that was.
pub fn aim(rig: &mut Rig) -> (Sight, Sight, f64) {
    while rig.client.next_tick() > rig.client_now + ms(5) {
        rig.run(1);
    }
    let drawn = sight(&rig.client.scene(rig.client_now));
    rig.helm.is_aiming = true;
    rig.run(6);
    rig.helm.is_aiming = false;
    for _ in 0..2000 {
        rig.run(1);
        if let Some(judged) = rig.fleet.judged.take().pop() {
            let ticks = (rig.server.current_frame().get() - 1) as f64 - judged.0;
            return (drawn, judged, ticks);
        }
    }
    panic!("it was never judged");
}

#[test]
fn the_server_judges_by_the_very_scene_that_was_drawn_even_between_ticks_and_through_loss() {
    let mut rig = hunting(300, ticket());
    rig.down.lost_in_ten = 2;
    let mut between_ticks = 0;
    for turn in 0..60 {
        rig.fleet.drones.get_mut(&1).unwrap().speed = (turn % 7) as f32 - 3.0;
        rig.run(100 + turn);
        let (drawn, judged, _) = aim(&mut rig);
        assert_eq!((drawn.1.len(), &drawn.1), (1, &judged.1));
        between_ticks += usize::from(judged.0.fract() != 0.0);
    }
    assert!(between_ticks > 50 && rig.server.stats().capped_rewinds == 0);
}

#[test]
fn what_has_since_been_despawned_is_still_there_and_what_was_hidden_is_not() {
    let mut rig = hunting(300, ticket());
    rig.fleet.launch(2, 1.0, Priority::High);
    rig.fleet.drones.get_mut(&2).unwrap().priority = None;
    rig.run(500);
    rig.fleet.drones.remove(&1);
    rig.run(200);
    let (drawn, judged, _) = aim(&mut rig);
    assert_eq!((drawn.1.len(), &drawn), (1, &judged));
}

#[test]
fn a_rewind_is_capped() {
    for (ticket, cap) in
        [(ticket(), 36.0), (ticket().max_rewind(ms(200)), 12.0), (ticket().max_rewind(ms(0)), 0.0)]
    {
        let mut rig = hunting(1000, ticket);
        assert_eq!((aim(&mut rig).2, rig.server.stats().capped_rewinds), (cap, 1));
    }
}

#[test]
fn a_view_that_is_older_than_the_latency_explains_is_not_honoured() {
    let mut rig = hunting(20, ticket());
    // A lag switch: the world stands still on the screen, while inputs still go out at once.
    rig.down.lost_in_ten = 10;
    rig.run(500);
    let (_, _, ticks) = aim(&mut rig);
    assert!(ticks < 17.0 && rig.server.stats().capped_rewinds == 1, "{ticks}");
}

#[test]
fn an_entity_that_snapshots_pass_over_is_judged_as_far_back_as_it_is_drawn() {
    for priority in [Priority::Medium, Priority::Low] {
        let mut rig = Rig::playing(100, ticket());
        rig.fleet.launch(1, 1.0, priority);
        rig.run(2000);
        let (drawn, judged, _) = aim(&mut rig);
        assert_eq!((drawn.1.len(), &drawn), (1, &judged));
    }
}
