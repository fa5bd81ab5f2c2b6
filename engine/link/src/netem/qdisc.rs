//! What a netem remembers from one packet to the next, and when it lets each go.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dice::Dice;
use super::slots::Turns;
use super::{Netem, Rate};
use crate::Loss;
use crate::link::Packet;

/// A queueing discipline sees whole Ethernet frames.
const ETHERNET_HEADER_BYTES: u64 = 14;

#[derive(Clone, Debug)]
pub(crate) struct Qdisc {
    link_seed: u64,
    dice: Dice,
    departures_micros: BinaryHeap<Reverse<u64>>,
    delayed_in_a_row: u32,
    rate_free_at_nanos: u64,
    turns: Turns,
}

impl Qdisc {
    pub(crate) fn new(link_seed: u64) -> Self {
        Self {
            link_seed,
            dice: Dice::new(link_seed, None),
            departures_micros: BinaryHeap::new(),
            delayed_in_a_row: 0,
            rate_free_at_nanos: 0,
            turns: Turns::default(),
        }
    }

    /// Adds its faults to those that the packet has.
    pub(crate) fn draw(&mut self, netem: &Netem, packet: &mut Packet) {
        if self.dice.netem_seed != netem.seed {
            self.dice = Dice::new(self.link_seed, netem.seed);
        }
        let dice = &mut self.dice;
        let is_copied = netem.duplicate.is_some_and(|chance| dice.duplicate.happens(chance));
        let mut is_lost = || netem.loss.is_some_and(|model| dice.loses(model));
        // A loss takes one of the two, and only a second one that remains runs the risk again.
        match (is_lost(), is_copied) {
            (true, false) => packet.is_dropped = true,
            (false, true) => packet.is_duplicated |= !is_lost(),
            _ => {}
        }
        // Linux flips the bit after it has made the copy and worked out the checksum.
        for _ in 0..=u8::from(is_copied && packet.is_duplicated) {
            let is_damaged = netem.corrupt.is_some_and(|chance| dice.corrupt.happens(chance));
            packet.bad_checksums += u8::from(is_damaged);
        }
        if let Some(jitter) = netem.jitter {
            packet.delay_micros += dice.jitter.deviation_nanos(jitter) / 1000;
        }
    }

    /// When a packet that enters at `enters_micros` leaves, its delay included.
    pub(crate) fn hold(
        &mut self,
        netem: &Netem,
        queue_micros: u64,
        enters_micros: u64,
        packet: &mut Packet,
    ) -> Result<u64, Loss> {
        let leaves_micros = self.enqueue(netem, queue_micros, enters_micros, packet)?;
        // The copy takes up room and time of its own.
        packet.is_duplicated = packet.is_duplicated
            && self.enqueue(netem, queue_micros, enters_micros, &mut packet.clone()).is_ok();
        Ok(leaves_micros)
    }

    fn enqueue(
        &mut self,
        netem: &Netem,
        queue_micros: u64,
        enters_micros: u64,
        packet: &mut Packet,
    ) -> Result<u64, Loss> {
        while self.departures_micros.peek().is_some_and(|first| first.0 <= packet.sent_micros) {
            self.departures_micros.pop();
        }
        if netem.limit.is_some_and(|limit| self.departures_micros.len() >= limit as usize) {
            return Err(Loss::QueueFull);
        }
        if self.skips_queue(netem) {
            packet.may_overtake = true;
            return Ok(enters_micros);
        }
        let frame_bytes = packet.wire_bytes + ETHERNET_HEADER_BYTES;
        let mut at_micros = packet.delayed_from(enters_micros);
        if let Some(rate) = netem.rate {
            let starts_at_nanos = self.rate_free_at_nanos.max(at_micros.saturating_mul(1000));
            let wait_micros = (starts_at_nanos / 1000).saturating_sub(at_micros);
            if netem.limit.is_none() && wait_micros > queue_micros {
                return Err(Loss::QueueFull);
            }
            self.rate_free_at_nanos = starts_at_nanos.saturating_add(nanos_for(rate, frame_bytes));
            at_micros = self.rate_free_at_nanos.div_ceil(1000);
        }
        if let Some(slot) = netem.slot {
            let wait_micros = || {
                let deviation = self.dice.slot.deviation_nanos(slot.spread) / 1000;
                (slot.wait.as_micros() as u64).saturating_add_signed(deviation)
            };
            let turn_micros =
                self.turns.take(slot, [enters_micros, at_micros], frame_bytes, wait_micros);
            // The packets of one turn leave in the order in which they fell due. A head start of
            // a thousandth of the wait puts them in that order.
            let is_jittery = netem.jitter.is_some_and(|jitter| !jitter.amount.is_zero());
            at_micros = turn_micros - if is_jittery { (turn_micros - at_micros) / 1000 } else { 0 };
        }
        self.departures_micros.push(Reverse(at_micros));
        Ok(at_micros)
    }

    fn skips_queue(&mut self, netem: &Netem) -> bool {
        let skips = netem.reorder.is_some_and(|reorder| {
            self.delayed_in_a_row >= reorder.gap.saturating_sub(1)
                && self.dice.reorder.happens(reorder.chance)
        });
        self.delayed_in_a_row = if skips { 0 } else { self.delayed_in_a_row.saturating_add(1) };
        skips
    }
}

fn nanos_for(rate: Rate, frame_bytes: u64) -> u64 {
    let mut bytes = u128::from(frame_bytes.saturating_add_signed(rate.packet_overhead.into()));
    if rate.cell_size > 0 {
        let cell_bytes = rate.cell_size.saturating_add_signed(rate.cell_overhead);
        bytes = bytes.div_ceil(rate.cell_size.into()) * u128::from(cell_bytes);
    }
    (bytes * 8_000_000_000 / u128::from(rate.bits_per_second.max(1))).try_into().unwrap_or(u64::MAX)
}
