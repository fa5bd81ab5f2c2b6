//! A session's life, and the calls that are the same on either transport.

use lagstorm_gamelib::{ForeignGame, InputBytes, Local, Prefixed, StateBytes, Table};
use lagstorm_net::entropy;
use lagstorm_rollback::{Session, Tick, Time};

use crate::arguments::{Out, OutBytes, peer_id, slice};
use crate::current::{Current, enter};
use crate::handle::{Handle, Opaque, free, with};
use crate::status::{Failure, catch, guard};
use crate::transport::{Netplay, Transport};
use crate::{LagstormConfig, LagstormStatus};

/// As the `peer` of a message: every other member, and this peer's spectators.
pub const LAGSTORM_EVERYONE: u32 = 0xFFFF_FFFF;

/// As an input delay: follow the measured round trip and jitter.
pub const LAGSTORM_AUTO: u32 = 0xFFFF_FFFF;

pub(crate) type Input = InputBytes<Current>;

/// One peer's part in a match.
pub struct LagstormSession(Handle<Playing>);

pub(crate) struct Playing {
    pub(crate) session: Session<Input, StateBytes<Current>, crate::transport::Place>,
    pub(crate) transport: Transport,
    game: ForeignGame<Current>,
    input_size: usize,
    /// How the game failed in the middle of a tick.
    failure: Option<Failure>,
    /// What the latest event points to.
    pub(crate) event_data: Vec<u8>,
    /// The latest line of the key log.
    key_line: Option<String>,
}

impl Opaque for LagstormSession {
    const NAME: &str = "session";
    type Content = Playing;

    fn handle(&self) -> &Handle<Playing> {
        &self.0
    }
}

/// What a tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum LagstormTick {
    /// The match has not started, or this peer is waiting to join it.
    Connecting = 0,
    /// The match moved on, and the local inputs were taken.
    Advanced = 1,
    /// The match waits for remote input.
    Stalled = 2,
    /// This peer has left the match, or was expelled.
    Left = 3,
}

impl Playing {
    /// # Safety
    /// As for [`slice`].
    pub(crate) unsafe fn inputs<'a>(
        &self,
        inputs: *const u8,
        size: usize,
    ) -> Result<&'a [u8], String> {
        let (players, each) = (self.session.local_players().count(), self.input_size);
        if size != players * each {
            let needed = players * each;
            return Err(format!(
                "`size` is {size}, but must be {needed}: {each} for each of {players} local players"
            ));
        }
        // SAFETY: as the caller promises.
        unsafe { slice(inputs, size, "inputs") }
    }

    /// `None` if no tick is due.
    pub(crate) fn tick(
        &mut self,
        now: Time,
        inputs: &[u8],
    ) -> Result<Option<LagstormTick>, Failure> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if self.session.next_tick() > now {
            return Ok(None);
        }
        let mut inputs = inputs.chunks(self.input_size);
        let tick = self.session.tick(now, |_| Input::new(inputs.next().unwrap_or_default()))?;
        catch(|| self.session.drive(&mut self.game))
            .inspect_err(|failure| self.failure = Some(failure.clone()))??;
        Ok(Some(match tick {
            Tick::Advanced => LagstormTick::Advanced,
            Tick::Stalled => LagstormTick::Stalled,
            Tick::Left => LagstormTick::Left,
            _ => LagstormTick::Connecting,
        }))
    }
}

/// Builds a session, or sets `*session` to NULL. A restarted process, a newcomer or a late spectator is
/// built like any other peer, and joins the match that is under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_new(
    config: *const LagstormConfig,
    session: *mut *mut LagstormSession,
) -> LagstormStatus {
    guard(|| unsafe {
        let out = Out::new(session, "session")?;
        out.set(std::ptr::null_mut());
        let config = LagstormConfig::defaults().overlaid_with(config)?;
        let table = Table::read(config.game)?;
        let _entered = enter(&table);
        let playing = Playing {
            session: config.builder(table.facts())?.build(entropy()?)?,
            transport: Transport::new(config.udp_listen)?,
            game: ForeignGame::new(Box::new(Local::borrow(table.clone(), config.instance))),
            input_size: table.facts().input_size,
            failure: None,
            event_data: Vec::new(),
            key_line: None,
        };
        out.set(Box::into_raw(Box::new(LagstormSession(Handle::new(table, playing)))));
        Ok(LagstormStatus::Ok)
    })
}

