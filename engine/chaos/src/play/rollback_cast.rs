//! The processes of a rollback match, each a [`Node`] under the referee's eye.

use std::time::Duration;

use lagstorm_core::{Game, PeerId, Time};
use lagstorm_scenario::{Action, ExpectedDesync, InputDelay, Scenario};

use crate::checks::rollback::{Referee, References};
use crate::game::corruption::Plan;
use crate::game::factory::Maker;
use crate::game::{Breakdown, GameFactory, calls, corruption, panic};
use crate::play::catalog::StartNode;
use crate::play::host::Console;
use crate::play::replays::Recorder;
use crate::play::run::{self, Played, Watchers};
use crate::play::{Host, Node, NodeError, NodeSetup};
use crate::report::{Outcome, Run};
use crate::sim::{Birth, Cast, Health, Notice, Turn};

/// All that a process forgets when it ends.
struct Program<G: Game> {
    node: Box<dyn Node<G>>,
    console: Console<G>,
    input_delay: InputDelay,
}

struct RollbackCast<'a, F: GameFactory> {
    scenario: &'a Scenario,
    maker: Maker<'a, F>,
    start_node: &'a StartNode<F::Game>,
    recorder: Option<Recorder<'a>>,
    programs: Vec<Option<Program<F::Game>>>,
    references: References<F::Game>,
    referee: &'a mut Referee,
    /// The `session` events in force, in the order that they began.
    session_events: Vec<usize>,
    plan: Plan,
    has_done_damage: bool,
}

pub(crate) fn play<F: GameFactory>(
    factory: &F,
    start_node: &StartNode<F::Game>,
    scenario: &Scenario,
    seed: u64,
    watchers: Watchers,
    plan: Plan,
) -> Run {
    // It outlives a panic, so that the report still has the figures up to it.
    let mut referee = Referee::new(scenario, factory.info().marks());
    let mut was_ended_by_damage = false;
    let Played { links, fingerprint, abort } =
        run::simulate(scenario, seed, watchers, &mut |play| {
            let mut cast = RollbackCast {
                scenario,
                maker: Maker::for_run(factory, scenario, seed),
                start_node,
                recorder: watchers.recorder,
                programs: scenario.peers.iter().map(|_| None).collect(),
                references: References::new(),
                referee: &mut referee,
                session_events: Vec::new(),
                plan,
                has_done_damage: false,
            };
            let played = panic::catch(|| play(&mut cast));
            cast.note_stats();
            was_ended_by_damage = played.as_ref().is_err_and(|it| cast.may_have_caused(it));
            played.unwrap_or_else(|breakdown| breakdown.resume())
        });
    referee.record.note_traffic(&fingerprint);
    abort.into_iter().for_each(|abort| referee.abort(abort));
    Run { was_ended_by_damage, ..referee.verdict(scenario, seed, links) }
}

