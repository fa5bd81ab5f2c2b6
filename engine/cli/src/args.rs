//! The commands and their flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum, value_parser};
use lagstorm_chaos::Shard;
use lagstorm_rollback::{MAX_PLAYERS, MAX_PREDICTION, MAX_TICK_RATE};
use lagstorm_scenario::{
    ChecksumKind, GameInfo, GameOptions, InputStyle, MAX_SEEDS, Mode, Named, Scenario,
    parse_duration,
};

use crate::analyzer_args::{AnalyzeArgs, FitArgs, RegionsArgs};
use crate::arena_args::{LoadtestArgs, ServeArgs, TrainArgs};
use crate::authoring_args::{ReviewArgs, SelectionArgs, SweepArgs};
use crate::hunt_args::{HuntArgs, ShrinkArgs};
use crate::net_args::{LobbyArgs, MatchArgs};
use crate::proxy_args::ProxyArgs;

/// Plays matches over a simulated bad network, and says whether they stayed in step.
#[derive(Parser)]
#[command(
    name = "lagstorm",
    version,
    after_help = "Exit status: 0 if all passed, 1 if a check failed, 2 for bad input or usage."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true, display_order = 100)]
    pub(crate) json: bool,
    /// The folder for reports and dumps
    #[arg(long, global = true, value_name = "DIR", default_value = "reports", display_order = 101)]
    pub(crate) out: PathBuf,
    #[command(flatten)]
    pub(crate) game_lib: GameLibArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A game in C or C++")]
pub(crate) struct GameLibArgs {
    /// Play the game in this shared library, in place of the built-in ones
    #[arg(long, global = true, value_name = "PATH")]
    pub(crate) game_lib: Option<PathBuf>,
    /// How long one of its calls may take before it counts as a hang [default: 2s]
    #[arg(long, global = true, value_name = "TIME", value_parser = budget)]
    pub(crate) game_timeout: Option<Duration>,
    /// Keep its instances in this process: faster, but a crash ends the command
    #[arg(long, global = true)]
    pub(crate) in_process: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a commented scenario to start from
    New {
        /// The file to make; - prints it instead
        #[arg(default_value = "my-scenario.yaml")]
        file: PathBuf,
    },
    /// Run scenarios
    Run(RunArgs),
    /// Validate scenarios without running them; --json prints them resolved
    Check {
        /// Scenario files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        selection: SelectionArgs,
    },
    /// Map where a game stays playable, and the settings to choose, over one or two settings
    Sweep(SweepArgs),
    /// Accept or reject each snapshot that has changed
    Review(ReviewArgs),
    /// Invent scenarios, run them, and shrink those that fail
    Hunt(HuntArgs),
    /// Make a failing scenario as small as it can be
    Shrink(ShrinkArgs),
    /// Join the shards of a run or hunt into one report
    Merge {
        /// Each shard's --out folder
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Check a game's determinism: roll back on every frame, with no network, and compare
    Synctest(SyncTestArgs),
    /// Measure the engine and a game, and find the deepest rollback that fits a frame
    Bench(BenchArgs),
    /// Resimulate a replay and verify it, or repeat the rollbacks of a desync dump
    Replay(ReplayArgs),
    /// Compare two replays, two dumps or two printed states, field by field
    Diff {
        /// The first file
        a: PathBuf,
        /// The second file
        b: PathBuf,
    },
    /// Summarise a report, dump, replay or model
    Inspect {
        /// The file
        file: PathBuf,
    },
    /// Find lag and its causes, loss, wasted bandwidth and cheats in a packet capture
    Analyze(AnalyzeArgs),
    /// Write a scenario with the conditions in a capture; --json prints it resolved
    Fit(FitArgs),
    /// Compare the players of regions in captures, and choose where to put servers
    Regions(RegionsArgs),
    /// Print the JSON Schema of a scenario, for editors
    Schema,
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Play one peer of a match between real processes, with a synthetic player
    Match(Box<MatchArgs>),
    /// Serve rooms, where processes with the same room code find each other
    Lobby(LobbyArgs),
    /// Put a scenario's network between real UDP clients and a server
    Proxy(ProxyArgs),
    /// Serve the arena to browsers and UDP clients, in rooms
    Serve(ServeArgs),
    /// Ramp clients up against `serve`, and find where its ticks break their budget
    Loadtest(LoadtestArgs),
    /// Clone the players of arena replays into a model for bots
    Train(TrainArgs),
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) selection: SelectionArgs,
    #[command(flatten)]
    pub(crate) seeds: SeedArgs,
    #[command(flatten)]
    pub(crate) campaign: CampaignArgs,
    /// Which runs get a folder of their own files [default: failures; with --pcap, all]
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) keep: Option<Keep>,
    /// Write each kept run's traffic as a pcapng file
    #[arg(long)]
    pub(crate) pcap: bool,
    /// The folder of the snapshots that `snapshot: true` compares with [default: snapshots]
    #[arg(long, value_name = "DIR")]
    pub(crate) snapshots: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct SeedArgs {
    /// The first seed, in place of each scenario's own
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// How many seeds to run, in place of each scenario's own number
    #[arg(long, value_name = "K", value_parser = value_parser!(u64).range(1..=MAX_SEEDS))]
    pub(crate) seeds: Option<u64>,
}

