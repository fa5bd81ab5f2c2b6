//! The trait that a game implements, and what the engine passes to it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Checksum, Frame, PlayerId};

/// What one player does in one frame. `Default` is the neutral input.
pub trait Input:
    Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + 'static
{
}

impl<T: Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + 'static> Input for T {}

/// A saved state. Checksums and diffs come from its serde form, so a field marked
/// `#[serde(skip)]` is rolled back but never compared: use that for cosmetic fields.
pub trait Snapshot: Serialize + DeserializeOwned + 'static {}

impl<T: Serialize + DeserializeOwned + 'static> Snapshot for T {}

/// A deterministic simulation that can be saved and rewound.
///
/// Only the snapshot is serde. The world behind it need not be `Clone`, `Send` or serde. A game
/// that is its own snapshot implements [`PlainGame`] instead.
pub trait Game {
    /// What one player does in one frame.
    type Input: Input;
    /// Everything that [`advance`](Self::advance) reads, apart from inputs and constants.
    type Snapshot: Snapshot;

    /// Simulates one frame. The same state and inputs must give the same state on every machine.
    fn advance(&mut self, step: &Step<'_, Self::Input>);

    /// Captures the current state.
    fn save(&mut self) -> Self::Snapshot;

    /// Captures the current state over an old snapshot. Override it to reuse that one's buffers.
    fn save_over(&mut self, old: &mut Self::Snapshot) {
        *old = self.save();
    }

    /// Returns to a captured state.
    fn load(&mut self, snapshot: &Self::Snapshot);

    /// Called once for each frame, in order, when no rollback can change it any more. Play sounds
    /// and grant rewards here. It must not change the simulation.
    fn confirm(&mut self, frame: &ConfirmedFrame<'_, Self::Input, Self::Snapshot>) {
        let _ = frame;
    }

    /// Whether to give up this peer's state for another's, after a desync. `theirs` is that peer's
    /// confirmed state at `frame`. Refuse one that your game's rules could not have led to.
    fn accept_resync(&mut self, frame: Frame, theirs: &Self::Snapshot) -> bool {
        let _ = (frame, theirs);
        true
    }

    /// Whether to start from another peer's state, as a joiner or spectator. `theirs` is that peer's
    /// confirmed state at `frame`. Refuse one that your game's rules could not have led to.
    fn accept_state(&mut self, frame: Frame, theirs: &Self::Snapshot) -> bool {
        let _ = (frame, theirs);
        true
    }

    /// Brings an input within what a player could have pressed. The game is given no input that has
    /// not been through it. It must be deterministic, and leave a valid input as it is.
    fn validate_input(input: &mut Self::Input) {
        let _ = input;
    }

    /// The game's own checksum, compared in place of one over the snapshot's canonical bytes.
    fn checksum(snapshot: &Self::Snapshot) -> Option<u64> {
        let _ = snapshot;
        None
    }
}

/// A [`Game`] that is one plain struct, saved by cloning it.
pub trait PlainGame: Clone + Snapshot {
    /// What one player does in one frame.
    type Input: Input;

    /// Simulates one frame. The same state and inputs must give the same state on every machine.
    fn advance(&mut self, step: &Step<'_, Self::Input>);

    /// See [`Game::accept_resync`].
    fn accept_resync(&self, frame: Frame, theirs: &Self) -> bool {
        let _ = (frame, theirs);
        true
    }

    /// See [`Game::accept_state`].
    fn accept_state(&self, frame: Frame, theirs: &Self) -> bool {
        let _ = (frame, theirs);
        true
    }

    /// See [`Game::validate_input`].
    fn validate_input(input: &mut Self::Input) {
        let _ = input;
    }
}

impl<T: PlainGame> Game for T {
    type Input = <T as PlainGame>::Input;
    type Snapshot = T;

    fn advance(&mut self, step: &Step<'_, Self::Input>) {
        PlainGame::advance(self, step);
    }

    fn save(&mut self) -> T {
        self.clone()
    }

    fn save_over(&mut self, old: &mut T) {
        old.clone_from(self);
    }

