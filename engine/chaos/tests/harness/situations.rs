//! Situations that depend on just when something happens: a run that meets each, and a near miss.

use lagstorm_scenario::Situation::{self, *};

use crate::game::*;

fn reaches(situation: Situation, events: &str) -> bool {
    let yaml = format!(
        "{{duration: 6s, peers: 3, inputs: mash, network: {{ping: 100ms}}, \
         session: {{disconnect_timeout: 1s}}, events: [{events}]}}"
    );
    passing(&yaml).has_reached(situation)
}

#[test]
fn each_is_told_from_its_near_miss() {
    let crash = "{at: 1s, crash: p3}";
    let restart = "{at: 3s, restart: p3}";
    for (situation, fixed, hit, miss) in [
        (FaultInHandshake, "", "{at: 80ms, rebind: p1}", "{at: 1s, rebind: p1}"),
        (FaultInAgreement, crash, "{at: 2.1s, junk: p1}", "{at: 1.9s, junk: p1}"),
        (FaultInAgreement, crash, "{at: 2.1s, junk: p1}", "{at: 3s, junk: p1}"),
        (DoubleFailure, crash, "{at: 1.5s, leave: p2}", "{at: 3s, leave: p2}"),
        (
            Backfill,
            crash,
            "{at: 950ms, cut: {from: p3, to: p1}}",
            "{at: 1.5s, cut: {from: p3, to: p1}}",
        ),
        (
            FaultInTransfer,
            &format!("{crash}, {restart}"),
            "{at: 3.2s, junk: p1}",
            "{at: 5.5s, junk: p1}",
        ),
        (
            RejoinDuringLoss,
            &format!("{crash}, {restart}"),
            "{at: 2s, network: {loss: 30%}}",
            "{at: 5.5s, network: {loss: 30%}}",
        ),
    ] {
        let with = |event: &str| format!("{event}, {fixed}");
        assert!(reaches(situation, &with(hit)), "{situation:?}: {hit}");
        assert!(!reaches(situation, &with(miss)), "{situation:?}: {miss}");
    }
}

#[test]
fn a_desync_is_allowed_only_where_a_state_is_corrupted() {
    let allowed = |events: &str| {
        passing(&format!("{{duration: 2s, events: [{events}], expect: {{desync: allowed}}}}"))
    };
    assert_eq!(allowed("{at: 1s, corrupt_state: p2}").desyncs.len(), 1);
    assert_eq!(allowed("{at: 1s, corrupt_state: p2}, {at: 1s, crash: p2}").desyncs.len(), 0);
}
