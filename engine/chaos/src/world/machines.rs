//! Starting, waking and ending the process on each machine.

use lagstorm_core::{Game, Time};
use lagstorm_link::derive_seed;
use lagstorm_scenario::{Action, ExpectedDesync, InputDelay};

use super::World;
use super::agenda::Happening;
use super::process::Process;
use super::sockets::Label;
use crate::host::Console;
use crate::{GameFactory, Host, Node, NodeError, NodeSetup, Outcome, corruption};

pub(super) struct Machine<G: Game> {
    pub(super) process: Process,
    pub(super) program: Option<Program<G>>,
    starts: usize,
}

/// All that a process forgets when it ends.
pub(super) struct Program<G: Game> {
    pub(super) node: Box<dyn Node<G>>,
    pub(super) console: Console<G>,
    input_delay: InputDelay,
}

impl<G: Game> Machine<G> {
    pub(super) fn new(drift_ppm: f64) -> Self {
        Self { process: Process::new(drift_ppm), program: None, starts: 0 }
    }
}

impl<F: GameFactory> World<'_, '_, F> {
    pub(super) fn start(&mut self, peer: usize) -> Result<(), NodeError> {
        let (settings, machine) = (&self.scenario.peers[peer], &mut self.machines[peer]);
        let restarts = machine.starts;
        machine.starts += 1;
        let name = match restarts {
            0 => settings.name.clone(),
            _ => format!("{}\0{restarts}", settings.name),
        };
        let seed_for = |what: &str| derive_seed(self.maker.run_seed, &format!("{what}/{name}"));
        // Real machines do not tick in phase, so each first wakes at its own point in a tick.
        let phase = seed_for("phase") % (1_000_000 / u64::from(self.scenario.tick_rate));
        machine.process.start(seed_for("clock"), self.now_micros + phase);
        let life = self.referee.start_life(peer, machine.process.clock(self.now_micros));
        let node = (self.start_node)(&NodeSetup {
            scenario: self.scenario,
            peer,
            addresses: self.sockets.addresses(),
            build_id: self.maker.factory.build_id(),
            game_seed: self.maker.game_seed,
            node_seed: seed_for("node"),
            records_replay: self.watchers.recorder.is_some(),
        })?;
        let player_ids = self.referee.player_ids(peer);
        let mut console = Console {
            peer,
            life,
            restarts,
            game: self.maker.game(&name),
            players: self.maker.players_of(
                settings,
                &name,
                player_ids.start,
                &self.scenario.game,
            )?,
            player_ids,
            corruptions: Vec::new(),
        };
        self.references.add(self.referee, self.maker.game("reference"), &console.game.save());
        machine.program =
            Some(Program { node, console, input_delay: settings.session.input_delay });
        self.sockets.bind(peer);
        self.book_wake(peer);
        self.update_input_delay(peer)
    }

    /// A frozen process cannot say goodbye, so its leave is a crash.
    pub(super) fn stop(&mut self, peer: usize, means_to_leave: bool) {
        let says_goodbye = means_to_leave && !self.machines[peer].process.is_frozen();
        if says_goodbye {
            self.with_host(peer, |node, now, host| node.leave(now, host));
        }
        self.route_sent_datagrams();
        self.sockets.close(peer);
        self.machines[peer].process.stop();
        let Some(Program { node, console, .. }) = self.machines[peer].program.take() else {
            return;
        };
        let outcome = if says_goodbye { Outcome::Left } else { Outcome::Crashed };
        self.referee.enter(console.life);
        self.referee.note_stats(console.life, node.stats());
        self.referee.end_life(console.life, outcome, self.now_micros);
        self.references.remove(console.life);
    }

    pub(super) fn finish(&mut self) {
        for peer in 0..self.machines.len() {
            self.with_host(peer, |node, _, host| node.finish(host));
        }
    }

    pub(super) fn book_wake(&mut self, peer: usize) {
        let process = &mut self.machines[peer].process;
        let next = process.next_wake(self.now_micros);
        if std::mem::replace(&mut process.booked_micros, next) != next
            && let Some(at_micros) = next
        {
            self.agenda.add(at_micros, Happening::Wake(peer));
        }
    }

    pub(super) fn wake(&mut self, peer: usize) -> Result<(), NodeError> {
        let Machine { process, program: Some(program), .. } = &mut self.machines[peer] else {
            return Ok(());
        };
        if process.booked_micros != Some(self.now_micros) {
            return Ok(());
        }
        let (life, local_now) = (program.console.life, process.clock(self.now_micros));
        self.referee.enter(life);
        if std::mem::take(&mut process.was_frozen) {
            program.node.resume(local_now);
        }
        while let Some(datagram) = self.sockets.receive(peer) {
            if let Label::Intact { from, stamp } = datagram.label {
                self.referee.hear(life, from, stamp, local_now);
            }
            program.node.handle_datagram(local_now, datagram.source(), datagram.payload());
        }
        if let Some(wanted) = self.with_host(peer, |node, now, host| node.wake(now, host)) {
            self.machines[peer].process.sleep(self.now_micros, wanted?);
        }
        self.referee.end_wake(life);
        self.book_wake(peer);
        Ok(())
    }

    /// `None` if the peer has no process.
    fn with_host<T>(
        &mut self,
        peer: usize,
        call: impl FnOnce(&mut dyn Node<F::Game>, Time, &mut Host<F::Game>) -> T,
    ) -> Option<T> {
        let Machine { process, program, .. } = &mut self.machines[peer];
        let Program { node, console, .. } = program.as_mut()?;
        let local_now = process.clock(self.now_micros);
        self.referee.enter(console.life);
        self.referee.begin_wake(console.life, local_now);
        let mut host = Host {
            now_micros: self.now_micros,
            console,
            sockets: &mut self.sockets,
            referee: self.referee,
            references: &mut self.references,
            recorder: self.watchers.recorder,
            probe: &|state, probe| self.maker.factory.probe(state, probe),
        };
        Some(call(&mut **node, local_now, &mut host))
    }

    /// Gives a player's process the delay of the latest `session` event in force, or else its own.
    pub(super) fn update_input_delay(&mut self, peer: usize) -> Result<(), NodeError> {
        let setting = |&event: &usize| match &self.scenario.events[event].action {
            Action::Session { peer: whose, input_delay } => {
                whose.as_ref().is_none_or(|whose| whose.index == peer).then_some(*input_delay)
            }
            _ => None,
        };
        let settings = &self.scenario.peers[peer];
        let wanted = self.session_events.iter().rev().find_map(setting);
        let wanted = wanted.unwrap_or(settings.session.input_delay);
        let program = self.machines[peer].program.as_mut().filter(|_| settings.players > 0);
        let Some(program) = program.filter(|it| it.input_delay != wanted) else { return Ok(()) };
        program.input_delay = wanted;
        self.referee.enter(program.console.life);
        self.referee.handle_delay_setting(program.console.life, wanted);
        program.node.set_input_delay(wanted)
    }

    pub(super) fn corrupt(&mut self, peer: usize) {
        let Some(Program { console, .. }) = &mut self.machines[peer].program else { return };
        self.referee.enter(console.life);
        let frame = self.referee.lives[console.life].progress.newest + 1;
        let Some(chosen) = corruption::choose(&self.maker, &console.game.save(), frame, peer)
        else {
            if self.scenario.expect.desync != ExpectedDesync::Allowed {
                let what = "has no number in its state whose change lasts";
                self.referee.violate(console.life, "corrupt-state", what);
            }
            return;
        };
        console.corruptions.push(chosen);
        console.corruptions.sort_by_key(|corruption| corruption.frame);
    }
}
