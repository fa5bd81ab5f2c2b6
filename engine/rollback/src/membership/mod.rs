//! Who is in a match, and how its members agree on each change.

mod agreement;
mod view;

pub(crate) use agreement::{Agreement, Candidate, Promise};
pub(crate) use view::{Change, Cut, Lineage, Roll, View, short_hash};
