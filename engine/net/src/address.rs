//! Where a session's datagrams go.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use lagstorm_core::PeerId;

/// The address type of a session that a [`Driver`](crate::Driver) carries.
///
/// It is a socket address, or a slot in a [`Room`](crate::Room). A slot stays the same whichever
/// path its datagrams take, so the session never sees the path change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(pub(crate) Place);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Socket(SocketAddr),
    Slot(PeerId),
}

impl Address {
    /// Whoever holds this slot in the driver's room.
    pub fn slot(peer: PeerId) -> Self {
        Self(Place::Slot(peer))
    }

    /// The slot that it is, if it is one.
    pub fn as_slot(self) -> Option<PeerId> {
        if let Place::Slot(peer) = self.0 { Some(peer) } else { None }
    }

    /// The socket address that it is, if it is one.
    #[inline]
    pub fn as_socket(self) -> Option<SocketAddr> {
        if let Place::Socket(address) = self.0 { Some(address) } else { None }
    }
}

impl From<SocketAddr> for Address {
    #[inline]
    fn from(address: SocketAddr) -> Self {
        Self(Place::Socket(canonical(address)))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Place::Socket(address) => address.fmt(f),
            Place::Slot(peer) => write!(f, "slot {peer}"),
        }
    }
}

/// An address to bind, with any free port, from which `remote` can be reached. It is on loopback if
/// `remote` is, so a match on one machine stays out of other machines' reach.
pub fn bind_address_for(remote: SocketAddr) -> SocketAddr {
    match remote.ip().to_canonical() {
        ip if ip.is_loopback() => (ip, 0).into(),
        IpAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        IpAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}

/// One spelling for each address: a dual-stack socket calls `1.2.3.4` `::ffff:1.2.3.4`, and a flow
/// label may differ from packet to packet.
#[inline]
pub(crate) fn canonical(address: SocketAddr) -> SocketAddr {
    let SocketAddr::V6(mut v6) = address else { return address };
    v6.set_flowinfo(0);
    v6.ip().to_ipv4_mapped().map_or(v6.into(), |v4| (v4, v6.port()).into())
}

/// Where this machine reaches a socket that is bound to `address`.
#[cfg(feature = "tokio")]
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        ip if ip == Ipv4Addr::UNSPECIFIED => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        ip if ip == Ipv6Addr::UNSPECIFIED => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

/// `to`, as a socket bound to `local` needs it.
#[inline]
pub(crate) fn spelt_for(local: SocketAddr, to: SocketAddr) -> SocketAddr {
    match (local, to) {
        (SocketAddr::V6(_), SocketAddr::V4(to)) => (to.ip().to_ipv6_mapped(), to.port()).into(),
        _ => to,
    }
}
