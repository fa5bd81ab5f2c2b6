//! Circles in a walled field, for any number of players, in either mode.
//!
//! Charging into another drains it, and the harder charger gains. A shot hits at once. A circle that
//! gets too small loses a point, fades, and respawns.

mod circle;
mod controls;
mod grid;
pub mod players;
mod served;
#[cfg(test)]
mod tests;

pub use circle::{Circle, RANGE};
use circle::{FADE_FRAMES, MAX_RADIUS, MIN_RADIUS, START_RADIUS};
pub use controls::{Controls, Verdict};
use grid::Grid;
use lagstorm_core::{Game, InputStatus, PlayerInput, Step};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::{Deserialize, Serialize};
pub use served::Lead;

/// Lengths are in eighths of a pixel.
pub const PIXEL: i32 = 8;

/// The most players.
pub const MAX_PLAYERS: usize = 4096;

/// How far a player sees, along each axis.
pub const IN_SIGHT: i32 = 2 * RANGE;

/// Each player adds a square with this side to the field, so that it is always as crowded.
const ROOM: i32 = 300 * PIXEL;
const MIN_SIDE: i32 = 480 * PIXEL;

const MIN_SCORE: i16 = -9999;

/// What a radius loses to a shot, and to each frame of a charge, and what the charger's gains.
const SHOT_DRAIN: u16 = 16;
const CHARGE_DRAIN: u16 = 4;
const CHARGE_GAIN: u16 = 2;

/// A match. Its [`Bout`] is saved, and its grid follows from that.
pub struct Arena {
    bout: Bout,
    side: i32,
    grid: Grid,
    /// What the frame under way adds to each radius, and takes from it.
    changes: Vec<[u16; 2]>,
}

/// The whole state of a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bout {
    rng: SplitMix64,
    /// `None` while its player is absent.
    circles: Vec<Option<Circle>>,
    /// How often each player has spawned.
    lives: Vec<u32>,
    hits: u64,
    rams: u64,
}

impl Bout {
    /// Each player's circle, unless they are absent.
    pub fn circles(&self) -> &[Option<Circle>] {
        &self.circles
    }

    /// Whether a shot has hit.
    pub fn has_had_a_hit(&self) -> bool {
        self.hits > 0
    }

    /// Whether a charge has drained a circle.
    pub fn has_had_a_ram(&self) -> bool {
        self.rams > 0
    }

    /// Whether a circle is knocked out.
    pub fn has_knockout(&self) -> bool {
        self.circles.iter().flatten().any(|circle| circle.fading > 0)
    }

    /// Whether every circle that is too small is knocked out, as it should be.
    pub fn has_no_survivor_too_small(&self) -> bool {
        self.circles.iter().flatten().all(|it| it.radius >= MIN_RADIUS || it.fading > 0)
    }
}

impl Arena {
    /// An empty field for so many players. Every peer must give the same seed.
    ///
    /// # Panics
    /// If there are over [`MAX_PLAYERS`].
    pub fn new(players: usize, seed: u64) -> Self {
        assert!(players <= MAX_PLAYERS, "too many players");
        let side = ((players as i64 * i64::from(ROOM).pow(2)).isqrt() as i32).max(MIN_SIDE);
        let (rng, circles) = (SplitMix64::seed_from_u64(seed), vec![None; players]);
        let mut grid = Grid::new(side);
        grid.fill(&circles);
        let bout = Bout { rng, circles, lives: vec![0; players], hits: 0, rams: 0 };
        Self { bout, side, grid, changes: Vec::new() }
    }

    /// The state.
    pub fn bout(&self) -> &Bout {
        &self.bout
    }

    /// The length of the field's side.
    pub fn side(&self) -> i32 {
        self.side
    }

    /// The circles that the player of `own` can see, theirs included, each with its player.
    pub fn in_sight_of(&self, own: &Circle) -> impl Iterator<Item = (usize, &Circle)> {
        self.near(own, IN_SIGHT).filter(|(_, other)| own.distance(other) <= IN_SIGHT as u32)
    }

