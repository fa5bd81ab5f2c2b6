//! What a member says of itself on every tick. Others may pass it on.

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::ProcessId;

use super::{Reader, Writer};
use crate::DropCause;
use crate::membership::{Candidate, Motion, Promise, ViewId};
use crate::seats::Seats;

/// In the order of their numbers on the wire.
const CAUSES: [DropCause; 8] = [
    DropCause::TimedOut,
    DropCause::Left,
    DropCause::Restarted,
    DropCause::DroppedUs,
    DropCause::Split,
    DropCause::HostLost,
    DropCause::Unknown,
    DropCause::Expelled,
];

/// The running checksum over every confirmed frame up to `frame`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest {
    pub(crate) frame: u64,
    pub(crate) running: u64,
}

/// A request for a seat's records after `held`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RelayRequest {
    pub(crate) seat: usize,
    pub(crate) held: u64,
}

/// What only a host says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Commit {
    /// It has every input up to here, so players may confirm these frames.
    pub(crate) known: u64,
    /// Every player has confirmed up to here.
    pub(crate) stable: u64,
    pub(crate) interrupted: Seats,
}

/// Sent only while something is amiss for some member, so a healthy match does not pay for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Report {
    /// Counts the sender's ticks, to order statuses that come by different routes.
    pub(crate) version: u64,
    /// If false, the sender is only answering another's report.
    pub(crate) is_own: bool,
    /// Not heard by any route for the timeout. Hearing them again takes this back.
    pub(crate) timed_out: Seats,
    pub(crate) suspects: Vec<(usize, DropCause)>,
    pub(crate) promise: Option<Promise>,
    /// The seats that the sender's game wants closed, or reopened.
    pub(crate) votes: Seats,
    /// The sender's newest checkpoint, for the vote on a resync.
    pub(crate) ballot: Option<Digest>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Status {
    pub(crate) frame: u64,
    /// `None` until the sender's game has saved its first state.
    pub(crate) digest: Option<Digest>,
    pub(crate) view: ViewId,
    /// The seats that the sender does not hear directly, and its suspects.
    pub(crate) requests: Vec<RelayRequest>,
    pub(crate) commit: Option<Commit>,
    pub(crate) report: Option<Box<Report>>,
}

/// The fields that differ for each receiver, and so are never passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Receipt {
    /// The newest of the receiver's frames that the sender holds.
    pub(crate) ack: u64,
    pub(crate) lead: i64,
    pub(crate) view: ViewName,
}

/// How a status says which view it is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ViewName {
    Whole(ViewId),
    /// The low bits of the epoch of a view that the receiver has itself reported.
    Shared(u8),
}

impl Receipt {
    #[inline]
    pub(crate) fn write(self, out: &mut Writer) {
        out.frame(self.ack);
        out.bits.write_signed(self.lead);
        out.bits.write_bool(matches!(self.view, ViewName::Whole(_)));
        match self.view {
            ViewName::Whole(view) => out.view(view),
            ViewName::Shared(low) => out.bits.write(low.into(), 8),
        }
    }

    #[inline]
    pub(crate) fn read(at: &mut Reader) -> Result<Self, Malformed> {
        let (ack, lead) = (at.frame()?, at.bits.read_signed()?);
        let view = match at.bits.read_bool()? {
            true => ViewName::Whole(at.view()?),
            false => ViewName::Shared(at.bits.read(8)? as u8),
        };
        Ok(Self { ack, lead, view })
    }
}

impl Status {
    /// The view is left to the receipt or item that goes with it.
    #[inline]
    pub(crate) fn write(&self, out: &mut Writer) {
        out.frame(self.frame);
        out.digest(self.digest);
        out.option(
            Some(&self.requests[..]).filter(|requests| !requests.is_empty()),
            Writer::requests,
        );
        out.option(self.commit, |out, commit| {
            out.frame(commit.known);
            out.frame(commit.stable);
            out.seats(commit.interrupted);
        });
        out.option(self.report.as_deref(), |out, report| report.write(out));
    }

    #[inline]
    pub(crate) fn read(at: &mut Reader, spare: &mut Vec<RelayRequest>) -> Result<Self, Malformed> {
        Ok(Self {
            frame: at.frame()?,
            digest: at.digest()?,
            view: ViewId::default(),
            requests: at.option(|at| at.requests(spare))?.unwrap_or_default(),
            commit: at.option(|at| {
                Ok(Commit { known: at.frame()?, stable: at.frame()?, interrupted: at.seats()? })
            })?,
            report: at.option(|at| Report::read(at).map(Box::new))?,
        })
    }

