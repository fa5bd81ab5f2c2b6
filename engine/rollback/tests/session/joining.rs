//! Processes that take a seat in a match that is under way.

use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

fn first_frame(events: &[Event], of: usize) -> usize {
    let joined = |event: &Event| match *event {
        Event::Joined { peer, first_frame, .. } if peer.index() == of => Some(first_frame.get()),
        _ => None,
    };
    events.iter().rev().find_map(joined).expect("it joined") as usize
}

/// A match old enough that a joiner needs a state.
fn under_way(letters: &str) -> Rig {
    let mut rig = Rig::cast(letters, |_, builder| impatient(builder));
    for (end, letter) in rig.ends.iter_mut().zip(letters.chars()) {
        end.is_running = letter != 'O';
    }
    rig.play(990, 1);
    rig
}

#[test]
fn trap_11_a_rejoiners_first_press_is_not_lost() {
    for rounds_away in [1, 30, 200] {
        // The old process must be silent for a second before the new one is let in.
        let timeout = |builder: Builder| builder.disconnect_timeout(Duration::from_secs(2));
        let mut rig = Rig::new(3, |_, builder| timeout(builder));
        rig.play(990, 1);
        rig.crash(2);
        rig.play(rounds_away, 2);
        rig.restart(2, timeout(builder(3, 2)));
        rig.play_with(400, lossy(10));
        let events = rig.events(0);
        let first = first_frame(&events, 2);
        assert_eq!(first, first_frame(&rig.events(2), 2));
        let cause = if rounds_away < 60 { DropCause::Restarted } else { DropCause::TimedOut };
        assert_eq!(drops(events), [(2, cause)]);

        let inputs = rig.inputs_of(2, 0);
        assert_eq!(inputs[first - 2..first + 1], [None, Some(vec![]), Some(vec![])]);
        let pressed = rig.ends[2].presses.iter().cloned().map(Some);
        assert!(pressed.take(100).eq(inputs[first + 1..first + 101].iter().cloned()));
        assert!(rig.ends[2].world.skipped > 900);
        rig.assert_together(&[0, 1, 2], first as u64 + 100);
    }
}

#[test]
fn trap_11_no_state_is_sent_that_a_crash_could_still_undo() {
    let mut rig = under_way("PPPO");
    rig.restart(3, impatient(cast("PPPO", 3)));
    while rig.ends[3].session.source().is_none() {
        rig.play(1, 1);
    }
    rig.in_flight.retain(|sent| sent.from < 3);
    // The source confirms frames with inputs that only it has, and then it and their player die.
    let source = rig.ends[3].session.source().unwrap().index();
    let (doomed, survivor) = (3 - source, 0);
    let reaches = |from, to| to != survivor || (from != doomed && from != source);
    let is_joiners = |from: usize, to: usize| from == 3 || to == 3;
    rig.play_with(4, |from, to| (reaches(from, to) && !is_joiners(from, to)).then_some(1));
    rig.play_with(20, |from, to| reaches(from, to).then_some(1));
    assert!(rig.confirmed(source) > rig.confirmed(survivor) + 2);
    assert!(!rig.events(3).contains(&Event::Started));
    rig.crash(source);
    rig.crash(doomed);
    rig.play(400, 1);
    assert_eq!(rig.members(3), [0, 3]);
    rig.assert_together(&[0, 3], 1200);
}

#[test]
fn a_newcomer_takes_an_open_slot_and_nobody_waits() {
    let mut rig = under_way("POP");
    rig.restart(1, impatient(cast("POP", 1)));
    rig.play(300, 3);
    assert_eq!([rig.stalls(0), rig.stalls(2)], [0, 0]);
    let first = first_frame(&rig.events(2), 1);
    assert_eq!(rig.inputs_of(1, 0).iter().position(Option::is_some), Some(first - 1));
    rig.assert_together(&[0, 1, 2], 1200);
}

#[test]
fn two_newcomers_at_once_both_get_in() {
    let mut rig = under_way("POPO");
    for peer in [1, 3] {
        rig.restart(peer, impatient(cast("POPO", peer)));
    }
    rig.play_with(500, lossy(8));
    assert!((0..4).all(|peer| rig.members(peer) == [0, 1, 2, 3]));
    rig.assert_together(&[0, 1, 2, 3], 1300);
}

#[test]
fn a_state_of_a_megabyte_is_paced_while_the_others_play() {
    let mut rig = Rig::cast("PPO", |_, builder| builder.save_interval(30));
    rig.crash(2);
    rig.play(960, 1);
    let grow = |frame, state: &mut State| {
        if frame == 910 {
            state.ballast = (0..1 << 20).map(|n: usize| ((n * n) >> 3) as u8).collect();
        }
    };
    rig.ends.iter_mut().for_each(|end| end.world.meddle = Some(grow));
    rig.play(60, 1);
    rig.restart(2, cast("PPO", 2).save_interval(30));
    let (mut busiest_round, mut fate) = (0, lossy(50));
    while rig.members(2).is_empty() {
        let mut sent = 0;
        rig.play_with(1, |from, to| {
            sent += u32::from(to == 2);
            fate(from, to)
        });
        busiest_round = busiest_round.max(sent);
        assert!(rig.round < 1600);
    }
    rig.play(60, 2);
    assert!((10..24).contains(&busiest_round), "{busiest_round}");
    assert_eq!([rig.stalls(0), rig.stalls(1)], [0, 0]);
    assert_eq!(rig.ends[2].world.state.ballast, rig.ends[0].world.state.ballast);
    rig.assert_together(&[0, 1, 2], rig.round - 90);
}

