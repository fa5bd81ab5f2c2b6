//! One scenario with one seed, from start to verdict.

use std::time::Duration;

use lagstorm_scenario::Scenario;

use crate::catalog::StartNode;
use crate::checks::Referee;
use crate::factory::Maker;
use crate::replays::{Recorder, Tap};
use crate::world::{Paths, World};
use crate::{GameFactory, Run, RunReport, Violation, cause, observer, panic};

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

pub(crate) fn run<F: GameFactory>(
    factory: &F,
    start_node: &StartNode<F::Game>,
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
) -> Run {
    let mut run = play(factory, start_node, scenario, seed, watchers);
    crate::soundness::judge(factory, scenario, &mut run);
    if scenario.expect.repeatable {
        let again = play(factory, start_node, scenario, seed, Watchers::NONE);
        if again.report.fingerprint != run.report.fingerprint {
            let message = "playing the same seed again gave other packets or states";
            run.report.fail(Violation::unmet("repeatable", "", message.to_owned()));
        }
    }
    if let Some(ticket) = &scenario.known_failure {
        excuse(&mut run.report, ticket);
    }
    run
}

/// A known failure passes if it fails, unless that is for a mistake in the scenario itself.
fn excuse(report: &mut RunReport, ticket: &str) {
    report.known_failure = Some(ticket.to_owned());
    if report.passed {
        let message = format!(
            "it is a known failure ({ticket}), but passed; remove `known_failure` if the bug is \
             fixed, or keep to a `seed` that shows it"
        );
        report.fail(Violation::new("unexpected-pass", message));
    } else {
        report.passed = !report.violations.iter().any(observer::is_a_mistake);
    }
}

fn play<F: GameFactory>(
    factory: &F,
    start_node: &StartNode<F::Game>,
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
) -> Run {
    // These outlive a panic, so that the report still has the figures up to it.
    let mut referee = Referee::new(scenario, factory.info().marks());
    let mut paths = Paths::new(scenario, seed);
    let maker = Maker::for_run(factory, scenario, seed);
    let outcome = panic::catch(|| {
        World::new(scenario, maker, start_node, &mut referee, &mut paths, watchers).run()
    });
    match outcome {
        Ok(Ok(())) => {}
        Ok(Err(error)) => {
            let what = format!("stopped: {error}");
            referee.abort("node-error", cause::of_message(&what), &what);
        }
        Err(message) => {
            referee.abort("panic", cause::of_panic(&message), &format!("panicked: {message}"));
        }
    }
    referee.verdict(scenario, seed, paths.reports())
}
