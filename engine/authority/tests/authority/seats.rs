//! Joining, leaving and rejoining, and who may.

use lagstorm_authority::*;
use lagstorm_core::connection::{DataPacket, KeyLog, Packet};

use crate::game::Fleet;
use crate::rig::{ANN, Rig, SERVER, changes, client, key, ms, ticket};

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
fn a_restarted_client_takes_its_seat_after_a_second_and_the_game_sees_it_absent_between() {
    let mut rig = Rig::playing(0, ticket());
    *rig.fleet.ships.get_mut(&0).unwrap() = 50;
    (rig.client, rig.address) = (client(2), 9);
    rig.run(950);
    assert_eq!(comings(&rig), []);
    rig.run(700);
    assert_eq!((comings(&rig), rig.own()), (vec![Some(DropCause::Replaced), None], [0, 0]));
}

#[test]
fn a_client_that_reconnects_does_not_wait_for_its_seat() {
    let mut rig = Rig::playing(20, ticket());
    rig.client.reconnect();
    rig.run(200);
    assert_eq!(comings(&rig), [Some(DropCause::Replaced), None]);
    assert_eq!(rig.client_events, [ClientEvent::Joined]);
}

/// Plays on, while another client with the same key calls from address 9. Gives that one's events.
fn run_with_rival(rig: &mut Rig, rival: &mut Client<Fleet, u8>, millis: u64) -> Vec<ClientEvent> {
    for _ in 0..millis {
        rig.run(1);
        let now = rig.now();
        while rival.next_tick() <= now {
            rival.tick(now, &Fleet::default(), Default::default).unwrap();
        }
        while let Some((_, datagram)) = rival.poll_transmit(now) {
            rig.server.handle_datagram(now, &9, datagram);
        }
        for datagram in rig.strays.drain(..) {
            rival.handle_datagram(now, &SERVER, &datagram);
        }
    }
    std::iter::from_fn(|| rival.poll_event()).collect()
}

#[test]
fn a_seat_whose_holder_answers_cannot_be_taken_at_any_tick_rate() {
    for tick_rate in [1, 60] {
        let rules = Match::new("fleet").tick_rate(tick_rate);
        let mut rig = Rig::new(40, ticket()).with_rules(&rules, ticket());
        rig.run(8000);
        let mut rival = Client::new(rules, SERVER, ANN, key(), 77).unwrap();
        assert_eq!(run_with_rival(&mut rig, &mut rival, 30_000), [ClientEvent::Unanswered]);
        assert_eq!(
            (comings(&rig), &rig.client_events[..]),
            (vec![None], &[ClientEvent::Joined][..])
        );
        rig.client.leave();
        assert_eq!(run_with_rival(&mut rig, &mut rival, 8000), [ClientEvent::Joined]);
    }
}

#[test]
fn a_pause_of_the_server_is_not_silence_of_the_holder() {
    let (mut rig, mut rival) = (Rig::playing(40, ticket()), client(77));
    run_with_rival(&mut rig, &mut rival, 1000);
    rig.is_server_frozen = true;
    run_with_rival(&mut rig, &mut rival, 3000);
    rig.is_server_frozen = false;
    run_with_rival(&mut rig, &mut rival, 1000);
    assert_eq!(comings(&rig), []);
}

#[test]
fn a_holder_that_was_replaced_does_not_drift_back_in() {
    let (mut rig, mut rival) = (Rig::playing(40, ticket()), client(77));
    rig.is_client_frozen = true;
    assert_eq!(run_with_rival(&mut rig, &mut rival, 2000), [ClientEvent::Joined]);
    rival.leave();
    rig.is_client_frozen = false;
    run_with_rival(&mut rig, &mut rival, 6000);
    assert_eq!(comings(&rig), [Some(DropCause::Replaced), None, Some(DropCause::Left)]);
}

fn cause_of(events: &[ClientEvent]) -> DropCause {
    let [ClientEvent::Dropped { cause, .. }] = events else { panic!("{events:?}") };
    *cause
}

#[test]
fn a_client_learns_of_a_restart_from_the_new_server() {
    let mut rig = Rig::playing(50, ticket());
    rig.restart_server(&Match::new("fleet"), ticket());
    rig.run(1200);
    assert_eq!(cause_of(&std::mem::take(&mut rig.client_events)), DropCause::ServerRestarted);
    rig.client.reconnect();
    rig.run(300);
    assert_eq!((comings(&rig), &rig.client_events[..]), (vec![None], &[ClientEvent::Joined][..]));
}

#[test]
fn a_server_that_restarts_with_other_settings_is_named_as_both() {
    let mut rig = Rig::playing(50, ticket());
    rig.restart_server(&Match::new("fleet").build_id("2"), ticket());
    rig.run(1500);
    assert!(matches!(rig.client_events.pop(), Some(ClientEvent::Refused { .. })));
    assert_eq!(cause_of(&rig.client_events), DropCause::ServerRestarted);
}

