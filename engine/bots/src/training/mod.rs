//! Clones the players of replays.

mod descent;
mod lessons;
mod score;

use lessons::Example;
pub use lessons::{Lessons, MAX_EXAMPLES};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
pub use score::Score;
use serde::Serialize;

use crate::Model;

/// One part in so many is kept from the network, to score it on.
const HELD_OUT_PARTS: usize = 5;

const MIN_EXAMPLES: usize = 300;

/// How a model was made, and how well it does on play that it was not shown.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The matches that it learnt from.
    pub trained_matches: usize,
    /// Those that it was scored on. If none could be spared, the last fifth of each is held out.
    pub held_out_matches: usize,
    /// The inputs that it learnt from.
    pub trained_inputs: usize,
    /// Those that it was scored on.
    pub held_out_inputs: usize,
    /// Its likeliest action.
    pub model: Score,
    /// Always the action that was commonest in training.
    pub baseline: Score,
}

/// Gives the same model for the same lessons and seed, on any machine. `about` is kept in it.
///
/// # Errors
/// A message, if there is too little play.
pub fn train(lessons: &Lessons, seed: u64, about: &str) -> Result<(Model, Outcome), String> {
    let inputs = lessons.inputs();
    if inputs == 0 {
        return Err("none of these players pressed anything".to_owned());
    } else if inputs < MIN_EXAMPLES {
        return Err(format!(
            "it takes {MIN_EXAMPLES} inputs to learn from, and there are {inputs}"
        ));
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut matches: Vec<&[Example]> = lessons.matches().collect();
    matches.shuffle(&mut rng);
    let (held_out_matches, parts) = split(&matches);
    let [trained, held_out] = parts.map(|part| part.into_iter().flatten().collect::<Vec<_>>());
    let model = Model::new(about, descent::fit(&trained, &mut rng));
    let outcome = Outcome {
        trained_matches: matches.len() - held_out_matches,
        held_out_matches,
        trained_inputs: trained.len(),
        held_out_inputs: held_out.len(),
        model: Score::of_model(&model, &held_out),
        baseline: Score::of_baseline(&trained, &held_out),
    };
    Ok((model, outcome))
}

/// Gives how many whole matches are held out; and the play to learn from, and that to score on.
///
/// Neighbouring frames are nearly alike, so scoring on some of them would flatter the model.
fn split<'a>(matches: &[&'a [Example]]) -> (usize, [Vec<&'a [Example]>; 2]) {
    let wanted = (matches.len() / HELD_OUT_PARTS).max(1);
    let mut spare_inputs = matches.iter().map(|it| it.len()).sum::<usize>() / 2;
    let (mut trained, mut held_out) = (Vec::new(), Vec::new());
    for &examples in matches {
        if held_out.len() < wanted && (MIN_EXAMPLES..=spare_inputs).contains(&examples.len()) {
            spare_inputs -= examples.len();
            held_out.push(examples);
        } else {
            trained.push(examples);
        }
    }
    if held_out.is_empty() {
        let parts = matches.iter().map(|it| it.split_at(it.len() - it.len() / HELD_OUT_PARTS));
        return (0, <(Vec<_>, Vec<_>)>::into(parts.unzip()));
    }
    (held_out.len(), [trained, held_out])
}
