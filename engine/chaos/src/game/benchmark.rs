//! Times a game with synthetic players.

use lagstorm_bench::GameCost;
use lagstorm_scenario::{ChecksumKind, GameOptions, InputStyle};

use crate::game::comparison::checksum_kind;
use crate::game::factory::Maker;
use crate::game::{Breakdown, GameFactory, panic, soundness};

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
        let maker = Maker::new(factory, self.players, &self.options, self.seed);
        let measured = panic::catch(|| {
            let (game, press) = (maker.game("p1"), maker.one_player_each(self.inputs));
            GameCost::of(game, press, checksum_kind(self.checksum)).map_err(|it| it.to_string())
        });
        let measured = measured.map_err(Breakdown::of_the_game).flatten();
        // A slow game is timed on few frames, and so is examined on few.
        let frames = measured.as_ref().map_or(GameCost::MOST_FRAMES, |cost| cost.frames as u64);
        soundness::require(&maker, self.inputs, frames, measured.is_err())
            .map_err(|it| it.message)?;
        measured
    }
}
