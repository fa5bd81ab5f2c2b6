//! Paths that are narrow, that carry only short datagrams, or that are very long.

use lagstorm_authority::*;

use crate::rig::{ANN, Rig, ms, ticket};

fn launch(rig: &mut Rig, drones: u32) {
    (0..drones).for_each(|id| rig.fleet.launch(id, 1.0, Priority::High));
}

#[test]
fn snapshots_slow_down_for_a_narrow_link_and_speed_up_when_it_widens() {
    let mut rig = Rig::playing(60, ticket());
    launch(&mut rig, 300);
    rig.run(1000);
    let kbit_over = |rig: &mut Rig, millis: u64| {
        rig.down.sent.clear();
        let queue_ms = rig.watch(millis, |rig| rig.down.queue_ms(rig.now_ms)).into_iter().max();
        (rig.down.bytes() as u64 * 8 / millis, queue_ms.unwrap())
    };
    let (wide, _) = kbit_over(&mut rig, 2000);
    rig.down.kbit = Some(128);
    rig.run(6000);
    let (narrow, queue_ms) = kbit_over(&mut rig, 20_000);
    assert!(
        wide > 200 && (100..=128).contains(&narrow) && queue_ms < 250,
        "{wide} {narrow} {queue_ms}"
    );
    rig.down.kbit = None;
    rig.run(15_000);
    assert!(kbit_over(&mut rig, 2000).0 > wide * 9 / 10);
}

#[test]
fn inputs_go_less_often_on_a_narrow_link_and_still_come_in_time() {
    let mut rig = Rig::playing(60, ticket());
    rig.up.kbit = Some(20);
    rig.run(10_000);
    let late = rig.server.stats().late_inputs;
    let queue_ms = rig.watch(20_000, |rig| rig.up.queue_ms(rig.now_ms)).into_iter().max().unwrap();
    let late = rig.server.stats().late_inputs - late;
    assert!(queue_ms < 200 && late < 36, "{queue_ms} {late}");
}

#[test]
fn snapshots_and_messages_shrink_to_a_small_path_and_grow_again() {
    let mut rig = Rig::playing(60, ticket());
    rig.down.longest = Some(548);
    launch(&mut rig, 200);
    rig.run(2000);
    rig.down.sent.clear();
    rig.server.send_message(ANN, &[7; 5000]).unwrap();
    rig.run(3000);
    assert!(
        matches!(&rig.client_events[..], [ClientEvent::Message { bytes, .. }] if bytes == &[7; 5000])
    );
    assert!((0..200).all(|id| rig.drone(id).at[0] - rig.latest(id).unwrap().at[0] <= 5.0));
    let long = |rig: &Rig| rig.down.sent.iter().filter(|it| it.1.len() > 548).count();
    assert!(long(&rig) <= 3, "only probes are long");
    rig.down.longest = None;
    rig.run(10_000);
    rig.down.sent.clear();
    rig.run(1000);
    assert!(long(&rig) >= 20 && rig.client.stats().rejected.total() == 0);
}

#[test]
fn a_budget_holds_when_messages_go_in_pieces() {
    let mut rig = Rig::new(60, ticket().bandwidth_budget(32_000));
    rig.down.longest = Some(548);
    launch(&mut rig, 100);
    rig.run(500);
    rig.server.send_message(ANN, &[7; 30_000]).unwrap();
    let excess = rig.watch(30_000, |rig| rig.down.bytes() as i64 - 4 * rig.now_ms as i64);
    assert!(excess.iter().all(|&bytes| bytes <= 0), "{:?}", excess.iter().max());
    assert_eq!(rig.client_events.len(), 2);
}

#[test]
fn a_round_trip_too_long_to_predict_is_named_and_presses_still_count() {
    let rules = Match::new("fleet").disconnect_timeout(ms(30_000));
    let mut rig = Rig::new(12_000, ticket()).with_rules(&rules, ticket());
    rig.helm.thrust = 1;
    rig.run(50_000);
    assert_eq!(rig.client_events, [ClientEvent::Joined, ClientEvent::RoundTripTooLong]);
    let (ship, late) = (rig.fleet.ships[&0], rig.server.stats().late_inputs);
    let shown = rig.watch(5000, |rig| rig.own()[1]);
    assert_eq!((rig.fleet.ships[&0] - ship, rig.server.stats().late_inputs - late), (300, 0));
    assert!(shown.is_sorted() && rig.fleet.ships[&0] - rig.own()[0] < 370);
    assert!(rig.client.stats().unpredicted_ticks > 300 && rig.client.stats().corrections == 0);

    (rig.up.delay_ms, rig.down.delay_ms) = (50, 50);
    rig.run(40_000);
    let unpredicted = rig.client.stats().unpredicted_ticks;
    rig.run(1000);
    assert!(
        rig.own()[0] > rig.fleet.ships[&0] && rig.client.stats().unpredicted_ticks == unpredicted
    );
}

#[test]
fn a_long_pause_is_not_taken_for_a_long_round_trip() {
    let rules = Match::new("fleet").disconnect_timeout(ms(30_000));
    let mut rig = Rig::new(100, ticket()).with_rules(&rules, ticket());
    rig.run(3000);
    (rig.is_client_frozen, rig.helm.thrust) = (true, 1);
    rig.run(1000);
    rig.down.lost_in_ten = 10;
    rig.run(14_000);
    (rig.is_client_frozen, rig.down.lost_in_ten) = (false, 0);
    rig.run(2000);
    assert!(rig.client_events == [ClientEvent::Joined] && rig.own()[0] > rig.fleet.ships[&0]);
}
