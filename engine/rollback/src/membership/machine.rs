//! One member's state: its view, its seats, and what it has promised.

use std::collections::VecDeque;

use super::{Change, Cut, Promise, Seat, View, ViewLog};
use crate::DropCause;
use crate::seats::Seats;
use crate::wire::{Digest, Report, Status};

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
    pub(super) local: usize,
    /// The roster's host, present or not.
    pub(super) host: Option<usize>,
    pub(super) log: ViewLog,
    /// The local one stays `Joining`.
    pub(super) seats: Vec<Seat>,
    /// The other seats that are `Joining` or `Active`.
    pub(super) fellows: Seats,
    /// The fellows that have been silent for the timeout. Hearing them again takes this back.
    pub(super) timed_out: Seats,
    /// The host is silent, so its players speak to each other in case it is gone.
    pub(super) is_seeking: bool,
    /// With the barrier of the epoch's first promise, which is the one that this member keeps to.
    pub(super) promise: Option<(Promise, u64)>,
    /// The seats that the game wants closed, or reopened.
    pub(super) votes: Seats,
    /// The next change, and the member that has decided it.
    pub(super) decided: Option<(usize, Change)>,
    pub(super) effects: VecDeque<Effect>,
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

    /// A fellow's status, if that is of the present view.
    #[inline]
    pub(crate) fn current_status(&self, seat: usize) -> Option<&Status> {
        self.status(seat).filter(|status| status.view == self.view().id)
    }

    #[inline]
    pub(super) fn report_of(&self, seat: usize) -> Option<&Report> {
        self.current_status(seat)?.report.as_deref()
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

    /// A host's players leave every other seat to the host.
    pub(super) fn deals_with(&self, seat: usize) -> bool {
        self.remote_host().is_none_or(|host| host == seat)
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

    pub(super) fn apply(&mut self, mut change: Change) {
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
