//! One tick: who is there, their inputs, the game's step, and the snapshots of it.

use std::time::Duration;

use lagstorm_core::{ConfirmedFrame, Frame, InputStatus, PlayerId, PlayerInput, Step, Time};

use super::buffer::Waiting;
use super::history::{MAX_ACK_WAIT, MAX_SPAN};
use super::packer::Subject;
use super::{Seat, Server};
use crate::capture::Capture;
use crate::game::stand_in;
use crate::scene::{PARTS, Scene, parts};
use crate::settings::{MAX_CATCH_UP, ticks};
use crate::{Authoritative, ServerEvent, interest};

/// From each player. The rest wait on that player's link, so that a flood holds up nobody else.
const MAX_MESSAGES_PER_TICK: usize = 64;

impl<G: Authoritative, A: Clone + PartialEq> Server<G, A> {
    /// When [`tick`](Self::tick) is next due.
    pub fn next_tick(&self) -> Time {
        let Some((origin, frame)) = self.origin else { return Time::ZERO };
        let nanos = u128::from(self.frame - frame) * 1_000_000_000;
        origin + Duration::from_nanos((nanos / u128::from(self.rules.tick_rate)) as u64)
    }

    /// Gives up the ticks that are overdue, as after the process was suspended. A server that is
    /// over a second behind does so by itself.
    pub fn skip_missed_ticks(&mut self, now: Time) {
        let lost_ms = ticks(now.since(self.next_tick()), 1000);
        (self.origin, self.listening_since) = (Some((now.max(self.next_tick()), self.frame)), now);
        for guest in self.seats.iter_mut().flatten().filter_map(|seat| seat.guest.as_mut()) {
            guest.lead.fall_behind(lost_ms);
            guest.resumed_at = if guest.has_joined { self.frame + 1 } else { 0 };
        }
    }

    /// Advances `game` by one frame, and queues the snapshots that are due.
    pub fn tick(&mut self, now: Time, game: &mut G) {
        if self.origin.is_none() || now.since(self.next_tick()) > MAX_CATCH_UP {
            self.skip_missed_ticks(now);
        }
        self.ticked_at = now;
        let players = (0..self.seats.len() as u16).map(PlayerId::new);
        let is_being_read = !self.events.is_crowded();
        for player in players.clone() {
            self.look_after(now, player, is_being_read);
            self.inputs[player.index()] = self.take_input(game, player);
        }
        self.frame += 1;
        game.advance(&Step::new(self.current_frame(), &self.inputs));
        game.confirm(&ConfirmedFrame::unsaved(self.current_frame(), &self.inputs));
        self.capture(game);
        players.for_each(|player| self.serve(now, game, player));
    }

    /// Notes a join, a message or a parting.
    fn look_after(&mut self, now: Time, player: PlayerId, is_being_read: bool) {
        let Some(Seat { guest, remote, .. }) = &mut self.seats[player.index()] else { return };
        // An empty seat earns too, so that its first hello is answered at once.
        remote.connection.budget(now);
        remote.send_hellos(now, None, &mut self.process, &mut self.outbox);
        let Some(guest) = guest else { return };
        guest.lead.tick(self.rules.tick_rate);
        // A game sees at least one frame of absence between a player's stays.
        let was_absent = self.inputs[player.index()].status() == InputStatus::Absent;
        let is_ready = guest.lead.is_known() && remote.connection.established().is_some();
        if !guest.has_joined && was_absent && is_ready {
            guest.has_joined = true;
            let first_frame = Frame::new(self.frame + 1);
            self.events.push(ServerEvent::Joined { player, first_frame });
        }
        let quota = if guest.has_joined && is_being_read { MAX_MESSAGES_PER_TICK } else { 0 };
        for bytes in std::iter::from_fn(|| remote.poll_message()).take(quota) {
            self.events.push(ServerEvent::Message { player, bytes });
        }
        if let Some(cause) =
            remote.parting(now, self.listening_since, self.rules.disconnect_timeout)
        {
            self.part_with(player, cause);
        }
    }

