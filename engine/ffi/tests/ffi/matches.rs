//! Whole matches.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use lagstorm_ffi::LagstormEventKind as Kind;
use lagstorm_ffi::*;
use lagstorm_gamelib::{LagstormInputStatus, Prefixed};
use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn peers_confirm_the_same_frames_and_give_their_figures() {
    let mut game = Match::of(2, |plan| plan.peers[1].players = 2);
    game.play(3000);
    let [first, second] = [0, 1].map(|seat| game.seats[seat].game().confirmed[..150].to_vec());
    assert_eq!(first, second);
    assert!(first.iter().zip(1..).all(|((frame, ..), expected)| *frame == expected));
    let (_, inputs, statuses) = &first[100];
    assert_eq!(([inputs[0], inputs[2], inputs[4]], &statuses[..]), ([1, 2, 2], &[0; 3][..]));

    let seat = &mut game.seats[0];
    let (stats, mut link) = (seat.stats(), LagstormLinkStats::blank());
    assert_eq!(stats.confirmed_frame, seat.game().confirmed.len() as u64);
    assert!(stats.rollbacks > 10 && u64::from(seat.game().resimulations) >= stats.rollbacks);
    assert!(stats.current_frame > stats.confirmed_frame && stats.next_tick_ns > game.now);
    assert_eq!(unsafe { lagstorm_session_link_stats(seat.session, 1, &mut link) }, Done);
    assert!((100..130).contains(&(link.rtt_ns / MILLISECOND)) && link.packets_sent > 150);
    assert_eq!(unsafe { lagstorm_session_link_stats(seat.session, 0, &mut link) }, Empty);
    assert!(seat.event(Kind::Started).is_some() && seat.event(Kind::Desync).is_none());
}

#[test]
fn the_defaults_are_those_of_rust() {
    let terms = |plan: &Plan| {
        let mut seat = plan.start().unwrap();
        seat.collect();
        let header = seat.replay.split(|&byte| byte == b'\n').next().unwrap();
        serde_json::from_slice::<Value>(header).unwrap()
    };
    let peers = [lagstorm_rollback::Peer::<u8>::local()];
    let key = lagstorm_rollback::Key::from_secret("secret");
    let builder = lagstorm_rollback::SessionBuilder::<u8, _>::new("tally", key).peers(peers);
    let mut rust = builder.record_replay().build::<u8>(1).unwrap();
    let (plan, theirs): (_, Value) =
        (Plan::new(1, 0), serde_json::from_slice(rust.poll_replay().unwrap()).unwrap());
    for key in ["tick_rate", "checksum", "save_interval", "roster"] {
        assert_eq!(terms(&plan)[key], *theirs.get(key).unwrap(), "{key}");
    }
    assert_eq!(plan.config.input_delay, rust.input_delay());
}

