//! All that a game needs of the other crates, so that it can depend on this one alone.

pub use lagstorm_authority::{
    Authoritative, Coding, Entities, EntityId, Fields, Interest, Priority, Replicated, Scene,
};
pub use lagstorm_chaos::{
    Bot, Catalog, GameFactory, GameSetup, Presses, Probe, SimpleGame, arbitrary_player,
};
pub use lagstorm_core::{
    Checksum, ConfirmedFrame, Frame, Game, Input, InputStatus, PlainGame, PlayerId, PlayerInput,
    Snapshot, Step, Value,
};
pub use lagstorm_scenario::{GameInfo, GameOptions, InputStyle};
