//! Times a command, and holds figures to their targets.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) const ROUNDS: usize = 3;

/// The quickest of some runs, in seconds, and the most memory that any had, in MiB.
pub(crate) fn cost(command: &mut Command, rounds: usize) -> io::Result<(f64, f64)> {
    let (mut seconds, mut kibibytes) = (f64::INFINITY, 0.0_f64);
    for _ in 0..rounds {
        let (start, mut child) =
            (Instant::now(), command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let status = loop {
            let about = std::fs::read_to_string(format!("/proc/{}/status", child.id()))?;
            let peak = about.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok()
            });
            kibibytes = kibibytes.max(peak.unwrap_or(0.0));
            match child.try_wait()? {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        };
        if !status.success() {
            return Err(io::Error::other(format!("{command:?} ended with {status}")));
        }
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    Ok((seconds, kibibytes / 1024.0))
}

pub(crate) fn lagstorm(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagstorm"));
    command.current_dir(folder);
    command
}

#[derive(Default)]
pub(crate) struct Targets {
    pub(crate) missed: usize,
}

impl Targets {
    pub(crate) fn show(&mut self, is_met: bool, what: String) {
        self.missed += usize::from(!is_met);
        println!("{} {what}", if is_met { "met   " } else { "MISSED" });
    }
}
