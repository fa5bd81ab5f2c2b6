//! Cheats: what a sender did that no bad connection would.

mod clock;
mod flood;
mod lag_switch;
mod rhythm;

use std::net::SocketAddr;

pub(crate) use clock::ClockWatch;
pub(crate) use flood::{Pace, Rates, floods};
pub(crate) use lag_switch::Silences;
use lagstorm_scenario::named_enum;
pub(crate) use rhythm::Rhythm;
use serde::{Deserialize, Serialize};

use crate::stats::{rounded, seconds};

named_enum! {
    /// A kind of cheat.
    Cheat, "cheat" {
        /// The sender's clock runs fast.
        FastClock = "fast_clock",
        /// Its packets stop again and again, while it goes on hearing the other end.
        LagSwitch = "lag_switch",
        /// It sends far more than it should.
        Flood = "flood",
        /// Its old packets come again.
        Replay = "replay",
        /// It reports what cannot be true.
        ImpossibleValues = "impossible_values",
        /// Its input keeps a rhythm more exactly than a person can.
        RegularInput = "regular_input",
    }
}

/// A reason to look at a player. It is no proof: an address can be forged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Who.
    pub src: SocketAddr,
    /// Towards whom.
    pub dst: SocketAddr,
    /// What.
    pub cheat: Cheat,
    /// From 0.5, where the evidence is barely enough, towards 1. It is a score, not a probability.
    pub confidence: f64,
    /// When it first showed, from the start of the capture.
    pub at_s: f64,
    /// What shows it, in words.
    pub evidence: String,
}

/// A finding that does not yet know whose it is.
pub(crate) struct Suspicion {
    pub(crate) cheat: Cheat,
    /// How many times the least evidence that counts there is.
    pub(crate) strength: f64,
    pub(crate) at: i64,
    pub(crate) evidence: String,
}

impl Suspicion {
    pub(crate) fn of(self, src: SocketAddr, dst: SocketAddr) -> Finding {
        // A bad enough connection can look like a lag switch, and a controller's turbo like a macro.
        let most =
            if matches!(self.cheat, Cheat::LagSwitch | Cheat::RegularInput) { 0.9 } else { 0.99 };
        let confidence = rounded(most - (most - 0.5) / self.strength.max(1.0).powi(2), 2);
        Finding {
            src,
            dst,
            cheat: self.cheat,
            confidence,
            at_s: seconds(self.at),
            evidence: self.evidence,
        }
    }
}

/// Things of one kind that a sender should never do.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offences {
    count: u64,
    /// The first, and when.
    example: Option<(i64, String)>,
}

impl Offences {
    pub(crate) fn add(&mut self, count: u64, at: i64, describe: impl FnOnce() -> String) {
        self.count += count;
        self.example.get_or_insert_with(|| (at, describe()));
    }

    /// `least` of them make a cheat.
    pub(crate) fn suspicion(&self, cheat: Cheat, least: u64, what: &str) -> Option<Suspicion> {
        let (at, example) = self.example.as_ref().filter(|_| self.count >= least)?;
        let evidence = format!("{} packets {what}{example}", self.count);
        Some(Suspicion { cheat, strength: self.count as f64 / least as f64, at: *at, evidence })
    }
}