impl<F: GameFactory> RollbackCast<'_, F> {
    /// `None` if the peer has no process.
    fn with_host<T>(
        &mut self,
        Turn { peer, now_micros, local_now, endpoint }: Turn,
        call: impl FnOnce(&mut dyn Node<F::Game>, Time, &mut Host<F::Game>) -> T,
    ) -> Option<T> {
        let Program { node, console, .. } = self.programs[peer].as_mut()?;
        self.referee.enter(console.life);
        self.referee.begin_wake(console.life, local_now);
        let mut host = Host {
            now_micros,
            console,
            endpoint,
            referee: self.referee,
            references: &mut self.references,
            recorder: self.recorder,
            probe: &|state, probe| self.maker.factory.probe(state, probe),
        };
        Some(call(&mut **node, local_now, &mut host))
    }

    fn note_stats(&mut self) {
        for Program { node, console, .. } in self.programs.iter().flatten() {
            self.referee.note_stats(console.life, node.stats());
        }
    }

    /// Gives a player's process the delay of the latest `session` event in force, or else its own.
    fn update_input_delay(&mut self, peer: usize) -> Result<(), NodeError> {
        let setting = |&event: &usize| match &self.scenario.events[event].action {
            Action::Session { peer: whose, input_delay } => {
                whose.as_ref().is_none_or(|whose| whose.index == peer).then_some(*input_delay)
            }
            _ => None,
        };
        let settings = &self.scenario.peers[peer];
        let wanted = self.session_events.iter().rev().find_map(setting);
        let wanted = wanted.unwrap_or(settings.session.input_delay);
        let program = self.programs[peer].as_mut().filter(|_| settings.players > 0);
        let Some(program) = program.filter(|it| it.input_delay != wanted) else { return Ok(()) };
        program.input_delay = wanted;
        if let InputDelay::Frames(frames) = wanted {
            self.referee.record.observer.note_input_delay(peer, frames);
        }
        self.referee.enter(program.console.life);
        self.referee.handle_delay_setting(program.console.life, wanted);
        program.node.set_input_delay(wanted)
    }

    fn tell_of_expulsion(
        &mut self,
        peer: usize,
        whose: usize,
        is_expelled: bool,
    ) -> Result<(), NodeError> {
        let is_a_voter = peer != whose && self.scenario.peers[peer].is_member();
        let Some(program) = self.programs[peer].as_mut().filter(|_| is_a_voter) else {
            return Ok(());
        };
        self.referee.enter(program.console.life);
        program.node.set_expelled(PeerId::new(whose as u16), is_expelled)
    }

    fn may_have_caused(&self, breakdown: &Breakdown) -> bool {
        self.has_done_damage && {
            let (life, confirmed) = self.referee.awake();
            let awake = self.programs.iter().flatten().filter(|it| it.console.life == life);
            let is_pending =
                awake.flat_map(|it| &it.console.corruptions).any(|it| it.frame >= confirmed);
            run::may_be_from_damage(breakdown, is_pending || !self.referee.is_sound(life))
        }
    }

    fn corrupt(&mut self, peer: usize) {
        let Some(Program { console, .. }) = &mut self.programs[peer] else { return };
        self.referee.enter(console.life);
        let frame = self.referee.lives[console.life].progress.newest + 1;
        let state = calls::save(&mut console.game);
        let Some(chosen) = corruption::choose(&self.maker, &state, frame, peer, self.plan) else {
            if self.scenario.expect.desync != ExpectedDesync::Allowed {
                let what = "has no number in its state whose change lasts and can be played on";
                self.referee.violate(console.life, "corrupt-state", what);
            }
            return;
        };
        self.has_done_damage = true;
        console.corruptions.push(chosen);
        console.corruptions.sort_by_key(|corruption| corruption.frame);
    }
}

