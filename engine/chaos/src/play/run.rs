//! One scenario with one seed, from start to verdict.

use std::time::Duration;

use lagstorm_scenario::{CHECK_KINDS, ExpectedDesync, Scenario};

use crate::game::calls::Call;
use crate::game::corruption::{PLANS, Plan};
use crate::game::{Breakdown, panic};
use crate::observer::known_failure;
use crate::observer::record::Abort;
use crate::play::NodeError;
use crate::play::replays::Recorder;
use crate::report::{LinkReport, Run, Violation, cause, warnings};
use crate::sim::{Cast, Fingerprint, Paths, Tap, World, micros};

/// Who is told of a run while it goes on.
#[derive(Clone, Copy)]
pub(crate) struct Watchers<'a> {
    pub(crate) progress: &'a dyn Fn(Duration),
    pub(crate) recorder: Option<Recorder<'a>>,
    pub(crate) tap: Option<Tap<'a>>,
}

impl Watchers<'_> {
    pub(crate) const NONE: Self = Self { progress: &|_| {}, recorder: None, tap: None };

    /// What is recorded cannot be taken back, so such a run must be played only once.
    fn are_recording(&self) -> bool {
        self.recorder.is_some() || self.tap.is_some()
    }
}

/// Plays a run once, in its mode. It is given the scenario as the seed plays it.
type PlayOnce<'a> = &'a dyn Fn(&Scenario, Watchers, Plan) -> Run;

/// `examine` adds what an examination of the game finds.
pub(crate) fn run(
    (written, seed): (&Scenario, u64),
    watchers: Watchers,
    play: PlayOnce,
    examine: impl FnOnce(&mut Run),
) -> Run {
    let scenario = &*written.for_seed(seed);
    let play = &|watchers: Watchers, plan| play(scenario, watchers, plan);
    let (mut run, plan) = play_until_survived(scenario, watchers, play);
    run.report.warnings = warnings::all(written, &run.report.links, run.idle_events.as_deref());
    examine(&mut run);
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
fn play_until_survived(
    scenario: &Scenario,
    watchers: Watchers,
    play: &dyn Fn(Watchers, Plan) -> Run,
) -> (Run, Plan) {
    let is_rehearsed = watchers.are_recording() && scenario.corrupts_a_state();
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

/// A game's [`batch_calls`](crate::GameFactory::batch_calls).
type BatchCalls<'a> = &'a dyn Fn(&mut dyn FnMut()) -> Option<Violation>;

/// Whether a call that fails, or a wrong state, is sure to show as a failure of the run.
fn fails_on_any_fault(scenario: &Scenario) -> bool {
    // Only the fingerprint of a repeat is looked at.
    !scenario.expect.repeatable
        && scenario.expect.desync != ExpectedDesync::Yes
        && scenario.known_failure.is_none()
        && !scenario.corrupts_a_state()
}

/// A batch cannot say where a fault was, so calls are batched only if that does not decide the verdict.
pub(crate) fn with_calls_batched(
    batch_calls: BatchCalls,
    (scenario, watchers): (&Scenario, Watchers),
    play: &dyn Fn(Watchers) -> Run,
) -> Run {
    if watchers.are_recording() || !fails_on_any_fault(scenario) {
        return play(watchers);
    }
    let (mut watching, mut last) = (Some(watchers), None);
    let fault = batch_calls(&mut || last = Some(play(watching.take().unwrap_or(Watchers::NONE))));
    let mut run = last.expect("it has been played");
    let is_explained = run.report.violations.iter().any(Violation::is_of_a_check);
    if let Some(violation) = fault.filter(|_| !is_explained) {
        run.report.fail(violation);
    }
    run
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

/// What the world has to say of a run.
pub(crate) struct Played {
    pub(crate) links: Vec<LinkReport>,
    pub(crate) fingerprint: Fingerprint,
    /// What cut it short.
    pub(crate) abort: Option<Abort>,
}

/// Has `stage` make a cast and play it.
pub(crate) fn simulate(
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
    stage: &mut dyn FnMut(Play) -> Result<(), NodeError>,
) -> Played {
    let (mut paths, mut fingerprint) = (Paths::new(scenario, seed), Fingerprint::default());
    let outcome = panic::catch(|| {
        stage(&mut |cast| {
            let traffic = (&mut paths, &mut fingerprint);
            World::new((scenario, seed), cast, traffic, (watchers.progress, watchers.tap)).run()
        })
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
    let report = |(ends, totals): ([usize; 2], _)| {
        let [from, to] = ends.map(|machine| scenario.machine_name(machine));
        LinkReport::new(from, to, &totals, micros(scenario.duration))
    };
    Played { links: paths.totals().map(report).collect(), fingerprint, abort }
}
