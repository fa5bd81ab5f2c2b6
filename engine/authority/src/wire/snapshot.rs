//! One datagram of a snapshot: a header, in the first the globals and the avatar, and then updates.

use std::time::Duration;

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use super::{MAX_COUNT, read_up_to, row};
use crate::fields::Layout;
use crate::settings::{MAX_INTERPOLATION_DELAY, MAX_TICK_RATE, MIN_BANDWIDTH_BUDGET, Service};

const PART_BITS: u32 = 3;
pub(crate) const MAX_PARTS: u64 = 1 << PART_BITS;

const TICK_BITS: u32 = 10;
/// A short header's tick is less than this many after one that the client has.
pub(crate) const TICK_REACH: u64 = 1 << TICK_BITS;

const LEAD_BITS: u32 = 12;
/// A short header's lead is less than this far from one that the client has.
pub(crate) const LEAD_REACH: u64 = 1 << (LEAD_BITS - 1);
pub(crate) const LEAD_UNIT_MS: f64 = 2.0;

/// An entity's baseline is among the last this many of its updates, which a client keeps.
pub(crate) const MAX_BASELINE_AGE: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) tick: u64,
    /// What the client adds to its clock to get the tick that an input sent then is in time for.
    pub(crate) lead: i64,
    /// With it, the header is long, and can be read without an earlier one.
    pub(crate) service: Option<Service>,
}

pub(crate) fn read_part(reader: &mut BitReader) -> Result<u64, Malformed> {
    if reader.read_bool()? { reader.read(PART_BITS) } else { Ok(0) }
}

impl Header {
    pub(crate) fn write(&self, part: u64, out: &mut BitWriter) {
        out.write_bool(part > 0);
        out.write(part, if part > 0 { PART_BITS } else { 0 });
        out.write_bool(self.service.is_some());
        let Some(service) = self.service else {
            out.write(self.tick, TICK_BITS);
            return out.write(self.lead as u64, LEAD_BITS);
        };
        out.write_number(self.tick);
        out.write_signed(self.lead);
        out.write_number(service.snapshot_rate.into());
        out.write_number(service.interpolation_delay.as_micros() as u64);
        out.write_number(service.bandwidth_budget.map_or(0, |bits| bits.min(MAX_COUNT)));
    }

    /// Comes after [`read_part`]. `earlier` is the client's newest header.
    pub(crate) fn read(reader: &mut BitReader, earlier: Option<Self>) -> Result<Self, Malformed> {
        if !reader.read_bool()? {
            let Self { tick, lead, .. } = earlier.ok_or(Malformed)?;
            let later = reader.read(TICK_BITS)?.wrapping_sub(tick) % TICK_REACH;
            let moved = reader.read(LEAD_BITS)?.wrapping_sub(lead as u64).wrapping_add(LEAD_REACH);
            let lead = lead + (moved % (2 * LEAD_REACH)) as i64 - LEAD_REACH as i64;
            return Ok(Self { tick: tick + later, lead, service: None });
        }
        let (tick, lead) = (read_up_to(reader, MAX_COUNT)?, reader.read_signed()?);
        let snapshot_rate = read_up_to(reader, MAX_TICK_RATE.into())? as u32;
        let delay = read_up_to(reader, MAX_INTERPOLATION_DELAY.as_micros() as u64)?;
        let bandwidth_budget = Some(reader.read_number()?).filter(|&bits| bits > 0);
        if snapshot_rate == 0 || bandwidth_budget.is_some_and(|bits| bits < MIN_BANDWIDTH_BUDGET) {
            return Err(Malformed);
        }
        let interpolation_delay = Duration::from_micros(delay);
        let service = Some(Service { snapshot_rate, interpolation_delay, bandwidth_budget });
        Ok(Self { tick, lead, service })
    }
}

/// What is said of an entity that exists, or of the globals.
pub(crate) struct Update<'a> {
    pub(crate) row: &'a [u32],
    /// An acknowledged row of the same kind, and its tick.
    pub(crate) baseline: Option<(u64, &'a [u32])>,
    /// It has not moved since the capture before, so it is not to be extrapolated.
    pub(crate) is_resting: bool,
}

/// What each update of a datagram leaves for the next to be coded against.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    tick: u64,
    baseline: u64,
    id: u32,
}

/// An update as it was read, apart from its row.
#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) baseline: Option<u64>,
    pub(crate) is_resting: bool,
}

impl Cursor {
    pub(crate) fn new(tick: u64) -> Self {
        Self { tick, baseline: 0, id: 0 }
    }

    /// Ends the list of updates, or says that there is no avatar.
    pub(crate) fn write_end(out: &mut BitWriter) {
        out.write_bool(false);
    }

    pub(crate) fn write_id(&mut self, id: u32, out: &mut BitWriter) {
        out.write_bool(true);
        out.write_signed(i64::from(id) - i64::from(std::mem::replace(&mut self.id, id)));
    }

    pub(crate) fn read_id(&mut self, reader: &mut BitReader) -> Result<Option<u32>, Malformed> {
        if !reader.read_bool()? {
            return Ok(None);
        }
        self.id = (i64::from(self.id) + reader.read_signed()?).try_into().map_err(|_| Malformed)?;
        Ok(Some(self.id))
    }

    /// `None` despawns the entity.
    pub(crate) fn write(&mut self, layout: &Layout, update: Option<Update>, out: &mut BitWriter) {
        let Some(Update { row, baseline, is_resting }) = update else { return out.write(0b00, 2) };
        if let Some((tick, base)) = baseline {
            out.write_bool(true);
            out.write_bool(tick != self.baseline);
            if std::mem::replace(&mut self.baseline, tick) != tick {
                out.write_number(self.tick - tick);
            }
            row::write_delta(layout, [base, row], out);
        } else {
            out.write(0b10, 2);
            row::write_whole(layout, row, out);
        }
        out.write_bool(is_resting);
    }

    /// Fills `row`, which starts as zeros, unless it is a despawn. `row_at` finds a baseline.
    pub(crate) fn read<'a>(
        &mut self,
        layout: &Layout,
        reader: &mut BitReader,
        row_at: impl FnOnce(u64) -> Option<&'a [u32]>,
        row: &mut [u32],
    ) -> Result<Option<Read>, Malformed> {
        let baseline = match (reader.read_bool()?, reader.read_bool()?) {
            (false, false) => return Ok(None),
            (false, true) => row::read_whole(layout, reader, row).map(|()| None)?,
            (true, is_new) => {
                if is_new {
                    self.baseline = self.tick - read_up_to(reader, self.tick)?;
                }
                row.copy_from_slice(row_at(self.baseline).ok_or(Malformed)?);
                row::read_delta(layout, reader, row).map(|()| Some(self.baseline))?
            }
        };
        Ok(Some(Read { baseline, is_resting: reader.read_bool()? }))
    }
}
