//! A desync is raised if, and only if, two peers that compare confirm different states.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_rollback::Dump;
use lagstorm_scenario::Situation;

use super::Referee;
use super::agreement::{Agreement, Difference};
use crate::report::DesyncReport;

/// The pace of a spectator that is catching up.
const MAX_FRAMES_IN_A_TICK: u64 = 8;

/// The dumps of the first two processes that reported one frame, each with its writer's book.
pub(super) struct Evidence {
    ends: BTreeSet<usize>,
    dumps: Vec<(usize, Dump)>,
}

/// Whether it has the inputs of every frame between the last agreed state and its own.
fn leads_from_its_agreed_state(dump: &Dump) -> bool {
    dump.last_agreed.as_ref().is_none_or(|agreed| {
        let mut inputs = dump.inputs.iter().map(|it| it.frame.get());
        (agreed.frame.get() + 1..=dump.frame.get()).all(|frame| inputs.next() == Some(frame))
    })
}

impl Referee {
    /// Where any of `life`'s books differs from any of `other`'s.
    fn differences(
        &self,
        life: usize,
        other: usize,
    ) -> impl Iterator<Item = ((usize, usize), Difference)> {
        let owner = |book: usize| self.agreement.books[book].life;
        (self.agreement.differences.iter().map(|(&pair, &difference)| (pair, difference))).filter(
            move |&((ours, theirs), _)| {
                owner(ours) == life && self.lives[owner(theirs)].peer == other
            },
        )
    }

    pub(super) fn has_raised(&self, life: usize, other: usize) -> bool {
        self.differences(life, other).any(|(pair, difference)| {
            difference.is_raised || self.agreement.raised_as_inherited.contains(&pair)
        })
    }

    /// The first frame at which two processes' present lines of states differ.
    pub(super) fn first_difference(&self, life: usize, other: usize) -> Option<u64> {
        let pair = (self.lives[life].book, self.lives[other].book);
        self.agreement.differences.get(&pair).map(|difference| difference.first_frame)
    }

    /// Whether `other` differed until it adopted a state, and `life` may be comparing a checksum from
    /// before that: it has read none since, or has only now got to the frame that it was for.
    fn was_just_healed(&self, life: usize, other: usize) -> bool {
        let (ours, theirs) = (&self.lives[life], &self.lives[other]);
        theirs.former_book.is_some_and(|former| {
            self.agreement.differences.contains_key(&(ours.book, former.book))
                && (!ours.hearing[theirs.peer].has_heard_since(former.datagrams_sent)
                    || ours.progress.confirmed < former.confirmed + MAX_FRAMES_IN_A_TICK)
        })
    }

    pub(crate) fn handle_desync(&mut self, life: usize, other: usize) {
        self.reach_if(true, Situation::Desync);
        // A spectator that comes back to a source finds their difference again, and so does the
        // source, even if the spectator has just been restarted or healed.
        let is_watched_anew = |&it: &usize| {
            [life, it].iter().any(|&end| !self.peer_of(end).is_member())
                && (self.first_difference(life, it).is_some() || self.was_just_healed(life, it))
        };
        let unraised = self.differences(life, other).filter(|(_, it)| !it.is_raised);
        if let Some((pair, _)) = unraised.max_by_key(|(pair, _)| *pair) {
            self.agreement.differences.entry(pair).and_modify(|it| it.is_raised = true);
        } else if let Some(pair) = self.heirs_to_a_difference(life, other) {
            self.agreement.raised_as_inherited.insert(pair);
        } else if !self.lives_of[other].iter().rev().take(2).any(is_watched_anew) {
            let other = self.name(other);
            let what = format!("raised a desync with {other}, though their confirmed states agree");
            self.violate(life, "false-desync", what);
        }
    }

