//! Whom a member speaks to, and whose inputs it takes from whom.

use super::{Frames, Membership};
use crate::seats::Seats;

impl Membership {
    /// The fellows that this member exchanges statuses with.
    #[inline]
    pub(crate) fn neighbours(&self) -> Seats {
        self.remote_host().filter(|_| !self.is_seeking).map_or(self.fellows, Seats::only)
    }

    /// Players also seek each other until a host that has returned commits its first frame. Before
    /// that one of them may not know of its return, and only another player can tell it.
    #[inline]
    pub(crate) fn set_seeking(&mut self, is_host_silent: bool) {
        let is_new = |host| {
            let (commit, joined) =
                (self.status(host).and_then(|it| it.commit), self.view().occupant(host));
            joined.epoch > 0 && commit.is_none_or(|it| it.known < joined.first_frame)
        };
        self.is_seeking = is_host_silent || self.remote_host().is_some_and(is_new);
    }

    /// Whether others heed this member's reports. A host and its players make none to each other.
    #[inline]
    pub(crate) fn has_a_voice(&self) -> bool {
        !self.is_host() && (self.is_seeking || self.remote_host().is_none())
    }

    /// Whether a joiner may be told of its seat: every earlier fellow knows of the join, or is `silent`.
    /// Otherwise the join could die with this member, and leave the joiner in a match of its own.
    pub(crate) fn may_admit(&self, seat: usize, silent: Seats) -> bool {
        let joined = |seat| self.view().occupant(seat).epoch;
        let knows = |elder| self.status(elder).is_some_and(|it| it.view.epoch >= joined(seat));
        self.fellows.has(seat)
            && (self.fellows - silent).iter().all(|it| joined(it) >= joined(seat) || knows(it))
    }

    /// Whether inputs go straight between this member and that one. Until a lost host has been
    /// dropped, a player may yet learn of a cut that the host made, and must hold no more than that.
    #[inline]
    pub(crate) fn exchanges_inputs_with(&self, seat: usize) -> bool {
        let host = self.host.filter(|&host| self.view().present.has(host));
        host.is_none_or(|host| host == seat || host == self.local)
    }

    /// The last frame of `owner`'s inputs that may be taken from `sender`; 0 if none may.
    #[inline]
    pub(crate) fn intake(&self, sender: usize, owner: usize) -> u64 {
        let is_trusted = match self.remote_host() {
            _ if self.status(sender).is_none() || owner == self.local => false,
            _ if sender == owner => self.exchanges_inputs_with(sender),
            Some(host) => sender == host,
            None => !self.is_host() || (self.is_elder(sender) && self.suspects().has(owner)),
        };
        if !is_trusted || !self.view().present.has(owner) {
            return 0;
        }
        let last_frame = self.view().occupant(owner).last_frame;
        // What another voter passes on lies before its own barrier, and a drop may need it evened out.
        let expelling =
            self.promise.filter(|(it, _)| sender == owner && it.motion.toggles.has(owner));
        expelling.map_or(last_frame, |(_, barrier)| last_frame.min(barrier - 1))
    }

    /// The newest frame that this member has of a seat that is present.
    #[inline]
    pub(crate) fn held(&self, frames: &impl Frames, seat: usize) -> u64 {
        frames.held(seat).min(self.view().occupant(seat).last_frame)
    }

    /// Whether a member played before this one joined. It may hold inputs that a new host does not.
    pub(super) fn is_elder(&self, seat: usize) -> bool {
        self.view().occupant(seat).epoch < self.view().occupant(self.local).epoch
    }
}
