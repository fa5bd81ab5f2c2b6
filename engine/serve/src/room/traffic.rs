//! Datagrams between the room's sockets and its match.

use std::io::ErrorKind;

use lagstorm_authority::{PlayerId, Time};
use lagstorm_core::MAX_DATAGRAM_BYTES;
use lagstorm_core::connection::Packet;
use tokio::net::UdpSocket;
use tungstenite::Message;

use super::{Room, Route};
use crate::farewell::Farewell;

/// What one socket is read for before others have a turn.
const BYTES_PER_TURN: usize = 8 << 10;
const DATAGRAMS_PER_TURN: usize = 64;

pub(super) async fn readable(socket: Option<&UdpSocket>) {
    match socket {
        Some(socket) => _ = socket.readable().await,
        None => std::future::pending().await,
    }
}

/// The seat that a datagram names, and whether it is past the handshake.
fn claim_of(datagram: &[u8]) -> Option<(usize, bool)> {
    let packet = Packet::parse(datagram)?;
    Some((packet.claimed_sender().checked_sub(1)?, matches!(packet, Packet::Data(_))))
}

impl Room {
    /// Takes what has come, so that a tick misses no input.
    pub(super) fn read_all(&mut self) {
        for _ in 0..self.readable.1.len() {
            let Ok(player) = self.readable.1.try_recv() else { break };
            self.read_socket(player);
        }
        (0..self.guests.len().div_ceil(DATAGRAMS_PER_TURN)).for_each(|_| self.read_udp());
    }

    pub(super) fn read_socket(&mut self, player: PlayerId) {
        if let Err(farewell) = self.take_messages(player) {
            self.let_go(player, farewell);
        }
    }

    fn take_messages(&mut self, player: PlayerId) -> Result<(), Farewell> {
        let (now, mut bytes_left) = (self.clock.now(), BYTES_PER_TURN);
        loop {
            let Some(guest) = &mut self.guests[player.index()] else { return Ok(()) };
            let (Some(socket), before) = (&mut guest.socket, bytes_left) else { return Ok(()) };
            let message = socket.loan.line.receive(&socket.waker, &mut bytes_left)?;
            if let Some(Message::Pong(_)) = message {
                socket.ponged_at = now;
            }
            let spent = [usize::from(message.is_some()), before - bytes_left];
            guest.charge(now, spent, self.shared.settings.tick_rate)?;
            match message {
                None => return Ok(()),
                Some(Message::Ping(_) | Message::Pong(_)) => {}
                Some(Message::Close(_)) => return Err(Farewell::Left),
                Some(Message::Binary(datagram))
                    if claim_of(&datagram).is_some_and(|(seat, _)| seat == player.index()) =>
                {
                    self.deliver(now, Route::Socket(player), &datagram)?;
                }
                Some(_) => return Err(Farewell::Malformed),
            }
        }
    }

    pub(super) fn read_udp(&mut self) {
        // One byte more shows a datagram that is too long.
        let (now, mut buffer) = (self.clock.now(), [0; MAX_DATAGRAM_BYTES + 1]);
        for _ in 0..DATAGRAMS_PER_TURN {
            match self.udp.as_ref().map(|socket| socket.try_recv_from(&mut buffer)) {
                Some(Ok((length, from))) => self.take_udp(now, Route::Udp(from), &buffer[..length]),
                Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => {}
                _ => return,
            }
        }
    }

    /// Anyone can name any seat, so a client answers only for what its key has signed.
    fn take_udp(&mut self, now: Time, from: Route, datagram: &[u8]) {
        let is_on_udp = |&(seat, _): &(usize, bool)| {
            self.guests.get(seat).and_then(Option::as_ref).is_some_and(|it| it.socket.is_none())
        };
        let Some((seat, is_data)) = claim_of(datagram).filter(is_on_udp) else {
            return self.shared.metrics.rejected_datagrams.add(1);
        };
        let (delivered, tick_rate) =
            (self.deliver(now, from, datagram), self.shared.settings.tick_rate);
        let charged = match (delivered, &mut self.guests[seat]) {
            (Ok(true), Some(guest)) if is_data => guest.charge(now, [1, datagram.len()], tick_rate),
            (Err(farewell), _) if is_data => Err(farewell),
            _ => Ok(()),
        };
        if let Err(farewell) = charged {
            self.let_go(PlayerId::new(seat as u16), farewell);
        }
    }

    /// Gives whether the match took it. A forged or repeated one is only ignored: a simulated
    /// network reorders, and a client that reconnects still has old datagrams on their way.
    fn deliver(&mut self, now: Time, from: Route, datagram: &[u8]) -> Result<bool, Farewell> {
        let before = self.server.stats().rejected;
        self.server.handle_datagram(now, &from, datagram);
        let (after, metrics) = (self.server.stats().rejected, &self.shared.metrics);
        metrics.received_bytes.add(datagram.len() as u64);
        metrics.rejected_datagrams.add(u64::from(after != before));
        (after.malformed == before.malformed).then_some(after == before).ok_or(Farewell::Malformed)
    }

    pub(super) fn transmit(&mut self) {
        let (now, mut sent_bytes) = (self.clock.now(), 0);
        while let Some((&route, datagram)) = self.server.poll_transmit(now) {
            match route {
                Route::Udp(to) => {
                    let sent = self.udp.as_ref().and_then(|it| it.try_send_to(datagram, to).ok());
                    sent_bytes += sent.unwrap_or(0);
                }
                Route::Socket(player) => {
                    let guest = self.guests[player.index()].as_mut();
                    let Some(socket) = guest.and_then(|it| it.socket.as_mut()) else { continue };
                    match socket.loan.line.send_datagram(datagram) {
                        Ok(()) => sent_bytes += datagram.len(),
                        Err(farewell) => self.let_go(player, farewell),
                    }
                }
            }
        }
        self.shared.metrics.sent_bytes.add(sent_bytes as u64);
    }
}
