//! `just bench`: measures Lagstorm beside its peers, and fails if it misses a required target.
//! `docs/performance.md` has the method.

mod authority;
mod engines;
mod harness;
mod large_states;
mod maps;
mod table;

use std::error::Error;
use std::process::{Command, ExitCode, Stdio};

use lagstorm_comparison::Heap;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let counted = Command::new(env!("CARGO_BIN_EXE_heap")).stderr(Stdio::inherit()).output()?;
    let heap: Heap = serde_json::from_slice(&counted.stdout).map_err(|_| {
        format!("the program that counts allocations ended with {}", counted.status)
    })?;
    let misses = engines::table(&heap).print()
        + harness::table(&heap).print()
        + large_states::table().print()
        + maps::table().print()
        + authority::table().print();
    if misses > 0 {
        println!("Required targets missed: {misses}.");
        return Ok(ExitCode::FAILURE);
    }
    println!("Every required target is met.");
    Ok(ExitCode::SUCCESS)
}
