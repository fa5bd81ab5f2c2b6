//! Finds out whether a game's state or input is itself unfit to be compared or sent, and says why.
//!
//! It plays the game apart from any match, so a match pays nothing for it frame by frame. A game is
//! examined before its first run, and again after a run that failed or ended with the checksum that
//! it began with.

mod blindness;
mod contrast;
mod divergence;
mod evidence;
mod examination;
mod flaw;
mod suspects;
mod wording;

use contrast::Contrast;
pub use evidence::Unsoundness;
use lagstorm_core::Value;
use lagstorm_rollback::Dump;
use lagstorm_scenario::{ExpectedDesync, InputStyle, Mode, Role, Scenario};

use crate::game::factory::Maker;
use crate::game::{GameFactory, calls, panic};
use crate::report::{Outcome, Run, RunReport, Violation};

/// The plays of the first examination. The first is the one that `synctest` makes by default.
const FIRST_PLAYS: [(InputStyle, u64); 2] = [(InputStyle::Combos, 3600), (InputStyle::Mash, 1200)];

/// A play of a large state is cut short after about this many bytes of states, but has at least
/// `MIN_FIRST_FRAMES` frames.
const FIRST_PLAY_BYTES: usize = 128 << 20;
const MIN_FIRST_FRAMES: u64 = 30;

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
fn attempt(search: impl FnOnce() -> Option<Unsoundness>) -> Option<Unsoundness> {
    panic::catch(search).ok().flatten()
}

fn examine_blindness<F: GameFactory>(maker: &Maker<F>) -> Option<Unsoundness> {
    attempt(|| blindness::examine(maker).as_ref().map(Unsoundness::of))
}

/// A server sends no state to anyone, and a scenario that expects a desync has its flaw on purpose.
pub(crate) fn is_examined_first(scenario: &Scenario) -> bool {
    scenario.mode == Mode::Rollback
        && (scenario.expect.desync != ExpectedDesync::Yes || scenario.corrupts_a_state())
}

/// The first examination always uses seed 0, so that all of a campaign's runs can share it.
pub(crate) fn examine_first<F: GameFactory>(
    factory: &F,
    scenario: &Scenario,
) -> Option<Unsoundness> {
    let maker = Maker::new(factory, scenario.players(), &scenario.game_options, 0);
    FIRST_PLAYS.into_iter().find_map(|(style, frames)| {
        attempt(|| {
            let start = calls::save(&mut maker.game("p1"));
            let bytes = examination::state_bytes(&start).map_or(0, |bytes| bytes.len());
            let affordable = (FIRST_PLAY_BYTES / bytes.max(1)) as u64;
            examination::examine(&maker, style, affordable.clamp(MIN_FIRST_FRAMES, frames))
        })
    })
}

/// For a test with no network. If that has failed, a flaw that shows only in a state transfer cannot
/// be the cause, and must not hide it.
pub(crate) fn require<F: GameFactory>(
    maker: &Maker<F>,
    style: InputStyle,
    frames: u64,
    has_failed: bool,
) -> Result<(), Box<Unsoundness>> {
    let found = attempt(|| examination::examine(maker, style, frames))
        .filter(|flaw| !(has_failed && flaw.needs_a_transfer))
        .or_else(|| examine_blindness(maker));
    found.map_or(Ok(()), |flaw| Err(Box::new(flaw)))
}

/// Adds a violation to `run` if its game is unsound, ahead of those that this explains. `found` is
/// what the first examination found.
pub(crate) fn judge<F: GameFactory>(
    factory: &F,
    scenario: &Scenario,
    found: Option<&Unsoundness>,
    run: &mut Run,
) {
    let maker = Maker::for_run(factory, scenario, run.report.seed);
    let flaw = found.cloned().or_else(|| search(&maker, scenario, &run.report));
    let Some(flaw) = flaw else { return add_hint(run) };
    let report = &mut run.report;
    report.violations.retain(|violation| !flaw.retells(violation));
    let is_the_cause = !flaw.needs_a_transfer || has_moved_a_state(scenario, report);
    let place = if is_the_cause { 0 } else { report.violations.len() };
    report.violations.insert(place, flaw.to_violation());
    report.passed = false;
    run.examination = flaw.dump;
}

fn search<F: GameFactory>(
    maker: &Maker<F>,
    scenario: &Scenario,
    report: &RunReport,
) -> Option<Unsoundness> {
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
    if matches!(may_be_blind, Ok(true)) { examine_blindness(maker) } else { None }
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
