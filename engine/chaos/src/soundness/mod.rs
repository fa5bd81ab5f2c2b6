//! Finds out whether a game's state or input is itself unfit to be compared or sent, and says why.
//!
//! It plays the game apart from any match, so a match pays nothing for it frame by frame. A run is
//! followed by an examination only if it failed, or ended with the checksum that it began with.

mod blindness;
mod contrast;
mod divergence;
mod examination;
mod flaw;
mod wording;

use contrast::Contrast;
use flaw::Flaw;
use lagstorm_core::Value;
use lagstorm_rollback::Dump;
use lagstorm_scenario::{InputStyle, Role, Scenario};

use crate::factory::Maker;
use crate::{GameFactory, Outcome, Run, RunReport, Violation, panic};

/// An examination has presses of its own, which may take longer than the run's to meet a flaw.
const SPARE_FRAMES: u64 = 600;

/// The violations that a flawed state or input can lead to.
const SYMPTOMS: [&str; 9] = [
    "desync",
    "false-desync",
    "missed-desync",
    "missed-resync",
    "wrong-input",
    "wrong-state",
    "corrupt-state",
    "stuck",
    "node-error",
];

/// A panic in the game is for the run or test itself to find.
fn attempt(search: impl FnOnce() -> Option<Flaw>) -> Option<Flaw> {
    panic::catch(search).ok().flatten()
}

/// For a test with no network. If that has failed, a flaw that shows only in a state transfer cannot
/// be the cause, and must not hide it.
pub(crate) fn require<F: GameFactory>(
    maker: &Maker<F>,
    style: InputStyle,
    frames: u64,
    has_failed: bool,
) -> Result<(), String> {
    let found = attempt(|| examination::examine(maker, style, frames))
        .filter(|flaw| !(has_failed && flaw.needs_a_transfer()))
        .or_else(|| attempt(|| blindness::examine(maker)));
    found.map_or(Ok(()), |flaw| Err(flaw.to_string()))
}

/// Adds a violation to `run` if its game is unsound, ahead of those that this explains.
pub(crate) fn judge<F: GameFactory>(factory: &F, scenario: &Scenario, run: &mut Run) {
    let maker = Maker::for_run(factory, scenario, run.report.seed);
    let Some(flaw) = search(&maker, scenario, &run.report) else { return add_hint(run) };
    let report = &mut run.report;
    report.violations.retain(|violation| !flaw.retells(violation));
    let is_the_cause = !flaw.needs_a_transfer() || has_moved_a_state(scenario, report);
    let place = if is_the_cause { 0 } else { report.violations.len() };
    report.violations.insert(place, flaw.to_violation());
    report.passed = false;
}

fn search<F: GameFactory>(
    maker: &Maker<F>,
    scenario: &Scenario,
    report: &RunReport,
) -> Option<Flaw> {
    let is_a_symptom = |violation: &Violation| {
        SYMPTOMS.contains(&&*violation.kind) || violation.message.contains("cannot be serialised")
    };
    let played = report.peers.iter().map(|peer| peer.confirmed_frame).max().unwrap_or(0);
    let examine = |style| attempt(|| examination::examine(maker, style, played + SPARE_FRAMES));
    if report.violations.iter().any(is_a_symptom)
        && let Some(flaw) = [InputStyle::Mash, InputStyle::Combos].into_iter().find_map(examine)
    {
        return Some(flaw);
    }
    let may_be_blind = panic::catch(|| blindness::ends_as_it_began(maker, scenario, report));
    if matches!(may_be_blind, Ok(true)) { attempt(|| blindness::examine(maker)) } else { None }
}

/// Whether a state may have been rebuilt from its bytes.
fn has_moved_a_state(scenario: &Scenario, report: &RunReport) -> bool {
    scenario.corrupts_a_state()
        || report.peers.iter().any(|peer| {
            peer.role == Role::Spectator
                || peer.outcome == Outcome::Waiting
                || !(peer.joins.is_empty() && peer.resyncs.is_empty())
                || peer.restarts > 0
        })
}

fn add_hint(run: &mut Run) {
    let desync = run.report.violations.iter_mut().find(|violation| violation.kind == "desync");
    let dump = run.dumps.first().and_then(|dumps| dumps.first());
    if let Some((desync, hint)) = desync.zip(dump.and_then(hint_for)) {
        desync.message += &format!(". {hint}");
    }
}

/// A likely cause of the difference between two states, if their look suggests one.
pub(crate) fn hint(ours: &Value, theirs: &Value) -> Option<String> {
    match Contrast::between(ours, theirs)? {
        Contrast::Order(place) => Some(format!(
            "Both have the same items in {place}, in another order: sort whatever comes from a \
             hash map, a hash set or an ECS query"
        )),
        Contrast::Address(place) => {
            Some(format!("Both have a memory address in {place}: keep an id or an index instead"))
        }
        Contrast::Values { .. } => None,
    }
}

pub(crate) fn hint_for(dump: &Dump) -> Option<String> {
    hint(dump.peers[0].state.as_ref()?, dump.peers[1].state.as_ref()?)
}
