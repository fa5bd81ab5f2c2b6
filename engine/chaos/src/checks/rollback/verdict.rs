//! From what the referee saw to the run's report.

use lagstorm_rollback::Dump;
use lagstorm_scenario::{ExpectedDesync, Scenario};

use super::Referee;
use crate::observer::expectations::{AtDuration, Standings};
use crate::report::wording::describe;
use crate::report::{
    DesyncReport, DropReport, JoinReport, LinkReport, Outcome, PeerReport, ResyncReport, Run,
    RunReport, Violation, cause,
};

fn desync_violation(desync: &DesyncReport, dump: Option<&Dump>) -> Violation {
    let detail = dump.map_or(String::new(), |dump| {
        let [here, there] = dump.peers.each_ref().map(|peer| format!("on {}", peer.name));
        describe(&dump.diff, &here, &there)
    });
    let who = match &desync.peers[..] {
        [first, others @ ..] if others.len() > 3 => format!("{first} and {} others", others.len()),
        few => few.join(", "),
    };
    let message = format!("{who} went wrong at frame {}{detail}", desync.frame);
    let cause = cause::of_fields(desync.fields.iter().map(String::as_str));
    Violation { kind: "desync".to_owned(), message, cause }
}

fn excuses_a_desync(scenario: &Scenario) -> bool {
    match scenario.expect.desync {
        ExpectedDesync::Allowed => scenario.corrupts_a_state(),
        expected => expected == ExpectedDesync::Yes,
    }
}

impl Referee {
    pub(crate) fn verdict(mut self, scenario: &Scenario, seed: u64, links: Vec<LinkReport>) -> Run {
        let (desyncs, dumps): (Vec<_>, Vec<_>) = self.take_desyncs().into_iter().unzip();
        let mut violations = Vec::new();
        if let Some(first) = desyncs.first().filter(|_| !excuses_a_desync(scenario)) {
            violations.push(desync_violation(first, dumps[0].first()));
        }
        let found = std::mem::take(&mut self.record.violations).into_iter();
        let unexplained = found.filter(|(peer, violation)| {
            violation.kind != "wrong-state" || !self.is_explained(*peer, scenario, &desyncs)
        });
        violations.extend(unexplained.map(|(_, violation)| violation));

        let peers = (0..self.peers.len()).map(|peer| self.peer_report(peer)).collect();
        let blank = self.record.blank_report(scenario, seed);
        let report = RunReport { violations, desyncs, peers, links, ..blank };
        Run { dumps, ..std::mem::take(&mut self.record).close(scenario, report, &self) }
    }

    /// Whether a peer's leaving its reference is the same finding as a desync that was raised.
    ///
    /// A nondeterministic game differs from its reference as well as between peers. But a reference
    /// follows `corrupt_state`, so a desync expected of that excuses nothing.
    fn is_explained(&self, peer: usize, scenario: &Scenario, desyncs: &[DesyncReport]) -> bool {
        let Some(first) = desyncs.first() else { return false };
        if excuses_a_desync(scenario) {
            !scenario.corrupts_a_state()
        } else {
            self.left_reference_at.get(&peer).is_some_and(|&frame| frame >= first.frame)
        }
    }

    /// The figures of all of a peer's processes so far.
    pub(super) fn figures(&self, peer: usize, now_micros: u64) -> PeerReport {
        let mut report = PeerReport::new(&self.peers[peer]);
        for life in self.lives_of[peer].iter().map(|&life| &self.lives[life]) {
            life.progress.add_to(&mut report, now_micros);
            for (&awaited, ticks) in &life.progress.waits {
                *report.waited_for.entry(self.name(awaited).to_owned()).or_default() += ticks;
            }
            report.add_node(life.stats);
            report.restarts += u64::from(life.is_restart);
            report.outcome = life.outcome;
        }
        report
    }

    fn peer_report(&self, peer: usize) -> PeerReport {
        let at_duration = self.at_duration.get(peer).map(|it| it.report.clone());
        let mut report = at_duration.unwrap_or_else(|| self.figures(peer, 0));
        let name = |peer: usize| self.name(peer).to_owned();
        for life in self.lives_of[peer].iter().map(|&life| &self.lives[life]) {
            for (other, seat) in life.seats.iter().enumerate() {
                // What a hung process does once it is woken is checked, but is no part of the match.
                let cuts = seat.cuts().take(life.cuts_when_hung(other));
                let drops = cuts.map(|last_frame| DropReport { peer: name(other), last_frame });
                report.drops.extend(drops);
                let joins = seat.changes.iter().filter(|change| change.is_present);
                let joins =
                    joins.map(|join| JoinReport { peer: name(other), first_frame: join.from });
                report.joins.extend(joins);
            }
            let resyncs = life.resyncs.iter();
            report
                .resyncs
                .extend(resyncs.map(|&(from, frame)| ResyncReport { from: name(from), frame }));
            report.outcome =
                if life.hung_with_cuts.is_some() { Outcome::Hung } else { life.outcome };
        }
        report.drops.sort_by_key(|drop| drop.last_frame);
        report.joins.sort_by_key(|join| join.first_frame);
        let is_dropped = |other: &String| report.drops.iter().any(|drop| drop.peer == *other);
        report.dropped = (0..self.peers.len()).map(name).filter(is_dropped).collect();
        if self
            .latest_life(peer)
            .is_some_and(|it| self.lives[it].is_running() && !self.has_begun(it))
        {
            report.outcome = Outcome::Waiting;
        }
        if let Some((frame, checksum)) =
            self.finals.get(&peer).filter(|_| report.outcome != Outcome::Hung)
        {
            (report.final_frame, report.final_checksum) = (*frame, Some(checksum.to_string()));
        }
        report
    }
}

impl Standings for Referee {
    fn was_dropped(&self, peer: usize, _: bool) -> bool {
        self.lives
            .iter()
            .any(|by| by.seats[peer].cuts().take(by.cuts_when_hung(peer)).next().is_some())
    }

    fn first_refusal(&self, peer: usize) -> Option<(usize, &str)> {
        let mut lives = self.lives_of[peer].iter();
        let (&other, reason) =
            lives.find_map(|&life| self.lives[life].refusals.first_key_value())?;
        Some((other, reason))
    }

    fn share_a_match(&self, [first, other]: [usize; 2]) -> bool {
        self.matches_at_duration[first].contains(&other)
    }

    fn at_duration(&self) -> &[AtDuration] {
        &self.at_duration
    }
}
