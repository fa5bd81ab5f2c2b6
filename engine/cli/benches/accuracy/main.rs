//! `just accuracy`: how closely the proxy keeps to a scenario, and how often the analyzer is right.
//! One module for each subject. `docs/analyzer-accuracy.md` has the analyzer's method.

mod cheats;
mod dice;
mod fits;
mod proxy;
mod regions;
mod rig;
mod savings;
mod spikes;

use std::io;
use std::process::ExitCode;

use dice::Set;

/// It prints its figures, and gives the targets that it missed.
type Measure = fn(Set) -> io::Result<Vec<String>>;

const SUBJECTS: [(&str, Measure); 6] = [
    ("proxy", |_| proxy::measure()),
    ("spikes", spikes::measure),
    ("cheats", cheats::measure),
    ("fits", fits::measure),
    ("savings", savings::measure),
    ("regions", regions::measure),
];

fn main() -> io::Result<ExitCode> {
    let mut names: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let set = if names.iter().any(|name| name == "--tuning") { Set::Tuning } else { Set::Scoring };
    names.retain(|name| name != "--tuning");
    if let Some(name) = names.iter().find(|name| SUBJECTS.iter().all(|(known, _)| known != name)) {
        eprintln!(
            "no subject is called {name}; there are: {}",
            SUBJECTS.map(|(name, _)| name).join(", ")
        );
        return Ok(ExitCode::from(2));
    }
    let mut misses = Vec::new();
    for (_, measure) in
        SUBJECTS.iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name))
    {
        misses.extend(measure(set)?);
        println!();
    }
    if misses.is_empty() {
        println!("Every target is met.");
        return Ok(ExitCode::SUCCESS);
    }
    misses.iter().for_each(|miss| println!("MISSED: {miss}"));
    Ok(ExitCode::FAILURE)
}
