//! A server and its clients, played in the simulated world under the umpire's eye.

mod client;
mod post;
mod server;
mod staged;

use std::time::Duration;

use crate::checks::authority::Umpire;
use client::ClientNode;
use lagstorm_authority::inspect::Schemas;
use lagstorm_authority::{Authoritative, Key, Match, Ticket, Time};
use lagstorm_scenario::{Action, Scenario};
use server::ServerNode;
use staged::Staged;

use crate::game::corruption::Plan;
use crate::game::factory::Maker;
use crate::game::{GameFactory, panic};
use crate::play::NodeError;
use crate::play::replays::Recorder;
use crate::play::run::{self, Played, Watchers};
use crate::report::{Outcome, Run};
use crate::sim::{Birth, Cast, Health, Notice, Turn};

/// What every process of a run is made from, and checked by.
struct Stage<'a, F: GameFactory<Game: Authoritative>> {
    scenario: &'a Scenario,
    maker: Maker<'a, F>,
    schemas: Schemas<F::Game>,
    recorder: Option<Recorder<'a>>,
    logs_keys: bool,
    plan: Plan,
}

struct AuthorityCast<'a, 's, F: GameFactory<Game: Authoritative>> {
    stage: Stage<'a, F>,
    umpire: &'a mut Umpire<'s>,
    server: Option<ServerNode<F::Game>>,
    clients: Vec<Option<ClientNode<F::Game>>>,
    /// What clients predict with. Nothing changes it, so one serves them all.
    rules: Staged<F::Game>,
    has_done_damage: bool,
}

pub(crate) fn play<F: GameFactory<Game: Authoritative>>(
    factory: &F,
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
    plan: Plan,
) -> Run {
    // It outlives a panic, so that the report still has the figures up to it.
    let mut umpire = Umpire::new(scenario, factory.info().marks());
    let mut was_ended_by_damage = false;
    let Played { links, fingerprint, abort } =
        run::simulate(scenario, seed, watchers, &mut |play| {
            let maker = Maker::for_run(factory, scenario, seed);
            let rules = Staged::new(maker.game("client"))?;
            let (schemas, recorder) = (Schemas::new()?, watchers.recorder);
            let mut cast = AuthorityCast {
                stage: Stage {
                    scenario,
                    maker,
                    schemas,
                    recorder,
                    logs_keys: watchers.tap.is_some(),
                    plan,
                },
                umpire: &mut umpire,
                server: None,
                clients: (0..scenario.players()).map(|_| None).collect(),
                rules,
                has_done_damage: false,
            };
            panic::catch(|| play(&mut cast)).unwrap_or_else(|breakdown| {
                // Every client is sent what the server has.
                was_ended_by_damage =
                    cast.has_done_damage && run::may_be_from_damage(&breakdown, true);
                breakdown.resume()
            })
        });
    umpire.record.note_traffic(&fingerprint);
    Run { was_ended_by_damage, ..umpire.verdict(seed, links, abort) }
}

impl<F: GameFactory<Game: Authoritative>> Stage<'_, F> {
    fn rules_of(&self, peer: usize) -> Match {
        let rules = Match::new(&self.scenario.game);
        let rules = if self.logs_keys { rules.log_keys() } else { rules };
        rules
            .build_id(self.maker.factory.build_id())
            .setup("seed", &self.maker.game_seed)
            .setup("options", &self.scenario.game_options)
            .tick_rate(self.scenario.tick_rate)
            .disconnect_timeout(self.scenario.peers[peer].session.disconnect_timeout)
    }

    fn key_of(&self, client: usize) -> Key {
        Key::from_secret(format!("{}/{client}", self.maker.game_seed))
    }

    fn ticket_of(&self, client: usize) -> Ticket {
        let session = &self.scenario.peers[client].session;
        let ticket = Ticket::new(self.key_of(client))
            .snapshot_rate(session.snapshot_rate)
            .interpolation_delay(session.interpolation_delay)
            .max_rewind(session.max_rewind);
        session.bandwidth_budget_bits_per_second.into_iter().fold(ticket, Ticket::bandwidth_budget)
    }
}

impl<F: GameFactory<Game: Authoritative>> AuthorityCast<'_, '_, F> {
    fn note_rejections(&mut self, peer: usize) {
        let rejected = match self.clients.get(peer) {
            Some(client) => client.as_ref().map(|node| node.client.stats().rejected),
            None => self.server.as_ref().map(|node| node.server.stats().rejected),
        };
        self.umpire.note_rejections(peer, rejected.unwrap_or_default());
    }

