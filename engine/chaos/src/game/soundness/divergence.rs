//! Why a copy of a game went another way than the original, found by playing that frame again.

use std::collections::BTreeSet;

use lagstorm_core::{Frame, Game, PlayerInput, Snapshot, Step, Value};

use super::contrast::{Change, Contrast, Place, reorderings};
use super::examination::{are_same, read_back};
use super::flaw::{Flaw, InputFlaw};
use super::suspects::{self, Reordered};
use crate::game::GameFactory;
use crate::game::calls::Called;
use crate::game::factory::Maker;

/// A game that is not deterministic can give any one result by chance, but hardly so many.
const TRIALS: usize = 16;

pub(super) type State<F> = <<F as GameFactory>::Game as Game>::Snapshot;
pub(super) type Inputs<F> = [PlayerInput<<<F as GameFactory>::Game as Game>::Input>];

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
    pub(super) fn explain(&self, copy: Called<F::Game>) -> Option<Flaw> {
        let [after, copied] = self.results;
        match Contrast::of(after, copied) {
            Some(Contrast::Address(place)) => Some(Flaw::Address(place)),
            None => Some(Flaw::UnstableChecksum),
            _ => self.flaw_in_loading(copy).or_else(|| self.flaw_in_the_bytes()),
        }
    }

    fn instances(&self) -> impl Iterator<Item = Called<F::Game>> {
        (0..TRIALS).map(|trial| Called(self.maker.game(&format!("trial {trial}"))))
    }

    /// The states on either side of the frame, loaded and saved with nothing in between.
    fn flaw_in_loading(&self, copy: Called<F::Game>) -> Option<Flaw> {
        let states = [self.states[0], self.results[0]];
        std::iter::once(copy).chain(self.instances()).find_map(|mut game| {
            states.into_iter().find_map(|state| {
                match read_back::<F::Game>(state) {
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
        let restate = |(ours, theirs): (&PlayerInput<_>, &PlayerInput<_>)| {
            PlayerInput::new(Clone::clone(ours.value()), theirs.status())
        };
        let guessed: Vec<_> = pressed.iter().zip(received).map(restate).collect();
        if self.always_gives(state, &guessed, copied) {
            return Some(Flaw::DependsOnPredicted(change));
        }
        if self.always_gives(state, received, copied) {
            return Some(Flaw::Input(InputFlaw::UnserialisedField(change)));
        }
        if !self.always_gives(received_state, received, copied) {
            return None;
        }
        // A clone of a hash map keeps its order, but each that is read back has a new one.
        let others: Vec<_> = (0..TRIALS).filter_map(|_| read_back::<F::Game>(state).ok()).collect();
        let goes_alike = |(game, other)| self.gives(game, other, received, copied);
        if !self.instances().zip(&others).all(goes_alike) {
            let maps = &reordered_maps(self.states) | &reordered_maps(self.results);
            return Some(Flaw::HashOrder(change, maps.into_iter().collect()));
        }
        let unlike: BTreeSet<Place> =
            others.iter().flat_map(|other| reordered_maps([received_state, other])).collect();
        let reordered = |place| Reordered { is_alike_in_copies: !unlike.contains(&place), place };
        let maps = reordered_maps(self.states).into_iter().map(reordered).collect();
        let suspects = suspects::find(state, maps, &change.place);
        Some(Flaw::LostByReading(change, suspects))
    }

    fn gives(
        &self,
        mut game: Called<F::Game>,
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
}

fn reordered_maps<S: Snapshot>(states: [&S; 2]) -> BTreeSet<Place> {
    let [Ok(ours), Ok(theirs)] = states.map(Value::unsorted) else { return BTreeSet::new() };
    reorderings(&ours, &theirs).into_iter().collect()
}