    fn near(&self, circle: &Circle, reach: i32) -> impl Iterator<Item = (usize, &Circle)> {
        let players = self.grid.near(circle.position, reach);
        players.filter_map(|player| Some((player, self.bout.circles[player].as_ref()?)))
    }

    fn shoot(&mut self, inputs: &[PlayerInput<Controls>]) {
        for (circle, input) in self.bout.circles.iter().zip(inputs) {
            let Some(circle) = circle else { continue };
            let Some(heading) = circle.fires(input.value()) else { continue };
            let verdict = match input.value().verdict {
                Verdict::Unjudged => circle.aim(heading, self.near(circle, RANGE).map(|it| *it.1)),
                judged => judged,
            };
            if let Verdict::Hit(victim) = verdict
                && let Some([_, drain]) = self.changes.get_mut(usize::from(victim))
            {
                *drain = drain.saturating_add(SHOT_DRAIN);
                self.bout.hits = self.bout.hits.wrapping_add(1);
            }
        }
    }

    fn move_and_spawn(&mut self, inputs: &[PlayerInput<Controls>]) {
        let Bout { rng, circles, lives, .. } = &mut self.bout;
        for (player, (place, input)) in circles.iter_mut().zip(inputs).enumerate() {
            match place {
                _ if input.status() == InputStatus::Absent => *place = None,
                Some(circle) if !circle.is_due_to_respawn() => {
                    circle.steer(input.value(), self.side)
                }
                _ => {
                    (lives[player], self.changes[player]) = (lives[player].wrapping_add(1), [0; 2]);
                    *place = Some(Circle {
                        position: [(); 2].map(|()| rng.random_range(0..self.side)),
                        radius: START_RADIUS,
                        score: place.map_or(0, |old| old.score),
                        player: player as u16,
                        ..Circle::default()
                    });
                }
            }
        }
    }

    fn ram(&mut self) {
        let mut changes = std::mem::take(&mut self.changes);
        let mut rams = 0;
        for (player, circle) in self.bout.circles.iter().enumerate() {
            let Some(circle) = circle.as_ref().filter(|it| it.is_charging) else { continue };
            let near = self.near(circle, 2 * i32::from(MAX_RADIUS));
            for (victim, _) in near.filter(|(_, other)| circle.overpowers(other)) {
                changes[player][0] = changes[player][0].saturating_add(CHARGE_GAIN);
                changes[victim][1] = changes[victim][1].saturating_add(CHARGE_DRAIN);
                rams += 1;
            }
        }
        (self.changes, self.bout.rams) = (changes, self.bout.rams.wrapping_add(rams));
    }

    fn resize(&mut self) {
        for (circle, &[gain, drain]) in self.bout.circles.iter_mut().zip(&self.changes) {
            let Some(circle) = circle.as_mut().filter(|it| it.fading == 0) else { continue };
            circle.radius =
                circle.radius.saturating_add(gain).saturating_sub(drain).min(MAX_RADIUS);
            if circle.radius < MIN_RADIUS {
                circle.fading = FADE_FRAMES;
                circle.score = circle.score.saturating_sub(1).max(MIN_SCORE);
            }
        }
    }
}

impl Game for Arena {
    type Input = Controls;
    type Snapshot = Bout;

    fn advance(&mut self, step: &Step<'_, Controls>) {
        self.changes.clear();
        self.changes.resize(self.bout.circles.len(), [0; 2]);
        self.shoot(step.inputs());
        self.move_and_spawn(step.inputs());
        self.grid.fill(&self.bout.circles);
        self.ram();
        self.resize();
    }

    fn save(&mut self) -> Bout {
        self.bout.clone()
    }

    fn load(&mut self, snapshot: &Bout) {
        self.bout.clone_from(snapshot);
        self.grid.fill(&self.bout.circles);
    }

    fn validate_input(controls: &mut Controls) {
        controls.verdict = Verdict::Unjudged;
    }
}
