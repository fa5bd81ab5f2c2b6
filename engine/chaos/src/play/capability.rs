//! The kinds of thing that a hunt puts in its scenarios, and which of them a game's netcode can take.

use std::collections::BTreeSet;

use lagstorm_scenario::{Mode, Named};

lagstorm_scenario::named_enum! {
    /// A kind of fault or feature. Each is switched off entirely in some runs, because one that
    /// is always on hides the bugs that need its absence.
    Capability, "capability" {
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
        /// Peers have access lines, which some share.
        Access = "access",
        /// Those have NATs.
        Nat = "nat",
        /// `traffic` events.
        Traffic = "traffic",
        /// Peers meet at a lobby, which has faults of its own.
        Lobby = "lobby",
        /// Peers meet by beacons.
        Lan = "lan",
        /// `network` events ramp.
        Ramp = "ramp",
        /// Events repeat, at times that are drawn from ranges.
        Repeat = "repeat",
    }
}

/// What a game's netcode can take part in. A hunt draws nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Capabilities {
    pub(crate) mode: Mode,
    all: BTreeSet<Capability>,
}

impl Capabilities {
    /// Peers that all reach each other, over any network. They may start late, freeze and run slowly.
    pub fn peer_to_peer() -> Self {
        use Capability::*;
        let of_links = [
            Latency,
            Jitter,
            Loss,
            BurstLoss,
            LossPattern,
            Reorder,
            Duplicate,
            Corrupt,
            Bottleneck,
            Mtu,
        ];
        let of_networks = [
            UnevenLinks,
            Access,
            Network,
            Partition,
            Cut,
            Traffic,
            Ramp,
            Repeat,
            ReplayPackets,
            Junk,
        ];
        let of_machines = [LateStart, ClockDrift, Freeze, Slow, SocketErrors];
        Self {
            mode: Mode::Rollback,
            all: of_links.into_iter().chain(of_networks).chain(of_machines).collect(),
        }
    }

    /// The same, for clients that reach only a server. Their scenarios are in authority mode.
    pub fn client_server() -> Self {
        Self { mode: Mode::Authority, ..Self::peer_to_peer() }
    }

    /// Adds these.
    pub fn with(mut self, more: impl IntoIterator<Item = Capability>) -> Self {
        self.all.extend(more);
        self
    }

    /// Takes these away.
    pub fn without(mut self, fewer: impl IntoIterator<Item = Capability>) -> Self {
        fewer.into_iter().for_each(|it| _ = self.all.remove(&it));
        self
    }

    pub(crate) fn all() -> Self {
        Self::peer_to_peer().with(Capability::ALL.iter().map(|(_, it)| *it))
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.all.contains(&capability)
    }
}
