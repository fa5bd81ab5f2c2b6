//! One connected client.

use std::time::Duration;

use lagstorm_core::bits::{BitReader, Malformed};
use lagstorm_core::connection::Payload;
use lagstorm_core::{Input, LinkStats, canonical};

use super::buffer::{InputBuffer, Waiting};
use super::lead::Lead;
use super::replica::Replica;
use super::ticket::Ticket;
use crate::scene::PARTS;
use crate::settings::ticks;
use crate::wire::inputs::{self, Acks};
use crate::wire::snapshot::{Header, LEAD_REACH, TICK_REACH};

/// For the frame that a scene stays on the screen, and for error in the measured round trip.
const VIEW_SLACK: Duration = Duration::from_millis(50);
const VIEW_SLACK_TICKS: f64 = 3.0;

pub(super) struct Guest<I> {
    pub(super) buffer: InputBuffer<I>,
    pub(super) lead: Lead,
    pub(super) replica: Replica,
    /// The newest. They wait for the next snapshot, so that a replica is fetched from memory once.
    pub(super) acks: Acks,
    pub(super) has_joined: bool,
    /// The ticks in a row that had no input; `None` until one has come.
    pub(super) missed: Option<u64>,
    /// Datagrams tell the time again once the client has a snapshot from this tick on.
    pub(super) resumed_at: u64,
    /// A lead that the newest are all near, and the tick since which they have been.
    anchor: Option<(i64, u64)>,
}

impl<I: Input> Guest<I> {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self {
            buffer: InputBuffer::new(tick_rate),
            lead: Lead::default(),
            replica: Replica::default(),
            acks: Acks::default(),
            has_joined: false,
            missed: None,
            resumed_at: 0,
            anchor: None,
        }
    }

    pub(super) fn handle_inputs(
        &mut self,
        payload: &Payload,
        newest_sent: u64,
        next_tick: u64,
        tick_rate: u32,
    ) -> Result<(), Malformed> {
        let reader = &mut BitReader::new(payload.bytes);
        let header = inputs::Header::read(reader)?;
        let acks = header.acks.expand(newest_sent)?;
        if acks.newest >= self.acks.newest {
            self.acks = acks;
        }
        if payload.behind == 0 && self.replica.acked_tick >= self.resumed_at {
            self.lead.note(&header, next_tick, tick_rate);
        }
        header.read_inputs(reader, |tick, bytes, view| {
            let Some(early_by) = tick.checked_sub(next_tick) else { return Ok(()) };
            if let Some(place) = self.buffer.vacancy(early_by) {
                let input = canonical::unpack(bytes).map_err(|_| Malformed)?;
                *place = Some(Waiting { input, view, early_by });
            }
            Ok(())
        })
    }

    /// It is long, unless the client is sure to have one that it can read a short one by.
    pub(super) fn header(&mut self, tick: u64, ticket: &Ticket, link: LinkStats) -> Option<Header> {
        let round_trip = link.rtt.unwrap_or_default();
        let lead =
            self.lead.get(round_trip + Duration::from_secs(1) / ticket.service.snapshot_rate)?;
        let anchor = self.anchor.filter(|(anchor, _)| anchor.abs_diff(lead) < LEAD_REACH / 2);
        let (_, since) = *self.anchor.insert(anchor.unwrap_or((lead, tick)));
        let acked = self.replica.acked_tick;
        let is_short = acked >= since && tick - acked < TICK_REACH;
        Some(Header { tick, lead, service: (!is_short).then_some(ticket.service) })
    }

    /// The oldest moment that the input of `tick` can have been aimed at, in parts of a tick: a
    /// snapshot went out, was drawn late, and the input came back and waited.
    pub(super) fn oldest_view(
        &self,
        tick: u64,
        early_by: u64,
        ticket: &Ticket,
        link: LinkStats,
        rate: u32,
    ) -> u64 {
        let travel = link.rtt.unwrap_or_default() + link.jitter * 4;
        let measured = ticks(travel + ticket.service.interpolation_delay + VIEW_SLACK, rate)
            + VIEW_SLACK_TICKS
            + early_by as f64;
        // The input acts on the state of the tick before its own.
        let oldest = (tick - 1) as f64 - measured.min(ticks(ticket.max_rewind, rate));
        (oldest * PARTS as f64) as u64
    }

    pub(super) fn bytes(&self) -> usize {
        self.buffer.bytes() + self.replica.bytes()
    }
}
