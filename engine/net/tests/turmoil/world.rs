//! The production lobby and driver as hosts of a `turmoil::Sim`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use lagstorm_net::{
    AsyncSocket, Driver, LAN_PORT, LOBBY_PORT, LobbyLimits, LobbyServer, Path, Room, RoomCode,
    Roster, Socket,
};
use lagstorm_rollback::{Event, PeerId, Role, SessionBuilder};
use turmoil::{IpVersion, Sim};

use crate::game::{Mixer, Session};

pub struct SimSocket(turmoil::net::UdpSocket);

impl Socket for SimSocket {
    fn try_send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize> {
        self.0.try_send_to(datagram, to)
    }

    fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.0.try_recv_from(buffer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    fn now(&self) -> Instant {
        tokio::time::Instant::now().into_std()
    }
}

impl AsyncSocket for SimSocket {
    async fn readable(&self) -> io::Result<()> {
        self.0.readable().await
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Lobby,
    LobbyOverIpv6,
    Lan,
}

pub async fn bind(way: Way, port: u16) -> io::Result<SimSocket> {
    let is_v6 = way == Way::LobbyOverIpv6;
    let any: IpAddr =
        if is_v6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    let socket = turmoil::net::UdpSocket::bind((any, port)).await?;
    socket.set_broadcast(true)?;
    Ok(SimSocket(socket))
}

/// What a player's present process has seen.
#[derive(Default)]
pub struct View {
    pub slot: Option<PeerId>,
    pub game: Mixer,
    pub members: usize,
    pub drops: usize,
    pub paths: Vec<Option<Path>>,
    /// Set by a test: the process leaves its match, and builds a session for the next at once.
    pub wants_rematch: bool,
    pub has_joined_late: bool,
}

pub struct World {
    pub sim: Sim<'static>,
    views: BTreeMap<&'static str, Rc<RefCell<View>>>,
}

impl World {
    pub fn new(way: Way, seed: u64, players: &[&'static str]) -> Self {
        let mut sim = turmoil::Builder::new()
            .rng_seed(seed)
            .ip_version(if way == Way::LobbyOverIpv6 { IpVersion::V6 } else { IpVersion::V4 })
            .simulation_duration(Duration::from_secs(3600))
            .tick_duration(Duration::from_millis(4))
            .min_message_latency(Duration::from_millis(10))
            .max_message_latency(Duration::from_millis(60))
            .build();
        let starts = Rc::new(Cell::new(0_u16));
        let count_start = move || starts.replace(starts.get() + 1);
        let count = count_start.clone();
        sim.host("lobby", move || {
            let entropy = count().into();
            async move {
                LobbyServer::new(bind(way, LOBBY_PORT).await?, LobbyLimits::default(), entropy)?
                    .run()
                    .await
            }
        });
        let count = |role| players.iter().filter(|name| role_of(name) == role).count() as u16;
        let roster = Roster::players(count(Role::Player)).host(count(Role::Host) > 0);
        let (roster, mut views) = (roster.spectators(count(Role::Spectator)), BTreeMap::new());
        for &name in players {
            let view: Rc<RefCell<View>> = Rc::clone(views.entry(name).or_default());
            let count = count_start.clone();
            sim.host(name, move || play(way, roster, name, count(), Rc::clone(&view)));
        }
        Self { sim, views }
    }

    pub fn run(&mut self, seconds: u64) {
        self.run_millis(seconds * 1000);
    }

    pub fn run_millis(&mut self, millis: u64) {
        let end = self.sim.elapsed() + Duration::from_millis(millis);
        while self.sim.elapsed() < end {
            self.sim.step().unwrap();
        }
    }

    pub fn view(&self, player: &str) -> std::cell::Ref<'_, View> {
        self.views[player].borrow()
    }

    pub fn rematch(&self, player: &str) {
        self.views[player].borrow_mut().wants_rematch = true;
    }

    pub fn path(&self, from: &str, to: &str) -> Path {
        self.view(from).paths[self.view(to).slot.unwrap().index()].unwrap()
    }

    /// These, and no others, are in one match that moves at nearly full speed.
    #[track_caller]
    pub fn assert_playing(&mut self, players: &[&str]) {
        let newest = |view: &View| view.game.confirmed.last_key_value().map_or(0, |(&f, _)| f);
        let frame = players.iter().map(|name| newest(&self.view(name))).max().unwrap() + 90;
        self.run(2);
        let state = |name| self.view(name).game.confirmed.get(&frame).copied();
        let members = players.iter().filter(|name| role_of(name) != Role::Spectator);
        for name in members.clone() {
            assert_eq!(self.view(name).members, members.clone().count(), "{name}'s match");
        }
        for name in players {
            assert!(state(name).is_some(), "{name} has not reached frame {frame}");
            assert_eq!(state(name), state(players[0]), "{name} at frame {frame}");
        }
    }
}

fn role_of(name: &str) -> Role {
    match name {
        "host" => Role::Host,
        "watcher" => Role::Spectator,
        _ => Role::Player,
    }
}

/// Each start has its own entropy, and with a lobby its own port.
async fn play(
    way: Way,
    roster: Roster,
    name: &str,
    start: u16,
    view: Rc<RefCell<View>>,
) -> turmoil::Result {
    view.take();
    let (code, role) = (RoomCode::new(7), role_of(name));
    let code = if role == Role::Spectator { code.for_spectators() } else { code };
    let room = Room::builder(&code, roster).role(role).name(name);
    let (port, room) = match way {
        Way::Lan => (LAN_PORT, room.lan([(Ipv4Addr::BROADCAST, LAN_PORT).into()], start.into())),
        _ => {
            (7000 + start, room.lobby((turmoil::lookup("lobby"), LOBBY_PORT).into(), start.into()))
        }
    };
    let mut driver = Driver::new(bind(way, port).await?)?;
    driver.enter(room?);
    let slot = loop {
        match driver.poll_slot() {
            Ok(Some(slot)) => break slot,
            _ => driver.ready().await,
        }
    };
    view.borrow_mut().slot = Some(slot);
    let build = |number: u32| {
        let builder = SessionBuilder::new("mixer", code.key()).peers(roster.peers(slot));
        builder.rematch(number).build(u128::from(number) << 16 | u128::from(start))
    };
    let (mut number, mut session): (u32, Session) = (0, build(0)?);
    loop {
        {
            let view = &mut *view.borrow_mut();
            if view.wants_rematch {
                driver.leave_for_rematch(&mut session);
                number += 1;
                (session, *view) = (build(number)?, View { slot: Some(slot), ..View::default() });
            }
            let press = (driver.now().as_nanos() >> 27) as u8 ^ start as u8;
            driver.update(&mut session, &mut view.game, |_| press)?;
            while let Some(event) = session.poll_event() {
                assert!(!matches!(event, Event::Desync { .. } | Event::AddressChanged { .. }));
                view.has_joined_late |= matches!(event, Event::Joined { .. });
                view.drops += usize::from(matches!(event, Event::Dropped { .. }));
            }
            view.members = session.members().count();
            view.paths = roster.slots().map(|peer| driver.room()?.path(peer)).collect();
        }
        driver.ready().await;
    }
}
