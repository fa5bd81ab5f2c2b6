//! Who is in whose match, and from which frame, by what each process reports.

use lagstorm_scenario::Situation;

use super::Referee;

/// A reported join or drop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Change {
    /// The first frame that it holds for.
    pub(super) from: u64,
    pub(super) is_present: bool,
}

/// One peer's place in another's match.
#[derive(Clone)]
pub(super) struct Seat {
    pub(super) changes: Vec<Change>,
    /// How many of the changes the confirmed frames have reached.
    applied: usize,
    /// In the newest confirmed frame.
    pub(super) is_present: bool,
}

impl Seat {
    pub(super) fn new(is_present: bool) -> Self {
        Self { changes: Vec::new(), applied: 0, is_present }
    }

    pub(super) fn is_counted(&self) -> bool {
        self.changes[self.applied..].last().map_or(self.is_present, |change| change.is_present)
    }

    /// Whether the peer is in the newest confirmed frame, and no change to that is pending.
    pub(super) fn is_settled(&self) -> bool {
        self.is_present && self.applied == self.changes.len()
    }

    /// Applies the changes that are due at `frame`, and gives the last of them.
    pub(super) fn advance_to(&mut self, frame: u64) -> Option<Change> {
        let pending = &self.changes[self.applied..];
        let due = pending.iter().rposition(|change| change.from <= frame)?;
        let change = pending[due];
        (self.applied, self.is_present) = (self.applied + due + 1, change.is_present);
        Some(change)
    }

    /// The last frames of the drops.
    pub(super) fn cuts(&self) -> impl Iterator<Item = u64> {
        self.changes.iter().filter(|change| !change.is_present).map(|change| change.from - 1)
    }
}

impl Referee {
    /// A process that plays without having followed or joined has started with the match.
    pub(crate) fn begin_if_founding(&mut self, life: usize) {
        if self.lives[life].first_frame.is_none()
            && self.lives[life].source.is_none()
            && self.peer_of(life).is_member()
        {
            self.begin(life, 1);
        }
    }

    fn begin(&mut self, life: usize, first_frame: u64) {
        self.reach_if(true, Situation::Started);
        let life = &mut self.lives[life];
        (life.first_frame, life.listens_since) = (Some(first_frame), life.woke_at);
        life.unsettled_through = life.unsettled_through.max(first_frame - 1);
    }

    /// Whether it is a member of a match, or a spectator that has seen some of one.
    pub(super) fn has_begun(&self, life: usize) -> bool {
        self.lives[life].first_frame.is_some()
            || !self.peer_of(life).is_member() && self.lives[life].progress.newest > 0
    }

    pub(crate) fn handle_refusal(&mut self, life: usize, other: usize, reason: &str) {
        self.lives[life].refusals.insert(other, reason.to_owned());
    }

    pub(crate) fn handle_following(&mut self, life: usize, source: usize) {
        let has_moved = self.lives[life].source.replace(source).is_some_and(|old| old != source);
        let is_spectator = !self.peer_of(life).is_member();
        self.reach_if(has_moved && is_spectator, Situation::SpectatorRehomed);
    }

    /// A spectator only passes on what its source decided, so its word is checked against its frames.
    pub(crate) fn handle_drop(
        &mut self,
        life: usize,
        other: usize,
        last_frame: u64,
        now_micros: u64,
    ) {
        if !self.peer_of(life).is_member() {
            self.lives[life].told[other].left_after = Some(last_frame);
            return;
        }
        self.begin_if_founding(life);
        let (name, reporter) = (self.name(other).to_owned(), &self.lives[life]);
        let (confirmed, has_players) = (reporter.progress.confirmed, self.peers[other].players > 0);
        if !reporter.counts(other) && !reporter.follows_at(confirmed + 1) {
            let what = format_args!("dropped {name}, which was not in its match");
            return self.violate(life, "confirmed-changed", what);
        }
        self.check_drop_cause(life, other, last_frame);
        self.check_cut(life, other, last_frame);
        self.note_drop_of_a_player(life, other, now_micros);
        self.pace.is_upset = true;
        if last_frame < confirmed && has_players {
            let what =
                format_args!("cut {name} at frame {last_frame} after confirming {confirmed}");
            self.violate(life, "confirmed-changed", what);
        }
        self.reach_if(true, Situation::Drop);
        self.reach_if(self.host == Some(other), Situation::HostLost);
        let change = Change { from: last_frame.saturating_add(1), is_present: false };
        self.lives[life].seats[other].changes.push(change);
        if self
            .latest_life(other)
            .is_some_and(|it| self.lives[it].is_running() && self.has_begun(it))
        {
            self.record.observer.note_parting(self.lives[life].peer, other, now_micros);
        }
        let is_mutual = |theirs: usize| {
            self.lives[theirs].is_running() && self.has_dropped(theirs, self.lives[life].peer)
        };
        self.reach_if(self.latest_life(other).is_some_and(is_mutual), Situation::Split);
    }

