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
mod claim;
mod commands;
mod drafts;
mod findings;
mod game_lib;
mod game_process;
mod games;
mod kept;
mod key_log_file;
mod match_files;
mod orphans;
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
mod usage;
mod views;

use std::path::Path;
use std::process::ExitCode;

use args::game::GameLibArgs;
use args::{Args, Command, OtherCommand, ReportingCommand};
use claim::Claim;
use commands::{Refusal, Verdict};
pub use games::reference_games;
pub use own_game::*;
use runtime::INTERRUPTED_STATUS;
use terminal::Terminal;
pub use testing::assert_passes;

/// Runs the command in this process's arguments.
///
/// The exit status is 0 if everything passed, 1 if a check or expectation failed, 2 for bad
/// input or usage, and 130 if it was interrupted. Call it before any other work: it starts this
/// program again, so that a game that crashes or hangs ends only a worker process.
pub fn main(catalog: &Catalog) -> ExitCode {
    #[cfg(unix)]
    {
        lagstorm_gamelib::serve_if_asked();
        catalog.serve_if_asked();
    }
    let Args { command, json, out, game_lib } = usage::parse_or_exit();
    let terminal = Terminal { is_json: json };
    let outcome = match command {
        Command::Reporting(command) => report(&command, catalog, &game_lib, &out, terminal),
        Command::Other(command) => game_process::catalog(catalog, &game_lib).and_then(|loaded| {
            dispatch(command, loaded.as_ref().unwrap_or(catalog), &out, terminal)
        }),
    };
    match outcome {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Ok(Verdict::Interrupted) => ExitCode::from(INTERRUPTED_STATUS),
        Err(refusal) => {
            refusal.show(terminal);
            ExitCode::from(2)
        }
    }
}

fn report(
    command: &ReportingCommand,
    catalog: &Catalog,
    game_lib: &GameLibArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    if let ReportingCommand::Merge { folders } = command {
        commands::check_out_is_no_shard(folders, out)?;
    }
    let claim = Claim::take(command.name(), out, terminal)?;
    let outcome = game_process::catalog(catalog, game_lib).and_then(|loaded| {
        let (catalog, out_dir) = (loaded.as_ref().unwrap_or(catalog), &claim.out_dir);
        match command {
            ReportingCommand::Run(args) => commands::run(catalog, args, out_dir, terminal),
            ReportingCommand::Sweep(args) => commands::sweep(catalog, args, out_dir, terminal),
            ReportingCommand::Hunt(args) => commands::hunt(catalog, args, out_dir, terminal),
            ReportingCommand::Shrink(args) => commands::shrink(catalog, args, out_dir, terminal),
            ReportingCommand::Merge { folders } => {
                commands::merge(catalog, folders, out_dir, terminal)
            }
            ReportingCommand::Synctest(args) => {
                commands::synctest(catalog, args, out_dir, terminal)
            }
        }
    });
    outcome.inspect_err(|refusal| claim.refuse(refusal))
}

fn dispatch(
    command: OtherCommand,
    catalog: &Catalog,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    use OtherCommand as Command;
    match command {
        Command::Check { paths, selection } => {
            commands::check(catalog, &paths, &selection, terminal)
        }
        Command::Review(args) => commands::review(catalog, &args, terminal),
        Command::New { file } => commands::new(catalog, &file, terminal),
        Command::Schema => commands::schema(catalog),
        Command::Completions { shell } => commands::completions(shell, terminal),
        Command::Match(args) => commands::live_match(catalog, &args, out, terminal),
        Command::Lobby(args) => commands::lobby(&args, terminal),
        Command::Proxy(args) => commands::proxy(catalog, &args, out, terminal),
        Command::Serve(args) => commands::serve(args, out, terminal),
        Command::Loadtest(args) => commands::loadtest(&args, terminal),
        Command::Train(args) => commands::train(&args, out, terminal),
        Command::Analyze(args) => commands::analyze(&args, out, terminal),
        Command::Fit(args) => commands::fit(catalog, &args, out, terminal),
        Command::Regions(args) => commands::regions(&args, out, terminal),
        Command::Bench(args) => commands::bench(catalog, &args, terminal),
        Command::Replay(args) => commands::replay(catalog, &args, terminal),
        Command::Diff { a, b } => commands::diff(catalog, [&a, &b], terminal),
        Command::Inspect { file } => commands::inspect(&file, terminal),
    }
}
