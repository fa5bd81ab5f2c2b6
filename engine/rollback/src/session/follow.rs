//! Following a match from outside it: as a spectator, or as a joiner on the way to a seat.

use std::time::Duration;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;
use lagstorm_core::{Frame, Input, Snapshot, Time};

use super::play::MAX_STEPS;
use super::serve::SPARE_FRAMES;
use super::{Phase, Session};
use crate::Event;
use crate::input::{Intake, Record};
use crate::membership::{Lineage, Roll, View};
use crate::seats::Seats;
use crate::wire::{FeedHeader, Follow, Item, MAX_FRAME, Reader, Transfer, Want};

/// After the first offer, the other members have this long to make theirs.
const OFFER_WAIT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Following {
    request: u64,
    source: Option<Source>,
    seeking_since: Time,
    offers: Vec<Offer>,
    first_offer_at: Time,
    /// Which match its frames are from, and how far through its changes.
    origin: Option<u64>,
    lineage: Lineage,
    is_lost: bool,
    pub(super) has_started: bool,
    pub(super) is_buffering: bool,
    admission: Option<Roll>,
    /// Who is in the frame that a spectator has reached.
    pub(super) present: Seats,
}

/// A member that would be the source.
pub(super) struct Offer {
    pub(super) seat: usize,
    pub(super) members: u8,
    pub(super) origin: Option<u64>,
}

struct Source {
    seat: usize,
    heard_at: Time,
    /// Its newest answer to the present request.
    header: Option<FeedHeader>,
}

impl Following {
    pub(super) fn source_seat(&self) -> Option<usize> {
        self.source.as_ref().map(|source| source.seat)
    }

    /// The source's newest word, while it is sending frames.
    pub(super) fn feed(&self) -> Option<FeedHeader> {
        self.source.as_ref()?.header.filter(|header| header.lineage.is_some())
    }

    pub(super) fn forget_source(&mut self) {
        (self.source, self.admission) = (None, None);
        self.offers.clear();
    }

    pub(super) fn has_had_no_source_for(&self, duration: Duration, now: Time) -> bool {
        self.source.is_none() && self.offers.is_empty() && now.since(self.seeking_since) >= duration
    }

    fn is_current(&self, seat: usize, request: u64) -> bool {
        self.source_seat() == Some(seat) && request == self.request
    }
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn begin_following(&mut self, now: Time) {
        self.reset_match(Seats::NONE);
        (self.phase, self.following.seeking_since) = (Phase::Following, now);
    }

    /// Starts again as a new process, because this one was dropped before it had played.
    pub(super) fn reincarnate(&mut self, now: Time) {
        self.credentials.reincarnate();
        self.following.forget_source();
        self.following.seeking_since = now;
        for remote in &mut self.remotes {
            remote.door.reset();
            remote.restart_mail(None);
        }
    }

    pub(super) fn handle_offer(&mut self, offer: Offer, now: Time) {
        let following = &mut self.following;
        if self.phase == Phase::Following && following.source.is_none() {
            if following.offers.is_empty() {
                following.first_offer_at = now;
            }
            following.offers.retain(|other| other.seat != offer.seat);
            following.offers.push(offer);
        }
    }

    /// The match that this peer was told of or was following has ended, or is out of reach.
    fn handle_no_match(&mut self, now: Time) {
        if self.following.has_started {
            if !std::mem::replace(&mut self.following.is_lost, true) {
                self.events.push_back(Event::MatchLost);
            }
        } else if self.layout.founders.has(self.layout.local) {
            self.following = Following { request: self.following.request, ..Following::default() };
            self.begin_founding();
            self.grace_ends_at = now;
        }
    }

    pub(super) fn lose_source(&mut self, seat: usize, now: Time) {
        self.following.offers.retain(|offer| offer.seat != seat);
        if self.following.source_seat() == Some(seat) {
            self.stop_watching(seat, now, "stopped answering before it sent its state");
            self.following.forget_source();
            self.following.seeking_since = now;
        }
    }

    pub(super) fn handle_feed(
        &mut self,
        seat: usize,
        now: Time,
        payload: &Payload,
    ) -> Result<(), Malformed> {
        let mut at = Reader::new(payload.bytes, self.format);
        let header = FeedHeader::read(&mut at)?;
        let following = &mut self.following;
        let Some(source) = following.source.as_mut().filter(|source| source.seat == seat) else {
            return Ok(());
        };
        source.heard_at = now;
        if header.request != following.request {
            return Ok(());
        }
        if payload.behind == 0 {
            let digest = header.digest.or(source.header.and_then(|old| old.digest));
            source.header = Some(FeedHeader { digest, ..header });
        }
        let Some(lineage) = header.lineage else { return Ok(()) };
        if lineage.epoch > following.lineage.epoch {
            following.lineage = lineage;
        }
        let intake = Intake { through: self.timeline.input_limit(), takes_absences: true };
        while let Some(item) = Item::read(&mut at)? {
            let Item::Section { seat, after } = item else { return Err(Malformed) };
            self.read_section(seat, after, intake, &mut at)?;
        }
        Ok(())
    }

