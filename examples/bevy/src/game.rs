//! The world as a [`Game`]: how it is stepped, saved and loaded.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use lagstorm::{Game, Step};
use serde::{Deserialize, Serialize};

use crate::rules::{self, Athlete, Ball, Body, HALF_COURT, Id, NextId, Pad, Pads};

pub(crate) struct Dodgeball {
    world: World,
    schedule: Schedule,
    athletes: Kind<Athlete>,
    balls: Kind<Ball>,
}

/// The entities that have a `C`. The query is kept, since making one costs more than running it.
struct Kind<C: Component>(QueryState<(Entity, &'static Id, &'static Body, &'static C)>);

/// Keyed by id, so that it does not depend on the order of a query, and a desync is named by a path
/// such as `/balls/17/0/position/1`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Court {
    next_id: u32,
    athletes: BTreeMap<Id, (Body, Athlete)>,
    balls: BTreeMap<Id, (Body, Ball)>,
}

impl Dodgeball {
    pub(crate) fn new(players: usize) -> Self {
        let line_up = |player: usize| {
            let across = (player as f32 + 0.5) / players as f32 * 2.0 - 1.0;
            let body = Body { position: [across * HALF_COURT, 0.0], velocity: [0.0; 2] };
            (Id(player as u32), body, Athlete::default())
        };
        let mut world = World::new();
        world.init_resource::<Pads>();
        world.insert_resource(NextId(players as u32));
        world.spawn_batch((0..players).map(line_up));
        let (athletes, balls) = (Kind(world.query()), Kind(world.query()));
        Self { world, schedule: rules::schedule(), athletes, balls }
    }
}

impl<C: Component + Copy> Kind<C> {
    fn save(&mut self, world: &World) -> BTreeMap<Id, (Body, C)> {
        self.0.iter(world).map(|(_, &id, &body, &own)| (id, (body, own))).collect()
    }

    fn load(&mut self, world: &mut World, saved: &BTreeMap<Id, (Body, C)>) {
        for entity in self.0.iter(world).map(|(entity, ..)| entity).collect::<Vec<_>>() {
            world.despawn(entity);
        }
        world.spawn_batch(saved.iter().map(|(&id, &(body, own))| (id, body, own)));
    }
}

impl Game for Dodgeball {
    type Input = Pad;
    type Snapshot = Court;

    fn advance(&mut self, step: &Step<'_, Pad>) {
        self.world.resource_mut::<Pads>().0 = step.inputs().iter().map(|it| *it.value()).collect();
        self.schedule.run(&mut self.world);
        // An `App` does this after each update. Without it, the record of removals grows for ever.
        self.world.clear_trackers();
    }

    fn save(&mut self) -> Court {
        let next_id = self.world.resource::<NextId>().0;
        Court {
            next_id,
            athletes: self.athletes.save(&self.world),
            balls: self.balls.save(&self.world),
        }
    }

    fn load(&mut self, court: &Court) {
        self.world.resource_mut::<NextId>().0 = court.next_id;
        self.athletes.load(&mut self.world, &court.athletes);
        self.balls.load(&mut self.world, &court.balls);
    }
}

impl Court {
    pub(crate) fn is_all_on_court(&self) -> bool {
        let athletes = self.athletes.values().map(|(body, _)| body);
        let bodies = athletes.chain(self.balls.values().map(|(body, _)| body));
        bodies.flat_map(|body| body.position).all(|place| place.abs() <= HALF_COURT)
    }

    pub(crate) fn has_a_ball(&self) -> bool {
        !self.balls.is_empty()
    }

    pub(crate) fn has_had_a_hit(&self) -> bool {
        self.athletes.values().any(|(_, athlete)| athlete.hits_taken > 0)
    }
}
