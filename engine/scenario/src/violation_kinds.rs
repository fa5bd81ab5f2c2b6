//! The kinds of violation that a run can fail with.

use crate::read::expectation_keys;

/// The kind of each check's violations. `docs/harness.md` defines them.
pub const CHECK_KINDS: &[&str] = &[
    "accepted-forgery",
    "causeless-adoption",
    "causeless-drop",
    "causeless-join",
    "confirmed-changed",
    "corrupt-state",
    "crash",
    "desync",
    "false-desync",
    "fell-silent",
    "game-error",
    "hang",
    "invariant",
    "late-drop",
    "latency-creep",
    "lost-message",
    "missed-desync",
    "missed-resync",
    "needless-hello",
    "needless-relay",
    "needless-stall",
    "never-played",
    "no-path",
    "no-progress",
    "node-error",
    "not-converged",
    "out-of-range",
    "over-budget",
    "panic",
    "spectator-ahead",
    "split-brain",
    "starved-entity",
    "stuck",
    "time-sync",
    "unbounded",
    "unreadable",
    "unsaved-state",
    "unsound-input",
    "unsound-state",
    "wrong-address",
    "wrong-adoption",
    "wrong-cause",
    "wrong-correction",
    "wrong-cut",
    "wrong-delay",
    "wrong-drawing",
    "wrong-drop",
    "wrong-dump",
    "wrong-event",
    "wrong-input",
    "wrong-interest",
    "wrong-join",
    "wrong-link",
    "wrong-message",
    "wrong-prediction",
    "wrong-rewind",
    "wrong-snapshot",
    "wrong-state",
];

/// A run that misses it no longer tests what it was written for, so no known failure excuses it.
pub const NEVER_EXCUSED: &str = "expect.reached";

/// Those of the checks, and then those of the expectations.
pub(crate) fn all() -> Vec<String> {
    let checks = CHECK_KINDS.iter().map(|&kind| kind.to_owned());
    checks.chain(expectation_keys().map(|key| format!("expect.{key}"))).collect()
}
