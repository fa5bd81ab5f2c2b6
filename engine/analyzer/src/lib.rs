//! Turns a packet capture of a game into the causes of its lag, ways to save bandwidth, likely
//! cheats, a comparison of regions, and a scenario that reproduces it.
//!
//! An [`Analyzer`] [reads](Analyzer::read) a capture or a log, or is [pushed](Analyzer::push) datagrams
//! one at a time. A [`Protocol`] tells it where a game keeps its sequence numbers and clocks. With
//! none, it works from sizes and times, and says what it [cannot know](Unknown).
//!
//! ```
//! use std::time::Duration;
//!
//! use lagstorm_analyzer::{Analyzer, Cause, Counter, Datagram, Message};
//!
//! let (client, server) = ("192.0.2.1:5000".parse()?, "192.0.2.2:7777".parse()?);
//! let mut analyzer = Analyzer::default();
//! for sequence in (0..600).filter(|sequence| !(300..320).contains(sequence)) {
//!     let datagram = Datagram::new(Duration::from_millis(sequence * 20), client, server, &[]);
//!     let mut message = Message::default();
//!     message.sequence = Some(Counter::new(sequence, 16));
//!     analyzer.push_message(&datagram.with_length(40), &message);
//! }
//! let stream = &analyzer.report().streams[0];
//! assert_eq!((stream.lost, stream.spikes[0].cause), (Some(20), Cause::LossBurst));
//! # Ok::<(), std::net::AddrParseError>(())
//! ```

#![forbid(unsafe_code)]

mod address;
mod analyzer;
mod bandwidth;
mod cheats;
mod datagram;
mod decryption;
mod error;
mod fit;
mod input;
mod intake;
mod latency;
mod loss;
mod message;
mod protocol;
mod regions;
mod report;
mod results;
mod stats;
mod timeline;
mod track;

pub use address::AddressRange;
pub use analyzer::Analyzer;
pub use bandwidth::{Bandwidth, Bytes, MessageType, Suggestion, Technique};
pub use cheats::{Cheat, Finding};
pub use datagram::Datagram;
pub use error::Error;
pub use fit::{Fit, Fitted};
pub use lagstorm_scenario::Named;
pub use latency::{Cause, RoundTrips, Spike};
pub use loss::{Gaps, Loss, LossPattern, Recovery};
pub use message::{Counter, Message};
pub use protocol::{BuiltIn, Definition, Protocol};
pub use regions::{
    Comparison, Difference, Estimate, Forecast, Measure, Path, Placement, Region, Regions,
};
pub use report::{Flow, Progress, Report, Stream, Unknown};
pub use stats::Point;
