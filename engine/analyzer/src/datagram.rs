//! One UDP datagram, wherever it was seen.

use std::net::SocketAddr;
use std::time::Duration;

/// Times are cut to this, which is after the year 4000, so that no difference of them overflows.
pub(crate) const MAX_MICROS: i64 = 1 << 56;

/// A UDP datagram.
#[derive(Clone, Copy, Debug)]
pub struct Datagram<'a> {
    /// In microseconds. Some captures have packets with no time.
    pub(crate) at: Option<i64>,
    pub(crate) src: SocketAddr,
    pub(crate) dst: SocketAddr,
    pub(crate) payload: &'a [u8],
    pub(crate) length: usize,
    /// It is Lagstorm's, and a key log has put the plain text in its payload.
    pub(crate) is_decrypted: bool,
    /// Its sender's, encoded, from a key log. Most datagrams have none.
    pub(crate) terms: &'a [u8],
}

pub(crate) fn micros(duration: Duration) -> i64 {
    duration.as_micros().min(MAX_MICROS as u128) as i64
}

impl<'a> Datagram<'a> {
    /// `at` is when it was seen, counted from any moment that is the same for all.
    pub fn new(at: Duration, src: SocketAddr, dst: SocketAddr, payload: &'a [u8]) -> Self {
        let payload = &payload[..payload.len().min(u16::MAX.into())];
        Self::captured(Some(micros(at)), [src, dst], payload, payload.len())
    }

    #[inline]
    pub(crate) fn captured(
        at: Option<i64>,
        [src, dst]: [SocketAddr; 2],
        payload: &'a [u8],
        length: usize,
    ) -> Self {
        Self { at, src, dst, payload, length, is_decrypted: false, terms: &[] }
    }

    /// Says that the payload had this many bytes, up to 65,535, of which only the first are given.
    #[must_use]
    pub fn with_length(self, length: usize) -> Self {
        Self { length: length.min(u16::MAX.into()).max(self.payload.len()), ..self }
    }

    /// When it was seen, if that is known.
    pub fn at(&self) -> Option<Duration> {
        self.at.map(|at| Duration::from_micros(at as u64))
    }

    /// Its sender.
    pub fn src(&self) -> SocketAddr {
        self.src
    }

    /// Its receiver.
    pub fn dst(&self) -> SocketAddr {
        self.dst
    }

    /// As much of its payload as was captured.
    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// The length of its whole payload.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Its IP and UDP headers, with no options.
    pub(crate) fn network_bytes(&self) -> usize {
        if self.src.is_ipv4() { 28 } else { 48 }
    }
}
