//! The flags of `sweep`, `review` and the choice of scenarios.

use std::path::PathBuf;

use clap::value_parser;
use lagstorm_rollback::{MAX_INPUT_DELAY, MAX_PREDICTION};
use lagstorm_scenario::parse_share;

use crate::args::{JobsArgs, SeedArgs};

#[derive(clap::Args)]
pub(crate) struct SelectionArgs {
    /// Only scenarios with one of these tags; may be repeated
    #[arg(long, value_name = "TAGS", value_delimiter = ',', alias = "tags")]
    pub(crate) tag: Vec<String>,
    /// No scenario with one of these tags; may be repeated
    #[arg(long, value_name = "TAGS", value_delimiter = ',', aliases = ["skip-tags", "exclude-tag"])]
    pub(crate) skip_tag: Vec<String>,
    /// Only the scenario with this name, such as one combination of a matrix
    #[arg(long)]
    pub(crate) name: Option<String>,
    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
}

#[derive(clap::Args)]
pub(crate) struct ReadingArgs {
    /// A folder whose files scenarios may name, besides their own and this one; may be repeated
    #[arg(long, value_name = "DIR", value_parser = folder)]
    pub(crate) allow_read: Vec<PathBuf>,
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}

#[derive(clap::Args)]
pub(crate) struct SweepArgs {
    /// The scenario to start from
    pub(crate) file: PathBuf,
    /// A setting and its values, as in ping=0..300ms, loss=0..10%:2% or preset=wifi,lte; once or twice
    #[arg(long, required = true, value_name = "KEY=A..B")]
    pub(crate) vary: Vec<String>,
    /// Rollback: the most stalled ticks that are still playable [default: the scenario's max_stall, or 2%]
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    pub(crate) max_stall: Option<f64>,
    /// Rollback: the longest input delay to advise, in frames [default: the scenario's max_input_delay, or 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=i64::from(MAX_INPUT_DELAY)))]
    pub(crate) max_input_delay: Option<u32>,
    /// Rollback: the deepest rollback that the game can afford [default: the scenario's max_prediction]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=i64::from(MAX_PREDICTION)))]
    pub(crate) max_window: Option<u32>,
    /// Authority: the most corrected ticks that are still playable [default: the scenario's max_corrected, or 5%]
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    pub(crate) max_corrected: Option<f64>,
    /// Authority: the most ticks with nothing to interpolate towards [default: the scenario's max_underrun, or 10%]
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    pub(crate) max_underrun: Option<f64>,
    #[command(flatten)]
    pub(crate) seeds: SeedArgs,
    #[command(flatten)]
    pub(crate) jobs: JobsArgs,
    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
}

#[derive(clap::Args)]
pub(crate) struct ReviewArgs {
    /// Accept every change, without asking
    #[arg(long, conflicts_with = "reject")]
    pub(crate) accept: bool,
    /// Reject every change, without asking
    #[arg(long)]
    pub(crate) reject: bool,
    /// The folder of snapshots [default: the nearest `snapshots`, here or above]
    #[arg(long, value_name = "DIR")]
    pub(crate) snapshots: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
}
