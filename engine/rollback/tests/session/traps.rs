//! Mistakes that rollback libraries have made. `docs/testing.md` lists them by number.

use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

fn patient(builder: Builder) -> Builder {
    builder.disconnect_timeout(Duration::from_secs(3600))
}

#[test]
fn trap_3_a_mesh_that_has_stalled_keeps_talking() {
    let mut rig = Rig::plain(4);
    rig.play(30, 2);
    rig.play_with(60, |_, _| None);
    assert!(rig.ends.iter().all(|end| end.ticks.last() == Some(&Tick::Stalled)));
    let (stalled_at, mut sent) = (rig.confirmed(0), 0);
    rig.play_tapped(10, |datagram| {
        sent += u32::from(!datagram.is_hello());
        None
    });
    assert_eq!(sent, 10 * 4 * 3);
    rig.play(60, 2);
    rig.assert_in_step(stalled_at + 50, &[2]);
}

#[test]
fn trap_4_lost_acks_never_leave_the_sender_without_a_base() {
    let mut rig = Rig::new(2, |_, builder| patient(builder).max_prediction(120));
    rig.play(30, 1);
    // Peer 1 gets every input, but for longer than any ring peer 0 never learns that it did.
    rig.play_with(2000, |from, _| (from == 0).then_some(1));
    let stalled_at = rig.confirmed(0);
    rig.play(100, 1);
    rig.assert_in_step(stalled_at + 200, &[2]);
}

#[test]
fn trap_6_a_wrong_guess_early_in_a_batch_is_found_though_the_newest_is_right() {
    let mut rig = Rig::new(2, |_, builder| builder.input_delay(0));
    rig.press = |peer, n| if (peer, n) == (1, 40) { vec![9] } else { vec![] };
    while rig.ends[1].presses.len() < 39 {
        rig.play(1, 1);
    }
    rig.play_with(5, |_, _| None);
    assert_eq!(rig.ends[0].session.stats().rollbacks, 0);
    rig.play(20, 1);
    let stats = rig.ends[0].session.stats();
    assert_eq!((stats.rollbacks, stats.mispredictions), (1, 1));
    assert!(stats.max_rollback >= 4, "{stats:?}");
    rig.assert_in_step(60, &[0]);
}

#[test]
fn trap_7_the_widest_burst_fits_the_rings_and_the_datagrams() {
    fn input<const BYTES: usize>(peer: usize, n: usize) -> Vec<u8> {
        (0..BYTES).map(|byte| (n * 31 + byte + peer) as u8).collect()
    }
    // Large inputs make a shorter backlog, as a tick carries only so many past the last ack.
    for (press, least_backlog) in [(input::<8> as fn(_, _) -> _, 470), (input::<500>, 250)] {
        let mut rig = Rig::new(2, |_, b| patient(b).max_prediction(120).input_delay(120));
        rig.press = press;
        rig.play(200, 1);
        rig.play_with(700, |from, _| (from == 0).then_some(1));
        let stalled_at = rig.confirmed(0);
        let backlog = rig.ends[1].presses.len() as u64 + 120 - stalled_at;
        assert!(backlog > least_backlog, "{backlog}");
        rig.play(100, 1);
        assert!((1100..=MAX_DATAGRAM_BYTES).contains(&rig.largest_datagram));
        rig.assert_in_step(stalled_at + 90, &[120]);
    }
}

#[test]
fn trap_8_a_full_window_keeps_its_pending_rollback() {
    let mut rig = Rig::plain(3);
    rig.play(30, 1);
    rig.play_with(20, |from, to| (from != 2 && to != 0).then_some(1));
    // Peer 1's inputs prove guesses wrong while peer 2's silence keeps the window full.
    let before = rig.ends[0].session.stats().rollbacks;
    rig.play_with(3, |from, _| (from != 2).then_some(1));
    assert!(rig.ends[0].ticks.ends_with(&[Tick::Stalled; 3]));
    assert_eq!(rig.ends[0].session.stats().rollbacks, before + 1);
    rig.play(40, 1);
    rig.assert_in_step(60, &[2]);
}

#[test]
fn trap_9_a_state_that_is_about_to_be_rolled_back_is_not_summed() {
    let mut rig = Rig::new(2, |_, builder| builder.input_delay(0));
    rig.play(500, 6);
    assert!(rig.ends[0].session.stats().rollbacks > 450);
    rig.assert_in_step(450, &[0]);
}

#[test]
fn trap_9_inputs_that_arrive_between_requests_are_not_confirmed_early() {
    let mut rig = Rig::new(2, |_, builder| builder.input_delay(0));
    rig.play(40, 5);
    let (now, End { session, world, presses, .. }) = (rig.now(), &mut rig.ends[0]);
    presses.push(vec![]);
    session.tick(now, |_| vec![]).unwrap();
    for sent in rig.in_flight.extract_if(.., |sent| sent.to == 0) {
        session.handle_datagram(now, &sent.from, &sent.bytes);
        if let Some(request) = session.poll_request().unwrap() {
            request.apply(world);
        }
    }
    session.drive(world).unwrap();
    rig.play(40, 5);
    rig.assert_in_step(50, &[0]);
}

#[test]
fn trap_9_a_desync_waits_however_long_events_go_unread() {
    let mut rig = Rig::plain(8);
    rig.ends[0].world.meddle = Some(|frame, state| state.hp += u32::from(frame == 20));
    rig.play(3000, 2);
    let dumps = rig.dumps(0);
    assert_eq!(dumps.len(), 7);
    assert!(dumps.iter().all(|dump| dump.frame.get() == 20 && dump.fields().eq(["/hp"])));
}

#[test]
fn trap_12_a_match_outlasts_its_16_bit_frame_and_sequence_numbers() {
    let mut rig = Rig::plain(2);
    let mut sent = 0_u64;
    rig.play_with(140_000, |_, _| {
        sent += 1;
        (!sent.is_multiple_of(11)).then_some(2 + sent % 3)
    });
    rig.assert_in_step(139_000, &[2]);
    assert_eq!(rig.ends[0].session.stats().rejected, RejectedPackets::default());
    // Each peer's inputs are kept for up to 768 frames, at about 10 bytes each.
    assert!(rig.ends[0].session.stats().buffered_bytes < 20_000);
}
