//! A follower's frames, which need no guesses: a joiner's at full speed, a spectator's at its delay.

use lagstorm_core::{Frame, Input, Snapshot, Time};

use super::Session;
use super::play::MAX_STEPS;
use crate::{DropCause, Event, Tick};

/// A spectator's buffer may run this many frames under its delay before it pauses to refill, and
/// this many over before it speeds up.
const BUFFER_SLACK: u64 = 6;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn play_along(&mut self, now: Time) -> Tick {
        if !self.following.has_started {
            return Tick::Connecting;
        }
        let (current, known) = (self.timeline.current(), self.followed());
        let buffered = known - current;
        let steps =
            if self.is_spectator() { self.spectator_steps(buffered, now) } else { buffered };
        let steps = steps.min(MAX_STEPS);
        if self.is_spectator() {
            (current + 1..=current + steps).for_each(|frame| self.report_comings_and_goings(frame));
        }
        self.timeline.plan_tick(steps, known);
        match steps {
            0 if self.is_spectator() && current > 0 => Tick::Stalled,
            0 => Tick::Connecting,
            _ => Tick::Advanced,
        }
    }

    fn spectator_steps(&mut self, buffered: u64, now: Time) -> u64 {
        let delay = u64::from(self.settings.spectator_delay);
        let following = &mut self.following;
        if following.has_had_no_source_for(self.silences.timeout, now) {
            // The match is over, so there is nothing to stay behind.
            return buffered.min(1);
        }
        let floor = if following.is_buffering { delay } else { delay.saturating_sub(BUFFER_SLACK) };
        following.is_buffering = buffered <= floor;
        let excess = buffered.saturating_sub(delay + BUFFER_SLACK);
        if following.is_buffering { 0 } else { 1 + excess.div_ceil(4) }
    }

    fn report_comings_and_goings(&mut self, frame: u64) {
        for (seat, stream) in self.streams.iter().enumerate() {
            let Some(player) = self.timeline.players[stream.players.clone()].first() else {
                continue;
            };
            let (peer, present) = (self.layout.ids[seat], &mut self.following.present);
            if player.is_present_in(frame) && !present.has(seat) {
                *present = present.with(seat);
                self.events.push_back(Event::Joined { peer, first_frame: Frame::new(frame) });
            } else if !player.is_present_in(frame) && present.has(seat) {
                *present = present.without(seat);
                let (last_frame, cause) = (Frame::new(frame - 1), DropCause::Unknown);
                self.events.push_back(Event::Dropped { peer, last_frame, cause });
            }
        }
    }
}
