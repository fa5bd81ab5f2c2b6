//! References to peers by name.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::Field;
use crate::error::{Problem, quoted};
use crate::names::{self, fold};
use crate::{Mode, Peer, PeerRef, SERVER};

/// A scenario's peers, for the keys that name them.
pub(super) struct Cast<'a> {
    pub(super) mode: Mode,
    pub(super) peers: &'a [Peer],
    /// By folded name. There can be thousands of clients, and a rule for each.
    positions: BTreeMap<String, usize>,
}

impl<'a> Cast<'a> {
    pub(super) fn new(mode: Mode, peers: &'a [Peer]) -> Self {
        Self { mode, peers, positions: peers.iter().map(|it| fold(&it.name)).zip(0..).collect() }
    }

    pub(super) fn find(&self, field: Field) -> Result<PeerRef, Problem> {
        let typed = field.text()?;
        let index = match self.positions.get(&fold(typed)) {
            Some(&index) => index,
            None => names::find("peer", typed, self.peers.iter().map(|peer| peer.name.as_str()))
                .map_err(|cause| Problem::new(field.node.span.clone(), cause))?,
        };
        Ok(PeerRef { index, name: self.peers[index].name.clone() })
    }

    /// A list of peers, none of which is in it twice.
    pub(super) fn find_all(&self, list: Field) -> Result<Vec<PeerRef>, Problem> {
        self.find_others(list, &mut BTreeSet::new())
    }

    /// The same, with none among the positions `taken`, to which they are added.
    pub(super) fn find_others(
        &self,
        list: Field,
        taken: &mut BTreeSet<usize>,
    ) -> Result<Vec<PeerRef>, Problem> {
        let other = |item: Field| match self.find(item)? {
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
