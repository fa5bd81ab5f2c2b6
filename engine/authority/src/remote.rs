//! What a server and a client both do with their connection: the channels, messages and goodbyes.

use std::time::Duration;

use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{
    Connection, DataPacket, FORGOTTEN, Link, Payload, Process, Purse, Rejection, State,
};
use lagstorm_core::{LinkStats, Time};

use crate::outbox::Outbox;
use crate::wire::{GOODBYE_CHANNEL, KEEP_ALIVE_CHANNEL, MESSAGE_CHANNEL, PLAY_CHANNEL};
use crate::{DropCause, Error, MAX_MESSAGE_BYTES};

/// Nothing acknowledges a goodbye, and a lost one costs a timeout.
const GOODBYE_COPIES: usize = 3;

/// By their codes in a goodbye.
const CAUSES: [DropCause; 5] = [
    DropCause::Left,
    DropCause::TimedOut,
    DropCause::Expelled,
    DropCause::Flooded,
    DropCause::Replaced,
];

/// The longest that it sends nothing for, unless a quarter of the timeout is shorter.
const KEEP_ALIVE: Duration = Duration::from_millis(500);

/// About what one costs, with its headers.
const KEEP_ALIVE_BYTES: usize = 52;

const MAX_UNACKNOWLEDGED_BYTES: usize = 256 << 10;

/// An honest sender leaves well under this on a link that is being read.
const MAX_UNREAD_BYTES: usize = 1 << 20;

/// The other end: a client's server, or whoever has one of a server's seats.
pub(crate) struct Remote<A> {
    pub(crate) connection: Connection<A>,
    sent_at: Time,
    /// While a message waits, the room that the next keep-alive must wait for.
    room_for_keep_alive: usize,
}

pub(crate) fn code_of(cause: DropCause) -> u8 {
    CAUSES.iter().position(|&it| it == cause).unwrap_or(0) as u8
}

pub(crate) fn check_message(message: &[u8]) -> Result<(), Error> {
    match message.len() {
        ..=MAX_MESSAGE_BYTES => Ok(()),
        len => Err(Error::MessageTooLarge(len)),
    }
}

impl<A: Clone + PartialEq> Remote<A> {
    pub(crate) fn new(connection: Connection<A>) -> Self {
        Self { connection, sent_at: Time::ZERO, room_for_keep_alive: 0 }
    }

    pub(crate) fn stats(&self) -> LinkStats {
        self.connection.link().map(Link::stats).unwrap_or_default()
    }

