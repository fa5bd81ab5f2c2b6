//! Why a copy of a game went another way than the original, found by playing that frame again.

use std::collections::BTreeSet;

use lagstorm_core::{Frame, Game, PlayerInput, Step, Value};

use super::contrast::{Change, Contrast, Place, reorderings};
use super::examination::{are_same, read_back, state_bytes};
use super::flaw::{Flaw, InputFlaw};
use crate::GameFactory;
use crate::factory::Maker;

/// A game that is not deterministic can give any one result by chance, but hardly so many.
const TRIALS: usize = 16;

type State<F> = <<F as GameFactory>::Game as Game>::Snapshot;
type Inputs<F> = [PlayerInput<<<F as GameFactory>::Game as Game>::Input>];

/// One frame. Each pair has the original's first, and then the copy's.
pub(super) struct Divergence<'a, F: GameFactory> {
    pub(super) maker: &'a Maker<'a, F>,
    pub(super) frame: Frame,
    pub(super) states: [&'a State<F>; 2],
    pub(super) inputs: [&'a Inputs<F>; 2],
    pub(super) results: [&'a State<F>; 2],
}

impl<F: GameFactory> Divergence<'_, F> {
    /// `None` if the state and the input are not to blame: `advance` itself is not deterministic,
    /// or reads something that is not saved.
    pub(super) fn explain(&self, copy: F::Game) -> Option<Flaw> {
        let [after, copied] = self.results;
        match Contrast::of(after, copied) {
            Some(Contrast::Address(place)) => Some(Flaw::Address(place)),
            None => Some(Flaw::UnstableChecksum),
            _ => self.flaw_in_loading(copy).or_else(|| self.flaw_in_the_bytes()),
        }
    }

    fn instances(&self) -> impl Iterator<Item = F::Game> {
        (0..TRIALS).map(|trial| self.maker.game(&format!("trial {trial}")))
    }

    /// The states on either side of the frame, loaded and saved with nothing in between.
    fn flaw_in_loading(&self, copy: F::Game) -> Option<Flaw> {
        let states = [self.states[0], self.results[0]];
        std::iter::once(copy).chain(self.instances()).find_map(|mut game| {
            states.into_iter().find_map(|state| {
                match Self::received(state) {
                    Ok(received) => game.load(&received),
                    Err(flaw) if flaw.needs_a_transfer() => game.load(state),
                    Err(flaw) => return Some(flaw),
                }
                let saved = game.save();
                let differs = !are_same::<F::Game>(state, &saved);
                differs.then(|| Flaw::of(Contrast::of(state, &saved), Flaw::ChangedByLoading))
            })
        })
    }

    fn flaw_in_the_bytes(&self) -> Option<Flaw> {
        let ([state, received_state], [pressed, received]) = (self.states, self.inputs);
        let [after, copied] = self.results;
        if !self.always_gives(state, pressed, after) {
            return None;
        }
        let change = Change::first(after, copied)?;
        if self.always_gives(state, received, copied) {
            return Some(Flaw::Input(InputFlaw::UnserialisedField(change)));
        }
        if !self.always_gives(received_state, received, copied) {
            return None;
        }
        // A clone of a hash map keeps its order, but each that is read back has a new one.
        let others: Vec<_> = (0..TRIALS).filter_map(|_| Self::received(state).ok()).collect();
        let goes_alike = |(game, other)| self.gives(game, other, received, copied);
        Some(match self.instances().zip(&others).all(goes_alike) {
            true => Flaw::UnserialisedField(change),
            false => Flaw::HashOrder(change, self.reordered_maps()),
        })
    }

    fn received(state: &State<F>) -> Result<State<F>, Flaw> {
        read_back::<F::Game>(state, &state_bytes(state)?)
    }

    fn gives(
        &self,
        mut game: F::Game,
        state: &State<F>,
        inputs: &Inputs<F>,
        result: &State<F>,
    ) -> bool {
        game.load(state);
        game.advance(&Step::new(self.frame, inputs));
        are_same::<F::Game>(&game.save(), result)
    }

    fn always_gives(&self, state: &State<F>, inputs: &Inputs<F>, result: &State<F>) -> bool {
        self.instances().all(|game| self.gives(game, state, inputs, result))
    }

    fn reordered_maps(&self) -> Vec<Place> {
        let reordered = |[ours, theirs]: [&State<F>; 2]| {
            Some(reorderings(&Value::unsorted(ours).ok()?, &Value::unsorted(theirs).ok()?))
        };
        let places = [self.states, self.results].into_iter().filter_map(reordered).flatten();
        places.collect::<BTreeSet<_>>().into_iter().collect()
    }
}
