//! What a lobby will spend, and on whom.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use lagstorm_core::Time;
use siphasher::sip::SipHasher24;

use crate::wire::keyed_hash;

/// The bounds of a [`Lobby`](crate::Lobby). A *source* is an IPv4 address or an IPv6 /64.
///
/// Each rate allows a burst of one second's worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LobbyLimits {
    /// The most rooms. The default is 1,024.
    pub rooms: usize,
    /// The most rooms that one source has opened. The default is 16.
    pub rooms_per_source: usize,
    /// How long a room lasts with no word from any member. The default is 60 s.
    pub idle: Duration,
    /// Requests a second from one source; each member makes 2. The default is 1,000.
    pub requests_per_source: u64,
    /// Signatures checked a second for one source. The default is 100.
    pub signatures_per_source: u64,
    /// Bytes a second relayed for one member. The default is 512 KiB.
    pub relay_bytes_per_member: u64,
    /// Bytes a second relayed in all; 0 turns relaying off. The default is 16 MiB.
    pub relay_bytes: u64,
}

impl Default for LobbyLimits {
    fn default() -> Self {
        Self {
            rooms: 1024,
            rooms_per_source: 16,
            idle: Duration::from_secs(60),
            requests_per_source: 1000,
            signatures_per_source: 100,
            relay_bytes_per_member: 512 << 10,
            relay_bytes: 16 << 20,
        }
    }
}

/// One customer has a whole /64.
pub fn source(ip: IpAddr) -> IpAddr {
    match ip {
        IpAddr::V4(_) => ip,
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
    }
}

/// A rate limit, kept as the time by which all that was spent is paid for.
#[derive(Clone, Copy, Default)]
pub struct Allowance(Time);

impl Allowance {
    /// Whether this much more is within the rate, which allows a burst of one second's worth.
    pub fn spend(&mut self, now: Time, amount: u64, per_second: u64) -> bool {
        let Some(nanos) = (amount * 1_000_000_000).checked_div(per_second) else { return false };
        let paid_at = self.0.max(now) + Duration::from_nanos(nanos);
        let is_allowed = paid_at.since(now) <= Duration::from_secs(1);
        if is_allowed {
            self.0 = paid_at;
        }
        is_allowed
    }
}

/// An allowance for every source in a fixed space. A few share one, but nobody can tell which.
pub(super) struct SourceAllowances {
    key: SipHasher24,
    per_second: u64,
    allowances: Vec<Allowance>,
}

impl SourceAllowances {
    pub(super) fn new(key: SipHasher24, per_second: u64) -> Self {
        Self { key, per_second, allowances: vec![Allowance::default(); 16_384] }
    }

    pub(super) fn spend(&mut self, now: Time, ip: IpAddr) -> bool {
        let index = keyed_hash(&self.key, &("source", source(ip))) as usize % self.allowances.len();
        self.allowances[index].spend(now, 1, self.per_second)
    }
}
