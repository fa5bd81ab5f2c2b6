//! Views of reports and errors: for the terminal, and as HTML, JUnit XML, Markdown and CSV.
//!
//! A terminal view is a string with ANSI styles, for a stream that strips them where they are not
//! wanted. In every view, text that came from a user has been through `printable`.
//!
//! ```
//! use lagstorm_report::{counted, printable};
//!
//! assert_eq!(counted(2, "run"), "2 runs");
//! assert!(!printable("\u{1b}[2J").contains('\u{1b}'));
//! ```
//!
//! This crate serves Lagstorm's own, and promises no API.

#![doc(hidden)]
#![forbid(unsafe_code)]

mod analysis;
mod capture;
mod clients;
mod costs;
mod digest;
mod errors;
mod fields;
mod figures;
mod html;
mod hunts;
mod junit;
mod markdown;
mod notes;
mod outcome;
mod overview;
mod replays;
mod results;
mod spool;
mod spreadsheets;
mod story;
mod style;
mod summaries;
mod sweeps;
mod table;
mod traffic;
mod warnings;

pub use analysis::{
    ANALYSIS_SHEETS, REGION_SHEETS, Sheet, analysis_summary, progress_lines, regions_summary,
};
pub use capture::Capture;
pub use costs::{engine_costs, game_costs, short_time};
pub use digest::{About, Counts, Digest, Group};
pub use errors::{error, scenario_error, warning};
pub use fields::desync_details;
pub use html::{html, sweep_page, sync_test_page};
pub use hunts::{hunt_results, shrunk_failure};
pub use junit::{junit, junit_error};
pub use markdown::{markdown, sweep_markdown};
pub use outcome::pinned_outcome;
pub use replays::{as_played, comparison, fail_lines, flaw, verification};
pub use results::{coloured_diff, report_line, results, results_table, speed, summary};
pub use spool::{Runs, Spool, Stub};
pub use spreadsheets::{runs_csv, sweep_csv, telemetry_csv};
pub use story::{PlacedStory, Stories, Story};
pub use style::{counted, printable};
pub use summaries::{dump_summary, replay_summary, report_summary};
pub use sweeps::sweep_results;
pub use traffic::traffic_table;
