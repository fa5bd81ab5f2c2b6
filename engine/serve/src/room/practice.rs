//! The bots of a practice room.

use std::io;
use std::net::SocketAddr;

use lagstorm_authority::PlayerId;
use lagstorm_bots::{Bot, Model};
use lagstorm_net::entropy;
use lagstorm_net::serving::reachable;
use lagstorm_web::Session;

use super::Room;
use super::guest::Guest;
use crate::Settings;
use crate::code::Code;
use crate::player::{Transport, play};

/// What the name of a practice bot starts with, in a replay's roster.
pub const PRACTICE_BOT_PREFIX: &str = "practice-bot-";

const KINDS: [&str; 2] = ["heuristic", "cloned"];

pub(super) fn bot_kinds(code: &Code, settings: &Settings) -> Vec<String> {
    let count = if code.is_for_practice() { settings.bots.min(settings.seats - 1) } else { 0 };
    KINDS.into_iter().cycle().take(count).map(str::to_owned).collect()
}

impl Room {
    pub(super) fn seat_bots(&mut self) -> io::Result<()> {
        let first = self.guests.len() - self.bot_kinds.len();
        for seat in first..self.guests.len() {
            let welcome = self.admit(PlayerId::new(seat as u16), true)?;
            let room = reachable(SocketAddr::new(self.shared.ip, welcome.udp_port.unwrap_or(0)));
            let session = Session::new(&welcome, entropy()?).map_err(io::Error::other)?;
            let (seed, model) = (entropy()? as u64, self.shared.settings.model.clone());
            let bot = match &*self.bot_kinds[seat - first] {
                "cloned" => Bot::cloned(model.unwrap_or_else(Model::shipped), seed),
                _ => Bot::heuristic(seed),
            };
            self.guests[seat] = Some(Guest::new(None, None));
            self.bots.spawn(async move {
                // The room goes on without a bot that has lost its way.
                let Ok(transport) = Transport::udp(room).await else { return };
                _ = play(session, transport, bot, std::future::pending(), |_, _| {}).await;
            });
        }
        Ok(())
    }
}
