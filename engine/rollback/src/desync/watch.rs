//! Compares checksums with one peer, and gathers the evidence when they differ.
//!
//! Both ends do the same. On a mismatch each sends its checksums since the last agreed frame. From
//! the other's list each finds the first differing frame, and sends its state for that frame.

use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::connection::Reliable;
use lagstorm_core::{Checksum, Input, PeerId, Snapshot, Time};
use lagstorm_replay::platform;
use serde::{Deserialize, Serialize};

use super::History;
use super::dump::{AgreedState, Dump, FrameInputs, Identity};
use crate::wire::{ControlMessage, Digest, Format};
use crate::{Event, MAX_STATE_BYTES};

/// A peer that stays in the match but sends nothing of its side for this long gets a one-sided dump.
const PATIENCE: Duration = Duration::from_secs(60);

/// A game that desyncs again after every resync would otherwise bury its player in dumps.
const MAX_DESYNCS: u32 = 16;

/// On a slow link the match can outrun its history before the peer's list comes, so the frames in
/// question are copied if they are this small.
const MAX_EXCERPT_BYTES: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) enum Evidence {
    /// The checksum and running checksum of each frame from `first` on.
    Checksums {
        first: u64,
        sums: Vec<(Option<Checksum>, u64)>,
    },
    State {
        frame: u64,
        platform: String,
        state: Option<Vec<u8>>,
    },
    /// The answer to checksums that the sender can make nothing of.
    Nothing,
}

/// What a watch needs of its session and link.
pub(crate) struct Case<'a, I> {
    pub(crate) now: Time,
    pub(crate) peer: PeerId,
    pub(crate) peer_name: &'a str,
    pub(crate) identity: &'a Identity,
    pub(crate) history: &'a History<I>,
    pub(crate) save_interval: u64,
    /// `None` once another process has the peer's place.
    pub(crate) control: Option<&'a mut Reliable>,
    pub(crate) events: &'a mut VecDeque<Event>,
}

impl<I> Case<'_, I> {
    fn send(&mut self, evidence: Evidence) {
        if let Some(lane) = &mut self.control {
            ControlMessage::Evidence(evidence).send(lane);
        }
    }
}

/// Agreement on a frame that was not saved says nothing new.
#[inline]
fn saved_by(frame: u64, save_interval: u64) -> u64 {
    if save_interval == 1 { frame } else { frame - frame % save_interval }
}

enum Stage<I> {
    Comparing,
    /// The running checksums differ at `frame`, and the peer's list has not come.
    Locating {
        frame: u64,
        excerpt: Option<History<I>>,
    },
    /// Our half is ready, and the peer's state has not come.
    Fetching {
        dump: Box<Dump>,
        state: Option<Vec<u8>>,
    },
    /// A desync is reported once, unless a resync heals it.
    Done,
}

pub(crate) struct Watch<I> {
    stage: Stage<I>,
    /// The newest frame at which the running checksums were equal.
    agreed: Option<u64>,
    /// A digest for a frame that we had not confirmed. Were it replaced by each newer one, a peer
    /// that is always ahead would never be compared.
    waiting: Option<Digest>,
    /// When the evidence last moved, and how much of it was then under way.
    progress: (Time, usize),
    /// The newest saved frame that its newest digest covers.
    reached: u64,
    /// The frame of the newest comparison, and whether that failed.
    compared: u64,
    differs: bool,
    desyncs: u32,
}

impl<I: Input> Watch<I> {
    pub(crate) fn new() -> Self {
        Self {
            stage: Stage::Comparing,
            agreed: None,
            waiting: None,
            progress: (Time::ZERO, 0),
            reached: 0,
            compared: 0,
            differs: false,
            desyncs: 0,
        }
    }

    pub(crate) fn differs(&self) -> bool {
        self.differs
    }

    /// Whether it has yet to take its evidence from the history.
    pub(crate) fn is_locating(&self) -> bool {
        matches!(self.stage, Stage::Locating { .. })
    }

    /// Forgets what was compared with a history that has been replaced.
    pub(crate) fn forget(&mut self) {
        (self.agreed, self.differs) = (None, false);
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.excerpt().map_or(0, History::state_bytes)
    }

    fn excerpt(&self) -> Option<&History<I>> {
        match &self.stage {
            Stage::Locating { excerpt, .. } => excerpt.as_ref(),
            _ => None,
        }
    }

