//! The crowd on a server: each player predicts their banner, and is told of the units around it.

use lagstorm_authority::{
    Authoritative, Coding, Entities, EntityId, Fields, Interest, Priority, Replicated,
};
use lagstorm_core::{Frame, PlayerId};

use super::grid::MAX_SIDE;
use super::unit::FULL_HP;
use super::{Crowd, FIRST_UNIT_ID, MAX_UNITS, Orders, PIXEL, Stance, move_banner};

const STANCES: [Option<Stance>; 4] =
    [None, Some(Stance::Follow), Some(Stance::Charge), Some(Stance::Scatter)];

/// How near to a player's banner a unit must be for each priority.
const REACHES: [(i32, Priority); 3] =
    [(96 * PIXEL, Priority::High), (256 * PIXEL, Priority::Medium), (1024 * PIXEL, Priority::Low)];

/// What a client knows of a banner or a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// What a player moves.
    Banner {
        /// In 256ths of a pixel.
        position: [i32; 2],
        /// `None` while its player is absent.
        stance: Option<Stance>,
    },
    /// What follows a banner.
    Unit {
        /// To the nearest quarter of a pixel.
        position: [i32; 2],
        /// Its health.
        hp: u8,
        /// Whose it is.
        army: u8,
    },
}

impl Default for Piece {
    fn default() -> Self {
        Self::Banner { position: [0; 2], stance: None }
    }
}

impl Replicated for Piece {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        match self {
            Self::Banner { position, stance } => {
                fields.latest("position", position, Coding::position(0..=MAX_SIDE, 1));
                fields.reliable("stance", stance, Coding::choice(&STANCES));
            }
            Self::Unit { position, hp, army } => {
                fields.latest("position", position, Coding::position(0..=MAX_SIDE, PIXEL / 4));
                fields.latest("hp", hp, Coding::integer(0..=FULL_HP));
                fields.reliable("army", army, Coding::integer(0..=u8::MAX));
            }
        }
    }

    fn kinds() -> Vec<Self> {
        vec![Self::default(), Self::Unit { position: [0; 2], hp: 0, army: 0 }]
    }
}

/// How the battle stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The units on the field.
    pub units: u32,
}

impl Replicated for Census {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.latest("units", &mut self.units, Coding::integer(0..=MAX_UNITS));
    }
}

impl Authoritative for Crowd {
    type Entity = Piece;
    type Globals = Census;

    fn entities(&self, entities: &mut Entities<'_, Piece>) {
        for (army, id) in self.battle.armies.iter().zip(0..FIRST_UNIT_ID) {
            let banner = Piece::Banner { position: army.banner, stance: army.stance };
            entities.add(EntityId::new(id), banner);
        }
        for (unit, &id) in self.battle.units.iter().zip(&self.ids) {
            let unit = Piece::Unit { position: unit.position, hp: unit.hp, army: unit.army };
            entities.add(EntityId::new(id), unit);
        }
    }

    fn globals(&self) -> Census {
        Census { units: self.battle.units.len() as u32 }
    }

    fn avatar(&self, player: PlayerId) -> Option<EntityId> {
        Some(EntityId::new(player.index() as u32))
    }

    fn predict(&self, avatar: &mut Piece, _frame: Frame, orders: &Orders) {
        if let Piece::Banner { position, stance } = avatar {
            move_banner(position, orders, self.grid.side());
            *stance = Some(orders.stance);
        }
    }

    fn interest(&self, player: PlayerId, interest: &mut Interest<'_>) {
        let banners = 0..self.battle.armies.len() as u32;
        banners.for_each(|id| interest.add(EntityId::new(id), Priority::High));
        let [x, y] = self.battle.armies[player.index()].banner;
        for (unit, &id) in self.battle.units.iter().zip(&self.ids) {
            let distance = unit.position[0].abs_diff(x).max(unit.position[1].abs_diff(y));
            if let Some(&(_, priority)) = REACHES.iter().find(|it| distance <= it.0 as u32) {
                interest.add(EntityId::new(id), priority);
            }
        }
    }
}
