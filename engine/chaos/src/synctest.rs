//! Plays a game through a sync-test session with synthetic players.

use lagstorm_rollback::{Dump, SyncTestSession};
use lagstorm_scenario::{GameInfo, GameOptions, InputStyle};

use crate::factory::Maker;
use crate::{GameFactory, NodeError, panic};

/// What [`Catalog::sync_test`](crate::Catalog::sync_test) plays.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncTest {
    /// The game's name.
    pub game: String,
    /// What is passed to the game.
    pub options: GameOptions,
    /// How many players.
    pub players: usize,
    /// How they play.
    pub inputs: InputStyle,
    /// How many frames to play.
    pub frames: u64,
    /// How far to roll back on each.
    pub distance: u32,
    /// The seed of the game and the players.
    pub seed: u64,
}

impl SyncTest {
    /// Two players for 3,600 frames, rolled back by 8.
    pub fn new(game: &GameInfo) -> Self {
        Self {
            game: game.name().to_owned(),
            options: GameOptions::default(),
            players: 2,
            inputs: InputStyle::Combos,
            frames: 3600,
            distance: 8,
            seed: 0,
        }
    }

    pub(crate) fn run<F: GameFactory>(&self, factory: &F) -> Result<Option<Dump>, String> {
        match panic::catch(|| self.play(factory)) {
            Ok(result) => result.map_err(|error| error.to_string()),
            Err(message) => Err(format!("the game panicked: {message}")),
        }
    }

    fn play<F: GameFactory>(&self, factory: &F) -> Result<Option<Dump>, NodeError> {
        let mut session = SyncTestSession::new(&self.game, self.players, self.distance)?;
        let maker =
            Maker { factory, players: self.players, options: &self.options, run_seed: self.seed };
        let mut game = maker.game("p1");
        let mut players = maker.one_player_each(self.inputs);
        for _ in 0..self.frames {
            session.tick(|player| players[player.index()].next().unwrap_or_default())?;
            session.drive(&mut game)?;
            if let Some(dump) = session.dump() {
                let mut dump = dump.clone();
                dump.peers
                    .iter_mut()
                    .for_each(|peer| factory.build_id().clone_into(&mut peer.build));
                return Ok(Some(dump));
            }
        }
        Ok(None)
    }
}
