//! The fuzz targets, each a function from bytes to what they reached. See `docs/fuzzing.md`.

#![forbid(unsafe_code)]
#![allow(clippy::unwrap_used, reason = "a panic is how a target fails")]

pub mod captures;
pub mod convergence;
pub mod datagrams;
mod edit;
pub mod files;
mod game;
pub mod hostile;
pub mod lobby;
pub mod scenario;
pub mod served;
mod stage;
pub mod trace;
pub mod traffic;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};

/// Every target.
pub const TARGETS: [Target; 12] = [
    captures::CAPTURE,
    captures::PROTOCOL,
    convergence::TARGET,
    datagrams::TARGET,
    files::TARGET,
    hostile::TARGET,
    lobby::TARGET,
    scenario::TARGET,
    served::CLIENT,
    served::SERVER,
    trace::TARGET,
    traffic::TARGET,
];

/// Longer inputs are cut to this, so that each target's bound is one number.
const MAX_INPUT_BYTES: usize = 4096;

/// Whether to print an input's script and what comes of it, to help in reading a failure.
static TRACES: LazyLock<bool> = LazyLock::new(|| std::env::var_os("FUZZ_TRACE").is_some());

/// The names of the situations that an input brought about.
pub type Reached = BTreeSet<String>;

/// One thing to fuzz.
pub struct Target {
    /// The name of its binary and of its folder of seeds.
    pub name: &'static str,
    /// What its seeds must reach between them, separated by commas.
    goals: &'static str,
    /// The most that an input may have on the heap at once, the target's own data included.
    max_heap_bytes: u64,
    run: fn(&[u8]) -> Reached,
}

impl Target {
    /// Runs an input, and gives what it reached and its peak on the heap.
    ///
    /// # Panics
    /// If the input shows a bug.
    pub fn check(&self, input: &[u8]) -> (Reached, u64) {
        let (input, mut reached) = (&input[..input.len().min(MAX_INPUT_BYTES)], Reached::new());
        let peak = allocation_counter::measure(|| reached = (self.run)(input)).bytes_max;
        assert!(peak <= self.max_heap_bytes, "{peak} bytes are over {}", self.max_heap_bytes);
        (reached, peak)
    }

    /// What its seeds must reach between them.
    pub fn goals(&self) -> Reached {
        self.goals.split(',').map(|goal| goal.trim().to_owned()).collect()
    }

    /// Its folder in `seeds` or `corpus`.
    pub fn folder(&self, parent: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(parent).join(self.name)
    }

    /// The files in that folder, in order, each with its content.
    pub fn inputs(&self, parent: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = std::fs::read_dir(self.folder(parent)).into_iter().flatten();
        let paths: BTreeSet<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.into_iter().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
    }
}

/// Reads an input as a setup, and then as steps until it runs out.
fn script<'a, Setup, Step>(input: &'a [u8]) -> (Setup, Vec<Step>)
where
    Setup: Arbitrary<'a> + Debug,
    Step: Arbitrary<'a> + Debug,
{
    let mut input = Unstructured::new(input);
    let setup = input.arbitrary().expect("a setup can be made of any bytes");
    let steps = std::iter::from_fn(|| (!input.is_empty()).then(|| input.arbitrary().ok())?);
    let steps: Vec<Step> = steps.collect();
    if *TRACES {
        eprintln!("{setup:?}");
        steps.iter().for_each(|step| eprintln!("{step:?}"));
    }
    (setup, steps)
}

/// The item that a fuzzer's number stands for.
fn pick<T>(items: &[T], number: impl Into<usize>) -> Option<&T> {
    items.get(number.into().checked_rem(items.len())?)
}
