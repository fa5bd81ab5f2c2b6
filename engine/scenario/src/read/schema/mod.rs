//! A JSON Schema, for editors. It is built from the reader's own lists of keys, so that none can be
//! left out.

mod events;
mod expect;
mod links;
mod shapes;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shapes::{any_of, flag, frames, list, named, object, rate, reference, text, time, whole};

use super::{FORMAT, KEYS, MAX_TICK_RATE, inputs, known_failure, peers, session};
use crate::games::Values;
use crate::{
    ChecksumKind, Connect, GameInfo, InputStyle, MAX_CLIENTS, MAX_PLAYERS, MAX_SEEDS, Mode,
    NEVER_EXCUSED, Named, OnDesync, PredictorKind, Role, violation_kinds,
};

/// A key's schema, and what it means.
type Described = (Value, &'static str);

/// The JSON Schema of a scenario for one of `games`, as text. It has each key's usual spelling.
pub fn schema(games: &[GameInfo]) -> String {
    let mut schema = object(&[KEYS], &[], |key| top_level(key, games));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "Lagstorm scenario".into();
    schema["description"] = "A match to simulate, its network, and what is expected of it.".into();
    schema["minProperties"] = 1.into();
    let styles = InputStyle::ALL.iter().map(|(name, _)| *name);
    let bots: BTreeSet<&str> = games.iter().flat_map(GameInfo::bots).map(|it| &*it.name).collect();
    let sources = object(&[inputs::KEYS], &[], input);
    schema["definitions"] = json!({
        "time": shapes::time_definition(),
        "share": shapes::share_definition(),
        "inputs": any_of([json!({"enum": styles.chain(bots).collect::<Vec<_>>()}), sources]),
        "session": object(&[session::LIVE_KEYS, session::FIXED_KEYS, session::AUTHORITY_KEYS], &[], session),
        "link": links::settings(),
        "link_rule": links::rule(),
        "line": links::line(),
        "state": expect::state(),
    });
    format!("{schema:#}\n")
}

fn top_level(key: &str, games: &[GameInfo]) -> Option<Described> {
    let peer = any_of([text(), object(&[peers::KEYS, peers::PLAYER_KEYS], &[], peer)]);
    let names: Vec<&str> = games.iter().map(GameInfo::name).collect();
    let values = json!({"type": ["array", "object"]});
    Some(match key {
        "format" => (json!({"const": FORMAT}), "The version of the scenario format."),
        "name" => (text(), "What reports call it. The default is the file's stem."),
        "description" => (text(), "What it stands for. Reports show it."),
        "tags" => (list(text()), "Words to select it by, with `run --tag` and `--skip-tag`."),
        "known_failure" => (
            any_of([text(), object(&[known_failure::KEYS], &["ticket"], known_failure)]),
            "The ticket of a bug. Each run must fail in one kind of violation, or in those listed.",
        ),
        "snapshot" => (flag(), "Pins each run's outcome and dump in `snapshots/`."),
        "extends" => (text(), "A scenario to start from, by its path from this file."),
        "matrix" => (
            json!({"type": "object", "additionalProperties": values}),
            "Lists of values for keys such as `ping` or `events.0.for`. Every combination is run.",
        ),
        "mode" => (named::<Mode>(), "The kind of netcode."),
        "game" => (json!({"enum": names}), "The default is the first, or in authority mode arena."),
        "game_options" => (game_options(games), "Passed to the game."),
        "duration" => (
            time(),
            "Simulated time, handshake included. The default is 30s, or a longer trace's length.",
        ),
        "messages" => (
            flag(),
            "Every process sends reliable messages. The default is on in authority mode only.",
        ),
        "tick_rate" => (whole(1, MAX_TICK_RATE), "Frames a second. The default is 60."),
        "seed" => (json!({"type": "integer", "minimum": 0}), "The first seed. The default is 0."),
        "seeds" => (whole(1, MAX_SEEDS), "How many runs, with seed, seed + 1 and so on."),
        "inputs" => {
            (reference("inputs"), "How the players play: a style, a bot, a script or a replay.")
        }
        "peers" => (
            any_of([whole(1, MAX_CLIENTS as u64), json!({"type": "array", "items": peer})]),
            "How many machines, called p1 to pN, or a list of them. The default is 2. In \
             authority mode they are the clients, and `server` is added.",
        ),
        "session" => (reference("session"), "The netcode's settings."),
        "network" => (reference("link"), "Every link. The default is a perfect one."),
        "links" => (list(reference("link_rule")), "Overrides for some links. Later ones win."),
        "access" => (
            json!({"type": "object", "additionalProperties": reference("line")}),
            "Lines between homes and the backbone, by name. Peers that name one share it.",
        ),
        "connect" => (named::<Connect>(), "How the peers find each other. The default is direct."),
        "events" => (list(events::event()), "What happens on the way."),
        "expect" => (expect::expect(games), "What must hold, beyond the checks that always run."),
        _ => return None,
    })
}

fn known_failure(key: &str) -> Option<Described> {
    let mut kinds = violation_kinds::all();
    kinds.retain(|kind| kind != NEVER_EXCUSED);
    Some(match key {
        "ticket" => (text(), "The bug's ticket."),
        "fails" => (list(json!({"enum": kinds})), "The kinds of violation that the bug causes."),
        _ => return None,
    })
}

fn game_options(games: &[GameInfo]) -> Value {
    let mut options = json!({"type": "object", "additionalProperties": false, "properties": {}});
    for game in games {
        for (key, values) in game.options() {
            let values = match values {
                Values::OneOf(names) => json!({"enum": names}),
                Values::Integer(range) => whole(*range.start(), *range.end()),
            };
            let option = &mut options["properties"][key];
            *option = if option.is_null() { values } else { any_of([option.take(), values]) };
            option["description"] = format!("An option of {}.", game.name()).into();
        }
    }
    options
}

fn peer(key: &str) -> Option<Described> {
    Some(match key {
        "name" => (text(), "What links, events and reports call it."),
        "role" => (named::<Role>(), "A host passes all inputs on; a spectator only watches."),
        "players" => (whole(1, MAX_PLAYERS as u64), "Players on this machine. The default is 1."),
        "open" => (flag(), "The match starts without it, and it joins as a newcomer."),
        "inputs" => (reference("inputs"), "How its players play."),
        "start" => (time(), "When its process starts."),
        "clock_drift" => (text(), "How fast its clock runs, as 200ppm or -0.5%."),
        "session" => (reference("session"), "Overrides for this peer."),
        "access" => (
            any_of([text(), reference("line")]),
            "The line that it reaches the backbone by: the name of one, or one of its own.",
        ),
        _ => return None,
    })
}

fn input(key: &str) -> Option<Described> {
    let step = |key: &str| match key {
        "press" => {
            Some((json!({}), "The game's input, or those of its fields that are not neutral."))
        }
        "for" => {
            Some((text(), "How long it is held, as 500ms or 3 frames. The default is a frame."))
        }
        _ => None,
    };
    Some(match key {
        "script" => (list(object(&[inputs::STEP_KEYS], &[], step)), "Presses, one after another."),
        "replay" => (text(), "A recorded match to take inputs from, by its path from this file."),
        "player" => (whole(1, MAX_PLAYERS as u64), "Which of the replay's players, from 1."),
        "bot" => (text(), "One of the game's bots; the arena has heuristic and cloned."),
        "model" => (text(), "What the bot plays by, as from `train`, by its path from this file."),
        "repeat" => (flag(), "Start again at the end, rather than let go of everything."),
        _ => return None,
    })
}

fn session(key: &str) -> Option<Described> {
    let window = || frames(session::MAX_WINDOW_FRAMES);
    Some(match key {
        "input_delay" => (
            any_of([json!({"const": "auto"}), window()]),
            "Frames from a press to its effect, or auto. The default is 2.",
        ),
        "max_prediction" => (window(), "The deepest rollback; 0 is lockstep. The default is 8."),
        "predictor" => (named::<PredictorKind>(), "How remote inputs are guessed."),
        "checksum" => (named::<ChecksumKind>(), "How states are summed."),
        "disconnect_timeout" => (time(), "How long a peer may be silent. The default is 5s."),
        "on_desync" => (named::<OnDesync>(), "Report a desync and play on, or adopt one state."),
        "save_interval" => (
            whole(1, session::MAX_SAVE_INTERVAL),
            "Only multiples of this frame are saved and summed. The default is 1.",
        ),
        "spectator_delay" => (
            frames(session::MAX_SPECTATOR_DELAY),
            "Frames that a spectator stays behind. The default is 6.",
        ),
        "snapshot_rate" => {
            (whole(1, MAX_TICK_RATE), "Authority: snapshots a second. The default is 20.")
        }
        "interpolation_delay" => {
            (time(), "Authority: how far in the past others are shown. The default is 100ms.")
        }
        "bandwidth_budget" => (
            any_of([rate(), json!({"const": "unlimited"})]),
            "Authority: the most that a client is sent, headers included. At least 8kbit.",
        ),
        "max_rewind" => (time(), "Authority: the limit of lag compensation. The default is 600ms."),
        _ => return None,
    })
}
