//! What must hold of the processes that are alive.

use super::Match;
use super::member::Member;
use super::packet::Process;
use super::peer::{Peer, Role};
use crate::membership::Frames;
use crate::system::{AGREEMENT, NO_SPLIT, ONE_PROCESS, OWN_INPUTS};

type Playing<'a> = (&'a Peer, &'a Member);

fn members<'a>(peers: &[&'a Peer]) -> impl Iterator<Item = Playing<'a>> + Clone {
    peers.iter().filter_map(|&peer| Some((peer, peer.member()?)))
}

fn has_lost_contact(peers: &[&Peer]) -> bool {
    peers.iter().any(|it| it.tally.false_timeouts + it.tally.false_silences > 0)
}

/// Whether any member's view has put a process out.
fn is_expelled(peers: &[&Peer], peer: &Peer) -> bool {
    members(peers).any(|(_, it)| it.view().has_expelled(peer.seat(), peer.process.id()))
}

pub(super) fn violation(peers: &[&Peer]) -> Option<&'static str> {
    // Those that must agree: all, until a living process is timed out or expelled, and from then on
    // any two that have met in a match and have not given up on each other.
    let is_whole = |peer: &Peer| !has_lost_contact(peers) && !is_expelled(peers, peer);
    let keeps = |a: Playing, b: Playing| a.1.fellow(b.0.seat()) == Some(b.0.process);
    let hears = |a: Playing, b: Playing| a.1.membership.status(b.0.seat()).is_some();
    let pairs = members(peers).flat_map(|a| members(peers).map(move |b| (a, b)));
    let mut pairs = pairs.filter(|&(a, b)| {
        a.0.seat() != b.0.seat()
            && (is_whole(a.0) && is_whole(b.0)
                || keeps(a, b) && keeps(b, a) && (hears(a, b) || hears(b, a)))
    });
    let has_dropped_the_living = |(_, member): Playing| {
        peers.iter().any(|peer| {
            member.view().has_seated(peer.seat(), peer.process.id())
                && !peer.is_gone()
                && is_whole(peer)
                && peer.member().is_none_or(|it| !std::ptr::eq(it, member))
                && member.fellow(peer.seat()).is_none()
        })
    };
    if !members(peers).all(links_are_to_occupants)
        || pairs.clone().any(|(a, b)| differ_on_a_seat(a.1, b.1))
    {
        Some(ONE_PROCESS)
    } else if !members(peers).all(|it| inputs_are_the_occupants(it.1)) {
        Some(OWN_INPUTS)
    } else if !members(peers).all(|it| keeps_to_its_past(it.1))
        || !pairs.all(|(a, b)| agree(a.1, b.1))
    {
        Some(AGREEMENT)
    } else if members(peers).filter(|it| is_whole(it.0)).any(has_dropped_the_living) {
        Some(NO_SPLIT)
    } else {
        None
    }
}

fn links_are_to_occupants((peer, member): Playing) -> bool {
    member.view().has_seated(peer.seat(), peer.process.id())
        && member.membership.fellows().iter().all(|seat| peer.links[seat] == member.fellow(seat))
}

/// Whether two members have different processes in a seat, as of the same epoch.
fn differ_on_a_seat(a: &Member, b: &Member) -> bool {
    a.view().occupants.iter().zip(&b.view().occupants).any(|pair| match pair {
        (Some(a), Some(b)) => a.epoch == b.epoch && a.process != b.process,
        _ => false,
    })
}

/// A seat's records are its occupant's from its first frame on. None before that is, unless the
/// process had the seat before a cut: a late join request can seat a dropped process again.
fn inputs_are_the_occupants(member: &Member) -> bool {
    member.inputs.streams.iter().zip(&member.view().occupants).all(|(stream, occupant)| {
        (1..).zip(stream).all(|(frame, &record)| {
            occupant.is_some_and(|it| match record == Some(Process::of(it.process)) {
                true => frame >= it.first_frame || frame <= member.view().last_cut,
                false => {
                    frame < it.first_frame
                        || record.is_none() && !member.view().present.has(it.process.0[0].into())
                }
            })
        })
    })
}

/// No change reaches back into a confirmed frame, and each cut is where the member's inputs end.
fn keeps_to_its_past(member: &Member) -> bool {
    let (inputs, view) = (&member.inputs, member.view());
    let players = view.present.filter(|seat| Some(seat) != inputs.host);
    let is_as_played = |(index, played): (usize, &Vec<Option<Process>>)| {
        let fits_the_view = |seat: usize| {
            let (occupant, frame) = (view.occupant(seat), index as u64 + 1);
            frame < occupant.first_frame || played[seat].is_some() == (frame <= occupant.last_frame)
        };
        *played == inputs.frame(index) && players.iter().all(fits_the_view)
    };
    !member.has_missed_a_cut && inputs.played.iter().enumerate().all(is_as_played)
}

/// One's view is the other's or leads to it, and they have confirmed the same inputs.
fn agree(a: &Member, b: &Member) -> bool {
    a.membership.log().descends_from(b.view().id) != Some(false)
        && a.inputs.played.iter().zip(&b.inputs.played).all(|(a, b)| a == b)
}

/// Every living process that may have a seat is in a settled match, all of whose members are alive
/// and have its view. Unless a living process has been timed out, there is only one such match.
pub(super) fn has_recovered(config: &Match, peers: &[&Peer]) -> bool {
    let is_settled = |(peer, member): Playing| {
        let (view, report) = (member.view(), member.membership.report());
        let shares_it = |seat: usize| {
            view.has_seated(seat, peers[seat].process.id())
                && peers[seat].member().is_some_and(|it| it.view() == view)
        };
        let has_all_votes = |seat| {
            let voters = view.present.without(seat).iter().filter_map(|it| peers[it].member());
            member.membership.is_host()
                || voters.into_iter().all(|it| it.membership.report().votes.has(seat))
        };
        view.present.iter().all(shares_it)
            && (report.suspects.is_empty() && report.promise.is_none() && !peer.is_between_ticks)
            && (view.present & view.closed).is_empty()
            && !report.votes.iter().any(has_all_votes)
            && member.inputs.confirmed() >= member.last_frame(config)
            && (has_lost_contact(peers) || members(peers).all(|it| it.1.view() == view))
    };
    // With a founder gone for good, a match that all its members have left cannot be founded again.
    let is_over = members(peers).next().is_none() && peers.iter().any(|it| it.is_gone());
    let is_shut_out = |seat| members(peers).any(|it| it.1.view().closed.has(seat));
    peers.iter().all(|peer| match &peer.role {
        Role::Playing(member) => is_settled((peer, member)),
        Role::Starting(_) | Role::Following => is_over || is_shut_out(peer.seat()),
        Role::Expelled | Role::Dead => true,
    })
}
