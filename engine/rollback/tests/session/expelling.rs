//! Putting a player out of a match, and opening its seat again.

use std::time::Duration;

use lagstorm_rollback::*;

use crate::rig::*;

fn playing(letters: &str) -> Rig {
    let mut rig = Rig::cast(letters, |_, builder| builder);
    rig.play(100, 2);
    (0..letters.len()).for_each(|peer| drop(rig.events(peer)));
    rig
}

fn expel(rig: &mut Rig, voters: &[usize], peer: u16) {
    voters.iter().for_each(|&voter| rig.ends[voter].session.expel(PeerId::new(peer)).unwrap());
}

fn reopen(rig: &mut Rig, voters: &[usize], peer: u16) {
    voters.iter().for_each(|&voter| rig.ends[voter].session.reopen(PeerId::new(peer)).unwrap());
}

/// Those that remain have expelled these peers and no others, all on the same frames, and play on.
#[track_caller]
fn assert_expelled(rig: &mut Rig, remaining: &[usize], expelled: &[usize]) {
    let mut seen = Vec::new();
    for &peer in remaining {
        let events = rig.events(peer);
        assert!(!events.iter().any(|event| matches!(event, Event::Split { .. })), "{events:?}");
        let (mut causes, mut cuts) = (drops(events.clone()), cuts(&events));
        causes.sort_by_key(|&(peer, _)| peer);
        cuts.sort_unstable();
        assert_eq!(causes, Vec::from_iter(expelled.iter().map(|&it| (it, DropCause::Expelled))));
        assert_eq!(rig.members(peer), remaining);
        seen.push(cuts);
    }
    assert!(seen.iter().all(|cuts| *cuts == seen[0]), "{seen:?}");
    let last_cut = seen[0].iter().map(|&(_, frame)| frame).max().unwrap();
    rig.assert_together(remaining, last_cut + 30);
}

#[track_caller]
fn assert_told(rig: &mut Rig, peer: usize) {
    assert_eq!(rig.events(peer), [Event::Expelled]);
    assert_eq!(rig.ends[peer].ticks.last(), Some(&Tick::Left));
}

#[test]
fn a_host_or_most_members_or_the_other_of_two_put_a_player_out_on_one_frame_with_no_stall() {
    for (letters, voters) in [
        ("PP", &[0][..]),
        ("PPP", &[0, 1]),
        ("PPPP", &[0, 1, 2]),
        ("PPPPP", &[0, 2, 3]),
        ("HP", &[0]),
        ("HPPP", &[0]),
    ] {
        let (mut rig, last) = (playing(letters), letters.len() - 1);
        expel(&mut rig, voters, last as u16);
        rig.play(200, 2);
        let remaining = Vec::from_iter(0..last);
        assert_expelled(&mut rig, &remaining, &[last]);
        assert_told(&mut rig, last);
        assert!(remaining.iter().all(|&peer| rig.stalls(peer) == 0), "{letters}");
        rig.assert_together(&[0, last], 100);
    }
}

#[test]
fn an_expulsion_gets_through_loss() {
    for (letters, voters) in [("PPP", &[0, 1][..]), ("HPP", &[0])] {
        for one_in in 3..8 {
            let mut rig = playing(letters);
            expel(&mut rig, voters, 2);
            rig.play_with(250, lossy(one_in));
            assert_expelled(&mut rig, &[0, 1], &[2]);
            assert_told(&mut rig, 2);
        }
    }
}

#[test]
fn a_vote_of_half_the_members_or_fewer_does_nothing() {
    for (letters, voters) in [("PPP", &[0][..]), ("PPPP", &[0, 1]), ("PPPPP", &[0, 1])] {
        let mut rig = playing(letters);
        expel(&mut rig, voters, letters.len() as u16 - 1);
        rig.play(300, 2);
        rig.assert_in_step(380, &[2]);
    }
}

#[test]
fn a_vote_stands_until_others_join_it_or_it_is_taken_back() {
    for is_taken_back in [false, true] {
        let mut rig = playing("PPP");
        expel(&mut rig, &[0], 2);
        rig.play(400, 2);
        if is_taken_back {
            reopen(&mut rig, &[0], 2);
            rig.play(10, 2);
        }
        expel(&mut rig, &[1], 2);
        rig.play(200, 2);
        match is_taken_back {
            true => rig.assert_in_step(680, &[2]),
            false => assert_expelled(&mut rig, &[0, 1], &[2]),
        }
    }
}

#[test]
fn only_another_player_can_be_expelled_and_under_a_host_only_by_it() {
    let mut rig = playing("HPPS");
    let mut vote = |voter: usize, peer| {
        let session = &mut rig.ends[voter].session;
        let outcome = session.expel(PeerId::new(peer));
        assert_eq!(session.reopen(PeerId::new(peer)), outcome);
        outcome
    };
    assert_eq!([vote(1, 2), vote(1, 0)], [Err(Error::NotTheHost), Err(Error::NotTheHost)]);
    for (voter, peer) in [(0, 0), (0, 3), (0, 4), (3, 1)] {
        assert_eq!(vote(voter, peer), Err(Error::NoSuchPeer(PeerId::new(peer))));
    }
    rig.play(200, 2);
    assert_eq!(rig.members(0), [0, 1, 2]);

    let other = PeerId::new(1);
    assert_eq!(Rig::plain(2).ends[0].session.expel(other), Err(Error::NoSuchPeer(other)));
}

