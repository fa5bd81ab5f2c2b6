//! The load test's clients.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lagstorm_bots::Bot;
use lagstorm_link::{Conditions, Jitter};
use lagstorm_net::entropy;
use lagstorm_web::{Session, Welcome};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, sleep, timeout};

use super::http::{self, PATIENCE};
use super::{Plan, Transport};
use crate::metrics::Count;
use crate::player::{self, next_message};

const JOIN_INTERVAL: Duration = Duration::from_millis(2);
const JOIN_POLL: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Counts {
    joined: Count,
    failed: Count,
    first_failure: OnceLock<String>,
    snapshots: Count,
    updates: Count,
    late_updates: Count,
}

/// What the clients have seen so far.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) clients: usize,
    pub(super) joined: usize,
    pub(super) failed: usize,
    pub(super) first_failure: Option<String>,
    pub(super) snapshots: u64,
    pub(super) updates: u64,
    /// Those that came a tick late or more, for want of a processor on this side.
    pub(super) late_updates: u64,
}

/// What each client needs.
struct Brief {
    plan: Plan,
    per_room: usize,
    budget: Duration,
    /// It keeps two tests of one server out of each other's rooms.
    run: u32,
    counts: Counts,
}

pub(super) struct Crowd {
    brief: Arc<Brief>,
    clients: JoinSet<()>,
    /// Dropping one makes its client leave.
    leashes: Vec<oneshot::Sender<()>>,
}

impl Crowd {
    pub(super) fn new(plan: &Plan, per_room: usize, budget: Duration) -> io::Result<Self> {
        let (plan, run, counts) = (plan.clone(), entropy()? as u32, Counts::default());
        let brief = Arc::new(Brief { plan, per_room, budget, run, counts });
        Ok(Self { brief, clients: JoinSet::new(), leashes: Vec::new() })
    }

    pub(super) fn size(&self) -> usize {
        self.leashes.len()
    }

    pub(super) fn tally(&self) -> Tally {
        let counts = &self.brief.counts;
        Tally {
            clients: self.size(),
            joined: counts.joined.get() as usize,
            failed: counts.failed.get() as usize,
            first_failure: counts.first_failure.get().cloned(),
            snapshots: counts.snapshots.get(),
            updates: counts.updates.get(),
            late_updates: counts.late_updates.get(),
        }
    }

    /// Ends when all are playing, one has failed, or they have had long enough.
    pub(super) async fn grow_to(&mut self, size: usize) {
        let mut pace = tokio::time::interval(JOIN_INTERVAL);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while self.size() < size && self.tally().failed == 0 {
            pace.tick().await;
            let (brief, index, (leash, stop)) =
                (self.brief.clone(), self.size(), oneshot::channel());
            self.leashes.push(leash);
            self.clients.spawn(async move {
                if let Err(failure) = brief.attend(index, stop).await {
                    brief.counts.first_failure.get_or_init(|| failure.to_string());
                    brief.counts.failed.add(1);
                }
            });
        }
        let deadline = Instant::now() + PATIENCE;
        while self.tally().joined < size && self.tally().failed == 0 && Instant::now() < deadline {
            sleep(JOIN_POLL).await;
        }
    }

    pub(super) async fn disperse(mut self) {
        self.leashes.clear();
        while self.clients.join_next().await.is_some() {}
    }
}

impl Brief {
    async fn enter(&self, index: usize) -> io::Result<(Welcome, player::Transport)> {
        let server = self.plan.server;
        let room = format!("/rooms/load-{:x}-{}", self.run, index / self.per_room + 1);
        if self.plan.transport == Transport::Udp
            || self.plan.transport == Transport::Mixed && index % 2 == 1
        {
            let welcome: Welcome = http::json("POST", server, &format!("{room}/tickets")).await?;
            let address = SocketAddr::new(server.ip(), welcome.udp_port.unwrap_or(0));
            return Ok((welcome, player::Transport::udp(address).await?));
        }
        let mut line = http::websocket(server, &format!("{room}/socket")).await?;
        let first = timeout(PATIENCE, next_message(&mut line)).await?.map_err(io::Error::other)?;
        Ok((serde_json::from_slice(&first.into_data())?, player::Transport::Socket(Box::new(line))))
    }

    async fn attend(&self, index: usize, mut stop: oneshot::Receiver<()>) -> io::Result<()> {
        let (welcome, transport) = tokio::select! {
            entered = Box::pin(self.enter(index)) => entered?,
            _ = &mut stop => return Ok(()),
        };
        let mut session = Session::new(&welcome, entropy()?).map_err(io::Error::other)?;
        let (mut conditions, delay) = (Conditions::default(), self.plan.ping);
        (conditions.delay, conditions.jitter) = (delay, Jitter::uniform(delay / 10));
        // A server sees only the round trip, and delaying what is sent would cost a second waking.
        session.set_conditions(Conditions::default(), conditions);
        let bot = Bot::heuristic(self.plan.seed.rotate_left(32) ^ index as u64);
        let (counts, mut has_joined, mut snapshots) = (&self.counts, false, 0);
        let played =
            player::play(session, transport, bot, async { _ = stop.await }, |client, late| {
                if !has_joined && client.avatar().is_some() {
                    has_joined = true;
                    counts.joined.add(1);
                }
                let before = std::mem::replace(&mut snapshots, client.stats().snapshot_datagrams);
                counts.snapshots.add(snapshots - before);
                counts.updates.add(1);
                counts.late_updates.add((late > self.budget).into());
            });
        played.await.map_err(io::Error::other)
    }
}
