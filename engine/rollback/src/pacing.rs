//! When ticks are due, and the time sync that keeps peers on the same frame.
//!
//! Each end of a link measures its *lead*: its own frame minus the frame in the other's newest
//! packet. That is the true offset plus the delay, and the other's lead is the delay minus the
//! offset, so half the difference is the offset with no estimate of the delay needed.

use std::time::Duration;

use lagstorm_core::Time;

/// Leads are in these parts of a frame.
const FRAME: i64 = 1024;

/// On the wire they are in these.
const WIRE_UNIT: i64 = FRAME / 8;
const MAX_LEAD: i64 = 1024 * FRAME;

/// Each sample moves a lead by this fraction of the way.
const SMOOTHING: i64 = 16;

/// Packets are read on ticks, so an offset of half a frame is as level as can be measured.
const DEAD_ZONE: i64 = FRAME / 2;

/// A tick gets 1% longer for each frame of offset, up to this many.
const MAX_NUDGED_OFFSET: i64 = 5 * FRAME;

/// An offset that lasts this many ticks is taken for a difference of clocks, and is made up for even
/// once it is gone.
const DRIFT_TICKS: i64 = 256;

/// What is made up for fades over this many ticks, or the errors of a whole match would add up.
const DRIFT_MEMORY_TICKS: i64 = 4096;

/// A caller that is later than this was suspended, and its ticks are not made up.
const MAX_LATENESS: Duration = Duration::from_secs(1);

/// Past this a game is unplayable either way, and it is better to stall than to lag for minutes.
const MAX_AUTOMATIC_DELAY: u32 = 30;

#[derive(Default)]
pub(crate) struct Lead {
    /// Each is `None` until it has been measured. The other alone would make the whole delay look like an offset.
    ours: Option<i64>,
    theirs: Option<i64>,
    unsampled_frame: Option<u64>,
}

impl Lead {
    #[inline]
    pub(crate) fn handle_report(&mut self, their_frame: u64, their_wire_lead: i64) {
        self.unsampled_frame = Some(their_frame);
        // The other end reports 0 until it has a sample.
        let lead = their_wire_lead.clamp(-MAX_LEAD / WIRE_UNIT, MAX_LEAD / WIRE_UNIT) * WIRE_UNIT;
        self.theirs = (lead != 0 || self.theirs.is_some()).then_some(lead);
    }

    /// Called on sending, so that a caller that runs several ticks at once is measured after them.
    #[inline]
    pub(crate) fn sample(&mut self, our_frame: u64) {
        if let Some(their_frame) = self.unsampled_frame.take() {
            let frames = our_frame.wrapping_sub(their_frame) as i64;
            let lead = frames.clamp(-MAX_LEAD / FRAME, MAX_LEAD / FRAME) * FRAME;
            self.ours = Some(self.ours.map_or(lead, |ours| ours + (lead - ours) / SMOOTHING));
        }
    }

    #[inline]
    pub(crate) fn for_wire(&self) -> i64 {
        (self.ours.unwrap_or(0) + WIRE_UNIT / 2).div_euclid(WIRE_UNIT)
    }

    /// How far we are ahead of the other end, beyond the dead zone.
    #[inline]
    fn offset(&self) -> i64 {
        let offset = self.ours.zip(self.theirs).map_or(0, |(ours, theirs)| (ours - theirs) / 2);
        offset - offset.clamp(-DEAD_ZONE, DEAD_ZONE)
    }
}

/// The automatic input delay leaves this many frames to prediction, which hardly shows.
const UNNOTICED_ROLLBACK: u32 = 3;

/// The input delay that suits a path, given the present one. It comes down a frame at a time, and
/// only when two too high, so that a path on the edge does not toggle it.
pub(crate) fn automatic_delay(present: u32, path_frames: u32, max_prediction: u32) -> u32 {
    // One frame more, as a packet waits for the receiver's next tick.
    let needed = (path_frames + 1).saturating_sub(max_prediction.min(UNNOTICED_ROLLBACK));
    let needed = needed.clamp(1, MAX_AUTOMATIC_DELAY);
    if needed + 1 < present { present - 1 } else { needed.max(present) }
}

pub(crate) struct Schedule {
    nominal_nanos: u64,
    length_nanos: u64,
    next: Time,
    /// The sum of past offsets.
    drift: i64,
}

impl Schedule {
    pub(crate) fn new(tick_rate: u32) -> Self {
        let nanos = 1_000_000_000 / u64::from(tick_rate);
        Self { nominal_nanos: nanos, length_nanos: nanos, next: Time::ZERO, drift: 0 }
    }

    #[inline]
    pub(crate) fn next(&self) -> Time {
        self.next
    }

    pub(crate) fn tick_length(&self) -> Duration {
        Duration::from_nanos(self.length_nanos)
    }

    pub(crate) fn skip_to(&mut self, now: Time) {
        self.next = self.next.max(now);
    }

    #[inline]
    pub(crate) fn begin_tick(&mut self, now: Time) {
        if now < self.next || now > self.next + MAX_LATENESS {
            self.next = now;
        }
    }

    /// The mean offset sums to zero over a match, so nudging leaves its overall speed alone.
    #[inline]
    pub(crate) fn nudge<'a>(&mut self, leads: impl Iterator<Item = &'a Lead>) {
        let (sum, count) =
            leads.fold((0, 0), |(sum, count), lead| (sum + lead.offset(), count + 1));
        if sum == 0 && self.drift == 0 {
            self.length_nanos = self.nominal_nanos;
            return;
        }
        let offset = sum / count.max(1);
        // A large offset is a late start or a stall, and would wind the sum up.
        let lasting =
            if offset.abs() <= MAX_NUDGED_OFFSET { offset.clamp(-FRAME, FRAME) } else { 0 };
        let faded = self.drift - self.drift / DRIFT_MEMORY_TICKS - self.drift.signum();
        let most = MAX_NUDGED_OFFSET * DRIFT_TICKS;
        self.drift = if count == 0 { 0 } else { (faded + lasting).clamp(-most, most) };
        let offset =
            (offset + self.drift / DRIFT_TICKS).clamp(-MAX_NUDGED_OFFSET, MAX_NUDGED_OFFSET);
        let change = self.nominal_nanos as i64 * offset / (100 * FRAME);
        self.length_nanos = self.nominal_nanos.saturating_add_signed(change);
    }

    /// Ends a tick. One that could not advance gives up any others that were due.
    #[inline]
    pub(crate) fn end_tick(&mut self, now: Time, advanced: bool) {
        let after =
            |start: Time| Time::from_nanos(start.as_nanos().saturating_add(self.length_nanos));
        self.next = after(self.next);
        if !advanced && self.next <= now {
            self.next = after(now);
        }
    }
}
