//! Reports and timelines, as a shard would have stored them.

use lagstorm_chaos::RunReport;
use lagstorm_report::Story;
use serde_json::{Value, json};

pub const TICKS: u64 = 1000;

fn peer(name: &str, role: &str, client: Value) -> Value {
    json!({
        "name": name, "role": role, "outcome": "running", "restarts": 0, "confirmed_frame": 990,
        "final_frame": 1000, "final_checksum": null, "rollbacks": 0, "max_rollback": 0,
        "mispredictions": 0, "ticks": TICKS, "stalled_ticks": 0, "max_stall_ms": 0.0,
        "rejected_packets": {"malformed": 0, "foreign": 0, "unauthentic": 0, "replayed": 0},
        "overflowed_packets": 0, "failed_sends": 0,
        "dropped": [], "drops": [], "joins": [], "resyncs": [], "client": client,
    })
}

fn link(from: &str, to: &str, lost: u64, bits_per_second: u64) -> Value {
    json!({
        "from": from, "to": to, "packets": 1000, "bytes": 40_000, "lost": lost, "loss_bursts": lost,
        "duplicated": 0, "reordered": 0, "corrupted": 0, "bits_per_second": bits_per_second,
        "delay_ms": {"min": 40.0, "mean": 50.0, "max": 65.0},
    })
}

fn run(name: &str, seed: u64, peers: Vec<Value>, links: Vec<Value>) -> RunReport {
    let run = json!({
        "scenario": name, "seed": seed, "passed": true, "fingerprint": "0", "violations": [],
        "desyncs": [], "reached": ["started", "joined"], "peers": peers, "links": links, "files": {},
    });
    serde_json::from_value(run).unwrap()
}

/// Each client of a hundred fares worse than the one before, and than it did with the seed before.
pub fn served(name: &str, seed: u64, clients: u64) -> RunReport {
    let (mut peers, mut links) = (Vec::new(), Vec::new());
    for number in 1..=clients {
        let (name, n) = (format!("p{number}"), (number - 1) % 100 + 1 + seed);
        let client = json!({
            "corrected_ticks": n, "mean_correction": n as f64 / 4.0, "max_correction": n as f64 * 4.0,
            "underrun_ticks": 5 * n, "max_staleness_ms": 100 * n, "late_inputs": 3 * n,
            "input_latency_ms": {"min": 60, "mean": 70 + n, "max": 90 + n},
            "snapshots": 300, "snapshot_bytes": {"mean": 200 + n, "max": 900 + n},
        });
        peers.push(peer(&name, "player", client));
        links.extend([link(&name, "server", n, 20_000), link("server", &name, 2 * n, 48_000)]);
    }
    peers.push(peer("server", "host", Value::Null));
    run(name, seed, peers, links)
}

pub fn duel() -> RunReport {
    let peers = ["p1", "p2"].map(|name| peer(name, "player", Value::Null));
    let mut run = run(
        "duel",
        0,
        peers.into(),
        vec![link("p1", "p2", 7, 16_000), link("p2", "p1", 9, 16_000)],
    );
    (run.peers[0].rollbacks, run.peers[0].max_rollback) = (77, 6);
    run
}

/// In steps of a second, of which every fifth is a bad one.
pub fn story(run: &RunReport, steps: u64) -> Story {
    let tracks = run.peers.iter().zip(1..).map(|(peer, number): (_, u64)| {
        let troubles = || (0..steps).map(|step| if step % 5 == 0 { number % 40 } else { 0 });
        let samples = troubles().map(|n| [60, n, 60, 0, 0, 0, 2500, 2_400_000, 65_000]);
        let client = troubles().map(|n| [n, n + 2, 50 + 10 * n, 60, n, 4000, 4_500_000]);
        let client: Vec<_> = client.filter(|_| peer.client.is_some()).collect();
        json!({"peer": peer.name, "samples": Vec::from_iter(samples), "client_samples": client})
    });
    let timeline = json!({
        "duration_micros": steps * 1_000_000, "step_micros": 1_000_000,
        "tracks": Vec::from_iter(tracks), "marks": [], "events": 0,
    });
    serde_json::from_value(json!({"timeline": timeline, "desync": null})).unwrap()
}
