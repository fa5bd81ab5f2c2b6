//! The ring of saved states.

use lagstorm_core::canonical::Form;
use lagstorm_core::{Checksum, ChecksumKind, Frame, Snapshot, canonical};

use crate::ring::Ring;
use crate::{Error, SaveSlot};

pub(crate) struct SavedState<S> {
    /// `None` from when a save is requested until it is done, so a stale snapshot is never used.
    pub(crate) frame: Option<Frame>,
    pub(crate) snapshot: Option<S>,
    pub(crate) own_checksum: Option<fn(&S) -> Option<u64>>,
}

pub(crate) struct States<S> {
    ring: Ring<SavedState<S>>,
    /// Only frames that are multiples of this are saved.
    interval: u64,
    form: Form,
}

impl<S: Snapshot> States<S> {
    /// Has room for the state that a rollback of `depth` frames loads, those that it simulates
    /// again, and one new one.
    pub(crate) fn for_depth(depth: u64) -> Self {
        Self::sparse(depth, 1)
    }

    pub(crate) fn sparse(depth: u64, interval: u64) -> Self {
        let empty = || SavedState { frame: None, snapshot: None, own_checksum: None };
        let ring = Ring::new((depth / interval) as usize + 2, empty);
        Self { ring, interval, form: Form::of::<S>() }
    }

    /// Skips the division in the usual case.
    #[inline]
    fn number(&self, frame: u64) -> u64 {
        if self.interval == 1 { frame } else { frame / self.interval }
    }

    /// The newest frame up to `frame` that gets saved.
    #[inline]
    pub(crate) fn saved_by(&self, frame: u64) -> u64 {
        if self.interval == 1 { frame } else { frame - frame % self.interval }
    }

    #[inline]
    pub(crate) fn slot(&mut self, frame: u64) -> SaveSlot<'_, S> {
        let number = self.number(frame);
        let state = &mut self.ring[number];
        (state.frame, state.own_checksum) = (None, None);
        SaveSlot { frame: Frame::new(frame), state }
    }

    #[inline]
    pub(crate) fn get(&self, frame: u64) -> Result<&S, Error> {
        let (state, frame) = (&self.ring[self.number(frame)], Frame::new(frame));
        match &state.snapshot {
            Some(snapshot) if state.frame == Some(frame) => Ok(snapshot),
            _ => Err(Error::NotSaved(frame)),
        }
    }

    /// Replaces `bytes` with the canonical bytes of a frame's state, and gives the game's own
    /// checksum of it, if it has one.
    #[inline]
    pub(crate) fn encode(&self, frame: u64, bytes: &mut Vec<u8>) -> Result<Option<u64>, Error> {
        let snapshot = self.get(frame)?;
        self.form.encode(snapshot, bytes).map_err(|error| unserialisable(frame, &error))?;
        if frame == 0 {
            check_first(snapshot)?;
        }
        Ok(self.own_checksum(frame, snapshot))
    }

    /// The bytes to send for a frame whose canonical bytes are `bytes`, if they would not do.
    pub(crate) fn repack(&self, frame: u64, bytes: &[u8]) -> Option<Vec<u8>> {
        // During a resync, the ring can hold a newer simulation of a confirmed frame.
        let is_confirmed = |snapshot: &&S| self.form.encodes_to(*snapshot, bytes) == Ok(true);
        canonical::pack(self.get(frame).ok().filter(is_confirmed)?).ok()
    }

    /// Whether a frame's state matches what [`encode`](Self::encode) gave for another.
    #[inline]
    pub(crate) fn is_same(
        &self,
        frame: u64,
        bytes: &[u8],
        own: Option<u64>,
    ) -> Result<bool, Error> {
        let snapshot = self.get(frame)?;
        match (self.own_checksum(frame, snapshot), own) {
            (None, None) => {
                self.form.encodes_to(snapshot, bytes).map_err(|error| unserialisable(frame, &error))
            }
            (ours, theirs) => Ok(ours == theirs),
        }
    }

    #[inline]
    fn own_checksum(&self, frame: u64, snapshot: &S) -> Option<u64> {
        self.ring[self.number(frame)].own_checksum.and_then(|checksum| checksum(snapshot))
    }
}

/// A state that no peer could be sent is refused now, and not when a player first needs to rejoin.
#[cold]
fn check_first<S: Snapshot>(snapshot: &S) -> Result<(), Error> {
    canonical::check_state(snapshot).map_err(|error| Error::UnsendableState(error.to_string()))
}

#[cold]
fn unserialisable(frame: u64, error: &canonical::Error) -> Error {
    Error::UnserialisableState { frame: Frame::new(frame), cause: error.to_string() }
}

#[inline]
pub(crate) fn checksum_of(bytes: &[u8], own: Option<u64>, kind: ChecksumKind) -> Checksum {
    own.map_or_else(|| kind.sum(bytes), Checksum::from)
}
