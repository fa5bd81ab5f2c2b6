//! A trained network, and its file.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::action::{OUTPUTS, Odds};
use crate::network::{self, Layer};
use crate::sight::FEATURES;

const KIND: &str = "model";

/// What a cloned [`Bot`](crate::Bot) plays by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    kind: String,
    format: u32,
    #[serde(default)]
    about: String,
    layers: Vec<Layer>,
}

impl Model {
    /// The version of the file. It covers the meaning of the network's inputs and outputs.
    pub const FORMAT: u32 = 1;
    /// The largest file.
    pub const MAX_BYTES: usize = 1 << 20;

    pub(crate) fn new(about: &str, layers: Vec<Layer>) -> Self {
        Self { kind: KIND.to_owned(), format: Self::FORMAT, about: about.to_owned(), layers }
    }

    /// The one that comes with Lagstorm. It is trained on synthetic play: that of the heuristic bot.
    pub fn shipped() -> Arc<Self> {
        static SHIPPED: LazyLock<Arc<Model>> = LazyLock::new(|| {
            Arc::new(Model::read(include_bytes!("../model.json")).expect("`train` wrote it"))
        });
        SHIPPED.clone()
    }

    /// Reads a file.
    ///
    /// # Errors
    /// A message, if it is not a model, is of a newer format, or has layers that do not fit together.
    pub fn read(file: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct Label {
            kind: Option<String>,
            format: Option<u64>,
        }
        let json = match file {
            _ if file.len() > Self::MAX_BYTES => return Err("a model is at most 1 MiB".to_owned()),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                return Err("it is in UTF-16; save it as UTF-8".to_owned());
            }
            [0xef, 0xbb, 0xbf, json @ ..] | json => json,
        };
        let invalid = |error: serde_json::Error| format!("this is not a valid model: {error}");
        // A scenario can name any file, and an error about a value would quote it.
        let unlabelled = |error: serde_json::Error| match error.is_data() {
            true => "it is not a model from `train`".to_owned(),
            false => invalid(error),
        };
        match Label::deserialize(&mut serde_json::Deserializer::from_slice(json))
            .map_err(unlabelled)?
        {
            Label { kind, .. } if kind.as_deref() != Some(KIND) => {
                Err("it is not a model from `train`".to_owned())
            }
            Label { format: Some(format), .. } if format > Self::FORMAT.into() => Err(format!(
                "this model has format {format}, but this build reads up to {}; use a newer one",
                Self::FORMAT
            )),
            Label { format: Some(0), .. } => Err("no model has format 0".to_owned()),
            _ => serde_json::from_slice::<Self>(json).map_err(invalid)?.checked(),
        }
    }

    fn checked(self) -> Result<Self, String> {
        let mut width = FEATURES;
        for (Layer { weights, biases }, number) in self.layers.iter().zip(1..) {
            let (found, outputs) = (weights.len(), biases.len());
            if outputs == 0 || Some(found) != width.checked_mul(outputs) {
                let shape = format!("{width} inputs and {outputs} biases");
                return Err(format!("the model's layer {number} has {found} weights for {shape}"));
            } else if !weights.iter().chain(biases).all(|it| it.is_finite()) {
                return Err(format!("the model's layer {number} has a number that is too large"));
            }
            width = outputs;
        }
        match width {
            OUTPUTS => Ok(self),
            _ => Err(format!("the model has {width} outputs, not {OUTPUTS}")),
        }
    }

    /// Its file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("numbers and text always serialise") + "\n"
    }

    /// What its maker said of it.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// How many numbers it has learnt.
    pub fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights.len() + layer.biases.len()).sum()
    }

    pub(crate) fn odds(&self, features: &[f32; FEATURES]) -> Odds {
        Odds::of(network::run(&self.layers, features, &mut Vec::new()))
    }
}
