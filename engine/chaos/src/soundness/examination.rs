//! Plays a game in a plain loop, beside a copy that gets each state and input only as bytes.
//!
//! The copy starts every frame afresh, as a peer that has just joined does. So whatever the bytes
//! lack shows in the very frame in which it first matters.

use lagstorm_core::{Frame, Game, Input, PlayerInput, Snapshot, Step, canonical};
use lagstorm_rollback::MAX_INPUT_BYTES;
use lagstorm_scenario::InputStyle;
use serde::Serialize;

use super::contrast::{Change, Contrast};
use super::divergence::Divergence;
use super::flaw::{Flaw, InputFlaw};
use crate::GameFactory;
use crate::checks::comparable_bytes;
use crate::factory::Maker;

/// The first flaw in `frames` frames of synthetic play. One that needs a transfer to show gives way
/// to any other.
pub(super) fn examine<F: GameFactory>(
    maker: &Maker<F>,
    style: InputStyle,
    frames: u64,
) -> Option<Flaw> {
    let mut unreadable = None;
    play(maker, style, frames, &mut unreadable).err().or(unreadable)
}

/// It ends early, with no flaw, if the game goes wrong in a way that a desync's dump explains.
fn play<F: GameFactory>(
    maker: &Maker<F>,
    style: InputStyle,
    frames: u64,
    unreadable: &mut Option<Flaw>,
) -> Result<(), Flaw> {
    let (mut original, mut copy) = (maker.game("p1"), maker.game("copy"));
    let (mut before, elsewhere) = (original.save(), copy.save());
    let mut bytes = state_bytes(&before)?;
    if !are_same::<F::Game>(&before, &elsewhere) {
        return Err(Flaw::of(Contrast::of(&before, &elsewhere), Flaw::DiffersAtTheStart));
    }
    as_received(&<F::Game as Game>::Input::default(), maker.players).map_err(Flaw::Input)?;
    let mut press = maker.one_player_each(style);
    for frame in (1..=frames).map(Frame::new) {
        let received_state = match read_back::<F::Game>(&before, &bytes) {
            Err(flaw) if flaw.needs_a_transfer() => {
                unreadable.get_or_insert(flaw);
                None
            }
            other => Some(other?),
        };
        let pressed = press(&original);
        let receive = |it: &PlayerInput<_>| {
            as_received(it.value(), maker.players).map(|value| PlayerInput::new(value, it.status()))
        };
        let received: Vec<_> =
            pressed.iter().map(receive).collect::<Result<_, _>>().map_err(Flaw::Input)?;
        original.advance(&Step::new(frame, &pressed));
        let after = original.save();
        bytes = state_bytes(&after)?;

        let received_state = received_state.as_ref().unwrap_or(&before);
        copy.load(received_state);
        copy.advance(&Step::new(frame, &received));
        let copied = copy.save();
        if !are_same::<F::Game>(&after, &copied) {
            let divergence = Divergence {
                maker,
                frame,
                states: [&before, received_state],
                inputs: [&pressed, &received],
                results: [&after, &copied],
            };
            return divergence.explain(copy).map_or(Ok(()), Err);
        }
        // One frame too far, so that the next load has something to undo.
        copy.advance(&Step::new(Frame::new(frame.get() + 1), &received));
        before = after;
    }
    Ok(())
}

/// Whether peers would take them for the same.
pub(super) fn are_same<G: Game>(ours: &G::Snapshot, theirs: &G::Snapshot) -> bool {
    let [mut our_bytes, mut their_bytes] = [Vec::new(), Vec::new()];
    comparable_bytes::<G>(ours, &mut our_bytes);
    comparable_bytes::<G>(theirs, &mut their_bytes);
    our_bytes == their_bytes
}

fn encoded(value: &impl Serialize) -> Result<Vec<u8>, canonical::Error> {
    let mut bytes = Vec::new();
    canonical::encode(value, &mut bytes).map(|()| bytes)
}

pub(super) fn state_bytes(state: &impl Snapshot) -> Result<Vec<u8>, Flaw> {
    encoded(state).map_err(Flaw::Unserialisable)
}

/// `state` as a peer would have it from `bytes`.
pub(super) fn read_back<G: Game>(state: &G::Snapshot, bytes: &[u8]) -> Result<G::Snapshot, Flaw> {
    let read: G::Snapshot = canonical::decode(bytes).map_err(Flaw::Unreadable)?;
    if state_bytes(&read)? == bytes {
        let is_stable = G::checksum(state) == G::checksum(&read);
        return if is_stable { Ok(read) } else { Err(Flaw::UnstableChecksum) };
    }
    Err(match Contrast::of(state, &read) {
        Some(Contrast::Order(place)) if !are_same::<G>(state, &read) => Flaw::Unordered(place),
        Some(Contrast::Address(place)) if !are_same::<G>(state, &read) => Flaw::Address(place),
        _ => Flaw::ChangedByReading(Change::first(state, &read)),
    })
}

fn as_received<I: Input>(input: &I, players: usize) -> Result<I, InputFlaw> {
    let bytes = encoded(input).map_err(InputFlaw::Unsendable)?;
    if bytes.len() > MAX_INPUT_BYTES / players {
        return Err(InputFlaw::TooLarge { bytes: bytes.len(), players });
    }
    let read: I = canonical::decode(&bytes).map_err(InputFlaw::Unsendable)?;
    if encoded(&read).map_err(InputFlaw::Unsendable)? != bytes {
        return Err(InputFlaw::ChangedByReading(Change::first(input, &read)));
    }
    Ok(read)
}
