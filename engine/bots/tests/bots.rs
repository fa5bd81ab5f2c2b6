//! How the bots play, what `train` learns, and the model's file.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::sync::Arc;

use lagstorm_bots::training::{Lessons, train};
use lagstorm_bots::{Bot, Model, Sight};
use lagstorm_core::{
    ChecksumKind, ConfirmedFrame, Frame, Game, InputStatus, PlayerInput, Step, Value, canonical,
};
use lagstorm_games::arena::{Arena, Circle, Controls, PIXEL};
use lagstorm_replay::{Header, Recorder, Replay};
use serde_json::json;

type Player<'a> = &'a mut dyn FnMut(&Arena, usize) -> Controls;

const LEFT: [i8; 2] = [-127, 0];

fn seated(mut bot: Bot) -> impl FnMut(&Arena, usize) -> Controls {
    move |arena, seat| Sight::in_arena(arena, seat).map(|it| bot.press(&it)).unwrap_or_default()
}

fn holding(stick: [i8; 2]) -> impl FnMut(&Arena, usize) -> Controls {
    move |_, _| Controls { stick, ..Controls::default() }
}

/// The replay's text, and the arena at its end.
fn play(seed: u64, frames: u64, mut players: [Player; 2]) -> (Vec<u8>, Arena) {
    let setup = BTreeMap::from([("seed".to_owned(), Value::of(&seed).unwrap())]);
    let names = ["p1", "p2", "server"];
    let header = Header::of_server(["arena", "1"], setup, &names, (60, ChecksumKind::Crc32));
    let (mut recorder, mut arena) = (Recorder::new(&header), Arena::new(2, seed));
    let (mut file, mut bytes) = (Vec::new(), Vec::new());
    for frame in (1..=frames).map(Frame::new) {
        let inputs =
            [0, 1].map(|it| PlayerInput::new(players[it](&arena, it), InputStatus::Confirmed));
        arena.advance(&Step::new(frame, &inputs));
        let state = arena.save();
        canonical::encode_from(0, &state, &mut bytes).unwrap();
        let checksum = ChecksumKind::Crc32.sum(&bytes);
        recorder.confirm(&ConfirmedFrame::new(frame, &inputs, &state, checksum));
        file.extend(recorder.poll().unwrap_or_default());
    }
    file.extend(recorder.finish().unwrap_or_default());
    (file, arena)
}

fn heuristic_match(seed: u64, frames: u64) -> Replay {
    let [mut one, mut other] = [seed, !seed].map(|seed| seated(Bot::heuristic(seed)));
    Replay::read(&play(seed, frames, [&mut one, &mut other]).0).unwrap()
}

fn lessons_of(replays: impl IntoIterator<Item = Replay>, player: &str) -> Lessons {
    let mut lessons = Lessons::default();
    replays.into_iter().for_each(|it| lessons.add(&it, |name| name.starts_with(player)).unwrap());
    lessons
}

/// How often the bot was knocked out in a minute, and how often it knocked out one who stands still.
fn knockouts(bot: Bot) -> [u16; 2] {
    let (_, arena) = play(1, 3600, [&mut seated(bot), &mut holding([0, 0])]);
    [0, 1].map(|seat| arena.bout().circles()[seat].unwrap().score.unsigned_abs())
}

fn circle(player: u16, [x, y]: [i32; 2]) -> Circle {
    Circle { player, position: [x * PIXEL, y * PIXEL], radius: 160, ..Circle::default() }
}

#[test]
fn both_bots_hunt_down_a_player_who_stands_still() {
    for bot in [Bot::heuristic(1), Bot::cloned(Model::shipped(), 1)] {
        let [suffered, dealt] = knockouts(bot);
        assert!(suffered == 0 && dealt >= 5, "{suffered}, {dealt}");
    }
}

#[test]
fn a_bot_goes_for_the_nearest_player_who_can_be_hurt() {
    let fading = Circle { fading: 9, ..circle(1, [500, 450]) };
    let others = [circle(2, [900, 500]), fading, circle(3, [200, 500]), circle(4, [500, 950])];
    let sight = Sight::new(circle(0, [500, 500]), others, 1000 * PIXEL);
    assert_eq!(Bot::heuristic(0).press(&sight).stick, LEFT);
}

#[test]
fn a_clone_beats_the_baseline_on_other_matches_and_follows_from_its_seed() {
    let lessons = lessons_of((0..5).map(|seed| heuristic_match(seed, 900)), "p");
    let (model, outcome) = train(&lessons, 7, "synthetic").unwrap();
    assert_eq!([outcome.trained_matches, outcome.held_out_matches], [4, 1]);
    assert_eq!([outcome.trained_inputs, outcome.held_out_inputs], [4 * 2 * 899, 2 * 899]);
    assert!(outcome.model.action > 0.6 && outcome.baseline.action < 0.12, "{outcome:?}");
    let aims = [outcome.model, outcome.baseline].map(|it| it.aim_error_degrees.unwrap());
    assert!(aims[0] < 20.0 && aims[1] > 45.0, "{aims:?}");
    assert_eq!(Model::read(model.to_json().as_bytes()).unwrap(), model);
    assert!(knockouts(Bot::cloned(Arc::new(model), 1))[1] >= 4);

    let short = lessons_of([heuristic_match(0, 200)], "p");
    let [first, again, other] = [1, 1, 2].map(|seed| train(&short, seed, "").unwrap().0);
    assert!(first == again && first != other);
}

