//! The reliable messages that the harness has each process send, in either mode: a few now and
//! then, and a few with a long one whenever an event begins or ends.

const FIRST_SECONDS: u64 = 2;
const INTERVAL_SECONDS: u64 = 10;

/// On consecutive ticks, so that they can overtake each other.
const BURST: u64 = 3;

/// Just its number.
pub(crate) const SHORT_BYTES: usize = 4;

/// More than one datagram holds.
const LONG_BYTES: usize = 1500;

/// When one process sends.
pub(crate) struct Schedule {
    tick_rate: u64,
    /// `None` if the scenario has no messages.
    ticks_to_next_burst: Option<u64>,
    left_in_burst: u64,
    is_prompted: bool,
}

impl Schedule {
    pub(crate) fn new(tick_rate: u32, has_messages: bool) -> Self {
        let tick_rate = tick_rate.into();
        let ticks_to_next_burst = has_messages.then_some(FIRST_SECONDS * tick_rate);
        Self { tick_rate, ticks_to_next_burst, left_in_burst: 0, is_prompted: false }
    }

    /// Starts a burst on the next tick, with a long message.
    pub(crate) fn prompt(&mut self) {
        self.is_prompted = true;
    }

    /// The size of the message that is due, if one is. Call it once for each tick.
    #[inline]
    pub(crate) fn next(&mut self) -> Option<usize> {
        let ticks = self.ticks_to_next_burst.as_mut()?;
        let (is_due, is_long) = (*ticks == 1, std::mem::take(&mut self.is_prompted));
        *ticks = if is_due { INTERVAL_SECONDS * self.tick_rate } else { *ticks - 1 };
        if is_due || is_long {
            self.left_in_burst = BURST;
        }
        self.left_in_burst = self.left_in_burst.checked_sub(1)?;
        Some(if is_long { LONG_BYTES } else { SHORT_BYTES })
    }
}

pub(crate) fn numbered(number: u32, bytes: usize) -> Vec<u8> {
    number.to_le_bytes().into_iter().cycle().take(bytes).collect()
}

pub(crate) fn number_of(message: &[u8]) -> u32 {
    message.first_chunk().copied().map_or(0, u32::from_le_bytes)
}
