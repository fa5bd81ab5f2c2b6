//! Slow ticks, small datagrams and unequal clocks.

use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

/// What an MTU of 576 leaves after the IP and UDP headers.
const SMALLEST_PATH_BYTES: usize = 576 - 28;

#[test]
fn a_joiner_and_a_spectator_get_in_at_one_tick_a_second() {
    for letters in ["POS", "HPOS"] {
        let slow = |builder: Builder| builder.tick_rate(1);
        let (mut rig, joiner) = (Rig::cast(letters, |_, builder| slow(builder)), letters.len() - 2);
        rig.round_nanos = 1_000_000_000;
        rig.crash(joiner);
        rig.play(60, 1);
        rig.restart(joiner, slow(cast(letters, joiner)));
        rig.play(60, 1);
        assert_eq!(rig.members(joiner), Vec::from_iter(0..=joiner), "{letters}");
        assert_eq!(drops(rig.events(0)), []);
        rig.assert_together(&Vec::from_iter(0..letters.len()), 90);
    }
}

#[test]
fn a_state_a_message_and_the_largest_inputs_cross_a_path_with_an_mtu_of_576() {
    let fate = |sent: &Sent| (sent.bytes.len() <= SMALLEST_PATH_BYTES).then_some(2);
    let configure = |builder: Builder| builder.save_interval(10).setup("map", &"x".repeat(90));
    let mut rig = Rig::cast("PO", |_, builder| configure(builder));
    rig.ends[0].world.state.ballast = (0..20_000_usize).map(|n| ((n * n) >> 3) as u8).collect();
    rig.crash(1);
    rig.play(1100, 2);
    rig.restart(1, configure(cast("PO", 1)));
    rig.play_tapped(400, fate);
    assert_eq!(rig.members(1), [0, 1]);
    assert_eq!(rig.ends[1].world.state.ballast, rig.ends[0].world.state.ballast);

    rig.press = |peer, n| vec![(n + peer) as u8; 500];
    rig.ends[1].session.send_message(PeerId::new(0), &[7; 5000]).unwrap();
    rig.play_tapped(400, fate);
    let events = rig.events(0);
    assert!(
        events.iter().any(|it| matches!(it, Event::Message { bytes, .. } if *bytes == [7; 5000]))
    );
    assert_eq!(drops(events), []);
    rig.assert_together(&[0, 1], 1700);
}

#[test]
fn a_steady_difference_of_clocks_leaves_no_steady_lead() {
    let (mut ends, mut in_flight, mut leads) = (Rig::plain(2).ends, Vec::<Sent>::new(), Vec::new());
    for millis in 0..40_000 {
        for (from, End { session, world, .. }) in ends.iter_mut().enumerate() {
            let now = Time::from(Duration::from_micros(millis * [1000, 1040][from]));
            for sent in in_flight.extract_if(.., |sent| sent.to == from && sent.due <= millis) {
                session.handle_datagram(now, &sent.from, &sent.bytes);
            }
            while session.next_tick() <= now {
                session.tick(now, |_| vec![]).unwrap();
                session.drive(world).unwrap();
            }
            while let Some((&to, bytes)) = session.poll_transmit(now) {
                in_flight.push(Sent { due: millis + 30, from, to, bytes: bytes.to_vec() });
            }
        }
        let [slow, fast] = [0, 1].map(|peer| ends[peer].session.current_frame().get() as f64);
        leads.push(fast - slow);
    }
    // Nudging only in proportion to the lead would leave two frames and a half.
    let lead = leads[30_000..].iter().sum::<f64>() / 10_000.0;
    assert!(lead.abs() < 0.8, "{lead}");
    assert!(ends.iter().all(|end| end.session.stats().stalled_ticks == 0));
    assert!(ends[0].session.confirmed_frame().get() > 2400);
}
