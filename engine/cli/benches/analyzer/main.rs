//! `just bench-analyzer`: the analyzer's speed and memory beside tshark's. `docs/analyzer-accuracy.md`
//! has the method.
#![expect(clippy::disallowed_methods, reason = "real time is the subject")]

mod captures;
mod live;
#[path = "../commands/measure.rs"]
mod measure;
#[expect(dead_code, reason = "it is shared with `just accuracy`")]
#[path = "../accuracy/rig.rs"]
mod rig;

use std::fs::File;
use std::io;
use std::process::{Command, ExitCode};

use captures::Crowd;
use measure::{ROUNDS, Targets, cost, lagstorm};

fn main() -> io::Result<ExitCode> {
    let (folder, mut targets) =
        (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?, Targets::default());
    let (folder, mut seconds_per_byte) = (folder.path(), None);
    for (seconds, most_mebibytes) in [(19, 100.0), (187, 500.0)] {
        let packets = Crowd::of(seconds).write(File::create(folder.join("big.pcapng"))?)?;
        let bytes = folder.join("big.pcapng").metadata()?.len() as f64;
        let (ours, memory) =
            cost(lagstorm(folder).args(["analyze", "big.pcapng", "--json"]), ROUNDS)?;
        println!(
            "{:.0} MB, {packets} packets of 1,000 synthetic players: {ours:.2} s",
            bytes / 1e6
        );
        targets.show(
            memory < most_mebibytes,
            format!("{memory:.0} MiB; under {most_mebibytes} is required"),
        );
        if let Some(before) = seconds_per_byte.replace(ours / bytes) {
            let growth = ours / bytes / before;
            targets.show(
                growth < 1.25,
                format!("a byte takes {growth:.2} times as long as before; under 1.25 is required"),
            );
            continue;
        }
        let mut tshark = Command::new("tshark");
        let (theirs, memory) = cost(
            tshark.current_dir(folder).args(["-r", "big.pcapng", "-q", "-z", "conv,udp"]),
            ROUNDS,
        )?;
        targets.show(
            theirs / ours >= 20.0,
            format!(
                "{:.1} times as fast as tshark's {theirs:.1} s in {memory:.0} MiB; 20 is required",
                theirs / ours
            ),
        );
        let ranges = (0..10).flat_map(|region| {
            ["--range".to_owned(), format!("region {region}=fd00:{region}::/32")]
        });
        let (seconds, _) =
            cost(lagstorm(folder).args(["regions", "big.pcapng"]).args(ranges), ROUNDS)?;
        targets.show(
            seconds < 10.0,
            format!("its players compare as 10 regions in {seconds:.2} s; under 10 is required"),
        );
    }
    let losses = Vec::from_iter((1..=25).map(|percent| format!("{percent}%"))).join(", ");
    let yaml = format!(
        "{{duration: 1m, network: {{ping: 100ms, burst_loss: {{rate: 1%, length: 2}}}}, matrix: {{loss: [{losses}], burst_loss.length: [2, 4, 8, 16]}}}}"
    );
    std::fs::write(folder.join("losses.yaml"), yaml)?;
    let (seconds, _) = cost(lagstorm(folder).args(["run", "losses.yaml"]), ROUNDS)?;
    targets.show(
        seconds < 30.0,
        format!("100 loss scenarios of a minute run in {seconds:.2} s; under 30 is required"),
    );
    let (rate, lag) = live::measure(lagstorm(folder))?;
    targets.show(
        lag < 1.0 && rate > 9900.0,
        format!(
            "at {rate:.0} packets a second, each is reported on within {lag:.2} s; 1 is required"
        ),
    );
    Ok(ExitCode::from(u8::from(targets.missed > 0)))
}
