//! A founder, until the match starts or it finds one that has.

use std::time::Duration;

use lagstorm_core::{Input, Snapshot, Time};

use super::{Following, Playing, Role, lanes, search};
use crate::Event;
use crate::context::Context;
use crate::membership::{Founding, View};
use crate::peers::{EAGER_DIAL, IDLE_DIAL};
use crate::seats::Seats;
use crate::wire::{ControlMessage, Note};

/// The most proposals that one peer is passed on a tick.
const MAX_PASSED_ON: usize = 8;

pub(crate) struct Starting {
    founding: Founding,
    /// Of its first tick.
    began_at: Option<Time>,
    /// The lineup that it proposes, and since when.
    proposed: Option<(u32, Time)>,
    /// When a proposal last came from each seat, by any route.
    heard_at: Vec<Time>,
    /// The seats whose proposals have come since the last tick.
    news: Seats,
    outcome: Option<Outcome>,
}

enum Outcome {
    /// The match starts with this view, from this time.
    Start(View, Time),
    /// A match is under way.
    Follow,
}

impl Starting {
    pub(super) fn new<I, S, A: Clone + PartialEq>(cx: &Context<I, S, A>) -> Box<Self> {
        let (layout, process) = (&cx.config.layout, cx.peers.process.id());
        // A process makes at most one proposal a tick, so its serials never go back.
        let (place, serial) = ((layout.local, layout.seats), cx.ticks as u32);
        let mut founding = Founding::new(place, layout.founders, layout.host, process, serial);
        layout.remote_seats.iter().for_each(|seat| founding.learn(seat, cx.peers.process_in(seat)));
        let heard_at = vec![Time::ZERO; layout.seats];
        Box::new(Self {
            founding,
            began_at: None,
            proposed: None,
            heard_at,
            news: Seats::NONE,
            outcome: None,
        })
    }

    /// Whether nobody has passed on a slot's proposal for a while.
    pub(super) fn has_lost<I, S, A>(&self, cx: &Context<I, S, A>, slot: usize, now: Time) -> bool {
        self.heard_at.get(slot).is_none_or(|&at| now.since(at) >= cx.config.silences.stale)
    }

