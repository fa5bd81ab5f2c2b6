//! `snapshot: true`, and `review`.

use crate::sandbox::*;

const PINNED: &str = "
    snapshot: true
    duration: 3s
    network: {ping: 100ms}
    events: [{at: 1s, corrupt_state: p2}]
    expect: {desync: true}";
const SNAPSHOT: &str = "snapshots/scenario-pinned-seed-0.snap";

fn snapshots(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files().into_iter().filter(|file| file.starts_with("snapshots/")).collect()
}

#[test]
fn a_change_fails_with_a_diff_until_it_is_accepted() {
    let sandbox = Sandbox::with(&[("pinned.yaml", PINNED)]);
    let first = sandbox.lagstorm("run pinned.yaml");
    assert!(first.status == 1 && first.stdout.contains("it has no snapshot yet"));
    assert_eq!(sandbox.lagstorm("review").status, 1, "with no answer, nothing is decided");
    assert_eq!(sandbox.lagstorm("review --accept").status, 0);
    assert_eq!(snapshots(&sandbox), [SNAPSHOT]);
    let accepted = sandbox.read(SNAPSHOT);
    assert_eq!(
        sandbox.lagstorm("run pinned.yaml --seeds 3").status,
        0,
        "other seeds are not pinned"
    );

    sandbox.write("pinned.yaml", PINNED.replace("at: 1s", "at: 2s").as_bytes());
    let changed = sandbox.lagstorm("run pinned.yaml");
    assert_eq!(changed.status, 1);
    for shown in
        [changed.stdout, sandbox.read("reports/summary.md"), sandbox.read("reports/junit.xml")]
    {
        assert!(
            shown.contains("-desync at frame 5") && shown.contains("+desync at frame 11"),
            "{shown}"
        );
    }
    assert_eq!(sandbox.lagstorm("review --reject").status, 0);
    assert_eq!(
        (snapshots(&sandbox), sandbox.read(SNAPSHOT)),
        (vec![SNAPSHOT.to_owned()], accepted.clone())
    );

    // Undoing a change leaves nothing to review, and Git may have changed the line ends.
    assert_eq!(sandbox.lagstorm("run pinned.yaml").status, 1);
    sandbox.write("pinned.yaml", PINNED.as_bytes());
    sandbox.write(SNAPSHOT, accepted.replace('\n', "\r\n").as_bytes());
    assert_eq!(sandbox.lagstorm("run pinned.yaml").status, 0);
    assert_eq!(snapshots(&sandbox), [SNAPSHOT]);
}

#[test]
fn other_bytes_and_checksums_are_no_change_and_the_stored_sample_still_matches() {
    let sample = include_str!("../samples/outcome-1.snap");
    let sandbox = Sandbox::with(&[("pinned.yaml", PINNED), (SNAPSHOT, sample)]);
    let plain = sandbox.lagstorm("run pinned.yaml --json");
    sandbox.write("pinned.yaml", format!("{PINNED}\n    session: {{checksum: sha256}}").as_bytes());
    let other = sandbox.lagstorm("run pinned.yaml --json");
    assert_eq!((plain.status, other.status), (0, 0), "{}{}", plain.stderr, other.stderr);
    for field in ["/runs/0/fingerprint", "/runs/0/links/0/bytes"] {
        assert_ne!(plain.json().pointer(field), other.json().pointer(field));
    }
}

#[test]
fn a_suite_finds_its_snapshots_from_another_folder() {
    let sample = include_str!("../samples/outcome-1.snap");
    let stored = format!("game/{SNAPSHOT}");
    let sandbox = Sandbox::with(&[("game/scenarios/pinned.yaml", PINNED), (&stored, sample)]);
    assert_eq!(sandbox.lagstorm("run game/scenarios").status, 0);
    sandbox.write("game/scenarios/pinned.yaml", PINNED.replace("at: 1s", "at: 2s").as_bytes());
    let changed = sandbox.lagstorm("run game/scenarios").stdout;
    assert_eq!(
        sandbox.lagstorm(&format!("{} --accept", changed.split('`').nth(1).unwrap())).status,
        0
    );
    assert_ne!(sandbox.read(&stored), sample);
    assert_eq!(snapshots(&sandbox), [""; 0]);
}

#[test]
fn two_scenarios_cannot_share_a_snapshot() {
    let sandbox = Sandbox::with(&[("a/x.yaml", PINNED), ("b/X.yaml", PINNED)]);
    let Output { status, stderr, .. } = sandbox.lagstorm("run a b");
    assert!(status == 2 && stderr.contains("give it another `name`"), "{stderr}");
}

#[test]
fn combinations_with_long_names_keep_their_own_snapshots_and_rows() {
    let yaml = format!(
        "{{name: {}, duration: 1s, snapshot: true, matrix: {{ping: [10ms], input_delay: [1, 2]}}}}",
        "long".repeat(30)
    );
    let sandbox = Sandbox::with(&[("m.yaml", &yaml)]);
    let table = sandbox.lagstorm("run m.yaml").stdout;
    assert!(table.contains("... [10ms, 1]") && table.contains("... [10ms, 2]"), "{table}");
    assert_eq!(sandbox.lagstorm("review --accept --snapshots nowhere").status, 2);
    assert_eq!(sandbox.lagstorm("review --accept").status, 0);
    assert_eq!(snapshots(&sandbox).len(), 2);
    assert_eq!(sandbox.lagstorm("run m.yaml").status, 0);
}

#[test]
fn a_seed_with_no_snapshot_says_so_and_the_repeat_command_keeps_the_folder() {
    let sandbox = Sandbox::with(&[("pinned.yaml", PINNED)]);
    let stdout = sandbox.lagstorm("run pinned.yaml --seeds 2 --snapshots 'my pins'").stdout;
    assert!(stdout.contains("pinned.yaml:2: no snapshot was compared"), "{stdout}");
    assert!(stdout.contains("(in 1 of 2 runs)"), "{stdout}");
    assert!(stdout.contains("run pinned.yaml --snapshots='my pins' --seed 0"), "{stdout}");
}

#[test]
fn review_lists_the_snapshots_that_no_scenario_pins() {
    let yaml = "{duration: 1s, snapshot: true, seeds: 2}";
    let sandbox = Sandbox::with(
        &["s/kept.yaml", "s/fewer.yaml", "s/gone.yaml", "s/moved.yaml"].map(|it| (it, yaml)),
    );
    sandbox.lagstorm("run s");
    assert_eq!(sandbox.lagstorm("review --accept --json").json()["orphans"], serde_json::json!([]));
    sandbox.write("s/fewer.yaml", yaml.replace('2', "1").as_bytes());
    sandbox.write("s/deeper/moved.yaml", yaml.as_bytes());
    ["s/gone.yaml", "s/moved.yaml"]
        .iter()
        .for_each(|it| std::fs::remove_file(sandbox.path(it)).unwrap());
    let output = sandbox.lagstorm("review");
    let orphans = output.stdout.lines().filter_map(|line| line.split_once(".snap (orphan)"));
    let orphans: Vec<&str> =
        orphans.map(|(path, _)| &path["snapshots/scenario-".len()..]).collect();
    assert_eq!((output.status, orphans), (0, vec!["fewer-seed-1", "gone-seed-0", "gone-seed-1"]));
    assert_eq!(snapshots(&sandbox).len(), 8);
}
