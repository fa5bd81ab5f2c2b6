//! A game as the engine is given it: one that can be watched, corrupted and brought to a stop.

use std::cell::RefCell;

use lagstorm_authority::inspect::Schema;
use lagstorm_authority::{Authoritative, BuildError, Entities, EntityId, Interest, Scene};
use lagstorm_core::{ConfirmedFrame, Frame, Game, PlayerId, PlayerInput, Step};

use crate::checks::authority::Sighting;
use crate::game::calls::{self, Call};
use crate::game::corruption::{self, Corruption};

pub(super) struct Staged<G: Authoritative> {
    pub(super) game: G,
    pub(super) schema: Schema<G::Entity>,
    /// After it, nothing moves.
    pub(super) last_frame: u64,
    pub(super) corruptions: Vec<Corruption>,
    /// The frame whose prediction is to come out wrong.
    pub(super) nudged_frame: Option<u64>,
    /// Of the last step.
    pub(super) inputs: Vec<PlayerInput<G::Input>>,
    /// Those of them that were judged, as they were before, and the scenes that they were judged in.
    pub(super) unjudged: RefCell<Vec<(PlayerId, G::Input, Sighting)>>,
    frame: u64,
}

impl<G: Authoritative> Staged<G> {
    pub(super) fn new(game: G) -> Result<Self, BuildError> {
        Ok(Self {
            game,
            schema: Schema::new()?,
            last_frame: u64::MAX,
            corruptions: Vec::new(),
            nudged_frame: None,
            inputs: Vec::new(),
            unjudged: RefCell::default(),
            frame: 0,
        })
    }
}

impl<G: Authoritative> Game for Staged<G> {
    type Input = G::Input;
    type Snapshot = G::Snapshot;

    fn advance(&mut self, step: &Step<'_, G::Input>) {
        self.frame = step.frame().get();
        step.inputs().clone_into(&mut self.inputs);
        if step.frame().get() <= self.last_frame {
            corruption::advance(&mut self.game, step, &self.corruptions);
        }
    }

    fn save(&mut self) -> G::Snapshot {
        calls::save(&mut self.game)
    }

    fn load(&mut self, snapshot: &G::Snapshot) {
        calls::load(&mut self.game, snapshot);
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, G::Input, G::Snapshot>) {
        if frame.frame().get() <= self.last_frame {
            calls::make(Call::Confirm, || self.game.confirm(frame));
        }
    }

    fn accept_resync(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        calls::make(Call::AcceptResync, || self.game.accept_resync(frame, theirs))
    }

    fn accept_state(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        calls::make(Call::AcceptState, || self.game.accept_state(frame, theirs))
    }

    fn validate_input(input: &mut G::Input) {
        calls::make(Call::ValidateInput, || G::validate_input(input));
    }
}

impl<G: Authoritative> Authoritative for Staged<G> {
    type Entity = G::Entity;
    type Globals = G::Globals;

    fn entities(&self, entities: &mut Entities<'_, G::Entity>) {
        calls::make(Call::Entities, || self.game.entities(entities));
    }

    fn globals(&self) -> G::Globals {
        self.game.globals()
    }

    fn avatar(&self, player: PlayerId) -> Option<EntityId> {
        self.game.avatar(player)
    }

    fn predict(&self, avatar: &mut G::Entity, frame: Frame, input: &G::Input) {
        if frame.get() <= self.last_frame {
            calls::make(Call::Predict, || self.game.predict(avatar, frame, input));
        }
        if self.nudged_frame == Some(frame.get()) {
            let mut row = self.schema.row_of(avatar.clone());
            self.schema.layout().nudge(&mut row);
            *avatar = self.schema.restore(&row);
        }
    }

    fn interest(&self, player: PlayerId, interest: &mut Interest<'_>) {
        calls::make(Call::Interest, || self.game.interest(player, interest));
    }

    fn validate(input: &mut G::Input) {
        G::validate(input);
    }

    fn stand_in(last: &G::Input) -> G::Input {
        G::stand_in(last)
    }

    fn is_aimed(input: &G::Input) -> bool {
        G::is_aimed(input)
    }

    fn judge(&self, player: PlayerId, input: &mut G::Input, seen: &Scene<'_, G::Entity>) {
        self.unjudged.borrow_mut().push((
            player,
            input.clone(),
            Sighting::of(seen, &self.schema, Some(self.frame + 1)),
        ));
        calls::make(Call::Judge, || self.game.judge(player, input, seen));
    }
}

pub(super) fn validated<G: Authoritative>(mut input: G::Input) -> G::Input {
    G::validate(&mut input);
    input
}

/// An input's packed bytes, by which the umpire knows it.
pub(super) fn bytes_of(input: &impl lagstorm_core::Input) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Err(error) = lagstorm_core::canonical::pack_input(0, input, &mut bytes) {
        panic!("the input cannot be serialised: {error}");
    }
    bytes
}
