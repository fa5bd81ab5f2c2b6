//! What failures from different runs have in common when they come from one bug.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::report::{RunReport, Violation};

/// How a run failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    /// The kind of its first violation.
    pub kind: String,
    /// What that has in common with other runs' violations from the same bug.
    pub cause: String,
    /// The fields that differ, with `*` for each position in a list.
    pub fields: BTreeSet<String>,
    /// What happened.
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cause {
    words: String,
    fields: BTreeSet<String>,
}

impl Cause {
    pub(crate) fn ends_with(&self, words: &str) -> bool {
        self.words.ends_with(words)
    }
}

impl From<String> for Cause {
    fn from(words: String) -> Self {
        Self { words, fields: BTreeSet::new() }
    }
}

/// The message without its frames, times and numbered peers.
pub(crate) fn of_message(message: &str) -> Cause {
    let general = |word: &str| match word.trim_matches(['(', ',', ':', ';', ')']) {
        core if core.contains(|c: char| c.is_ascii_digit()) => word.replacen(core, "_", 1),
        _ => word.to_owned(),
    };
    message.split(' ').map(general).collect::<Vec<_>>().join(" ").into()
}

/// A field's path, with `*` for each position in a list.
pub(crate) fn in_any_item(path: &str) -> String {
    let general = |step| if str::parse::<u64>(step).is_ok() { "*" } else { step };
    path.split('/').map(general).collect::<Vec<_>>().join("/")
}

/// For a state that is wrong at the fields with these paths, in whichever items of its lists.
pub(crate) fn of_fields<'a>(paths: impl Iterator<Item = &'a str>) -> Cause {
    let fields: Vec<String> = paths.filter(|path| !path.is_empty()).map(in_any_item).collect();
    let place = fields.first().map_or(String::new(), |first| format!(" at {first}"));
    Cause { words: format!("the state differs{place}"), fields: fields.into_iter().collect() }
}

/// The place that [`panic::catch`](crate::game::panic::catch) ends its message with.
pub(crate) fn of_panic(message: &str) -> Cause {
    match message.rsplit_once(" (at ") {
        Some((_, place)) => format!("at {}", place.trim_end_matches(')')).into(),
        None => of_message(message),
    }
}

impl Symptom {
    /// `None` if the run passed.
    pub(crate) fn of(run: &RunReport) -> Option<Self> {
        let Violation { kind, cause, message } = run.violations.first()?.clone();
        Some(Self { kind, cause: cause.words, fields: cause.fields, message })
    }

    /// Failures with equal keys are counted as one. A wrong state that no peer happened to notice
    /// is the same bug as the desync that it gives when one does.
    pub(crate) fn key(&self) -> String {
        let kind = if self.kind == "wrong-state" { "desync" } else { &self.kind };
        format!("{kind}: {}", self.cause)
    }

    /// Whether `other` is this, or is what this becomes once it has spread to more fields.
    pub(crate) fn accounts_for(&self, other: &Self) -> bool {
        self.key() == other.key() || !self.fields.is_empty() && self.fields.is_subset(&other.fields)
    }

    /// Whether a smaller scenario still fails in this way. Fields and wording may change as it
    /// shrinks, but another panic or another rule is another bug, and so is missing an
    /// expectation in another way.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let is_told_by_cause = ["panic", "crash", "hang", "game-error", "node-error", "invariant"]
            .contains(&&*self.kind)
            || self.expectation().is_some();
        self.kind == other.kind && (!is_told_by_cause || self.cause == other.cause)
    }

    /// The key of the expectation that failed, if one did.
    pub(crate) fn expectation(&self) -> Option<&str> {
        self.kind.strip_prefix("expect.")
    }

    /// Whether the run's dumps show it. Others are of a `corrupt_state` that was asked for.
    pub fn is_shown_by_a_dump(&self) -> bool {
        matches!(&*self.kind, "desync" | "false-desync" | "wrong-dump" | "missed-resync")
            || self.kind.starts_with("unsound-")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_leaves_out_what_differs_from_run_to_run() {
        assert_eq!(
            of_message("dropped p2 after 1.5s of silence, not 5s, in frame 12").words,
            "dropped _ after _ of silence, not _, in frame _"
        );
        assert_eq!(
            of_fields(["/players/12/hp2", "/rng"].into_iter()).words,
            "the state differs at /players/*/hp2"
        );
        assert_eq!(of_panic("index 7 (at most 3) (at src/a.rs:4:9)").words, "at src/a.rs:4:9");
    }
}
