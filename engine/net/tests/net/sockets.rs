//! The drivers on real sockets, which send only to each other on loopback.

#![allow(clippy::disallowed_types, clippy::disallowed_methods)]

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use lagstorm_net::{Driver, RoomCode, Roster, Socket};
use lagstorm_rollback::{PeerId, SessionBuilder};

use crate::game::{Mixer, Session};
use crate::rig::{SECRET, room};

const FRAMES: u64 = 100;
const TIMEOUT: Duration = Duration::from_secs(60);

/// With no addresses, the peers are slots in a room.
fn session(slot: PeerId, addresses: Option<[SocketAddr; 2]>) -> Session {
    let (roster, builder) =
        (Roster::players(2), SessionBuilder::new("", RoomCode::new(SECRET).key()));
    let builder = match addresses {
        Some(all) => builder.peers(roster.peers_at(slot, |peer| Some(all[peer.index()].into()))),
        None => builder.peers(roster.peers(slot)),
    };
    builder.tick_rate(200).disconnect_timeout(TIMEOUT).build(slot.index() as u128 + 1).unwrap()
}

fn sessions(addresses: [SocketAddr; 2]) -> [Session; 2] {
    [0, 1].map(|slot| session(PeerId::new(slot), Some(addresses)))
}

fn assert_in_step([first, second]: &[Mixer; 2]) {
    assert_eq!(first.confirmed[&FRAMES], second.confirmed[&FRAMES]);
    assert_ne!(first.confirmed[&FRAMES], 0);
}

fn play<S: Socket>(drivers: &mut [Driver<S>; 2], mut sessions: [Session; 2]) {
    let mut games = <[Mixer; 2]>::default();
    while !games.iter().all(|game| game.confirmed.contains_key(&FRAMES)) {
        for ((driver, session), game) in drivers.iter_mut().zip(&mut sessions).zip(&mut games) {
            let press = driver.now().as_nanos() as u8;
            driver.update(session, game, |_| press).unwrap();
            assert!(driver.now() < TIMEOUT.into());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_in_step(&games);
}

fn bind(address: &str) -> io::Result<Driver> {
    Driver::bind([address.parse().unwrap()])
}

#[test]
fn a_match_plays_over_ipv4_ipv6_and_a_mix() {
    let mapped = "[::ffff:127.0.0.1]:0";
    for ends in [["127.0.0.1:0"; 2], ["[::1]:0"; 2], ["127.0.0.1:0", mapped]] {
        if bind("[::1]:0").is_err() && ends[1].starts_with('[') {
            eprintln!("skipped {ends:?}: this machine has no IPv6");
            continue;
        }
        let mut drivers = ends.map(|address| bind(address).unwrap());
        let sessions = sessions(drivers.each_ref().map(Driver::local_addr));
        play(&mut drivers, sessions);
    }
}

#[test]
fn plain_drivers_meet_by_beacons() {
    let mut drivers = ["127.0.0.1:0"; 2].map(|address| bind(address).unwrap());
    let targets = drivers.each_ref().map(Driver::local_addr);
    for (entropy, driver) in (1..).zip(&mut drivers) {
        driver.enter(room(Roster::players(2)).lan(targets, entropy).unwrap());
    }
    let slots = loop {
        match drivers.each_mut().map(|driver| driver.poll_slot().unwrap()) {
            [Some(first), Some(second)] => break [first, second],
            _ => drivers[0].wait(),
        }
    };
    play(&mut drivers, slots.map(|slot| session(slot, None)));
}

#[test]
fn binding_takes_the_first_free_address_or_names_the_failure() {
    let holder = bind("127.0.0.1:0").unwrap();
    let taken = holder.local_addr();
    assert_ne!(Driver::bind([taken, (taken.ip(), 0).into()]).unwrap().local_addr(), taken);
    let error = Driver::bind([taken]).err().unwrap();
    assert!(error.to_string().starts_with(&format!("cannot listen on {taken}: ")));
}

/// Fails now and then, in each way that a real socket can.
struct Flaky {
    socket: UdpSocket,
    sends: Cell<u32>,
    reads: Cell<u32>,
}

impl Socket for Flaky {
    fn try_send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize> {
        match self.sends.replace(self.sends.get() + 1) % 7 {
            0 => Err(ErrorKind::WouldBlock.into()),
            1 => Err(ErrorKind::NetworkUnreachable.into()),
            2 => self.socket.send_to(&[0; 3000], to),
            _ => self.socket.send_to(datagram, to),
        }
    }

    fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        match self.reads.replace(self.reads.get() + 1) {
            count if count < 5000 || count % 3 == 0 => Err(ErrorKind::ConnectionReset.into()),
            _ => self.socket.recv_from(buffer),
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    fn now(&self) -> Instant {
        Instant::now()
    }
}

#[test]
fn socket_errors_are_survived_and_counted() {
    let mut drivers = [(); 2].map(|()| {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        Driver::new(Flaky { socket, sends: Cell::new(0), reads: Cell::new(0) }).unwrap()
    });
    let sessions = sessions(drivers.each_ref().map(Driver::local_addr));
    play(&mut drivers, sessions);
    let stats = drivers[0].stats();
    assert!(stats.full_buffers > 5 && stats.send_errors > 5, "{stats:?}");
    // Windows reports a datagram that is too long as an error.
    assert!(stats.receive_errors > 5000 && (stats.oversized_packets > 5 || cfg!(windows)));
}

#[cfg(feature = "tokio")]
#[tokio::test]
async fn tokio_drivers_play_a_match() {
    let bind = || Driver::bind_tokio(["127.0.0.1:0".parse().unwrap()]);
    let mut drivers = [bind().await.unwrap(), bind().await.unwrap()];
    let mut sessions = sessions(drivers.each_ref().map(Driver::local_addr));
    let mut games = <[Mixer; 2]>::default();
    while !games.iter().all(|game| game.confirmed.contains_key(&FRAMES)) {
        for ((driver, session), game) in drivers.iter_mut().zip(&mut sessions).zip(&mut games) {
            driver.update(session, game, |_| 1).unwrap();
            assert!(driver.now() < TIMEOUT.into());
        }
        tokio::select! {
            () = drivers[0].ready() => {}
            () = drivers[1].ready() => {}
        }
    }
    assert_in_step(&games);
}

/// Spawning needs futures that are `Send`.
#[cfg(feature = "tokio")]
#[tokio::test]
async fn a_lobby_and_a_driver_can_be_spawned() {
    let any_port = "127.0.0.1:0".parse().unwrap();
    let mut lobby = lagstorm_net::LobbyServer::bind(any_port, Default::default()).await.unwrap();
    let mut driver = Driver::bind_tokio([any_port]).await.unwrap();
    driver.enter(room(Roster::players(2)).lobby(lobby.local_addr(), 1).unwrap());
    tokio::spawn(async move { lobby.run().await });
    let slot = tokio::spawn(async move {
        loop {
            match driver.poll_slot().unwrap() {
                Some(slot) => break slot,
                None => driver.ready().await,
            }
        }
    });
    assert_eq!(slot.await.unwrap(), PeerId::new(0));
}
