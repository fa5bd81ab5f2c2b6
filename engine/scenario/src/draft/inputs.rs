//! From a peer's inputs to the keys that say them.

use super::Draft::{self, Count, File, Flag, Map, Text};
use super::of::{given, list};
use crate::{Datum, Inputs, ScriptStep};

pub(super) fn inputs(inputs: &Inputs) -> Draft {
    match inputs {
        Inputs::Style(style) => Draft::named(*style),
        Inputs::Script { script, repeat } => Map(given([
            ("script", Some(list(script, step))),
            ("repeat", repeat.then_some(Flag(true))),
        ])),
        Inputs::Replay { replay, player, repeat } => Map(given([
            ("replay", Some(File(replay.clone()))),
            ("player", player.map(|number| Count(number as u64))),
            ("repeat", repeat.then_some(Flag(true))),
        ])),
        Inputs::Bot { bot, model } => {
            Map(given([("bot", Some(Text(bot.clone()))), ("model", model.clone().map(File))]))
        }
    }
}

fn step(ScriptStep { press, frames }: &ScriptStep) -> Draft {
    Map(given([
        ("press", press.as_ref().map(datum)),
        ("for", Some(Text(format!("{frames}frames")))),
    ]))
}

pub(super) fn datum(value: &Datum) -> Draft {
    match value {
        Datum::Single(text) => Text(text.clone()),
        Datum::List(items) => list(items, datum),
        Datum::Map(entries) => {
            Draft::map(entries.iter().map(|(key, it)| (key.as_str(), datum(it))))
        }
    }
}
