//! Fills one client's snapshot: the critical fields, and then whatever is most pressing and fits.

use lagstorm_core::MAX_DATAGRAM_BYTES;
use lagstorm_core::Time;
use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{IP_HEADER_BYTES, Link, MAX_PAYLOAD_BYTES, Purse};

use super::known::Known;
use super::replica::{Due, Replica};
use crate::capture::{Capture, Layouts};
use crate::interest::Wish;
use crate::outbox::Outbox;
use crate::remote::Remote;
use crate::wire::snapshot::{Cursor, Header, MAX_PARTS};

/// What a datagram costs besides its payload.
const OVERHEAD_BYTES: usize = IP_HEADER_BYTES + MAX_DATAGRAM_BYTES - MAX_PAYLOAD_BYTES;

/// With less room than this, a further datagram would be mostly headers.
const MIN_PART_BYTES: usize = 256;

/// What one snapshot is of.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) header: Header,
    pub(super) avatar: Option<u32>,
    pub(super) intervals: [u32; 2],
    pub(super) capture: &'a Capture,
    pub(super) layouts: Layouts<'a>,
}

/// How long each kind of update may make a payload. Only `other` keeps to the budget.
#[derive(Clone, Copy)]
struct Limits {
    first: usize,
    critical: usize,
    other: usize,
}

/// Its buffers serve every client in turn.
#[derive(Default)]
pub(super) struct Packer {
    pub(super) wishes: Vec<Wish>,
    known: Vec<Known>,
    due: Vec<Due>,
    bits: BitWriter,
}

impl Packer {
    /// Sends a snapshot of `wishes`, unless the budget cannot pay for a useful one. Gives how many
    /// updates were due and have to wait.
    pub(super) fn send<A: Clone + PartialEq>(
        &mut self,
        now: Time,
        subject: Subject,
        replica: &mut Replica,
        remote: &mut Remote<A>,
        outbox: &mut Outbox<A>,
    ) -> usize {
        let Subject { capture, intervals, .. } = subject;
        replica.refresh(
            capture,
            (&self.wishes, subject.avatar),
            intervals,
            &mut self.known,
            &mut self.due,
        );
        let avatar = subject.avatar.and_then(|id| replica.index_of(id));
        let mut done = 0;
        for part in 0..MAX_PARTS {
            let Some(room) = remote.room(now, Purse::Play) else { break };
            let whole = remote.connection.link().map_or(0, Link::whole_payload_bytes);
            let is_wanted = |due: &Due| due.is_critical || room >= MIN_PART_BYTES;
            if part > 0 && !self.due.get(done).is_some_and(is_wanted) {
                break;
            }
            let avatar = avatar.filter(|_| part == 0);
            let cursor = self.write_head(subject, replica, part, avatar);
            let head_bytes = self.payload_bytes();
            // Only the first part may go in pieces: the others are known by their sequence numbers.
            let longest = if part == 0 { MAX_PAYLOAD_BYTES } else { whole };
            let limits = Limits { first: longest, critical: whole, other: whole.min(room) };
            let taken = self.write_updates(subject, replica, cursor, done, limits);
            // Were the critical fields to take all that is earned, the rest would starve.
            let is_cramped =
                done + taken < self.due.len() && room < 2 * head_bytes + OVERHEAD_BYTES;
            let must_wait = is_cramped || self.payload_bytes() > room;
            if part == 0 && must_wait && !remote.connection.budget(now).is_full(Purse::Play) {
                return self.due.len() + 1;
            } else if part > 0 && taken == 0 {
                break;
            }
            Cursor::write_end(&mut self.bits);
            let sequence = remote.send_play(now, &self.bits, outbox);
            let updated = self.due[done..][..taken].iter().map(|due| due.index);
            replica.note_sent(sequence, capture, part == 0, avatar.into_iter().chain(updated));
            done += taken;
        }
        self.due.len() - done
    }

    /// With the bit that is yet to end the list.
    fn payload_bytes(&self) -> usize {
        (self.bits.len_bits() + 1).div_ceil(8)
    }

    fn write_head(
        &mut self,
        Subject { header, capture, layouts, .. }: Subject,
        replica: &Replica,
        part: u64,
        avatar: Option<usize>,
    ) -> Cursor {
        let (mut cursor, out) = (Cursor::new(header.tick), &mut self.bits);
        out.clear();
        header.write(part, out);
        if part == 0 {
            cursor.write(layouts.globals, Some(replica.globals(capture)), out);
            match avatar.map(|index| replica.update(index, capture)) {
                Some((id, update)) => {
                    cursor.write_id(id, out);
                    cursor.write(layouts.entity, update, out);
                }
                None => Cursor::write_end(out),
            }
        }
        cursor
    }

    /// Writes those from `first` on that fit, and gives how many.
    fn write_updates(
        &mut self,
        Subject { capture, layouts, .. }: Subject,
        replica: &Replica,
        mut cursor: Cursor,
        first: usize,
        limits: Limits,
    ) -> usize {
        let mut taken = 0;
        for due in &self.due[first..] {
            let (before, (id, update)) = (self.bits.len_bits(), replica.update(due.index, capture));
            cursor.write_id(id, &mut self.bits);
            cursor.write(layouts.entity, update, &mut self.bits);
            let limit = match (taken, due.is_critical) {
                (0, _) => limits.first,
                (_, true) => limits.critical,
                (_, false) => limits.other,
            };
            if self.payload_bytes() > limit {
                self.bits.truncate(before);
                break;
            }
            taken += 1;
        }
        taken
    }
}
