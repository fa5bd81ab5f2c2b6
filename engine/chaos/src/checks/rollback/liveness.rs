//! Peers whose own links are good enough play, whatever faults last elsewhere.
//!
//! Settling shows that a match recovers once every link is perfect. That would hide a livelock
//! which healing cures, so this is judged at each audit before `duration`.

use std::time::Duration;

use super::Referee;
use crate::sim::{Health, Latency, micros};

/// Added to twice the longest `disconnect_timeout`.
const GRACE: Duration = Duration::from_secs(5);
const GRACE_TICKS: u64 = 40;

/// The handshake, the agreement and what follows take at most this many crossings of a link.
const CROSSINGS: u64 = 10;

/// A drop takes this long beyond the silence that causes it, and half as many crossings.
const DROP_GRACE: Duration = Duration::from_secs(1);
const DROP_GRACE_TICKS: u64 = 8;

/// A follower may have 30 s of frames to catch up on, at eight times the speed.
const CATCH_UP: Duration = Duration::from_secs(5);

/// A member sends at least this often, or on every other tick of a slow game.
const LONGEST_GAP: Duration = Duration::from_millis(75);

/// The slowest that a state crosses a link that is good enough.
const STATE_BYTES_PER_SECOND: u64 = 2000;

/// How a peer stands to a process that is making no progress.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// The process needs nothing of it.
    Elsewhere,
    /// Good links lead to it and back.
    Good,
    /// Nothing comes from it.
    Silent,
    /// It is well heard, and hears nothing.
    Deaf,
}

/// A stretch in which a process has made no progress, and has had no excuse.
#[derive(Default)]
pub(super) struct Standstill {
    since_micros: u64,
    /// For each peer. The stretch begins anew when this changes.
    reach: Vec<Reach>,
    latency: Latency,
    /// What its would-be source had confirmed at the start.
    source_frame: u64,
}

/// How the peers stand to a process, and the latency of the good links among them.
type Surroundings = (Vec<Reach>, Latency);

impl Referee {
    pub(super) fn check_liveness(&mut self, health: &Health, state_bytes: usize) {
        let running: Vec<usize> = self.running().collect();
        for &life in &running {
            let Some((reach, latency)) = self.surroundings(life, health) else {
                self.lives[life].standstill = None;
                continue;
            };
            let source_frame = self.source_frame(&reach);
            let standstill = &mut self.lives[life].standstill;
            standstill.take_if(|it| it.reach != reach);
            let since_micros = health.now_micros;
            let standstill =
                standstill.get_or_insert(Standstill { since_micros, reach, latency, source_frame });
            standstill.latency = standstill.latency.and(latency);
            if let Some((kind, what)) = self.overdue(life, health.now_micros, state_bytes) {
                self.violate(life, kind, what);
            }
        }
        for life in running {
            let progress = &mut self.lives[life].progress;
            progress.confirmed_at_audit = progress.confirmed;
        }
    }

    /// A member keeps sending to each fellow, stalled or not, however full the path. One that fell silent would
    /// otherwise give the others a true cause to drop it.
    pub(super) fn check_for_silence(&mut self, life: usize) {
        let (ours, gap) = (&self.lives[life], self.stretched(LONGEST_GAP * 2) / 2);
        let is_neglected = |&other: &usize| {
            let peer = self.lives[other].peer;
            self.are_linked(ours.peer, peer)
                && ours.woke_at.since(ours.traffic[peer].last_sent.1) >= gap
                && ours.traffic[peer].has_a_link_to(other)
                && self.can_write(life, other)
                && !self.may_drop(life, peer)
        };
        let neglected = self.playing().find(is_neglected).filter(|_| ours.first_frame.is_some());
        if let Some(other) = neglected {
            let (name, frame) = (self.peer_of(other).name.clone(), ours.progress.newest);
            self.violate(
                life,
                "fell-silent",
                format_args!("had sent {name} nothing for {gap:.0?}, at frame {frame}"),
            );
        }
    }

    fn has_progressed(&self, life: usize) -> bool {
        self.lives[life].progress.confirmed != self.lives[life].progress.confirmed_at_audit
    }

    /// `None` if the process is playing, or has an excuse.
    fn surroundings(&self, life: usize, health: &Health) -> Option<Surroundings> {
        let ours = &self.lives[life];
        let is_done = self.has_progressed(life) && self.has_begun(life);
        if is_done
            || !health.is_steady(ours.peer)
            || !ours.refusals.is_empty()
            || ours.has_refused_to_start()
            || self.is_shut_out(ours.peer)
        {
            None
        } else if ours.first_frame.is_some() {
            self.around_a_member(life, health)
        } else if self.playing().next().is_some() {
            self.around_a_follower(life, health)
        } else {
            self.around_a_founder(life, health)
        }
    }

    /// The running members of any match.
    pub(super) fn playing(&self) -> impl Iterator<Item = usize> {
        self.running().filter(|&it| self.lives[it].first_frame.is_some())
    }

