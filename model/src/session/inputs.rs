//! A member's frames. An input is only the name of the process that pressed it.

use super::packet::Process;
use crate::membership::{Frames, Motion};
use crate::seats::Seats;

/// A seat's records from frame 1 on. `None` is an absence.
pub(super) type Stream = Vec<Option<Process>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Inputs {
    /// By seat.
    pub(super) streams: Vec<Stream>,
    /// The seats that are empty from their newest record on.
    pub(super) empty: Seats,
    pub(super) host: Option<usize>,
    /// By a remote host, or by this member if it is the host.
    pub(super) committed: u64,
    /// Each confirmed frame's records, by seat, as they were when it was confirmed.
    pub(super) played: Vec<Vec<Option<Process>>>,
}

impl Inputs {
    pub(super) fn frame(&self, index: usize) -> Vec<Option<Process>> {
        self.streams.iter().map(|stream| stream.get(index).copied().flatten()).collect()
    }

    /// Has a seat empty until `first_frame`.
    pub(super) fn seat(&mut self, seat: usize, first_frame: u64) {
        self.empty = self.empty.without(seat);
        if Some(seat) != self.host {
            let stream = &mut self.streams[seat];
            stream.resize(stream.len().max(first_frame as usize - 1), None);
        }
    }

    /// Takes the new records up to `last_frame`. Like the engine's streams, it stops at an absence.
    pub(super) fn take(&mut self, seat: usize, records: &Stream, last_frame: u64) {
        if !self.empty.has(seat) {
            let stream = &mut self.streams[seat];
            let new = records.iter().take(last_frame as usize).skip(stream.len());
            stream.extend(new.take_while(|it| it.is_some()));
        }
    }

    pub(super) fn confirm(&mut self, frame: u64) {
        while self.confirmed() < frame {
            self.played.push(self.frame(self.played.len()));
        }
    }
}

impl Frames for Inputs {
    fn held(&self, seat: usize) -> u64 {
        match seat {
            _ if Some(seat) == self.host => self.committed,
            _ if self.empty.has(seat) => u64::MAX,
            _ => self.streams[seat].len() as u64,
        }
    }

    fn confirmed(&self) -> u64 {
        self.played.len() as u64
    }

    /// No notice at all, which leaves the least room for error.
    fn barrier(&self, _: Motion) -> u64 {
        self.confirmed().max(self.committed) + 1
    }
}
