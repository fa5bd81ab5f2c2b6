//! Ramps real clients up against a server, and reads its metrics at each step.

mod crowd;
mod http;
mod report;
mod scrape;

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use crowd::Crowd;
use lagstorm_net::serving::reachable;
pub use report::{Leftovers, Percentiles, Report, Round, Span};
use scrape::Scrape;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::host::allow_many_sockets;
use crate::routes::Health;

/// A client's first second is spent finding its pace.
const SETTLING: Duration = Duration::from_secs(1);
/// How long a server has to close the rooms: over its default timeout, for a lost goodbye.
const EMPTYING: Duration = Duration::from_secs(12);
const EMPTYING_POLL: Duration = Duration::from_millis(100);

/// How clients reach their room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Transport {
    /// A WebSocket each.
    Ws,
    /// A ticket, and then datagrams.
    Udp,
    /// One and the other by turns.
    Mixed,
}

/// What to try a server with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// Where it listens.
    pub server: SocketAddr,
    /// How many clients the last step has.
    pub clients: usize,
    /// How many each step adds. The default is a fifth of them.
    pub step: usize,
    /// How long each step is measured. The default is 5 s.
    pub hold: Duration,
    /// Clients in each room. The default is to fill it.
    pub per_room: Option<usize>,
    /// The default is WebSockets.
    pub transport: Transport,
    /// How often to ramp up and leave. The default is once.
    pub rounds: usize,
    /// The round trip that each client adds, with jitter of a tenth. The default is 80 ms.
    pub ping: Duration,
    /// Of the bots' choices.
    pub seed: u64,
}

impl Plan {
    /// With the defaults.
    pub fn new(server: SocketAddr, clients: usize) -> Self {
        Self {
            server: reachable(server),
            clients,
            step: clients.div_ceil(5),
            hold: Duration::from_secs(5),
            per_room: None,
            transport: Transport::Ws,
            rounds: 1,
            ping: Duration::from_millis(80),
            seed: 0,
        }
    }
}

/// What a load test has just found.
#[non_exhaustive]
pub enum Progress<'a> {
    /// It has reached the server, and begins. The report has no round yet.
    Began(&'a Report),
    /// One step is measured.
    Step(&'a Span),
    /// The clients have left.
    Round(&'a Round),
}

/// Runs the plan, until a step breaks the budget or `stop` is ready.
///
/// # Errors
/// If no Lagstorm server answers at the start, or its rooms are smaller than the plan's.
pub async fn run(
    plan: &Plan,
    stop: impl Future<Output = ()>,
    mut observe: impl FnMut(Progress),
) -> io::Result<Report> {
    allow_many_sockets();
    let health: Health = http::json("GET", plan.server, "/health").await?;
    let per_room = plan.per_room.unwrap_or(health.seats);
    if !(1..=health.seats).contains(&per_room) {
        let seats = health.seats;
        let why = format!("{per_room} clients do not fit in the server's rooms of {seats} seats");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
    }
    let (mut report, mut stop) = (Report::new(plan, per_room, health.tick_rate), pin!(stop));
    // The task that answered the last request must not count as one that the server always has.
    sleep(EMPTYING_POLL).await;
    let mut before = Scrape::take(plan.server).await?;
    observe(Progress::Began(&report));
    while report.rounds.len() < plan.rounds && report.failure.is_none() {
        let mut crowd = Crowd::new(plan, per_room, before.budget())?;
        let (mut round, start) = (Round::default(), (before, crowd.tally()));
        let ramped = unless(&mut stop, ramp(plan, &mut crowd, &start, &mut round, &mut observe));
        let (ramped, clients) = (ramped.await, crowd.size());
        crowd.disperse().await;
        let emptied = match ramped {
            Some(_) => unless(&mut stop, emptied(plan.server, &start.0)).await,
            None => None,
        };
        let after = emptied.unwrap_or_else(|| Err(io::Error::other("it was interrupted")));
        round.left = after.as_ref().ok().map(|after| Leftovers::between(&start.0, after));
        observe(Progress::Round(&round));
        let unanswered = ramped.and_then(Result::err).map(|error| (clients, error.to_string()));
        report.add(round, unanswered, after.as_ref().err());
        before = after.unwrap_or(start.0);
    }
    Ok(report)
}

async fn unless<T>(stop: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        done = work => Some(done),
        () = stop => None,
    }
}

async fn ramp(
    plan: &Plan,
    crowd: &mut Crowd,
    start: &(Scrape, crowd::Tally),
    round: &mut Round,
    observe: &mut impl FnMut(Progress),
) -> io::Result<()> {
    while crowd.size() < plan.clients && round.steps.last().is_none_or(|it| it.broke.is_none()) {
        crowd.grow_to(plan.clients.min(crowd.size().saturating_add(plan.step.max(1)))).await;
        sleep(SETTLING.min(plan.hold)).await;
        let first = (Scrape::take(plan.server).await?, crowd.tally());
        sleep(plan.hold).await;
        let last = (Scrape::take(plan.server).await?, crowd.tally());
        let step = Span::between(&first, &last);
        observe(Progress::Step(&step));
        round.steps.push(step);
        round.whole = Some(Span::between(start, &last));
    }
    Ok(())
}

async fn emptied(server: SocketAddr, before: &Scrape) -> io::Result<Scrape> {
    let deadline = Instant::now() + EMPTYING;
    loop {
        sleep(EMPTYING_POLL).await;
        let after = Scrape::take(server).await?;
        if Leftovers::between(before, &after).is_nothing() || Instant::now() > deadline {
            return Ok(after);
        }
    }
}
