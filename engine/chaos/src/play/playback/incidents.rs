//! The desyncs, resyncs, drops and joins in a saved report.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::PeerTotals;

/// What happened in a scenario's runs, by seed and frame. What several peers saw is here once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Incidents {
    /// Each frame at which peers first differed.
    pub desyncs: Vec<DesyncIncident>,
    /// Each state that a peer adopted after a desync.
    pub resyncs: BTreeSet<Incident>,
    /// Each peer that was dropped, with its last frame.
    pub drops: BTreeSet<Incident>,
    /// Each peer that joined a match under way, with its first frame.
    pub joins: BTreeSet<Incident>,
}

/// A desync in one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DesyncIncident {
    /// The run's seed.
    pub seed: u64,
    /// The first frame that differed.
    pub frame: u64,
    /// The peers that were wrong.
    pub peers: Vec<String>,
    /// The fields that differed.
    pub fields: Vec<String>,
}

/// A resync, drop or join in one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Incident {
    /// The run's seed.
    pub seed: u64,
    /// Its frame.
    #[serde(alias = "first_frame", alias = "last_frame")]
    pub frame: u64,
    /// The peer that it happened to.
    pub peer: String,
    /// In a resync, the peer whose state was adopted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

impl Incidents {
    /// Moves one run's incidents here.
    pub(super) fn add(
        &mut self,
        seed: u64,
        desyncs: Vec<DesyncIncident>,
        peers: &mut [PeerTotals],
    ) {
        self.desyncs.extend(desyncs.into_iter().map(|desync| DesyncIncident { seed, ..desync }));
        let seeded = |incident| Incident { seed, ..incident };
        for peer in peers {
            let own = |resync| Incident { seed, peer: peer.name.clone(), ..resync };
            self.resyncs.extend(peer.resyncs.drain(..).map(own));
            self.drops.extend(peer.drops.drain(..).map(seeded));
            self.joins.extend(peer.joins.drain(..).map(seeded));
        }
    }
}
