//! A datagram that is damaged, a stranger's, or a copy of one that was taken before, is refused.

use std::collections::VecDeque;

use lagstorm_scenario::{Action, Scenario};

use crate::sim::Label;

/// Up to four million datagrams are remembered. A copy of an older one is not judged.
const MAX_WORDS: usize = 1 << 16;

/// If no event replays datagrams, the only copies are those that a link duplicates, which arrive soon
/// after the original. This many words for each pair of peers remember over a quarter of an hour at 60 ticks a second.
const WORDS_WITH_NO_REPLAYS: usize = 1 << 11;

/// Which datagrams have been taken, by any process: a bit for each, by its stamp's number.
#[derive(Default)]
pub(crate) struct Forgeries {
    first_word: u64,
    taken: VecDeque<u64>,
    max_words: usize,
}

/// What a datagram was to the process that read it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Novelty {
    /// It is as its sender made it, and no process had taken it before.
    News,
    Nothing,
    /// It should have been refused, and was not. This says what it was.
    Forgery(&'static str),
}

impl Forgeries {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let replays =
            |action: &Action| matches!(action, Action::ReplayPackets { .. } | Action::Cheat { .. });
        let has_replays = scenario.events.iter().any(|event| replays(&event.action));
        let pairs = (scenario.peers.len() * (scenario.peers.len() - 1) / 2).max(1);
        let words = if has_replays { MAX_WORDS } else { pairs * WORDS_WITH_NO_REPLAYS };
        Self { max_words: words.min(MAX_WORDS), ..Self::default() }
    }

    /// `is_taken` is false if the process counted the datagram among those that it refused.
    #[inline]
    pub(crate) fn judge(&mut self, label: Label, is_taken: bool) -> Novelty {
        let forgery = match (label, label.stamp()) {
            (_, Some(stamp)) if !self.was_taken(stamp.number, is_taken) => return Novelty::News,
            // A replayed hello may be answered.
            (_, Some(stamp)) if stamp.is_handshake => return Novelty::Nothing,
            (_, Some(_)) => "took the same datagram twice",
            (Label::Damaged, _) => "took a datagram that had been altered",
            _ => "took a datagram that no peer had sent",
        };
        if is_taken { Novelty::Forgery(forgery) } else { Novelty::Nothing }
    }

    #[inline]
    fn was_taken(&mut self, number: u64, is_taken_now: bool) -> bool {
        while self.first_word + self.taken.len() as u64 <= number / 64 {
            if self.taken.len() == self.max_words {
                self.taken.pop_front();
                self.first_word += 1;
            }
            self.taken.push_back(0);
        }
        let Some(index) = (number / 64).checked_sub(self.first_word) else { return false };
        let word = &mut self.taken[index as usize];
        let before = *word >> (number % 64) & 1 == 1;
        *word |= u64::from(is_taken_now) << (number % 64);
        before
    }
}
