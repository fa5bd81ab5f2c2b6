//! What can be seen to have no effect without a run; and how long a run with a trace is.

#![allow(clippy::unwrap_used)]

use lagstorm_scenario::{GameInfo, Scenario};

/// Beside it is `log.csv`, a trace of 100 s.
fn parse(yaml: &str) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("log.csv"), format!("rtt\n{}", "40\n".repeat(100))).unwrap();
    let games = [GameInfo::new("brawler").with_authority()];
    Scenario::parse(&folder.path().join("s.yaml"), yaml.as_bytes(), &games).map_err(|it| it.message)
}

/// Each as `line: message`.
fn warnings(yaml: &str) -> Vec<String> {
    let texts = parse(yaml).unwrap().warnings.to_texts();
    texts.iter().map(|it| it.split_once("s.yaml:").unwrap().1.to_owned()).collect()
}

/// A scenario whose second line has no effect, words of its warning, and a change that mends it.
const CASES: &[(&str, &str, [&str; 2])] = &[
    (
        "links: [{peer: p1, preset: lan}]\nnetwork: {ping: 1s}\npeers: 2",
        "`ping` has no effect: later",
        ["peers: 2", "peers: 3"],
    ),
    (
        "links:\n- {peer: p1, loss: 5%}\n- {netem: loss 1%}",
        "`loss` has no effect: later",
        ["loss 1%", "delay 1ms"],
    ),
    (
        "events: [{at: 0, network: {ping: 1s}}]\nnetwork: {ping: 2s}",
        "`ping` has no effect: later",
        ["at: 0", "at: 1s"],
    ),
    (
        "links: [{ping: 1s}]\nnetwork: {trace: log.csv}",
        "`trace` has no effect: later",
        ["ping", "jitter"],
    ),
    (
        "events: [{at: 1s, network: {ping: 1s}}]\nnetwork: {queue: 2s}",
        "its links have no `rate`",
        ["ping: 1s", "rate: 1Mbit"],
    ),
    (
        "peers: [{role: host}, a, b]\nlinks: [{between: [a, b], loss: 1%}]",
        "have no link to each other",
        ["host", "player"],
    ),
    ("links:\n- {peer: p1}", "it has no settings", ["p1", "p1, loss: 1%"]),
    ("network:\n  netem: loss 10% 75%", "hits under 0.1% of packets, not 10%", [" 75%", " 1%"]),
    (
        "network:\n  netem: delay 10ms reorder 25% 50%",
        "`reorder` with a correlation hits about 7.",
        [" 50%", ""],
    ),
    ("network:\n  netem: delay 100", "`delay 100` is in microseconds", ["100", "100us"]),
    ("network:\n  netem: rate 64kbps", "counts bytes, not bits", ["kbps", "kbit"]),
    (
        "duration: 60s\nnetwork: {trace: log.csv}",
        "100s long, but only its first 60s play",
        ["60s", "100s"],
    ),
    ("events:\n- {at: 1s, for: 0s, freeze: p1}", "it lasts no time", ["0s", "1s"]),
    (
        "events:\n- {at: 5s, junk: p1}\n- {at: 2s, crash: p1}",
        "p1 is not running then",
        ["2s", "6s"],
    ),
    (
        "peers: [{start: 9s}, p2]\nevents: [{at: 0, for: 5s, freeze: p1}]",
        "at 0s has no effect: p1 is not",
        ["5s", "10s"],
    ),
    (
        "network: {ping: 1s}\nevents: [{at: 1s, network: {delay: 500ms}}]",
        "those settings already",
        ["500", "600"],
    ),
    ("events:\n- {at: 1s, session: {input_delay: 2}}", "the input delay already", ["2}", "3}"]),
    (
        "events:\n- {at: 1s, slow: {peer: p1, tick_rate: 90}}",
        "is above the scenario's",
        ["90", "30"],
    ),
    (
        "mode: authority\nevents: [{at: 1s, session: {input_delay: 5}}]",
        "a client has no",
        ["authority", "rollback"],
    ),
    (
        "mode: authority\nsession: {max_prediction: 3, checksum: sha256}",
        "only rollback mode has it",
        ["authority", "rollback"],
    ),
    (
        "mode: authority\npeers: [a, {open: true}]",
        "`open` has no effect",
        ["authority", "rollback"],
    ),
    (
        "mode: authority\npeers: [{name: server, session: {max_rewind: 0}}, a]",
        "reaches no client",
        ["server", "b"],
    ),
    ("mode: authority\nsession: {snapshot_rate: 90}", "only 60 snapshots a second", ["90", "60"]),
    (
        "mode: authority\nexpect: {max_rollback: 3}",
        "`max_rollback` will fail",
        ["authority", "rollback"],
    ),
    (
        "peers: [a, b, {role: host}]\nsession: {spectator_delay: 9}",
        "reaches no spectator",
        ["host", "spectator"],
    ),
    (
        "peers:\n- {role: host, session: {input_delay: 9}}\n- a",
        "reaches no player",
        ["host", "player"],
    ),
    (
        "peers: [&a {session: {input_delay: 1}}, *a]\nsession: {input_delay: 9}",
        "every peer has its own",
        ["*a", "b"],
    ),
    ("peers: [&a {inputs: mash}, *a]\ninputs: idle", "every player has its own", ["*a", "b"]),
    ("session:\n  predictor: markov\n  max_prediction: 0", "no peer that guesses", ["0", "1"]),
    (
        "events: [{at: 1s, junk: p1}]\nexpect: {desync: allowed}",
        "no event is a `corrupt_state`",
        ["junk", "corrupt_state"],
    ),
];