/// Frees a session, or does nothing with NULL. The other peers are told only by
/// `lagstorm_session_leave`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_free(session: *mut LagstormSession) -> LagstormStatus {
    unsafe { free(session) }
}

/// Leaves the match, so that the others need not wait for the timeout. The built-in UDP sends the
/// goodbye at once; on your own transport, send what is then given. The last events and the end of
/// the replay can then be polled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_leave(session: *mut LagstormSession) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            playing.session.leave();
            if let Transport::Udp(driver) = &mut playing.transport {
                driver.send(&mut Netplay(&mut playing.session));
            }
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Sends up to 64 KiB to a peer, or to `LAGSTORM_EVERYONE`, where it comes as an event: once, and in
/// order. It is not tied to any frame, so it must not change the simulation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_send_message(
    session: *mut LagstormSession,
    peer: u32,
    bytes: *const u8,
    size: usize,
) -> LagstormStatus {
    unsafe {
        with(session, |Playing { session, .. }| {
            let message = slice(bytes, size, "bytes")?;
            match peer {
                LAGSTORM_EVERYONE => session.broadcast_message(message)?,
                _ => session.send_message(peer_id(peer)?, message)?,
            }
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Puts a member out of the match, and closes its seat until it is reopened. With a host, only the
/// host may. Without one this is a vote, and it takes most of the members.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_expel(
    session: *mut LagstormSession,
    peer: u32,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            playing.session.expel(peer_id(peer)?)?;
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Lets a new process take a seat that was closed. It is decided as `lagstorm_session_expel` is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_reopen(
    session: *mut LagstormSession,
    peer: u32,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            playing.session.reopen(peer_id(peer)?)?;
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Changes the input delay from the next press on, to a number of frames or to `LAGSTORM_AUTO`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_set_input_delay(
    session: *mut LagstormSession,
    frames: u32,
) -> LagstormStatus {
    unsafe {
        with(session, |Playing { session, .. }| {
            match frames {
                LAGSTORM_AUTO => session.set_auto_input_delay(),
                _ => session.set_input_delay(frames)?,
            }
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Gives the bytes to append to the replay file, or is empty. They pile up until they are taken, and
/// last until the next call on this session. After `lagstorm_session_leave` they end the replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_poll_replay(
    session: *mut LagstormSession,
    bytes: *mut *const u8,
    size: *mut usize,
) -> LagstormStatus {
    unsafe { with(session, |it| Ok(OutBytes::new(bytes, size)?.set(it.session.poll_replay()))) }
}

/// Gives the next line to append to a key log, with its line feed, or is empty. It needs `logs_keys`.
/// Whoever has the log can read a capture of this peer's links. The line lasts until the next one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_poll_key_log(
    session: *mut LagstormSession,
    bytes: *mut *const u8,
    size: *mut usize,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            let out = OutBytes::new(bytes, size)?;
            playing.key_line = playing.session.poll_key_log();
            Ok(out.set(playing.key_line.as_deref().map(str::as_bytes)))
        })
    }
}

/// Gives up the ticks that are overdue. Call it when the process was suspended rather than slow, as
/// after a loading pause. The built-in UDP has its own clock, and ignores `now_ns`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_skip_missed_ticks(
    session: *mut LagstormSession,
    now_ns: u64,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            let now = match &playing.transport {
                Transport::Udp(driver) => driver.now(),
                Transport::Own(_) => playing.transport.own_time(now_ns)?,
            };
            playing.session.skip_missed_ticks(now);
            Ok(LagstormStatus::Ok)
        })
    }
}