fn dump_after_slip(index: usize, adjust: impl Fn(&mut Plan)) -> Value {
    let mut game = Match::of(2, adjust);
    game.seats[1].game().slip = Some((40, index));
    game.play(2500);
    let (event, json) = game.seats[0].event(Kind::Dump).unwrap();
    assert_eq!((event.peer, event.frame), (1, 40));
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_dump_names_the_field_or_else_the_offset() {
    let paths = |dump: Value| -> Vec<Value> {
        dump["diff"].as_array().unwrap().iter().map(|it| it["path"].clone()).collect()
    };
    assert_eq!(paths(dump_after_slip(2, |_| {})), ["/sums/2"]);
    assert_eq!(paths(dump_after_slip(2, |plan| plan.game.describe = None)), ["/$bytes/8"]);
    let undescribed = dump_after_slip(3, |_| {});
    assert_eq!(undescribed["diff"], json!([{"path": "/$bytes/12", "local": 0, "remote": 1}]));
}

#[test]
fn a_resync_heals_unless_the_game_vetoes_it() {
    for vetoes in [false, true] {
        let mut game = Match::of(2, |plan| plan.config.on_desync = LagstormOnDesync::Resync as u32);
        (game.seats[1].game().slip, game.seats[1].game().vetoes) = (Some((40, 3)), vetoes);
        game.play(3000);
        assert_eq!(game.seats[1].event(Kind::Resynced).is_none(), vetoes);
        assert_eq!(game.seats[1].game().sums[3], u32::from(vetoes));
    }
}

#[test]
fn a_mismatch_is_named() {
    let mut game = Match::of(2, |plan| plan.config.seed = plan.config.local_peer.into());
    game.play(500);
    assert_eq!(game.seats[0].event(Kind::Refused).unwrap().1, "setup.seed is 0 here and 1 there");
}

#[test]
fn messages_delays_spectators_and_leaving() {
    let mut game = Match::of(3, |plan| {
        plan.peers[2].role = LagstormRole::Spectator as u32;
        plan.config.predictor = LagstormPredictor::Markov as u32;
    });
    game.play(1500);
    let [first, second] = [0, 1].map(|seat| game.seats[seat].session);
    unsafe {
        gave(lagstorm_session_send_message(first, LAGSTORM_EVERYONE, b"gg".as_ptr(), 2));
        gave(lagstorm_session_send_message(second, 0, null(), 0));
        gave(lagstorm_session_set_input_delay(first, 5));
        gave(lagstorm_session_set_input_delay(second, 0));
        gave(lagstorm_session_set_input_delay(second, LAGSTORM_AUTO));
    }
    game.play(1500);
    assert_eq!(game.seats[1].event(Kind::Message).unwrap().1, "gg");
    assert_eq!(game.seats[0].event(Kind::Message).unwrap().0.peer, 1);
    assert_eq!(game.seats[0].stats().input_delay, 5);
    assert!(game.seats[1].event(Kind::InputDelayChanged).unwrap().0.value > 0);
    assert!(game.seats[2].event(Kind::Following).is_some());
    assert!(game.seats[2].stats().confirmed_frame > 100);

    gave(unsafe { lagstorm_session_leave(second) });
    game.play(1000);
    let (dropped, _) = *game.seats[0].event(Kind::Dropped).unwrap();
    assert_eq!((dropped.peer, dropped.value), (1, LagstormDropCause::Left as u32));
    let (_, inputs, statuses) = &game.seats[0].game().confirmed[dropped.frame as usize];
    assert_eq!((&inputs[2..], statuses[1]), (&[0, 0][..], LagstormInputStatus::Absent as u8));
}

#[test]
fn a_newcomer_is_called_and_takes_an_open_place() {
    let plan = |local| {
        let mut plan = Plan::new(2, local);
        (plan.peers[0].address, plan.peers[1].address, plan.peers[1].is_open) = (0, 0, 1);
        plan.start().unwrap()
    };
    let mut game = Match::default();
    game.seats.push(plan(0));
    game.play(1000);
    game.seats.push(plan(1));
    gave(unsafe { lagstorm_session_set_address(game.seats[1].session, 0, 1) });
    game.play(4000);
    let joined = game.seats.iter().map(|seat| seat.event(Kind::Joined).unwrap().0);
    let joined: Vec<_> = joined.map(|event| (event.peer, event.frame)).collect();
    assert!(joined[0] == joined[1] && joined[0].1 > 60, "{joined:?}");
}

#[test]
fn time_that_goes_back_is_ignored_and_missed_ticks_can_be_skipped() {
    let mut seat = Plan::new(1, 0).start().unwrap();
    let due =
        |seat: &mut Seat, now| (0..).take_while(|_| gave(seat.tick(now * MILLISECOND, 1))).count();
    assert_eq!([due(&mut seat, 0), due(&mut seat, 510), due(&mut seat, 100)], [1, 30, 0]);
    gave(unsafe { lagstorm_session_skip_missed_ticks(seat.session, 1000 * MILLISECOND) });
    assert_eq!(due(&mut seat, 1000), 1);
}

#[test]
fn a_match_over_the_built_in_udp() {
    let mut seats = [0, 1].map(|local| {
        let mut plan = Plan::new(2, local);
        plan.peers.iter_mut().for_each(|peer| peer.address = 0);
        (plan.config.udp_listen, plan.config.disconnect_timeout_ms) =
            (c"127.0.0.1:0".as_ptr(), 99_000);
        plan.start().unwrap()
    });
    let (mut port, mut tick) = (0, LagstormTick::Left);
    gave(unsafe { lagstorm_udp_port(seats[0].session, &mut port) });
    let address = CString::new(format!("127.0.0.1:{port}")).unwrap();
    gave(unsafe { lagstorm_udp_set_address(seats[1].session, 0, address.as_ptr()) });
    let mut play_until = |seats: &mut [Seat], is_done: fn(&Seat) -> bool| {
        let has_ended = (0..100_000).any(|_| {
            for seat in &mut *seats {
                gave(unsafe { lagstorm_udp_update(seat.session, [1, 1].as_ptr(), 2, &mut tick) });
                gave(unsafe { lagstorm_udp_wait(seat.session) });
                seat.collect();
            }
            is_done(&seats[0])
        });
        assert!(has_ended);
    };
    play_until(&mut seats, |seat| seat.stats().confirmed_frame > 20);
    gave(unsafe { lagstorm_session_skip_missed_ticks(seats[1].session, 0) });
    gave(unsafe { lagstorm_session_leave(seats[1].session) });
    play_until(&mut seats[..1], |seat| seat.event(Kind::Dropped).is_some());
    assert_eq!(seats[0].event(Kind::Dropped).unwrap().0.value, LagstormDropCause::Left as u32);
    assert_eq!(tick, LagstormTick::Advanced);

    let own = unsafe { lagstorm_session_tick(seats[0].session, 0, [0, 0].as_ptr(), 2, null_mut()) };
    assert_eq!(own, LagstormStatus::WrongTransport);
    let mut twin = Plan::new(1, 0);
    twin.config.udp_listen = address.as_ptr();
    let (status, message) = twin.start().err().unwrap();
    assert!(status == LagstormStatus::System && message.starts_with("cannot listen on 127.0.0.1"));
}
