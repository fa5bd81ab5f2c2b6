//! Armies of small units, for any number of players: the game with a large state.
//!
//! Each player moves a banner that their units steer by. Units that touch push each other apart,
//! and enemies wound each other. The fallen are replaced, unless their player is absent.

mod grid;
mod orders;
pub mod players;
mod served;
#[cfg(test)]
mod tests;
mod unit;

use grid::Grid;
use lagstorm_core::{Game, InputStatus, PlayerInput, Step};
pub use orders::{Orders, Stance};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::{Deserialize, Serialize};
pub use served::{Census, Piece};
use unit::Unit;

/// How many units a match has unless it says otherwise.
pub const DEFAULT_UNITS: u32 = 1000;
/// The most units. At 16 bytes each, they keep a state under the 16 MiB that can be sent to a peer.
pub const MAX_UNITS: u32 = 1_000_000;

/// The most players.
pub const MAX_PLAYERS: usize = 256;

/// Positions are in 256ths of a pixel.
const PIXEL: i32 = 256;
const BANNER_SPEED: i32 = 3 * PIXEL;

/// An army that has lost everyone is whole again within this many frames.
const MUSTER_FRAMES: u32 = 128;

/// The ids before this one are the banners'.
const FIRST_UNIT_ID: u32 = MAX_PLAYERS as u32;

/// A match. Its [`Battle`] is saved, and its grid is filled again in every frame.
pub struct Crowd {
    battle: Battle,
    grid: Grid,
    /// What a server calls each unit. The rules do not use them, so they are not saved.
    ids: Vec<u32>,
    next_id: u32,
}

/// The whole state of a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Battle {
    rng: SplitMix64,
    armies: Vec<Army>,
    units: Vec<Unit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Army {
    banner: [i32; 2],
    /// `None` while its player is absent.
    stance: Option<Stance>,
    full_strength: u32,
    strength: u32,
    /// Its units that died of wounds rather than age.
    losses: u64,
}

fn move_banner(banner: &mut [i32; 2], orders: &Orders, side: i32) {
    for (at, tilt) in banner.iter_mut().zip(orders.stick) {
        *at = at.saturating_add(i32::from(tilt) * BANNER_SPEED / 128).clamp(0, side - 1);
    }
}

impl Battle {
    /// Whether the armies' strengths add up to the units on the field, as they should.
    pub fn is_counted_rightly(&self) -> bool {
        self.armies.iter().map(|army| army.strength as usize).sum::<usize>() == self.units.len()
    }

    /// Whether any unit has died of its wounds.
    pub fn has_had_a_casualty(&self) -> bool {
        self.armies.iter().any(|army| army.losses > 0)
    }

    fn copy_from(&mut self, source: &Self) {
        self.rng = source.rng.clone();
        self.armies.clone_from(&source.armies);
        self.units.clone_from(&source.units);
    }

    fn take_orders(&mut self, inputs: &[PlayerInput<Orders>], side: i32) {
        for (army, input) in self.armies.iter_mut().zip(inputs) {
            let orders = input.value();
            army.stance = (input.status() != InputStatus::Absent).then_some(orders.stance);
            move_banner(&mut army.banner, orders, side);
        }
    }

    fn bury(&mut self) {
        self.units.retain(|unit| {
            if !unit.is_alive() {
                let army = &mut self.armies[usize::from(unit.army)];
                army.strength = army.strength.saturating_sub(1);
                army.losses += u64::from(unit.hp == 0);
            }
            unit.is_alive()
        });
    }

    /// Gives each army that has a player up to one `frames`th of its units.
    fn muster(&mut self, frames: u32, side: i32) {
        for (index, army) in (0..=u8::MAX).zip(&mut self.armies) {
            let missing = army.full_strength.saturating_sub(army.strength);
            let recruits = army.stance.map_or(0, |_| army.full_strength.div_ceil(frames));
            for _ in 0..recruits.min(missing) {
                self.units.push(Unit::recruit(index, side, &mut self.rng));
                army.strength += 1;
            }
        }
    }
}

impl Crowd {
    /// The start of a match, with `units` shared among the players. Every peer must give the same
    /// seed.
    ///
    /// # Panics
    /// If there are over [`MAX_PLAYERS`] players or [`MAX_UNITS`] units.
    pub fn new(players: usize, units: u32, seed: u64) -> Self {
        assert!(players <= MAX_PLAYERS && units <= MAX_UNITS, "too many players or units");
        let (grid, mut rng) = (Grid::for_units(units), SplitMix64::seed_from_u64(seed));
        let players = players as u32;
        let armies = (0..players).map(|index| Army {
            banner: [(); 2].map(|()| rng.random_range(0..grid.side())),
            stance: Some(Stance::default()),
            full_strength: units / players + u32::from(index < units % players),
            strength: 0,
            losses: 0,
        });
        let mut battle = Battle { armies: armies.collect(), rng, units: Vec::new() };
        battle.muster(1, grid.side());
        let mut crowd = Self { battle, grid, ids: Vec::new(), next_id: FIRST_UNIT_ID };
        crowd.name_recruits();
        crowd
    }

    fn name_recruits(&mut self) {
        let recruits = (self.battle.units.len() - self.ids.len()) as u32;
        let first = self.next_id.checked_add(recruits).map_or(FIRST_UNIT_ID, |_| self.next_id);
        self.next_id = first + recruits;
        self.ids.extend(first..self.next_id);
    }
}

impl Game for Crowd {
    type Input = Orders;
    type Snapshot = Battle;

    fn advance(&mut self, step: &Step<'_, Orders>) {
        let (battle, side) = (&mut self.battle, self.grid.side());
        battle.take_orders(step.inputs(), side);
        for unit in &mut battle.units {
            unit.march(&battle.armies[usize::from(unit.army)], side);
        }
        self.grid.for_each_neighbour(&mut battle.units, |a, b| a.collide(b, &battle.armies));
        let mut units = battle.units.iter();
        self.ids.retain(|_| units.next().is_some_and(Unit::is_alive));
        battle.bury();
        battle.muster(MUSTER_FRAMES, side);
        self.name_recruits();
    }

    fn save(&mut self) -> Battle {
        self.battle.clone()
    }

    fn save_over(&mut self, old: &mut Battle) {
        old.copy_from(&self.battle);
    }

    fn load(&mut self, snapshot: &Battle) {
        self.battle.copy_from(snapshot);
        self.ids.truncate(self.battle.units.len());
        self.name_recruits();
    }

    fn validate_input(orders: &mut Orders) {
        // At -128 a banner would go faster one way than it can the other.
        orders.stick = orders.stick.map(|tilt| tilt.max(-i8::MAX));
    }
}
