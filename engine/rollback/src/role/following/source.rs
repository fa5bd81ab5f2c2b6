//! Finding a member to get the match from, and what has come from the one that was chosen.

use std::time::Duration;

use lagstorm_core::Time;

use crate::context::Config;
use crate::input::Record;
use crate::membership::{View, ViewId};
use crate::settings::Silences;
use crate::wire::{FeedHeader, JoinOffer, Transfer};

/// After the first offer, the other members have this long to make theirs.
const OFFER_WAIT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Search {
    /// `None` until the first tick.
    since: Option<Time>,
    offers: Vec<(usize, JoinOffer)>,
    first_offer_at: Time,
    /// Whether the game has been told of each.
    is_seat_closed: bool,
    has_given_up: bool,
}

impl Search {
    pub(super) fn since(now: Time) -> Self {
        Self { since: Some(now), ..Self::default() }
    }

    pub(super) fn began_at(&mut self, now: Time) -> Time {
        *self.since.get_or_insert(now)
    }

    /// Whether it has gone that long with no offer.
    pub(super) fn has_lasted(&self, duration: Duration, now: Time) -> bool {
        self.offers.is_empty() && self.since.is_some_and(|since| now.since(since) >= duration)
    }

    pub(super) fn add(&mut self, seat: usize, offer: JoinOffer, now: Time) {
        if self.offers.is_empty() {
            self.first_offer_at = now;
        }
        self.forget(seat);
        self.offers.push((seat, offer));
    }

    pub(super) fn forget(&mut self, seat: usize) {
        self.offers.retain(|(other, _)| *other != seat);
    }

    /// The match is there, so the search begins anew. Says whether this is news.
    pub(super) fn hear_of_closed_seat(&mut self, now: Time) -> bool {
        self.since = Some(now);
        !std::mem::replace(&mut self.is_seat_closed, true)
    }

    /// Says whether this is the first time.
    pub(super) fn give_up(&mut self) -> bool {
        !std::mem::replace(&mut self.has_given_up, true)
    }

    /// The host, or else the largest match. Spectators spread over the members.
    pub(super) fn choose(&self, config: &Config, now: Time) -> Option<(usize, JoinOffer)> {
        let (seats, local, host) = (config.layout.seats, config.layout.local, config.layout.host);
        let &best = self.offers.iter().max_by_key(|&&(seat, offer)| {
            (Some(seat) == host, offer.members, (seat + seats - local % seats) % seats)
        })?;
        let is_last = Some(best.0) == host || self.offers.len() >= config.layout.remote_seats.len();
        (is_last || now.since(self.first_offer_at) >= OFFER_WAIT).then_some(best)
    }
}

/// A state to follow from, with each seat's record in its frame.
pub(super) struct Start {
    /// `None` once it has been put to the game.
    pub(super) state: Option<Transfer>,
    pub(super) view: ViewId,
    pub(super) records: Vec<Record>,
}

pub(super) struct Source {
    pub(super) seat: usize,
    /// Only answers to this request count.
    pub(super) request: u64,
    heard_at: Time,
    pub(super) header: Option<FeedHeader>,
    pub(super) start: Option<Start>,
    /// The view that gives this peer its seat.
    pub(super) admission: Option<View>,
}

impl Source {
    pub(super) fn new(seat: usize, request: u64, now: Time) -> Self {
        Self { seat, request, heard_at: now, header: None, start: None, admission: None }
    }

    /// Gives the view of the sections that follow the header, if they are wanted.
    pub(super) fn hear(
        &mut self,
        header: FeedHeader,
        is_newest: bool,
        now: Time,
    ) -> Option<ViewId> {
        self.heard_at = now;
        (header.request == self.request).then_some(())?;
        if is_newest {
            let digest = header.digest.or(self.header.and_then(|old| old.digest));
            self.header = Some(FeedHeader { digest, ..header });
        }
        header.view
    }

    pub(super) fn is_lost(&self, now: Time, silences: Silences, round_trip: Duration) -> bool {
        // A new source would have to send a state from its beginning.
        let awaits_state = self.header.is_some_and(|header| header.view.is_none());
        let least = if awaits_state { silences.timeout } else { Duration::ZERO };
        now.since(self.heard_at) >= least.max(silences.stale + round_trip)
    }
}
