//! The grammar of netem's options, with tc's defaults and refusals.

use std::collections::BTreeMap;

use lagstorm_link::netem::{Chance, LossModel, Overtaking, Rate, Shape, Slot, Spread};

use super::NetemSetting;
use super::values::{self, share, time};
use super::words::{Arguments, Word};
use crate::error::{Problem, quoted};
use crate::{Named, names};

/// tc takes a word for the first of these that starts with it.
pub(super) const OPTIONS: &[&str] = &[
    "limit",
    "latency",
    "delay",
    "loss",
    "drop",
    "seed",
    "ecn",
    "reorder",
    "corrupt",
    "gap",
    "duplicate",
    "distribution",
    "rate",
    "slot",
];

pub(super) fn read(words: &[Word]) -> Result<NetemSetting, Problem> {
    let options = words.iter().map(|word| word.text).collect::<Vec<_>>().join(" ");
    if options.is_empty() {
        return Err(Problem::new(0..0, "expected options such as `delay 75ms 25ms loss 2%`"));
    }
    let mut netem = NetemSetting { options, ..NetemSetting::default() };
    let (mut given, mut shape, mut gap, mut rest) = (BTreeMap::new(), None, 0, words);
    while let Some((&option, following)) = rest.split_first() {
        let (name, parts) = (name_of(option)?, &mut netem.parts);
        if given.insert(name, option).is_some() {
            return Err(option.problem(format!("`{name}` is given twice")));
        }
        let arguments = &mut Arguments { option, rest: following };
        match name {
            "limit" => parts.limit = Some(arguments.required(values::size)?),
            "delay" => {
                netem.delay = Some(arguments.required(time)?);
                let amount = arguments.optional(values::jitter)?.unwrap_or_default();
                let correlation = arguments.optional(share)?.unwrap_or(0.0);
                parts.jitter = Some(Spread { amount, correlation, shape: Shape::Uniform });
            }
            "distribution" => shape = Some(arguments.required(Shape::from_name)?),
            "loss" => parts.loss = Some(loss(arguments)?),
            "duplicate" => parts.duplicate = Some(chance(arguments)?),
            "corrupt" => parts.corrupt = Some(chance(arguments)?),
            "reorder" => parts.reorder = Some(Overtaking { chance: chance(arguments)?, gap: 1 }),
            "gap" => gap = arguments.required(values::count)?,
            "rate" => parts.rate = Some(rate(arguments)?),
            "slot" => parts.slot = Some(slot(arguments)?),
            "seed" => parts.seed = Some(arguments.required(values::seed)?),
            _ => {
                let cause = "is not supported: simulated packets carry no congestion marks";
                return Err(option.problem(format!("`{name}` {cause}")));
            }
        }
        rest = arguments.rest;
    }

    let needs = |name: &str, what: &str| Err(given[name].problem(format!("`{name}` needs {what}")));
    match (&mut netem.parts.jitter, shape) {
        (Some(jitter), Some(shape)) if !jitter.amount.is_zero() => jitter.shape = shape,
        (_, Some(_)) => return needs("distribution", "jitter, as in `delay 75ms 25ms`"),
        _ => {}
    }
    match netem.parts.reorder.as_mut().filter(|reorder| reorder.chance.share > 0.0) {
        Some(_) if netem.delay.unwrap_or_default().is_zero() => {
            return needs("reorder", "a `delay`, which is what its packets skip");
        }
        Some(reorder) => reorder.gap = gap.max(1),
        None if gap > 0 => return needs("gap", "`reorder`, as in `reorder 25% gap 5`"),
        None => {}
    }
    Ok(netem)
}

fn name_of(word: Word) -> Result<&'static str, Problem> {
    let typed = word.text.to_lowercase();
    match OPTIONS.iter().find(|name| name.starts_with(&typed)) {
        Some(&"latency") => Ok("delay"),
        Some(&"drop") => Ok("loss"),
        Some(name) => Ok(name),
        None => {
            let hint = match typed.as_str() {
                "jitter" => "; it follows the delay, as in `delay 75ms 25ms`".to_owned(),
                "ms" | "us" | "%" | "kbit" | "mbit" => "; put no space before a unit".to_owned(),
                _ if typed.starts_with(|c: char| c.is_ascii_digit()) => {
                    "; no option takes a value here".to_owned()
                }
                _ => names::hint(&typed, OPTIONS.iter().copied()),
            };
            Err(word.problem(format!("unknown word {}{hint}", quoted(word.text))))
        }
    }
}

fn chance(arguments: &mut Arguments) -> Result<Chance, Problem> {
    let first = arguments.required(share)?;
    Ok(Chance { share: first, correlation: arguments.optional(share)?.unwrap_or(0.0) })
}

fn loss(arguments: &mut Arguments) -> Result<LossModel, Problem> {
    if arguments.skip("state") {
        arguments.skip("p13");
        let p13 = arguments.required(share)?;
        Ok(LossModel::State {
            p13,
            p31: arguments.labelled("p31", share)?.unwrap_or(1.0 - p13),
            p32: arguments.labelled("p32", share)?.unwrap_or(0.0),
            p23: arguments.labelled("p23", share)?.unwrap_or(1.0),
            p14: arguments.labelled("p14", share)?.unwrap_or(0.0),
        })
    } else if arguments.skip("gemodel") {
        arguments.skip("p");
        let to_bad = arguments.required(share)?;
        Ok(LossModel::GilbertElliott {
            to_bad,
            to_good: arguments.labelled("r", share)?.unwrap_or(1.0 - to_bad),
            loss_when_bad: arguments.labelled("1-h", share)?.unwrap_or(1.0),
            loss_when_good: arguments.labelled("1-k", share)?.unwrap_or(0.0),
        })
    } else {
        arguments.skip("random");
        chance(arguments).map(LossModel::Random)
    }
}

fn rate(arguments: &mut Arguments) -> Result<Rate, Problem> {
    let bits_per_second = arguments.required(|text| match values::bits_per_second(text)? {
        ..8 => Err(format!("{} is below tc's least rate, which is `8bit`", quoted(text))),
        rate => Ok(rate),
    })?;
    Ok(Rate {
        bits_per_second,
        packet_overhead: arguments.labelled("packetoverhead", values::overhead)?.unwrap_or(0),
        cell_size: arguments.labelled("cellsize", values::count)?.unwrap_or(0),
        cell_overhead: arguments.labelled("celloverhead", values::overhead)?.unwrap_or(0),
    })
}

fn slot(arguments: &mut Arguments) -> Result<Slot, Problem> {
    let (wait, shape, amount) = if arguments.skip("distribution") {
        let shape = arguments.required(Shape::from_name)?;
        (arguments.required(time)?, shape, arguments.required(values::jitter)?)
    } else {
        let least = arguments.required(values::jitter)?;
        let range = arguments.optional(values::jitter)?.unwrap_or(least).checked_sub(least);
        let range = range.ok_or_else(|| arguments.option.problem("put the shorter time first"))?;
        (least + range / 2, Shape::Uniform, range / 2)
    };
    // Zero is no limit.
    Ok(Slot {
        wait,
        spread: Spread { amount, shape, correlation: 0.0 },
        packets: arguments.after("packets", values::count)?.filter(|&packets| packets > 0),
        bytes: arguments.after("bytes", values::size)?.filter(|&bytes| bytes > 0),
    })
}
