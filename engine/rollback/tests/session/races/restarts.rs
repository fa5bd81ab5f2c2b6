//! Processes that end and begin again around the start of a match.

use lagstorm_rollback::*;

use super::script::*;
use crate::rig::*;

/// Long enough for the dead to be dropped, and for a match that is gone to be given up.
const RECOVERY: u64 = 2 * TIMEOUT + 2 * SUCCESSION;

#[test]
fn an_answer_to_a_crashed_process_does_not_link_its_successor() {
    let mut script = Script::new("PP");
    script.run_with(1, |sent| if sent.from == 0 { Fate::Hold } else { Fate::Lose });
    script.restart(0);
    script.run_losing(1, |_| true);
    script.release(0, 1);
    script.run_losing(2, |sent| sent.from == 0);
    assert!(!script.is_linked(0, 1) && !script.is_linked(1, 0));
    script.run(20);
    script.assert_undisturbed();
}

#[test]
fn an_acknowledgement_of_a_crashed_process_means_nothing_to_its_successor() {
    let mut script = Script::new("PPP");
    script.run_until(pass, |script| script.has_started().len() == 3);
    script.run_holding(10, |sent| sent.is(1, 0));
    let acknowledgements = script.take(1, 0);
    script.restart(0);
    script.run_until(pass, |script| script.is_member(0));
    let before = script.session(0).stats().rejected.unauthentic;
    script.deliver(&acknowledgements);
    let refused = script.session(0).stats().rejected.unauthentic - before;
    assert_eq!(refused, acknowledgements.len() as u64);
    script.run(STALE);
    assert_eq!(drops(script.assert_one_match().remove(1)), [(0, DropCause::Restarted)]);
}

#[test]
fn a_founder_whose_handshake_with_the_hosts_successor_is_cut_short_calls_again() {
    for hellos_heard in 0..4 {
        let mut script = Script::new("HPP");
        script.freeze(2);
        script.run(10);
        script.restart(0);
        script.run_losing(SUCCESSION, |_| true);
        let mut hellos = 0;
        script.run_with(SUCCESSION, |sent| {
            hellos += u32::from(sent.is_hello() && sent.is_between(0, 1));
            lose_if(hellos > hellos_heard)
        });
        script.wake(2);
        script.run(SUCCESSION);
        assert!(script.assert_one_match().into_iter().all(|events| drops(events).is_empty()));
    }
}

#[test]
fn founders_that_know_different_processes_in_a_seat_do_not_start() {
    let mut script = Script::new("PPP");
    // Peer 1 meets the old process of peer 2, and peer 0 only the new one.
    script.run_losing(10, |sent| sent.is_between(0, 2));
    script.restart(2);
    script.run(STALE - 15);
    assert!(
        (0..3).all(|peer| (0..3).all(|to| usize::from(to) == peer || script.is_linked(peer, to)))
    );
    assert_eq!(script.has_started(), [0; 0]);
    script.run(SUCCESSION);
    assert!(script.assert_one_match().into_iter().all(|events| drops(events).is_empty()));
}

#[test]
fn a_founder_that_restarts_as_another_leaves_mixes_no_presses() {
    for rounds in 1..8 {
        let mut script = Script::new("PPPP");
        script.run_losing(1, |sent| sent.is_between(0, 3));
        script.run(rounds);
        script.session(2).leave();
        script.freeze(0);
        script.run(3);
        script.restart(0);
        script.run(SUCCESSION);
        script.restart(2);
        script.run(RECOVERY);
        script.assert_one_match();
    }
}

#[test]
fn a_founders_last_hello_is_no_restart_though_it_comes_after_word_of_its_successor() {
    for has_started in [false, true] {
        let mut script = Script::new("PPPP");
        script.freeze(2);
        // Its answer to peer 3's first challenge is the one that is late.
        script.run_holding(10, |sent| sent.is(0, 3));
        let late = script.take(0, 3);
        script.session(0).leave();
        script.run_losing(1, |sent| sent.is_between(0, 3));
        script.restart(0);
        if has_started {
            script.wake(2);
        }
        script.run_losing(2 * SUCCESSION, |sent| sent.is_between(0, 3));
        assert_eq!(script.is_member(3), has_started);
        script.deliver(&late);
        assert!(!script.is_linked(3, 0));
        script.wake(2);
        script.run(SUCCESSION);
        assert!(script.assert_one_match().into_iter().all(|events| drops(events).is_empty()));
    }
}

