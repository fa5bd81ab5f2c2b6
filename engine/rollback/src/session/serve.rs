//! Being followed: giving spectators and joiners a state, then frames, and a joiner its seat.

use std::time::Duration;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;
use lagstorm_core::{ChecksumKind, Input, InputStatus, Snapshot, Time, canonical};

use super::play::MAX_STEPS;
use super::{Phase, Session};
use crate::input::Record;
use crate::membership::Candidate;
use crate::remote::{Feed, FeedStage};
use crate::wire::{Follow, Parcel, Reader, Transfer};
use crate::{Event, MAX_STATE_BYTES};

/// Inputs are kept this far before the stable frame, for a spectator that has lost its source.
pub(super) const SPARE_FRAMES: u64 = 512;

/// No follower makes this peer keep more inputs than this. It must stay within a 16-bit anchor.
const MAX_BACKLOG_FRAMES: u64 = 30_000;

/// A joiner that would need longer than this to play the match from its start is sent a state.
const MAX_CATCH_UP: Duration = Duration::from_secs(2);

/// A follower that falls further behind than this skips ahead to a new state, if that is small enough.
const MAX_LAG: Duration = Duration::from_secs(30);

/// Small enough is this for each frame skipped. A link that can carry the match carries twice as
/// much, so the follower ends up at most half as far behind, and is not sent states for ever.
const STATE_BYTES_PER_SKIPPED_FRAME: u64 = 24;

