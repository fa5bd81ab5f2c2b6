//! Once faults end, everyone in a match advances again, to a common final frame.

use std::time::Duration;

use lagstorm_core::Checksum;
use lagstorm_scenario::OnDesync;

use super::Referee;
use super::agreement::Entry;
use crate::observer::expectations::AtDuration;

/// Added to twice the longest `disconnect_timeout`: the longer of these two.
const GRACE: Duration = Duration::from_secs(10);
const GRACE_TICKS: u32 = 100;

/// Time enough for every handshake to end, before a run ends with a peer that is in no match.
const HANDSHAKE_WAIT: Duration = Duration::from_secs(5);

/// What keeps a run from ending: the kind of violation that it would be, and its words.
type Holdup = (&'static str, String);

impl Referee {
    /// Takes each peer's figures. `frozen` says whose process is.
    pub(crate) fn end_statistics(&mut self, now_micros: u64, frozen: &[bool]) {
        self.at_duration = (frozen.iter().enumerate())
            .map(|(peer, &was_frozen)| AtDuration {
                report: self.figures(peer, now_micros),
                was_frozen,
            })
            .collect();
        self.matches_at_duration = (0..self.peers.len()).map(|peer| self.match_of(peer)).collect();
        for life in &mut self.lives {
            life.unsettled_through = life.unsettled_through.max(life.progress.newest);
        }
        let is_frozen = |life: &usize| frozen[self.lives[*life].peer];
        let (asleep, awake): (Vec<usize>, Vec<usize>) = self.playing().partition(is_frozen);
        for life in asleep.into_iter().filter(|_| !awake.is_empty()) {
            let peer = self.lives[life].peer;
            if awake.iter().all(|&other| self.has_dropped(other, peer)) {
                let cuts = self.lives[life].seats.iter().map(|seat| seat.cuts().count()).collect();
                self.lives[life].hung_with_cuts = Some(cuts);
            }
        }
    }

    fn match_of(&self, peer: usize) -> Vec<usize> {
        let Some(life) = self.latest_life(peer) else { return Vec::new() };
        self.running()
            .filter(|&it| self.are_together(life, it))
            .map(|it| self.lives[it].peer)
            .collect()
    }

    pub(super) fn note_late_frame(
        &mut self,
        life: usize,
        frame: u64,
        checksum: Option<Checksum>,
        entry: Entry,
    ) {
        if let Some(checksum) = checksum.filter(|_| !self.at_duration.is_empty()) {
            self.lives[life].late_frames.insert(frame, (checksum, entry));
        }
    }

    /// Gives `true` when the run is over, well or badly. `busy` is a node that asks to be waited for.
    pub(crate) fn try_to_settle(&mut self, overtime: Duration, busy: Option<usize>) -> bool {
        let (playing, outside): (Vec<usize>, Vec<usize>) =
            self.running().partition(|&life| self.anchor(life).is_some());
        let holdup = (playing.iter().find_map(|&life| Some((life, self.holdup(life)?))))
            .or_else(|| outside.iter().find_map(|&life| Some((life, self.shut_out(life)?))))
            .or_else(|| playing.iter().find_map(|&life| Some((life, self.owed(life)?))))
            .or_else(|| busy.map(|life| (life, ("stuck", "was still busy".to_owned()))));
        let Some((life, (kind, what))) = holdup else {
            let last = |&life: &usize| {
                let frame = self.final_frame(life);
                (self.lives[life].peer, (frame, self.lives[life].late_frames[&frame].0))
            };
            self.finals = playing.iter().map(last).collect();
            return outside.is_empty() || overtime >= HANDSHAKE_WAIT;
        };
        let limit = self.settling_limit();
        if overtime >= limit {
            self.finals.clear();
            self.violate(life, kind, format_args!("{what}, {limit:?} after every fault had ended"));
        }
        overtime >= limit
    }

    /// Whole seconds are added for the frames that a spectator lags, that pass between two saves,
    /// or that a member with a wider window may have run ahead; and for a long queue to empty.
    fn settling_limit(&self) -> Duration {
        let lag = self.peers.iter().map(|peer| {
            // A spectator finds a desync its delay late, and reaches the state that mends it as late.
            // And a desync shows at one save, is mended with the next, and is seen to be at a third.
            let (delays, saves) =
                if peer.session.on_desync == OnDesync::Resync { (2, 3) } else { (1, 1) };
            saves * (peer.session.save_interval - 1)
                + if peer.is_member() { 0 } else { delays * peer.session.spectator_delay }
        });
        let members = self.peers.iter().filter(|peer| peer.is_member());
        let windows = members.map(|peer| peer.session.max_prediction);
        let [narrowest, widest] = [windows.clone().min(), windows.max()].map(|it| it.unwrap_or(0));
        let lag_frames = lag.max().unwrap_or(0) + widest - narrowest;
        let lag_ticks = lag_frames * self.ticks_per_frame(narrowest);
        let lag = Duration::from_secs((lag_ticks / self.tick_rate).into());
        self.longest_timeout() * 2
            + GRACE.max(Duration::from_secs((GRACE_TICKS / self.tick_rate).into()))
            + lag
            + Duration::from_secs(self.record.stragglers.as_secs())
    }

    /// Even on perfect links an input can take a tick for each hop, which lockstep waits out.
    fn ticks_per_frame(&self, window: u32) -> u32 {
        let hops: u32 = if self.host.is_some() { 2 } else { 1 };
        (hops + 1).div_ceil(window + 1)
    }

    /// The first saved frame that nobody in the match had simulated at `duration`, nor has joined or
    /// adopted a state since.
    fn final_frame(&self, life: usize) -> u64 {
        let fellows = self.running().filter(|&other| self.are_together(life, other));
        let unsettled = fellows.map(|other| self.lives[other].unsettled_through).max();
        let interval = self.peer_of(life).session.save_interval;
        (unsettled.unwrap_or(0) + 1).next_multiple_of(interval.into())
    }

    fn holdup(&self, life: usize) -> Option<Holdup> {
        let (ours, wanted) = (&self.lives[life], self.final_frame(life));
        let Some((_, entry)) = ours.late_frames.get(&wanted) else {
            let confirmed = ours.progress.confirmed;
            return Some(("stuck", format!("had confirmed frame {confirmed} of {wanted}")));
        };
        let is_fellow = |&peer: &usize| match self.peer_of(life).is_member() {
            true => peer != ours.peer && ours.counts(peer),
            false => ours.source == Some(peer),
        };
        (0..self.peers.len()).filter(is_fellow).find_map(|peer| {
            let name = self.name(peer);
            let Some(other) = self.latest_life(peer).filter(|&it| self.are_together(life, it))
            else {
                return Some(("stuck", format!("still counted {name} in its match")));
            };
            match self.lives[other].late_frames.get(&wanted) {
                _ if self.final_frame(other) != wanted => {
                    Some(("stuck", format!("and {name} still differed on who is in their match")))
                }
                Some((_, theirs)) if theirs.history != entry.history => {
                    Some(("split-brain", format!("was in a match with {name}, with other inputs")))
                }
                Some((_, theirs)) => {
                    self.unhandled_desync(life, other, theirs.state != entry.state)
                }
                None => None,
            }
        })
    }

    fn owed(&self, life: usize) -> Option<Holdup> {
        let message = self.awaited_message(life).map(|what| ("lost-message", what));
        let split = || Some(("wrong-event", self.unreported_split(life)?));
        message.or_else(split).or_else(|| Some(("late-drop", self.awaited_expulsion(life)?)))
    }

    /// With a host, players compare only with it.
    fn unhandled_desync(&self, life: usize, other: usize, still_differs: bool) -> Option<Holdup> {
        let (ours, theirs) = (&self.lives[life], &self.lives[other]);
        let compares = !self.peer_of(life).is_member()
            || self.host_of(life).is_none_or(|host| host == ours.peer || host == theirs.peer);
        let (frame, name) =
            (self.first_difference(life, other).filter(|_| compares)?, self.name(theirs.peer));
        if !self.has_raised(life, theirs.peer) {
            let what = format!("had raised no desync with {name}, whose frame {frame} differs");
            return Some(("missed-desync", what));
        }
        // No state can heal a game that is not deterministic.
        let can_heal = self.peer_of(life).session.on_desync == OnDesync::Resync
            && self.left_reference_at.is_empty()
            && !(ours.has_vetoed || theirs.has_vetoed);
        (can_heal && still_differs)
            .then(|| ("missed-resync", format!("still differed from {name}, since frame {frame}")))
    }

    /// For a process that is in no match: whether there is one that it could be in.
    fn shut_out(&self, life: usize) -> Option<Holdup> {
        let is_open_to = |other: usize| {
            let peer = self.lives[other].peer;
            let ours = &self.lives[life];
            let is_refused = !ours.refusals.is_empty()
                || ours.has_refused_to_start()
                || self.is_shut_out(ours.peer);
            !is_refused && self.can_find(life, peer)
        };
        let is_a_door = |&other: &usize| {
            let peers = [life, other].map(|it| self.lives[it].peer);
            self.lives[other].first_frame.is_some()
                && self.host_of(other).is_none_or(|host| peers.contains(&host))
        };
        if let Some(member) = self.running().filter(is_a_door).find(|&it| is_open_to(it)) {
            let name = &self.peer_of(member).name;
            return Some(("stuck", format!("was not in a match, though {name} was")));
        }
        let mut founders = (0..self.peers.len()).filter(|&peer| self.peers[peer].is_founder());
        (founders.all(|peer| self.is_waiting_to_found(peer)) && self.peer_of(life).is_founder())
            .then(|| ("stuck", "had not started the match".to_owned()))
    }

    /// Whether a founder's process runs, is in no match nor kept out of one, and is where all the
    /// others look for it.
    pub(super) fn is_waiting_to_found(&self, peer: usize) -> bool {
        self.latest_life(peer).is_some_and(|it| {
            let founder = &self.lives[it];
            founder.is_running()
                && founder.first_frame.is_none()
                && founder.refusals.is_empty()
                && !(self.is_shut_out(peer) && self.playing().next().is_some())
                && self.running().all(|other| self.can_find(other, peer))
        })
    }

    fn can_find(&self, life: usize, peer: usize) -> bool {
        !self.has_moved_since(peer, life) && !self.rooms.keeps_apart(self.lives[life].peer, peer)
    }
}
