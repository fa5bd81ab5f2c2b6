//! Healing a desync: whose state wins, and fetching it.
//!
//! Without a host, members vote with their running checksums at a checkpoint. Each counts the same
//! ballots, so all find the same winner with no further agreement.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::{Frame, Input, Snapshot, Time};

use super::{Phase, Session};
use crate::remote::KEPT_BALLOTS;
use crate::seats::Seats;
use crate::wire::{Digest, Parcel, Transfer};
use crate::{Event, OnDesync};

/// Checkpoints are the first saved frames at least this far apart.
const CHECKPOINT_FRAMES: u64 = 32;

/// A state that takes longer than this to come is asked for again, so that fewer inputs are kept.
const MAX_WAIT_FRAMES: u64 = 1 << 16;

const ASK_AGAIN_AFTER: Duration = Duration::from_secs(3);

/// How long a state that has come waits for a spectator's side of a dump. Spectators are not trusted.
const SPECTATOR_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Standing {
    #[default]
    Agreed,
    Undecided,
    Winning,
    /// These members have the winning state.
    Losing(Seats),
}

#[derive(Default)]
pub(super) struct Resync {
    checkpoints: VecDeque<Digest>,
    standing: Standing,
    requests: u64,
    fetch: Option<Fetch>,
    /// A state was refused, so this peer keeps its own until the desync is over.
    has_refused: bool,
}

struct Fetch {
    donor: usize,
    not_before: u64,
    stage: FetchStage,
}

enum FetchStage {
    Asked { on_tick: u64 },
    Arrived { state: Transfer, on_tick: u64 },
    Offered { frame: u64 },
}

impl Resync {
    /// Whether this peer's state may be about to be replaced, and so is not to be given to others.
    pub(super) fn is_in_doubt(&self) -> bool {
        !self.has_refused && matches!(self.standing, Standing::Undecided | Standing::Losing(_))
    }

    pub(super) fn needs_vote(&self) -> bool {
        self.standing != Standing::Agreed
    }

    pub(super) fn ballot(&self) -> Option<Digest> {
        self.checkpoints.back().copied()
    }
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn note_checkpoint(&mut self) {
        if self.settings.on_desync != OnDesync::Resync {
            return;
        }
        let period = CHECKPOINT_FRAMES.next_multiple_of(self.settings.save_interval.into());
        let frame = self.timeline.confirmed() / period * period;
        let checkpoints = &mut self.resync.checkpoints;
        if checkpoints.back().is_none_or(|newest| newest.frame < frame)
            && let Some(record) = self.timeline.history.get(frame)
        {
            checkpoints.drain(..checkpoints.len().saturating_sub(KEPT_BALLOTS - 1));
            checkpoints.push_back(Digest { frame, running: record.running });
        }
    }

    /// The peers whose state could replace this one's.
    fn judges(&self) -> Seats {
        match (self.phase, self.following.source_seat()) {
            (Phase::Playing, _) => self.neighbours(),
            (_, Some(source)) => Seats::only(source),
            _ => Seats::NONE,
        }
    }

    fn standing(&self) -> Standing {
        match self.judges().iter().find(|&seat| self.remotes[seat].watch.differs()) {
            None => Standing::Agreed,
            Some(_) if self.is_host() => Standing::Winning,
            Some(seat) if self.is_spectator() || self.layout.host.is_some() => {
                Standing::Losing(Seats::only(seat))
            }
            Some(_) => self.count_ballots().unwrap_or(Standing::Undecided),
        }
    }

    fn count_ballots(&self) -> Option<Standing> {
        let (local, voters) = (self.layout.local, self.others().with(self.layout.local));
        let ballots: Vec<(usize, u64)> = self.resync.checkpoints.iter().rev().find_map(|own| {
            let ballot = |seat: usize| {
                let theirs =
                    self.remotes[seat].contact.ballots.iter().find(|b| b.frame == own.frame);
                Some((seat, if seat == local { own } else { theirs? }.running))
            };
            voters.iter().map(ballot).collect()
        })?;
        let class_of = |&(_, running): &(usize, u64)| -> Seats {
            let same = ballots.iter().filter(|(_, other)| self.format.matches(running, *other));
            same.map(|&(seat, _)| seat).collect()
        };
        // Of equal classes, the first found is the one with the lowest seat.
        let winners = ballots.iter().map(class_of).min_by_key(|class| Reverse(class.len()))?;
        if winners == voters {
            // That checkpoint came before the desync.
            return None;
        }
        Some(if winners.has(local) { Standing::Winning } else { Standing::Losing(winners) })
    }

    fn nearest(&self, seats: Seats) -> Option<usize> {
        let unheard = self.outgoing.status.wanted();
        seats.iter().min_by_key(|&seat| (unheard.has(seat), self.round_trip(seat)))
    }

