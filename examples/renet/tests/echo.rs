//! Someone else's netcode gets runs, hunts and shrinking.

use lagstorm_chaos::RunReport;
use lagstorm_chaos::hunt::{Hunt, Quarry};
use lagstorm_chaos::shrink::shrink;
use lagstorm_scenario::{Mode, Scenario};
use renet_echo::catalog;

fn read(yaml: &str) -> Result<Scenario, String> {
    Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), catalog().games())
        .map_err(|it| it.to_string())
}

fn run(yaml: &str) -> RunReport {
    catalog().run(&read(yaml).unwrap(), 0).report
}

fn kinds(run: &RunReport) -> Vec<&str> {
    run.violations.iter().map(|it| &*it.kind).collect()
}

#[test]
fn it_plays_over_a_bad_network_and_is_held_to_expectations() {
    let network = "duration: 5s\npeers: 3\nnetwork: {ping: 100ms, loss: 10%, reorder: 10%}";
    let passed = run(&format!(
        "{network}\nexpect: {{min_frames: 50, reached: [long-echo], repeatable: true}}"
    ));
    assert_eq!(passed.violations, []);
    assert_eq!((passed.peers.len(), passed.links.len()), (4, 6));
    let failed = run(&format!("{network}\nexpect: {{min_frames: 5000, max_stall: 1%}}"));
    assert_eq!(kinds(&failed), ["expect.min_frames", "expect.max_stall"]);
}

#[test]
fn a_client_that_is_never_answered_fails() {
    assert_eq!(kinds(&run("duration: 2s\nevents: [{at: 0s, cut: {peer: p2}}]")), ["never-played"]);
    assert_eq!(kinds(&run("duration: 2s\nevents: [{at: 1s, crash: server}]")), ["stuck"]);
}

#[test]
fn what_needs_a_look_into_the_game_is_refused() {
    for yaml in ["events: [{at: 1s, corrupt_state: p1}]", "expect: {disconnected: []}"] {
        assert!(read(yaml).unwrap_err().contains("`echo` is only processes"), "{yaml}");
    }
    assert!(read("mode: rollback").is_err());
}

#[test]
fn a_hunt_keeps_to_its_capabilities_and_its_find_shrinks() {
    let catalog = catalog();
    let options = [("channel".to_owned(), "unordered".to_owned())].into();
    let quarry = Quarry {
        mode: Mode::Authority,
        game: "echo".into(),
        game_options: options,
        without: [].into(),
    };
    let hunt = Hunt::new(&catalog, &quarry).unwrap();
    let drawn: Vec<Scenario> = (0..200).map(|seed| hunt.draw(seed)).collect();
    let is_drawn = |key| drawn.iter().any(|it| it.to_yaml().contains(key));
    assert_eq!(["freeze:", "corrupt", "crash:", "nat:"].map(is_drawn), [true, false, false, false]);

    let mut small = drawn.iter().filter(|it| it.peers.len() < 5 && it.duration.as_secs() < 10);
    let shrunk = small.find_map(|it| shrink(&catalog, it, &|_| false)).unwrap();
    assert!(shrunk.symptom.message.ends_with("echoes come whole and in order"), "{shrunk:?}");
    let shrunk = read(&shrunk.yaml).unwrap();
    assert!(shrunk.peers.len() == 2 && shrunk.events.len() <= 1, "{shrunk:?}");
}
