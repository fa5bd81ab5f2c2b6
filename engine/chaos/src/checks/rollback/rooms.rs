//! Peers in a room find a path to each other, and a direct one where their NATs allow it.
//!
//! A session is excused while its datagrams do not get through. So this goes by the links between the
//! machines, and holds the rooms and the lobby to those.

use std::time::Duration;

use lagstorm_scenario::{Connect, Line, Nat, Scenario};

use crate::observer::record::Record;
use crate::sim::{Health, micros};

/// A slot takes 2 s to fall vacant, a path as long to be given up, and an unanswered one is tried every 2 s.
const PATIENCE: Duration = Duration::from_secs(8);

/// So many more must then miss the way, since a few can be lost by chance.
const LEAST_DATAGRAMS: u32 = 8;

/// A ping must be answered within 2 s, and may wait for a turn at each end.
const SLOWEST_LINK: Duration = Duration::from_millis(600);

/// A mapping that is shorter than this can expire between two pings.
const LEAST_NAT_TIMEOUT: Duration = Duration::from_secs(5);

/// A stretch in which one peer's datagrams for another have not taken a way that they could have.
#[derive(Clone, Copy)]
struct Wait {
    since_micros: u64,
    datagrams: u32,
}

#[derive(Default)]
pub(super) struct Rooms {
    lobby: Option<usize>,
    /// For each peer: the position of its line, if that has a NAT, and the line.
    homes: Vec<Option<(usize, Line)>>,
    /// By sender and then receiver: for any path, and for a direct one. Empty if there is no room.
    waits: Vec<[Option<Wait>; 2]>,
}

impl Rooms {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let peers = if scenario.connect == Connect::Direct { 0 } else { scenario.peers.len() };
        let home = |peer| scenario.line_of(peer).map(|it| (it, scenario.lines[it].clone()));
        Self {
            lobby: scenario.lobby(),
            homes: (0..peers).map(|peer| home(peer).filter(|it| it.1.nat != Nat::None)).collect(),
            waits: vec![[None; 2]; peers * peers],
        }
    }

    pub(super) fn check(&mut self, health: &Health, record: &mut Record) {
        let peers = self.homes.len();
        for [from, to] in
            (0..peers * peers).map(|it| [it / peers, it % peers]).filter(|it| it[0] != it[1])
        {
            let (carriage, [has_a_path, can_punch]) =
                (health.carriage(from, to), self.ways(from, to, health));
            let [for_any, for_direct] = &mut self.waits[from * peers + to];
            let is_overdue = |wait: &mut Option<Wait>, is_owed: bool, datagrams: u32| {
                let begun = Wait { since_micros: health.now_micros, datagrams: 0 };
                *wait = wait.or((datagrams > 0).then_some(begun)).filter(|_| is_owed);
                wait.as_mut().is_some_and(|wait| {
                    let is_late = health.since_micros >= wait.since_micros + micros(PATIENCE);
                    wait.datagrams += if is_late { datagrams } else { 0 };
                    wait.datagrams >= LEAST_DATAGRAMS
                })
            };
            if is_overdue(
                for_any,
                has_a_path && carriage.direct + carriage.relayed == 0,
                carriage.offered,
            ) {
                let what = format!(
                    "got no datagram through to {}, in {PATIENCE:?} of good links",
                    record.name(to)
                );
                record.violate(from, "no-path", what);
            }
            if is_overdue(
                for_direct,
                can_punch && carriage.direct == 0 && carriage.relayed > 0,
                carriage.relayed,
            ) {
                let what = format!(
                    "still reached {} by the relay, after {PATIENCE:?} in which a direct path was open",
                    record.name(to)
                );
                record.violate(from, "needless-relay", what);
            }
        }
    }

    fn are_neighbours(&self, a: usize, b: usize) -> bool {
        let home = |peer: usize| self.homes.get(peer)?.as_ref().map(|(line, _)| *line);
        home(a) == home(b)
    }

    /// Whether two peers look for each other by beacons, with a NAT between them.
    pub(super) fn keeps_apart(&self, a: usize, b: usize) -> bool {
        self.lobby.is_none() && !self.are_neighbours(a, b)
    }

    /// Whether some path between two peers has been open since the last audit, and whether a direct one has.
    fn ways(&self, a: usize, b: usize, health: &Health) -> [bool; 2] {
        let is_good = |a, b| {
            health.between_machines(a, b).is_some_and(|it| it.slowest <= micros(SLOWEST_LINK))
        };
        let homes = [a, b].map(|peer| self.homes[peer].as_ref());
        let are_neighbours = self.are_neighbours(a, b);
        let Some(lobby) = self.lobby else { return [are_neighbours && is_good(a, b), false] };
        let nats = homes.map(|home| home.map_or(Nat::None, |it| it.1.nat));
        let mappings_last = homes
            .iter()
            .flatten()
            .all(|it| it.1.nat_timeout.is_none_or(|it| it >= LEAST_NAT_TIMEOUT));
        let has_the_relay = mappings_last && is_good(a, lobby) && is_good(b, lobby);
        let is_walled = nats[0].is_walled_from(nats[1]);
        // A direct link that comes and goes may be kept to.
        let is_clear = is_good(a, b) || health.is_cut(a, b) || health.is_cut(b, a);
        [
            has_the_relay && is_clear,
            has_the_relay && is_good(a, b) && (are_neighbours || !is_walled),
        ]
    }
}
