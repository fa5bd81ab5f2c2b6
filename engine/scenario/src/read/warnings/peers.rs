//! Keys of `session` and of peers that reach no peer that has a use for them.

use super::Field;
use crate::read::session::{AUTHORITY_KEYS, FIXED_KEYS, LIVE_KEYS};
use crate::{Mode, Peer, Role, SERVER, Scenario, Warning, units};

/// The keys of rollback mode that authority mode has a use for too.
const SHARED_KEYS: &[&str] = &["disconnect_timeout", "checksum"];

/// A peer, and its entry in `peers` if it has one.
type Listed<'a> = (&'a Peer, Option<Field<'a>>);

pub(super) fn find(root: Field, scenario: &Scenario) -> Vec<Warning> {
    let (peers, mut warnings) = (with_entries(root, scenario), Vec::new());
    let is_listed = peers.iter().any(|(_, entry)| entry.is_some());
    for key in [LIVE_KEYS, FIXED_KEYS, AUTHORITY_KEYS].concat() {
        let location_in = |outer: Option<Field>| outer?.entry("session")?.location_of(key);
        if location_in(Some(root)).is_none() && !is_listed {
            continue;
        }
        let warning = |outer: Option<Field>, reached: Vec<&Peer>| {
            Some(location_in(outer)?.warning(session_key(key, &reached, scenario)?))
        };
        let (own, inheriting): (Vec<&Listed>, Vec<_>) =
            peers.iter().partition(|(_, entry)| location_in(*entry).is_some());
        let inheriting = inheriting.into_iter().map(|(peer, _)| *peer).collect();
        warnings.extend(warning(Some(root), inheriting));
        warnings.extend(own.into_iter().filter_map(|&(peer, entry)| warning(entry, vec![peer])));
    }
    let has_own_inputs = |(_, entry): &Listed| entry.is_some_and(|it| it.entry("inputs").is_some());
    if peers.iter().filter(|(peer, _)| peer.players > 0).all(has_own_inputs) {
        let message = "`inputs` has no effect: every player has its own";
        warnings.extend(root.location_of("inputs").map(|location| location.warning(message)));
    }
    if scenario.mode == Mode::Authority {
        let open = peers.iter().filter_map(|(_, entry)| entry.as_ref()?.entry("open"));
        let open = open.filter(|field| field.parse(units::flag).unwrap_or(false));
        let message = "`open` has no effect: a server waits for no client";
        warnings.extend(open.map(|field| field.location().warning(message)));
    }
    warnings
}

/// The server is the last peer, wherever it is listed.
fn with_entries<'a>(root: Field<'a>, scenario: &'a Scenario) -> Vec<Listed<'a>> {
    let list = root.entry("peers").filter(|field| !field.is_scalar());
    let is_the_server = |item: &Field| {
        let name = if item.is_scalar() { Some(*item) } else { item.entry("name") };
        scenario.mode == Mode::Authority
            && (name.is_some_and(|it| it.is_word(&[SERVER]))
                || item.entry("role").is_some_and(|it| it.is_word(&["host"])))
    };
    let (server, others): (Vec<_>, Vec<_>) =
        list.into_iter().flat_map(Field::items).partition(is_the_server);
    let mut entries = others.into_iter().chain(server);
    scenario.peers.iter().map(|peer| (peer, entries.next())).collect()
}

/// What is surprising about a `session` key whose value reaches these peers.
fn session_key(key: &str, reached: &[&Peer], scenario: &Scenario) -> Option<String> {
    let none = |has_a_use: fn(&Peer) -> bool| !reached.iter().any(|peer| has_a_use(peer));
    let is_for_clients = AUTHORITY_KEYS.contains(&key);
    let cause = match key {
        _ if scenario.mode == Mode::Authority && !is_for_clients && !SHARED_KEYS.contains(&key) => {
            "only rollback mode has it"
        }
        _ if reached.is_empty() => "every peer has its own",
        _ if is_for_clients && none(|peer| peer.players > 0) => "it reaches no client",
        "input_delay" if none(|peer| peer.players > 0) => "it reaches no player",
        "spectator_delay" if none(|peer| peer.role == Role::Spectator) => "it reaches no spectator",
        "predictor" if none(|peer| peer.is_member() && peer.session.max_prediction > 0) => {
            "it reaches no peer that guesses inputs"
        }
        "snapshot_rate" if reached[0].session.snapshot_rate > scenario.tick_rate => {
            let most = scenario.tick_rate;
            return Some(format!(
                "`{key}` gives only {most} snapshots a second, one for each tick"
            ));
        }
        _ => return None,
    };
    Some(format!("`{key}` has no effect: {cause}"))
}
