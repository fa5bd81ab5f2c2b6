//! The values that a scenario picks by name.

use crate::named_enum;

named_enum! {
    /// A kind of netcode.
    Mode, "mode" {
        /// Peers exchange inputs, predict and roll back.
        Rollback = "rollback",
        /// A server simulates; its clients predict their own players and interpolate the rest.
        Authority = "authority",
    }
}

named_enum! {
    /// What a peer does in the match.
    Role, "role" {
        /// It has players.
        Player = "player",
        /// It has none; all inputs pass through it, and it decides drops. A server is one.
        Host = "host",
        /// It only watches, and the match never waits for it.
        Spectator = "spectator",
    }
}

named_enum! {
    /// How peers find each other.
    Connect, "way to connect" {
        /// Each is given the others' addresses.
        Direct = "direct",
        /// By a room code, at a lobby that also relays.
        Lobby = "lobby",
        /// By a room code, and beacons that are broadcast.
        Lan = "lan",
    }
}

named_enum! {
    /// What a home's router does to addresses.
    Nat, "kind of NAT" {
        /// Nothing: each machine has a public address.
        None = "none",
        /// A socket keeps its port, and anyone may send to that.
        FullCone = "full-cone",
        /// A socket keeps its port, and only those that it has sent to may answer.
        PortRestricted = "port-restricted",
        /// A socket gets another port for each address that it sends to, and only that may answer.
        Symmetric = "symmetric",
    }
}

impl Nat {
    /// Whether no packet can ever pass straight between a home with this NAT and one with `other`.
    #[doc(hidden)]
    pub fn is_walled_from(self, other: Self) -> bool {
        // A symmetric NAT's new port is known only to a peer that lets in a stranger's packet.
        self.max(other) == Self::Symmetric && self.min(other) >= Self::PortRestricted
    }
}

named_enum! {
    /// What peers do about a desync.
    OnDesync, "desync policy" {
        /// Report it once, and play on.
        Report = "report",
        /// Report it, and adopt one state.
        Resync = "resync",
    }
}

named_enum! {
    /// How a synthetic player plays.
    InputStyle, "input style" {
        /// Never presses anything.
        Idle = "idle",
        /// A new value on most frames.
        Mash = "mash",
        /// A new value about every 8 frames.
        Hold = "hold",
        /// Like a person: held directions and practised motions.
        Combos = "combos",
    }
}

named_enum! {
    /// How remote inputs are guessed.
    PredictorKind, "predictor" {
        /// The last input again.
        RepeatLast = "repeat_last",
        /// Nothing pressed.
        Neutral = "neutral",
        /// From the player's habits.
        Markov = "markov",
    }
}

named_enum! {
    /// How states are summed.
    ChecksumKind, "checksum" {
        /// CRC-32.
        Crc32 = "crc32",
        /// SHA-256.
        Sha256 = "sha256",
    }
}