#[test]
fn a_state_over_the_limit_is_refused_with_its_reason() {
    let configure = |builder: Builder| builder.save_interval(100);
    let mut rig = Rig::cast("PO", |_, builder| configure(builder));
    rig.crash(1);
    rig.play(900, 1);
    rig.ends[0].world.state.ballast = vec![0; MAX_STATE_BYTES];
    rig.play(100, 1);
    rig.restart(1, configure(cast("PO", 1)));
    rig.play(90, 1);
    let refusal = rig.events(1).pop();
    assert!(
        matches!(refusal, Some(Event::StateRefused { reason, .. }) if reason.contains("16 MiB"))
    );
    assert_eq!(rig.members(0), [0]);
}

#[test]
fn a_joiner_whose_source_dies_at_any_moment_still_gets_in() {
    for rounds in (0..70).step_by(3) {
        let mut rig = Rig::cast("PPO", |_, builder| impatient(builder));
        rig.crash(2);
        rig.play(90, 1);
        rig.restart(2, impatient(cast("PPO", 2)));
        while rig.ends[2].session.source().is_none() {
            rig.play(1, 2);
        }
        let source = rig.ends[2].session.source().unwrap().index();
        rig.play(rounds, 2);
        rig.crash(source);
        rig.play(400, 2);
        assert_eq!(rig.members(2), [1 - source, 2], "after {rounds}");
        rig.assert_together(&[1 - source, 2], 300);
    }
}

#[test]
fn a_restart_with_the_wrong_build_is_refused_and_evicts_nobody() {
    let mut rig = under_way("PP");
    let member = rig.restart(1, builder(2, 1).build_id("other"));
    rig.play(20, 1);
    assert!(matches!(rig.events(1)[..], [Event::Refused { .. }]));
    rig.ends[1] = member;
    rig.play(60, 1);
    assert_eq!(drops(rig.events(0)), []);
    rig.assert_together(&[0, 1], 980);
}

#[test]
fn replayed_handshakes_of_any_earlier_process_evict_nobody() {
    let mut rig = Rig::new(2, |_, builder| impatient(builder));
    let mut recorded = Vec::new();
    for round in 0..400 {
        if round == 60 {
            rig.restart(1, impatient(builder(2, 1)));
        }
        rig.play(1, 1);
        recorded.extend(rig.in_flight.iter().map(|sent| (sent.from, sent.to, sent.bytes.clone())));
    }
    (0..2).for_each(|peer| drop(rig.events(peer)));
    let frames = rig.confirmed(0) + recorded.len() as u64;
    for (from, to, bytes) in recorded {
        let to = rig.ends[to % 1000].address;
        rig.in_flight.push(Sent { due: 0, from, to, bytes });
        rig.play(1, 1);
    }
    assert_eq!([rig.events(0), rig.events(1)], [[], []]);
    rig.assert_together(&[0, 1], frames - 2);
}

#[test]
fn a_sole_founder_that_restarts_joins_the_newcomer_instead_of_starting_again() {
    let mut rig = Rig::cast("PO", |_, builder| impatient(builder));
    rig.play(300, 1);
    rig.restart(0, impatient(cast("PO", 0)));
    rig.play(260, 1);
    assert_eq!(rig.members(0), [0, 1]);
    rig.assert_together(&[0, 1], 400);
}

#[test]
fn a_restart_at_any_moment_of_the_start_ends_in_one_match() {
    for (peers, rounds) in [2, 3].into_iter().flat_map(|peers| (1..16).map(move |n| (peers, n))) {
        let mut rig = Rig::new(peers, |_, builder| impatient(builder));
        rig.play_with(rounds, |from, to| Some(1 + (from + 2 * to) as u64 % 3));
        rig.restart(1, impatient(builder(peers, 1)));
        rig.play(400, 2);
        let all: Vec<usize> = (0..peers).collect();
        assert!(all.iter().all(|&peer| rig.members(peer) == all), "{peers} after {rounds}");
        rig.assert_together(&all, 250);
    }
}

#[test]
fn a_founder_that_dies_in_the_handshake_and_returns_much_later_still_gets_in() {
    for rounds in 1..14 {
        let mut rig = Rig::new(3, |_, builder| impatient(builder));
        rig.play_with(rounds, |from, to| (from + to != 1).then_some(2));
        rig.crash(0);
        rig.play(100, 2);
        rig.restart(0, impatient(builder(3, 0)));
        rig.play_with(300, |from, to| Some(if from + to == 2 { 6 } else { 1 }));
        assert!((0..3).all(|peer| rig.members(peer) == [0, 1, 2]), "after {rounds}");
    }
}

#[test]
fn a_joiner_that_goes_deaf_as_it_is_admitted_does_not_hold_up_the_match_for_ever() {
    let mut rig = under_way("PPO");
    rig.restart(2, impatient(cast("PPO", 2)));
    while rig.members(0).len() < 3 && rig.members(1).len() < 3 {
        rig.play(1, 1);
    }
    rig.play_with(400, |_, to| (to != 2).then_some(1));
    assert_eq!(rig.members(0), [0, 1]);
    rig.play(200, 1);
    assert_eq!(rig.members(2), [0, 1, 2]);
    rig.assert_together(&[0, 1, 2], 1300);
}