/// Further spectators wait their turn for a state, so that a crowd cannot use up memory.
const MAX_SPECTATOR_TRANSFERS: usize = 4;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn handle_follow(
        &mut self,
        slot: usize,
        now: Time,
        payload: &Payload,
    ) -> Result<(), Malformed> {
        let follow =
            Follow::read(&mut Reader::new(payload.bytes, self.format), &mut self.spare_wants)?;
        if self.phase != Phase::Playing || payload.behind > 0 {
            return Ok(());
        }
        match &mut self.remotes[slot].feed {
            Some(feed) if feed.follow.request == follow.request => {
                self.spare_wants = std::mem::replace(&mut feed.follow, follow).wants;
                feed.heard_at = now;
                return Ok(());
            }
            Some(_) => self.drop_feed_work(slot, now),
            None if self.layout.is_spectator(slot) => {
                self.events.push_back(Event::SpectatorJoined { peer: self.layout.ids[slot] });
            }
            None => {}
        }
        self.remotes[slot].feed =
            Some(Box::new(Feed { follow, heard_at: now, stage: FeedStage::New }));
        Ok(())
    }

    pub(super) fn end_feed(&mut self, slot: usize, now: Time) {
        if self.remotes[slot].feed.take().is_none() {
            return;
        }
        self.drop_feed_work(slot, now);
        if self.layout.is_spectator(slot) {
            self.events.push_back(Event::SpectatorLeft { peer: self.remotes[slot].id });
        }
    }

    fn drop_feed_work(&mut self, slot: usize, now: Time) {
        if self.layout.is_spectator(slot) {
            self.stop_watching(slot, now, "stopped watching before it sent its state");
        }
        self.remotes[slot].mail.parcels.abandon();
    }

    #[inline(never)]
    pub(super) fn update_feeds(&mut self, now: Time) {
        let (mut stable, mut needed_after) = (self.timeline.confirmed(), u64::MAX);
        for seat in (self.view.roll.present & self.layout.neighbours).iter() {
            let contact = &self.remotes[seat].contact;
            let confirmed = contact.status.vouch.map_or(contact.confirmed, |vouch| vouch.stable);
            stable = stable.min(confirmed.max(self.view.roll.tenures[seat].first_frame - 1));
            needed_after = needed_after.min(confirmed);
        }
        self.stable = self.stable.max(stable);
        needed_after = needed_after.min(self.stable.saturating_sub(SPARE_FRAMES));
        for slot in 0..self.remotes.len() {
            if let Some(mut feed) = self.remotes[slot].feed.take() {
                self.update_feed(slot, &mut feed);
                needed_after = needed_after.min(match feed.stage {
                    FeedStage::Holding { frame, .. } | FeedStage::Sending { frame } => frame,
                    FeedStage::Inputs | FeedStage::Admitted { .. } => feed.follow.held(),
                    FeedStage::New | FeedStage::Stateless => u64::MAX,
                });
                let is_over =
                    now.since(feed.heard_at) >= self.silences.timeout.max(self.silences.stale);
                self.remotes[slot].feed = Some(feed);
                if is_over {
                    self.end_feed(slot, now);
                }
            }
        }
        self.discard_inputs(needed_after);
    }

    pub(super) fn discard_inputs(&mut self, needed_after: u64) {
        let oldest = self.timeline.confirmed().saturating_sub(MAX_BACKLOG_FRAMES);
        let through = needed_after.max(oldest);
        self.streams.iter_mut().for_each(|stream| stream.log.discard_through(through));
    }

    fn update_feed(&mut self, slot: usize, feed: &mut Feed) {
        let follow = &feed.follow;
        feed.stage = match std::mem::replace(&mut feed.stage, FeedStage::New) {
            FeedStage::New | FeedStage::Inputs
                if !self.can_continue(follow) || self.should_skip_ahead(follow) =>
            {
                FeedStage::Stateless
            }
            FeedStage::New if self.is_too_late_for_inputs(slot, follow) => FeedStage::Stateless,
            FeedStage::New | FeedStage::Inputs => self.consider_seat(slot, follow),
            FeedStage::Stateless if self.has_turn(slot) => self.take_start(follow.request),
            // Until every member has confirmed it, a crash here could make it a state that never was.
            FeedStage::Holding { frame, parcel } if frame <= self.stable => {
                self.remotes[slot].mail.send_parcel(&parcel);
                FeedStage::Sending { frame }
            }
            stage => stage,
        };
    }

    /// Whether the follower's frames are this match's, and those after them are still kept.
    fn can_continue(&self, follow: &Follow) -> bool {
        self.view.descends_from(follow.lineage) == Some(true)
            && follow.wants.iter().all(|want| {
                let stream = &self.streams[want.seat];
                // A joiner that outlives its elders may have cut them before frames that they served.
                let unchanged = self.view.unchanged_through(follow.lineage.epoch, want.seat);
                (stream.log.oldest()..=stream.known().min(unchanged)).contains(&want.held)
            })
    }

    fn should_skip_ahead(&self, follow: &Follow) -> bool {
        let frame = self.timeline.confirmed_save();
        let lag = frame.min(self.stable).saturating_sub(follow.held());
        let state = || self.timeline.history.get(frame)?.state.as_ref();
        lag > self.settings.frames_in(MAX_LAG)
            && state().is_some_and(|it| it.len() as u64 <= lag * STATE_BYTES_PER_SKIPPED_FRAME)
    }

    fn is_too_late_for_inputs(&self, slot: usize, follow: &Follow) -> bool {
        !self.layout.is_spectator(slot)
            && follow.held() == 0
            && self.timeline.confirmed_save() > self.settings.frames_in(MAX_CATCH_UP) * MAX_STEPS
    }

    fn has_turn(&self, slot: usize) -> bool {
        let is_transferring = |feed: &&Feed| {
            matches!(feed.stage, FeedStage::Holding { .. } | FeedStage::Sending { .. })
        };
        let feeds = self.remotes.iter().filter_map(|remote| remote.feed.as_deref());
        let is_crowded = feeds.filter(is_transferring).count() >= MAX_SPECTATOR_TRANSFERS;
        let is_busy = self.remotes[slot].mail.parcels.unacknowledged_bytes() > 0;
        !(is_busy || self.resync.is_in_doubt() || (is_crowded && self.layout.is_spectator(slot)))
    }

    fn take_start(&self, request: u64) -> FeedStage {
        let Some(state) = self.newest_transfer() else { return FeedStage::Stateless };
        let frame = state.frame;
        let inputs = self.timeline.history.get(frame).map_or(&[][..], |record| &record.inputs);
        if inputs.is_empty() && frame > 0 {
            // This peer was itself given that state, and has none of the inputs that led to it.
            return FeedStage::Stateless;
        }
        let records = self.streams.iter().map(|stream| {
            let mut record = Record::default();
            for input in inputs.get(stream.players.clone()).unwrap_or_default() {
                if input.status() != InputStatus::Absent {
                    record.is_present = true;
                    canonical::pack_input(record.bytes.len(), input.value(), &mut record.bytes)
                        .expect("a confirmed input has been sent");
                }
            }
            record
        });
        let (lineage, records) = (self.view.roll.lineage, records.collect());
        FeedStage::Holding { frame, parcel: Parcel::Start { request, state, lineage, records } }
    }

    /// The newest confirmed state that was saved.
    pub(super) fn newest_transfer(&self) -> Option<Transfer> {
        let frame = self.timeline.confirmed_save();
        let record = self.timeline.history.get(frame)?;
        let fits = |bytes: &[u8]| bytes.len() <= MAX_STATE_BYTES;
        let bytes = record.state.as_deref().filter(|bytes| fits(bytes));
        let bytes = bytes.map(|bytes| self.timeline.packed(frame, bytes)).filter(|it| fits(it));
        let sum = bytes.as_deref().map(|bytes| ChecksumKind::Sha256.sum(bytes));
        let content = bytes.zip(sum);
        Some(Transfer { frame, checksum: record.checksum?, running: record.running, content })
    }

    /// Puts a joiner that has caught up to the agreement, and then tells it the outcome.
    fn consider_seat(&mut self, seat: usize, follow: &Follow) -> FeedStage {
        let roll = &self.view.roll;
        if self.is_linked_to_member(seat) {
            // A host may since have cut another player at a frame that waits for this joiner.
            let welcome = self.remotes[seat].contact.welcome.as_deref();
            let welcome =
                welcome.filter(|(roll, stable)| follow.held() <= roll.last_cut.max(*stable));
            let (roll, stable) =
                welcome.map_or((roll, self.stable), |(roll, stable)| (roll, *stable));
            let through = stable.max(roll.last_cut);
            let admission = Parcel::Admission { request: follow.request, roll: roll.clone() };
            self.remotes[seat].mail.send_parcel(&admission);
            return FeedStage::Admitted { through };
        }
        if follow.wants_seat
            // It must need no more frames from the feed, as the match may soon wait for its word.
            && follow.held() >= roll.last_cut
            && self.layout.neighbours.has(seat)
            && let Some(incarnation) = self.remotes[seat].door.incarnation()
        {
            self.back(Candidate { seat, incarnation });
        }
        FeedStage::Inputs
    }
}
