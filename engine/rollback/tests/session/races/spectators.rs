//! A source and its spectator that lose each other, and move.

use lagstorm_rollback::PeerId;

use super::script::*;

fn move_away(script: &mut Script, peer: usize) {
    script.rig.ends[peer].address += 1000;
}

#[test]
fn a_source_may_move_at_any_step_of_its_spectators_return() {
    for rounds in 0..8 {
        let mut script = Script::playing("PS");
        script.run_losing(2 * STALE, |_| true);
        script.run_holding(INTERRUPT, |sent| sent.is(1, 0) || !sent.is_hello());
        script.release(1, 0);
        script.run(rounds);
        move_away(&mut script, 0);
        script.run(TIMEOUT);
        script.assert_undisturbed();
    }
}

#[test]
fn a_source_that_has_moved_calls_its_spectator_however_long_they_are_apart() {
    let mut script = Script::playing("PS");
    move_away(&mut script, 0);
    script.run_losing(3 * TIMEOUT, |_| true);
    script.run(TIMEOUT + 2 * SUCCESSION);
    script.assert_undisturbed();
}

#[test]
fn a_restarted_source_that_moves_once_it_has_had_an_answer_keeps_its_spectator() {
    for rounds in 0..8 {
        let mut script = Script::playing("PS");
        script.session(0).leave();
        script.run(1);
        script.restart(0);
        script.run_until(pass, |script| script.is_linked(0, 1));
        script.run(rounds);
        move_away(&mut script, 0);
        script.run(TIMEOUT);
        println!("it moved after {rounds} rounds");
        script.assert_one_match();
    }
}

#[test]
fn two_that_move_at_once_find_each_other_when_one_is_told_where_the_other_is() {
    let mut script = Script::playing("PS");
    (0..2).for_each(|peer| move_away(&mut script, peer));
    script.run(TIMEOUT);
    assert_eq!((script.session(1).source(), script.rig.stalls(0)), (None, 0));
    script.session(1).set_address(PeerId::new(0), 1000);
    script.run(SUCCESSION);
    script.assert_undisturbed();
}
