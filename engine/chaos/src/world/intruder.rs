//! The datagrams that no peer sent just now: old ones played again, and a stranger's junk.

use std::collections::BTreeMap;
use std::ops::Range;

use lagstorm_core::MAX_DATAGRAM_BYTES;
use lagstorm_link::derive_seed;
use lagstorm_scenario::{Action, Cheat, Scenario};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::agenda::{Agenda, Happening};
use super::sockets::{Datagram, Label};
use super::{micros, span_micros};

const JUNK_INTERVAL_MICROS: u64 = 10_000;

/// Half of all junk is at most this long, as real packets are.
const SHORT_JUNK_BYTES: usize = 64;

/// Datagrams are not recorded while the agenda holds this many things, so a long `age` has a bound.
const MAX_WAITING: usize = 1 << 16;

const CHEATS_REPLAY_AGE_MICROS: u64 = 5_000_000;
/// A flood has a copy of each datagram at each of these ages.
const FLOOD_AGES_MICROS: [u64; 9] = [1500, 3000, 4500, 6000, 7500, 9000, 10_500, 12_000, 13_500];

struct Replaying {
    during_micros: Range<u64>,
    age_micros: u64,
}

struct Junk {
    to: usize,
    until_micros: u64,
    random: Xoshiro256PlusPlus,
}

pub(super) struct Intruder {
    /// For each peer, of what it receives.
    replaying: Vec<Vec<Replaying>>,
    /// For each peer, of what it sends.
    resending: Vec<Vec<Replaying>>,
    /// By the event's index.
    junk: BTreeMap<usize, Junk>,
}

impl Intruder {
    pub(super) fn new(scenario: &Scenario, seed: u64) -> Self {
        let [replaying, resending] =
            [(); 2].map(|()| scenario.peers.iter().map(|_| Vec::new()).collect());
        let mut intruder = Self { replaying, resending, junk: BTreeMap::new() };
        for (index, event) in scenario.events.iter().enumerate() {
            let Range { start: at, end: until_micros } = span_micros(scenario, event);
            let aged = |age_micros| Replaying { during_micros: at..until_micros, age_micros };
            match &event.action {
                Action::ReplayPackets { peer, age } => {
                    intruder.replaying[peer.index].push(aged(micros(*age)))
                }
                Action::Cheat { peer, kind: Cheat::Replay } => {
                    intruder.resending[peer.index].push(aged(CHEATS_REPLAY_AGE_MICROS))
                }
                Action::Cheat { peer, kind: Cheat::Flood } => {
                    intruder.resending[peer.index].extend(FLOOD_AGES_MICROS.map(aged))
                }
                Action::Junk(peer) => {
                    let seed = derive_seed(seed, &format!("junk/{at}/{}", peer.name));
                    let random = Xoshiro256PlusPlus::seed_from_u64(seed);
                    intruder.junk.insert(index, Junk { to: peer.index, until_micros, random });
                }
                _ => {}
            }
        }
        intruder
    }

    /// Sees a datagram reach its peer, and books its second coming if an event wants one.
    pub(super) fn overhear(&self, now_micros: u64, datagram: &Datagram, agenda: &mut Agenda) {
        let resending = match datagram.label {
            Label::Intact { from, .. } => &self.resending[from][..],
            _ => &[],
        };
        for Replaying { during_micros, age_micros } in
            self.replaying[datagram.to].iter().chain(resending)
        {
            let again = now_micros + age_micros;
            let is_original = !matches!(datagram.label, Label::Injected(_));
            if is_original && during_micros.contains(&again) && agenda.len() < MAX_WAITING {
                let mut copy = Box::new(datagram.clone());
                copy.label = Label::Injected(datagram.label.stamp());
                agenda.add(again, Happening::Arrival(copy));
            }
        }
    }

    /// Sends one datagram of a `junk` event, and books the next.
    pub(super) fn send_junk(&mut self, now_micros: u64, event: usize, agenda: &mut Agenda) {
        let Some(junk) = self.junk.get_mut(&event).filter(|it| now_micros < it.until_micros) else {
            return;
        };
        let longest = if junk.random.random() { SHORT_JUNK_BYTES } else { MAX_DATAGRAM_BYTES };
        let mut payload = vec![0; junk.random.next_u32() as usize % (longest + 1)];
        junk.random.fill_bytes(&mut payload);
        agenda
            .add(now_micros, Happening::Arrival(Datagram::from_stranger(junk.to, payload).into()));
        agenda.add(now_micros + JUNK_INTERVAL_MICROS, Happening::Junk(event));
    }
}
