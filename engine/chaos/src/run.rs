//! One scenario with one seed, from start to verdict.

use std::time::Duration;

use lagstorm_scenario::{CHECK_KINDS, Scenario};

use crate::record::Abort;
use crate::replays::{Recorder, Tap};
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

/// `play` plays it once, in its mode.
pub(crate) fn run<F: GameFactory>(
    factory: &F,
    scenario: &Scenario,
    watchers: Watchers,
    play: &dyn Fn(Watchers) -> Run,
) -> Run {
    let mut run = play(watchers);
    crate::soundness::judge(factory, scenario, &mut run);
    if scenario.expect.repeatable {
        let again = play(Watchers::NONE);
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
        Err(Breakdown { kind, verb, cause, message }) => {
            Some((kind, cause, format!("{verb}: {message}")))
        }
    };
    (paths.reports(), abort)
}
