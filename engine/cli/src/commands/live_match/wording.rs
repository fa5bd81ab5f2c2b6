//! The engine's causes, in the words of the command line.

use lagstorm_rollback::{DropCause, Mismatch};

/// The game's seed, and the `--seed` that it is derived from.
const DERIVED_SEED: &str = "setup.seed";
const TYPED_SEED: &str = "setup.run_seed";

/// Names each setting by its flag, where it has one.
pub(super) fn other_settings(mismatches: &[Mismatch]) -> String {
    let has_typed_seed = mismatches.iter().any(|mismatch| mismatch.setting == TYPED_SEED);
    let shown = mismatches.iter().filter(|m| !(has_typed_seed && m.setting == DERIVED_SEED));
    let lines = shown.map(|Mismatch { setting, local, remote, .. }| {
        let name = match setting.as_str() {
            TYPED_SEED => "--seed",
            "setup.options" => "--game-option",
            "game" => "--game",
            "tick_rate" => "--tick-rate",
            "on_desync" => "--on-desync",
            "save_interval" => "--save-interval",
            other => other,
        };
        format!("{name} is {local} here and {remote} there")
    });
    lines.collect::<Vec<_>>().join("; ")
}

pub(super) fn reason(cause: DropCause) -> &'static str {
    match cause {
        DropCause::TimedOut => ": it timed out",
        DropCause::Left => ": it left",
        DropCause::Restarted => ": it restarted",
        DropCause::DroppedUs => ": it dropped us",
        DropCause::Split => ": the match split",
        DropCause::Expelled => ": it was expelled",
        _ => "",
    }
}
