//! Following a match from outside it: as a spectator, or as a joiner on the way to a seat.

mod source;
mod spectator;

use std::time::Duration;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;
use lagstorm_core::{Frame, Input, Snapshot, Time};
use source::{Search, Source, Start};
use spectator::Spectator;

use super::starting::Starting;
use super::{Playing, Role, lanes, search};
use crate::context::Context;
use crate::desync::{Jury, Resync, Watches};
use crate::input::Record;
use crate::membership::{View, ViewId};
use crate::peers::{EAGER_DIAL, IDLE_DIAL};
use crate::seats::Seats;
use crate::simulation::{MAX_STEPS, SPARE_FRAMES};
use crate::wire::{
    self, ControlMessage, FeedHeader, Follow, Item, Note, Reader, RelayRequest, Transfer, Writer,
};
use crate::{Event, OnDesync, Tick};

const JOIN_REQUEST_INTERVAL: Duration = Duration::from_millis(100);

/// How far its game has got.
enum Stage {
    Waiting,
    /// The game has been asked to save its first state.
    Saving,
    Saved,
    Started,
}

pub(crate) struct Following<I> {
    stage: Stage,
    /// A founder's, so that it can found another match if this one is lost.
    first_state: Option<Transfer>,
    source: Option<Source>,
    search: Search,
    /// Which match its frames are from, and how far through its changes.
    origin: Option<u32>,
    view: ViewId,
    next_join_request: Time,
    spectator: Spectator,
    watches: Watches<I>,
    resync: Resync,
}

impl<I: Input> Following<I> {
    pub(super) fn new<S, A: Clone + PartialEq>(cx: &Context<I, S, A>) -> Box<Self> {
        Box::new(Self {
            stage: Stage::Waiting,
            first_state: None,
            source: None,
            search: Search::default(),
            origin: None,
            view: ViewId::FOREIGN,
            next_join_request: Time::ZERO,
            spectator: Spectator::default(),
            watches: Watches::new(cx.peers.slots().len()),
            resync: Resync::default(),
        })
    }

    pub(crate) fn source(&self) -> Option<usize> {
        self.source.as_ref().map(|source| source.seat)
    }

    /// Who is in the frame that a spectator has reached.
    pub(crate) fn watched(&self) -> Seats {
        self.spectator.present
    }

    /// The source's newest word, while it is sending frames.
    fn feed(&self) -> Option<FeedHeader> {
        self.source.as_ref()?.header.filter(|header| header.view.is_some())
    }

    pub(super) fn handle_note<S, A>(
        &mut self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        note: &Note,
        now: Time,
    ) {
        match *note {
            Note::JoinOffer(offer) if self.source.is_none() => self.search.add(seat, offer, now),
            Note::SeatClosed if self.search.hear_of_closed_seat(now) => {
                cx.events.push_back(Event::SeatClosed)
            }
            _ => {}
        }
    }

