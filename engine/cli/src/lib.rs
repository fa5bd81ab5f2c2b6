//! The `lagstorm` command line, as a library, so that it can run any [`Catalog`] of games.
//!
//! This program has `run`, `hunt`, `shrink` and every other command, for a game of its own.
//! `docs/own-game.md` has the rest.
//!
//! ```no_run
//! use lagstorm::{Catalog, PlainGame, SimpleGame, Step};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Race(Vec<u32>);
//!
//! impl PlainGame for Race {
//!     type Input = u8;
//!
//!     fn advance(&mut self, step: &Step<'_, u8>) {
//!         for (distance, input) in self.0.iter_mut().zip(step.inputs()) {
//!             *distance += u32::from(*input.value());
//!         }
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let race = SimpleGame::new("race", |setup| Race(vec![0; setup.players]));
//!     lagstorm::main(&Catalog::default().with_game(race))
//! }
//! ```

#![forbid(unsafe_code)]

mod args;
mod campaign;
mod captures;
mod commands;
mod drafts;
mod findings;
mod game_lib;
mod games;
mod kept;
mod match_files;
mod out_dir;
mod own_game;
mod pinned;
mod runtime;
mod saved;
mod shards;
mod shell;
mod sources;
mod terminal;
mod testing;
mod views;

use std::path::Path;
use std::process::ExitCode;

use args::{Args, Command};
use clap::Parser;
use commands::{Refusal, Verdict};
pub use games::reference_games;
pub use own_game::*;
use terminal::Terminal;
pub use testing::assert_passes;

/// Runs the command in this process's arguments.
///
/// The exit status is 0 if everything passed, 1 if a check or expectation failed, and 2 for bad
/// input or usage. Call it before any other work: for `--game-lib` it starts this program again.
pub fn main(catalog: &Catalog) -> ExitCode {
    #[cfg(unix)]
    lagstorm_gamelib::serve_if_asked();
    let Args { command, json, out, game_lib } = Args::parse();
    let terminal = Terminal { is_json: json };
    let outcome = game_lib::load(&game_lib)
        .and_then(|loaded| dispatch(command, loaded.as_ref().unwrap_or(catalog), &out, terminal));
    match outcome {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(refusal) => {
            refusal.show(terminal);
            ExitCode::from(2)
        }
    }
}

fn dispatch(
    command: Command,
    catalog: &Catalog,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    match command {
        Command::Run(args) => commands::run(catalog, &args, out, terminal),
        Command::Check { paths, selection } => {
            commands::check(catalog, &paths, &selection, terminal)
        }
        Command::Sweep(args) => commands::sweep(catalog, &args, out, terminal),
        Command::Review(args) => commands::review(&args, terminal),
        Command::New { file } => commands::new(catalog, &file, terminal),
        Command::Schema => commands::schema(catalog),
        Command::Completions { shell } => commands::completions(shell, terminal),
        Command::Hunt(args) => commands::hunt(catalog, &args, out, terminal),
        Command::Shrink(args) => commands::shrink(catalog, &args, out, terminal),
        Command::Merge { folders } => commands::merge(catalog, &folders, out, terminal),
        Command::Match(args) => commands::live_match(catalog, &args, out, terminal),
        Command::Lobby(args) => commands::lobby(&args, terminal),
        Command::Proxy(args) => commands::proxy(catalog, &args, out, terminal),
        Command::Serve(args) => commands::serve(args, out, terminal),
        Command::Loadtest(args) => commands::loadtest(&args, terminal),
        Command::Train(args) => commands::train(&args, out, terminal),
        Command::Analyze(args) => commands::analyze(&args, out, terminal),
        Command::Fit(args) => commands::fit(catalog, &args, out, terminal),
        Command::Regions(args) => commands::regions(&args, out, terminal),
        Command::Synctest(args) => commands::synctest(catalog, &args, out, terminal),
        Command::Bench(args) => commands::bench(catalog, &args, terminal),
        Command::Replay(args) => commands::replay(catalog, &args, terminal),
        Command::Diff { a, b } => commands::diff(catalog, [&a, &b], terminal),
        Command::Inspect { file } => commands::inspect(&file, terminal),
    }
}
