//! Many runs, on many cores.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use lagstorm_scenario::Scenario;

use crate::{Catalog, Report, Run, RunReport};

/// Games are used to the main thread's stack, which is larger than another's by default.
const STACK_BYTES: usize = 16 << 20;

/// Runs every seed of every scenario on `jobs` threads. The report is in the order of the scenarios
/// and then their seeds, however the runs were scheduled.
///
/// `progress` is told of each stretch of time that a run simulates. `finish` gets each run as it
/// ends, with its scenario's position, so that dumps can be written and need not all be held.
///
/// # Errors
/// If the threads cannot be started, or `finish` fails.
pub fn run_campaign(
    catalog: &Catalog,
    scenarios: &[Scenario],
    jobs: NonZeroUsize,
    progress: impl Fn(Duration) + Sync,
    finish: impl Fn(usize, Run) -> io::Result<RunReport> + Sync,
) -> io::Result<Report> {
    let runs: Vec<(usize, u64)> = (scenarios.iter().enumerate())
        .flat_map(|(index, scenario)| {
            (0..scenario.seeds).map(move |offset| (index, scenario.seed.wrapping_add(offset)))
        })
        .collect();
    let next = AtomicUsize::new(0);
    let work = || -> io::Result<Vec<(usize, RunReport)>> {
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Relaxed);
            let Some(&(index, seed)) = runs.get(position) else { return Ok(done) };
            let run = catalog.run_with_progress(&scenarios[index], seed, &progress);
            // An error leaves the other threads nothing more to take.
            done.push((
                position,
                finish(index, run).inspect_err(|_| next.store(runs.len(), Relaxed))?,
            ));
        }
    };
    // Not a rayon pool: while a game waited on rayon, its thread would start another run inside
    // this one, and a thread has room for one simulated network.
    let mut done = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let workers: Vec<_> = (0..jobs.get().min(runs.len())).map(start).collect();
        let mut done = Vec::new();
        for worker in workers {
            done.extend(worker?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        io::Result::Ok(done)
    })?;
    done.sort_unstable_by_key(|(position, _)| *position);
    Ok(Report::new(done.into_iter().map(|(_, report)| report).collect()))
}
