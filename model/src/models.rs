//! The models, and their bounds. Seat 0 is the host wherever there is one.

use crate::explorer::{Outcome, explore};
use crate::handshake::Handshake;
use crate::session::Match;

/// A system and its bounds.
pub struct Model {
    /// What selects it on the command line.
    pub name: &'static str,
    system: AnySystem,
}

enum AnySystem {
    Handshake(Handshake),
    Match(Match),
}

impl Model {
    /// Searches until every state has been seen or a property fails.
    pub fn check(&self) -> Outcome {
        match self.system {
            AnySystem::Handshake(system) => explore(system),
            AnySystem::Match(system) => explore(system),
        }
    }
}

const HANDSHAKES: [(&str, Handshake); 3] = [
    ("handshake-small", Handshake { steps: 7, restarts: 2, calls: 2, has_moves: false }),
    ("handshake-restarts", Handshake { steps: 10, restarts: 2, calls: 2, has_moves: false }),
    ("handshake-addresses", Handshake { steps: 9, restarts: 1, calls: 2, has_moves: true }),
];

const MESH: Match = Match {
    seats: 3,
    host: None,
    has_started: true,
    severed: None,
    frames: 1,
    lagging: &[],
    restarts: 0,
    crashes: 0,
    mortal: &[0, 1, 2],
    false_timeouts: 0,
    false_silences: 0,
    has_goodbyes: false,
    votes: &[],
    stale_packets: 0,
    has_bursts: false,
};
const HOSTED: Match = Match { host: Some(0), ..MESH };
const START: Match = Match { has_started: false, ..MESH };
const HOSTED_START: Match = Match { has_started: false, ..HOSTED };
/// Seat 1 is the only way between the others, so its process lives.
const BRIDGED: Match = Match { severed: Some([0, 2]), mortal: &[0, 2], ..MESH };

const EXPEL: &[(usize, usize, bool)] = &[(0, 2, true), (1, 2, true)];
const EXPEL_AND_REOPEN: &[(usize, usize, bool)] =
    &[(0, 2, true), (1, 2, true), (0, 2, false), (1, 2, false)];
const EXPEL_TWO: &[(usize, usize, bool)] =
    &[(0, 2, true), (1, 2, true), (1, 0, true), (2, 0, true)];
const HOST_EXPELS: &[(usize, usize, bool)] = &[(0, 2, true), (0, 2, false)];

#[rustfmt::skip]
const MATCHES: &[(&str, Match)] = &[
    ("start-small", Match { stale_packets: 1, ..START }),
    ("start-mesh", Match { restarts: 2, ..START }),
    ("start-mesh-stale", Match { restarts: 1, stale_packets: 1, ..START }),
    ("start-mesh-goodbyes", Match { restarts: 1, mortal: &[2], has_goodbyes: true, ..START }),
    ("start-bridged", Match { restarts: 2, has_started: false, ..BRIDGED }),
    ("start-bridged-stale", Match { restarts: 1, has_started: false, stale_packets: 1, ..BRIDGED }),
    ("start-hosted", Match { restarts: 2, ..HOSTED_START }),
    ("start-hosted-stale", Match { restarts: 1, stale_packets: 1, ..HOSTED_START }),
    ("mesh-small", Match { restarts: 1, frames: 2, lagging: &[2], mortal: &[2], ..MESH }),
    ("mesh", Match { restarts: 2, stale_packets: 1, ..MESH }),
    ("mesh-reordered", Match { restarts: 1, mortal: &[2], stale_packets: 2, ..MESH }),
    ("mesh-inputs", Match { restarts: 1, frames: 2, lagging: &[2], mortal: &[2], stale_packets: 1, ..MESH }),
    ("mesh-bursts", Match { restarts: 1, crashes: 1, has_goodbyes: true, has_bursts: true, ..MESH }),
    ("mesh-bridged", Match { restarts: 2, stale_packets: 1, ..BRIDGED }),
    ("mesh-timeouts", Match { restarts: 1, false_timeouts: 2, ..MESH }),
    ("mesh-expel", Match { restarts: 1, votes: EXPEL_AND_REOPEN, ..MESH }),
    ("mesh-expel-inputs", Match { frames: 2, lagging: &[2], votes: EXPEL, stale_packets: 1, ..MESH }),
    ("mesh-expel-crash", Match { frames: 2, lagging: &[2], votes: EXPEL, crashes: 1, mortal: &[2], ..MESH }),
    ("mesh-expel-crossed", Match { votes: EXPEL_TWO, stale_packets: 1, ..MESH }),
    ("hosted-small", Match { restarts: 1, crashes: 1, ..HOSTED }),
    ("hosted", Match { restarts: 2, stale_packets: 1, ..HOSTED }),
    ("hosted-inputs", Match { restarts: 1, frames: 2, lagging: &[2], mortal: &[0, 2], has_bursts: true, ..HOSTED }),
    ("hosted-silence", Match { restarts: 1, frames: 2, lagging: &[1, 2], mortal: &[2], false_silences: 1, ..HOSTED }),
    ("hosted-timeouts", Match { restarts: 1, false_timeouts: 1, has_goodbyes: true, ..HOSTED }),
    ("hosted-expel", Match { restarts: 1, lagging: &[2], votes: HOST_EXPELS, ..HOSTED }),
    ("hosted-four", Match { seats: 4, crashes: 2, lagging: &[1], mortal: &[0, 1], ..HOSTED }),
];

/// Every model. Those whose names end in `-small` take a fraction of a second.
pub fn models() -> Vec<Model> {
    let handshakes = HANDSHAKES.map(|(name, it)| Model { name, system: AnySystem::Handshake(it) });
    let matches = MATCHES.iter().map(|&(name, it)| Model { name, system: AnySystem::Match(it) });
    handshakes.into_iter().chain(matches).collect()
}
