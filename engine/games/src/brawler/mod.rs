//! A small fighting game for any number of players.
//!
//! Fighters walk, jump, crouch, block by holding back, strike and throw fireballs. A round ends
//! when one is left standing or the clock runs out. Positions are in 256ths of a pixel.

mod bugs;
mod buttons;
mod fighter;
pub mod players;
mod projectile;
#[cfg(test)]
mod tests;

pub use bugs::{Bug, BuggyBrawler};
pub use buttons::Buttons;
use fighter::{Deed, Fighter, Hit};
use lagstorm_core::{InputStatus, PlainGame, PlayerInput, Step};
use projectile::Projectile;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::{Deserialize, Serialize};

const PIXEL: i32 = 256;
const STARTING_GAP: i32 = 90 * PIXEL;
const FRAMES_PER_SECOND: u32 = 60;
const ROUND_SECONDS: u8 = 45;
const BREAK_FRAMES: u8 = 45;
const METER_INTERVAL_FRAMES: u32 = 12;

/// The camera moves this fraction of the way to the middle of the fighters each frame.
const CAMERA_LAG: i32 = 10;

/// The whole state of a match.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brawler {
    players: Vec<Fighter>,
    projectiles: Vec<Projectile>,
    next_projectile_id: u32,
    round: Round,
    /// Nobody can leave the screen, so this is part of the game and not just of its look.
    camera_x: i32,
    rng: SplitMix64,
    frame: u64,
    /// Stands for the pointer that [`Bug::ShallowSave`] copies. A state read from bytes has a list
    /// of its own, as it would with a real pointer.
    #[serde(skip)]
    shares_projectiles: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Round {
    number: u32,
    frames_played: u32,
    seconds_left: u8,
    /// Counts down between the end of this round and the start of the next.
    break_frames: u8,
}

impl Round {
    fn new(number: u32) -> Self {
        Self { number, frames_played: 0, seconds_left: ROUND_SECONDS, break_frames: 0 }
    }
}

impl Clone for Brawler {
    fn clone(&self) -> Self {
        let (players, projectiles) = (self.players.clone(), self.projectiles.clone());
        Self { players, projectiles, rng: self.rng.clone(), ..*self }
    }

    // Derived, this would allocate on every save and load.
    fn clone_from(&mut self, source: &Self) {
        let Self {
            players,
            projectiles,
            next_projectile_id,
            round,
            camera_x,
            rng,
            frame,
            shares_projectiles,
        } = self;
        players.clone_from(&source.players);
        projectiles.clone_from(&source.projectiles);
        rng.clone_from(&source.rng);
        (*next_projectile_id, *round, *camera_x) =
            (source.next_projectile_id, source.round, source.camera_x);
        (*frame, *shares_projectiles) = (source.frame, source.shares_projectiles);
    }
}

impl PlainGame for Brawler {
    type Input = Buttons;

    fn advance(&mut self, step: &Step<'_, Buttons>) {
        self.take_turns(step.inputs().iter().enumerate());
        self.finish_frame(self.is_on_the_second());
    }
}

impl Brawler {
    /// The start of a match. Every peer must give the same seed.
    pub fn new(players: usize, seed: u64) -> Self {
        let mut game = Self {
            players: vec![Fighter::default(); players],
            projectiles: Vec::new(),
            next_projectile_id: 0,
            round: Round::new(0),
            camera_x: 0,
            rng: SplitMix64::seed_from_u64(seed),
            frame: 0,
            shares_projectiles: false,
        };
        game.start_round();
        game
    }

    /// Whether a fireball is in the air.
    pub fn has_fireball(&self) -> bool {
        !self.projectiles.is_empty()
    }

    /// Whether a fighter is out of this round, beaten or absent.
    pub fn has_knockout(&self) -> bool {
        self.players.iter().any(|fighter| !fighter.is_standing())
    }

    /// Whether a fighter is below the ground, which none should be.
    pub fn has_sunken_fighter(&self) -> bool {
        self.players.iter().any(|fighter| fighter.y < 0)
    }

    fn half_screen(&self) -> i32 {
        STARTING_GAP * (self.players.len() as i32 + 1) / 2
    }

