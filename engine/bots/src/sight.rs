//! What a bot sees, in pixels, and the numbers that a network is given for it.

use lagstorm_games::arena::{Arena, Circle, PIXEL};

use crate::vector::Vector;

const RIVALS: usize = 2;
const OWN_FEATURES: usize = 7;
const RIVAL_FEATURES: usize = 9;
pub(crate) const FEATURES: usize = OWN_FEATURES + RIVALS * RIVAL_FEATURES;

/// A wall is felt from this many pixels.
const WALL_REACH: f32 = 80.0;

/// One player's circle, the walls, and the two nearest circles that can be hurt.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    pub(crate) own: Circle,
    pub(crate) rivals: [Option<Circle>; RIVALS],
    side: i32,
}

pub(crate) fn pixels(length: impl Into<i32>) -> f32 {
    length.into() as f32 / PIXEL as f32
}

impl Sight {
    /// From what a client draws, in a field whose sides are this long.
    pub fn new(own: Circle, others: impl IntoIterator<Item = Circle>, side: i32) -> Self {
        let mut sight = Self { own, rivals: [None; RIVALS], side };
        for other in others.into_iter().filter(|it| it.player != own.player && it.fading == 0) {
            let rank = |it: &Circle| (sight.offset_of(it).length(), it.player);
            let is_further =
                |rival: &Option<Circle>| rival.is_none_or(|it| rank(&it) > rank(&other));
            if let Some(place) = sight.rivals.iter().position(is_further) {
                sight.rivals[place..].rotate_right(1);
                sight.rivals[place] = Some(other);
            }
        }
        sight
    }

    /// From the game itself; `None` if the player is absent.
    pub fn in_arena(arena: &Arena, player: usize) -> Option<Self> {
        let own = arena.bout().circles().get(player)?.as_ref()?;
        Some(Self::new(*own, arena.in_sight_of(own).map(|(_, it)| *it), arena.side()))
    }

    fn offset_to(&self, point: [i32; 2]) -> Vector {
        Vector(point.map(pixels)) - Vector(self.own.position.map(pixels))
    }

    pub(crate) fn offset_of(&self, other: &Circle) -> Vector {
        self.offset_to(other.position)
    }

    pub(crate) fn towards_centre(&self) -> Vector {
        self.offset_to([self.side / 2; 2]).unit()
    }

    /// Away from the walls: up to 1 on each axis.
    pub(crate) fn push_of_walls(&self) -> Vector {
        let push = |gap: i32| (1.0 - pixels(gap) / WALL_REACH).max(0.0);
        Vector(self.own.position.map(|at| push(at) - push(self.side.saturating_sub(at))))
    }

    /// Each is about -1 to 1. Its own velocity is left out, or a network would learn only to go on
    /// doing what it was doing, and once still would stay so.
    pub(crate) fn features(&self) -> [f32; FEATURES] {
        let flag = |is_set: bool| f32::from(u8::from(is_set));
        let ([wall_x, wall_y], [centre_x, centre_y]) =
            (self.push_of_walls().0, self.towards_centre().0);
        let (is_ready, is_fading) = (flag(self.own.reloading == 0), flag(self.own.fading > 0));
        let radius = pixels(self.own.radius);
        let own: [f32; OWN_FEATURES] =
            [wall_x, wall_y, centre_x, centre_y, is_ready, is_fading, radius / 20.0 - 1.0];
        let mut features = [0.0; FEATURES];
        features[..OWN_FEATURES].copy_from_slice(&own);
        let places = features[OWN_FEATURES..].as_chunks_mut::<RIVAL_FEATURES>().0;
        for (place, rival) in places.iter_mut().zip(self.rivals.iter().flatten()) {
            let offset = self.offset_of(rival);
            let ([x, y], distance) = (offset.unit().0, offset.length());
            let [across, down] = rival.velocity.map(|it| pixels(it) / 6.0);
            let (far, near) = (distance / 160.0 - 1.0, (2.0 - distance / 80.0).max(0.0));
            let larger = ((pixels(rival.radius) - radius) / 2.0).clamp(-1.0, 1.0);
            *place = [1.0, x, y, far, near, larger, across, down, flag(rival.is_charging)];
        }
        features
    }
}