    pub(super) fn lose_source<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        now: Time,
    ) {
        self.search.forget(seat);
        if self.source.take_if(|source| source.seat == seat).is_some() {
            self.watches.end(cx, seat, "stopped answering before it sent its state");
            self.search = Search::since(now);
        }
    }

    pub(super) fn handle_feed<S: Snapshot, A>(
        &mut self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        payload: &Payload,
        now: Time,
    ) -> Result<(), Malformed> {
        let reader = || Reader::new(payload.bytes, cx.config.format);
        let Some(source) =
            self.source.as_mut().filter(|it| it.seat == seat && !Follow::is(reader()))
        else {
            return Ok(());
        };
        let mut at = reader();
        let header = FeedHeader::read(&mut at)?;
        let Some(view) = source.hear(header, payload.behind == 0, now) else { return Ok(()) };
        if view.epoch > self.view.epoch {
            self.view = view;
        }
        let intake = cx.simulation.intake(u64::MAX, true);
        while let Some(item) = Item::read(&mut at)? {
            let Item::Section { seat, after } = item else { return Err(Malformed) };
            cx.simulation.read_section((seat, after), intake, &mut at)?;
        }
        Ok(())
    }

    fn read_lanes<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        now: Time,
    ) {
        while let Some(message) = lanes::read(cx, slot) {
            let source = self.source.as_mut().filter(|source| source.seat == slot);
            let place = (cx.local(), cx.config.layout.seats);
            match (message, source) {
                (ControlMessage::Evidence(evidence), _) => {
                    self.watches.handle_evidence(cx, slot, evidence, now)
                }
                (ControlMessage::Resync { request, state }, _) => {
                    self.resync.handle_state(slot, request, state, cx.ticks)
                }
                (ControlMessage::Start { request, state, view, records }, Some(source))
                    if source.request == request =>
                {
                    source.start = Some(Start { state: Some(state), view, records });
                }
                (ControlMessage::Admission { request, view }, Some(source))
                    if source.request == request && view.seats(place, cx.peers.process.id()) =>
                {
                    source.admission = Some(view);
                }
                _ => {}
            }
        }
    }

    pub(super) fn update<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) -> Option<Role<I>> {
        self.resync.begin_tick(cx, &mut self.watches);
        let mut needed_from = cx.simulation.timeline.confirmed_save();
        if let Some((seat, feed)) = self.source().zip(self.feed()).filter(|_| cx.is_spectator()) {
            needed_from = needed_from.min(self.watches.compare(cx, seat, feed.digest, now));
        }
        cx.simulation.timeline.history.release_before(needed_from);
        cx.peers.slots().for_each(|slot| self.read_lanes(cx, slot, now));
        self.begin_frames(cx, now);
        let silences = cx.config.silences;
        match &self.source {
            Some(source) if source.is_lost(now, silences, cx.peers.round_trip(source.seat)) => {
                self.lose_source(cx, source.seat, now);
            }
            Some(_) => {}
            None if self.search.has_lasted(silences.timeout + silences.stale * 2, now) => {
                return self.give_up(cx);
            }
            None => self.choose_source(cx, now),
        }
        let held = followed(cx);
        let admission = self.source.as_mut().filter(|_| matches!(self.stage, Stage::Started));
        let (local, current) = (cx.local(), cx.simulation.timeline.current());
        let is_due =
            |view: &mut View| held >= view.last_cut && current < view.occupant(local).first_frame;
        let Some(view) = admission.and_then(|it| it.admission.take_if(is_due)) else {
            cx.simulation
                .discard_inputs(cx.simulation.timeline.confirmed().saturating_sub(SPARE_FRAMES));
            return None;
        };
        // A host does not wait for a joiner, so others may have joined since.
        let mut joined: Vec<_> = view.present.iter().map(|it| (view.occupant(it), it)).collect();
        joined.retain(|&(it, seat)| seat == local || it.epoch > view.occupant(local).epoch);
        joined.sort_by_key(|(occupant, _)| occupant.epoch);
        for (occupant, seat) in joined {
            let (peer, first_frame) = (cx.id(seat), Frame::new(occupant.first_frame));
            cx.events.push_back(Event::Joined { peer, first_frame });
        }
        Some(Role::Playing(Playing::new(cx, view, now)))
    }

    /// Has the game save its first state, and then start from that or from one that it has accepted.
    fn begin_frames<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let (has_feed, accepted) = (self.feed().is_some(), cx.simulation.timeline.take_accepted());
        if matches!(self.stage, Stage::Saving) {
            let is_founder = cx.config.layout.founders.has(cx.local());
            (self.stage, self.first_state) =
                (Stage::Saved, is_founder.then(|| cx.simulation.newest_transfer()).flatten());
        }
        let Some(source) = &mut self.source else { return };
        let (seat, peer) = (source.seat, cx.id(source.seat));
        if matches!(self.stage, Stage::Waiting) {
            if has_feed || source.start.is_some() {
                cx.simulation.timeline.plan_start();
                cx.simulation.timeline.plan_tick(0, 0);
                self.stage = Stage::Saving;
            }
            return;
        }
        match (source.start.take(), accepted) {
            (None, _) if has_feed => self.start(cx, cx.config.layout.founders),
            (None, _) => {}
            (Some(Start { state: Some(state), view, records }), _) => {
                let streams = &cx.simulation.streams;
                let is_sound = records.len() == streams.len()
                    && streams.iter().zip(&records).all(|(it, record)| it.can_hold(record));
                match state.open(peer).and_then(|it| {
                    is_sound.then_some(it).ok_or("its inputs cannot be read".to_owned())
                }) {
                    Ok(adoption) => {
                        cx.simulation.timeline.offer(adoption, false);
                        source.start = Some(Start { state: None, view, records });
                    }
                    Err(reason) => cx.events.push_back(Event::StateRefused { peer, reason }),
                }
            }
            (Some(_), None) => cx
                .events
                .push_back(Event::StateRefused { peer, reason: "the game vetoed it".to_owned() }),
            (Some(Start { view, records, .. }), Some(adoption)) => {
                self.watches.end(cx, seat, "sent a new state instead");
                let (is_first_frame, layout) = (adoption.frame == 0, &cx.config.layout);
                let present = if is_first_frame {
                    layout.founders
                } else {
                    layout.all_seats.filter(|it| records[it].is_present)
                };
                cx.simulation.jump_to(adoption, records);
                (self.view, self.resync) = (view, Resync::default());
                self.source = Some(Source::new(seat, cx.next_request(), now));
                self.start(cx, present);
            }
        }
    }

    fn start<S, A>(&mut self, cx: &mut Context<I, S, A>, present: Seats) {
        if !matches!(std::mem::replace(&mut self.stage, Stage::Started), Stage::Started) {
            let present = cx.config.layout.host.map_or(present, |host| present.with(host));
            self.spectator =
                Spectator::starting_with(if cx.is_spectator() { present } else { Seats::NONE });
            cx.events.push_back(Event::Started);
        }
    }

    fn choose_source<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let Some((seat, offer)) = self.search.choose(&cx.config, now) else { return };
        let has_frames = matches!(self.stage, Stage::Started)
            || cx.simulation.streams.iter().any(|it| it.held() > 0);
        if !has_frames {
            self.view = ViewId { epoch: 0, hash: offer.origin };
        } else if self.origin != Some(offer.origin) {
            self.view = ViewId::FOREIGN;
        }
        (self.origin, self.search) = (Some(offer.origin), Search::default());
        self.source = Some(Source::new(seat, cx.next_request(), now));
        cx.events.push_back(Event::Following { peer: cx.id(seat) });
    }

    /// The match that this peer was told of or was following has ended, or is out of reach.
    fn give_up<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
    ) -> Option<Role<I>> {
        if matches!(self.stage, Stage::Started) {
            if self.search.give_up() {
                cx.events.push_back(Event::MatchLost);
            }
            let adoption = self.first_state.take()?.open(cx.id(cx.local())).ok()?;
            cx.simulation.jump_to(adoption, vec![Record::default(); cx.config.layout.seats]);
        }
        cx.config.layout.founders.has(cx.local()).then(|| {
            cx.simulation.forget_inputs();
            Role::Starting(Starting::new(cx))
        })
    }

    /// Plays frames that need no guesses: a joiner's at full speed, a spectator's at its delay.
    pub(super) fn play_along<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) -> Tick {
        if !matches!(self.stage, Stage::Started) {
            return Tick::Connecting;
        }
        let (current, known) = (cx.simulation.timeline.current(), followed(cx));
        let is_over =
            self.source.is_none() && self.search.has_lasted(cx.config.silences.timeout, now);
        let steps = match cx.is_spectator() {
            true => self.spectator.play(cx, known - current, is_over),
            false => (known - current).min(MAX_STEPS),
        };
        cx.simulation.timeline.plan_tick(steps, known);
        // The game is asked about one state at a time.
        let has_start = self.source.as_ref().is_some_and(|source| source.start.is_some());
        if cx.config.settings.on_desync == OnDesync::Resync && !has_start {
            let jury = Jury::DefersTo(self.source().into_iter().collect());
            self.resync.end_tick(cx, &mut self.watches, jury);
        }
        match steps {
            0 if cx.is_spectator() && current > 0 => Tick::Stalled,
            0 => Tick::Connecting,
            _ => Tick::Advanced,
        }
    }

    pub(super) fn send_round<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let (is_watching, source) = (cx.is_spectator() && self.source.is_some(), self.source());
        // A host that is heard and offers nothing may itself be in no match.
        let searched = source.is_none().then(|| now.since(self.search.began_at(now)));
        let waited = |cx: &Context<I, S, A>, host| searched.unwrap_or(cx.peers.silence(host, now));
        search::dial(cx, waited, now, if is_watching { IDLE_DIAL } else { EAGER_DIAL });
        // Any member may soon count a joiner as one, or become a spectator's source.
        if now >= self.next_join_request {
            let wait =
                if is_watching { cx.config.silences.stale / 3 } else { JOIN_REQUEST_INTERVAL };
            self.next_join_request = now + wait;
            for seat in cx.config.layout.remote_seats.iter().filter(|&seat| Some(seat) != source) {
                cx.peers.send_note(seat, now, &Note::JoinRequest);
            }
        }
        let Some(source) = self
            .source
            .as_ref()
            .filter(|it| cx.peers.is_due(it.seat, now, cx.config.silences.longest_gap))
        else {
            return;
        };
        let mut requests = std::mem::take(&mut cx.spare_requests);
        let seats =
            cx.simulation.streams.iter().enumerate().filter(|(_, it)| !it.players.is_empty());
        requests.clear();
        requests.extend(seats.map(|(seat, stream)| RelayRequest { seat, held: stream.held() }));
        let timeline = &cx.simulation.timeline;
        let is_caught_up = |feed: FeedHeader| feed.stable <= timeline.current() + MAX_STEPS;
        let follow = Follow {
            request: source.request,
            view: self.view,
            digest: timeline
                .history
                .digest()
                .filter(|_| cx.is_spectator() && matches!(self.stage, Stage::Started)),
            wants_seat: !cx.is_spectator() && self.feed().is_some_and(is_caught_up),
            requests,
        };
        cx.bits.clear();
        follow.write(&mut Writer {
            bits: &mut cx.bits,
            format: cx.config.format,
            anchor: follow.held(),
        });
        cx.peers.send_bits(source.seat, wire::FEED_CHANNEL, now, &cx.bits);
        cx.spare_requests = follow.requests;
    }

    pub(super) fn stop_watching<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        reason: &str,
    ) {
        cx.peers.slots().for_each(|slot| self.watches.end(cx, slot, reason));
    }

    pub(super) fn buffered_bytes(&self) -> usize {
        self.watches.buffered_bytes()
    }

    pub(super) fn check_invariants<S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
    ) {
        assert!(self.source().is_none_or(|seat| cx.peers.is_linked(seat)), "a source has no link");
        assert!(
            cx.simulation.timeline.current() <= followed(cx),
            "a follower has guessed an input"
        );
    }
}

/// The newest frame that the feed has given every input of.
fn followed<I: Input, S, A>(cx: &Context<I, S, A>) -> u64 {
    cx.simulation.streams.iter().map(|stream| stream.known()).min().unwrap_or(0)
}
