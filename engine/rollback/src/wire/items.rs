//! What a peer passes on for others: their inputs, their statuses, and decided changes.

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::MAX_PAYLOAD_BYTES;
use lagstorm_core::{Input, canonical};

use super::{MAX_FRAME, Reader, RelayRequest, Status, Writer};
use crate::input::Stream;
use crate::membership::{Change, ViewId};
use crate::seats::Seats;

/// Leaves room for the mark that ends the items.
pub(crate) const MAX_BITS: usize = MAX_PAYLOAD_BYTES * 8 - 2;

/// The most that a section's frame count takes.
const COUNT_BITS: usize = 17;

/// A datagram that has no more than this has only its head.
const HEAD_BITS: usize = 256;

/// So that one long backlog cannot keep every other seat waiting.
const MAX_SECTION_FRAMES: u64 = 512;

const END: u64 = 0;
const SECTION: u64 = 1;
const STATUS: u64 = 2;
const CHANGE: u64 = 3;

pub(crate) enum Item {
    /// The seat's stream reads the rest.
    Section {
        seat: usize,
        after: u64,
    },
    Status {
        seat: usize,
        status: Status,
    },
    Change(ViewId, Change),
}

impl Item {
    pub(crate) fn read(at: &mut Reader) -> Result<Option<Self>, Malformed> {
        Ok(Some(match at.bits.read(2)? {
            END => return Ok(None),
            SECTION => Self::Section { seat: at.seat()?, after: at.frame()? },
            STATUS => {
                let (seat, view) = (at.seat()?, at.view()?);
                Self::Status { seat, status: Status { view, ..Status::read(at, &mut Vec::new())? } }
            }
            _ => {
                let bytes: Result<Vec<u8>, _> = (0..at.below(MAX_PAYLOAD_BYTES)?)
                    .map(|_| at.bits.read(8).map(|byte| byte as u8))
                    .collect();
                let (before, change) = canonical::decode(&bytes?).map_err(|_| Malformed)?;
                let fits =
                    |seat: u8, frame| usize::from(seat) < at.format.seats && frame <= MAX_FRAME;
                let is_sound = match &change {
                    Change::Drop(cuts) => cuts.iter().all(|cut| fits(cut.seat, cut.last_frame)),
                    Change::Carry(motion, frame) => {
                        motion.seats().iter().all(|seat| fits(seat as u8, 0))
                            && motion.candidate.is_none_or(|it| fits(it.seat, 0))
                            && (1..=MAX_FRAME).contains(frame)
                    }
                };
                is_sound.then_some(Self::Change(before, change)).ok_or(Malformed)?
            }
        }))
    }
}

/// What one tick has left to send to one peer.
#[derive(Default)]
pub(crate) struct RelayQueue {
    pub(crate) change: Option<(ViewId, Change)>,
    pub(crate) statuses: Seats,
    /// Each with the last frame to send.
    sections: Vec<(RelayRequest, u64)>,
}

impl RelayQueue {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.change.is_none() && self.statuses.is_empty() && self.sections.is_empty()
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        (self.change, self.statuses) = (None, Seats::NONE);
        self.sections.clear();
    }

    /// Adds what there is to give for `requests`, up to frame `through`. A different one goes first
    /// on each `turn`.
    pub(crate) fn add_sections<'a, I: Input>(
        &mut self,
        requests: impl IntoIterator<Item = &'a RelayRequest>,
        streams: &[Stream<I>],
        through: u64,
        turn: u64,
    ) {
        for request in requests {
            let log = &streams[request.seat].log;
            let last = log.newest().min(through).min(request.held + MAX_SECTION_FRAMES);
            if (log.oldest()..last).contains(&request.held) {
                self.sections.push((*request, last));
            }
        }
        if let count @ 2.. = self.sections.len() {
            self.sections.rotate_left(turn as usize % count);
        }
    }

    /// Writes as many as fit, and keeps the rest. `status_of` gives a seat's status.
    pub(crate) fn write<'a, I: Input>(
        &mut self,
        streams: &[Stream<I>],
        status_of: impl Fn(usize) -> Option<&'a Status>,
        out: &mut Writer,
    ) {
        self.change.take_if(|change| {
            write_if_fitting(out, |out| {
                let mut bytes = Vec::new();
                super::encode(change, &mut bytes);
                out.bits.write(CHANGE, 2);
                out.bits.write_number(bytes.len() as u64);
                bytes.iter().for_each(|&byte| out.bits.write(byte.into(), 8));
            })
        });
        let mut is_alone = out.bits.len_bits() <= HEAD_BITS;
        self.sections.retain_mut(|(request, through)| {
            let log = &streams[request.seat].log;
            let start = out.bits.len_bits();
            out.bits.write(SECTION, 2);
            out.seat(request.seat);
            out.frame(request.held);
            let room = MAX_BITS.saturating_sub(out.bits.len_bits() + COUNT_BITS);
            // The link sends a lone frame in pieces, if even that is too long.
            let least = request.held + u64::from(std::mem::take(&mut is_alone));
            let last = log.last_fitting(request.held, *through, room).max(least);
            if last > request.held {
                log.write(request.held, last, out.bits);
                request.held = last;
            } else {
                out.bits.truncate(start);
            }
            last < *through
        });
        self.statuses = self.statuses.filter(|seat| {
            status_of(seat).is_some_and(|status| {
                !write_if_fitting(out, |out| {
                    out.bits.write(STATUS, 2);
                    out.seat(seat);
                    out.view(status.view);
                    status.write(out);
                })
            })
        });
        out.bits.write(END, 2);
    }
}

fn write_if_fitting(out: &mut Writer, write: impl FnOnce(&mut Writer)) -> bool {
    let start = out.bits.len_bits();
    write(out);
    let fits = out.bits.len_bits() <= MAX_BITS;
    if !fits {
        out.bits.truncate(start);
    }
    fits
}
