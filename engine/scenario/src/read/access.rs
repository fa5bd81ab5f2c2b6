//! `access` and `connect`.

use std::collections::BTreeMap;

use super::fields::{Field, Fields};
use super::{links, name, positive_duration};
use crate::error::{Problem, quoted};
use crate::names::{self, fold};
use crate::{Connect, LOBBY, Line, LineRef, LineSettings, Mode, Nat, Peer};

pub(super) const SIDES: &[&str] = &["up", "down"];
pub(super) const NAT_KEYS: &[&str] = &["nat", "nat_timeout"];

const MAX_LINES: usize = 4096;

/// A scenario's lines, as they are read.
#[derive(Default)]
pub(super) struct Lines {
    pub(super) all: Vec<Line>,
    /// Of those under `access`, by folded name.
    positions: BTreeMap<String, usize>,
}

impl Lines {
    /// Those under `access`.
    pub(super) fn read(map: Field) -> Result<Self, Problem> {
        let mut lines = Self::default();
        for entry in map.entries()?.iter().filter(|it| !it.folded_key.starts_with("x_")) {
            let refusal = |cause: String| Problem::new(entry.key_span.clone(), cause);
            let key = &*entry.folded_key;
            if [links::SETTINGS, SIDES, NAT_KEYS].concat().contains(&key) {
                return Err(refusal(format!(
                    "`access` holds lines by name, as in `house: {{{key}: ...}}`; for a peer's own \
                     line, write `access` in that peer"
                )));
            } else if lines.all.len() == MAX_LINES {
                return Err(refusal("this is over the limit of 4,096 lines".to_owned()));
            }
            let name = super::checked_name(&entry.key).map_err(refusal)?;
            lines.positions.insert(fold(&name), lines.all.len());
            lines.all.push(line(map.child(entry), name, false)?);
        }
        Ok(lines)
    }

    /// A peer's `access`: the name of a line, or one of its own.
    pub(super) fn of_peer(&mut self, field: Field, peer: &str) -> Result<LineRef, Problem> {
        if field.is_scalar() {
            let index = self.position(&name(field)?).map_err(|cause| {
                let stop = if cause.ends_with('?') { "" } else { "." };
                let cause = format!(
                    "{cause}{stop} For a line of its own, write `access: {{preset: lte}}` or the like"
                );
                Problem::new(field.node.span.clone(), cause)
            })?;
            return Ok(LineRef::to(index, &self.all[index]));
        }
        self.all.push(line(field, peer.to_owned(), true)?);
        Ok(LineRef::to(self.all.len() - 1, &self.all[self.all.len() - 1]))
    }

    fn position(&self, typed: &str) -> Result<usize, String> {
        let named = self.all[..self.positions.len()].iter().map(|line| line.name.as_str());
        self.positions
            .get(&fold(typed))
            .map_or_else(|| names::find("line", typed, named), |&it| Ok(it))
    }

    /// Gives a perfect line of its own to each peer that an event needs one for. The lines that are
    /// written in peers are then put in the order of those peers.
    pub(super) fn complete(
        mut self,
        root: Field,
        peers: &mut [Peer],
    ) -> Result<Vec<Line>, Problem> {
        let events = root.entry("events").into_iter().flat_map(Field::items);
        let places = events
            .flat_map(|it| [Some(it), it.entry("network"), it.entry("traffic"), it.entry("cut")]);
        let wanted: BTreeMap<String, Field> = places
            .filter_map(|it| it?.entry("access"))
            .filter_map(|it| Some((fold(it.text().ok()?), it)))
            .collect();
        if wanted.is_empty() && self.all.is_empty() {
            return Ok(self.all);
        }
        let mut inline: Vec<_> =
            self.all.split_off(self.positions.len()).into_iter().map(Some).collect();
        for peer in peers {
            let folded = fold(&peer.name);
            let own = peer.access.as_ref().map(|it| it.index);
            if let Some(&namesake) = self.positions.get(&folded).filter(|&&it| Some(it) != own) {
                let entry = root.entry("access").and_then(|it| it.node.entry(&folded));
                let name = quoted(&self.all[namesake].name);
                let cause = format!("a peer is named {name} too, and is not on this line");
                return Err(Problem::new(entry.map_or(0..0, |it| it.key_span.clone()), cause));
            }
            let line = match (own, wanted.get(&folded)) {
                (Some(own), _) => {
                    own.checked_sub(self.positions.len()).and_then(|it| inline[it].take())
                }
                (None, Some(field)) => Some(Line {
                    name: peer.name.clone(),
                    is_inline: true,
                    settings: LineSettings::default(),
                    nat: Nat::None,
                    nat_timeout: None,
                    location: field.location(),
                }),
                (None, None) => None,
            };
            if let Some(line) = line {
                peer.access = Some(LineRef::to(self.all.len(), &line));
                self.all.push(line);
            }
        }
        Ok(self.all)
    }
}

fn line(field: Field, name: String, is_inline: bool) -> Result<Line, Problem> {
    let fields = field.fields(&[links::SETTINGS, SIDES, NAT_KEYS])?;
    let nat = fields.read("nat", Field::named)?.unwrap_or(Nat::None);
    if let Some(timeout) = fields.get("nat_timeout").filter(|_| nat == Nat::None) {
        return Err(timeout.problem("needs a `nat` beside it"));
    }
    Ok(Line {
        name,
        is_inline,
        settings: settings(&fields)?,
        nat,
        nat_timeout: fields.read("nat_timeout", positive_duration)?,
        location: field.location(),
    })
}

pub(super) fn settings(fields: &Fields) -> Result<LineSettings, Problem> {
    Ok(LineSettings {
        both: links::settings(fields)?,
        up: fields.read("up", links::settings_alone)?.unwrap_or_default(),
        down: fields.read("down", links::settings_alone)?.unwrap_or_default(),
    })
}

pub(super) fn connect(field: Field, mode: Mode, peers: &[Peer]) -> Result<Connect, Problem> {
    match field.named()? {
        Connect::Direct => Ok(Connect::Direct),
        _ if mode == Mode::Authority => {
            Err(field
                .problem("rooms are for rollback mode; a client is given its server's address"))
        }
        Connect::Lobby if peers.iter().any(|peer| fold(&peer.name) == LOBBY) => {
            Err(field.problem("this adds a machine named `lobby`, so no peer can have that name"))
        }
        other => Ok(other),
    }
}
