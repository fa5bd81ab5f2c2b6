//! The reference games on a server, through each command.

use crate::sandbox::*;

#[test]
fn a_snapshot_of_two_players_of_whom_one_moves_is_at_most_42_bytes() {
    // Running, turning and charging, in every direction.
    let turns = ["127, 0", "0, 127", "-127, 0", "0, -127", "90, 90", "-90, -90"];
    let steps = turns
        .map(|it| format!("{{press: {{stick: [{it}], charge: {}}}, for: 300ms}}", it.len() == 6));
    for ping in ["0", "100ms", "300ms"] {
        let yaml = format!(
            "{{mode: authority, network: {{ping: {ping}}}, \
              peers: [{{inputs: idle}}, {{inputs: {{script: [{}], repeat: true}}}}]}}",
            steps.join(", ")
        );
        let sandbox = Sandbox::with(&[("duel.yaml", &yaml)]);
        let report = sandbox.lagstorm("run duel.yaml --json --pcap --keep all").json();
        let capture =
            std::fs::read(sandbox.path("reports/runs/duel-seed-0/traffic.pcapng")).unwrap();
        let sizes = snapshot_sizes(&capture);
        assert!(sizes.len() > 1000 && report["passed"] == true);
        assert!(matches!(sizes.iter().max(), Some(38..=42)), "{ping}: {:?}", sizes.iter().max());
    }
}

/// The UDP payloads of the snapshots that arrive once both clients have had 2 s to join.
fn snapshot_sizes(capture: &[u8]) -> Vec<usize> {
    const SERVER: [u8; 4] = [198, 18, 0, 3];
    // With feedback, and without.
    const SNAPSHOT_MARKS: [u8; 2] = [0xd5, 0xc5];
    let (mut reader, mut sizes) =
        (pcap_file::pcapng::PcapNgReader::new(capture).unwrap(), Vec::new());
    while let Some(block) = reader.next_block() {
        let Some(packet) = block.unwrap().0.into_enhanced_packet() else { continue };
        let (ip, payload) = packet.data.split_at(28);
        if ip[12..16] == SERVER && SNAPSHOT_MARKS.contains(&payload[0]) {
            sizes.push(payload.len());
        }
    }
    sizes.split_off(80)
}

#[test]
fn on_a_budget_no_snapshot_is_left_out() {
    let scenario =
        std::fs::read_to_string(repository().join("scenarios/authority/crowd-on-a-budget.yaml"));
    // Only a client that starts late has its first frame in the report.
    let peers = format!("peers: [{}]\nduration: 4s", ["{start: 1ms}"; 4].join(", "));
    let sandbox = Sandbox::with(&[("crowd.yaml", &scenario.unwrap().replace("peers: 4", &peers))]);
    let run = &sandbox.lagstorm("run crowd.yaml --json").json()["runs"][0];
    assert_eq!(run["passed"], true);
    for peer in &run["peers"].as_array().unwrap()[..4] {
        let first_frame = peer["joins"][0]["first_frame"].as_u64().unwrap();
        assert_eq!(peer["client"]["snapshots"], 240 + 1 - first_frame);
    }
}

#[test]
fn the_servers_replay_verifies_with_more_players_than_a_rollback_match_has() {
    let yaml = "{mode: authority, peers: 70, duration: 2s, inputs: mash, network: {ping: 200ms, loss: 5%}, \
                expect: {reached: [rewound, hit]}}";
    let sandbox = Sandbox::with(&[("many.yaml", yaml)]);
    let run = &sandbox.lagstorm("run many.yaml --json --keep all").json()["runs"][0];
    let replay = format!("reports/{}", run["files"]["replay"].as_str().unwrap());
    let verified = sandbox.lagstorm(&format!("replay {replay} --json")).json();
    assert_eq!((&verified["passed"], &verified["matched_frames"]), (&true.into(), &120.into()));
    let state = sandbox.lagstorm(&format!("replay {replay} --frame 120 --json")).json();
    assert_eq!(state["checksum"], run["peers"][70]["final_checksum"]);
    assert_eq!(sandbox.lagstorm(&format!("inspect {replay}")).status, 0);
}

#[test]
fn hunts_of_both_games_are_clean_and_the_arena_survives_rollback_too() {
    let sandbox = Sandbox::with(&[]);
    for args in [
        "hunt --mode authority --seeds 60",
        "hunt --mode authority --game crowd --game-option units=40 --seeds 8",
        "hunt --game arena --seeds 20",
        "synctest --game arena --players 8 --inputs mash --frames 600",
    ] {
        let output = sandbox.lagstorm(args);
        assert_eq!(output.status, 0, "{args}: {}", output.stdout);
    }
}

#[test]
fn a_missed_limit_is_shrunk_to_its_cause() {
    let yaml = "{mode: authority, peers: 3, duration: 8s, network: {ping: 60ms, duplicate: 5%}, \
                events: [{at: 1s, junk: p1}, {at: 3s, for: 2s, cut: {to: p2}}], expect: {max_staleness: 1s}}";
    let sandbox = Sandbox::with(&[("gap.yaml", yaml)]);
    let output = sandbox.lagstorm("shrink gap.yaml");
    assert!(output.stdout.contains("cut:") && !output.stdout.contains("junk"), "{}", output.stdout);
}

#[test]
fn a_sweep_advises_a_longer_interpolation_delay_for_a_worse_link() {
    let yaml = "{mode: authority, duration: 10s, network: {ping: 100ms}}";
    let sandbox = Sandbox::with(&[("base.yaml", yaml)]);
    let sweep = sandbox.lagstorm("sweep base.yaml --vary loss=0%,30% --json").json();
    let delay =
        |cell: usize| sweep["cells"][cell]["advice"]["interpolation_delay_ms"].as_f64().unwrap();
    assert!(delay(0) < delay(1), "{sweep}");
}