    fn load(&mut self, snapshot: &T) {
        self.clone_from(snapshot);
    }

    fn accept_resync(&mut self, frame: Frame, theirs: &T) -> bool {
        PlainGame::accept_resync(self, frame, theirs)
    }

    fn accept_state(&mut self, frame: Frame, theirs: &T) -> bool {
        PlainGame::accept_state(self, frame, theirs)
    }

    fn validate_input(input: &mut Self::Input) {
        <T as PlainGame>::validate_input(input);
    }
}

/// How far an input can be trusted.
///
/// A right guess is not simulated again, so the state must not depend on whether an input was
/// `Predicted` or `Confirmed`. It may depend on `Absent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputStatus {
    /// The player really pressed this.
    Confirmed,
    /// A guess; the frame is simulated again if it turns out wrong.
    Predicted,
    /// The player is not in the match, and the input is neutral.
    Absent,
}

/// One player's input for one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlayerInput<I> {
    value: I,
    status: InputStatus,
}

impl<I> PlayerInput<I> {
    /// Pairs an input with its status.
    pub const fn new(value: I, status: InputStatus) -> Self {
        Self { value, status }
    }

    /// The input.
    pub const fn value(&self) -> &I {
        &self.value
    }

    /// How far it can be trusted.
    pub const fn status(&self) -> InputStatus {
        self.status
    }
}

/// What [`Game::advance`] is given.
#[derive(Debug)]
pub struct Step<'a, I> {
    frame: Frame,
    inputs: &'a [PlayerInput<I>],
    is_resimulation: bool,
}

impl<'a, I> Step<'a, I> {
    /// The first simulation of `frame`, with one input for each player.
    pub const fn new(frame: Frame, inputs: &'a [PlayerInput<I>]) -> Self {
        Self { frame, inputs, is_resimulation: false }
    }

    /// Marks whether this frame has been simulated before.
    #[must_use]
    pub const fn resimulation(mut self, is_resimulation: bool) -> Self {
        self.is_resimulation = is_resimulation;
        self
    }

    /// The frame whose state this step produces; the first is 1.
    pub const fn frame(&self) -> Frame {
        self.frame
    }

    /// Every player's input, in player order.
    pub const fn inputs(&self) -> &'a [PlayerInput<I>] {
        self.inputs
    }

    /// One player's input.
    ///
    /// # Panics
    /// If the match has no such player.
    pub fn input(&self, player: PlayerId) -> &'a I {
        self.inputs[player.index()].value()
    }

    /// Whether this frame has been simulated before. Use it to skip cosmetic work only.
    pub const fn is_resimulation(&self) -> bool {
        self.is_resimulation
    }
}

/// A frame that no rollback can change any more.
#[derive(Debug)]
pub struct ConfirmedFrame<'a, I, S> {
    frame: Frame,
    inputs: &'a [PlayerInput<I>],
    state: Option<(&'a S, Checksum)>,
}

impl<'a, I, S> ConfirmedFrame<'a, I, S> {
    /// Describes a confirmed frame.
    pub const fn new(
        frame: Frame,
        inputs: &'a [PlayerInput<I>],
        snapshot: &'a S,
        checksum: Checksum,
    ) -> Self {
        Self { frame, inputs, state: Some((snapshot, checksum)) }
    }

    /// Describes a confirmed frame that sparse saving passed over.
    pub const fn unsaved(frame: Frame, inputs: &'a [PlayerInput<I>]) -> Self {
        Self { frame, inputs, state: None }
    }

    /// Its number; the first is 1.
    pub const fn frame(&self) -> Frame {
        self.frame
    }

    /// The inputs that led to it, in player order.
    pub const fn inputs(&self) -> &'a [PlayerInput<I>] {
        self.inputs
    }

    /// Its state. Only sparse saving leaves frames without one.
    pub fn snapshot(&self) -> Option<&'a S> {
        self.state.map(|(snapshot, _)| snapshot)
    }

    /// The checksum of its state, if that was saved.
    pub fn checksum(&self) -> Option<Checksum> {
        self.state.map(|(_, checksum)| checksum)
    }
}
