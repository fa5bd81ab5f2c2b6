//! Peers, links and events do what the scenario says.

use std::num::NonZeroUsize;

use lagstorm_chaos::{RunReport, Shard, run_campaign};
use lagstorm_scenario::Situation;

use crate::game::*;

#[track_caller]
fn assert_near(measured: u64, expected: u64, tolerance: u64) {
    assert!(measured.abs_diff(expected) <= tolerance, "{measured} is not near {expected}");
}

#[test]
fn a_run_ends_on_one_frame_and_checksum_past_its_duration() {
    let report = passing("{peers: 3, duration: 5s, network: {ping: 200ms, loss: 10%}}");
    let first = &report.peers[0];
    assert!(first.final_checksum.is_some());
    for peer in &report.peers {
        assert_eq!(
            (peer.final_frame, &peer.final_checksum),
            (first.final_frame, &first.final_checksum)
        );
        assert!(peer.final_frame > peer.confirmed_frame + 3);
    }
}

#[test]
fn each_direction_has_its_own_settings() {
    let report = passing(
        "network: {ping: 100ms}\nlinks: [{from: p2, to: p1, delay: 20ms, loss_pattern: '...x'}]",
    );
    let (out, back) = (&report.links[0], &report.links[1]);
    assert_eq!(
        (&out.from[..], out.lost, out.delay_ms.min.unwrap(), out.delay_ms.max.unwrap()),
        ("p1", 0, 50.0, 50.0)
    );
    assert_eq!((back.lost, back.delay_ms.mean.unwrap()), (back.packets / 4, 20.0));
    assert_near(out.packets, 1800, 10);
}

#[test]
fn duplicates_and_corruption_reach_the_engine_and_are_refused() {
    let report = passing("links: [{to: p2, duplicate: 10%}, {to: p1, corrupt: 10%}]");
    assert_near(report.peers[1].rejected_packets.replayed, report.links[0].duplicated, 2);
    let rejected = report.peers[0].rejected_packets;
    assert_near(
        rejected.unauthentic + rejected.malformed + rejected.foreign,
        report.links[1].corrupted,
        2,
    );
    assert_near(report.links[1].corrupted, 180, 40);
}

#[test]
fn overlapping_events_are_undone_independently() {
    // A step of over a tick, with this loss, could pass for a full path.
    let report = passing(
        "duration: 10s
events:
  - {at: 1s, for: 4s, network: {delay: 5ms, loss_pattern: '.x'}}
  - {at: 3s, for: 4s, from: p1, network: {delay: 15ms}}",
    );
    let (out, back) = (&report.links[0], &report.links[1]);
    assert_near(out.lost, 120, 2);
    // 60 packets arrive at 5 ms, then 60 and 120 at 15 ms, of 480.
    assert_near((out.delay_ms.mean.unwrap() * 20.0) as u64, 125, 3);
    assert_near((back.delay_ms.mean.unwrap() * 20.0) as u64, 25, 2);
}

#[test]
fn a_cut_takes_only_its_links_and_only_for_its_time() {
    let lost = |action: &str| {
        let report =
            passing(&format!("peers: 3\nduration: 5s\nevents: [{{at: 1s, for: 1s, {action}}}]"));
        report.links.iter().map(|link| (link.lost + 5) / 60).collect::<Vec<_>>()
    };
    assert_eq!(lost("cut: {from: p1, to: p3}"), [0, 1, 0, 0, 0, 0]);
    assert_eq!(lost("cut: {between: [p1, p3]}"), [0, 1, 0, 0, 1, 0]);
    assert_eq!(lost("partition: [[p1, p2], [p3]]"), [0, 1, 0, 1, 1, 1]);
}

#[test]
fn a_late_start_delays_the_match_without_a_stall_or_a_timeout() {
    let report = passing("{duration: 20s, peers: [p1, {start: 10s}], network: {ping: 160ms}}");
    for peer in &report.peers {
        assert_near(peer.confirmed_frame, 575, 15);
        assert_eq!((peer.stalled_ticks, peer.dropped.len()), (0, 0));
    }
}

#[test]
fn drifting_clocks_meet_in_the_middle_without_stalling() {
    let report =
        passing("{duration: 100s, peers: [{clock_drift: 4%}, p2], network: {ping: 100ms}}");
    for peer in &report.peers {
        assert_near(peer.confirmed_frame, 6100, 20);
        assert_eq!(peer.stalled_ticks, 0);
    }
}

