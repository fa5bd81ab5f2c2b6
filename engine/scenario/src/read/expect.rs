//! `expect`.

use std::time::Duration;

use super::cast::Cast;
use super::fields::{Field, Fields};
use super::{frames, moment, states};
use crate::error::{Problem, quoted};
use crate::{
    Expectations, ExpectedDesync, GameInfo, Mode, NeverPlayed, Role, SMOOTH_PLAY, Scenario, Window,
    units,
};

pub(super) const KEYS: &[&str] = &[
    "desync",
    "disconnected",
    "refused",
    "never_played",
    "playing",
    "repeatable",
    "reached",
    "recovers_within",
    "during",
];
/// These can be asked of a part of the run too.
pub(super) const WINDOW_KEYS: &[&str] =
    &["min_frames", "max_rollback", "max_stall", "max_stall_duration", "max_bandwidth", "state"];
/// So can these, in their own modes.
pub(super) const AUTHORITY_KEYS: &[&str] =
    &["max_corrected", "max_underrun", "max_staleness", "max_input_latency"];
pub(super) const ROLLBACK_KEYS: &[&str] = &["max_input_delay"];

const MAX_WINDOWS: usize = 100;

pub(crate) fn keys() -> impl Iterator<Item = &'static str> {
    [KEYS, WINDOW_KEYS, AUTHORITY_KEYS, ROLLBACK_KEYS].into_iter().flatten().copied()
}

fn in_mode(fields: Fields, mode: Mode) -> Result<Fields, Problem> {
    let fields = fields.only_in(Mode::Authority, AUTHORITY_KEYS, mode)?;
    fields.only_in(Mode::Rollback, ROLLBACK_KEYS, mode)
}

pub(super) fn read(
    field: Field,
    scenario: &Scenario,
    game: &GameInfo,
) -> Result<Expectations, Problem> {
    let Scenario { mode, ref peers, .. } = *scenario;
    let fields = field.fields(&[KEYS, WINDOW_KEYS, AUTHORITY_KEYS, ROLLBACK_KEYS])?;
    let (fields, cast) = (in_mode(fields, mode)?, Cast::new(scenario));
    let named_peers = |list: Field| cast.find_all(list);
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
        let found = game.find_situation(item.text()?, mode);
        found.map(str::to_owned).map_err(|cause| Problem::new(item.node.span.clone(), cause))
    };
    let situations = |list: Field| list.items().map(situation).collect();
    Ok(Expectations {
        desync: fields.read("desync", desync)?.unwrap_or_default(),
        disconnected: fields.read("disconnected", disconnected)?,
        refused: fields.read("refused", named_peers)?.unwrap_or_default(),
        never_played: fields
            .read("never_played", |it| never_played(it, &cast))?
            .unwrap_or_default(),
        playing: fields.read("playing", playing)?,
        repeatable: fields.parse("repeatable", units::flag)?.unwrap_or(false),
        reached: fields.read("reached", situations)?.unwrap_or_default(),
        recovers_within: fields.parse("recovers_within", |text| recovery(text, scenario))?,
        during: fields.read("during", |list| windows(list, scenario))?.unwrap_or_default(),
        ..limits(&fields)?
    })
}

fn never_played(list: Field, cast: &Cast) -> Result<NeverPlayed, Problem> {
    if list.is_word(&["allowed"]) {
        return Ok(NeverPlayed::Allowed);
    } else if list.parse(units::flag).is_ok() && cast.find(list).is_err() {
        return Err(list.problem("expected a list of peers, as in `[p2]`, or `allowed`"));
    }
    let named = cast.find_all(list)?;
    match list.items().zip(&named).find(|(_, peer)| cast.peers[peer.index].role == Role::Host) {
        Some((item, _)) => Err(item.problem("a host or server does not play, and needs no excuse")),
        None => Ok(NeverPlayed::Exactly(named)),
    }
}

fn limits(fields: &Fields) -> Result<Expectations, Problem> {
    Ok(Expectations {
        min_frames: fields.read("min_frames", |field| frames(field, u64::MAX))?,
        max_rollback: fields.read("max_rollback", |field| frames(field, u64::MAX))?,
        max_stall: fields.parse("max_stall", units::share)?,
        max_stall_duration: fields.parse("max_stall_duration", units::duration)?,
        max_bandwidth_bits_per_second: fields.parse("max_bandwidth", units::bits_per_second)?,
        max_corrected: fields.parse("max_corrected", units::share)?,
        max_underrun: fields.parse("max_underrun", units::share)?,
        max_staleness: fields.parse("max_staleness", units::duration)?,
        max_input_delay: fields.read("max_input_delay", |field| frames(field, u64::MAX))?,
        max_input_latency: fields.parse("max_input_latency", units::duration)?,
        state: fields.read("state", states::read)?.unwrap_or_default(),
        ..Expectations::default()
    })
}

/// With no lull to judge it in, the expectation could not fail.
fn recovery(text: &str, scenario: &Scenario) -> Result<Duration, String> {
    let limit = units::duration(text)?;
    match [false, true].iter().all(|&end| scenario.at_extreme(end).lulls(limit).is_empty()) {
        true if scenario.events.is_empty() => Err("there is no event to recover from".to_owned()),
        true => Err(format!(
            "no event is followed by the {:?} that it takes to tell; space them out, or make \
             `duration` longer",
            limit + SMOOTH_PLAY
        )),
        false => Ok(limit),
    }
}

fn windows(list: Field, scenario: &Scenario) -> Result<Vec<Window>, Problem> {
    if let Some(extra) = list.items().nth(MAX_WINDOWS) {
        return Err(extra.problem(format!("this is over the limit of {MAX_WINDOWS} windows")));
    }
    list.items().map(|item| window(item, scenario)).collect()
}

fn window(item: Field, scenario: &Scenario) -> Result<Window, Problem> {
    let Scenario { mode, duration, .. } = *scenario;
    let fields =
        item.fields(&[&["from", "to"], WINDOW_KEYS, AUTHORITY_KEYS, ROLLBACK_KEYS, KEYS])?;
    let fields = in_mode(fields, mode)?;
    let keys = [WINDOW_KEYS, if mode == Mode::Authority { AUTHORITY_KEYS } else { ROLLBACK_KEYS }]
        .concat();
    if let Some((key, place)) = fields.present(KEYS).first() {
        let message = format!("`{key}` is about the whole run, so it cannot go under `during`");
        return Err(Problem::new(place.clone(), message));
    } else if fields.present(&keys).is_empty() {
        return Err(item.problem(format!("needs one of `{}`", keys.join("`, `"))));
    }
    let from = fields.read("from", |field| moment(field, duration))?.unwrap_or_default();
    let to = fields.parse("to", |text| match units::duration(text)? {
        to if to <= from => Err(format!("{to:?} is not after `from`, which is {from:?}")),
        to if to > duration => {
            Err(format!("{to:?} is after the end of the run; `duration` is {duration:?}"))
        }
        to => Ok(to),
    })?;
    Ok(Window { from, to: to.unwrap_or(duration), expect: limits(&fields)? })
}

fn desync(field: Field) -> Result<ExpectedDesync, Problem> {
    field.parse(|text| match units::flag(text) {
        Ok(true) => Ok(ExpectedDesync::Yes),
        Ok(false) => Ok(ExpectedDesync::No),
        Err(_) if field.is_word(&["allowed"]) => Ok(ExpectedDesync::Allowed),
        Err(_) => Err(format!("expected `true`, `false` or `allowed`, not {}", quoted(text))),
    })
}
