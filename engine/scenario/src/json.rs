//! How resolved values appear in `check --json`: times in milliseconds, shares from 0 to 1.

use std::time::Duration;

use lagstorm_link::{BurstLoss, Jitter, Reorder};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::{LinkSettings, Named};

fn ms(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

pub(crate) fn millis<S: Serializer>(duration: &Duration, out: S) -> Result<S::Ok, S::Error> {
    ms(*duration).serialize(out)
}

pub(crate) fn optional_millis<S: Serializer>(
    duration: &Option<Duration>,
    out: S,
) -> Result<S::Ok, S::Error> {
    duration.map(ms).serialize(out)
}

#[derive(Serialize)]
#[serde(untagged)]
enum Setting {
    Number(f64),
    Limit(Option<u64>),
    Text(String),
    Jitter { amount_ms: f64, distribution: &'static str, reorders: bool },
    BurstLoss { rate: f64, length: f64 },
    Reorder { rate: f64, by_ms: f64 },
}

/// Only the keys that are set.
impl Serialize for LinkSettings {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let time = |duration: Duration| Setting::Number(ms(duration));
        let jitter = |Jitter { amount, distribution, reorders, .. }: Jitter| Setting::Jitter {
            amount_ms: ms(amount),
            distribution: distribution.name(),
            reorders,
        };
        let burst = |BurstLoss { rate, length, .. }: BurstLoss| Setting::BurstLoss { rate, length };
        let reorder = |Reorder { rate, by, .. }: Reorder| Setting::Reorder { rate, by_ms: ms(by) };
        let settings = [
            ("delay_ms", self.delay.map(time)),
            ("jitter", self.jitter.map(jitter)),
            ("loss", self.loss.map(Setting::Number)),
            ("burst_loss", self.burst_loss.map(burst)),
            ("loss_pattern", self.loss_marks().map(Setting::Text)),
            ("reorder", self.reorder.map(reorder)),
            ("duplicate", self.duplicate.map(Setting::Number)),
            ("corrupt", self.corrupt.map(Setting::Number)),
            ("rate_bits_per_second", self.bits_per_second.map(Setting::Limit)),
            ("queue_ms", self.queue.map(time)),
            ("mtu", self.mtu.map(|mtu| Setting::Limit(mtu.map(u64::from)))),
        ];
        let mut map = out.serialize_map(None)?;
        for (key, setting) in settings {
            setting.map_or(Ok(()), |setting| map.serialize_entry(key, &setting))?;
        }
        map.end()
    }
}
