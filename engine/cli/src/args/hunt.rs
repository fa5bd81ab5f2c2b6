//! The flags of `hunt` and `shrink`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, value_parser};
use lagstorm_chaos::Capability;
use lagstorm_scenario::{Mode, Named};

use crate::args::CampaignArgs;
use crate::args::authoring::SelectionArgs;
use crate::args::game::GameArgs;
use crate::args::net::at_least_a_second;

pub(crate) const MAX_HUNTED_SEEDS: u64 = 1_000_000_000_000;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("extent").required(true))]
pub(crate) struct HuntArgs {
    /// How long to hunt, as in 90s or 10m; shrinking comes after that
    #[arg(long = "for", value_name = "TIME", group = "extent", value_parser = at_least_a_second)]
    pub(crate) time: Option<Duration>,
    /// How many seeds to run, in all shards together
    #[arg(long, value_name = "K", group = "extent", value_parser = value_parser!(u64).range(1..=MAX_HUNTED_SEEDS))]
    pub(crate) seeds: Option<u64>,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// The kind of netcode: rollback or authority [default: rollback]
    #[arg(long, value_name = "M", value_parser = Mode::from_name)]
    pub(crate) mode: Option<Mode>,
    #[command(flatten)]
    pub(crate) game: GameArgs,
    /// Kinds of fault or feature to leave out, as in host,spectator,corrupt-state
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = Capability::from_name)]
    pub(crate) without: Vec<Capability>,
    #[command(flatten)]
    pub(crate) campaign: CampaignArgs,
}

#[derive(clap::Args)]
pub(crate) struct ShrinkArgs {
    /// A scenario that fails
    pub(crate) file: PathBuf,
    /// The seed that it fails with [default: the first of its own that does]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    #[command(flatten)]
    pub(crate) selection: SelectionArgs,
}