    /// Whether two members have a link of their own: with a host, only the host has any.
    pub(super) fn are_linked(&self, a: usize, b: usize) -> bool {
        let is_hosted = |peer: usize| {
            let member = self.latest_life(peer).filter(|&it| self.lives[it].first_frame.is_some());
            member.map_or(self.playing().next().is_none(), |it| self.host_of(it).is_some())
        };
        a != b
            && self
                .host
                .is_none_or(|host| host == a || host == b || !(is_hosted(a) || is_hosted(b)))
    }

    /// The peers that chains of `link` lead to from `start`, which is one of them.
    fn spread_from(&self, start: usize, link: impl Fn(usize, usize) -> bool) -> Vec<bool> {
        let (mut is_reached, mut frontier) = (vec![false; self.peers.len()], vec![start]);
        is_reached[start] = true;
        while let Some(from) = frontier.pop() {
            for (to, is_reached) in is_reached.iter_mut().enumerate() {
                if !*is_reached && self.are_linked(from, to) && link(from, to) {
                    *is_reached = true;
                    frontier.push(to);
                }
            }
        }
        is_reached
    }

    fn latency_among(&self, peers: &[usize], health: &Health) -> Latency {
        let pairs = peers.iter().flat_map(|&a| peers.iter().map(move |&b| (a, b)));
        let links = pairs.filter(|&(a, b)| self.are_linked(a, b));
        links.filter_map(|(from, to)| health.link(from, to)).fold(Latency::default(), Latency::and)
    }

    fn has_read(&self, reader: usize, from: usize, health: &Health) -> bool {
        let traffic = self.latest_life(reader).map(|it| &self.lives[it].traffic[from]);
        traffic.is_some_and(|it| it.read_at_micros >= health.since_micros)
    }

    /// A member can bridge any peer that chains of good links lead to and from, and drop any that
    /// is cut off. Only a peer that comes and goes can hold it up.
    fn around_a_member(&self, life: usize, health: &Health) -> Option<Surroundings> {
        let (ours, everyone) = (&self.lives[life], || 0..self.peers.len());
        let fellows = || self.playing().filter(|&it| ours.counts(self.lives[it].peer));
        let is_needed: Vec<bool> =
            everyone().map(|peer| fellows().any(|it| self.lives[it].counts(peer))).collect();
        let is_good = |from: usize, to: usize| {
            // A process that is not in the match, or has dropped this one, passes nothing on.
            let is_a_member = |peer: usize| {
                fellows().any(|it| self.lives[it].peer == peer && self.lives[it].counts(ours.peer))
            };
            health.link(from, to).is_some()
                && is_needed[from]
                && is_needed[to]
                && ([from, to].contains(&ours.peer) || is_a_member(from) && is_a_member(to))
        };
        let outward = self.spread_from(ours.peer, is_good);
        let inward = self.spread_from(ours.peer, |to, from| is_good(from, to));
        let near: Vec<usize> = everyone().filter(|&peer| outward[peer] && inward[peer]).collect();
        let reach = everyone().map(|peer| {
            if near.contains(&peer) {
                Some(Reach::Good)
            } else if !is_needed[peer] {
                Some(Reach::Elsewhere)
            } else if !near.iter().any(|&it| self.has_read(it, peer, health)) {
                Some(Reach::Silent)
            } else {
                let is_deaf = !everyone().any(|it| self.has_read(peer, it, health));
                (is_deaf && self.are_linked(peer, ours.peer) && is_good(peer, ours.peer))
                    .then_some(Reach::Deaf)
            }
        });
        Some((reach.collect::<Option<_>>()?, self.latency_among(&near, health)))
    }

    /// Founders start once chains of good two-way links join them all.
    fn around_a_founder(&self, life: usize, health: &Health) -> Option<Surroundings> {
        let is_founder = |peer: usize| self.peers[peer].is_founder();
        let is_joined = self.spread_from(self.lives[life].peer, |a, b| {
            is_founder(b) && health.both_ways(a, b).is_some()
        });
        let founders: Vec<usize> = (0..self.peers.len()).filter(|&it| is_founder(it)).collect();
        let can_start = self.peer_of(life).is_founder()
            && founders.iter().all(|&peer| is_joined[peer] && self.is_waiting_to_found(peer));
        let reach = |&is_joined: &bool| if is_joined { Reach::Good } else { Reach::Elsewhere };
        can_start
            .then(|| (is_joined.iter().map(reach).collect(), self.latency_among(&founders, health)))
    }

