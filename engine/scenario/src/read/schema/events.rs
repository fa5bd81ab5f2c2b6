//! The schema of an event.

use serde_json::Value;

use super::shapes::{list, named, object, rate, text, time, whole};
use super::{Described, links, session};
use crate::Cheat;
use crate::read::MAX_TICK_RATE;
use crate::read::access::SIDES;
use crate::read::events::{ACCESS, ACTIONS, KEYS};
use crate::read::links::SELECTORS;
use crate::read::session::LIVE_KEYS;

pub(super) fn event() -> Value {
    let keys = [KEYS, ACTIONS, SELECTORS, ACCESS];
    object(&keys, &["at"], |key| action(key).or_else(|| links::selector(key)))
}

fn action(key: &str) -> Option<Described> {
    let all_of = |keys: &[&str]| object(&[keys], keys, part);
    Some(match key {
        "at" => (time(), "When it begins."),
        "for" => (time(), "How long it lasts. The default is until the end."),
        "every" => (time(), "It repeats this often. Any time or share may be a range, as 1s..3s."),
        "until" => (time(), "No repeat begins from then on. The default is the end."),
        "ramp" => {
            (time(), "The numbers of `network` take this long to move from their present values.")
        }
        "traffic" => (
            object(&[ACCESS, SIDES], ACCESS, |key| part(key).or_else(|| links::selector(key))),
            "Other programs send over an access line.",
        ),
        "label" => (text(), "What it stands for, in your own words."),
        "network" => (links::change(), "Changes all links, or the links or line picked beside it."),
        "partition" => (list(list(text())), "No packets pass between these groups of peers."),
        "cut" => {
            (object(&[SELECTORS, ACCESS], &[], links::selector), "No packets pass on these links.")
        }
        "freeze" => (text(), "This peer's process does not run. Its clock and socket buffer do."),
        "slow" => {
            (all_of(&["peer", "tick_rate"]), "A process wakes only so often, and catches up.")
        }
        "socket_errors" => (text(), "This peer's sends fail with an error."),
        "crash" => (text(), "This peer vanishes."),
        "leave" => (text(), "This peer says goodbye, and is gone."),
        "restart" => {
            (text(), "After a crash, leave or expulsion, a new process with no memory rejoins.")
        }
        "expel" => {
            (text(), "The others put this player out. With `for`, its seat is then reopened.")
        }
        "rebind" => (text(), "This peer's address changes."),
        "session" => (
            object(&[&["peer"], LIVE_KEYS], LIVE_KEYS, |key| session(key).or_else(|| part(key))),
            "Changes the input delay in play: one peer's, or every player's.",
        ),
        "corrupt_state" => (text(), "One number in this peer's state changes, so that it lasts."),
        "replay_packets" => (all_of(&["peer", "age"]), "A peer receives its old packets again."),
        "junk" => (text(), "A stranger sends this peer random packets."),
        "cheat" => (all_of(&["peer", "kind"]), "A peer meddles with the packets that it sends."),
        _ => return None,
    })
}

fn part(key: &str) -> Option<Described> {
    Some(match key {
        "peer" => (text(), "Which peer."),
        "tick_rate" => (whole(1, MAX_TICK_RATE), "Its wakes in a second."),
        "up" => (rate(), "What they send from the home."),
        "down" => (rate(), "What they receive."),
        "kind" => (named::<Cheat>(), "How it cheats."),
        "age" => (time(), "How long after its first arrival each comes again."),
        _ => return None,
    })
}