    pub(crate) fn handle_dump(&mut self, life: usize, other: usize, dump: Dump) {
        let claimed = dump.frame.get();
        if !leads_from_its_agreed_state(&dump) {
            let what = format!("left inputs out of its dump of frame {claimed}");
            self.violate(life, "wrong-dump", what);
        }
        let nearest = self.differences(life, other).min_by_key(|(_, it)| {
            (it.first_frame > claimed, it.first_frame.abs_diff(claimed), !it.is_raised)
        });
        let Some(((ours, theirs), Difference { first_frame: frame, .. })) = nearest else { return };
        // One that came with an adopted state is older than the adopter can tell.
        let starts = [ours, theirs].map(|book| self.agreement.books[book].first_frame);
        let is_inherited = starts.contains(&frame);
        let only_inherits = |(ours, theirs): (usize, usize)| {
            let Agreement { books, differences, .. } = &self.agreement;
            books[ours].first_frame.max(books[theirs].first_frame) <= claimed
                && differences.get(&(ours, theirs)).is_none_or(|it| claimed < it.first_frame)
                && self.agreement.inherits_a_difference(ours, theirs)
        };
        let mut pairs = self.heirs_to_a_difference(life, other).into_iter().chain([(ours, theirs)]);
        if claimed < frame && pairs.any(only_inherits) {
            // It is of running checksums that differed before the states did.
            return;
        }
        if claimed < frame || (claimed > frame && dump.frame_is_exact && !is_inherited) {
            let other = self.name(other);
            let what = format!("named frame {claimed}, but first differs from {other} at {frame}");
            self.violate(life, "wrong-dump", what);
        }
        self.attribute_raise(life, other, (ours, theirs));
        let ends = BTreeSet::from([ours, theirs]);
        let fresh = || Evidence { ends: ends.clone(), dumps: Vec::new() };
        let evidence = self.evidence.entry(frame).or_insert_with(fresh);
        let lacks_diff = evidence.dumps.iter().all(|(_, kept)| kept.diff.is_empty());
        if evidence.ends != ends && lacks_diff && !dump.diff.is_empty() {
            *evidence = fresh();
        }
        if evidence.ends == ends && evidence.dumps.iter().all(|(writer, _)| *writer != ours) {
            evidence.dumps.push((ours, dump));
        }
    }

    /// Between resyncs two peers can differ in several ways at once. Only the dump shows which of
    /// them was meant.
    fn attribute_raise(&mut self, life: usize, other: usize, meant: (usize, usize)) {
        let awaiting = self.differences(life, other).filter(|(_, it)| it.is_raised && !it.has_dump);
        let Some((guessed, _)) = awaiting.max_by_key(|(pair, _)| (*pair == meant, *pair)) else {
            return;
        };
        let differences = &mut self.agreement.differences;
        differences.entry(guessed).and_modify(|it| it.is_raised = false);
        differences.entry(meant).and_modify(|it| (it.is_raised, it.has_dump) = (true, true));
    }

    /// The raised desyncs by frame, each with its dumps.
    pub(super) fn take_desyncs(&mut self) -> Vec<(DesyncReport, Vec<Dump>)> {
        let mut involved: BTreeMap<u64, BTreeSet<usize>> = BTreeMap::new();
        for (&pair, difference) in self.agreement.differences.iter().filter(|(_, it)| it.is_raised)
        {
            involved.entry(difference.first_frame).or_default().extend(<[usize; 2]>::from(pair));
        }
        let mut evidence = std::mem::take(&mut self.evidence);
        let desync = |(frame, involved): (u64, BTreeSet<usize>)| {
            let books = &self.agreement.books;
            let is_wrong = |book: usize| books[book].wrong_from.is_some_and(|it| it <= frame);
            let peer = |book: usize| self.lives[books[book].life].peer;
            let mut dumps = evidence.remove(&frame).map_or(Vec::new(), |evidence| evidence.dumps);
            dumps.sort_by_key(|&(by, ref dump)| (dump.diff.is_empty(), !is_wrong(by), peer(by)));
            let fields = dumps.first().into_iter().flat_map(|(_, dump)| dump.fields());
            let wrong: BTreeSet<usize> =
                involved.into_iter().filter(|&book| is_wrong(book)).map(peer).collect();
            let report = DesyncReport {
                frame,
                peers: wrong.into_iter().map(|peer| self.name(peer).to_owned()).collect(),
                fields: fields.map(str::to_owned).collect(),
                dump: None,
            };
            (report, dumps.into_iter().map(|(_, dump)| dump).collect())
        };
        involved.into_iter().map(desync).collect()
    }
}