named_enum! {
    /// Something that a run can meet on its way.
    Situation, "situation" {
        /// A match began.
        Started = "started",
        /// A peer rolled back.
        Rollback = "rollback",
        /// A rollback was as deep as the peer's `max_prediction`.
        DeepestRollback = "deepest-rollback",
        /// A rollback loaded the starting state.
        FirstFrameRollback = "first-frame-rollback",
        /// A peer waited for remote input, or a client for snapshots.
        WindowFull = "window-full",
        /// A peer rolled back on a tick where it could not advance.
        RollbackWhileStalled = "rollback-while-stalled",
        /// A peer ran several ticks in one wake.
        CatchUp = "catch-up",
        /// A peer dropped another.
        Drop = "drop",
        /// A peer raised a desync.
        Desync = "desync",
        /// A bottleneck's queue dropped a packet.
        LinkQueueFull = "link-queue-full",
        /// A peer's socket buffer dropped a packet.
        SocketBufferFull = "socket-buffer-full",
        /// A player confirmed another's input that only a third can have passed on.
        Bridged = "bridged",
        /// A player confirmed a gone or dropped peer's input that only a third can have passed on.
        Backfill = "backfill",
        /// A member crashed or left while another that had gone was still counted in its match.
        DoubleFailure = "double-failure",
        /// A peer dropped the host.
        HostLost = "host-lost",
        /// Two running peers dropped each other.
        Split = "split",
        /// A newcomer took an open slot.
        Joined = "joined",
        /// A restarted player or host joined the match.
        Rejoined = "rejoined",
        /// A restarted process joined though packets to or from it were lost meanwhile.
        RejoinDuringLoss = "rejoin-during-loss",
        /// A late process began from another's state.
        StateTransfer = "state-transfer",
        /// A peer adopted another's state after a desync.
        Resynced = "resynced",
        /// A spectator moved to another source.
        SpectatorRehomed = "spectator-rehomed",
        /// A process read a datagram at an address that it moved to while it ran.
        AddressFollowed = "address-followed",
        /// A peer changed its input delay by itself.
        AutoDelay = "auto-delay",
        /// An event began while a founder had heard from another, and had not started.
        FaultInHandshake = "fault-in-handshake",
        /// An event began while a member still counted a peer that had left, timed out or been
        /// dropped by a fellow.
        FaultInAgreement = "fault-in-agreement",
        /// An event began while a process was taking a state or catching up, to join, watch or
        /// resync.
        FaultInTransfer = "fault-in-transfer",
        /// Two members of a room played straight to each other, through a NAT.
        Punched = "punched",
        /// Two members of a room found no direct path for 3 s, and played through the lobby.
        Relayed = "relayed",
        /// A client's prediction was moved beyond tolerance.
        Corrected = "corrected",
        /// A client had no snapshot to interpolate towards.
        Underrun = "underrun",
        /// The server had no input for a playing client's tick.
        LateInput = "late-input",
        /// A client skipped ticks to catch the server's clock.
        ClockJump = "clock-jump",
        /// An entity whose baseline was too old was sent whole.
        FullStateFallback = "full-state-fallback",
        /// An overtaken snapshot was ignored.
        LateSnapshot = "late-snapshot",
        /// An update that was due had to wait.
        BudgetFull = "budget-full",
        /// A client was told that an entity is gone.
        Despawn = "despawn",
        /// An input was judged against the past.
        Rewound = "rewound",
        /// A claimed view was older than allowed.
        RewindCapped = "rewind-capped",
    }
}

impl Situation {
    /// Whether a run in `mode` can meet it.
    pub fn occurs_in(self, mode: Mode) -> bool {
        use Situation::*;
        match self {
            Started | WindowFull | CatchUp | Drop | LinkQueueFull | SocketBufferFull | HostLost
            | Joined | Rejoined | AddressFollowed | FaultInHandshake => true,
            Corrected | Underrun | LateInput | ClockJump | FullStateFallback | LateSnapshot
            | BudgetFull | Despawn | Rewound | RewindCapped => mode == Mode::Authority,
            Rollback | DeepestRollback | FirstFrameRollback | RollbackWhileStalled | Desync
            | Bridged | Backfill | DoubleFailure | Split | RejoinDuringLoss | StateTransfer
            | Resynced | SpectatorRehomed | AutoDelay | FaultInAgreement | FaultInTransfer
            | Punched | Relayed => mode == Mode::Rollback,
        }
    }
}

named_enum! {
    /// What a cheater does to the datagrams that its game sends.
    Cheat, "cheat" {
        /// Holds them all back, and lets them go when the event ends.
        LagSwitch = "lag_switch",
        /// Sends each ten times.
        Flood = "flood",
        /// Sends again those of 5 s earlier.
        Replay = "replay",
        /// Edits each to acknowledge a packet that has not been sent.
        Tamper = "tamper",
    }
}