    /// Whether it asks for nothing and reports nothing but progress.
    #[inline]
    pub(crate) fn is_routine(&self) -> bool {
        self.requests.is_empty() && self.commit.is_none() && self.report.is_none()
    }

    #[inline]
    pub(crate) fn held_of(&self, seat: usize) -> Option<u64> {
        self.requests.iter().find(|request| request.seat == seat).map(|request| request.held)
    }

    pub(crate) fn requested(&self) -> Seats {
        self.requests.iter().map(|request| request.seat).collect()
    }
}

impl Report {
    pub(crate) fn suspected(&self) -> Seats {
        self.suspects.iter().map(|&(seat, _)| seat).collect()
    }

    fn write(&self, out: &mut Writer) {
        out.bits.write_number(self.version);
        out.bits.write_bool(self.is_own);
        out.seats(self.timed_out);
        out.bits.write_number(self.suspects.len() as u64);
        for (seat, cause) in &self.suspects {
            out.seat(*seat);
            out.bits.write_number(CAUSES.iter().take_while(|other| *other != cause).count() as u64);
        }
        out.option(self.promise, |out, promise| {
            out.option(promise.motion.candidate, |out, Candidate { seat, process }| {
                out.seat(seat.into());
                process.0.iter().for_each(|&byte| out.bits.write(byte.into(), 8));
            });
            out.seats(promise.motion.toggles);
            out.frame(promise.barrier);
        });
        out.seats(self.votes);
        out.digest(self.ballot);
    }

    fn read(at: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            version: at.bits.read_number()?,
            is_own: at.bits.read_bool()?,
            timed_out: at.seats()?,
            suspects: at.list(|at| Ok((at.seat()?, CAUSES[at.below(CAUSES.len())?])))?,
            promise: at.option(|at| {
                let candidate = at.option(|at| {
                    let (seat, mut process) = (at.seat()? as u8, ProcessId([0; 32]));
                    for byte in &mut process.0 {
                        *byte = at.bits.read(8)? as u8;
                    }
                    Ok(Candidate { seat, process })
                })?;
                let motion = Motion { candidate, toggles: at.seats()? };
                Ok(Promise { motion, barrier: at.frame()? })
            })?,
            votes: at.seats()?,
            ballot: at.digest()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use lagstorm_core::ChecksumKind;
    use lagstorm_core::bits::BitWriter;
    use proptest::prelude::*;

    use super::*;
    use crate::wire::Format;

    proptest! {
        #[test]
        fn a_status_reads_back(
            [anchor, frame, other] in [0_u64..1 << 40, 0..1 << 40, 0..1 << 40],
            (flag, process, random) in any::<(bool, [u8; 32], u64)>(),
            entries in prop::collection::vec((0_usize..65, 0_u64..1 << 40), 0..=65),
            has_report in any::<bool>(),
        ) {
            let digest = flag.then_some(Digest { frame: other, running: random });
            let seats = entries.iter().map(|&(seat, _)| seat).collect();
            let candidate = Some(Candidate { seat: 64, process: ProcessId(process) });
            let report = Report {
                version: other,
                is_own: flag,
                timed_out: seats,
                suspects: entries.iter().map(|&(seat, n)| (seat, CAUSES[n as usize % 8])).collect(),
                promise: flag.then_some(Promise { motion: Motion { candidate, toggles: seats }, barrier: frame }),
                votes: seats,
                ballot: digest,
            };
            let status = Status {
                frame,
                digest,
                view: ViewId::default(),
                requests: entries.iter().map(|&(seat, held)| RelayRequest { seat, held }).collect(),
                commit: flag.then_some(Commit { known: frame, stable: other, interrupted: seats }),
                report: has_report.then(|| Box::new(report)),
            };
            let format = Format::new(65, ChecksumKind::Sha256);
            let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
            status.write(&mut Writer { bits: &mut bits, format, anchor });
            bits.append_to(&mut bytes);
            let read = Status::read(&mut Reader { anchor, ..Reader::new(&bytes, format) }, &mut Vec::new());
            prop_assert_eq!(read, Ok(status));
        }
    }
}
