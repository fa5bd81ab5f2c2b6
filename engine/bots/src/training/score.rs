//! How often a way of guessing gives a player's very action.

use std::collections::BTreeMap;

use serde::Serialize;

use super::lessons::Example;
use crate::Model;
use crate::action::{Action, Attack};
use crate::vector::Vector;

/// Shares of the held-out inputs that were guessed rightly, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The walk and the attack together.
    pub action: f64,
    /// Which of eight directions, or none.
    pub walk: f64,
    /// A shot, a charge or neither.
    pub attack: f64,
    /// The median angle between a shot and the guess of its aim, if there was a shot.
    pub aim_error_degrees: Option<f64>,
}

impl Score {
    pub(super) fn of_model(model: &Model, held_out: &[&Example]) -> Self {
        Self::of(held_out, |example| model.odds(&example.features).likeliest())
    }

    /// Each share is that of its own commonest choice, which is the best that a constant can do.
    pub(super) fn of_baseline(trained: &[&Example], held_out: &[&Example]) -> Self {
        let shots = trained.iter().filter(|it| it.action.attack == Attack::Shot);
        let aim = shots.fold(Vector::default(), |sum, it| sum + it.action.aim);
        let always_commonest = |choice: fn(&Action) -> [usize; 2]| {
            let mut counts = BTreeMap::new();
            for Example { action, .. } in trained {
                counts.entry(choice(action)).or_insert((0, *action)).0 += 1;
            }
            let commonest = counts.into_values().max_by_key(|(count, _)| *count);
            let (_, action) = commonest.expect("there is something to learn from");
            Self::of(held_out, |_| Action { aim, ..action })
        };
        Self {
            walk: always_commonest(|it| [it.walk, 0]).walk,
            attack: always_commonest(|it| [0, it.attack as usize]).attack,
            ..always_commonest(|it| [it.walk, it.attack as usize])
        }
    }

    fn of(held_out: &[&Example], guess: impl Fn(&Example) -> Action) -> Self {
        let (mut right, mut angles) = ([0_u32; 3], Vec::new());
        for example in held_out {
            let (guess, truth) = (guess(example), example.action);
            let (walk, attack) = (guess.walk == truth.walk, guess.attack == truth.attack);
            for (count, is_right) in right.iter_mut().zip([walk && attack, walk, attack]) {
                *count += u32::from(is_right);
            }
            if truth.attack == Attack::Shot {
                angles.push(degrees_between(guess.aim, truth.aim));
            }
        }
        angles.sort_by(f64::total_cmp);
        let [action, walk, attack] = right.map(|count| f64::from(count) / held_out.len() as f64);
        Self { action, walk, attack, aim_error_degrees: angles.get(angles.len() / 2).copied() }
    }
}

/// An arc cosine would turn rounding into hundredths of a degree. No heading at all is as good as chance.
fn degrees_between(guess: Vector, truth: Vector) -> f64 {
    if guess == Vector::default() {
        return 90.0;
    }
    libm::atan2(guess.turned().dot(truth).abs().into(), guess.dot(truth).into()).to_degrees()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_angle_depends_on_no_length() {
        let guesses = [[0.0, -387.0], [2.0, -2.0], [-2.0, -2.0], [0.0, 0.1], [0.0, 0.0]];
        let angles = guesses.map(|it| degrees_between(Vector(it), Vector([0.0, -1.0])));
        assert_eq!(angles, [0.0, 45.0, 45.0, 180.0, 90.0]);
    }
}
