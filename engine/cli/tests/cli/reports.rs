//! JUnit, Markdown, CSV and captures; and hostile names.

use std::process::Command;

use crate::sandbox::*;

pub const MIXED: &[(&str, &str)] = &[
    ("s/a-calm.yaml", "{duration: 1s, seeds: 2, description: Nothing happens., tags: [smoke]}"),
    ("s/b-known.yaml", "{duration: 1s, known_failure: NET-7, expect: {min_frames: 99}}"),
    (
        "s/c-broken.yaml",
        "duration: 4s\nnetwork: {ping: 100ms, loss: 5%, duplicate: 5%}\n\
         events: [{at: 1s, for: 1s, network: {ping: 400ms}}, {at: 3s, corrupt_state: p2}]",
    ),
];

pub const HOSTILE_NAMES: [&str; 5] = [
    "<script>alert(1)</script>",
    "=1+1",
    "../x",
    "]]><x y='\"'>&amp;|`*_[a](b)",
    "/tmp/\u{1b}[2J\u{202e}\u{ffff}",
];

/// Each name is also a peer's, a tag, a ticket and a description, in a run that fails.
pub fn hostile_sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for (index, name) in HOSTILE_NAMES.iter().enumerate() {
        let name = serde_json::to_string(name).unwrap().replace('\u{ffff}', "\\uffff");
        let yaml = format!(
            "name: &n {name}\ndescription: *n\ntags: [*n]\nduration: 2s\npeers: [*n, p2]\n\
             events: [{{at: 1s, corrupt_state: *n}}]"
        );
        sandbox.write(&format!("s/{index}.yaml"), yaml.as_bytes());
        let known = format!("extends: {index}.yaml\nknown_failure: {name}");
        sandbox.write(&format!("s/{index}-known.yaml"), known.as_bytes());
    }
    sandbox
}

fn rows(text: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap).collect()
}

#[test]
fn junit_markdown_and_csv_tell_of_every_run() {
    let sandbox = Sandbox::with(MIXED);
    let report = sandbox.lagstorm("run s --json").json();
    let shown =
        ["junit.xml", "summary.md", "runs.csv"].map(|it| sandbox.read(&format!("reports/{it}")));
    let shown = shown.join("\n").replace(env!("CARGO_BIN_EXE_lagstorm"), "lagstorm");
    assert_snapshot("views", &shown.replace('\\', "/"));

    let (telemetry, broken) = (rows(&sandbox.read("reports/telemetry.csv")), &report["runs"][3]);
    assert_eq!(telemetry.len(), 2 * (10 + 10 + 10 + 40));
    let own: Vec<_> = telemetry.into_iter().filter(|row| &row[0] == "c-broken").collect();
    assert_eq!(own, rows(&sandbox.read("reports/runs/c-broken-seed-0/telemetry.csv")));
    let sum = |column: usize| -> u64 {
        own.iter()
            .filter(|row| &row[2] == "p1")
            .map(|row| row[column].parse::<u64>().unwrap())
            .sum()
    };
    assert_eq!([&broken["links"][0]["lost"], &broken["peers"][0]["rollbacks"]], [sum(6), sum(12)]);
}

#[test]
fn hostile_names_are_text_in_every_output_and_stay_in_the_folder() {
    let sandbox = hostile_sandbox();
    let before = sandbox.files();
    for command in
        ["run s --pcap", "shrink s/0.yaml", "sweep s/2.yaml --vary ping=0 --max-input-delay 0"]
    {
        let out = format!("deep/{}", &command[..3]);
        let output = sandbox.lagstorm(&format!("{command} --out {out}"));
        assert!(
            output.status == 1 && !output.stdout.contains(['\u{1b}', '\u{202e}']),
            "{}",
            output.stderr
        );
    }
    for file in sandbox.files().iter().filter(|file| !before.contains(file)) {
        assert!(
            ["deep/run/", "deep/shr/", "deep/swe/"].iter().any(|it| file.starts_with(it)),
            "{file}"
        );
        assert!(file.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)), "{file}");
        if [".html", ".xml", ".md"].iter().any(|end| file.ends_with(end)) {
            let text = sandbox.read(file);
            assert!(!text.contains("<script") && !text.contains("<x "), "{file}");
            assert!(!text.contains(['\u{1b}', '\u{202e}', '\u{ffff}']), "{file}");
        } else if file.ends_with(".csv") {
            let is_formula = |cell: &str| cell.starts_with(['=', '+', '-', '@']);
            assert!(!rows(&sandbox.read(file)).iter().flatten().any(is_formula), "{file}");
        }
    }
    assert!(sandbox.read("deep/run/runs.csv").contains("\n'=1+1,0,false,desync,'=1+1,"));
    assert!(
        sandbox
            .read("deep/run/junit.xml")
            .contains("<testsuite name=\"&lt;script&gt;alert(1)&lt;/script&gt;\"")
    );
    assert!(sandbox.read("deep/run/summary.md").contains(r"&amp;amp;\|\`\*\_\[a\](b) | 0/1 |"));
}

