//! Hellos that are late, repeated or alone, between processes that live on.

use lagstorm_rollback::*;

use super::script::*;
use crate::rig::*;

#[test]
fn a_hello_that_was_overtaken_does_not_hold_up_the_handshake() {
    for rounds_late in 0..6 {
        let mut script = Script::new("PP");
        script.run_holding(8, |_| true);
        let [first, second] = &script.take(0, 1)[..] else { panic!("a hello goes every 100 ms") };
        script.deliver([second]);
        script.run(rounds_late);
        script.deliver([first]);
        script.release(1, 0);
        script.run(8);
        assert_eq!(script.has_started(), [0, 1], "{rounds_late} rounds late");
        script.assert_undisturbed();
    }
}

#[test]
fn any_one_datagram_of_the_start_may_be_lost_late_or_repeated() {
    for (letters, datagrams) in [("PP", 14), ("PPP", 40), ("HPP", 30), ("PS", 14)] {
        for nth in 0..datagrams {
            for (is_on_time, copy_after) in [(false, None), (false, Some(3)), (true, Some(20))] {
                let (mut script, mut sent_so_far, mut copy) = (Script::new(letters), 0, None);
                while copy.is_none() {
                    script.run_with(1, |sent| {
                        sent_so_far += 1;
                        let is_it = sent_so_far == nth + 1;
                        copy = copy.take().or(is_it.then(|| sent.clone()));
                        lose_if(is_it && !is_on_time)
                    });
                }
                script.run(copy_after.unwrap_or(0));
                script.deliver(copy_after.and(copy.as_ref()));
                script.run(25);
                script.assert_undisturbed();
            }
        }
    }
}

#[test]
fn repeated_hellos_do_not_keep_a_spectator_from_its_match() {
    let (mut script, mut hellos) = (Script::new("PS"), Vec::new());
    // Only the hellos get through at first, and every one comes again on every round.
    for round in 0..40 {
        script.run_with(1, |sent| {
            hellos.extend(sent.is_hello().then(|| sent.clone()));
            lose_if(round < 20 && !sent.is_hello())
        });
        script.deliver(&hellos);
    }
    script.assert_undisturbed();
}

/// Peer 1 has started, and has then heard nothing for so long that it calls again.
fn calling_again() -> (Script, Vec<Sent>, Vec<Sent>) {
    let mut script = Script::new("PP");
    script.run_until(pass, |script| script.is_member(1));
    script.run_with(SUCCESSION, |sent| if sent.from == 1 { Fate::Hold } else { Fate::Lose });
    let (hellos, data): (Vec<_>, _) = script.take(1, 0).into_iter().partition(Sent::is_hello);
    assert!(!hellos.is_empty() && !data.is_empty());
    (script, hellos, data)
}

#[test]
fn data_from_before_a_second_call_is_read_whether_it_comes_before_or_after_the_answer() {
    for rounds_answered in [0, 1, 2, 3] {
        let (mut script, hellos, data) = calling_again();
        let confirmed = script.rig.confirmed(0);
        script.deliver(&hellos);
        script.run_losing(rounds_answered, |sent| !sent.is_hello());
        script.deliver(&data);
        script.run_losing(1, |_| true);
        assert_eq!(script.session(0).stats().rejected, RejectedPackets::default());
        assert!(script.rig.confirmed(0) > confirmed + 5);
        script.assert_undisturbed();
    }
}

#[test]
fn a_founder_whose_data_is_all_lost_gets_in_on_the_link_that_it_first_made() {
    let mut script = Script::new("PPP");
    script.run_losing(TIMEOUT + SUCCESSION, |sent| sent.from == 2 && !sent.is_hello());
    assert_eq!(script.has_started(), [2]);
    script.run(TIMEOUT + 2 * SUCCESSION);
    let events = script.assert_one_match();
    assert_eq!(events[0].iter().filter(|it| matches!(it, Event::Connected { .. })).count(), 2);
}

#[test]
fn a_member_of_which_only_hellos_come_is_timed_out_on_time() {
    let (mut script, mut hellos) = (Script::playing("PP"), 0);
    script.run_with(TIMEOUT, |sent| {
        hellos += u32::from(sent.is(1, 0) && sent.is_hello());
        lose_if(!sent.is_hello())
    });
    assert!(hellos > 5 && script.rig.members(0) == [0, 1]);
    script.run_losing(1, |sent| !sent.is_hello());
    assert_eq!(drops(script.rig.events(0)), [(1, DropCause::TimedOut)]);
}

#[test]
fn a_founder_that_sleeps_through_the_start_is_not_dropped_if_it_wakes_within_the_timeout() {
    for letters in ["PPP", "HPP"] {
        let mut script = Script::new(letters);
        script.start_without(2);
        script.freeze(2);
        script.run(TIMEOUT - 20);
        script.wake(2);
        script.run(20);
        script.assert_undisturbed();
    }
}

#[test]
fn a_slow_founder_that_hears_only_one_other_is_not_timed_out() {
    let mut script = Script::new("PPP");
    for _ in 0..15 {
        script.freeze(2);
        script.run_with(STALE - 1, |sent| match sent.to {
            2 if sent.from == 0 => Fate::Lose,
            2 => Fate::Hold,
            _ => Fate::Pass,
        });
        script.wake(2);
        script.release(1, 2);
        script.run_losing(1, |sent| sent.is(0, 2));
    }
    assert_eq!(script.has_started(), [0, 1, 2]);
    script.run(STALE);
    script.assert_undisturbed();
}

#[test]
fn a_hello_that_also_reaches_the_wrong_peer_neither_links_nor_refuses() {
    let mut script = Script::new("PPP");
    for _ in 0..20 {
        let mut strays = Vec::new();
        script.run_with(1, |sent| {
            let to = 3 - sent.from - sent.to;
            strays.extend(sent.is_hello().then(|| Sent { to, ..sent.clone() }));
            lose_if(sent.is_between(0, 1))
        });
        script.deliver(&strays);
    }
    assert!(!script.is_linked(0, 1) && !script.is_linked(1, 0));
    script.run(INTERRUPT);
    script.rig.assert_in_step(10, &[2]);
}
