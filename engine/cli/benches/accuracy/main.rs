//! `just accuracy`: how closely Lagstorm keeps to what a scenario says. One module for each subject.

mod proxy;

use std::io;
use std::process::ExitCode;

/// Each prints its figures, and gives the targets that it missed.
const SUBJECTS: &[fn() -> io::Result<Vec<String>>] = &[proxy::measure];

fn main() -> io::Result<ExitCode> {
    let mut misses = Vec::new();
    for measure in SUBJECTS {
        misses.extend(measure()?);
    }
    if misses.is_empty() {
        println!("Every target is met.");
        return Ok(ExitCode::SUCCESS);
    }
    misses.iter().for_each(|miss| println!("MISSED: {miss}"));
    Ok(ExitCode::FAILURE)
}
