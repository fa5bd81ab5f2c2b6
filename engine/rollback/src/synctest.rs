//! A session with no network that checks whether a game survives being rolled back.

use lagstorm_core::{
    Checksum, ChecksumKind, ConfirmedFrame, Frame, Game, Input, InputStatus, PlayerId, PlayerInput,
    Snapshot, Step,
};
use lagstorm_replay::platform;

use crate::desync::dump::Identity;
use crate::ring::Ring;
use crate::states::{States, checksum_of};
use crate::{
    AgreedState, BuildError, Dump, Error, FrameInputs, MAX_PLAYERS, MAX_PREDICTION, Request,
    Rollback,
};

/// What a frame's first simulation gave.
struct Original<I> {
    inputs: Vec<PlayerInput<I>>,
    /// The same, as the right guesses that the first simulation was given.
    guesses: Vec<PlayerInput<I>>,
    state: Vec<u8>,
    own_checksum: Option<u64>,
}

impl<I> Original<I> {
    fn checksum(&self) -> Checksum {
        checksum_of(&self.state, self.own_checksum, ChecksumKind::Crc32)
    }
}

/// Whether each trial of a frame that differs is given guesses. They follow no rhythm, as a game's
/// hidden state might.
const TRIALS_GUESS: [bool; 12] =
    [true, false, false, true, true, true, false, true, false, false, false, true];

const DEPENDS_ON_PREDICTED: &str = "The state depends on whether an input is `Predicted`: the same \
    inputs give one state as guesses, and another as confirmed. A right guess is not simulated \
    again, so treat the two alike.";

/// What the next request is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Save(u64),
    /// The game has saved this frame, which is yet to be compared.
    Check(u64),
    Load(u64),
    Advance(u64),
    Confirm(u64),
    Nothing,
}

/// Rolls a game back on every frame, and compares each state with the first one simulated for that
/// frame. It finds state that is not saved, and results that depend on anything but the inputs'
/// values: they are `Predicted` the first time, and `Confirmed` after.
///
/// ```
/// # use lagstorm_rollback::{PlainGame, Step, SyncTestSession};
/// # #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// # struct Race(u32);
/// # impl PlainGame for Race {
/// #     type Input = u8;
/// #     fn advance(&mut self, step: &Step<'_, u8>) { self.0 += u32::from(*step.inputs()[0].value()) }
/// # }
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (mut game, mut session) = (Race(0), SyncTestSession::new("race", 2, 8)?);
/// for frame in 0..=255 {
///     session.tick(|_player| frame)?;
///     session.drive(&mut game)?;
/// }
/// assert!(session.dump().is_none());
/// # Ok(())
/// # }
/// ```
pub struct SyncTestSession<I, S> {
    identity: Identity,
    players: u16,
    distance: u64,
    states: States<S>,
    originals: Ring<Original<I>>,
    current: u64,
    /// How many frames have an original, frame 0 included.
    recorded: u64,
    next: Next,
    has_raw_presses: bool,
    /// Which trial this is of the dump's frame, while it is tried with and without guesses.
    trial: Option<usize>,
    dump: Option<Box<Dump>>,
}

impl<I: Input, S: Snapshot> SyncTestSession<I, S> {
    /// A session of `game` that rolls back `distance` frames on every tick.
    ///
    /// # Errors
    /// If `players` or `distance` is 0 or over its limit.
    pub fn new(game: impl Into<String>, players: usize, distance: u32) -> Result<Self, BuildError> {
        BuildError::check("the number of players", players as u64, 1, MAX_PLAYERS as u64)?;
        BuildError::check("the distance", distance.into(), 1, MAX_PREDICTION.into())?;
        let local_name = "first simulation".to_owned();
        let empty = || {
            let (inputs, guesses, state) = Default::default();
            Original { inputs, guesses, state, own_checksum: None }
        };
        Ok(Self {
            identity: Identity { game: game.into(), local_name, ..Identity::default() },
            players: players as u16,
            distance: distance.into(),
            states: States::for_depth(distance.into()),
            originals: Ring::new(distance as usize + 2, empty),
            current: 0,
            recorded: 0,
            next: Next::Nothing,
            has_raw_presses: false,
            trial: None,
            dump: None,
        })
    }

    /// Takes one press from each player, and leaves requests to roll back and then advance.
    ///
    /// # Errors
    /// If the last tick's requests are still waiting.
    pub fn tick(&mut self, mut press: impl FnMut(PlayerId) -> I) -> Result<(), Error> {
        if self.next != Next::Nothing {
            return Err(Error::RequestsPending);
        }
        (self.current, self.has_raw_presses) = (self.current + 1, true);
        let Original { inputs, guesses, .. } = &mut self.originals[self.current];
        inputs.clear();
        inputs.extend(
            (0..self.players).map(|player| {
                PlayerInput::new(press(PlayerId::new(player)), InputStatus::Confirmed)
            }),
        );
        let guess =
            |it: &PlayerInput<I>| PlayerInput::new(it.value().clone(), InputStatus::Predicted);
        guesses.clear();
        guesses.extend(inputs.iter().map(guess));
        self.next = if self.current == 1 { Next::Save(0) } else { Next::Load(self.loaded_frame()) };
        Ok(())
    }

    fn loaded_frame(&self) -> u64 {
        (self.current - 1).saturating_sub(self.distance)
    }

