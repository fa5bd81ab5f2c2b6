//! A game that goes wrong in the way that its `fault` option names, for the tests to hunt.

use std::hint::black_box;
use std::process::{self, ExitCode};

use lagstorm::{Catalog, PlainGame, SimpleGame, Step};
use serde::{Deserialize, Deserializer, Serialize};

const FAULTS: [&str; 10] = [
    "none",
    "abort",
    "orphan",
    "exit",
    "overflow",
    "allocation",
    "leak",
    "loop",
    "fragile",
    "skip",
];

#[derive(Clone, Serialize, Deserialize)]
struct Fuse {
    #[serde(deserialize_with = "reserve")]
    capacity: u64,
    total: u64,
    fault: String,
    #[serde(skip)]
    heat: u64,
}

/// As a physics engine does with the capacity of a map. Any value but its own is too much.
fn reserve<'de, D: Deserializer<'de>>(field: D) -> Result<u64, D::Error> {
    let capacity = u64::deserialize(field)?;
    black_box(Vec::<u8>::with_capacity((capacity as usize) << 48));
    Ok(capacity)
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box([recurse(depth + 1); 64])[0] }
}

impl PlainGame for Fuse {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        self.total += step.inputs().iter().map(|input| 2 * u64::from(*input.value())).sum::<u64>();
        // Only a match of three gets here, so a hunt has other runs to go on with.
        let is_due = step.frame().get() == 100 && step.inputs().len() == 3;
        match &*self.fault {
            "abort" if is_due => process::abort(),
            // The child has the worker's standard input, and lives for as long as the harness does.
            "orphan" if is_due => {
                let wait =
                    "exec > /dev/null 2>&1; while kill -0 $LAGSTORM_WORKER_OF; do sleep 1; done";
                let _ = process::Command::new("sh").args(["-c", wait]).spawn();
                process::abort()
            }
            "exit" if is_due => process::exit(0),
            "overflow" if is_due => self.total = recurse(0),
            "allocation" if is_due => drop(black_box(Vec::<u8>::with_capacity(1 << 60))),
            "leak" if is_due => loop {
                black_box(vec![1_u8; 1 << 20]).leak();
            },
            "loop" if is_due => loop {
                std::thread::yield_now();
            },
            // No play makes the total odd, and only a rollback meets it so.
            "fragile" if self.total % 2 == 1 && step.is_resimulation() => process::abort(),
            "skip" => (self.heat, self.total) = (self.heat + 1, self.total + self.heat / 3000),
            _ => {}
        }
    }
}

fn main() -> ExitCode {
    let create = |setup: &lagstorm::GameSetup| {
        let fault = setup.options.get("fault").unwrap_or("none").to_owned();
        Fuse { capacity: 0, total: 0, fault, heat: 0 }
    };
    let game = SimpleGame::new("fuse", create);
    lagstorm::main(
        &Catalog::default()
            .with_game(game.with_info(|it| it.players(2..=3).choice("fault", FAULTS))),
    )
}
