//! Carries out fortress-rollback's requests, and confirms frames, which it has no request for.
//!
//! Its frame `n` is the state after `n` steps, as ours is; but it numbers a step's inputs by the
//! state before them, and we by the state after.

use std::collections::BTreeMap;
use std::rc::Rc;

use fortress_rollback::{self as fortress, FortressRequest};
use lagstorm_chaos::{Host, NodeError};
use lagstorm_core::{
    Checksum, ChecksumKind, ConfirmedFrame, Frame, Game, InputStatus, PeerId, PlayerInput, Step,
    canonical,
};

use super::wiring::Types;

/// A frame as it was last simulated.
struct Played<G: Game> {
    inputs: Vec<PlayerInput<G::Input>>,
    state: Rc<G::Snapshot>,
    checksum: Checksum,
}

pub(super) struct Timeline<G: Game> {
    /// From the newest confirmed frame on.
    played: BTreeMap<u64, Played<G>>,
    position: u64,
    pub(super) newest: u64,
    pub(super) confirmed: u64,
    /// Each player's peer.
    owners: Vec<usize>,
    dropped: Vec<usize>,
}

/// It repeats a dropped player's last input, which a game is free to ignore.
fn translated<I: Default>((value, status): (I, fortress::InputStatus)) -> PlayerInput<I> {
    match status {
        fortress::InputStatus::Confirmed => PlayerInput::new(value, InputStatus::Confirmed),
        fortress::InputStatus::Predicted => PlayerInput::new(value, InputStatus::Predicted),
        fortress::InputStatus::Disconnected => PlayerInput::new(I::default(), InputStatus::Absent),
    }
}

impl<G: Game<Input: Copy + Eq> + 'static> Timeline<G> {
    pub(super) fn new(owners: Vec<usize>) -> Self {
        let (played, dropped) = Default::default();
        Self { played, position: 0, newest: 0, confirmed: 0, owners, dropped }
    }

    pub(super) fn carry_out(
        &mut self,
        request: FortressRequest<Types<G>>,
        host: &mut Host<'_, G>,
    ) -> Result<(), NodeError> {
        if self.played.is_empty() {
            self.keep(Vec::new(), host)?;
        }
        match request {
            FortressRequest::SaveGameState { cell, frame } => {
                let Played { state, checksum, .. } = &self.played[&self.position];
                let sum = checksum.as_bytes().iter().fold(0, |sum, &it| sum << 8 | u128::from(it));
                if !cell.save(frame, Some(Rc::clone(state)), Some(sum)) {
                    return Err(format!("it refused the state of frame {frame}").into());
                }
            }
            FortressRequest::LoadGameState { cell, frame } => {
                host.load(&*cell.load_or_err(frame)?);
                self.position = frame.as_i32().try_into()?;
            }
            FortressRequest::AdvanceFrame { inputs } => {
                let inputs: Vec<_> = inputs.into_iter().map(translated).collect();
                self.position += 1;
                let step = Step::new(Frame::new(self.position), &inputs);
                host.advance(&step.resimulation(self.position <= self.newest));
                self.newest = self.newest.max(self.position);
                self.keep(inputs, host)?;
            }
        }
        Ok(())
    }

    /// It asks for a save only on the next tick, but a frame can be confirmed on this one.
    fn keep(
        &mut self,
        inputs: Vec<PlayerInput<G::Input>>,
        host: &mut Host<'_, G>,
    ) -> Result<(), NodeError> {
        let (state, mut bytes) = (Rc::new(host.save()), Vec::new());
        canonical::encode_state(&*state, &mut bytes)?;
        let checksum = G::checksum(&state).map_or(ChecksumKind::Crc32.sum(&bytes), Into::into);
        self.played.insert(self.position, Played { inputs, state, checksum });
        Ok(())
    }

    /// Confirms the frames up to `frame` as they were last simulated, so that the harness sees any
    /// wrong guess that was never taken back.
    pub(super) fn confirm_through(&mut self, frame: u64, host: &mut Host<'_, G>) {
        while self.confirmed < frame.min(self.newest) {
            self.played.remove(&self.confirmed);
            self.confirmed += 1;
            let Played { inputs, state, checksum } =
                self.played.get_mut(&self.confirmed).expect("it has been simulated");
            for (input, &owner) in inputs.iter_mut().zip(&self.owners) {
                if input.status() != InputStatus::Absent {
                    *input = PlayerInput::new(*input.value(), InputStatus::Confirmed);
                } else if !self.dropped.contains(&owner) {
                    // Its event for a drop has no frame, so the first absence must stand for it.
                    self.dropped.push(owner);
                    host.report_drop(PeerId::new(owner as u16), Frame::new(self.confirmed - 1));
                }
            }
            host.confirm(&ConfirmedFrame::new(
                Frame::new(self.confirmed),
                inputs,
                state,
                *checksum,
            ));
        }
    }
}
