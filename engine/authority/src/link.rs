//! What both ends do with a connection: follow its address, carry mail, and keep to a budget.

use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{Connection, DataPacket, Payload, Rejection};

use crate::DropCause;
use crate::budget::{Budget, Purse};
use crate::mail::Mail;
use crate::outbox::Outbox;
use crate::wire::{GOODBYE_CHANNEL, KEEP_ALIVE_CHANNEL, MESSAGE_CHANNEL, PLAY_CHANNEL};

/// Nothing acknowledges a goodbye, and a lost one costs a timeout.
const GOODBYE_COPIES: usize = 3;

/// By their codes in a goodbye.
const CAUSES: [DropCause; 4] =
    [DropCause::Left, DropCause::TimedOut, DropCause::Expelled, DropCause::Flooded];

/// The longest that it sends nothing for, unless a quarter of the timeout is shorter.
const KEEP_ALIVE: Duration = Duration::from_millis(500);
const KEEP_ALIVE_BYTES: usize = 32;

/// A hello, without its terms.
const HELLO_BYTES: usize = 96;

pub(crate) struct Link<A> {
    pub(crate) connection: Connection,
    pub(crate) address: A,
    pub(crate) mail: Mail,
    /// What the other end's goodbye said.
    goodbye: Option<DropCause>,
    sent_at: Time,
}

/// Where datagrams go, and what pays for them.
pub(crate) struct Post<'a, A> {
    pub(crate) now: Time,
    pub(crate) budget: &'a mut Budget,
    pub(crate) outbox: &'a mut Outbox<A>,
}

impl<A: Clone> Post<'_, A> {
    /// Sends a hello, if one is due and can be paid for.
    pub(crate) fn hello(&mut self, connection: &mut Connection, to: &A, terms_bytes: usize) {
        if self.budget.room(Purse::Other) >= HELLO_BYTES + terms_bytes {
            self.outbox.push(to, |datagram| {
                let is_due = connection.poll_hello(self.now, datagram);
                is_due.then(|| self.budget.spend(Purse::Other, datagram)).is_some()
            });
        }
    }
}

impl<A: Clone + PartialEq> Link<A> {
    pub(crate) fn new(connection: Connection, address: A) -> Self {
        Self { connection, address, mail: Mail::default(), goodbye: None, sent_at: Time::ZERO }
    }

    /// Gives the payload if it is of play.
    pub(crate) fn handle_data<'a>(
        &mut self,
        now: Time,
        from: &A,
        packet: &DataPacket<'a>,
    ) -> Result<Option<Payload<'a>>, Rejection> {
        let payload = self.connection.handle_data(now, packet)?;
        if payload.behind == 0 && *from != self.address {
            self.address = from.clone();
        }
        match payload.channel {
            PLAY_CHANNEL => return Ok(Some(payload)),
            MESSAGE_CHANNEL => {
                self.mail.handle_payload(payload.bytes).map_err(|_| Rejection::Malformed)?;
            }
            GOODBYE_CHANNEL => {
                let cause = payload.bytes.first().and_then(|&code| CAUSES.get(usize::from(code)));
                self.goodbye = Some(cause.copied().unwrap_or(DropCause::Left));
            }
            KEEP_ALIVE_CHANNEL => {}
            _ => return Err(Rejection::Malformed),
        }
        Ok(None)
    }

    /// Why it is over, if it is. Silence counts only from `listening_since`.
    pub(crate) fn parting(
        &self,
        now: Time,
        listening_since: Time,
        timeout: Duration,
    ) -> Option<DropCause> {
        let silence = now.since(self.connection.last_heard_at().max(listening_since));
        self.goodbye
            .or(self.mail.is_flooded().then_some(DropCause::Flooded))
            .or((silence >= timeout).then_some(DropCause::TimedOut))
    }

    fn send(&mut self, post: &mut Post<A>, channel: u8, write: impl FnOnce(&mut Vec<u8>)) {
        let purse = if channel == PLAY_CHANNEL { Purse::Play } else { Purse::Other };
        self.sent_at = post.now;
        post.outbox.push(&self.address, |datagram| {
            self.connection.seal(post.now, channel, datagram, write);
            post.budget.spend(purse, datagram);
            true
        });
    }

    /// Gives the datagram's sequence number.
    pub(crate) fn send_play(&mut self, post: &mut Post<A>, bits: &BitWriter) -> u64 {
        self.send(post, PLAY_CHANNEL, |payload| bits.append_to(payload));
        self.connection.newest_sent()
    }

    pub(crate) fn send_mail(&mut self, post: &mut Post<A>) {
        while !self.mail.is_idle()
            && let room = post.budget.room(Purse::Other)
            && let Some(bytes) = self.mail.poll_payload(post.now, &self.connection.stats(), room)
        {
            self.send(post, MESSAGE_CHANNEL, |payload| payload.extend_from_slice(&bytes));
        }
    }

    pub(crate) fn keep_alive(&mut self, post: &mut Post<A>, timeout: Duration) {
        let is_due = post.now.since(self.sent_at) >= KEEP_ALIVE.min(timeout / 4);
        if is_due && post.budget.room(Purse::Other) >= KEEP_ALIVE_BYTES {
            self.send(post, KEEP_ALIVE_CHANNEL, |_| {});
        }
    }

    /// Messages that are waiting get one try.
    pub(crate) fn say_goodbye(&mut self, post: &mut Post<A>, cause: DropCause) {
        if self.connection.is_established() && self.goodbye.is_none() {
            self.send_mail(post);
            let code = CAUSES.iter().position(|&it| it == cause).unwrap_or(0) as u8;
            for _ in 0..GOODBYE_COPIES {
                self.send(post, GOODBYE_CHANNEL, |payload| payload.push(code));
            }
        }
    }
}
