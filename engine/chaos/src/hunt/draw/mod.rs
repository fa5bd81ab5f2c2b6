//! Draws a whole scenario from a seed.

mod clients;
mod dice;
mod events;
mod homes;
mod links;
mod peers;
#[cfg(test)]
mod tests;

use dice::{Dice, millis};
use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{
    Connect, ExpectedDesync, GameInfo, InputStyle, Mode, NeverPlayed, Scenario,
};
use peers::Roster;

use super::Quarry;
use crate::play::{Capabilities, Capability};

/// Weights, and seconds. The few long runs fill the buffers that take minutes to fill.
const DURATIONS: &[(u64, u64)] = &[(250, 4), (300, 6), (250, 9), (150, 14), (45, 30), (5, 100)];

/// Some runs open quietly, for so long that whoever comes later needs a state to start from.
const OPENING_FRAMES: u64 = 800;
const PERCENT_WITH_OPENING: u64 = 25;

/// From this tick rate on, an opening is so long that 16-bit numbers wrap soon after it.
const LEAST_TICK_RATE_THAT_WRAPS: u64 = 240;
const WRAPPING_OPENING_FRAMES: u64 = 65_000;

/// Some runs end with so long a time with no new event that liveness is judged under the faults
/// that remain. This is added to twice the timeout. With a room, twice as many runs have one.
const ENDING_MS: u64 = 16_000;
const PERCENT_WITH_ENDING: u64 = 20;

/// Weights, and ticks a second, from the slowest that an engine takes to the fastest.
const TICK_RATES: &[(u64, u64)] = &[
    (2, 1),
    (2, 2),
    (2, 5),
    (6, 10),
    (12, 20),
    (24, 30),
    (96, 60),
    (6, 120),
    (6, 144),
    (1, 240),
    (1, 1000),
];

const PERCENT_RUN_TWICE: u64 = 5;

/// What events are aimed by.
#[derive(Clone, Copy)]
struct Timing {
    tick_rate: u64,
    opening_ms: u64,
    /// Events begin before this. The run lasts `ending_ms` longer.
    duration_ms: u64,
    ending_ms: u64,
    timeout_ms: u64,
    /// With the wait for a tick at each end.
    round_trip_ms: u64,
}

impl Timing {
    fn ticks(self) -> u64 {
        (self.duration_ms + self.ending_ms) * self.tick_rate / 1000
    }
}

/// How many times longer everything takes in a game with very slow ticks.
fn slowness(tick_rate: u64) -> u64 {
    (10 / tick_rate).max(1)
}

pub(super) fn scenario(
    quarry: &Quarry,
    (game, capabilities): (&GameInfo, &Capabilities),
    seed: u64,
) -> Scenario {
    let is_allowed = |it| capabilities.has(it) && !quarry.without.contains(&it);
    let dice = &mut Dice::new(seed, is_allowed);
    let connect = homes::connect(dice, quarry.mode);
    let tick_rate = dice.weighted(TICK_RATES);
    let ping_ms = if dice.is_on(Capability::Latency) { links::ping_ms(dice) } else { 0 };
    let timeout_ms = peers::timeout_ms(dice, tick_rate);
    let has_opening = dice.chance(PERCENT_WITH_OPENING);
    let wraps = tick_rate >= LEAST_TICK_RATE_THAT_WRAPS;
    let opening_frames = if wraps { WRAPPING_OPENING_FRAMES } else { OPENING_FRAMES };
    let opening_ms = if has_opening { opening_frames.div_ceil(tick_rate) * 1000 } else { 0 };
    let duration_ms = opening_ms + dice.weighted(DURATIONS) * 1000 * slowness(tick_rate);
    let has_ending =
        dice.chance(PERCENT_WITH_ENDING * if connect == Connect::Direct { 1 } else { 2 });
    let ending_ms = if has_ending { ENDING_MS * slowness(tick_rate) + 2 * timeout_ms } else { 0 };
    let round_trip_ms = ping_ms + 2000 / tick_rate;
    let timing =
        Timing { tick_rate, opening_ms, duration_ms, ending_ms, timeout_ms, round_trip_ms };
    let (mut roster, session): (_, fn(&mut Dice, u64) -> Draft) = match quarry.mode {
        Mode::Authority => (clients::roster(dice, game.player_range(), timing), clients::session),
        _ => (Roster::draw(dice, game.player_range(), timing), peers::session),
    };
    let lines = homes::lines(dice, &mut roster, connect);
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
        ("duration", millis(duration_ms + ending_ms)),
        ("tick_rate", Draft::Count(tick_rate)),
        ("messages", Draft::Flag(dice.is_on(Capability::Messages))),
        ("seed", Draft::Count(seed)),
        ("inputs", Draft::named(dice.weighted(&styles))),
        ("connect", Draft::named(connect)),
        ("access", lines),
        ("peers", roster.draft(dice, timing)),
        ("session", session(dice, timeout_ms)),
        ("network", Draft::map(ping.into_iter().chain(links::faults(dice, false)))),
        ("links", links::uneven(dice, &roster)),
        ("events", events::draw(dice, &roster, timing, connect == Connect::Lobby)),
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
