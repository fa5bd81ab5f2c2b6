//! One process and its links. It stands in for the engine's `Role`, `Starting` and `Following`.

use std::fmt;

use super::faults::Tally;
use super::inputs::Stream;
use super::member::Member;
use super::packet::{Answer, Body, Packet, Process};
use super::{MAX_SEATS, Match};
use crate::DropCause;
use crate::membership::{Founding, Proposal, View};

/// The process that each seat's link is to.
pub(super) type Links = [Option<Process>; MAX_SEATS];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Peer {
    pub(super) process: Process,
    pub(super) links: Links,
    /// The processes that have said goodbye. Nothing more is taken from them.
    departed: Vec<Process>,
    pub(super) role: Role,
    /// It takes packets without ticking, and so sends nothing.
    pub(super) is_between_ticks: bool,
    pub(super) tally: Tally,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Starting(Box<Founder>),
    Following,
    Playing(Box<Member>),
    Expelled,
    Dead,
}

/// The engine proposes on every tick. To keep serials finite, this proposes only when its lineup has
/// changed. Where proposals are passed on, it also does when it has learned of a process, or has a
/// proposal to echo whose sender has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Founder {
    founding: Founding,
    /// Its newest proposal. `None` when another is due.
    proposal: Option<Proposal>,
    /// Whether proposals are passed on. If not, nothing is echoed, and no lesson is counted.
    has_bridge: bool,
    /// How often it has learned of a process.
    lessons: u8,
    /// The same of the others, as of the proposals that it holds, and of the last that it can echo.
    held: [u8; MAX_SEATS],
    echoed: Option<(Process, u8)>,
}

/// Serials and lessons go on from here when a follower becomes a founder again.
const COUNTS_PER_START: u8 = 50;

impl Peer {
    pub(super) fn first(config: &Match, seat: usize) -> Self {
        let process = |seat| Process { seat: seat as u8, generation: 0 };
        let mut peer = Self::new(config, process(seat), Tally::default());
        if config.has_started {
            let lineup: Vec<_> = (0..config.seats).map(|it| Some(process(it).id())).collect();
            peer.play(config, View::founding(&lineup), None);
        }
        peer.tick(config);
        peer
    }

    pub(super) fn new(config: &Match, process: Process, tally: Tally) -> Self {
        let (links, role) = ([None; MAX_SEATS], Role::Following);
        let mut peer =
            Self { process, links, departed: Vec::new(), role, is_between_ticks: false, tally };
        peer.found(config);
        peer
    }

    pub(super) fn seat(&self) -> usize {
        self.process.seat.into()
    }

    pub(super) fn member(&self) -> Option<&Member> {
        if let Role::Playing(member) = &self.role { Some(member) } else { None }
    }

    pub(super) fn is_gone(&self) -> bool {
        matches!(self.role, Role::Expelled | Role::Dead)
    }

    pub(super) fn found(&mut self, config: &Match) {
        let (place, count) = ((self.seat(), config.seats), self.tally.give_ups * COUNTS_PER_START);
        let mut founding =
            Founding::new(place, config.all_seats(), config.host, self.process.id(), count.into());
        self.links
            .iter()
            .flatten()
            .filter(|it| !self.departed.contains(it))
            .for_each(|it| founding.learn(it.seat.into(), Some(it.id())));
        let (has_bridge, held, echoed) = (config.severed.is_some(), [0; MAX_SEATS], None);
        let founder =
            Founder { founding, proposal: None, has_bridge, lessons: count, held, echoed };
        self.role = Role::Starting(Box::new(founder));
    }

    fn play(&mut self, config: &Match, view: View, streams: Option<&[Stream]>) {
        let member = Member::new(config, self.process, view, streams, &mut self.links);
        self.role = Role::Playing(Box::new(member));
    }

    pub(super) fn receive(&mut self, config: &Match, packet: &Packet) {
        let seat = usize::from(packet.from.seat);
        if self.is_gone() || self.departed.contains(&packet.from) {
            return;
        }
        if packet.to.is_none() {
            self.link(packet.from);
        } else if packet.to == Some(self.process) && self.links[seat] == Some(packet.from) {
            self.read(config, seat, &packet.body);
        }
    }

    /// The handshake's own model shows that a link moves only to a later process.
    fn link(&mut self, process: Process) {
        let seat = usize::from(process.seat);
        if self.links[seat] >= Some(process)
            || self.member().is_some_and(|it| !it.may_replace(seat))
        {
            return;
        }
        self.links[seat] = Some(process);
        match &mut self.role {
            Role::Starting(founder) => founder.learn(seat, Some(process)),
            Role::Playing(member) => member.handle_link(seat, &mut self.links),
            _ => {}
        }
    }

    pub(super) fn close_link(&mut self, seat: usize) {
        let Some(process) = self.links[seat].filter(|it| !self.departed.contains(it)) else {
            return;
        };
        self.departed.push(process);
        self.departed.sort_unstable();
        if let Role::Starting(founder) = &mut self.role {
            founder.learn(seat, None);
        }
    }

