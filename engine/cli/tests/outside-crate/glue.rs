mod game;

use game::CoinRush;
use lagstorm::{Catalog, SimpleGame};

fn main() -> std::process::ExitCode {
    let game = SimpleGame::new("coin-rush", |setup| CoinRush::new(setup.players));
    lagstorm::main(&Catalog::default().with_game(game))
}
