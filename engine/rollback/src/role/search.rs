//! Whom a peer that is in no match calls.

use std::time::Duration;

use lagstorm_core::Time;

use crate::context::Context;
use crate::seats::Seats;

/// Calls each seat that has not been heard lately, with at most `wait` between calls.
///
/// A host's players call only the host at first. Once it has kept them waiting for a while, as
/// `waited` says of its seat, the others may be playing on without it.
pub(super) fn dial<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    waited: impl Fn(&Context<I, S, A>, usize) -> Duration,
    now: Time,
    wait: Duration,
) {
    let (layout, stale) = (&cx.config.layout, cx.config.silences.stale);
    let is_expected =
        |&host: &usize| host != layout.local && !cx.is_spectator() && waited(cx, host) < stale;
    for seat in layout.host.filter(is_expected).map_or(layout.remote_seats, Seats::only).iter() {
        cx.peers.dial_if_in_doubt(seat, now, stale, wait);
    }
}
