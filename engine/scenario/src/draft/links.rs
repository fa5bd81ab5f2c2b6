//! From link settings to the keys that say them.

use std::time::Duration;

use lagstorm_link::{BurstLoss, Distribution, Jitter, Reorder};

use super::Draft::{self, Count, Flag, Map, Number, Text, Time};
use super::Unit;
use super::of::{Entries, given, unless_empty};
use crate::trace::{Format, Recording, Trace};
use crate::{LineSettings, LinkSettings};

/// With the fewest decimals that read back as the same share.
pub(super) fn percent(share: f64) -> Draft {
    let exact = share * 100.0;
    let mut rounded = (0..=20).filter_map(|decimals| format!("{exact:.decimals$}").parse().ok());
    Number(rounded.find(|number: &f64| number / 100.0 == share).unwrap_or(exact), Unit::Percent)
}

pub(super) fn rate(bits_per_second: u64) -> Draft {
    Number(bits_per_second as f64 / 1000.0, Unit::Kbit)
}

pub(super) fn unlimited() -> Draft {
    Text("unlimited".to_owned())
}

fn trace(Trace { numbers, recording, .. }: &Trace) -> Draft {
    let format = match recording {
        Recording::RoundTrips { .. } => Format::Csv,
        Recording::Deliveries(_) => Format::Mahimahi,
    };
    Draft::map([("file", Draft::File(numbers.clone())), ("format", Draft::named(format))])
}

/// `ends` are the settings at both ends of any ranges, which must be written with the same keys.
pub(super) fn settings(
    settings: &LinkSettings,
    ends: [&LinkSettings; 2],
    is_one_way: bool,
) -> Entries {
    let jitter = |Jitter { amount, distribution, reorders, .. }: Jitter| {
        let is_uniform = distribution == Distribution::Uniform;
        let long_form = given([
            ("amount", Some(Time(amount))),
            ("distribution", (!is_uniform).then(|| Draft::named(distribution))),
            ("reorders", reorders.then_some(Flag(true))),
        ]);
        if long_form.len() > 1 { Map(long_form) } else { Time(amount) }
    };
    let burst = |BurstLoss { rate, length, .. }: BurstLoss| {
        Draft::map([("rate", percent(rate)), ("length", Number(length, Unit::Packets))])
    };
    let reorder =
        |Reorder { rate, by, .. }: Reorder| match ends.map(|it| it.reorder.map(|it| it.by)) {
            [Some(Reorder::DEFAULT_HOLD), Some(Reorder::DEFAULT_HOLD)] => percent(rate),
            _ => Draft::map([("rate", percent(rate)), ("by", Time(by))]),
        };
    // Twice the longest delay would be over the limit on times.
    let is_a_ping = !is_one_way && ends[1].delay < Some(Duration::from_secs(3600));
    given([
        ("trace", settings.trace.as_deref().map(trace)),
        ("netem", settings.netem.as_ref().map(|netem| Text(netem.options.clone()))),
        ("ping", settings.delay.filter(|_| is_a_ping).map(|delay| Time(delay * 2))),
        ("delay", settings.delay.filter(|_| !is_a_ping).map(Time)),
        ("jitter", settings.jitter.map(jitter)),
        ("loss", settings.loss.map(percent)),
        ("burst_loss", settings.burst_loss.map(burst)),
        ("loss_pattern", settings.loss_marks().map(Text)),
        ("reorder", settings.reorder.map(reorder)),
        ("duplicate", settings.duplicate.map(percent)),
        ("corrupt", settings.corrupt.map(percent)),
        ("rate", settings.bits_per_second.map(|limit| limit.map_or_else(unlimited, rate))),
        ("queue", settings.queue.map(Time)),
        ("mtu", settings.mtu.map(|limit| limit.map_or_else(unlimited, |it| Count(it.into())))),
    ])
}

pub(super) fn line_settings(line: &LineSettings, [lower, upper]: [&LineSettings; 2]) -> Entries {
    let part = |it: usize| settings(line.all()[it], [lower.all()[it], upper.all()[it]], it > 0);
    [part(0), given([("up", unless_empty(Map(part(1)))), ("down", unless_empty(Map(part(2))))])]
        .concat()
}
