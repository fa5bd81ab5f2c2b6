//! Link settings, and the keys that pick links.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use lagstorm_link::{BurstLoss, Jitter, Reorder};

use super::cast::Cast;
use super::fields::{Field, Fields};
use crate::error::{Problem, quoted};
use crate::netem::NetemSetting;
use crate::network::TypedKeys;
use crate::presets;
use crate::trace::{self, Source, Trace};
use crate::{LinkRule, LinkSettings, Links, units};

pub(super) const SETTINGS: &[&str] = &[
    "ping",
    "delay",
    "jitter",
    "loss",
    "burst_loss",
    "loss_pattern",
    "reorder",
    "duplicate",
    "corrupt",
    "rate",
    "queue",
    "mtu",
    "preset",
    "netem",
    "trace",
];
/// Each says a whole network, which keys beside it from an outer place would override.
pub(super) const WHOLE_NETWORKS: &[&str] = &["preset", "netem", "trace"];
pub(super) const SELECTORS: &[&str] = &["from", "to", "between", "peer"];

const NO_LIMIT: &[&str] = &["unlimited", "none", "off"];
const MAX_RULES: usize = 10_000;

pub(super) fn rules(list: Field, cast: &Cast) -> Result<Vec<LinkRule>, Problem> {
    if let Some(extra) = list.items().nth(MAX_RULES) {
        return Err(extra.problem("this is over the limit of 10,000 entries"));
    }
    list.items().map(|item| rule(item, cast)).collect()
}

/// Settings, with any keys that pick links among them.
pub(super) fn rule(field: Field, cast: &Cast) -> Result<LinkRule, Problem> {
    let fields = field.fields(&[SETTINGS, SELECTORS])?;
    let (links, settings) = (selection(&fields, cast)?, settings(&fields)?);
    Ok(LinkRule { links, settings, location: field.location() })
}

pub(super) fn settings_alone(field: Field) -> Result<LinkSettings, Problem> {
    settings(&field.fields(&[SETTINGS])?)
}

pub(super) fn selection(fields: &Fields, cast: &Cast) -> Result<Links, Problem> {
    let given = fields.present(SELECTORS);
    if given.len() > 1 && given.iter().any(|(key, _)| !["from", "to"].contains(key)) {
        let message = "pick links in one way: with `from` and `to`, with `between`, or with `peer`";
        return Err(Problem::new(given[given.len() - 1].1.clone(), message));
    }
    if let Some(peer) = fields.get("peer") {
        return Ok(Links::Peer(cast.find_machine(peer)?));
    }
    if let Some(between) = fields.get("between") {
        let ends = cast.find_machines(between, &mut BTreeSet::new())?;
        return match ends.len() {
            2.. => cast.check_linked(between, &ends).map(|()| Links::Between(ends)),
            _ => Err(between.problem("needs two peers, as in `[p1, p2]`")),
        };
    }
    let from = fields.read("from", |field| cast.find_machine(field))?;
    match (from, fields.read("to", |field| cast.find_machine(field))?) {
        (None, None) => Ok(Links::All),
        (from, to) if from == to => {
            Err(fields.require("to")?.problem("a peer has no link to itself"))
        }
        (Some(from), Some(to)) => {
            cast.check_linked(fields.require("to")?, [&from, &to])?;
            Ok(Links::Directed { from: Some(from), to: Some(to) })
        }
        (from, to) => Ok(Links::Directed { from, to }),
    }
}

pub(super) fn settings(fields: &Fields) -> Result<LinkSettings, Problem> {
    let preset: LinkSettings =
        fields.read("preset", Field::named)?.map(presets::settings).unwrap_or_default();
    let typed = SETTINGS.iter().filter_map(|&key| Some((key, fields.whole.location_of(key)?)));
    let own = LinkSettings {
        delay: one_way_delay(fields)?,
        jitter: fields.read("jitter", jitter)?,
        loss: fields.parse("loss", units::share)?,
        burst_loss: fields.read("burst_loss", burst_loss)?,
        loss_pattern: fields.parse("loss_pattern", loss_pattern)?,
        reorder: fields.read("reorder", reorder)?,
        duplicate: fields.parse("duplicate", units::share)?,
        corrupt: fields.parse("corrupt", units::share)?,
        bits_per_second: fields.read("rate", |f| limit(f, rate))?,
        queue: fields.parse("queue", units::duration)?,
        mtu: fields.read("mtu", |field| limit(field, mtu))?,
        netem: fields.read("netem", netem)?.map(Box::new),
        trace: fields.read("trace", trace)?.map(Box::new),
        typed: TypedKeys(typed.collect()),
    };
    Ok(own.over_preset(preset))
}

fn netem(field: Field) -> Result<NetemSetting, Problem> {
    let (text, whole) = (field.text()?, &field.node.span);
    NetemSetting::parse(text).map_err(|Problem { span, message, .. }| {
        let mut problem = field.problem(message);
        // A word can be pointed at if the file has the text as it is, bare or between quotes.
        if let Some(quotes @ (0 | 2)) = whole.len().checked_sub(text.len()) {
            let start = whole.start + quotes / 2;
            problem.span = start + span.start..start + span.end;
        }
        problem
    })
}

