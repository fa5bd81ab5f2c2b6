//! Every drop has a cause, and the cause that a session gives is true.

use lagstorm_rollback::DropCause;

use super::Referee;

/// The losses of contact that can explain a drop by one process, as far as it has played.
#[derive(Clone, Copy)]
struct Losses<'a> {
    referee: &'a Referee,
    confirmed: u64,
}

impl Referee {
    fn losses(&self, dropper: usize) -> Losses<'_> {
        Losses { referee: self, confirmed: self.lives[dropper].progress.confirmed }
    }

    pub(super) fn check_drop_cause(&mut self, life: usize, other: usize, last_frame: u64) {
        if self.may_drop(life, other) || self.follows_hosts_cut(life, other, last_frame) {
            return;
        }
        let (name, losses) = (self.name(other), self.losses(life));
        let bridge = self.occupants(life, other).find_map(|it| {
            let unheard =
                [[life, it], [it, life]].into_iter().find(|&[a, b]| losses.has_lost(a, b));
            unheard.and_then(|[listener, speaker]| losses.relay(listener, speaker))
        });
        let what = match (self.decider(life, other), bridge) {
            (Some(_), _) => format!("dropped {name}, though the host had no cause to"),
            (None, Some(bridge)) => {
                let bridge = &self.peer_of(bridge).name;
                format!("dropped {name}, though {bridge} was in touch with both")
            }
            (None, None) => {
                let timeout = self.peer_of(life).session.disconnect_timeout;
                let silence = self.silence(life, other);
                format!("dropped {name} after {silence:.1?} of silence, not {timeout:?}")
            }
        };
        self.violate(life, "causeless-drop", what);
    }

    /// A member may give the cause that a fellow gave it, so any member's view of `other` counts.
    pub(super) fn check_stated_cause(
        &mut self,
        life: usize,
        (other, last_frame): (usize, u64),
        cause: DropCause,
    ) {
        let (ours, losses) = (&self.lives[life], self.losses(life));
        let theirs = || self.lives_of[other].iter().map(|&it| &self.lives[it]);
        let members = || (0..self.lives.len()).filter(|&it| self.lives[it].first_frame.is_some());
        let is_true = match cause {
            _ if !self.peer_of(life).is_member() => cause == DropCause::Unknown,
            // It was judged when it was first given. One that hears of the drop late repeats it.
            _ if self.stated_causes.contains(&(other, last_frame, cause)) => true,
            DropCause::Left => theirs().any(|it| it.outcome.said_goodbye()),
            DropCause::Restarted => theirs().any(|it| it.is_restart),
            DropCause::Expelled => theirs().any(|it| it.is_unwanted),
            DropCause::TimedOut => {
                let has_lost = |it: usize| {
                    self.has_lost(it, other, losses.confirmed) && !self.is_stranded_from(it, other)
                        || self.has_outlasted_a_predecessor(it, other)
                };
                has_lost(life) || members().any(|it| self.lives[it].peer != other && has_lost(it))
            }
            DropCause::DroppedUs => members().filter(|&it| it != life).any(|it| {
                let is_ours = |&peer: &usize| peer != other && self.was_a_fellow(life, peer);
                let gave_up = |peer| self.has_dropped(it, peer) || self.may_drop(it, peer);
                (0..self.peers.len())
                    .filter(is_ours)
                    .any(|peer| peer != self.lives[it].peer && gave_up(peer))
            }),
            DropCause::Split => members().any(|it| {
                self.lives[it].seats.iter().zip(&ours.seats).any(|(a, b)| a.changes != b.changes)
            }),
            DropCause::HostLost => self.host.is_some_and(|host| {
                host != other && (!ours.counts(host) || self.may_drop(life, host))
            }),
            _ => false,
        };
        if !is_true {
            let name = self.name(other).to_owned();
            let what = format_args!("gave `{cause:?}` as its cause for dropping {name}");
            self.violate(life, "wrong-cause", what);
        }
        self.stated_causes.push((other, last_frame, cause));
        self.lives[life].told[other].is_closed =
            cause == DropCause::Expelled && self.is_shut_out(other);
    }

    /// The host, if this drop is its to decide.
    pub(super) fn decider(&self, life: usize, other: usize) -> Option<usize> {
        self.host_of(life).filter(|&host| host != other && host != self.lives[life].peer)
    }

    /// A joiner can hear late of a cut that was decided after its join, but lies before its first frame.
    fn follows_hosts_cut(&self, life: usize, other: usize, last_frame: u64) -> bool {
        let has_cut = |it: usize| self.lives[it].seats[other].cuts().any(|cut| cut == last_frame);
        let is_hosts = |host: usize| self.occupants(life, host).any(has_cut);
        !has_cut(life) && self.decider(life, other).is_some_and(is_hosts)
    }

    pub(super) fn may_drop(&self, life: usize, other: usize) -> bool {
        self.losses(life).may_drop(life, other)
    }

    /// A peer that `life` has just dropped may have been dropped along with another.
    fn was_a_fellow(&self, life: usize, peer: usize) -> bool {
        let ours = &self.lives[life];
        let confirmed = ours.progress.confirmed;
        ours.counts(peer)
            || ours.seats[peer].cuts().any(|cut| cut >= confirmed)
            || ours.follows_at(confirmed + 1) && ours.members_at_join.contains(&peer)
    }

    /// The drops of `peer` by `host` that `life` has followed already, or that came before its time.
    fn cuts_in_common(&self, life: usize, host: usize, peer: usize) -> usize {
        let (ours, offset) = (&self.lives[life].seats[peer], self.lives[life].frame_offset());
        let theirs = self.lives[host].seats[peer].cuts();
        theirs.filter(|&cut| cut < offset || ours.cuts().any(|own| own == cut)).count()
    }

    /// The processes that `life` may mean by `peer`. That is one, unless several began alike or
    /// `life` came too late to see it join.
    pub(super) fn occupants(&self, life: usize, peer: usize) -> impl Iterator<Item = usize> {
        let viewer = &self.lives[life];
        let joined = viewer.seats[peer].changes.iter().rfind(|change| change.is_present);
        let since = joined.map(|change| change.from).or(viewer.first_frame.filter(|&it| it == 1));
        self.lives_of[peer].iter().copied().filter(move |&it| {
            self.lives[it].first_frame.zip(since).is_none_or(|(first, since)| first == since)
        })
    }
}

