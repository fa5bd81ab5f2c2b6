//! What members say to each other on every tick: a status, inputs, and what they pass on for others.

use lagstorm_core::bits::{Malformed, expand_u16};
use lagstorm_core::connection::Payload;
use lagstorm_core::{Input, Snapshot, Time};

use super::Playing;
use super::detours::Detours;
use super::fast_path::has_begun;
use super::frames::Holdings;
use super::members::Members;
use crate::context::Context;
use crate::desync::Resync;
use crate::input;
use crate::membership::Membership;
use crate::pacing::Lead;
use crate::peers::EAGER_DIAL;
use crate::seats::Seats;
use crate::wire::{
    self, Commit, Compact, Item, Reader, Receipt, RelayQueue, RelayRequest, Report, Status,
    ViewName, Writer,
};

/// An overtaken packet has nothing new unless it was sent on the same tick as the newest. Ignoring
/// older ones also keeps a 16-bit anchor from being read as a later frame.
const MAX_PACKETS_BEHIND: u64 = 64;

/// What a datagram has room for after a compact header with the longest checksum.
const MAX_COMPACT_INPUT_BITS: usize = wire::MAX_BITS - 112;

/// The most that the frame count of the sender's own inputs takes, with the bit before it.
const COUNT_BITS: usize = 28;

pub(super) const MAX_EXTRA_DATAGRAMS: u32 = 8;

/// Once a peer has acknowledged nothing new for this many ticks, it is sent fewer of those.
const PATIENCE_TICKS: u64 = 30;

/// Takes a fellow's routine status and its inputs.
#[inline]
pub(super) fn read_compact<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &mut Playing<I>,
    cx: &mut Context<I, S, A>,
    seat: usize,
    payload: &Payload,
    now: Time,
) -> Result<(), Malformed> {
    if payload.behind > MAX_PACKETS_BEHIND {
        return Ok(());
    }
    let mut at = Reader::new(payload.bytes, cx.config.format);
    let Compact { anchor, count, frame, digest, receipt } =
        Compact::read(&mut at, cx.simulation.timeline.current())?;
    let member = &mut playing.members[seat];
    let is_fast = now < playing.fast_until
        && receipt.view == ViewName::Shared(playing.membership.view().id.epoch as u8)
        && payload.sequence > member.sequence
        && playing.membership.hear_progress(seat, frame, digest);
    let through = if is_fast {
        member.sequence = payload.sequence;
        member.note_progress(Some(digest), None);
        member.take_receipt(receipt, Some(frame));
        u64::MAX
    } else {
        let status = Status { frame, digest: Some(digest), ..Status::default() };
        playing.fast_until = Time::ZERO;
        take_direct(playing, cx, (seat, payload.sequence), status, receipt);
        playing.carry_out_effects(cx, now);
        playing.membership.intake(seat, seat)
    };
    let intake = cx.simulation.intake(through, false);
    let players = &mut cx.simulation.timeline.players;
    cx.simulation.streams[seat]
        .read_counted((anchor, count), intake, &mut at.bits, players)
        .map(drop)
}

