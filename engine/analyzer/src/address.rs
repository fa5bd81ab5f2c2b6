//! Sets of addresses, as people type them.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use ipnet::IpNet;

/// Some addresses: `10.0.0.7`, `10.0.0.0/8`, `10.0.0.7:7777`, `[::1]:7777`, or a port alone as `:7777`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressRange {
    network: Option<IpNet>,
    port: Option<u16>,
}

impl AddressRange {
    /// Whether `address` is among them.
    pub fn contains(&self, address: SocketAddr) -> bool {
        self.port.is_none_or(|port| port == address.port())
            && self.network.is_none_or(|network| network.contains(&address.ip()))
    }

    /// It is greater for a range that lies within another.
    pub(crate) fn narrowness(&self) -> (u8, bool) {
        (self.network.map_or(0, |network| network.prefix_len()), self.port.is_some())
    }
}

impl FromStr for AddressRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (network, port) = if let Ok(ip) = text.parse::<IpAddr>() {
            (Some(ip.into()), None)
        } else if let Ok(network) = text.parse() {
            (Some(network), None)
        } else if let Ok(address) = text.parse::<SocketAddr>() {
            (Some(address.ip().into()), Some(address.port()))
        } else if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse() {
            (None, Some(port))
        } else {
            return Err(
                "expected addresses such as `10.0.0.7`, `10.0.0.0/8`, `10.0.0.7:7777` or `:7777`"
                    .to_owned(),
            );
        };
        Ok(Self { network, port })
    }
}
