//! Works out sequence numbers for protocols that number their messages but not their datagrams.
//!
//! A lost datagram shows in one of two ways: as a gap in its sender's message numbers, or as a
//! missing ack for the other end's data. A sender that waits for an ack before it sends more leaves
//! no gaps, so only its acks tell. Just the datagrams whose loss would have shown get a number.

mod lanes;
mod stamps;

use std::collections::VecDeque;

pub(super) use lanes::Numbered;
use lanes::{Lane, Lanes};
use stamps::Stamps;
use xxhash_rust::xxh3::xxh3_64;

use super::end_of;
use crate::message::Numbers;
use crate::{Counter, Datagram, Message};

/// The network's copies come close behind the original, and late datagrams soon after their place.
const RECENT: usize = 8;
/// A way of seeing loss is relied on for this many datagrams after it was last of use.
const RELIED_ON: u64 = 32;

/// What one datagram has in it.
#[derive(Clone, Default)]
pub(super) struct Contents {
    pub(super) messages: Vec<Numbered>,
    /// The other end's timestamps that its acks return.
    pub(super) echoes: Vec<Counter>,
    /// The first message that its sender lacks, if the protocol has cumulative acks.
    pub(super) lacks: Option<Counter>,
    /// Some of it is compressed, or was cut off by the snap length.
    pub(super) is_partial: bool,
}

impl Contents {
    pub(super) fn clear(&mut self) {
        self.messages.clear();
        self.echoes.clear();
        (self.lacks, self.is_partial) = (None, false);
    }
}

/// What one way of seeing loss makes of a datagram.
#[derive(Clone, Copy, Default)]
struct Evidence {
    is_new: bool,
    /// A later datagram has overtaken it.
    is_late: bool,
    /// The datagrams that were lost just before it.
    missing: u64,
}

#[derive(Clone, Default)]
struct End {
    lanes: Lanes,
    stamps: Stamps,
    acks: Lane,
    datagrams: u64,
    /// Until which of its datagrams its gaps, and failing those its acks, are relied on.
    gaps_until: u64,
    acks_until: u64,
    next: u64,
    /// How many numbers were skipped, and the last few that a late datagram may yet take.
    missing: u64,
    holes: VecDeque<u64>,
    /// Its acks that were lost beyond the place of capture, and are yet to be counted.
    lost_acks: u64,
    /// The hashes of its last few datagrams, each with the number that it got.
    recent: VecDeque<(u64, Option<Counter>)>,
    shows_loss: bool,
}

/// Both ends of one connection.
#[derive(Clone, Default)]
pub(super) struct Numbering {
    ends: [End; 2],
    /// A message that was not seen may have been in the part of a datagram that cannot be read.
    is_partial: bool,
}

impl Numbering {
    /// Sets the `sequence` of a message that has its `timestamp`, if any.
    pub(super) fn number(
        &mut self,
        datagram: &Datagram,
        contents: &Contents,
        message: &mut Message,
    ) {
        self.is_partial |= contents.is_partial;
        let [a, b] = &mut self.ends;
        let (end, other) = if end_of(datagram) == 0 { (a, b) } else { (b, a) };
        let hash = xxh3_64(datagram.payload);
        let original = end.recent.iter().find(|(known, _)| *known == hash).map(|it| it.1);
        let sequence = original.unwrap_or_else(|| {
            let sequence = end.take(other, datagram.at.unwrap_or(0), contents, message);
            end.recent.truncate(RECENT - 1);
            end.recent.push_front((hash, sequence));
            sequence
        });
        message.sequence = sequence.filter(|_| !self.is_partial);
        let shows_loss = end.shows_loss && !self.is_partial;
        message.extras.numbers = if shows_loss { Numbers::Inferred } else { Numbers::Blind };
        message.extras.is_captured_at_sender = end.stamps.are_lost_after_capture();
    }
}

impl End {
    fn take(
        &mut self,
        other: &mut Self,
        at: i64,
        contents: &Contents,
        message: &mut Message,
    ) -> Option<Counter> {
        self.datagrams += 1;
        let (mut gaps, follows_on) = self.lanes.take(&contents.messages, self.missing);
        let echoes = other.stamps.take_acks(at, contents);
        let acks = Evidence {
            is_new: echoes.answered > 0,
            is_late: echoes.is_late,
            missing: self.acks.missing(echoes.answered, echoes.skipped, self.missing),
        };
        message.extras.follows_on = follows_on || acks.is_new;

        let step = message.timestamp.and_then(|clock| self.stamps.step_to(clock));
        gaps.is_late |= step.is_some_and(|step| step < 0);
        let is_resend = !gaps.is_new && !contents.messages.is_empty();
        let is_one_way_stop_and_wait = other.stamps.is_empty() && !self.shows_loss;
        if is_resend && is_one_way_stop_and_wait && self.stamps.has_missed_its_ack(step) {
            other.lost_acks += 1;
        }
        message.timestamp.into_iter().for_each(|clock| self.stamps.add(clock, at, contents));

        // A gap is seen only if the next message comes before the lost one is sent again.
        let round_trip = self.stamps.leg + other.stamps.leg;
        let is_pipelined = step.is_some_and(|step| step > 0 && 9 * step < 4 * round_trip)
            || contents.messages.iter().any(|it| !it.is_reliable);
        if gaps.is_new && is_pipelined {
            self.gaps_until = self.datagrams + RELIED_ON;
        }
        if acks.is_new {
            self.acks_until = self.datagrams + RELIED_ON;
        }
        let [by_gaps, by_acks] = [self.gaps_until, self.acks_until].map(|it| self.datagrams < it);
        let evidence = if by_acks && !by_gaps { acks } else { gaps };
        self.shows_loss |= by_gaps || by_acks || evidence.missing > 0;
        let number = self.place(evidence);
        self.lanes.note_missing(&contents.messages, self.missing);
        if acks.is_new {
            self.acks.missing_before = self.missing;
        }
        number.map(|number| Counter::new(number, 32))
    }

    fn place(&mut self, evidence: Evidence) -> Option<u64> {
        if !evidence.is_new {
            return self.holes.pop_front_if(|_| evidence.is_late);
        }
        let missing = evidence.missing + std::mem::take(&mut self.lost_acks);
        let number = self.next + missing;
        (self.next..number).take(RECENT).for_each(|hole| self.holes.push_front(hole));
        self.holes.truncate(RECENT);
        (self.next, self.missing) = (number + 1, self.missing + missing);
        Some(number)
    }
}