#[test]
fn late_word_of_a_founder_that_left_does_not_displace_its_successor() {
    for silence in [0, STALE + 5] {
        let mut script = Script::new("PPPP");
        script.freeze(2);
        script.run_losing(SUCCESSION, |sent| sent.is_between(0, 3));
        // Peer 1 is passing the old process's proposals on to peer 3.
        let is_cut = |sent: &Sent| lose_if(sent.is_between(0, 3));
        script.run_with(5, |sent| if sent.is(1, 3) { Fate::Hold } else { is_cut(sent) });
        let late = script.take(1, 3);
        assert!(late.len() > 5);
        script.session(0).leave();
        script.run_losing(1, |sent| sent.to == 3);
        script.restart(0);
        let only_hellos = |sent: &Sent| lose_if(sent.to == 3 && !sent.is_hello());
        script.run_until(only_hellos, |script| script.is_linked(3, 0));
        script.run_with(silence, only_hellos);
        script.deliver(&late);
        assert!(script.is_linked(3, 0));
        script.wake(2);
        script.run(SUCCESSION);
        assert!(script.assert_one_match().into_iter().all(|events| drops(events).is_empty()));
    }
}

#[test]
fn a_message_for_a_successor_that_was_met_through_another_survives_the_direct_handshake() {
    let mut script = Script::new("PPP");
    script.run_losing(3, |sent| !sent.is_hello());
    script.session(0).leave();
    script.run_losing(1, |sent| sent.from != 0);
    script.restart(0);
    let is_cut = |sent: &Sent| lose_if(sent.is_between(0, 2));
    script.run_until(is_cut, |script| script.has_started().len() == 3);
    script.session(2).send_message(PeerId::new(0), b"hello").unwrap();
    assert!(!script.is_linked(2, 0));
    script.run_until(|sent| lose_if(sent.is_fragment()), |script| script.is_linked(2, 0));
    script.run(STALE);
    let events = script.assert_one_match().remove(0);
    assert_eq!(events.iter().filter(|it| matches!(it, Event::Message { .. })).count(), 1);
}

/// Peer 0 wakes once a second, and then reads all that has come, of old processes and new.
#[test]
fn a_slow_founder_takes_no_input_of_an_old_process_for_its_successors() {
    for phase in (0..STALE).step_by(6) {
        let mut script = Script::new("PPP");
        for round in 0..5 * STALE {
            match round {
                78 => script.session(2).leave(),
                119 => script.session(1).leave(),
                120 => [1, 2].into_iter().for_each(|peer| script.restart(peer)),
                _ => {}
            }
            script.freeze(0);
            if round % STALE == phase {
                script.wake(0);
                script.release_all();
            }
            script.run_holding(1, |sent| sent.to == 0);
        }
        script.wake(0);
        script.release_all();
        script.run(RECOVERY);
        script.assert_one_match();
    }
}

#[test]
fn two_restarts_at_any_steps_of_the_start_end_in_one_match() {
    for (letters, pair) in [("PP", [0, 1]), ("PPP", [1, 2]), ("HPP", [0, 1])] {
        for (first, gap) in (1..8).flat_map(|first| [0, 2, STALE].map(|gap| (first, gap))) {
            let mut script = Script::new(letters);
            script.run(first);
            script.restart(pair[0]);
            script.run(gap);
            script.restart(pair[1]);
            let deadline = script.rig.round + RECOVERY;
            let is_whole = |script: &Script| {
                (0..letters.len()).all(|peer| script.rig.members(peer).len() == letters.len())
            };
            script.run_until(pass, |script| is_whole(script) || script.rig.round == deadline);
            script.run(SUCCESSION);
            println!("{letters}: after {first} rounds, and {gap} more");
            script.assert_one_match();
        }
    }
}

#[test]
fn a_player_may_restart_while_its_host_is_silent() {
    for host_returns in [false, true] {
        let mut script = Script::playing("HPP");
        script.freeze(0);
        script.run_until(pass, |script| script.is_linked(1, 2) && script.is_linked(2, 1));
        script.session(2).leave();
        script.run(1);
        script.restart(2);
        script.run(2 * SUCCESSION);
        if host_returns {
            script.wake(0)
        } else {
            script.restart(0)
        }
        script.run(RECOVERY);
        script.assert_one_match();
    }
}

#[test]
fn a_new_host_does_not_start_on_the_proposal_of_a_founder_that_has_since_joined_the_old_match() {
    let mut script = Script::new("HPP");
    // The first host starts, and its welcome reaches only peer 1.
    let is_apart = |sent: &Sent| sent.is_between(1, 2);
    let no_welcome = |sent: &Sent| lose_if(is_apart(sent) || sent.to == 2 && sent.is_fragment());
    script.run_until(no_welcome, |script| script.is_member(1));
    script.restart(0);
    // Peer 2 proposes to the new host, and then peer 1 admits it to the old match.
    script.run_losing(SUCCESSION, is_apart);
    assert_eq!(script.has_started(), [1]);
    script.run_until(|sent| lose_if(sent.to == 0), |script| script.is_member(2));
    script.restart(1);
    script.run(RECOVERY);
    script.assert_one_match();
}
