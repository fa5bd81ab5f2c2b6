//! `session`, both as settings and as an event.

use std::time::Duration;

use super::cast::Cast;
use super::fields::Field;
use super::{FRAME_UNITS, frames, links, positive_duration, tick_rate};
use crate::error::{Problem, quoted};
use crate::{
    Action, ChecksumKind, InputDelay, Mode, Named, OnDesync, Peer, PredictorKind, SessionSettings,
    units,
};

pub(super) const MAX_WINDOW_FRAMES: u64 = 120;
pub(super) const MAX_SAVE_INTERVAL: u64 = 120;
pub(super) const MAX_SPECTATOR_DELAY: u64 = 18_000;
const MAX_INTERPOLATION_DELAY: Duration = Duration::from_secs(1);
const MAX_REWIND: Duration = Duration::from_secs(2);
const MIN_BUDGET_KBIT: u64 = 8;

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
pub(super) const AUTHORITY_KEYS: &[&str] =
    &["snapshot_rate", "interpolation_delay", "bandwidth_budget", "max_rewind"];

pub(crate) const DEFAULT_SESSION: SessionSettings = SessionSettings {
    input_delay: InputDelay::Frames(InputDelay::DEFAULT_FRAMES),
    max_prediction: 8,
    predictor: PredictorKind::RepeatLast,
    checksum: ChecksumKind::Crc32,
    disconnect_timeout: Duration::from_secs(5),
    on_desync: OnDesync::Report,
    save_interval: 1,
    spectator_delay: 6,
    snapshot_rate: 20,
    interpolation_delay: Duration::from_millis(100),
    bandwidth_budget_bits_per_second: None,
    max_rewind: Duration::from_millis(600),
};

pub(super) fn read(
    field: Field,
    outer: SessionSettings,
    mode: Mode,
) -> Result<SessionSettings, Problem> {
    let fields = field.fields(&[LIVE_KEYS, FIXED_KEYS, AUTHORITY_KEYS])?;
    let fields = fields.only_in(Mode::Authority, AUTHORITY_KEYS, mode)?;
    let timeout = fields.read("disconnect_timeout", positive_duration)?;
    let interval = fields
        .parse("save_interval", |text| units::whole(text, 1..=MAX_SAVE_INTERVAL, FRAME_UNITS))?;
    let behind = fields.read("spectator_delay", |field| frames(field, MAX_SPECTATOR_DELAY))?;
    let delay = fields.parse("interpolation_delay", |text| up_to(text, MAX_INTERPOLATION_DELAY))?;
    let budget = fields.read("bandwidth_budget", |field| links::limit(field, budget))?;
    let rewind = fields.parse("max_rewind", |text| up_to(text, MAX_REWIND))?;
    Ok(SessionSettings {
        input_delay: fields.read("input_delay", input_delay)?.unwrap_or(outer.input_delay),
        max_prediction: fields.read("max_prediction", window)?.unwrap_or(outer.max_prediction),
        predictor: fields.read("predictor", Field::named)?.unwrap_or(outer.predictor),
        checksum: fields.read("checksum", Field::named)?.unwrap_or(outer.checksum),
        disconnect_timeout: timeout.unwrap_or(outer.disconnect_timeout),
        on_desync: fields.read("on_desync", Field::named)?.unwrap_or(outer.on_desync),
        save_interval: interval.map_or(outer.save_interval, |frames| frames as u32),
        spectator_delay: behind.map_or(outer.spectator_delay, |frames| frames as u32),
        snapshot_rate: fields.read("snapshot_rate", tick_rate)?.unwrap_or(outer.snapshot_rate),
        interpolation_delay: delay.unwrap_or(outer.interpolation_delay),
        bandwidth_budget_bits_per_second: budget.unwrap_or(outer.bandwidth_budget_bits_per_second),
        max_rewind: rewind.unwrap_or(outer.max_rewind),
    })
}

pub(super) fn change(field: Field, cast: &Cast) -> Result<Action, Problem> {
    let fields = field.fields(&[&["peer"], LIVE_KEYS, FIXED_KEYS, AUTHORITY_KEYS])?;
    let fields = fields.only_in(Mode::Authority, AUTHORITY_KEYS, cast.mode)?;
    if let Some((key, place)) = fields.present(&[FIXED_KEYS, AUTHORITY_KEYS].concat()).first() {
        let other = if cast.mode == Mode::Rollback { "; only `input_delay` can" } else { "" };
        let message = format!("`{key}` cannot change in play{other}");
        return Err(Problem::new(place.clone(), message));
    }
    let peer = fields.read("peer", |field| {
        let named = cast.find(field)?;
        let Peer { name, role, players: 0, .. } = &cast.peers[named.index] else {
            return Ok(named);
        };
        Err(field.problem(format!("{} is a {}, and has no input delay", quoted(name), role.name())))
    })?;
    Ok(Action::Session { peer, input_delay: input_delay(fields.require("input_delay")?)? })
}

fn up_to(text: &str, most: Duration) -> Result<Duration, String> {
    match units::duration(text)? {
        time if time <= most => Ok(time),
        _ => Err(format!("{} is over the limit of {most:?}", quoted(text))),
    }
}

fn budget(text: &str) -> Result<u64, String> {
    match units::bits_per_second(text)? {
        rate if rate >= MIN_BUDGET_KBIT * 1000 => Ok(rate),
        _ => Err(format!("must be at least {MIN_BUDGET_KBIT}kbit, or `unlimited`")),
    }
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
