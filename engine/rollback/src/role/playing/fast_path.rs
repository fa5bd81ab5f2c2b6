//! While nothing is amiss, a member skips the steps that look for trouble.
//!
//! The fast path has no steps of its own, and skips only those that would do nothing. Any input but
//! a tick or a routine status ends it, and `check_invariants` holds it to its conditions.

use lagstorm_core::{Input, Snapshot, Time};

use super::Playing;
use crate::context::Context;

/// Until when the match is sure to stay routine if only routine statuses come. That is in the past
/// if it is not routine now.
#[inline(never)]
pub(super) fn lasts_until<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &Playing<I>,
    cx: &Context<I, S, A>,
) -> Time {
    #[cfg(test)]
    if !playing.has_fast_path {
        return Time::ZERO;
    }
    let Playing { membership, members, round, .. } = playing;
    let is_routine = cx.config.layout.host.is_none()
        && membership.is_settled()
        && (members.interrupted | members.news).is_empty()
        && round.status.is_routine()
        && round.status.view == membership.view().id
        && !playing.resync.needs_vote()
        && has_begun(playing, cx.local(), cx.simulation.timeline.current());
    if !is_routine {
        return Time::ZERO;
    }
    let heard_at = |seat| {
        let status = membership.current_status(seat).filter(|status| status.is_routine())?;
        let link = cx.peers.connections[seat].established().filter(|link| link.is_mutual())?;
        (members[seat].newcomer.is_none() && has_begun(playing, seat, status.frame))
            .then(|| members[seat].heard_at.min(link.last_heard_at()))
    };
    let oldest = membership.fellows().iter().map(heard_at).min().flatten();
    // No other silence is shorter than this one.
    oldest.map_or(Time::ZERO, |at| at + cx.config.silences.bridge)
}

/// Whether a member that is at `frame` has caught up with the first frame of its seat.
#[inline]
pub(super) fn has_begun<I>(playing: &Playing<I>, seat: usize, frame: u64) -> bool {
    frame + 1 >= playing.membership.view().occupant(seat).first_frame
}