#[test]
fn time_lost_to_a_freeze_is_not_made_up() {
    for (freeze_ms, frames) in [(700, 560), (3000, 420)] {
        let report = passing(&format!(
            "duration: 10s\nevents: [{{at: 2s, for: {freeze_ms}ms, freeze: p2}}]"
        ));
        assert_near(report.peers[0].confirmed_frame, frames + 5, 10);
        assert_near(report.links[1].packets, 600 - freeze_ms * 60 / 1000, 10);
        assert_near(report.peers[0].max_stall_ms as u64, freeze_ms - 160, 40);
    }
}

#[test]
fn a_frozen_peers_socket_buffer_fills() {
    let report =
        passing("session: {disconnect_timeout: 20s}\nevents: [{at: 2s, for: 10s, freeze: p2}]");
    // A link that is silent for a second is also dialled, at last twice a second.
    assert_near(report.peers[1].overflowed_packets, 600 + 22 - 256, 5);
    assert!(report.has_reached(Situation::SocketBufferFull));
}

#[test]
fn a_slow_peer_wakes_seldom_but_runs_every_tick() {
    let report =
        passing("duration: 20s\nevents: [{at: 5s, for: 10s, slow: {peer: p2, tick_rate: 10}}]");
    assert_near(report.links[1].packets, 600 + 100, 10);
    assert_near(report.peers[1].confirmed_frame, 1195, 10);
    assert!(report.has_reached(Situation::CatchUp));
}

#[test]
fn a_corruption_is_traced_to_its_frame_peer_and_a_field_that_lasts() {
    let run = run_with_dumps(
        "{peers: 3, duration: 5s, network: {ping: 200ms}, events: [{at: 2s, corrupt_state: p2}],
          expect: {desync: true}}",
    );
    assert_eq!(run.report.violations, []);
    let [desync] = &run.report.desyncs[..] else { panic!("{:?}", run.report.desyncs) };
    assert_eq!(
        (&desync.peers[..], &desync.fields[..]),
        (&["p2".to_owned()][..], &["/mix".to_owned()][..])
    );
    let before = passing("{peers: 3, duration: 2s, network: {ping: 200ms}}");
    assert_eq!(desync.frame, before.peers[1].ticks + 1);
    assert_eq!(
        (run.dumps[0][0].frame.get(), &run.dumps[0][0].peers[0].name[..]),
        (desync.frame, "p2")
    );
    let checksums: Vec<_> = run.report.peers.iter().map(|peer| &peer.final_checksum).collect();
    assert!(checksums[0] == checksums[2] && checksums[0] != checksums[1]);
}

#[test]
fn a_desync_raised_long_after_the_other_side_moved_on_is_not_called_false() {
    // p1's differing checksum takes 30 s to reach p2, while p1 drops it and plays on alone.
    let report = passing(
        "duration: 40s
session: {disconnect_timeout: 1s}
network: {ping: 200ms}
events:
  - {at: 2100ms, corrupt_state: p1}
  - {at: 3s, for: 35s, cut: {between: [p1, p2]}}
  - {at: 2s, for: 1s, from: p1, network: {reorder: {rate: 100%, by: 30s}}}
peers: [p1, {session: {disconnect_timeout: 60s, max_prediction: 30}}]
expect: {desync: true, disconnected: [p1, p2]}",
    );
    assert!(report.peers[0].confirmed_frame > 2000);
}

#[test]
fn the_fingerprint_follows_the_seed_and_the_packets_but_not_the_name() {
    let fingerprint = |more: &str| passing(&format!("duration: 2s\n{more}")).fingerprint;
    assert_eq!(fingerprint("name: a"), fingerprint("name: b"));
    assert_ne!(fingerprint("seed: 0"), fingerprint("seed: 1"));
    assert_ne!(fingerprint("network: {delay: 1ms}"), fingerprint("network: {delay: 1001us}"));
}

#[test]
fn a_fault_on_one_link_leaves_the_other_links_fates_alone() {
    let lost = |more: &str| {
        let report = passing(&format!("peers: 3\nduration: 10s\nnetwork: {{loss: 20%}}\n{more}"));
        report.links[0].lost
    };
    assert_near(lost(""), lost("links: [{from: p3, duplicate: 50%, loss: 0}]"), 2);
}

