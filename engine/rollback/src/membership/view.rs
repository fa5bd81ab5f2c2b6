//! The members of a match, as the result of the changes decided so far.

use std::collections::VecDeque;

use lagstorm_core::ChecksumKind;
use serde::{Deserialize, Serialize};

use crate::seats::Seats;
use crate::{DropCause, wire};

/// A member is never further behind than a few changes, as each needs its word.
const KEPT_CHANGES: usize = 256;

/// How many changes a match has been through, and a hash of them. Peers with one epoch and two
/// hashes are in different matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lineage {
    pub(crate) epoch: u32,
    pub(crate) hash: u32,
}

impl Lineage {
    /// What no match descends from.
    pub(crate) const FOREIGN: Self = Self { epoch: u32::MAX, hash: 0 };
}

/// A dropped seat, and the last frame that has its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub(crate) seat: u8,
    pub(crate) last_frame: u64,
    pub(crate) cause: DropCause,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Change {
    Drop(Vec<Cut>),
    Join { seat: u8, incarnation: u64, first_frame: u64 },
}

impl Change {
    /// Peers may see different causes for one drop, so causes are left out.
    fn hash_onto(&self, hash: u32) -> u32 {
        let mut bare = self.clone();
        if let Self::Drop(cuts) = &mut bare {
            cuts.iter_mut().for_each(|cut| cut.cause = DropCause::Unknown);
        }
        short_hash(&(hash, bare))
    }
}

pub(crate) fn short_hash(value: &impl Serialize) -> u32 {
    let mut bytes = Vec::new();
    wire::encode(value, &mut bytes);
    let sum = ChecksumKind::Sha256.sum(&bytes);
    u32::from_le_bytes(*sum.as_bytes().first_chunk().expect("SHA-256 gives 32 bytes"))
}

/// The process that has a seat, or had it last.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Tenure {
    pub(crate) incarnation: Option<u64>,
    pub(crate) first_frame: u64,
    /// The epoch that its joining began.
    pub(crate) epoch: u32,
}

/// All that a joiner needs to know of the changes before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Roll {
    /// Tells this match from others with the same terms: the incarnation of its host or first founder.
    pub(crate) origin: Option<u64>,
    pub(crate) lineage: Lineage,
    pub(crate) present: Seats,
    pub(crate) tenures: Vec<Tenure>,
    /// After this frame, each seat is empty until its present tenure begins.
    pub(crate) last_cut: u64,
}

pub(crate) struct View {
    pub(crate) roll: Roll,
    /// Recent changes, each with the lineage that it was made to.
    changes: VecDeque<(Lineage, Change)>,
}

impl View {
    pub(crate) fn founding(seats: usize, founders: Seats) -> Self {
        let tenures = vec![Tenure { incarnation: None, first_frame: 1, epoch: 0 }; seats];
        Self::from(Roll {
            origin: None,
            lineage: Lineage::default(),
            present: founders,
            tenures,
            last_cut: 0,
        })
    }

    pub(crate) fn apply(&mut self, change: Change) {
        let (before, roll) = (self.roll.lineage, &mut self.roll);
        let epoch = before.epoch.saturating_add(1);
        roll.lineage = Lineage { epoch, hash: change.hash_onto(before.hash) };
        match change {
            Change::Drop(ref cuts) => {
                roll.present = roll.present - cuts.iter().map(|cut| cut.seat.into()).collect();
                roll.last_cut = cuts.iter().map(|cut| cut.last_frame).fold(roll.last_cut, u64::max);
            }
            Change::Join { seat, incarnation, first_frame } => {
                roll.present = roll.present.with(seat.into());
                roll.tenures[usize::from(seat)] =
                    Tenure { incarnation: Some(incarnation), first_frame, epoch };
            }
        }
        if self.changes.len() == KEPT_CHANGES {
            self.changes.pop_front();
        }
        self.changes.push_back((before, change));
    }

    /// The change that ended `epoch`.
    pub(crate) fn change_after(&self, epoch: u32) -> Option<&(Lineage, Change)> {
        self.changes.get(epoch.checked_sub(self.changes.front()?.0.epoch)? as usize)
    }

    /// The last frame of a seat that no change since `epoch` has touched.
    pub(crate) fn unchanged_through(&self, epoch: u32, seat: usize) -> u64 {
        let since = self.changes.iter().rev().take_while(|(before, _)| before.epoch >= epoch);
        let last_untouched = |(_, change): &(Lineage, Change)| match *change {
            Change::Drop(ref cuts) => {
                cuts.iter().find(|cut| usize::from(cut.seat) == seat).map(|cut| cut.last_frame)
            }
            Change::Join { seat: taken, first_frame, .. } => {
                (usize::from(taken) == seat).then(|| first_frame - 1)
            }
        };
        since.filter_map(last_untouched).min().unwrap_or(u64::MAX)
    }

    /// Whether this match went through `lineage`; `None` if there is no telling.
    pub(crate) fn descends_from(&self, lineage: Lineage) -> Option<bool> {
        if lineage.epoch == self.roll.lineage.epoch {
            return Some(lineage == self.roll.lineage);
        }
        self.change_after(lineage.epoch).map(|(before, _)| *before == lineage)
    }
}

impl From<Roll> for View {
    fn from(roll: Roll) -> Self {
        Self { roll, changes: VecDeque::new() }
    }
}
