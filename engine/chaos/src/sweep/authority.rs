//! A server's game is playable if its clients are seldom corrected or out of snapshots, and an
//! interpolation delay keeps it so.

use std::time::Duration;

use lagstorm_scenario::Scenario;
use serde::{Deserialize, Serialize};

use super::{Advice, Figures, Held, Rules};
use crate::report::{Outcome, PeerReport, RunReport, highest, millis};
use crate::sim::micros;

/// What counts as playable.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuthorityLimits {
    /// The largest share of any client's ticks on which it may be corrected.
    pub max_corrected: f64,
    /// The largest share on which it may have nothing to interpolate towards.
    pub max_underrun: f64,
}

/// The worst of any client, with any seed; `None` if none played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuthorityFigures {
    /// The share of ticks on which it was corrected.
    // It must be there, as it tells these figures from those of the other mode.
    #[serde(deserialize_with = "Option::deserialize")]
    pub corrected: Option<f64>,
    /// The share with nothing to interpolate towards.
    pub underrun: Option<f64>,
    /// The longest that a changed entity went without an update.
    pub max_staleness_ms: Option<f64>,
    /// The mean time from a press to the server's applying it.
    pub input_latency_ms: Option<f64>,
}

/// The shortest interpolation delay that is playable.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuthorityAdvice {
    /// That delay.
    pub interpolation_delay_ms: f64,
    /// The share of ticks that were corrected with it.
    pub corrected: f64,
    /// The share with nothing to interpolate towards.
    pub underrun: f64,
}

impl AuthorityAdvice {
    /// Every multiple of this is tried.
    pub const STEP_MS: u64 = 25;
    /// The longest delay that is.
    pub const MAX_MS: u64 = 500;
}

impl From<AuthorityFigures> for Figures {
    fn from(figures: AuthorityFigures) -> Self {
        Self::Authority(figures)
    }
}

impl Rules for AuthorityLimits {
    type Figures = AuthorityFigures;

    fn add(worst: &mut AuthorityFigures, run: &RunReport) {
        for (peer, client) in run.clients() {
            worst.corrected = highest([worst.corrected, peer.corrected_share()]);
            worst.underrun = highest([worst.underrun, peer.underrun_share()]);
            worst.max_staleness_ms = highest([worst.max_staleness_ms, client.max_staleness_ms]);
            worst.input_latency_ms =
                highest([worst.input_latency_ms, client.input_latency_ms.mean]);
        }
    }

    fn fault_of(&self, run: &RunReport) -> Option<String> {
        let first = |is_so: &dyn Fn(&PeerReport) -> bool, what: &str| {
            let (peer, _) = run.clients().find(|(peer, _)| is_so(peer))?;
            Some(format!("{} {what}", peer.name))
        };
        // With no ticks it has no shares to be over a limit.
        let is_left_out = |peer: &PeerReport| {
            peer.ticks == 0
                && !matches!(peer.outcome, Outcome::Crashed | Outcome::Left | Outcome::Expelled)
        };
        first(&is_left_out, "never got into the game")
            .or(first(
                &|it| it.corrected_share() > Some(self.max_corrected),
                "is corrected too often",
            ))
            .or(first(
                &|it| it.underrun_share() > Some(self.max_underrun),
                "has too many underruns",
            ))
    }

    fn advise(
        &self,
        scenario: &Scenario,
        held: Held,
        mut attempt: impl FnMut(&Scenario) -> Option<AuthorityFigures>,
    ) -> Option<Advice> {
        let mut advice = |tried: &Scenario| {
            let figures = attempt(tried)?;
            let (corrected, underrun) = figures.corrected.zip(figures.underrun)?;
            let interpolation_delay_ms = millis(micros(tried.peers[0].session.interpolation_delay));
            Some(Advice::Authority(AuthorityAdvice { interpolation_delay_ms, corrected, underrun }))
        };
        if held.delay {
            return advice(scenario);
        }
        let mut tried = scenario.clone();
        (0..=AuthorityAdvice::MAX_MS).step_by(AuthorityAdvice::STEP_MS as usize).find_map(|ms| {
            for peer in &mut tried.peers {
                peer.session.interpolation_delay = Duration::from_millis(ms);
            }
            advice(&tried)
        })
    }
}
