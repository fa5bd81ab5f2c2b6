//! Which process has read whose datagrams, and who has gone a whole timeout without any.

use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_scenario::{Connect, Nat, Scenario, Situation};

use super::Referee;
use crate::sim::Stamp;

/// What one process has read from one peer.
#[derive(Clone, Default)]
pub(super) struct Hearing {
    pub(super) newest: Stamp,
    /// By the reader's clock: the last datagram that it must have taken as a sign of life.
    heard_at: Time,
    /// What `heard_at` was when a restarted process first spoke, which says nothing of the old one.
    predecessor_heard_at: Option<Time>,
    /// A silence as long as its timeout has ended. It explains drops until this frame is confirmed.
    lapse_explains_through: Option<u64>,
    /// It has heard the process that it heard last playing, by a datagram that was no handshake.
    pub(super) has_heard_play: bool,
    /// The number of that process's newest datagram that was no handshake, and that it could read.
    newest_data: u64,
}

/// When a peer's address last changed, by how many of these all peers had had.
#[derive(Clone, Copy, Default)]
pub(super) struct Move {
    lives: usize,
    datagrams: u64,
    /// It is behind a symmetric NAT, and so never sends from the address that others are given.
    is_constant: bool,
}

impl Move {
    pub(super) fn at_first(scenario: &Scenario, peer: usize) -> Self {
        let nat = scenario.line_of(peer).map(|line| scenario.lines[line].nat);
        let is_constant = (scenario.connect, nat) == (Connect::Direct, Some(Nat::Symmetric));
        Self { is_constant, ..Self::default() }
    }

    pub(super) fn is_after(self, datagram: u64) -> bool {
        self.is_constant || self.datagrams >= datagram
    }
}

impl Hearing {
    pub(super) fn has_heard(&self) -> bool {
        self.newest.number > 0
    }

    /// Whether it has read any that came after the first `datagrams` of all.
    pub(super) fn has_heard_since(&self, datagrams: u64) -> bool {
        self.newest.number > datagrams
    }

    pub(super) fn has_ever_lapsed(&self) -> bool {
        self.lapse_explains_through.is_some()
    }

    /// The last frame that the peer had an input for, as far as its own datagrams have said.
    pub(super) fn inputs_through(&self) -> u64 {
        self.newest.inputs_through
    }

    pub(super) fn has_heard_a_match(&self) -> bool {
        self.newest.is_playing
    }
}

impl Referee {
    /// Only a datagram newer than all before it counts, since a node may rightly ignore any other.
    #[inline]
    pub(super) fn hear(
        &mut self,
        life: usize,
        from: usize,
        (stamp, is_taken): (Stamp, bool),
        local_now: Time,
    ) {
        if stamp.number <= self.lives[life].hearing[from].newest.number {
            return;
        }
        let has_lapsed = self.is_timed_out(life, from);
        // Datagrams of a process that has lost its seat can still be on their way.
        let is_seated = self.latest_life(from) == Some(stamp.sender)
            || self.occupants(life, from).any(|it| it == stamp.sender);
        let is_a_successor = self.lives[stamp.sender].is_restart;
        let reader = &mut self.lives[life];
        let hearing = &mut reader.hearing[from];
        if std::mem::replace(&mut hearing.newest, stamp).sender != stamp.sender {
            (hearing.has_heard_play, hearing.newest_data) = (false, 0);
            let before = is_a_successor.then_some(hearing.heard_at);
            hearing.predecessor_heard_at = hearing.predecessor_heard_at.or(before);
        }
        // A hello may be a replay. Data can be read from the end of the reader's handshake on.
        if !stamp.is_handshake && is_seated && (is_taken || hearing.newest_data > 0) {
            hearing.newest_data = stamp.number;
            hearing.has_heard_play |= stamp.is_playing;
            if stamp.is_playing || reader.first_frame.is_none() {
                hearing.heard_at = local_now;
            }
        }
        if has_lapsed && reader.first_frame.is_some() {
            self.lives[life].hearing[from].lapse_explains_through = Some(self.reach_of_a_lapse());
        }
        let has_moved = self.has_moved_since(self.lives[life].peer, life);
        self.reach_if(has_moved && self.has_begun(life), Situation::AddressFollowed);
    }

    /// A member that has given up on another sends it nothing more and takes nothing from it. So
    /// until the drop, neither can press more than a window and a delay past the other's last input.
    #[cold]
    fn reach_of_a_lapse(&self) -> u64 {
        let stride =
            |it: usize| self.peer_of(it).session.max_prediction + self.lives[it].delay.frames + 1;
        let pressed =
            |it: usize| self.lives[it].inputs_through().max(self.lives[it].progress.newest);
        let stride = self.playing().map(stride).max().unwrap_or(0);
        self.playing().map(pressed).max().unwrap_or(0) + u64::from(stride)
    }

