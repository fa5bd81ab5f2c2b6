use lagstorm_rollback::{PlainGame, Step};
use serde::{Deserialize, Serialize};

const ROUND_FRAMES: u64 = 300;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TugOfWar {
    pub rope: i32,
    tiredness: [i32; 2],
}

impl PlainGame for TugOfWar {
    /// Whether the player is pulling.
    type Input = bool;

    fn advance(&mut self, step: &Step<'_, bool>) {
        if step.frame().get() > ROUND_FRAMES {
            return;
        }
        for (player, direction) in [-1, 1].into_iter().enumerate() {
            let tiredness = &mut self.tiredness[player];
            if *step.inputs()[player].value() {
                self.rope += direction * (30 - *tiredness);
                *tiredness = (*tiredness + 1).min(30);
            } else {
                *tiredness = (*tiredness - 2).max(0);
            }
        }
    }
}

/// A second after the round, both players have long had each other's last inputs.
pub const LAST_FRAME: u64 = ROUND_FRAMES + 60;

#[test]
fn the_game_is_deterministic() -> Result<(), Box<dyn std::error::Error>> {
    let mut session = lagstorm_rollback::SyncTestSession::new("tug-of-war", 2, 8)?;
    let mut game = TugOfWar::default();
    for frame in 0..LAST_FRAME as usize {
        session.tick(|player| frame % (5 + player.index()) < 3)?;
        session.drive(&mut game)?;
    }
    assert_eq!(session.dump(), None);
    Ok(())
}
