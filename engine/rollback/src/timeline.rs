//! The simulation's side of a session: which frames to load, simulate, save and confirm.

use lagstorm_core::{
    ChecksumKind, ConfirmedFrame, Frame, Input, InputStatus, PeerId, PlayerInput, Snapshot, Step,
};

use crate::desync::{History, Record};
use crate::input::InputQueue;
use crate::settings::Settings;
use crate::states::{States, checksum_of};
use crate::witness::Witness;
use crate::{Error, Request, ResyncOffer, Rollback, SessionStats};

/// The requests that a tick has called for and the game has not yet taken.
#[derive(Default)]
struct Plan {
    save: Option<u64>,
    load: Option<u64>,
    adopted_from: Option<PeerId>,
    /// The frame that the game's state is at, or will be after `load`.
    position: u64,
    /// Frames up to here have been simulated before.
    resimulate_through: u64,
    /// One past the last frame to confirm.
    confirm_before: u64,
}

/// Another peer's confirmed state.
pub(crate) struct Adoption<I, S> {
    pub(crate) from: PeerId,
    pub(crate) frame: u64,
    pub(crate) snapshot: S,
    pub(crate) record: Record<I>,
}

struct Offer<I, S> {
    adoption: Adoption<I, S>,
    /// A resync is loaded as soon as the game has accepted it. Any other waits for the next tick.
    is_resync: bool,
    is_made: bool,
    is_vetoed: bool,
}

pub(crate) struct Timeline<I, S> {
    pub(crate) players: Vec<InputQueue<I>>,
    pub(crate) history: History<I>,
    states: States<S>,
    checksum: ChecksumKind,
    max_prediction: u64,
    input_frames: u64,
    /// The newest frame simulated, once the plan is carried out.
    current: u64,
    /// The newest frame that the game knows to be final. During a resync the history is behind it.
    confirmed: u64,
    plan: Plan,
    offer: Option<Box<Offer<I, S>>>,
    was_vetoed: bool,
    accepted: Option<Box<Adoption<I, S>>>,
    /// While a resync is awaited: a frame, and every confirmed input after it.
    kept: Option<(u64, Vec<PlayerInput<I>>)>,
    step_inputs: Vec<PlayerInput<I>>,
    rollbacks: u64,
    max_rollback: u64,
}

impl<I: Input, S: Snapshot> Timeline<I, S> {
    pub(crate) fn new(players: Vec<InputQueue<I>>, input_frames: u64, settings: &Settings) -> Self {
        let max_prediction = settings.max_prediction.into();
        Self {
            step_inputs: Vec::with_capacity(players.len()),
            players,
            history: History::default(),
            states: States::sparse(max_prediction, settings.save_interval.into()),
            checksum: settings.checksum,
            max_prediction,
            input_frames,
            current: 0,
            confirmed: 0,
            plan: Plan::default(),
            offer: None,
            was_vetoed: false,
            accepted: None,
            kept: None,
            rollbacks: 0,
            max_rollback: 0,
        }
    }

    pub(crate) fn current(&self) -> u64 {
        self.current
    }

    pub(crate) fn confirmed(&self) -> u64 {
        self.confirmed
    }

    /// The newest confirmed frame that was saved.
    pub(crate) fn confirmed_save(&self) -> u64 {
        self.states.saved_by(self.confirmed)
    }

    /// The newest frame whose input can be stored without overwriting one that is still needed.
    pub(crate) fn input_limit(&self) -> u64 {
        self.confirmed_save() + self.input_frames - 1
    }

    #[inline]
    pub(crate) fn has_requests(&self) -> bool {
        self.plan.save.is_some()
            || self.plan.load.is_some()
            || self.offer.is_some()
            || self.plan.position < self.current
            || self.history.end() < self.plan.confirm_before
    }

    /// How many more frames are within the window, when those up to `known` need no guess.
    pub(crate) fn room(&self, known: u64) -> u64 {
        known.saturating_add(self.max_prediction).saturating_sub(self.current)
    }

    pub(crate) fn plan_start(&mut self) {
        (self.plan.save, self.history) = (Some(0), History::default());
    }

