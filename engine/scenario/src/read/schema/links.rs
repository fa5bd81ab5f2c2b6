//! The schema of link settings, and of the keys that pick links.

use lagstorm_link::{Distribution, Preset};
use serde_json::{Value, json};

use super::Described;
use super::shapes::{any_of, flag, list, named, object, rate, reference, share, text, time, whole};
use crate::Nat;
use crate::read::access::{NAT_KEYS, SIDES};
use crate::read::events::ACCESS;
use crate::read::links::{SELECTORS, SETTINGS};

pub(super) fn settings() -> Value {
    object(&[SETTINGS], &[], setting)
}

pub(super) fn rule() -> Value {
    object(&[SETTINGS, SELECTORS], &[], |key| setting(key).or_else(|| selector(key)))
}

pub(super) fn line() -> Value {
    let nat = |key: &str| match key {
        "nat" => Some((named::<Nat>(), "What its router does to addresses. The default is none.")),
        "nat_timeout" => {
            Some((time(), "How long an unused mapping lasts. The default is Linux's."))
        }
        _ => None,
    };
    object(&[SETTINGS, SIDES, NAT_KEYS], &[], |key| {
        setting(key).or_else(|| side(key)).or_else(|| nat(key))
    })
}

/// An event's `network`.
pub(super) fn change() -> Value {
    let describe = |key: &str| setting(key).or_else(|| selector(key)).or_else(|| side(key));
    object(&[SETTINGS, SELECTORS, ACCESS, SIDES], &[], describe)
}

fn side(key: &str) -> Option<Described> {
    Some(match key {
        "up" => (reference("link"), "Overrides for a line's direction from the home."),
        "down" => (reference("link"), "Overrides for a line's direction to the home."),
        _ => return None,
    })
}

pub(super) fn selector(key: &str) -> Option<Described> {
    Some(match key {
        "from" => (text(), "Picks the links from this peer."),
        "to" => (text(), "Picks the links to this peer."),
        "between" => (list(text()), "Picks both directions between any two of these peers."),
        "peer" => (text(), "Picks all links to and from this peer."),
        "access" => (text(), "Picks an access line, by its name or that of a peer on it."),
        _ => return None,
    })
}

fn setting(key: &str) -> Option<Described> {
    let unlimited = || json!({"const": "unlimited"});
    let long = |keys: &[&str], required: &[&str]| object(&[keys], required, part);
    Some(match key {
        "ping" => (time(), "The round trip, half each way. Give this or `delay`."),
        "delay" => (time(), "The delay one way. Give this or `ping`."),
        "jitter" => (
            any_of([time(), long(&["amount", "distribution", "reorders"], &["amount"])]),
            "The delay varies within plus or minus this, and order is kept.",
        ),
        "loss" => (share(), "The share of packets lost, each by itself."),
        "burst_loss" => (
            any_of([long(&["rate", "length"], &["rate", "length"]), json!({"enum": [0, "0%"]})]),
            "Loss that comes in runs.",
        ),
        "loss_pattern" => (text(), "A repeating pattern such as \"...x\", where x is lost."),
        "reorder" => (
            any_of([share(), long(&["rate", "by"], &["rate"])]),
            "The share of packets that are held back 40ms and overtaken.",
        ),
        "duplicate" => (share(), "The share of packets that arrive twice."),
        "corrupt" => (share(), "The share of packets that have one bit flipped."),
        "rate" => (any_of([rate(), unlimited()]), "A bottleneck, counting IP and UDP headers."),
        "queue" => (time(), "The longest wait at the bottleneck. The default is 200ms."),
        "mtu" => (any_of([whole(68, 65_535), unlimited()]), "A larger packet is dropped."),
        "preset" => (named::<Preset>(), "A kind of connection. Keys beside it override it."),
        "netem" => (text(), "The words of tc-netem, as in \"delay 75ms 25ms loss 2%\"."),
        "trace" => (
            any_of([text(), long(&["file", "format", "column", "interval"], &["file"])]),
            "A recording of a real network, which loops.",
        ),
        _ => return None,
    })
}

/// The keys of the settings' long forms.
fn part(key: &str) -> Option<Described> {
    Some(match key {
        "amount" => (time(), "The half-width if uniform, and otherwise the standard deviation."),
        "distribution" => (named::<Distribution>(), "The shape. The default is uniform."),
        "reorders" => (flag(), "Quick packets overtake slow ones."),
        "rate" => (share(), "The share of packets, in the long run."),
        "length" => (json!({"type": "number", "minimum": 1}), "The mean packets in a burst."),
        "by" => (time(), "How long each is held back."),
        "file" => (text(), "Its path from this file."),
        "format" => (
            json!({"enum": ["ping", "csv", "mahimahi"]}),
            "What wrote it. By default its content tells.",
        ),
        "column" => {
            (text(), "In a CSV file, the round trips' column: its name, or its number from 1.")
        }
        "interval" => (time(), "The time between probes, in place of any times in the file."),
        _ => return None,
    })
}