    /// The next thing for the game to do.
    ///
    /// # Errors
    /// If an earlier save was not carried out, or a snapshot cannot be serialised.
    #[inline]
    pub fn poll_request(&mut self) -> Result<Option<Request<'_, I, S>>, Error> {
        if let Next::Check(frame) = self.next {
            self.check(frame)?;
            self.next = match frame.checked_sub(self.distance) {
                _ if self.trial.is_some() => Next::Load(frame - 1),
                _ if frame < self.current => Next::Advance(frame + 1),
                Some(final_frame @ 1..) => Next::Confirm(final_frame),
                _ => Next::Nothing,
            };
        }
        Ok(Some(match self.next {
            Next::Save(frame) => {
                self.next = Next::Check(frame);
                Request::Save(self.states.slot(frame))
            }
            Next::Load(frame) => {
                self.next = Next::Advance(frame + 1);
                Request::Load {
                    frame: Frame::new(frame),
                    snapshot: self.states.get(frame)?,
                    adopted_from: None,
                }
            }
            Next::Advance(frame) => {
                self.next = Next::Save(frame);
                let Original { inputs, guesses, .. } = &self.originals[frame];
                let is_a_guess = self.trial.map_or(frame == self.current, |it| TRIALS_GUESS[it]);
                let step = Step::new(Frame::new(frame), if is_a_guess { guesses } else { inputs });
                Request::Advance(step.resimulation(frame < self.current))
            }
            Next::Confirm(frame) => {
                self.next = Next::Nothing;
                let (original, snapshot) = (&self.originals[frame], self.states.get(frame)?);
                let (frame, checksum) = (Frame::new(frame), original.checksum());
                Request::Confirm(ConfirmedFrame::new(frame, &original.inputs, snapshot, checksum))
            }
            Next::Check(_) | Next::Nothing => return Ok(None),
        }))
    }

    /// Carries out every waiting request on `game`, with inputs that have been through its
    /// [`validate_input`](Game::validate_input).
    ///
    /// # Errors
    /// If a snapshot cannot be serialised.
    pub fn drive(&mut self, game: &mut impl Game<Input = I, Snapshot = S>) -> Result<(), Error> {
        self.validate_presses(game);
        while let Some(request) = self.poll_request()? {
            request.apply(game);
        }
        Ok(())
    }

    fn validate_presses<G: Game<Input = I>>(&mut self, _: &G) {
        if std::mem::take(&mut self.has_raw_presses) {
            let Original { inputs, guesses, .. } = &mut self.originals[self.current];
            for input in inputs.iter_mut().chain(guesses) {
                let mut value = input.value().clone();
                G::validate_input(&mut value);
                *input = PlayerInput::new(value, input.status());
            }
        }
    }

    /// The first difference found, if there has been one.
    pub fn dump(&self) -> Option<&Dump> {
        self.dump.as_deref()
    }

    #[inline]
    fn check(&mut self, frame: u64) -> Result<(), Error> {
        let original = &mut self.originals[frame];
        if frame == self.recorded {
            original.own_checksum = self.states.encode(frame, &mut original.state)?;
            self.recorded += 1;
            return Ok(());
        }
        let is_same = self.states.is_same(frame, &original.state, original.own_checksum)?;
        if let Some(trial) = self.trial {
            self.end_trial(trial, is_same);
        } else if !is_same && self.dump.is_none() {
            self.dump = Some(Box::new(self.explain(frame)?));
            // A frame that has been the same with confirmed inputs differs for another reason.
            self.trial = (frame + 1 == self.current).then_some(0);
        }
        Ok(())
    }

    /// The trials go on for as long as just those with guesses give the first state.
    #[cold]
    fn end_trial(&mut self, trial: usize, is_same: bool) {
        let is_as_guessed = is_same == TRIALS_GUESS[trial];
        self.trial = Some(trial + 1).filter(|&next| is_as_guessed && next < TRIALS_GUESS.len());
        if let Some(dump) = self.dump.as_mut().filter(|_| is_as_guessed && self.trial.is_none()) {
            dump.notes.insert(0, DEPENDS_ON_PREDICTED.to_owned());
        }
    }

    #[cold]
    fn explain(&self, frame: u64) -> Result<Dump, Error> {
        let mut resimulated = Vec::new();
        let own_checksum = self.states.encode(frame, &mut resimulated)?;
        let (original, before) = (&self.originals[frame], &self.originals[frame - 1]);
        let mut dump = Dump::new(&self.identity, "resimulation", frame);
        let again = checksum_of(&resimulated, own_checksum, ChecksumKind::Crc32);
        for (peer, checksum) in dump.peers.iter_mut().zip([original.checksum(), again]) {
            (peer.platform, peer.checksum) = (Some(platform()), Some(checksum.to_string()));
        }
        dump.last_agreed =
            Some(AgreedState::new::<S>(frame - 1, before.checksum(), Some(&before.state)));
        dump.inputs = (frame..self.current)
            .map(|frame| FrameInputs::new(frame, &self.originals[frame].inputs))
            .collect();
        dump.rollbacks = vec![Rollback::new(self.current - 1, self.loaded_frame())];
        dump.compare::<S>([Some(&original.state), Some(&resimulated)]);
        Ok(dump)
    }
}