    /// Plans any rollback that is due, and then `steps` new frames. Frames up to `known` are final.
    #[inline]
    pub(crate) fn plan_tick(&mut self, steps: u64, known: u64) {
        let first_wrong = self.players.iter_mut().filter_map(InputQueue::take_first_wrong).min();
        if let Some(saved) = first_wrong.map(|frame| self.states.saved_by(frame - 1)) {
            (self.plan.load, self.plan.position) = (Some(saved), saved);
            self.rollbacks += 1;
            self.max_rollback = self.max_rollback.max(self.current - saved);
            self.history.record_rollback(Rollback::new(self.current, saved));
        }
        self.plan.resimulate_through = self.current;
        self.current += steps;
        // Fixed now: an input that arrives while the plan runs may prove a later frame wrong.
        self.plan.confirm_before = known.min(self.current) + 1;
    }

    /// Moves to a frame that this peer has not played, forgetting all that it has.
    pub(crate) fn jump_to(&mut self, adoption: Adoption<I, S>) {
        (self.current, self.confirmed, self.kept) = (adoption.frame, adoption.frame, None);
        self.plan = Plan::default();
        self.adopt(adoption);
    }

    /// Sets whether confirmed inputs are kept from now on, so that a state can be offered for the
    /// newest confirmed frame or any later one.
    pub(crate) fn keep_inputs(&mut self, keeps: bool) {
        self.kept = keeps.then(|| (self.confirmed, Vec::new()));
    }

    /// Puts a state to the game before the rest of the plan.
    pub(crate) fn offer(&mut self, adoption: Adoption<I, S>, is_resync: bool) {
        self.offer =
            Some(Box::new(Offer { adoption, is_resync, is_made: false, is_vetoed: false }));
    }

    /// Whether the game vetoed the last offer.
    pub(crate) fn was_vetoed(&self) -> bool {
        self.was_vetoed
    }

    /// The state that was last offered to start from, if the game accepted it.
    pub(crate) fn take_accepted(&mut self) -> Option<Adoption<I, S>> {
        self.accepted.take().map(|adoption| *adoption)
    }

    fn adopt(&mut self, Adoption { from, frame, snapshot, record }: Adoption<I, S>) {
        self.states.slot(frame).store(snapshot);
        self.history = History::starting_at(frame, record);
        (self.plan.load, self.plan.position) = (Some(frame), frame);
        self.plan.adopted_from = Some(from);
    }

    /// Acts on the game's answer to the offer, if it has been asked, and says whether it has.
    #[cold]
    fn settle_offer(&mut self) -> bool {
        let Some(offer) = self.offer.take_if(|offer| offer.is_made) else { return false };
        self.was_vetoed = offer.is_vetoed;
        match (offer.is_vetoed, offer.is_resync) {
            (true, _) => {}
            (false, true) => self.adopt(offer.adoption),
            (false, false) => self.accepted = Some(Box::new(offer.adoption)),
        }
        true
    }

