//! What a fuzzer chooses about a match: who plays and how, and what befalls them.

use std::time::Duration;

use arbitrary::Arbitrary;
use lagstorm_rollback::{ChecksumKind, Key, Markov, OnDesync, Peer, Role, SessionBuilder};

use crate::edit::Few;
use crate::game::{self, Input};
use crate::pick;

/// A slow game, so that few ticks cover each of the protocol's waits.
pub(super) const TICK_RATE: u32 = 20;

/// A letter for each peer: player, two players, open seat, host or spectator.
const CASTS: [&str; 9] = ["PP", "PPP", "PPS", "PPO", "HPP", "HPOS", "PPOS", "TP", "PPPP"];

pub(crate) fn key() -> Key {
    Key::from_secret("fuzz")
}

#[derive(Arbitrary, Clone, Debug, Default)]
pub(crate) struct Setup {
    pub(crate) cast: u8,
    pub(crate) input_delay: u8,
    pub(crate) window: u8,
    pub(crate) save_interval: u8,
    pub(crate) is_patient: bool,
    pub(crate) resyncs: bool,
    pub(crate) uses_sha256: bool,
    pub(crate) learns: bool,
    pub(crate) records: bool,
    pub(crate) has_large_state: bool,
    /// The number of a peer that has another build. Only then do hellos carry terms.
    #[arbitrary(default)]
    pub(crate) misfit: Option<u8>,
}

impl Setup {
    pub(crate) fn cast(&self) -> &'static [u8] {
        pick(&CASTS, self.cast).unwrap().as_bytes()
    }

    pub(super) fn builder(
        &self,
        local: usize,
        addresses: &[usize],
    ) -> SessionBuilder<Input, usize> {
        let peers = self.cast().iter().zip(addresses).enumerate().map(|(n, (letter, &address))| {
            let peer = if n == local { Peer::local() } else { Peer::remote(address) };
            match letter {
                b'T' => peer.players(2),
                b'O' => peer.open(),
                b'H' => peer.role(Role::Host),
                b'S' => peer.role(Role::Spectator),
                _ => peer,
            }
        });
        let builder = SessionBuilder::new(game::NAME, key())
            .peers(peers)
            .log_keys()
            .tick_rate(TICK_RATE)
            .input_delay(u32::from(self.input_delay) % 4)
            .max_prediction(*pick(&[8, 0, 2, 30], self.window).unwrap())
            .save_interval(*pick(&[1, 1, 2, 5], self.save_interval).unwrap())
            .disconnect_timeout(Duration::from_millis(if self.is_patient { 20_000 } else { 600 }))
            .on_desync(if self.resyncs { OnDesync::Resync } else { OnDesync::Report })
            .checksum(if self.uses_sha256 { ChecksumKind::Sha256 } else { ChecksumKind::Crc32 });
        let is_misfit = self.misfit.is_some_and(|it| usize::from(it) % addresses.len() == local);
        let builder = if is_misfit { builder.build_id("other") } else { builder };
        let builder = if self.learns { builder.predictor(Markov::default) } else { builder };
        if self.records { builder.record_replay() } else { builder }
    }
}

/// Something that happens, and how many rounds of ticks follow it.
#[derive(Arbitrary, Clone, Debug)]
pub(crate) struct Beat {
    pub(crate) action: Action,
    pub(crate) rounds: u8,
}

/// A lone number names a peer.
#[derive(Arbitrary, Clone, Debug)]
pub(crate) enum Action {
    Wait,
    /// From now on each datagram takes the next of these, round and round. See [`delays`].
    Fates(Few<u8, 48>),
    /// And each press the next of these.
    Presses(Few<u8, 16>),
    /// A bit for each direction of each link, which loses everything while it is set.
    Cut(u16),
    Calm,
    Crash(u8),
    Leave(u8),
    Restart(u8),
    Rebind(u8),
    Corrupt(u8),
    Veto(u8),
    /// Each peer whose bit is set votes to close a seat, or to reopen it.
    Vote {
        voters: u8,
        seat: u8,
        reopens: bool,
    },
    Message {
        peer: u8,
        length: u16,
    },
    InputDelay {
        peer: u8,
        frames: Option<u8>,
    },
    /// Plays on until the first inputs are forgotten, so that whoever comes next needs a state.
    Age(u8),
}

/// After how many rounds each copy of a datagram arrives.
pub(super) fn delays(fate: u8) -> impl Iterator<Item = u64> {
    let delay = 1 + u64::from(fate % 4);
    let copies = match fate / 16 {
        0..=10 => [Some(delay), None],
        11 => [Some(delay * 6), None],
        12 => [Some(delay), Some(delay * 3)],
        _ => [None, None],
    };
    copies.into_iter().flatten()
}

pub(super) fn press(choice: u8) -> Input {
    vec![choice; if choice == u8::MAX { 200 } else { usize::from(choice % 3) }]
}
