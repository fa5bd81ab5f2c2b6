//! Drives a `Membership` in the order that the engine's `Playing` does.

use std::fmt;

use super::Match;
use super::inputs::{Inputs, Stream};
use super::packet::{Answer, Body, Eviction, Process};
use super::peer::Links;
use crate::DropCause;
use crate::membership::{Candidate, Change, Effect, Frames, Membership, Motion, Seat, View};
use crate::seats::Seats;
use crate::wire::{Commit, Digest, RelayRequest, Status};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Member {
    process: Process,
    pub(super) membership: Membership,
    pub(super) inputs: Inputs,
    /// By seat, until it has been heard playing: the view as it joined.
    welcomes: Vec<Option<View>>,
    /// The seats whose processes are told that they are not in this match.
    evicted: Seats,
    /// The followers that have asked for their seats since the last tick.
    candidate: Option<Candidate>,
    pub(super) is_seeking: bool,
    /// Not heard for a while, though they have not timed out.
    pub(super) silent: Seats,
    pub(super) timed_out: Seats,
    pub(super) is_expelled: bool,
    /// Set if a cut was not at this member's last input from its seat.
    pub(super) has_missed_a_cut: bool,
}

impl Member {
    pub(super) fn new(
        config: &Match,
        process: Process,
        view: View,
        streams: Option<&[Stream]>,
        links: &mut Links,
    ) -> Self {
        let streams = streams.map_or(vec![Stream::new(); config.seats], <[_]>::to_vec);
        let (empty, host) = (config.all_seats(), config.host);
        let mut member = Self {
            process,
            membership: Membership::new(view, process.seat.into(), host),
            inputs: Inputs { streams, empty, host, committed: 0, played: Vec::new() },
            welcomes: vec![None; config.seats],
            evicted: Seats::NONE,
            candidate: None,
            is_seeking: false,
            silent: Seats::NONE,
            timed_out: Seats::NONE,
            is_expelled: false,
            has_missed_a_cut: false,
        };
        member.view().present.iter().for_each(|seat| member.seat(seat, links));
        member.inputs.confirm(member.view().last_cut);
        member
    }

    fn local(&self) -> usize {
        self.process.seat.into()
    }

    pub(super) fn view(&self) -> &View {
        self.membership.view()
    }

    /// The process in a seat, if it is a fellow.
    pub(super) fn fellow(&self, seat: usize) -> Option<Process> {
        let is_fellow = self.membership.fellows().has(seat);
        is_fellow.then(|| Process::of(self.view().occupant(seat).process))
    }

    fn seat(&mut self, seat: usize, links: &mut Links) {
        let occupant = *self.view().occupant(seat);
        self.inputs.seat(seat, occupant.first_frame);
        if seat != self.local() {
            links[seat] = Some(Process::of(occupant.process));
            (self.welcomes[seat], self.evicted) =
                (Some(self.view().clone()), self.evicted.without(seat));
            if Some(seat) == self.inputs.host {
                self.inputs.committed = (occupant.first_frame - 1).max(self.inputs.confirmed());
            }
        }
    }

    pub(super) fn may_replace(&self, seat: usize) -> bool {
        self.fellow(seat).is_none() || self.deals_with(seat)
    }

    /// A host's players leave every other seat to the host.
    fn deals_with(&self, seat: usize) -> bool {
        self.membership.remote_host().is_none_or(|host| host == seat)
    }

    pub(super) fn handle_link(&mut self, seat: usize, links: &mut Links) {
        self.membership.suspect(seat, DropCause::Restarted);
        self.carry_out_effects(links);
        self.evicted = self.evicted.without(seat);
    }

    pub(super) fn read(&mut self, seat: usize, body: &Body, links: &mut Links) {
        let process = links[seat].expect("the packet came by a link").id();
        if body.eviction.is_none() {
            self.hear(seat);
        }
        if body.wants_seat {
            self.membership.vacate(seat);
        }
        let candidate = Some(Candidate { seat: seat as u8, process });
        if body.wants_seat && !(self.view().present | self.view().closed).has(seat) {
            self.candidate = self.candidate.max(candidate);
        }
        if let Some(eviction) = body.eviction.filter(|_| self.view().has_seated(seat, process)) {
            let Eviction { epoch, side, is_expelled } = eviction;
            let is_obeyed = self.fellow(seat).is_some() && self.deals_with(seat);
            let is_out =
                self.view().closed.has(self.local()) || self.membership.fellows().is_empty();
            let is_since_joining = epoch >= self.view().occupant(self.local()).epoch;
            if is_expelled && is_since_joining && (is_obeyed || is_out) {
                self.is_expelled = true;
            } else {
                self.membership.hear_eviction(seat, epoch, side);
            }
        }
        match &body.status {
            Some(status) if self.fellow(seat).is_some() => self.read_status(seat, status, body),
            Some(_) => self.evicted = self.evicted.with(seat),
            None => {}
        }
        self.carry_out_effects(links);
    }

    fn hear(&mut self, seat: usize) {
        (self.silent, self.timed_out) = (self.silent.without(seat), self.timed_out.without(seat));
        self.is_seeking &= self.membership.remote_host() != Some(seat);
    }

