//! Plays a game through a sync-test session with synthetic players.

use lagstorm_rollback::{Dump, Frame, SyncTestSession};
use lagstorm_scenario::{GameInfo, GameOptions, InputStyle};

use crate::game::calls::Called;
use crate::game::factory::Maker;
use crate::game::{GameFactory, Unsoundness, panic, soundness};
use crate::sim::ProcessError;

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

    pub(crate) fn run<F: GameFactory>(
        &self,
        factory: &F,
    ) -> Result<Option<Dump>, Box<Unsoundness>> {
        let maker = Maker::new(factory, self.players, &self.options, self.seed);
        let mut newest_frame = 0;
        let outcome = match panic::catch(|| self.play(&maker, &mut newest_frame)) {
            Ok(outcome) => outcome.map_err(|error| error.to_string()),
            Err(breakdown) => Err(breakdown.at_frame(Frame::new(newest_frame))),
        };
        let frames = match &outcome {
            Ok(Some(dump)) => dump.frame.get() + u64::from(self.distance),
            _ => self.frames,
        };
        let has_failed = !matches!(outcome, Ok(None));
        soundness::require(&maker, self.inputs, frames, has_failed)?;
        outcome.map_err(|message| Box::new(message.into()))
    }

    fn play<F: GameFactory>(
        &self,
        maker: &Maker<F>,
        newest_frame: &mut u64,
    ) -> Result<Option<Dump>, ProcessError> {
        let mut session = SyncTestSession::new(&self.game, self.players, self.distance)?;
        let (mut game, mut press) = (Called(maker.game("p1")), maker.one_player_each(self.inputs));
        while *newest_frame < self.frames {
            *newest_frame += 1;
            let inputs = press(&game.0);
            session.tick(|player| inputs[player.index()].value().clone())?;
            session.drive(&mut game)?;
            if let Some(dump) = session.dump() {
                let mut dump = dump.clone();
                for peer in &mut dump.peers {
                    maker.factory.build_id().clone_into(&mut peer.build);
                }
                dump.notes.extend(soundness::hint_for(&dump));
                return Ok(Some(dump));
            }
        }
        Ok(None)
    }
}
