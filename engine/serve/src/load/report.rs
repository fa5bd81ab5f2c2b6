//! What a load test found.

use std::io;
use std::net::SocketAddr;

use serde::Serialize;

use super::crowd::Tally;
use super::scrape::Scrape;
use super::{Plan, Transport};

const MEMORY: &str = "process_resident_memory_bytes";
const UNTIDY: &str =
    "the server kept rooms or tasks after the clients left, unless others have joined it";

/// A whole load test.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether every step kept its budget and its clients, and nothing was left on the server.
    pub passed: bool,
    /// Why not.
    pub failure: Option<String>,
    /// The clients of the step that broke the budget.
    pub broke_at: Option<usize>,
    /// Where the server listens.
    pub server: SocketAddr,
    /// Its ticks in a second.
    pub tick_rate: u32,
    /// Clients in each room.
    pub per_room: usize,
    /// How they connected.
    pub transport: Transport,
    /// The round trip that they added.
    pub ping_ms: f64,
    /// Each ramp.
    pub rounds: Vec<Round>,
}

/// One ramp from no clients, and their leaving.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Round {
    /// Each step, while it held.
    pub steps: Vec<Span>,
    /// From the first client until the last step's end, so with the ticks during which they joined.
    pub whole: Option<Span>,
    /// `None` if the server no longer answered, or the test was interrupted.
    pub left: Option<Leftovers>,
}

/// The server and its clients between two moments. Rates are for each client and second.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Span {
    /// At its end.
    pub clients: usize,
    /// On the server, at its end.
    pub rooms: usize,
    /// In all rooms.
    pub ticks: u64,
    /// From when a tick was due until its snapshots were sent.
    pub tick_ms: Percentiles,
    /// The mean of the part that was not waiting.
    pub mean_work_ms: f64,
    /// Of datagrams, without the headers of IP, UDP, TCP or WebSocket.
    pub bytes_down: f64,
    /// Likewise, to the server.
    pub bytes_up: f64,
    /// The datagrams of snapshots that a client decoded.
    pub snapshots: f64,
    /// The shots that the server judged in the shooter's past.
    pub rewinds: f64,
    /// The share of players' ticks for which no input had come.
    pub late_inputs: f64,
    /// The share of the clients' own wakings that were a tick late, for want of a processor.
    pub late_clients: f64,
    /// The processors that the server kept busy; only on Linux.
    pub cores: Option<f64>,
    /// The server's resident memory at its end; only on Linux.
    pub memory_bytes: Option<u64>,
    /// What went wrong, if anything did.
    pub broke: Option<String>,
}

/// Each is the bound of a histogram's bucket, so the true value is at most that. Beyond the last
/// bucket it is infinite, and `null` in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub struct Percentiles {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

/// What the server has after a round, beyond what it had before.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Leftovers {
    /// Rooms.
    pub rooms: usize,
    /// Clients.
    pub clients: usize,
    /// Tasks.
    pub tasks: usize,
    /// All of its resident memory, which an allocator may keep for next time.
    pub memory_bytes: Option<u64>,
}

fn growth(first: &Scrape, last: &Scrape, name: &str) -> Option<f64> {
    Some(last.get(name)? - first.get(name)?)
}

/// Equal bounds must compare equal, whatever the text between did to them.
fn milliseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e3
}

impl Percentiles {
    fn between(first: &Scrape, last: &Scrape) -> Self {
        let buckets = || last.ticks().zip(first.ticks()).map(|(new, old)| (new.0, new.1 - old.1));
        let all = buckets().last().map_or(0.0, |bucket| bucket.1);
        let [p50, p90, p99, max] = [50.0, 90.0, 99.0, 100.0].map(|percent| {
            let bucket =
                buckets().find(|&(_, within)| within > 0.0 && within * 100.0 >= all * percent);
            bucket.map_or(f64::INFINITY, |(bound, _)| milliseconds(bound))
        });
        Self { p50, p90, p99, max }
    }
}

impl Span {
    pub(super) fn between(
        (first, before): &(Scrape, Tally),
        (last, tally): &(Scrape, Tally),
    ) -> Self {
        let grown = |name| growth(first, last, &format!("lagstorm_{name}")).unwrap_or_default();
        let (seconds, budget) = ((last.at - first.at).as_secs_f64(), last.budget().as_secs_f64());
        let client_seconds = seconds * (before.clients + tally.clients) as f64 / 2.0;
        let (ticks, tick_ms) = (grown("tick_seconds_count"), Percentiles::between(first, last));
        let (clients, updates) = (tally.clients, (tally.updates - before.updates).max(1));
        let broke = if let Some(why) = &tally.first_failure {
            Some(format!("{} of them had no seat, or lost it: {why}", tally.failed.max(1)))
        } else if tick_ms.p99 > milliseconds(budget) {
            Some(format!("over 1% of ticks took longer than {:.1} ms", budget * 1e3))
        } else {
            (tally.joined < clients).then(|| format!("only {} could join", tally.joined))
        };
        Self {
            clients,
            rooms: last.get("lagstorm_rooms").unwrap_or_default() as usize,
            ticks: ticks as u64,
            tick_ms,
            mean_work_ms: grown("tick_work_seconds_total") * 1e3 / ticks.max(1.0),
            bytes_down: grown("sent_bytes_total") / client_seconds,
            bytes_up: grown("received_bytes_total") / client_seconds,
            snapshots: (tally.snapshots - before.snapshots) as f64 / client_seconds,
            rewinds: grown("rewinds_total") / client_seconds,
            late_inputs: grown("late_inputs_total") * budget / client_seconds,
            late_clients: (tally.late_updates - before.late_updates) as f64 / updates as f64,
            cores: growth(first, last, "process_cpu_seconds_total").map(|it| it / seconds),
            memory_bytes: last.get(MEMORY).map(|bytes| bytes as u64),
            broke,
        }
    }
}

impl Leftovers {
    pub(super) fn between(before: &Scrape, after: &Scrape) -> Self {
        let [rooms, clients, tasks] = ["lagstorm_rooms", "lagstorm_clients", "lagstorm_tasks"]
            .map(|name| growth(before, after, name).unwrap_or_default() as usize);
        Self { rooms, clients, tasks, memory_bytes: after.get(MEMORY).map(|bytes| bytes as u64) }
    }

    /// Whether the server is as it was.
    pub fn is_nothing(&self) -> bool {
        [self.rooms, self.clients, self.tasks] == [0; 3]
    }
}

impl Report {
    pub(super) fn new(plan: &Plan, per_room: usize, tick_rate: u32) -> Self {
        Self {
            passed: true,
            failure: None,
            broke_at: None,
            server: plan.server,
            tick_rate,
            per_room,
            transport: plan.transport,
            ping_ms: milliseconds(plan.ping.as_secs_f64()),
            rounds: Vec::new(),
        }
    }

    /// `unanswered` has the clients with which the server stopped answering, and how it did.
    pub(super) fn add(
        &mut self,
        round: Round,
        unanswered: Option<(usize, String)>,
        error: Option<&io::Error>,
    ) {
        let broken = round.steps.last().and_then(|it| Some((it.clients, it.broke.clone()?)));
        let broken = broken.or(unanswered);
        self.broke_at = broken.as_ref().map(|(clients, _)| *clients);
        let is_untidy = round.left.is_some_and(|left| !left.is_nothing());
        self.failure = (broken
            .map(|(clients, why)| format!("it broke at {clients} clients: {why}")))
        .or(error.map(ToString::to_string))
        .or(is_untidy.then(|| UNTIDY.to_owned()));
        self.passed = self.failure.is_none();
        self.rounds.push(round);
    }
}
