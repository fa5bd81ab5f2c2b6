//! The components and systems. Three habits keep them deterministic:
//!
//! - Things are known by an [`Id`] of the game's own. An `Entity` changes with every load.
//! - Where order matters, a query is sorted by that id. Its own order depends on what was despawned.
//! - Floats meet only `+`, `-`, `*`, `/` and `sqrt`, which give the same bits on every platform.

use arbitrary::Arbitrary;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// The court reaches this far from its centre, each way.
pub(crate) const HALF_COURT: f32 = 8.0;

const STEP_SECONDS: f32 = 1.0 / 60.0;
const ACCELERATION: f32 = 40.0;
const FRICTION: f32 = 0.92;
const BOUNCE: f32 = 0.8;
const THROW_SPEED: f32 = 14.0;
const REACH: f32 = 0.9;
const FRAMES_BETWEEN_THROWS: u8 = 25;
const BALL_FRAMES: u8 = 100;

#[derive(Arbitrary, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pad {
    stick: [i8; 2],
    throws: bool,
}

/// This frame's input, by player.
#[derive(Resource, Default)]
pub(crate) struct Pads(pub(crate) Vec<Pad>);

#[derive(Resource)]
pub(crate) struct NextId(pub(crate) u32);

/// An athlete's is its player's number.
#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Id(pub(crate) u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Body {
    pub(crate) position: [f32; 2],
    pub(crate) velocity: [f32; 2],
}

#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Athlete {
    pub(crate) hits_taken: u32,
    frames_until_throw: u8,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Ball {
    thrower: Id,
    frames_left: u8,
}

/// One frame. Chained systems have one order, and each sees the spawns and despawns before it.
pub(crate) fn schedule() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.add_systems((run_and_throw, move_bodies, land_balls).chain());
    schedule
}

fn length([x, y]: [f32; 2]) -> f32 {
    (x * x + y * y).sqrt()
}

fn run_and_throw(
    mut commands: Commands,
    pads: Res<Pads>,
    mut next_id: ResMut<NextId>,
    mut athletes: Query<(&Id, &mut Body, &mut Athlete)>,
) {
    // Two who throw in one frame must get the same ball ids on every peer.
    for (&id, mut body, mut athlete) in athletes.iter_mut().sort::<&Id>() {
        let pad = pads.0[id.0 as usize];
        let stick = pad.stick.map(|tilt| f32::from(tilt) / 128.0);
        for (speed, tilt) in body.velocity.iter_mut().zip(stick) {
            *speed = *speed * FRICTION + tilt * ACCELERATION * STEP_SECONDS;
        }
        athlete.frames_until_throw = athlete.frames_until_throw.saturating_sub(1);
        if pad.throws && athlete.frames_until_throw == 0 && length(stick) > 0.0 {
            athlete.frames_until_throw = FRAMES_BETWEEN_THROWS;
            let velocity = stick.map(|tilt| tilt / length(stick) * THROW_SPEED);
            let ball = Ball { thrower: id, frames_left: BALL_FRAMES };
            commands.spawn((Id(next_id.0), Body { velocity, ..*body }, ball));
            next_id.0 += 1;
        }
    }
}

/// No body affects another here, so any order will do.
fn move_bodies(mut bodies: Query<&mut Body>) {
    for mut body in &mut bodies {
        let Body { position, velocity } = &mut *body;
        for (place, speed) in position.iter_mut().zip(velocity) {
            *place += *speed * STEP_SECONDS;
            if place.abs() > HALF_COURT {
                *place = place.clamp(-HALF_COURT, HALF_COURT);
                *speed *= -BOUNCE;
            }
        }
    }
}

fn land_balls(
    mut commands: Commands,
    mut balls: Query<(Entity, &Id, &Body, &mut Ball), Without<Athlete>>,
    mut athletes: Query<(&Id, &mut Body, &mut Athlete)>,
) {
    // A sum of floats depends on its order, and a ball hits only the first athlete in its reach.
    for (entity, _, flight, mut ball) in balls.iter_mut().sort::<&Id>() {
        let is_near = |body: &Body| {
            length([0, 1].map(|axis| body.position[axis] - flight.position[axis])) < REACH
        };
        let target = (athletes.iter_mut())
            .filter(|(id, body, _)| **id != ball.thrower && is_near(body))
            .min_by_key(|(id, ..)| **id);
        ball.frames_left = ball.frames_left.saturating_sub(1);
        if target.is_some() || ball.frames_left == 0 {
            commands.entity(entity).despawn();
        }
        if let Some((_, mut body, mut athlete)) = target {
            body.velocity = [0, 1].map(|axis| body.velocity[axis] + flight.velocity[axis] * BOUNCE);
            athlete.hits_taken += 1;
        }
    }
}
