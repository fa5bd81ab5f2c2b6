//! One member's part in the agreement: its view, its seats, and what it has promised.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::agreement::{decide_drop, decide_motion};
use super::{Change, Cut, Motion, Promise, Seat, View, ViewId, ViewLog};
use crate::DropCause;
use crate::seats::Seats;
use crate::wire::{Digest, Report, Status};

/// What the agreement needs to know of this member's frames.
pub(crate) trait Frames {
    /// The newest frame that it has of a seat. Of the host, that is what the host has committed.
    fn held(&self, seat: usize) -> u64;
    fn confirmed(&self) -> u64;
    /// A frame that it has not confirmed, and should not need until a motion has been decided.
    fn barrier(&self, motion: Motion) -> u64;
}

/// What the session is to carry out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    /// Nothing more is exchanged with this seat's process. `digest` is the last that it sent.
    Parted { seat: usize, cause: DropCause, digest: Option<Digest> },
    /// The view has changed. A drop has this member's own causes, where it had any.
    Applied(Change),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Membership {
    local: usize,
    /// The roster's host, present or not.
    host: Option<usize>,
    log: ViewLog,
    /// The local one stays `Joining`.
    seats: Vec<Seat>,
    /// The other seats that are `Joining` or `Active`.
    fellows: Seats,
    /// The fellows that have been silent for the timeout. Hearing them again takes this back.
    timed_out: Seats,
    /// The host is silent, so its players speak to each other in case it is gone.
    is_seeking: bool,
    /// With the barrier of the epoch's first promise, which is the one that this member keeps to.
    promise: Option<(Promise, u64)>,
    /// The seats that the game wants closed, or reopened.
    votes: Seats,
    /// The next change, and the member that has decided it.
    decided: Option<(usize, Change)>,
    effects: VecDeque<Effect>,
}

impl Membership {
    pub(crate) fn new(view: View, local: usize, host: Option<usize>) -> Self {
        let seat = |seat: usize| match view.occupants[seat] {
            _ if view.present.has(seat) => Seat::Joining,
            _ if view.closed.has(seat) => Seat::Closed,
            Some(_) => Seat::Dropped,
            None => Seat::Vacant,
        };
        Self {
            local,
            host,
            seats: (0..view.occupants.len()).map(seat).collect(),
            fellows: view.present.without(local),
            log: ViewLog::new(view),
            timed_out: Seats::NONE,
            is_seeking: false,
            promise: None,
            votes: Seats::NONE,
            decided: None,
            effects: VecDeque::new(),
        }
    }

    #[inline]
    pub(crate) fn log(&self) -> &ViewLog {
        &self.log
    }

    #[inline]
    pub(crate) fn view(&self) -> &View {
        &self.log.view
    }

    /// `None` for a spectator's slot.
    pub(crate) fn seat(&self, slot: usize) -> Option<&Seat> {
        self.seats.get(slot)
    }

    #[inline]
    pub(crate) fn status(&self, seat: usize) -> Option<&Status> {
        if let Some(Seat::Active(status)) = self.seats.get(seat) { Some(status) } else { None }
    }

    /// The other members that this one has not given up on.
    #[inline]
    pub(crate) fn fellows(&self) -> Seats {
        self.fellows
    }

    #[inline]
    pub(crate) fn suspects(&self) -> Seats {
        (self.view().present - self.fellows).without(self.local)
    }

    #[inline]
    pub(crate) fn is_host(&self) -> bool {
        self.host == Some(self.local)
    }

    /// The host that decides for this member. With none, the members decide together.
    #[inline]
    pub(crate) fn remote_host(&self) -> Option<usize> {
        self.host.filter(|&host| self.fellows.has(host))
    }

    /// The fellows that this member exchanges statuses with.
    #[inline]
    pub(crate) fn neighbours(&self) -> Seats {
        self.remote_host().filter(|_| !self.is_seeking).map_or(self.fellows, Seats::only)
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
        let expelling = self.promise.filter(|(it, _)| it.motion.toggles.has(owner));
        expelling.map_or(last_frame, |(_, barrier)| last_frame.min(barrier - 1))
    }