    fn take_input(&mut self, game: &G, player: PlayerId) -> PlayerInput<G::Input> {
        let absent = || PlayerInput::new(G::Input::default(), InputStatus::Absent);
        let Some(Seat { ticket, remote, guest: Some(guest) }) = &mut self.seats[player.index()]
        else {
            return absent();
        };
        let (waiting, rate) = (guest.buffer.take(), self.rules.tick_rate);
        if !guest.has_joined {
            return absent();
        }
        let Some(Waiting { mut input, view, early_by }) = waiting else {
            guest.missed = guest.missed.map(|missed| missed + 1);
            self.stats.late_inputs += u64::from(guest.missed.is_some());
            let last = self.inputs[player.index()].value();
            let mut input = stand_in::<G>(last, guest.missed.unwrap_or(u64::MAX), rate);
            G::validate(&mut input);
            return PlayerInput::new(input, InputStatus::Predicted);
        };
        guest.missed = Some(0);
        G::validate(&mut input);
        if G::is_aimed(&input) {
            let oldest = guest.oldest_view(self.frame + 1, early_by, ticket, remote.stats(), rate);
            let limit = (self.frame * PARTS).saturating_sub(parts(ticket.max_rewind, rate));
            if let Some(past) = self.history.recall(view, [oldest, limit], rate, &guest.replica) {
                self.stats.rewinds += 1;
                self.stats.capped_rewinds += u64::from(view.is_some_and(|view| view.at < oldest));
                let seen = Scene { schema: &self.schemas.entity, at: past.view.at, source: &past };
                game.judge(player, &mut input, &seen);
            }
        }
        PlayerInput::new(input, InputStatus::Confirmed)
    }

    /// Captures the world if anyone needs it, for a snapshot or to be judged in the present.
    fn capture(&mut self, game: &G) {
        let (tick, rate) = (self.frame, self.rules.tick_rate);
        let served =
            || self.seats.iter().flatten().filter_map(|it| Some((&it.ticket, it.guest.as_ref()?)));
        if served().any(|(ticket, _)| ticket.is_due(tick, rate) || ticket.needs_every_tick()) {
            let ago = |duration| tick.saturating_sub(ticks(duration, rate).ceil() as u64);
            let needed = served().map(|(ticket, guest)| {
                let awaited =
                    guest.replica.oldest_in_flight().unwrap_or(tick).max(ago(MAX_ACK_WAIT));
                awaited.min(ago(ticket.max_rewind + MAX_SPAN))
            });
            let oldest = needed.min().unwrap_or(tick);
            let fill = |capture: &mut _| self.schemas.capture(game, tick, capture, None);
            self.history.push(oldest, self.schemas.entity.layout(), fill);
            let outside = self.history.newest().and_then(Capture::out_of_range);
            self.stats.last_out_of_range = outside.or(self.stats.last_out_of_range);
        }
    }

    fn serve(&mut self, now: Time, game: &G, player: PlayerId) {
        let Some(Seat { ticket, remote, guest: Some(guest) }) = &mut self.seats[player.index()]
        else {
            return;
        };
        let outbox = &mut self.outbox;
        let is_due = guest.has_joined && ticket.is_due(self.frame, self.rules.tick_rate);
        if is_due {
            let keep_until = self.frame + ticks(ticket.max_rewind, self.rules.tick_rate) as u64;
            guest.replica.handle_acks(guest.acks, &self.history, keep_until);
        }
        if is_due
            && let Some((capture, header)) =
                self.history.newest().zip(guest.header(self.frame, ticket, remote.stats()))
        {
            let avatar = interest::gather(game, player, capture, &mut self.packer.wishes);
            let (intervals, layouts) = (ticket.intervals, self.schemas.layouts());
            let subject = Subject { header, avatar, intervals, capture, layouts };
            let waiting = self.packer.send(now, subject, &mut guest.replica, remote, outbox);
            self.stats.deferred_updates += waiting as u64;
            self.stats.full_state_fallbacks += std::mem::take(&mut guest.replica.fallbacks);
        }
        remote.send_messages(now, outbox);
        if guest.has_joined {
            remote.keep_alive(now, self.rules.disconnect_timeout, outbox);
        }
    }
}
