//! What is kept of each flow and stream as its packets come, and what is made of that in the end.

mod answers;
mod flow;
mod stream;
mod study;
mod summary;
mod timing;

pub(crate) use flow::Track;
pub(crate) use stream::StreamTrack;
pub(crate) use summary::Profile;

use crate::Message;
use crate::bandwidth::Sampler;
use crate::protocol::{Maker, Protocol};

/// Streams that are followed at once, and in all.
pub(crate) const MAX_LIVE_STREAMS: usize = 16_384;
const MAX_STREAMS: u64 = 50_000;
/// Streams with a time series, and with what `fit` needs.
const MAX_CLOSE_STREAMS: usize = 256;

/// What all flows share.
#[derive(Default)]
pub(crate) struct Commons {
    pub(crate) sampler: Sampler,
    /// Each with a clone that no flow has taken yet.
    pub(crate) protocols: Vec<(Maker, Box<dyn Protocol>)>,
    /// The protocol was chosen by the user, so a flow need not prove it.
    pub(crate) is_chosen: bool,
    message: Message,
    serial: u64,
    pub(crate) live_streams: usize,
    pub(crate) retired_streams: u64,
    close_streams: usize,
    /// Datagrams that were only counted, for want of room for their stream.
    pub(crate) unfollowed: u64,
}

impl Commons {
    pub(crate) fn is_full(&self) -> bool {
        self.live_streams == MAX_LIVE_STREAMS
            || self.live_streams as u64 + self.retired_streams >= MAX_STREAMS
    }

    fn new_stream(&mut self, direction: usize, id: u64) -> Option<StreamTrack> {
        if self.is_full() {
            self.unfollowed += 1;
            return None;
        }
        self.live_streams += 1;
        self.serial += 1;
        Some(StreamTrack::new(self.serial, direction, id))
    }
}

/// One datagram, as its flow sees it.
#[derive(Clone, Copy)]
pub(crate) struct Sight<'a> {
    pub(crate) datagram: &'a crate::Datagram<'a>,
    /// From the start of the capture. One with no time has the time of the one before.
    pub(crate) at: i64,
}