    /// Takes a state to follow from.
    pub(super) fn handle_start(
        &mut self,
        (seat, request): (usize, u64),
        state: Transfer,
        lineage: Lineage,
        records: Vec<Record>,
        now: Time,
    ) {
        if !self.following.is_current(seat, request) || records.len() != self.streams.len() {
            return;
        }
        let peer = self.layout.ids[seat];
        let adoption = state.open(peer).and_then(|adoption| {
            let is_sound = self.streams.iter().zip(&records).all(|(s, record)| s.can_hold(record));
            is_sound.then_some(adoption).ok_or("its inputs cannot be read".to_owned())
        });
        let adoption = match adoption {
            Ok(adoption) => adoption,
            Err(reason) => return self.events.push_back(Event::StateRefused { peer, reason }),
        };
        self.stop_watching(seat, now, "sent a new state instead");
        for (stream, record) in self.streams.iter_mut().zip(records) {
            stream.restart(adoption.frame, record, &mut self.timeline.players);
        }
        let is_first_frame = adoption.frame == 0;
        self.timeline.jump_to(adoption);
        self.cancel_resync();
        self.following.lineage = lineage;
        self.follow_afresh(seat, now);
        let present = self.layout.all_seats.filter(|seat| self.streams[seat].is_present());
        self.begin_frames(if is_first_frame { self.layout.founders } else { present });
    }

    fn follow_afresh(&mut self, seat: usize, now: Time) {
        self.following.forget_source();
        self.following.request += 1;
        self.following.source = Some(Source { seat, heard_at: now, header: None });
    }

    fn begin_frames(&mut self, present: Seats) {
        if !std::mem::replace(&mut self.following.has_started, true) {
            self.following.present = self.layout.host.map_or(present, |host| present.with(host));
            self.following.is_buffering = true;
            self.events.push_back(Event::Started);
        }
    }

    pub(super) fn handle_admission(&mut self, seat: usize, request: u64, roll: Roll) {
        let is_sound = roll.tenures.len() == self.layout.seats
            && (roll.present - self.layout.all_seats).is_empty()
            && roll.present.has(self.layout.local)
            && roll.tenures.iter().all(|tenure| (1..=MAX_FRAME).contains(&tenure.first_frame));
        if is_sound && self.following.is_current(seat, request) {
            self.following.admission = Some(roll);
        }
    }

    pub(super) fn update_following(&mut self, now: Time) {
        if !self.following.has_started && self.following.feed().is_some() {
            self.timeline.plan_start();
            self.begin_frames(self.layout.founders);
        }
        match &self.following.source {
            None if self
                .following
                .has_had_no_source_for(self.silences.timeout + self.silences.stale * 2, now) =>
            {
                return self.handle_no_match(now);
            }
            None => self.choose_source(now),
            Some(source) => {
                // A new source would have to send a state from its beginning.
                let awaits_state = source.header.is_some_and(|header| header.lineage.is_none());
                let mut patience = self.silences.stale + self.round_trip(source.seat);
                if awaits_state {
                    patience = patience.max(self.silences.timeout);
                }
                if now.since(source.heard_at) >= patience {
                    self.lose_source(source.seat, now);
                }
            }
        }
        let (held, has_started) = (self.followed(), self.following.has_started);
        if let Some(roll) = self.following.admission.take_if(|r| has_started && held >= r.last_cut)
        {
            self.take_seat(roll, now);
        } else {
            self.discard_inputs(self.timeline.confirmed().saturating_sub(SPARE_FRAMES));
        }
    }

    /// The host, or else the largest match. Spectators spread over the members.
    fn choose_source(&mut self, now: Time) {
        let (seats, local) = (self.layout.seats, self.layout.local);
        let best = self.following.offers.iter().max_by_key(|&&Offer { seat, members, .. }| {
            (Some(seat) == self.layout.host, members, (seat + seats - local % seats) % seats)
        });
        let Some(&Offer { seat, origin, .. }) = best else { return };
        let is_last = self.following.offers.len() >= self.layout.neighbours.len();
        if is_last || now.since(self.following.first_offer_at) >= OFFER_WAIT {
            let following = &mut self.following;
            let has_frames = following.has_started || self.streams.iter().any(|it| it.held() > 0);
            if has_frames && (origin.is_none() || origin != following.origin) {
                following.lineage = Lineage::FOREIGN;
            }
            (following.origin, following.is_lost) = (origin, false);
            self.follow_afresh(seat, now);
            self.events.push_back(Event::Following { peer: self.layout.ids[seat] });
        }
    }

    fn take_seat(&mut self, roll: Roll, now: Time) {
        self.following.forget_source();
        for (seat, tenure) in roll.tenures.iter().enumerate() {
            if roll.present.has(seat) {
                self.seat_member(seat, tenure.incarnation, tenure.first_frame, now);
            } else {
                self.set_absent_through(seat, u64::MAX);
            }
        }
        let first_frame = Frame::new(roll.tenures[self.layout.local].first_frame);
        self.events.push_back(Event::Joined { peer: self.local_peer(), first_frame });
        (self.view, self.phase) = (View::from(roll), Phase::Playing);
    }

    /// The newest frame that the feed has given every input of.
    pub(super) fn followed(&self) -> u64 {
        self.streams.iter().map(|stream| stream.known()).min().unwrap_or(0)
    }

    pub(super) fn follow_request(&mut self) -> Follow {
        let mut wants = std::mem::take(&mut self.spare_wants);
        wants.clear();
        let seats =
            self.streams.iter().enumerate().filter(|(_, stream)| !stream.players.is_empty());
        wants.extend(seats.map(|(seat, stream)| Want { seat, held: stream.held() }));
        let is_caught_up = |feed: FeedHeader| feed.stable <= self.timeline.current() + MAX_STEPS;
        Follow {
            request: self.following.request,
            lineage: self.following.lineage,
            digest: self.timeline.history.digest().filter(|_| self.is_spectator()),
            wants_seat: !self.is_spectator() && self.following.feed().is_some_and(is_caught_up),
            wants,
        }
    }
}
