//! Who is in a match, and how its members agree on each change. Nothing here reads a clock or a link,
//! so the model checker runs these very types.

mod agreement;
mod founding;
mod machine;
mod seat;
mod view;

pub(crate) use agreement::{Candidate, Motion, Promise};
pub(crate) use founding::{Founding, Proposal};
pub(crate) use machine::{Effect, Frames, Membership};
pub(crate) use seat::Seat;
pub(crate) use view::{Change, Cut, View, ViewId, ViewLog};
