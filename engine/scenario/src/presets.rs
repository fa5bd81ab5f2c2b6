//! The link model's named kinds of connection, as a scenario's settings.

use lagstorm_link::{Conditions, Preset};

use crate::{LinkSettings, Named};

impl Named for Preset {
    const WHAT: &'static str = "preset";
    const ALL: &'static [(&'static str, Self)] = Self::NAMED;
}

/// Every preset sets the same keys, so one fully replaces another.
pub(crate) fn settings(preset: Preset) -> LinkSettings {
    let Conditions { delay, jitter, loss, bits_per_second, queue, .. } = preset.conditions();
    LinkSettings {
        delay: Some(delay),
        jitter: Some(jitter),
        loss: Some(loss),
        bits_per_second: Some(bits_per_second),
        queue: Some(queue),
        ..LinkSettings::default()
    }
}
