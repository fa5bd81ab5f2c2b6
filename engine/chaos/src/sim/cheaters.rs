//! What `cheat` events do to a datagram on its way out. The intruder makes the copies that they send.

use lagstorm_core::connection::DataPacket;
use lagstorm_scenario::{Action, Cheat, Scenario};

use super::datagram::Label;
use super::spans::{Spans, span_micros};

/// Where a data packet has the high byte of its ack.
const ACK_HIGH_BYTE: usize = 4;

pub(super) struct Cheaters(Spans<(usize, Cheat)>);

impl Cheaters {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let cheats = scenario.events.iter().filter_map(|event| match &event.action {
            Action::Cheat { peer, kind } => {
                Some((span_micros(scenario, event), (peer.index, *kind)))
            }
            _ => None,
        });
        Self(Spans::new(cheats.collect()))
    }

    /// When what a machine sends now meets its link, and whether it is tampered with.
    #[inline]
    pub(super) fn meddle(&mut self, machine: usize, now_micros: u64) -> (u64, bool) {
        let (mut leaves_at, mut is_tampered_with) = (now_micros, false);
        if !self.0.is_empty() {
            for (during, (_, kind)) in self.0.at(now_micros).iter().filter(|it| it.1.0 == machine) {
                is_tampered_with |= *kind == Cheat::Tamper;
                leaves_at = leaves_at.max(if *kind == Cheat::LagSwitch { during.end } else { 0 });
            }
        }
        (leaves_at, is_tampered_with)
    }
}

/// Falsifies the ack of a data packet, and leaves any other datagram as it is.
pub(super) fn tamper(datagram: &mut [u8], label: &mut Label) {
    let header_bytes = label.header_bytes(datagram.len());
    let packet = &mut datagram[header_bytes..];
    if label.stamp().is_some() && DataPacket::parse(packet).is_some() {
        packet[ACK_HIGH_BYTE] = packet[ACK_HIGH_BYTE].wrapping_add(8);
        *label = Label::Damaged;
    }
}