    /// A member that raises its input delay by `rise` presses that much further before a drop.
    pub(super) fn extend_lapses(&mut self, life: usize, rise: u32) {
        let confirmed = self.lives[life].progress.confirmed;
        let hearings = self.lives.iter_mut().flat_map(|it| &mut it.hearing);
        for through in hearings.filter_map(|it| it.lapse_explains_through.as_mut()) {
            *through += if *through >= confirmed { rise.into() } else { 0 };
        }
    }

    /// A joiner's silence counts from its join.
    pub(super) fn listen_afresh(&mut self, life: usize, to: usize) {
        let reader = &mut self.lives[life];
        let hearing = &mut reader.hearing[to];
        (hearing.heard_at, hearing.lapse_explains_through) = (reader.woke_at, None);
        hearing.predecessor_heard_at = None;
        reader.traffic[to].read_at = Some(reader.woke_at);
        reader.told[to].begin_anew();
    }

    /// As of its latest wake, since a process that does not run notices nothing.
    pub(super) fn silence(&self, life: usize, from: usize) -> Duration {
        let reader = &self.lives[life];
        reader.woke_at.since(reader.hearing[from].heard_at.max(reader.listens_since))
    }

    pub(super) fn is_timed_out(&self, life: usize, from: usize) -> bool {
        self.silence(life, from) >= self.peer_of(life).session.disconnect_timeout
    }

    /// Whether `life` has gone its timeout without a process of `from`'s that has since been replaced.
    pub(super) fn has_outlasted_a_predecessor(&self, life: usize, from: usize) -> bool {
        let (reader, timeout) = (&self.lives[life], self.peer_of(life).session.disconnect_timeout);
        let heard_at = reader.hearing[from].predecessor_heard_at;
        heard_at.is_some_and(|at| reader.woke_at.since(at.max(reader.listens_since)) >= timeout)
    }

    /// Whether `life` has gone its timeout without `from`, lately enough to explain a drop by a
    /// member that has confirmed this frame.
    pub(super) fn has_lost(&self, life: usize, from: usize, confirmed: u64) -> bool {
        let lapse = self.lives[life].hearing[from].lapse_explains_through;
        self.is_timed_out(life, from) || lapse.is_some_and(|frame| confirmed <= frame)
    }

    /// Whether it began with the match, or long enough ago to have lost anyone that it cannot hear.
    pub(super) fn has_played_for_a_timeout(&self, life: usize) -> bool {
        let member = &self.lives[life];
        let timeout = self.peer_of(life).session.disconnect_timeout;
        member.first_frame == Some(1) || member.woke_at.since(member.listens_since) >= timeout
    }

    /// Notes a bridge if `life` has `owner`'s input for `frame`, though no datagram from it can have.
    pub(super) fn look_for_bridge(&mut self, life: usize, owner: usize, frame: u64) {
        let reader = &self.lives[life];
        let is_direct =
            owner == reader.peer || frame <= reader.hearing[owner].newest.inputs_through;
        if !is_direct && self.host_of(life).is_none() {
            let is_gone = self.latest_life(owner).is_some_and(|it| !self.lives[it].is_running());
            self.reach_if(is_gone || !reader.counts(owner), Situation::Backfill);
            self.reach_if(true, Situation::Bridged);
        }
    }

    pub(crate) fn handle_rebind(&mut self, peer: usize) {
        let last = &mut self.last_moves[peer];
        (last.lives, last.datagrams) = (self.lives.len(), self.datagrams_sent);
    }

    /// Whether a spectator's source has moved out of its sight, and cannot call it either: it has
    /// moved too, or the source is a new process that has no link to it.
    pub(super) fn have_lost_addresses(&self, spectator: usize, source: usize) -> bool {
        let has_moved_unheard = |other: usize, life: usize, heard: u64| {
            let last = self.last_moves[self.lives[other].peer];
            last.lives > life && heard <= last.datagrams
        };
        let of_source = &self.lives[spectator].hearing[self.lives[source].peer];
        let of_spectator = &self.lives[source].hearing[self.lives[spectator].peer];
        // Only a link that carries data shows that the other end has answered at its address.
        has_moved_unheard(source, spectator, of_source.newest_data)
            && (of_spectator.newest_data == 0
                || self.has_moved_since(self.lives[spectator].peer, source))
    }

    pub(super) fn has_ever_moved(&self, peer: usize) -> bool {
        self.has_moved_since(peer, 0)
    }

    /// Whether `peer` has left the address that `life` was started with.
    pub(super) fn has_moved_since(&self, peer: usize, life: usize) -> bool {
        self.last_moves[peer].is_constant || self.last_moves[peer].lives > life
    }
}
