//! What Linux's netem does that the other settings cannot say. Shares run from 0 to 1.

mod dice;
mod qdisc;
mod shapes;
mod slots;

use std::time::Duration;

pub(crate) use qdisc::Qdisc;
pub use shapes::Shape;

/// The parts of a netem that are in force. Its delay is that of the [`Conditions`](crate::Conditions).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Netem {
    pub jitter: Option<Spread>,
    pub loss: Option<LossModel>,
    pub duplicate: Option<Chance>,
    pub corrupt: Option<Chance>,
    pub reorder: Option<Overtaking>,
    pub rate: Option<Rate>,
    /// The most packets on their way. Without it, the conditions' `queue` bounds the wait for `rate`.
    pub limit: Option<u32>,
    pub slot: Option<Slot>,
    /// It is mixed with the link's own seed.
    pub seed: Option<u64>,
}

impl Netem {
    /// Takes the parts that it lacks from `outer`.
    pub fn or(self, outer: Self) -> Self {
        Self {
            jitter: self.jitter.or(outer.jitter),
            loss: self.loss.or(outer.loss),
            duplicate: self.duplicate.or(outer.duplicate),
            corrupt: self.corrupt.or(outer.corrupt),
            reorder: self.reorder.or(outer.reorder),
            rate: self.rate.or(outer.rate),
            limit: self.limit.or(outer.limit),
            slot: self.slot.or(outer.slot),
            seed: self.seed.or(outer.seed),
        }
    }

    /// The most that it can take off a packet's delay.
    pub(crate) fn most_saved(&self) -> Duration {
        if self.reorder.is_some_and(|reorder| reorder.chance.share > 0.0) {
            return Duration::MAX;
        }
        self.jitter.map_or(Duration::ZERO, |jitter| jitter.amount * jitter.shape.reach_below())
    }
}

/// Something happens when a draw falls below `share`. Each draw is blended with the one before,
/// which pulls it towards a half, so with a correlation the share that comes out is not `share`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Chance {
    pub share: f64,
    pub correlation: f64,
}

/// How a time varies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    pub amount: Duration,
    pub shape: Shape,
    pub correlation: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LossModel {
    Random(Chance),
    /// The chances of moving between four states: 1 arrives, 2 arrives within a burst, 3 is lost
    /// in a burst, 4 is lost alone.
    State {
        p13: f64,
        p31: f64,
        p32: f64,
        p23: f64,
        p14: f64,
    },
    /// A good state and a bad one, each with its own loss.
    GilbertElliott {
        to_bad: f64,
        to_good: f64,
        loss_when_bad: f64,
        loss_when_good: f64,
    },
}

impl LossModel {
    /// The share that it loses in the long run, were there no correlation.
    pub(crate) fn mean(self) -> f64 {
        // A state's time is in proportion to the chance of entering it, over that of leaving it.
        let odds = |to: f64, back: f64| to / back.max(1e-9);
        match self {
            Self::Random(chance) => chance.share,
            Self::State { p13, p31, p32, p23, p14 } => {
                let (burst, gaps) = (odds(p13, p31), odds(p13, p31) * odds(p32, p23));
                (burst + p14) / (1.0 + burst + gaps + p14)
            }
            Self::GilbertElliott { to_bad, to_good, loss_when_bad, loss_when_good } => {
                let bad = odds(to_bad, to_good);
                (bad * loss_when_bad + loss_when_good) / (bad + 1.0)
            }
        }
    }
}

/// Packets that skip the delay and the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overtaking {
    pub chance: Chance,
    /// After one that does, `gap - 1` packets cannot.
    pub gap: u32,
}

/// A bottleneck that comes after the delay, and so keeps packets in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub bits_per_second: u64,
    pub packet_overhead: i32,
    /// Unless it is zero, packets are padded to whole cells of this many bytes.
    pub cell_size: u32,
    pub cell_overhead: i32,
}

/// Packets wait for a turn to send, and then leave together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    /// The middle of the wait for a turn.
    pub wait: Duration,
    pub spread: Spread,
    /// What one turn can carry.
    pub packets: Option<u32>,
    pub bytes: Option<u32>,
}
