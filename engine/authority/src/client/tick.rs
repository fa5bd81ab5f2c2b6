//! One tick of a client: reconcile, take a press, predict, and send.

use std::time::Duration;

use lagstorm_core::connection::Purse;
use lagstorm_core::{Frame, Time};

use super::clock::Pace;
use super::prediction::encode;
use super::{Client, Stage, Techniques};
use crate::game::stand_in;
use crate::scene::{PARTS, parts};
use crate::settings::{MAX_INPUT_BUFFER, ticks};
use crate::wire::inputs::Header;
use crate::{Authoritative, ClientEvent, Error};

/// With no snapshot for this long, predicting any further would only make a larger correction.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_SNAPSHOTS: u32 = 3;

/// An input is aimed at the last scene that was drawn, unless that is older than this.
const MAX_SCENE_AGE: Duration = Duration::from_millis(100);

/// The most that an entity of low priority is drawn behind the others.
const MAX_LAG: Duration = Duration::from_secs(1);

/// What a tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tick {
    /// It is not in a match: it is calling the server, or its connection is over.
    Connecting,
    /// It took no press, since it has had no snapshot for a second, or is well ahead of the server.
    Stalled,
    /// It took the press for this frame, and predicted it.
    Advanced(Frame),
}

impl<G: Authoritative, A: Clone + PartialEq> Client<G, A> {
    /// When [`tick`](Self::tick) is next due. Ticks come a little faster or slower, so that inputs
    /// reach the server just in time.
    pub fn next_tick(&self) -> Time {
        self.clock.next_tick
    }

    /// Gives up the ticks that are overdue, as after the process was suspended. A client that is
    /// over a second behind does so by itself.
    pub fn skip_missed_ticks(&mut self, now: Time) {
        self.clock.skip_missed_ticks(now);
        self.listening_since = now;
    }

    /// Runs one tick, for which it may call `press`. `game` is only what [`Authoritative::predict`]
    /// is called on.
    ///
    /// # Errors
    /// If the press cannot be sent.
    pub fn tick(
        &mut self,
        now: Time,
        game: &G,
        press: impl FnOnce() -> G::Input,
    ) -> Result<Tick, Error> {
        if self.clock.begin_tick(now) {
            self.listening_since = now;
        }
        if let Stage::Calling(call) = self.stage {
            let is_clock_due = self.call(now, call);
            self.send_hellos(now);
            if is_clock_due {
                self.send_inputs(now);
            }
        }
        if self.stage != Stage::Playing {
            return Ok(Tick::Connecting);
        }
        let timeout = self.rules.disconnect_timeout;
        while !self.events.is_crowded()
            && let Some(bytes) = self.server.poll_message()
        {
            self.events.push(ClientEvent::Message { bytes });
        }
        if let Some(cause) = self.server.parting(now, self.listening_since, timeout) {
            self.stage = Stage::Over;
            self.events.push(ClientEvent::Dropped { cause });
            return Ok(Tick::Connecting);
        }
        let outcome = self.play(now, game, press);
        // Of several ticks in a row, the last one's datagram has the inputs of them all.
        if self.next_tick() > now {
            self.send_hellos(now);
            self.send_inputs(now);
            self.server.send_messages(now, &mut self.outbox);
            self.server.keep_alive(now, timeout, &mut self.outbox);
        }
        outcome
    }

