//! What a game adds to [`Game`] to be played on a server.

use std::fmt;

use lagstorm_core::{Frame, Game, PlayerId};

use crate::{Entities, Interest, Replicated, Scene};

/// Names one entity for as long as it exists.
///
/// An entity whose id changes is not interpolated from where it was, so a new id is how to teleport
/// one. Small ids take fewer bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(u32);

impl EntityId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A [`Game`] that runs on a server, and is shown to clients as entities.
///
/// Only the server advances it. A player who is not connected is [`Absent`](crate::InputStatus),
/// and an input that came too late is stood in for as `Predicted`. A client has an instance too,
/// which stays as it was made, so that [`predict`](Self::predict) can read the map from it.
pub trait Authoritative: Game {
    /// What a client knows of one thing. Use an enum for several kinds of thing.
    type Entity: Replicated;
    /// What every client knows of the match; `()` if there is nothing.
    type Globals: Replicated;

    /// Lists every entity.
    fn entities(&self, entities: &mut Entities<'_, Self::Entity>);

    /// The globals as they are now.
    fn globals(&self) -> Self::Globals;

    /// The entity that a player's inputs move. It is in every snapshot that the player gets.
    fn avatar(&self, player: PlayerId) -> Option<EntityId>;

    /// What `advance` does to an avatar that nothing else touches. Have `advance` call the same code.
    fn predict(&self, avatar: &mut Self::Entity, frame: Frame, input: &Self::Input);

    /// Lists what a player is told of. By default that is everything, at high priority.
    fn interest(&self, player: PlayerId, interest: &mut Interest<'_>) {
        let _ = player;
        interest.add_all(crate::Priority::High);
    }

    /// Makes an input one that a player may give, as by shortening a stick that is tilted too far.
    /// Both ends call it, and a second call must change nothing. By default it is
    /// [`Game::validate_input`].
    fn validate(input: &mut Self::Input) {
        Self::validate_input(input);
    }

    /// What to apply when the input after `last` is late. Leave out what must not happen twice.
    fn stand_in(last: &Self::Input) -> Self::Input {
        last.clone()
    }

    /// Whether an input is aimed at something, and so is to be [judged](Self::judge).
    fn is_aimed(input: &Self::Input) -> bool {
        let _ = input;
        false
    }

    /// Compensates for lag: finds what an aimed input hits in the scene that its player saw, and
    /// writes that into the input for `advance` to act on. So a replay needs only the inputs.
    ///
    /// Have [`validate`](Self::validate) clear the field, or a client could fill it in.
    fn judge(&self, player: PlayerId, input: &mut Self::Input, seen: &Scene<'_, Self::Entity>) {
        let _ = (player, input, seen);
    }
}

/// The input for the `missed`th tick in a row that has none; `last` is that of the tick before.
pub(crate) fn stand_in<G: Authoritative>(last: &G::Input, missed: u64, rate: u32) -> G::Input {
    // After a quarter of a second, a player is more likely gone than still holding on.
    if missed <= u64::from(rate.div_ceil(4)) { G::stand_in(last) } else { G::Input::default() }
}
