//! Input delay that changes in play.

use lagstorm_rollback::*;

use crate::rig::*;

/// Plays until peer 0 has taken `presses` presses.
fn play_until(rig: &mut Rig, presses: usize) {
    while rig.ends[0].presses.len() < presses {
        rig.play(1, 1);
        assert!(rig.round < 1000, "the match is stuck");
    }
}

fn counting(window: u32, delay: u32) -> Rig {
    let mut rig = Rig::new(2, |_, builder| builder.max_prediction(window).input_delay(delay));
    rig.press = |_, n| vec![n as u8 + 1];
    rig
}

fn seen_by_the_other(rig: &Rig, frames: usize) -> Vec<u8> {
    let inputs = rig.inputs_of(0, 1).into_iter().take(frames);
    inputs.map(|input| input.unwrap().first().copied().unwrap_or(0)).collect()
}

#[test]
fn trap_10_raising_the_delay_sends_the_gap_as_the_last_input() {
    for window in [0, 8] {
        let mut rig = counting(window, 0);
        play_until(&mut rig, 3);
        rig.ends.iter_mut().for_each(|end| end.session.set_input_delay(3).unwrap());
        play_until(&mut rig, 30);
        assert_eq!(seen_by_the_other(&rig, 9), [1, 2, 3, 3, 3, 3, 4, 5, 6]);
    }
}

#[test]
fn lowering_the_delay_discards_presses_until_it_has_caught_up() {
    for window in [0, 8] {
        let mut rig = counting(window, 3);
        play_until(&mut rig, 2);
        rig.ends.iter_mut().for_each(|end| end.session.set_input_delay(0).unwrap());
        play_until(&mut rig, 30);
        assert_eq!(seen_by_the_other(&rig, 8), [0, 0, 0, 1, 2, 6, 7, 8]);
    }
}

#[test]
fn a_delay_over_the_limit_is_refused() {
    let session = &mut Rig::plain(2).ends[0].session;
    assert_eq!(session.set_input_delay(121), Err(Error::InputDelayTooLong(121)));
    assert_eq!(session.input_delay(), 2);
}

#[test]
fn the_automatic_delay_follows_the_path_up_and_down_and_then_rests() {
    let mut rig = Rig::new(2, |_, builder| builder.auto_input_delay().max_prediction(0));
    for (one_way, delays) in [(9, 10..=12), (2, 3..=5)] {
        rig.play(600, one_way);
        assert!(delays.contains(&rig.ends[0].session.input_delay()));
        let (stalls, changes) = (rig.stalls(0), rig.events(0));
        assert!(changes.iter().any(|event| matches!(event, Event::InputDelayChanged { .. })));
        rig.play(300, one_way);
        assert_eq!((rig.stalls(0), rig.events(0)), (stalls, vec![]));
    }
    rig.assert_together(&[0, 1], 1600);
}
