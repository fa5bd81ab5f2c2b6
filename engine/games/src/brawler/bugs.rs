//! Classic determinism mistakes, planted around the clean game.
//!
//! What a real process would get from its machine (hash keys, a clock, thread timing) comes here
//! from a seeded stream that no load rewinds, so each mistake shows the same way every time.

use lagstorm_core::{Game, PlainGame, Step};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::{Brawler, Buttons, CAMERA_LAG};

/// The ids of fireballs thrown longer ago than this are not taken back by `DeepRollback`.
const ID_UNDO_FRAMES: u64 = 5;

/// A mistake that makes peers disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bug {
    /// The random generator is left out of the snapshot.
    UnsavedRng,
    /// Fighters take their turns in the iteration order of a hash map.
    MapOrder,
    /// The round's timer follows the machine's clock.
    LocalClock,
    /// Snapshots share the live list of fireballs instead of copying it.
    ShallowSave,
    /// The camera is a sum of floats, added in the order that worker threads finish.
    FloatOrder,
    /// A rollback of 6 frames or more across a fireball's spawn does not take back its id.
    DeepRollback,
}

impl Bug {
    /// Every bug, with the name that scenarios use for it.
    pub const NAMED: &[(&str, Self)] = &[
        ("unsaved-rng", Self::UnsavedRng),
        ("map-order", Self::MapOrder),
        ("local-clock", Self::LocalClock),
        ("shallow-save", Self::ShallowSave),
        ("float-order", Self::FloatOrder),
        ("deep-rollback", Self::DeepRollback),
    ];
}

/// A [`Brawler`] with at most one [`Bug`].
pub struct BuggyBrawler {
    game: Brawler,
    bug: Option<Bug>,
    machine: SplitMix64,
    clock_ms: u64,
}

impl BuggyBrawler {
    /// Plants `bug` in `game`. Give each machine its own `machine_seed`.
    pub fn new(game: Brawler, bug: Option<Bug>, machine_seed: u64) -> Self {
        let mut machine = SplitMix64::seed_from_u64(machine_seed);
        Self { game, bug, clock_ms: machine.random_range(0..1000), machine }
    }

    fn shuffled<T>(&mut self, items: impl Iterator<Item = T>) -> Vec<T> {
        let mut keyed: Vec<(u64, T)> = items.map(|item| (self.machine.random(), item)).collect();
        keyed.sort_by_key(|(key, _)| *key);
        keyed.into_iter().map(|(_, item)| item).collect()
    }

    fn advance_in_map_order(&mut self, step: &Step<'_, Buttons>) {
        let turns = self.shuffled(step.inputs().iter().enumerate());
        self.game.take_turns(turns);
        self.game.finish_frame(self.game.is_on_the_second());
    }

    fn advance_by_local_clock(&mut self, step: &Step<'_, Buttons>) {
        let before = self.clock_ms;
        self.clock_ms += self.machine.random_range(14..=19);
        self.game.take_turns(step.inputs().iter().enumerate());
        self.game.finish_frame(self.clock_ms / 1000 != before / 1000);
    }

    fn advance_with_float_camera(&mut self, step: &Step<'_, Buttons>) {
        let before = self.game.camera_x as f32;
        PlainGame::advance(&mut self.game, step);
        let pull = 1.0 / CAMERA_LAG as f32;
        let each = pull / self.game.players.len() as f32;
        let mut terms: Vec<f32> = self.game.players.iter().map(|p| p.x as f32 * each).collect();
        terms.push(before * (1.0 - pull));
        self.game.camera_x = self.shuffled(terms.into_iter()).iter().sum::<f32>() as i32;
    }
}

impl Game for BuggyBrawler {
    type Input = Buttons;
    type Snapshot = Brawler;

    fn advance(&mut self, step: &Step<'_, Buttons>) {
        match self.bug {
            Some(Bug::MapOrder) => self.advance_in_map_order(step),
            Some(Bug::LocalClock) => self.advance_by_local_clock(step),
            Some(Bug::FloatOrder) => self.advance_with_float_camera(step),
            _ => PlainGame::advance(&mut self.game, step),
        }
    }

    fn save(&mut self) -> Brawler {
        let mut snapshot = self.game.clone();
        self.save_over(&mut snapshot);
        snapshot
    }

    fn save_over(&mut self, old: &mut Brawler) {
        old.clone_from(&self.game);
        old.shares_projectiles = self.bug == Some(Bug::ShallowSave);
        if self.bug == Some(Bug::UnsavedRng) {
            old.rng = SplitMix64::seed_from_u64(0);
        }
    }

    fn load(&mut self, snapshot: &Brawler) {
        let (rng, next_id) = (self.game.rng.clone(), self.game.next_projectile_id);
        let is_deep = self.game.frame.saturating_sub(snapshot.frame) > ID_UNDO_FRAMES;
        let shared = snapshot.shares_projectiles.then(|| self.game.projectiles.clone());
        self.game.clone_from(snapshot);
        match (self.bug, shared) {
            (_, Some(projectiles)) => self.game.projectiles = projectiles,
            (Some(Bug::UnsavedRng), _) => self.game.rng = rng,
            (Some(Bug::DeepRollback), _) if is_deep => self.game.next_projectile_id = next_id,
            _ => {}
        }
    }
}