#[test]
fn a_client_that_missed_its_expulsion_is_not_let_in_by_a_new_ticket() {
    let mut rig = Rig::playing(50, ticket());
    rig.down.lost_in_ten = 10;
    rig.server.admit(ANN, ticket()).unwrap();
    rig.run(10);
    rig.down.lost_in_ten = 0;
    rig.run(1500);
    assert_eq!(comings(&rig), [Some(DropCause::Expelled)]);
    assert_eq!(cause_of(&rig.client_events), DropCause::Expelled);
}

#[test]
fn an_address_gets_only_hellos_until_it_has_answered_one() {
    let mut rig = Rig::playing(40, ticket());
    // Datagrams come from the new address, and what is sent there is lost.
    rig.spoofed_address = Some(2);
    rig.run(3000);
    assert!((1..=12).contains(&rig.strays.len()), "{}", rig.strays.len());
    assert!(rig.strays.iter().all(|datagram| Packet::looks_like_hello(datagram)));
    assert!(rig.server.current_frame().get() - rig.client.confirmed_frame().get() <= 5);
}

#[test]
fn calls_that_get_no_answer_back_off() {
    let mut rig = Rig::new(40, ticket());
    rig.up.lost_in_ten = 10;
    rig.run(10_000);
    let waits: Vec<u64> = rig.up.sent.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    assert!(
        waits[0] < 120 && waits[5..].iter().all(|wait| (350..=520).contains(wait)),
        "{waits:?}"
    );
}

#[test]
fn either_ends_key_log_opens_the_traffic_and_there_is_none_unless_asked_for() {
    let mut rig = Rig::playing(40, ticket());
    assert_eq!((rig.server.poll_key_log(), rig.client.poll_key_log()), (None, None));
    let mut rig = Rig::new(40, ticket()).with_rules(&Match::new("fleet").log_keys(), ticket());
    rig.run(500);
    rig.client.reconnect();
    rig.run(500);
    rig.client.send_message(b"the password").unwrap();
    rig.run(100);
    let has_it = |bytes: &[u8]| bytes.windows(12).any(|it| it == b"the password");
    assert!(!rig.up.sent.iter().any(|(_, datagram)| has_it(datagram)));
    let logs: [Vec<String>; 2] = [
        std::iter::from_fn(|| rig.server.poll_key_log()).collect(),
        std::iter::from_fn(|| rig.client.poll_key_log()).collect(),
    ];
    for lines in logs {
        let mut log = KeyLog::default();
        assert!(lines.iter().all(|line| log.add_line(line)));
        let packets =
            rig.up.sent.iter().chain(&rig.down.sent).filter_map(|it| DataPacket::parse(&it.1));
        let opened: Vec<_> = packets.map(|packet| log.open(&packet).unwrap().payload).collect();
        assert!(opened.iter().any(|payload| has_it(payload)));
    }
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
fn a_client_that_wakes_to_an_answer_from_a_server_that_has_restarted_calls_again_soon() {
    let mut rig = Rig::new(40, ticket());
    rig.run(30);
    rig.is_client_frozen = true;
    rig.restart_server(&Match::new("fleet"), ticket());
    rig.run(8000);
    rig.is_client_frozen = false;
    rig.run(1600);
    assert_eq!(rig.client_events.last(), Some(&ClientEvent::Joined));
}

#[test]
fn a_client_makes_up_for_the_handshakes_that_it_gave_up() {
    let (rules, ticket) =
        (Match::new("fleet").disconnect_timeout(ms(1000)), ticket().bandwidth_budget(8000));
    let mut rig = Rig::new(40, ticket.clone()).with_rules(&rules, ticket);
    // The server answers hellos, and no data gets through.
    rig.up.loses_data = true;
    rig.down.loses_data = true;
    rig.run(12_000);
    rig.down.loses_data = false;
    rig.up.loses_data = false;
    rig.run(8000);
    let hellos = rig.up.sent.iter().filter_map(|(_, datagram)| match Packet::parse(datagram)? {
        Packet::Hello(hello) => Some(hello.claimed_process()),
        Packet::Data(_) => None,
    });
    assert!(changes(&hellos.collect::<Vec<_>>()) >= 2);
    assert_eq!(comings(&rig), [None]);
    assert!(rig.up.bytes() <= 20_000, "{}", rig.up.bytes());
}

#[test]
fn a_client_that_was_linked_without_knowing_it_can_still_join_after_the_timeout() {
    let mut rig = Rig::new(40, ticket());
    rig.run(30);
    // The answer to its predecessor is the last that reaches it, and it answers that in turn.
    (rig.client, rig.down.lost_in_ten) = (client(2), 10);
    rig.run(6000);
    rig.down.lost_in_ten = 0;
    rig.run(1000);
    assert_eq!((comings(&rig), rig.client_events.last()), (vec![None], Some(&ClientEvent::Joined)));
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
