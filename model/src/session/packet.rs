//! All that one peer sends to another on a tick. The receiver's role reads the parts that are for it.

use std::fmt;

use lagstorm_core::connection::ProcessId;

use super::Match;
use super::inputs::Stream;
use crate::membership::{Change, Proposal, View, ViewId};
use crate::seats::Seats;
use crate::wire::Status;

/// A seat's processes are numbered in the order that they live. The machines see only the id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Process {
    pub(super) seat: u8,
    pub(super) generation: u8,
}

impl Process {
    pub(super) fn id(self) -> ProcessId {
        let mut id = [0; 32];
        (id[0], id[1]) = (self.seat, self.generation);
        ProcessId(id)
    }

    pub(super) fn of(id: ProcessId) -> Self {
        Self { seat: id.0[0], generation: id.0[1] }
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(b'A' + self.seat), self.generation)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Packet {
    pub(super) from: Process,
    /// The only process that can read the body. With none, this stands for a whole handshake.
    pub(super) to: Option<Process>,
    pub(super) body: Body,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Body {
    /// The sender's own, and any that it passes on. Each with its `Founder::lessons`.
    pub(super) proposals: Vec<(Proposal, u8)>,
    pub(super) wants_seat: bool,
    pub(super) answer: Option<Answer>,
    /// A view that seats the receiver, and the inputs up to its last cut.
    pub(super) admission: Option<(View, Vec<Stream>)>,
    pub(super) eviction: Option<Eviction>,
    pub(super) status: Option<Status>,
    pub(super) change: Option<(ViewId, Change)>,
    /// By their owners' seats.
    pub(super) inputs: Vec<(usize, Stream)>,
    pub(super) passed_on: Vec<(usize, Status)>,
}

/// What a member says to a process that is not playing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Answer {
    /// An offer to a founder of the match with this origin.
    Start(u32),
    /// Any other offer, or word that the seat is closed.
    Follow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Eviction {
    pub(super) epoch: u32,
    pub(super) side: Seats,
    pub(super) is_expelled: bool,
}

impl Packet {
    /// The same, with no lagging seat's inputs after `frame`.
    pub(super) fn through(&self, config: &Match, frame: u64) -> Self {
        let mut packet = self.clone();
        let lagging = packet.body.inputs.iter_mut().filter(|it| config.lagging.contains(&it.0));
        lagging.for_each(|(_, stream)| stream.truncate(frame as usize));
        packet
    }
}

impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let body = &self.body;
        let parts = [
            self.to.is_none().then(|| "handshake".to_owned()),
            (!body.proposals.is_empty()).then(|| "proposal".to_owned()),
            body.wants_seat.then(|| "join request".to_owned()),
            body.answer.map(|_| "answer".to_owned()),
            body.admission.as_ref().map(|it| format!("admission to view {}", it.0.id.epoch)),
            body.eviction.map(|it| format!("eviction in view {}", it.epoch)),
            body.status.as_ref().map(|it| format!("status of view {}", it.view.epoch)),
            body.change.as_ref().map(|it| format!("change to view {}", it.0.epoch)),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        write!(f, "From {:?} ({})", self.from, parts.join(", "))
    }
}
