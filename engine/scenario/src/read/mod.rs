//! From the YAML tree to a [`Scenario`].

mod access;
mod cast;
mod clients;
mod duration;
mod events;
mod expect;
pub(crate) mod extends;
mod fields;
mod inputs;
mod known_failure;
mod lifecycles;
mod links;
pub(crate) mod matrix;
mod opaque;
mod peers;
mod ranges;
mod schema;
mod session;
mod states;
mod warnings;
pub mod yaml;

use std::time::Duration;

use access::Lines;
use cast::Cast;
pub(crate) use expect::keys as expectation_keys;
pub use fields::{Field, Fields};
pub(crate) use inputs::DEFAULT_INPUTS;
use inputs::InputReader;
pub use schema::schema;
pub(crate) use session::DEFAULT_SESSION;

use crate::error::Problem;
use crate::files::Files;
use crate::names::fold;
use crate::tree::{Entry, Kind, Node};
use crate::{Connect, Datum, GameInfo, GameOptions, MAX_SEEDS, Mode, Scenario, units};

const FORMAT: u32 = 1;
pub(crate) const DEFAULT_TICK_RATE: u32 = 60;
const MAX_TICK_RATE: u64 = 1000;
const MAX_NAME_CHARS: usize = 200;
const FRAME_UNITS: &[&str] = &["frames", "frame", "f"];

const KEYS: &[&str] = &[
    "name",
    "description",
    "duration",
    "seed",
    "seeds",
    "peers",
    "inputs",
    "session",
    "network",
    "links",
    "access",
    "connect",
    "events",
    "expect",
    "game",
    "game_options",
    "tick_rate",
    "messages",
    "mode",
    "format",
    "extends",
    "matrix",
    "tags",
    "known_failure",
    "snapshot",
];

pub(crate) fn scenario(
    root: &Node,
    files: &Files,
    stem: &str,
    games: &[GameInfo],
) -> Result<Scenario, Problem> {
    let root = Field::root(root, files);
    refuse_misplaced_link_key(root)?;
    let fields = root.fields(&[KEYS])?;
    if fields.present(KEYS).is_empty() {
        let message = "the scenario is empty; give it at least one key, such as `duration: 30s`";
        return Err(Problem::new(0..0, message));
    }
    let typed = fields.read("game", Field::text)?;
    let mode =
        fields.read("mode", Field::named)?.unwrap_or_else(|| GameInfo::usual_mode(games, typed));
    let game = game(&fields, games, mode)?;
    let duration = fields.read("duration", positive_duration)?;
    let duration = duration.unwrap_or_else(|| duration::by_default(root));
    let tick_rate = fields.read("tick_rate", tick_rate)?.unwrap_or(DEFAULT_TICK_RATE);
    let mut lines = fields.read("access", Lines::read)?.unwrap_or_default();
    let mut peers =
        peers::read(&fields, (mode, duration), InputReader { game, tick_rate }, &mut lines)?;
    let lines = lines.complete(root, &mut peers)?;
    let connect = fields.read("connect", |field| access::connect(field, mode, &peers))?;
    (game.check_players(peers.iter().map(|peer| peer.players).sum()))
        .map_err(|cause| fields.get("peers").unwrap_or(root).problem(cause))?;
    let description = fields.get("description").filter(|field| !field.is_empty());
    let (known_failure, known_failure_kinds) =
        fields.read("known_failure", known_failure::read)?.unwrap_or_default();
    let mut scenario = Scenario {
        format: FORMAT,
        name: fields.read("name", name)?.unwrap_or_else(|| stem.to_owned()),
        description: description.map_or(Ok(""), Field::text)?.trim_end().to_owned(),
        tags: fields.read("tags", tags)?.unwrap_or_default(),
        known_failure,
        known_failure_kinds,
        snapshot: fields.parse("snapshot", units::flag)?.unwrap_or(false),
        snapshot_location: root.location_of("snapshot").unwrap_or_default(),
        mode,
        game: game.name().to_owned(),
        game_options: fields.read("game_options", |f| game_options(f, game))?.unwrap_or_default(),
        duration,
        tick_rate,
        messages: fields.parse("messages", units::flag)?.unwrap_or(sends_messages_by_default(mode)),
        seed: fields.parse("seed", |text| units::whole(text, 0..=u64::MAX, &[]))?.unwrap_or(0),
        seeds: fields.parse("seeds", |text| units::whole(text, 1..=MAX_SEEDS, &[]))?.unwrap_or(1),
        network: fields.read("network", links::settings_alone)?.unwrap_or_default(),
        links: Vec::new(),
        events: Vec::new(),
        connect: connect.unwrap_or(Connect::Direct),
        lines,
        expect: Default::default(),
        warnings: Default::default(),
        peers,
    };
    let cast = Cast::new(&scenario);
    let links = fields.read("links", |list| links::rules(list, &cast))?;
    let events = fields.read("events", |list| events::read(list, &cast, duration))?;
    (scenario.links, scenario.events) = (links.unwrap_or_default(), events.unwrap_or_default());
    scenario.expect =
        fields.read("expect", |map| expect::read(map, &scenario, game))?.unwrap_or_default();
    if game.is_opaque() {
        opaque::check(root, &scenario)?;
    }
    scenario.warnings = warnings::find(root, &scenario);
    Ok(scenario)
}

