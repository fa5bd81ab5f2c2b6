//! A rig in which a test says what becomes of each datagram, and when each process runs.

use lagstorm_rollback::*;

use crate::rig::*;

/// In rounds, at the default settings.
pub const INTERRUPT: u64 = 30;
pub const STALE: u64 = 60;
pub const TIMEOUT: u64 = 300;

/// Long enough for a silent process to go stale, and for its successor to call again.
pub const SUCCESSION: u64 = STALE + 40;

const INPUT_DELAY: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It comes on the next round.
    Pass,
    Lose,
    /// It waits for [`Script::take`].
    Hold,
}

pub struct Script {
    pub rig: Rig,
    letters: &'static str,
    held: Vec<Sent>,
    /// Each process that a restart has ended, with its peer.
    ended: Vec<(usize, End)>,
}

impl Script {
    /// An open slot is not running.
    pub fn new(letters: &'static str) -> Self {
        let mut rig = Rig::cast(letters, |_, builder| builder);
        letters.match_indices('O').for_each(|(peer, _)| rig.crash(peer));
        Self { rig, letters, held: Vec::new(), ended: Vec::new() }
    }

    pub fn playing(letters: &'static str) -> Self {
        let mut script = Self::new(letters);
        script.run(SUCCESSION);
        script
    }

    pub fn run_with(&mut self, rounds: u64, mut fate: impl FnMut(&Sent) -> Fate) {
        for _ in 0..rounds {
            self.rig.ends.iter_mut().for_each(|end| end.world.may_jump = true);
            self.rig.play_tapped(1, |sent| {
                let fate = fate(sent);
                self.held.extend((fate == Fate::Hold).then(|| sent.clone()));
                (fate == Fate::Pass).then_some(1)
            });
        }
    }

    pub fn run(&mut self, rounds: u64) {
        self.run_with(rounds, |_| Fate::Pass);
    }

    pub fn run_losing(&mut self, rounds: u64, is_lost: impl Fn(&Sent) -> bool) {
        self.run_with(rounds, |sent| if is_lost(sent) { Fate::Lose } else { Fate::Pass });
    }

    pub fn run_holding(&mut self, rounds: u64, is_held: impl Fn(&Sent) -> bool) {
        self.run_with(rounds, |sent| if is_held(sent) { Fate::Hold } else { Fate::Pass });
    }

    pub fn run_until(
        &mut self,
        fate: impl Fn(&Sent) -> Fate,
        has_happened: impl Fn(&Self) -> bool,
    ) {
        while !has_happened(self) {
            self.run_with(1, &fate);
        }
    }

    /// Runs until all the others have started. The peer hears only what they need it to answer.
    pub fn start_without(&mut self, peer: usize) {
        let (host, others) = (self.letters.find('H'), self.letters.len() - 1);
        let is_needed = |sent: &Sent| sent.is_hello() || Some(sent.from) == host && sent.is_note();
        self.run_until(
            |sent| lose_if(sent.to == peer && !is_needed(sent)),
            |script| script.has_started().len() == others,
        );
        assert!(!self.is_member(peer));
    }

    /// The held datagrams of one direction, oldest first. There must be some.
    #[track_caller]
    pub fn take(&mut self, from: usize, to: usize) -> Vec<Sent> {
        let taken: Vec<_> = self.held.extract_if(.., |sent| sent.is(from, to)).collect();
        assert!(!taken.is_empty(), "nothing from {from} to {to} was held");
        taken
    }

