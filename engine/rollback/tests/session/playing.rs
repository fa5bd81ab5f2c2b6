use std::time::Duration;

use lagstorm_rollback::*;
use proptest::prelude::*;

use crate::rig::*;

proptest! {
    #[test]
    fn confirmed_frames_equal_the_reference_whatever_befalls_each_packet(
        settings in prop::collection::vec((0_u32..5, 0_u32..12, 0..3), 2..5),
        fates in prop::collection::vec(prop::option::weighted(0.7, 1_u64..25), 1..400),
    ) {
        let mut rig = Rig::new(settings.len(), |peer, builder| {
            let (delay, window, predictor) = settings[peer];
            let builder =
                builder.input_delay(delay).max_prediction(window).disconnect_timeout(Duration::MAX);
            match predictor {
                0 => builder.predictor(Neutral::default),
                1 => builder.predictor(Markov::default),
                _ => builder,
            }
        });
        rig.press = |peer, n| vec![1; (n + peer) / 3 % 3];
        let mut fates = fates.into_iter().cycle();
        rig.play_with(300, |_, _| fates.next().unwrap());
        let simulated = rig.ends.iter().map(|end| end.session.current_frame()).max().unwrap();
        rig.play(80, 1);

        let delays: Vec<usize> = settings.iter().map(|s| s.0 as usize).collect();
        rig.assert_in_step(simulated.get() + 1, &delays);
        for (end, (_, window, _)) in rig.ends.iter().zip(settings) {
            prop_assert!(end.session.stats().max_rollback <= window.into());
        }
    }
}

#[test]
fn a_match_sends_one_small_datagram_a_tick_to_each_peer() {
    let mut rig = Rig::plain(3);
    rig.press = |_, n| vec![(n / 8) as u8];
    rig.play(60, 4);
    let mut sizes = Vec::new();
    rig.play_tapped(100, |sent| {
        sizes.push(sent.bytes.len());
        Some(4)
    });
    assert_eq!(sizes.len(), 100 * 3 * 2);
    // Ten times a second, a header has 5 more bytes for congestion control.
    assert!(sizes.iter().all(|&size| size <= 36 + 5), "{sizes:?}");
    assert!(sizes.iter().filter(|&&size| size > 36).count() <= 17 * 3 * 2, "{sizes:?}");
}

#[test]
fn the_window_stops_the_match_and_a_stalled_tick_takes_no_press() {
    let mut rig = Rig::new(2, |_, builder| builder.max_prediction(5));
    rig.play(30, 1);
    rig.play_with(30, |_, _| None);
    let End { session, presses, ticks, .. } = &rig.ends[0];
    assert_eq!(session.current_frame().get(), session.confirmed_frame().get() + 5);
    assert_eq!(presses.len() as u64, session.current_frame().get());
    let stalled = ticks.iter().filter(|&&tick| tick == Tick::Stalled).count();
    assert_eq!(session.stats().stalled_ticks, stalled as u64);
    assert!(stalled > 20);
}

#[test]
fn lockstep_never_rolls_back_even_with_no_input_delay() {
    for (delay, frames) in [(0, 40), (4, 180)] {
        let mut rig = Rig::new(2, |_, builder| builder.max_prediction(0).input_delay(delay));
        rig.play(200, 3);
        rig.assert_in_step(frames, &[delay as usize]);
        assert_eq!(rig.ends[0].session.stats().rollbacks, 0);
    }
}

#[test]
fn link_estimates_follow_the_link() {
    let mut rig = Rig::new(2, |_, builder| builder.max_prediction(20));
    let mut sent = 0;
    rig.play_with(2000, |from, _| {
        sent += u32::from(from == 1);
        (from == 0 || sent % 5 != 0).then_some(3)
    });
    let stats = |rig: &Rig| rig.ends[0].session.link_stats(PeerId::new(1)).unwrap();
    let steady = stats(&rig);
    assert!(steady.rtt.unwrap().abs_diff(Duration::from_millis(100)) < Duration::from_millis(1));
    assert!((steady.loss - 0.2).abs() < 0.01 && steady.jitter < Duration::from_millis(1));

    let mut delays = [3, 3, 3, 3, 3, 3, 7, 7, 7, 7, 7, 7].into_iter().cycle();
    rig.play_with(200, |from, _| if from == 0 { delays.next() } else { Some(3) });
    assert!(stats(&rig).jitter > Duration::from_millis(10), "{:?}", stats(&rig));
    assert_eq!(rig.ends[0].session.link_stats(PeerId::new(0)), None);
    assert_eq!(rig.ends[0].session.link_stats(PeerId::new(2)), None);
}