    fn read_status(&mut self, seat: usize, status: &Status, body: &Body) {
        self.take(seat, status);
        if let Some((before, change)) = &body.change {
            self.membership.hear_change(seat, *before, change.clone());
        }
        for (owner, records) in &body.inputs {
            self.inputs.take(*owner, records, self.membership.intake(seat, *owner));
        }
        for (owner, status) in &body.passed_on {
            if self.membership.status(seat).is_some()
                && self.membership.neighbours().has(*owner)
                && self.membership.is_of_occupant(*owner, status)
            {
                self.take(*owner, status);
                self.hear(*owner);
            }
        }
    }

    fn take(&mut self, seat: usize, status: &Status) {
        if self.membership.hear(seat, status.clone()).is_some() {
            self.welcomes[seat] = None;
        }
    }

    pub(super) fn tick(&mut self, config: &Match, links: &mut Links) {
        self.carry_out_effects(links);
        if let Some(host) = self.membership.remote_host() {
            self.membership.set_seeking(self.is_seeking);
            let commit = self.membership.current_status(host).and_then(|status| status.commit);
            self.inputs.committed = self.inputs.committed.max(commit.map_or(0, |it| it.known));
        }
        let neighbours = self.membership.neighbours();
        (self.silent, self.timed_out) = (self.silent & neighbours, self.timed_out & neighbours);
        self.membership.time_out(self.timed_out, |_| DropCause::TimedOut);
        if !self.membership.is_settled() {
            let leaving = (self.view().closed & self.view().present).without(self.local());
            leaving.iter().for_each(|seat| self.see_out(seat));
            self.membership.update(&self.inputs);
            self.is_expelled |=
                self.view().closed.has(self.local()) && self.membership.fellows().is_empty();
            self.carry_out_effects(links);
        }
        self.commit();
        let candidate = self
            .candidate
            .take()
            .filter(|it| links[usize::from(it.seat)] == Some(Process::of(it.process)));
        if candidate.is_some() && self.is_last_cut_stable() {
            self.membership.back(Motion { candidate, toggles: Seats::NONE }, &self.inputs);
        }
        let (local, last_frame) = (self.local(), self.last_frame(config));
        if !self.membership.is_host() && self.inputs.held(local) < last_frame {
            self.inputs.streams[local].resize(last_frame as usize, Some(self.process));
        }
        let own = self.view().occupant(local).last_frame;
        self.inputs
            .confirm(self.known().min(self.membership.last_confirmable()).min(own).min(last_frame));
    }

    fn commit(&mut self) {
        if self.membership.is_host() {
            self.inputs.committed = Some(self.known()).filter(|&it| it < u64::MAX).unwrap_or(0);
        }
    }

    /// How far this member plays: far enough for every join and cut that it knows of.
    pub(super) fn last_frame(&self, config: &Match) -> u64 {
        let frames =
            self.view().occupants.iter().flatten().flat_map(|it| [it.first_frame, it.last_frame]);
        frames.filter(|&it| it < u64::MAX).fold(config.frames.max(self.view().last_cut), u64::max)
    }

    /// Whether a joiner's admission is waiting for a fellow's word.
    pub(super) fn has_a_joiner_waiting(&self) -> bool {
        let joiners = self
            .membership
            .fellows()
            .filter(|it| self.welcomes[it].is_some() && self.deals_with(it));
        joiners.iter().any(|it| !self.may_admit(it))
    }

    fn may_admit(&self, seat: usize) -> bool {
        self.membership.may_admit(seat, self.timed_out | self.silent)
    }

    fn known(&self) -> u64 {
        let others = self.view().present.without(self.local()).iter();
        others.map(|seat| self.inputs.held(seat)).fold(u64::MAX, u64::min)
    }

    /// A follower is fed only frames that all have confirmed, and needs those up to the last cut.
    fn is_last_cut_stable(&self) -> bool {
        let has_it = |seat| {
            let digest = self.membership.status(seat).and_then(|status| status.digest);
            let first_frame = self.view().occupant(seat).first_frame;
            digest.map_or(0, |it| it.frame).max(first_frame - 1) >= self.view().last_cut
        };
        self.inputs.confirmed() >= self.view().last_cut
            && self.membership.fellows().iter().all(has_it)
    }

    fn see_out(&mut self, seat: usize) {
        if self.inputs.held(seat) >= self.view().occupant(seat).last_frame {
            self.inputs.empty = self.inputs.empty.with(seat);
        }
        if (self.inputs.empty | self.timed_out).has(seat) {
            self.membership.suspect(seat, DropCause::Expelled);
        }
    }