    fn check_buffers(&mut self) {
        let Some(server) = &self.server else { return };
        let clients = self.clients.iter().map(|it| Some(it.as_ref()?.client.buffered_bytes()));
        let held = clients.chain([Some(server.server.buffered_bytes())]).enumerate();
        held.for_each(|(peer, bytes)| self.umpire.check_buffers(peer, bytes.unwrap_or(0)));
    }
}

impl<F: GameFactory<Game: Authoritative>> Cast for AuthorityCast<'_, '_, F> {
    #[inline]
    fn take(&mut self, notice: Notice) {
        match notice {
            Notice::Overflowed(peer) => self.umpire.reports[peer].overflowed_packets += 1,
            Notice::Moved(peer) => self.umpire.note_rebind(peer),
            _ => {}
        }
        self.umpire.record.take(notice);
    }

    fn start(&mut self, turn: Turn, birth: Birth) -> Result<(), NodeError> {
        self.umpire.start_life(turn.peer, turn.local_now, birth.restarts > 0);
        match self.clients.get_mut(turn.peer) {
            Some(client) => *client = Some(ClientNode::start(&self.stage, &turn, &birth)?),
            None => self.server = Some(ServerNode::start(&self.stage, self.umpire, &birth)?),
        }
        Ok(())
    }

    fn wake(&mut self, mut turn: Turn, was_frozen: bool) -> Result<Time, NodeError> {
        const STARTED: &str = "only a process that has started is woken";
        self.umpire.enter(turn.peer, turn.now_micros, turn.local_now);
        if was_frozen {
            self.umpire.note_resumption();
        }
        let Some(client) = self.clients.get_mut(turn.peer) else {
            let mirror_of = |peer: usize| Some(self.clients[peer].as_ref()?.client.mirror());
            let server = self.server.as_mut().expect(STARTED);
            return server.wake(&self.stage, self.umpire, &mut turn, was_frozen, &mirror_of);
        };
        let sight = self.server.as_ref().map(|server| &server.game.game);
        let client = client.as_mut().expect(STARTED);
        client.wake(&mut self.rules, sight, self.umpire, &mut turn, was_frozen)
    }

    fn say_goodbye(&mut self, mut turn: Turn) {
        self.umpire.enter(turn.peer, turn.now_micros, turn.local_now);
        self.umpire.note_leaving();
        match self.clients.get_mut(turn.peer) {
            Some(client) => client.iter_mut().for_each(|it| it.leave(self.umpire, &mut turn)),
            None => self.server.iter_mut().for_each(|it| it.close(self.umpire, &mut turn)),
        }
    }

    fn stop(&mut self, peer: usize, has_said_goodbye: bool, now_micros: u64) {
        self.note_rejections(peer);
        match self.clients.get_mut(peer) {
            Some(client) => *client = None,
            None => self.server = None,
        }
        self.umpire.end_life(peer, Outcome::of_exit(has_said_goodbye), now_micros);
    }

    fn finish(&mut self, turn: Turn) {
        if let Some(server) = self.server.as_mut().filter(|_| turn.peer == self.clients.len()) {
            server.finish_replay(&self.stage);
        }
    }

    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), NodeError> {
        self.umpire.note_event(begins);
        match &self.stage.scenario.events[index].action {
            Action::CorruptState(peer) if self.stage.plan.does_damage() => {
                match self.clients.get_mut(peer.index) {
                    Some(client) => client.iter_mut().for_each(|it| it.is_to_be_nudged = true),
                    None => self.server.iter_mut().for_each(|server| server.corrupt(&self.stage)),
                }
                self.has_done_damage = true;
            }
            Action::Expel(peer) if self.umpire.count_expulsion(peer.index, begins) => {
                self.server.iter_mut().for_each(|server| server.orders.push((peer.index, begins)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Play stops here: the game stands still, and every client must come to show just that.
    fn end_statistics(&mut self, now_micros: u64, frozen: &[bool]) {
        (0..frozen.len()).for_each(|peer| self.note_rejections(peer));
        if let Some(server) = &mut self.server {
            let (frame, checksum) = server.halt(&self.stage);
            self.rules.last_frame = frame;
            self.umpire.final_state = Some((frame, checksum));
        }
        self.umpire.end_statistics(now_micros, frozen);
    }

    fn check_health(&mut self, health: &Health) {
        self.umpire.check_health(health);
    }

    fn audit(&mut self, now_micros: u64, overtime: Option<Duration>) -> bool {
        let Some(overtime) = overtime else {
            self.check_buffers();
            self.umpire.note_open_staleness(now_micros);
            return false;
        };
        let (clients, server) = (&self.clients, &mut self.server);
        self.umpire.try_to_settle(overtime, &mut |peer, local_now| {
            let (client, server) = (clients[peer].as_ref()?, server.as_mut()?);
            client.difference_from(&self.stage.schemas, server.truth_for(peer), local_now)
        })
    }
}
