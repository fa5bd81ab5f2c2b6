//! The arena on a server: what clients are told, and how their shots are judged.

use lagstorm_authority::{
    Authoritative, Coding, Entities, EntityId, Fields, Interest, Priority, Replicated, Scene,
};
use lagstorm_core::{Frame, PlayerId};

use super::circle::{CHARGE_SPEED, FADE_FRAMES, MAX_RADIUS, RELOAD_FRAMES};
use super::{Arena, Circle, Controls, MAX_PLAYERS, MIN_SCORE, RANGE, ROOM};

const MAX_SIDE: i32 = MAX_PLAYERS.isqrt() as i32 * ROOM;
const LAST_PLAYER: u16 = MAX_PLAYERS as u16 - 1;

/// Within this, a circle could be in range before the client next hears of it.
const NEAR: u32 = 3 * RANGE as u32 / 2;

/// Who is winning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lead {
    /// The first of those with the best score.
    pub player: u16,
    /// That score.
    pub score: i16,
}

impl Replicated for Lead {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.reliable("player", &mut self.player, Coding::integer(0..=LAST_PLAYER));
        fields.reliable("score", &mut self.score, Coding::integer(MIN_SCORE..=0));
    }
}

impl Replicated for Circle {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        let speeds = -CHARGE_SPEED..=CHARGE_SPEED;
        fields.latest("position", &mut self.position, Coding::position(0..=MAX_SIDE, 1));
        fields.latest("velocity", &mut self.velocity, Coding::number(speeds, 1));
        fields.latest("radius", &mut self.radius, Coding::number(0..=MAX_RADIUS, 1));
        fields.latest("is_charging", &mut self.is_charging, Coding::flag());
        fields.latest("reloading", &mut self.reloading, Coding::integer(0..=RELOAD_FRAMES));
        fields.latest("fading", &mut self.fading, Coding::integer(0..=FADE_FRAMES));
        fields.reliable("score", &mut self.score, Coding::integer(MIN_SCORE..=0));
        fields.reliable("player", &mut self.player, Coding::integer(0..=LAST_PLAYER));
    }
}

impl Arena {
    /// It changes with each life, so that nobody sees a circle glide to where it respawned.
    fn id_of(&self, player: usize) -> EntityId {
        EntityId::new(2 * player as u32 + self.bout.lives[player] % 2)
    }
}

impl Authoritative for Arena {
    type Entity = Circle;
    type Globals = Lead;

    fn entities(&self, entities: &mut Entities<'_, Circle>) {
        for (player, circle) in self.bout.circles.iter().enumerate() {
            circle.inspect(|&circle| entities.add(self.id_of(player), circle));
        }
    }

    fn globals(&self) -> Lead {
        let best = self.bout.circles.iter().rev().flatten().max_by_key(|circle| circle.score);
        best.map_or_else(Lead::default, |best| Lead { player: best.player, score: best.score })
    }

    fn avatar(&self, player: PlayerId) -> Option<EntityId> {
        self.bout.circles[player.index()].map(|_| self.id_of(player.index()))
    }

    fn predict(&self, avatar: &mut Circle, _frame: Frame, controls: &Controls) {
        avatar.steer(controls, self.side);
    }

    fn interest(&self, player: PlayerId, interest: &mut Interest<'_>) {
        let Some(own) = &self.bout.circles[player.index()] else { return };
        for (other, circle) in self.in_sight_of(own) {
            let is_near = own.distance(circle) <= NEAR;
            interest
                .add(self.id_of(other), if is_near { Priority::High } else { Priority::Medium });
        }
    }

    fn stand_in(last: &Controls) -> Controls {
        Controls { shot: None, ..*last }
    }

    fn is_aimed(controls: &Controls) -> bool {
        controls.shot.is_some()
    }

    fn judge(&self, player: PlayerId, controls: &mut Controls, seen: &Scene<'_, Circle>) {
        let Some(own) = &self.bout.circles[player.index()] else { return };
        if let Some(heading) = own.fires(controls) {
            controls.verdict = own.aim(heading, seen.entities().map(|(_, circle)| circle));
        }
    }
}