    /// The newest frame that this member has of a seat that is present.
    #[inline]
    pub(crate) fn held(&self, frames: &impl Frames, seat: usize) -> u64 {
        frames.held(seat).min(self.view().occupant(seat).last_frame)
    }

    /// Whether others heed this member's reports. A host and its players make none to each other.
    #[inline]
    pub(crate) fn has_a_voice(&self) -> bool {
        !self.is_host() && (self.is_seeking || self.remote_host().is_none())
    }

    /// Whether a member played before this one joined. It may hold inputs that a new host does not.
    fn is_elder(&self, seat: usize) -> bool {
        self.view().occupant(seat).epoch < self.view().occupant(self.local).epoch
    }

    /// The last frame that may be confirmed before the epoch ends.
    #[inline]
    pub(crate) fn last_confirmable(&self) -> u64 {
        self.promise.map_or(u64::MAX, |(_, barrier)| barrier - 1)
    }

    /// Takes a status of a seat's process, and gives back the one that it replaces.
    #[inline]
    pub(crate) fn hear(&mut self, seat: usize, status: Status) -> Option<Status> {
        match &mut self.seats[seat] {
            Seat::Active(old) if status.view == self.log.view.id => {
                Some(std::mem::replace(old, status))
            }
            _ => self.hear_of_another_view(seat, status),
        }
    }

    #[cold]
    fn hear_of_another_view(&mut self, seat: usize, status: Status) -> Option<Status> {
        let is_known = self.fellows.has(seat).then(|| self.log.descends_from(status.view))?;
        if is_known == Some(false) || status.view.epoch < self.view().occupant(seat).epoch {
            self.suspect(seat, DropCause::Split);
            return None;
        }
        // Only a view that this match went through shows that the process plays in this match.
        (is_known.is_some() || self.status(seat).is_some()).then(|| {
            self.seats[seat] = Seat::Active(status);
            Status::default()
        })
    }

    /// Whether a status that another has passed on is of the seat's present process.
    pub(crate) fn is_of_occupant(&self, seat: usize, status: &Status) -> bool {
        self.fellows.has(seat)
            && status.view.epoch >= self.view().occupant(seat).epoch
            && self.log.descends_from(status.view) != Some(false)
    }

    /// Takes a fellow's word that it has made `change` to the view `before`.
    pub(crate) fn hear_change(&mut self, seat: usize, before: ViewId, change: Change) {
        if before != self.view().id {
            return;
        }
        // Its statuses are of a later view, so only this shows that it plays in this match.
        if self.seats[seat] == Seat::Joining {
            self.seats[seat] = Seat::Active(Status { view: before, ..Status::default() });
        }
        if self.remote_host().is_none_or(|host| host == seat) && !self.is_host() {
            self.decided = Some((seat, change));
        }
    }

    /// Takes a fellow's word that, in `epoch`, it plays with `side` and not with this member. Says
    /// whether that is so, and not just that it has yet to hear of this member's joining.
    pub(crate) fn hear_eviction(&mut self, seat: usize, epoch: u32, side: Seats) -> bool {
        let is_so = epoch >= self.view().occupant(self.local).epoch;
        if is_so {
            // A side of several may yet adopt a later join, so its joiner is left to them.
            let may_adopt = side.len() > 1 && !self.is_host();
            let later =
                self.fellows.filter(|it| may_adopt && self.view().occupant(it).epoch > epoch);
            self.part_from(seat, side | later);
        }
        is_so
    }

    fn part_from(&mut self, seat: usize, side: Seats) {
        if self.fellows.has(seat) && self.remote_host().is_none_or(|host| host == seat) {
            for seat in std::iter::once(seat).chain(side.iter()) {
                self.suspect(seat, DropCause::DroppedUs);
            }
        }
    }

    /// Gives up on a fellow, for good. A host's players leave that to the host.
    pub(crate) fn suspect(&mut self, seat: usize, cause: DropCause) {
        if self.remote_host().is_none_or(|host| host == seat) {
            self.part_with(seat, cause);
        }
    }

    fn part_with(&mut self, seat: usize, cause: DropCause) {
        if self.fellows.has(seat) {
            (self.fellows, self.timed_out) =
                (self.fellows.without(seat), self.timed_out.without(seat));
            let digest = self.status(seat).and_then(|status| status.digest);
            self.seats[seat] = Seat::Suspect(cause);
            self.effects.push_back(Effect::Parted { seat, cause, digest });
        }
    }

