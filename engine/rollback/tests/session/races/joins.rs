//! Joins that cross notes, drops and other joins.

use lagstorm_rollback::*;

use super::script::*;
use crate::rig::*;

/// Each joiner and its first frame, in the order that they were decided.
fn joins(events: &[Event]) -> Vec<(usize, u64)> {
    let join = |event: &Event| match *event {
        Event::Joined { peer, first_frame, .. } => Some((peer.index(), first_frame.get())),
        _ => None,
    };
    events.iter().filter_map(join).collect()
}

#[test]
fn a_founders_proposal_that_comes_after_a_join_is_no_sign_that_it_has_left() {
    let mut script = Script::new("PPO");
    script.wake(2);
    let is_slow = |sent: &Sent| sent.is(0, 2) && !sent.is_hello();
    script.run_holding(20, is_slow);
    let proposals = script.take(0, 2);
    assert_eq!(script.has_started(), [0; 0]);
    script.run_until(|sent| lose_if(is_slow(sent)), |script| script.is_member(2));
    script.deliver(&proposals);
    script.run(STALE);
    script.assert_undisturbed();
}

#[test]
fn a_late_offer_counts_as_hearing_from_a_member_that_has_been_heard_playing() {
    let mut script = Script::playing("PO");
    script.wake(1);
    script.run_holding(10, |sent| sent.from == 0 && !sent.is_hello());
    let offers = script.take(0, 1);
    script.run_until(pass, |script| script.is_member(1));
    script.run(5);
    script.run_losing(INTERRUPT - 5, |sent| sent.from == 0);
    script.rig.events(1);
    script.deliver(&offers);
    script.run_losing(INTERRUPT - 1, |sent| sent.from == 0);
    assert_eq!(script.rig.events(1), []);
    script.run_losing(1, |sent| sent.from == 0);
    assert!(matches!(script.rig.events(1)[..], [Event::Interrupted { .. }]));
}

#[test]
fn a_member_that_is_slow_to_hear_of_a_join_is_not_dropped_by_the_joiner() {
    let joining = || {
        let mut script = Script::playing("PPPO");
        script.wake(3);
        script
    };
    let mut rehearsal = joining();
    rehearsal.run_until(pass, |script| script.rig.members(0).len() == 4);
    let lagging = (rehearsal.session(3).source().unwrap().index() + 1) % 3;

    // It makes its promise, and from then on hears only the joiner. The joiner is kept waiting for
    // as long as the others hear it.
    for is_heard in [true, false] {
        let mut script = joining();
        script.run_until(pass, |script| script.rig.round == rehearsal.rig.round - 2);
        script.run_losing(5, |sent| sent.to == lagging && sent.from != 3);
        script.run_losing(TIMEOUT - 25, |sent| {
            !sent.is_between(lagging, 3)
                && (sent.to == lagging || (sent.from == lagging && !is_heard))
        });
        assert_eq!((script.rig.members(lagging).len(), script.is_member(3)), (3, !is_heard));
        script.run(STALE);
        script.assert_undisturbed();
    }
}

#[test]
fn a_joiner_follows_a_cut_that_lies_before_its_own_first_frame() {
    let mut script = Script::playing("HPPO");
    script.wake(3);
    script.run_until(pass, |script| script.rig.members(0).contains(&3));
    script.rig.in_flight.retain(|sent| sent.to != 3);
    script.session(2).leave();
    script.run_losing(STALE - 10, |sent| sent.to == 3);
    script.restart(2);
    script.run(3 * SUCCESSION);
    let events = script.assert_one_match().remove(0);
    assert!(cuts(&events)[0].1 < joins(&events)[0].1, "{events:?}");
    assert_eq!(drops(events), [(2, DropCause::Left)]);
}

#[test]
fn a_join_that_is_decided_later_does_not_begin_earlier() {
    let mut script = Script::playing("PPOO");
    // The first joiner is far away, and so is given a long notice.
    script.wake(2);
    while !script.rig.members(0).contains(&2) {
        script.rig.play_with(1, |from, to| Some(if from == 2 || to == 2 { 20 } else { 1 }));
    }
    script.wake(3);
    script.run(3 * SUCCESSION);
    let events = script.assert_one_match();
    let [(2, first), (3, second)] = joins(&events[0])[..] else { panic!("{events:?}") };
    assert!(first < second && events.into_iter().all(|events| drops(events).is_empty()));
}

#[test]
fn joins_that_are_decided_together_do_not_each_wait_out_the_notice_of_the_last() {
    for letters in ["HPOOO", "PPOOO"] {
        let mut script = Script::playing(letters);
        (2..5).for_each(|peer| script.wake(peer));
        script.run(2 * SUCCESSION);
        let joins = joins(&script.assert_one_match()[0]);
        let [(_, first), _, (_, last)] = joins[..] else { panic!("{joins:?}") };
        assert!(last - first < INTERRUPT, "{letters} {joins:?}");
    }
}

#[test]
fn a_handshake_that_took_ten_seconds_does_not_keep_a_joiner_out_for_long() {
    let mut script = Script::playing("PO");
    script.wake(1);
    script.run_holding(2, |sent| sent.from == 0);
    script.run_losing(2 * TIMEOUT, |_| true);
    script.release(0, 1);
    script.run_with(1, |sent| if sent.from == 1 { Fate::Hold } else { Fate::Lose });
    script.run_losing(2 * TIMEOUT, |_| true);
    script.release(1, 0);
    let rtt = script.session(0).link_stats(PeerId::new(1)).unwrap().rtt.unwrap();
    assert!(rtt.as_secs() >= 10, "{rtt:?}");
    let now = script.rig.confirmed(0);
    script.run(TIMEOUT);
    let joins = joins(&script.assert_one_match()[0]);
    assert!(joins[0].1 < now + 3 * STALE, "{now} {joins:?}");
}

#[test]
fn a_founder_that_is_dropped_before_it_starts_comes_in_as_a_joiner() {
    for letters in ["PPP", "HPP"] {
        let mut script = Script::new(letters);
        script.start_without(2);
        script.freeze(2);
        script.run(TIMEOUT + 20);
        script.wake(2);
        script.run(2 * SUCCESSION);
        let events = script.assert_one_match().remove(1);
        assert_eq!((cuts(&events), joins(&events).len()), (vec![(2, 0)], 1), "{letters}");
    }
}
