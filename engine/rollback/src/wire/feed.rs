//! What a spectator or joiner and its source say to each other on every tick.
//!
//! A follower can be minutes behind, so these carry their anchor whole.

use lagstorm_core::bits::Malformed;

use super::{Digest, Reader, Want, Writer};
use crate::membership::Lineage;

#[derive(Clone, Debug, Default)]
pub(crate) struct Follow {
    /// Grows whenever the follower changes source or takes a state, which voids earlier answers.
    pub(crate) request: u64,
    /// The match that its frames came from.
    pub(crate) lineage: Lineage,
    pub(crate) digest: Option<Digest>,
    /// It has caught up, and would now play.
    pub(crate) wants_seat: bool,
    /// One for each seat that has players.
    pub(crate) wants: Vec<Want>,
}

/// Comes before a feed's sections.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FeedHeader {
    pub(crate) request: u64,
    /// The match that the sections come from; `None` while a state is on its way instead.
    pub(crate) lineage: Option<Lineage>,
    /// Every member has confirmed up to here.
    pub(crate) stable: u64,
    pub(crate) digest: Option<Digest>,
}

fn write_head(request: u64, out: &mut Writer) {
    out.bits.write_number(request);
    out.bits.write_signed(out.anchor as i64);
}

fn read_head(at: &mut Reader) -> Result<u64, Malformed> {
    let request = at.bits.read_number()?;
    at.anchor = at.frame()?;
    Ok(request)
}

impl Follow {
    /// The newest frame that the follower has every input of.
    pub(crate) fn held(&self) -> u64 {
        self.wants.iter().map(|want| want.held).min().unwrap_or(0)
    }

    pub(crate) fn write(&self, out: &mut Writer) {
        write_head(self.request, out);
        out.lineage(self.lineage);
        out.digest(self.digest);
        out.bits.write_bool(self.wants_seat);
        out.wants(&self.wants);
    }

    pub(crate) fn read(at: &mut Reader, spare: &mut Vec<Want>) -> Result<Self, Malformed> {
        Ok(Self {
            request: read_head(at)?,
            lineage: at.lineage()?,
            digest: at.digest()?,
            wants_seat: at.bits.read_bool()?,
            wants: at.wants(spare)?,
        })
    }
}

impl FeedHeader {
    pub(crate) fn write(&self, out: &mut Writer) {
        write_head(self.request, out);
        out.option(self.lineage, Writer::lineage);
        out.frame(self.stable);
        out.digest(self.digest);
    }

    pub(crate) fn read(at: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            request: read_head(at)?,
            lineage: at.option(Reader::lineage)?,
            stable: at.frame()?,
            digest: at.digest()?,
        })
    }
}
