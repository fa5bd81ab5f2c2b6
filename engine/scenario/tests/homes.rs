//! Reading and writing access lines, rooms, and events that repeat, ramp or have ranges.

#![allow(clippy::unwrap_used)]

use lagstorm_scenario::{GameInfo, Scenario, Template};

fn games() -> [GameInfo; 1] {
    [GameInfo::new("game").with_authority()]
}

fn read(yaml: &str) -> Result<Scenario, String> {
    Scenario::parse("t.yaml".as_ref(), yaml.as_bytes(), &games()).map_err(|it| it.to_string())
}

#[test]
fn every_key_reads_back_as_it_was_written() {
    let scenario = read(
        "connect: lobby
access:
  the house: {preset: lte, nat: symmetric, nat_timeout: 9s, up: {rate: 1Mbit, ping: 8ms}}
peers: [p1, {access: The-House}, {access: {down: {loss: 1%}}}]
links: [{peer: lobby, loss: 1%}]
events:
  - {at: 1s..2s, every: 3s..4s, until: 20s..25s, for: 0..1s, ramp: 1s..2s, access: p1,
     network: {jitter: 1ms..9ms, up: {reorder: {rate: 1%..5%, by: 40ms..90ms}, rate: 1Mbit..2Mbit}}}
  - {at: 2s, network: {access: the house, burst_loss: {rate: 0..5%, length: 3}}}
  - {at: 2s, every: 5s, for: 1s, traffic: {access: p2, up: 1Mbit..3Mbit}}
  - {at: 3s, for: 1s, cut: {access: p3}}
  - {at: 9s, replay_packets: {peer: lobby, age: 1s..2s}, label: 1s..2s}
  - {at: 4s..5s, crash: lobby}
  - {at: 5s..6s, restart: lobby}",
    )
    .unwrap();
    assert_eq!(read(&scenario.to_yaml()).as_ref(), Ok(&scenario), "{}", scenario.to_yaml());
    let drawn = scenario.for_seed(3);
    assert!(drawn.events.len() > 12 && drawn.events.iter().all(|it| it.is_plain()));
    assert_eq!(read(&drawn.to_yaml()).unwrap().to_yaml(), drawn.to_yaml());
}

#[test]
fn a_matrix_varies_lines_and_repeats() {
    let yaml = "access: {house: {}}\npeers: [{access: house}, p2]\nevents: [{at: 1s, for: 1s, junk: p1}]\n\
                matrix: {access.house.nat: [none, symmetric], events.0.every: [5s, 2s..3s]}";
    let all = Template::parse("t.yaml".as_ref(), yaml.as_bytes(), &[])
        .unwrap()
        .scenarios(&games())
        .unwrap();
    assert_eq!(all.len(), 4);
    assert!(
        all[3].to_yaml().contains("house: {nat: symmetric}")
            && all[3].to_yaml().contains("every: 2s..3s")
    );
}

#[test]
fn a_matrix_of_a_lines_setting_that_both_sides_override_is_refused() {
    let yaml = "access: {house: {up: &a {rate: 1Mbit}, down: *a}}\npeers: [{access: house}, p2]\n\
                matrix: {access.house.rate: [2Mbit, 3Mbit]}";
    let template = Template::parse("t.yaml".as_ref(), yaml.as_bytes(), &[]).unwrap();
    assert!(template.scenarios(&games()).unwrap_err().message.contains("make no difference"));
}

