//! When a host is gone, its players that can reach each other stay in one match.

use super::Referee;
use super::membership::Seat;
use crate::sim::{Health, micros};

/// Finding each other takes this many crossings of a link, lost hellos included.
const CROSSINGS: u64 = 8;

/// And this long for the hellos' back-off.
const SEARCH_MICROS: u64 = 700_000;

/// How the link between two players has been, without a break.
#[derive(Clone, Copy)]
pub(super) struct GoodSpell {
    since_micros: u64,
    slowest_micros: u64,
}

impl Referee {
    /// The host, while it is in `life`'s match.
    pub(super) fn host_of(&self, life: usize) -> Option<usize> {
        self.host.filter(|&host| self.lives[life].counts(host))
    }

    /// A host has no inputs, so a joiner's frames do not show whether it has been dropped.
    pub(crate) fn handle_members(&mut self, life: usize, members: impl Iterator<Item = usize>) {
        self.lives[life].members_at_join = members.collect();
        let is_absent = |host: &usize| !self.lives[life].members_at_join.contains(host);
        let Some(host) = self.host.filter(is_absent) else { return };
        if self.lives.iter().all(|it| it.seats[host].cuts().next().is_none()) {
            self.violate(
                life,
                "wrong-event",
                "joined a match with no host, though nobody had dropped it",
            );
        }
        self.lives[life].seats[host] = Seat::new(false);
    }

    pub(super) fn note_links_between_players(&mut self, health: &Health) {
        for life in self.playing().filter(|_| self.host.is_some()).collect::<Vec<_>>() {
            let ours = &mut self.lives[life];
            for (other, spell) in ours.good_spells.iter_mut().enumerate() {
                let before = spell
                    .unwrap_or(GoodSpell { since_micros: health.since_micros, slowest_micros: 0 });
                let link = health.both_ways(ours.peer, other).filter(|link| !link.has_loss);
                *spell = link.map(|it| GoodSpell {
                    slowest_micros: before.slowest_micros.max(it.slowest),
                    ..before
                });
            }
        }
    }

    /// Whether two founders have only ever been in touch through their host. If one gives up on the
    /// other, the cause is `HostLost`.
    pub(super) fn is_stranded_from(&self, life: usize, other: usize) -> bool {
        let ours = &self.lives[life];
        let Some(host) = self.host.filter(|&it| it != ours.peer && it != other) else {
            return false;
        };
        let is_a_founder = |&it: &usize| self.lives[it].first_frame == Some(1);
        let mut players =
            (0..self.peers.len()).filter(|&it| it != host && self.peers[it].is_member());
        is_a_founder(&life)
            && self.lives_of[other].iter().all(is_a_founder)
            && players.all(|it| ours.traffic[it].read_at.is_none())
    }

    /// A drop is judged at the next audit, since the links' health up to it is known only then.
    pub(super) fn note_drop_of_a_player(&mut self, life: usize, other: usize, now_micros: u64) {
        let is_hostless =
            |host: usize| self.latest_life(host).is_some_and(|it| !self.lives[it].is_running());
        let theirs = self.latest_life(other).filter(|&it| self.lives[it].first_frame == Some(1));
        let is_plain = self.lives.iter().all(|it| {
            !it.is_restart && !it.is_unwanted && it.first_frame == Some(1)
                || it.first_frame.is_none()
        });
        if let Some(theirs) = theirs
            .filter(|_| is_plain && self.host.is_some_and(|it| it != other && is_hostless(it)))
        {
            self.parted_players.push(([life, theirs], now_micros));
        }
    }

    pub(super) fn check_parted_players(&mut self) {
        for ([life, other], at_micros) in std::mem::take(&mut self.parted_players) {
            let players: Vec<usize> = self.playing().collect();
            let finds_all = |&seeker: &usize| {
                self.host.is_some_and(|host| self.had_the_hosts_last_word(seeker, host))
                    && players.iter().all(|&it| it == seeker || self.finds(seeker, it, at_micros))
            };
            if players.contains(&life) && players.contains(&other) && players.iter().all(finds_all)
            {
                let name = &self.peer_of(other).name;
                let what =
                    format!("dropped {name} with the host, though all could reach each other");
                self.violate(life, "causeless-drop", what);
            }
        }
    }

    /// Whether one player's search for another must have ended within its timeout, which ran out by
    /// `at_micros`.
    fn finds(&self, seeker: usize, sought: usize, at_micros: u64) -> bool {
        let (tick, peer) = (1_000_000 / u64::from(self.tick_rate), self.lives[sought].peer);
        let timeout = micros(self.peer_of(seeker).session.disconnect_timeout);
        let wait = micros(self.interruption(seeker).max(self.interruption(sought)));
        self.lives[seeker].good_spells[peer].is_some_and(|spell| {
            let search = SEARCH_MICROS + CROSSINGS * (spell.slowest_micros + tick);
            let began = at_micros.saturating_sub(micros(self.longest_timeout()) + search);
            spell.since_micros <= began && wait + search <= timeout
        }) && !self.has_moved_since(peer, seeker)
    }

    /// Whether `life` heard the host until the end, and was still in its match then.
    fn had_the_hosts_last_word(&self, life: usize, host: usize) -> bool {
        self.latest_life(host).is_some_and(|host| {
            let (host, ours) = (&self.lives[host], &self.lives[life]);
            host.counts(ours.peer)
                && ours.hearing[host.peer]
                    .has_heard_since(host.traffic[ours.peer].last_sent.0.saturating_sub(1))
        })
    }
}
