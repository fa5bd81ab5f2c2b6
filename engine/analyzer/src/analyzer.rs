//! The analyzer: it takes datagrams from any source, and gives a report at any time.

use std::collections::BTreeSet;
use std::io::Read;
use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use lagstorm_scenario::Named;

use crate::input::{self, Item};
use crate::intake::Intake;
use crate::protocol::{self, Maker};
use crate::track::{Batch, Protocols, SHARDS, Shard};
use crate::{AddressRange, BuiltIn, Cheat, Datagram, Error, Message, Protocol};

/// Batches go to a thread this many at a time, as waking it takes longer than one does.
const BATCHES_AT_ONCE: usize = 32;
const WAITING_FOR_A_THREAD: usize = 8;

/// Runs every analysis in one pass, in bounded memory. See [the crate's page](crate) for an example.
///
/// By default it tries each [`BuiltIn`] protocol on each flow.
pub struct Analyzer {
    pub(crate) intake: Intake,
    pub(crate) shards: [Shard; SHARDS],
    pub(crate) servers: Vec<AddressRange>,
    /// The cheats that a `Progress` has had.
    pub(crate) announced: BTreeSet<(SocketAddr, Cheat)>,
}

impl Default for Analyzer {
    fn default() -> Self {
        let mut shards: [Shard; SHARDS] = std::array::from_fn(Shard::new);
        let mut protocols = Vec::from_iter(BuiltIn::ALL.iter().map(|&(_, protocol)| protocol));
        protocols.sort_by_key(|&protocol| protocol == BuiltIn::Rtp);
        for shard in &mut shards {
            protocols.iter().for_each(|protocol| shard.commons.protocols.add(protocol.maker()));
        }
        Self { intake: Intake::default(), shards, servers: Vec::new(), announced: BTreeSet::new() }
    }
}

impl Analyzer {
    /// Tries this protocol, and any others that are given, in place of the built-in ones.
    #[must_use]
    pub fn with_protocol(self, protocol: impl Protocol + Clone) -> Self {
        self.with_maker(&|| protocol::maker(protocol.clone()))
    }

    /// The same, for a built-in one. It is then believed of any datagram that it fits.
    #[must_use]
    pub fn with_built_in(self, protocol: BuiltIn) -> Self {
        self.with_maker(&|| protocol.maker())
    }

    fn with_maker(mut self, maker: &dyn Fn() -> Maker) -> Self {
        for protocols in self.shards.iter_mut().map(|shard| &mut shard.commons.protocols) {
            if !protocols.are_chosen {
                *protocols = Protocols::default();
            }
            protocols.are_chosen = true;
            protocols.add(maker());
        }
        self
    }

    /// Leaves out the datagrams that are neither to nor from this range, or any other that is given.
    #[must_use]
    pub fn only(mut self, range: AddressRange) -> Self {
        self.intake.only.push(range);
        self
    }

    /// Says that these addresses are servers, where the traffic might not show it.
    #[must_use]
    pub fn with_server(mut self, range: AddressRange) -> Self {
        self.servers.push(range);
        self
    }

    /// Takes lines of a Lagstorm key log, to decrypt the datagrams that come from now on. A pcapng
    /// capture that carries its keys needs none.
    ///
    /// # Errors
    /// If it is no key log, a line has a mistake, or reading fails. The good lines are kept.
    pub fn read_key_log(&mut self, mut input: impl Read) -> Result<(), Error> {
        self.intake.decryption.read_key_log(&mut input)
    }

    /// Takes a datagram for the protocols to decode.
    pub fn push(&mut self, datagram: &Datagram<'_>) {
        self.take(Item::Datagram(datagram));
    }

    /// Takes a datagram with what it says, as a game's own telemetry knows. It needs no payload.
    pub fn push_message(&mut self, datagram: &Datagram<'_>, message: &Message) {
        self.take(Item::Decoded(datagram, message));
    }

    /// Takes all of a pcap or pcapng capture, or of a CSV or JSON Lines log, gzipped or not. Two more
    /// threads share the work while it reads.
    ///
    /// # Errors
    /// If it is none of those, a log has a mistake, or reading fails. What came before is kept.
    pub fn read(&mut self, mut input: impl Read) -> Result<(), Error> {
        self.read_with_threads(&mut input)
    }

    fn read_with_threads(&mut self, input: &mut dyn Read) -> Result<(), Error> {
        let Self { intake, shards, .. } = self;
        thread::scope(|scope| {
            let mut lanes = Vec::new();
            for shard in shards {
                let (sender, batches) = mpsc::sync_channel::<Vec<Batch>>(WAITING_FOR_A_THREAD);
                thread::Builder::new().spawn_scoped(scope, || {
                    batches.into_iter().flatten().for_each(|it| shard.take(it))
                })?;
                lanes.push((sender, Vec::new()));
            }
            // A send fails only if a protocol has panicked, which the scope then passes on.
            let emit = &mut |batch: Batch| {
                let (sender, batches) = &mut lanes[batch.flow % SHARDS];
                batches.push(batch);
                if batches.len() == BATCHES_AT_ONCE {
                    let _ = sender.send(std::mem::take(batches));
                }
            };
            let outcome = input::read(input, &mut |item| intake.take(item, emit));
            intake.flush(emit);
            lanes.into_iter().for_each(|(sender, batches)| drop(sender.send(batches)));
            outcome
        })
    }

    /// The same on this thread alone. It holds the lock for a packet at a time, so that another can watch.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    #[doc(hidden)]
    pub fn read_shared(analyzer: &Mutex<Self>, mut input: impl Read) -> Result<(), Error> {
        input::read(&mut input, &mut |item| {
            analyzer.lock().unwrap_or_else(PoisonError::into_inner).take(item)
        })
    }

    fn take(&mut self, item: Item) {
        self.intake.take(item, &mut |batch| self.shards[batch.flow % SHARDS].take(batch));
    }

    pub(crate) fn flush(&mut self) {
        self.intake.flush(&mut |batch| self.shards[batch.flow % SHARDS].take(batch));
    }
}
