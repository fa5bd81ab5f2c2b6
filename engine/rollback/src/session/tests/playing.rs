//! Pace, input delay and recording.

use std::time::Duration;

use super::table::*;
use crate::replay::{Ending, Finding, Replay};
use crate::{Event, PeerId, Tick};

const NOMINAL: Duration = Duration::from_millis(10);

#[test]
fn a_joiner_catches_up_to_the_others_frame_without_slowing_them() {
    for delay in [1, 6] {
        let mut table = Table::new("PO", |_, builder| builder.max_prediction(20)).after(300);
        table.delay = delay;
        table.restart(1);
        for _ in 0..300 {
            table.run(1);
            assert!(
                (0..2).all(|peer| table.peer(peer).tick_length().abs_diff(NOMINAL) < NOMINAL / 100)
            );
        }
        assert_eq!(table.peer(1).current_frame(), table.peer(0).current_frame());
        assert_eq!([0, 1].map(|peer| table.peer(peer).stats().stalled_ticks), [0, 0]);
    }
}

#[test]
fn a_joiner_that_must_wait_before_its_first_frame_is_still_connecting() {
    let mut table = Table::playing("PO");
    table.restart(1);
    table.run_until(|table| !table.members(1).is_empty());
    assert_eq!(table.ends[1].ticks.last(), Some(&Tick::Advanced));
    table.stop(0);
    table.run(40);
    assert_eq!(table.ends[1].ticks.last(), Some(&Tick::Connecting));
}

#[test]
fn a_lead_counts_only_while_its_link_works_both_ways() {
    let ahead = |letters| {
        let mut table = Table::new(letters, |_, builder| builder.max_prediction(30)).after(20);
        table.stop(1);
        table.run(4);
        table.ends[1].is_running = true;
        table.after(100)
    };
    let mut table = ahead("PP");
    table.stop(1);
    assert_eq!(table.run_until(|table| table.peer(0).tick_length() == NOMINAL), 1 + STALE);
    let mut table = ahead("PPP");
    assert!(table.peer(0).tick_length() > NOMINAL + NOMINAL / 50);
    table.run_losing(BRIDGE + 3, |sent| sent.is(0, 1));
    // What is left was taken for a difference of clocks, and fades.
    let left = table.peer(0).tick_length();
    table.run_losing(50, |sent| sent.is(0, 1));
    assert!(left < NOMINAL + NOMINAL / 200 && table.peer(0).tick_length() < left);
}

#[test]
fn the_automatic_delay_is_fitted_twice_a_second_to_the_whole_path_of_a_player() {
    // The path is 10 frames, or twice that. One is added, and 3 are left to prediction.
    for (letters, delays) in [("PP", [8, 8]), ("HP", [2, 18])] {
        let mut table =
            Table::new(letters, |_, builder| builder.input_delay(30).max_prediction(30));
        table.delay = 10;
        let mut table = table.after(200);
        for peer in 0..2 {
            table.peer(peer).set_input_delay(2).unwrap();
            table.peer(peer).set_auto_input_delay();
        }
        table.run(200);
        assert_eq!([0, 1].map(|peer| table.peer(peer).input_delay()), delays);
        assert_eq!(table.events(1), [(50, Event::InputDelayChanged { frames: delays[1] })]);
        table.peer(1).set_input_delay(120).unwrap();
        table.run(60);
        assert_eq!(table.peer(1).input_delay(), 120);
    }
}

#[test]
fn missed_ticks_can_be_given_up() {
    let mut table = Table::playing("P");
    let (now, session) = (table.now(), table.peer(0));
    session.tick(now + NOMINAL * 5, |_| vec![]).unwrap();
    assert!(session.next_tick() < now + NOMINAL * 5, "the ticks in between are still due");
    session.skip_missed_ticks(now + NOMINAL * 50);
    assert_eq!(session.next_tick(), now + NOMINAL * 50);
}

#[test]
fn only_another_peers_address_can_be_set() {
    let mut table = Table::playing("PPS");
    let session = table.peer(1);
    (0..4).for_each(|peer| session.set_address(PeerId::new(peer), 70));
    let addresses = [0, 1, 2, 3].map(|peer| session.address(PeerId::new(peer)).copied());
    assert_eq!(
        (addresses, session.local_peer()),
        ([Some(70), None, Some(70), None], PeerId::new(1))
    );
}

