//! The random draws of netem.

use super::{Chance, LossModel, Spread};
use crate::derive_seed;
use crate::random::Stream;

/// A stream in which each draw can be blended with the one before.
#[derive(Clone, Debug)]
pub(super) struct Die {
    stream: Stream,
    last: f64,
}

impl Die {
    fn new(seed: u64, name: &str) -> Self {
        let mut stream = Stream::new(seed, name);
        Self { last: stream.fraction(), stream }
    }

    fn roll(&mut self, correlation: f64) -> f64 {
        self.last = self.stream.fraction() * (1.0 - correlation) + self.last * correlation;
        self.last
    }

    pub(super) fn happens(&mut self, chance: Chance) -> bool {
        self.roll(chance.correlation) < chance.share
    }

    pub(super) fn deviation_nanos(&mut self, spread: Spread) -> i64 {
        let draw = (self.roll(spread.correlation) * (1_u64 << 32) as f64) as u64;
        spread.shape.deviation_nanos(draw, spread.amount.as_nanos() as u64)
    }
}

/// The two-state model uses `Arriving` as good and `LostInBurst` as bad.
#[derive(Clone, Copy, Debug, PartialEq)]
enum LossState {
    Arriving,
    ArrivingInBurst,
    LostInBurst,
    LostAlone,
}

/// One die for each fault, so that no fault moves another.
#[derive(Clone, Debug)]
pub(super) struct Dice {
    pub(super) netem_seed: Option<u64>,
    pub(super) jitter: Die,
    pub(super) duplicate: Die,
    pub(super) corrupt: Die,
    pub(super) reorder: Die,
    pub(super) slot: Die,
    loss: Die,
    loss_state: LossState,
}

impl Dice {
    pub(super) fn new(link_seed: u64, netem_seed: Option<u64>) -> Self {
        let name = netem_seed.map_or("netem".to_owned(), |seed| format!("netem/{seed}"));
        let die = |fault| Die::new(derive_seed(link_seed, &name), fault);
        Self {
            netem_seed,
            jitter: die("jitter"),
            duplicate: die("duplicate"),
            corrupt: die("corrupt"),
            reorder: die("reorder"),
            slot: die("slot"),
            loss: die("loss"),
            loss_state: LossState::Arriving,
        }
    }

    pub(super) fn loses(&mut self, model: LossModel) -> bool {
        use LossState::{Arriving, ArrivingInBurst, LostAlone, LostInBurst};
        match model {
            LossModel::Random(chance) => self.loss.happens(chance),
            LossModel::State { p13, p31, p32, p23, p14 } => {
                let draw = self.loss.roll(0.0);
                self.loss_state = match self.loss_state {
                    Arriving if draw < p14 => LostAlone,
                    Arriving if draw < p14 + p13 => LostInBurst,
                    ArrivingInBurst if draw < p23 => LostInBurst,
                    LostInBurst if draw < p32 => ArrivingInBurst,
                    LostInBurst if draw < p32 + p31 => Arriving,
                    LostAlone => Arriving,
                    unchanged => unchanged,
                };
                matches!(self.loss_state, LostInBurst | LostAlone)
            }
            LossModel::GilbertElliott { to_bad, to_good, loss_when_bad, loss_when_good } => {
                let (to_other, other, loss) = match self.loss_state {
                    LostInBurst => (to_good, Arriving, loss_when_bad),
                    _ => (to_bad, LostInBurst, loss_when_good),
                };
                if self.loss.roll(0.0) < to_other {
                    self.loss_state = other;
                }
                self.loss.roll(0.0) < loss
            }
        }
    }
}
