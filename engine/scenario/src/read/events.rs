//! `events`.

use std::time::Duration;

use super::fields::{Field, Fields};
use super::links::{self, SELECTORS};
use super::peers::{reference, references};
use super::{moment, tick_rate};
use crate::error::Problem;
use crate::{Action, Event, Links, Peer, PeerRef, units};

const MAX_EVENTS: usize = 10_000;

const ACTIONS: &[&str] = &["network", "partition", "cut", "freeze", "slow", "corrupt_state"];
const RESERVED: &[&str] =
    &["socket_errors", "crash", "leave", "restart", "rebind", "session", "replay_packets", "junk"];

pub(super) fn read(list: Field, peers: &[Peer], duration: Duration) -> Result<Vec<Event>, Problem> {
    if let Some(extra) = list.items().nth(MAX_EVENTS) {
        return Err(extra.problem("this is over the limit of 10,000 events"));
    }
    list.items().map(|item| event(Field { key: "an event", ..item }, peers, duration)).collect()
}

fn event(item: Field, peers: &[Peer], duration: Duration) -> Result<Event, Problem> {
    let fields = item.fields(&[&["at", "for"], ACTIONS, SELECTORS], RESERVED)?;
    let at = moment(fields.require("at")?, duration)?;
    let action = match &fields.present(ACTIONS)[..] {
        [(key, _)] => action(fields.require(key)?, &fields, peers)?,
        [] => return Err(item.problem(format!("needs one of `{}`", ACTIONS.join("`, `")))),
        [(first, _), (second, place), ..] => {
            let message = format!("an event has one action, but this has `{first}` and `{second}`");
            return Err(Problem::new(place.clone(), message));
        }
    };
    if let (Action::CorruptState(_), Some(lasts)) = (&action, fields.get("for")) {
        return Err(lasts.problem("`corrupt_state` happens once, and does not last"));
    }
    Ok(Event { at, lasts: fields.parse("for", units::duration)?, action })
}

fn action(field: Field, event: &Fields, peers: &[Peer]) -> Result<Action, Problem> {
    let selector = event.present(SELECTORS).into_iter().next();
    if let Some((key, place)) = selector.clone().filter(|_| field.key != "network") {
        let message =
            format!("`{key}` picks links for `network`, and cannot go with `{}`", field.key);
        return Err(Problem::new(place, message));
    }
    Ok(match field.key {
        "network" => {
            let mut rule = links::rule(field, peers)?;
            match selector {
                Some(_) if rule.links == Links::All => rule.links = links::selection(event, peers)?,
                Some((_, place)) => {
                    return Err(Problem::new(place, "links are picked inside `network` already"));
                }
                None => {}
            }
            Action::Network(rule)
        }
        "partition" => Action::Cut(Links::Across(groups(field, peers)?)),
        "cut" => match links::selection(&field.fields(&[SELECTORS], &[])?, peers)? {
            Links::All => return Err(field.problem("needs `from` and `to`, `between` or `peer`")),
            picked => Action::Cut(picked),
        },
        "freeze" => Action::Freeze(reference(field, peers)?),
        "slow" => {
            let fields = field.fields(&[&["peer", "tick_rate"]], &[])?;
            let peer = reference(fields.require("peer")?, peers)?;
            Action::Slow { peer, tick_rate: tick_rate(fields.require("tick_rate")?)? }
        }
        "corrupt_state" => Action::CorruptState(reference(field, peers)?),
        other => unreachable!("`{other}` is not among `ACTIONS`"),
    })
}

fn groups(field: Field, peers: &[Peer]) -> Result<Vec<Vec<PeerRef>>, Problem> {
    let mut groups: Vec<Vec<PeerRef>> = Vec::new();
    for item in field.items() {
        let group = references(item, peers, &groups.concat())?;
        if group.is_empty() {
            return Err(item.problem("a group needs at least one peer"));
        }
        groups.push(group);
    }
    if groups.len() < 2 {
        return Err(field.problem("needs two groups or more, as in `[[p1, p2], [p3]]`"));
    }
    Ok(groups)
}
