//! Runners race round a track for a coin. There is one mistake, planted for `hunt` to find.

use arbitrary::Arbitrary;
use lagstorm::{PlainGame, Step};
use serde::{Deserialize, Serialize};

const TRACK: u32 = 40;

#[derive(Arbitrary, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Pace {
    #[default]
    Stand,
    Walk,
    Sprint,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Runner {
    place: u32,
    coins: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CoinRush {
    runners: Vec<Runner>,
    coin: u32,
}

impl CoinRush {
    pub fn new(players: usize) -> Self {
        Self { runners: vec![Runner::default(); players], coin: TRACK / 2 }
    }
}

impl PlainGame for CoinRush {
    type Input = Pace;

    fn advance(&mut self, step: &Step<'_, Pace>) {
        for (runner, input) in self.runners.iter_mut().zip(step.inputs()) {
            runner.place = (runner.place + *input.value() as u32) % TRACK;
            if runner.place == self.coin {
                self.coin = (self.coin + 17) % TRACK;
                // The mistake: a reward is held back in a frame that is simulated again.
                if !step.is_resimulation() {
                    runner.coins += 1;
                }
            }
        }
    }
}
