//! A replay or dump in brief. Neither needs its game.

use std::collections::BTreeMap;

use lagstorm_core::{Difference, Frame, PeerId, PlayerId, Value};
use lagstorm_rollback::replay::{Ending, Header, LinkTelemetry, Replay, RosterEntry, Telemetry};
use lagstorm_rollback::{Dump, PeerState, Rollback};
use serde::Serialize;

/// A replay in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReplaySummary {
    /// The match's settings.
    pub settings: Header,
    /// The frame whose state it starts from.
    pub first_frame: Frame,
    /// Its last frame.
    pub last_frame: Frame,
    /// The newest checksum, with its frame.
    pub last_checksum: Option<(Frame, String)>,
    /// Why it stops there.
    pub ending: Ending,
    /// How many keyframes it has.
    pub keyframes: usize,
    /// The states that the recorder took from others.
    pub adopted: Vec<Adoption>,
    /// Each peer's part.
    pub peers: Vec<PeerSummary>,
    /// The recorder's newest totals. Each link's round trip, jitter and loss are means over the replay.
    pub telemetry: Option<Telemetry>,
}

/// A state that a recorder took from another peer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Adoption {
    /// Its frame.
    pub frame: Frame,
    /// That peer's name.
    pub from: String,
}

impl Adoption {
    /// Each one in `replay`, a late joiner's first state included.
    pub fn all_in(replay: &Replay) -> Vec<Self> {
        let adopted = replay.keyframes().filter_map(|keyframe| {
            let from = replay.header().name_of(keyframe.adopted_from?).to_owned();
            Some(Self { frame: keyframe.frame, from })
        });
        adopted.collect()
    }
}

/// One peer's part in a replay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PeerSummary {
    /// Its name, role and number of players.
    #[serde(flatten)]
    pub entry: RosterEntry,
    /// The recorded frames that it had a player in.
    pub frames: u64,
    /// Those in which an input of its differs from the one before.
    pub input_changes: u64,
    /// The first frame of each time that it joined.
    pub joined: Vec<Frame>,
    /// The first frame of each time that it was absent.
    pub dropped: Vec<Frame>,
}

impl ReplaySummary {
    /// The summary of `replay`.
    pub fn of(replay: &Replay) -> Self {
        let header = replay.header();
        let peers = header.roster.iter().scan(0, |next_player, entry| {
            *next_player += entry.players;
            Some(PeerSummary::of(replay, entry, *next_player - entry.players))
        });
        Self {
            settings: header.clone(),
            first_frame: replay.first_frame(),
            last_frame: replay.last_frame(),
            last_checksum: replay.frames().rev().find_map(|f| Some((f.frame, f.checksum()?))),
            ending: replay.ending().clone(),
            keyframes: replay.keyframes().count(),
            adopted: Adoption::all_in(replay),
            peers: peers.collect(),
            telemetry: averaged(replay.telemetry()),
        }
    }
}

fn averaged(samples: &[Telemetry]) -> Option<Telemetry> {
    let mut by_peer: BTreeMap<PeerId, Vec<&LinkTelemetry>> = BTreeMap::new();
    for link in samples.iter().flat_map(|sample| &sample.links) {
        by_peer.entry(link.peer).or_default().push(link);
    }
    let average = |links: &Vec<&LinkTelemetry>| {
        let mean = |figure: fn(&LinkTelemetry) -> f32| {
            (links.iter().map(|link| f64::from(figure(link))).sum::<f64>() / links.len() as f64)
                as f32
        };
        let mut link = (*links.last()?).clone();
        (link.rtt_ms, link.jitter_ms) = (mean(|link| link.rtt_ms), mean(|link| link.jitter_ms));
        link.loss = mean(|link| link.loss);
        Some(link)
    };
    let mut newest = samples.last()?.clone();
    newest.links = by_peer.values().filter_map(average).collect();
    Some(newest)
}

impl PeerSummary {
    fn of(replay: &Replay, entry: &RosterEntry, first_player: usize) -> Self {
        let (entry, joined, dropped) = (entry.clone(), Vec::new(), Vec::new());
        let mut peer = Self { entry, frames: 0, input_changes: 0, joined, dropped };
        let (players, mut held) = (peer.entry.players, Vec::new());
        let is_its = |player: &PlayerId| player.index() == first_player;
        for recorded in replay.frames().filter(|_| players > 0) {
            let inputs = || recorded.input_bytes().skip(first_player).take(players).flatten();
            let is_changed = inputs().ne(held.iter().copied());
            peer.frames += u64::from(inputs().next().is_some());
            peer.input_changes += u64::from(is_changed && inputs().count() == held.len());
            held.clear();
            held.extend(inputs());
            peer.joined.extend(recorded.joined.iter().any(is_its).then_some(recorded.frame));
            peer.dropped.extend(recorded.dropped.iter().any(is_its).then_some(recorded.frame));
        }
        peer
    }
}

/// A dump without its states, inputs and steps.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DumpSummary<'a> {
    game: &'a str,
    setup: &'a BTreeMap<String, Value>,
    frame: Frame,
    frame_is_exact: bool,
    last_agreed: Option<Frame>,
    diff: &'a [Difference],
    notes: &'a [String],
    peers: [Side<'a>; 2],
    rollbacks: &'a [Rollback],
    telemetry: Option<&'a Telemetry>,
    can_replay_as_played: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Side<'a> {
    name: &'a str,
    build: &'a str,
    platform: Option<&'a str>,
    checksum: Option<&'a str>,
}

impl<'a> DumpSummary<'a> {
    /// The summary of `dump`.
    pub fn of(dump: &'a Dump) -> Self {
        let side = |peer: &'a PeerState| Side {
            name: &peer.name,
            build: &peer.build,
            platform: peer.platform.as_deref(),
            checksum: peer.checksum.as_deref(),
        };
        Self {
            game: &dump.game,
            setup: &dump.setup,
            frame: dump.frame,
            frame_is_exact: dump.frame_is_exact,
            last_agreed: dump.last_agreed.as_ref().map(|agreed| agreed.frame),
            diff: &dump.diff,
            notes: &dump.notes,
            peers: dump.peers.each_ref().map(side),
            rollbacks: &dump.rollbacks,
            telemetry: dump.telemetry.as_ref(),
            can_replay_as_played: dump.played.is_some(),
        }
    }
}
