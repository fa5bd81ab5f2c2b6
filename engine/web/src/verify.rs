//! Resimulates a replay in WebAssembly, to show that it agrees with the machine that recorded it.

use lagstorm_games::arena::{self, Arena};
use lagstorm_games::brawler::Brawler;
use lagstorm_rollback::replay::Replay;
use lagstorm_rollback::{MAX_PLAYERS, Value};
use wasm_bindgen::prelude::wasm_bindgen;

/// Checks each checksum in a replay of the arena or the brawler, and gives the verdict as JSON.
///
/// # Errors
/// A message, if it is no such replay.
#[wasm_bindgen]
pub fn verify_replay(file: &[u8]) -> Result<String, String> {
    let replay = Replay::read(file).map_err(|error| error.to_string())?;
    let header = replay.header();
    let Some(&Value::Integer(seed)) = header.setup.get("seed") else {
        return Err("the replay has no seed".to_owned());
    };
    let verification = match (&*header.game, header.players()) {
        ("arena", n @ ..=arena::MAX_PLAYERS) => replay.verify(&mut Arena::new(n, seed as u64)),
        ("brawler", n @ 1..=MAX_PLAYERS) => replay.verify(&mut Brawler::new(n, seed as u64)),
        (game, players) => return Err(format!("there is no `{game}` for {players} players")),
    };
    let verification = verification.map_err(|error| error.to_string())?;
    serde_json::to_string(&verification).map_err(|error| error.to_string())
}
