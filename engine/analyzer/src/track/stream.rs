//! One direction of a flow, packet by packet.

use std::ops::Range;

use super::answers::Answer;
use super::timing::Timing;
use super::{Commons, MAX_CLOSE_STREAMS, Sight};
use crate::Message;
use crate::bandwidth::{Bookmark, Bytes, Packet};
use crate::cheats::{Offences, Rhythm};
use crate::latency::Legs;
use crate::loss::{Place, Sequence, Updates};
use crate::message::Numbers;
use crate::stats::{Bin, Mean};

/// The last is for all types beyond these.
const MAX_KINDS: usize = 64;
const MAX_KIND_BYTES: usize = 64;
const MAX_VERSIONS: usize = 8;
/// A stream is followed closely from its start, and stays so after this many packets if there is room.
pub(super) const PACKETS_OF_A_CLOSE_STREAM: u64 = 32;

#[derive(Clone, Default)]
pub(super) struct StreamTrack {
    pub(super) direction: usize,
    pub(super) id: u64,
    pub(super) serial: u64,
    pub(super) packets: u64,
    /// Those that no key opened, and the others that are not a handshake's.
    pub(super) encrypted: u64,
    pub(super) readable: u64,
    pub(super) during: Range<i64>,
    pub(super) kinds: Vec<(String, Bytes)>,
    bookmark: Bookmark,
    /// This one, and the one before it.
    session_ids: [Option<u64>; 2],
    pub(super) sessions: u64,
    /// The packets of this session, beyond its handshake.
    pub(super) played: u64,
    pub(super) versions: Vec<u64>,
    pub(super) unknown_version: Option<u64>,
    pub(super) sequence: Sequence,
    pub(super) numbers: Numbers,
    pub(super) has_lost_after_capture: bool,
    pub(super) flush_interval: Option<i64>,
    pub(super) updates: Updates,
    /// A number that the other end has acknowledged before it was seen.
    pub(super) vouched: Option<i64>,
    pub(super) legs: Legs,
    pub(super) mean_leg: Mean,
    /// How many answers in a row could not be true.
    pub(super) false_answers: u64,
    pub(super) impossible: Offences,
    pub(super) replayed_at: Option<i64>,
    pub(super) rhythm: Option<Box<Rhythm>>,
    pub(super) timing: Timing,
}

impl StreamTrack {
    pub(super) fn new(serial: u64, direction: usize, id: u64) -> Self {
        Self { serial, direction, id, ..Self::default() }
    }

    #[inline]
    pub(super) fn is(&self, direction: usize, id: u64) -> bool {
        self.direction == direction && self.id == id
    }

    /// Gives where the packet falls, and its leg if it is new and has one.
    #[inline]
    pub(super) fn take(
        &mut self,
        sight: Sight,
        message: &Message,
        mut other: Option<&mut Self>,
        blind_spots: &mut Vec<Range<i64>>,
        commons: &mut Commons,
        bin: &mut Bin,
    ) -> (Place, Option<i64>) {
        let (kind, at) = (self.count(sight, message, commons), sight.at);
        if message.extras.is_of_unknown_version {
            self.unknown_version = message.version;
            return (Place::Stray, None);
        }
        let extras = &message.extras;
        (self.numbers, self.flush_interval) = (extras.numbers, extras.flush_interval);
        self.has_lost_after_capture = extras.is_captured_at_sender;
        let mut place = self.place(message, at);
        if matches!(place, Place::Newest(1..))
            && self.is_in_blind_spot(other.as_deref_mut(), blind_spots)
        {
            place = Place::Newest(0);
            self.timing.skip_gap();
        }
        let is_timed = sight.datagram.at.is_some();
        let answer = match (place, &mut other) {
            (Place::Copy | Place::Stray, _) => Answer::default(),
            (_, Some(other)) if is_timed => self.answer(other, message, at, place, blind_spots),
            _ => Answer::default(),
        };
        let is_numbered = message.sequence.is_some() && self.numbers == Numbers::Own;
        if let Some(timestamp) =
            message.timestamp.filter(|_| !is_numbered || other.is_some_and(|it| it.legs.echoes))
        {
            self.legs.keep_stamp(timestamp, at);
        }
        let has_news = self.take_contents(message, place, at);
        bin.lost = match place {
            Place::Newest(missing) => missing as i64,
            Place::Late(_) => -1,
            _ => 0,
        };
        if is_timed {
            let is_break = self.timing.take(sight, message, (place, has_news), answer, bin);
            self.sessions += u64::from(is_break);
        }
        if !matches!(place, Place::Copy | Place::Stray) {
            self.sample(sight, message, kind, commons);
        }
        (place, answer.leg.filter(|_| !matches!(place, Place::Late(_))))
    }

    #[inline]
    pub(super) fn note_round_trip(&mut self, at: i64, micros: i64) {
        if let Some(close) = &mut self.timing.close {
            let mut bin = Bin { max_rtt: micros, ..Bin::default() };
            bin.rtt.add(micros as f64);
            close.series.add(at, &bin);
        }
    }

