//! `just canaries [--seed N] [NAME...]`: switches each canary on in turn, and hunts until it is caught.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, thread};

use lagstorm_canaries::{Canary, Result, SWITCH, canaries, make_copy, workspace};

const MAX_SEEDS: u64 = 5000;

/// The program that hunts, with every canary in it.
struct Hunter {
    program: PathBuf,
    first_seed: u64,
}

enum Catch {
    /// By its own check, after this many seeds.
    Caught(u64),
    /// With how many runs failed by each other check.
    Missed(BTreeMap<String, u64>),
}

impl Hunter {
    fn build(canaries: &[Canary], first_seed: u64) -> Result<Self> {
        let folder = workspace().join("target/canaries");
        let (copy, target) = (folder.join("source"), folder.join("target"));
        make_copy(canaries, &copy)?;
        let status = Command::new(env!("CARGO"))
            .args(["build", "--locked", "--quiet", "--profile", "canaries", "--features", "hunt"])
            .args(["--package", env!("CARGO_PKG_NAME"), "--bin", "canary-hunt", "--target-dir"])
            .arg(&target)
            .env("RUSTFLAGS", "--cap-lints allow")
            .current_dir(copy)
            .status()?;
        let program = Path::new("canaries/canary-hunt").with_extension(env::consts::EXE_EXTENSION);
        let hunter = Self { program: target.join(program), first_seed };
        status
            .success()
            .then_some(hunter)
            .ok_or_else(|| "the copy with the canaries does not build".into())
    }

    fn command(&self, canary: &Canary, first_seed: u64, seeds: u64) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args([&canary.mode, &first_seed.to_string(), &seeds.to_string()])
            .env_remove(SWITCH);
        command
    }

    fn hunt(&self, position: usize, canary: &Canary) -> Result<Catch> {
        let mut command = self.command(canary, self.first_seed, MAX_SEEDS);
        let mut child = command.env(SWITCH, position.to_string()).stdout(Stdio::piped()).spawn()?;
        let mut others = BTreeMap::new();
        for line in BufReader::new(child.stdout.take().ok_or("the hunt has no output")?).lines() {
            let line = line?;
            let mut words = line.split(' ');
            let (seed, kind) =
                words.next().zip(words.next()).ok_or("the hunt printed a bad line")?;
            let seed: u64 = seed.parse()?;
            if kind != canary.caught_by {
                *others.entry(kind.to_owned()).or_default() += 1;
            } else if self.passes_unplanted(canary, seed)? {
                child.kill()?;
                child.wait()?;
                return Ok(Catch::Caught(seed - self.first_seed + 1));
            }
        }
        let status = child.wait()?;
        let failure = || format!("the hunt for `{}` ended with {status}", canary.name).into();
        status.success().then_some(Catch::Missed(others)).ok_or_else(failure)
    }

    /// A seed that fails with no canary says nothing of this one.
    fn passes_unplanted(&self, canary: &Canary, seed: u64) -> Result<bool> {
        let output = self.command(canary, seed, 1).output()?;
        Ok(output.status.success() && output.stdout.is_empty())
    }
}

/// Gives whether every canary was caught.
fn run() -> Result<bool> {
    let (mut names, all): (Vec<String>, _) = (env::args().skip(1).collect(), canaries()?);
    let mut first_seed = 0;
    if names.first().is_some_and(|it| it == "--seed") {
        let seed = names.drain(..names.len().min(2)).nth(1).and_then(|it| it.parse().ok());
        first_seed = seed.ok_or("--seed needs a whole number")?;
    }
    if let Some(name) = names.iter().find(|name| all.iter().all(|it| it.name != **name)) {
        return Err(format!("no canary is called {name:?}; canaries/bugs lists them").into());
    }
    let hunter = Hunter::build(&all, first_seed)?;
    let is_chosen =
        |(_, canary): &(usize, &Canary)| names.is_empty() || names.contains(&canary.name);
    let (chosen, next): (Vec<_>, _) =
        (all.iter().enumerate().filter(is_chosen).collect(), AtomicUsize::new(0));
    let take_turns = || -> Result<Vec<(usize, Catch)>> {
        let turns = std::iter::from_fn(|| chosen.get(next.fetch_add(1, Relaxed)));
        let hunt = |&(position, canary): &(usize, &Canary)| {
            let catch = hunter.hunt(position, canary)?;
            eprintln!("{}: {}", canary.name, outcome(&catch));
            Ok((position, catch))
        };
        turns.map(hunt).collect()
    };
    let mut catches = BTreeMap::new();
    thread::scope(|scope| -> Result<()> {
        let workers: Vec<_> =
            (0..thread::available_parallelism()?.get()).map(|_| scope.spawn(take_turns)).collect();
        for worker in workers {
            catches.extend(worker.join().map_err(|_| "a worker panicked")??);
        }
        Ok(())
    })?;
    println!("| Canary | Bug | Mode | Caught by | Seeds |\n|---|---|---|---|---|");
    for (&position, catch) in &catches {
        let Canary { name, bug, mode, caught_by, .. } = &all[position];
        println!("| `{name}` | {bug} | {mode} | `{caught_by}` | {} |", outcome(catch));
    }
    let caught = catches.values().filter(|it| matches!(it, Catch::Caught(_))).count();
    println!("\n{caught} of {} caught within {MAX_SEEDS} seeds", catches.len());
    Ok(caught == catches.len())
}

fn outcome(catch: &Catch) -> String {
    match catch {
        Catch::Caught(seeds) => seeds.to_string(),
        Catch::Missed(others) => format!("MISSED; other checks failed {others:?}"),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(is_caught) => ExitCode::from(u8::from(!is_caught)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
