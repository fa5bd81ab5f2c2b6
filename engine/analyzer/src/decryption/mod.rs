//! Decrypts Lagstorm's packets with a key log.
//!
//! It works in the first stage, in the capture's order, so that keys that a capture has among its
//! packets take effect at the same place however the flows are shared among threads.

mod keys;
mod search;

use std::io::Read;

use keys::Keys;
use lagstorm_core::connection::{DataPacket, Packet};
use search::Search;

use crate::protocol::lagstorm_data_packet;
use crate::{Datagram, Error};

/// What a packet with no known key may spend on each of its two searches.
const TRIALS: u64 = 32;
/// A stream's first search may go on for this long, until all streams have spent the second figure.
const FIRST_TRIALS: u64 = 1 << 14;
const ALL_FIRST_TRIALS: u64 = 1 << 22;
/// A flow's study can end and begin again, and then needs the terms again.
const PACKETS_BETWEEN_TERMS: u16 = 1024;

/// One direction of a flow.
#[derive(Clone, Copy, Default)]
struct Direction {
    /// Its sender, by its last hello or by the key of either direction.
    process: Option<u64>,
    key: Option<usize>,
    /// Among the keys between the flow's two processes, and among all that have the sender's slot.
    searches: [Search; 2],
}

#[derive(Default)]
pub(crate) struct Decryption {
    keys: Keys,
    flows: Vec<[Direction; 2]>,
    first_trials: u64,
    payload: Vec<u8>,
    datagram: Vec<u8>,
}

impl Decryption {
    pub(crate) fn read_key_log(&mut self, input: &mut dyn Read) -> Result<(), Error> {
        self.keys.read(input)
    }

    #[inline]
    pub(crate) fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// The datagram with its payload decrypted, and now and then with its sender's terms.
    pub(crate) fn open<'a>(
        &'a mut self,
        (flow, direction): (usize, usize),
        datagram: &Datagram<'a>,
    ) -> Option<Datagram<'a>> {
        self.flows.resize(self.flows.len().max(flow + 1), Default::default());
        let bytes = Some(datagram.payload).filter(|bytes| bytes.len() == datagram.length)?;
        let Some(packet) = lagstorm_data_packet(bytes) else {
            let Packet::Hello(hello) = Packet::parse(bytes)? else { return None };
            self.flows[flow][direction].process = Some(hello.claimed_process());
            self.flows[flow].iter_mut().for_each(|it| it.searches[0] = Search::default());
            return Some(Datagram {
                terms: self.keys.terms(hello.claimed_process())?,
                ..*datagram
            });
        };
        let known = self.flows[flow][direction]
            .key
            .filter(|&key| self.keys.all[key].open(&packet, 0, &mut self.payload).is_some());
        let key = known.or_else(|| self.search((flow, direction), &packet))?;
        let needs_terms =
            known.is_none() || packet.claimed_sequence().is_multiple_of(PACKETS_BETWEEN_TERMS);
        // The two ends of a link have the same terms, and the log may be only one end's.
        let processes = self.keys.all[key].processes.into_iter().filter(|_| needs_terms);
        let terms = processes.filter_map(|process| self.keys.terms(process)).next_back();
        bytes.clone_into(&mut self.datagram);
        self.datagram[packet.header_bytes()..][..self.payload.len()].copy_from_slice(&self.payload);
        let (payload, terms) = (&self.datagram[..], terms.unwrap_or_default());
        Some(Datagram { payload, terms, is_decrypted: true, ..*datagram })
    }

    #[cold]
    fn search(&mut self, (flow, direction): (usize, usize), packet: &DataPacket) -> Option<usize> {
        let (Keys { all, by_processes, by_sender, .. }, ends) =
            (&mut self.keys, &mut self.flows[flow]);
        let processes = ends[direction].process.zip(ends[1 - direction].process);
        let candidates = [
            processes.and_then(|pair| by_processes.get(&<[u64; 2]>::from(pair))),
            by_sender.get(&packet.claimed_sender()),
        ];
        let own = &mut ends[direction];
        let is_first = own.key.is_none() && own.searches[1].tried() == 0;
        let has_spare = is_first && self.first_trials < ALL_FIRST_TRIALS;
        let trials = if has_spare { FIRST_TRIALS } else { TRIALS };
        let key = own.searches.iter_mut().zip(candidates).find_map(|(search, keys)| {
            search.resume(keys?, trials, |key, wraps| {
                self.first_trials += u64::from(has_spare);
                all[key].open(packet, wraps, &mut self.payload).is_some()
            })
        })?;
        (own.key, own.searches) = (Some(key), Default::default());
        for (end, process) in [direction, 1 - direction].into_iter().zip(all[key].processes) {
            ends[end].process.get_or_insert(process);
        }
        Some(key)
    }
}
