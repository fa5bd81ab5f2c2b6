//! `events`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::cast::Cast;
use super::fields::{Field, Fields};
use super::links::{self, SELECTORS};
use super::{lifecycles, moment, name, positive_duration, session, tick_rate};
use crate::error::{Problem, quoted};
use crate::{Action, Event, Links, PeerRef, units};

const MAX_EVENTS: usize = 10_000;

pub(super) const ACTIONS: &[&str] = &[
    "network",
    "partition",
    "cut",
    "freeze",
    "slow",
    "socket_errors",
    "crash",
    "leave",
    "restart",
    "expel",
    "rebind",
    "session",
    "corrupt_state",
    "replay_packets",
    "junk",
    "cheat",
];
pub(super) const KEYS: &[&str] = &["at", "for", "label"];
const MOMENTARY: &[&str] = &["crash", "leave", "restart", "rebind", "corrupt_state"];

pub(super) fn read(list: Field, cast: &Cast, duration: Duration) -> Result<Vec<Event>, Problem> {
    if let Some(extra) = list.items().nth(MAX_EVENTS) {
        return Err(extra.problem("this is over the limit of 10,000 events"));
    }
    let items: Vec<Field> = list.items().map(|item| Field { key: "an event", ..item }).collect();
    let events = items.iter().map(|&item| event(item, cast, duration));
    let events = events.collect::<Result<Vec<_>, _>>()?;
    lifecycles::check(&events, cast.peers).map_err(|(index, cause)| items[index].problem(cause))?;
    Ok(events)
}

fn event(item: Field, cast: &Cast, duration: Duration) -> Result<Event, Problem> {
    let fields = item.fields(&[KEYS, ACTIONS, SELECTORS])?;
    let at = moment(fields.require("at")?, duration)?;
    let mut action = match &fields.present(ACTIONS)[..] {
        [(key, _)] => action(fields.require(key)?, &fields, cast)?,
        [] => return Err(item.problem(format!("needs one of `{}`", ACTIONS.join("`, `")))),
        [(first, _), (second, place), ..] => {
            let message = format!("an event has one action, but this has `{first}` and `{second}`");
            return Err(Problem::new(place.clone(), message));
        }
    };
    if let (Some((key, _)), Some(lasts)) = (fields.present(MOMENTARY).first(), fields.get("for")) {
        return Err(lasts.problem(format!("`{key}` happens once, and does not last")));
    }
    let lasts = fields.parse("for", units::duration)?;
    let end = lasts.map_or(duration, |lasts| duration.min(at + lasts));
    if let Action::ReplayPackets { age, .. } = action
        && age >= end
    {
        let cause = format!("no packet is {age:?} old before this event ends, at {end:?}");
        return Err(fields.require("replay_packets")?.problem(cause));
    }
    if let Action::Network(rule) = &mut action {
        rule.settings.start_trace_at(at);
    }
    Ok(Event { at, lasts, label: fields.read("label", name)?, action, location: item.location() })
}

fn action(field: Field, event: &Fields, cast: &Cast) -> Result<Action, Problem> {
    let selector = event.present(SELECTORS).into_iter().next();
    if let Some((key, place)) = selector.clone().filter(|_| field.key != "network") {
        let message =
            format!("`{key}` picks links for `network`, and cannot go with `{}`", field.key);
        return Err(Problem::new(place, message));
    }
    Ok(match field.key {
        "network" => {
            let mut rule = links::rule(field, cast)?;
            match selector {
                Some(_) if rule.links == Links::All => rule.links = links::selection(event, cast)?,
                Some((_, place)) => {
                    return Err(Problem::new(place, "links are picked inside `network` already"));
                }
                None => {}
            }
            Action::Network(rule)
        }
        "partition" => Action::Cut(Links::Across(groups(field, cast)?)),
        "cut" => match links::selection(&field.fields(&[SELECTORS])?, cast)? {
            Links::All => return Err(field.problem("needs `from` and `to`, `between` or `peer`")),
            picked => Action::Cut(picked),
        },
        "freeze" => Action::Freeze(cast.find(field)?),
        "slow" => {
            let fields = field.fields(&[&["peer", "tick_rate"]])?;
            let peer = cast.find(fields.require("peer")?)?;
            Action::Slow { peer, tick_rate: tick_rate(fields.require("tick_rate")?)? }
        }
        "corrupt_state" => Action::CorruptState(cast.find(field)?),
        "socket_errors" => Action::SocketErrors(cast.find(field)?),
        "crash" => Action::Crash(cast.find(field)?),
        "leave" => Action::Leave(cast.find(field)?),
        "restart" => Action::Restart(cast.find(field)?),
        "expel" => Action::Expel(player(field, cast)?),
        "rebind" => Action::Rebind(cast.find(field)?),
        "session" => session::change(field, cast)?,
        "replay_packets" => {
            let fields = field.fields(&[&["peer", "age"]])?;
            let peer = cast.find(fields.require("peer")?)?;
            Action::ReplayPackets { peer, age: positive_duration(fields.require("age")?)? }
        }
        "junk" => Action::Junk(cast.find(field)?),
        "cheat" => {
            let fields = field.fields(&[&["peer", "kind"]])?;
            let peer = cast.find(fields.require("peer")?)?;
            Action::Cheat { peer, kind: fields.require("kind")?.named()? }
        }
        other => unreachable!("`{other}` is not among `ACTIONS`"),
    })
}

fn player(field: Field, cast: &Cast) -> Result<PeerRef, Problem> {
    let peer = cast.find(field)?;
    match cast.peers[peer.index].players {
        0 => Err(field
            .problem(format!("only a player can be expelled, and {} is none", quoted(&peer.name)))),
        _ => Ok(peer),
    }
}

fn groups(field: Field, cast: &Cast) -> Result<Vec<Vec<PeerRef>>, Problem> {
    let (mut groups, mut taken) = (Vec::new(), BTreeSet::new());
    for item in field.items() {
        let group = cast.find_others(item, &mut taken)?;
        if group.is_empty() {
            return Err(item.problem("a group needs at least one peer"));
        }
        groups.push(group);
    }
    if groups.len() < 2 {
        return Err(field.problem("needs two groups or more, as in `[[p1, p2], [p3]]`"));
    }
    cast.check_linked(field, groups.iter().flatten())?;
    Ok(groups)
}
