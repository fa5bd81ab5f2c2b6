//! Timelines, windows, `recovers_within` and `known_failure`.

use crate::game::*;

const OUTAGE: &str = "duration: 9s\ninputs: mash\nnetwork: {ping: 100ms}\n\
                      events: [{at: 3s, for: 1s, network: {loss: 100%}}]";

fn missed(base: &str, expect: &str) -> Vec<String> {
    violations(&run(&format!("{base}\nexpect: {{{expect}}}")))
}

#[test]
fn a_timeline_adds_up_to_the_report_and_shows_when_things_happened() {
    let run = run_with_dumps(&OUTAGE.replace("9s", "9.05s"));
    for (track, peer) in run.timeline.tracks.iter().zip(&run.report.peers) {
        let sum = |of: fn(&lagstorm_chaos::Sample) -> u32| {
            u64::from(track.samples.iter().map(of).sum::<u32>())
        };
        let link = run.report.links.iter().find(|link| link.from == peer.name).unwrap();
        assert_eq!([link.packets, link.lost], [sum(|it| it.packets), sum(|it| it.lost)]);
        assert_eq!(
            [peer.ticks, peer.stalled_ticks],
            [sum(|it| it.ticks), sum(|it| it.stalled_ticks)]
        );
        assert_eq!(peer.rollbacks, sum(|it| it.rollbacks));
        for (step, sample) in track.samples.iter().enumerate().skip(2) {
            let is_out = (3_000_000..4_000_000).contains(&run.timeline.span_micros(step)[0]);
            assert_eq!(sample.delay_ms(), (!is_out).then_some(50.0), "step {step}");
        }
    }
    let [mark] = &run.timeline.marks[..] else { panic!("there is one event") };
    assert_eq!((mark.at_micros, &*mark.label), (3_000_000, "network: {loss: 100%}"));
}

#[test]
fn a_window_judges_only_its_own_time() {
    let calm = "max_stall: 0%, max_stall_duration: 0, max_rollback: 3, min_frames: 115, max_bandwidth: 32kbit";
    let around = format!("during: [{{from: 1s, to: 3s, {calm}}}, {{from: 7s, {calm}}}]");
    assert_eq!(missed(OUTAGE, &around), [""; 0]);
    for (key, words) in [
        ("max_stall: 30%", "stalled on "),
        ("max_stall_duration: 800ms", "stalled for 9"),
        ("max_rollback: 3", "rolled back 8 frames"),
        ("min_frames: 115", "frames, expected at least 115"),
        ("max_bandwidth: 10kbit", "kbit a second"),
    ] {
        let found = missed(OUTAGE, &format!("during: [{{from: 3s, to: 5s, {key}}}]"));
        let [only] = &found[..] else { panic!("{key}: {found:?}") };
        assert!(
            only.starts_with("expect.during: from 3s to 5s, p") && only.contains(words),
            "{only}"
        );
    }
    let part = missed(OUTAGE, "during: [{from: 3.5s, to: 3.75s, max_stall_duration: 0}]");
    assert!(part[0].contains("stalled for 250ms"), "{part:?}");
}

#[test]
fn recovery_is_timed_from_the_end_of_each_fault() {
    assert_eq!(missed(OUTAGE, "recovers_within: 200ms"), [""; 0]);
    let slow = missed(OUTAGE, "recovers_within: 20ms");
    assert!(slow[0].starts_with("expect.recovers_within: after the fault until 4s, p"), "{slow:?}");

    // The others wait out the timeout.
    let crash =
        "duration: 9s\npeers: 3\nsession: {disconnect_timeout: 2s}\nevents: [{at: 1s, crash: p3}]";
    assert_eq!(missed(crash, "recovers_within: 2.5s"), [""; 0]);
    assert!(missed(crash, "recovers_within: 1.5s")[0].contains(" took 2."));

    // A slow process has gaps and no stalls of its own, and never gets better.
    let slow = "duration: 6s\nevents: [{at: 1s, slow: {peer: p2, tick_rate: 2}}]";
    assert!(missed(slow, "recovers_within: 2s")[0].contains("had not recovered by 6s"));

    let second = OUTAGE.replace("}}]", "}}, {at: 6s, network: {ping: 900ms}}]");
    assert!(missed(&second, "recovers_within: 500ms")[0].contains("until 6s"));
}

#[test]
fn those_that_play_on_apart_have_not_recovered() {
    let cut = "duration: 12s\nsession: {disconnect_timeout: 2s}\npeers: 3\nevents:\n\
               - {at: 1s, for: 4s, cut: {peer: p3}}";
    assert!(missed(cut, "recovers_within: 1s")[0].contains(" plays on without p"));
    assert_eq!(missed(cut, "recovers_within: 1s, disconnected: [p1, p2, p3]"), [""; 0]);
    let back = format!("{cut}\n- {{at: 5s, crash: p3}}\n- {{at: 6s, restart: p3}}");
    assert_eq!(missed(&back, "recovers_within: 3s"), [""; 0]);
}

#[test]
fn a_known_failure_passes_only_while_it_fails() {
    let failing = run(&format!("{OUTAGE}\nknown_failure: NET-7\nexpect: {{max_stall: 0%}}"));
    assert!(failing.passed && failing.known_failure.as_deref() == Some("NET-7"));
    assert_eq!(failing.violations[0].kind, "expect.max_stall");
    let fixed = violations(&run(&format!("{OUTAGE}\nknown_failure: NET-7")));
    assert!(fixed[0].starts_with("unexpected-pass: it is a known failure (NET-7), but passed;"));
    for misspelt in ["path: mxi, at_least: 0", "path: /, not_equals: {mxi: 0}"] {
        let found =
            missed(&format!("{OUTAGE}\nknown_failure: NET-7"), &format!("state: [{{{misspelt}}}]"));
        assert!(found[0].ends_with("did you mean `mix`?"), "{found:?}");
    }
}

#[test]
fn a_missed_window_is_shrunk_and_kept() {
    let noise = ", {at: 1s, junk: p1}, {at: 7s, rebind: p2}]\npeers: 3\n";
    let yaml = OUTAGE.replace(
        "}}]",
        &format!("}}}}{noise}expect: {{during: [{{from: 3s, to: 5s, max_stall: 9%}}]}}"),
    );
    let shrunk = lagstorm_chaos::shrink::shrink(&catalog(), &scenario(&yaml), &|_| false).unwrap();
    let smaller = scenario(&shrunk.yaml);
    assert!(smaller.peers.len() == 2 && smaller.events.len() <= 1, "{}", shrunk.yaml);
    assert_eq!(run(&shrunk.yaml).violations[0].kind, "expect.during");
}