    /// The oldest frame that the history must keep for this peer.
    #[inline]
    pub(crate) fn needs_from(&self) -> u64 {
        match self.stage {
            Stage::Comparing | Stage::Locating { .. } => self.agreed.unwrap_or(0),
            // Its digests are still compared, to see when a resync has healed it.
            Stage::Fetching { .. } | Stage::Done => {
                self.waiting.map_or(self.reached, |digest| digest.frame.min(self.reached))
            }
        }
    }

    /// Compares what can be compared, and says whether all is well. If not, [`update`](Self::update)
    /// must follow.
    #[inline(always)]
    pub(crate) fn agrees(
        &mut self,
        newest: Option<Digest>,
        history: &History<I>,
        format: Format,
        save_interval: u64,
    ) -> bool {
        if let Some(waiting) = self.waiting.take() {
            self.compare(waiting, history, format, save_interval);
        }
        // The first frame that differs must be raised before a later one takes its place.
        if let Some(newest) = newest.filter(|_| !self.has_news()) {
            self.compare(newest, history, format, save_interval);
        }
        matches!((&self.stage, self.differs), (Stage::Comparing, false) | (Stage::Done, _))
    }

    #[inline]
    fn has_news(&self) -> bool {
        self.differs && matches!(self.stage, Stage::Comparing)
    }

    /// Raises a desync that has just been found, or sees to one that is in hand.
    pub(crate) fn update<S: Snapshot>(&mut self, case: &mut Case<I>) {
        if self.has_news() {
            self.raise(self.reached, case);
        }
        if matches!(self.stage, Stage::Locating { .. } | Stage::Fetching { .. }) {
            let under_way = case.control.as_deref().map_or(0, Reliable::buffered_bytes);
            if under_way != self.progress.1 {
                self.progress = (case.now, under_way);
            } else if case.now.since(self.progress.0) > PATIENCE {
                self.give_up::<S>("did not send its side", case);
            }
        }
    }

    pub(crate) fn handle<S: Snapshot>(&mut self, evidence: Evidence, case: &mut Case<I>) {
        match evidence {
            Evidence::Checksums { first, sums } => self.locate::<S>(first, &sums, case),
            Evidence::State { frame, platform, state } => {
                self.complete::<S>(frame, platform, state.as_deref(), case);
            }
            Evidence::Nothing => self.give_up::<S>("no longer has the checksums that differ", case),
        }
    }

    #[inline(always)]
    fn compare(
        &mut self,
        digest: Digest,
        history: &History<I>,
        format: Format,
        save_interval: u64,
    ) {
        // One that a message or a shorter route has overtaken would bring back how things stood before.
        if digest.frame < self.compared {
            return;
        }
        self.reached = saved_by(digest.frame, save_interval);
        let Some(ours) = history.get(digest.frame) else {
            if digest.frame >= history.end() {
                self.waiting.get_or_insert(digest);
            }
            return;
        };
        self.compared = digest.frame;
        self.differs = !format.matches(ours.running, digest.running);
        if !self.differs && matches!(self.stage, Stage::Done) && self.desyncs < MAX_DESYNCS {
            self.stage = Stage::Comparing;
        }
        if !self.differs && matches!(self.stage, Stage::Comparing) {
            self.agreed = self.agreed.max(Some(self.reached));
        }
    }

    #[cold]
    fn raise(&mut self, frame: u64, case: &mut Case<I>) {
        let first = self.agreed.unwrap_or(0).max(case.history.first());
        let sums = case.history.since(first).map(|(_, ours)| (ours.checksum, ours.running));
        case.send(Evidence::Checksums { first, sums: sums.collect() });
        case.events.push_back(Event::Desync { peer: case.peer });
        let excerpt = case.history.excerpt(first, MAX_EXCERPT_BYTES);
        (self.stage, self.compared) =
            (Stage::Locating { frame, excerpt }, self.compared.max(frame));
        (self.progress, self.differs, self.desyncs) = ((case.now, 0), true, self.desyncs + 1);
    }