#[test]
fn a_panic_fails_its_own_run_alone_and_jobs_change_nothing() {
    let scenarios = [scenario("{duration: 2s, seeds: 12, game_options: {panics: sometimes}}")];
    let campaign = |jobs| {
        let jobs = NonZeroUsize::new(jobs).unwrap();
        run_campaign(&catalog(), &scenarios, Shard::WHOLE, jobs, |_| {}, |_, run| Ok(run.report))
            .unwrap()
    };
    let report = campaign(1);
    assert_eq!(report, campaign(4));
    assert!(report.iter().map(|run| run.seed).eq(0..12));
    let (passed, failed): (Vec<&RunReport>, Vec<_>) = report.iter().partition(|run| run.passed);
    assert!(!passed.is_empty() && !failed.is_empty());
    for run in failed {
        let [violation] = &violations(run)[..] else { panic!("{run:?}") };
        assert!(
            violation.contains("at frame 40 panicked: the boss has no health bar (at "),
            "{violation}"
        );
    }
}

#[test]
fn a_run_that_a_panic_ends_keeps_its_sessions_figures() {
    let keys = "{seeds: 12, inputs: mash, network: {ping: 150ms}, duration: 2s, game_options: {panics: sometimes}}";
    let (scenarios, jobs) = ([scenario(keys)], NonZeroUsize::MIN);
    let campaign =
        run_campaign(&catalog(), &scenarios, Shard::WHOLE, jobs, |_| {}, |_, run| Ok(run.report));
    let report = campaign.unwrap().into_iter().find(|run| !run.passed).unwrap();
    assert!(violations(&report)[0].contains("at frame 40 panicked"));
    assert!(
        report.peers.iter().all(|peer| peer.rollbacks > 0 && peer.mispredictions >= peer.rollbacks)
    );
}

#[test]
fn sixty_four_players_stay_in_step() {
    let report = passing("{peers: 64, duration: 1s, network: {ping: 80ms, loss: 2%}}");
    assert!(report.peers.iter().all(|peer| peer.confirmed_frame > 10));
    assert_eq!(report.links.len(), 64 * 63);
}

#[test]
fn even_a_short_freeze_is_not_made_up() {
    let report = passing(
        "duration: 10s
session: {max_prediction: 120}
events: [{at: 2s, for: 900ms, freeze: p1}, {at: 2s, for: 900ms, freeze: p2}]",
    );
    assert_near(report.peers[0].confirmed_frame, 598 - 54, 2);
}

#[test]
fn a_peer_frozen_at_the_end_wakes_unless_it_has_been_dropped() {
    let hung =
        passing("events: [{at: 10s, freeze: p2}]\nexpect: {disconnected: [p2], playing: [p1]}");
    assert_eq!((hung.peers[1].final_frame, &hung.peers[1].final_checksum), (0, &None));
    passing("events: [{at: 28s, freeze: p2}]\nexpect: {disconnected: [], playing: [p1, p2]}");
}

#[test]
fn evidence_outlasts_a_link_too_narrow_to_carry_it() {
    // Inputs fit this MTU and the list of checksums does not, for more frames than are kept.
    let report = passing(
        "network: {ping: 200ms}
events: [{at: 2s, network: {mtu: 100}}, {at: 3s, corrupt_state: p1}]
expect: {desync: true, min_frames: 1700}",
    );
    assert_eq!(report.desyncs[0].fields, ["/mix"]);
}

#[test]
fn progress_adds_up_to_the_time_simulated() {
    let total = std::sync::Mutex::new(std::time::Duration::ZERO);
    let scenarios = [scenario("{duration: 2500ms, seeds: 3}")];
    let progress = |time| *total.lock().unwrap() += time;
    run_campaign(&catalog(), &scenarios, Shard::WHOLE, NonZeroUsize::MIN, progress, |_, run| {
        Ok(run.report)
    })
    .unwrap();
    assert_eq!(total.lock().unwrap().as_millis(), 7500);
}

/// The format cannot depend on the engine, so it states the engine's limits again.
#[test]
fn the_formats_limits_are_the_engines() {
    use lagstorm_rollback::*;
    let reads = |yaml: String| {
        lagstorm_scenario::Scenario::parse("a".as_ref(), yaml.as_bytes(), catalog().games()).is_ok()
    };
    for (key, limit) in [
        ("peers:", MAX_PLAYERS as u32),
        ("tick_rate:", MAX_TICK_RATE),
        ("session:\n  input_delay:", MAX_INPUT_DELAY),
        ("session:\n  max_prediction:", MAX_PREDICTION),
        ("session:\n  save_interval:", MAX_SAVE_INTERVAL),
        ("session:\n  spectator_delay:", MAX_SPECTATOR_DELAY),
    ] {
        assert!(reads(format!("{key} {limit}")) && !reads(format!("{key} {}", limit + 1)), "{key}");
    }
    let watched = |count| format!("peers: [p1{}]", ", {role: spectator}".repeat(count));
    assert!(reads(watched(MAX_SPECTATORS)) && !reads(watched(MAX_SPECTATORS + 1)));
}