impl<F: GameFactory> Cast for RollbackCast<'_, F> {
    #[inline]
    fn take(&mut self, notice: Notice) {
        match notice {
            Notice::Decided { ends, passage } if passage.fate.arrival().is_none() => {
                self.referee.note_loss(ends)
            }
            Notice::Overflowed(machine) => {
                if let Some(Some(program)) = self.programs.get(machine) {
                    self.referee.lives[program.console.life].progress.overflowed_packets += 1;
                }
            }
            Notice::Moved(peer) => self.referee.handle_rebind(peer),
            _ => {}
        }
        self.referee.record.take(notice);
    }

    fn start(&mut self, turn: Turn, birth: Birth) -> Result<(), NodeError> {
        let (Turn { peer, local_now, endpoint, .. }, scenario) = (turn, self.scenario);
        let (Birth { name, restarts, node_seed, address_of }, settings) =
            (birth, &scenario.peers[peer]);
        let life = self.referee.start_life(peer, local_now);
        let node = (self.start_node)(&NodeSetup {
            scenario,
            peer,
            addresses: &Vec::from_iter((0..scenario.peers.len()).map(address_of)),
            build_id: self.maker.factory.build_id(),
            game_seed: self.maker.game_seed,
            node_seed,
            records_replay: self.recorder.is_some(),
            logs_keys: endpoint.key_log.is_some(),
        })?;
        let player_ids = self.referee.player_ids(peer);
        let mut console = Console {
            peer,
            life,
            restarts,
            game: self.maker.game(name),
            players: self.maker.players_of(settings, name, player_ids.start, &scenario.game)?,
            player_ids,
            corruptions: Vec::new(),
        };
        self.references.add(
            self.referee,
            self.maker.game("reference"),
            &calls::save(&mut console.game),
        );
        let input_delay = settings.session.input_delay;
        self.programs[peer] = Some(Program { node, console, input_delay });
        for (other, is_expelled) in self.referee.expulsions_so_far() {
            self.tell_of_expulsion(peer, other, is_expelled)?;
        }
        self.update_input_delay(peer)
    }

    fn wake(&mut self, turn: Turn, was_frozen: bool) -> Result<Time, NodeError> {
        const STARTED: &str = "only a process that has started is woken";
        let program = self.programs[turn.peer].as_mut().expect(STARTED);
        let (life, local_now) = (program.console.life, turn.local_now);
        self.referee.enter(life);
        if was_frozen {
            program.node.resume(local_now);
        }
        let mut refused = program.node.refused_datagrams();
        turn.endpoint.receive(usize::MAX, |datagram| {
            program.node.handle_datagram(local_now, datagram.source, datagram.payload);
            let before = std::mem::replace(&mut refused, program.node.refused_datagrams());
            let is_taken = refused.map(|_| refused == before);
            self.referee.read(life, datagram, is_taken, (turn.now_micros, local_now));
        });
        let wanted =
            self.with_host(turn, |node, now, host| node.wake(now, host)).expect(STARTED)?;
        self.referee.end_wake(life);
        Ok(wanted)
    }

    fn say_goodbye(&mut self, turn: Turn) {
        self.with_host(turn, |node, now, host| node.leave(now, host));
    }

    fn stop(&mut self, peer: usize, has_said_goodbye: bool, now_micros: u64) {
        let Some(Program { node, console, .. }) = self.programs[peer].take() else { return };
        self.referee.enter(console.life);
        self.referee.note_stats(console.life, node.stats());
        self.referee.end_life(console.life, Outcome::of_exit(has_said_goodbye), now_micros);
        self.references.remove(console.life);
    }

    fn finish(&mut self, turn: Turn) {
        self.with_host(turn, |node, _, host| node.finish(host));
    }

    fn handle_event(&mut self, index: usize, begins: bool) -> Result<(), NodeError> {
        if begins {
            self.referee.look_for_tender_moments();
        }
        self.referee.prompt_messages();
        match &self.scenario.events[index].action {
            Action::CorruptState(peer) => self.corrupt(peer.index),
            Action::Expel(whose) => {
                let is_expelled = self.referee.count_expulsion(whose.index, begins);
                (0..self.programs.len())
                    .try_for_each(|it| self.tell_of_expulsion(it, whose.index, is_expelled))?;
            }
            Action::Session { .. } => {
                self.session_events.retain(|&event| event != index);
                self.session_events.extend(begins.then_some(index));
                (0..self.programs.len()).try_for_each(|peer| self.update_input_delay(peer))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn end_statistics(&mut self, now_micros: u64, frozen: &[bool]) {
        self.note_stats();
        self.programs.iter_mut().flatten().for_each(|program| program.node.end_statistics());
        self.referee.end_statistics(now_micros, frozen);
    }

    fn check_health(&mut self, health: &Health) {
        self.referee.check_health(health, self.references.largest_state_bytes());
    }

    fn audit(&mut self, _: u64, overtime: Option<Duration>) -> bool {
        let state_bytes = self.references.largest_state_bytes();
        for Program { node, console, .. } in self.programs.iter().flatten() {
            self.referee.check_buffers(console.life, node.stats().buffered_bytes, state_bytes);
        }
        self.references.trim(self.referee);
        overtime.is_some_and(|overtime| {
            let busy = self.programs.iter().flatten().find(|it| it.node.is_busy());
            let busy = busy.map(|it| it.console.life);
            self.referee.try_to_settle(overtime, busy)
        })
    }
}
