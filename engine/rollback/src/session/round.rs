//! Works out what a tick has to say to each peer.

use std::time::Duration;

use lagstorm_core::{Input, Snapshot, Time};

use super::{Phase, Session};
use crate::remote::FeedStage;
use crate::seats::Seats;
use crate::wire::{Note, Status, Trouble, Vouch, Want};

const KNOCK_INTERVAL: Duration = Duration::from_millis(100);

/// How often a dropped peer is called, to find out whether the match has split.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// A follower that has fallen silent is called each second for this long, and then less often.
const EAGER_CALLS_FOR: Duration = Duration::from_secs(8);
const SECONDS_BETWEEN_LATE_CALLS: u64 = 4;

/// A process that leaves may never run again, so it says this many goodbyes at once.
const GOODBYES: u32 = 5;
const GOODBYE_TICKS: u64 = 30;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    #[inline]
    pub(super) fn plan_round(&mut self, now: Time) {
        // The tick itself may have called a vote.
        self.is_calm &= !self.resync.needs_vote();
        if self.is_calm {
            self.plan_calm_round();
        } else {
            self.plan_full_round(now);
        }
    }

    #[inline(never)]
    fn plan_full_round(&mut self, now: Time) {
        let has_status = matches!(self.phase, Phase::Founding { .. } | Phase::Playing);
        let mut news = Seats::NONE;
        if has_status {
            self.update_status(now);
            news = self
                .neighbours()
                .filter(|seat| std::mem::take(&mut self.remotes[seat].contact.has_news));
        }
        let knocks = self.phase != Phase::Playing && now >= self.outgoing.next_knock;
        if knocks {
            self.outgoing.next_knock = now + KNOCK_INTERVAL;
        }
        for slot in 0..self.remotes.len() {
            if self.remotes[slot].door.link().is_none() {
                continue;
            }
            let is_member = has_status && self.is_linked_to_member(slot);
            let note = self.note_for(slot, now, knocks && !is_member);
            let remote = &mut self.remotes[slot];
            remote.begin_burst(is_member, note);
            remote.burst.has_follow = self.following.source_seat() == Some(slot);
            if is_member {
                self.plan_errands(slot, news, now);
            }
            if self.phase == Phase::Playing {
                self.plan_feed(slot, now);
            }
        }
    }

    fn update_status(&mut self, now: Time) {
        let mut wants = std::mem::take(&mut self.outgoing.status.wants);
        wants.clear();
        let wanted = self.wanted(now);
        wants.extend(wanted.iter().map(|seat| Want { seat, held: self.held_of(seat) }));
        self.outgoing.status = Status {
            lineup: self.announced_lineup(),
            frame: self.timeline.current(),
            digest: self.timeline.history.digest(),
            lineage: self.view.roll.lineage,
            wants,
            vouch: self.is_host().then(|| self.vouch()),
            trouble: self.trouble(wanted, now),
        };
    }

    /// The members whose inputs this peer asks the others for.
    fn wanted(&self, now: Time) -> Seats {
        match self.layout.host {
            Some(_) if self.is_host() => Seats::NONE,
            Some(host) => self.others().without(host),
            None if self.view.roll.present.len() <= 2 => Seats::NONE,
            None => {
                let is_unheard = |seat: usize| {
                    self.remotes[seat].contact.direct_silence(now) >= self.silences.bridge
                };
                self.others().filter(is_unheard) | self.agreement.suspects()
            }
        }
    }

    pub(super) fn vouch(&self) -> Vouch {
        let players = self.present_remotes();
        Vouch {
            known: players.iter().map(|seat| self.held_of(seat)).min().unwrap_or(0),
            stable: self.stable,
            interrupted: players.filter(|seat| self.remotes[seat].contact.is_interrupted),
        }
    }

    fn trouble(&self, wanted: Seats, now: Time) -> Option<Box<Trouble>> {
        if self.layout.host.is_some() {
            return None;
        }
        let promise = self.agreement.promise();
        let is_own =
            !(wanted | self.timed_out).is_empty() || promise.is_some() || self.resync.needs_vote();
        let is_troubled = |seat: usize| {
            let contact = &self.remotes[seat].contact;
            contact.status.trouble.as_ref().is_some_and(|trouble| trouble.is_own)
                && contact.silence(now) < self.silences.stale
        };
        (is_own || self.others().iter().any(is_troubled)).then(|| {
            Box::new(Trouble {
                version: self.ticks,
                is_own,
                timed_out: self.timed_out,
                suspects: self.agreement.causes().collect(),
                promise,
                ballot: self.resync.ballot(),
            })
        })
    }

    fn plan_errands(&mut self, seat: usize, news: Seats, now: Time) {
        let remote = &mut self.remotes[seat];
        remote.count_idle_tick();
        let (contact, burst) = (&remote.contact, &mut remote.burst);
        let status = &contact.status;
        if status.lineage.epoch < self.view.roll.lineage.epoch && status.digest.is_some() {
            burst.errands.change = self.view.change_after(status.lineage.epoch).cloned();
        }
        // One that is not heard may hear this peer, and lack anyone's word.
        let is_heard = contact.silence(now) < self.silences.bridge;
        if !news.is_empty() {
            burst.errands.reports =
                if is_heard { news & status.wanted() } else { news.without(seat) };
        }
        if self.phase == Phase::Playing && contact.silence(now) < self.silences.stale {
            let passed_on = status.wants.iter().filter(|want| want.seat != self.layout.local);
            burst.errands.add_sections(passed_on, &self.streams, u64::MAX, self.ticks);
        }
    }

    fn plan_feed(&mut self, slot: usize, now: Time) {
        let remote = &mut self.remotes[slot];
        let Some(feed) = remote.feed.as_ref() else { return };
        remote.burst.has_feed = now.since(feed.heard_at) < self.silences.stale;
        let through = match feed.stage {
            FeedStage::Inputs if remote.burst.has_feed => self.stable,
            FeedStage::Admitted { through } if remote.burst.has_feed => through.min(self.stable),
            _ => return,
        };
        remote.burst.feed_errands.add_sections(
            &feed.follow.wants,
            &self.streams,
            through,
            self.ticks,
        );
    }

    fn note_for(&mut self, slot: usize, now: Time, knocks: bool) -> Option<(Note, u32)> {
        match self.phase {
            Phase::Playing => {
                self.answer(slot, now).or_else(|| self.keep_alive(slot, now)).map(|note| (note, 1))
            }
            Phase::Left if self.ticks == 0 => Some((Note::Goodbye, GOODBYES)),
            Phase::Left => (self.ticks <= GOODBYE_TICKS).then_some((Note::Goodbye, 1)),
            // Any member may soon count a joiner as one, or become a spectator's source.
            _ => {
                let source = self.following.source_seat();
                let is_due = match source {
                    Some(_) if self.is_spectator() => self.is_new_second(),
                    _ => knocks,
                };
                (is_due && source != Some(slot) && slot < self.layout.seats)
                    .then_some((Note::Knock, 1))
            }
        }
    }

    /// Speaks unasked to a peer that has stopped knocking, in case this one's address has changed.
    #[inline]
    fn keep_alive(&mut self, slot: usize, now: Time) -> Option<Note> {
        if self.others().has(slot) || !self.is_new_second() || self.is_linked_to_outcast(slot) {
            return None;
        }
        let silence = now.since(self.remotes[slot].door.link()?.last_heard_at());
        let late_interval = u64::from(self.settings.tick_rate) * SECONDS_BETWEEN_LATE_CALLS;
        let is_due = silence < EAGER_CALLS_FOR || self.ticks.is_multiple_of(late_interval);
        (silence >= self.silences.stale && is_due).then(|| {
            self.remotes[slot].door.repeat_answer();
            Note::Here
        })
    }

    #[inline]
    fn answer(&mut self, slot: usize, now: Time) -> Option<Note> {
        let side = self.others().with(self.layout.local);
        let parting = &mut self.remotes[slot].parting;
        if std::mem::take(&mut parting.owes_offer) {
            return Some(Note::Offer { members: side.len() as u8, origin: self.view.roll.origin });
        }
        if parting.notices_left == 0 && parting.next_probe.is_none_or(|probe| now < probe) {
            return None;
        }
        parting.notices_left = parting.notices_left.saturating_sub(1);
        parting.next_probe = parting.next_probe.map(|_| now + PROBE_INTERVAL);
        let (epoch, is_spent) = (self.view.roll.lineage.epoch, self.is_linked_to_outcast(slot));
        (!self.is_linked_to_member(slot)).then_some(Note::Outside { epoch, side, is_spent })
    }
}
