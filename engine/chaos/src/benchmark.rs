//! Times a game with synthetic players.

use lagstorm_bench::GameCost;
use lagstorm_scenario::{ChecksumKind, GameOptions, InputStyle};

use crate::factory::Maker;
use crate::rollback_node::checksum_kind;
use crate::{GameFactory, panic};

/// What [`Catalog::benchmark`](crate::Catalog::benchmark) plays.
#[doc(hidden)]
pub struct Benchmark {
    pub game: String,
    pub options: GameOptions,
    pub players: usize,
    pub inputs: InputStyle,
    pub checksum: ChecksumKind,
    pub seed: u64,
}

impl Benchmark {
    pub(crate) fn run<F: GameFactory>(&self, factory: &F) -> Result<GameCost, String> {
        let maker =
            Maker { factory, players: self.players, options: &self.options, run_seed: self.seed };
        let play = || {
            let mut players = maker.one_player_each(self.inputs);
            GameCost::of(maker.game("p1"), &mut players, checksum_kind(self.checksum))
        };
        let measured =
            panic::catch(play).map_err(|message| format!("the game panicked: {message}"))?;
        measured.map_err(|error| format!("the game's state cannot be serialised: {error}"))
    }
}