    fn read(&mut self, config: &Match, seat: usize, body: &Body) {
        let (local, admission) = (self.seat(), body.admission.as_ref());
        let admission = admission.filter(|it| it.0.seats((local, config.seats), self.process.id()));
        match &mut self.role {
            Role::Starting(founder) => {
                // A host's player does nothing with another player's proposal.
                let matters = config.host.is_none_or(|it| [seat, local].contains(&it));
                for (proposal, lessons) in body.proposals.iter().filter(|_| matters) {
                    let is_bridged = usize::from(proposal.seat) != seat;
                    founder.hear(proposal, *lessons, is_bridged, &mut self.links);
                }
                let own = founder.founding.view();
                match (body.answer, admission) {
                    (Some(Answer::Start(_)), Some((view, _))) if Some(seat) == config.host => {
                        self.play(config, view.clone(), None);
                    }
                    (Some(Answer::Start(origin)), _)
                        if own.is_some_and(|it| it.origin == origin) =>
                    {
                        let view = own.expect("it has that origin").clone();
                        self.play(config, view, None);
                    }
                    (Some(_), _) => self.role = Role::Following,
                    (None, _) => {}
                }
            }
            Role::Following => {
                if let Some((view, streams)) = admission {
                    self.play(config, view.clone(), Some(streams));
                }
            }
            Role::Playing(member) => member.read(seat, body, &mut self.links),
            Role::Expelled | Role::Dead => {}
        }
    }

    pub(super) fn tick(&mut self, config: &Match) {
        let local = self.seat();
        self.is_between_ticks = false;
        if let Role::Starting(founder) = &mut self.role {
            let Founder { founding, proposal, .. } = &mut **founder;
            let unheard = config.severed_from(local);
            proposal.take_if(|it| it.lineup != founding.clone().propose(true, unheard).lineup);
            proposal.get_or_insert_with(|| founding.propose(true, unheard));
            if let Some(view) = founding.decide().cloned() {
                self.play(config, view, None);
            }
        }
        if let Role::Playing(member) = &mut self.role {
            for process in &self.departed {
                if member.fellow(process.seat.into()) == Some(*process) {
                    member.membership.suspect(process.seat.into(), DropCause::Left);
                }
            }
            member.tick(config, &mut self.links);
            if member.is_expelled {
                (self.role, self.links) = (Role::Expelled, [None; MAX_SEATS]);
            }
        }
    }

    pub(super) fn packets(&self, config: &Match) -> Vec<(usize, Packet)> {
        let reached = config.all_seats().without(self.seat()) - config.severed_from(self.seat());
        let body = |to: Process| match &self.role {
            Role::Starting(founder) => {
                Body { proposals: founder.proposals(to.seat.into()), ..Body::default() }
            }
            Role::Playing(member) => member.body(config, to),
            _ => Body { wants_seat: true, ..Body::default() },
        };
        let mut packets = Vec::new();
        for seat in reached.iter().filter(|_| !self.is_gone()) {
            packets.push((seat, Packet { from: self.process, to: None, body: Body::default() }));
            if let Some(to) = self.links[seat].filter(|_| !self.is_between_ticks) {
                packets.push((seat, Packet { from: self.process, to: Some(to), body: body(to) }));
            }
        }
        packets
    }

    pub(super) fn check_invariants(&self) {
        match &self.role {
            Role::Starting(founder) => founder.founding.check_invariants(),
            Role::Playing(member) => member.membership.check_invariants(),
            _ => {}
        }
    }
}

impl Founder {
    fn learn(&mut self, seat: usize, process: Option<Process>) {
        self.founding.learn(seat, process.map(Process::id));
        if self.has_bridge {
            (self.proposal, self.held[seat], self.lessons) = (None, 0, self.lessons + 1);
        }
    }

    fn hear(&mut self, proposal: &Proposal, lessons: u8, is_bridged: bool, links: &mut Links) {
        let (seat, process) = (usize::from(proposal.seat), Process::of(proposal.process));
        let is_stranger = links[seat] != Some(process);
        if is_bridged && self.echoed != Some((process, lessons)) {
            (self.echoed, self.proposal) = (Some((process, lessons)), None);
        }
        if self.founding.hear(proposal.clone(), is_stranger) {
            (links[seat], self.held[seat]) = (Some(process), lessons);
            if is_stranger {
                (self.proposal, self.lessons) = (None, self.lessons + 1);
            }
        }
    }

    fn proposals(&self, to: usize) -> Vec<(Proposal, u8)> {
        let asked = self.founding.proposal_of(to).into_iter().flat_map(|it| it.unheard.iter());
        let passed_on =
            asked.filter_map(|it| Some((self.founding.proposal_of(it)?.clone(), self.held[it])));
        self.proposal.iter().map(|own| (own.clone(), self.lessons)).chain(passed_on).collect()
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let links: Vec<_> = self.links.iter().flatten().collect();
        write!(f, "{:?} linked to {links:?} ", self.process)?;
        match &self.role {
            Role::Starting(_) => f.write_str("is starting"),
            Role::Following => f.write_str("is following"),
            Role::Playing(member) => member.fmt(f),
            Role::Expelled => f.write_str("is expelled"),
            Role::Dead => f.write_str("is dead"),
        }
    }
}
