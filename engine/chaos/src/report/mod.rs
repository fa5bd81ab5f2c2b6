//! What a run found, as it is stored and shown.

pub(crate) mod cause;
mod client_sample;
mod peer;
mod run;
mod timeline;
pub(crate) mod warnings;
pub(crate) mod wording;

pub use client_sample::ClientSample;
pub use peer::{
    ClientReport, DropReport, JoinReport, NodeStats, Outcome, PeerReport, ResyncReport, SizeReport,
};
pub use run::{
    DelayReport, DesyncReport, LinkReport, Report, Run, RunReport, Violation, highest, share,
};
pub(crate) use run::{FORMAT, bits_per_second, millis};
pub use timeline::{Mark, Sample, Timeline, Track};
