//! Whom a peer that is in no match calls.

use std::time::Duration;

use lagstorm_core::Time;

use crate::context::Context;
use crate::seats::Seats;

/// Calls each seat that has not been heard lately, with at most `wait` between calls.
///
/// A host's players call only the host at first. If it has not been heard since `since`, for a
/// while, it may be gone and they may be playing on without it.
pub(super) fn dial<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    since: Time,
    now: Time,
    wait: Duration,
) {
    let (layout, stale) = (&cx.config.layout, cx.config.silences.stale);
    let is_expected = |&host: &usize| now.since(since).min(cx.peers.silence(host, now)) < stale;
    let host =
        layout.host.filter(|&host| host != layout.local && !cx.is_spectator()).filter(is_expected);
    for seat in host.map_or(layout.remote_seats, Seats::only).iter() {
        cx.peers.dial_if_in_doubt(seat, now, stale, wait);
    }
}
