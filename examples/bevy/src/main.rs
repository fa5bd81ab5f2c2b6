//! Dodgeball on `bevy_ecs`. This file is all that it takes to test it with Lagstorm.

mod game;
mod rules;

use std::process::ExitCode;

use game::Dodgeball;
use lagstorm::{Catalog, SimpleGame};

fn catalog() -> Catalog {
    let game = SimpleGame::new("dodgeball", |setup| Dodgeball::new(setup.players))
        .with_info(|info| info.players(1..=8).mark("ball-in-play").mark("hit"))
        .with_probe(|state, probe| {
            probe.always("everything is on the court", state.is_all_on_court());
            probe.sometimes("ball-in-play", state.has_a_ball());
            probe.sometimes("hit", state.has_had_a_hit());
        });
    Catalog::default().with_game(game)
}

fn main() -> ExitCode {
    lagstorm::main(&catalog())
}

#[test]
fn its_scenarios_pass() {
    lagstorm::assert_passes(&catalog(), "scenarios");
}
