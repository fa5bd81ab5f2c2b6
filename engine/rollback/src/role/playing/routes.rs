//! The way that reliable messages take between members. Those in between cannot read or alter them.

use lagstorm_core::bits::Malformed;
use lagstorm_core::{Input, Snapshot, Time};

use super::Playing;
use crate::context::Context;
use crate::seats::Seats;
use crate::wire::{self, Status};

/// A route is taken to be this many times as long as its first hop.
const ASSUMED_HOPS: u32 = 3;

/// The seats of a routed fragment's sender and receiver, and how many more may pass it on.
type Route = [u8; 3];

pub(super) fn send_fragments<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &Playing<I>,
    cx: &mut Context<I, S, A>,
    to: usize,
    now: Time,
) {
    let Some(next) = next_hop(playing, cx, to) else { return };
    if next == to {
        return cx.peers.send_fragments(to, wire::MEMBER_FRAGMENT_CHANNEL, now);
    }
    let route: Route = [cx.local(), to, cx.config.layout.seats].map(|it| it as u8);
    let resend_after =
        cx.peers.link(next).map(|link| link.resend_after() * ASSUMED_HOPS).unwrap_or_default();
    while let room = cx.peers.room_for_fragment(next, now).saturating_sub(route.len())
        && let Some(sealed) =
            cx.peers.link_mut(to).and_then(|link| link.poll_routed(now, resend_after, room))
    {
        cx.peers.send_routed(next, now, [&route, &sealed]);
    }
}

pub(super) fn handle<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &Playing<I>,
    cx: &mut Context<I, S, A>,
    payload: &[u8],
    now: Time,
) -> Result<(), Malformed> {
    let (&[from, to, hops_left], sealed) = payload.split_first_chunk().ok_or(Malformed)?;
    let fellows = playing.membership.fellows();
    if usize::from(to) == cx.local() && fellows.has(from.into()) {
        // One that does not open was between earlier processes, or is forged. Neither is its carrier's doing.
        let _ = cx.peers.link_mut(from.into()).map(|link| link.handle_routed(sealed));
    } else if let Some(hops_left) = hops_left.checked_sub(1).filter(|_| fellows.has(to.into()))
        && let Some(next) = next_hop(playing, cx, to.into())
        && cx.peers.room_for_fragment(next, now) >= payload.len()
    {
        cx.peers.send_routed(next, now, [&[from, to, hops_left], sealed]);
    }
    Ok(())
}

/// The first step on a shortest way to a fellow, going by whom each last said that it hears.
fn next_hop<I, S, A: Clone + PartialEq>(
    playing: &Playing<I>,
    cx: &Context<I, S, A>,
    to: usize,
) -> Option<usize> {
    let Playing { membership, members, .. } = playing;
    if let Some(only) = membership.remote_host().or(membership.is_host().then_some(to)) {
        return Some(only).filter(|&seat| cx.peers.is_linked(seat));
    }
    let unheard_by = |seat: usize| membership.status(seat).map_or(Seats::NONE, Status::requested);
    let hears_us = |seat| cx.peers.is_linked(seat) && !unheard_by(seat).has(cx.local());
    let alive = membership.fellows() - members.interrupted;
    let (mut reached, mut frontier) = (Seats::only(to), Seats::only(to));
    while !frontier.is_empty() {
        if let Some(next) = frontier.iter().find(|&seat| hears_us(seat)) {
            return Some(next);
        }
        let heard = frontier.iter().fold(Seats::NONE, |all, seat| all | (alive - unheard_by(seat)));
        frontier = heard - reached;
        reached = reached | frontier;
    }
    cx.peers.is_linked(to).then_some(to)
}
