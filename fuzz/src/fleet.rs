//! Ships that players fly, among drones that a test moves as it likes. The authority crate's
//! tests play it too.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lagstorm_authority::*;

pub const MAX_THRUST: i8 = 10;
const FIRST_SHIP: u32 = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Helm {
    pub thrust: i8,
    pub is_aiming: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Ship { at: [i32; 2] },
    Drone(Drone),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Drone {
    pub at: [f32; 3],
    pub heading: f32,
    pub attitude: [f32; 4],
    pub is_lit: bool,
    pub lives: u8,
}

impl Default for Thing {
    fn default() -> Self {
        Self::Ship { at: [0; 2] }
    }
}

impl Replicated for Thing {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        match self {
            Self::Ship { at } => fields.latest("at", at, Coding::position(-1e6..=1e6, 1)),
            Self::Drone(Drone { at, heading, attitude, is_lit, lives }) => {
                fields.latest("at", at, Coding::position(-1e4..=1e4, 1.0 / 64.0));
                fields.latest("heading", heading, Coding::angle(12));
                fields.latest("attitude", attitude, Coding::rotation(12));
                fields.latest("is_lit", is_lit, Coding::flag());
                fields.reliable("lives", lives, Coding::integer(0..=9));
            }
        }
    }

    fn kinds() -> Vec<Self> {
        vec![Self::default(), Self::Drone(Drone::default())]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Round(pub u8);

impl Replicated for Round {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.reliable("round", &mut self.0, Coding::integer(0..=200));
    }
}

pub struct Flight {
    pub drone: Drone,
    /// Added to its first axis in each tick.
    pub speed: f32,
    /// `None` hides it.
    pub priority: Option<Priority>,
}

/// A scene's tick, and all that is in it.
pub type Sight = (f64, Vec<(EntityId, Thing)>);

#[derive(Default)]
pub struct Fleet {
    pub ships: BTreeMap<usize, i32>,
    pub drones: BTreeMap<u32, Flight>,
    pub round: u8,
    /// The drone that every player has as an avatar, in place of a ship.
    pub ridden: Option<u32>,
    pub judged: RefCell<Vec<Sight>>,
}

pub fn sight(scene: &Scene<'_, Thing>) -> Sight {
    (scene.tick(), scene.entities().collect())
}

impl Fleet {
    pub fn launch(&mut self, id: u32, speed: f32, priority: Priority) {
        let drone = Drone { attitude: [0.0, 0.0, 0.0, 1.0], ..Drone::default() };
        self.drones.insert(id, Flight { drone, speed, priority: Some(priority) });
    }
}

impl Game for Fleet {
    type Input = Helm;
    type Snapshot = ();

    fn advance(&mut self, step: &Step<'_, Helm>) {
        for (player, input) in step.inputs().iter().enumerate() {
            match input.status() {
                InputStatus::Absent => drop(self.ships.remove(&player)),
                _ => *self.ships.entry(player).or_default() += i32::from(input.value().thrust),
            }
        }
        self.drones.values_mut().for_each(|flight| flight.drone.at[0] += flight.speed);
    }

    fn validate_input(helm: &mut Helm) {
        helm.thrust = helm.thrust.clamp(-MAX_THRUST, MAX_THRUST);
    }

    fn save(&mut self) {}

    fn load(&mut self, (): &()) {}
}

impl Authoritative for Fleet {
    type Entity = Thing;
    type Globals = Round;

    fn entities(&self, entities: &mut Entities<'_, Thing>) {
        for (&player, &x) in &self.ships {
            entities.add(EntityId::new(FIRST_SHIP + player as u32), Thing::Ship { at: [x, 0] });
        }
        for (&id, flight) in &self.drones {
            entities.add(EntityId::new(id), Thing::Drone(flight.drone));
        }
    }

    fn globals(&self) -> Round {
        Round(self.round)
    }

    fn avatar(&self, player: PlayerId) -> Option<EntityId> {
        Some(EntityId::new(self.ridden.unwrap_or(FIRST_SHIP + player.index() as u32)))
    }

    fn predict(&self, avatar: &mut Thing, _: Frame, helm: &Helm) {
        if let Thing::Ship { at: [x, _] } = avatar {
            *x += i32::from(helm.thrust);
        }
    }

    fn interest(&self, _: PlayerId, interest: &mut Interest<'_>) {
        for &player in self.ships.keys() {
            interest.add(EntityId::new(FIRST_SHIP + player as u32), Priority::High);
        }
        for (&id, flight) in &self.drones {
            flight.priority.into_iter().for_each(|it| interest.add(EntityId::new(id), it));
        }
    }

    fn is_aimed(helm: &Helm) -> bool {
        helm.is_aiming
    }

    fn judge(&self, _: PlayerId, _: &mut Helm, seen: &Scene<'_, Thing>) {
        self.judged.borrow_mut().push(sight(seen));
    }
}