    pub(super) fn update_resync(&mut self, now: Time) {
        self.resync.standing = self.standing();
        self.resync.has_refused &= self.resync.standing != Standing::Agreed;
        // A donor that has since lost too gives nothing, and may be waiting for this peer in turn.
        let donors = match self.resync.standing {
            Standing::Losing(winners) => winners,
            _ => self.judges(),
        };
        let confirmed = self.timeline.confirmed();
        let is_useful = |fetch: &Fetch| {
            donors.has(fetch.donor) && confirmed - fetch.not_before < MAX_WAIT_FRAMES
        };
        if !self.resync.is_in_doubt() || !self.resync.fetch.iter().all(is_useful) {
            self.resync.fetch = None;
            self.timeline.keep_inputs(false);
        }
        if !self.resync.is_in_doubt() {
            self.serve_resyncs();
        } else if self.resync.fetch.is_some() {
            self.repeat_request();
            self.offer_resync(now);
        } else if let Standing::Losing(winners) = self.resync.standing
            && let Some(donor) = self.nearest(winners)
        {
            self.resync.requests += 1;
            let (request, not_before) = (self.resync.requests, confirmed);
            self.remotes[donor].mail.send_parcel(&Parcel::WantState { request, not_before });
            self.resync.fetch =
                Some(Fetch { donor, not_before, stage: FetchStage::Asked { on_tick: self.ticks } });
            self.timeline.keep_inputs(true);
        }
    }

    /// A source forgets what a spectator asked for if it has not heard it for a while.
    fn repeat_request(&mut self) {
        let Some(Fetch { donor, not_before, stage: FetchStage::Asked { on_tick } }) =
            &mut self.resync.fetch
        else {
            return;
        };
        let mail = &mut self.remotes[*donor].mail;
        if mail.parcels.buffered_bytes() > 0 {
            *on_tick = self.ticks;
        } else if self.ticks - *on_tick >= self.settings.frames_in(ASK_AGAIN_AFTER) {
            mail.send_parcel(&Parcel::WantState {
                request: self.resync.requests,
                not_before: *not_before,
            });
        }
    }

    fn serve_resyncs(&mut self) {
        let saved = self.timeline.confirmed_save();
        for slot in 0..self.remotes.len() {
            if let Some((request, not_before)) = self.remotes[slot].wants_state
                && saved >= not_before
                // One state at a time, however often it asks.
                && self.remotes[slot].mail.parcels.unacknowledged_bytes() == 0
                && let Some(state) = self.newest_transfer()
            {
                self.remotes[slot].wants_state = None;
                self.remotes[slot].mail.send_parcel(&Parcel::Resync { request, state });
            }
        }
    }

    pub(super) fn handle_resync(&mut self, slot: usize, request: u64, state: Transfer) {
        if let Some(fetch) = &mut self.resync.fetch
            && (slot, request) == (fetch.donor, self.resync.requests)
            && state.frame >= fetch.not_before
            && matches!(fetch.stage, FetchStage::Asked { .. })
        {
            fetch.stage = FetchStage::Arrived { state, on_tick: self.ticks };
        }
    }

    /// Waits until this peer has confirmed the state's frame, and the dumps have what they need.
    fn offer_resync(&mut self, now: Time) {
        let stage = self.resync.fetch.as_ref().map(|fetch| &fetch.stage);
        let Some(&FetchStage::Arrived { state: Transfer { frame, .. }, on_tick }) = stage else {
            return;
        };
        if self.ticks - on_tick >= self.settings.frames_in(SPECTATOR_PATIENCE) {
            self.stop_waiting_for_spectators(now);
        }
        let Some(fetch) = &mut self.resync.fetch else { return };
        if frame > self.timeline.confirmed() || self.remotes.iter().any(|r| r.watch.is_locating()) {
            return;
        }
        let peer = self.layout.ids[fetch.donor];
        if let FetchStage::Arrived { state, .. } =
            std::mem::replace(&mut fetch.stage, FetchStage::Offered { frame })
        {
            match state.open(peer) {
                Ok(adoption) => self.timeline.offer(adoption),
                Err(reason) => {
                    (self.resync.fetch, self.resync.has_refused) = (None, true);
                    self.events.push_back(Event::StateRefused { peer, reason });
                }
            }
        }
    }

    /// Takes the outcome of the last tick's offer.
    pub(super) fn end_resync(&mut self) {
        let Some(Fetch { donor, stage: FetchStage::Offered { frame }, .. }) = self.resync.fetch
        else {
            return;
        };
        let peer = self.layout.ids[donor];
        if self.timeline.was_vetoed() {
            (self.resync.fetch, self.resync.has_refused) = (None, true);
            let reason = "the game vetoed it".to_owned();
            return self.events.push_back(Event::StateRefused { peer, reason });
        }
        self.cancel_resync();
        self.remotes.iter_mut().for_each(|remote| remote.watch.forget());
        self.events.push_back(Event::Resynced { peer, frame: Frame::new(frame) });
    }

    /// Forgets all that rested on a history that has been replaced.
    pub(super) fn cancel_resync(&mut self) {
        self.resync = Resync { requests: self.resync.requests, ..Resync::default() };
        self.timeline.keep_inputs(false);
    }
}
