//! What a game's own part of a rollback costs.

use std::hint::black_box;
use std::time::Duration;

use lagstorm_core::{ChecksumKind, Frame, Game, PlayerInput, Step, canonical};
use lagstorm_rollback::MAX_PREDICTION;
use serde::Serialize;

use crate::timing::time;

/// Play ends early after `TIME_ALLOWED`, once there have been the fewest frames.
const FEWEST_FRAMES: usize = 20;
const TIME_ALLOWED: Duration = Duration::from_secs(3);

/// Saves go round this many snapshots, as a session's do with the default window.
const SNAPSHOTS: usize = 10;

/// The slowest one in this many samples is left out, as the machine may have been elsewhere.
const OUTLIER_ONE_IN: usize = 100;

/// The mean time of each thing that a rollback asks of a game.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct GameCost {
    /// How many frames were timed.
    pub frames: usize,
    /// The most canonical bytes that its state took.
    pub state_bytes: usize,
    /// `Game::advance`.
    pub step_ns: f64,
    /// `Game::save_over`.
    pub save_ns: f64,
    /// `Game::load`.
    pub load_ns: f64,
    /// Encoding a confirmed state, and summing it.
    pub checksum_ns: f64,
}

impl GameCost {
    /// How long a quick game is played for: a minute.
    pub const MOST_FRAMES: u64 = 3600;

    /// Plays `game`, with the inputs that `press` gives on each frame.
    ///
    /// # Errors
    /// If its state cannot be serialised.
    pub fn of<G: Game>(
        mut game: G,
        mut press: impl FnMut(&G) -> Vec<PlayerInput<G::Input>>,
        checksum: ChecksumKind,
    ) -> Result<Self, canonical::Error> {
        let mut snapshots: Vec<G::Snapshot> = (0..SNAPSHOTS).map(|_| game.save()).collect();
        let (mut bytes, mut state_bytes) = (Vec::new(), 0);
        let (mut samples, mut spent) = (Vec::new(), Duration::ZERO);
        for frame in 1..=Self::MOST_FRAMES {
            let inputs = press(&game);
            let (snapshot, mut encoded) = (&mut snapshots[frame as usize % SNAPSHOTS], Ok(()));
            let sample = [
                time(|| {}),
                time(|| black_box(&mut game).advance(&Step::new(Frame::new(frame), &inputs))),
                time(|| game.save_over(black_box(snapshot))),
                time(|| black_box(&mut game).load(snapshot)),
                time(|| {
                    encoded = canonical::encode_state(snapshot, &mut bytes);
                    black_box(
                        G::checksum(snapshot).map_or_else(|| checksum.sum(&bytes), Into::into),
                    );
                }),
            ];
            encoded?;
            state_bytes = state_bytes.max(bytes.len());
            spent += sample.iter().sum();
            samples.push(sample);
            if spent > TIME_ALLOWED && samples.len() >= FEWEST_FRAMES {
                break;
            }
        }
        let [clock, costs @ ..] =
            [0, 1, 2, 3, 4].map(|at| mean_nanos(samples.iter().map(|it| it[at])));
        let [step_ns, save_ns, load_ns, checksum_ns] = costs.map(|cost| (cost - clock).max(0.0));
        Ok(Self { frames: samples.len(), state_bytes, step_ns, save_ns, load_ns, checksum_ns })
    }

    /// The worst tick with a rollback of `depth` frames: it loads, simulates and saves each of them
    /// and a new one, and confirms them all.
    pub fn rollback_ns(&self, depth: u32) -> f64 {
        let frame_ns = self.step_ns + self.save_ns + self.checksum_ns;
        self.load_ns + f64::from(depth + 1) * frame_ns
    }

    /// The deepest rollback that takes at most `budget`, up to the widest window there is. It is 0 if
    /// none does.
    pub fn deepest_rollback(&self, budget: Duration) -> u32 {
        let fits = |&depth: &u32| self.rollback_ns(depth) <= budget.as_secs_f64() * 1e9;
        (1..=MAX_PREDICTION).take_while(fits).last().unwrap_or(0)
    }
}

fn mean_nanos(samples: impl Iterator<Item = Duration>) -> f64 {
    let mut samples: Vec<Duration> = samples.collect();
    samples.sort_unstable();
    samples.truncate(samples.len() - samples.len().div_ceil(OUTLIER_ONE_IN));
    samples.iter().sum::<Duration>().as_nanos() as f64 / samples.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_rollback_leaves_room_for_the_load_and_the_new_frame() {
        let (step_ns, save_ns, load_ns, checksum_ns) = (700e3, 200e3, 500e3, 100e3);
        let cost = GameCost { frames: 1, state_bytes: 1, step_ns, save_ns, load_ns, checksum_ns };
        let depths = [2499, 2500, 9499, 9500, 1_000_000];
        let depths = depths.map(|micros| cost.deepest_rollback(Duration::from_micros(micros)));
        assert_eq!(depths, [0, 1, 7, 8, MAX_PREDICTION]);
    }

    #[test]
    fn a_mean_leaves_out_the_slowest_hundredth() {
        let samples =
            (0..200).map(|at| Duration::from_nanos(if at < 2 { 1 << 30 } else { at % 2 }));
        assert_eq!(mean_nanos(samples), 0.5);
    }
}