    fn locate<S: Snapshot>(
        &mut self,
        first: u64,
        sums: &[(Option<Checksum>, u64)],
        case: &mut Case<I>,
    ) {
        if !matches!(self.stage, Stage::Comparing | Stage::Locating { .. }) {
            return case.send(Evidence::Nothing);
        }
        let (mut agreed, mut differing) = (self.agreed, None);
        let history = self.excerpt().unwrap_or(case.history);
        for (frame, (checksum, running)) in (first..u64::MAX).zip(sums) {
            match history.get(frame) {
                Some(ours) if ours.running == *running => {
                    agreed = agreed.max(Some(saved_by(frame, case.save_interval)))
                }
                // After a resync, running checksums can differ at a frame whose states do not.
                Some(ours) if ours.checksum == *checksum => {
                    _ = differing.get_or_insert((frame, *checksum))
                }
                Some(_) => {
                    differing = Some((frame, *checksum));
                    break;
                }
                None => {}
            }
        }
        let Some((frame, their_checksum)) = differing else {
            if matches!(self.stage, Stage::Comparing) {
                case.send(Evidence::Nothing);
            }
            return self.give_up::<S>("no longer has the checksums that differ", case);
        };
        if matches!(self.stage, Stage::Comparing) {
            self.raise(frame, case);
        }
        self.agreed = agreed;
        let (mut dump, state) = self.our_half::<S>(frame, case);
        dump.peers[1].checksum = their_checksum.map(|checksum| checksum.to_string());
        let sent = state.clone().filter(|state| state.len() <= MAX_STATE_BYTES);
        case.send(Evidence::State { frame, platform: platform(), state: sent });
        self.stage = Stage::Fetching { dump, state };
    }

    fn our_half<S: Snapshot>(&self, frame: u64, case: &Case<I>) -> (Box<Dump>, Option<Vec<u8>>) {
        let history = self.excerpt().unwrap_or(case.history);
        let after_agreed = self.agreed.map_or(0, |agreed| agreed + 1);
        let mut dump = Dump::new(case.identity, case.peer_name, frame);
        dump.frame_is_exact = frame == after_agreed;
        dump.peers[0].checksum =
            history.get(frame).and_then(|ours| Some(ours.checksum?.to_string()));
        dump.last_agreed = self.agreed.and_then(|agreed| {
            let record = history.get(agreed)?;
            Some(AgreedState::new::<S>(agreed, record.checksum?, record.state.as_deref()))
        });
        dump.inputs = (history.since(after_agreed.max(1)))
            .map(|(frame, record)| FrameInputs::new(frame, &record.inputs))
            .collect();
        dump.rollbacks = history.rollbacks_since(self.agreed.unwrap_or(0)).copied().collect();
        let state = history.get(frame).and_then(|ours| ours.state.clone());
        if state.is_none() {
            dump.notes.push(format!(
                "No diff: {} no longer has that state. States are kept for 1,024 frames or 64 MiB.",
                dump.peers[0].name
            ));
        }
        (Box::new(dump), state)
    }

    fn complete<S: Snapshot>(
        &mut self,
        frame: u64,
        platform: String,
        theirs: Option<&[u8]>,
        case: &mut Case<I>,
    ) {
        let Stage::Fetching { dump, .. } = &mut self.stage else { return };
        dump.peers[1].platform = Some(platform);
        match theirs.filter(|_| frame == dump.frame.get()) {
            Some(theirs) => self.finish::<S>(Ok(theirs), case),
            None => self.give_up::<S>("no longer has that state, or it is over 16 MiB", case),
        }
    }

    /// Yields the dump of any desync in hand without the peer's state. `reason` follows its name.
    #[cold]
    pub(crate) fn give_up<S: Snapshot>(&mut self, reason: &str, case: &mut Case<I>) {
        if let Stage::Locating { frame, .. } = self.stage {
            let (dump, state) = self.our_half::<S>(frame, case);
            // The peer may have got further, and be waiting for this.
            case.send(Evidence::State { frame, platform: platform(), state: None });
            self.stage = Stage::Fetching { dump, state };
        }
        if matches!(self.stage, Stage::Fetching { .. }) {
            self.finish::<S>(Err(reason), case);
        }
    }

    fn finish<S: Snapshot>(&mut self, theirs: Result<&[u8], &str>, case: &mut Case<I>) {
        let Stage::Fetching { mut dump, state } = std::mem::replace(&mut self.stage, Stage::Done)
        else {
            unreachable!("callers check the stage");
        };
        if let Err(reason) = theirs {
            dump.notes.push(format!("No diff: {} {reason}.", case.peer_name));
        }
        dump.compare::<S>([state.as_deref(), theirs.ok()]);
        case.events.push_back(Event::Dump { peer: case.peer, dump });
    }
}
