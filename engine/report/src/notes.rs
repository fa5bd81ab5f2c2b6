//! The few words that go with a scenario's figures in every view.

use std::fmt;

use lagstorm_chaos::{Outcome, PeerReport, RunReport};
use lagstorm_scenario::{Mode, Role, Situation};

use crate::digest::has_gone;
use crate::style::shortened;

const MAX_TICKET_WIDTH: usize = 34;

/// The second of each makes the first needless.
const OUTDONE: [(&str, &str); 2] = [("left waiting", "never started"), ("restart", "rejoin")];

/// What some runs can pass with, but that the figures would hide.
pub(crate) struct Notes {
    ticket: Option<String>,
    /// Each, and whether any run has it.
    all: [(&'static str, bool); 12],
}

impl Notes {
    pub(crate) fn new(first: &RunReport) -> Self {
        Self { ticket: first.known_failure.clone(), all: of_one(first) }
    }

    pub(crate) fn add(&mut self, run: &RunReport) {
        self.all.iter_mut().zip(of_one(run)).for_each(|(ours, theirs)| ours.1 |= theirs.1);
    }
}

impl fmt::Display for Notes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let has = |note| self.all.contains(&(note, true));
        let is_outdone = |note| OUTDONE.iter().any(|&(it, by)| it == note && has(by));
        let notes = self.all.iter().map(|it| it.0).filter(|&it| has(it) && !is_outdone(it));
        let ticket = self.ticket.as_ref().map(|it| shortened(it, MAX_TICKET_WIDTH));
        out.write_str(&Vec::from_iter(ticket.into_iter().chain(notes.map(String::from))).join(", "))
    }
}

fn of_one(run: &RunReport) -> [(&'static str, bool); 12] {
    let any = |is_so: fn(&PeerReport) -> bool| run.peers.iter().any(is_so);
    // A server always runs, and its clients always join.
    let is_served = run.mode() == Mode::Authority;
    let all_but_a_server = |is_so: fn(&PeerReport) -> bool| {
        run.peers.iter().all(|peer| is_served && peer.client.is_none() || is_so(peer))
    };
    // One that got in only after `duration` was waiting for all of the scenario.
    let is_waiting = |peer: &PeerReport| {
        peer.outcome == Outcome::Waiting
            || peer.outcome == Outcome::Running && peer.confirmed_frame == 0
    };
    [
        ("never started", all_but_a_server(|peer| peer.ticks == 0)),
        ("left waiting", any(is_waiting)),
        ("nobody left", all_but_a_server(has_gone)),
        ("host", !is_served && any(|peer| peer.role == Role::Host)),
        ("spectator", any(|peer| peer.role == Role::Spectator)),
        ("drop", run.has_reached(Situation::Drop)),
        ("split", run.has_reached(Situation::Split)),
        ("restart", any(|peer| peer.restarts > 0)),
        ("join", !is_served && run.has_reached(Situation::Joined)),
        ("rejoin", run.has_reached(Situation::Rejoined)),
        ("desync", !run.desyncs.is_empty()),
        ("resync", run.has_reached(Situation::Resynced)),
    ]
}
