//! Chooses a flow's protocol by trying each on some of its datagrams.

use crate::message::Numbers;
use crate::protocol::{Maker, Protocol};
use crate::{Counter, Datagram, Message};

/// A protocol is proved by this many packets that follow on from the one before in their stream,
/// or by this many that have its magic number.
const STEPS_OF_A_PROOF: usize = 3;
const MAGIC_OF_A_PROOF: usize = 2;
const MAX_STREAMS: usize = 16;

#[derive(Default)]
pub(crate) struct Protocols {
    /// Each with a clone that has decoded nothing.
    all: Vec<(Maker, Box<dyn Protocol>)>,
    /// The user chose them, so a flow need not prove one.
    pub(crate) are_chosen: bool,
}

/// How well one protocol fits the datagrams so far.
#[derive(Default)]
struct Trial {
    newest: Vec<((usize, u64), i64)>,
    tried: usize,
    decoded: usize,
    magic: usize,
    /// Of datagrams' own sequence numbers, and of the messages inside them.
    steps: usize,
    inner_steps: usize,
}

impl Protocols {
    pub(crate) fn add(&mut self, maker: Maker) {
        let blank = maker();
        self.all.push((maker, blank));
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(_, protocol)| protocol.name())
    }

    pub(super) fn choose<'a, I>(
        &mut self,
        datagrams: impl Fn() -> I,
        message: &mut Message,
    ) -> Option<Box<dyn Protocol>>
    where
        I: Iterator<Item = (Datagram<'a>, i64, usize)>,
    {
        self.all.iter_mut().find_map(|(make, blank)| {
            let mut trial = Trial::default();
            let is_proved = datagrams().any(|(datagram, _, direction)| {
                message.clear();
                trial.tried += 1;
                blank.decode(&datagram, message) && {
                    trial.take(direction, message);
                    self.are_chosen || trial.is_proof()
                }
            });
            if trial.decoded > 0 {
                *blank = make();
            }
            (is_proved || trial.is_proof_as_a_whole()).then(make)
        })
    }
}

impl Trial {
    fn take(&mut self, direction: usize, message: &Message) {
        self.decoded += 1;
        self.magic += usize::from(message.extras.is_certain);
        self.inner_steps += usize::from(message.extras.follows_on);
        let number = message.sequence.filter(|_| message.extras.numbers == Numbers::Own);
        let follows = number.is_some_and(|it| self.follows((direction, message.stream), it));
        self.steps += usize::from(follows);
    }

    fn is_proof(&self) -> bool {
        self.steps >= STEPS_OF_A_PROOF || self.magic >= MAGIC_OF_A_PROOF
    }

    /// A counter in another protocol's header passes through KCP's or ENet's few commands now and
    /// then, so these must also explain most of the flow.
    fn is_proof_as_a_whole(&self) -> bool {
        self.inner_steps >= STEPS_OF_A_PROOF && 2 * self.decoded > self.tried
    }

    fn follows(&mut self, stream: (usize, u64), number: Counter) -> bool {
        let newest = &mut self.newest;
        let Some((_, last)) = newest.iter_mut().find(|(known, _)| *known == stream) else {
            newest.extend((newest.len() < MAX_STREAMS).then_some((stream, number.value())));
            return false;
        };
        let before = std::mem::replace(last, number.value());
        number.near(before) == before + 1
    }
}