    /// A joiner or spectator may pick any member that it hears, so all of those must be good, and
    /// their match under way. A joiner is also dropped if a few crossings outlast a timeout.
    fn around_a_follower(&self, life: usize, health: &Health) -> Option<Surroundings> {
        let ours = self.lives[life].peer;
        let (mut reach, mut latency) =
            (vec![Reach::Elsewhere; self.peers.len()], Latency::default());
        for member in self.playing() {
            let peer = self.lives[member].peer;
            if !self.has_progressed(member) || self.has_moved_since(peer, life) {
                return None;
            } else if !self.are_linked(ours, peer) {
                continue;
            }
            match health.both_ways(ours, peer) {
                Some(link) => (reach[peer], latency) = (Reach::Good, latency.and(link)),
                None if self.has_read(ours, peer, health) || self.has_read(peer, ours, health) => {
                    return None;
                }
                None => {}
            }
        }
        let crossing = latency.slowest + 1_000_000 / u64::from(self.tick_rate);
        let is_quick =
            self.peers.iter().all(|it| 3 * crossing <= micros(it.session.disconnect_timeout));
        (is_quick && reach.contains(&Reach::Good) && !self.has_moved_since(ours, life))
            .then_some((reach, latency))
    }

    /// The least that any well reached member has confirmed.
    fn source_frame(&self, reach: &[Reach]) -> u64 {
        let sources = self.playing().filter(|&it| reach[self.lives[it].peer] == Reach::Good);
        sources.map(|it| self.lives[it].progress.confirmed).min().unwrap_or(0)
    }

    /// The kind and words of the violation that a standstill has become, if it has.
    fn overdue(&self, life: usize, now: u64, state_bytes: usize) -> Option<(&'static str, String)> {
        let (ours, settings) = (&self.lives[life], self.peer_of(life).session);
        let standstill = ours.standstill.as_ref()?;
        let (waited, tick) = (now - standstill.since_micros, 1_000_000 / u64::from(self.tick_rate));
        let crossings = CROSSINGS * standstill.latency.slowest;
        let drop_time = micros(DROP_GRACE) + DROP_GRACE_TICKS * tick + crossings / 2;
        if let Some(silence) = waited.checked_sub(drop_time).filter(|_| ours.is_session)
            && let Some(late) = self.late_with_a_silent_peer(life, &standstill.reach, silence)
        {
            return Some(late);
        }
        let mut limit =
            2 * micros(self.longest_timeout()) + micros(GRACE) + GRACE_TICKS * tick + crossings;
        let what = if ours.first_frame.is_some() {
            format!("confirmed no frame after frame {}", ours.progress.confirmed)
        } else if self.playing().next().is_none() {
            "did not start the match".to_owned()
        } else {
            limit += micros(CATCH_UP) + state_bytes as u64 * 1_000_000 / STATE_BYTES_PER_SECOND;
            let frames =
                self.source_frame(&standstill.reach).saturating_sub(standstill.source_frame);
            let lag = u64::from(settings.spectator_delay + settings.save_interval) + GRACE_TICKS;
            let verb = if self.peer_of(life).is_member() { "join" } else { "watch" };
            (frames > 2 * lag).then(|| format!("did not get to {verb} the match"))?
        };
        let seconds = waited / 1_000_000;
        (waited >= limit).then(|| ("no-progress", format!("{what}, in {seconds}s of good links")))
    }

    /// A member that all have gone without is interrupted, and after the timeout dropped. One whose
    /// goodbye has been read, by the host if there is one, is dropped at once.
    fn late_with_a_silent_peer(
        &self,
        life: usize,
        reach: &[Reach],
        silence_micros: u64,
    ) -> Option<(&'static str, String)> {
        let ours = &self.lives[life];
        let near = || self.playing().filter(|&it| reach[self.lives[it].peer] == Reach::Good);
        let is_silent = |&peer: &usize| reach[peer] == Reach::Silent && ours.counts(peer);
        let silent: Vec<usize> = (0..reach.len()).filter(is_silent).collect();
        // A peer that has yet to play, or that hears nothing, takes longer to be given up on.
        let has_played =
            |&peer: &usize| near().any(|it| self.lives[it].hearing[peer].has_heard_play);
        let members = (0..reach.len()).filter(|&peer| reach[peer] == Reach::Good).count();
        if reach.contains(&Reach::Deaf)
            || near().count() < members
            || !silent.iter().all(has_played)
        {
            return None;
        }
        let has_left = |&peer: &usize| {
            near().any(|it| self.decider(it, peer).is_none() && self.has_read_goodbye(it, peer))
        };
        // A silent host says nothing of its other players.
        let first = self.host.filter(|host| silent.contains(host)).or(silent.first().copied())?;
        let (name, seconds) = (self.name(first), silence_micros / 1_000_000);
        if silent.iter().all(has_left) {
            Some(("late-drop", format!("still counted {name}, over {seconds}s after its goodbye")))
        } else if silence_micros > micros(self.longest_timeout()) {
            Some(("late-drop", format!("still counted {name}, after over {seconds}s of silence")))
        } else {
            let is_owed = near().all(|it| silence_micros > micros(self.interruption(it)))
                && !ours.told[first].is_interrupted
                && !self.may_drop(life, first);
            is_owed.then(|| ("wrong-event", format!("had not raised `Interrupted` of {name}")))
        }
    }
}
