//! Which part of a state loses something when the state is serialised and read back.

use std::cmp::Reverse;

use lagstorm_core::canonical::{BlindSpot, Loss, blind_spots};
use lagstorm_core::{Snapshot, Value};

use super::contrast::Place;
use crate::observer::datum::fields_at;

const MAX_SUSPECTS: usize = 3;

pub(super) struct Suspect {
    pub(super) place: Place,
    pub(super) why: Why,
}

pub(super) enum Why {
    /// A hash map or set iterates in another order.
    HashOrder,
    Loses(Loss),
}

/// A hash map or set that has another order once it is read back.
pub(super) struct Reordered {
    pub(super) place: Place,
    /// Every copy has the same one, as with a hasher that has fixed keys.
    pub(super) is_alike_in_copies: bool,
}

/// The likeliest first. `effect` is the path of the first field that went wrong, in a frame that
/// began with `state`, and went wrong alike from every copy of it.
pub(super) fn find<S: Snapshot>(state: &S, maps: Vec<Reordered>, effect: &Place) -> Vec<Suspect> {
    let tree = Value::of(state).unwrap_or(Value::Null);
    let spots = blind_spots::<S>().into_iter().filter(|it| fields_at(&tree, &it.path).is_ok());
    let spots = spots.map(|BlindSpot { path, loss }| {
        let weight = if let Loss::MaybeSkippedField(_) = loss { 1 } else { 2 };
        (weight, Suspect { place: Place(path), why: Why::Loses(loss) })
    });
    // Copies with many orders would hardly all go wrong alike.
    let maps = maps.into_iter().map(|Reordered { place, is_alike_in_copies }| {
        (if is_alike_in_copies { 2 } else { 0 }, Suspect { place, why: Why::HashOrder })
    });
    let mut suspects: Vec<(u8, Suspect)> = maps.chain(spots).collect();
    suspects.sort_by_key(|(weight, it)| Reverse((*weight, shared_steps(&it.place, effect))));
    let best = suspects.first().map_or(0, |(weight, _)| *weight);
    let likely = suspects.into_iter().filter(|(weight, _)| *weight == best || best < 2);
    likely.map(|(_, suspect)| suspect).take(MAX_SUSPECTS).collect()
}

fn shared_steps(place: &Place, other: &Place) -> usize {
    let steps = place.0.split('/').zip(other.0.split('/'));
    steps.take_while(|&(ours, theirs)| ours == theirs || ours == "*").count()
}
