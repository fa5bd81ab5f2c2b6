//! What one direction of a network path does to a packet.
//!
//! A [`Link`] does no I/O: it is told when a packet of some size is sent, and says what becomes of
//! it. The same seed gives the same fates on every platform.
//!
//! ```
//! use std::time::Duration;
//!
//! use lagstorm_link::{Conditions, Fate, Link};
//!
//! let mut conditions = Conditions::default();
//! conditions.delay = Duration::from_millis(75);
//! let mut link = Link::new(7, conditions);
//! let Fate::Arrives(arrival) = link.send(1_000, 32) else { panic!("this link loses nothing") };
//! assert_eq!(arrival.at_micros, 76_000);
//! ```

#![forbid(unsafe_code)]

mod conditions;
mod end_to_end;
mod link;
#[doc(hidden)]
pub mod netem;
mod other_traffic;
mod presets;
mod random;
mod totals;
#[doc(hidden)]
pub mod trace;

pub use conditions::{BurstLoss, Conditions, Distribution, Jitter, Reorder};
#[doc(hidden)]
pub use end_to_end::{EndToEnd, Passage};
pub use link::{Arrival, Fate, HEADER_BYTES, Link, Loss};
#[doc(hidden)]
pub use presets::Preset;
#[doc(hidden)]
pub use random::Stream;
pub use random::derive_seed;
pub use totals::Totals;
