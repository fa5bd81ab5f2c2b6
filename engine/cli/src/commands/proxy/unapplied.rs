//! What a scenario says that a proxy cannot do.

use std::collections::BTreeSet;

use lagstorm_scenario::{Action, GameInfo, Named, Nat, Peer, Scenario};

use super::Cast;

/// At most one for each kind of thing, however often the scenario has it.
pub(super) fn warnings(cast: &Cast, games: &[GameInfo]) -> Vec<String> {
    let scenario = cast.scenario;
    let mut warnings = Vec::new();
    let actions = scenario.events.iter().map(|event| &event.action);
    let on_peers: BTreeSet<_> =
        actions.clone().filter(|it| !it.is_on_the_network()).map(Action::key).collect();
    if !on_peers.is_empty() {
        let keys = Vec::from_iter(on_peers).join("`, `");
        warnings.push(format!("a proxy changes only links, so it skips these events: `{keys}`"));
    }
    let keys = keys_of_a_match(scenario, games).join("`, `");
    if !keys.is_empty() {
        warnings.push(format!("a proxy plays no match, so it ignores these keys: `{keys}`"));
    }
    let rules = scenario.links.iter().map(|rule| &rule.links);
    if rules.chain(actions.filter_map(Action::links)).any(|links| !cast.uses(links)) {
        let cause = match cast.server_name() {
            Some(server) => format!(
                "a proxy has only the links to and from the server, which is `{server}`; name a \
                 peer `server` to choose it, or give --peer for a game with none"
            ),
            None => "they are about peers that have no --peer".to_owned(),
        };
        warnings.push(format!("some `links` or `events` do nothing, as {cause}"));
    }
    warnings
}

/// Those that are not at their defaults.
fn keys_of_a_match(scenario: &Scenario, games: &[GameInfo]) -> Vec<&'static str> {
    let yaml = format!("mode: {}", scenario.mode.name());
    let Ok(plain) = Scenario::parse("plain".as_ref(), yaml.as_bytes(), games) else {
        return vec![];
    };
    let usual = &plain.peers[0];
    let any_peer = |differs: &dyn Fn(&Peer) -> bool| scenario.peers.iter().any(differs);
    let keys = [
        ("game", scenario.game != plain.game),
        ("game_options", scenario.game_options != plain.game_options),
        ("tick_rate", scenario.tick_rate != plain.tick_rate),
        ("connect", scenario.connect != plain.connect),
        ("nat", scenario.lines.iter().any(|line| line.nat != Nat::None)),
        ("seeds", scenario.seeds != plain.seeds),
        ("inputs", any_peer(&|peer| peer.inputs != usual.inputs)),
        ("session", any_peer(&|peer| peer.session != usual.session)),
        ("players", any_peer(&|peer| peer.players > usual.players)),
        ("open", any_peer(&|peer| peer.is_open != usual.is_open)),
        ("start", any_peer(&|peer| peer.start != usual.start)),
        ("clock_drift", any_peer(&|peer| peer.clock_drift_ppm != usual.clock_drift_ppm)),
        ("expect", scenario.expect != plain.expect),
        ("known_failure", scenario.known_failure.is_some()),
        ("snapshot", scenario.snapshot),
    ];
    keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect()
}
