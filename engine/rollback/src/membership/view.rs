//! The members of a match, as the result of the changes decided so far.

use std::collections::VecDeque;

use lagstorm_core::ChecksumKind;
use lagstorm_core::connection::ProcessId;
use serde::{Deserialize, Serialize};

use super::Motion;
use crate::seats::Seats;
use crate::{DropCause, wire};

/// A member is never further behind than this, and eight bits of an epoch tell these apart.
const KEPT_CHANGES: usize = 255;

/// How many changes a match has been through since its start, and a hash of the start and of them.
/// Peers with one epoch and two hashes are in different matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ViewId {
    pub(crate) epoch: u32,
    pub(crate) hash: u32,
}

impl ViewId {
    /// What no match descends from.
    pub(crate) const FOREIGN: Self = Self { epoch: u32::MAX, hash: 0 };
}

/// A dropped seat, and the last frame that has its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub(crate) seat: u8,
    pub(crate) last_frame: u64,
    pub(crate) cause: DropCause,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Change {
    Drop(Vec<Cut>),
    /// The motion holds from this frame on.
    Carry(Motion, u64),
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

    /// The last frame of a seat that this leaves as it was, if it touches the seat.
    fn last_untouched(&self, seat: usize) -> Option<u64> {
        match self {
            Self::Drop(cuts) => {
                cuts.iter().find(|cut| usize::from(cut.seat) == seat).map(|cut| cut.last_frame)
            }
            Self::Carry(motion, frame) => motion.seats().has(seat).then(|| frame - 1),
        }
    }
}

fn short_hash(value: &impl Serialize) -> u32 {
    let mut bytes = Vec::new();
    wire::encode(value, &mut bytes);
    let sum = ChecksumKind::Sha256.sum(&bytes);
    u32::from_le_bytes(*sum.as_bytes().first_chunk().expect("SHA-256 gives 32 bytes"))
}

/// The process that has a seat, or had it last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Occupant {
    pub(crate) process: ProcessId,
    pub(crate) first_frame: u64,
    /// `u64::MAX` unless it has been expelled.
    pub(crate) last_frame: u64,
    /// The epoch that its joining began.
    pub(crate) epoch: u32,
}

/// All that a joiner needs to know of the changes before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct View {
    pub(crate) id: ViewId,
    /// The hash of view 0, which tells this match from others.
    pub(crate) origin: u32,
    pub(crate) present: Seats,
    /// Nobody may join in these. One that is also present is on its way out.
    pub(crate) closed: Seats,
    pub(crate) occupants: Vec<Option<Occupant>>,
    /// After this frame, each seat is empty until its present occupant begins.
    pub(crate) last_cut: u64,
}

impl View {
    /// View 0, with the process in each seat that is not open.
    pub(crate) fn founding(lineup: &[Option<ProcessId>]) -> Self {
        let founder =
            |process| Occupant { process, first_frame: 1, last_frame: u64::MAX, epoch: 0 };
        let origin = short_hash(&lineup);
        Self {
            id: ViewId { epoch: 0, hash: origin },
            origin,
            present: Seats::first(lineup.len()).filter(|seat| lineup[seat].is_some()),
            closed: Seats::NONE,
            occupants: lineup.iter().map(|process| process.map(founder)).collect(),
            last_cut: 0,
        }
    }

    /// Whether it is a view of a match with these seats, which gives this one to this process.
    pub(crate) fn seats(&self, (seat, seats): (usize, usize), process: ProcessId) -> bool {
        let has_frames = |it: &Occupant| (1..=wire::MAX_FRAME).contains(&it.first_frame);
        self.occupants.len() == seats
            && ((self.present | self.closed) - Seats::first(seats)).is_empty()
            && self.present.iter().all(|seat| self.occupants[seat].is_some())
            && self.occupants.iter().flatten().all(has_frames)
            && self.last_cut <= wire::MAX_FRAME
            && self.present.has(seat)
            && self.occupant(seat).process == process
    }

    /// Of a seat that is present, or has been.
    #[inline]
    pub(crate) fn occupant(&self, seat: usize) -> &Occupant {
        self.occupants[seat].as_ref().expect("a seat that is present has an occupant")
    }