pub(super) fn trace(field: Field) -> Result<Trace, Problem> {
    let source = if field.is_map() {
        let fields = field.fields(&[&["file", "format", "column", "interval"]])?;
        Source {
            format: fields.read("format", Field::named)?,
            column: fields.read("column", Field::text)?.map(str::to_owned),
            interval: fields.parse("interval", interval)?,
            file: fields.require("file")?.attachment(trace::FILE)?,
        }
    } else {
        Source { file: field.attachment(trace::FILE)?, format: None, column: None, interval: None }
    };
    field.files.traces.read(source, |cause| field.problem(cause))
}

fn interval(text: &str) -> Result<Duration, String> {
    Some(units::duration(text)?)
        .filter(|interval| !interval.is_zero())
        .ok_or_else(|| "the time between probes cannot be zero".to_owned())
}

fn one_way_delay(fields: &Fields) -> Result<Option<Duration>, Problem> {
    let ping = fields.parse("ping", units::duration)?.map(|ping| ping / 2);
    let delay = fields.parse("delay", units::duration)?;
    match (fields.entry("ping"), fields.entry("delay")) {
        // What a merge key brings in is an outer place.
        (Some(a), Some(b)) if a.is_merged != b.is_merged => {
            Ok(if a.is_merged { delay } else { ping })
        }
        (Some(a), Some(b)) => Err(Problem::new(
            std::cmp::max_by_key(a, b, |entry| entry.key_span.start).key_span.clone(),
            "give `ping` (the round trip) or `delay` (one way), not both",
        )),
        _ => Ok(ping.or(delay)),
    }
}

fn jitter(field: Field) -> Result<Jitter, Problem> {
    if !field.is_map() {
        return field.parse(units::spread).map(Jitter::uniform);
    }
    let fields = field.fields(&[&["amount", "distribution", "reorders"]])?;
    let mut jitter = Jitter::uniform(fields.require("amount")?.parse(units::spread)?);
    jitter.distribution = fields.read("distribution", Field::named)?.unwrap_or_default();
    jitter.reorders = fields.parse("reorders", units::flag)?.unwrap_or(false);
    Ok(jitter)
}

fn burst_loss(field: Field) -> Result<BurstLoss, Problem> {
    if !field.is_map() {
        return match field.parse(units::share) {
            Ok(0.0) => Ok(BurstLoss::new(0.0, 1.0)),
            _ => Err(field.problem("needs a rate and a length, as in `{rate: 5%, length: 4}`")),
        };
    }
    let fields = field.fields(&[&["rate", "length"]])?;
    let rate = fields.require("rate")?.parse(units::share)?;
    fields.require("length")?.parse(|text| {
        let length = units::number(text, &["packets", "packet"])?;
        if length < 1.0 {
            Err("a burst has at least 1 packet".to_owned())
        } else if rate < 1.0 && rate > length / (length + 1.0) + 1e-9 {
            let least = (rate / (1.0 - rate) * 100.0 - 1e-6).ceil() / 100.0;
            Err(format!("bursts must average at least {least} packets to lose that share"))
        } else {
            Ok(BurstLoss::new(rate, length))
        }
    })
}

fn loss_pattern(text: &str) -> Result<Arc<[bool]>, String> {
    // Editors turn three dots into an ellipsis.
    let marks = text.replace('…', "...");
    let is_lost = |mark: char| match mark {
        '.' => Ok(false),
        'x' | 'X' => Ok(true),
        _ => Err(format!("{} may hold only `.` (arrives) and `x` (lost)", quoted(text))),
    };
    marks.chars().filter(|mark| !mark.is_whitespace()).map(is_lost).collect()
}

fn reorder(field: Field) -> Result<Reorder, Problem> {
    if !field.is_map() {
        return Ok(Reorder::new(field.parse(units::share)?, Reorder::DEFAULT_HOLD));
    }
    let fields = field.fields(&[&["rate", "by"]])?;
    let by = fields.parse("by", units::duration)?.unwrap_or(Reorder::DEFAULT_HOLD);
    Ok(Reorder::new(fields.require("rate")?.parse(units::share)?, by))
}

pub(super) fn limit<T>(
    field: Field,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, Problem> {
    if field.is_word(NO_LIMIT) { Ok(None) } else { field.parse(parse).map(Some) }
}

fn rate(text: &str) -> Result<u64, String> {
    match units::bits_per_second(text)? {
        0 => Err("zero is ambiguous; write `rate: unlimited` or `loss: 100%`".to_owned()),
        rate => Ok(rate),
    }
}

/// IPv4 allows nothing below 68.
fn mtu(text: &str) -> Result<u32, String> {
    Ok(units::whole(text, 68..=65_535, &["bytes", "b"])? as u32)
}
