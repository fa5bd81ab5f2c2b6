//! One scenario with one seed, from start to verdict.

use std::time::Duration;

use lagstorm_scenario::Scenario;

use crate::catalog::StartNode;
use crate::checks::Referee;
use crate::factory::Maker;
use crate::replays::Recorder;
use crate::world::{Paths, World};
use crate::{GameFactory, Run, panic};

/// Who is told of a run while it goes on.
#[derive(Clone, Copy)]
pub(crate) struct Watchers<'a> {
    pub(crate) progress: &'a dyn Fn(Duration),
    pub(crate) recorder: Option<Recorder<'a>>,
}

pub(crate) fn run<F: GameFactory>(
    factory: &F,
    start_node: &StartNode<F::Game>,
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
) -> Run {
    // These outlive a panic, so that the report still has the figures up to it.
    let (mut referee, mut paths) = (Referee::new(scenario), Paths::new(scenario, seed));
    let maker = Maker {
        factory,
        players: scenario.players(),
        options: &scenario.game_options,
        run_seed: seed,
    };
    let outcome = panic::catch(|| {
        World::new(scenario, maker, start_node, &mut referee, &mut paths, watchers).run()
    });
    match outcome {
        Ok(Ok(())) => {}
        Ok(Err(error)) => referee.abort("node-error", &format!("stopped: {error}")),
        Err(message) => referee.abort("panic", &format!("panicked: {message}")),
    }
    referee.verdict(scenario, seed, paths.reports())
}
