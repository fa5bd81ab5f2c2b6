//! Replays, dumps and reports after the event: playing them again, comparing and summarising them.

mod compare;
mod export;
mod incidents;
mod report_summary;
mod resimulator;
mod saved_runs;
mod summary;

pub use compare::{Comparison, InputDifference, PrintedState};
pub use export::Export;
pub use incidents::{DesyncIncident, Incident, Incidents};
pub use report_summary::{LinkTotals, PeerTotals, ReportSummary, SavedReport, ScenarioSummary};
pub(crate) use resimulator::Resimulate;
pub use resimulator::{PlayError, Resimulator};
pub use saved_runs::for_each_run;
pub use summary::{Adoption, DumpSummary, PeerSummary, ReplaySummary};
