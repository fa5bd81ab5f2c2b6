//! `lagstorm bench`.

use std::time::Duration;

use lagstorm_bench::workload::PLAYER_COUNTS;
use lagstorm_bench::{EngineCost, GameCost, SyncTestCost, measure_engine};
use lagstorm_chaos::{Benchmark, Catalog};
use lagstorm_report::{engine_costs, error, game_costs, warning};
use serde::Serialize;

use super::{Labelled, Refusal, Verdict};
use crate::args::game::BenchArgs;
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Document {
    passed: bool,
    engine: [EngineCost; PLAYER_COUNTS.len()],
    sync_test: SyncTestCost,
    game: Option<GameEntry>,
    /// Why the game could not be measured, as when it panics.
    error: Option<String>,
}

#[derive(Serialize)]
struct GameEntry {
    name: String,
    players: usize,
    #[serde(flatten)]
    cost: GameCost,
    budget_ns: u128,
    deepest_rollback: u32,
}

pub(crate) fn bench(
    catalog: &Catalog,
    args: &BenchArgs,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (game, options) = args.play.resolve(catalog.games()).map_err(Refusal::Other)?;
    let benchmark = Benchmark {
        game: game.name().to_owned(),
        options,
        players: args.play.players.into(),
        inputs: args.play.inputs,
        checksum: args.checksum,
        seed: args.play.seed,
    };
    let budget = args.budget.unwrap_or(Duration::from_secs(1) / args.tick_rate);
    if cfg!(debug_assertions) {
        terminal.warn(&warning("this is a debug build; build with --release for true figures"));
    }

    let (engine, sync_test) = measure_engine();
    terminal.say(&engine_costs(&engine, sync_test))?;
    let measured = catalog.benchmark(&benchmark);
    match &measured {
        Ok(cost) => terminal.say(&game_costs(&benchmark, cost, budget))?,
        Err(message) => terminal.warn(&error(message)),
    }
    let game = measured.as_ref().ok().map(|&cost| GameEntry {
        name: benchmark.game,
        players: benchmark.players,
        cost,
        budget_ns: budget.as_nanos(),
        deepest_rollback: cost.deepest_rollback(budget),
    });
    let passed = measured.is_ok();
    let document = Document { passed, engine, sync_test, game, error: measured.err() };
    terminal.document(&Labelled::new("bench", document))?;
    Ok(Verdict::of(passed))
}
