//! Sessions on a transport of the test's own, which takes 50 ms each way.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use lagstorm_ffi::*;
use lagstorm_gamelib::{LagstormGame, Prefixed};

use crate::game::{Tally, table};

pub use LagstormStatus::{Empty, InvalidArgument, Ok as Done};

pub const MILLISECOND: u64 = 1_000_000;

pub fn last_error() -> String {
    unsafe { CStr::from_ptr(lagstorm_last_error()) }.to_str().unwrap().to_owned()
}

/// Whether the call had something to give.
#[track_caller]
pub fn gave(status: LagstormStatus) -> bool {
    assert!(matches!(status, Done | Empty), "{status:?}: {}", last_error());
    status == Done
}

/// What a session is built from. A peer's address is its place, plus one.
pub struct Plan {
    pub game: LagstormGame,
    pub peers: Vec<LagstormPeer>,
    pub config: LagstormConfig,
}

impl Plan {
    pub fn new(peers: u64, local_peer: u32) -> Self {
        let mut config = LagstormConfig::blank();
        gave(unsafe { lagstorm_config_init(&mut config, size_of::<LagstormConfig>()) });
        let peer = |address| LagstormPeer { address, ..LagstormPeer::blank() };
        Self {
            game: table(),
            peers: (1..=peers).map(peer).collect(),
            config: LagstormConfig {
                local_peer,
                secret: b"secret".as_ptr(),
                secret_size: 6,
                records_replay: 1,
                ..config
            },
        }
    }

    pub fn start(&self) -> Result<Seat, (LagstormStatus, String)> {
        let (game, mut session) =
            (Box::into_raw(Box::<Tally>::default()), std::ptr::dangling_mut());
        let (peers, peer_count, instance) = (self.peers.as_ptr(), self.peers.len(), game.cast());
        let config =
            LagstormConfig { game: &self.game, instance, peers, peer_count, ..self.config };
        let status = unsafe { lagstorm_session_new(&config, &mut session) };
        assert_eq!(status == Done, !session.is_null());
        let own = self.peers.get(config.local_peer as usize);
        let players = own.filter(|own| own.role == 0).map_or(0, |own| own.players.max(1) as usize);
        let seat = Seat { session, game, players, events: Vec::new(), replay: Vec::new() };
        if status == Done { Ok(seat) } else { Err((status, last_error())) }
    }
}

pub struct Seat {
    pub session: *mut LagstormSession,
    game: *mut Tally,
    players: usize,
    pub events: Vec<(LagstormEvent, String)>,
    pub replay: Vec<u8>,
}

impl Drop for Seat {
    fn drop(&mut self) {
        assert_eq!(unsafe { lagstorm_session_free(self.session) }, Done);
        drop(unsafe { Box::from_raw(self.game) });
    }
}

impl Seat {
    pub fn game(&mut self) -> &mut Tally {
        unsafe { &mut *self.game }
    }

    pub fn stats(&self) -> LagstormStats {
        let mut stats = LagstormStats::blank();
        gave(unsafe { lagstorm_session_stats(self.session, &mut stats) });
        stats
    }

    pub fn collect(&mut self) {
        let (mut event, mut bytes, mut size) = (LagstormEvent::blank(), null(), 0);
        while gave(unsafe { lagstorm_session_poll_event(self.session, &mut event) }) {
            let text = unsafe { CStr::from_ptr(event.data.cast()) }.to_str().unwrap();
            assert_eq!(text.len(), event.data_size);
            self.events.push((event, text.to_owned()));
        }
        while gave(unsafe { lagstorm_session_poll_replay(self.session, &mut bytes, &mut size) }) {
            self.replay.extend(unsafe { std::slice::from_raw_parts(bytes, size) });
        }
    }

    pub fn event(&self, kind: LagstormEventKind) -> Option<&(LagstormEvent, String)> {
        let kind = kind as u32;
        self.events.iter().find(|(event, _)| event.kind == kind)
    }

    /// Each player's input is its peer's address, and then a number that changes.
    pub fn tick(&mut self, now: u64, address: u64) -> LagstormStatus {
        let inputs = [address as u8, (now / MILLISECOND / 100 % 5) as u8].repeat(self.players);
        unsafe {
            lagstorm_session_tick(self.session, now, inputs.as_ptr(), inputs.len(), null_mut())
        }
    }
}

#[derive(Default)]
pub struct Match {
    pub seats: Vec<Seat>,
    pub now: u64,
    /// When each is due, from, to, and its bytes.
    in_flight: Vec<(u64, u64, u64, Vec<u8>)>,
}

impl Match {
    pub fn of(peers: u32, adjust: impl Fn(&mut Plan)) -> Self {
        let seat = |local| {
            let mut plan = Plan::new(peers.into(), local);
            adjust(&mut plan);
            plan.start().unwrap()
        };
        Self { seats: (0..peers).map(seat).collect(), ..Self::default() }
    }

    pub fn play(&mut self, milliseconds: u64) {
        for _ in 0..milliseconds / 5 {
            self.now += 5 * MILLISECOND;
            (1..=self.seats.len() as u64).for_each(|address| self.wake(address));
        }
    }

    fn wake(&mut self, address: u64) {
        let (seat, now) = (&mut self.seats[address as usize - 1], self.now);
        let session = seat.session;
        for (_, from, _, bytes) in
            self.in_flight.extract_if(.., |it| it.0 <= now && it.2 == address)
        {
            gave(unsafe {
                lagstorm_session_handle_datagram(session, now, from, bytes.as_ptr(), bytes.len())
            });
        }
        while gave(seat.tick(now, address)) {}
        let (mut to, mut bytes, mut size) = (0, null(), 0);
        while gave(unsafe {
            lagstorm_session_poll_transmit(session, now, &mut to, &mut bytes, &mut size)
        }) {
            let bytes = unsafe { std::slice::from_raw_parts(bytes, size) }.to_vec();
            self.in_flight.push((now + 50 * MILLISECOND, address, to, bytes));
        }
        seat.collect();
    }
}
