//! The loop that `docs/ggrs.md` shows, over sockets of the caller's own.

#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "it is the caller, with a real clock"
)]

use std::error::Error;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use lagstorm_rollback::{Key, Peer, PlainGame, Session, SessionBuilder, Step, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tally([u32; 2]);

impl PlainGame for Tally {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        for (sum, input) in self.0.iter_mut().zip(step.inputs()) {
            *sum += u32::from(*input.value());
        }
    }
}

fn update(
    (socket, started): (&UdpSocket, Instant),
    session: &mut Session<u8, Tally, SocketAddr>,
    mut game: Tally,
) -> Result<Tally, Box<dyn Error>> {
    let (mut buffer, keys) = ([0; 1200], || 1);
    let now = Time::from(started.elapsed());
    while let Ok((length, from)) = socket.recv_from(&mut buffer) {
        session.handle_datagram(now, &from, &buffer[..length]);
    }
    while session.next_tick() <= now {
        session.tick(now, |_player| keys())?;
        session.drive(&mut game)?; // saves, loads and advances a `Game` or `PlainGame`
    }
    while let Some((to, datagram)) = session.poll_transmit(now) {
        let _ = socket.send_to(datagram, to);
    }
    Ok(game)
}

#[test]
fn the_page_shows_this_loop() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut blocks = include_str!("../../../../docs/ggrs.md").split("```rust,ignore");
    let (shown, _) = blocks.nth(2).unwrap().split_once("```").unwrap();
    assert!(shown.contains("poll_transmit"));
    assert!(words(include_str!("own_socket.rs")).contains(&words(shown)));
}

#[test]
fn two_peers_play_with_it() {
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut sessions = [0, 1].map(|me| {
        sockets[me].set_nonblocking(true).unwrap();
        let remote = |peer: usize| Peer::remote(sockets[peer].local_addr().unwrap());
        SessionBuilder::new("tally", Key::from_secret("shared"))
            .peers((0..2).map(|peer| if peer == me { Peer::local() } else { remote(peer) }))
            .build(me as u128)
            .unwrap()
    });
    let (mut games, started) = ([Tally::default(), Tally::default()], Instant::now());
    while games.iter().any(|game| game.0.iter().any(|&sum| sum < 12)) {
        assert!(started.elapsed() < Duration::from_secs(60), "the peers never played");
        for (me, game) in games.iter_mut().enumerate() {
            *game = update((&sockets[me], started), &mut sessions[me], game.clone()).unwrap();
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(sessions.iter().all(|session| session.confirmed_frame().get() > 0));
}
