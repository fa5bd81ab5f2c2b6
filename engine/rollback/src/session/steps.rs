//! The steps of one tick, in their order.

use lagstorm_core::{Input, PlayerId, Snapshot, Time};

use super::{Phase, Session};
use crate::{Error, OnDesync, Tick};

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn run_tick(
        &mut self,
        now: Time,
        press: impl FnMut(PlayerId) -> I,
    ) -> Result<Tick, Error> {
        self.end_resync();
        self.compare_checksums(now);
        self.is_calm = self.finds_calm(now);
        let tick =
            if self.is_calm { self.play_calmly(now, press) } else { self.attend(now, press) }?;
        if self.settings.on_desync == OnDesync::Resync {
            self.update_resync(now);
        }
        Ok(tick)
    }

    /// A tick with every step that a match can need.
    #[inline(never)]
    fn attend(&mut self, now: Time, press: impl FnMut(PlayerId) -> I) -> Result<Tick, Error> {
        (0..self.remotes.len()).for_each(|slot| self.read_mail(slot, now));
        // Each of these may move on to the next phase, which then begins at once.
        if let Phase::Founding { ready_since } = self.phase {
            self.update_founding(now, ready_since);
        }
        if self.phase == Phase::Following {
            self.update_following(now);
        }
        match self.phase {
            Phase::Playing => {
                self.update_liveness(now);
                self.update_membership(now);
                self.update_feeds(now);
                self.play(now, press)
            }
            Phase::Following => Ok(self.play_along(now)),
            Phase::Founding { .. } | Phase::Left => Ok(Tick::Connecting),
        }
    }
}
