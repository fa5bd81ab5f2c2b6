//! Draws a whole scenario from a seed.

mod clients;
mod dice;
mod events;
mod links;
mod peers;
#[cfg(test)]
mod tests;

use dice::{Dice, millis};
use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{ExpectedDesync, GameInfo, InputStyle, Mode, NeverPlayed, Scenario};
use peers::Roster;

use super::{Ingredient, Quarry};

/// Weights, and seconds. The few long runs fill the buffers that take minutes to fill.
const DURATIONS: &[(u64, u64)] = &[(250, 4), (300, 6), (250, 9), (150, 14), (45, 30), (5, 100)];

/// Some runs open quietly, for so long that whoever comes later needs a state to start from.
const OPENING_FRAMES: u64 = 800;
const PERCENT_WITH_OPENING: u64 = 25;

const PERCENT_RUN_TWICE: u64 = 5;

/// What events are aimed by.
#[derive(Clone, Copy)]
struct Timing {
    opening_ms: u64,
    duration_ms: u64,
    timeout_ms: u64,
    /// With the wait for a tick at each end.
    round_trip_ms: u64,
}

pub(super) fn scenario(quarry: &Quarry, game: &GameInfo, seed: u64) -> Scenario {
    let dice = &mut Dice::new(seed, &quarry.without);
    let tick_rate = dice.weighted(&[(1, 10), (2, 20), (4, 30), (16, 60), (1, 120), (1, 144)]);
    let ping_ms = if dice.is_on(Ingredient::Latency) { links::ping_ms(dice) } else { 0 };
    let timeout_ms = peers::timeout_ms(dice);
    let has_opening = dice.chance(PERCENT_WITH_OPENING);
    let opening_ms = if has_opening { OPENING_FRAMES.div_ceil(tick_rate) * 1000 } else { 0 };
    let duration_ms = opening_ms + dice.weighted(DURATIONS) * 1000;
    let timing =
        Timing { opening_ms, duration_ms, timeout_ms, round_trip_ms: ping_ms + 2000 / tick_rate };
    let (roster, session): (_, fn(&mut Dice, u64) -> Draft) = match quarry.mode {
        Mode::Authority => (clients::roster(dice, game.player_range(), timing), clients::session),
        _ => (Roster::draw(dice, game.player_range(), timing), peers::session),
    };
    let ping = (ping_ms > 0).then(|| ("ping", millis(ping_ms)));
    let styles = [
        (1, InputStyle::Idle),
        (5, InputStyle::Mash),
        (4, InputStyle::Hold),
        (6, InputStyle::Combos),
    ];
    let options =
        quarry.game_options.iter().map(|(key, value)| (&**key, Draft::Text(value.clone())));
    let draft = Draft::map([
        ("mode", Draft::named(quarry.mode)),
        ("game_options", Draft::map(options)),
        ("duration", millis(duration_ms)),
        ("tick_rate", Draft::Count(tick_rate)),
        ("seed", Draft::Count(seed)),
        ("inputs", Draft::named(dice.weighted(&styles))),
        ("peers", roster.draft(dice)),
        ("session", session(dice, timeout_ms)),
        ("network", Draft::map(ping.into_iter().chain(links::faults(dice, false)))),
        ("links", links::uneven(dice, &roster)),
        ("events", events::draw(dice, &roster, timing)),
    ]);
    let read = draft.read("hunt", std::slice::from_ref(game));
    let mut scenario = read.unwrap_or_else(|error| panic!("seed {seed} drew {error}\n{draft}"));
    // A server's word is final, so its clients have nothing to disagree about.
    if scenario.corrupts_a_state() && scenario.mode == Mode::Rollback {
        scenario.expect.desync = ExpectedDesync::Allowed;
    }
    // A drawn fault may rightly keep a peer out of the match to the end.
    scenario.expect.never_played = NeverPlayed::Allowed;
    scenario.expect.repeatable = dice.chance(PERCENT_RUN_TWICE);
    scenario
}
