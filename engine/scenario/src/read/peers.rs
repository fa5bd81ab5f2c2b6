//! `peers`, and references to peers by name.

use std::time::Duration;

use super::fields::{Field, Fields};
use super::inputs::InputReader;
use super::{DEFAULT_INPUTS, DEFAULT_SESSION, moment, name, session};
use crate::error::{Problem, quoted};
use crate::names::{self, fold};
use crate::{MAX_PLAYERS, Named, Peer, PeerRef, Role, units};

const MAX_SPECTATORS: usize = 256;

pub(super) const KEYS: &[&str] = &["name", "start", "clock_drift", "session", "role"];
pub(super) const PLAYER_KEYS: &[&str] = &["players", "inputs", "open"];

pub(super) fn read(
    root: &Fields,
    duration: Duration,
    reader: InputReader,
) -> Result<Vec<Peer>, Problem> {
    let inputs = root.read("inputs", |field| reader.read(field))?.unwrap_or(DEFAULT_INPUTS);
    let session = root.read("session", |field| session::read(field, DEFAULT_SESSION))?;
    let default = |index: usize| Peer {
        name: format!("p{}", index + 1),
        role: Role::Player,
        players: 1,
        is_open: false,
        inputs: inputs.clone(),
        start: Duration::ZERO,
        clock_drift_ppm: 0.0,
        session: session.unwrap_or(DEFAULT_SESSION),
    };
    let Some(field) = root.get("peers") else { return Ok(vec![default(0), default(1)]) };
    if field.is_scalar() {
        let count = field.parse(|text| units::whole(text, 2..=MAX_PLAYERS as u64, &[]))?;
        return Ok((0..count as usize).map(default).collect());
    }
    let mut peers = Vec::new();
    for item in field.items() {
        let peer = peer(item, default(peers.len()), duration, reader)?;
        check_room(&peer, &peers).map_err(|cause| item.problem(cause))?;
        peers.push(peer);
    }
    if peers.len() < 2 {
        return Err(field.problem("a match needs at least 2 peers"));
    }
    if !peers.iter().any(|peer| peer.role == Role::Player && !peer.is_open) {
        return Err(field.problem("a match needs at least one player whose slot is not open"));
    }
    Ok(peers)
}

fn check_room(peer: &Peer, earlier: &[Peer]) -> Result<(), String> {
    let mut same_role = earlier.iter().filter(|other| other.role == peer.role);
    if earlier.iter().map(|other| other.players).sum::<usize>() + peer.players > MAX_PLAYERS {
        Err(format!("this is over the limit of {MAX_PLAYERS} players"))
    } else if peer.role == Role::Spectator && same_role.clone().count() == MAX_SPECTATORS {
        Err(format!("this is over the limit of {MAX_SPECTATORS} spectators"))
    } else if let (Role::Host, Some(host)) = (peer.role, same_role.next()) {
        Err(format!("a match has one host at most, and {} is one", quoted(&host.name)))
    } else if earlier.iter().any(|other| fold(&other.name) == fold(&peer.name)) {
        let name = quoted(&peer.name);
        Err(format!("two peers are named {name}; case, `-`, `_` and spaces make no difference"))
    } else {
        Ok(())
    }
}

fn peer(
    item: Field,
    default: Peer,
    duration: Duration,
    reader: InputReader,
) -> Result<Peer, Problem> {
    if item.is_scalar() {
        return Ok(Peer { name: name(item)?, ..default });
    }
    let fields = item.fields(&[KEYS, PLAYER_KEYS], &[])?;
    let role = fields.read("role", Field::named)?.unwrap_or(default.role);
    if let (Some((key, place)), false) = (fields.present(PLAYER_KEYS).first(), role == Role::Player)
    {
        let message = format!("a {} has no players, so it takes no `{key}`", role.name());
        return Err(Problem::new(place.clone(), message));
    }
    let players =
        fields.parse("players", |text| units::whole(text, 1..=MAX_PLAYERS as u64, &[]))?;
    Ok(Peer {
        name: fields.read("name", name)?.unwrap_or(default.name),
        role,
        players: players.map_or(usize::from(role == Role::Player), |players| players as usize),
        is_open: fields.parse("open", units::flag)?.unwrap_or(default.is_open),
        inputs: fields.read("inputs", |field| reader.read(field))?.unwrap_or(default.inputs),
        start: fields.read("start", |start| moment(start, duration))?.unwrap_or(default.start),
        clock_drift_ppm: fields.parse("clock_drift", units::drift_ppm)?.unwrap_or(0.0),
        session: fields
            .read("session", |field| session::read(field, default.session))?
            .unwrap_or(default.session),
    })
}

pub(super) fn reference(field: Field, peers: &[Peer]) -> Result<PeerRef, Problem> {
    let index = names::find("peer", field.text()?, peers.iter().map(|peer| peer.name.as_str()))
        .map_err(|cause| Problem::new(field.node.span.clone(), cause))?;
    Ok(PeerRef { index, name: peers[index].name.clone() })
}

/// A list of peers, none of which is in it twice or among `taken`.
pub(super) fn references(
    list: Field,
    peers: &[Peer],
    taken: &[PeerRef],
) -> Result<Vec<PeerRef>, Problem> {
    let mut found = Vec::new();
    for item in list.items() {
        let peer = reference(item, peers)?;
        if found.contains(&peer) || taken.contains(&peer) {
            return Err(item.problem(format!("{} is listed twice", quoted(&peer.name))));
        }
        found.push(peer);
    }
    Ok(found)
}
