//! What happens to a peer besides packets. No clock is modelled, so a timer may run out at any step.

use super::member::Member;
use super::packet::Process;
use super::peer::{Peer, Role};
use super::{MAX_SEATS, Match};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    Tick,
    /// The process in this seat has gone, and has been silent for long enough.
    Timeout(usize),
    /// The same of a process that is alive.
    FalseTimeout(usize),
    /// A process that is alive has been silent for too long to hold up a joiner's admission.
    FalseSilence(usize),
    /// The goodbye of the process in this seat arrives.
    Goodbye(usize),
    /// A follower has found no match, and there is none.
    GiveUp,
    /// Several packets can arrive before the next tick.
    Pause,
    Restart,
    Crash,
    /// The game makes the call at this position in `Match::votes`.
    Vote(usize),
}

/// What has happened in a seat so far, to keep within the bounds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Tally {
    pub(super) false_timeouts: u8,
    pub(super) false_silences: u8,
    /// By this process.
    pub(super) give_ups: u8,
    /// One bit for each of `Match::votes`.
    votes: u8,
}

fn is_alive(process: Process, peers: &[&Peer]) -> bool {
    peers.iter().any(|peer| peer.process == process && !peer.is_gone())
}

/// The fellows that a peer is waiting to hear from, and whether each is alive.
fn awaited(peer: &Peer, peers: &[&Peer]) -> impl Iterator<Item = (usize, bool)> {
    peer.member().into_iter().flat_map(move |member| {
        (member.membership.neighbours() - member.timed_out)
            .iter()
            .map(|seat| (seat, member.fellow(seat).is_some_and(|it| is_alive(it, peers))))
    })
}

pub(super) fn timers(peers: &[&Peer]) -> Vec<(usize, Event)> {
    let mut events: Vec<_> = (0..peers.len()).map(|at| (at, Event::Tick)).collect();
    let has_match = peers.iter().any(|it| it.member().is_some());
    for (at, peer) in peers.iter().enumerate() {
        events.extend(awaited(peer, peers).filter(|it| !it.1).map(|it| (at, Event::Timeout(it.0))));
        if peer.role == Role::Following && !has_match {
            events.push((at, Event::GiveUp));
        }
    }
    events
}

pub(super) fn faults(config: &Match, peers: &[&Peer]) -> Vec<(usize, Event)> {
    let total = |count: fn(&Peer) -> u8| peers.iter().map(|it| count(it)).sum::<u8>();
    let mut events = Vec::new();
    if config.has_bursts && !peers.iter().any(|it| it.is_between_ticks) {
        events.extend(
            (0..peers.len()).filter(|&at| !peers[at].is_gone()).map(|at| (at, Event::Pause)),
        );
    }
    for &at in config.mortal.iter().filter(|&&at| peers[at].role != Role::Dead) {
        if total(|it| it.process.generation) < config.restarts {
            events.push((at, Event::Restart));
        }
        if total(|it| (it.role == Role::Dead).into()) < config.crashes {
            events.push((at, Event::Crash));
        }
    }
    for (at, peer) in peers.iter().enumerate() {
        for (seat, _) in awaited(peer, peers).filter(|it| it.1) {
            if total(|it| it.tally.false_timeouts) < config.false_timeouts {
                events.push((at, Event::FalseTimeout(seat)));
            }
            if total(|it| it.tally.false_silences) < config.false_silences
                && peer.member().is_some_and(Member::has_a_joiner_waiting)
            {
                events.push((at, Event::FalseSilence(seat)));
            }
        }
        let linked =
            peer.links.iter().flatten().filter(|it| config.has_goodbyes && !is_alive(**it, peers));
        events.extend(linked.map(|it| (at, Event::Goodbye(it.seat.into()))));
    }
    for (index, &(at, seat, wants_closed)) in config.votes.iter().enumerate() {
        let can_vote = peers[at].member().is_some_and(|it| {
            it.membership.remote_host().is_none() && it.view().closed.has(seat) != wants_closed
        });
        if can_vote && peers[at].tally.votes >> index & 1 == 0 {
            events.push((at, Event::Vote(index)));
        }
    }
    events
}

pub(super) fn handle(config: &Match, peer: &mut Peer, event: Event) {
    match (event, &mut peer.role) {
        (Event::Timeout(seat) | Event::FalseTimeout(seat), Role::Playing(member)) => {
            // The host's silence first makes its players seek each other.
            if member.membership.remote_host() == Some(seat) && !member.is_seeking {
                member.is_seeking = true;
            } else {
                member.timed_out = member.timed_out.with(seat);
                peer.tally.false_timeouts += u8::from(event == Event::FalseTimeout(seat));
            }
        }
        (Event::FalseSilence(seat), Role::Playing(member)) => {
            member.silent = member.silent.with(seat);
            peer.tally.false_silences += 1;
        }
        (Event::Vote(index), Role::Playing(member)) => {
            let (_, seat, wants_closed) = config.votes[index];
            member.membership.vote(seat, wants_closed);
            peer.tally.votes |= 1 << index;
        }
        (Event::Goodbye(seat), _) => peer.close_link(seat),
        (Event::Pause, _) => peer.is_between_ticks = true,
        (Event::GiveUp, _) => {
            peer.tally.give_ups += 1;
            peer.found(config);
        }
        (Event::Restart, _) => {
            let process = Process { generation: peer.process.generation + 1, ..peer.process };
            *peer = Peer::new(config, process, Tally { give_ups: 0, ..peer.tally });
        }
        (Event::Crash, _) => (peer.role, peer.links) = (Role::Dead, [None; MAX_SEATS]),
        _ => {}
    }
}
