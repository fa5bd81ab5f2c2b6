//! `just model-check [NAME...]`: explores each model, and then shows that each planted bug is caught.

use std::process::ExitCode;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;
use std::{env, thread};

use lagstorm_canaries::{Canary, Result};
use lagstorm_model::{FAILURE, Model, PlantedChecker, models, planted_bugs};

/// Runs jobs on every core, and gives how many passed.
fn count_passes<T: Sync>(jobs: &[T], passes: impl Fn(&T) -> bool + Sync) -> usize {
    let (next, passed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)) {
                    passed.fetch_add(passes(job).into(), Relaxed);
                }
            });
        }
    });
    passed.into_inner()
}

fn check_models(models: &[Model]) -> bool {
    println!("| Model | States | Depth | Seconds |\n|---|---|---|---|");
    let states = AtomicUsize::new(0);
    let passed = count_passes(models, |model| {
        #[allow(clippy::disallowed_methods, reason = "the time is only printed")]
        let began = Instant::now();
        let outcome = model.check();
        let seconds = began.elapsed().as_secs_f64();
        states.fetch_add(outcome.states, Relaxed);
        let row =
            format!("| `{}` | {} | {} | {seconds:.1} |", model.name, outcome.states, outcome.depth);
        match &outcome.counterexample {
            Some(found) => println!("{row}\n{FAILURE} {found}"),
            None => println!("{row}"),
        }
        outcome.counterexample.is_none()
    });
    println!("\n{passed} of {} models hold, in {} states\n", models.len(), states.into_inner());
    passed == models.len()
}

fn catch_bugs(all: &[Canary], chosen: &[usize]) -> Result<bool> {
    let checker = PlantedChecker::build(all)?;
    println!("| Planted bug | What it does | Model | Property | Steps |\n|---|---|---|---|---|");
    let caught = count_passes(chosen, |&position| {
        let Canary { name, bug, mode, caught_by, .. } = &all[position];
        let steps = match checker.catch(position, mode) {
            Ok(Some((property, steps))) if property == *caught_by => Ok(steps.to_string()),
            Ok(Some((property, _))) => Err(format!("MISSED; `{property}` failed")),
            Ok(None) => Err("MISSED".to_owned()),
            Err(error) => Err(format!("MISSED; {error}")),
        };
        let (Ok(text) | Err(text)) = &steps;
        println!("| `{name}` | {bug} | `{mode}` | `{caught_by}` | {text} |");
        steps.is_ok()
    });
    println!("\n{caught} of {} planted bugs caught", chosen.len());
    Ok(caught == chosen.len())
}

/// Gives whether every model holds and every bug was caught.
fn run() -> Result<bool> {
    let (names, mut models, bugs): (Vec<String>, _, _) =
        (env::args().skip(1).collect(), models(), planted_bugs()?);
    let is_known = |name: &String| {
        models.iter().any(|it| it.name == name) || bugs.iter().any(|it| it.name == *name)
    };
    if let Some(name) = names.iter().find(|name| !is_known(name)) {
        return Err(format!(
            "no model or bug is called {name:?}; docs/model-checking.md lists them"
        )
        .into());
    }
    let is_chosen = |name: &str| names.is_empty() || names.iter().any(|it| it == name);
    models.retain(|model| is_chosen(model.name));
    let chosen: Vec<_> = (0..bugs.len()).filter(|&it| is_chosen(&bugs[it].name)).collect();
    // A model that fails with no bug planted would seem to catch them all.
    Ok((models.is_empty() || check_models(&models))
        && (chosen.is_empty() || catch_bugs(&bugs, &chosen)?))
}

fn main() -> ExitCode {
    match run() {
        Ok(has_passed) => ExitCode::from(u8::from(!has_passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