#[test]
fn a_replay_has_telemetry_every_300_frames_and_at_its_end() {
    for stops_telemetry_early in [false, true] {
        let mut table =
            Table::new("PP", |_, builder| builder.record_replay().setup("map", "docks"));
        let mut file = Vec::new();
        for _ in 0..700 {
            table.run(1);
            if stops_telemetry_early && table.peer(1).confirmed_frame().get() == 400 {
                table.peer(1).finish_replay_telemetry();
            }
            file.extend(table.peer(1).poll_replay().unwrap_or_default());
        }
        assert_eq!(Replay::read(&file).unwrap().ending(), &Ending::CutOff);
        let last = table.peer(1).confirmed_frame().get();
        table.peer(1).leave();
        file.extend(table.peer(1).poll_replay().unwrap());
        assert_eq!(table.peer(1).finish_replay(), None);

        let replay = Replay::read(&file).unwrap();
        assert_eq!(
            (replay.ending(), replay.header().recorded_by),
            (&Ending::Finished, PeerId::new(1))
        );
        assert_eq!(replay.verify(&mut Total::default()).unwrap().matched_frames, last);
        let frames: Vec<_> = replay.telemetry().iter().map(|it| it.frame.get()).collect();
        assert_eq!(
            frames,
            if stops_telemetry_early { vec![300, 400] } else { vec![300, 600, last] }
        );
        let link = &replay.telemetry()[0].links[0];
        assert_eq!((&link.name[..], link.rtt_ms), ("peer 0", 20.0));
    }
}

#[test]
fn a_dump_can_be_repeated_though_a_resync_has_since_restarted_the_journal() {
    let mut table = Table::new("PPP", |_, builder| builder.on_desync(crate::OnDesync::Resync));
    table.ends[2].game.wrong_at = 50;
    // Peer 1 is not heard from, so one dump comes before the resync and one after.
    table.run_losing(150, |sent| sent.is(1, 2) && sent.is_fragment() && sent.datagram.len() > 80);
    table.run(100);
    let dumps = table.events(2).into_iter().filter_map(|(_, event)| match event {
        Event::Dump { dump, .. } => Some(dump),
        _ => None,
    });
    let findings = dumps.map(|dump| {
        assert!(dump.telemetry.is_some());
        dump.replay_as_played(Total::default).unwrap().finding
    });
    assert_eq!(findings.collect::<Vec<_>>(), [Finding::NotReproduced; 2]);
}

#[test]
fn jitter_raises_the_automatic_delay() {
    let mut table = Table::new("PP", |_, builder| builder.auto_input_delay().max_prediction(30));
    for delay in [7, 13].repeat(25) {
        table.delay = delay;
        table.run(8);
    }
    assert!(table.peer(0).input_delay() > 8, "a steady path of 10 frames takes 8");
}

#[test]
fn a_players_first_frames_are_neutral_before_it_has_pressed() {
    let mut table = Table::new("HPO", |_, builder| builder.input_delay(5));
    table.run_until(|table| !table.members(1).is_empty());
    assert_eq!([0, 1].map(|peer| table.held(peer, peer)), [0, 5 + 1]);
    table.run(150);
    table.restart(2);
    table.run_until(|table| !table.members(2).is_empty());
    table.run(1);
    assert_eq!(table.held(2, 2), table.view(2).occupant(2).first_frame + 4);
}

#[test]
fn a_joiner_that_is_late_for_its_first_frame_does_not_race_past_it() {
    for head_start in 1..=8 {
        let mut table = Table::playing("PO");
        table.restart(1);
        table.run_until(|table| !table.members(1).is_empty());
        table.run(head_start);
        table.stop(1);
        table.run(60);
        table.ends[1].is_running = true;
        let last_absent = table.view(1).occupant(1).first_frame - 1;
        assert!(
            table.run_until(|table| table.peer(1).cx.simulation.timeline.current() >= last_absent)
                < 9
        );
        assert_eq!(table.peer(1).cx.simulation.timeline.current(), last_absent);
    }
}

#[test]
fn a_stalled_tick_takes_a_press_only_in_lockstep_with_no_delay() {
    type Configure = fn(usize, Builder) -> Builder;
    let cases: [(Configure, u64); 3] = [
        (|_, builder| builder.max_prediction(0).input_delay(0), 1),
        (|_, builder| builder.max_prediction(0).input_delay(1), 0),
        (|_, builder| builder.max_prediction(1).input_delay(0), 0),
    ];
    for (configure, ahead) in cases {
        let mut table = Table::new("PP", configure).after(30);
        table.stop(1);
        table.run(10);
        let simulation = &table.peer(0).cx.simulation;
        assert!(simulation.timeline.current() > 9);
        assert_eq!(simulation.presses.pressed_for(), simulation.timeline.current() + ahead);
    }
}

#[test]
fn a_healthy_match_lets_old_inputs_go() {
    let mut table = Table::playing("PP").after(3000);
    assert!(table.peer(0).cx.simulation.streams[1].log.oldest() > 2000);
}
