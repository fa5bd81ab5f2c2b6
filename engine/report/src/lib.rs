//! Views of reports and errors: for the terminal, and as HTML, JUnit XML, Markdown and CSV.
//!
//! A terminal view is a string with ANSI styles, for a stream that strips them where they are not
//! wanted. In every view, text that came from a user has been through [`printable`].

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
mod outcome;
mod replays;
mod results;
mod spreadsheets;
mod story;
mod style;
mod summaries;
mod sweeps;
mod table;
mod traffic;

#[doc(hidden)]
pub use analysis::{
    ANALYSIS_SHEETS, REGION_SHEETS, Sheet, analysis_summary, progress_lines, regions_summary,
};
#[doc(hidden)]
pub use capture::Capture;
#[doc(hidden)]
pub use costs::{engine_costs, game_costs, short_time};
#[doc(hidden)]
pub use digest::{About, Digest, Group};
pub use errors::{error, scenario_error, warning};
pub use fields::desync_details;
#[doc(hidden)]
pub use html::{html, sweep_page, sync_test_page};
#[doc(hidden)]
pub use hunts::{hunt_results, shrunk_failure};
#[doc(hidden)]
pub use junit::junit;
#[doc(hidden)]
pub use markdown::{markdown, sweep_markdown};
#[doc(hidden)]
pub use outcome::pinned_outcome;
pub use replays::{as_played, comparison, fail_lines, flaw, verification};
#[doc(hidden)]
pub use results::{coloured_diff, failures, results_table, speed, summary};
#[doc(hidden)]
pub use spreadsheets::{runs_csv, sweep_csv, telemetry_csv};
#[doc(hidden)]
pub use story::{PlacedStory, Stories, Story};
pub use style::{counted, printable};
pub use summaries::{dump_summary, replay_summary, report_summary};
#[doc(hidden)]
pub use sweeps::sweep_results;
#[doc(hidden)]
pub use traffic::traffic_table;