/// A rollback match needs few bytes, so messages would show in its figures.
pub(crate) fn sends_messages_by_default(mode: Mode) -> bool {
    mode == Mode::Authority
}

/// Comes first, because a newer format may have keys that this version does not know.
fn check_format(root: Field, known: u32) -> Result<(), Problem> {
    let Some(entry) = root.entries()?.iter().find(|entry| &*entry.folded_key == "format") else {
        return Ok(());
    };
    root.child(entry).parse(|text| match units::whole(text, 1..=u64::MAX, &[])? {
        version if version == u64::from(known) => Ok(()),
        version => Err(format!(
            "this version of Lagstorm reads format {known}, but the file is format {version}"
        )),
    })
}

/// A link setting at the top level is a slip of indentation, which no nearest name would mend.
fn refuse_misplaced_link_key(root: Field) -> Result<(), Problem> {
    match root.entries()?.iter().find(|entry| links::SETTINGS.contains(&&*entry.folded_key)) {
        Some(entry) => Err(Problem::new(
            entry.key_span.clone(),
            format!("`{}` is a link setting; indent it under `network:`", entry.folded_key),
        )),
        None => Ok(()),
    }
}

fn game<'a>(fields: &Fields, games: &'a [GameInfo], mode: Mode) -> Result<&'a GameInfo, Problem> {
    let typed = fields.read("game", Field::text)?;
    let blamed = fields.get("game").or(fields.get("mode")).unwrap_or(fields.whole);
    GameInfo::choose(games, typed, mode)
        .map_err(|cause| Problem::new(blamed.node.span.clone(), cause))
}

fn game_options(field: Field, game: &GameInfo) -> Result<GameOptions, Problem> {
    let mut options = GameOptions::default();
    for entry in field.entries()? {
        game.find_option(&entry.key)
            .map_err(|cause| Problem::new(entry.key_span.clone(), cause))?;
        let value = field.child(entry).text()?;
        (options.set(game, &entry.key, value))
            .map_err(|cause| Problem::new(entry.value.span.clone(), cause))?;
    }
    Ok(options)
}

fn name(field: Field) -> Result<String, Problem> {
    field.parse(checked_name)
}

fn checked_name(text: &str) -> Result<String, String> {
    match text.trim().chars().count() {
        1..=MAX_NAME_CHARS => Ok(text.trim().to_owned()),
        _ => Err(format!("a name has 1 to {MAX_NAME_CHARS} characters")),
    }
}

/// A list, or words with commas between them.
fn tags(list: Field) -> Result<Vec<String>, Problem> {
    let mut tags = Vec::new();
    for item in list.items() {
        let typed = item.text()?.split(',').filter(|tag| !tag.trim().is_empty());
        tags.extend(typed.map(|tag| fold(tag).replace('_', "-")));
    }
    tags.sort();
    tags.dedup();
    Ok(tags)
}

fn datum(field: Field) -> Datum {
    let entry =
        |entry: &Entry| (entry.key.to_string(), datum(Field { node: &entry.value, ..field }));
    match &field.node.kind {
        Kind::Empty => Datum::Single("null".to_owned()),
        Kind::Scalar(text) => Datum::Single(text.to_string()),
        Kind::List(_) => Datum::List(field.items().map(datum).collect()),
        Kind::Map(entries) => Datum::Map(entries.iter().map(entry).collect()),
    }
}

fn positive_duration(field: Field) -> Result<Duration, Problem> {
    field.parse(|text| match units::duration(text)? {
        duration if duration >= Duration::from_millis(1) => Ok(duration),
        _ => Err("must be at least 1ms".to_owned()),
    })
}

/// A moment within a run that lasts `duration`.
fn moment(field: Field, duration: Duration) -> Result<Duration, Problem> {
    field.parse(|text| match units::duration(text)? {
        moment if moment < duration => Ok(moment),
        moment => {
            Err(format!("{moment:?} is not before the end of the run; `duration` is {duration:?}"))
        }
    })
}

fn tick_rate(field: Field) -> Result<u32, Problem> {
    Ok(field.parse(|text| units::whole(text, 1..=MAX_TICK_RATE, &["hz", "fps"]))? as u32)
}

fn frames(field: Field, max: u64) -> Result<u64, Problem> {
    field.parse(|text| units::whole(text, 0..=max, FRAME_UNITS))
}
