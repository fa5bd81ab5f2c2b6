//! Terminal views of reports and errors.
//!
//! Each view is a string with ANSI styles, for a stream that strips them where they are not wanted.
//! Text that came from a user has been through [`printable`].

#![forbid(unsafe_code)]

mod capture;
mod costs;
mod errors;
mod fields;
mod hunts;
mod replays;
mod results;
mod style;
mod summaries;
mod table;
mod traffic;

pub use capture::Capture;
#[doc(hidden)]
pub use costs::{engine_costs, game_costs, short_time};
pub use errors::{error, scenario_error, warning};
pub use fields::desync_details;
#[doc(hidden)]
pub use hunts::{hunt_results, shrunk_failure};
pub use replays::{as_played, comparison, fail_lines, flaw, verification};
#[doc(hidden)]
pub use results::speed;
pub use results::{failures, results_table, summary};
pub use style::{counted, printable};
pub use summaries::{dump_summary, replay_summary, report_summary};
#[doc(hidden)]
pub use traffic::traffic_table;
