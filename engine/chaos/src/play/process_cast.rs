//! The processes of netcode that the harness knows nothing of. It holds them to what they say of themselves.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_scenario::{ExpectedDesync, Scenario};

use crate::game::calls::{self, Call};
use crate::game::factory::game_seed;
use crate::observer::expectations::{AtDuration, Standings};
use crate::observer::record::Record;
use crate::play::run::{self, Watchers};
use crate::report::{DesyncReport, Outcome, PeerReport, Run, RunReport};
use crate::sim::{Birth, Cast, Health, Machine, Notice, Process, ProcessError, Statement, Turn};

/// A checksum is compared with those of this many of the newest frames.
const FRAMES_KEPT: usize = 1 << 16;

/// Added to twice the longest `disconnect_timeout`, for the processes to finish what they have begun.
const GRACE: Duration = Duration::from_secs(30);

/// What a [`Process`] starts from.
#[non_exhaustive]
pub struct ProcessSetup<'a> {
    /// The scenario. In authority mode its last peer is the server.
    pub scenario: &'a Scenario,
    /// This machine's position among the scenario's peers.
    pub peer: usize,
    /// How many processes this machine has had before.
    pub restarts: usize,
    /// The same for every process of the run.
    pub game_seed: u64,
    /// For the process's own randomness; different in every process.
    pub seed: u64,
    address_of: &'a dyn Fn(usize) -> SocketAddr,
}

impl ProcessSetup<'_> {
    /// The address that a peer has now, as this machine would reach it.
    ///
    /// # Panics
    /// If the scenario has no such peer.
    pub fn address_of(&self, peer: usize) -> SocketAddr {
        assert!(peer < self.scenario.peers.len(), "the scenario has no peer {peer}");
        (self.address_of)(peer)
    }
}

pub(crate) type StartProcess =
    dyn Fn(&ProcessSetup) -> Result<Box<dyn Process>, ProcessError> + Send + Sync;

struct ProcessCast<'a> {
    scenario: &'a Scenario,
    seed: u64,
    start: &'a StartProcess,
    processes: Vec<Option<Box<dyn Process>>>,
    statements: Vec<Statement>,
    /// The first checksum of each frame, and whose it was.
    checksums: BTreeMap<u64, (u64, usize)>,
    desync: Option<DesyncReport>,
    record: Record,
    reports: Vec<PeerReport>,
    at_duration: Vec<AtDuration>,
    /// The peer whose code is running, to name in a panic.
    awake: usize,
}

pub(crate) fn play(
    (start, marks): (&StartProcess, &[String]),
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
) -> Run {
    let mut cast = ProcessCast {
        scenario,
        seed,
        start,
        processes: scenario.peers.iter().map(|_| None).collect(),
        statements: Vec::new(),
        checksums: BTreeMap::new(),
        desync: None,
        record: Record::new(scenario, marks),
        reports: scenario.peers.iter().map(PeerReport::new).collect(),
        at_duration: Vec::new(),
        awake: 0,
    };
    let played = run::simulate(scenario, seed, watchers, &mut |play| play(&mut cast));
    let mut record = std::mem::take(&mut cast.record);
    record.note_traffic(&played.fingerprint);
    if let Some(abort) = played.abort {
        record.abort(cast.awake, cast.reports[cast.awake].confirmed_frame, abort);
    }
    let violations = std::mem::take(&mut record.violations).into_iter().map(|it| it.1).collect();
    let (peers, desyncs) = (cast.reports.clone(), Vec::from_iter(cast.desync.take()));
    let dumps = vec![Vec::new(); desyncs.len()];
    let report = RunReport {
        violations,
        desyncs,
        peers,
        links: played.links,
        ..record.blank_report(scenario, seed)
    };
    Run { dumps, ..record.close(scenario, report, &cast) }
}