#[test]
fn a_clone_of_one_who_only_walks_left_does_only_that() {
    let (file, _) = play(3, 1000, [&mut holding(LEFT), &mut seated(Bot::heuristic(0))]);
    let (model, outcome) = train(&lessons_of(Replay::read(&file), "p1"), 0, "").unwrap();
    assert_eq!([outcome.held_out_matches, outcome.held_out_inputs], [0, 999 / 5]);
    let (mut bot, mut obedient) = (seated(Bot::cloned(model.into(), 0)), 0);
    let mut watched = |arena: &Arena, seat| {
        let controls = bot(arena, seat);
        obedient += usize::from(controls == Controls { stick: LEFT, ..Controls::default() });
        controls
    };
    play(4, 600, [&mut watched, &mut seated(Bot::heuristic(0))]);
    assert!(obedient > 590, "{obedient}");
}

#[test]
fn a_short_visit_is_not_held_out_and_neither_is_most_of_the_play() {
    let lessons = lessons_of([heuristic_match(0, 51), heuristic_match(1, 251)], "p");
    for seed in 0..4 {
        let (_, outcome) = train(&lessons, seed, "").unwrap();
        assert_eq!([outcome.held_out_matches, outcome.trained_inputs], [0, 80 + 400]);
    }
}

#[test]
fn a_player_who_never_presses_anything_teaches_nothing() {
    let (file, _) = play(3, 400, [&mut holding(LEFT), &mut holding([0, 0])]);
    assert_eq!(lessons_of(Replay::read(&file), "p").inputs(), 399);
    let refusal = train(&lessons_of(Replay::read(&file), "p2"), 0, "").unwrap_err();
    assert_eq!(refusal, "none of these players pressed anything");
}

#[test]
fn the_wait_before_the_first_press_is_not_learnt_but_a_later_pause_is() {
    let mut sticks = [[0, 0], LEFT, [0, 0]].into_iter().flat_map(|stick| [stick; 100]);
    let mut late = |_: &Arena, _| Controls { stick: sticks.next().unwrap(), ..Controls::default() };
    let (file, _) = play(3, 300, [&mut late, &mut holding(LEFT)]);
    assert_eq!(lessons_of(Replay::read(&file), "p1").inputs(), 200);
}

#[test]
fn a_second_replay_of_a_match_is_not_another_match() {
    let lessons = lessons_of([200, 300, 250].map(|frames| heuristic_match(0, frames)), "p");
    assert_eq!(lessons.inputs(), 2 * 299);
}

#[test]
fn too_little_play_and_a_replay_of_something_else_are_refused() {
    let few = train(&lessons_of([heuristic_match(0, 100)], "p"), 0, "").unwrap_err();
    assert_eq!(few, "it takes 300 inputs to learn from, and there are 198");
    let refusal = |game, setup: &[(&str, u64)]| {
        let setup = setup.iter().map(|(key, it)| (key.to_string(), Value::of(it).unwrap()));
        let header = Header::of_server(
            [game, "1"],
            setup.collect(),
            &["p1", "s"],
            (60, ChecksumKind::Crc32),
        );
        let replay = Replay::read(Recorder::new(&header).finish().unwrap()).unwrap();
        Lessons::default().add(&replay, |_| true).unwrap_err()
    };
    assert_eq!(refusal("pong", &[("seed", 0)]), "it is a replay of `pong`, not of `arena`");
    assert_eq!(refusal("arena", &[]), "its settings are not those of an arena");
}

#[test]
fn a_damaged_model_is_refused_with_the_cause() {
    let shipped = Model::shipped();
    assert!(shipped.about().contains("synthetic") && shipped.parameters() > 1000);
    let (file, refusal) = (shipped.to_json(), |file: &[u8]| Model::read(file).unwrap_err());
    assert_eq!(Model::read(format!("\u{feff}{file}").as_bytes()).unwrap(), *shipped);
    for (place, value, cause) in [
        ("/kind", json!("hunt"), "it is not a model"),
        ("/format", json!(0), "no model has format 0"),
        ("/format", json!(2), "has format 2, but this build reads up to 1"),
        ("/layers", json!([]), "has 25 outputs, not 14"),
        ("/layers/1/weights", json!([1]), "layer 2 has 1 weights for 48 inputs and 32 biases"),
        ("/layers/0", json!({"weights": [], "biases": []}), "layer 1 has 0 weights"),
        // serde_json refuses it or makes it infinite, as its features have it.
        ("/layers/2/biases/0", json!(1e99), "number"),
        ("/layers/2/biases/0", json!("x"), "expected f32 at line 1"),
    ] {
        let mut changed: serde_json::Value = serde_json::from_str(&file).unwrap();
        *changed.pointer_mut(place).unwrap() = value;
        let refusal = refusal(changed.to_string().as_bytes());
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(refusal(&file.as_bytes()[..999]).contains("EOF"));
    assert!(refusal(b"\xff\xfe{\0").contains("UTF-16"));
    assert!(refusal(&vec![b' '; Model::MAX_BYTES + 1]).contains("at most 1 MiB"));
}
