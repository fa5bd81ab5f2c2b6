//! What `cheat` events do to a datagram on its way out. The intruder makes the copies that they send.

use std::ops::Range;

use lagstorm_core::connection::DataPacket;
use lagstorm_scenario::{Action, Cheat, Scenario};

use super::sockets::Sent;
use super::span_micros;

/// Where a data packet has the high byte of its ack.
const ACK_HIGH_BYTE: usize = 4;

pub(super) struct Cheaters(Vec<(usize, Cheat, Range<u64>)>);

impl Cheaters {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let cheats = scenario.events.iter().filter_map(|event| match &event.action {
            Action::Cheat { peer, kind } => Some((peer.index, *kind, span_micros(scenario, event))),
            _ => None,
        });
        let mut cheats: Vec<_> = cheats.collect();
        cheats.sort_by_key(|(_, _, during)| during.start);
        Self(cheats)
    }

    /// Gives when the datagram meets its link.
    #[inline]
    pub(super) fn meddle(&self, sent: &mut Sent) -> u64 {
        let mut leaves_at = sent.at_micros;
        for (_, kind, during) in self.0.iter().filter(|(peer, ..)| *peer == sent.from) {
            match kind {
                Cheat::LagSwitch if during.contains(&leaves_at) => leaves_at = during.end,
                Cheat::Tamper
                    if during.contains(&sent.at_micros)
                        && DataPacket::parse(sent.datagram.payload()).is_some() =>
                {
                    sent.datagram.edit(ACK_HIGH_BYTE, |byte| byte.wrapping_add(8));
                }
                _ => {}
            }
        }
        leaves_at
    }
}