    /// Gives the index of its type.
    #[inline]
    fn count(
        &mut self,
        Sight { datagram, at }: Sight,
        message: &Message,
        commons: &mut Commons,
    ) -> usize {
        self.during = if self.packets == 0 {
            at..at
        } else {
            self.during.start.min(at)..self.during.end.max(at)
        };
        self.packets += 1;
        self.encrypted += u64::from(message.extras.is_encrypted);
        self.readable += u64::from(!message.extras.is_encrypted && !message.is_handshake);
        if self.packets == PACKETS_OF_A_CLOSE_STREAM {
            self.timing.close.take_if(|_| commons.close_streams >= MAX_CLOSE_STREAMS);
            commons.close_streams += 1;
        }
        if let Some(version) =
            message.version.filter(|version| self.versions.last() != Some(version))
        {
            self.versions.retain(|&known| known != version);
            self.versions.drain(..self.versions.len() / MAX_VERSIONS);
            self.versions.push(version);
        }
        let name = &message.kind[..message.kind.floor_char_boundary(MAX_KIND_BYTES)];
        let index = self.kinds.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            let name = if self.kinds.len() + 1 < MAX_KINDS { name } else { "other" };
            self.kinds.extend(
                (self.kinds.len() < MAX_KINDS).then(|| (name.to_owned(), Bytes::default())),
            );
            self.kinds.len() - 1
        });
        let header =
            message.header_bytes.saturating_add(message.trailer_bytes).min(datagram.length);
        self.kinds[index].1.join(&Bytes {
            packets: 1,
            network_header_bytes: datagram.network_bytes() as u64,
            protocol_header_bytes: header as u64,
            payload_bytes: (datagram.length - header) as u64,
        });
        index
    }

    #[inline]
    fn place(&mut self, message: &Message, at: i64) -> Place {
        let mut is_first = self.packets == 1;
        if message.session.is_some() && message.session != self.session_ids[0] {
            if message.session == self.session_ids[1] {
                return Place::Stray;
            }
            is_first |= self.session_ids[0].is_some();
            self.session_ids = [message.session, self.session_ids[0]];
        }
        if is_first {
            self.sequence.end_session();
        }
        // A session's first packets may have no number.
        let may_restart = is_first || self.sequence.has_begun();
        let place = match message.sequence {
            Some(number) => self.sequence.place(number, at),
            None if is_first => Place::First,
            None => Place::Newest(0),
        };
        if place == Place::First && may_restart {
            self.played = 0;
            self.updates.end_session();
        }
        if matches!(place, Place::First | Place::Newest(_)) && !message.is_handshake {
            self.sessions += u64::from(self.played == 0);
            self.played += 1;
        }
        self.replayed_at = self.replayed_at.or((self.sequence.replayed > 0).then_some(at));
        place
    }

    /// Gives whether it has something new for its receiver.
    #[inline]
    fn take_contents(&mut self, message: &Message, place: Place, at: i64) -> bool {
        let lost = match place {
            Place::First => 0,
            Place::Newest(lost) if self.numbers == Numbers::Own => lost,
            // These protocols resend, and repeat nothing ahead of time.
            Place::Newest(_) => 0,
            Place::Late(_) => {
                message.updates.iter().for_each(|&run| self.updates.take_late(run));
                return false;
            }
            Place::Copy | Place::Stray => return false,
        };
        if let Some(what) = &message.impossible {
            self.impossible.add(1, at, || format!("; in the first, {what}"));
        }
        let new: u64 = message.updates.iter().map(|&run| self.updates.take(run, lost, at)).sum();
        if let (Some(changes), Some(newest)) = (message.extras.input_changes, self.updates.newest())
        {
            let unseen = changes & !u64::MAX.unbounded_shl(new.min(64) as u32);
            self.rhythm.get_or_insert_default().note_changes(newest, unseen, at);
        } else if let Some(input) = message.input {
            let tick = self.updates.newest().unwrap_or(if message.sequence.is_some() {
                self.sequence.newest()
            } else {
                self.packets as i64
            });
            self.rhythm.get_or_insert_default().note_input(tick, input, at);
        }
        new > 0 || message.updates.is_empty()
    }

    #[inline]
    fn sample(
        &mut self,
        Sight { datagram, at }: Sight,
        message: &Message,
        kind: usize,
        commons: &mut Commons,
    ) {
        let body = message.header_bytes..datagram.length.saturating_sub(message.trailer_bytes);
        let packet = Packet {
            at: at - self.timing.latest_transit,
            kind: kind as u8,
            network_bytes: datagram.network_bytes() as u8,
            is_needed: message.input.is_some()
                || !message.updates.is_empty()
                || message.is_handshake
                || message.extras.is_bulk,
            is_packed: message.extras.is_packed,
            length: datagram.length as u16,
        };
        commons.sampler.offer(
            self.serial,
            &mut self.bookmark,
            packet,
            datagram.payload.get(body).unwrap_or_default(),
        );
    }
}
