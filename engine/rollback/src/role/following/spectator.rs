//! How fast a spectator plays, and whom it sees come and go.

use lagstorm_core::{Frame, Input, Snapshot};

use crate::context::Context;
use crate::seats::Seats;
use crate::simulation::MAX_STEPS;
use crate::{DropCause, Event};

/// The buffer may run this many frames under the delay before it pauses to refill, and this many
/// over before it speeds up.
const BUFFER_SLACK: u64 = 6;

#[derive(Default)]
pub(super) struct Spectator {
    is_buffering: bool,
    /// Who is in the frame that it has reached.
    pub(super) present: Seats,
}

impl Spectator {
    pub(super) fn starting_with(present: Seats) -> Self {
        Self { is_buffering: true, present }
    }

    /// Gives how many of the buffered frames this tick plays. Once the match `is_over` there is
    /// nothing to stay behind.
    pub(super) fn play<I: Input, S: Snapshot, A>(
        &mut self,
        cx: &mut Context<I, S, A>,
        buffered: u64,
        is_over: bool,
    ) -> u64 {
        let delay = cx.config.settings.spectator_delay.into();
        let steps = if is_over { buffered.min(1) } else { self.steps(buffered, delay) };
        let current = cx.simulation.timeline.current();
        (current + 1..=current + steps).for_each(|frame| self.report_comings_and_goings(cx, frame));
        steps
    }

    fn steps(&mut self, buffered: u64, delay: u64) -> u64 {
        let floor = if self.is_buffering { delay } else { delay.saturating_sub(BUFFER_SLACK) };
        self.is_buffering = buffered <= floor;
        let excess = buffered.saturating_sub(delay + BUFFER_SLACK);
        if self.is_buffering { 0 } else { (1 + excess.div_ceil(4)).min(MAX_STEPS) }
    }

    fn report_comings_and_goings<I: Input, S, A>(&mut self, cx: &mut Context<I, S, A>, frame: u64) {
        for (seat, stream) in cx.simulation.streams.iter().enumerate() {
            let Some(player) = cx.simulation.timeline.players[stream.players.clone()].first()
            else {
                continue;
            };
            let peer = cx.config.layout.ids[seat];
            if player.real_input(frame).is_some() && !self.present.has(seat) {
                self.present = self.present.with(seat);
                cx.events.push_back(Event::Joined { peer, first_frame: Frame::new(frame) });
            } else if player.real_input(frame).is_none() && self.present.has(seat) {
                self.present = self.present.without(seat);
                let (last_frame, cause) = (Frame::new(frame - 1), DropCause::Unknown);
                cx.events.push_back(Event::Dropped { peer, last_frame, cause });
            }
        }
    }
}