    pub(super) fn handle_link<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &Context<I, S, A>,
        slot: usize,
    ) {
        self.founding.learn(slot, cx.peers.process_in(slot));
    }

    pub(super) fn handle_note<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        note: Note,
        now: Time,
    ) {
        match note {
            Note::Proposal(proposal) if cx.config.layout.remote_seats.has(proposal.seat.into()) => {
                let (seat, process) = (usize::from(proposal.seat), proposal.process);
                let is_lost = cx.peers.silence(seat, now) >= cx.config.silences.stale
                    && self.has_lost(cx, seat, now);
                let has_left = cx.peers.link(seat).is_some_and(|link| link.process() == process);
                let may_replace = !has_left && (cx.peers.process_in(seat).is_none() || is_lost);
                if self.founding.hear(proposal, may_replace) {
                    cx.peers.expect(seat, process, now);
                    self.founding.learn(seat, cx.peers.process_in(seat));
                    (self.heard_at[seat], self.news) = (now, self.news.with(seat));
                }
            }
            // Its welcome is on its way.
            Note::JoinOffer(offer)
                if offer.is_to_a_founder && Some(slot) == cx.config.layout.host => {}
            Note::JoinOffer(offer) => {
                let view = self
                    .founding
                    .view()
                    .filter(|view| offer.is_to_a_founder && view.origin == offer.origin);
                self.outcome.get_or_insert(
                    view.map_or(Outcome::Follow, |view| Outcome::Start(view.clone(), now)),
                );
            }
            Note::SeatClosed => _ = self.outcome.get_or_insert(Outcome::Follow),
            _ => {}
        }
    }

    pub(super) fn update<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) -> Option<Role<I>> {
        self.began_at.get_or_insert(now);
        let (seats, host) = (cx.config.layout.seats, cx.config.layout.host);
        for slot in cx.peers.slots() {
            while let Some(message) = lanes::read(cx, slot) {
                if let ControlMessage::Welcome(view) = message
                    && Some(slot) == host
                    && view.id.epoch == 0
                    && view.seats((cx.local(), seats), cx.peers.process.id())
                {
                    self.outcome = Some(Outcome::Start(view, now));
                }
            }
        }
        let lineup = self
            .founding
            .view()
            .map(|view| view.origin)
            .filter(|_| self.has_asked_open_seats(cx, now));
        self.proposed.take_if(|(proposed, _)| Some(*proposed) != lineup);
        self.proposed = self.proposed.or(lineup.map(|lineup| (lineup, now)));
        if self.outcome.is_none() {
            self.outcome = self.decide(cx, now);
        }
        match self.outcome.take_if(|it| !matches!(it, Outcome::Start(_, at) if now < *at))? {
            Outcome::Start(view, _) => {
                cx.simulation.timeline.plan_start();
                cx.events.push_back(Event::Started);
                Some(Role::Playing(Playing::new(cx, view, now)))
            }
            Outcome::Follow => Some(Role::Following(Following::new(cx))),
        }
    }

    /// An open seat has a while to say that it is playing on in a match of earlier founders. One that
    /// has answered may still be waiting for this process's predecessor to fall silent.
    fn has_asked_open_seats<I, S, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
        now: Time,
    ) -> bool {
        let (layout, stale) = (&cx.config.layout, cx.config.silences.stale);
        (layout.remote_seats - layout.founders).iter().all(|seat| {
            let connection = &cx.peers.connections[seat];
            let is_undecided = connection.established().is_some_and(|link| !link.is_mutual());
            let wait = if is_undecided {
                (stale + EAGER_DIAL + cx.peers.round_trip(seat)) * 2
            } else {
                stale
            };
            self.age(now) >= wait || connection.address().is_none()
        })
    }

    fn age(&self, now: Time) -> Duration {
        now.since(self.began_at.unwrap_or(now))
    }

    /// The last to be ready waits for its news to reach the others, so that all start together.
    fn decide<I, S, A: Clone + PartialEq>(
        &self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) -> Option<Outcome> {
        let ((_, since), view) = self.proposed.zip(self.founding.decide())?;
        let others = view.present.without(cx.local());
        let crossing =
            others.iter().map(|seat| cx.peers.round_trip(seat) / 2).max().unwrap_or_default();
        if cx.config.layout.host.is_none() {
            // Until it starts it may yet propose another lineup, so it decides no sooner.
            return (now >= since + crossing).then(|| Outcome::Start(view.clone(), now));
        }
        for seat in others.iter() {
            cx.peers.send_control(seat, &ControlMessage::Welcome(view.clone()));
            // Everyone would stall for a player that waited for a resend.
            cx.peers.link_mut(seat).into_iter().for_each(|link| link.lanes.control.make_urgent());
        }
        Some(Outcome::Start(view.clone(), now + crossing))
    }

    pub(super) fn send_round<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        search::dial(
            cx,
            |cx, host| self.age(now).min(cx.peers.silence(host, now)),
            now,
            EAGER_DIAL,
        );
        let (layout, silences) = (&cx.config.layout, cx.config.silences);
        // A founder is left a while to shake hands before others are asked for its word.
        let is_asking =
            layout.host.is_none_or(|it| it == layout.local) && self.age(now) >= silences.stale;
        let patience = if layout.host.is_some() { silences.stale } else { silences.bridge };
        let is_unheard = |seat: usize| cx.peers.connections[seat].is_in_doubt(now, patience);
        let unheard =
            layout.founders.without(layout.local).filter(|seat| is_asking && is_unheard(seat));
        let own = Note::Proposal(self.founding.propose(self.proposed.is_some(), unheard));
        let news = std::mem::take(&mut self.news).filter(|_| layout.host.is_none());
        // A founder that the host cannot reach may be playing on, in a match that this one can join.
        let hosts_word = layout.host.and_then(|host| self.founding.proposal_of(host));
        for seat in hosts_word.map_or(Seats::NONE, |it| it.unheard & layout.remote_seats).iter() {
            cx.peers.dial_if_in_doubt(seat, now, silences.stale, IDLE_DIAL);
        }
        for seat in layout.remote_seats.iter() {
            if !cx.peers.is_due(seat, now, silences.longest_gap) {
                continue;
            }
            cx.peers.send_note(seat, now, &own);
            let asked = self.founding.proposal_of(seat).map_or(Seats::NONE, |it| it.unheard & news);
            let by_turns = asked.iter().cycle().skip(cx.ticks as usize % asked.len().max(1));
            for proposal in by_turns
                .take(asked.len().min(MAX_PASSED_ON))
                .filter_map(|it| self.founding.proposal_of(it))
            {
                cx.peers.send_note(seat, now, &Note::Proposal(proposal.clone()));
            }
        }
    }

    pub(super) fn check_invariants<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
    ) {
        self.founding.check_invariants();
        for seat in self
            .founding
            .view()
            .into_iter()
            .flat_map(|view| view.present.without(cx.local()).iter())
        {
            let known = self.founding.view().map(|view| view.occupant(seat).process);
            assert_eq!(known, cx.peers.process_in(seat), "a founder is not its link's process");
        }
        assert!(
            cx.simulation.streams.iter().all(|it| it.held() == 0),
            "inputs were taken before the start"
        );
    }
}
