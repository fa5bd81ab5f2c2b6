//! The stretches of a run in which `recovers_within` is judged.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::{Action, Event, Scenario};

/// A player has recovered from the moment that it begins to play for this long without a stall.
pub const SMOOTH_PLAY: Duration = Duration::from_secs(1);

/// From the end of a fault until the next event, or the end of the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lull {
    /// When it begins.
    pub from: Duration,
    /// When it ends.
    pub to: Duration,
    /// The positions of the players and hosts whose processes run throughout.
    pub peers: Vec<usize>,
}

/// An event that never ends is the way things are from its start on, or from the end of its ramp.
fn over_at(event: &Event) -> Duration {
    event.at + event.lasts.or(event.ramp).unwrap_or_default()
}

impl Scenario {
    /// The lulls that are long enough to show whether a recovery takes more than `limit`, in order.
    #[doc(hidden)]
    pub fn lulls(&self, limit: Duration) -> Vec<Lull> {
        let mut events: Vec<&Event> = self.events.iter().collect();
        events.sort_by_key(|event| event.at);
        let (mut lulls, mut from) = (Vec::new(), Duration::ZERO);
        let (mut gone, mut frozen) = (BTreeSet::new(), BTreeSet::new());
        for (index, event) in events.iter().enumerate() {
            match &event.action {
                Action::Crash(peer) | Action::Leave(peer) | Action::Expel(peer) => {
                    gone.insert(peer.index)
                }
                Action::Restart(peer) => gone.remove(&peer.index),
                Action::Freeze(peer) if event.lasts.is_none() => frozen.insert(peer.index),
                _ => false,
            };
            from = from.max(over_at(event));
            let to = events.get(index + 1).map_or(self.duration, |next| next.at);
            if from + limit + SMOOTH_PLAY > to {
                continue;
            }
            let runs = |index: &usize| {
                let peer = &self.peers[*index];
                peer.is_member()
                    && peer.start <= from
                    && !gone.contains(index)
                    && !frozen.contains(index)
            };
            let peers: Vec<usize> = (0..self.peers.len()).filter(runs).collect();
            lulls.extend((!peers.is_empty()).then_some(Lull { from, to, peers }));
        }
        lulls
    }

    /// Why `recovers_within: limit` cannot be judged for some fault, if it cannot. Recovering from a
    /// later fault covers the earlier ones, so only the last must be followed by a lull.
    #[doc(hidden)]
    pub fn unjudged_recovery(&self, limit: Duration) -> Option<String> {
        let last = self.events.iter().max_by_key(|event| over_at(event))?;
        let (name, over, needed) = (last.name(), over_at(last), limit + SMOOTH_PLAY);
        let cause = if over + needed > self.duration {
            format!("that takes {needed:?} after {over:?}, and `duration` is {:?}", self.duration)
        } else if self.lulls(limit).last().is_none_or(|lull| lull.to < self.duration) {
            "no player or host runs after it".to_owned()
        } else {
            return None;
        };
        Some(format!("recovery from {name} cannot be judged: {cause}"))
    }
}
