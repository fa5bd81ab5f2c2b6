//! The datagrams that no peer sent just now: old ones played again, and a stranger's junk.

use std::collections::BTreeMap;
use std::ops::Range;

use lagstorm_core::MAX_DATAGRAM_BYTES;
use lagstorm_link::derive_seed;
use lagstorm_scenario::{Action, Cheat, Scenario};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::micros;
use super::spans::{Spans, span_micros};

pub(super) const JUNK_INTERVAL_MICROS: u64 = 10_000;

/// Half of all junk is at most this long, as real packets are.
const SHORT_JUNK_BYTES: usize = 64;

const CHEATS_REPLAY_AGE_MICROS: u64 = 5_000_000;
/// A flood has a copy of each datagram at each of these ages.
const FLOOD_AGES_MICROS: [u64; 9] = [1500, 3000, 4500, 6000, 7500, 9000, 10_500, 12_000, 13_500];

/// Which datagrams are played again, and how much later.
struct Replaying {
    /// The sender, or else the receiver.
    end: usize,
    machine: usize,
    age_micros: u64,
}

struct Junk {
    to: usize,
    until_micros: u64,
    random: Xoshiro256PlusPlus,
}

pub(super) struct Intruder {
    /// By when the originals arrive.
    replaying: Spans<Replaying>,
    /// By the event's index.
    junk: BTreeMap<usize, Junk>,
}

impl Intruder {
    pub(super) fn new(scenario: &Scenario, seed: u64) -> Self {
        let (mut replaying, mut junk) = (Vec::new(), BTreeMap::new());
        for (index, event) in scenario.events.iter().enumerate() {
            let Range { start: at, end: until_micros } = span_micros(scenario, event);
            let aged = |end, machine, age_micros: u64| {
                let originals =
                    at.saturating_sub(age_micros)..until_micros.saturating_sub(age_micros);
                (originals, Replaying { end, machine, age_micros })
            };
            match &event.action {
                Action::ReplayPackets { peer, age } => {
                    replaying.push(aged(1, peer.index, micros(*age)))
                }
                Action::Cheat { peer, kind: Cheat::Replay } => {
                    replaying.push(aged(0, peer.index, CHEATS_REPLAY_AGE_MICROS))
                }
                Action::Cheat { peer, kind: Cheat::Flood } => {
                    replaying.extend(FLOOD_AGES_MICROS.map(|age| aged(0, peer.index, age)))
                }
                Action::Junk(peer) => {
                    let seed = derive_seed(seed, &format!("junk/{at}/{}", peer.name));
                    let random = Xoshiro256PlusPlus::seed_from_u64(seed);
                    junk.insert(index, Junk { to: peer.index, until_micros, random });
                }
                _ => {}
            }
        }
        Self { replaying: Spans::new(replaying), junk }
    }

    /// Whether it has yet to overhear anything.
    #[inline]
    pub(super) fn is_listening(&self) -> bool {
        !self.replaying.is_empty()
    }

    /// When a datagram that arrives now, from one machine at another, is to come again.
    pub(super) fn overhear(&mut self, ends: [usize; 2], now_micros: u64) -> Vec<u64> {
        let wanted =
            self.replaying.at(now_micros).iter().filter(|(_, it)| ends[it.end] == it.machine);
        wanted.map(|(_, it)| now_micros + it.age_micros).collect()
    }

    /// The next datagram of a `junk` event and its receiver, unless the event is over.
    pub(super) fn next_junk(&mut self, event: usize, now_micros: u64) -> Option<(usize, Vec<u8>)> {
        let junk = self.junk.get_mut(&event).filter(|it| now_micros < it.until_micros)?;
        let longest = if junk.random.random() { SHORT_JUNK_BYTES } else { MAX_DATAGRAM_BYTES };
        let mut payload = vec![0; junk.random.next_u32() as usize % (longest + 1)];
        junk.random.fill_bytes(&mut payload);
        Some((junk.to, payload))
    }
}
