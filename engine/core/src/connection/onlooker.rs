//! What a packet says to someone who has no key, and so cannot tell whether it is true.

use std::collections::BTreeMap;
use std::time::Duration;

use super::packet::Sequence;
use super::{DataPacket, HelloPacket, rtt};
use crate::canonical;

impl<'a> DataPacket<'a> {
    /// The low bits of its sequence number.
    pub fn claimed_sequence(&self) -> u16 {
        match self.header.sequence {
            Sequence::Short(low) => low,
            Sequence::Long(whole) => whole as u16,
        }
    }

    /// The low bits of the newest sequence number that its sender had, and for how long.
    pub fn claimed_ack(&self) -> (u16, Option<Duration>) {
        (self.header.ack, rtt::decode_hold(self.header.hold))
    }

    pub fn unverified_payload(&self) -> &'a [u8] {
        self.payload
    }
}

impl HelloPacket<'_> {
    /// The low bits of its sequence number.
    pub fn claimed_sequence(&self) -> u16 {
        self.hello.sequence as u16
    }

    pub fn claimed_version(&self) -> u16 {
        self.hello.version
    }

    /// `None` if they are laid out in another version's way.
    pub fn claimed_terms(&self) -> Option<BTreeMap<String, String>> {
        canonical::decode(self.terms).ok()
    }
}
