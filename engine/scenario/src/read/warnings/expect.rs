//! Expectations that excuse nothing, or that a run will be unable to judge.

use super::Field;
use crate::{ExpectedDesync, Mode, Scenario, Warning};

pub(super) fn find(root: Field, scenario: &Scenario) -> Vec<Warning> {
    let Some(expect) = root.entry("expect") else { return Vec::new() };
    let mut warnings = Vec::new();
    let mut warn = |map: Field, key: &str, message: &str| {
        warnings.extend(map.location_of(key).map(|location| location.warning(message)));
    };
    if scenario.expect.desync == ExpectedDesync::Allowed && !scenario.corrupts_a_state() {
        warn(expect, "desync", "`desync: allowed` has no effect: no event is a `corrupt_state`");
    }
    let unjudged = |is_upper| {
        scenario
            .expect
            .recovers_within
            .and_then(|it| scenario.at_extreme(is_upper).unjudged_recovery(it))
    };
    if let Some(cause) = unjudged(false).or_else(|| unjudged(true)) {
        let verb = if scenario.events.iter().any(|it| it.upper.is_some()) { "may" } else { "will" };
        warn(expect, "recovers_within", &format!("`recovers_within` {verb} fail, as {cause}"));
    }
    if scenario.mode == Mode::Authority {
        let windows = expect.entry("during").into_iter().flat_map(Field::items);
        for limits in windows.chain([expect]) {
            warn(limits, "max_rollback", "`max_rollback` will fail, as only rollback mode has it");
        }
    }
    warnings
}
