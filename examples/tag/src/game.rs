use lagstorm_authority::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    pub stick: [i8; 2],
    /// The point that is clicked on.
    pub zap: Option<[f32; 2]>,
    /// Who was there. Only the server fills this in.
    pub victim: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Runner {
    pub at: [f32; 2],
    pub tagged: u8,
}

impl Runner {
    fn run(&mut self, controls: &Controls) {
        for (at, tilt) in self.at.iter_mut().zip(controls.stick) {
            *at = (*at + f32::from(tilt) / 16.0).clamp(-100.0, 100.0);
        }
    }
}

impl Replicated for Runner {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.latest("at", &mut self.at, Coding::position(-100..=100, 1.0 / 16.0));
        fields.reliable("tagged", &mut self.tagged, Coding::integer(0..=255));
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tag {
    pub runners: [Runner; 2],
}

impl PlainGame for Tag {
    type Input = Controls;

    fn advance(&mut self, step: &Step<'_, Controls>) {
        for (player, input) in step.inputs().iter().enumerate() {
            self.runners[player].run(input.value());
            if let Some(victim) = input.value().victim {
                let tagged = &mut self.runners[victim as usize].tagged;
                *tagged = tagged.saturating_add(1);
            }
        }
    }
}

impl Authoritative for Tag {
    type Entity = Runner;
    type Globals = ();

    fn entities(&self, entities: &mut Entities<'_, Runner>) {
        for (runner, id) in self.runners.iter().zip(0..) {
            entities.add(EntityId::new(id), runner.clone());
        }
    }

    fn globals(&self) {}

    fn avatar(&self, player: PlayerId) -> Option<EntityId> {
        Some(EntityId::new(player.index() as u32))
    }

    fn predict(&self, avatar: &mut Runner, _frame: Frame, controls: &Controls) {
        avatar.run(controls);
    }

    fn validate(controls: &mut Controls) {
        controls.stick = controls.stick.map(|tilt| tilt.clamp(-8, 8));
        controls.victim = None;
    }

    fn stand_in(last: &Controls) -> Controls {
        Controls { stick: last.stick, ..Controls::default() }
    }

    fn is_aimed(controls: &Controls) -> bool {
        controls.zap.is_some()
    }

    fn judge(&self, _player: PlayerId, controls: &mut Controls, seen: &Scene<'_, Runner>) {
        let Some([x, y]) = controls.zap else { return };
        let is_there = |runner: &Runner| (runner.at[0] - x).hypot(runner.at[1] - y) < 1.0;
        controls.victim = seen.entities().find(|(_, it)| is_there(it)).map(|(id, _)| id.get());
    }
}
