//! Protocols: the trait, the built-in ones, and those defined in YAML.

mod definition;
mod enet;
mod kcp;
mod lagstorm;
mod netcode;
mod numbering;
mod raknet;
mod rtp;

use std::collections::BTreeMap;
use std::net::SocketAddr;

pub use definition::Definition;
pub(crate) use lagstorm::data_packet as lagstorm_data_packet;
use lagstorm_scenario::named_enum;

use crate::{Datagram, Message};

/// Reads a game's datagrams. Each pair of addresses gets a clone of its own, which may remember things.
///
/// ```
/// use lagstorm_analyzer::{Analyzer, Counter, Datagram, Message, Protocol};
///
/// #[derive(Clone)]
/// struct Pong;
///
/// impl Protocol for Pong {
///     fn name(&self) -> &str {
///         "pong"
///     }
///
///     fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
///         let &[b'P', sequence, ack, ..] = datagram.payload() else { return false };
///         message.sequence = Some(Counter::new(sequence.into(), 8));
///         message.ack = Some(Counter::new(ack.into(), 8));
///         message.header_bytes = 3;
///         true
///     }
/// }
///
/// let analyzer = Analyzer::default().with_protocol(Pong);
/// ```
pub trait Protocol: Send + 'static {
    /// What reports call it.
    fn name(&self) -> &str;

    /// Fills in `message`, which is blank. For another protocol's datagram it gives `false`, and
    /// must remember nothing of it. The bytes may be anything.
    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool;

    /// What this end has said or shown of its settings.
    fn settings(&self, sender: SocketAddr) -> BTreeMap<String, String> {
        let _ = sender;
        BTreeMap::new()
    }

    /// The settings on which the two ends must agree and do not, each in words.
    fn mismatches(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Makes the clone for one more flow.
pub(crate) type Maker = Box<dyn Fn() -> Box<dyn Protocol> + Send>;

pub(crate) fn maker(protocol: impl Protocol + Clone) -> Maker {
    Box::new(move || Box::new(protocol.clone()))
}

named_enum! {
    /// A protocol that needs no definition.
    BuiltIn, "protocol" {
        /// Lagstorm's own, in either mode.
        Lagstorm = "lagstorm",
        /// KCP, with no layer of encryption or error correction around it.
        Kcp = "kcp",
        /// RakNet.
        RakNet = "raknet",
        /// RTP, which is tried last since the most can pass for it.
        Rtp = "rtp",
        /// ENet 1.3, with or without checksums.
        Enet = "enet",
        /// netcode.io, which renet and yojimbo use.
        Netcode = "netcode",
    }
}

impl BuiltIn {
    pub(crate) fn maker(self) -> Maker {
        match self {
            Self::Lagstorm => maker(lagstorm::Lagstorm::default()),
            Self::Kcp => maker(kcp::Kcp::default()),
            Self::RakNet => maker(raknet::RakNet),
            Self::Rtp => maker(rtp::Rtp::default()),
            Self::Enet => maker(enet::Enet::default()),
            Self::Netcode => maker(netcode::Netcode),
        }
    }
}

/// Which of a flow's two ends sent a datagram, as 0 or 1.
fn end_of(datagram: &Datagram) -> usize {
    usize::from(datagram.src > datagram.dst)
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
