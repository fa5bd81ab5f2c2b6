//! A session that is over, and says so.

use std::time::Duration;

use lagstorm_core::Time;

use crate::context::Context;
use crate::wire;

/// A process that leaves may never run again, so it says this many goodbyes at once.
const FIRST_GOODBYES: usize = 5;

/// If it does run, it says one more on each tick for this long.
const REPEATS_FOR: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Left {
    rounds: u64,
}

impl Left {
    pub(super) fn send_round<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let goodbyes = match self.rounds {
            0 => FIRST_GOODBYES,
            rounds if rounds <= cx.config.settings.frames_in(REPEATS_FOR) => 1,
            _ => return,
        };
        self.rounds += 1;
        for slot in cx.peers.slots() {
            // First, so that a goodbye does not overtake a parting message.
            cx.peers.send_fragments(slot, wire::FRAGMENT_CHANNEL, now);
            (0..goodbyes).for_each(|_| cx.peers.send_goodbye(slot, now));
        }
    }
}
