//! `--shard` and `merge`.

use crate::sandbox::*;

const SCENARIOS: &[(&str, &str)] = &[
    ("s/a.yaml", "{duration: 2s, seeds: 4, network: {ping: 133ms, jitter: 31ms, loss: 3%}}"),
    ("s/b.yaml", "{duration: 2s, game_options: {bug: local-clock}, seeds: 2}"),
    ("s/c.yaml", "{duration: 2s, peers: 3, events: [{at: 1s, leave: p3}]}"),
];

fn contents(sandbox: &Sandbox, folder: &str) -> Vec<(String, String)> {
    let own = |file: &String| {
        // A command that repeats a shrunk failure names its folder.
        Some((file.strip_prefix(folder)?.to_owned(), sandbox.read(file).replace(folder, "")))
    };
    sandbox.files().iter().filter_map(own).collect()
}

fn assert_merges_to_the_whole(command: &str, shards: usize) {
    let sandbox = Sandbox::with(SCENARIOS);
    let whole = sandbox.lagstorm(&format!("{command} --json --out whole"));
    let mut folders = String::new();
    for number in (1..=shards).rev() {
        sandbox
            .lagstorm(&format!("{command} --jobs 1 --shard {number}/{shards} --out part-{number}"));
        folders += &format!(" part-{number}");
    }
    let merged = sandbox.lagstorm(&format!("merge{folders} --json --out merged"));
    assert_eq!((merged.status, whole.status), (1, 1), "{}", merged.stderr);
    assert_eq!(merged.stdout, whole.stdout);
    let files = contents(&sandbox, "whole/");
    assert!(files.iter().any(|(name, _)| name.contains("desync-")));
    assert_eq!(contents(&sandbox, "merged/"), files);
}

#[test]
fn merged_runs_are_the_unsharded_ones_byte_for_byte() {
    assert_merges_to_the_whole("run s", 3);
}

#[test]
fn there_may_be_more_shards_than_runs() {
    assert_merges_to_the_whole("run s --seeds 1 --keep all", 5);
}

#[test]
fn a_merged_hunt_is_the_unsharded_one_byte_for_byte() {
    assert_merges_to_the_whole("hunt --seeds 14 --seed 3 --game-option bug=shallow-save", 3);
}

#[test]
fn shards_that_do_not_make_one_whole_are_refused() {
    let sandbox = Sandbox::with(SCENARIOS);
    for (folder, command) in [
        ("one", "run s --shard 1/2"),
        ("again", "run s --shard 1/2"),
        ("two", "run s --shard 2/2"),
        ("robbed", "run s --shard 2/2"),
        ("emptied", "run s --shard 2/2"),
        ("thinned", "run s --shard 2/2"),
        ("third", "run s --shard 2/3"),
        ("seeded", "run s --shard 2/2 --seed 7"),
        ("fewer", "run s/a.yaml --shard 2/2"),
        ("whole", "run s"),
        ("hunt", "hunt --seeds 2 --shard 2/2"),
        ("longer", "hunt --seeds 3 --shard 1/2"),
        ("only", "hunt --seeds 2 --shard 1/1"),
    ] {
        sandbox.lagstorm(&format!("{command} --out {folder}"));
    }
    std::fs::remove_file(sandbox.path("robbed/runs/b-seed-1/scenario.yaml")).unwrap();
    sandbox.write("emptied/runs/b-seed-1/replay-p1.jsonl", b"");
    std::fs::remove_file(sandbox.path("thinned/runs/b-seed-1/replay-p2.jsonl")).unwrap();
    let [two, only] = ["two", "only"].map(|it| sandbox.read(&format!("{it}/report.json")));
    for (folder, report) in [
        ("older", only.replace(env!("CARGO_PKG_VERSION"), "0.0.1")),
        ("miscounted", only.replacen("\"runs\": 2", "\"runs\": 1", 1)),
        ("short", only.replace("\"runs\": 2", "\"runs\": 1")),
        ("cut", two[..two.len() / 2].to_owned()),
        ("earlier", two.replacen("\"format\": 2", "\"format\": 1", 1)),
        ("newer", two.replacen("\"format\": 2", "\"format\": 3", 1)),
        ("astray", two.replace("runs/b-seed-1/scenario", "../runs/b-seed-1/scenario")),
        ("swapped", sandbox.read("one/report.json").replace("\"1/2\"", "\"2/2\"")),
    ] {
        sandbox.write(&format!("{folder}/report.json"), report.as_bytes());
    }
    let before = sandbox.files();
    for (folders, cause) in [
        ("one", "shard 2/2 is missing"),
        ("third", "2 shards are missing: 1/3, 3/3"),
        ("one two again", "shard 1/2 is given twice: here, and in one"),
        ("one third", "it is shard 2/3, but one is shard 1/2"),
        ("one seeded", "--seed is 7, but not given in one"),
        ("one fewer", "the hash of the scenarios is "),
        ("one hunt", "the command is hunt, but run in one"),
        ("hunt longer", "--seeds is 3, but 2 in hunt"),
        ("one whole", "it was not made with --shard"),
        ("one nowhere", "cannot read it"),
        ("one cut", "this is not a valid report"),
        ("one earlier", "it has an earlier format"),
        ("one newer", "this report has format 3"),
        ("one astray", "is not in a run's folder"),
        ("one swapped", "it has 4 runs, not 3"),
        ("one robbed", "the shard's report names it, but it is not there"),
        ("one emptied", "replay-p1.jsonl: it has 0 bytes, but had "),
        ("one thinned", "replay-p2.jsonl: cannot read it"),
        ("older", "merge with the build that made the shards"),
        ("miscounted", "does not add up to its totals"),
        ("short", "it has 1 run, not 2"),
        ("one two --out ./two", "--out is one of the shards"),
    ] {
        let Output { status, stderr, .. } = sandbox.lagstorm(&format!("merge {folders}"));
        assert!(status == 2 && stderr.contains(cause), "{folders}: {stderr}");
    }
    let mut after = sandbox.files();
    after.retain(|file| file != "reports/junit.xml");
    assert_eq!(after, before);
    assert_eq!(sandbox.lagstorm("merge one/report.json two").status, 1);
}

#[test]
fn a_large_report_is_the_same_with_no_folder_for_temporary_files() {
    let yaml = "{duration: 200ms, peers: 12, seeds: 330}";
    let sandbox = Sandbox::with(&[("wide.yaml", yaml)]);
    let [usual, without] = [&[][..], &[("TMPDIR", "missing")]].map(|variables| {
        let output = sandbox.lagstorm_with(variables, "run wide.yaml --json --in-process");
        assert_eq!(output.status, 0, "{}", output.stderr);
        output.json().to_string()
    });
    assert!(usual.len() > 9 << 20 && usual == without, "{} bytes", usual.len());
}
