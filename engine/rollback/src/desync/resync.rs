//! Healing a desync: whose state wins, and fetching it.
//!
//! Without a host, members vote with their running checksums at a checkpoint. Each counts the same
//! ballots, so all find the same winner with no further agreement.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::{Frame, Input, Snapshot};

use super::Watches;
use super::watches::KEPT_BALLOTS;
use crate::context::Context;
use crate::seats::Seats;
use crate::wire::{ControlMessage, Digest, Transfer};
use crate::{Event, OnDesync};

/// Checkpoints are the first saved frames at least this far apart.
const CHECKPOINT_FRAMES: u64 = 32;

/// A state that takes longer than this to come is asked for again, so that fewer inputs are kept.
const MAX_WAIT_FRAMES: u64 = 1 << 16;

const ASK_AGAIN_AFTER: Duration = Duration::from_secs(3);

/// How long a state that has come waits for a spectator's side of a dump. Spectators are not trusted.
const SPECTATOR_PATIENCE: Duration = Duration::from_secs(3);

/// Whose state wins.
#[derive(Clone, Copy)]
pub(crate) enum Jury {
    /// This peer is the host of these members.
    Prevails(Seats),
    /// This peer's host or source, if it has one.
    DefersTo(Seats),
    /// These members and this one vote. The second set are those that it does not hear directly.
    Votes(Seats, Seats),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Standing {
    #[default]
    Agreed,
    Undecided,
    Winning,
    /// These members have the winning state.
    Losing(Seats),
}

#[derive(Default)]
pub(crate) struct Resync {
    checkpoints: VecDeque<Digest>,
    standing: Standing,
    fetch: Option<Fetch>,
    /// A state was refused, so this peer keeps its own until the desync is over.
    has_refused: bool,
}

struct Fetch {
    donor: usize,
    request: u64,
    not_before: u64,
    stage: FetchStage,
}

enum FetchStage {
    Asked { on_tick: u64 },
    Arrived { state: Transfer, on_tick: u64 },
    Offered { frame: u64 },
}

impl Resync {
    /// Whether this peer's state may be about to be replaced, and so is not to be given to others.
    pub(crate) fn is_in_doubt(&self) -> bool {
        !self.has_refused && matches!(self.standing, Standing::Undecided | Standing::Losing(_))
    }

    #[inline]
    pub(crate) fn needs_vote(&self) -> bool {
        self.standing != Standing::Agreed
    }

    pub(crate) fn ballot(&self) -> Option<Digest> {
        self.checkpoints.back().copied()
    }

    /// Comes before a tick's comparisons. It takes the outcome of the last tick's offer.
    #[inline(always)]
    pub(crate) fn begin_tick<I: Input, S: Snapshot, A>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
    ) {
        if cx.config.settings.on_desync == OnDesync::Resync {
            self.take_outcome(cx, watches);
            self.note_checkpoint(cx);
        }
    }

