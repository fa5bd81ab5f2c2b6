//! `known_failure`: which failures a ticket excuses.

use std::collections::BTreeSet;

use lagstorm_scenario::{NEVER_EXCUSED, Scenario};

use crate::observer;
use crate::report::{RunReport, Violation};

/// Excuses a run that failed as its scenario says that it does, and fails any other.
pub(crate) fn judge(scenario: &Scenario, report: &mut RunReport) {
    let Some(ticket) = &scenario.known_failure else { return };
    report.known_failure = Some(ticket.clone());
    if report.passed {
        let message = format!(
            "it is a known failure ({ticket}), but passed; remove `known_failure` if the bug is \
             fixed, or keep to a `seed` that shows it"
        );
        return report.fail(Violation::new("unexpected-pass", message));
    }
    let listed = &scenario.known_failure_kinds;
    let is_excusable = |it: &Violation| {
        it.kind != NEVER_EXCUSED
            && !observer::is_a_mistake(it)
            && (listed.is_empty() || listed.contains(&it.kind))
    };
    // What is news comes first.
    report.violations.sort_by_key(is_excusable);
    let kinds: BTreeSet<&str> = report.violations.iter().map(|it| &*it.kind).collect();
    let message = match report.violations.iter().find(|it| !is_excusable(it)) {
        Some(other) => format!("the known failure ({ticket}) does not excuse this {}", other.kind),
        None if listed.is_empty() && kinds.len() > 1 => format!(
            "the known failure ({ticket}) excuses one kind of violation, but the run has {}; if \
             they are one bug, list them under `fails`",
            Vec::from_iter(kinds).join(", ")
        ),
        None => {
            report.excused = true;
            return;
        }
    };
    report.fail(Violation::new("unexpected-failure", message));
}
