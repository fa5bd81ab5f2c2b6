//! What a session tells its caller.

use lagstorm_core::{Frame, Mismatch, PeerId, RejectedPackets};

use serde::{Deserialize, Serialize};

use crate::Dump;

/// Something that happened. None is ever discarded, so read them on every tick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The handshake with a peer is done.
    #[non_exhaustive]
    Connected {
        /// The other peer.
        peer: PeerId,
    },
    /// A peer's settings differ from ours, so it cannot play in this match.
    #[non_exhaustive]
    Refused {
        /// The other peer.
        peer: PeerId,
        /// Every setting that differs.
        mismatches: Vec<Mismatch>,
    },
    /// Frames begin on this peer: from the start of the match, or from a state that it was sent.
    Started,
    /// A member has not been heard, by any route, for half a second. The match may have to wait.
    #[non_exhaustive]
    Interrupted {
        /// The other peer.
        peer: PeerId,
    },
    /// An interrupted member has been heard again.
    #[non_exhaustive]
    Resumed {
        /// The other peer.
        peer: PeerId,
    },
    /// A peer's authentic packets now come from another address, and ours go there.
    #[non_exhaustive]
    AddressChanged {
        /// The other peer.
        peer: PeerId,
    },
    /// A peer is in the match from a frame on. It may be this one.
    #[non_exhaustive]
    Joined {
        /// The peer.
        peer: PeerId,
        /// The first frame that has its inputs.
        first_frame: Frame,
    },
    /// A peer is out of this match. Its players are neutral and absent until a new session joins in
    /// its place. All the members that remain give the same frame.
    #[non_exhaustive]
    Dropped {
        /// The other peer.
        peer: PeerId,
        /// The last frame that has its inputs.
        last_frame: Frame,
        /// Why.
        cause: DropCause,
    },
    /// A dropped peer is still running, and plays on in a match of its own. The two never merge.
    #[non_exhaustive]
    Split {
        /// The other peer.
        peer: PeerId,
    },
    /// The others have put this peer out of the match. Its session is over, as after
    /// [`Session::leave`](crate::Session::leave).
    Expelled,
    /// This newcomer's seat is closed. It goes on asking, and joins if the seat is reopened.
    SeatClosed,
    /// A seat that was closed can be taken again.
    #[non_exhaustive]
    Reopened {
        /// Whose seat it is.
        peer: PeerId,
    },
    /// This spectator or joiner now gets the match from a member.
    #[non_exhaustive]
    Following {
        /// The member.
        peer: PeerId,
    },
    /// This spectator or joiner has had no source for 2 s longer than the disconnect timeout. The
    /// match is over or out of reach. It keeps looking. A founder also returns to its first state,
    /// and starts a new match if the other founders are waiting for one.
    MatchLost,
    /// A spectator now gets the match from this peer.
    #[non_exhaustive]
    SpectatorJoined {
        /// The spectator.
        peer: PeerId,
    },
    /// A spectator no longer gets the match from this peer.
    #[non_exhaustive]
    SpectatorLeft {
        /// The spectator.
        peer: PeerId,
    },
    /// The automatic input delay has changed, from the next press on.
    #[non_exhaustive]
    InputDelayChanged {
        /// The new delay.
        frames: u32,
    },
    /// A peer has sent a message. Each one's messages come once, and in order.
    #[non_exhaustive]
    Message {
        /// The sender.
        peer: PeerId,
        /// The message.
        bytes: Vec<u8>,
    },
    /// This peer has healed a desync by adopting another's state.
    #[non_exhaustive]
    Resynced {
        /// Whose state it was.
        peer: PeerId,
        /// The frame of that state.
        frame: Frame,
    },
    /// A peer's state could not be adopted. A joiner or spectator then cannot start.
    #[non_exhaustive]
    StateRefused {
        /// Whose state it was.
        peer: PeerId,
        /// Why, in words that can follow "because".
        reason: String,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DropCause {
    /// No member heard it for the disconnect timeout.
    TimedOut,
    /// It said goodbye.
    Left,
    /// It fell silent, and a new process called from its place in the roster.
    Restarted,
    /// It dropped us, or another member of our match.
    DroppedUs,
    /// It has decided some drop or join differently, so it is in another match.
    Split,
    /// It could be reached only through the host, which is gone.
    HostLost,
    /// A spectator sees that a peer has gone, but not why.
    Unknown,
    /// It was put out, with [`Session::expel`](crate::Session::expel).
    Expelled,
}

/// What one tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tick {
    /// The match has not started, or this peer is waiting to join it.
    Connecting,
    /// The match moved on by one frame, or by several if this peer is catching up.
    Advanced,
    /// The prediction window is full, so the match waits for remote input. A rollback that was due
    /// still happens. For a spectator: its buffer is filling.
    Stalled,
    /// This peer has left the match.
    Left,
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
    /// The bytes now held in the buffers that can grow: recent inputs, unmatched states
    /// and reliable messages.
    pub buffered_bytes: usize,
}
