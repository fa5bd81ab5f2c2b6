//! One scenario with one seed, from start to verdict.

use std::time::Duration;

use lagstorm_scenario::{CHECK_KINDS, Scenario};

use crate::calls::Call;
use crate::corruption::{PLANS, Plan};
use crate::record::Abort;
use crate::replays::{Recorder, Tap};
use crate::soundness::{self, Unsoundness};
use crate::world::{Cast, Paths, World};
use crate::{
    Breakdown, GameFactory, LinkReport, NodeError, Run, Violation, cause, known_failure, panic,
};

/// Who is told of a run while it goes on.
#[derive(Clone, Copy)]
pub(crate) struct Watchers<'a> {
    pub(crate) progress: &'a dyn Fn(Duration),
    pub(crate) recorder: Option<Recorder<'a>>,
    pub(crate) tap: Option<Tap<'a>>,
}

impl Watchers<'_> {
    pub(crate) const NONE: Self = Self { progress: &|_| {}, recorder: None, tap: None };
}

/// Plays a run once, in its mode.
type PlayOnce<'a> = &'a dyn Fn(Watchers, Plan) -> Run;

/// `found` is what the examination of the game found before the run.
pub(crate) fn run<F: GameFactory>(
    factory: &F,
    scenario: &Scenario,
    watchers: Watchers,
    found: Option<&Unsoundness>,
    play: PlayOnce,
) -> Run {
    let (mut run, plan) = play_until_survived(scenario, watchers, play);
    soundness::judge(factory, scenario, found, &mut run);
    if scenario.expect.repeatable {
        let again = play(Watchers::NONE, plan);
        if again.report.fingerprint != run.report.fingerprint {
            let message = "playing the same seed again gave other packets or states";
            run.report.fail(Violation::unmet("repeatable", "", message.to_owned()));
        }
    }
    debug_assert_eq!(
        run.report
            .violations
            .iter()
            .find(|it| it.is_of_a_check() && !CHECK_KINDS.contains(&&*it.kind)),
        None,
        "`known_failure` can name only the kinds in `CHECK_KINDS`"
    );
    known_failure::judge(scenario, &mut run.report);
    run
}

/// The first play that the harness's own damage did not end, so that the game is never blamed for it.
fn play_until_survived(scenario: &Scenario, watchers: Watchers, play: PlayOnce) -> (Run, Plan) {
    // What is recorded cannot be taken back, so the plan is found first.
    let is_recorded = watchers.recorder.is_some() || watchers.tap.is_some();
    let is_rehearsed = is_recorded && scenario.corrupts_a_state();
    let mut watching = Some(watchers).filter(|_| !is_rehearsed);
    let mut plays =
        PLANS.into_iter().map(|plan| (play(watching.take().unwrap_or(Watchers::NONE), plan), plan));
    let survived = plays.find(|(run, _)| !run.was_ended_by_damage);
    let (run, plan) = survived.expect("the last plan does no damage");
    let mut run = if is_rehearsed { play(watchers, plan) } else { run };
    if !plan.does_damage() && run.idle_events.is_none() {
        // The game broke down with no damage too, and that is the finding.
        run.report.violations.retain(|violation| violation.kind != "corrupt-state");
    }
    (run, plan)
}

/// Whether damage may be why the game broke down. `holds_damage` is of the process that was awake,
/// and some process has had damage.
pub(crate) fn may_be_from_damage(breakdown: &Breakdown, holds_damage: bool) -> bool {
    match breakdown.call {
        // It is shown another process's state.
        Some(Call::AcceptResync | Call::AcceptState) => true,
        Some(_) => holds_damage,
        // The engine calls the game's serde and checksum, on other processes' states too.
        None => !is_the_engines(breakdown),
    }
}

/// Whether it is a panic in the source of one of Lagstorm's own crates, and not about the state.
fn is_the_engines(breakdown: &Breakdown) -> bool {
    // The crates are side by side, in a checkout and in a registry alike.
    let crates = file!().rsplit_once("chaos").map_or("", |(before, _)| before);
    breakdown.message.contains(&format!(" (at {crates}"))
        && !breakdown.message.contains("cannot be serialised")
}

/// Plays a cast in a world of its own.
pub(crate) type Play<'a> = &'a mut dyn FnMut(&mut dyn Cast) -> Result<(), NodeError>;

/// Has `stage` make a cast and play it. Gives the links' figures, and what cut the run short.
pub(crate) fn simulate(
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
    stage: &mut dyn FnMut(Play) -> Result<(), NodeError>,
) -> (Vec<LinkReport>, Option<Abort>) {
    let mut paths = Paths::new(scenario, seed);
    let outcome = panic::catch(|| {
        stage(&mut |cast| World::new(scenario, seed, cast, &mut paths, watchers).run())
    });
    let abort = match outcome {
        Ok(Ok(())) => None,
        Ok(Err(error)) => {
            let what = format!("stopped: {error}");
            Some(("node-error", cause::of_message(&what), what))
        }
        Err(Breakdown { kind, verb, cause, message, .. }) => {
            Some((kind, cause, format!("{verb}: {message}")))
        }
    };
    (paths.reports(), abort)
}
