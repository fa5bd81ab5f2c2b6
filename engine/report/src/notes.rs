//! The few words that go with a scenario's figures in every view.

use lagstorm_chaos::{Outcome, PeerReport, RunReport};
use lagstorm_scenario::{Mode, Role, Situation};

use crate::digest::has_gone;
use crate::style::shortened;

const MAX_TICKET_WIDTH: usize = 34;

/// What a run can pass with, but that the figures would hide.
pub(crate) fn notes(runs: &[RunReport]) -> String {
    let peers = || runs.iter().flat_map(|run| &run.peers);
    let reached = |situation| runs.iter().any(|run| run.has_reached(situation));
    // A server always runs, and its clients always join.
    let is_served = runs.iter().any(|run| run.mode() == Mode::Authority);
    let all_but_a_server = |is_so: fn(&PeerReport) -> bool| {
        let is_server = |peer: &PeerReport| is_served && peer.client.is_none();
        runs.iter().any(|run| run.peers.iter().all(|peer| is_server(peer) || is_so(peer)))
    };
    let never_started = all_but_a_server(|peer| peer.ticks == 0);
    // One that got in only after `duration` was waiting for all of the scenario.
    let is_waiting = |peer: &PeerReport| {
        peer.outcome == Outcome::Waiting
            || peer.outcome == Outcome::Running && peer.confirmed_frame == 0
    };
    let notes = [
        ("never started", never_started),
        ("left waiting", !never_started && peers().any(is_waiting)),
        ("nobody left", all_but_a_server(has_gone)),
        ("host", !is_served && peers().any(|peer| peer.role == Role::Host)),
        ("spectator", peers().any(|peer| peer.role == Role::Spectator)),
        ("drop", reached(Situation::Drop)),
        ("split", reached(Situation::Split)),
        ("restart", !reached(Situation::Rejoined) && peers().any(|peer| peer.restarts > 0)),
        ("join", !is_served && reached(Situation::Joined)),
        ("rejoin", reached(Situation::Rejoined)),
        ("desync", runs.iter().any(|run| !run.desyncs.is_empty())),
        ("resync", reached(Situation::Resynced)),
    ];
    let ticket = runs.first().and_then(|run| run.known_failure.as_deref());
    let notes = notes.iter().filter(|(_, is_so)| *is_so).map(|(note, _)| *note);
    ticket
        .into_iter()
        .chain(notes)
        .map(|note| shortened(note, MAX_TICKET_WIDTH))
        .collect::<Vec<_>>()
        .join(", ")
}
