use lagstorm_core::{Frame, canonical};

use super::unit::WIDTH;
use super::*;

fn play(game: &mut Crowd, frames: usize, orders: &[Option<Orders>]) {
    let input = |orders: &Option<Orders>| match orders {
        Some(orders) => PlayerInput::new(*orders, InputStatus::Confirmed),
        None => PlayerInput::new(Orders::default(), InputStatus::Absent),
    };
    let inputs: Vec<_> = orders.iter().map(input).collect();
    (0..frames).for_each(|_| game.advance(&Step::new(Frame::new(1), &inputs)));
}

fn standing(stance: Stance) -> Option<Orders> {
    Some(Orders { stick: [0; 2], stance })
}

fn count(game: &Crowd, army: u8) -> usize {
    game.battle.units.iter().filter(|unit| unit.army == army).count()
}

#[test]
fn a_valid_stick_tilts_as_far_each_way() {
    let mut orders = Orders { stick: [i8::MIN, i8::MAX], stance: Stance::Charge };
    Crowd::validate_input(&mut orders);
    assert_eq!(orders, Orders { stick: [-127, 127], stance: Stance::Charge });
}

#[test]
fn units_follow_the_banner_that_the_stick_moves_or_scatter_from_it() {
    let mean_x = |stance| {
        let mut game = Crowd::new(1, 200, 0);
        play(&mut game, 250, &[Some(Orders { stick: [127, 0], stance })]);
        assert_eq!(game.battle.armies[0].banner[0], game.grid.side() - 1);
        let sum: i32 = game.battle.units.iter().map(|unit| unit.position[0]).sum();
        100 * (sum / 200) / game.grid.side()
    };
    assert!(mean_x(Stance::Follow) > 65 && mean_x(Stance::Scatter) < 35);
}

#[test]
fn touching_units_part_and_only_enemies_wound() {
    for (players, wounds) in [(1, [0, 0]), (2, [1, 2])] {
        let mut game = Crowd::new(players, 2, 0);
        let hp = game.battle.units[0].hp;
        game.battle.units[0].position = [50 * PIXEL; 2];
        game.battle.units[1].position = [54 * PIXEL, 50 * PIXEL];
        game.battle.armies.iter_mut().for_each(|army| army.banner = [50 * PIXEL; 2]);
        play(&mut game, 1, &[standing(Stance::Charge), standing(Stance::Follow)][..players]);
        let [left, right] = game.battle.units[..] else { panic!("two units") };
        assert!(left.velocity[0] < 0 && right.velocity[0] > 0);
        assert_eq!([hp - left.hp, hp - right.hp], wounds);
    }
}

#[test]
fn the_grid_finds_the_same_touching_pairs_as_trying_them_all() {
    let Crowd { mut battle, mut grid, .. } = Crowd::new(2, 300, 1);
    let touch =
        |a: &Unit, b: &Unit| (0..2).all(|axis| (a.position[axis] - b.position[axis]).abs() < WIDTH);
    let units = &battle.units;
    let all: usize =
        (0..300).map(|i| units[..i].iter().filter(|other| touch(&units[i], other)).count()).sum();
    let mut found = 0;
    grid.for_each_neighbour(&mut battle.units, |a, b| found += usize::from(touch(a, b)));
    assert!(all > 50);
    assert_eq!(found, all);
}

#[test]
fn the_fallen_are_replaced_only_while_their_player_is_there() {
    let (mut game, here) = (Crowd::new(3, 1000, 0), standing(Stance::Follow));
    assert_eq!([0, 1, 2].map(|army| count(&game, army)), [334, 333, 333]);
    play(&mut game, 900, &[here, None, here]);
    assert!(count(&game, 0) > 300 && count(&game, 1) == 0 && game.battle.armies[1].losses > 0);
    play(&mut game, 200, &[here; 3]);
    for (index, army) in (0..).zip(&game.battle.armies) {
        assert_eq!(count(&game, index), army.strength as usize);
        assert!((250..=army.full_strength).contains(&army.strength), "{army:?}");
    }
}

#[test]
fn a_loaded_state_plays_on_alike_and_one_order_changes_the_outcome() {
    let play_on = |game: &mut Crowd| {
        for (a, b) in players::combos(1).zip(players::hold(2)).take(600) {
            play(game, 1, &[Some(a), Some(b)]);
        }
        game.save()
    };
    let (mut game, mut other) = (Crowd::new(2, 500, 0), Crowd::new(2, 500, 9));
    let saved = play_on(&mut game);
    let end = play_on(&mut game);
    other.load(&saved);
    assert_eq!(play_on(&mut other), end);

    let [calm, rash] = [Stance::Follow, Stance::Charge].map(|stance| {
        game.load(&saved);
        play(&mut game, 1, &[standing(stance), None]);
        play_on(&mut game).units
    });
    assert_ne!(calm, rash);
}

#[test]
fn the_largest_match_plays_and_can_be_sent_and_so_does_the_smallest() {
    for units in [1, MAX_UNITS] {
        let (mut game, mut bytes) = (Crowd::new(64, units, 0), Vec::new());
        play(&mut game, 1, &[standing(Stance::Charge); 64]);
        canonical::encode(&game.battle, &mut bytes).unwrap();
        assert!((16 * units as usize..(16 << 20) - 4096).contains(&bytes.len()));
    }
}

#[test]
fn synthetic_players_change_orders_as_often_as_stated() {
    let frames_per_change = |orders: &mut dyn Iterator<Item = Orders>| {
        let orders: Vec<Orders> = orders.take(100_000).collect();
        1000 * orders.len() / orders.chunk_by(Orders::eq).count()
    };
    assert!((1000..1200).contains(&frames_per_change(&mut players::mash(0))));
    assert!((7700..8400).contains(&frames_per_change(&mut players::hold(0))));
    assert!((8000..12_000).contains(&frames_per_change(&mut players::combos(0))));
}
