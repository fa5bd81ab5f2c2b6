//! Wall-clock timing, on a machine that may have other work to do.

use std::time::{Duration, Instant};

/// How many times each thing is timed. A debug build's times are not worth a minute's wait.
pub const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 15 };

/// How long `work` takes.
#[expect(clippy::disallowed_methods, reason = "measuring time is this crate's job")]
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The least time that each of `rivals` takes in [`ROUNDS`] tries. They take turns, so that a busy
/// spell on the machine falls on all alike.
pub fn best_times<const N: usize>(mut rivals: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut best = [Duration::MAX; N];
    for _ in 0..ROUNDS {
        for (best, rival) in best.iter_mut().zip(&mut rivals) {
            *best = time(rival).min(*best);
        }
    }
    best
}

/// The nanoseconds that each of `count` equal parts of `total` takes.
pub fn nanos_each(total: Duration, count: u64) -> f64 {
    total.as_secs_f64() * 1e9 / count as f64
}
