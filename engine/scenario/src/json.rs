//! How resolved values appear in `check --json`: times in milliseconds, shares from 0 to 1.

use std::time::Duration;

use lagstorm_link::netem::{Chance, LossModel, Rate, Slot, Spread};
use lagstorm_link::{BurstLoss, Jitter, Reorder};
use serde::{Serialize, Serializer};

use crate::netem::NetemSetting;
use crate::trace::{Recording, Trace};
use crate::{Attachment, LinkSettings, Named};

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
    File(Attachment),
    Map(#[serde(serialize_with = "given")] Vec<(&'static str, Option<Setting>)>),
}

/// Only the keys that are set.
fn given<S: Serializer>(entries: &[(&str, Option<Setting>)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(entries.iter().filter_map(|(key, setting)| Some((key, setting.as_ref()?))))
}

fn time(duration: Duration) -> Setting {
    Setting::Number(ms(duration))
}

fn whole(number: impl Into<u64>) -> Setting {
    Setting::Limit(Some(number.into()))
}

fn numbers<const N: usize>(entries: [(&'static str, f64); N]) -> Setting {
    Setting::Map(entries.map(|(key, number)| (key, Some(Setting::Number(number)))).into())
}

fn name(value: impl Named) -> Setting {
    Setting::Text(value.name().to_owned())
}

fn netem(NetemSetting { delay, parts, .. }: &NetemSetting) -> Setting {
    let chance = |it: Chance| numbers([("rate", it.share), ("correlation", it.correlation)]);
    let spread = |Spread { amount, shape, correlation }| {
        Setting::Map(vec![
            ("amount_ms", Some(time(amount))),
            ("distribution", Some(name(shape))),
            ("correlation", Some(Setting::Number(correlation))),
        ])
    };
    let loss = |model| match model {
        LossModel::Random(random) => chance(random),
        LossModel::State { p13, p31, p32, p23, p14 } => {
            numbers([("p13", p13), ("p31", p31), ("p32", p32), ("p23", p23), ("p14", p14)])
        }
        LossModel::GilbertElliott { to_bad, to_good, loss_when_bad, loss_when_good } => numbers([
            ("p", to_bad),
            ("r", to_good),
            ("1-h", loss_when_bad),
            ("1-k", loss_when_good),
        ]),
    };
    let framing = |rate: Rate| {
        numbers([
            ("packet_overhead", rate.packet_overhead.into()),
            ("cell_size", rate.cell_size.into()),
            ("cell_overhead", rate.cell_overhead.into()),
        ])
    };
    let slot = |slot: Slot| {
        Setting::Map(vec![
            ("wait_ms", Some(time(slot.wait))),
            ("jitter", Some(spread(slot.spread))),
            ("packets", slot.packets.map(whole)),
            ("bytes", slot.bytes.map(whole)),
        ])
    };
    Setting::Map(vec![
        ("delay_ms", delay.map(time)),
        ("jitter", parts.jitter.map(spread)),
        ("loss", parts.loss.map(loss)),
        ("duplicate", parts.duplicate.map(chance)),
        ("corrupt", parts.corrupt.map(chance)),
        ("reorder", parts.reorder.map(|reorder| chance(reorder.chance))),
        ("gap", parts.reorder.map(|reorder| whole(reorder.gap))),
        ("rate_bits_per_second", parts.rate.map(|rate| whole(rate.bits_per_second))),
        ("framing", parts.rate.map(framing)),
        ("limit", parts.limit.map(whole)),
        ("slot", parts.slot.map(slot)),
        ("seed", parts.seed.map(whole)),
    ])
}

/// With enough figures to see that the file was read as it was meant.
fn trace(Trace { source, recording, .. }: &Trace) -> Setting {
    let micros = |micros: u64| Some(time(Duration::from_micros(micros)));
    let mut entries = vec![
        ("file", Some(Setting::File(source.file.clone()))),
        ("format", source.format.map(name)),
        ("column", source.column.clone().map(Setting::Text)),
        ("interval_ms", source.interval.map(time)),
    ];
    entries.extend(match recording {
        Recording::RoundTrips { played, probes, lost, mean_micros } => vec![
            ("length_ms", micros(played.length_micros())),
            ("probes", Some(whole(*probes as u64))),
            ("lost", Some(whole(*lost as u64))),
            ("mean_round_trip_ms", micros(*mean_micros)),
        ],
        Recording::Deliveries(played) => vec![
            ("length_ms", micros(played.length_micros())),
            ("mean_bits_per_second", Some(whole(played.mean_bits_per_second()))),
        ],
    });
    Setting::Map(entries)
}

impl Serialize for LinkSettings {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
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
            ("netem", self.netem.as_deref().map(netem)),
            ("trace", self.trace.as_deref().map(trace)),
        ];
        given(&settings, out)
    }
}