fn captured(sandbox: &Sandbox, args: &str) -> (serde_json::Value, std::path::PathBuf) {
    let run = sandbox.lagstorm(&format!("run {args} --pcap --json")).json()["runs"][0].clone();
    let path = sandbox.path("reports").join(run["files"]["pcap"].as_str().unwrap());
    (run, path)
}

/// How many arrived, of those that were sent before `duration`.
fn arrivals(run: &serde_json::Value) -> usize {
    let count = |key: &str| {
        run["links"].as_array().unwrap().iter().map(|it| it[key].as_u64().unwrap()).sum::<u64>()
    };
    (count("packets") - count("lost") + count("duplicated")) as usize
}

#[test]
fn a_capture_has_each_packet_that_arrived_in_order_of_time() {
    use pcap_file::pcapng::{Block, PcapNgParser};
    let sandbox = Sandbox::with(&[(
        "a.yaml",
        "{duration: 5s, network: {ping: 40ms, loss: 30%, duplicate: 5%}}",
    )]);
    let (run, path) = captured(&sandbox, "a.yaml");
    let (file, mut times) = (std::fs::read(&path).unwrap(), Vec::new());
    let (mut rest, mut parser) = PcapNgParser::new(&file).unwrap();
    while let Ok((after, block)) = parser.next_block(rest) {
        rest = after;
        times.extend(if let Block::EnhancedPacket(it) = block { Some(it.timestamp) } else { None });
    }
    assert!(rest.is_empty() && times.is_sorted());
    // A few more are sent while the run settles.
    assert!((arrivals(&run)..arrivals(&run) + 20).contains(&times.len()), "{}", times.len());
    sandbox.lagstorm("run a.yaml --keep all");
    assert!(!path.exists(), "an older capture would be false evidence");
}

#[test]
#[ignore = "it needs tshark; `just viewers` runs it"]
fn viewers_tshark_reads_a_capture_cleanly() {
    let yaml = "duration: 60s\npeers: [ann, bo, cy, {name: sam, role: spectator}]\nnetwork: {preset: wifi}\n\
                events: [{at: 5s, rebind: bo}, {at: 10s, crash: cy}, {at: 20s, restart: cy}, {at: 30s, corrupt_state: ann}]";
    let sandbox = Sandbox::with(&[("a.yaml", yaml)]);
    let (run, path) = captured(&sandbox, "a.yaml");
    // Left to guess, tshark takes a rare encrypted payload for another protocol's.
    let flags = "-N n -d udp.port==50000-65535,data -o ip.check_checksum:TRUE -o udp.check_checksum:TRUE -T fields -e frame.protocols -e _ws.expert -e ip.dst_host -r";
    let output = Command::new("tshark").args(flags.split(' ')).arg(path).output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && lines.lines().count() >= arrivals(&run));
    let kinds: std::collections::BTreeSet<&str> = lines.lines().collect();
    let expected = ["ann", "bo", "cy", "sam"].map(|name| format!("raw:ip:udp:data\t\t{name}"));
    assert!(kinds.iter().eq(&expected), "{kinds:?}");
}

#[test]
fn one_line_runs_a_scenario_as_a_test() {
    let sandbox = Sandbox::with(MIXED);
    let message = |file: &str| {
        let path = sandbox.path(file);
        let outcome = std::panic::catch_unwind(|| {
            lagstorm::assert_passes(&lagstorm::reference_games(), &path)
        });
        outcome.err().map(|panic| *panic.downcast::<String>().unwrap())
    };
    assert_eq!([message("s/a-calm.yaml"), message("s/b-known.yaml")], [None, None]);
    let failure = message("s").unwrap();
    assert!(
        failure.contains("desync: p2 went wrong")
            && failure.contains("repeat it: cargo run -- run "),
        "{failure}"
    );
    let page = failure.lines().find_map(|line| line.strip_prefix("Report: ")).unwrap();
    assert!(std::fs::read_to_string(page).unwrap().contains("1 of 4 runs failed"));
    assert!(message("nowhere.yaml").unwrap().contains("cannot be read"));
}
