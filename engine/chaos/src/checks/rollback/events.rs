//! What a session tells its game is true, and it tells all that it promises to.

use std::time::Duration;

use lagstorm_rollback::Event;

use super::Referee;
use super::agreement::Entry;

/// What a process has told its game of one peer.
#[derive(Clone, Copy, Default)]
pub(super) struct Told {
    pub(super) is_interrupted: bool,
    was_ever_interrupted: bool,
    pub(super) is_watching: bool,
    is_split: bool,
    /// It has been expelled, and no event has reopened its seat since.
    pub(super) is_closed: bool,
    /// The last frame of a drop, until a spectator has played past it.
    pub(super) left_after: Option<u64>,
}

impl Told {
    /// The peer has joined. What a host said of its last process may still be on its way to a player.
    pub(super) fn begin_anew(&mut self) {
        *self = Self { was_ever_interrupted: self.was_ever_interrupted, ..Self::default() };
    }
}

impl Referee {
    /// `least`, or four ticks of a slow game.
    pub(super) fn stretched(&self, least: Duration) -> Duration {
        least.max(Duration::from_secs(4) / self.tick_rate)
    }

    /// The silence after which `life` says that a member is interrupted.
    pub(super) fn interruption(&self, life: usize) -> Duration {
        let timeout = self.peer_of(life).session.disconnect_timeout;
        self.stretched(Duration::from_millis(500)).min(timeout / 2)
    }

    /// How long a follower seeks a source before it says that the match is lost.
    fn search(&self, life: usize) -> Duration {
        self.peer_of(life).session.disconnect_timeout + self.stretched(Duration::from_secs(1)) * 2
    }

    /// Comes before the calls that report a drop, a join or a source.
    pub(crate) fn check_event(&mut self, life: usize, event: &Event, now_micros: u64) {
        let (peer, name, is_true) = match *event {
            Event::Interrupted { peer, .. } => {
                (Some(peer), "Interrupted", self.interrupt(life, peer.index()))
            }
            Event::Resumed { peer, .. } => (Some(peer), "Resumed", self.resume(life, peer.index())),
            Event::Split { peer, .. } => (Some(peer), "Split", self.split(life, peer.index())),
            Event::Expelled => (None, "Expelled", self.accept_expulsion(life, now_micros)),
            Event::SeatClosed => {
                (None, "SeatClosed", self.was_ever_expelled(self.lives[life].peer))
            }
            Event::Reopened { peer, .. } => {
                self.lives[life].told[peer.index()].is_closed = false;
                (Some(peer), "Reopened", self.was_ever_expelled(peer.index()))
            }
            Event::MatchLost => (None, "MatchLost", self.lose_match(life)),
            Event::Connected { peer, .. } => {
                (Some(peer), "Connected", self.lives[life].traffic[peer.index()].read_at.is_some())
            }
            Event::AddressChanged { peer, .. } => {
                (Some(peer), "AddressChanged", self.has_ever_moved(peer.index()))
            }
            Event::Following { peer, .. } => {
                (Some(peer), "Following", self.follow(life, peer.index()))
            }
            Event::SpectatorJoined { peer, .. } => {
                (Some(peer), "SpectatorJoined", self.set_watching(life, peer.index(), true))
            }
            Event::SpectatorLeft { peer, .. } => {
                (Some(peer), "SpectatorLeft", self.set_watching(life, peer.index(), false))
            }
            Event::Resynced { peer, frame, .. } => {
                let is_so = self.lives[life].resyncs.last() == Some(&(peer.index(), frame.get()));
                (Some(peer), "Resynced", is_so)
            }
            Event::Dropped { peer, cause, last_frame, .. } => {
                return self.check_stated_cause(life, (peer.index(), last_frame.get()), cause);
            }
            _ => return,
        };
        if !is_true {
            let about = peer.map_or(String::new(), |it| format!(" of {}", self.name(it.index())));
            self.violate(life, "wrong-event", format_args!("raised `{name}`{about} with no cause"));
        }
    }

    /// A host's players know of each other only what the host says.
    fn interrupt(&mut self, life: usize, peer: usize) -> bool {
        let host = self.decider(life, peer);
        let is_told = |&host: &usize| {
            self.lives_of[host].iter().any(|&it| self.lives[it].told[peer].was_ever_interrupted)
        };
        let is_silent = host.as_ref().is_some_and(is_told)
            || host.is_none_or(|host| self.may_drop(life, host))
                && (self.silence(life, peer) >= self.interruption(life)
                    || self.may_go_unheard(life, peer));
        let told = &mut self.lives[life].told[peer];
        told.was_ever_interrupted = true;
        is_silent && !std::mem::replace(&mut told.is_interrupted, true)
    }

    /// Whether a peer's datagrams need not count as hearing the member in its seat: they may be from
    /// a process that has been replaced, has gone to another match, or may have given up on `life`.
    fn may_go_unheard(&self, life: usize, peer: usize) -> bool {
        let is_apart = |it: usize| {
            let ours = self.lives[life].peer;
            self.latest_life(peer) != Some(it)
                || self.has_dropped(it, ours)
                || self.may_drop(it, ours)
        };
        let mut occupants = self.occupants(life, peer).peekable();
        occupants.peek().is_none() || occupants.any(is_apart)
    }

    fn resume(&mut self, life: usize, peer: usize) -> bool {
        let is_heard = self.silence_by_any_route(life, peer) < self.interruption(life)
            || self.decider(life, peer).is_some();
        is_heard && std::mem::take(&mut self.lives[life].told[peer].is_interrupted)
    }

