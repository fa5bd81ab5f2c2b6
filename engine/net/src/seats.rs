//! Who gets which slot. A lobby and a LAN follow the same rules.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_core::Time;
use serde::{Deserialize, Serialize};

use crate::roster::MAX_SLOTS;

/// How long a holder must be silent before a process with its name takes over. Until then that
/// process may be a second one, started by mistake.
pub(crate) const RETURN_AFTER: Duration = Duration::from_secs(2);
/// How long a holder with no name must be silent before anyone may take over.
pub(crate) const VACANT_AFTER: Duration = Duration::from_secs(5);

/// What a process asks of a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    /// Random, and new for each process.
    pub(crate) process: u64,
    pub(crate) alias: Option<u64>,
    pub(crate) room_size: u16,
    /// It will take any slot from `first` to `last`.
    pub(crate) first: u16,
    pub(crate) last: u16,
    /// The slot that it plays in already, and so must keep.
    pub(crate) held: Option<u16>,
}

impl Claim {
    pub(crate) fn is_sound(&self) -> bool {
        let wanted = self.first..=self.last;
        !wanted.is_empty()
            && self.last < self.room_size
            && usize::from(self.room_size) <= MAX_SLOTS
            && self.held.is_none_or(|slot| wanted.contains(&slot))
    }
}

/// Why a claim gets no slot, for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Refusal {
    Full,
    NameInUse,
    /// The room has this many slots.
    Size(u16),
    /// The lobby is at one of its limits.
    Busy,
    /// The lobby has just started, and first hears from those who held slots before.
    Starting,
    /// No member has invited a spectator's code.
    NotInvited,
}

#[derive(Clone, Copy, Debug)]
struct Seat {
    process: Option<u64>,
    alias: Option<u64>,
    presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Presence {
    HeardAt(Time),
    /// Known only from what others remember.
    Missing,
    Left,
}

impl Seat {
    fn is_silent_for(&self, limit: Duration, now: Time) -> bool {
        !matches!(self.presence, Presence::HeardAt(then) if now.since(then) < limit)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Seats(BTreeMap<u16, Seat>);

impl Seats {
    pub(crate) fn choose(&self, now: Time, claim: &Claim) -> Result<u16, Refusal> {
        let is_own = |seat: &Seat| seat.process == Some(claim.process);
        if let Some(slot) = claim.held {
            let is_kept_out = |seat| !is_own(seat) && !seat.is_silent_for(RETURN_AFTER, now);
            let is_taken = self.0.get(&slot).is_some_and(is_kept_out);
            return if is_taken { Err(Refusal::Full) } else { Ok(slot) };
        }
        let mut wanted = claim.first..=claim.last;
        let find = |test: &dyn Fn(&Seat) -> bool| {
            self.0.range(claim.first..=claim.last).find(|(_, seat)| test(seat))
        };
        if let Some((&slot, _)) = find(&is_own) {
            return Ok(slot);
        }
        if let Some((&slot, seat)) = find(&|seat| seat.alias.is_some() && seat.alias == claim.alias)
        {
            let has_gone = seat.is_silent_for(RETURN_AFTER, now);
            return if has_gone { Ok(slot) } else { Err(Refusal::NameInUse) };
        }
        let is_vacant = |seat: &Seat| {
            seat.presence == Presence::Left
                || seat.alias.is_none() && seat.is_silent_for(VACANT_AFTER, now)
        };
        let never_taken = wanted.find(|slot| !self.0.contains_key(slot));
        never_taken.or_else(|| find(&is_vacant).map(|(&slot, _)| slot)).ok_or(Refusal::Full)
    }

    pub(crate) fn take(&mut self, now: Time, slot: u16, claim: &Claim) {
        let (process, presence) = (Some(claim.process), Presence::HeardAt(now));
        self.0.insert(slot, Seat { process, alias: claim.alias, presence });
    }

    pub(crate) fn leave(&mut self, slot: u16) {
        self.0.entry(slot).and_modify(|seat| seat.presence = Presence::Left);
    }

    pub(crate) fn is_present(&self, now: Time, slot: u16) -> bool {
        self.0.get(&slot).is_some_and(|seat| !seat.is_silent_for(VACANT_AFTER, now))
    }

    /// The slots that are kept for a name whose process has gone quiet.
    pub(crate) fn reserved(&self, now: Time, quiet: Duration) -> impl Iterator<Item = (u16, u64)> {
        let silent = self.0.iter().filter(move |(_, seat)| seat.is_silent_for(quiet, now));
        silent.filter_map(|(&slot, seat)| Some((slot, seat.alias?)))
    }

    pub(crate) fn reserve(&mut self, slot: u16, alias: u64) {
        let seat = Seat { process: None, alias: Some(alias), presence: Presence::Missing };
        self.0.entry(slot).or_insert(seat);
    }
}
