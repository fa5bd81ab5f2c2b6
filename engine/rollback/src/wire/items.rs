//! What a peer passes on for others: their inputs, their statuses, and decided changes.

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::MAX_PAYLOAD_BYTES;
use lagstorm_core::{Input, canonical};

use super::{MAX_FRAME, Reader, Status, Want, Writer};
use crate::input::Stream;
use crate::membership::{Change, Lineage};
use crate::seats::Seats;

/// Leaves room for the mark that ends the items.
pub(crate) const MAX_BITS: usize = MAX_PAYLOAD_BYTES * 8 - 2;

/// The most that a section's frame count takes.
const COUNT_BITS: usize = 17;

/// So that one long backlog cannot keep every other seat waiting.
const MAX_SECTION_FRAMES: u64 = 512;

const END: u64 = 0;
const SECTION: u64 = 1;
const REPORT: u64 = 2;
const CHANGE: u64 = 3;

pub(crate) enum Item {
    /// The seat's stream reads the rest.
    Section {
        seat: usize,
        after: u64,
    },
    Report {
        seat: usize,
        incarnation: u64,
        status: Status,
    },
    Change(Lineage, Change),
}

impl Item {
    pub(crate) fn read(at: &mut Reader) -> Result<Option<Self>, Malformed> {
        Ok(Some(match at.bits.read(2)? {
            END => return Ok(None),
            SECTION => Self::Section { seat: at.seat()?, after: at.frame()? },
            REPORT => Self::Report {
                seat: at.seat()?,
                incarnation: at.bits.read(64)?,
                status: Status::read(at, &mut Vec::new())?,
            },
            _ => {
                let bytes: Result<Vec<u8>, _> = (0..at.below(MAX_PAYLOAD_BYTES)?)
                    .map(|_| at.bits.read(8).map(|byte| byte as u8))
                    .collect();
                let (before, change) = canonical::decode(&bytes?).map_err(|_| Malformed)?;
                let fits =
                    |seat: u8, frame| usize::from(seat) < at.format.seats && frame <= MAX_FRAME;
                let is_sound = match &change {
                    Change::Drop(cuts) => cuts.iter().all(|cut| fits(cut.seat, cut.last_frame)),
                    Change::Join { seat, first_frame, .. } => fits(*seat, *first_frame),
                };
                is_sound.then_some(Self::Change(before, change)).ok_or(Malformed)?
            }
        }))
    }
}

/// What one tick has left to send to one peer.
#[derive(Default)]
pub(crate) struct Errands {
    pub(crate) change: Option<(Lineage, Change)>,
    pub(crate) reports: Seats,
    /// Each with the last frame to send.
    sections: Vec<(Want, u64)>,
}

impl Errands {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.change.is_none() && self.reports.is_empty() && self.sections.is_empty()
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        (self.change, self.reports) = (None, Seats::NONE);
        self.sections.clear();
    }

    /// Adds what there is to give for `wants`, up to frame `through`. A different one goes first
    /// on each `turn`.
    pub(crate) fn add_sections<'a, I: Input>(
        &mut self,
        wants: impl IntoIterator<Item = &'a Want>,
        streams: &[Stream<I>],
        through: u64,
        turn: u64,
    ) {
        for want in wants {
            let log = &streams[want.seat].log;
            let last = log.newest().min(through).min(want.held + MAX_SECTION_FRAMES);
            if (log.oldest()..last).contains(&want.held) {
                self.sections.push((*want, last));
            }
        }
        if let count @ 2.. = self.sections.len() {
            self.sections.rotate_left(turn as usize % count);
        }
    }

    /// Writes as many as fit, and keeps the rest. `report` gives a seat's incarnation and status.
    pub(crate) fn write<'a, I: Input>(
        &mut self,
        streams: &[Stream<I>],
        report: impl Fn(usize) -> Option<(u64, &'a Status)>,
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
        self.sections.retain_mut(|(want, through)| {
            let log = &streams[want.seat].log;
            let start = out.bits.len_bits();
            out.bits.write(SECTION, 2);
            out.seat(want.seat);
            out.frame(want.held);
            let room = MAX_BITS.saturating_sub(out.bits.len_bits() + COUNT_BITS);
            let last = log.last_fitting(want.held, *through, room);
            if last > want.held {
                log.write(want.held, last, out.bits);
                want.held = last;
            } else {
                out.bits.truncate(start);
            }
            last < *through
        });
        self.reports = self.reports.filter(|seat| {
            report(seat).is_some_and(|(incarnation, status)| {
                !write_if_fitting(out, |out| {
                    out.bits.write(REPORT, 2);
                    out.seat(seat);
                    out.bits.write(incarnation, 64);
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
