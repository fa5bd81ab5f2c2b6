//! What an instance starts from, in Rust's form and in C's.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};

use lagstorm_core::Value;
use serde::{Deserialize, Serialize};

use crate::{LagstormSetup, Prefixed};

/// A [`LagstormSetup`] that owns its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`LagstormSetup` describes them")]
pub struct Setup {
    pub players: usize,
    pub seed: u64,
    pub options: BTreeMap<String, String>,
    pub data: String,
}

/// Keeps the text that a [`LagstormSetup`] points to.
pub struct PinnedSetup {
    setup: LagstormSetup,
    _texts: (Vec<CString>, Vec<*const c_char>, CString),
}

impl Setup {
    /// The setup of a recorded match, from its replay's or dump's setup data.
    pub fn recorded(players: usize, recorded: &BTreeMap<String, Value>) -> Self {
        let mut setup = Self { players, ..Self::default() };
        for (name, value) in recorded {
            match (name.as_str(), value) {
                ("seed", Value::Integer(seed)) => setup.seed = *seed as u64,
                ("data", Value::Text(data)) => data.clone_into(&mut setup.data),
                ("options", Value::Object(options)) => {
                    setup.options.extend(options.iter().filter_map(|(key, value)| match value {
                        Value::Text(value) => Some((key.clone(), value.clone())),
                        _ => None,
                    }));
                }
                _ => {}
            }
        }
        setup
    }

    /// Its C form.
    pub fn pin(&self) -> Result<PinnedSetup, String> {
        let text = |text: String| CString::new(text).map_err(|_| "the setup has a zero byte in it");
        let options = self.options.iter().map(|(key, value)| text(format!("{key}={value}")));
        let options: Vec<CString> = options.collect::<Result<_, _>>()?;
        let pointers: Vec<*const c_char> = options.iter().map(|it| it.as_ptr()).collect();
        let texts = (options, pointers, text(self.data.clone())?);
        let setup = LagstormSetup {
            players: self.players as u32,
            seed: self.seed,
            options: texts.1.as_ptr(),
            option_count: texts.1.len(),
            data: texts.2.as_ptr(),
            ..LagstormSetup::blank()
        };
        Ok(PinnedSetup { setup, _texts: texts })
    }
}

impl PinnedSetup {
    /// Its pointers last as long as `self`.
    pub fn get(&self) -> &LagstormSetup {
        &self.setup
    }
}
