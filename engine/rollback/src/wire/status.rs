//! What a member says of itself on every tick. Others may pass it on.

use lagstorm_core::bits::Malformed;

use super::{Reader, Writer};
use crate::DropCause;
use crate::membership::{Candidate, Lineage, Promise};
use crate::seats::Seats;

/// In the order of their numbers on the wire.
const CAUSES: [DropCause; 7] = [
    DropCause::TimedOut,
    DropCause::Left,
    DropCause::Restarted,
    DropCause::DroppedUs,
    DropCause::Split,
    DropCause::HostLost,
    DropCause::Unknown,
];

/// The running checksum over every confirmed frame up to `frame`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest {
    pub(crate) frame: u64,
    pub(crate) running: u64,
}

/// A request for a seat's records after `held`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Want {
    pub(crate) seat: usize,
    pub(crate) held: u64,
}

/// What only a host says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Vouch {
    /// It has every input up to here, so players may confirm these frames.
    pub(crate) known: u64,
    /// Every player has confirmed up to here.
    pub(crate) stable: u64,
    pub(crate) interrupted: Seats,
}

/// Sent only while something is amiss for some member, so a healthy match does not pay for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trouble {
    /// Counts the sender's ticks, to order statuses that come by different routes.
    pub(crate) version: u64,
    /// If false, the sender is only answering another's trouble.
    pub(crate) is_own: bool,
    /// Not heard by any route for the timeout. Hearing them again takes this back.
    pub(crate) timed_out: Seats,
    pub(crate) suspects: Vec<(usize, DropCause)>,
    pub(crate) promise: Option<Promise>,
    /// The sender's newest checkpoint, for the vote on a resync.
    pub(crate) ballot: Option<Digest>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// A hash of the processes that the sender is ready to start with, or has just started with.
    pub(crate) lineup: Option<u32>,
    pub(crate) frame: u64,
    /// `None` until the sender has started.
    pub(crate) digest: Option<Digest>,
    pub(crate) lineage: Lineage,
    /// The seats that the sender does not hear directly, and its suspects.
    pub(crate) wants: Vec<Want>,
    pub(crate) vouch: Option<Vouch>,
    pub(crate) trouble: Option<Box<Trouble>>,
}

/// The fields that differ for each receiver, and so are never passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Receipt {
    /// The newest of the receiver's frames that the sender holds.
    pub(crate) ack: u64,
    pub(crate) lead: i64,
}

impl Receipt {
    #[inline]
    pub(crate) fn write(self, out: &mut Writer) {
        out.frame(self.ack);
        out.bits.write_signed(self.lead);
    }

    #[inline]
    pub(crate) fn read(at: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self { ack: at.frame()?, lead: at.bits.read_signed()? })
    }
}

impl Status {
    #[inline]
    pub(crate) fn write(&self, out: &mut Writer) {
        out.option(self.lineup, |out, hash| out.bits.write(hash.into(), 32));
        out.frame(self.frame);
        out.digest(self.digest);
        out.lineage(self.lineage);
        out.option(Some(&self.wants[..]).filter(|wants| !wants.is_empty()), Writer::wants);
        out.option(self.vouch, |out, vouch| {
            out.frame(vouch.known);
            out.frame(vouch.stable);
            out.seats(vouch.interrupted);
        });
        out.option(self.trouble.as_deref(), |out, trouble| trouble.write(out));
    }

    #[inline]
    pub(crate) fn read(at: &mut Reader, spare: &mut Vec<Want>) -> Result<Self, Malformed> {
        Ok(Self {
            lineup: at.option(|at| Ok(at.bits.read(32)? as u32))?,
            frame: at.frame()?,
            digest: at.digest()?,
            lineage: at.lineage()?,
            wants: at.option(|at| at.wants(spare))?.unwrap_or_default(),
            vouch: at.option(|at| {
                Ok(Vouch { known: at.frame()?, stable: at.frame()?, interrupted: at.seats()? })
            })?,
            trouble: at.option(|at| Trouble::read(at).map(Box::new))?,
        })
    }

    /// Whether it asks for nothing and reports nothing but progress.
    #[inline]
    pub(crate) fn is_routine(&self) -> bool {
        self.wants.is_empty() && self.vouch.is_none() && self.trouble.is_none()
    }

    /// Its digest, if a brief could say all the rest.
    #[inline]
    pub(crate) fn brief_digest(&self) -> Option<Digest> {
        self.digest
            .filter(|_| self.is_routine() && self.lineup.is_none() && self.lineage.epoch == 0)
    }

    #[inline]
    pub(crate) fn make_routine(&mut self, frame: u64, digest: Option<Digest>, lineage: Lineage) {
        (self.frame, self.digest, self.lineage) = (frame, digest, lineage);
        (self.lineup, self.vouch, self.trouble) = (None, None, None);
        self.wants.clear();
    }

    #[inline]
    pub(crate) fn held_of(&self, seat: usize) -> Option<u64> {
        self.wants.iter().find(|want| want.seat == seat).map(|want| want.held)
    }

    pub(crate) fn wanted(&self) -> Seats {
        self.wants.iter().map(|want| want.seat).collect()
    }
}

impl Trouble {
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
            out.seat(promise.candidate.seat);
            out.bits.write(promise.candidate.incarnation, 64);
            out.frame(promise.bar);
        });
        out.digest(self.ballot);
    }

    fn read(at: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            version: at.bits.read_number()?,
            is_own: at.bits.read_bool()?,
            timed_out: at.seats()?,
            suspects: at.list(|at| Ok((at.seat()?, CAUSES[at.below(CAUSES.len())?])))?,
            promise: at.option(|at| {
                let candidate = Candidate { seat: at.seat()?, incarnation: at.bits.read(64)? };
                Ok(Promise { candidate, bar: at.frame()? })
            })?,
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
            (flag, epoch, random) in (any::<bool>(), 1_u32.., any::<u64>()),
            entries in prop::collection::vec((0_usize..65, 0_u64..1 << 40), 0..=65),
            is_troubled in any::<bool>(),
        ) {
            let digest = flag.then_some(Digest { frame: other, running: random });
            let seats = entries.iter().map(|&(seat, _)| seat).collect();
            let candidate = Candidate { seat: 64, incarnation: random };
            let trouble = Trouble {
                version: other,
                is_own: flag,
                timed_out: seats,
                suspects: entries.iter().map(|&(seat, n)| (seat, CAUSES[n as usize % 7])).collect(),
                promise: flag.then_some(Promise { candidate, bar: frame }),
                ballot: digest,
            };
            let status = Status {
                lineup: flag.then_some(epoch),
                frame,
                digest,
                lineage: Lineage { epoch, hash: random as u32 },
                wants: entries.iter().map(|&(seat, held)| Want { seat, held }).collect(),
                vouch: flag.then_some(Vouch { known: frame, stable: other, interrupted: seats }),
                trouble: is_troubled.then(|| Box::new(trouble)),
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
