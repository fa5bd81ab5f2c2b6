//! The kinds of thing that a hunt puts in its scenarios.

lagstorm_scenario::named_enum! {
    /// A kind of fault or feature. Each is switched off entirely in some runs, because one that
    /// is always on hides the bugs that need its absence.
    Ingredient, "ingredient" {
        /// Links have a delay.
        Latency = "latency",
        /// It varies.
        Jitter = "jitter",
        /// Packets are lost one at a time.
        Loss = "loss",
        /// Packets are lost in runs.
        BurstLoss = "burst-loss",
        /// Packets are lost in a repeating pattern.
        LossPattern = "loss-pattern",
        /// Packets are overtaken.
        Reorder = "reorder",
        /// Packets arrive twice.
        Duplicate = "duplicate",
        /// Packets have a bit flipped.
        Corrupt = "corrupt",
        /// Links have a rate and a queue.
        Bottleneck = "bottleneck",
        /// Large packets vanish.
        Mtu = "mtu",
        /// Some links differ from the rest.
        UnevenLinks = "uneven-links",
        /// One peer is a host.
        Host = "host",
        /// Some peers watch.
        Spectator = "spectator",
        /// Some slots are open at the start.
        Newcomer = "newcomer",
        /// Some peers have several players.
        LocalPlayers = "local-players",
        /// Peers start at different times.
        LateStart = "late-start",
        /// Clocks run fast or slow.
        ClockDrift = "clock-drift",
        /// Peers have settings of their own.
        UnevenSettings = "uneven-settings",
        /// Not every frame is saved.
        SparseSaving = "sparse-saving",
        /// A desync is mended.
        Resync = "resync",
        /// Peers choose their own input delay.
        AutoDelay = "auto-delay",
        /// Peers send reliable messages.
        Messages = "messages",
        /// `network` events.
        Network = "network",
        /// `partition` events.
        Partition = "partition",
        /// `cut` events.
        Cut = "cut",
        /// `freeze` events.
        Freeze = "freeze",
        /// `slow` events.
        Slow = "slow",
        /// `socket_errors` events.
        SocketErrors = "socket-errors",
        /// `crash` events.
        Crash = "crash",
        /// `leave` events.
        Leave = "leave",
        /// `restart` events.
        Restart = "restart",
        /// `expel` events.
        Expel = "expel",
        /// `rebind` events.
        Rebind = "rebind",
        /// `session` events.
        Session = "session",
        /// `corrupt_state` events.
        CorruptState = "corrupt-state",
        /// `replay_packets` events.
        ReplayPackets = "replay-packets",
        /// `junk` events.
        Junk = "junk",
    }
}
