//! One seat's connection, and the limits that it is held to.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use lagstorm_core::{MAX_DATAGRAM_BYTES, PlayerId, Time};
use lagstorm_net::serving::Allowance;
use tokio::sync::mpsc::UnboundedSender;
use tungstenite::Message;

use crate::directory::Loan;
use crate::farewell::Farewell;
use crate::gate::Permit;

/// A client sends one datagram a tick, but those that a stall of TCP held up all come at once.
const MESSAGES_PER_TICK: u64 = 8;
const BYTES_PER_TICK: u64 = 4 * MAX_DATAGRAM_BYTES as u64;
/// A handshake is not paced by ticks.
const LEAST_TICK_RATE: u32 = 20;

pub(super) struct Guest {
    /// `None` for a UDP client.
    pub(super) socket: Option<Socket>,
    /// `None` for the room's own bots.
    pub(super) permit: Option<Permit>,
    pub(super) join_by: Option<Time>,
    messages: Allowance,
    bytes: Allowance,
}

pub(super) struct Socket {
    pub(super) loan: Loan,
    pub(super) waker: Waker,
    pub(super) ponged_at: Time,
    pinged_at: Time,
}

struct Bell {
    player: PlayerId,
    room: UnboundedSender<PlayerId>,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.room.send(self.player);
    }
}

impl Socket {
    pub(super) fn new(
        loan: Loan,
        player: PlayerId,
        room: UnboundedSender<PlayerId>,
        now: Time,
    ) -> Self {
        let waker = Waker::from(Arc::new(Bell { player, room }));
        // Only a read leaves the waker with the socket.
        waker.wake_by_ref();
        Self { loan, waker, ponged_at: now, pinged_at: now }
    }
}

impl Guest {
    pub(super) fn new(socket: Option<Socket>, permit: Option<Permit>) -> Self {
        let (messages, bytes) = Default::default();
        Self { socket, permit, join_by: None, messages, bytes }
    }

    pub(super) fn charge(
        &mut self,
        now: Time,
        [messages, bytes]: [usize; 2],
        tick_rate: u32,
    ) -> Result<(), Farewell> {
        let ticks = u64::from(tick_rate.max(LEAST_TICK_RATE));
        let is_allowed = self.messages.spend(now, messages as u64, MESSAGES_PER_TICK * ticks)
            && self.bytes.spend(now, bytes as u64, BYTES_PER_TICK * ticks);
        is_allowed.then_some(()).ok_or(Farewell::Flooding)
    }

    /// A ping waits behind the snapshots before it, so its pong shows that those have been read.
    /// The system's buffers would hide a reader that is minutes behind.
    pub(super) fn look_after(&mut self, now: Time, timeout: Duration) -> Result<(), Farewell> {
        if self.join_by.is_some_and(|deadline| now > deadline) {
            return Err(Farewell::NeverJoined);
        }
        let Some(socket) = &mut self.socket else { return Ok(()) };
        let waited = now.since(socket.pinged_at);
        if socket.ponged_at < socket.pinged_at {
            if waited > timeout {
                return Err(Farewell::Slow);
            }
        } else if waited > timeout / 2 {
            socket.pinged_at = now;
            socket.loan.line.send(Message::Ping(Default::default()))?;
        }
        socket.loan.line.flush()
    }
}