impl Losses<'_> {
    fn may_drop(self, life: usize, other: usize) -> bool {
        let referee = self.referee;
        if let Some(host) = referee.decider(life, other) {
            let host_drops = |it: usize| {
                referee.lives[it].seats[other].cuts().count()
                    > referee.cuts_in_common(life, it, other)
                    || self.may_drop(it, other)
            };
            return self.may_drop(life, host) || referee.occupants(life, host).any(host_drops);
        }
        // With no occupant, it let in a joiner that had gone to another match.
        let mut occupants = referee.occupants(life, other).peekable();
        occupants.peek().is_none()
            || occupants.any(|it| {
                // A host's player may side with another that the host has already dropped.
                let is_host = referee.host == Some(referee.lives[life].peer);
                self.has_own_cause(life, it)
                    || self.has_a_thirds_cause(life, it)
                    || is_host && self.has_a_thirds_cause(it, life)
            })
    }

    /// Deciding differently is no cause. Two members come to that only by losing contact.
    fn has_own_cause(self, life: usize, other: usize) -> bool {
        let (referee, theirs) = (self.referee, &self.referee.lives[other]);
        theirs.outcome.said_goodbye()
            || theirs.is_unwanted
            || referee.latest_life(theirs.peer) != Some(other)
            || referee.has_dropped(other, referee.lives[life].peer)
            || self.gives_up(life, other)
            || self.gives_up(other, life)
    }

    /// A member takes another's word for a drop. And one that is given up on itself drops all who
    /// side with the one that did it. Either matters only where links or timeouts are unequal. Of a
    /// hosted match, only the host is dropped on a player's word.
    fn has_a_thirds_cause(self, life: usize, other: usize) -> bool {
        let referee = self.referee;
        let fellows = (0..referee.peers.len()).filter(|&peer| referee.was_a_fellow(life, peer));
        let mut thirds = fellows.flat_map(|peer| referee.occupants(life, peer));
        let is_given_up = |third: usize, lost: usize| {
            referee.host_of(life).is_none_or(|host| host == referee.lives[lost].peer)
                && self.gives_up(third, lost)
        };
        thirds.any(|third| {
            let is_a_third = third != life && third != other;
            is_a_third && (is_given_up(third, other) || is_given_up(third, life))
        })
    }

    fn has_lost(self, listener: usize, speaker: usize) -> bool {
        self.referee.has_lost(listener, self.referee.lives[speaker].peer, self.confirmed)
    }

    fn gives_up(self, listener: usize, speaker: usize) -> bool {
        self.has_lost(listener, speaker) && self.relay(listener, speaker).is_none()
    }

    /// A member that hears `speaker` and that `listener` hears, and so can pass the inputs on.
    fn relay(self, listener: usize, speaker: usize) -> Option<usize> {
        let referee = self.referee;
        let can_relay = |&third: &usize| {
            ![listener, speaker].contains(&third)
                && referee.peer_of(third).is_member()
                && !referee.lives[third].is_unwanted
                && referee.are_together(third, listener)
                && referee.are_together(third, speaker)
                // A joiner mends nothing that was lost before it came.
                && referee.has_played_for_a_timeout(third)
                && !(self.has_lost(listener, third) || self.has_lost(third, speaker))
        };
        // Nobody passes on a host's word, even to a player that has dropped that host by now.
        let is_hosted = referee.host_of(listener).is_some()
            || referee.host == Some(referee.lives[speaker].peer);
        referee.running().filter(|_| !is_hosted).find(can_relay)
    }
}
