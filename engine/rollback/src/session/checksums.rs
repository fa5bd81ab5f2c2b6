//! Which peers this one compares checksums with.

use lagstorm_core::{Input, Snapshot, Time};

use super::{Phase, Session};
use crate::desync::{Case, Evidence, Watch};
use crate::remote::FeedStage;
use crate::wire::{Digest, Parcel};

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// `None` if the slot is not compared with, and otherwise its newest digest, if it has one.
    #[inline(always)]
    fn digest_of(&self, slot: usize) -> Option<Option<Digest>> {
        let remote = &self.remotes[slot];
        if self.phase == Phase::Playing && self.neighbours().has(slot) {
            Some(remote.contact.status.digest)
        } else if self.is_spectator() {
            let is_source = self.following.source_seat() == Some(slot);
            is_source.then(|| self.following.feed()?.digest)
        } else {
            let feed = remote.feed.as_ref().filter(|_| self.layout.is_spectator(slot))?;
            matches!(feed.stage, FeedStage::Inputs).then_some(feed.follow.digest)
        }
    }

    #[inline]
    pub(super) fn compare_checksums(&mut self, now: Time) {
        self.note_checkpoint();
        let (local, mut needed_from) = (self.layout.local, self.timeline.confirmed_save());
        for slot in (0..self.remotes.len()).filter(|&slot| slot != local) {
            if self.compare_with(slot, now) {
                needed_from = needed_from.min(self.remotes[slot].watch.needs_from());
            }
        }
        self.timeline.history.release_before(needed_from);
    }

    /// Says whether the slot is one that is compared with.
    #[inline(always)]
    pub(super) fn compare_with(&mut self, slot: usize, now: Time) -> bool {
        let Some(digest) = self.digest_of(slot) else { return false };
        let (watch, mut case) = self.case(slot, now);
        watch.update::<S>(digest, &mut case);
        true
    }

    pub(super) fn handle_evidence(&mut self, slot: usize, evidence: Evidence, now: Time) {
        if self.digest_of(slot).is_some() {
            let (watch, mut case) = self.case(slot, now);
            watch.handle::<S>(evidence, &mut case);
        } else if matches!(evidence, Evidence::Checksums { .. }) {
            self.remotes[slot].mail.send_parcel(&Parcel::Evidence(Evidence::Nothing));
        }
    }

    /// Yields a one-sided dump of any desync in hand. `reason` follows the peer's name in it.
    pub(super) fn stop_watching(&mut self, slot: usize, now: Time, reason: &str) {
        let (watch, mut case) = self.case(slot, now);
        watch.give_up::<S>(reason, &mut case);
        *watch = Watch::new();
        self.remotes[slot].wants_state = None;
    }

    /// Yields one-sided dumps in place of those that still need the history and a spectator's word.
    pub(super) fn stop_waiting_for_spectators(&mut self, now: Time) {
        for slot in self.layout.seats..self.remotes.len() {
            let (watch, mut case) = self.case(slot, now);
            if watch.is_locating() {
                watch.give_up::<S>("had not sent its side when this peer resynced", &mut case);
            }
        }
    }

    pub(super) fn stop_all_watches(&mut self, reason: &str) {
        for slot in 0..self.remotes.len() {
            if self.phase == Phase::Playing && self.compare_with(slot, Time::ZERO) {
                self.read_mail(slot, Time::ZERO);
            }
            self.stop_watching(slot, Time::ZERO, reason);
        }
    }

    #[inline(always)]
    fn case(&mut self, slot: usize, now: Time) -> (&mut Watch<I>, Case<'_, I>) {
        let remote = &mut self.remotes[slot];
        let case = Case {
            now,
            peer: remote.id,
            peer_name: &remote.name,
            identity: &self.identity,
            history: &self.timeline.history,
            format: self.format,
            save_interval: self.settings.save_interval.into(),
            mail: &mut remote.mail,
            events: &mut self.events,
        };
        (&mut remote.watch, case)
    }
}
