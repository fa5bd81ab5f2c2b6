//! `expect`.

use super::fields::Field;
use super::frames;
use super::peers::references;
use crate::error::{Problem, quoted};
use crate::{Expectations, ExpectedDesync, GameInfo, Peer, units};

const KEYS: &[&str] = &[
    "desync",
    "disconnected",
    "refused",
    "playing",
    "min_frames",
    "max_rollback",
    "max_stall",
    "max_stall_duration",
    "max_bandwidth",
    "repeatable",
    "reached",
];
const AUTHORITY_KEYS: &[&str] = &["max_corrected", "max_underrun", "max_staleness"];

pub(super) fn read(field: Field, peers: &[Peer], game: &GameInfo) -> Result<Expectations, Problem> {
    let fields = field.fields(&[KEYS], AUTHORITY_KEYS)?;
    let named_peers = |list: Field| references(list, peers, &[]);
    let playing = |list: Field| match named_peers(list)? {
        playing if playing.is_empty() => Err(list.problem("needs at least one peer")),
        playing => Ok(playing),
    };
    let disconnected = |list: Field| {
        let named = named_peers(list)?;
        match list.items().zip(&named).find(|(_, peer)| !peers[peer.index].is_member()) {
            Some((item, _)) => Err(item.problem("a spectator is never dropped")),
            None => Ok(named),
        }
    };
    let situation = |item: Field| {
        let found = game.find_situation(item.text()?);
        found.map(str::to_owned).map_err(|cause| Problem::new(item.node.span.clone(), cause))
    };
    let situations = |list: Field| list.items().map(situation).collect();
    Ok(Expectations {
        desync: fields.read("desync", desync)?.unwrap_or_default(),
        disconnected: fields.read("disconnected", disconnected)?,
        refused: fields.read("refused", named_peers)?.unwrap_or_default(),
        playing: fields.read("playing", playing)?,
        min_frames: fields.read("min_frames", |field| frames(field, u64::MAX))?,
        max_rollback: fields.read("max_rollback", |field| frames(field, u64::MAX))?,
        max_stall: fields.parse("max_stall", units::share)?,
        max_stall_duration: fields.parse("max_stall_duration", units::duration)?,
        max_bandwidth_bits_per_second: fields.parse("max_bandwidth", units::bits_per_second)?,
        repeatable: fields.parse("repeatable", units::flag)?.unwrap_or(false),
        reached: fields.read("reached", situations)?.unwrap_or_default(),
    })
}

fn desync(field: Field) -> Result<ExpectedDesync, Problem> {
    field.parse(|text| match units::flag(text) {
        Ok(true) => Ok(ExpectedDesync::Yes),
        Ok(false) => Ok(ExpectedDesync::No),
        Err(_) if field.is_word(&["allowed"]) => Ok(ExpectedDesync::Allowed),
        Err(_) => Err(format!("expected `true`, `false` or `allowed`, not {}", quoted(text))),
    })
}
