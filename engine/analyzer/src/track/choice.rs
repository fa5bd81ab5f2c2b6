//! Chooses a flow's protocol by trying each on some of its datagrams.

use crate::protocol::{Maker, Protocol};
use crate::{Counter, Datagram, Message};

/// A protocol is proved by this many packets that follow on from the one before in their stream.
const PROOF: usize = 3;
const MAX_STREAMS: usize = 16;

#[derive(Default)]
pub(crate) struct Protocols {
    /// Each with a clone that has decoded nothing.
    all: Vec<(Maker, Box<dyn Protocol>)>,
    /// The user chose them, so a flow need not prove one.
    pub(crate) are_chosen: bool,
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
            let (mut newest, mut steps, mut has_decoded) = (Vec::new(), 0, false);
            let is_proved = datagrams().any(|(datagram, _, direction)| {
                message.clear();
                let is_decoded = blank.decode(&datagram, message);
                has_decoded |= is_decoded;
                let number = message.sequence.filter(|_| is_decoded);
                steps += usize::from(number.is_some_and(|number| {
                    follows(&mut newest, (direction, message.stream), number)
                }));
                is_decoded && (self.are_chosen || message.extras.is_certain || steps == PROOF)
            });
            if has_decoded {
                *blank = make();
            }
            is_proved.then(make)
        })
    }
}

fn follows(newest: &mut Vec<((usize, u64), i64)>, stream: (usize, u64), number: Counter) -> bool {
    let Some((_, last)) = newest.iter_mut().find(|(known, _)| *known == stream) else {
        newest.extend((newest.len() < MAX_STREAMS).then_some((stream, number.value())));
        return false;
    };
    let before = std::mem::replace(last, number.value());
    number.near(before) == before + 1
}
