//! Decides view 0: which process is in each founder's seat.
//!
//! Each founder proposes the processes that it knows, and starts when all of them have proposed the
//! same. It learns of a seat's processes only in the order that they lived. So of two different
//! lineups that are both decided, no founder of the earlier one is still alive to play it.
//!
//! A host's players do not know each other, so they repeat the host's lineup. An earlier proposal
//! would not do: its sender may since have been let into the match of the host's predecessor.

use lagstorm_core::connection::ProcessId;
use serde::{Deserialize, Serialize};

use super::View;
use crate::seats::Seats;

/// What a founder says until it starts. Others pass it on to those who do not hear it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) seat: u8,
    pub(crate) process: ProcessId,
    /// Orders a process's proposals, and is the challenge that an echo answers.
    pub(crate) serial: u32,
    /// The hash of the view that it is ready to start with.
    pub(crate) lineup: Option<u32>,
    /// The founders that it does not hear directly.
    pub(crate) unheard: Seats,
    /// The last proposal that it was passed from each of those seats.
    echoes: Vec<Echo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Echo {
    seat: u8,
    process: u32,
    serial: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Founder {
    process: Option<ProcessId>,
    /// Whoever echoes a later serial than this has outlived `process`.
    known_since: u32,
    proposal: Option<Proposal>,
    echo: Option<Echo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Founding {
    local: usize,
    process: ProcessId,
    founders: Seats,
    /// `None` for the host itself, and in a mesh.
    remote_host: Option<usize>,
    /// By seat.
    known: Vec<Founder>,
    serial: u32,
    /// With every founder's process, once all are known.
    view: Option<View>,
}

impl Founding {
    /// Its proposals' serials begin after `serial`.
    pub(crate) fn new(
        (local, seats): (usize, usize),
        founders: Seats,
        host: Option<usize>,
        process: ProcessId,
        serial: u32,
    ) -> Self {
        let known = vec![Founder { known_since: serial, ..Founder::default() }; seats];
        let remote_host = host.filter(|&host| host != local);
        let mut founding =
            Self { local, process, founders, remote_host, known, serial, view: None };
        founding.learn(local, Some(process));
        founding
    }

    /// Takes the news that a seat's process is now this one, or has said goodbye.
    pub(crate) fn learn(&mut self, seat: usize, process: Option<ProcessId>) {
        if !self.founders.has(seat) || self.known[seat].process == process {
            return;
        }
        let echo = self.known[seat].echo;
        self.known[seat] = Founder { process, known_since: self.serial, proposal: None, echo };
        let lineup: Vec<_> = self.known.iter().map(|founder| founder.process).collect();
        let is_whole = self.founders.iter().all(|seat| lineup[seat].is_some());
        self.view = is_whole.then(|| View::founding(&lineup));
    }

    /// Takes a proposal by any route, and says whether it is news. One from an unknown process gives
    /// that process the seat, if it shows that it is the later and `may_replace` allows it.
    pub(crate) fn hear(&mut self, proposal: Proposal, may_replace: bool) -> bool {
        let (seat, process, serial) = (proposal.seat.into(), proposal.process, proposal.serial);
        if !self.founders.without(self.local).has(seat) {
            return false;
        }
        let (ours, founder) =
            ((self.local as u8, self.process.short() as u32), &mut self.known[seat]);
        let echo = Echo { seat: proposal.seat, process: process.short() as u32, serial };
        founder.echo.take_if(|old| old.process != echo.process || old.serial < serial);
        founder.echo.get_or_insert(echo);
        let is_fresh = |it: &Echo| (it.seat, it.process) == ours && it.serial > founder.known_since;
        if may_replace && proposal.echoes.iter().any(is_fresh) {
            self.learn(seat, Some(process));
        }
        let founder = &mut self.known[seat];
        let is_news = founder.process == Some(process)
            && founder.proposal.as_ref().is_none_or(|old| old.serial < serial);
        if is_news {
            founder.proposal = Some(proposal);
        }
        is_news
    }

    /// The next proposal. Until `is_ready` it names no lineup of its own.
    pub(crate) fn propose(&mut self, is_ready: bool, unheard: Seats) -> Proposal {
        self.serial = self.serial.saturating_add(1);
        Proposal {
            seat: self.local as u8,
            process: self.process,
            serial: self.serial,
            lineup: match self.remote_host {
                Some(host) => self.proposal_of(host).and_then(|it| it.lineup),
                None => self.view().filter(|_| is_ready).map(|view| view.origin),
            },
            unheard,
            echoes: unheard.iter().filter_map(|seat| self.known[seat].echo).collect(),
        }
    }

    /// The view that this founder would start with.
    pub(crate) fn view(&self) -> Option<&View> {
        self.view.as_ref()
    }

    pub(crate) fn proposal_of(&self, seat: usize) -> Option<&Proposal> {
        self.known.get(seat)?.proposal.as_ref()
    }

    /// The view, if every other founder has proposed it. A host's players leave this to the host.
    pub(crate) fn decide(&self) -> Option<&View> {
        let view = self.view().filter(|_| self.remote_host.is_none())?;
        let agrees = |it: &Proposal| it.lineup == Some(view.origin);
        let mut others = self.founders.without(self.local).iter();
        others.all(|seat| self.proposal_of(seat).is_some_and(agrees)).then_some(view)
    }

    pub(crate) fn check_invariants(&self) {
        for (seat, founder) in self.known.iter().enumerate() {
            assert!(
                self.founders.has(seat) || founder.process.is_none(),
                "an open seat has a founder"
            );
            let proposer = founder.proposal.as_ref().map(|proposal| proposal.process);
            assert!(
                proposer.is_none() || proposer == founder.process,
                "another process's proposal"
            );
            let seated = self.view().map(|view| view.occupants[seat].map(|it| it.process));
            assert!(seated.is_none_or(|it| it == founder.process), "the view is out of date");
        }
    }
}
