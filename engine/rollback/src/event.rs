//! What a session tells its caller.

use lagstorm_core::{Frame, Mismatch, PeerId, RejectedPackets};

use crate::Dump;

/// Something that happened. Each happens at most once for each peer, so none is ever discarded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The handshake with a peer is done.
    #[non_exhaustive]
    Connected {
        /// The other peer.
        peer: PeerId,
    },
    /// A peer's settings differ from ours, so the match will not start.
    #[non_exhaustive]
    Refused {
        /// The other peer.
        peer: PeerId,
        /// Every setting that differs.
        mismatches: Vec<Mismatch>,
    },
    /// Every peer is connected to every other, and frames begin.
    Started,
    /// A peer is out of this match for good. Its players are neutral and absent from here on.
    #[non_exhaustive]
    Dropped {
        /// The other peer.
        peer: PeerId,
        /// The last frame that has its inputs.
        last_frame: Frame,
        /// Why.
        cause: DropCause,
    },
    /// A peer has confirmed a different state. The match plays on, and [`Event::Dump`] follows.
    #[non_exhaustive]
    Desync {
        /// The other peer.
        peer: PeerId,
    },
    /// What is known about a desync. Write it to a file with [`Dump::to_json`].
    #[non_exhaustive]
    Dump {
        /// The other peer.
        peer: PeerId,
        /// The evidence.
        dump: Box<Dump>,
    },
}

/// Why a peer was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropCause {
    /// No valid packet came from it for the disconnect timeout.
    TimedOut,
    /// It dropped us.
    DroppedUs,
    /// It and we disagree on where a third peer's inputs end, so we are in different matches.
    Split,
}

/// What one tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tick {
    /// The match has not started.
    Connecting,
    /// The match moved on by one frame.
    Advanced,
    /// The prediction window is full, so the match waits for remote input. A rollback that was due
    /// still happens.
    Stalled,
}

/// Totals since the session was built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionStats {
    /// Times that an earlier state was loaded.
    pub rollbacks: u64,
    /// The most frames that one rollback simulated again.
    pub max_rollback: u64,
    /// Remote inputs that, when they arrived, differed from the guess in use for their frame.
    pub mispredictions: u64,
    /// Ticks spent waiting for remote input.
    pub stalled_ticks: u64,
    /// Datagrams that were dropped.
    pub rejected: RejectedPackets,
    /// The bytes now held in the buffers that can grow: unacknowledged inputs, unmatched states
    /// and reliable messages.
    pub buffered_bytes: usize,
}
