//! When the match starts, and who is still in it.
//!
//! Each peer drops a silent one at the newest frame that it holds of it. Two peers that end a
//! third's inputs at different frames are no longer playing one match, so they drop each other.

use lagstorm_core::{Frame, Input, Snapshot, Time};

use super::Session;
use crate::input::InputQueue;
use crate::link::Link;
use crate::status::Cut;
use crate::{DropCause, Event};

#[derive(Clone, Copy)]
pub(super) enum Phase {
    Connecting,
    /// Connected to every peer, and waiting to hear that they all are too.
    Ready {
        since: Time,
    },
    Playing {
        since: Time,
    },
}

impl<I: Input, S: Snapshot, A: PartialEq> Session<I, S, A> {
    pub(super) fn update_membership(&mut self, now: Time) {
        if matches!(self.phase, Phase::Connecting)
            && self.links.iter().all(|link| link.connection.is_established())
        {
            self.phase = Phase::Ready { since: now };
            self.outgoing.status.is_ready = true;
        }
        if let Phase::Ready { since } = self.phase
            && self.should_start(now, since)
        {
            self.phase = Phase::Playing { since: now };
            self.timeline.plan_start();
            self.events.push_back(Event::Started);
        }
        if let Phase::Playing { since } = self.phase {
            // One drop can split us from a peer that was looked at before it.
            while let Some((index, cause)) = self.next_drop(now, since) {
                self.drop_peer(index, cause, now);
            }
        }
    }

    /// The last peer to be ready waits for its news to reach the others, so that all start together.
    fn should_start(&self, now: Time, ready_since: Time) -> bool {
        let has_started = |link: &Link<I, A>| link.status.digest.is_some() || link.has_dropped_us;
        let knows_we_are_all_ready = |link: &Link<I, A>| {
            let one_way = link.connection.stats().rtt.unwrap_or_default() / 2;
            link.status.is_ready && now.since(ready_since) >= one_way
        };
        self.links.iter().any(has_started) || self.links.iter().all(knows_we_are_all_ready)
    }

    fn next_drop(&self, now: Time, started: Time) -> Option<(usize, DropCause)> {
        let mut in_match = self.links.iter().enumerate().filter(|(_, link)| link.is_in_match());
        in_match.find_map(|(index, link)| {
            let silence = now.since(link.connection.last_heard_at().max(started));
            if link.has_dropped_us {
                Some((index, DropCause::DroppedUs))
            } else if silence >= self.settings.disconnect_timeout {
                Some((index, DropCause::TimedOut))
            } else {
                self.has_split_from(link).then_some((index, DropCause::Split))
            }
        })
    }

    pub(super) fn has_split_from(&self, link: &Link<I, A>) -> bool {
        let (ours, theirs) = (&self.outgoing.status, &link.status);
        let we_passed = |cut: &Cut| match ours.cut_of(cut.peer) {
            Some(last_frame) => last_frame != cut.last_frame,
            None => (self.link_index(cut.peer))
                .is_some_and(|index| self.links[index].inbox.held() > cut.last_frame),
        };
        let they_passed = |cut: &Cut| {
            theirs.cut_of(cut.peer).is_none()
                && theirs.digest.is_some_and(|digest| digest.frame > cut.last_frame)
        };
        theirs.cuts.iter().any(we_passed) || ours.cuts.iter().any(they_passed)
    }

    fn drop_peer(&mut self, index: usize, cause: DropCause, now: Time) {
        self.stop_watching(index, now, "was dropped before it sent its state");
        let link = &mut self.links[index];
        link.drop_peer();
        self.timeline.players[link.players.clone()].iter_mut().for_each(InputQueue::cut);
        let (peer, last_frame) = (link.peer, link.inbox.held());
        self.outgoing.status.cuts.push(Cut { peer: peer.index(), last_frame });
        self.events.push_back(Event::Dropped { peer, last_frame: Frame::new(last_frame), cause });
    }
}
