//! KCP. A datagram has no number of its own, only segments that keep theirs when sent again.

use super::numbering::{Contents, Numbered, Numbering};
use super::{Protocol, end_of, little_endian};
use crate::stats::MILLI;
use crate::{Counter, Datagram, Message};

const HEADER_BYTES: usize = 24;
const PUSH: u8 = 81;
const ACK: u8 = 82;
const WINDOW_PROBE: u8 = 83;
const WINDOW_SIZE: u8 = 84;
const MAX_CONVERSATIONS: usize = 16;
/// Unless it is told otherwise, KCP sends and acknowledges only this often.
const DEFAULT_FLUSH_MS: i64 = 100;
/// A flush is late by up to the time between the game's calls of `update`.
const FLUSH_ERROR_MS: i64 = 17;

#[derive(Clone, Default)]
pub(super) struct Kcp {
    conversations: Vec<Conversation>,
    contents: Contents,
}

#[derive(Clone, Default)]
struct Conversation {
    id: u64,
    numbering: Numbering,
    flushes: Flushes,
}

/// Tells the default flush interval by the timestamps that it leaves.
#[derive(Clone, Default)]
struct Flushes {
    /// Each end's latest timestamp, and how many intervals that was after the one before.
    latest: [Option<(Counter, i64)>; 2],
    count: u64,
    on_the_beat: u64,
    /// Those that a game which merely sends at that pace would not explain.
    telling: u64,
}

impl Flushes {
    fn take(&mut self, end: usize, clock: Counter, segments: usize) {
        let (before, beats_before) = self.latest[end].unwrap_or((clock, 0));
        let step = clock.past(before);
        let beats = (step + DEFAULT_FLUSH_MS / 2) / DEFAULT_FLUSH_MS;
        self.latest[end] = Some((clock, beats));
        if step > 0 {
            let is_on_the_beat =
                beats > 0 && (step - beats * DEFAULT_FLUSH_MS).abs() <= FLUSH_ERROR_MS;
            self.count += 1;
            self.on_the_beat += u64::from(is_on_the_beat);
            self.telling += u64::from(segments > 1 || beats != beats_before);
        }
    }

    fn are_default(&self) -> bool {
        self.count >= 4 && 4 * self.on_the_beat >= 3 * self.count && 4 * self.telling >= self.count
    }
}

impl Protocol for Kcp {
    fn name(&self) -> &str {
        "kcp"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        if !read(datagram, &mut self.contents, message) {
            return false;
        }
        let all = &mut self.conversations;
        let index = all.iter().position(|it| it.id == message.stream).unwrap_or_else(|| {
            all.drain(..all.len() / MAX_CONVERSATIONS);
            all.push(Conversation { id: message.stream, ..Conversation::default() });
            all.len() - 1
        });
        let Conversation { numbering, flushes, .. } = &mut all[index];
        numbering.number(datagram, &self.contents, message);
        if let Some(clock) = message.timestamp {
            flushes.take(end_of(datagram), clock, self.contents.messages.len());
        }
        message.extras.flush_interval = flushes.are_default().then_some(DEFAULT_FLUSH_MS * MILLI);
        true
    }
}

fn read(datagram: &Datagram, contents: &mut Contents, message: &mut Message) -> bool {
    contents.clear();
    let mut at = 0;
    while let Some(header) =
        datagram.payload.get(at..).and_then(<[u8]>::first_chunk::<HEADER_BYTES>)
    {
        let [conversation, time, number, lacks, length] =
            [0, 8, 12, 16, 20].map(|at| little_endian(&header[at..at + 4]));
        let [time, number, lacks] = [time, number, lacks].map(|it| Counter::new(it, 32));
        match header[4] {
            _ if at > 0 && conversation != message.stream => return false,
            PUSH => {
                message.timestamp = Some(time);
                message.add_update(number);
                contents.messages.push(Numbered { lane: 0, epoch: 0, number, is_reliable: true });
            }
            ACK => contents.echoes.push(time),
            WINDOW_PROBE | WINDOW_SIZE => {}
            _ => return false,
        }
        (message.stream, contents.lacks) = (conversation, Some(lacks));
        message.header_bytes += HEADER_BYTES;
        at = (at + HEADER_BYTES).saturating_add(length as usize);
    }
    message.echo = contents.echoes.last().copied();
    message.kind.push_str(match (message.timestamp, message.echo) {
        (Some(_), _) => "data",
        (None, Some(_)) => "ack",
        (None, None) => "window",
    });
    message.clock_rate = Some(1000.0);
    contents.is_partial = datagram.payload.len() < datagram.length && at < datagram.length;
    at > 0 && (at == datagram.length || contents.is_partial)
}
