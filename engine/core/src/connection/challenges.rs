//! The numbers that this end has sent to addresses. Only a process that is alive, and receives at
//! the address, can send one back.

use std::time::Duration;

use super::Process;
use crate::Time;

const MAX_CHALLENGES: usize = 4;

const FIRST_WAIT: Duration = Duration::from_millis(100);

/// Spaces out hellos that get no answer.
#[derive(Clone, Default)]
pub(super) struct Backoff {
    next: Time,
    wait: Duration,
    tries: u32,
}

impl Backoff {
    pub(super) fn starting_at(next: Time) -> Self {
        Self { next, ..Self::default() }
    }

    #[inline]
    pub(super) fn is_due(&self, now: Time) -> bool {
        now >= self.next
    }

    /// Each wait is half as long again as the last, up to `longest`. A pause starts them afresh.
    pub(super) fn note_try(&mut self, now: Time, longest: Duration) {
        let has_paused = now.since(self.next) > longest;
        let wait = if has_paused { Duration::ZERO } else { self.wait * 3 / 2 };
        (self.wait, self.tries) = (wait.max(FIRST_WAIT).min(longest), self.tries.wrapping_add(1));
        // Were every wait the same length, a periodic loss could take each hello for ever.
        self.next = now + (self.wait - self.wait * (self.tries % 5) / 17);
    }
}

#[derive(Clone)]
pub(super) struct Challenge<A> {
    pub(super) address: A,
    pub(super) number: u128,
    /// Data has come from the address, so it is to be asked whether it also receives.
    pub(super) has_sent_data: bool,
    pub(super) is_owed: bool,
    pub(super) backoff: Backoff,
}

/// Those sent since the connection's process or address last changed, oldest first.
#[derive(Clone)]
pub(super) struct Challenges<A>(pub(super) Vec<Challenge<A>>);

impl<A: Clone + PartialEq> Challenges<A> {
    /// An address keeps its number, so that an answer to any earlier hello will do. Anyone can
    /// repeat hellos from other addresses, so those never push out the number of the `known` one.
    pub(super) fn at(
        &mut self,
        address: &A,
        known: Option<&A>,
        local: &mut Process,
    ) -> &mut Challenge<A> {
        let index = self.0.iter().position(|it| it.address == *address).unwrap_or_else(|| {
            if self.0.len() == MAX_CHALLENGES {
                self.0.remove(usize::from(Some(&self.0[0].address) == known));
            }
            let (address, number) = (address.clone(), local.next_challenge());
            let backoff = Backoff::default();
            self.0.push(Challenge {
                address,
                number,
                has_sent_data: false,
                is_owed: false,
                backoff,
            });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    /// Where the challenge that `response` answers was sent.
    pub(super) fn answered_by(&self, response: u128) -> Option<&A> {
        self.0.iter().find(|it| it.number == response).map(|it| &it.address)
    }
}
