//! The simulation's side of a session: which frames to load, simulate, save and confirm.

use lagstorm_core::{ChecksumKind, ConfirmedFrame, Frame, Input, PlayerInput, Snapshot, Step};

use crate::desync::History;
use crate::input::{INPUT_FRAMES, InputQueue};
use crate::states::{States, checksum_of};
use crate::{Error, Request, Rollback, SessionStats};

/// The requests that a tick has called for and the game has not yet taken.
#[derive(Default)]
struct Plan {
    save: Option<u64>,
    load: Option<u64>,
    /// The frame that the game's state is at, or will be after `load`.
    position: u64,
    /// Frames up to here have been simulated before.
    resimulate_through: u64,
    /// One past the last frame to confirm.
    confirm_before: u64,
}

pub(crate) struct Timeline<I, S> {
    pub(crate) players: Vec<InputQueue<I>>,
    pub(crate) history: History<I>,
    states: States<S>,
    checksum: ChecksumKind,
    max_prediction: u64,
    /// The newest frame simulated, once the plan is carried out.
    current: u64,
    plan: Plan,
    step_inputs: Vec<PlayerInput<I>>,
    rollbacks: u64,
    max_rollback: u64,
}

impl<I: Input, S: Snapshot> Timeline<I, S> {
    pub(crate) fn new(
        players: Vec<InputQueue<I>>,
        max_prediction: u64,
        checksum: ChecksumKind,
    ) -> Self {
        Self {
            step_inputs: Vec::with_capacity(players.len()),
            players,
            history: History::default(),
            states: States::for_depth(max_prediction),
            checksum,
            max_prediction,
            current: 0,
            plan: Plan::default(),
            rollbacks: 0,
            max_rollback: 0,
        }
    }

    pub(crate) fn current(&self) -> u64 {
        self.current
    }

    pub(crate) fn confirmed(&self) -> u64 {
        self.history.end().saturating_sub(1)
    }

    /// The newest frame whose input can be stored without overwriting one that is still needed.
    pub(crate) fn input_limit(&self) -> u64 {
        self.confirmed() + INPUT_FRAMES
    }

    pub(crate) fn has_requests(&self) -> bool {
        self.plan.save.is_some()
            || self.plan.position < self.current
            || self.history.end() < self.plan.confirm_before
    }

    /// Whether the next frame is within the window, given the newest frame that every remote
    /// player's input is known for.
    pub(crate) fn can_advance(&self, remote_known: u64) -> bool {
        self.current < remote_known.saturating_add(self.max_prediction)
    }

    pub(crate) fn plan_start(&mut self) {
        self.plan.save = Some(0);
    }

    /// Plans any rollback that is due, whether or not there is a new frame after it.
    pub(crate) fn plan_tick(&mut self, advances: bool) {
        let first_wrong = self.players.iter_mut().filter_map(InputQueue::take_first_wrong).min();
        if let Some(last_right) = first_wrong.map(|frame| frame - 1) {
            (self.plan.load, self.plan.position) = (Some(last_right), last_right);
            self.rollbacks += 1;
            self.max_rollback = self.max_rollback.max(self.current - last_right);
            self.history.record_rollback(Rollback::new(self.current, last_right));
        }
        self.plan.resimulate_through = self.current;
        self.current += u64::from(advances);
        // Fixed now: an input that arrives while the plan runs may prove a later frame wrong.
        let known = self.players.iter().map(InputQueue::known).fold(self.current, u64::min);
        self.plan.confirm_before = known + 1;
    }

    pub(crate) fn poll_request(&mut self) -> Result<Option<Request<'_, I, S>>, Error> {
        if let Some(frame) = self.plan.save.take() {
            return Ok(Some(Request::Save(self.states.slot(frame))));
        }
        if let Some(frame) = self.plan.load {
            let snapshot = self.states.get(frame)?;
            self.plan.load = None;
            return Ok(Some(Request::Load {
                frame: Frame::new(frame),
                snapshot,
                adopted_from: None,
            }));
        }
        if self.plan.position < self.current {
            return Ok(Some(Request::Advance(self.next_step())));
        }
        // The starting state is compared like any other, but the game is not told of it.
        if self.history.end() == 0 && self.plan.confirm_before > 0 {
            self.confirm_next()?;
        }
        if self.history.end() < self.plan.confirm_before {
            return self.confirm_next().map(|frame| Some(Request::Confirm(frame)));
        }
        Ok(None)
    }

    fn next_step(&mut self) -> Step<'_, I> {
        self.plan.position += 1;
        let frame = self.plan.position;
        self.plan.save = Some(frame);
        self.step_inputs.clear();
        self.step_inputs.extend(self.players.iter_mut().map(|queue| queue.input_for(frame)));
        Step::new(Frame::new(frame), &self.step_inputs)
            .resimulation(frame <= self.plan.resimulate_through)
    }

    fn confirm_next(&mut self) -> Result<ConfirmedFrame<'_, I, S>, Error> {
        let frame = self.history.end();
        let (mut state, mut inputs) = self.history.spare_buffers();
        let own = self.states.encode(frame, &mut state)?;
        let checksum = checksum_of(&state, own, self.checksum);
        if frame > 0 {
            inputs.extend(self.players.iter_mut().map(|queue| queue.input_for(frame)));
        }
        let record = self.history.push(checksum, state, inputs);
        Ok(ConfirmedFrame::new(
            Frame::new(frame),
            &record.inputs,
            self.states.get(frame)?,
            checksum,
        ))
    }

    pub(crate) fn stats(&self) -> SessionStats {
        SessionStats {
            rollbacks: self.rollbacks,
            max_rollback: self.max_rollback,
            mispredictions: self.players.iter().map(InputQueue::mispredictions).sum(),
            buffered_bytes: self.history.state_bytes(),
            ..SessionStats::default()
        }
    }
}
