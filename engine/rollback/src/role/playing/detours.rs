//! A link can deliver so late that it is as good as broken. It is then bridged like a broken one.

use std::time::Duration;

use lagstorm_core::Time;

use crate::context::Context;
use crate::seats::Seats;

const SURVEY_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Detours {
    /// The fellows whose inputs may come sooner by way of another.
    pub(super) seats: Seats,
    next_survey: Time,
}

impl Detours {
    /// Says whether there is any detour.
    #[inline]
    pub(super) fn update<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &Context<I, S, A>,
        fellows: Seats,
        now: Time,
    ) -> bool {
        if now >= self.next_survey {
            (self.seats, self.next_survey) = (survey(cx, fellows, now), now + SURVEY_INTERVAL);
        }
        !self.seats.is_empty()
    }
}

#[cold]
fn survey<I, S, A: Clone + PartialEq>(cx: &Context<I, S, A>, fellows: Seats, now: Time) -> Seats {
    let (peers, stale) = (&cx.peers, cx.config.silences.stale);
    let heard = fellows.filter(|seat| peers.is_linked(seat) && peers.silence(seat, now) < stale);
    let quickest = heard.iter().map(|seat| peers.round_trip(seat)).min().unwrap_or_default();
    heard.filter(|seat| peers.round_trip(seat) >= quickest.max(stale) * 2)
}
