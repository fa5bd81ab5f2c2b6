//! Link settings, and which links they apply to.

use std::sync::Arc;
use std::time::Duration;

use lagstorm_link::{BurstLoss, Conditions, Distribution, Jitter, Reorder};
use serde::Serialize;

use crate::{Named, PeerRef};

/// The link settings given in one place. Those not given are left as an outer place set them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkSettings {
    pub(crate) delay: Option<Duration>,
    pub(crate) jitter: Option<Jitter>,
    pub(crate) loss: Option<f64>,
    pub(crate) burst_loss: Option<BurstLoss>,
    pub(crate) loss_pattern: Option<Arc<[bool]>>,
    pub(crate) reorder: Option<Reorder>,
    pub(crate) duplicate: Option<f64>,
    pub(crate) corrupt: Option<f64>,
    /// `Some(None)` lifts an outer limit, as it does for `mtu`.
    pub(crate) bits_per_second: Option<Option<u64>>,
    pub(crate) queue: Option<Duration>,
    pub(crate) mtu: Option<Option<u32>>,
}

impl LinkSettings {
    /// Overrides `conditions`, key by key.
    pub fn apply_to(&self, conditions: &mut Conditions) {
        macro_rules! apply {
            ($($key:ident),*) => {
                let Self { $($key),* } = self;
                $(if let Some(value) = $key {
                    conditions.$key.clone_from(value);
                })*
            };
        }
        apply!(
            delay,
            jitter,
            loss,
            burst_loss,
            loss_pattern,
            reorder,
            duplicate,
            corrupt,
            bits_per_second,
            queue,
            mtu
        );
    }

    /// The loss pattern as it is typed.
    pub(crate) fn loss_marks(&self) -> Option<String> {
        let mark = |&is_lost: &bool| if is_lost { 'x' } else { '.' };
        Some(self.loss_pattern.as_ref()?.iter().map(mark).collect())
    }
}

/// A set of link directions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Links {
    /// Every one.
    All,
    /// Those from one peer, to one peer, or both.
    Directed {
        /// The sender; any, if not given.
        from: Option<PeerRef>,
        /// The receiver; any, if not given.
        to: Option<PeerRef>,
    },
    /// Both directions between any two of these.
    Between(Vec<PeerRef>),
    /// Those to and from this peer.
    Peer(PeerRef),
    /// Those from one of these groups to another.
    Across(Vec<Vec<PeerRef>>),
}

impl Links {
    /// Whether the direction between these two peers, by position, is in the set.
    pub fn contains(&self, sender: usize, receiver: usize) -> bool {
        let has = |peers: &[PeerRef], index: usize| peers.iter().any(|peer| peer.index == index);
        match self {
            Self::All => true,
            Self::Directed { from, to } => {
                from.as_ref().is_none_or(|from| from.index == sender)
                    && to.as_ref().is_none_or(|to| to.index == receiver)
            }
            Self::Between(peers) => has(peers, sender) && has(peers, receiver),
            Self::Peer(peer) => peer.index == sender || peer.index == receiver,
            Self::Across(groups) => {
                let group_of = |index: usize| groups.iter().position(|group| has(group, index));
                group_of(sender).zip(group_of(receiver)).is_some_and(|(a, b)| a != b)
            }
        }
    }
}

/// Settings for some links.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LinkRule {
    /// Which links.
    pub links: Links,
    /// What changes on them.
    pub settings: LinkSettings,
}

impl Named for Distribution {
    const WHAT: &'static str = "distribution";
    const ALL: &'static [(&'static str, Self)] =
        &[("uniform", Self::Uniform), ("normal", Self::Normal), ("pareto", Self::Pareto)];
}
