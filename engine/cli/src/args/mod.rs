//! The commands and their flags.

pub(crate) mod analyzer;
pub(crate) mod arena;
pub(crate) mod authoring;
pub(crate) mod game;
pub(crate) mod hunt;
pub(crate) mod net;
pub(crate) mod proxy;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use analyzer::{AnalyzeArgs, FitArgs, RegionsArgs};
use arena::{LoadtestArgs, ServeArgs, TrainArgs};
use authoring::{ReviewArgs, SelectionArgs, SweepArgs};
use clap::{Parser, Subcommand, ValueEnum, value_parser};
use game::{BenchArgs, GameLibArgs, ReplayArgs, SyncTestArgs};
use hunt::{HuntArgs, ShrinkArgs};
use lagstorm_chaos::Shard;
use lagstorm_scenario::{MAX_SEEDS, Scenario};
use net::{LobbyArgs, MatchArgs};
use proxy::ProxyArgs;

pub(crate) const DEFAULT_OUT: &str = "reports";

/// Plays matches over a simulated bad network, and says whether they stayed in step.
#[derive(Parser)]
#[command(
    name = "lagstorm",
    version,
    after_help = "Exit status: 0 if all passed, 1 if a check failed, 2 for bad input or usage, 130 if interrupted."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true, display_order = 100)]
    pub(crate) json: bool,
    /// The folder for reports and dumps
    #[arg(long, global = true, value_name = "DIR", default_value = DEFAULT_OUT, display_order = 101)]
    pub(crate) out: PathBuf,
    #[command(flatten)]
    pub(crate) game_lib: GameLibArgs,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Reporting(ReportingCommand),
    #[command(flatten)]
    Other(OtherCommand),
}

// The commands that replace the views at the top of `--out`.
#[derive(Subcommand)]
pub(crate) enum ReportingCommand {
    /// Run scenarios
    Run(RunArgs),
    /// Map where a game stays playable, and the settings to choose, over one or two settings
    Sweep(SweepArgs),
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
}

impl ReportingCommand {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Run(_) => "run",
            Self::Sweep(_) => "sweep",
            Self::Hunt(_) => "hunt",
            Self::Shrink(_) => "shrink",
            Self::Merge { .. } => "merge",
            Self::Synctest(_) => "synctest",
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum OtherCommand {
    /// Write a commented scenario to start from
    #[command(display_order = 0)]
    New {
        /// The file to make; - prints it instead
        #[arg(default_value = "my-scenario.yaml")]
        file: PathBuf,
    },
    /// Validate scenarios without running them; --json prints them resolved
    Check {
        /// Scenario files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        selection: SelectionArgs,
    },
    /// Accept or reject each snapshot that has changed
    Review(ReviewArgs),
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
    /// Put a scenario's network between real UDP clients and a server, or between peers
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

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number of at least 1")
}
