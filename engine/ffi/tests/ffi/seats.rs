//! Who may sit, watch and read: expulsion, rematches, secrets, validation and the key log.

use std::ptr::null;

use lagstorm_ffi::LagstormEventKind as Kind;
use lagstorm_ffi::*;
use lagstorm_gamelib::{LagstormGame, Prefixed};

use crate::rig::*;

fn hosted(plan: &mut Plan) {
    plan.peers[2].role = LagstormRole::Host as u32;
}

/// Puts a new process in a seat of a match of three.
fn restart(game: &mut Match, seat: u32, adjust: impl Fn(&mut Plan)) {
    let mut plan = Plan::new(3, seat);
    adjust(&mut plan);
    game.seats[seat as usize] = plan.start().unwrap();
}

#[test]
fn a_host_expels_a_player_and_its_seat_is_closed_until_it_is_reopened() {
    let mut game = Match::of(3, hosted);
    game.play(1500);
    let [player, host] = [0, 2].map(|seat| game.seats[seat].session);
    unsafe {
        assert_eq!(lagstorm_session_expel(player, 1), LagstormStatus::NotTheHost);
        assert_eq!(lagstorm_session_reopen(player, 1), LagstormStatus::NotTheHost);
        assert_eq!(lagstorm_session_expel(host, 1 << 20), LagstormStatus::NoSuchPeer);
        assert_eq!(lagstorm_session_expel(host, 1), Done);
    }
    game.play(1500);
    let (dropped, _) = game.seats[0].event(Kind::Dropped).unwrap();
    assert_eq!((dropped.peer, dropped.value), (1, LagstormDropCause::Expelled as u32));
    assert!(game.seats[1].event(Kind::Expelled).is_some());

    restart(&mut game, 1, hosted);
    game.play(3000);
    let has = |game: &Match, kind| game.seats[1].event(kind).is_some();
    assert!(has(&game, Kind::SeatClosed) && !has(&game, Kind::Joined));
    assert_eq!(unsafe { lagstorm_session_reopen(host, 1) }, Done);
    game.play(5000);
    assert_eq!(game.seats[0].event(Kind::Reopened).unwrap().0.peer, 1);
    assert!(has(&game, Kind::Joined));
}

#[test]
fn a_rematch_starts_anew_though_its_peers_come_one_by_one() {
    let mut game = Match::of(3, |_| {});
    game.play(3000);
    for seat in 0..3 {
        assert!(game.seats[0].event(Kind::Started).is_some() == (seat == 0));
        gave(unsafe { lagstorm_session_leave(game.seats[seat as usize].session) });
        game.play(5);
        restart(&mut game, seat, |plan| plan.config.rematch = 1);
        game.play(1500);
    }
    for seat in &mut game.seats {
        assert!(seat.event(Kind::Started).is_some() && seat.event(Kind::Joined).is_none());
        assert!(seat.game().confirmed[0].0 == 1 && seat.stats().confirmed_frame < 100);
    }
}

fn with_spectator_secret(plan: &mut Plan, secret: &'static [u8]) {
    (plan.config.spectator_secret, plan.config.spectator_secret_size) =
        (secret.as_ptr(), secret.len());
}

#[test]
fn a_spectators_secret_watches_and_takes_no_seat() {
    let mut game = Match::of(3, |plan| {
        plan.peers[2].role = LagstormRole::Spectator as u32;
        with_spectator_secret(plan, b"gallery");
        plan.config.secret_size *= usize::from(plan.config.local_peer != 2);
    });
    game.play(3000);
    let [played, watched] = [0, 2].map(|seat| game.seats[seat].game().confirmed.clone());
    assert!(watched.len() > 60 && played.contains(watched.last().unwrap()));

    let mut plan = Plan::new(2, 0);
    with_spectator_secret(&mut plan, b"secret");
    assert!(plan.start().err().unwrap().1.contains("is the same as `secret`"));
    plan.config.secret_size = 0;
    let (status, message) = plan.start().err().unwrap();
    assert!(status == InvalidArgument && message.contains("spectator"), "{message}");
}

#[test]
fn a_joiner_can_veto_its_first_state_and_load_can_too() {
    for (vetoes, refuses) in [(false, false), (true, false), (false, true)] {
        let mut game = Match::of(3, |_| {});
        // A younger match would be replayed from its start, with no state.
        game.play(20_000);
        gave(unsafe { lagstorm_session_leave(game.seats[1].session) });
        game.play(500);
        restart(&mut game, 1, |_| {});
        game.seats[1].game().vetoes_first_state = vetoes;
        game.seats[1].game().refuses = refuses.then_some(|sums| sums[0] > 0);
        game.play(4000);
        let joiner = &mut game.seats[1];
        assert_eq!(joiner.event(Kind::Joined).is_none(), vetoes || refuses);
        assert_eq!(joiner.event(Kind::StateRefused).is_some(), vetoes || refuses);
        assert_eq!(joiner.game().sums == [0; 4], vetoes || refuses);
    }
}

extern "C" fn at_most_two(input: *mut u8, size: usize) {
    let input = unsafe { std::slice::from_raw_parts_mut(input, size) };
    input[1] = input[1].min(2);
}

/// The highest second byte that the first peer confirmed of each player.
fn highest_presses(adjust: impl Fn(&mut Plan)) -> [u8; 2] {
    let mut game = Match::of(2, adjust);
    game.play(2000);
    let confirmed = &game.seats[0].game().confirmed;
    [1, 3].map(|at| confirmed.iter().map(|(_, inputs, _)| inputs[at]).max().unwrap())
}

#[test]
fn inputs_are_validated_even_if_their_sender_does_not() {
    let only_first = |plan: &mut Plan| {
        plan.game.validate_input = (plan.config.local_peer == 0).then_some(at_most_two);
    };
    assert_eq!(highest_presses(only_first), [2, 2]);
}

#[test]
fn a_program_built_with_the_first_header_has_none_of_the_later_fields() {
    let released = |plan: &mut Plan| {
        plan.game.size = LagstormGame::FIRST_SIZE as u32;
        plan.config.size = LagstormConfig::FIRST_SIZE as u32;
        // These lie past the ends of its structs.
        plan.game.validate_input = Some(at_most_two);
        (plan.config.rematch, plan.config.spectator_secret_size) = (plan.config.local_peer, 9);
    };
    assert_eq!(highest_presses(released), [4, 4]);
}

#[test]
fn only_a_session_that_asks_has_a_key_log() {
    let mut game = Match::of(2, |plan| plan.config.logs_keys = plan.config.local_peer);
    game.play(1000);
    let keys_of = |seat: &Seat| {
        let (mut bytes, mut size, mut log) = (null(), 0, String::new());
        while gave(unsafe { lagstorm_session_poll_key_log(seat.session, &mut bytes, &mut size) }) {
            log += str::from_utf8(unsafe { std::slice::from_raw_parts(bytes, size) }).unwrap();
        }
        log.lines().filter(|line| line.starts_with("LAGSTORM_DATA ")).count()
    };
    assert_eq!([keys_of(&game.seats[0]), keys_of(&game.seats[1])], [0, 2]);
}