#[test]
fn the_peer_that_is_ahead_gets_longer_ticks_and_the_other_shorter() {
    let mut rig = Rig::plain(2);
    rig.play(100, 2);
    let nominal = rig.ends[0].session.tick_length();
    assert_eq!(nominal, Duration::from_secs(1) / 60);
    for _ in 0..4 {
        let (now, End { session, world, .. }) = (rig.now(), &mut rig.ends[0]);
        session.tick(now, |_| vec![]).unwrap();
        session.drive(world).unwrap();
    }
    rig.play(100, 2);
    let percent =
        |peer: usize| rig.ends[peer].session.tick_length().div_duration_f64(nominal) * 100.0;
    assert!((103.0..104.0).contains(&percent(0)), "{}", percent(0));
    assert!((96.0..97.0).contains(&percent(1)), "{}", percent(1));
    assert_eq!(rig.ends[0].session.stats().stalled_ticks, 0);
}

#[test]
fn a_silent_peer_is_dropped_after_the_timeout_and_told_so() {
    let mut rig = Rig::new(2, |_, builder| builder.disconnect_timeout(Duration::from_secs(1)));
    rig.play(30, 1);
    let one_way = |from, _| (from == 0).then_some(1);
    rig.play_with(60, one_way);
    assert_eq!(drops(rig.events(0)), []);
    rig.play_with(60, one_way);
    assert_eq!(drops(rig.events(0)), [(1, DropCause::TimedOut)]);
    assert_eq!(drops(rig.events(1)), [(0, DropCause::DroppedUs)]);
    let (inputs, _) = rig.ends[0].world.confirmed.last().unwrap();
    assert_eq!(inputs[1], PlayerInput::new(vec![], InputStatus::Absent));
    assert!(rig.confirmed(0) > 80 && rig.confirmed(1) > 80);
}

#[test]
fn nobody_starts_or_times_out_until_every_peer_is_there() {
    let mut rig = Rig::plain(3);
    rig.play_with(600, |from, to| (from != 2 && to != 2).then_some(1));
    assert!(rig.ends.iter().flat_map(|end| &end.ticks).all(|&tick| tick == Tick::Connecting));
    rig.play(60, 1);
    rig.assert_in_step(40, &[2]);
}

#[test]
fn lockstep_starts_for_all_once_it_has_started_for_one() {
    for rounds_connected in 2..6 {
        let mut rig = Rig::new(3, |_, builder| builder.max_prediction(0).input_delay(0));
        rig.play(rounds_connected, 1);
        rig.play_with(2, |from, to| ((from, to) != (2, 1)).then_some(1));
        rig.play_with(900, |from, to| (from != 2 && to != 2).then_some(1));
        let has_started = rig.ends[0].ticks.last() != Some(&Tick::Connecting);
        assert_eq!([rig.confirmed(0) > 100, rig.confirmed(1) > 100], [has_started; 2]);
    }
}

#[test]
fn periodic_loss_cannot_keep_time_with_a_backlog() {
    for period in 2..10 {
        for phase in 0..period {
            let mut rig = Rig::plain(2);
            rig.press = |peer, n| vec![(n + peer) as u8; 400];
            rig.play(30, 1);
            rig.play_with(20, |_, _| None);
            let mut sent = [0; 2];
            rig.play_with(200, |from, _| {
                sent[from] += 1;
                (sent[from] % period != phase).then_some(1)
            });
            rig.assert_in_step(80, &[2]);
        }
    }
}
