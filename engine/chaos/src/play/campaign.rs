//! Many runs, on many cores and many machines.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;
use std::{fmt, io, thread};

use lagstorm_scenario::Scenario;
use serde::{Deserialize, Serialize};

use crate::play::Catalog;
use crate::report::Run;

/// Games are used to the main thread's stack, which is larger than another's by default.
pub(crate) const STACK_BYTES: usize = 16 << 20;

const MAX_SHARDS: u64 = 10_000;

/// One machine's part of a campaign. Shard `I/N` has every `N`th run, from the `I`th.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    number: u64,
    count: u64,
}

impl Shard {
    /// Every run.
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Its `I`, which counts from 1.
    #[doc(hidden)]
    pub fn number(self) -> u64 {
        self.number
    }

    /// Its `N`.
    #[doc(hidden)]
    pub fn count(self) -> u64 {
        self.count
    }

    /// How many of a campaign's runs it has.
    #[doc(hidden)]
    pub fn share_of(self, runs: u64) -> u64 {
        runs.saturating_sub(self.number - 1).div_ceil(self.count)
    }

    /// Where one of its own runs comes in the whole campaign.
    pub(crate) fn position(self, own: u64) -> u64 {
        own * self.count + self.number - 1
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/');
        match parts.map(|(number, count)| (number.trim().parse(), count.trim().parse())) {
            Some((Ok(_), Ok(count))) if count > MAX_SHARDS => {
                Err(format!("there can be at most {MAX_SHARDS} shards"))
            }
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err("expected I/N with I from 1 to N, as in 2/8".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Runs one shard of every seed of every scenario, on `jobs` threads. It gives what `finish` did, in the order of
/// the scenarios and then their seeds, however the runs were scheduled.
///
/// `progress` is told of each stretch of time that a run simulates. `finish` gets each run as it
/// ends, with its scenario's position, so that dumps can be written and need not all be held.
///
/// # Errors
/// If the threads cannot be started, or `finish` fails.
pub fn run_campaign<T: Send>(
    catalog: &Catalog,
    scenarios: &[Scenario],
    shard: Shard,
    jobs: NonZeroUsize,
    progress: impl Fn(Duration) + Sync,
    finish: impl Fn(usize, Run) -> io::Result<T> + Sync,
) -> io::Result<Vec<T>> {
    let runs: Vec<(usize, u64)> = (scenarios.iter().enumerate())
        .flat_map(|(index, scenario)| {
            (0..scenario.seeds).map(move |offset| (index, scenario.seed.wrapping_add(offset)))
        })
        .collect();
    let work = |own: u64| {
        let (index, seed) = runs[shard.position(own) as usize];
        finish(index, catalog.run_with_progress(&scenarios[index], seed, &progress)).map(Some)
    };
    in_parallel(jobs, shard.share_of(runs.len() as u64), || false, work)
}

/// Does `work` for each number below `count`, and gives what it returned, in that order. Once it
/// `should_stop`, the numbers that have been begun are finished, so there is never a gap.
pub(crate) fn in_parallel<T: Send>(
    jobs: NonZeroUsize,
    count: u64,
    should_stop: impl Fn() -> bool + Sync,
    work: impl Fn(u64) -> io::Result<Option<T>> + Sync,
) -> io::Result<Vec<T>> {
    let (next, has_failed) = (AtomicU64::new(0), AtomicBool::new(false));
    let take_turns = || -> io::Result<Vec<(u64, T)>> {
        let mut done = Vec::new();
        while !has_failed.load(Relaxed) && !should_stop() {
            let number = next.fetch_add(1, Relaxed);
            if number >= count {
                break;
            }
            let result = work(number).inspect_err(|_| has_failed.store(true, Relaxed))?;
            done.extend(result.map(|result| (number, result)));
        }
        Ok(done)
    };
    // Not a rayon pool: while a game waited on rayon, its thread would start another run inside
    // this one, and a thread has room for one simulated network.
    let mut done = thread::scope(|scope| {
        let start =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns);
        let workers: Vec<_> = (0..count.min(jobs.get() as u64)).map(start).collect();
        let mut done = Vec::new();
        for worker in workers {
            done.extend(worker?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        io::Result::Ok(done)
    })?;
    done.sort_unstable_by_key(|(number, _)| *number);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
