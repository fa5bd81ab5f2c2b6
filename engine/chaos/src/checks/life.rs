//! What is known of one process, from its start to its crash or leave. A restart is a new life.

use std::collections::BTreeMap;

use lagstorm_core::{Checksum, Time};
use lagstorm_scenario::{InputDelay, Peer};

use super::agreement::Entry;
use super::hearing::Hearing;
use super::membership::Seat;
use super::progress::Progress;
use crate::{NodeStats, Outcome};

/// The book that a process gave up last, and how things stood then.
#[derive(Clone, Copy)]
pub(super) struct FormerBook {
    pub(super) book: usize,
    pub(super) confirmed: u64,
    /// By all peers together.
    pub(super) datagrams_sent: u64,
}

pub(crate) struct Life {
    pub(super) peer: usize,
    pub(super) is_restart: bool,
    pub(super) outcome: Outcome,
    /// Its node's figures, as last taken.
    pub(super) stats: NodeStats,
    pub(crate) progress: Progress,
    /// On its own clock: when its silences count from, which is its start and then its first
    /// frame in a match; and its latest wake.
    pub(super) listens_since: Time,
    pub(super) woke_at: Time,
    /// A player's or host's first frame in the match, once it is in one.
    pub(super) first_frame: Option<u64>,
    /// The peer whose frames it plays, as a spectator or until it has joined.
    pub(super) source: Option<usize>,
    /// These two have an entry for each peer.
    pub(super) seats: Vec<Seat>,
    pub(super) hearing: Vec<Hearing>,
    /// Why it refused each peer that it did.
    pub(super) refusals: BTreeMap<usize, String>,
    /// Where its confirmed frames now go.
    pub(super) book: usize,
    pub(super) former_book: Option<FormerBook>,
    pub(super) resyncs: Vec<(usize, u64)>,
    pub(super) has_vetoed: bool,
    /// A link has lost a packet to or from it.
    pub(super) has_met_loss: bool,
    pub(super) delay: Delay,
    /// A final frame must come after this one.
    pub(super) unsettled_through: u64,
    /// The saved frames that it has confirmed since `duration`.
    pub(super) late_frames: BTreeMap<u64, (Checksum, Entry)>,
}

/// Where presses land. Frames count from the process's first, which is 1.
pub(super) struct Delay {
    pub(super) frames: u32,
    pub(super) is_auto: bool,
    /// The last frame that has an input.
    pub(super) filled_through: u64,
}

impl Life {
    pub(super) fn new(
        peers: &[Peer],
        peer: usize,
        is_restart: bool,
        book: usize,
        now: Time,
    ) -> Self {
        let delay = peers[peer].session.input_delay;
        Self {
            peer,
            is_restart,
            outcome: Outcome::Running,
            stats: NodeStats::default(),
            progress: Progress::default(),
            listens_since: now,
            woke_at: now,
            first_frame: None,
            source: None,
            seats: peers.iter().map(|other| Seat::new(other.is_founder())).collect(),
            hearing: vec![Hearing::default(); peers.len()],
            refusals: BTreeMap::new(),
            book,
            resyncs: Vec::new(),
            former_book: None,
            has_vetoed: false,
            has_met_loss: false,
            delay: Delay {
                frames: delay.at_first(),
                is_auto: delay == InputDelay::Auto,
                filled_through: delay.at_first().into(),
            },
            unsettled_through: 0,
            late_frames: BTreeMap::new(),
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.outcome == Outcome::Running
    }

    /// Whether it has `frame` from its source, and not as a member of the match.
    pub(super) fn follows_at(&self, frame: u64) -> bool {
        self.first_frame.map_or(self.source.is_some(), |first| frame < first)
    }

    /// What turns its own count of frames into the match's.
    pub(super) fn frame_offset(&self) -> u64 {
        self.first_frame.map_or(0, |first| first.saturating_sub(1))
    }

    /// Whether `peer` is in its match, by what it has reported so far.
    pub(super) fn counts(&self, peer: usize) -> bool {
        self.seats[peer].is_counted()
    }
}
