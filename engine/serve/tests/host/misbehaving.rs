//! Clients that break the rules, each in a room where others play on.

use std::io::Write;
use std::net::UdpSocket;
use std::time::Duration;

use lagstorm_serve::Settings;
use tungstenite::Message;

use crate::rig::*;

const ROOM: &str = "room";
const MALFORMED: &str = "1008 the client sent a malformed message";
const OVERSIZED: &str = "1009 the client sent a message of over 1,200 bytes";
const FLOODING: &str = "1008 the client sent too much, too fast";

fn beside_two_players(dropped: usize, change: fn(&mut Settings), misbehave: impl FnOnce(Door)) {
    let (door, running) = serve(|settings| {
        settings.seats = 8;
        change(settings);
    });
    let players = [Client::over_websocket(door.seat(ROOM)), Client::over_udp(door.ticket(ROOM))]
        .map(Client::play_on);
    misbehave(door);
    until(|| door.metric("clients") == 2);
    players.iter().for_each(Player::goes_on);
    assert_eq!(running.stop().dropped, dropped);
}

/// A WebSocket frame whose mask changes nothing.
fn frame(first_byte: u8, payload: &[u8]) -> Vec<u8> {
    [&[first_byte, 0x80 | payload.len() as u8, 0, 0, 0, 0], payload].concat()
}

fn farewell_for(door: Door, bytes: &[u8]) -> String {
    let (_, mut socket) = door.seat(ROOM);
    socket.get_mut().write_all(bytes).unwrap();
    farewell(&mut socket)
}

fn a_datagram_of(client: &mut Client) -> Vec<u8> {
    let mut datagram = None;
    until(|| {
        datagram = client.act();
        datagram.is_some()
    });
    datagram.unwrap()
}

#[test]
fn a_malformed_client_is_dropped() {
    beside_two_players(
        7,
        |_| {},
        |door| {
            let (text, unmasked, unknown) =
                (frame(0x81, b"hi"), vec![0x82, 1, 0], frame(0x83, b""));
            for bytes in [frame(0x82, b""), frame(0x82, &[0xff; 99]), text, unmasked, unknown] {
                assert_eq!(farewell_for(door, &bytes), MALFORMED, "{bytes:?}");
            }
            let mut other = Client::over_websocket(door.seat(ROOM)).joined();
            assert_eq!(farewell_for(door, &frame(0x82, &a_datagram_of(&mut other))), MALFORMED);
            other.wire.send(vec![7; 3]);
            assert_eq!(farewell(other.socket()), MALFORMED);
        },
    );
}

#[test]
fn an_oversized_message_is_refused_by_its_length_alone() {
    beside_two_players(
        3,
        |_| {},
        |door| {
            let (_, mut socket) = door.seat(ROOM);
            socket.send(Message::binary(vec![0; 1201])).unwrap();
            assert_eq!(farewell(&mut socket), OVERSIZED);
            let a_terabyte = [0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0];
            assert_eq!(farewell_for(door, &a_terabyte), OVERSIZED);
            let in_fragments = [frame(0x02, &[0; 100]), frame(0x00, &[0; 100]).repeat(12)].concat();
            assert_eq!(farewell_for(door, &in_fragments), OVERSIZED);
        },
    );
}

#[test]
fn a_flooding_client_is_dropped() {
    beside_two_players(
        4,
        |_| {},
        |door| {
            let pongs = frame(0x8a, b"").repeat(5000);
            let empty_fragments = [frame(0x02, b""), frame(0x00, b"").repeat(150_000)].concat();
            for bytes in [pongs, empty_fragments] {
                assert_eq!(farewell_for(door, &bytes), FLOODING);
            }
            let mut repeating = Client::over_websocket(door.seat(ROOM)).joined();
            let datagram = a_datagram_of(&mut repeating);
            (0..5000).for_each(|_| repeating.wire.send(datagram.clone()));
            assert_eq!(farewell(repeating.socket()), FLOODING);

            // Its clock leaps whenever it hears from the server, so that it does not time out itself.
            // After a leap of a second it would call again, and hear only hellos.
            let mut racing = Client::over_udp(door.ticket(ROOM)).joined();
            until(|| {
                for _ in 0..usize::from(racing.receive()) * 50 {
                    racing.act_at(racing.now + Duration::from_millis(17));
                }
                door.drops("flooding") == 4
            });
        },
    );
}

#[test]
fn a_stranger_cannot_get_a_udp_client_dropped() {
    beside_two_players(
        0,
        |_| {},
        |door| {
            let (welcome, socket) = door.ticket(ROOM);
            let (room, stranger) =
                (socket.peer_addr().unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
            let mut victim = Client::over_udp((welcome, socket)).joined();
            let overheard = a_datagram_of(&mut victim);
            let mut forged = overheard.clone();
            *forged.last_mut().unwrap() ^= 1;
            let oversized = [&overheard[..], &[0; 2000]].concat();
            let victim = victim.play_on();
            until(|| {
                for datagram in
                    [&overheard[..], &forged, &oversized, &overheard[..4], b""].repeat(10)
                {
                    stranger.send_to(datagram, room).unwrap();
                }
                door.metric("rejected_datagrams_total") > 5000
            });
            victim.goes_on();
            victim.into_client().leave();
        },
    );
}

#[test]
fn a_client_that_is_slow_or_silent_or_never_joins_is_dropped() {
    beside_two_players(
        4,
        |it| it.timeout = Duration::from_secs(2),
        |door| {
            let (_, mut waiting) = door.seat(ROOM);
            let waiting = std::thread::spawn(move || farewell(&mut waiting));
            let _unused = door.ticket(ROOM);
            let _silent = Client::over_udp(door.ticket(ROOM)).joined();
            let mut deaf = Client::over_websocket(door.seat(ROOM)).joined();
            until(|| {
                deaf.act();
                door.metric("clients") == 2
            });
            assert_eq!(
                ["slow", "silent", "never_joined"].map(|cause| door.drops(cause)),
                [1, 1, 2]
            );
            assert_eq!(waiting.join().unwrap(), "1008 the client did not take its seat in time");
        },
    );
}

#[test]
fn a_client_of_another_build_is_told_so() {
    beside_two_players(
        1,
        |_| {},
        |door| {
            let (mut welcome, socket) = door.ticket(ROOM);
            welcome.tick_rate = 30;
            let mut client = Client::over_udp((welcome, socket));
            until(|| client.step().ending().is_some());
            assert!(client.session.ending().unwrap().starts_with("the server is of another build"));
            until(|| door.drops("build") == 1);
        },
    );
}
