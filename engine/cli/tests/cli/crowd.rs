//! The game with a large state.

use crate::sandbox::*;

#[test]
fn crowd_survives_rollback_with_every_style_of_play() {
    let sandbox = Sandbox::with(&[]);
    for (players, inputs) in [(1, "idle"), (2, "combos"), (5, "hold"), (64, "mash")] {
        let flags = format!("--players {players} --inputs {inputs} --game-option units=200");
        let output = sandbox.lagstorm(&format!("synctest --game crowd --frames 200 {flags}"));
        assert_eq!(output.status, 0, "{}", output.stdout);
    }
    let too_many = sandbox.lagstorm("synctest --game crowd --game-option units=1000001");
    assert!(too_many.status == 2 && too_many.stderr.contains("units"), "{}", too_many.stderr);
}

#[test]
fn a_corrupted_crowd_stays_wrong_to_the_end() {
    let yaml = "{game: crowd, duration: 5s, network: {ping: 60ms}, expect: {desync: true},
                 events: [{at: 1s, corrupt_state: p2}]}";
    let sandbox = Sandbox::with(&[("crowd.yaml", yaml)]);
    let output = sandbox.lagstorm("run crowd.yaml --json");
    assert_eq!(output.status, 0, "{}", output.stderr);
    let run = &output.json()["runs"][0];
    assert_eq!(run["desyncs"][0]["peers"][0], "p2");
    assert_ne!(run["peers"][0]["final_checksum"], run["peers"][1]["final_checksum"]);

    // Without the desync, a state this large would have no keyframe before frame 480.
    let found = sandbox.lagstorm("replay reports/runs/crowd-seed-0/replay-p2.jsonl --json").json();
    assert_eq!(found["divergences"][0]["keyframe"], 120);
}
