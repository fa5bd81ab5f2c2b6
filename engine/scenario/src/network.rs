//! Link settings, and which links they apply to.

use std::sync::Arc;
use std::time::Duration;

use lagstorm_link::netem::Netem;
use lagstorm_link::trace::Playing;
use lagstorm_link::{BurstLoss, Conditions, Distribution, Jitter, Reorder};
use serde::Serialize;

use crate::netem::{DEFAULT_LIMIT, NetemSetting};
use crate::trace::{Recording, Trace};
use crate::{Location, Named, PeerRef};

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
    pub(crate) netem: Option<Box<NetemSetting>>,
    pub(crate) trace: Option<Box<Trace>>,
    pub(crate) typed: TypedKeys,
}

/// The keys as they were typed, and where. A preset and the keys that it stands for are the same
/// settings, so all of these are equal.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypedKeys(pub(crate) Vec<(&'static str, Location)>);

impl PartialEq for TypedKeys {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl LinkSettings {
    /// Where `key` is written, if it is.
    pub fn location_of(&self, key: &str) -> Option<&Location> {
        self.typed.0.iter().find(|(typed, _)| *typed == key).map(|(_, location)| location)
    }

    /// Overrides `conditions`, key by key.
    pub fn apply_to(&self, conditions: &mut Conditions) {
        // A trace replaces what comes from outside, and what is beside it adds to it.
        if let Some(trace) = &self.trace {
            Self::replaced_by_trace(trace).apply_keys(conditions);
        }
        if let Some(netem) = &self.netem {
            Self::replaced_by_netem(netem).apply_keys(conditions);
            let parts = netem.parts.or(conditions.netem.as_deref().copied().unwrap_or_default());
            conditions.netem =
                Some(Netem { limit: parts.limit.or(Some(DEFAULT_LIMIT)), ..parts }.into());
        }
        self.apply_keys(conditions);
        match self.trace.as_deref().map(|trace| (&trace.recording, trace.start)) {
            Some((Recording::RoundTrips { played, .. }, start)) => {
                conditions.traced_delay = Some(Playing::new(played, start));
                conditions.traced_loss = Some(Playing::new(played, start));
            }
            Some((Recording::Deliveries(played), start)) => {
                conditions.traced_rate = Some(Playing::new(played, start));
            }
            None => {}
        }
    }

    /// Each key also ends the part of a netem or a trace that does its job.
    fn apply_keys(&self, conditions: &mut Conditions) {
        let mut netem = conditions.netem.as_deref().copied().unwrap_or_default();
        macro_rules! apply {
            ($($key:ident => [$($ended:expr),*],)*) => {
                let Self { $($key,)* netem: _, trace: _, typed: _ } = self;
                $(if let Some(value) = $key {
                    conditions.$key.clone_from(value);
                    $($ended = None;)*
                })*
            };
        }
        apply! {
            delay => [conditions.traced_delay],
            jitter => [netem.jitter],
            loss => [netem.loss, conditions.traced_loss],
            burst_loss => [],
            loss_pattern => [],
            reorder => [netem.reorder],
            duplicate => [netem.duplicate],
            corrupt => [netem.corrupt],
            bits_per_second => [netem.rate, conditions.traced_rate],
            queue => [netem.limit],
            mtu => [],
        }
        conditions.traced_queue = self.queue.or(conditions.traced_queue);
        conditions.netem = (netem != Netem::default()).then(|| netem.into());
    }

    /// The keys that a trace stands for, at the values that leave it all the work.
    pub(crate) fn replaced_by_trace(trace: &Trace) -> Self {
        match trace.recording {
            Recording::RoundTrips { .. } => Self {
                delay: Some(Duration::ZERO),
                jitter: Some(Jitter::default()),
                loss: Some(0.0),
                ..Self::default()
            },
            Recording::Deliveries(_) => Self { bits_per_second: Some(None), ..Self::default() },
        }
    }

    /// The same for a netem, whose packets leave as they fall due, in whatever order.
    pub(crate) fn replaced_by_netem(NetemSetting { delay, parts, .. }: &NetemSetting) -> Self {
        let mut unordered = Jitter::default();
        unordered.reorders = true;
        Self {
            delay: *delay,
            jitter: parts.jitter.map(|_| unordered),
            loss: parts.loss.map(|_| 0.0),
            reorder: parts.reorder.map(|_| Reorder::new(0.0, Reorder::DEFAULT_HOLD)),
            duplicate: parts.duplicate.map(|_| 0.0),
            corrupt: parts.corrupt.map(|_| 0.0),
            bits_per_second: parts.rate.map(|_| None),
            ..Self::default()
        }
    }

    /// Takes from a preset the keys that nothing here gives or stands for.
    pub(crate) fn over_preset(mut self, preset: Self) -> Self {
        let by_trace = self.trace.as_deref().map(Self::replaced_by_trace).unwrap_or_default();
        let by_netem = self.netem.as_deref().map(Self::replaced_by_netem).unwrap_or_default();
        macro_rules! take {
            ($($key:ident),*) => {
                $(if by_trace.$key.is_none() && by_netem.$key.is_none() {
                    self.$key = self.$key.or(preset.$key);
                })*
            };
        }
        take!(delay, jitter, loss, bits_per_second);
        let parts = self.netem.as_ref().map(|netem| netem.parts).unwrap_or_default();
        if parts.limit.is_none() && parts.rate.is_none() && by_trace.bits_per_second.is_none() {
            self.queue = self.queue.or(preset.queue);
        }
        self
    }

    /// These settings, and those of `outer` that they leave. Neither has a `netem` or a `trace`.
    pub(crate) fn over(&self, outer: &Self) -> Self {
        macro_rules! merged {
            ($($key:ident),*) => {
                Self { $($key: self.$key.clone().or_else(|| outer.$key.clone()),)* ..Self::default() }
            };
        }
        merged! {
            delay, jitter, loss, burst_loss, loss_pattern, reorder, duplicate, corrupt, bits_per_second, queue, mtu
        }
    }

    /// Plays any trace from this moment on.
    pub(crate) fn start_trace_at(&mut self, start: Duration) {
        if let Some(trace) = &mut self.trace {
            trace.start = start;
        }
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
    /// Where it is written.
    #[serde(skip)]
    pub location: Location,
}

impl Named for Distribution {
    const WHAT: &'static str = "distribution";
    const ALL: &'static [(&'static str, Self)] =
        &[("uniform", Self::Uniform), ("normal", Self::Normal), ("pareto", Self::Pareto)];
}
