//! A multilayer perceptron. Sums are taken in one fixed order, so it gives the same bits everywhere.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layer {
    /// For each input in turn, its weight in each output.
    pub(crate) weights: Vec<f32>,
    pub(crate) biases: Vec<f32>,
}

/// What went into each layer, and then what came out of the last.
pub(crate) type Activations = Vec<Vec<f32>>;

pub(crate) fn add_scaled(sums: &mut [f32], terms: &[f32], factor: f32) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * factor);
}

/// Every layer but the last is rectified. Gives the last one's outputs.
pub(crate) fn run<'a>(layers: &[Layer], inputs: &[f32], kept: &'a mut Activations) -> &'a [f32] {
    kept.resize(layers.len() + 1, Vec::new());
    inputs.clone_into(&mut kept[0]);
    for (depth, layer) in layers.iter().enumerate() {
        let (before, after) = kept.split_at_mut(depth + 1);
        let outputs = &mut after[0];
        outputs.clone_from(&layer.biases);
        let rows = layer.weights.chunks_exact(layer.biases.len());
        for (row, &input) in rows.zip(&before[depth]).filter(|(_, input)| **input != 0.0) {
            add_scaled(outputs, row, input);
        }
        if depth + 1 < layers.len() {
            outputs.iter_mut().for_each(|it| *it = if *it > 0.0 { *it } else { 0.0 });
        }
    }
    &kept[layers.len()]
}
