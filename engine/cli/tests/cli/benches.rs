//! `lagstorm bench`. Nothing here depends on how fast the machine is.

use crate::sandbox::Sandbox;

#[test]
fn it_measures_the_engine_and_the_named_game() {
    let sandbox = Sandbox::with(&[]);
    let args = "bench --json --game crowd --game-option units=40 --players 3 --budget 1h";
    let output = sandbox.lagstorm(args);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let json = output.json();
    for (entry, players) in json["engine"].as_array().unwrap().iter().zip([2, 4]) {
        assert_eq!(entry["players"], players);
        assert!(entry["ns_per_peer_frame"].as_f64().unwrap() > 0.0);
        // Half of what GGRS sends on a link, and the floor of headers and a tag.
        let per_link =
            entry["wire_bytes_per_peer_frame"].as_f64().unwrap() / f64::from(players - 1);
        assert!((28.0 + 8.0..72.0).contains(&per_link), "{per_link}");
    }
    assert_eq!(json["engine"].as_array().unwrap().len(), 2);
    let game = &json["game"];
    assert_eq!((&game["name"], &game["players"]), (&"crowd".into(), &3.into()));
    assert!((40 * 16..50 * 16).contains(&game["state_bytes"].as_u64().unwrap()), "{game}");
    assert!(game["step_ns"].as_f64().unwrap() > 0.0, "{game}");
    assert_eq!(game["deepest_rollback"], 120);
    assert!(output.stderr.contains("Even the deepest rollback, of 120 frames, fits in 3600 s."));
    assert_eq!(sandbox.files(), [""; 0]);
}

#[test]
fn bad_flags_are_refused_before_anything_is_measured() {
    for (args, cause) in [
        ("--game crwod", "crowd"),
        ("--game-option units=5", "units"),
        ("--budget 0", "above zero"),
        ("--budget 4", "4ms"),
        ("--budget 4ms --tick-rate 30", "cannot be used with"),
        ("--tick-rate 0", "1..=1000"),
        ("--checksum md5", "sha256"),
    ] {
        let output = Sandbox::with(&[]).lagstorm(&format!("bench {args}"));
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{args}");
        assert!(output.stderr.contains(cause), "{args}: {}", output.stderr);
    }
}