/// Takes a fellow's status of any other kind, or what it passes on.
pub(super) fn read_in_full<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &mut Playing<I>,
    cx: &mut Context<I, S, A>,
    seat: usize,
    payload: &Payload,
    now: Time,
) -> Result<(), Malformed> {
    if payload.behind > MAX_PACKETS_BEHIND {
        return Ok(());
    }
    let mut at = Reader::new(payload.bytes, cx.config.format);
    at.anchor = expand_u16(at.bits.read(16)? as u16, cx.simulation.timeline.current());
    if payload.channel == wire::STATUS_CHANNEL {
        let (status, receipt) =
            (Status::read(&mut at, &mut cx.spare_requests)?, Receipt::read(&mut at)?);
        take_direct(playing, cx, (seat, payload.sequence), status, receipt);
        let (has_items, intake) = (
            at.bits.read_bool()?,
            cx.simulation.intake(playing.membership.intake(seat, seat), false),
        );
        let players = &mut cx.simulation.timeline.players;
        let unread = cx.simulation.streams[seat].read(at.anchor, intake, &mut at.bits, players)?;
        if !has_items {
            return Ok(());
        }
        input::skip(unread, &mut at.bits)?;
    }
    while let Some(item) = Item::read(&mut at)? {
        let membership = &mut playing.membership;
        match item {
            Item::Section { seat: owner, after } => {
                // A member that was not asked for another's inputs cannot slip in false ones.
                let is_wanted = owner == seat || playing.round.status.held_of(owner).is_some();
                let through = if is_wanted { membership.intake(seat, owner) } else { 0 };
                let intake = cx.simulation.intake(through, false);
                cx.simulation.read_section((owner, after), intake, &mut at)?;
            }
            Item::Change(before, change) => membership.hear_change(seat, before, change),
            Item::Status { seat: owner, status } => {
                let is_wanted = membership.status(seat).is_some()
                    && (membership.neighbours().has(owner) && !membership.is_host())
                    && cx.peers.silence(owner, now) >= cx.config.silences.bridge;
                if is_wanted
                    && status.report.is_some()
                    && membership.is_of_occupant(owner, &status)
                    && take(playing, cx, owner, status)
                {
                    playing.members[owner].heard_at = now;
                }
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn take_direct<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &mut Playing<I>,
    cx: &mut Context<I, S, A>,
    (seat, sequence): (usize, u64),
    mut status: Status,
    receipt: Receipt,
) {
    let view = match receipt.view {
        ViewName::Whole(view) => Some(view),
        ViewName::Shared(low) => playing.membership.log().recent(low),
    };
    let Some(view) = view.filter(|_| sequence > playing.members[seat].sequence) else { return };
    let frame = status.frame;
    (status.view, playing.members[seat].sequence) = (view, sequence);
    if take(playing, cx, seat, status) {
        // A joiner races to its first frame, which says nothing of its clock.
        let is_in_step = has_begun(playing, seat, frame)
            && has_begun(playing, cx.local(), cx.simulation.timeline.current());
        playing.members[seat].take_receipt(receipt, is_in_step.then_some(frame));
    }
}

/// Takes a status unless it is of no known view, or a later one has come by another route.
#[inline(always)]
fn take<I: Input, S: Snapshot, A: Clone + PartialEq>(
    playing: &mut Playing<I>,
    cx: &mut Context<I, S, A>,
    seat: usize,
    status: Status,
) -> bool {
    let report = status.report.as_deref().map(|report| (report.version, report.ballot));
    let (digest, held) = (status.digest, status.held_of(cx.local()));
    if report.is_some_and(|(version, _)| version <= playing.members[seat].version) {
        return false;
    }
    let Some(old) = playing.membership.hear(seat, status) else {
        playing.members[seat].newcomer.iter_mut().for_each(|it| it.is_unplaced = true);
        return false;
    };
    if old.requests.capacity() > 0 {
        cx.spare_requests = old.requests;
    }
    if let Some((version, ballot)) = report {
        (playing.members[seat].version, playing.members.news) =
            (version, playing.members.news.with(seat));
        ballot
            .filter(|_| playing.judges().has(seat))
            .into_iter()
            .for_each(|it| playing.watches.take_ballot(cx, seat, it));
    }
    let member = &mut playing.members[seat];
    member.note_progress(digest, held);
    if member.newcomer.is_some() {
        member.newcomer = None;
        playing.guests.forget(cx, &mut playing.watches, seat);
    }
    true
}

/// This member's status, and the buffer that each neighbour's items are queued in.
#[derive(Default)]
pub(super) struct Round {
    pub(super) status: Status,
    pub(super) detours: Detours,
    queue: RelayQueue,
}

impl Round {
    #[inline]
    pub(super) fn note_progress<I: Input, S: Snapshot, A>(&mut self, cx: &Context<I, S, A>) {
        let timeline = &cx.simulation.timeline;
        (self.status.frame, self.status.digest) = (timeline.current(), timeline.history.digest());
    }

    /// What [`send`](Self::send) comes to on the fast path.
    #[inline]
    pub(super) fn send_routine<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &Membership,
        members: &mut Members,
        now: Time,
    ) {
        let view = ViewName::Shared(self.status.view.epoch as u8);
        for seat in membership.fellows().iter() {
            let member = &mut members[seat];
            member.idle_ticks += 1;
            if cx.peers.is_due(seat, now, cx.config.silences.longest_gap) {
                let receipt =
                    member.receipt(self.status.frame, cx.simulation.streams[seat].known(), view);
                if !self.send_compact(cx, seat, (member.acked, receipt), now) {
                    self.queue.clear();
                    self.send_in_full(cx, membership, seat, (Some(member.acked), receipt), now);
                    self.send_more_items(cx, membership, member.idle_ticks, seat, now);
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn send<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &Membership,
        members: &mut Members,
        resync: &Resync,
        now: Time,
    ) {
        self.update_status(cx, membership, members, resync, now);
        let (news, silences) = (std::mem::take(&mut members.news), cx.config.silences);
        // A lead is measured on sending, so a frame that was heard long before would look like a large one.
        for seat in (membership.fellows() - membership.neighbours()).iter() {
            members[seat].lead = Lead::default();
        }
        for seat in membership.neighbours().iter() {
            cx.peers.dial_if_in_doubt(seat, now, silences.stale, EAGER_DIAL);
            members[seat].idle_ticks += 1;
            if !cx.peers.is_due(seat, now, silences.longest_gap) {
                continue;
            }
            self.queue.clear();
            if !news.is_empty()
                || membership.current_status(seat).is_none_or(|it| !it.requests.is_empty())
            {
                self.queue_items(cx, membership, members, (seat, news), now);
            }
            self.send_status(cx, membership, members, seat, now);
            if !self.queue.is_empty() {
                self.send_more_items(cx, membership, members[seat].idle_ticks, seat, now);
            }
        }
    }

    #[inline]
    fn update_status<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &Context<I, S, A>,
        membership: &Membership,
        members: &Members,
        resync: &Resync,
        now: Time,
    ) {
        let (status, fellows) = (&mut self.status, membership.fellows());
        status.view = membership.view().id;
        let requested = match membership.remote_host() {
            Some(host) => fellows.without(host),
            None if membership.is_host() || fellows.len() < 2 => membership.suspects(),
            None => {
                fellows.filter(|seat| cx.peers.silence(seat, now) >= cx.config.silences.bridge)
                    | (fellows & self.detours.seats)
                    | membership.suspects()
            }
        };
        let holdings = Holdings::of(cx, membership, members);
        status.requests.clear();
        status.requests.extend(
            requested
                .iter()
                .map(|seat| RelayRequest { seat, held: membership.held(&holdings, seat) }),
        );
        status.commit = membership.is_host().then(|| Commit {
            known: holdings.commit(),
            stable: members.stable,
            interrupted: members.interrupted & membership.view().present,
        });
        let is_own = !(requested.is_empty() && membership.is_quiet()) || resync.needs_vote();
        let has_a_report = |seat: usize| {
            let report = membership.status(seat).and_then(|status| status.report.as_deref());
            report.is_some_and(|report| report.is_own)
                && members.silence(seat, now) < cx.config.silences.stale
        };
        status.report = (membership.has_a_voice() && (is_own || fellows.iter().any(has_a_report)))
            .then(|| {
                Box::new(Report {
                    version: cx.ticks,
                    is_own,
                    ballot: resync.ballot(),
                    ..membership.report()
                })
            });
    }

    #[inline(never)]
    fn queue_items<I: Input, S: Snapshot, A>(
        &mut self,
        cx: &Context<I, S, A>,
        membership: &Membership,
        members: &Members,
        (seat, news): (usize, Seats),
        now: Time,
    ) {
        let (status, silence) = (membership.status(seat), members.silence(seat, now));
        // One that has not been heard is taken to have the view that seated it, or this member.
        let joined = [seat, cx.local()].map(|it| membership.view().occupant(it).epoch);
        let epoch = status.map_or(joined[0].max(joined[1]), |status| status.view.epoch);
        self.queue.change = membership.log().change_after(epoch).cloned();
        // One that is not heard may hear this member, and lack anyone's word.
        let is_heard = silence < cx.config.silences.bridge;
        if !membership.is_host() {
            self.queue.statuses = if is_heard {
                news & status.map_or(Seats::NONE, Status::requested)
            } else {
                news.without(seat)
            };
        }
        if let Some(status) = status.filter(|_| {
            silence < cx.config.silences.stale
                && membership.remote_host().is_none_or(|it| it == seat)
        }) {
            let passed_on = status.requests.iter().filter(|request| request.seat != cx.local());
            self.queue.add_sections(passed_on, &cx.simulation.streams, u64::MAX, cx.ticks);
        }
    }

    /// Sends the status and the oldest unacknowledged inputs, with a compact header if they allow it.
    #[inline]
    fn send_status<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &Membership,
        members: &mut Members,
        seat: usize,
        now: Time,
    ) {
        let (status, ack) =
            (&self.status, membership.held(&Holdings::of(cx, membership, members), seat));
        let view = match membership.current_status(seat) {
            Some(_) => ViewName::Shared(status.view.epoch as u8),
            None => ViewName::Whole(status.view),
        };
        let (receipt, acked) =
            (members[seat].receipt(status.frame, ack, view), members[seat].acked);
        let has_inputs = !cx.simulation.streams[cx.local()].players.is_empty()
            && membership.exchanges_inputs_with(seat);
        let is_routine = has_inputs && status.is_routine() && self.queue.is_empty();
        if !(is_routine && self.send_compact(cx, seat, (acked, receipt), now)) {
            self.send_in_full(cx, membership, seat, (has_inputs.then_some(acked), receipt), now);
        }
    }

    /// Sends a routine status with a compact header, and says whether it fitted one.
    #[inline(always)]
    fn send_compact<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        (acked, receipt): (u64, Receipt),
        now: Time,
    ) -> bool {
        let (log, frame) = (&cx.simulation.streams[cx.config.layout.local].log, self.status.frame);
        let anchor = log.nearest(acked);
        let fits = log.bits_since(anchor) <= MAX_COMPACT_INPUT_BITS;
        let compact = self.status.digest.filter(|_| fits).and_then(|digest| {
            Compact { anchor, count: log.newest() - anchor, frame, digest, receipt }.pack()
        });
        let Some(compact) = compact else { return false };
        cx.peers.send(seat, wire::COMPACT_CHANNEL, now, |out| {
            compact.append_to(out, cx.config.format.digest_bits);
            log.append_since(anchor, out);
        });
        true
    }

    /// `acked` is the frame that the inputs follow, if any are sent.
    #[inline(never)]
    fn send_in_full<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &Membership,
        seat: usize,
        (acked, receipt): (Option<u64>, Receipt),
        now: Time,
    ) {
        let (streams, local) = (&cx.simulation.streams, cx.local());
        let anchor = acked.map_or(self.status.frame, |acked| streams[local].log.nearest(acked));
        let mut out = Writer { bits: &mut cx.bits, format: cx.config.format, anchor };
        out.bits.clear();
        out.bits.write(anchor, 16);
        self.status.write(&mut out);
        receipt.write(&mut out);
        let has_items = !self.queue.is_empty();
        out.bits.write_bool(has_items);
        if acked.is_some() {
            let (log, room) = (
                &streams[local].log,
                wire::MAX_BITS.saturating_sub(out.bits.len_bits() + COUNT_BITS),
            );
            let last = log.last_fitting(anchor, log.newest(), room);
            log.write(anchor, last, out.bits);
            self.queue.add_sections(
                &[RelayRequest { seat: local, held: last }],
                streams,
                u64::MAX,
                0,
            );
        } else {
            out.bits.write_number(0);
        }
        if has_items {
            self.queue.write(streams, |seat| membership.status(seat), &mut out);
        }
        cx.peers.send_bits(seat, wire::STATUS_CHANNEL, now, &cx.bits);
    }

    #[cold]
    fn send_more_items<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &Membership,
        idle_ticks: u64,
        seat: usize,
        now: Time,
    ) {
        // Were every burst the same length, a periodic loss could take the first of each for ever.
        // These lengths (0, 1, 0, 2, 0, 1, 0, 3, ...) keep shifting against any period.
        let allowance =
            idle_ticks.saturating_sub(PATIENCE_TICKS).trailing_zeros().min(MAX_EXTRA_DATAGRAMS);
        for sent in 0..allowance {
            if self.queue.is_empty() || (sent > 0 && !cx.peers.has_room(seat, now)) {
                break;
            }
            let anchor = self.status.frame;
            cx.bits.clear();
            cx.bits.write(anchor, 16);
            let mut out = Writer { bits: &mut cx.bits, format: cx.config.format, anchor };
            self.queue.write(&cx.simulation.streams, |seat| membership.status(seat), &mut out);
            cx.peers.send_bits(seat, wire::ITEMS_CHANNEL, now, &cx.bits);
        }
    }
}