#[test]
fn the_seat_stays_closed_until_it_is_reopened() {
    for (letters, voters) in [("PPP", &[0, 1][..]), ("HPP", &[0])] {
        let mut rig = playing(letters);
        expel(&mut rig, voters, 2);
        rig.play(200, 2);
        rig.restart(2, cast(letters, 2));
        rig.play(700, 2);
        assert_expelled(&mut rig, &[0, 1], &[2]);
        let mut told = rig.events(2);
        told.retain(|event| !matches!(event, Event::Connected { .. }));
        assert_eq!((told, rig.members(2)), (vec![Event::SeatClosed], vec![]), "{letters}");

        reopen(&mut rig, voters, 2);
        rig.play(300, 2);
        for peer in 0..2 {
            let mut events = rig.events(peer);
            events.retain(|event| !matches!(event, Event::Connected { .. }));
            let is_in_order = matches!(events[..], [Event::Reopened { .. }, Event::Joined { .. }]);
            assert!(is_in_order && rig.stalls(peer) == 0, "{letters} {events:?}");
        }
        assert_eq!(rig.members(2), [0, 1, 2]);
        rig.assert_together(&[0, 1, 2], 1250);
    }
}

#[test]
fn a_later_joiner_keeps_the_seat_closed_too() {
    let mut rig = Rig::cast("PPO", |_, builder| builder);
    rig.crash(2);
    rig.play(150, 2);
    expel(&mut rig, &[0], 1);
    rig.play(150, 2);
    rig.ends[2].is_running = true;
    rig.play(200, 2);
    rig.ends[0].session.leave();
    rig.restart(1, cast("PPO", 1));
    rig.play(300, 2);
    assert_eq!(rig.members(2), [2]);
    assert!(rig.events(1).contains(&Event::SeatClosed));
}

#[test]
fn an_empty_seat_can_be_closed() {
    let mut rig = Rig::cast("PO", |_, builder| builder);
    rig.crash(1);
    rig.play(100, 2);
    expel(&mut rig, &[0], 1);
    rig.ends[1].is_running = true;
    rig.play(300, 2);
    assert_eq!((rig.members(0), rig.events(1).pop()), (vec![0], Some(Event::SeatClosed)));
}

#[test]
fn a_player_that_has_crashed_or_holds_back_its_inputs_is_expelled_however_long_the_timeout() {
    for (letters, voters) in [("PP", &[0][..]), ("PPP", &[0, 1]), ("HPP", &[0])] {
        for keeps_talking in [false, true] {
            let mut rig =
                Rig::cast(letters, |_, builder| builder.disconnect_timeout(Duration::MAX));
            let last = letters.len() - 1;
            rig.play(100, 2);
            // One that is deaf stalls, and still sends its status on every tick.
            let mut fate = |from, to| (to != last && (keeps_talking || from != last)).then_some(2);
            rig.play_with(20, &mut fate);
            expel(&mut rig, voters, last as u16);
            rig.play_with(if keeps_talking { 400 } else { 100 }, &mut fate);
            assert_expelled(&mut rig, &Vec::from_iter(0..last), &[last]);
        }
    }
}

#[test]
fn two_players_can_be_expelled_at_once_or_moments_apart() {
    for (letters, voters) in [("PPPPP", &[0, 1, 2][..]), ("HPPPP", &[0])] {
        for rounds_apart in [0, 1, 3, 10, 40] {
            let mut rig = playing(letters);
            expel(&mut rig, voters, 3);
            rig.play(rounds_apart, 2);
            expel(&mut rig, voters, 4);
            rig.play(250, 2);
            assert_expelled(&mut rig, &[0, 1, 2], &[3, 4]);
            [3, 4]
                .into_iter()
                .for_each(|peer| assert!(rig.events(peer).contains(&Event::Expelled)));
            assert_eq!([0, 1, 2].map(|peer| rig.stalls(peer)), [0; 3], "{letters} {rounds_apart}");
        }
    }
}

#[test]
fn two_players_that_expel_each_other_do_not_hang() {
    let mut rig = playing("PP");
    expel(&mut rig, &[0], 1);
    expel(&mut rig, &[1], 0);
    rig.play(600, 2);
    for peer in 0..2 {
        let outcome = (rig.ends[peer].ticks.last().copied(), rig.members(peer));
        let ends = [(Some(Tick::Left), vec![]), (Some(Tick::Advanced), vec![peer])];
        assert!(ends.contains(&outcome), "{outcome:?}");
    }
}

#[test]
fn a_spectator_sees_an_expulsion_on_the_members_frame() {
    let mut rig = playing("PPPS");
    let source = rig.ends[3].session.source().unwrap().index();
    let voters = [(source + 1) % 3, (source + 2) % 3];
    expel(&mut rig, &voters, source as u16);
    rig.play(300, 2);
    assert_eq!(cuts(&rig.events(3)), cuts(&rig.events(voters[0])));
    rig.assert_together(&[voters[0], voters[1], 3], 350);
}