    /// Whether `process` has the seat, or had it last.
    pub(crate) fn has_seated(&self, seat: usize, process: ProcessId) -> bool {
        self.occupants.get(seat).is_some_and(|it| it.is_some_and(|it| it.process == process))
    }

    /// Whether `process` has the seat or had it last, and has been put out of it.
    pub(crate) fn has_expelled(&self, seat: usize, process: ProcessId) -> bool {
        self.has_seated(seat, process) && self.occupant(seat).last_frame < u64::MAX
    }

    fn apply(&mut self, change: &Change) {
        let epoch = self.id.epoch.saturating_add(1);
        self.id = ViewId { epoch, hash: change.hash_onto(self.id.hash) };
        match *change {
            Change::Drop(ref cuts) => {
                self.present = self.present - cuts.iter().map(|cut| cut.seat.into()).collect();
                self.last_cut = cuts.iter().map(|cut| cut.last_frame).fold(self.last_cut, u64::max);
            }
            Change::Carry(motion, first_frame) => {
                for seat in motion.expelled(self).iter() {
                    let occupant = self.occupants[seat].as_mut().expect("the seat is present");
                    occupant.last_frame = occupant.last_frame.min(first_frame - 1);
                }
                self.closed = (self.closed - motion.toggles) | (motion.toggles - self.closed);
                if let Some(joiner) = motion.joiner() {
                    let (seat, process, last_frame) =
                        (joiner.seat.into(), joiner.process, u64::MAX);
                    self.present = self.present.with(seat);
                    self.occupants[seat] =
                        Some(Occupant { process, first_frame, last_frame, epoch });
                }
            }
        }
    }
}

/// The newest view, and the recent changes that led to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ViewLog {
    pub(crate) view: View,
    /// Each with the view that it was made to.
    changes: VecDeque<(ViewId, Change)>,
}

impl ViewLog {
    pub(crate) fn new(view: View) -> Self {
        Self { view, changes: VecDeque::new() }
    }

    pub(crate) fn apply(&mut self, change: Change) {
        let before = self.view.id;
        self.view.apply(&change);
        if self.changes.len() == KEPT_CHANGES {
            self.changes.pop_front();
        }
        self.changes.push_back((before, change));
    }

    /// The change that ended `epoch`.
    pub(crate) fn change_after(&self, epoch: u32) -> Option<&(ViewId, Change)> {
        self.changes.get(epoch.checked_sub(self.changes.front()?.0.epoch)? as usize)
    }

    /// The recent view whose epoch has these low bits.
    #[inline]
    pub(crate) fn recent(&self, low: u8) -> Option<ViewId> {
        match (self.view.id.epoch as u8).wrapping_sub(low) {
            0 => Some(self.view.id),
            back => Some(self.change_after(self.view.id.epoch.checked_sub(back.into())?)?.0),
        }
    }

    /// The last frame of a seat that no change since `epoch` has touched.
    pub(crate) fn unchanged_through(&self, epoch: u32, seat: usize) -> u64 {
        let since = self.changes.iter().rev().take_while(|(before, _)| before.epoch >= epoch);
        since.filter_map(|(_, change)| change.last_untouched(seat)).min().unwrap_or(u64::MAX)
    }

    /// The oldest view that the frames up to `frame` follow from. A later change may have been decided
    /// by this member alone, and must not make a follower's frames foreign to the others.
    pub(crate) fn view_of_frames(&self, frame: u64) -> ViewId {
        let is_later = |change: &Change| match change {
            Change::Drop(cuts) => cuts.iter().all(|cut| cut.last_frame >= frame),
            Change::Carry(_, first_frame) => *first_frame > frame,
        };
        let later = self.changes.iter().rev().take_while(|(_, change)| is_later(change));
        later.last().map_or(self.view.id, |(before, _)| *before)
    }

    /// Whether this match went through that view; `None` if there is no telling.
    pub(crate) fn descends_from(&self, id: ViewId) -> Option<bool> {
        if id.epoch == self.view.id.epoch {
            return Some(id == self.view.id);
        }
        self.change_after(id.epoch).map(|(before, _)| *before == id)
    }
}
