//! Who is in whose match, and whether each drop had a cause.

use lagstorm_core::Time;
use lagstorm_scenario::Situation;

use super::Referee;

/// What one peer has had to do with another.
#[derive(Clone, Default)]
struct Relation {
    /// The last frame that has the other's inputs, once it is dropped.
    cut: Option<u64>,
    refusal: Option<String>,
    /// The newest intact datagram read from the other, and when by the reader's clock.
    newest_number: u64,
    heard_at: Time,
}

pub(crate) struct Membership {
    relations: Vec<Vec<Relation>>,
    /// Bit `n` is set if the peer has dropped peer `n`.
    dropped: Vec<u64>,
}

impl Membership {
    pub(super) fn new(peers: usize) -> Self {
        Self { relations: vec![vec![Relation::default(); peers]; peers], dropped: vec![0; peers] }
    }

    /// Only a datagram newer than all before it counts, since a node may rightly ignore any other.
    pub(crate) fn hear(&mut self, peer: usize, from: usize, number: u64, local_now: Time) {
        let relation = &mut self.relations[peer][from];
        if number > relation.newest_number {
            (relation.newest_number, relation.heard_at) = (number, local_now);
        }
    }

    pub(crate) fn refuse(&mut self, peer: usize, other: usize, reason: &str) {
        self.relations[peer][other].refusal = Some(reason.to_owned());
    }

    /// Each other peer that `peer` refused, and why.
    pub(super) fn refusals(&self, peer: usize) -> impl Iterator<Item = (usize, &str)> {
        let relations = self.relations[peer].iter().enumerate();
        relations.filter_map(|(other, relation)| Some((other, relation.refusal.as_deref()?)))
    }

    pub(super) fn has_dropped(&self, peer: usize, other: usize) -> bool {
        self.dropped[peer] >> other & 1 == 1
    }

    pub(super) fn are_together(&self, a: usize, b: usize) -> bool {
        !self.has_dropped(a, b) && !self.has_dropped(b, a)
    }

    /// The peers that `peer` still counts in its match, itself included.
    pub(super) fn match_of(&self, peer: usize) -> impl Iterator<Item = usize> {
        (0..self.dropped.len()).filter(move |&other| !self.has_dropped(peer, other))
    }

    pub(super) fn is_absent(&self, peer: usize, other: usize, frame: u64) -> bool {
        self.relations[peer][other].cut.is_some_and(|last_frame| frame > last_frame)
    }

    /// Bit `n` is set if peer `n` is absent from `peer`'s `frame`.
    pub(super) fn absent_at(&self, peer: usize, frame: u64) -> u64 {
        if self.dropped[peer] == 0 {
            return 0;
        }
        let absent = (0..self.dropped.len()).filter(|&other| self.is_absent(peer, other, frame));
        absent.map(|other| 1 << other).sum()
    }

    /// Whether two peers end some third peer's inputs differently.
    pub(super) fn differ_on_a_third(&self, a: usize, b: usize) -> bool {
        let cuts = self.relations[a].iter().zip(&self.relations[b]).enumerate();
        self.dropped[a] | self.dropped[b] != 0
            && cuts.into_iter().any(|(third, (x, y))| third != a && third != b && x.cut != y.cut)
    }
}

impl Referee {
    pub(crate) fn handle_drop(
        &mut self,
        peer: usize,
        other: usize,
        last_frame: u64,
        local_now: Time,
    ) {
        self.reached.insert(Situation::Drop);
        let (name, membership) = (self.name(other).to_owned(), &self.membership);
        let (relation, progress) = (&membership.relations[peer][other], &self.progress[peer]);
        let silence =
            local_now.since(relation.heard_at.max(progress.started_at.unwrap_or(local_now)));
        let timeout = self.peers[peer].session.disconnect_timeout;
        let has_cause = silence >= timeout
            || membership.has_dropped(other, peer)
            || membership.differ_on_a_third(peer, other);
        let confirmed = progress.confirmed;

        if relation.cut.is_some() {
            return self.violate(peer, "confirmed-changed", format_args!("dropped {name} twice"));
        }
        if !has_cause {
            let what =
                format_args!("dropped {name} after {silence:.1?} of silence, not {timeout:?}");
            self.violate(peer, "causeless-drop", what);
        }
        if last_frame < confirmed {
            let what =
                format_args!("cut {name} at frame {last_frame} after confirming {confirmed}");
            self.violate(peer, "confirmed-changed", what);
        }
        self.membership.relations[peer][other].cut = Some(last_frame);
        self.membership.dropped[peer] |= 1 << other;
        self.agreement.part(peer, other, self.progress[other].confirmed);
    }
}
