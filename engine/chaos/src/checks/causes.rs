//! Every drop has a cause.

use super::Referee;
use super::life::Life;
use super::membership::Change;
use crate::Outcome;

impl Referee {
    pub(super) fn check_drop_cause(&mut self, life: usize, other: usize, last_frame: u64) {
        if self.may_drop(life, other) || self.follows_hosts_cut(life, other, last_frame) {
            return;
        }
        let name = self.name(other);
        let estranged = self.occupants(life, other).find(|&it| self.are_estranged(life, it));
        let what = match (self.decider(life, other), estranged.and_then(|it| self.bridge(life, it)))
        {
            (Some(_), _) => format!("dropped {name}, though the host had no cause to"),
            (None, Some(bridge)) => {
                format!(
                    "dropped {name}, though {} was in touch with both",
                    self.peer_of(bridge).name
                )
            }
            (None, None) => {
                let timeout = self.peer_of(life).session.disconnect_timeout;
                let silence = self.silence(life, other);
                format!("dropped {name} after {silence:.1?} of silence, not {timeout:?}")
            }
        };
        self.violate(life, "causeless-drop", what);
    }

    /// The host, if this drop is its to decide.
    fn decider(&self, life: usize, other: usize) -> Option<usize> {
        self.host.filter(|&host| host != other && host != self.lives[life].peer)
    }

    /// A joiner can hear late of a cut that was decided after its join, but lies before its first frame.
    fn follows_hosts_cut(&self, life: usize, other: usize, last_frame: u64) -> bool {
        let has_cut = |it: usize| self.lives[it].seats[other].cuts().any(|cut| cut == last_frame);
        let is_hosts = |host: usize| self.occupants(life, host).any(has_cut);
        !has_cut(life) && self.decider(life, other).is_some_and(is_hosts)
    }

    fn may_drop(&self, life: usize, other: usize) -> bool {
        if let Some(host) = self.decider(life, other) {
            let host_drops = |it: usize| {
                self.lives[it].seats[other].cuts().count() > self.cuts_in_common(life, it, other)
                    || self.may_drop(it, other)
            };
            return !self.lives[life].counts(host)
                || self.may_drop(life, host)
                || self.occupants(life, host).any(host_drops);
        }
        // With no occupant, it let in a joiner that had gone to another match.
        let mut occupants = self.occupants(life, other).peekable();
        occupants.peek().is_none()
            || occupants.any(|it| self.has_own_cause(life, it) || self.has_a_thirds_cause(life, it))
    }

    fn has_own_cause(&self, life: usize, other: usize) -> bool {
        let theirs = &self.lives[other];
        theirs.outcome == Outcome::Left
            || self.latest_life(theirs.peer) != Some(other)
            || self.has_dropped(other, self.lives[life].peer)
            || self.are_estranged(life, other) && self.bridge(life, other).is_none()
            || have_split(&self.lives[life], theirs)
            || self.was_turned_away(other, life)
    }

    /// A joiner that one side of a split drops before it has played starts again as a new process,
    /// and so gives up the seat that the other side still holds for it.
    fn was_turned_away(&self, joiner: usize, life: usize) -> bool {
        let peer = self.lives[joiner].peer;
        let has_dropped_both = |third: usize| {
            self.has_dropped(third, self.lives[life].peer)
                && self.has_dropped(third, peer)
                && self.lives[third].seats[peer].cuts().next().is_some()
        };
        self.lives[joiner].first_frame.is_none() && self.running().any(has_dropped_both)
    }

    /// A member takes another's word for a drop. And one that is given up on itself drops all who
    /// side with the one that did it. Either matters only where links or timeouts are unequal.
    fn has_a_thirds_cause(&self, life: usize, other: usize) -> bool {
        let gives_up = |third: usize, on: usize| {
            self.has_lost(third, self.lives[on].peer) && self.bridge(third, on).is_none()
        };
        let ours = &self.lives[life];
        // One that it has just dropped may have been dropped along with this one.
        let is_a_fellow = |&peer: &usize| {
            ours.counts(peer) || ours.seats[peer].cuts().any(|cut| cut >= ours.progress.confirmed)
        };
        let seats = (0..self.peers.len()).filter(is_a_fellow);
        let mut thirds = seats.flat_map(|peer| self.occupants(life, peer));
        self.host.is_none()
            && thirds.any(|third| {
                let is_a_third = third != life && third != other;
                is_a_third && (gives_up(third, other) || gives_up(third, life))
            })
    }

    /// The drops of `peer` by `host` that `life` has followed already, or that came before its time.
    fn cuts_in_common(&self, life: usize, host: usize, peer: usize) -> usize {
        let (ours, offset) = (&self.lives[life].seats[peer], self.lives[life].frame_offset());
        let theirs = self.lives[host].seats[peer].cuts();
        theirs.filter(|&cut| cut < offset || ours.cuts().any(|own| own == cut)).count()
    }

    /// The processes that `life` may mean by `peer`. That is one, unless several began alike or
    /// `life` came too late to see it join.
    fn occupants(&self, life: usize, peer: usize) -> impl Iterator<Item = usize> {
        let viewer = &self.lives[life];
        let joined = viewer.seats[peer].changes.iter().rfind(|change| change.is_present);
        let since = joined.map(|change| change.from).or(viewer.first_frame.filter(|&it| it == 1));
        self.lives_of[peer].iter().copied().filter(move |&it| {
            self.lives[it].first_frame.zip(since).is_none_or(|(first, since)| first == since)
        })
    }

    /// A member that is in touch with both of two processes, and so can pass their inputs on.
    fn bridge(&self, a: usize, b: usize) -> Option<usize> {
        let is_in_touch = |third: usize, end: usize| {
            // A joiner mends nothing that was lost before it came.
            self.are_together(third, end)
                && !self.are_estranged(third, end)
                && self.has_played_for_a_timeout(third)
        };
        let mut thirds = self.running().filter(|&it| it != a && it != b && self.host.is_none());
        thirds.find(|&it| self.peer_of(it).is_member() && is_in_touch(it, a) && is_in_touch(it, b))
    }
}

/// Whether one has decided a drop or join that the other can no longer agree with.
fn have_split(a: &Life, b: &Life) -> bool {
    let contradicts = |one: &Life, other: &Life| {
        let mut seats = one.seats.iter().zip(&other.seats);
        seats.any(|(ours, theirs)| {
            let unshared = |own: &[_], other: &[_]| {
                own.iter().rfind(|change| !other.contains(*change)).copied()
            };
            let Some(Change { from, .. }) = unshared(&ours.changes, &theirs.changes) else {
                return false;
            };
            let is_past = other.progress.confirmed >= from;
            from > other.frame_offset()
                && (is_past || unshared(&theirs.changes, &ours.changes).is_some())
        })
    };
    contradicts(a, b) || contradicts(b, a)
}