    fn split(&mut self, life: usize, peer: usize) -> bool {
        let ours = self.lives[life].peer;
        let plays_apart = |&it: &usize| {
            self.lives[it].first_frame.is_some()
                && (self.has_dropped(it, ours) || self.may_drop(it, ours))
        };
        // A joiner is not told of a drop that came before its join.
        let reporter = &self.lives[life];
        let is_out = !reporter.counts(peer) || reporter.follows_at(reporter.progress.confirmed + 1);
        let is_so = is_out && self.lives_of[peer].iter().any(plays_apart);
        self.lives[life].told[peer].is_split = true;
        is_so
    }

    fn follow(&mut self, life: usize, source: usize) -> bool {
        self.release_messages_of_spectator(life);
        // A founder that has missed the start is sent a state too.
        self.frames_kept = self.frames_kept.max(super::FRAMES_KEPT_FOR_ADOPTERS);
        let follower = &mut self.lives[life];
        (follower.found_source_at, follower.has_lost_match) = (follower.woke_at, false);
        self.lives_of[source].iter().any(|&it| self.lives[it].first_frame.is_some())
    }

    fn release_messages_of_spectator(&mut self, life: usize) {
        if !self.peer_of(life).is_member() {
            self.release_messages(self.lives[life].peer);
        }
    }

    fn lose_match(&mut self, life: usize) -> bool {
        let (search, follower) = (self.search(life), &mut self.lives[life]);
        let last_fed = follower.found_source_at.max(follower.adopted_at);
        follower.first_frame.is_none()
            && follower.woke_at.since(last_fed) >= search
            && !std::mem::replace(&mut follower.has_lost_match, true)
    }

    fn set_watching(&mut self, life: usize, spectator: usize, is_watching: bool) -> bool {
        self.release_messages(spectator);
        let before =
            std::mem::replace(&mut self.lives[life].told[spectator].is_watching, is_watching);
        before != is_watching && !self.peers[spectator].is_member()
    }

    /// A spectator's `Dropped` names the last of its own frames that has that peer.
    pub(super) fn check_watched_drops(&mut self, life: usize, frame: u64, entry: Entry) {
        for peer in 0..self.peers.len() {
            let ours = &mut self.lives[life];
            let Some(last) = ours.told[peer].left_after.take_if(|it| *it < frame) else { continue };
            // The frames before an adopted state were of another match, or were skipped.
            let has_played_it = last > self.agreement.books[ours.book].first_frame;
            let is_in = |entry: Entry| entry.absent & self.player_bits(peer).unwrap_or(0) == 0;
            if has_played_it && (is_in(entry) || !is_in(self.entry_before(life, frame))) {
                let what =
                    format!("was wrongly told that {} left after frame {last}", self.name(peer));
                self.violate(life, "wrong-event", what);
            }
        }
    }

    /// Looks for the events that a running process should have raised by its latest wake.
    pub(super) fn check_for_missing_events(&mut self, life: usize) {
        let missing = match self.lives[life].first_frame {
            Some(_) => (0..self.peers.len()).find_map(|peer| self.missing_event_of(life, peer)),
            None => self.is_match_lost_in_silence(life).then(|| "`MatchLost`".to_owned()),
        };
        if let Some(event) = missing {
            self.violate(life, "wrong-event", format_args!("had not raised {event}"));
        }
    }

    fn missing_event_of(&self, life: usize, peer: usize) -> Option<String> {
        let (ours, limit) = (&self.lives[life], self.interruption(life));
        if peer == ours.peer || !ours.counts(peer) || self.decider(life, peer).is_some() {
            return None;
        }
        let name = match ours.told[peer].is_interrupted {
            true if self.silence(life, peer) < limit && !self.may_go_unheard(life, peer) => {
                "Resumed"
            }
            false if self.silence_by_any_route(life, peer) > limit => "Interrupted",
            _ => return None,
        };
        // Nothing more is said of a member that is about to be dropped.
        let is_owed = ours.hearing[peer].has_heard_play && !self.may_drop(life, peer);
        is_owed.then(|| format!("`{name}` of {}", self.name(peer)))
    }

    /// A follower waits for a silent source for up to the timeout, or a second and a long round trip.
    fn is_match_lost_in_silence(&self, life: usize) -> bool {
        let (follower, search) = (&self.lives[life], self.search(life));
        if follower.source.is_none() || follower.has_lost_match {
            return false;
        }
        let heard = follower.traffic.iter().filter_map(|it| it.read_at);
        let last_sign = heard.fold(follower.found_source_at, Ord::max);
        // A process that is woken seldom takes each of those steps late.
        follower.woke_at.since(last_sign)
            > search * 2 + Duration::from_secs(3) + follower.longest_sleep * 2
    }

    /// A peer that `life` has dropped, that plays on within its hearing, and that it has not said so of.
    pub(super) fn unreported_split(&self, life: usize) -> Option<String> {
        let ours = &self.lives[life];
        let has_parted_from = |life: usize, other: usize| {
            let (ours, peer) = (&self.lives[life], self.lives[other].peer);
            ours.hearing[peer].has_heard_play
                && ours.seats[peer].changes.last().is_some_and(|change| !change.is_present)
                && self.lives_of[peer].len() == 1
                && !self.has_ever_moved(peer)
        };
        let is_unreported = |&other: &usize| {
            !ours.told[self.lives[other].peer].is_split
                && has_parted_from(life, other)
                && has_parted_from(other, life)
        };
        let other = self.running().find(is_unreported).filter(|_| ours.is_session)?;
        Some(format!("had not raised `Split` of {}", self.peer_of(other).name))
    }
}
