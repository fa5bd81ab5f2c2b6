//! `canary-hunt MODE FIRST COUNT` draws and plays seeds as `lagstorm hunt` does, and shrinks nothing.
//!
//! For each run that fails it prints the seed, and the kind and message of the first violation.

// The command line's own games, without the minutes that the rest of it takes to build.
#[path = "../../engine/cli/src/games.rs"]
#[allow(unreachable_pub)]
mod games;

use std::io::Write;

use lagstorm_canaries::Result;
use lagstorm_chaos::hunt::{Hunt, Quarry};
use lagstorm_scenario::{GameInfo, Mode, Named};

fn main() -> Result<()> {
    let [mode, first, count] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: canary-hunt MODE FIRST COUNT".into());
    };
    let &(_, mode) =
        Mode::ALL.iter().find(|(name, _)| name == mode).ok_or("there is no such mode")?;
    let catalog = games::reference_games();
    let game = GameInfo::choose(catalog.games(), None, mode)?.name().to_owned();
    let quarry =
        Quarry { mode, game, game_options: Default::default(), without: Default::default() };
    let hunt = Hunt::new(&catalog, &quarry)?;
    for seed in (first.parse::<u64>()?..).take(count.parse()?) {
        if let Some(violation) = catalog.run(&hunt.draw(seed), seed).report.violations.first() {
            writeln!(
                std::io::stdout(),
                "{seed} {} {}",
                violation.kind,
                violation.message.escape_debug()
            )?;
        }
    }
    Ok(())
}