    /// The next request. `witness` is shown it first, and its inputs have been through `validate`.
    #[inline]
    pub(crate) fn poll_request(
        &mut self,
        witness: &mut Witness<I>,
        validate: &impl Fn(&mut I),
    ) -> Result<Option<Request<'_, I, S>>, Error> {
        if self.offer.is_some() && !self.settle_offer() {
            return Ok(self.offer.as_deref_mut().map(Offer::make));
        }
        if let Some(frame) = self.plan.save.take() {
            witness.save(Frame::new(frame));
            return Ok(Some(Request::Save(self.states.slot(frame))));
        }
        if let Some(frame) = self.plan.load {
            let (frame, snapshot) = (Frame::new(frame), self.states.get(frame)?);
            let adopted_from = self.plan.adopted_from.take();
            self.plan.load = None;
            witness.load(frame, snapshot, adopted_from);
            return Ok(Some(Request::Load { frame, snapshot, adopted_from }));
        }
        while self.is_time_to_confirm() {
            let frame = self.history.end();
            self.record(frame, validate)?;
            // The game is told neither of the starting state nor of frames that a resync repeats.
            if frame > self.confirmed {
                let confirmed = self.confirm(frame)?;
                witness.confirm(&confirmed);
                return Ok(Some(Request::Confirm(confirmed)));
            }
        }
        if self.plan.position >= self.current {
            return Ok(None);
        }
        let step = self.next_step(validate);
        witness.advance(&step);
        Ok(Some(Request::Advance(step)))
    }

    /// Frames are confirmed last, unless another step would push one's state out of the ring.
    #[inline]
    fn is_time_to_confirm(&self) -> bool {
        let (next, position) = (self.history.end(), self.plan.position);
        next < self.plan.confirm_before
            && (position == self.current || position >= next + self.max_prediction)
    }

    #[inline]
    fn next_step(&mut self, validate: &impl Fn(&mut I)) -> Step<'_, I> {
        self.plan.position += 1;
        let frame = self.plan.position;
        self.plan.save = Some(frame).filter(|&frame| self.states.saved_by(frame) == frame);
        gather_inputs(
            &mut self.players,
            self.kept.as_ref(),
            frame,
            validate,
            &mut self.step_inputs,
        );
        Step::new(Frame::new(frame), &self.step_inputs)
            .resimulation(frame <= self.plan.resimulate_through)
    }

    #[inline]
    fn record(&mut self, frame: u64, validate: &impl Fn(&mut I)) -> Result<(), Error> {
        let mut record = self.history.spare(self.states.saved_by(frame) == frame);
        record.checksum = None;
        if let Some(state) = &mut record.state {
            let own = self.states.encode(frame, state)?;
            record.checksum = Some(checksum_of(state, own, self.checksum));
        }
        if frame > 0 {
            gather_inputs(
                &mut self.players,
                self.kept.as_ref(),
                frame,
                validate,
                &mut record.inputs,
            );
        }
        self.history.push(record);
        Ok(())
    }

    #[inline]
    fn confirm(&mut self, frame: u64) -> Result<ConfirmedFrame<'_, I, S>, Error> {
        self.confirmed = frame;
        let record = self.history.newest().expect("the frame was just recorded");
        if let Some((_, kept)) = &mut self.kept {
            kept.extend_from_slice(&record.inputs);
        }
        Ok(match record.checksum {
            Some(checksum) => {
                let snapshot = self.states.get(frame)?;
                ConfirmedFrame::new(Frame::new(frame), &record.inputs, snapshot, checksum)
            }
            None => ConfirmedFrame::unsaved(Frame::new(frame), &record.inputs),
        })
    }

    /// The bytes that give another peer a confirmed state, whose canonical bytes are `bytes`.
    pub(crate) fn packed(&self, frame: u64, bytes: &[u8]) -> Vec<u8> {
        self.states.repack(frame, bytes).unwrap_or_else(|| bytes.to_vec())
    }

    pub(crate) fn stats(&self) -> SessionStats {
        let kept_bytes = self.kept.as_ref().map_or(0, |(_, kept)| size_of_val(&kept[..]));
        SessionStats {
            rollbacks: self.rollbacks,
            max_rollback: self.max_rollback,
            mispredictions: self.players.iter().map(InputQueue::mispredictions).sum(),
            buffered_bytes: self.history.state_bytes() + kept_bytes,
            ..SessionStats::default()
        }
    }
}

/// Replaces `inputs` with those to simulate `frame` with.
#[inline(always)]
fn gather_inputs<I: Input>(
    players: &mut [InputQueue<I>],
    kept: Option<&(u64, Vec<PlayerInput<I>>)>,
    frame: u64,
    validate: &impl Fn(&mut I),
    inputs: &mut Vec<PlayerInput<I>>,
) {
    let kept = kept.and_then(|(after, kept)| {
        kept.chunks(players.len()).nth(frame.checked_sub(after + 1)? as usize)
    });
    if let Some(kept) = kept {
        return kept.clone_into(inputs);
    }
    if inputs.len() != players.len() {
        inputs.resize(players.len(), PlayerInput::new(I::default(), InputStatus::Absent));
    }
    for (input, queue) in inputs.iter_mut().zip(players) {
        *input = queue.input_for(frame, validate);
    }
}

impl<I, S> Offer<I, S> {
    fn make(&mut self) -> Request<'_, I, S> {
        self.is_made = true;
        let request = if self.is_resync { Request::Resync } else { Request::Adopt };
        request(ResyncOffer {
            peer: self.adoption.from,
            frame: Frame::new(self.adoption.frame),
            snapshot: &self.adoption.snapshot,
            is_vetoed: &mut self.is_vetoed,
        })
    }
}
