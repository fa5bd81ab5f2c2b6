//! Finds what a scenario says to no effect, as far as that shows without running it.

mod access;
mod events;
mod expect;
mod links;
mod netem;
mod overrides;
mod peers;

use super::Field;
use crate::{Action, Connect, Event, Links, Role, Scenario, Warnings};

/// `root` is what `scenario` was read from.
pub(super) fn find(root: Field, scenario: &Scenario) -> Warnings {
    let directions = Directions::of(scenario);
    let mut warnings = Warnings::default();
    // The first warning about a key is the one that stays, so the plainest causes come first.
    warnings.add(events::find(scenario, &directions));
    warnings.add(access::find(scenario));
    warnings.add(overrides::find(scenario, &directions));
    warnings.add(links::find(scenario, &directions));
    warnings.add(peers::find(root, scenario));
    warnings.add(expect::find(root, scenario));
    warnings
}

/// The link directions that can carry packets, each as its sender and receiver.
struct Directions(Vec<[usize; 2]>);

impl Directions {
    fn of(scenario: &Scenario) -> Self {
        let peers = &scenario.peers;
        // A host's players call each other only when it falls silent.
        let stops = |host: usize, event: &Event| matches!(&event.action, Action::Crash(it) | Action::Leave(it) | Action::Freeze(it) if it.index == host);
        let host = peers.iter().position(|peer| peer.role == Role::Host);
        let has_host = host.is_some_and(|host| !scenario.events.iter().any(|it| stops(host, it)));
        // A lobby, like a host, has a link to everyone.
        let role = |machine: usize| peers.get(machine).map_or(Role::Host, |peer| peer.role);
        let is_used = |[from, to]: &[usize; 2]| match (role(*from), role(*to)) {
            (Role::Spectator, Role::Spectator) => false,
            _ if is_relayed(scenario, *from, *to) => false,
            (Role::Player, Role::Player) => from != to && !has_host,
            _ => from != to,
        };
        Self(match scenario.server() {
            Some(server) => (0..server).flat_map(|it| [[it, server], [server, it]]).collect(),
            None => {
                let from = |from| (0..scenario.machines()).map(move |to| [from, to]);
                (0..scenario.machines()).flat_map(from).filter(is_used).collect()
            }
        })
    }

    /// The positions in this list of those that `links` picks.
    fn picked_by(&self, links: &Links) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&it| links.contains(self.0[it][0], self.0[it][1]))
    }

    fn has_none_of(&self, links: &Links) -> bool {
        self.picked_by(links).next().is_none()
    }
}

fn is_relayed(scenario: &Scenario, from: usize, to: usize) -> bool {
    scenario.connect == Connect::Lobby && scenario.are_walled(from, to)
}

/// For links that have none of the [`Directions`].
fn why_unused(scenario: &Scenario, links: &Links) -> &'static str {
    let peers = if scenario.connect == Connect::Lobby { 0..scenario.peers.len() } else { 0..0 };
    let mut pairs = peers.clone().flat_map(|from| peers.clone().map(move |to| (from, to)));
    match pairs.any(|(from, to)| is_relayed(scenario, from, to) && links.contains(from, to)) {
        true => "its peers' NATs leave them only the relay, so pick their links to `lobby` too",
        false => "its peers have no link to each other",
    }
}
