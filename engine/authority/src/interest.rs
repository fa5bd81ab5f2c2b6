//! Which entities a client is told of, and how often.

use lagstorm_core::PlayerId;

use crate::capture::Capture;
use crate::{Authoritative, EntityId};

/// The most entities that one client is told of at once. Any more are left out, lowest priority first.
pub const MAX_INTEREST: usize = 32_768;

/// How often a changing entity is sent. When a budget cannot carry them all, each waits longer in
/// the same proportion, so none waits for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Priority {
    /// In every snapshot, whatever else has to wait.
    Critical,
    /// In every snapshot that has room. Use it for whatever can be aimed at.
    High,
    /// In every second one, by default.
    Medium,
    /// In every fifth one, by default.
    Low,
}

/// One entity that a client is to be told of.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Wish {
    pub id: u32,
    pub priority: Priority,
    /// In the capture's entries.
    pub(crate) position: usize,
}

/// Takes the entities that one player is told of, in [`Authoritative::interest`]. One that drops out
/// is despawned on that client.
pub struct Interest<'a> {
    capture: &'a Capture,
    wishes: &'a mut Vec<Wish>,
}

impl Interest<'_> {
    /// Adds an entity, if it exists. Of several priorities for one, the highest counts.
    pub fn add(&mut self, id: EntityId, priority: Priority) {
        // Games often list them in order.
        let (id, next) = (id.get(), self.wishes.last().map_or(0, |last| last.position + 1));
        let is_next = self.capture.ids.get(next) == Some(&id);
        let position = if is_next { Some(next) } else { self.capture.position_of(id) };
        self.wishes.extend(position.map(|position| Wish { id, priority, position }));
    }

    /// Adds every entity.
    pub fn add_all(&mut self, priority: Priority) {
        let entries = self.capture.entries.iter().enumerate();
        self.wishes.extend(entries.map(|(position, it)| Wish { id: it.id, priority, position }));
    }
}

/// Replaces `wishes` with a player's interest, by id, and gives the player's avatar.
pub fn gather<G: Authoritative>(
    game: &G,
    player: PlayerId,
    capture: &Capture,
    wishes: &mut Vec<Wish>,
) -> Option<u32> {
    wishes.clear();
    let avatar = game.avatar(player).filter(|id| capture.position_of(id.get()).is_some());
    let mut interest = Interest { capture, wishes };
    game.interest(player, &mut interest);
    avatar.into_iter().for_each(|id| interest.add(id, Priority::Critical));
    let avatar = avatar.map(EntityId::get);
    tidy(wishes, avatar);
    avatar
}

fn tidy(wishes: &mut Vec<Wish>, avatar: Option<u32>) {
    wishes.sort_by_key(|wish| (wish.id, wish.priority));
    wishes.dedup_by_key(|wish| wish.id);
    if wishes.len() > MAX_INTEREST {
        wishes.sort_by_key(|wish| (Some(wish.id) != avatar, wish.priority));
        wishes.truncate(MAX_INTEREST);
        wishes.sort_by_key(|wish| wish.id);
    }
}
