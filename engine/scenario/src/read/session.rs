//! `session`, both as settings and as an event.

use std::time::Duration;

use super::fields::Field;
use super::peers::reference;
use super::{FRAME_UNITS, frames, positive_duration};
use crate::error::{Problem, quoted};
use crate::{
    Action, ChecksumKind, InputDelay, Named, OnDesync, Peer, PredictorKind, SessionSettings, units,
};

pub(super) const MAX_WINDOW_FRAMES: u64 = 120;
pub(super) const MAX_SAVE_INTERVAL: u64 = 120;
pub(super) const MAX_SPECTATOR_DELAY: u64 = 18_000;

pub(super) const LIVE_KEYS: &[&str] = &["input_delay"];
pub(super) const FIXED_KEYS: &[&str] = &[
    "max_prediction",
    "predictor",
    "checksum",
    "disconnect_timeout",
    "on_desync",
    "save_interval",
    "spectator_delay",
];
const AUTHORITY_KEYS: &[&str] = &["snapshot_rate", "interpolation_delay", "bandwidth_budget"];

pub(crate) const DEFAULT_SESSION: SessionSettings = SessionSettings {
    input_delay: InputDelay::Frames(InputDelay::DEFAULT_FRAMES),
    max_prediction: 8,
    predictor: PredictorKind::RepeatLast,
    checksum: ChecksumKind::Crc32,
    disconnect_timeout: Duration::from_secs(5),
    on_desync: OnDesync::Report,
    save_interval: 1,
    spectator_delay: 6,
};

pub(super) fn read(field: Field, outer: SessionSettings) -> Result<SessionSettings, Problem> {
    let fields = field.fields(&[LIVE_KEYS, FIXED_KEYS], AUTHORITY_KEYS)?;
    let timeout = fields.read("disconnect_timeout", positive_duration)?;
    let interval = fields
        .parse("save_interval", |text| units::whole(text, 1..=MAX_SAVE_INTERVAL, FRAME_UNITS))?;
    let behind = fields.read("spectator_delay", |field| frames(field, MAX_SPECTATOR_DELAY))?;
    Ok(SessionSettings {
        input_delay: fields.read("input_delay", input_delay)?.unwrap_or(outer.input_delay),
        max_prediction: fields.read("max_prediction", window)?.unwrap_or(outer.max_prediction),
        predictor: fields.read("predictor", Field::named)?.unwrap_or(outer.predictor),
        checksum: fields.read("checksum", Field::named)?.unwrap_or(outer.checksum),
        disconnect_timeout: timeout.unwrap_or(outer.disconnect_timeout),
        on_desync: fields.read("on_desync", Field::named)?.unwrap_or(outer.on_desync),
        save_interval: interval.map_or(outer.save_interval, |frames| frames as u32),
        spectator_delay: behind.map_or(outer.spectator_delay, |frames| frames as u32),
    })
}

pub(super) fn change(field: Field, peers: &[Peer]) -> Result<Action, Problem> {
    let fields = field.fields(&[&["peer"], LIVE_KEYS, FIXED_KEYS], AUTHORITY_KEYS)?;
    if let Some((key, place)) = fields.present(FIXED_KEYS).first() {
        let message = format!("`{key}` cannot change in play; only `input_delay` can");
        return Err(Problem::new(place.clone(), message));
    }
    let peer = fields.read("peer", |field| {
        let named = reference(field, peers)?;
        let Peer { name, role, players: 0, .. } = &peers[named.index] else { return Ok(named) };
        Err(field.problem(format!("{} is a {}, and has no input delay", quoted(name), role.name())))
    })?;
    Ok(Action::Session { peer, input_delay: input_delay(fields.require("input_delay")?)? })
}

fn window(field: Field) -> Result<u32, Problem> {
    Ok(frames(field, MAX_WINDOW_FRAMES)? as u32)
}

fn input_delay(field: Field) -> Result<InputDelay, Problem> {
    if field.is_word(&["auto", "automatic"]) {
        return Ok(InputDelay::Auto);
    }
    if field.text()?.trim().starts_with(char::is_alphabetic) {
        let typed = quoted(field.text()?);
        return Err(field.problem(format!("expected a number of frames or `auto`, not {typed}")));
    }
    window(field).map(InputDelay::Frames)
}
