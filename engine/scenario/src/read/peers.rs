//! `peers`.

use std::time::Duration;

use super::access::Lines;
use super::fields::{Field, Fields};
use super::inputs::InputReader;
use super::{DEFAULT_INPUTS, DEFAULT_SESSION, clients, moment, name, session};
use crate::error::{Problem, quoted};
use crate::names::fold;
use crate::{Inputs, MAX_PLAYERS, Mode, Named, Peer, Role, SessionSettings, units};

const MAX_SPECTATORS: usize = 256;

pub(super) const KEYS: &[&str] = &["name", "start", "clock_drift", "session", "role", "access"];
pub(super) const PLAYER_KEYS: &[&str] = &["players", "inputs", "open"];

/// Reads the entries of a list of peers.
pub(super) struct PeerReader<'a> {
    mode: Mode,
    duration: Duration,
    input_reader: InputReader<'a>,
    /// The scenario's own, which an entry may override.
    inputs: Inputs,
    session: SessionSettings,
    lines: &'a mut Lines,
}

pub(super) fn read(
    root: &Fields,
    (mode, duration): (Mode, Duration),
    input_reader: InputReader,
    lines: &mut Lines,
) -> Result<Vec<Peer>, Problem> {
    let inputs = root.read("inputs", |field| input_reader.read(field))?.unwrap_or(DEFAULT_INPUTS);
    let session = root.read("session", |field| session::read(field, DEFAULT_SESSION, mode))?;
    let session = session.unwrap_or(DEFAULT_SESSION);
    let reader = &mut PeerReader { mode, duration, input_reader, inputs, session, lines };
    match mode {
        Mode::Rollback => equals(root.get("peers"), reader),
        Mode::Authority => clients::read(root.get("peers"), reader),
    }
}

/// The peers of a rollback match.
fn equals(field: Option<Field>, reader: &mut PeerReader) -> Result<Vec<Peer>, Problem> {
    let default = |index| reader.player(index);
    let Some(field) = field else { return Ok(vec![default(0), default(1)]) };
    if field.is_scalar() {
        let count = field.parse(|text| units::whole(text, 2..=MAX_PLAYERS as u64, &[]))?;
        return Ok((0..count as usize).map(default).collect());
    }
    let mut peers = Vec::new();
    for item in field.items() {
        let peer = reader.read(item, reader.player(peers.len()))?;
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
        Err(named_twice(&peer.name))
    } else {
        Ok(())
    }
}

pub(super) fn named_twice(name: &str) -> String {
    format!("two peers are named {}; case, `-`, `_` and spaces make no difference", quoted(name))
}

impl PeerReader<'_> {
    /// The one at this position, if nothing is said of it.
    pub(super) fn player(&self, index: usize) -> Peer {
        Peer {
            name: format!("p{}", index + 1),
            role: Role::Player,
            players: 1,
            is_open: false,
            inputs: self.inputs.clone(),
            start: Duration::ZERO,
            clock_drift_ppm: 0.0,
            access: None,
            session: self.session,
        }
    }

    pub(super) fn read(&mut self, item: Field, default: Peer) -> Result<Peer, Problem> {
        if item.is_scalar() {
            return Ok(Peer { name: name(item)?, ..default });
        }
        let fields = item.fields(&[KEYS, PLAYER_KEYS])?;
        let role = fields.read("role", Field::named)?.unwrap_or(default.role);
        if let (Some((key, place)), false) =
            (fields.present(PLAYER_KEYS).first(), role == Role::Player)
        {
            let message = format!("a {} has no players, so it takes no `{key}`", role.name());
            return Err(Problem::new(place.clone(), message));
        }
        let players =
            fields.parse("players", |text| units::whole(text, 1..=MAX_PLAYERS as u64, &[]))?;
        let name = fields.read("name", name)?.unwrap_or(default.name);
        Ok(Peer {
            access: fields.read("access", |field| self.lines.of_peer(field, &name))?,
            name,
            role,
            players: players.map_or(usize::from(role == Role::Player), |players| players as usize),
            is_open: fields.parse("open", units::flag)?.unwrap_or(default.is_open),
            inputs: fields
                .read("inputs", |it| self.input_reader.read(it))?
                .unwrap_or(default.inputs),
            start: fields.read("start", |it| moment(it, self.duration))?.unwrap_or(default.start),
            clock_drift_ppm: fields.parse("clock_drift", units::drift_ppm)?.unwrap_or(0.0),
            session: fields
                .read("session", |field| session::read(field, default.session, self.mode))?
                .unwrap_or(default.session),
        })
    }
}