    /// Gives the payload if it is of play.
    pub(crate) fn handle_data<'a>(
        &mut self,
        now: Time,
        from: &A,
        packet: &DataPacket,
        local: &mut Process,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Option<Payload<'a>>, Rejection> {
        let payload = self.connection.handle_data(now, from, packet, local, buffer)?;
        let Some((payload, link)) = payload.zip(self.connection.link_mut()) else {
            return Ok(None);
        };
        match payload.channel {
            PLAY_CHANNEL => Ok(Some(payload)),
            MESSAGE_CHANNEL if link.lanes.handle(payload.bytes).is_ok() => Ok(None),
            KEEP_ALIVE_CHANNEL => Ok(None),
            _ => Err(Rejection::Malformed),
        }
    }

    /// Whether nothing has come for `duration`. Silence counts only from `listening_since`.
    pub(crate) fn is_silent(&self, now: Time, listening_since: Time, duration: Duration) -> bool {
        let silence = |link: &Link| link.silence(now).min(now.since(listening_since));
        self.connection.established().is_none_or(|link| silence(link) >= duration)
    }

    /// Why its link is over, if it is.
    pub(crate) fn parting(
        &self,
        now: Time,
        listening_since: Time,
        timeout: Duration,
    ) -> Option<DropCause> {
        let link = self.connection.link()?;
        let unread = link.lanes.messages.received_bytes() + link.lanes.control.received_bytes();
        match link.state() {
            // A server forgets a link only when it takes the ticket back.
            State::Closed(FORGOTTEN) => Some(DropCause::Expelled),
            State::Closed(code) => Some(*CAUSES.get(usize::from(code)).unwrap_or(&DropCause::Left)),
            _ if unread > MAX_UNREAD_BYTES => Some(DropCause::Flooded),
            _ => self.is_silent(now, listening_since, timeout).then_some(DropCause::TimedOut),
        }
    }

    pub(crate) fn queue_message(&mut self, message: &[u8]) -> Result<(), Error> {
        check_message(message)?;
        let link = self.connection.link_mut().ok_or(Error::NotConnected)?;
        if link.lanes.messages.unacknowledged_bytes() + message.len() > MAX_UNACKNOWLEDGED_BYTES {
            return Err(Error::MessagesBackedUp);
        }
        link.lanes.messages.send(message);
        Ok(())
    }

    /// One that is too long for an honest sender is skipped.
    pub(crate) fn poll_message(&mut self) -> Option<Vec<u8>> {
        let messages = &mut self.connection.link_mut()?.lanes.messages;
        std::iter::from_fn(|| messages.poll_message()).find(|it| check_message(it).is_ok())
    }

    /// The longest payload that a purse can pay for; `None` with no established link.
    pub(crate) fn room(&mut self, now: Time, purse: Purse) -> Option<usize> {
        let room = self.connection.budget(now).room(purse);
        Some(self.connection.established()?.payload_room(room))
    }

    /// Sends the answers that are owed. With `dial` it also calls, at least that often.
    pub(crate) fn send_hellos(
        &mut self,
        now: Time,
        dial: Option<Duration>,
        local: &mut Process,
        outbox: &mut Outbox<A>,
    ) {
        while (dial.is_some() || self.connection.owes_hello())
            && outbox.push(|out| self.connection.poll_hello(now, dial, local, out))
        {}
    }

    /// Sends what `seal` makes, unless it gives `false`, and any further pieces of that.
    fn send(
        &mut self,
        now: Time,
        outbox: &mut Outbox<A>,
        seal: impl FnOnce(&mut Connection<A>, &mut Vec<u8>) -> bool,
    ) -> bool {
        let connection = &mut self.connection;
        let is_sent =
            outbox.push(|out| seal(connection, out).then(|| connection.address().cloned())?);
        if is_sent {
            self.sent_at = now;
            while outbox
                .push(|out| connection.poll_piece(out).then(|| connection.address().cloned())?)
            {
            }
        }
        is_sent
    }

    /// Gives the payload's sequence number. There must be [`room`](Self::room).
    pub(crate) fn send_play(&mut self, now: Time, bits: &BitWriter, outbox: &mut Outbox<A>) -> u64 {
        self.send(now, outbox, |connection, out| {
            connection.seal(now, (PLAY_CHANNEL, Purse::Play), out, |out| bits.append_to(out));
            true
        });
        self.connection.link().map_or(0, Link::newest_sent)
    }

    pub(crate) fn send_messages(&mut self, now: Time, outbox: &mut Outbox<A>) {
        while self.send(now, outbox, |it, out| it.seal_fragment(now, MESSAGE_CHANNEL, out)) {
            self.room_for_keep_alive = 0;
        }
    }

    pub(crate) fn keep_alive(&mut self, now: Time, timeout: Duration, outbox: &mut Outbox<A>) {
        let is_due = now.since(self.sent_at) >= KEEP_ALIVE.min(timeout / 4);
        let Some(room) = is_due.then(|| self.room(now, Purse::Other)).flatten() else { return };
        let budget = self.connection.budget(now);
        // Congestion control may have guessed too low, and must not make the other end time out.
        let is_granted = budget.grant(Purse::Other, KEEP_ALIVE_BYTES);
        // Keep-alives must not take all that a fragment is saving up.
        if is_granted || room > self.room_for_keep_alive || budget.is_full(Purse::Other) {
            let is_idle = self.connection.link().is_some_and(|link| link.lanes.is_idle());
            self.room_for_keep_alive = if is_idle { 0 } else { room + KEEP_ALIVE_BYTES };
            self.send(now, outbox, |connection, out| {
                connection.seal(now, (KEEP_ALIVE_CHANNEL, Purse::Other), out, |_| {});
                true
            });
        }
    }

    /// Closes the link. Messages that are waiting get one try.
    pub(crate) fn say_goodbye(&mut self, now: Time, cause: DropCause, outbox: &mut Outbox<A>) {
        if self.connection.established().is_some() {
            self.send_messages(now, outbox);
            for _ in 0..GOODBYE_COPIES {
                self.send(now, outbox, |connection, out| {
                    connection.seal_goodbye(now, GOODBYE_CHANNEL, code_of(cause), out);
                    true
                });
            }
        }
        self.close(cause);
    }

    /// Closes the link without a word, and lets go of the messages that were not read.
    pub(crate) fn close(&mut self, cause: DropCause) {
        if let Some(link) = self.connection.link_mut() {
            link.close(code_of(cause));
            link.lanes = Default::default();
        }
    }
}
