//! A member's frames: presses, the prediction window, and keeping pace with the others.

use lagstorm_core::{Input, PlayerId, Snapshot, Time};

use super::Session;
use crate::pacing::automatic_delay;
use crate::{Error, Event, Tick};

/// A peer that is catching up simulates at most this many frames on a tick.
pub(super) const MAX_STEPS: u64 = 8;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn play(
        &mut self,
        now: Time,
        press: impl FnMut(PlayerId) -> I,
    ) -> Result<Tick, Error> {
        self.fill_absences();
        self.pad_presses();
        let heard = self.neighbours().iter().map(|seat| &self.remotes[seat].contact);
        let heard = heard.filter(|contact| {
            // A lead means something only over a link that works both ways.
            contact.direct_silence(now) < self.silences.stale
                && contact.status.held_of(self.layout.local).is_none()
        });
        self.schedule.nudge(heard.map(|contact| &contact.lead));
        self.advance(press)
    }

    /// Takes the local presses, and plans the tick's frames.
    pub(super) fn advance(&mut self, press: impl FnMut(PlayerId) -> I) -> Result<Tick, Error> {
        let known = self.known();
        let (next, room) = (self.timeline.current() + 1, self.timeline.room(known));
        if next < self.first_frame() {
            let steps = room.min(self.steps_to_first_frame());
            self.timeline.plan_tick(steps, known);
            return Ok(if steps > 0 { Tick::Advanced } else { Tick::Connecting });
        }
        self.take_presses(next, room > 0, press)?;
        self.timeline.plan_tick(room.min(1), known);
        self.update_input_delay();
        self.stalled_ticks += u64::from(room == 0);
        Ok(if room > 0 { Tick::Advanced } else { Tick::Stalled })
    }

    fn first_frame(&self) -> u64 {
        self.view.roll.tenures[self.layout.local].first_frame
    }

    pub(super) fn fill_absences(&mut self) {
        for stream in self.streams.iter_mut().filter(|stream| stream.lacks_absences()) {
            let (confirmed, room) = (self.timeline.confirmed(), self.timeline.input_limit());
            stream.fill(confirmed, room, &mut self.timeline.players);
        }
    }

    /// Makes the local players' first frames neutral, which is all that they need wait for.
    pub(super) fn pad_presses(&mut self) {
        let first = self.first_frame();
        let last = first - 1 + u64::from(self.settings.input_delay);
        let own = &mut self.streams[self.layout.local];
        if own.held() + 1 == first && !own.players.is_empty() && last <= self.timeline.input_limit()
        {
            self.presses.pad(last, own, &mut self.timeline.players);
        }
    }

    /// The newest frame that no news can change.
    fn known(&self) -> u64 {
        let others = self.present_remotes();
        let unbarred = self.agreement.promise().map_or(u64::MAX, |promise| promise.bar - 1);
        others.iter().map(|seat| self.held_of(seat)).fold(unbarred, u64::min)
    }

    /// A joiner speeds up to the frame that the others have reached by now, and no further.
    #[cold]
    fn steps_to_first_frame(&self) -> u64 {
        let frame_now = |seat: usize| {
            let status = &self.remotes[seat].contact.status;
            status.digest.map(|_| status.frame + self.settings.frames_in(self.round_trip(seat) / 2))
        };
        let current = self.timeline.current();
        let target = self.neighbours().iter().filter_map(frame_now).max().unwrap_or(current);
        // They may be waiting for this peer, or its guess of their frame may be stale.
        let steps = target.saturating_sub(current).clamp(1, MAX_STEPS);
        steps.min(self.first_frame() - 1 - current)
    }

    fn take_presses(
        &mut self,
        frame: u64,
        advances: bool,
        press: impl FnMut(PlayerId) -> I,
    ) -> Result<(), Error> {
        let own = &mut self.streams[self.layout.local];
        // With no window and no delay, each peer would wait for the other's press for ever.
        let is_awaited = self.settings.max_prediction == 0 && own.held() < frame;
        if own.players.is_empty()
            || self.presses.pressed_for() >= frame
            || !(advances || is_awaited)
        {
            return Ok(());
        }
        self.presses.take((frame, self.input_delay), press, own, &mut self.timeline.players)
    }

    /// Twice a second, fits the delay to the slowest path that inputs take.
    fn update_input_delay(&mut self) {
        let is_due = || self.ticks.is_multiple_of(self.settings.tick_rate.div_ceil(2).into());
        if !self.settings.is_delay_automatic || self.is_host() || !is_due() {
            return;
        }
        let hops = if self.layout.host.is_some() { 2 } else { 1 };
        let links = self.neighbours().iter().filter_map(|seat| self.remotes[seat].door.link());
        let paths =
            links.map(|link| link.stats()).filter_map(|link| Some(link.rtt? / 2 + link.jitter));
        let Some(slowest) = paths.max() else { return };
        let path_frames = self.settings.frames_in(slowest * hops).min(u16::MAX.into()) as u32;
        let frames = automatic_delay(self.input_delay, path_frames, self.settings.max_prediction);
        if frames != self.input_delay {
            self.input_delay = frames;
            self.events.push_back(Event::InputDelayChanged { frames });
        }
    }
}
