//! Who is in a match, and how its members agree on each change. Nothing here reads a clock or a link,
//! so the model checker runs these very types.

mod agreement;
mod founding;
mod liveness;
mod machine;
mod motion;
mod seat;
mod traffic;
mod view;

pub(crate) use agreement::Frames;
pub(crate) use founding::{Founding, Proposal};
pub(crate) use machine::{Effect, Membership};
pub(crate) use motion::{Candidate, Motion, Promise};
pub(crate) use seat::Seat;
pub(crate) use view::{Change, Cut, View, ViewId, ViewLog};
