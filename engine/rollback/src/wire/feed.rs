//! What a spectator or joiner and its source say to each other on every tick.
//!
//! A follower can be minutes behind, so these carry their anchor whole.

use lagstorm_core::bits::Malformed;

use super::{Digest, Reader, RelayRequest, Writer};
use crate::membership::ViewId;

#[derive(Clone, Debug, Default)]
pub(crate) struct Follow {
    /// Grows whenever the follower changes source or takes a state, which voids earlier answers.
    pub(crate) request: u64,
    /// The match that its frames came from.
    pub(crate) view: ViewId,
    pub(crate) digest: Option<Digest>,
    /// It has caught up, and would now play.
    pub(crate) wants_seat: bool,
    /// One for each seat that has players.
    pub(crate) requests: Vec<RelayRequest>,
}

/// Comes before a feed's sections.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FeedHeader {
    pub(crate) request: u64,
    /// The match that the sections come from; `None` while a state is on its way instead.
    pub(crate) view: Option<ViewId>,
    /// Every member has confirmed up to here.
    pub(crate) stable: u64,
    pub(crate) digest: Option<Digest>,
}

/// The two share a channel, and the first bit tells them apart.
fn write_head(is_follow: bool, request: u64, out: &mut Writer) {
    out.bits.write_bool(is_follow);
    out.bits.write_number(request);
    out.bits.write_signed(out.anchor as i64);
}

fn read_head(at: &mut Reader) -> Result<u64, Malformed> {
    at.bits.read_bool()?;
    let request = at.bits.read_number()?;
    at.anchor = at.frame()?;
    Ok(request)
}

impl Follow {
    /// Whether a payload of the feed's channel is one of these.
    pub(crate) fn is(mut at: Reader) -> bool {
        at.bits.read_bool() == Ok(true)
    }

    /// The newest frame that the follower has every input of.
    pub(crate) fn held(&self) -> u64 {
        self.requests.iter().map(|request| request.held).min().unwrap_or(0)
    }

    pub(crate) fn write(&self, out: &mut Writer) {
        write_head(true, self.request, out);
        out.view(self.view);
        out.digest(self.digest);
        out.bits.write_bool(self.wants_seat);
        out.requests(&self.requests);
    }

    pub(crate) fn read(at: &mut Reader, spare: &mut Vec<RelayRequest>) -> Result<Self, Malformed> {
        Ok(Self {
            request: read_head(at)?,
            view: at.view()?,
            digest: at.digest()?,
            wants_seat: at.bits.read_bool()?,
            requests: at.requests(spare)?,
        })
    }
}

impl FeedHeader {
    pub(crate) fn write(&self, out: &mut Writer) {
        write_head(false, self.request, out);
        out.option(self.view, Writer::view);
        out.frame(self.stable);
        out.digest(self.digest);
    }

    pub(crate) fn read(at: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            request: read_head(at)?,
            view: at.option(Reader::view)?,
            stable: at.frame()?,
            digest: at.digest()?,
        })
    }
}
