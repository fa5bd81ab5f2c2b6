//! What a process takes from another, a state or frames, must be what that one had confirmed.

use lagstorm_scenario::{OnDesync, Situation};

use super::Referee;
use super::agreement::Entry;
use super::life::{FormerBook, Life};
use super::membership::Seat;

/// A spectator is sent a state only when 512 frames or 30 s behind. It may have made up half of that
/// by the time the state comes, and two ticks of eight frames more, which matter in a slow game.
const NEAR_FRAMES: u64 = 256;
const NEAR_SECONDS: u64 = 15;
const CAUGHT_UP_FRAMES: u64 = 16;

/// A process takes `donor`'s state at `frame`.
#[derive(Clone, Copy)]
pub(crate) struct Adoption {
    pub(crate) life: usize,
    pub(crate) donor: usize,
    pub(crate) frame: u64,
    /// It keeps its confirmed frames and plays them again. Otherwise it goes on from `frame`.
    pub(crate) is_resync: bool,
}

impl Referee {
    /// `state` is the state's hash. Gives whether it is known to be the donor's.
    pub(super) fn handle_adoption(&mut self, adoption: Adoption, state: u64) -> bool {
        let Adoption { life, donor, frame, is_resync } = adoption;
        if let Some(what) = self.misplaced(adoption) {
            self.violate(life, "causeless-adoption", what);
        }
        let old_book = self.lives[life].book;
        let own = self.agreement.entry(old_book, frame).filter(|_| is_resync);
        let books = || self.books_of(donor).map(|index| (index, &self.agreement.books[index]));
        let donated = books().rev().find_map(|(index, book)| {
            let entry = *book.entries.get(frame)?;
            let is_same_match = own.is_none_or(|own| own.history == entry.history);
            (entry.state == Some(state) && is_same_match).then_some((entry, index))
        });
        let is_forgotten =
            donated.is_none() && books().any(|(_, book)| book.entries.has_forgotten(frame));
        if donated.is_none() && !is_forgotten {
            let donor = self.name(donor).to_owned();
            let what =
                format_args!("adopted a state that {donor} had not confirmed at frame {frame}");
            self.violate(life, "wrong-adoption", what);
        }

        let entry = donated.map(|(entry, _)| entry).or(own).unwrap_or_default();
        let donor_book = donated.map(|(_, book)| book);
        let wrong_from = donor_book.and_then(|book| self.agreement.books[book].wrong_from);
        let book = self.agreement.open_book(life, self.player_bits(self.lives[life].peer), frame);
        self.agreement.books[book].wrong_from = wrong_from.filter(|&first| first <= frame);
        self.agreement.books[book].donor = donor_book;
        self.agreement.books[book].forgotten_donor =
            (is_forgotten && own.is_none()).then_some(donor);
        let adopter = &mut self.lives[life];
        let (confirmed, datagrams_sent) = (adopter.progress.confirmed, self.datagrams_sent);
        adopter.former_book = Some(FormerBook { book: old_book, confirmed, datagrams_sent });
        adopter.book = book;
        adopter.progress.adopt(frame, is_resync);
        if is_resync {
            adopter.unsettled_through = adopter.unsettled_through.max(adopter.progress.confirmed);
            adopter.resyncs.push((donor, frame));
            self.reach_if(true, Situation::Resynced);
        } else {
            adopter.source = (donor != adopter.peer).then(|| adopter.source.unwrap_or(donor));
            adopter.adopted_at = adopter.woke_at;
            // A spectator may have moved to a younger match.
            adopter.unsettled_through = frame.max(adopter.frame_offset());
            adopter.late_frames.clear();
            let is_transfer = donor != adopter.peer;
            // Frame 0 has no inputs to show who is absent.
            if frame == 0 {
                adopter.seats = self.peers.iter().map(|it| Seat::new(it.is_founder())).collect();
            } else {
                self.follow_seats(life, frame, entry);
            }
            self.reach_if(is_transfer, Situation::StateTransfer);
        }
        self.record(life, frame, Entry { state: Some(state), ..entry });
        for frame in frame + 1..=self.lives[life].progress.confirmed {
            let kept = self.agreement.entry(old_book, frame).unwrap_or_default();
            self.record(life, frame, Entry { state: None, ..kept });
        }
        donated.is_some()
    }

    /// The frame that `life` simulated last, if it confirmed that before a resync and has not saved
    /// it since.
    pub(super) fn frame_to_revise(&self, life: usize) -> Option<(u64, Entry)> {
        let Life { progress, resyncs, book, .. } = &self.lives[life];
        if resyncs.is_empty() || progress.position > progress.confirmed {
            return None;
        }
        let entry = self.agreement.entry(*book, progress.position)?;
        entry.state.is_none().then_some((progress.position, entry))
    }

