//! Starting, waking and ending the process on each machine.

use lagstorm_link::derive_seed;

use super::World;
use super::agenda::Happening;
use super::cast::{Birth, Cast, Turn};
use crate::{NodeError, Outcome};

impl World<'_, '_> {
    pub(super) fn turn(&mut self, peer: usize) -> (&mut dyn Cast, Turn<'_>) {
        let (now_micros, sockets) = (self.now_micros, &mut self.sockets);
        let local_now = self.processes[peer].clock(now_micros);
        (self.cast, Turn { peer, now_micros, local_now, sockets })
    }

    pub(super) fn start(&mut self, peer: usize) -> Result<(), NodeError> {
        let (settings, process) = (&self.scenario.peers[peer], &mut self.processes[peer]);
        let restarts = process.starts;
        let name = match restarts {
            0 => settings.name.clone(),
            _ => format!("{}\0{restarts}", settings.name),
        };
        let seed_for = |what: &str| derive_seed(self.seed, &format!("{what}/{name}"));
        // Real machines do not tick in phase, so each first wakes at its own point in a tick.
        let phase = seed_for("phase") % (1_000_000 / u64::from(self.scenario.tick_rate));
        process.start(seed_for("clock"), self.now_micros + phase);
        let birth = Birth { name: &name, restarts, node_seed: seed_for("node") };
        self.sockets.bind(peer);
        self.book_wake(peer);
        let (cast, turn) = self.turn(peer);
        cast.start(turn, birth)
    }

    /// A frozen process cannot say goodbye, so its leave is a crash.
    pub(super) fn stop(&mut self, peer: usize, means_to_leave: bool) {
        let says_goodbye = means_to_leave && !self.processes[peer].is_frozen();
        if says_goodbye {
            let (cast, turn) = self.turn(peer);
            cast.say_goodbye(turn);
        }
        self.route_sent_datagrams();
        self.sockets.close(peer);
        self.processes[peer].stop();
        let outcome = if says_goodbye { Outcome::Left } else { Outcome::Crashed };
        self.cast.stop(peer, outcome, self.now_micros);
    }

    pub(super) fn book_wake(&mut self, peer: usize) {
        let process = &mut self.processes[peer];
        let next = process.next_wake(self.now_micros);
        if std::mem::replace(&mut process.booked_micros, next) != next
            && let Some(at_micros) = next
        {
            self.agenda.add(at_micros, Happening::Wake(peer));
        }
    }

    pub(super) fn wake(&mut self, peer: usize) -> Result<(), NodeError> {
        if self.processes[peer].booked_micros != Some(self.now_micros) {
            return Ok(());
        }
        let was_frozen = std::mem::take(&mut self.processes[peer].was_frozen);
        let (cast, turn) = self.turn(peer);
        let wanted = cast.wake(turn, was_frozen)?;
        self.processes[peer].sleep(self.now_micros, wanted);
        self.book_wake(peer);
        Ok(())
    }
}
