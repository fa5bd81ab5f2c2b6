//! The `corrupt_state` event, for any game: it works on a snapshot's canonical bytes.

use lagstorm_core::{
    Frame, Game, InputStatus, PlayerInput, Snapshot, Step, Value, canonical, diff,
};
use lagstorm_scenario::InputStyle;

use crate::checks::comparable_bytes;
use crate::factory::Maker;
use crate::{GameFactory, panic};

/// A change counts as lasting if it still shows after this many frames of mashing.
const PROBE_FRAMES: u64 = 1200;
const MAX_PROBES: usize = 64;

/// How many bytes past its starting point the search for a number looks.
const MAX_SEARCHED_BYTES: usize = 4096;

/// A change to the state of one frame, made each time that frame is simulated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corruption {
    pub(crate) frame: u64,
    offset: usize,
    amount: u8,
}

/// Advances `game`, and then makes any changes that belong to that frame. Gives whether it made one.
pub(crate) fn advance<G: Game>(
    game: &mut G,
    step: &Step<G::Input>,
    corruptions: &[Corruption],
) -> bool {
    game.advance(step);
    let (frame, mut is_changed) = (step.frame().get(), false);
    let due = &corruptions[corruptions.partition_point(|earlier| earlier.frame < frame)..];
    for corruption in due.iter().take_while(|corruption| corruption.frame == frame) {
        let snapshot = game.save();
        if let Some((_, changed)) = changes(&snapshot, corruption.offset, corruption.amount).next()
        {
            game.load(&changed);
            is_changed = true;
        }
    }
    is_changed
}

/// When a process skips from frame `newest` to frame `adopted`, moves the changes that it had yet to
/// make to the next frame that it will simulate.
pub(crate) fn carry_over(corruptions: &mut [Corruption], newest: u64, adopted: u64) {
    for corruption in corruptions.iter_mut().filter(|corruption| corruption.frame > newest) {
        corruption.frame = corruption.frame.max(adopted + 1);
    }
}

/// Each state that adding `amount` to one byte, at `from` or later, makes by changing just one
/// number; with that byte's offset.
fn changes<S: Snapshot>(snapshot: &S, from: usize, amount: u8) -> impl Iterator<Item = (usize, S)> {
    let mut bytes = Vec::new();
    let before =
        canonical::encode(snapshot, &mut bytes).and_then(|()| Value::from_canonical::<S>(&bytes));
    (from..bytes.len()).take(MAX_SEARCHED_BYTES).filter_map(move |offset| {
        let (before, mut bytes) = (before.as_ref().ok()?, bytes.clone());
        bytes[offset] = bytes[offset].wrapping_add(amount);
        let changed: S = canonical::decode(&bytes).ok()?;
        let [only] = &diff(before, &Value::of(&changed).ok()?, 2)[..] else { return None };
        let is_number = |value: &Option<Value>| value.as_ref().is_some_and(Value::is_number);
        (is_number(&only.local) && is_number(&only.remote)).then_some((offset, changed))
    })
}

/// Picks the first number in `snapshot` whose change lasts, to be changed in `frame`. Each peer adds
/// its own amount, so that two corrupted at once do not go wrong alike.
pub(crate) fn choose<F: GameFactory>(
    maker: &Maker<F>,
    snapshot: &<F::Game as Game>::Snapshot,
    frame: u64,
    peer: usize,
) -> Option<Corruption> {
    let amount = (peer % 255) as u8 + 1;
    let untouched = play_on(maker, snapshot, frame);
    changes(snapshot, 0, amount)
        .take(MAX_PROBES)
        // A number that the game indexes with is no good: the run would end in a panic, not a desync.
        .find(|(_, changed)| {
            panic::catch(|| play_on(maker, changed, frame)).is_ok_and(|end| end != untouched)
        })
        .map(|(offset, _)| Corruption { frame, offset, amount })
}

fn play_on<F: GameFactory>(
    maker: &Maker<F>,
    snapshot: &<F::Game as Game>::Snapshot,
    first_frame: u64,
) -> Vec<u8> {
    let mut game = maker.game("probe");
    game.load(snapshot);
    let mut players: Vec<_> =
        (0..maker.players).map(|index| maker.player(InputStyle::Mash, "probe", index)).collect();
    for frame in first_frame..first_frame + PROBE_FRAMES {
        let inputs: Vec<_> = (players.iter_mut())
            .map(|player| {
                PlayerInput::new(player.next().unwrap_or_default(), InputStatus::Confirmed)
            })
            .collect();
        game.advance(&Step::new(Frame::new(frame), &inputs));
    }
    let mut bytes = Vec::new();
    comparable_bytes::<F::Game>(&game.save(), &mut bytes);
    bytes
}
