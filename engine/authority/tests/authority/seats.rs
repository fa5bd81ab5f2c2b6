//! Joining, leaving and rejoining, and who may.

use lagstorm_authority::*;

use crate::game::Fleet;
use crate::rig::{ANN, Rig, SERVER, client, key, ms, ticket};

/// The server's events, as `None` for a join and a cause for a departure.
fn comings(rig: &Rig) -> Vec<Option<DropCause>> {
    let coming = |event: &ServerEvent| match event {
        ServerEvent::Joined { .. } => None,
        ServerEvent::Dropped { cause, .. } => Some(*cause),
        other => panic!("{other:?}"),
    };
    rig.server_events.iter().map(coming).collect()
}

#[test]
fn a_player_leaves_and_comes_back() {
    let mut rig = Rig::playing(80, ticket());
    rig.client.leave();
    rig.run(100);
    assert!(rig.fleet.ships.is_empty() && rig.server.link_stats(ANN).is_none());
    rig.client.reconnect();
    rig.run(1000);
    assert_eq!((comings(&rig), rig.own()), (vec![Some(DropCause::Left), None], [0, 0]));
}

#[test]
fn a_restarted_client_takes_its_seat_at_once_and_the_game_sees_it_absent_between() {
    let mut rig = Rig::playing(0, ticket());
    *rig.fleet.ships.get_mut(&0).unwrap() = 50;
    (rig.client, rig.address) = (client(2), 9);
    rig.run(300);
    assert_eq!((comings(&rig), rig.own()), (vec![Some(DropCause::Replaced), None], [0, 0]));
}

#[test]
fn both_ends_time_out_and_not_before() {
    let mut rig = Rig::playing(0, ticket());
    (rig.up.lost_in_ten, rig.down.lost_in_ten) = (10, 10);
    rig.run(4900);
    assert!(rig.server_events.is_empty() && rig.client_events.is_empty());
    rig.run(200);
    assert_eq!(comings(&rig), [Some(DropCause::TimedOut)]);
    assert!(matches!(
        rig.client_events[..],
        [ClientEvent::Dropped { cause: DropCause::TimedOut, .. }]
    ));
}

#[test]
fn the_server_follows_a_client_that_moves_but_not_a_replay_of_it() {
    let mut rig = Rig::playing(40, ticket());
    rig.address = 2;
    rig.run(200);
    for (_, datagram) in rig.up.sent.clone() {
        rig.server.handle_datagram(rig.now(), &66, &datagram);
    }
    rig.run(6000);
    assert!(rig.server_events.is_empty() && rig.client_events.is_empty());
    assert!(rig.server.stats().rejected.replayed > 300);
}

#[test]
fn a_recording_of_an_earlier_visit_lets_nobody_in() {
    let mut rig = Rig::playing(40, ticket());
    let recording = rig.up.sent.clone();
    rig.client.leave();
    rig.run(100);
    for (_, datagram) in recording {
        rig.server.handle_datagram(rig.now(), &66, &datagram);
        rig.run(2);
    }
    assert_eq!(comings(&rig), [Some(DropCause::Left)]);
}

#[test]
fn one_players_key_does_not_open_anothers_seat() {
    let (mut rig, bob) = (Rig::new(0, ticket()), PlayerId::new(1));
    assert_eq!(rig.server.admit(bob, ticket()), Err(BuildError::SharedKey(ANN)));
    rig.server.admit(bob, Ticket::new(Key::from_secret("bob"))).unwrap();
    rig.client = Client::new(Match::new("fleet"), SERVER, bob, key(), 3).unwrap();
    rig.run(12_000);
    assert_eq!(rig.client_events, [ClientEvent::Unanswered]);
    assert!(rig.down.sent.is_empty() && rig.server.stats().rejected.unauthentic > 5);
}

#[test]
fn both_ends_name_a_mismatch() {
    let mut rig = Rig::new(40, ticket());
    rig.client = Client::new(Match::new("fleet").tick_rate(30), SERVER, ANN, key(), 3).unwrap();
    rig.run(1000);
    let (
        [ServerEvent::Refused { mismatches: theirs, .. }],
        [ClientEvent::Refused { mismatches: ours, .. }],
    ) = (&rig.server_events[..], &rig.client_events[..])
    else {
        panic!("{:?} {:?}", rig.server_events, rig.client_events)
    };
    assert_eq!(ours[0].to_string(), "tick_rate is 30 here and 60 there");
    assert_eq!(theirs[0].to_string(), "tick_rate is 60 here and 30 there");
}

#[test]
fn a_client_whose_server_restarts_in_the_handshake_calls_again() {
    let mut rig = Rig::new(100, ticket());
    rig.run(130);
    rig.server = Server::new(Match::new("fleet"), 1, 99).unwrap();
    rig.server.admit(ANN, ticket()).unwrap();
    rig.run(2500);
    assert_eq!(rig.client_events, [ClientEvent::Joined]);
}

#[test]
fn settings_outside_their_limits_are_refused() {
    let server =
        |rules, players| Server::<Fleet, u8>::new(rules, players, 0).err().unwrap().to_string();
    assert_eq!(
        server(Match::new(""), 4097),
        "the number of players is 4097, but must be from 1 to 4096"
    );
    assert_eq!(
        server(Match::new("").tick_rate(0), 1),
        "tick_rate is 0, but must be from 1 to 1000"
    );
    let crowded = (0..100).fold(Match::new(""), |rules, n| rules.setup(format!("key {n}"), &n));
    assert!(server(crowded, 1).starts_with("the setup data cannot be sent"));
    let mut rig = Rig::new(0, ticket());
    for (ticket, setting) in [
        (ticket().snapshot_rate(0), "snapshot_rate"),
        (ticket().bandwidth_budget(7999), "bandwidth_budget"),
        (ticket().interpolation_delay(ms(1001)), "interpolation_delay"),
        (ticket().max_rewind(ms(2001)), "max_rewind"),
        (ticket().intervals(1, 0), "an interval"),
    ] {
        assert!(rig.server.admit(ANN, ticket).unwrap_err().to_string().starts_with(setting));
    }
    assert!(rig.server.admit(PlayerId::new(2), ticket()).is_err());
}

#[test]
fn snapshots_may_be_further_apart_than_the_timeout() {
    let (mut rig, rules) = (Rig::new(0, ticket()), Match::new("fleet").disconnect_timeout(ms(600)));
    rig.server = Server::new(rules.clone(), 1, 0).unwrap();
    rig.server.admit(ANN, ticket().snapshot_rate(1)).unwrap();
    rig.client = Client::new(rules, SERVER, ANN, key(), 3).unwrap();
    rig.run(5000);
    assert_eq!((comings(&rig), rig.client_events.last()), (vec![None], Some(&ClientEvent::Joined)));
}
