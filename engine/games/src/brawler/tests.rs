use lagstorm_core::Frame;

use super::*;

const NONE: Buttons = Buttons::NONE;

fn play(game: &mut Brawler, frames: usize, buttons: [Buttons; 2]) {
    let inputs = buttons.map(|buttons| PlayerInput::new(buttons, InputStatus::Confirmed));
    for _ in 0..frames {
        game.advance(&Step::new(Frame::new(game.frame + 1), &inputs));
    }
}

fn face_to_face() -> Brawler {
    let mut game = Brawler::new(2, 0);
    play(&mut game, 60, [Buttons::RIGHT, NONE]);
    assert!(game.players[0].x < game.players[1].x, "nobody walks through an opponent");
    game
}

#[test]
fn a_punch_lands_once_after_its_start_up_and_stuns() {
    let mut game = face_to_face();
    let full = game.players[1].hp;
    play(&mut game, 3, [Buttons::PUNCH, NONE]);
    assert_eq!(game.players[1].hp, full);
    play(&mut game, 1, [NONE, NONE]);
    let damage = full - game.players[1].hp;
    assert!((6..=9).contains(&damage));
    play(&mut game, 8, [NONE, Buttons::UP]);
    assert_eq!((game.players[1].y, game.players[1].hp), (0, full - damage));
    assert_eq!(game.players[0].score, u32::from(damage));
}

#[test]
fn blocking_and_crouching_defend() {
    let damage = |attack, defence| {
        let mut game = face_to_face();
        play(&mut game, 12, [attack, defence]);
        game.players[0].score
    };
    assert_eq!(damage(Buttons::PUNCH, Buttons::DOWN), 0);
    assert_eq!(damage(Buttons::KICK, Buttons::DOWN | Buttons::RIGHT), 1);
    assert!(damage(Buttons::KICK, Buttons::DOWN) >= 11);
}

#[test]
fn a_jump_comes_down() {
    let mut game = Brawler::new(2, 0);
    play(&mut game, 10, [Buttons::UP, NONE]);
    assert!(game.players[0].y > 40 * PIXEL);
    play(&mut game, 30, [NONE, NONE]);
    assert_eq!(game.players[0].y, 0);
}

#[test]
fn a_quarter_circle_throws_a_fireball_that_hits() {
    let mut game = Brawler::new(2, 0);
    play(&mut game, 200, [NONE, NONE]);
    let (down, right) = (Buttons::DOWN, Buttons::RIGHT);
    for buttons in [down, down | right, right, right | Buttons::PUNCH, NONE] {
        play(&mut game, 4, [buttons, NONE]);
    }
    assert_eq!(game.projectiles.len(), 1);
    play(&mut game, 20, [NONE, NONE]);
    assert!(game.projectiles.is_empty() && game.players[0].score >= 8);
}

#[test]
fn the_healthier_fighter_wins_when_time_runs_out() {
    let mut game = face_to_face();
    play(&mut game, 46 * 60, [Buttons::PUNCH, NONE]);
    assert_eq!((game.round.number, game.players[0].wins, game.players[1].wins), (2, 1, 0));
    assert_eq!(game.players[0].hp, game.players[1].hp);
}

#[test]
fn an_absent_player_forfeits() {
    let mut game = Brawler::new(2, 0);
    let inputs = [InputStatus::Absent, InputStatus::Confirmed].map(|s| PlayerInput::new(NONE, s));
    game.advance(&Step::new(Frame::new(1), &inputs));
    assert_eq!(game.players[1].wins, 1);
}

/// Plays five minutes, with one frame of one player's input changed if `wrong_frame` is given.
fn synthetic_match(seed: u64, wrong_frame: Option<u64>) -> Brawler {
    let mut game = Brawler::new(2, seed);
    for (a, b) in players::combos(1).zip(players::combos(2)).take(18_000) {
        let is_wrong = Some(game.frame) == wrong_frame;
        play(&mut game, 1, [if is_wrong { Buttons::UP } else { a }, b]);
    }
    game
}

#[test]
fn the_seed_and_a_single_input_change_the_outcome() {
    let scores = |game: Brawler| [game.players[0].score, game.players[1].score];
    let game = synthetic_match(0, None);
    assert!(game.round.number > 7 && game.next_projectile_id > 50, "{game:?}");
    assert_eq!(game, synthetic_match(0, None));
    assert_ne!(scores(game.clone()), scores(synthetic_match(1, None)));
    assert_ne!(scores(game), scores(synthetic_match(0, Some(1))));
}

#[test]
fn synthetic_players_change_buttons_as_often_as_stated() {
    fn frames_per_change(presses: impl Iterator<Item = Buttons>) -> f64 {
        let presses: Vec<Buttons> = presses.take(100_000).collect();
        presses.len() as f64 / presses.chunk_by(Buttons::eq).count() as f64
    }
    assert!((1.0..1.2).contains(&frames_per_change(players::mash(0))));
    assert!((7.7..8.4).contains(&frames_per_change(players::hold(0))));
    assert!((5.0..9.0).contains(&frames_per_change(players::combos(0))));
}