    /// Hands these over now, in this order.
    pub fn deliver<'a>(&mut self, datagrams: impl IntoIterator<Item = &'a Sent>) {
        let now = self.rig.now();
        for sent in datagrams {
            let session = self.session(sent.to % 1000);
            session.handle_datagram(now, &sent.from, &sent.bytes);
            session.check_invariants();
        }
    }

    #[track_caller]
    pub fn release(&mut self, from: usize, to: usize) {
        let datagrams = self.take(from, to);
        self.deliver(&datagrams);
    }

    pub fn release_all(&mut self) {
        let datagrams = std::mem::take(&mut self.held);
        self.deliver(&datagrams);
    }

    pub fn session(&mut self, peer: usize) -> &mut Session<Vec<u8>, State, usize> {
        &mut self.rig.ends[peer].session
    }

    pub fn freeze(&mut self, peer: usize) {
        self.rig.crash(peer);
    }

    pub fn wake(&mut self, peer: usize) {
        self.rig.ends[peer].is_running = true;
    }

    /// A new process takes the peer's address, and presses what no other process does.
    pub fn restart(&mut self, peer: usize) {
        let old = self.rig.restart_in_place(peer, cast(self.letters, peer));
        self.ended.push((peer, old));
        self.rig.ends[peer].signature = Some(self.ended.len() as u8);
    }

    pub fn is_linked(&self, peer: usize, to: u16) -> bool {
        self.rig.ends[peer].session.link_stats(PeerId::new(to)).is_some()
    }

    pub fn is_member(&self, peer: usize) -> bool {
        self.rig.members(peer).contains(&peer)
    }

    pub fn has_started(&self) -> Vec<usize> {
        (0..self.letters.len()).filter(|&peer| self.is_member(peer)).collect()
    }

    /// Every peer is in one match that moves on, no process has seen a desync, and none has confirmed
    /// an input that was not pressed. Gives each peer's events.
    #[track_caller]
    pub fn assert_one_match(&mut self) -> Vec<Vec<Event>> {
        let all = Vec::from_iter(0..self.letters.len());
        let (members, before) =
            (&all[..self.letters.trim_end_matches('S').len()], self.rig.confirmed(0));
        self.run(60);
        let events: Vec<_> = all.iter().map(|&peer| self.rig.events(peer)).collect();
        for &peer in &all {
            assert_eq!(self.rig.members(peer), members, "{peer}: {:?}", events[peer]);
        }
        self.rig.assert_together(&all, before + 40);
        assert!(
            !events.iter().flatten().any(|it| matches!(it, Event::Desync { .. })),
            "{events:?}"
        );
        self.assert_inputs_were_pressed();
        events
    }

    /// The same, and each link was made once, and nobody was ever dropped.
    #[track_caller]
    pub fn assert_undisturbed(&mut self) {
        for events in self.assert_one_match() {
            let links = events.iter().filter(|it| matches!(it, Event::Connected { .. })).count();
            assert!(links < self.letters.len(), "{events:?}");
            assert_eq!(drops(events), []);
        }
    }

    /// Between two absences, a player's inputs are the first presses of one process. In its own
    /// frames, the last such run is that process's own.
    #[track_caller]
    fn assert_inputs_were_pressed(&self) {
        let ended = self.ended.iter().map(|(peer, end)| (*peer, end));
        let processes = Vec::from_iter(ended.chain(self.rig.ends.iter().enumerate()));
        let players = self.letters.match_indices(['P', 'O']).map(|(peer, _)| peer);
        for (player, peer) in players.enumerate() {
            for &(observer, end) in processes.iter().filter(|(_, end)| end.world.skipped == 0) {
                let inputs = Vec::from_iter(end.world.confirmed.iter().map(|it| &it.0[player]));
                let is_absent = |input: &&PlayerInput<_>| input.status() == InputStatus::Absent;
                let runs = Vec::from_iter(inputs.split(is_absent).filter(|run| !run.is_empty()));
                let was_pressed_by = |run: &[&PlayerInput<Vec<u8>>], presser: &End| {
                    let pressed = [&vec![vec![]; INPUT_DELAY][..], &presser.presses].concat();
                    run.iter().map(|input| input.value()).eq(pressed.iter().take(run.len()))
                };
                for run in &runs {
                    let mut pressers = processes.iter().filter(|it| it.0 == peer);
                    let is_real = pressers.any(|it| was_pressed_by(run, it.1));
                    assert!(is_real, "{observer} confirmed for {peer}: {run:?}");
                }
                if observer == peer && end.presses.len() > INTERRUPT as usize {
                    assert!(runs.last().is_some_and(|run| was_pressed_by(run, end)), "{peer}");
                }
            }
        }
    }
}

pub fn pass(_: &Sent) -> Fate {
    Fate::Pass
}

pub fn lose_if(is_lost: bool) -> Fate {
    if is_lost { Fate::Lose } else { Fate::Pass }
}