    pub(crate) fn handle_join(&mut self, life: usize, other: usize, first_frame: u64) {
        if !self.peer_of(life).is_member() {
            return;
        }
        let is_own = other == self.lives[life].peer;
        if !is_own {
            self.begin_if_founding(life);
        }
        let (name, reporter) = (self.name(other).to_owned(), &self.lives[life]);
        let (confirmed, is_restart) = (reporter.progress.confirmed, reporter.is_restart);
        let is_in_already = match is_own {
            true => reporter.first_frame.is_some(),
            false => reporter.counts(other) && !reporter.follows_at(confirmed + 1),
        };
        // A joiner may have been let into another match meanwhile, and will then send no inputs to
        // this one. But a process that has played here can never come back: two matches would merge.
        let has_played_here = |first: u64| {
            let join = Change { from: first, is_present: true };
            first == 1 || reporter.seats[other].changes.contains(&join)
        };
        let could_join = |&it: &usize| !self.lives[it].first_frame.is_some_and(has_played_here);
        if is_in_already || !self.lives_of[other].iter().any(could_join) {
            let what = format_args!("let {name} join at frame {first_frame}, with no new process");
            return self.violate(life, "causeless-join", what);
        }
        if reporter.told[other].is_closed {
            self.violate(
                life,
                "causeless-join",
                format_args!("let {name} join, though its seat was closed"),
            );
        }
        if first_frame <= confirmed && self.peers[other].players > 0 {
            let what =
                format_args!("let {name} join at frame {first_frame} after confirming {confirmed}");
            self.violate(life, "confirmed-changed", what);
        }
        self.lives[life].seats[other].changes.push(Change { from: first_frame, is_present: true });
        self.listen_afresh(life, other);
        self.pace.is_upset = true;
        if is_own {
            self.begin(life, first_frame.max(1));
            self.reach_if(true, if is_restart { Situation::Rejoined } else { Situation::Joined });
            let is_lossy = is_restart && self.lives[life].has_met_loss;
            self.reach_if(is_lossy, Situation::RejoinDuringLoss);
        }
    }

    /// Whether `life` is in a match that `peer` is out of.
    pub(super) fn has_dropped(&self, life: usize, peer: usize) -> bool {
        self.lives[life].first_frame.is_some() && !self.lives[life].counts(peer)
    }

    /// The process whose match `life` is in or watches: itself, or a spectator's source.
    pub(super) fn anchor(&self, life: usize) -> Option<usize> {
        let member = match self.peer_of(life).is_member() {
            true => life,
            false => {
                let source = self.latest_life(self.lives[life].source?)?;
                (!self.have_lost_addresses(life, source)).then_some(source)?
            }
        };
        let is_in_a_match = self.lives[member].is_running() && self.has_begun(member);
        (is_in_a_match && self.lives[life].is_running() && self.has_begun(life)).then_some(member)
    }

    pub(super) fn are_together(&self, a: usize, b: usize) -> bool {
        self.anchor(a).zip(self.anchor(b)).is_some_and(|(a, b)| {
            let (a, b) = (&self.lives[a], &self.lives[b]);
            a.counts(b.peer) && b.counts(a.peer)
        })
    }
}
