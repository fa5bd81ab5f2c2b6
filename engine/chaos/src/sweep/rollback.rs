//! A rollback match is playable if it seldom stalls, and input delay and a window keep it so.

use lagstorm_scenario::{InputDelay, Scenario};
use serde::{Deserialize, Serialize};

use super::{Advice, Figures, Held, Rules};
use crate::report::{PeerReport, RunReport, highest};

/// What counts as playable, and what can be advised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RollbackLimits {
    /// The largest share of any peer's ticks that may be stalled.
    pub max_stall: f64,
    /// The longest input delay to advise.
    pub max_input_delay: u32,
    /// The widest prediction window to advise.
    pub max_window: u32,
}

/// The worst of any peer, with any seed; `None` if nobody played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RollbackFigures {
    /// The share of ticks that were stalled.
    // It must be there, as it tells these figures from those of the other mode.
    #[serde(deserialize_with = "Option::deserialize")]
    pub stall: Option<f64>,
    /// The longest stall.
    pub max_stall_ms: Option<f64>,
    /// The deepest rollback.
    pub max_rollback: Option<u64>,
}

/// The shortest input delay that is playable, and then the narrowest window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RollbackAdvice {
    /// In frames.
    pub input_delay: u32,
    /// The prediction window, in frames.
    pub max_prediction: u32,
    /// The share of ticks that were stalled with them.
    pub stall: f64,
}

impl From<RollbackFigures> for Figures {
    fn from(figures: RollbackFigures) -> Self {
        Self::Rollback(figures)
    }
}

impl Rules for RollbackLimits {
    type Figures = RollbackFigures;

    fn add(worst: &mut RollbackFigures, run: &RunReport) {
        for peer in &run.peers {
            worst.stall = highest([worst.stall, peer.stall_share()]);
            worst.max_stall_ms = highest([worst.max_stall_ms, peer.longest_stall_ms()]);
            worst.max_rollback = worst.max_rollback.max(peer.deepest_rollback());
        }
    }

    fn fault_of(&self, run: &RunReport) -> Option<String> {
        let stall = highest(run.peers.iter().map(PeerReport::stall_share));
        if run.peers.iter().all(|peer| peer.confirmed_frame == 0) {
            Some("the match never started".to_owned())
        } else {
            (stall > Some(self.max_stall)).then(|| "it stalls too much".to_owned())
        }
    }

    /// Loss makes a longer delay worse now and then, so each is tried in turn, not by halving.
    fn advise(
        &self,
        scenario: &Scenario,
        held: Held,
        mut attempt: impl FnMut(&Scenario) -> Option<RollbackFigures>,
    ) -> Option<Advice> {
        let mut attempt = |delay: Option<u32>, window: Option<u32>| {
            let mut tried = scenario.clone();
            for session in tried.peers.iter_mut().map(|peer| &mut peer.session) {
                session.input_delay = delay.map_or(session.input_delay, InputDelay::Frames);
                session.max_prediction = window.unwrap_or(session.max_prediction);
            }
            let session = tried.peers[0].session;
            Some(RollbackAdvice {
                input_delay: session.input_delay.at_first(),
                max_prediction: session.max_prediction,
                stall: attempt(&tried)?.stall?,
            })
        };
        let choices = |is_held: bool, most: u32| -> Vec<Option<u32>> {
            if is_held { vec![None] } else { (0..=most).map(Some).collect() }
        };
        let mut windows = choices(held.window, self.max_window);
        let widest = windows.pop()?;
        let (delay, mut best) = (choices(held.delay, self.max_input_delay).into_iter())
            .find_map(|delay| Some((delay, attempt(delay, widest)?)))?;
        while let Some(narrower) = windows.pop().and_then(|window| attempt(delay, window)) {
            best = narrower;
        }
        Some(Advice::Rollback(best))
    }
}
