//! What every process has confirmed, and where two with the same inputs have different states.

use std::collections::{BTreeMap, BTreeSet};

use super::Referee;
use super::log::{Horizon, Log};

/// One confirmed frame.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Entry {
    /// A hash of every input and absence up to here. Two processes are in one match for as long as
    /// theirs are equal.
    pub(super) history: u64,
    /// Bit `n` is set if player `n` is absent.
    pub(super) absent: u64,
    /// A hash of the state, if it was saved.
    pub(super) state: Option<u64>,
}

/// One unbroken line of a process's states. Adopting a state starts a new book, and the old one
/// stays, since others may yet compare with what was in it.
pub(super) struct Book {
    pub(super) life: usize,
    /// Its process's players, as bits; `None` for a spectator.
    players: Option<u64>,
    pub(super) first_frame: u64,
    /// The book that its first state came from.
    pub(super) donor: Option<usize>,
    /// The peer that its first state came from, if that was too old to be remembered. The book then
    /// takes that peer's history, at the first frame that both have.
    pub(super) forgotten_donor: Option<usize>,
    pub(super) entries: Log<Entry>,
    /// The first frame at which it was corrupted or left its reference, or its donor had.
    pub(super) wrong_from: Option<u64>,
}

/// One book's difference from another.
#[derive(Clone, Copy)]
pub(super) struct Difference {
    pub(super) first_frame: u64,
    /// The first book's process has raised it.
    pub(super) is_raised: bool,
    pub(super) has_dump: bool,
}

#[derive(Default)]
pub(super) struct Agreement {
    pub(super) books: Vec<Book>,
    /// The books that may have an entry. Spectators' are apart, as they never compare with each other.
    of_members: Vec<usize>,
    of_spectators: Vec<usize>,
    pub(super) differences: BTreeMap<(usize, usize), Difference>,
    /// Pairs of books for which the first's process has raised a difference that they only inherit.
    /// A desync is raised once, so that stands for any that they come to have themselves.
    pub(super) raised_as_inherited: BTreeSet<(usize, usize)>,
}

impl Agreement {
    pub(super) fn open_book(
        &mut self,
        life: usize,
        players: Option<u64>,
        first_frame: u64,
    ) -> usize {
        let (index, entries) = (self.books.len(), Log::default());
        self.books.push(Book {
            life,
            players,
            first_frame,
            donor: None,
            forgotten_donor: None,
            entries,
            wrong_from: None,
        });
        if players.is_some() { &mut self.of_members } else { &mut self.of_spectators }.push(index);
        index
    }

    pub(super) fn entry(&self, book: usize, frame: u64) -> Option<Entry> {
        self.books[book].entries.get(frame).copied()
    }

    /// Whether two books go back to states that differed. A running checksum remembers that, even
    /// if the states have come together since.
    pub(super) fn inherits_a_difference(&self, ours: usize, theirs: usize) -> bool {
        let ancestry = |book: usize| {
            std::iter::successors(Some((book, u64::MAX)), |&(book, _)| {
                Some((self.books[book].donor?, self.books[book].first_frame))
            })
        };
        let mut pairs = ancestry(ours).flat_map(|a| ancestry(theirs).map(move |b| (a, b))).skip(1);
        pairs.any(|((a, a_through), (b, b_through))| {
            self.differences
                .get(&(a, b))
                .is_some_and(|it| it.first_frame <= a_through.min(b_through))
        })
    }

    /// Whether some book has had to let this frame go.
    pub(super) fn has_forgotten(&self, frame: u64) -> bool {
        self.books.iter().any(|book| book.entries.has_forgotten(frame))
    }

    pub(super) fn trim(&mut self, horizon: &Horizon) {
        for open in [&mut self.of_members, &mut self.of_spectators] {
            open.retain(|&book| self.books[book].entries.trim(horizon, 0));
        }
    }

    /// Gives the players whose processes have confirmed the same inputs up to `frame`, if any other
    /// member has.
    fn record(&mut self, book: usize, frame: u64, ours: Entry) -> Option<u64> {
        let Book { life, players, .. } = self.books[book];
        let spectators = if players.is_some() { &self.of_spectators[..] } else { &[] };
        let mut holders = None;
        for &other in self.of_members.iter().chain(spectators) {
            let their = &self.books[other];
            let Some(theirs) = their.entries.get(frame).filter(|_| their.life != life) else {
                continue;
            };
            if theirs.history != ours.history {
                continue;
            }
            holders = their.players.map(|players| players | holders.unwrap_or(0)).or(holders);
            if theirs.state.zip(ours.state).is_some_and(|(theirs, ours)| theirs != ours) {
                for pair in [(book, other), (other, book)] {
                    let fresh =
                        Difference { first_frame: frame, is_raised: false, has_dump: false };
                    self.differences.entry(pair).or_insert(fresh);
                }
            }
        }
        self.books[book].entries.set(frame, ours);
        holders
    }
}

impl Referee {
    pub(super) fn record(&mut self, life: usize, frame: u64, mut entry: Entry) -> Option<u64> {
        let book = self.lives[life].book;
        let donors = self.agreement.books[book].forgotten_donor.and_then(|donor| {
            self.books_of(donor).rev().find_map(|theirs| self.agreement.entry(theirs, frame))
        });
        if let Some(theirs) = donors.filter(|theirs| theirs.absent == entry.absent) {
            (entry.history, self.agreement.books[book].forgotten_donor) = (theirs.history, None);
        }
        self.agreement.record(book, frame, entry)
    }

    pub(super) fn entry_before(&self, life: usize, frame: u64) -> Entry {
        self.agreement.entry(self.lives[life].book, frame - 1).unwrap_or_default()
    }

    pub(super) fn books_of(&self, peer: usize) -> impl DoubleEndedIterator<Item = usize> {
        let books = &self.agreement.books;
        (0..books.len()).filter(move |&book| self.lives[books[book].life].peer == peer)
    }

    /// The pair of books, `life`'s and `other`'s, that inherit a difference.
    pub(super) fn heirs_to_a_difference(
        &self,
        life: usize,
        other: usize,
    ) -> Option<(usize, usize)> {
        let ours = self.lives[life].book;
        // The other may have adopted a state itself since it last spoke.
        let mut pairs = self.books_of(other).rev().take(2).map(|theirs| (ours, theirs));
        pairs.find(|&(ours, theirs)| self.agreement.inherits_a_difference(ours, theirs))
    }

    /// Whether its states are neither corrupted nor known to be wrong.
    pub(crate) fn is_sound(&self, life: usize) -> bool {
        self.agreement.books[self.lives[life].book].wrong_from.is_none()
    }

    pub(super) fn mark_wrong(&mut self, life: usize, frame: u64) {
        self.agreement.books[self.lives[life].book].wrong_from.get_or_insert(frame);
    }
}
