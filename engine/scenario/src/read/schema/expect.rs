//! The schema of `expect`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Described;
use super::shapes::{
    any_of, flag, frames, list, named, object, rate, reference, share, text, time,
};
use crate::read::expect::{AUTHORITY_KEYS, KEYS, ROLLBACK_KEYS, WINDOW_KEYS};
use crate::read::states;
use crate::{GameInfo, Named, Situation, When};

/// JSON readers keep whole numbers exact up to here.
const MAX_FRAME: u64 = 1 << 53;

pub(super) fn expect(games: &[GameInfo]) -> Value {
    object(&[KEYS, WINDOW_KEYS, AUTHORITY_KEYS, ROLLBACK_KEYS], &[], |key| {
        whole_run(key, games).or_else(|| window(key))
    })
}

fn whole_run(key: &str, games: &[GameInfo]) -> Option<Described> {
    let marks = games.iter().flat_map(GameInfo::marks).map(String::as_str);
    let situations: BTreeSet<&str> =
        Situation::ALL.iter().map(|(name, _)| *name).chain(marks).collect();
    Some(match key {
        "desync" => (
            json!({"enum": [true, false, "allowed"]}),
            "A desync is detected. By default one fails the run.",
        ),
        "disconnected" => (list(text()), "Exactly these were at some time dropped by another."),
        "refused" => (list(text()), "Exactly these, both ends counted, met a mismatch."),
        "never_played" => (
            any_of([json!({"const": "allowed"}), list(text())]),
            "Exactly these run at the end and have confirmed no frame. By default one fails the run.",
        ),
        "playing" => (list(text()), "Exactly these end the run in the match of the first."),
        "repeatable" => (flag(), "Playing the seed again gives the same packets and states."),
        "reached" => (
            list(json!({"enum": situations})),
            "The run met these situations, so it still tests what it was written for.",
        ),
        "recovers_within" => {
            (time(), "This soon after each fault, every player begins a second with no stall.")
        }
        "during" => (
            list(object(
                &[&["from", "to"], WINDOW_KEYS, AUTHORITY_KEYS, ROLLBACK_KEYS],
                &[],
                window,
            )),
            "Expectations of parts of the run.",
        ),
        _ => return None,
    })
}

fn window(key: &str) -> Option<Described> {
    Some(match key {
        "from" => (time(), "When the window opens. The default is the start."),
        "to" => (time(), "When it closes. The default is the end."),
        "min_frames" => (frames(MAX_FRAME), "Every running process confirmed this many frames."),
        "max_rollback" => (frames(MAX_FRAME), "Rollback: no rollback was deeper."),
        "max_stall" => (share(), "No peer spent a larger share of its ticks waiting for input."),
        "max_stall_duration" => (time(), "No single stall was longer."),
        "max_bandwidth" => (rate(), "No link direction averaged more, headers included."),
        "max_corrected" => (share(), "Authority: no client was corrected on more of its ticks."),
        "max_underrun" => (share(), "Authority: no client ran out of snapshots on more ticks."),
        "max_staleness" => (time(), "Authority: no changed entity went longer without an update."),
        "max_input_delay" => (frames(MAX_FRAME), "Rollback: no player's input delay was longer."),
        "max_input_latency" => (time(), "Authority: the server applied no press later than this."),
        "state" => (reference("state"), "Assertions on the game's own confirmed states."),
        _ => return None,
    })
}

pub(super) fn state() -> Value {
    let number = || json!({"type": "number"});
    list(object(&[states::KEYS, states::COMPARISONS], &["path"], |key| {
        Some(match key {
            "path" => (text(), "The field, as in /players/0/hp. A * stands for each item."),
            "when" => (named::<When>(), "In which states. The default is always."),
            "frame" => (frames(MAX_FRAME), "Only in the state of this frame."),
            "equals" => (json!({}), "It is this."),
            "not_equals" => (json!({}), "It is not this."),
            "at_least" => (number(), "It is a number that is no less."),
            "at_most" => (number(), "It is a number that is no more."),
            _ => return None,
        })
    }))
}
