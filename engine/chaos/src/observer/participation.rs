//! `never-played`: a run in which a peer took no part has tested nothing of that peer.

use lagstorm_scenario::{NeverPlayed, PeerRef, Role, Scenario};

use crate::observer::expectations::Standings;
use crate::report::{Outcome, Violation};
use crate::sim::micros;

pub(crate) const NEVER_PLAYED: &str = "never-played";

const MAX_NAMED: usize = 8;

/// How far a peer's latest process has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    /// Frames that a joiner confirms to catch up are not play.
    #[default]
    Outside,
    InMatch,
    Played,
}

#[derive(Default)]
pub(super) struct Participation {
    duration_micros: u64,
    stages: Vec<Stage>,
    /// For each peer: whether a process that has since exited played.
    played_before_exit: Vec<bool>,
}

impl Participation {
    pub(super) fn new(scenario: &Scenario) -> Self {
        Self {
            duration_micros: micros(scenario.duration),
            stages: vec![Stage::Outside; scenario.peers.len()],
            played_before_exit: vec![false; scenario.peers.len()],
        }
    }

    #[inline]
    pub(super) fn note_in_match(&mut self, peer: usize) {
        if self.stages[peer] == Stage::Outside {
            self.stages[peer] = Stage::InMatch;
        }
    }

    #[inline]
    pub(super) fn note_confirmed(&mut self, peer: usize, now: u64) {
        if self.stages[peer] == Stage::InMatch && now < self.duration_micros {
            self.stages[peer] = Stage::Played;
        }
    }

    pub(super) fn note_exit(&mut self, peer: usize) {
        self.played_before_exit[peer] |= std::mem::take(&mut self.stages[peer]) == Stage::Played;
    }

    pub(super) fn violations(&self, scenario: &Scenario, end: &dyn Standings) -> Vec<Violation> {
        let NeverPlayed::Exactly(listed) = &scenario.expect.never_played else { return Vec::new() };
        let is_listed = |peer: &usize| listed.iter().any(|it| it.index == *peer);
        let unexcused = self.idle_peers(scenario, end).into_iter().filter(|it| !is_listed(it));
        let unexcused = names(unexcused.map(|peer| &*scenario.peers[peer].name)).map(|names| {
            let duration = scenario.duration;
            let message = format!(
                "{names} had confirmed no frame in a match by {duration:?}; if that is intended, \
                 say so with `expect.never_played`"
            );
            Violation::new(NEVER_PLAYED, message)
        });
        let has_played = |it: &&PeerRef| self.stages[it.index] == Stage::Played;
        let active = names(listed.iter().filter(has_played).map(|it| &*it.name)).map(|names| {
            Violation::unmet("never_played", "", format!("{names} played, but was expected not to"))
        });
        unexcused.into_iter().chain(active).collect()
    }

    /// The peers that run at `duration` and have not played, unless a refused handshake explains
    /// that. If none runs and none ever played, all count, or an empty run would pass.
    fn idle_peers(&self, scenario: &Scenario, end: &dyn Standings) -> Vec<usize> {
        let everyone = 0..scenario.peers.len();
        let players = everyone.clone().filter(|&peer| scenario.peers[peer].role != Role::Host);
        let runs = |peer: usize| {
            end.at_duration().get(peer).is_some_and(|it| {
                !it.was_frozen
                    && !matches!(
                        it.report.outcome,
                        Outcome::Crashed | Outcome::Left | Outcome::Expelled
                    )
            })
        };
        let has_played = |peer: usize| self.stages[peer] == Stage::Played;
        let has_anyone_played =
            players.clone().any(|peer| has_played(peer) || self.played_before_exit[peer]);
        let is_founder = |peer: usize| scenario.peers[peer].is_founder();
        let refused_a_founder =
            |peer: usize| end.first_refusal(peer).is_some_and(|(other, _)| is_founder(other));
        if !has_anyone_played && everyone.filter(|&it| is_founder(it)).any(refused_a_founder) {
            return Vec::new();
        }
        let are_all_judged = !has_anyone_played && !players.clone().any(runs);
        let is_judged = |peer| (are_all_judged || runs(peer)) && end.first_refusal(peer).is_none();
        players.filter(|&peer| is_judged(peer) && !has_played(peer)).collect()
    }
}

/// The first few, and how many more there are; `None` if there are none.
fn names<'a>(mut all: impl Iterator<Item = &'a str>) -> Option<String> {
    let first: Vec<&str> = all.by_ref().take(MAX_NAMED).collect();
    match all.count() {
        _ if first.is_empty() => None,
        0 => Some(first.join(", ")),
        more => Some(format!("{} and {more} more", first.join(", "))),
    }
}