    fn start_round(&mut self) {
        self.round = Round::new(self.round.number + 1);
        self.projectiles.clear();
        self.camera_x = 0;
        let left_edge = -self.half_screen();
        for (place, fighter) in (1..).zip(&mut self.players) {
            fighter.enter_round(left_edge + place * STARTING_GAP);
        }
    }

    fn take_turns<'a>(
        &mut self,
        turns: impl IntoIterator<Item = (usize, &'a PlayerInput<Buttons>)>,
    ) {
        turns.into_iter().for_each(|(index, input)| self.take_turn(index, input));
    }

    fn take_turn(&mut self, index: usize, input: &PlayerInput<Buttons>) {
        let is_looking = self.players[index].is_free_on_the_ground();
        let nearest = is_looking.then(|| self.nearest_opponent(index)).flatten();
        let nearest_x = nearest.map(|other| self.players[other].x);
        let (camera_x, half_screen) = (self.camera_x, self.half_screen());
        let fighter = &mut self.players[index];
        if input.status() == InputStatus::Absent {
            return fighter.forfeit();
        }
        if self.round.frames_played.is_multiple_of(METER_INTERVAL_FRAMES) {
            fighter.gain_meter(self.rng.random_range(1..=8));
        }
        let deed = fighter.act(*input.value(), nearest_x);
        // The stage is twice as wide as the screen.
        let camera_x = camera_x.clamp(-half_screen, half_screen);
        fighter.x = fighter.x.clamp(camera_x - half_screen, camera_x + half_screen);
        match deed {
            Some(Deed::Strike(hit)) if self.land(index, &hit) => self.players[index].connect(),
            Some(Deed::Throw { speed }) => {
                let speed = speed + self.rng.random_range(0..PIXEL);
                let id = self.next_projectile_id;
                self.projectiles.push(Projectile::thrown_by(
                    id,
                    index,
                    &self.players[index],
                    speed,
                ));
                self.next_projectile_id = id.wrapping_add(1);
            }
            _ => {}
        }
    }

    fn nearest_opponent(&self, index: usize) -> Option<usize> {
        (0..self.players.len())
            .filter(|&other| other != index && self.players[other].is_standing())
            .min_by_key(|&other| self.players[other].x.abs_diff(self.players[index].x))
    }

    /// Deals `hit` to the first fighter that it touches, and says whether there was one.
    fn land(&mut self, attacker: usize, hit: &Hit) -> bool {
        let is_target =
            |&other: &usize| other != attacker && self.players[other].is_touched_by(hit);
        let Some(target) = (0..self.players.len()).find(is_target) else { return false };
        let damage = self.players[target].take(hit, self.rng.random_range(0..=3));
        self.players[attacker].score += u32::from(damage);
        true
    }

    fn is_on_the_second(&self) -> bool {
        (self.round.frames_played + 1).is_multiple_of(FRAMES_PER_SECOND)
    }

    fn finish_frame(&mut self, second_has_passed: bool) {
        if self.has_fireball() {
            let mut projectiles = std::mem::take(&mut self.projectiles);
            projectiles.retain_mut(|ball| ball.fly() && !self.land(ball.owner.into(), &ball.hit()));
            self.projectiles = projectiles;
        }
        let sum: i64 = self.players.iter().map(|fighter| i64::from(fighter.x)).sum();
        let middle = (sum / self.players.len().max(1) as i64) as i32;
        self.camera_x += (middle - self.camera_x) / CAMERA_LAG;
        self.run_clock(second_has_passed);
    }

    fn run_clock(&mut self, second_has_passed: bool) {
        self.frame += 1;
        self.round.frames_played += 1;
        if self.round.break_frames > 0 {
            self.round.break_frames -= 1;
            if self.round.break_frames == 0 {
                self.start_round();
            }
            return;
        }
        self.round.seconds_left -= u8::from(second_has_passed);
        let standing = self.players.iter().filter(|fighter| fighter.is_standing()).count();
        if standing <= 1 || self.round.seconds_left == 0 {
            self.round.break_frames = BREAK_FRAMES;
            let best = self.players.iter().map(|fighter| fighter.hp).max().filter(|&hp| hp > 0);
            for winner in self.players.iter_mut().filter(|fighter| Some(fighter.hp) == best) {
                winner.wins += 1;
            }
        }
    }
}
