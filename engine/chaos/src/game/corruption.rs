//! The `corrupt_state` event, for any game: it changes one number in a snapshot's packed bytes.
//!
//! A game need not survive a state that it could never reach. So only a number's lowest byte is
//! changed, the change is first tried on a copy, and a run that the damage still ends is played
//! again with another.

use lagstorm_core::{
    Frame, Game, InputStatus, PlayerInput, Snapshot, Step, Value, canonical, diff,
};
use lagstorm_scenario::InputStyle;

use crate::game::comparison::comparable_bytes;
use crate::game::factory::Maker;
use crate::game::{GameFactory, calls, panic};

/// What each play of a run does, until the game survives one.
pub(crate) const PLANS: [Plan; 4] = [Plan(Some(0)), Plan(Some(1)), Plan(Some(5)), Plan(None)];

/// Which change `corrupt_state` makes: how many lasting ones it passes over first. `None` makes none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Plan(Option<usize>);

impl Plan {
    pub(crate) fn does_damage(self) -> bool {
        self.0.is_some()
    }
}

/// A change counts as lasting if it still shows after this many frames of mashing.
const PROBE_FRAMES: u64 = 1200;
const MAX_PROBES: usize = 64;

/// How many numbers past its starting point the search looks at.
const MAX_SEARCHED_NUMBERS: usize = 4096;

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
    calls::advance(game, step);
    let (frame, mut is_changed) = (step.frame().get(), false);
    let due = &corruptions[corruptions.partition_point(|earlier| earlier.frame < frame)..];
    for corruption in due.iter().take_while(|corruption| corruption.frame == frame) {
        let snapshot = calls::save(game);
        if let Some((_, changed)) = changes(&snapshot, corruption.offset, corruption.amount).next()
        {
            calls::load(game, &changed);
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

/// Each state that adding `amount` to a number's lowest byte, at `from` or later, makes by changing
/// just that number; with that byte's offset.
fn changes<S: Snapshot>(snapshot: &S, from: usize, amount: u8) -> impl Iterator<Item = (usize, S)> {
    let (packed, before) = (canonical::pack(snapshot).ok(), Value::of(snapshot).ok());
    let offsets = packed.as_deref().map(canonical::number_offsets::<S>).unwrap_or_default();
    let offsets = offsets.into_iter().filter(move |&offset| offset >= from);
    offsets.take(MAX_SEARCHED_NUMBERS).filter_map(move |offset| {
        let (before, mut bytes) = (before.as_ref()?, packed.clone()?);
        bytes[offset] = bytes[offset].wrapping_add(amount);
        // The game's own `Deserialize` may be what cannot take the change.
        let read = || {
            let changed: S = canonical::unpack(&bytes).ok()?;
            canonical::pack(&changed).ok().and(Value::of(&changed).ok()).zip(Some(changed))
        };
        let (after, changed) = panic::catch(read).ok()??;
        let [only] = &diff(before, &after, 2)[..] else { return None };
        let is_number = |value: &Option<Value>| value.as_ref().is_some_and(Value::is_number);
        (is_number(&only.local) && is_number(&only.remote)).then_some((offset, changed))
    })
}

/// Picks a number in `snapshot` whose change lasts, to be changed in `frame`. Each peer adds
/// its own amount, so that two corrupted at once do not go wrong alike.
pub(crate) fn choose<F: GameFactory>(
    maker: &Maker<F>,
    snapshot: &<F::Game as Game>::Snapshot,
    frame: u64,
    peer: usize,
    Plan(passed_over): Plan,
) -> Option<Corruption> {
    let (amount, passed_over) = ((peer % 255) as u8 + 1, passed_over?);
    let untouched = play_on(maker, snapshot, frame);
    changes(snapshot, 0, amount)
        .take(MAX_PROBES)
        // A number that the game indexes with is no good: the run would end in a panic, not a desync.
        .filter(|(_, changed)| {
            panic::catch(|| play_on(maker, changed, frame)).is_ok_and(|end| end != untouched)
        })
        .nth(passed_over)
        .map(|(offset, _)| Corruption { frame, offset, amount })
}

fn play_on<F: GameFactory>(
    maker: &Maker<F>,
    snapshot: &<F::Game as Game>::Snapshot,
    first_frame: u64,
) -> Vec<u8> {
    let mut game = maker.game("probe");
    calls::load(&mut game, snapshot);
    let mut players: Vec<_> =
        (0..maker.players).map(|index| maker.player(InputStyle::Mash, "probe", index)).collect();
    for frame in first_frame..first_frame + PROBE_FRAMES {
        let inputs: Vec<_> = (players.iter_mut())
            .map(|player| {
                let input = calls::validated::<F::Game>(player.next().unwrap_or_default());
                PlayerInput::new(input, InputStatus::Confirmed)
            })
            .collect();
        calls::advance(&mut game, &Step::new(Frame::new(frame), &inputs));
    }
    let mut bytes = Vec::new();
    comparable_bytes::<F::Game>(&calls::save(&mut game), &mut bytes);
    bytes
}
