//! Faults that come while a peer is between one state and the next: starting, joining or returning.

use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

fn restart_in_place(rig: &mut Rig, letters: &str, peer: usize) {
    rig.restart_in_place(peer, cast(letters, peer));
}

fn without(peer: usize) -> impl Fn(usize, usize) -> Option<u64> + Copy {
    move |from, to| (from != peer && to != peer).then_some(2)
}

fn assert_no_desync(rig: &mut Rig) {
    let events = (0..rig.ends.len()).flat_map(|peer| rig.events(peer));
    assert_eq!(events.filter(|event| matches!(event, Event::Desync { .. })).count(), 0);
}

#[test]
fn a_host_may_drop_one_player_while_another_has_yet_to_hear_of_its_seat() {
    let mut rig = Rig::cast("HPPO", |_, builder| builder);
    rig.crash(3);
    rig.play(160, 2);
    rig.ends[3].is_running = true;
    while !rig.members(0).contains(&3) {
        rig.play(1, 2);
    }
    rig.in_flight.retain(|sent| sent.to != 3);
    rig.play_with(60, without(3));
    rig.ends[2].session.leave();
    rig.play_with(30, without(3));
    rig.play(120, 2);
    assert_eq!(drops(rig.events(0)), [(2, DropCause::Left)]);
    rig.assert_together(&[0, 1, 3], 230);
}

#[test]
fn a_founder_that_goes_deaf_as_the_match_starts_is_timed_out() {
    for rounds in 4..14 {
        let mut rig = Rig::new(2, |_, builder| impatient(builder));
        rig.play_with(rounds, |from, _| Some(if from == 0 { 3 } else { 1 }));
        rig.in_flight.retain(|sent| sent.to != 1);
        rig.play_with(300, |from, _| (from == 1).then_some(1));
        assert_ne!(rig.ends[0].ticks.last(), Some(&Tick::Stalled), "after {rounds}");
    }
}

#[test]
fn frames_of_one_match_are_never_continued_with_those_of_another() {
    for letters in ["PO", "PS"] {
        let mut rig = Rig::cast(letters, |_, builder| builder);
        rig.crash(1);
        rig.play(160, 2);
        rig.ends[1].is_running = true;
        while rig.confirmed(1) < 30 {
            rig.play(1, 2);
        }
        restart_in_place(&mut rig, letters, 0);
        rig.press = |peer, n| vec![(n * 3 + peer + 1) as u8];
        rig.in_flight.clear();
        rig.play_with(300, |_, _| None);
        rig.ends[1].world.may_jump = true;
        rig.play(300, 2);
        rig.assert_together(&[0, 1], 480);
        assert_no_desync(&mut rig);
    }
}

#[test]
fn a_joiner_that_loses_its_source_gets_in_however_short_the_timeout() {
    for (timeout_ms, one_way) in [(300, 5), (500, 8), (1000, 16)] {
        let timeout = Duration::from_millis(timeout_ms);
        let mut rig = Rig::cast("PPO", |_, b| b.disconnect_timeout(timeout).max_prediction(30));
        rig.crash(2);
        rig.play(300, one_way);
        rig.ends[2].is_running = true;
        while rig.confirmed(2) < 10 {
            rig.play(1, one_way);
        }
        rig.play_with(150, |from, to| (from != 2 && to != 2).then_some(one_way));
        rig.play(600, one_way);
        assert_eq!(rig.members(2), [0, 1, 2], "{timeout:?}");
    }
}

#[test]
fn an_older_process_on_the_far_side_of_a_split_does_not_evict_its_successor() {
    let mut rig = Rig::new(3, |_, builder| impatient(builder));
    rig.play(60, 2);
    rig.play_with(200, without(2));
    rig.ends.push(End::new(impatient(builder(3, 2)), 3, 999));
    rig.play_with(300, without(2));
    rig.restart(1, impatient(builder(3, 1)));
    rig.play_with(300, without(2));
    rig.events(0);
    rig.play(300, 2);
    assert_eq!(drops(rig.events(0)), []);
    rig.assert_together(&[0, 1, 3], 1000);
}

#[test]
fn founders_that_restart_together_join_the_newcomer_that_played_on() {
    let mut rig = Rig::cast("PPO", |_, builder| builder);
    rig.play(800, 2);
    (0..2).for_each(|peer| restart_in_place(&mut rig, "PPO", peer));
    rig.play(600, 2);
    rig.assert_together(&[0, 1, 2], 1200);
}

#[test]
fn a_founder_whose_match_vanishes_founds_another() {
    let mut rig = Rig::cast("PO", |_, builder| builder);
    rig.play(900, 2);
    restart_in_place(&mut rig, "PO", 0);
    while rig.ends[0].session.source().is_none() {
        rig.play(1, 2);
    }
    restart_in_place(&mut rig, "PO", 1);
    rig.play(800, 2);
    assert_eq!(rig.members(1), [0, 1]);

    let mut rig = Rig::plain(2);
    rig.play(200, 2);
    restart_in_place(&mut rig, "PP", 0);
    while rig.confirmed(0) < 10 {
        rig.play(1, 2);
    }
    restart_in_place(&mut rig, "PP", 1);
    rig.ends[0].world.may_jump = true;
    rig.play(1800, 2);
    assert_eq!(rig.events(0).iter().filter(|event| **event == Event::MatchLost).count(), 1);
    rig.assert_in_step(1200, &[2]);
}

#[test]
fn a_spectator_that_is_displaced_for_a_moment_gets_its_link_and_messages_back() {
    let mut rig = Rig::cast("HPS", |_, builder| builder);
    let chat = |rig: &mut Rig| {
        rig.ends[0].session.broadcast_message(b"hello").unwrap();
        rig.play(30, 2);
        assert!(matches!(rig.events(2).last(), Some(Event::Message { .. })));
    };
    rig.play(100, 2);
    chat(&mut rig);
    rig.ends.push(End::new(cast("HPS", 2), 3, 999));
    rig.play(30, 2);
    rig.ends[3].session.leave();
    rig.play(300, 2);
    rig.assert_together(&[0, 2], 420);
    chat(&mut rig);
}

#[test]
fn messages_from_before_the_start_survive_a_restart_behind_a_host() {
    let mut rig = Rig::cast("HPPP", |_, builder| builder);
    let send = |rig: &mut Rig, text: &[u8]| {
        rig.ends[1].session.send_message(PeerId::new(2), text).unwrap();
        rig.play(30, 2);
    };
    rig.crash(3);
    rig.play(30, 2);
    send(&mut rig, b"early");
    rig.restart(2, cast("HPPP", 2));
    rig.play(100, 2);
    rig.ends[3].is_running = true;
    rig.play(100, 2);
    send(&mut rig, b"late");
    let messages = rig.events(2).into_iter().filter(|event| matches!(event, Event::Message { .. }));
    assert_eq!(messages.count(), 2);
}
