//! Terminal views of reports and errors.
//!
//! Each view is a string with ANSI styles, for a stream that strips them where they are not wanted.
//! Text that came from a user has been through [`printable`].

#![forbid(unsafe_code)]

mod errors;
mod results;
mod style;
mod table;

pub use errors::{error, scenario_error};
pub use results::{desync_details, failures, results_table, summary};
pub use style::{counted, printable};
