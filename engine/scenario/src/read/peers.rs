//! `peers`, `inputs` and `session`, and references to peers by name.

use std::time::Duration;

use super::fields::{Field, Fields};
use super::{frames, moment, name, positive_duration};
use crate::error::{Problem, quoted};
use crate::names::{self, fold};
use crate::{ChecksumKind, InputStyle, Peer, PeerRef, PredictorKind, SessionSettings, units};

const MAX_PLAYERS: usize = 64;
const MAX_WINDOW_FRAMES: u64 = 120;

const PEER_KEYS: &[&str] =
    &["name", "players", "inputs", "start", "clock_drift", "session", "role"];
const SESSION_KEYS: &[&str] =
    &["input_delay", "max_prediction", "predictor", "checksum", "disconnect_timeout", "on_desync"];
const AUTHORITY_KEYS: &[&str] = &["snapshot_rate", "interpolation_delay", "bandwidth_budget"];

const DEFAULT_SESSION: SessionSettings = SessionSettings {
    input_delay: 2,
    max_prediction: 8,
    predictor: PredictorKind::RepeatLast,
    checksum: ChecksumKind::Crc32,
    disconnect_timeout: Duration::from_secs(5),
};

pub(super) fn read(root: &Fields, duration: Duration) -> Result<Vec<Peer>, Problem> {
    let inputs = root.read("inputs", Field::named)?.unwrap_or(InputStyle::Combos);
    let session = root.read("session", |f| session(f, DEFAULT_SESSION))?.unwrap_or(DEFAULT_SESSION);
    let default = |index: usize| Peer {
        name: format!("p{}", index + 1),
        players: 1,
        inputs,
        start: Duration::ZERO,
        clock_drift_ppm: 0.0,
        session,
    };
    let Some(field) = root.get("peers") else { return Ok(vec![default(0), default(1)]) };
    if field.is_scalar() {
        let count = field.parse(|text| units::whole(text, 2..=MAX_PLAYERS as u64, &[]))?;
        return Ok((0..count as usize).map(default).collect());
    }
    let (mut peers, mut players) = (Vec::<Peer>::new(), 0);
    for item in field.items() {
        let peer = peer(item, default(peers.len()), duration)?;
        players += peer.players;
        if players > MAX_PLAYERS {
            return Err(item.problem(format!("this is over the limit of {MAX_PLAYERS} players")));
        }
        if peers.iter().any(|earlier| fold(&earlier.name) == fold(&peer.name)) {
            return Err(item.problem(format!("two peers are named {}", quoted(&peer.name))));
        }
        peers.push(peer);
    }
    if players < 2 {
        return Err(field.problem("a match needs at least 2 players"));
    }
    Ok(peers)
}

fn peer(item: Field, default: Peer, duration: Duration) -> Result<Peer, Problem> {
    if item.is_scalar() {
        return Ok(Peer { name: name(item)?, ..default });
    }
    let fields = item.fields(&[PEER_KEYS], &[])?;
    fields.read("role", |role| only(role, "player", &["spectator", "host"]))?;
    let players =
        fields.parse("players", |text| units::whole(text, 1..=MAX_PLAYERS as u64, &[]))?;
    Ok(Peer {
        name: fields.read("name", name)?.unwrap_or(default.name),
        players: players.map_or(default.players, |players| players as usize),
        inputs: fields.read("inputs", Field::named)?.unwrap_or(default.inputs),
        start: fields.read("start", |start| moment(start, duration))?.unwrap_or(default.start),
        clock_drift_ppm: fields.parse("clock_drift", units::drift_ppm)?.unwrap_or(0.0),
        session: fields
            .read("session", |f| session(f, default.session))?
            .unwrap_or(default.session),
    })
}

fn session(field: Field, outer: SessionSettings) -> Result<SessionSettings, Problem> {
    let fields = field.fields(&[SESSION_KEYS], AUTHORITY_KEYS)?;
    let window = |field: Field| Ok(frames(field, MAX_WINDOW_FRAMES)? as u32);
    let input_delay = fields.read("input_delay", |f| window(f.refuse_unsupported(&["auto"])?))?;
    fields.read("on_desync", |policy| only(policy, "report", &["resync"]))?;
    let timeout = fields.read("disconnect_timeout", positive_duration)?;
    Ok(SessionSettings {
        input_delay: input_delay.unwrap_or(outer.input_delay),
        max_prediction: fields.read("max_prediction", window)?.unwrap_or(outer.max_prediction),
        predictor: fields.read("predictor", Field::named)?.unwrap_or(outer.predictor),
        checksum: fields.read("checksum", Field::named)?.unwrap_or(outer.checksum),
        disconnect_timeout: timeout.unwrap_or(outer.disconnect_timeout),
    })
}

/// Checks a key for which this version has just one value.
fn only(field: Field, value: &str, reserved: &[&str]) -> Result<usize, Problem> {
    field
        .refuse_unsupported(reserved)?
        .parse(|text| names::find("value", text, [value].into_iter()))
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
