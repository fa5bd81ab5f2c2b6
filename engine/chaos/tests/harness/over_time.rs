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
    let calm = "max_stall: 0%, max_stall_duration: 0, max_rollback: 3, min_frames: 115, max_bandwidth: 37kbit";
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
fn a_known_failure_is_excused_only_while_it_fails() {
    let failing = run(&format!("{OUTAGE}\nknown_failure: NET-7\nexpect: {{max_stall: 0%}}"));
    assert!(
        failing.excused && !failing.passed && failing.known_failure.as_deref() == Some("NET-7")
    );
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

#[test]
fn a_known_failure_excuses_only_its_own_kinds() {
    let kinds = |known: &str, expect: &str| {
        let report = run(&format!("{OUTAGE}\nknown_failure: {known}\nexpect: {{{expect}}}"));
        let kinds: Vec<&str> = report.violations.iter().map(|it| &*it.kind).collect();
        (report.excused, kinds.join(" "))
    };
    let (two, both) = ("max_rollback: 0, max_stall: 0%", "expect.max_rollback expect.max_stall");
    let listing = |kinds: &str| format!("{{ticket: NET-7, fails: [{kinds}]}}");
    assert_eq!(kinds("NET-7", two), (false, format!("{both} unexpected-failure")));
    assert_eq!(
        kinds(&listing("expect.max_stall, expect.max_rollback, desync"), two),
        (true, both.into())
    );
    assert_eq!(
        kinds(&listing("expect.max_rollback"), two),
        (false, "expect.max_stall expect.max_rollback unexpected-failure".into())
    );
    assert_eq!(
        kinds("NET-7", "reached: [drop]"),
        (false, "expect.reached unexpected-failure".into())
    );
}

#[test]
fn a_fault_is_judged_or_covered_by_a_later_one_that_is() {
    let with = |second: &str| OUTAGE.replace("}}]", &format!("}}}}, {second}]"));
    assert_eq!(missed(&with("{at: 4.5s, for: 1s, junk: p1}"), "recovers_within: 1s"), [""; 0]);
    assert_eq!(
        missed(&with("{at: 7s, for: 1s, junk: p1}"), "recovers_within: 1s"),
        ["expect.recovers_within: recovery from the event at 7s cannot be judged: that takes 2s \
          after 8s, and `duration` is 9s"]
    );
}

#[test]
fn a_window_in_which_nothing_happens_meets_no_limit() {
    let late = "duration: 4s\npeers: [{start: 2s}, {start: 2s}]";
    for limit in [
        "max_stall: 0%",
        "max_stall_duration: 1s",
        "max_rollback: 8",
        "max_input_delay: 9",
        "max_bandwidth: 1Mbit",
    ] {
        let found = missed(late, &format!("during: [{{to: 1s, {limit}}}]"));
        assert!(found.len() == 1 && found[0].ends_with("to be judged by"), "{limit}: {found:?}");
        assert_eq!(missed(late, &format!("during: [{{from: 3s, {limit}}}]")), [""; 0]);
    }
}

#[test]
fn a_window_counts_the_frames_of_whoever_runs_at_its_end() {
    let base = "duration: 6s\npeers: [p1, p2, {name: p3, open: true, start: 3s}]";
    assert_eq!(missed(base, "during: [{from: 1s, to: 3s, min_frames: 110}]"), [""; 0]);
    let found = missed(base, "during: [{from: 1s, to: 3.01s, min_frames: 110}]");
    assert!(found[0].ends_with("p3 confirmed 0 frames, expected at least 110"), "{found:?}");
}

#[test]
fn the_input_delay_is_judged_as_it_starts_is_set_and_is_chosen() {
    let set = "duration: 4s\nevents: [{at: 1s, for: 1s, session: {peer: p2, input_delay: 6}}]";
    let around = "during: [{to: 1s, max_input_delay: 2}, {from: 2s, max_input_delay: 2}]";
    assert_eq!(missed(set, &format!("max_input_delay: 6, {around}")), [""; 0]);
    assert_eq!(
        missed(set, "max_input_delay: 5"),
        ["expect.max_input_delay: p2 had an input delay of 6 frames, expected at most 5"]
    );
    assert!(missed(set, "during: [{to: 1s, max_input_delay: 1}]")[0].contains("delay of 2 frames"));
    let auto = "duration: 15s\nsession: {input_delay: auto}\nnetwork: {ping: 300ms}";
    let chosen = passing(auto).peers.iter().filter_map(|peer| peer.max_input_delay).max().unwrap();
    assert!(chosen > 2, "{chosen}");
    assert_eq!(missed(auto, &format!("max_input_delay: {chosen}")), [""; 0]);
    assert_eq!(missed(auto, &format!("max_input_delay: {}", chosen - 1)).len(), 1);
}
