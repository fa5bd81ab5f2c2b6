//! A replay or dump in brief. Neither needs its game.

use std::collections::BTreeMap;

use lagstorm_core::{Difference, Frame, PeerId, PlayerId, Value};
use lagstorm_replay::{
    Ending, Header, Line, LinkTelemetry, Outline, ReadError, Record, RecordedFrame, ReplayFile,
    RosterEntry, Telemetry,
};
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
    pub fn all_in(replay: &Outline) -> Vec<Self> {
        let adopted = replay.keyframes().filter_map(|keyframe| {
            let from = replay.header().name_of(keyframe.adopted_from?).to_owned();
            Some(Self { frame: keyframe.first, from })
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
    ///
    /// # Errors
    /// If its file can no longer be read.
    pub fn of(replay: &ReplayFile) -> Result<Self, ReadError> {
        let peers = replay.header().roster.iter().scan(0, |next_player, entry| {
            *next_player += entry.players;
            Some(PeerTally::new(entry, *next_player - entry.players))
        });
        let (mut peers, mut telemetry) = (Vec::from_iter(peers), TelemetryTally::default());
        let mut last_checksum = None;
        for line in replay.lines() {
            match line? {
                Line::Record(Record::Frame(recorded)) => {
                    let inputs: Vec<_> = recorded.input_bytes().collect();
                    peers.iter_mut().for_each(|peer| peer.add(&recorded, &inputs));
                    last_checksum =
                        recorded.checksum().map(|it| (recorded.frame, it)).or(last_checksum);
                }
                Line::Telemetry(sample) => telemetry.add(sample),
                _ => {}
            }
        }
        Ok(Self {
            settings: replay.header().clone(),
            first_frame: replay.first_frame(),
            last_frame: replay.last_frame(),
            last_checksum,
            ending: replay.ending().clone(),
            keyframes: replay.keyframes().count(),
            adopted: Adoption::all_in(replay),
            peers: peers.into_iter().map(|peer| peer.summary).collect(),
            telemetry: telemetry.averaged(),
        })
    }
}

#[derive(Default)]
struct TelemetryTally {
    newest: Option<Telemetry>,
    /// Each link's newest sample, how many it has had, and the sums of its round trip, jitter and loss.
    links: BTreeMap<PeerId, (LinkTelemetry, f64, [f64; 3])>,
}

impl TelemetryTally {
    fn add(&mut self, mut sample: Telemetry) {
        for link in sample.links.drain(..) {
            let (count, mut sums) =
                self.links.get(&link.peer).map_or((0.0, [0.0; 3]), |it| (it.1, it.2));
            let figures = [link.rtt_ms, link.jitter_ms, link.loss];
            sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += f64::from(figure));
            self.links.insert(link.peer, (link, count + 1.0, sums));
        }
        self.newest = Some(sample);
    }

    fn averaged(self) -> Option<Telemetry> {
        let mut newest = self.newest?;
        newest.links.extend(self.links.into_values().map(|(mut link, count, sums)| {
            [link.rtt_ms, link.jitter_ms, link.loss] = sums.map(|sum| (sum / count) as f32);
            link
        }));
        Some(newest)
    }
}

struct PeerTally {
    summary: PeerSummary,
    first_player: usize,
    /// The inputs of those of its players that were in the frame before.
    held: Vec<Vec<u8>>,
}

impl PeerTally {
    fn new(entry: &RosterEntry, first_player: usize) -> Self {
        let (entry, joined, dropped) = (entry.clone(), Vec::new(), Vec::new());
        let summary = PeerSummary { entry, frames: 0, input_changes: 0, joined, dropped };
        Self { summary, first_player, held: Vec::new() }
    }

    fn add(&mut self, recorded: &RecordedFrame, inputs: &[Option<&[u8]>]) {
        let Self { summary: peer, first_player, held } = self;
        let inputs = || inputs[*first_player..][..peer.entry.players].iter().flatten().copied();
        peer.frames += u64::from(inputs().next().is_some());
        if inputs().ne(held.iter().map(Vec::as_slice)) {
            peer.input_changes += u64::from(inputs().count() == held.len());
            *held = inputs().map(<[u8]>::to_vec).collect();
        }
        let is_its = |player: &PlayerId| player.index() == *first_player && peer.entry.players > 0;
        let [has_joined, is_dropped] =
            [&recorded.joined, &recorded.dropped].map(|it| it.iter().any(is_its));
        peer.joined.extend(has_joined.then_some(recorded.frame));
        peer.dropped.extend(is_dropped.then_some(recorded.frame));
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