    fn take_outcome<I: Input, S: Snapshot, A>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
    ) {
        let Some(Fetch { donor, stage: FetchStage::Offered { frame }, .. }) = self.fetch else {
            return;
        };
        let peer = cx.id(donor);
        if cx.simulation.timeline.was_vetoed() {
            return self.refuse(cx, donor, "the game vetoed it".to_owned());
        }
        *self = Self::default();
        cx.simulation.timeline.keep_inputs(false);
        watches.0.iter_mut().flatten().for_each(|watched| watched.watch.forget());
        cx.events.push_back(Event::Resynced { peer, frame: Frame::new(frame) });
    }

    fn refuse<I, S, A>(&mut self, cx: &mut Context<I, S, A>, donor: usize, reason: String) {
        (self.fetch, self.has_refused) = (None, true);
        cx.events.push_back(Event::StateRefused { peer: cx.id(donor), reason });
    }

    fn note_checkpoint<I: Input, S: Snapshot, A>(&mut self, cx: &Context<I, S, A>) {
        let period = CHECKPOINT_FRAMES.next_multiple_of(cx.config.settings.save_interval.into());
        let frame = cx.simulation.timeline.confirmed() / period * period;
        if self.checkpoints.back().is_none_or(|newest| newest.frame < frame)
            && let Some(record) = cx.simulation.timeline.history.get(frame)
        {
            self.checkpoints.drain(..self.checkpoints.len().saturating_sub(KEPT_BALLOTS - 1));
            self.checkpoints.push_back(Digest { frame, running: record.running });
        }
    }

    fn count_ballots<I: Input, S, A>(
        &self,
        cx: &Context<I, S, A>,
        watches: &Watches<I>,
        others: Seats,
    ) -> Option<Standing> {
        let (local, voters) = (cx.local(), others.with(cx.local()));
        let ballots: Vec<(usize, u64)> = self.checkpoints.iter().rev().find_map(|own| {
            let theirs = |seat| watches.get(seat)?.ballots.iter().find(|it| it.frame == own.frame);
            let ballot =
                |seat| Some((seat, if seat == local { own } else { theirs(seat)? }.running));
            voters.iter().map(ballot).collect()
        })?;
        let class_of = |&(_, running): &(usize, u64)| -> Seats {
            let same =
                ballots.iter().filter(|(_, other)| cx.config.format.matches(running, *other));
            same.map(|&(seat, _)| seat).collect()
        };
        // Of equal classes, the first found is the one with the lowest seat.
        let winners = ballots.iter().map(class_of).min_by_key(|class| Reverse(class.len()))?;
        if winners == voters {
            // That checkpoint came before the desync.
            return None;
        }
        Some(if winners.has(local) { Standing::Winning } else { Standing::Losing(winners) })
    }

    /// Comes after a tick's frames have been planned, under [`OnDesync::Resync`].
    pub(crate) fn end_tick<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        jury: Jury,
    ) {
        let (Jury::Prevails(judges) | Jury::DefersTo(judges) | Jury::Votes(judges, _)) = jury;
        let differs =
            judges.iter().any(|seat| watches.get(seat).is_some_and(|it| it.watch.differs()));
        self.standing = match jury {
            _ if !differs => Standing::Agreed,
            Jury::Prevails(_) => Standing::Winning,
            Jury::DefersTo(winner) => Standing::Losing(winner),
            Jury::Votes(..) => {
                self.count_ballots(cx, watches, judges).unwrap_or(Standing::Undecided)
            }
        };
        self.has_refused &= differs;
        // A donor that has since lost too gives nothing, and may be waiting for this peer in turn.
        let donors = if let Standing::Losing(winners) = self.standing { winners } else { judges };
        let confirmed = cx.simulation.timeline.confirmed();
        let is_useful = |fetch: &Fetch| {
            donors.has(fetch.donor) && confirmed - fetch.not_before < MAX_WAIT_FRAMES
        };
        if !self.is_in_doubt() || !self.fetch.iter().all(is_useful) {
            self.fetch = None;
            cx.simulation.timeline.keep_inputs(false);
        }
        let unheard = if let Jury::Votes(_, unheard) = jury { unheard } else { Seats::NONE };
        if !self.is_in_doubt() {
            serve_requests(cx, watches);
        } else if self.fetch.is_some() {
            self.repeat_request(cx);
            self.offer(cx, watches);
        } else if let Standing::Losing(winners) = self.standing
            && let Some(donor) =
                winners.iter().min_by_key(|&it| (unheard.has(it), cx.peers.round_trip(it)))
        {
            let (request, not_before) = (cx.next_request(), confirmed);
            cx.peers.send_control(donor, &ControlMessage::WantState { request, not_before });
            let stage = FetchStage::Asked { on_tick: cx.ticks };
            self.fetch = Some(Fetch { donor, request, not_before, stage });
            cx.simulation.timeline.keep_inputs(true);
        }
    }

    /// A source forgets what a spectator asked for if it has not heard it for a while.
    fn repeat_request<I, S, A: Clone + PartialEq>(&mut self, cx: &mut Context<I, S, A>) {
        let Some(Fetch {
            donor,
            request,
            not_before,
            stage: FetchStage::Asked { ref mut on_tick },
        }) = self.fetch
        else {
            return;
        };
        if cx.peers.link(donor).is_some_and(|link| link.lanes.control.buffered_bytes() > 0) {
            *on_tick = cx.ticks;
        } else if cx.ticks - *on_tick >= cx.config.settings.frames_in(ASK_AGAIN_AFTER) {
            cx.peers.send_control(donor, &ControlMessage::WantState { request, not_before });
        }
    }

    pub(crate) fn handle_state(
        &mut self,
        slot: usize,
        request: u64,
        state: Transfer,
        on_tick: u64,
    ) {
        if let Some(fetch) = &mut self.fetch
            && (slot, request) == (fetch.donor, fetch.request)
            && state.frame >= fetch.not_before
            && matches!(fetch.stage, FetchStage::Asked { .. })
        {
            fetch.stage = FetchStage::Arrived { state, on_tick };
        }
    }

    /// Waits until this peer has confirmed the state's frame, and the dumps have what they need.
    fn offer<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
    ) {
        let Some(fetch) = &mut self.fetch else { return };
        let FetchStage::Arrived { state: Transfer { frame, .. }, on_tick } = fetch.stage else {
            return;
        };
        let is_locating =
            |watches: &Watches<I>, slot| watches.get(slot).is_some_and(|it| it.watch.is_locating());
        if cx.ticks - on_tick >= cx.config.settings.frames_in(SPECTATOR_PATIENCE) {
            for slot in cx.config.layout.seats..watches.0.len() {
                if is_locating(watches, slot) {
                    watches.give_up(cx, slot, "had not sent its side when this peer resynced");
                }
            }
        }
        if frame > cx.simulation.timeline.confirmed()
            || cx.peers.slots().any(|it| is_locating(watches, it))
        {
            return;
        }
        let (donor, arrived) =
            (fetch.donor, std::mem::replace(&mut fetch.stage, FetchStage::Offered { frame }));
        if let FetchStage::Arrived { state, .. } = arrived {
            match state.open(cx.id(donor)) {
                Ok(adoption) => cx.simulation.timeline.offer(adoption, true),
                Err(reason) => self.refuse(cx, donor, reason),
            }
        }
    }
}

fn serve_requests<I: Input, S: Snapshot, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    watches: &mut Watches<I>,
) {
    let saved = cx.simulation.timeline.confirmed_save();
    for (slot, watched) in watches.0.iter_mut().enumerate() {
        if let Some(watched) = watched
            && let Some((request, not_before)) = watched.wants_state
            && saved >= not_before
            // One state at a time, however often it asks.
            && cx.peers.control_backlog(slot) == 0
            && let Some(state) = cx.simulation.newest_transfer()
        {
            watched.wants_state = None;
            cx.peers.send_control(slot, &ControlMessage::Resync { request, state });
        }
    }
}
