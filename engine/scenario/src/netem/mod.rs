//! The words of tc-netem.

mod options;
mod pasted;
mod shell;
mod values;
mod words;

use std::time::Duration;

use lagstorm_link::netem::{Netem, Shape};

use crate::Named;
use crate::error::Problem;

/// What tc gives a netem that names no `limit`.
pub(crate) const DEFAULT_LIMIT: u32 = 1000;

/// A `netem` setting.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct NetemSetting {
    /// Its options as they were typed, without any command around them.
    pub(crate) options: String,
    pub(crate) delay: Option<Duration>,
    /// Only those that it names. A `delay` names the jitter too.
    pub(crate) parts: Netem,
}

impl NetemSetting {
    /// A problem's span counts from the start of `text`.
    pub(crate) fn parse(text: &str) -> Result<Self, Problem> {
        options::read(&pasted::options(&shell::words_of_netem(text))?)
    }
}

impl Named for Shape {
    const WHAT: &'static str = "distribution";
    const ALL: &'static [(&'static str, Self)] = &[
        ("uniform", Self::Uniform),
        ("normal", Self::Normal),
        ("pareto", Self::Pareto),
        ("paretonormal", Self::ParetoNormal),
    ];
}
