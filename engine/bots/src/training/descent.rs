//! Backpropagation, with Adam (Kingma and Ba, 2015).

use rand::{Rng, RngExt};

use super::lessons::Example;
use crate::action::{AIM, ATTACK, Attack, OUTPUTS, Odds, WALK};
use crate::network::{self, Activations, Layer, add_scaled};
use crate::sight::FEATURES;

const WIDTHS: [usize; 4] = [FEATURES, 48, 32, OUTPUTS];

const BATCH: usize = 64;
/// It stops at whichever comes first. The second keeps it from learning one short match by heart.
const MAX_STEPS: usize = 12_000;
const MAX_EPOCHS: usize = 20;

/// It falls evenly to zero.
const FIRST_RATE: f32 = 0.01;
/// Of the means of the gradient and of its square.
const DECAYS: [f32; 2] = [0.9, 0.999];

/// Few frames have a shot, and a small error in one is a miss.
const AIM_WEIGHT: f32 = 16.0;

/// Weights are rounded to so many parts of 1, to keep the file short.
const PRECISION: f32 = 10_000.0;

/// `weight` is given the number of the layer's inputs.
fn layers(mut weight: impl FnMut(usize) -> f32) -> Vec<Layer> {
    let layer = |&[inputs, outputs]: &[usize; 2]| Layer {
        weights: (0..inputs * outputs).map(|_| weight(inputs)).collect(),
        biases: vec![0.0; outputs],
    };
    WIDTHS.array_windows().map(layer).collect()
}

fn numbers(layers: &mut [Layer]) -> impl Iterator<Item = &mut Vec<f32>> {
    layers.iter_mut().flat_map(|layer| [&mut layer.weights, &mut layer.biases])
}

pub(super) fn fit(examples: &[&Example], rng: &mut impl Rng) -> Vec<Layer> {
    let mut network = layers(|inputs| rng.random_range(-1.0..1.0) * (6.0 / inputs as f32).sqrt());
    let [mut gradient, mut mean, mut square] = [(); 3].map(|()| layers(|_| 0.0));
    let (mut kept, mut unsettled) = (Activations::new(), [1.0; 2]);
    let steps = (examples.len() * MAX_EPOCHS).div_ceil(BATCH).min(MAX_STEPS);
    for step in 0..steps {
        for _ in 0..BATCH {
            let example = examples[rng.random_range(0..examples.len() as u32) as usize];
            let error = error(network::run(&network, &example.features, &mut kept), example);
            add_gradient(&network, &mut kept, &error, &mut gradient);
        }
        unsettled = [0, 1].map(|moment| unsettled[moment] * DECAYS[moment]);
        let rate = FIRST_RATE * (1.0 - step as f32 / steps as f32);
        let rate = rate * (1.0 - unsettled[1]).sqrt() / (1.0 - unsettled[0]);
        let moments = numbers(&mut mean).zip(numbers(&mut square));
        for ((weights, slopes), (means, squares)) in
            numbers(&mut network).zip(numbers(&mut gradient)).zip(moments)
        {
            for ((weight, slope), (mean, square)) in
                weights.iter_mut().zip(slopes).zip(means.iter_mut().zip(squares))
            {
                // The least slope keeps the means of a dead unit from the slow, subnormal numbers.
                let slope = std::mem::take(slope) / BATCH as f32 + 1e-15;
                *mean += (slope - *mean) * (1.0 - DECAYS[0]);
                *square += (slope * slope - *square) * (1.0 - DECAYS[1]);
                *weight -= rate * *mean / (square.sqrt() + 1e-8);
            }
        }
    }
    numbers(&mut network).flatten().for_each(|it| *it = (*it * PRECISION).round() / PRECISION);
    network
}

/// The loss's slope in each output: cross-entropy for the two choices, and squared error for a shot's aim.
fn error(outputs: &[f32], Example { action, .. }: &Example) -> [f32; OUTPUTS] {
    let Odds(mut error) = Odds::of(outputs);
    error[WALK][action.walk] -= 1.0;
    error[ATTACK][action.attack as usize] -= 1.0;
    let weight = if action.attack == Attack::Shot { AIM_WEIGHT } else { 0.0 };
    error[AIM].iter_mut().zip(action.aim.0).for_each(|(it, aim)| *it = (*it - aim) * weight);
    error
}

/// Each activation in `kept` is replaced by the loss's slope in it.
fn add_gradient(network: &[Layer], kept: &mut Activations, error: &[f32], gradient: &mut [Layer]) {
    kept[network.len()].copy_from_slice(error);
    for (depth, (layer, sums)) in network.iter().zip(gradient).enumerate().rev() {
        let (before, after) = kept.split_at_mut(depth + 1);
        let (slopes, width) = (&after[0], layer.biases.len());
        add_scaled(&mut sums.biases, slopes, 1.0);
        let rows = layer.weights.chunks_exact(width).zip(sums.weights.chunks_exact_mut(width));
        for (input, (row, sums)) in before[depth].iter_mut().zip(rows).filter(|(it, _)| **it != 0.0)
        {
            add_scaled(sums, slopes, *input);
            if depth > 0 {
                *input = row.iter().zip(slopes).map(|(weight, slope)| weight * slope).sum();
            }
        }
    }
}
