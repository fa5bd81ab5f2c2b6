//! A caller's mistakes, and a game's.

use std::ptr::{null, null_mut};

use lagstorm_ffi::*;
use lagstorm_gamelib::Prefixed;

use crate::rig::*;

#[test]
fn a_bad_config_is_refused_by_name() {
    fn options(plan: &mut Plan, given: &[&'static std::ffi::CStr]) {
        let pointers = Vec::from_iter(given.iter().map(|it| it.as_ptr())).leak();
        (plan.config.options, plan.config.option_count) = (pointers.as_ptr(), pointers.len());
    }
    type Mistake = fn(&mut Plan);
    let mistakes: &[(Mistake, &str)] = &[
        (|it| it.config.size = 0, "the size of a LagstormConfig is 0; set it to"),
        (|it| it.config.reserved = 1, "`reserved` must be 0"),
        (|it| it.config.secret_size = 0, "`secret` is empty"),
        (|it| it.config.secret = null(), "`secret` is NULL"),
        (|it| it.config.secret_size = usize::MAX, "`secret` cannot be"),
        (|it| it.config.local_peer = 2, "`local_peer` is 2, but must be from 0 to 1"),
        (|it| it.config.tick_rate = 0, "tick_rate is 0, but must be from 1 to 1000"),
        (|it| it.config.predictor = 3, "`predictor` is 3, but must be from 0 to 2"),
        (|it| it.config.udp_listen = c"127.0.0.1:0".as_ptr(), "in peers[1], `address` is set, but"),
        (|it| it.config.setup_data = c"\xff".as_ptr(), "`setup_data` is not UTF-8"),
        (|it| options(it, &[c"map"]), "the option \"map\" has no `=`"),
        (|it| options(it, &[c"mop=ice"]), "the game declares no option \"mop\""),
        (|it| options(it, &[c"map=moon"]), "map is \"moon\", but must be one of dust, ice"),
        (|it| options(it, &[c"rounds=0"]), "rounds is \"0\", but must be from 1 to 9"),
        (|it| options(it, &[c"map=ice", c"map=dust"]), "`options` has \"map\" twice"),
        (|it| it.peers.clear(), "`peer_count` is 0"),
        (|it| it.peers[1].size = 1, "in peers[1], the size of a LagstormPeer is 1"),
        (|it| it.peers[1].role = 9, "in peers[1], `role` is 9"),
        (|it| it.peers[1].players = u32::MAX, "the game takes 1 to 3 players, not"),
        (
            |it| it.peers[1].udp_address = c"127.0.0.1:1".as_ptr(),
            "in peers[1], `udp_address` is set",
        ),
        (|it| it.game.save = None, "in the game's table, `save` is missing"),
        (|it| it.game.name = null(), "in the game's table, `name` is missing"),
        (|it| it.game.input_size = 0, "in the game's table, `input_size` is 0, but must be from 1"),
        (|it| it.game.min_players = 4, "in the game's table, `min_players` is 4"),
        (
            |it| (it.game.min_players, it.game.input_size) = (2, 600),
            "in the game's table, 2 players",
        ),
        (
            |it| (it.peers[1].address, it.config.udp_listen) = (0, c"localhost".as_ptr()),
            "`udp_listen` is \"localhost\", which is not like",
        ),
    ];
    for (mistake, expected) in mistakes {
        let mut plan = Plan::new(2, 0);
        mistake(&mut plan);
        let (status, message) = plan.start().err().unwrap_or_else(|| panic!("{expected}"));
        assert!(status == InvalidArgument && message.starts_with(expected), "{message}");
    }
}

#[test]
fn a_bad_call_is_refused_and_changes_nothing() {
    let mut game = Match::of(2, |_| {});
    let (session, two) = (game.seats[0].session, [0_u8; 2]);
    let refused = |status, expected_status, expected: &str| {
        assert!(
            status == expected_status && last_error().starts_with(expected),
            "{}",
            last_error()
        );
    };
    let invalid = |status, expected| refused(status, InvalidArgument, expected);
    let mut unsized_event = LagstormEvent { size: 0, ..LagstormEvent::blank() };
    unsafe {
        invalid(lagstorm_config_init(null_mut(), 144), "`config` is NULL");
        invalid(lagstorm_session_new(null(), &mut null_mut()), "the LagstormConfig is NULL");
        invalid(lagstorm_session_leave(null_mut()), "`session` is NULL");
        invalid(lagstorm_session_stats(session, null_mut()), "the LagstormStats is NULL");
        invalid(lagstorm_session_poll_event(session, &mut unsized_event), "the size of a");
        invalid(lagstorm_session_poll_replay(session, null_mut(), &mut 0), "`bytes` is NULL");
        invalid(lagstorm_session_tick(session, 0, null(), 2, null_mut()), "`inputs` is NULL");
        invalid(lagstorm_session_tick(session, 0, two.as_ptr(), 1, null_mut()), "`size` is 1, but");
        invalid(lagstorm_session_tick(session, !0, two.as_ptr(), 2, null_mut()), "`now_ns` is");
        invalid(lagstorm_session_handle_datagram(session, 0, 0, null(), 0), "`from` is 0");
        invalid(lagstorm_session_set_input_delay(session, 121), "an input delay of 121");
        for peer in [0, 2, 1 << 16] {
            let status = lagstorm_session_set_address(session, peer, 9);
            refused(status, LagstormStatus::NoSuchPeer, "peer ");
            let status = lagstorm_session_send_message(session, peer, null(), 0);
            refused(status, LagstormStatus::NoSuchPeer, "peer ");
        }
        refused(lagstorm_udp_wait(session), LagstormStatus::WrongTransport, "this session has no");
        gave(lagstorm_session_handle_datagram(session, 0, 2, two.as_ptr(), 2));
        gave(lagstorm_session_free(null_mut()));
    }
    game.play(1000);
    let stats = game.seats[0].stats();
    assert!(stats.confirmed_frame > 30 && stats.malformed_packets == 1);
    assert!(game.seats[0].replay.starts_with(b"{\"kind\":\"replay\""));
    let send = |_| unsafe { lagstorm_session_send_message(session, 1, [0; 1000].as_ptr(), 1000) };
    assert_eq!((0..2000).map(send).find(|status| *status != Done), Some(LagstormStatus::BackedUp));
}

#[test]
fn a_game_cannot_use_or_free_the_session_that_called_it() {
    let mut seat = Plan::new(1, 0).start().unwrap();
    seat.game().meddles = Some((seat.session, Vec::new()));
    (0..5).for_each(|tick| _ = gave(seat.tick(tick * 17 * MILLISECOND, 1)));
    let (_, statuses) = seat.game().meddles.take().unwrap();
    assert!(!statuses.is_empty() && statuses.iter().all(|it| *it == LagstormStatus::Busy));
}

#[test]
fn after_a_failed_load_a_session_can_only_leave() {
    let mut game = Match::of(2, |_| {});
    game.seats[0].game().refuses = Some(|_| true);
    let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| game.play(1000)));
    assert!(played.is_err());
    let seat = &mut game.seats[0];
    assert_eq!(seat.tick(game.now, 1), LagstormStatus::Game);
    assert_eq!(last_error(), "the game failed: `load` refused a state");
    gave(unsafe { lagstorm_session_leave(seat.session) });
    seat.collect();
    assert!(str::from_utf8(&seat.replay).unwrap().lines().last().unwrap().starts_with("{\"end\""));
}

#[test]
fn another_peers_state_that_load_refuses_is_a_veto() {
    let mut game = Match::of(2, |plan| plan.config.on_desync = LagstormOnDesync::Resync as u32);
    game.seats[0].game().slip = Some((40, 3));
    game.seats[1].game().refuses = Some(|sums| sums[3] != 0);
    game.play(3000);
    let seat = &game.seats[1];
    assert!(seat.event(LagstormEventKind::Desync).is_some() && seat.stats().confirmed_frame > 150);
    assert!(seat.event(LagstormEventKind::Resynced).is_none());
}