    fn play(
        &mut self,
        now: Time,
        game: &G,
        press: impl FnOnce() -> G::Input,
    ) -> Result<Tick, Error> {
        let Some((header, service)) = self.mirror.header.zip(self.mirror.service) else {
            return Ok(Tick::Connecting);
        };
        self.clock.steer_view(now, service.interpolation_delay, header.tick);
        let moment = self.clock.moment(now);
        self.mirror.age(moment, parts(MAX_LAG, self.rules.tick_rate));
        self.stats.underruns += u64::from(moment > header.tick * PARTS);
        self.reconcile(now, game);

        let patience = Duration::from_secs(PATIENCE_SNAPSHOTS.into()) / service.snapshot_rate;
        let is_starved = now.since(self.snapshot_at) > patience.max(PATIENCE);
        let pace = (!is_starved).then(|| self.clock.steer(self.prediction.tick + 1, header.lead));
        let Some(Pace::Run(skipped)) = pace.filter(|_| self.reconciled_tick > 0) else {
            return Ok(Tick::Stalled);
        };
        // The server may have been suspended too, and what waited in the socket cannot show that.
        let is_a_leap = skipped as f64 > ticks(PATIENCE, self.rules.tick_rate);
        if is_a_leap && self.snapshot_at <= self.listening_since {
            return Ok(Tick::Stalled);
        }
        self.stats.clock_jumps += u64::from(skipped > 0 && self.has_pressed);
        if skipped > self.prediction.room() {
            self.prediction.skip(skipped);
        } else {
            // The server will have stood in for these in the same way.
            (1..=skipped).for_each(|missed| self.stand_in(game, missed));
        }
        self.has_pressed = true;

        let mut input = press();
        G::validate(&mut input);
        let bytes = encode::<G>(&input).inspect_err(|_| self.stand_in(game, 1));
        let bytes = bytes.map_err(|cause| Error::UnsendableInput { cause })?;
        let drawn = self.drawn().filter(|(at, _)| now.since(*at) <= MAX_SCENE_AGE);
        let view = (self.techniques.lag_compensation && G::is_aimed(&input))
            .then(|| drawn.map_or_else(|| self.mirror.view(moment), |(_, view)| Some(view)));
        let view = view.flatten().filter(|view| view.to <= self.prediction.tick);
        self.prediction.push(self.techniques.prediction.then_some(game), input, bytes, view);
        self.stats.unpredicted_ticks += u64::from(self.prediction.is_suspended());
        Ok(Tick::Advanced(Frame::new(self.prediction.tick)))
    }

    fn stand_in(&mut self, game: &G, missed: u64) {
        let mut input = stand_in::<G>(&self.prediction.last_input, missed, self.rules.tick_rate);
        G::validate(&mut input);
        let bytes = encode::<G>(&input).unwrap_or_default();
        self.prediction.push(self.techniques.prediction.then_some(game), input, bytes, None);
    }

    fn reconcile(&mut self, now: Time, game: &G) {
        let newest = self.mirror.critical.filter(|(tick, _)| *tick > self.reconciled_tick);
        let Some((tick, avatar)) = newest else { return };
        self.reconciled_tick = tick;
        let truth = (tick, avatar.and_then(|id| Some((id, self.mirror.get(id)?))));
        let schema = &self.schemas.entity;
        let Techniques { prediction, reconciliation, .. } = self.techniques;
        let was_suspended = self.prediction.is_suspended();
        if self.prediction.note_snapshot(tick) {
            self.events.push(ClientEvent::RoundTripTooLong);
        }
        let distance = match prediction && reconciliation && !self.prediction.is_suspended() {
            true => self.prediction.reconcile(game, schema, truth, (now, self.smoothing)),
            false => self.prediction.snap(schema, truth),
        };
        if prediction && !was_suspended && distance > self.tolerance {
            self.stats.corrections += 1;
            self.stats.last_correction = distance;
        }
    }

    /// Sends the inputs that could still be in time, so that a lost datagram costs nothing.
    fn send_inputs(&mut self, now: Time) {
        let copies = ticks(MAX_INPUT_BUFFER, self.rules.tick_rate).ceil() as usize + 2;
        let (clock_ms, acks) = (self.clock.stamp_ms(), self.mirror.acks);
        self.bits.clear();
        Header { clock_ms, acks, tick: self.prediction.tick }
            .write(self.prediction.newest_first().take(copies), &mut self.bits);
        if self.server.room(now, Purse::Play) >= Some(self.bits.len_bits().div_ceil(8)) {
            self.server.send_play(now, &self.bits, &mut self.outbox);
        }
    }
}
