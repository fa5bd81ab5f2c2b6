//! The input delay that each player plays with.

use lagstorm_scenario::{Mode, Peer, Scenario};

#[derive(Clone, Copy)]
struct Delay {
    at_start: u32,
    current: u32,
    longest: Option<u32>,
}

/// By position; `None` for a peer with no input delay.
#[derive(Default)]
pub(super) struct InputDelays(Vec<Option<Delay>>);

impl InputDelays {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let delay = |peer: &Peer| {
            let at_start = peer.session.input_delay.at_first();
            let has_one = peer.players > 0 && scenario.mode == Mode::Rollback;
            has_one.then_some(Delay { at_start, current: at_start, longest: None })
        };
        Self(scenario.peers.iter().map(delay).collect())
    }

    pub(super) fn set(&mut self, peer: usize, frames: u32) {
        self.0[peer].iter_mut().for_each(|delay| delay.current = frames);
    }

    pub(super) fn note_exit(&mut self, peer: usize) {
        self.0[peer].iter_mut().for_each(|delay| delay.current = delay.at_start);
    }

    /// Gives the delay that the tick was played with.
    #[inline]
    pub(super) fn note_tick(&mut self, peer: usize) -> Option<u32> {
        let delay = self.0[peer].as_mut()?;
        delay.longest = delay.longest.max(Some(delay.current));
        Some(delay.current)
    }

    pub(super) fn longest(&self, peer: usize) -> Option<u32> {
        self.0[peer]?.longest
    }
}
