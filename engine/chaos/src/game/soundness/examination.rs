//! Plays a game in a plain loop, beside a copy that gets each state and input only as bytes.
//!
//! The copy starts every frame afresh, as a peer that has just joined does. So whatever the bytes
//! lack shows in the very frame in which it first matters. It is also told that its inputs are
//! guesses, which must make no difference.

use lagstorm_core::{Frame, Game, Input, InputStatus, PlayerInput, Snapshot, Step, canonical};
use lagstorm_rollback::{Dump, MAX_INPUT_BYTES};
use lagstorm_scenario::InputStyle;

use super::Unsoundness;
use super::contrast::{Contrast, Place};
use super::divergence::{Divergence, Inputs, State};
use super::flaw::{Flaw, InputFlaw};
use super::suspects;
use crate::game::calls::Called;
use crate::game::comparison::comparable_bytes;
use crate::game::factory::Maker;
use crate::game::{GameFactory, panic};

/// The first flaw in `frames` frames of synthetic play. One that needs a transfer to show gives way
/// to any other.
pub(super) fn examine<F: GameFactory>(
    maker: &Maker<F>,
    style: InputStyle,
    frames: u64,
) -> Option<Unsoundness> {
    let mut unreadable = None;
    play(maker, style, frames, &mut unreadable).err().map(|found| *found).or(unreadable)
}

/// It ends early, with no flaw, if the game goes wrong in a way that a desync's dump explains.
fn play<F: GameFactory>(
    maker: &Maker<F>,
    style: InputStyle,
    frames: u64,
    unreadable: &mut Option<Unsoundness>,
) -> Result<(), Box<Unsoundness>> {
    let shown = |flaw, frame, states: [Option<&State<F>>; 2], inputs: &Inputs<F>| {
        let (info, build) = (maker.factory.info(), maker.factory.build_id());
        let dump = Dump::between(info.name(), build, ["original", "copy"], Frame::new(frame));
        Box::new(Unsoundness::in_frame(&flaw, dump, states, inputs))
    };
    let (mut original, mut copy) = (Called(maker.game("p1")), Called(maker.game("copy")));
    let (mut before, elsewhere) = (original.save(), copy.save());
    check_start::<F::Game>(&before, &elsewhere, maker.players)
        .map_err(|flaw| shown(flaw, 0, [Some(&before), Some(&elsewhere)], &[]))?;
    let mut press = maker.one_player_each(style);
    for frame in 1..=frames {
        let received_state = match read_back::<F::Game>(&before) {
            Ok(state) => Some(state),
            Err(flaw) if flaw.needs_a_transfer() && unreadable.is_some() => None,
            Err(flaw) => {
                let read = || canonical::unpack(&state_bytes(&before).ok()?).ok();
                let read = panic::catch(read).ok().flatten();
                let found = shown(flaw, frame - 1, [Some(&before), read.as_ref()], &[]);
                if !found.needs_a_transfer {
                    return Err(found);
                }
                *unreadable = Some(*found);
                None
            }
        };
        let pressed = press(&original.0);
        let received = all_as_received(&pressed, frame)
            .map_err(|flaw| shown(Flaw::Input(flaw), frame, [None, None], &pressed))?;
        original.advance(&Step::new(Frame::new(frame), &pressed));
        let after = original.save();
        state_bytes(&after).map_err(|flaw| shown(flaw, frame, [None, None], &pressed))?;

        let received_state = received_state.as_ref().unwrap_or(&before);
        let play_from = |game: &mut Called<F::Game>, state| {
            panic::catch(|| {
                game.load(state);
                game.advance(&Step::new(Frame::new(frame), &received));
                game.save()
            })
        };
        let copied = match play_from(&mut copy, received_state) {
            Ok(copied) => copied,
            // The bytes are not to blame, and a run will meet it.
            Err(_) if play_from(&mut Called(maker.game("trial")), &before).is_err() => break,
            Err(breakdown) => {
                let suspects = suspects::find(&before, Vec::new(), &Place::default());
                let flaw = Flaw::BreaksDownOnceRead(breakdown.of_the_game(), suspects);
                return Err(shown(flaw, frame, [Some(&before), Some(received_state)], &pressed));
            }
        };
        if !are_same::<F::Game>(&after, &copied) {
            let divergence = Divergence {
                maker,
                frame: Frame::new(frame),
                states: [&before, received_state],
                inputs: [&pressed, &received],
                results: [&after, &copied],
            };
            let Some(flaw) = divergence.explain(copy) else { break };
            return Err(shown(flaw, frame, [Some(&after), Some(&copied)], &pressed));
        }
        // One frame too far, so that the next load has something to undo.
        if panic::catch(|| copy.advance(&Step::new(Frame::new(frame + 1), &received))).is_err() {
            copy = Called(maker.game("copy"));
        }
        before = after;
    }
    Ok(())
}