impl ProcessCast<'_> {
    fn call<T>(&mut self, turn: Turn, call: impl FnOnce(&mut dyn Process, &mut Machine) -> T) -> T {
        self.awake = turn.peer;
        let process =
            self.processes[turn.peer].as_mut().expect("only a process that has started has a turn");
        let mut statements = std::mem::take(&mut self.statements);
        let machine = &mut turn.endpoint.machine(turn.local_now, &mut statements);
        let result = calls::make(Call::Wake, || call(&mut **process, machine));
        statements.drain(..).for_each(|it| self.judge(turn.peer, it, turn.now_micros));
        self.statements = statements;
        result
    }

    fn judge(&mut self, peer: usize, statement: Statement, now_micros: u64) {
        match statement {
            Statement::Confirmed { frame, checksum } => {
                let report = &mut self.reports[peer];
                if !self.record.is_overtime {
                    let is_first = std::mem::replace(&mut report.outcome, Outcome::Running)
                        != Outcome::Running;
                    let frames =
                        if is_first { 1 } else { frame.saturating_sub(report.confirmed_frame) };
                    report.confirmed_frame =
                        if is_first { frame } else { report.confirmed_frame + frames };
                    self.record.observer.note_played(peer, now_micros, frames);
                    self.record.reach_if(true, lagstorm_scenario::Situation::Started);
                }
                checksum.into_iter().for_each(|checksum| self.compare(peer, frame, checksum));
            }
            Statement::Broken(rule) => {
                let what = format!("broke the rule: {rule}");
                self.record.violate_because(peer, "invariant", rule.into(), what);
            }
            Statement::Reached(mark) => self.record.reach_mark_if(true, &mark),
        }
    }

    fn compare(&mut self, peer: usize, frame: u64, checksum: u64) {
        self.record.fingerprint.add([peer as u64, frame, checksum], &[]);
        let (first, other) = *self.checksums.entry(frame).or_insert((checksum, peer));
        if self.checksums.len() > FRAMES_KEPT {
            self.checksums.pop_first();
        }
        if first != checksum && self.desync.is_none() {
            let peers = [other, peer].map(|it| self.reports[it].name.clone()).into();
            self.desync = Some(DesyncReport { frame, peers, fields: Vec::new(), dump: None });
            self.record.reach_if(true, lagstorm_scenario::Situation::Desync);
            if self.scenario.expect.desync != ExpectedDesync::Yes {
                let what = format!(
                    "had another checksum than {} for frame {frame}",
                    self.reports[other].name
                );
                self.record.violate(peer, "desync", what);
            }
        }
    }
}

impl Cast for ProcessCast<'_> {
    fn take(&mut self, notice: Notice) {
        if let Notice::Overflowed(peer) = notice {
            self.reports[peer].overflowed_packets += 1;
        }
        self.record.take(notice);
    }

    fn start(&mut self, Turn { peer, .. }: Turn, birth: Birth) -> Result<(), ProcessError> {
        let Birth { restarts, node_seed: seed, address_of, .. } = birth;
        let (scenario, game_seed) = (self.scenario, game_seed(self.seed));
        let report = &mut self.reports[peer];
        (self.awake, report.restarts, report.outcome) = (peer, restarts as u64, Outcome::Waiting);
        let setup = ProcessSetup { scenario, peer, restarts, game_seed, seed, address_of };
        self.processes[peer] = Some(calls::make(Call::Create, || (self.start)(&setup))?);
        Ok(())
    }

    fn wake(&mut self, turn: Turn, _: bool) -> Result<Time, ProcessError> {
        self.call(turn, |process, machine| process.wake(machine))
    }

    fn say_goodbye(&mut self, turn: Turn) {
        self.call(turn, |process, machine| process.leave(machine));
    }

    fn stop(&mut self, peer: usize, has_said_goodbye: bool, now_micros: u64) {
        (self.awake, self.processes[peer]) = (peer, None);
        self.reports[peer].outcome = Outcome::of_exit(has_said_goodbye);
        self.record.observer.note_exit(peer, now_micros);
    }

    fn finish(&mut self, _: Turn) {}

    fn handle_event(&mut self, _: usize, _: bool) -> Result<(), ProcessError> {
        Ok(())
    }

    fn end_statistics(&mut self, _: u64, frozen: &[bool]) {
        let standing = |(report, &was_frozen): (&PeerReport, _)| AtDuration {
            report: report.clone(),
            was_frozen,
        };
        self.at_duration = self.reports.iter().zip(frozen).map(standing).collect();
        for (peer, process) in self.processes.iter_mut().enumerate() {
            self.awake = peer;
            process.iter_mut().for_each(|it| calls::make(Call::Wake, || it.wind_down()));
        }
    }

    fn check_health(&mut self, _: &Health) {}

    fn audit(&mut self, _: u64, overtime: Option<Duration>) -> bool {
        let Some(overtime) = overtime else { return false };
        let mut processes = self.processes.iter().enumerate();
        let waiting = processes.find_map(|(peer, it)| {
            Some((peer, calls::make(Call::Wake, || it.as_ref()?.awaited())?))
        });
        let Some((peer, awaited)) = waiting else { return true };
        let timeouts = self.scenario.peers.iter().map(|it| it.session.disconnect_timeout);
        let limit = timeouts.max().unwrap_or_default() * 2
            + GRACE
            + Duration::from_secs(self.record.stragglers.as_secs());
        if overtime >= limit {
            let what = format!("still waited for {awaited}, {limit:?} after every fault had ended");
            self.record.violate(peer, "stuck", what);
        }
        overtime >= limit
    }
}

/// A scenario that asks who was dropped, or who is in a match, is refused as it is read.
impl Standings for ProcessCast<'_> {
    fn was_dropped(&self, _: usize, _: bool) -> bool {
        false
    }

    fn first_refusal(&self, _: usize) -> Option<(usize, &str)> {
        None
    }

    fn share_a_match(&self, _: [usize; 2]) -> bool {
        false
    }

    fn at_duration(&self) -> &[AtDuration] {
        &self.at_duration
    }
}