impl SeedArgs {
    pub(crate) fn apply_to(&self, scenario: &mut Scenario) {
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario.seeds = self.seeds.unwrap_or(scenario.seeds);
    }
}

#[derive(clap::Args)]
pub(crate) struct CampaignArgs {
    #[command(flatten)]
    pub(crate) jobs: JobsArgs,
    /// Do only the Ith of N equal parts, for `merge` to join; I counts from 1
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
}

#[derive(clap::Args)]
pub(crate) struct JobsArgs {
    /// How many runs at once [default: one for each core]
    #[arg(long, short, value_name = "J", value_parser = jobs)]
    jobs: Option<NonZeroUsize>,
}

impl JobsArgs {
    pub(crate) fn get(&self) -> NonZeroUsize {
        self.jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Keep {
    /// Those that fail or desync
    Failures,
    /// Every run
    All,
}

/// A game and its synthetic players, with no network.
#[derive(clap::Args)]
pub(crate) struct PlayArgs {
    #[command(flatten)]
    game: GameArgs,
    /// How many players
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u8).range(1..=MAX_PLAYERS as i64))]
    pub(crate) players: u8,
    /// How they play: idle, mash, hold or combos
    #[arg(long, default_value = "combos", value_parser = InputStyle::from_name)]
    pub(crate) inputs: InputStyle,
    /// The seed of the game and the players
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
}

impl PlayArgs {
    pub(crate) fn resolve<'a>(
        &self,
        games: &'a [GameInfo],
    ) -> Result<(&'a GameInfo, GameOptions), String> {
        let (game, options) = self.game.resolve(games)?;
        game.check_players(self.players.into())?;
        Ok((game, options))
    }
}

#[derive(clap::Args)]
pub(crate) struct SyncTestArgs {
    #[command(flatten)]
    pub(crate) play: PlayArgs,
    /// How many frames to play
    #[arg(long, default_value_t = 3600, value_parser = value_parser!(u64).range(2..=100_000_000))]
    pub(crate) frames: u64,
    /// How many frames to roll back each time
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..=i64::from(MAX_PREDICTION)))]
    pub(crate) distance: u32,
}

#[derive(clap::Args)]
pub(crate) struct BenchArgs {
    #[command(flatten)]
    pub(crate) play: PlayArgs,
    /// How the game's states are summed: crc32 or sha256
    #[arg(long, value_name = "KIND", default_value = "crc32", value_parser = ChecksumKind::from_name)]
    pub(crate) checksum: ChecksumKind,
    /// Frames in a second, which sets how long a rollback may take
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=i64::from(MAX_TICK_RATE)))]
    pub(crate) tick_rate: u32,
    /// How long a rollback may take, as in 4ms, if not a whole frame
    #[arg(long, value_name = "TIME", conflicts_with = "tick_rate", value_parser = budget)]
    pub(crate) budget: Option<Duration>,
}

#[derive(clap::Args)]
pub(crate) struct ReplayArgs {
    /// A replay, or with --as-played a dump
    pub(crate) file: PathBuf,
    /// Print the state at this frame
    #[arg(long, value_name = "N", group = "job")]
    pub(crate) frame: Option<u64>,
    /// Print the whole match as one JSON document
    #[arg(long, group = "job")]
    pub(crate) export: bool,
    /// Repeat a dump's saves and rollbacks, and compare them with a straight run
    #[arg(long, group = "job")]
    pub(crate) as_played: bool,
    /// An option for the game, in place of the recorded one; may be repeated
    #[arg(long, value_name = "K=V", value_parser = key_and_value)]
    pub(crate) game_option: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub(crate) struct GameArgs {
    /// The game [default: the first one registered, or in authority mode arena]
    #[arg(long, value_name = "G")]
    game: Option<String>,
    /// An option for the game; may be repeated
    #[arg(long, value_name = "K=V", value_parser = key_and_value)]
    game_option: Vec<(String, String)>,
}

impl GameArgs {
    pub(crate) fn resolve<'a>(
        &self,
        games: &'a [GameInfo],
    ) -> Result<(&'a GameInfo, GameOptions), String> {
        self.resolve_for(games, Mode::Rollback)
    }

    pub(crate) fn resolve_for<'a>(
        &self,
        games: &'a [GameInfo],
        mode: Mode,
    ) -> Result<(&'a GameInfo, GameOptions), String> {
        let game = GameInfo::choose(games, self.game.as_deref(), mode)?;
        let mut options = GameOptions::default();
        for (key, value) in &self.game_option {
            options.set(game, key, value)?;
        }
        Ok((game, options))
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, as in bug=map-order")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn budget(text: &str) -> Result<Duration, String> {
    let budget = parse_duration(text)?;
    if budget.is_zero() {
        Err("expected a time above zero, as in 4ms".to_owned())
    } else {
        Ok(budget)
    }
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number of at least 1")
}
