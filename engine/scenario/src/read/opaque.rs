//! What a scenario cannot ask of netcode that the harness sees only as processes.

use super::Field;
use crate::error::{Problem, quoted};
use crate::{Connect, Scenario};

const ACTIONS: &[&str] = &["expel", "session", "corrupt_state"];
const EXPECTATIONS: &[&str] = &["disconnected", "refused", "playing", "state"];

pub(super) fn check(root: Field, scenario: &Scenario) -> Result<(), Problem> {
    let expect = root.entry("expect");
    let limits = expect
        .and_then(|it| it.entry("during"))
        .into_iter()
        .flat_map(Field::items)
        .chain(expect)
        .map(|it| (it, EXPECTATIONS));
    let events = root.entry("events").into_iter().flat_map(Field::items).map(|it| (it, ACTIONS));
    let room = (scenario.connect != Connect::Direct).then_some((root, &["connect"][..]));
    for (map, keys) in events.chain(limits).chain(room) {
        if let Some(entry) = keys.iter().find_map(|key| map.node.entry(key)) {
            let (key, game) = (&entry.folded_key, quoted(&scenario.game));
            let message = format!(
                "`{key}` needs a game that the harness can look into, and {game} is only processes"
            );
            return Err(Problem::new(entry.key_span.clone(), message));
        }
    }
    Ok(())
}
