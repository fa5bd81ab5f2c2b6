//! Each mode's processes, put in the simulator under their checks; and campaigns of such runs.

pub(crate) mod authority;
pub(crate) mod campaign;
mod capability;
pub(crate) mod catalog;
pub(crate) mod host;
#[cfg(unix)]
pub(crate) mod isolation;
pub(crate) mod live;
mod node;
pub mod playback;
pub(crate) mod process_cast;
pub(crate) mod replays;
pub(crate) mod rollback_cast;
pub(crate) mod rollback_node;
pub(crate) mod run;

pub use campaign::{Shard, run_campaign};
pub use capability::{Capabilities, Capability};
pub use catalog::Catalog;
pub use host::Host;
#[cfg(unix)]
pub use isolation::Limits;
pub use live::{LivePeer, LiveSetup};
pub use node::{Node, NodeError, NodeSetup};
pub use process_cast::ProcessSetup;
pub use replays::ReplayChunk;
pub use rollback_node::RollbackNode;