#[test]
fn a_line_is_laid_over_its_bases_key_by_key() {
    let folder = tempfile::tempdir().unwrap();
    let file =
        |line: &str| format!("access: {{house: {{{line}}}}}\npeers: [{{access: house}}, p2]");
    let base = "ping: 9ms, nat: symmetric, nat_timeout: 5s, up: {rate: 1Mbit, queue: 1s}";
    std::fs::write(folder.path().join("base.yaml"), file(base)).unwrap();
    for (own, whole) in [
        (
            "ping: 90ms, up: {rate: 2Mbit}",
            "ping: 90ms, nat: symmetric, nat_timeout: 5s, up: {rate: 2Mbit, queue: 1s}",
        ),
        ("preset: lte", "preset: lte, nat: symmetric, nat_timeout: 5s"),
        ("nat: none, up: {preset: lte}", "ping: 9ms, up: {preset: lte}"),
    ] {
        let yaml = format!("extends: base.yaml\n{}", file(own));
        let child = Scenario::parse(&folder.path().join("t.yaml"), yaml.as_bytes(), &games());
        assert_eq!(child.unwrap().lines, read(&file(whole)).unwrap().lines, "{own}");
    }
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let event = |keys: &str| format!("events: [{{{keys}}}]");
    let cases = [
        (
            event("at: 1s, repeat: 2s, junk: p1"),
            "unknown key `repeat` in an event; expected one of `at`, `for`, `every`",
        ),
        (event("at: 3s..1s, junk: p1"), "goes downwards"),
        (event("at: 1..3s, junk: p1"), "`1` needs a unit"),
        (event("at: 1s.., junk: p1"), "expected a range such as"),
        (event("at: 1s..40s, junk: p1"), "40s is not before the end"),
        (event("at: 1s, every: 0, junk: p1"), "must be at least 1ms"),
        (event("at: 1s, until: 5s, junk: p1"), "ends the repeats of `every`"),
        (event("at: 5s, every: 1s, until: 5s, junk: p1"), "must be after `at`"),
        (
            event("at: 1s, every: 1ms, junk: p1") + "\nduration: 24h",
            "over the limit of 100,000 events",
        ),
        (event("at: 1s, every: 5s, crash: p1"), "cannot crash at 6s: it has been gone since 1s"),
        (
            event("at: 1s..5s, crash: p1}, {at: 4s..9s, restart: p1"),
            "with some seeds its `crash` comes later",
        ),
        (event("at: 1s, ramp: 1s, junk: p1"), "moves the numbers of `network`"),
        (event("at: 1s, ramp: 1s, network: {netem: delay 9ms}"), "cannot move a `netem`"),
        (event("at: 1s, network: {up: {loss: 1%}}"), "is a side of a line"),
        (event("at: 1s, access: p1, network: {nat: none}"), "cannot change in play"),
        (event("at: 1s, access: p1, peer: p2, network: {loss: 1%}"), "give one"),
        (event("at: 1s, traffic: {access: p1}"), "needs `up` or `down`"),
        (event("at: 1s, traffic: {access: shed, up: 1Mbit}"), "unknown line `shed`"),
        (event("at: 1s, crash: lobby"), "`lobby` needs `connect: lobby`"),
        (event("at: 1s, expel: lobby") + "\nconnect: lobby", "the lobby is none"),
        ("network: {ping: 1ms..9ms}".into(), "only in an event"),
        ("access: {ping: 9ms}".into(), "`access` holds lines by name"),
        ("access: {p1: {}}".into(), "a peer is named `p1` too"),
        ("access: {house: {nat_timeout: 1s}}".into(), "needs a `nat`"),
        ("access: {house: {nat: cone}}".into(), "did you mean `full-cone`?"),
        ("peers: [{access: lte}, p2]".into(), "`access: {preset: lte}`"),
        ("{mode: authority, connect: lan}".into(), "rooms are for rollback mode"),
        ("{connect: lobby, peers: [a, Lobby]}".into(), "no peer can have that name"),
    ];
    for (yaml, cause) in cases {
        let refusal = read(&yaml).unwrap_err();
        assert!(refusal.contains(cause), "{yaml}\n{refusal}");
    }
    read(&event("at: 1s, every: 5s, crash: p1}, {at: 2s..4s, every: 5s, restart: p1")).unwrap();
}

#[test]
fn what_does_less_than_it_seems_gets_a_warning() {
    let cases = [
        ("access: {shed: {}}", "no peer has it"),
        ("access: {a: {}}\npeers: [{access: a}, {access: a}]", "every peer is on it"),
        ("peers: [{access: {up: {queue: 1s}}}, p2]", "its line has no `rate`"),
        ("events: [{at: 1s, traffic: {access: p1, up: 1Mbit}}]", "its line has no `rate` up"),
        ("events: [{at: 1s, every: 40s, for: 1s, junk: p1}]", "never repeats"),
        ("events: [{at: 1s, every: 2s, cut: {peer: p1}}]", "without a break"),
        ("events: [{at: 1s, ramp: 40s, network: {ping: 9ms}}]", "never reaches its values"),
        ("events: [{at: 1s, ramp: 9s, network: {rate: 1Mbit}}]", "changes `rate` at once"),
        ("events: [{at: 1s, ramp: 9s, network: {loss_pattern: .x}}]", "`loss_pattern` at once"),
        ("events: [{at: 1s, access: p1, network: {ping: 0}}]", "has those settings already"),
        ("peers: [{access: {ping: 9ms, up: &a {delay: 1ms}, down: *a}}, p2]", "both override it"),
        ("peers: [&a {access: {nat: symmetric}}, *a]", "`connect: lobby` adds a relay"),
        (
            "connect: lobby\npeers: [&a {access: {nat: symmetric}}, *a]\n\
             events: [{at: 1s, partition: [[p1], [p2]]}]",
            "leave them only the relay",
        ),
        ("connect: lan\npeers: [{access: {nat: full-cone}}, p2]", "does not cross this line's NAT"),
        (
            "mode: authority\npeers: [p1, {name: server, access: {nat: full-cone}}]",
            "the server is behind",
        ),
    ];
    for (yaml, cause) in cases {
        let warnings = read(yaml).unwrap().warnings.to_texts();
        assert!(matches!(&warnings[..], [only] if only.contains(cause)), "{yaml}\n{warnings:?}");
    }
}
