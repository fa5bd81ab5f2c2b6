//! Requests and announcements.

use lagstorm_authority::*;

use crate::rig::{ANN, Rig, ms, ticket};

#[test]
fn messages_arrive_once_and_in_order_both_ways_through_loss_and_beside_a_full_budget() {
    let mut rig = Rig::playing(100, ticket().bandwidth_budget(128_000));
    (0..500).for_each(|id| rig.fleet.launch(id, 1.0, Priority::High));
    (rig.up.lost_in_ten, rig.down.lost_in_ten) = (3, 3);
    let messages: Vec<Vec<u8>> = (0..100).map(|n| vec![n; usize::from(n) * 97 % 2500]).collect();
    for message in &messages {
        rig.server.broadcast_message(message).unwrap();
        rig.client.send_message(message).unwrap();
        rig.run(40);
    }
    rig.run(60_000);
    let requests = rig.server_events.iter().map(|event| match event {
        ServerEvent::Message { player: ANN, bytes, .. } => bytes,
        other => panic!("{other:?}"),
    });
    let announcements = rig.client_events.iter().map(|event| match event {
        ClientEvent::Message { bytes, .. } => bytes,
        other => panic!("{other:?}"),
    });
    assert!(requests.eq(&messages) && announcements.eq(&messages));
    assert!(rig.down.bytes() as u64 * 8 <= 128 * rig.now_ms);
}

#[test]
fn a_message_that_cannot_be_sent_is_refused() {
    let mut rig = Rig::new(0, ticket());
    assert_eq!(rig.client.send_message(b"hi"), Err(Error::NotConnected));
    assert_eq!(rig.server.send_message(ANN, b"hi"), Err(Error::NotConnected));
    rig.run(500);
    let large = vec![0; MAX_MESSAGE_BYTES + 1];
    assert_eq!(rig.server.broadcast_message(&large), Err(Error::MessageTooLarge(large.len())));
    let outcomes: Vec<_> = (0..4).map(|_| rig.client.send_message(&large[1..])).collect();
    assert_eq!(outcomes, [Ok(()), Ok(()), Ok(()), Err(Error::MessagesBackedUp)]);
    rig.run(2000);
    assert_eq!(rig.server_events.len(), 1 + 3);
}

#[test]
fn a_client_that_cannot_keep_up_with_broadcasts_is_told_and_dropped() {
    let mut rig = Rig::playing(0, ticket());
    (0..5).for_each(|_| rig.server.broadcast_message(&[0; MAX_MESSAGE_BYTES]).unwrap());
    rig.run(100);
    assert!(matches!(
        rig.server_events[..],
        [ServerEvent::Dropped { cause: DropCause::Flooded, .. }]
    ));
    assert!(matches!(
        rig.client_events[..],
        [ClientEvent::Dropped { cause: DropCause::Flooded, .. }]
    ));
}

#[test]
fn a_last_word_comes_before_the_goodbye() {
    let mut rig = Rig::playing(50, ticket().bandwidth_budget(64_000));
    rig.server.broadcast_message(b"").unwrap();
    rig.run(17);
    rig.server.send_message(ANN, b"banned").unwrap();
    rig.server.expel(ANN);
    rig.run(100);
    let [
        _,
        ClientEvent::Message { bytes, .. },
        ClientEvent::Dropped { cause: DropCause::Expelled, .. },
    ] = &rig.client_events[..]
    else {
        panic!("{:?}", rig.client_events)
    };
    assert_eq!(bytes, b"banned");
}

#[test]
fn acknowledging_a_steady_stream_does_not_starve_a_long_request() {
    for kbit in [8, 24, 48] {
        let mut rig = Rig::playing(60, ticket().bandwidth_budget(kbit * 1000));
        rig.client.send_message(&[1; 1000]).unwrap();
        for _ in 0..500 {
            rig.server.broadcast_message(b"tick").unwrap();
            rig.run(17);
        }
        assert_eq!(rig.server_events.len(), 1, "{kbit}");
        rig.run(8000);
        assert_eq!(rig.client_events.len(), 500, "{kbit}");
    }
}

#[test]
fn keep_alives_do_not_starve_a_message_on_the_narrowest_budget() {
    let (rules, ticket) =
        (Match::new("fleet").disconnect_timeout(ms(300)), ticket().bandwidth_budget(8000));
    let mut rig = Rig::new(0, ticket.clone()).with_rules(&rules, ticket);
    rig.run(3000);
    (0..20).for_each(|id| rig.fleet.launch(id, 1.0, Priority::High));
    rig.server.send_message(ANN, &[7; 2000]).unwrap();
    rig.run(15_000);
    assert!(matches!(rig.client_events.last(), Some(ClientEvent::Message { .. })));
}

#[test]
fn a_flood_is_read_64_to_a_tick_until_its_sender_is_dropped() {
    let mut rig = Rig::playing(0, ticket());
    let counts = rig.watch(10_000, |rig| {
        while rig.client.send_message(&[]).is_ok() {}
        let left = rig
            .server_events
            .pop_if(|it| matches!(it, ServerEvent::Dropped { cause: DropCause::Flooded, .. }));
        (std::mem::take(&mut rig.server_events).len(), left.is_some())
    });
    assert_eq!(counts.iter().map(|it| it.0).max(), Some(64));
    assert!(counts.iter().any(|it| it.1));
}