    /// Why this process had no business adopting a state, if it had none.
    fn misplaced(&self, Adoption { life, donor, frame, is_resync }: Adoption) -> Option<String> {
        let (adopter, name) = (&self.lives[life], self.name(donor));
        let confirmed = adopter.progress.confirmed;
        let differs = |&(ours, _): &(usize, usize)| ours == adopter.book;
        let why = if donor == adopter.peer {
            (frame > 0 || !adopter.has_lost_match).then_some("though it had not lost a match")?
        } else if !is_resync {
            if adopter.first_frame.is_some_and(|first| confirmed.max(frame) >= first) {
                "in place of frames that it played itself"
            } else {
                self.could_be_fed(life, donor)
                    .then_some("in place of frames that it could have had")?
            }
        } else if self.peer_of(life).session.on_desync != OnDesync::Resync {
            "though desyncs are only to be reported"
        } else if frame > confirmed {
            "before confirming that frame"
        } else if !self.agreement.differences.keys().any(differs)
            && self.heirs_to_a_difference(life, donor).is_none()
        {
            "though its own differed from nobody's"
        } else if self.wins_a_plain_vote(life) {
            "though its own had the most votes, or the first of a tie"
        } else {
            let is_hosted = adopter.first_frame.is_some() && self.host_of(life).is_some();
            (is_hosted && self.host != Some(donor)).then_some("though the host's wins")?
        };
        Some(format!("adopted {name}'s state at frame {frame}, {why}"))
    }

    /// Whether `life` is a spectator that `donor` must still have the next frames for. With a
    /// split, a restart or a desync, those that it holds may be of another match.
    fn could_be_fed(&self, life: usize, donor: usize) -> bool {
        let watched = self.lives[life].progress.confirmed;
        let reach = (NEAR_SECONDS * u64::from(self.tick_rate)).saturating_sub(CAUGHT_UP_FRAMES);
        let reach = reach.min(NEAR_FRAMES);
        let &[source] = &self.lives_of[donor][..] else { return false };
        let source = &self.lives[source];
        let is_of_its_match = |other: &Life| {
            let mut seats = source.seats.iter().zip(&other.seats);
            // A member that has gone may have decided its last drop alone.
            let is_simply_gone =
                !other.is_running() && other.seats.iter().all(|it| it.cuts().next().is_none());
            !other.is_restart
                && seats.all(|(theirs, its)| theirs.changes.starts_with(&its.changes))
                && (source.counts(other.peer) || is_simply_gone || other.first_frame.is_none())
        };
        !self.peer_of(life).is_member()
            && watched > 0
            && self.lives[life].former_book.is_none()
            && source.first_frame == Some(1)
            && (watched..watched + reach).contains(&source.progress.confirmed)
            && self.agreement.differences.is_empty()
            && self.lives.iter().all(is_of_its_match)
    }

    /// Whether `life` is to keep its state, in a run's first resync, among founders with no host of
    /// which one has gone wrong. Later votes are on checkpoints that the harness cannot see.
    fn wins_a_plain_vote(&self, life: usize) -> bool {
        let members: Vec<usize> =
            (0..self.lives.len()).filter(|&it| self.lives[it].first_frame.is_some()).collect();
        let is_unchanged = |&it: &usize| {
            let member = &self.lives[it];
            member.is_running()
                && member.resyncs.is_empty()
                && member.seats.iter().all(|seat| seat.changes.is_empty())
                && members
                    .iter()
                    .all(|&other| other == it || !self.may_drop(it, self.lives[other].peer))
        };
        let wrong: Vec<usize> = members.iter().copied().filter(|&it| !self.is_sound(it)).collect();
        let loser = match (&members[..], &wrong[..]) {
            (&[a, b], [_]) => {
                if self.lives[a].peer > self.lives[b].peer {
                    a
                } else {
                    b
                }
            }
            (_, &[only]) => only,
            _ => return false,
        };
        self.host.is_none()
            && members.contains(&life)
            && members.iter().all(is_unchanged)
            && life != loser
    }

    pub(crate) fn handle_veto(&mut self, life: usize) {
        self.lives[life].has_vetoed = true;
    }

    /// A follower is not told of every drop and join, so its view is that of the frames that it plays.
    pub(super) fn follow_seats(&mut self, life: usize, frame: u64, entry: Entry) {
        for peer in 0..self.peers.len() {
            let Some(players @ 1..) = self.player_bits(peer) else { continue };
            let seat = &mut self.lives[life].seats[peer];
            seat.advance_to(frame);
            seat.is_present = entry.absent & players == 0;
        }
    }

    /// Checks a spectator's frame. `holders` are the players who have confirmed it too.
    pub(super) fn check_watched(
        &mut self,
        life: usize,
        frame: u64,
        entry: Entry,
        holders: Option<u64>,
    ) -> Result<(), String> {
        self.check_watched_drops(life, frame, entry);
        let is_too_old = || self.agreement.has_forgotten(frame);
        let Some(holders) = holders else {
            let what = "with inputs that no member had confirmed";
            return if is_too_old() { Ok(()) } else { Err(what.to_owned()) };
        };
        if (holders | entry.absent).count_ones() as usize == self.players() {
            return Ok(());
        }
        let is_cut_later = |peer: usize| {
            self.lives.iter().flat_map(|it| it.seats[peer].cuts()).any(|cut| cut >= frame)
        };
        let lacks = |&peer: &usize| {
            self.player_bits(peer).is_some_and(|players| players & !entry.absent & !holders != 0)
                && !is_cut_later(peer)
        };
        if let Some(player) = (0..self.peers.len()).find(lacks).filter(|_| !is_too_old()) {
            let what = format!("confirmed frame {frame} before {} had it", self.name(player));
            self.violate(life, "spectator-ahead", what);
        }
        Ok(())
    }
}
