//! The two ways that a session's datagrams travel: by the caller's hand, or over the built-in UDP.

use std::ffi::c_char;
use std::net::SocketAddr;

use lagstorm_gamelib::{StateBytes, optional_text};
use lagstorm_net::{Address, Driver, Netcode};
use lagstorm_rollback::{Session, Time};

use crate::arguments::{Out, OutBytes, no_such_peer, peer_id, slice, text};
use crate::current::Current;
use crate::handle::with;
use crate::session::{Input, Playing};
use crate::status::{Failure, Outcome};
use crate::{LagstormSession, LagstormStatus, LagstormTick};

/// A peer's address. All of one session's are of one kind.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Own(u64),
    Udp(Address),
}

fn socket_address(text: &str, name: &str) -> Result<SocketAddr, String> {
    text.parse().map_err(|_| format!("`{name}` is {text:?}, which is not like 192.0.2.7:7000"))
}

impl Place {
    pub(crate) fn udp(text: &str, name: &str) -> Result<Self, String> {
        socket_address(text, name).map(|address| Self::Udp(address.into()))
    }

    fn own(address: u64, name: &str) -> Result<Self, String> {
        if address == 0 { Err(format!("`{name}` is 0")) } else { Ok(Self::Own(address)) }
    }
}

pub(crate) enum Transport {
    /// With the latest time that the caller gave.
    Own(Time),
    Udp(Box<Driver>),
}

fn wrong_transport(message: &str) -> Failure {
    Failure(LagstormStatus::WrongTransport, message.to_owned())
}

impl Transport {
    /// # Safety
    /// As for [`optional_text`].
    pub(crate) unsafe fn new(udp_listen: *const c_char) -> Result<Self, Failure> {
        // SAFETY: as the caller promises.
        Ok(match unsafe { optional_text(udp_listen, "udp_listen") }? {
            Some(text) => Self::Udp(Driver::bind([socket_address(text, "udp_listen")?])?.into()),
            None => Self::Own(Time::ZERO),
        })
    }

    /// The caller's time, kept from going back.
    pub(crate) fn own_time(&mut self, now_ns: u64) -> Result<Time, Failure> {
        let Self::Own(latest) = self else {
            return Err(wrong_transport("this session is on the built-in UDP"));
        };
        // It was negative, and near the end of time every tick would be due for ever.
        if i64::try_from(now_ns).is_err() {
            return Err(format!("`now_ns` is {now_ns}, but must be below 2^63").into());
        }
        *latest = Time::from_nanos(now_ns).max(*latest);
        Ok(*latest)
    }

    fn driver(&mut self) -> Result<&mut Driver, Failure> {
        match self {
            Self::Udp(driver) => Ok(driver),
            Self::Own(_) => Err(wrong_transport("this session has no `udp_listen`")),
        }
    }
}

/// A session as the driver sees it.
pub(crate) struct Netplay<'a>(pub(crate) &'a mut Session<Input, StateBytes<Current>, Place>);

impl Netcode for Netplay<'_> {
    fn handle_datagram(&mut self, now: Time, from: &Address, datagram: &[u8]) {
        self.0.handle_datagram(now, &Place::Udp(*from), datagram);
    }

    fn poll_transmit(&mut self, now: Time) -> Option<(&Address, &[u8])> {
        match self.0.poll_transmit(now)? {
            (Place::Udp(to), datagram) => Some((to, datagram)),
            (Place::Own(_), _) => unreachable!("a session on UDP is given no other address"),
        }
    }

    fn next_tick(&self) -> Time {
        self.0.next_tick()
    }
}

impl Playing {
    fn set_address(&mut self, peer: u32, address: Place) -> Outcome {
        let id = peer_id(peer)?;
        self.session.set_address(id, address);
        // It ignores a peer that it does not have.
        self.session.address(id).map(|_| LagstormStatus::Ok).ok_or_else(|| no_such_peer(peer))
    }
}

