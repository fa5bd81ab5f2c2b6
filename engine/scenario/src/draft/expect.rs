//! From expectations to the keys that say them.

use super::Draft::{self, Count, Flag, List, Map, Text, Time};
use super::inputs::datum;
use super::links::{percent, rate};
use super::of::{Entries, given, list, name, unless_empty};
use crate::{Expectations, ExpectedDesync, NeverPlayed, StateAssertion, When, Window};

pub(super) fn expect(expect: &Expectations) -> Entries {
    let desync = match expect.desync {
        ExpectedDesync::No => None,
        ExpectedDesync::Yes => Some(Flag(true)),
        ExpectedDesync::Allowed => Some(Text("allowed".to_owned())),
    };
    let never_played = match &expect.never_played {
        NeverPlayed::Allowed => Some(Text("allowed".to_owned())),
        NeverPlayed::Exactly(peers) => unless_empty(list(peers, name)),
    };
    let reached = expect.reached.iter().map(|name| Text(name.clone()));
    given([
        ("desync", desync),
        ("disconnected", expect.disconnected.as_ref().map(|peers| list(peers, name))),
        ("refused", unless_empty(list(&expect.refused, name))),
        ("never_played", never_played),
        ("playing", expect.playing.as_ref().map(|peers| list(peers, name))),
        ("min_frames", expect.min_frames.map(Count)),
        ("max_rollback", expect.max_rollback.map(Count)),
        ("max_stall", expect.max_stall.map(percent)),
        ("max_stall_duration", expect.max_stall_duration.map(Time)),
        ("max_bandwidth", expect.max_bandwidth_bits_per_second.map(rate)),
        ("max_corrected", expect.max_corrected.map(percent)),
        ("max_underrun", expect.max_underrun.map(percent)),
        ("max_staleness", expect.max_staleness.map(Time)),
        ("max_input_delay", expect.max_input_delay.map(Count)),
        ("max_input_latency", expect.max_input_latency.map(Time)),
        ("repeatable", expect.repeatable.then_some(Flag(true))),
        ("reached", unless_empty(List(reached.collect()))),
        ("recovers_within", expect.recovers_within.map(Time)),
        ("state", unless_empty(list(&expect.state, assertion))),
        ("during", unless_empty(list(&expect.during, window))),
    ])
}

fn window(window: &Window) -> Draft {
    let times = given([("from", Some(Time(window.from))), ("to", Some(Time(window.to)))]);
    Map([times, expect(&window.expect)].concat())
}

fn assertion(assertion: &StateAssertion) -> Draft {
    let StateAssertion { path, when, equals, not_equals, at_least, at_most } = assertion;
    let when = match *when {
        When::Always => ("when", None),
        When::Frame(frame) => ("frame", Some(Count(frame))),
        when => ("when", Some(Draft::named(when))),
    };
    let number = |number: f64| Text(number.to_string());
    Map(given([
        ("path", Some(Text(path.clone()))),
        when,
        ("equals", equals.as_ref().map(datum)),
        ("not_equals", not_equals.as_ref().map(datum)),
        ("at_least", at_least.map(number)),
        ("at_most", at_most.map(number)),
    ]))
}
