//! `events`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::access::{self, NAT_KEYS, SIDES};
use super::cast::Cast;
use super::fields::{Field, Fields};
use super::links::{self, SELECTORS, SETTINGS};
use super::ranges::End;
use super::{lifecycles, moment, name, positive_duration, session, tick_rate};
use crate::error::{Problem, quoted};
use crate::{Action, Event, Links, PeerRef, units};

const MAX_EVENTS: usize = 10_000;
const MAX_REPEATS: u128 = 100_000;

pub(super) const ACTIONS: &[&str] = &[
    "network",
    "partition",
    "cut",
    "traffic",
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
pub(super) const KEYS: &[&str] = &["at", "for", "every", "until", "ramp", "label"];
/// What picks an access line, where links could be picked.
pub(super) const ACCESS: &[&str] = &["access"];
pub(super) const MOMENTARY: &[&str] = &["crash", "leave", "restart", "rebind", "corrupt_state"];

pub(super) fn read(list: Field, cast: &Cast, duration: Duration) -> Result<Vec<Event>, Problem> {
    if let Some(extra) = list.items().nth(MAX_EVENTS) {
        return Err(extra.problem("this is over the limit of 10,000 events"));
    }
    let items: Vec<Field> = list.items().map(|item| Field { key: "an event", ..item }).collect();
    let (mut events, mut repeats) = (Vec::new(), 0);
    for (position, &item) in items.iter().enumerate() {
        let [lower, upper] = [End::Lower, End::Upper]
            .map(|end| event(Field { end: Some(end), ..item }, position, cast, duration));
        let (lower, upper) = (lower?, upper?);
        if lower.until.is_some_and(|until| until <= upper.at) {
            let until = item.entry("until").unwrap_or(item);
            return Err(until.problem(format!("must be after `at`, which is {:?}", upper.at)));
        }
        let event = Event { upper: (upper != lower).then(|| upper.into()), ..lower };
        repeats += event.most_repeats(duration);
        if repeats > MAX_REPEATS {
            let cause = "this is over the limit of 100,000 events, counting each repeat";
            return Err(item.entry("every").unwrap_or(item).problem(cause));
        }
        events.push(event);
    }
    lifecycles::check(&events, cast.peers, duration)
        .map_err(|(index, cause)| items[index].problem(cause))?;
    Ok(events)
}

fn event(item: Field, position: usize, cast: &Cast, duration: Duration) -> Result<Event, Problem> {
    let fields = item.fields(&[KEYS, ACTIONS, SELECTORS, ACCESS])?;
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
    if let (Some(until), None) = (fields.get("until"), fields.get("every")) {
        return Err(
            until.problem("ends the repeats of `every`; for how long an event lasts, write `for`")
        );
    }
    let lasts = fields.parse("for", units::duration)?;
    let every = fields.read("every", positive_duration)?;
    let end = lasts.filter(|_| every.is_none()).map_or(duration, |it| duration.min(at + it));
    if let Action::ReplayPackets { age, .. } = action
        && age >= end
    {
        let cause = format!("no packet is {age:?} old before this event ends, at {end:?}");
        return Err(fields.require("replay_packets")?.problem(cause));
    }
    action.settings_mut().for_each(|settings| settings.start_trace_at(at));
    Ok(Event {
        at,
        lasts,
        every,
        until: fields.parse("until", units::duration)?,
        ramp: fields.read("ramp", |field| ramp(field, &mut action))?,
        label: fields.read("label", name)?,
        action,
        upper: None,
        position,
        location: item.location(),
    })
}

fn ramp(field: Field, action: &mut Action) -> Result<Duration, Problem> {
    if action.key() != "network" {
        Err(field.problem(format!(
            "moves the numbers of `network`, and cannot go with `{}`",
            action.key()
        )))
    } else if action.settings_mut().any(|it| it.netem.is_some() || it.trace.is_some()) {
        Err(field.problem("cannot move a `netem` or a `trace`; write `ping`, `loss` and the like"))
    } else {
        positive_duration(field)
    }
}

fn action(field: Field, event: &Fields, cast: &Cast) -> Result<Action, Problem> {
    let selector = event.present(&[SELECTORS, ACCESS].concat()).into_iter().next();
    if let Some((key, place)) = selector.filter(|_| field.key != "network") {
        let message =
            format!("`{key}` picks links for `network`, and cannot go with `{}`", field.key);
        return Err(Problem::new(place, message));
    }
    Ok(match field.key {
        "network" => network(field, event, cast)?,
        "partition" => Action::Cut(Links::Across(groups(field, cast)?)),
        "cut" => cut(field, cast)?,
        "traffic" => traffic(field, cast)?,
        "freeze" => Action::Freeze(cast.find_machine(field)?),
        "slow" => {
            let fields = field.fields(&[&["peer", "tick_rate"]])?;
            let peer = cast.find_machine(fields.require("peer")?)?;
            Action::Slow { peer, tick_rate: tick_rate(fields.require("tick_rate")?)? }
        }
        "corrupt_state" => Action::CorruptState(cast.find(field)?),
        "socket_errors" => Action::SocketErrors(cast.find_machine(field)?),
        "crash" => Action::Crash(cast.find_machine(field)?),
        "leave" => Action::Leave(cast.find_machine(field)?),
        "restart" => Action::Restart(cast.find_machine(field)?),
        "expel" => Action::Expel(player(field, cast)?),
        "rebind" => Action::Rebind(cast.find(field)?),
        "session" => session::change(field, cast)?,
        "replay_packets" => {
            let fields = field.fields(&[&["peer", "age"]])?;
            let peer = cast.find_machine(fields.require("peer")?)?;
            Action::ReplayPackets { peer, age: positive_duration(fields.require("age")?)? }
        }
        "junk" => Action::Junk(cast.find_machine(field)?),
        "cheat" => {
            let fields = field.fields(&[&["peer", "kind"]])?;
            let peer = cast.find(fields.require("peer")?)?;
            Action::Cheat { peer, kind: fields.require("kind")?.named()? }
        }
        other => unreachable!("`{other}` is not among `ACTIONS`"),
    })
}

/// Refuses any of the keys that pick links, where a line is picked.
fn refuse_selectors(fields: &Fields) -> Result<(), Problem> {
    fields.present(SELECTORS).into_iter().try_for_each(|(key, place)| {
        Err(Problem::new(place, format!("`{key}` picks links and `access` a line; give one")))
    })
}

fn network(field: Field, event: &Fields, cast: &Cast) -> Result<Action, Problem> {
    let fields = field.fields(&[SETTINGS, SELECTORS, ACCESS, SIDES, NAT_KEYS])?;
    if let Some((key, place)) = fields.present(NAT_KEYS).pop() {
        let message = format!("`{key}` cannot change in play; `rebind` gives a peer new mappings");
        return Err(Problem::new(place, message));
    }
    let picks = |it: &Fields| Some(it.present(&[SELECTORS, ACCESS].concat()).first()?.1.clone());
    if let Some(place) = picks(event).filter(|_| picks(&fields).is_some()) {
        return Err(Problem::new(place, "links are picked inside `network` already"));
    }
    let picker = if picks(event).is_some() { event } else { &fields };
    if let Some(line) = picker.get("access") {
        refuse_selectors(picker)?;
        let settings = access::settings(&fields)?.into();
        return Ok(Action::Line { access: cast.find_line(line)?, settings });
    } else if let Some((key, place)) = fields.present(SIDES).pop() {
        return Err(Problem::new(
            place,
            format!("`{key}` is a side of a line; name one with `access`"),
        ));
    }
    let mut rule = links::rule(field, cast)?;
    rule.links = links::selection(picker, cast)?;
    Ok(Action::Network(rule))
}

fn cut(field: Field, cast: &Cast) -> Result<Action, Problem> {
    let fields = field.fields(&[SELECTORS, ACCESS])?;
    if let Some(line) = fields.get("access") {
        return refuse_selectors(&fields).and(cast.find_line(line).map(Action::CutLine));
    }
    match links::selection(&fields, cast)? {
        Links::All => Err(field.problem("needs `from` and `to`, `between`, `peer` or `access`")),
        picked => Ok(Action::Cut(picked)),
    }
}

fn traffic(field: Field, cast: &Cast) -> Result<Action, Problem> {
    let fields = field.fields(&[ACCESS, SIDES])?;
    let access = cast.find_line(fields.require("access")?)?;
    if fields.present(SIDES).is_empty() {
        return Err(field.problem("needs `up` or `down`, as in `up: 2Mbit`"));
    }
    let rate = |side| fields.parse(side, units::bits_per_second).map(Option::unwrap_or_default);
    Ok(Action::Traffic { access, rates: [rate("up")?, rate("down")?] })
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
        let group = cast.find_machines(item, &mut taken)?;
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
