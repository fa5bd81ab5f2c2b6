//! How soon a packet on standard input shows in the rolling results.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use lagstorm_report::Capture;

use crate::captures::Crowd;

const PACKETS_PER_SECOND: u32 = 10_000;
const SECONDS: u32 = 20;
/// With 100 clients each, they send at a little over that rate.
const COPIES: usize = 2;

/// Gives the rate that was kept up, and the longest time in seconds from a packet to a line that counts it.
pub(crate) fn measure(mut lagstorm: Command) -> io::Result<(f64, f64)> {
    let crowd = Crowd::of(SECONDS);
    lagstorm
        .args(["analyze", "-", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = lagstorm.spawn()?;
    let (input, lines) = child.stdin.take().zip(child.stderr.take()).expect("both are piped");
    let (start, count) = (Instant::now(), PACKETS_PER_SECOND * SECONDS);
    let due = |index: u32| Duration::from_secs(1) * index / PACKETS_PER_SECOND;
    let measured = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let (mut counted, mut lag) = (0, Duration::ZERO);
            for line in BufReader::new(lines).lines().map_while(Result::ok) {
                let Some(packets) = serde_json::from_str::<serde_json::Value>(&line)
                    .ok()
                    .and_then(|it| it["packets"].as_u64())
                else {
                    continue;
                };
                (counted, lag) =
                    (packets as u32, lag.max(start.elapsed().saturating_sub(due(counted))));
            }
            if counted == count { lag.as_secs_f64() } else { f64::INFINITY }
        });
        let mut capture = Capture::new(input)?;
        capture.key_log(crowd.key_log())?;
        for (index, (at, [from, to], payload)) in (0..count).zip(crowd.packets(COPIES)) {
            std::thread::sleep(due(index).saturating_sub(start.elapsed()));
            capture.packet(at, from, to, payload)?;
        }
        let rate = f64::from(count) / start.elapsed().as_secs_f64();
        // The last packets too must be reported on before the stream ends.
        std::thread::sleep(Duration::from_secs(1));
        drop(capture);
        Ok((rate, watcher.join().expect("it does not panic")))
    });
    child.wait()?;
    measured
}
