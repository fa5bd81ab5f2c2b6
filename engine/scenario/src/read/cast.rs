//! References to peers, the lobby and lines by name.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::fields::Field;
use crate::error::{Problem, quoted};
use crate::names::{self, fold};
use crate::{LOBBY, LineRef, Mode, Peer, PeerRef, SERVER, Scenario};

/// A scenario's machines and lines, for the keys that name them.
pub(super) struct Cast<'a> {
    pub(super) mode: Mode,
    pub(super) peers: &'a [Peer],
    scenario: &'a Scenario,
    /// By folded name, and made when first needed. There can be thousands of clients, and a rule for each.
    positions: OnceCell<BTreeMap<String, usize>>,
}

impl<'a> Cast<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        Self { mode: scenario.mode, peers: &scenario.peers, scenario, positions: OnceCell::new() }
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.scenario.machines()).map(|machine| self.scenario.machine_name(machine))
    }

    fn position(&self, typed: &str) -> Option<usize> {
        let positions = self.positions.get_or_init(|| self.names().map(fold).zip(0..).collect());
        positions.get(&fold(typed)).copied()
    }

    /// A peer, or the lobby.
    pub(super) fn find_machine(&self, field: Field) -> Result<PeerRef, Problem> {
        let typed = field.text()?;
        let index = match self.position(typed) {
            Some(index) => index,
            None if fold(typed) == LOBBY => {
                return Err(field.problem("`lobby` needs `connect: lobby`"));
            }
            None => names::find("peer", typed, self.names())
                .map_err(|cause| Problem::new(field.node.span.clone(), cause))?,
        };
        Ok(PeerRef { index, name: self.scenario.machine_name(index).to_owned() })
    }

    pub(super) fn find(&self, field: Field) -> Result<PeerRef, Problem> {
        match self.find_machine(field)? {
            lobby if lobby.index == self.peers.len() => {
                Err(field.problem("needs a peer, and the lobby is none"))
            }
            peer => Ok(peer),
        }
    }

    /// A line, by its own name or that of a peer on it.
    pub(super) fn find_line(&self, field: Field) -> Result<LineRef, Problem> {
        let (typed, lines) = (field.text()?, &self.scenario.lines);
        let index = match self.position(typed).map(|machine| self.scenario.line_of(machine)) {
            Some(line) => line.ok_or_else(|| field.problem("the lobby has no line"))?,
            None => names::find("line", typed, lines.iter().map(|line| line.name.as_str()))
                .map_err(|cause| Problem::new(field.node.span.clone(), cause))?,
        };
        Ok(LineRef::to(index, &lines[index]))
    }

    /// A list of peers, none of which is in it twice.
    pub(super) fn find_all(&self, list: Field) -> Result<Vec<PeerRef>, Problem> {
        list.items().try_for_each(|item| self.find(item).map(drop))?;
        self.find_machines(list, &mut BTreeSet::new())
    }

    /// A list of machines, with none among the positions `taken`, to which they are added.
    pub(super) fn find_machines(
        &self,
        list: Field,
        taken: &mut BTreeSet<usize>,
    ) -> Result<Vec<PeerRef>, Problem> {
        let other = |item: Field| match self.find_machine(item)? {
            peer if taken.insert(peer.index) => Ok(peer),
            peer => Err(item.problem(format!("{} is listed twice", quoted(&peer.name)))),
        };
        list.items().map(other).collect()
    }

    /// Refuses `field` if it picks the links among `ends`, and they are all clients.
    pub(super) fn check_linked<'b>(
        &self,
        field: Field,
        ends: impl IntoIterator<Item = &'b PeerRef>,
    ) -> Result<(), Problem> {
        if self.mode == Mode::Authority && ends.into_iter().all(|end| end.name != SERVER) {
            return Err(field.problem("clients have no links to each other, only to `server`"));
        }
        Ok(())
    }
}