    fn carry_out_effects(&mut self, links: &mut Links) {
        while let Some(effect) = self.membership.poll_effect() {
            match effect {
                Effect::Parted { seat, .. } => {
                    (self.welcomes[seat], self.evicted) = (None, self.evicted.with(seat));
                    self.timed_out = self.timed_out.without(seat);
                    self.is_seeking &= Some(seat) != self.inputs.host;
                }
                Effect::Applied(Change::Drop(cuts)) => {
                    for cut in cuts {
                        let seat = usize::from(cut.seat);
                        if Some(seat) == self.inputs.host {
                            self.inputs.committed = 0;
                        } else {
                            self.has_missed_a_cut |=
                                self.inputs.streams[seat].len() as u64 != cut.last_frame;
                        }
                        self.inputs.empty = self.inputs.empty.with(seat);
                    }
                }
                Effect::Applied(Change::Carry(motion, _)) => {
                    motion.joiner().into_iter().for_each(|it| self.seat(it.seat.into(), links));
                }
            }
        }
    }
}

/// What it sends.
impl Member {
    pub(super) fn body(&self, config: &Match, to: Process) -> Body {
        let seat = usize::from(to.seat);
        let (view, side) = (self.view(), self.membership.fellows().with(self.local()));
        let is_expelled = view.closed.has(seat) || view.has_expelled(seat, to.id());
        let eviction = Eviction { epoch: view.id.epoch, side, is_expelled };
        let mut body = Body {
            answer: self.answer(seat),
            admission: self.admission(seat),
            eviction: self.evicted.has(seat).then_some(eviction),
            ..Body::default()
        };
        if self.membership.neighbours().has(seat) {
            body.status = Some(self.status(config));
            self.add_items(config, seat, &mut body);
        }
        body
    }

    fn answer(&self, seat: usize) -> Option<Answer> {
        match self.membership.seat(seat)? {
            Seat::Closed => Some(Answer::Follow),
            _ if !self.deals_with(seat) => None,
            Seat::Suspect(_) | Seat::Active(_) => None,
            Seat::Joining if self.view().occupant(seat).epoch == 0 => {
                Some(Answer::Start(self.view().origin))
            }
            _ => Some(Answer::Follow),
        }
    }

    fn admission(&self, seat: usize) -> Option<(View, Vec<Stream>)> {
        let view = self.welcomes[seat]
            .as_ref()
            .filter(|_| self.deals_with(seat) && self.may_admit(seat))?;
        let frames = self.inputs.played.get(..view.last_cut as usize)?;
        let stream = |seat| {
            frames.iter().filter(|_| Some(seat) != self.inputs.host).map(|it| it[seat]).collect()
        };
        Some((view.clone(), (0..view.occupants.len()).map(stream).collect()))
    }

    fn status(&self, config: &Match) -> Status {
        let (membership, fellows) = (&self.membership, self.membership.fellows());
        let requested = match membership.remote_host() {
            Some(host) => fellows.without(host),
            None => {
                let unheard = config.severed_from(self.local()) | membership.report().timed_out;
                (fellows & unheard) | membership.suspects()
            }
        };
        let request = |seat| RelayRequest { seat, held: membership.held(&self.inputs, seat) };
        let digest = Digest { frame: self.inputs.confirmed(), running: 0 };
        let commit = Commit { known: self.inputs.committed, ..Commit::default() };
        let has_report = !(requested.is_empty() && membership.is_quiet());
        Status {
            frame: 0,
            // Only a joiner's source reads it.
            digest: (config.restarts > 0).then_some(digest),
            view: self.view().id,
            requests: requested.iter().map(request).collect(),
            commit: membership.is_host().then_some(commit),
            report: (membership.has_a_voice() && has_report).then(|| Box::new(membership.report())),
        }
    }

    fn add_items(&self, config: &Match, seat: usize, body: &mut Body) {
        let (membership, local) = (&self.membership, self.local());
        let (status, joined) = (membership.status(seat), |seat| self.view().occupant(seat).epoch);
        let epoch = status.map_or(joined(seat).max(joined(local)), |status| status.view.epoch);
        body.change = membership.log().change_after(epoch).cloned();
        let requested = status.map_or(Seats::NONE, Status::requested).without(local);
        let mut owners = requested.filter(|_| self.deals_with(seat));
        if membership.exchanges_inputs_with(seat) {
            owners = owners.with(local);
        }
        body.inputs = owners.iter().map(|it| (it, self.inputs.streams[it].clone())).collect();
        let bridged = config.severed_from(seat).without(local).iter();
        let statuses = bridged.filter_map(|it| Some((it, membership.status(it)?.clone())));
        body.passed_on = statuses.filter(|it| it.1.report.is_some()).collect();
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (view, report) = (self.view(), self.membership.report());
        let names = |seats: Seats| -> Vec<_> {
            seats.iter().map(|seat| Process::of(view.occupant(seat).process)).collect()
        };
        write!(
            f,
            "plays in view {} ({:04x}) of {:?}",
            view.id.epoch,
            view.id.hash >> 16,
            names(view.present)
        )?;
        let held: Vec<_> = self.inputs.streams.iter().map(Vec::len).collect();
        write!(f, ", holds {held:?}, has confirmed {}", self.inputs.confirmed())?;
        if !report.suspects.is_empty() {
            write!(f, ", suspects {:?}", names(report.suspected()))?;
        }
        report.promise.map_or(Ok(()), |it| write!(f, ", promises frame {}", it.barrier))
    }
}
