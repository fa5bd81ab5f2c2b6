//! The server's replay file.

use std::collections::BTreeMap;

use lagstorm_authority::Authoritative;
use lagstorm_core::Value;
use lagstorm_replay::Header;

use crate::game::GameFactory;
use crate::game::comparison::checksum_kind;
use crate::play::authority::Stage;
use crate::play::{NodeError, ReplayChunk};

pub(super) fn replay_header<F: GameFactory<Game: Authoritative>>(
    stage: &Stage<F>,
) -> Result<Header, NodeError> {
    let scenario = stage.scenario;
    let setup = BTreeMap::from([
        ("seed".to_owned(), Value::of(&stage.maker.game_seed)?),
        ("options".to_owned(), Value::of(&scenario.game_options)?),
    ]);
    let names: Vec<&str> = scenario.peers.iter().map(|peer| &*peer.name).collect();
    let checksum = checksum_kind(scenario.peers[scenario.players()].session.checksum);
    let identity = [&scenario.game, stage.maker.factory.build_id()];
    Ok(Header::of_server(identity, setup, &names, (scenario.tick_rate, checksum)))
}

pub(super) fn write_replay<F: GameFactory<Game: Authoritative>>(
    stage: &Stage<F>,
    restarts: usize,
    bytes: Option<&[u8]>,
) {
    if let Some((record, bytes)) = stage.recorder.zip(bytes) {
        record(ReplayChunk { peer: stage.scenario.players(), restarts, bytes });
    }
}