    /// Another process than the seat's last is asking to join.
    pub(crate) fn vacate(&mut self, slot: usize) {
        if self.seat(slot) == Some(&Seat::Dropped) {
            self.seats[slot] = Seat::Vacant;
        }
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

    /// Whether a joiner may be told of its seat: every earlier fellow knows of the join, or is `silent`.
    /// Otherwise the join could die with this member, and leave the joiner in a match of its own.
    pub(crate) fn may_admit(&self, seat: usize, silent: Seats) -> bool {
        let joined = |seat| self.view().occupant(seat).epoch;
        let knows = |elder| self.status(elder).is_some_and(|it| it.view.epoch >= joined(seat));
        self.fellows.has(seat)
            && (self.fellows - silent).iter().all(|it| joined(it) >= joined(seat) || knows(it))
    }

    /// Suspects those that have timed out both here and for every neighbour that is still heard.
    #[inline]
    pub(crate) fn time_out(&mut self, timed_out: Seats, cause: impl Fn(usize) -> DropCause) {
        self.timed_out = timed_out & self.fellows;
        if self.timed_out.is_empty() {
            return;
        }
        // One that has yet to play, or has a later view, cannot agree, and may be waiting for this.
        let has_a_say =
            |seat| self.status(seat).is_some_and(|it| it.view.epoch <= self.view().id.epoch);
        let heard = (self.neighbours() - timed_out).filter(|it| !self.is_host() && has_a_say(it));
        let theirs = |seat| {
            self.status(seat)
                .and_then(|it| it.report.as_deref())
                .map_or(Seats::NONE, |report| report.timed_out | report.suspected())
        };
        let unheard = heard.iter().map(theirs).fold(self.timed_out, |all, theirs| all & theirs);
        // The host goes first, as nobody else can be suspected while it decides.
        for seat in
            self.remote_host().filter(|&it| unheard.has(it)).into_iter().chain(unheard.iter())
        {
            self.suspect(seat, cause(seat));
        }
    }

    /// A fellow's status, if that is of the present view.
    #[inline]
    pub(crate) fn current_status(&self, seat: usize) -> Option<&Status> {
        self.status(seat).filter(|status| status.view == self.view().id)
    }

    #[inline]
    fn report_of(&self, seat: usize) -> Option<&Report> {
        self.current_status(seat)?.report.as_deref()
    }

    /// Records that the game wants a seat closed, or open.
    pub(crate) fn vote(&mut self, seat: usize, wants_closed: bool) {
        let is_change = wants_closed != self.view().closed.has(seat);
        self.votes = if is_change { self.votes.with(seat) } else { self.votes.without(seat) };
    }

    /// Supports a motion, along with any that this member supports already.
    pub(crate) fn back(&mut self, motion: Motion, frames: &impl Frames) {
        let before = self.promise.map(|(promise, _)| promise);
        let motion = before.map_or(motion, |it| it.motion.and(motion));
        if !motion.fits(self.view())
            || self.remote_host().is_some()
            || before.is_some_and(|it| it.motion == motion)
        {
            return;
        }
        // A joiner is told only of the joins that are decided after its own, so none may begin later.
        let joins = self.view().occupants.iter().flatten().map(|it| it.first_frame);
        let held = motion.expelled(self.view()).iter().map(|seat| frames.held(seat));
        // An absence parts a seat's processes, and stops one that has missed the drop from taking more.
        let passed = joins.chain(held).fold(self.view().last_cut + 1, u64::max);
        let barrier =
            before.map_or_else(|| frames.barrier(motion), |it| it.barrier).max(passed + 1);
        self.promise = Some((Promise { motion, barrier }, self.promise.map_or(barrier, |it| it.1)));
    }

    /// Whether [`update`](Self::update) has nothing to do.
    #[inline]
    pub(crate) fn is_settled(&self) -> bool {
        let has_report = |seat| self.status(seat).is_some_and(|status| status.report.is_some());
        let is_seeing_out = !(self.view().closed & self.view().present).is_empty();
        self.is_quiet()
            && self.decided.is_none()
            && !is_seeing_out
            && !self.fellows.iter().any(has_report)
    }

    /// Whether this member has nothing of its own to report.
    #[inline]
    pub(crate) fn is_quiet(&self) -> bool {
        (self.suspects() | self.timed_out | self.votes).is_empty() && self.promise.is_none()
    }

    pub(crate) fn report(&self) -> Report {
        let causes =
            self.suspects().iter().filter_map(|seat| Some((seat, self.seats[seat].cause()?)));
        let promise = self.promise.map(|(promise, _)| promise);
        Report {
            timed_out: self.timed_out,
            suspects: causes.collect(),
            promise,
            votes: self.votes,
            ..Report::default()
        }
    }

    /// Acts on the fellows' reports, and makes any change that they amount to.
    pub(crate) fn update(&mut self, frames: &impl Frames) {
        // `frames` is out of date from a change until its effects have been carried out.
        if let Some(change) = self.adopt_decision(frames) {
            return self.apply(change);
        }
        let heeded =
            if self.is_host() { Seats::NONE } else { self.neighbours() - self.view().closed };
        for seat in heeded.iter() {
            self.heed_report(seat, frames);
        }
        let votes = self.fellows.iter().filter_map(|seat| self.report_of(seat)).map(|it| it.votes);
        let carried =
            votes.fold(self.votes, |all, it| all | it).iter().find(|&it| self.has_carried(it));
        if let Some(seat) = carried.filter(|_| self.promise.is_none()) {
            self.back(Motion { candidate: None, toggles: Seats::only(seat) }, frames);
        }
        if let Some(change) = self.decide(frames) {
            self.apply(change);
        }
    }

    fn heed_report(&mut self, seat: usize, frames: &impl Frames) {
        let Some(report) = self.report_of(seat) else { return };
        let (suspected, mut suspects, promise) =
            (report.suspected(), report.suspects.clone(), report.promise);
        if suspected.has(self.local) {
            return self.part_from(seat, self.view().present - suspected);
        }
        suspects.sort_by_key(|&(suspect, _)| Some(suspect) != self.host);
        suspects.into_iter().for_each(|(suspect, cause)| self.suspect(suspect, cause));
        if let Some(promise) = promise {
            self.back(promise.motion, frames);
        }
    }

    /// Whether the host, or else most members, or all but the seat's own, have voted on a seat.
    fn has_carried(&self, seat: usize) -> bool {
        let has_voted = |voter| match voter == self.local {
            true => self.votes.has(seat),
            false => !self.is_host() && self.report_of(voter).is_some_and(|it| it.votes.has(seat)),
        };
        let present = self.view().present;
        let needed = if self.is_host() {
            1
        } else {
            (present.len() / 2 + 1).min(present.without(seat).len())
        };
        present.without(seat).filter(has_voted).len() >= needed.max(1)
    }

    fn decide(&self, frames: &impl Frames) -> Option<Change> {
        if self.remote_host().is_some() {
            return None;
        }
        let voters = |seats: Seats| {
            (if self.is_host() { Seats::NONE } else { seats })
                .iter()
                .map(|it| self.current_status(it))
        };
        let cut = |(seat, cause): (usize, _)| Cut {
            seat: seat as u8,
            last_frame: self.held(frames, seat),
            cause,
        };
        let cuts: Vec<Cut> = self.report().suspects.into_iter().map(cut).collect();
        if cuts.is_empty() {
            let (promise, _) = self.promise?;
            let excused = promise.motion.excused(self.view());
            return decide_motion(promise, voters(self.fellows - excused))
                .filter(|_| !excused.has(self.local));
        }
        // Once an elder has heard of this host, it takes inputs from nobody else.
        let holds_no_more = |elder| {
            let status = self
                .status(elder)
                .filter(|it| it.view.epoch >= self.view().occupant(self.local).epoch);
            let held = |cut: &Cut| status?.held_of(cut.seat.into());
            cuts.iter().all(|cut| held(cut).is_some_and(|held| held <= cut.last_frame))
        };
        let mut elders = self.fellows.iter().filter(|&seat| self.is_host() && self.is_elder(seat));
        elders
            .all(holds_no_more)
            .then(|| decide_drop(cuts.clone(), self.host, voters(self.fellows)))?
    }

    fn adopt_decision(&mut self, frames: &impl Frames) -> Option<Change> {
        let (from, change) = self.decided.take().filter(|it| self.fellows.has(it.0))?;
        match self.progress_against(&change, frames) {
            Ordering::Less => self.decided = Some((from, change)),
            Ordering::Equal => return Some(change),
            // It was not asked, and has confirmed frames that it is not in. It can only leave.
            Ordering::Greater if matches!(change, Change::Carry(it, _) if it.fits(self.view()) && it.expelled(self.view()).has(self.local)) =>
            {
                self.fellows.iter().for_each(|seat| self.part_with(seat, DropCause::DroppedUs));
                return Some(change);
            }
            Ordering::Greater => self.suspect(from, DropCause::Split),
        }
        None
    }

    /// Whether this member lacks inputs that a change needs, can carry it out, or has gone past it.
    fn progress_against(&self, change: &Change, frames: &impl Frames) -> Ordering {
        let (view, others) = (self.view(), self.view().present.without(self.local));
        match *change {
            Change::Drop(ref cuts) => {
                let against = |cut: &Cut| match usize::from(cut.seat) {
                    seat if !others.has(seat) => Ordering::Greater,
                    seat if Some(seat) == self.host => Ordering::Equal,
                    seat => self.held(frames, seat).cmp(&cut.last_frame),
                };
                let any = |ordering| cuts.iter().map(against).find(|&one| one == ordering);
                any(Ordering::Greater).or(any(Ordering::Less)).unwrap_or(Ordering::Equal)
            }
            Change::Carry(motion, frame) => {
                let held = (motion.expelled(view) & others).iter().map(|seat| frames.held(seat));
                let passed = held.fold(frames.confirmed().max(view.last_cut), u64::max);
                if frame > passed && motion.fits(view) {
                    Ordering::Equal
                } else {
                    Ordering::Greater
                }
            }
        }
    }

    fn apply(&mut self, mut change: Change) {
        self.log.apply(change.clone());
        let closed = self.view().closed;
        match &mut change {
            Change::Drop(cuts) => {
                for Cut { seat, cause, .. } in cuts {
                    let seat = usize::from(*seat);
                    self.part_with(seat, *cause);
                    *cause = self.seats[seat].cause().unwrap_or(*cause);
                    self.seats[seat] = if closed.has(seat) { Seat::Closed } else { Seat::Dropped };
                }
            }
            Change::Carry(motion, _) => {
                self.votes = self.votes - motion.toggles;
                for seat in (motion.toggles - self.view().present).iter() {
                    self.seats[seat] = if closed.has(seat) { Seat::Closed } else { Seat::Vacant };
                }
                if let Some(seat) = motion.joiner().map(|it| usize::from(it.seat)) {
                    (self.seats[seat], self.fellows) = (Seat::Joining, self.fellows.with(seat));
                }
            }
        }
        (self.promise, self.decided) = (None, None);
        self.effects.push_back(Effect::Applied(change));
    }

    #[inline]
    pub(crate) fn poll_effect(&mut self) -> Option<Effect> {
        self.effects.pop_front()
    }

    pub(crate) fn check_invariants(&self) {
        let view = self.view();
        assert!(view.present.has(self.local), "a member is not in its own view");
        for (index, seat) in self.seats.iter().enumerate().filter(|it| it.0 != self.local) {
            let is_present = seat.is_fellow() || seat.cause().is_some();
            assert_eq!(is_present, view.present.has(index), "{seat:?} is at odds with the view");
            assert_eq!(
                seat.is_fellow(),
                self.fellows.has(index),
                "{seat:?} is at odds with the fellows"
            );
            assert_eq!(*seat == Seat::Closed, (view.closed - view.present).has(index), "{seat:?}");
            if let Seat::Active(status) = seat {
                assert!(
                    status.view.epoch >= view.occupant(index).epoch,
                    "a status is from before its join"
                );
            }
        }
        assert!((self.timed_out - self.fellows).is_empty(), "one that is no fellow has timed out");
        if let Some((promise, kept)) = self.promise {
            assert!(
                promise.motion.fits(view) && (view.last_cut + 1..=promise.barrier).contains(&kept)
            );
        }
    }
}
