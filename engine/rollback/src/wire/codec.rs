//! The fields that several messages share.
//!
//! One frame in each datagram is its *anchor*, and the others are sent as distances from it.

use lagstorm_core::ChecksumKind;
use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use super::{Digest, RelayRequest};
use crate::membership::ViewId;
use crate::seats::Seats;

/// Far beyond any match, and far enough below the largest number to add to without care.
pub(crate) const MAX_FRAME: u64 = 1 << 48;

/// What the layouts depend on. It follows from the handshake's terms.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub(crate) seats: usize,
    /// How many bits of a running checksum are sent and compared.
    pub(crate) digest_bits: u32,
}

impl Format {
    pub(crate) fn new(seats: usize, checksum: ChecksumKind) -> Self {
        Self { seats, digest_bits: if checksum == ChecksumKind::Crc32 { 32 } else { 64 } }
    }

    pub(crate) fn matches(self, running: u64, other: u64) -> bool {
        (running ^ other) << (64 - self.digest_bits) == 0
    }
}

pub(crate) struct Writer<'a> {
    pub(crate) bits: &'a mut BitWriter,
    pub(crate) format: Format,
    pub(crate) anchor: u64,
}

impl Writer<'_> {
    #[inline]
    pub(crate) fn frame(&mut self, frame: u64) {
        self.bits.write_signed(frame as i64 - self.anchor as i64);
    }

    #[inline]
    pub(crate) fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.bits.write_bool(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    pub(super) fn seat(&mut self, seat: usize) {
        self.bits.write_number(seat as u64);
    }

    pub(super) fn seats(&mut self, seats: Seats) {
        self.bits.write_number(seats.len() as u64);
        seats.iter().for_each(|seat| self.seat(seat));
    }

    #[inline]
    pub(super) fn digest(&mut self, digest: Option<Digest>) {
        self.option(digest, |out, digest| {
            out.frame(digest.frame);
            out.bits.write(digest.running, out.format.digest_bits);
        });
    }

    pub(super) fn view(&mut self, view: ViewId) {
        self.bits.write_number(view.epoch.into());
        self.bits.write(view.hash.into(), 32);
    }

    pub(super) fn requests(&mut self, requests: &[RelayRequest]) {
        self.bits.write_number(requests.len() as u64);
        for request in requests {
            self.seat(request.seat);
            self.frame(request.held);
        }
    }
}

pub(crate) struct Reader<'a> {
    pub(crate) bits: BitReader<'a>,
    pub(crate) format: Format,
    pub(crate) anchor: u64,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], format: Format) -> Self {
        Self { bits: BitReader::new(bytes), format, anchor: 0 }
    }

    #[inline]
    pub(crate) fn frame(&mut self) -> Result<u64, Malformed> {
        let frame = self.anchor.checked_add_signed(self.bits.read_signed()?);
        frame.filter(|&frame| frame <= MAX_FRAME).ok_or(Malformed)
    }

    #[inline]
    pub(crate) fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Option<T>, Malformed> {
        if self.bits.read_bool()? { read(self).map(Some) } else { Ok(None) }
    }

    pub(super) fn below(&mut self, limit: usize) -> Result<usize, Malformed> {
        usize::try_from(self.bits.read_number()?).ok().filter(|&n| n < limit).ok_or(Malformed)
    }

    pub(super) fn seat(&mut self) -> Result<usize, Malformed> {
        self.below(self.format.seats)
    }

    /// At most one entry for each seat.
    pub(super) fn list<T, C: FromIterator<T>>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<C, Malformed> {
        (0..self.below(self.format.seats + 1)?).map(|_| read(self)).collect()
    }

    pub(super) fn seats(&mut self) -> Result<Seats, Malformed> {
        self.list(Self::seat)
    }

    #[inline]
    pub(super) fn digest(&mut self) -> Result<Option<Digest>, Malformed> {
        self.option(|at| {
            Ok(Digest { frame: at.frame()?, running: at.bits.read(at.format.digest_bits)? })
        })
    }

    pub(super) fn view(&mut self) -> Result<ViewId, Malformed> {
        let epoch = self.bits.read_number()?.try_into().map_err(|_| Malformed)?;
        Ok(ViewId { epoch, hash: self.bits.read(32)? as u32 })
    }

    /// Takes the buffer from `spare`, since some peers send these on every tick.
    pub(super) fn requests(
        &mut self,
        spare: &mut Vec<RelayRequest>,
    ) -> Result<Vec<RelayRequest>, Malformed> {
        spare.clear();
        for _ in 0..self.below(self.format.seats + 1)? {
            spare.push(RelayRequest { seat: self.seat()?, held: self.frame()? });
        }
        Ok(std::mem::take(spare))
    }
}