fn give_tick(tick: Option<LagstormTick>, out: Option<Out<LagstormTick>>) -> LagstormStatus {
    out.zip(tick).into_iter().for_each(|(out, tick)| out.set(tick));
    tick.map_or(LagstormStatus::Empty, |_| LagstormStatus::Ok)
}

/// On your own transport: takes a datagram from the address `from`. One that is corrupt, forged or
/// replayed is only counted. `now_ns` is your monotonic clock, in nanoseconds from any origin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_handle_datagram(
    session: *mut LagstormSession,
    now_ns: u64,
    from: u64,
    bytes: *const u8,
    size: usize,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            let (from, datagram) = (Place::own(from, "from")?, slice(bytes, size, "bytes")?);
            playing.session.handle_datagram(playing.transport.own_time(now_ns)?, &from, datagram);
            Ok(LagstormStatus::Ok)
        })
    }
}

/// On your own transport: runs one tick on the game, or is empty if none is due. Call it until then.
/// `inputs` has each local player's `input_size` bytes, end to end. `tick` is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_tick(
    session: *mut LagstormSession,
    now_ns: u64,
    inputs: *const u8,
    size: usize,
    tick: *mut LagstormTick,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            let (inputs, now) =
                (playing.inputs(inputs, size)?, playing.transport.own_time(now_ns)?);
            Ok(give_tick(playing.tick(now, inputs)?, Out::new(tick, "tick").ok()))
        })
    }
}

/// On your own transport: gives the next datagram to send and where to, or is empty. Call it until
/// then. A datagram has at most 1,200 bytes, which last until the next call on this session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_poll_transmit(
    session: *mut LagstormSession,
    now_ns: u64,
    to: *mut u64,
    bytes: *mut *const u8,
    size: *mut usize,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            let (to, out) = (Out::new(to, "to")?, OutBytes::new(bytes, size)?);
            let next = playing.session.poll_transmit(playing.transport.own_time(now_ns)?);
            if let Some((Place::Own(address), _)) = next {
                to.set(*address);
            }
            Ok(out.set(next.map(|(_, datagram)| datagram)))
        })
    }
}

/// On your own transport: sends a peer's datagrams to `address`, until an authentic one comes from
/// elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_set_address(
    session: *mut LagstormSession,
    peer: u32,
    address: u64,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            playing.transport.own_time(0)?;
            playing.set_address(peer, Place::own(address, "address")?)
        })
    }
}

/// On the built-in UDP: receives, runs every tick that is due with these inputs, and sends. It never
/// blocks. It is empty if no tick was due; otherwise the optional `tick` says what the last one did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_udp_update(
    session: *mut LagstormSession,
    inputs: *const u8,
    size: usize,
    tick: *mut LagstormTick,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            let (inputs, mut last) = (playing.inputs(inputs, size)?, None);
            let now = playing.transport.driver()?.receive(&mut Netplay(&mut playing.session));
            while let Some(tick) = playing.tick(now, inputs)? {
                last = Some(tick);
            }
            playing.transport.driver()?.send(&mut Netplay(&mut playing.session));
            Ok(give_tick(last, Out::new(tick, "tick").ok()))
        })
    }
}

/// On the built-in UDP: sleeps until something is due, but for at most a millisecond. A loop that
/// waits for the display has no need of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_udp_wait(session: *mut LagstormSession) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            playing.transport.driver()?.wait();
            Ok(LagstormStatus::Ok)
        })
    }
}

/// On the built-in UDP: gives the port that it listens on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_udp_port(
    session: *mut LagstormSession,
    port: *mut u16,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            Out::new(port, "port")?.set(playing.transport.driver()?.local_addr().port());
            Ok(LagstormStatus::Ok)
        })
    }
}

/// On the built-in UDP: sends a peer's datagrams to `address`, as in `192.0.2.7:7000`, until an
/// authentic one comes from elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_udp_set_address(
    session: *mut LagstormSession,
    peer: u32,
    address: *const c_char,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            playing.transport.driver()?;
            playing.set_address(peer, Place::udp(text(address, "address")?, "address")?)
        })
    }
}
