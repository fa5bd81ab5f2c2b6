//! What is known of one process, from its start to its crash or leave. A restart is a new life.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_core::{Checksum, Time};
use lagstorm_scenario::{InputDelay, Peer};

use super::agreement::Entry;
use super::events::Told;
use super::hearing::Hearing;
use super::host_loss::GoodSpell;
use super::liveness::Standstill;
use super::membership::Seat;
use super::progress::Progress;
use super::traffic::Traffic;
use crate::checks::messages::Schedule;
use crate::report::{NodeStats, Outcome};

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
    /// It has run while an `expel` event was in force for its peer.
    pub(super) is_unwanted: bool,
    /// Its node is Lagstorm's own session, which promises more than other netcode need.
    pub(crate) is_session: bool,
    pub(super) outcome: Outcome,
    /// Set if it was frozen at `duration`, and all the others had dropped it: how often it had
    /// dropped each peer by then.
    pub(super) hung_with_cuts: Option<Vec<usize>>,
    /// Its node's figures, as last taken.
    pub(super) stats: NodeStats,
    pub(crate) progress: Progress,
    /// On its own clock: when its silences count from, which is its start and then its first
    /// frame in a match; and its latest wake.
    pub(super) listens_since: Time,
    pub(super) woke_at: Time,
    pub(super) longest_sleep: Duration,
    /// On its own clock too: when it last said that it had a source, and last took a state.
    pub(super) found_source_at: Time,
    pub(super) adopted_at: Time,
    pub(super) has_lost_match: bool,
    /// A player's or host's first frame in the match, once it is in one.
    pub(super) first_frame: Option<u64>,
    /// A joiner's fellows as it joined. Its frames may not yet show those that joined just before it.
    pub(super) members_at_join: Vec<usize>,
    /// The peer whose frames it plays, as a spectator or until it has joined.
    pub(super) source: Option<usize>,
    /// These five have an entry for each peer.
    pub(super) seats: Vec<Seat>,
    pub(super) hearing: Vec<Hearing>,
    pub(super) traffic: Vec<Traffic>,
    pub(super) told: Vec<Told>,
    pub(super) good_spells: Vec<Option<GoodSpell>>,
    pub(super) messages: Schedule,
    pub(super) messages_sent: usize,
    pub(super) standstill: Option<Standstill>,
    /// Since when a spectator on good links has been too far behind its source, and how far it was.
    pub(super) lagging: Option<(u64, u64)>,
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
    /// When the node last changed it, by its own clock.
    pub(super) changed_at: Time,
    /// The last frame that has an input.
    pub(super) filled_through: u64,
}

impl Delay {
    /// An automatic delay falls by at most two frames a second, and may have risen since.
    pub(super) fn least_since_audit(&self) -> u32 {
        if self.is_auto { self.frames.saturating_sub(2) } else { self.frames }
    }
}

impl Life {
    pub(super) fn new(
        peers: &[Peer],
        peer: usize,
        is_restart: bool,
        book: usize,
        messages: Schedule,
        now: Time,
    ) -> Self {
        let delay = peers[peer].session.input_delay;
        Self {
            peer,
            is_restart,
            is_unwanted: false,
            is_session: false,
            outcome: Outcome::Running,
            hung_with_cuts: None,
            stats: NodeStats::default(),
            progress: Progress::default(),
            listens_since: now,
            woke_at: now,
            longest_sleep: Duration::ZERO,
            found_source_at: now,
            adopted_at: now,
            has_lost_match: false,
            first_frame: None,
            members_at_join: Vec::new(),
            source: None,
            seats: peers.iter().map(|other| Seat::new(other.is_founder())).collect(),
            hearing: vec![Hearing::default(); peers.len()],
            traffic: vec![Traffic::default(); peers.len()],
            told: vec![Told::default(); peers.len()],
            good_spells: vec![None; peers.len()],
            messages,
            messages_sent: 0,
            standstill: None,
            lagging: None,
            refusals: BTreeMap::new(),
            book,
            resyncs: Vec::new(),
            former_book: None,
            has_vetoed: false,
            has_met_loss: false,
            delay: Delay {
                frames: delay.at_first(),
                is_auto: delay == InputDelay::Auto,
                changed_at: now,
                filled_through: delay.at_first().into(),
            },
            unsettled_through: 0,
            late_frames: BTreeMap::new(),
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.outcome == Outcome::Running
    }

    /// Whether its game vetoed the state that it was to join or watch from.
    pub(super) fn has_refused_to_start(&self) -> bool {
        self.has_vetoed && self.progress.confirmed == 0
    }

    /// Whether it has `frame` from its source, and not as a member of the match.
    pub(super) fn follows_at(&self, frame: u64) -> bool {
        self.first_frame.map_or(self.source.is_some(), |first| frame < first)
    }

    /// What turns its own count of frames into the match's.
    pub(super) fn frame_offset(&self) -> u64 {
        self.first_frame.map_or(0, |first| first.saturating_sub(1))
    }

    /// How many of its drops of `peer` came before it hung; no limit if it never did.
    pub(super) fn cuts_when_hung(&self, peer: usize) -> usize {
        self.hung_with_cuts.as_ref().map_or(usize::MAX, |cuts| cuts[peer])
    }

    /// The last frame of the match that its players have an input for.
    pub(super) fn inputs_through(&self) -> u64 {
        self.frame_offset() + self.delay.filled_through
    }

    /// Whether `peer` is in its match, by what it has reported so far.
    pub(super) fn counts(&self, peer: usize) -> bool {
        self.seats[peer].is_counted()
    }
}
