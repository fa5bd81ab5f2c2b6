//! The flags that choose a game, and those of the commands that play one with no network.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use lagstorm_rollback::{MAX_PLAYERS, MAX_PREDICTION, MAX_TICK_RATE};
use lagstorm_scenario::{
    ChecksumKind, GameInfo, GameOptions, InputStyle, Mode, Named, parse_duration,
};

#[derive(clap::Args)]
#[command(next_help_heading = "The game's process")]
pub(crate) struct GameLibArgs {
    /// Play the C or C++ game in this shared library, in place of the built-in ones
    #[arg(long, global = true, value_name = "PATH")]
    pub(crate) game_lib: Option<PathBuf>,
    /// How long one call into the game may take before it counts as a hang [default: 2s]
    #[arg(long, global = true, value_name = "TIME", value_parser = budget)]
    pub(crate) game_timeout: Option<Duration>,
    /// How many MiB a run of a Rust game may take before it counts as a crash [default: 4096]
    #[arg(long, global = true, value_name = "MIB", value_parser = value_parser!(u32).range(64..))]
    pub(crate) game_memory: Option<u32>,
    /// Keep the game in this process, as for a debugger: a crash then ends the command
    #[arg(long, global = true)]
    pub(crate) in_process: bool,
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
        match self.resolve_for(games, self.usual_mode(games))? {
            (game, _) if game.is_opaque() => Err(format!(
                "`{}` is only processes, which have no game to play by itself",
                game.name()
            )),
            resolved => Ok(resolved),
        }
    }

    pub(crate) fn usual_mode(&self, games: &[GameInfo]) -> Mode {
        GameInfo::usual_mode(games, self.game.as_deref())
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
