//! `peers` in authority mode: the clients, and then the server.

use std::collections::BTreeSet;

use super::fields::Field;
use super::peers::{KEYS, PLAYER_KEYS, PeerReader, named_twice};
use crate::error::Problem;
use crate::names::fold;
use crate::{MAX_CLIENTS, Peer, Role, SERVER, units};

const DEFAULT_CLIENTS: u64 = 2;

pub(super) fn read(field: Option<Field>, reader: &mut PeerReader) -> Result<Vec<Peer>, Problem> {
    let server = Peer { name: SERVER.to_owned(), role: Role::Host, players: 0, ..reader.player(0) };
    let count = match field {
        None => DEFAULT_CLIENTS,
        Some(field) if field.is_scalar() => {
            field.parse(|text| units::whole(text, 1..=MAX_CLIENTS as u64, &[]))?
        }
        Some(list) => return listed(list, reader, server),
    };
    Ok((0..count as usize).map(|index| reader.player(index)).chain([server]).collect())
}

fn listed(list: Field, reader: &mut PeerReader, mut server: Peer) -> Result<Vec<Peer>, Problem> {
    let (mut peers, mut names) = (Vec::new(), BTreeSet::new());
    for item in list.items() {
        let name = if is_the_server(item)? {
            server = Peer { name: SERVER.to_owned(), ..reader.read(item, server)? };
            SERVER
        } else if peers.len() == MAX_CLIENTS {
            return Err(item.problem("this is over the limit of 4,096 clients"));
        } else {
            // No match waits for a client, so every slot is as good as open.
            peers.push(Peer { is_open: false, ..reader.read(item, reader.player(peers.len()))? });
            &peers[peers.len() - 1].name
        };
        if !names.insert(fold(name)) {
            return Err(item.problem(named_twice(name)));
        }
    }
    if peers.is_empty() {
        return Err(list.problem("a server needs at least one client"));
    }
    peers.push(server);
    Ok(peers)
}

/// Refuses an entry that is neither the server nor a client.
fn is_the_server(item: Field) -> Result<bool, Problem> {
    if item.is_scalar() {
        return Ok(item.is_word(&[SERVER]));
    }
    let fields = item.fields(&[KEYS, PLAYER_KEYS])?;
    let has_its_name = fields.get("name").map(|name| name.is_word(&[SERVER]));
    let (key, cause) = match (fields.read("role", Field::named)?, has_its_name) {
        (Some(Role::Spectator), _) => ("role", "there are no spectators in authority mode"),
        (Some(Role::Host), Some(false)) => ("name", "in authority mode the host is named `server`"),
        (Some(Role::Player), Some(true)) => ("role", "`server` is the host, and has no players"),
        (Some(Role::Host), _) | (None, Some(true)) => return Ok(true),
        _ => match fields.parse("players", |text| units::whole(text, 0..=u64::MAX, &[]))? {
            None | Some(1) => return Ok(false),
            Some(_) => ("players", "a client has one player; add more clients instead"),
        },
    };
    Err(fields.require(key)?.problem(cause))
}
