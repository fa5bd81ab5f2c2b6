//! Pushball on rapier2d. This file is all that it takes to test it with Lagstorm.

mod game;

use std::process::ExitCode;

use game::Pushball;
use lagstorm::{Catalog, SimpleGame};

fn catalog() -> Catalog {
    let game = SimpleGame::new("pushball", |setup| Pushball::new(setup.players))
        .with_info(|info| info.players(2..=4).mark("contact").mark("goal"))
        .with_probe(|state, probe| {
            probe.always("everything is between the walls", state.is_all_between_the_walls());
            probe.sometimes("contact", state.has_a_contact());
            probe.sometimes("goal", state.has_a_goal());
        });
    Catalog::default().with_game(game)
}

fn main() -> ExitCode {
    lagstorm::main(&catalog())
}