fn check_start<G: Game>(
    ours: &G::Snapshot,
    theirs: &G::Snapshot,
    players: usize,
) -> Result<(), Flaw> {
    state_bytes(ours)?;
    if !are_same::<G>(ours, theirs) {
        return Err(Flaw::of(Contrast::of(ours, theirs), Flaw::DiffersAtTheStart));
    }
    if read_back::<G>(ours).is_ok()
        && let Err(error) = canonical::check_state(ours)
    {
        return Err(Flaw::Refused(error));
    }
    as_received(&G::Input::default(), players).map(drop).map_err(Flaw::Input)
}

/// Whether peers would take them for the same.
pub(super) fn are_same<G: Game>(ours: &G::Snapshot, theirs: &G::Snapshot) -> bool {
    let [mut our_bytes, mut their_bytes] = [Vec::new(), Vec::new()];
    comparable_bytes::<G>(ours, &mut our_bytes);
    comparable_bytes::<G>(theirs, &mut their_bytes);
    our_bytes == their_bytes
}

pub(super) fn state_bytes(state: &impl Snapshot) -> Result<Vec<u8>, Flaw> {
    let mut bytes = Vec::new();
    canonical::encode_state(state, &mut bytes).map(|()| bytes).map_err(Flaw::Unserialisable)
}

/// `state` as a peer would have it.
pub(super) fn read_back<G: Game>(state: &G::Snapshot) -> Result<G::Snapshot, Flaw> {
    let read = panic::catch(|| canonical::pack(state).and_then(|bytes| canonical::unpack(&bytes)));
    let error = match read.map_err(|it| Flaw::BreaksDownOnceRead(it.of_the_game(), Vec::new()))? {
        Ok(read) if G::checksum(state) == G::checksum(&read) => return Ok(read),
        Ok(_) => return Err(Flaw::UnstableChecksum),
        Err(error) => error,
    };
    let read: Option<G::Snapshot> = canonical::unpack(&state_bytes(state)?).ok();
    let differing = read.filter(|read| !are_same::<G>(state, read));
    Err(match differing.and_then(|read| Contrast::of(state, &read)) {
        Some(Contrast::Order(place)) => Flaw::Unordered(place),
        Some(Contrast::Address(place)) => Flaw::Address(place),
        _ if error.is_a_change() => Flaw::ChangedByReading(error),
        _ => Flaw::Unreadable(error),
    })
}

/// Mostly all are guesses. A game may also set one player's status against another's.
fn all_as_received<I: Input>(
    pressed: &[PlayerInput<I>],
    frame: u64,
) -> Result<Vec<PlayerInput<I>>, InputFlaw> {
    let local = frame.is_multiple_of(5).then(|| (frame / 5) as usize % pressed.len().max(1));
    let receive = |(player, input): (usize, &PlayerInput<I>)| {
        let status = if local == Some(player) { input.status() } else { InputStatus::Predicted };
        as_received(input.value(), pressed.len()).map(|value| PlayerInput::new(value, status))
    };
    pressed.iter().enumerate().map(receive).collect()
}

fn as_received<I: Input>(input: &I, players: usize) -> Result<I, InputFlaw> {
    let mut bytes = Vec::new();
    canonical::pack_input(0, input, &mut bytes).map_err(|error| match error.is_a_change() {
        true => InputFlaw::ChangedByReading(error),
        false => InputFlaw::Unsendable(error),
    })?;
    if bytes.len() > MAX_INPUT_BYTES / players {
        return Err(InputFlaw::TooLarge { bytes: bytes.len(), players });
    }
    canonical::unpack(&bytes).map_err(InputFlaw::Unsendable)
}
