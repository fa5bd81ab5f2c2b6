//! A whole match in which the fuzzer picks the presses, each datagram's fate, and who comes and
//! goes. It must converge.

use crate::stage::{Faithful, Stage};
use crate::{Reached, Target, script};

/// The target.
pub const TARGET: Target = Target {
    name: "convergence",
    goals: "rollback, drop, join, split, spectator, state transfer, dump, resync, veto, message,
        new address, expulsion, closed seat, reopened seat, first state",
    max_heap_bytes: 16 << 20,
    run,
};

fn run(input: &[u8]) -> Reached {
    let (setup, beats) = script(input);
    let mut stage = Stage::new(setup);
    beats.into_iter().for_each(|beat| stage.perform(beat, &mut Faithful));
    stage.assert_converges(None, &mut Faithful);
    stage.reached()
}
