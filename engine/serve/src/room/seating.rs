//! Giving seats, and taking them back.

use std::io;
use std::net::SocketAddr;

use lagstorm_authority::{Key, PlayerId, Ticket, Time};
use lagstorm_net::entropy;
use lagstorm_net::serving::bind_roomy;
use lagstorm_web::Welcome;
use tokio::net::UdpSocket;
use tungstenite::Message;

use super::Room;
use super::guest::{Guest, Socket};
use crate::directory::{Joiner, Way};
use crate::farewell::Farewell;

/// A handshake takes several round trips, any of which may be lost.
const TIMEOUTS_TO_JOIN: u32 = 2;

impl Room {
    pub(super) fn seat(&mut self, Joiner { permit, way, .. }: Joiner) {
        let seats = &self.guests[..self.guests.len() - self.bot_kinds.len()];
        let Some(player) = seats.iter().position(Option::is_none) else {
            return self.refuse(way, Farewell::RoomFull);
        };
        let player = PlayerId::new(player as u16);
        let Ok(welcome) = self.admit(player, matches!(way, Way::Ticket(_))) else {
            return self.refuse(way, Farewell::NoResources);
        };
        let (socket, is_told) = match way {
            Way::Ticket(answer) => (None, answer.send(Ok(welcome)).is_ok()),
            Way::Socket(mut loan) => {
                let text = serde_json::to_string(&welcome).expect("its keys are all names");
                let is_told = loan.line.send(Message::text(text)).is_ok();
                (
                    Some(Socket::new(loan, player, self.readable.0.clone(), self.clock.now())),
                    is_told,
                )
            }
        };
        self.guests[player.index()] = Some(Guest::new(socket, Some(permit)));
        self.visitors += 1;
        if is_told { self.await_join(player) } else { self.let_go(player, Farewell::Left) }
    }

    pub(super) fn refuse(&self, way: Way, farewell: Farewell) {
        self.shared.metrics.note_farewell(farewell);
        way.refuse(farewell);
    }

    /// Gives the seat a new key, so that whoever had it before cannot come back.
    pub(super) fn admit(&mut self, player: PlayerId, is_over_udp: bool) -> io::Result<Welcome> {
        let udp_port = is_over_udp.then(|| self.udp_port()).transpose()?;
        let secret = format!("{:032x}", entropy()?);
        let ticket = Ticket::new(Key::from_secret(&secret));
        self.server.admit(player, ticket).map_err(io::Error::other)?;
        Ok(Welcome {
            room: self.code.as_str().to_owned(),
            player: player.index() as u16,
            secret,
            seats: self.guests.len(),
            tick_rate: self.shared.settings.tick_rate,
            bots: self.bot_kinds.clone(),
            udp_port,
        })
    }

    fn udp_port(&mut self) -> io::Result<u16> {
        let socket = match &mut self.udp {
            Some(socket) => socket,
            none => {
                let ports = self.shared.settings.udp_ports.clone();
                let addresses = ports.map(|port| SocketAddr::new(self.shared.ip, port));
                none.insert(UdpSocket::from_std(bind_roomy(addresses)?)?)
            }
        };
        Ok(socket.local_addr()?.port())
    }

    pub(super) fn await_join(&mut self, player: PlayerId) {
        if let Some(guest) = &mut self.guests[player.index()] {
            let patience = self.shared.settings.timeout.saturating_mul(TIMEOUTS_TO_JOIN);
            guest.join_by = Some(self.clock.now() + patience);
        }
    }

    pub(super) fn note_join(&mut self, player: PlayerId) {
        let Some(guest) = &mut self.guests[player.index()] else { return };
        guest.join_by = None;
        if guest.permit.is_some() {
            self.shared.metrics.joins.add(1);
            self.recording.iter_mut().for_each(|recording| recording.keep());
        }
    }

    pub(super) fn look_after_guests(&mut self, now: Time) {
        for player in (0..self.guests.len() as u16).map(PlayerId::new) {
            let Some(guest) = &mut self.guests[player.index()] else { continue };
            if let Err(farewell) = guest.look_after(now, self.shared.settings.timeout) {
                self.let_go(player, farewell);
            }
        }
    }

    /// A WebSocket is told why in its close frame, and a UDP client by the engine's goodbye.
    pub(super) fn let_go(&mut self, player: PlayerId, farewell: Farewell) {
        let Some(guest) = self.guests[player.index()].take() else { return };
        self.server.expel(player);
        if guest.permit.is_some() {
            self.visitors -= 1;
            self.shared.metrics.note_farewell(farewell);
        }
        if let Some(socket) = guest.socket {
            socket.loan.give_back(farewell);
        }
    }
}
