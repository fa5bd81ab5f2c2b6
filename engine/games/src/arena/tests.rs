use lagstorm_core::Frame;

use super::*;

const EAST: Controls =
    Controls { stick: [127, 0], charge: false, shot: None, verdict: Verdict::Unjudged };
const IDLE: Controls = Controls { stick: [0, 0], ..EAST };

fn play(arena: &mut Arena, controls: &[Controls], frames: usize) {
    let input = |&controls: &Controls| PlayerInput::new(controls, InputStatus::Confirmed);
    let inputs: Vec<_> = controls.iter().map(input).collect();
    (0..frames).for_each(|_| arena.advance(&Step::new(Frame::new(1), &inputs)));
}

/// Circles in a row, at these many pixels from the left wall.
fn lined_up(pixels: &[i32]) -> Arena {
    let mut arena = Arena::new(pixels.len(), 0);
    play(&mut arena, &vec![IDLE; pixels.len()], 1);
    let mut bout = arena.save();
    for (circle, x) in bout.circles.iter_mut().flatten().zip(pixels) {
        circle.position = [x * PIXEL, 100 * PIXEL];
    }
    arena.load(&bout);
    arena
}

fn radii(arena: &Arena) -> Vec<u16> {
    arena.bout.circles.iter().flatten().map(|circle| circle.radius).collect()
}

#[test]
fn the_harder_charger_gains_what_the_other_loses() {
    let mut arena = lined_up(&[0, 200]);
    let slowly_west = Controls { stick: [-30, 0], charge: true, ..IDLE };
    play(&mut arena, &[Controls { charge: true, ..EAST }, slowly_west], 38);
    assert!(
        radii(&arena)[0] > START_RADIUS && radii(&arena)[1] < START_RADIUS,
        "{:?}",
        radii(&arena)
    );

    let mut arena = lined_up(&[0, 200]);
    play(&mut arena, &[EAST, IDLE], 120);
    assert_eq!(radii(&arena), [START_RADIUS; 2], "walking through another does nothing");
}

#[test]
fn a_shot_hits_the_nearest_in_its_way_and_within_range() {
    let shot = Controls { shot: Some([100, 0]), ..IDLE };
    let mut arena = lined_up(&[100, 300, 200, 0]);
    play(&mut arena, &[shot, IDLE, IDLE, IDLE], 5);
    assert_eq!(radii(&arena), [160, 160, 160 - SHOT_DRAIN, 160]);

    let mut arena = lined_up(&[0, 330]);
    play(&mut arena, &[shot, IDLE], 5);
    assert!(!arena.bout.has_had_a_hit());
}

#[test]
fn a_verdict_stands_in_place_of_the_present() {
    let mut arena = lined_up(&[100, 200, 0]);
    let judged = |verdict| Controls { shot: Some([100, 0]), verdict, ..IDLE };
    play(
        &mut arena,
        &[judged(Verdict::Hit(2)), judged(Verdict::Hit(999)), judged(Verdict::Miss)],
        1,
    );
    assert_eq!(radii(&arena), [160, 160, 160 - SHOT_DRAIN]);
}

#[test]
fn a_player_cannot_give_a_verdict_in_either_mode() {
    let shot = Controls { shot: Some([100, 0]), ..IDLE };
    for validate in [Arena::validate_input, <Arena as lagstorm_authority::Authoritative>::validate]
    {
        let mut controls = Controls { verdict: Verdict::Hit(1), ..shot };
        validate(&mut controls);
        assert_eq!(controls, shot);
    }
}

#[test]
fn one_that_gets_too_small_loses_a_point_and_respawns() {
    let mut arena = lined_up(&[100, 200]);
    play(&mut arena, &[Controls { shot: Some([1, 0]), ..IDLE }, IDLE], 110);
    assert!(arena.bout.has_knockout());
    play(&mut arena, &[IDLE, IDLE], FADE_FRAMES.into());
    let victim = arena.bout.circles[1].unwrap();
    assert_eq!((victim.score, victim.radius, victim.fading), (-1, START_RADIUS, 0));
    assert_eq!(arena.bout.lives, [1, 2]);
}

#[test]
fn the_walls_stop_a_circle() {
    let mut arena = lined_up(&[400]);
    play(&mut arena, &[EAST], 100);
    let circle = arena.bout.circles[0].unwrap();
    assert_eq!((circle.position[0], circle.velocity[0]), (arena.side() - 1, 0));
}

#[test]
fn the_grid_finds_all_that_a_full_search_does() {
    let mut arena = Arena::new(200, 7);
    play(&mut arena, &[IDLE; 200], 1);
    for circle in arena.bout.circles.iter().flatten() {
        let is_near = |other: &&Circle| circle.distance(other) <= RANGE as u32;
        let found = arena.near(circle, RANGE).map(|(_, other)| other).filter(is_near).count();
        assert_eq!(found, arena.bout.circles.iter().flatten().filter(is_near).count());
    }
}