#[test]
fn each_idle_setting_is_named_with_its_line_until_it_is_mended() {
    for (yaml, words, [old, new]) in CASES {
        let found = warnings(yaml);
        assert!(
            found.len() == 1 && found[0].starts_with("2: ") && found[0].contains(words),
            "{yaml}: {found:?}"
        );
        assert_eq!(warnings(&yaml.replacen(old, new, 1)), [""; 0], "{yaml}");
    }
}

#[test]
fn an_event_that_undoes_another_has_an_effect() {
    let events = "[{at: 1s, network: {ping: 1s}}, {at: 2s, network: {ping: 0}}]";
    assert_eq!(warnings(&format!("events: {events}")), [""; 0]);
}

#[test]
fn only_so_many_are_listed() {
    let found = warnings(&format!("links:\n{}", "- {ping: 1s}\n".repeat(61)));
    assert_eq!((found.len(), &*found[50]), (51, "52: and 10 more warnings, from here on"));
}

#[test]
fn with_no_duration_every_trace_plays_once() {
    for (yaml, seconds) in [
        ("network: {trace: log.csv}\nevents: [{at: 90s, crash: p1}]", 100),
        ("links: [{from: p1, trace: {file: log.csv, interval: 2s}}]", 200),
        ("network: {trace: {file: log.csv, interval: 10ms}}", 30),
        ("events: [{at: 40s, network: {trace: log.csv}}]", 140),
        ("events: [{at: 40s, for: 5s, network: {trace: log.csv}}]", 45),
        ("network: {trace: log.csv}\nduration: 7s", 7),
    ] {
        assert_eq!(parse(yaml).unwrap().duration.as_millis(), seconds * 1000, "{yaml}");
    }
}

#[test]
fn what_a_verdict_could_not_honour_is_refused() {
    for (yaml, words) in [
        ("known_failure: {ticket: A, fails: [desnyc]}", "did you mean `desync`"),
        ("known_failure: {ticket: A, fails: [max_stall]}", "`expect.max_stall`"),
        ("known_failure: {ticket: A, fails: [expect.reached]}", "cannot be excused"),
        ("known_failure: {ticket: A, fails: []}", "at least one kind"),
        ("known_failure: {fails: [desync]}", "`ticket` is missing"),
        ("expect: {never_played: true}", "or `allowed`"),
        ("{mode: authority, expect: {never_played: [server]}}", "does not play"),
        ("expect: {max_input_latency: 1s}", "needs `mode: authority`"),
        ("{mode: authority, expect: {during: [{max_input_delay: 1}]}}", "needs `mode: rollback`"),
    ] {
        let refusal = parse(yaml).unwrap_err();
        assert!(refusal.contains(words), "{yaml}: {refusal}");
    }
}
