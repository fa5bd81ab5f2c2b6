//! Everything that a session keeps about one other peer.

use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::{Input, PeerId, Time};

use crate::desync::Watch;
use crate::door::Door;
use crate::mail::Mail;
use crate::membership::Roll;
use crate::pacing::Lead;
use crate::wire::{Digest, Errands, Follow, Note, Parcel, Status};

/// Members' confirmed frames are never more checkpoints apart than this.
pub(crate) const KEPT_BALLOTS: usize = 16;

/// Long enough for a joiner to lose its source and find another.
const TIME_TO_BEGIN: Duration = Duration::from_secs(2);

const MAX_EXTRA_DATAGRAMS: u32 = 8;

/// Once a peer has acknowledged nothing new for this many ticks, it is sent fewer of those.
const PATIENCE_TICKS: u64 = 30;

pub(crate) struct Remote<I, A> {
    pub(crate) id: PeerId,
    pub(crate) name: String,
    pub(crate) door: Door<A>,
    pub(crate) mail: Mail,
    /// The process that `mail` is exchanged with, once that is known.
    pub(crate) mail_incarnation: Option<u64>,
    /// The last process to say goodbye, of which others may still pass on reports.
    pub(crate) leaver: Option<u64>,
    pub(crate) watch: Watch<I>,
    pub(crate) contact: Contact,
    /// Set while it follows this peer.
    pub(crate) feed: Option<Box<Feed>>,
    /// Its request for a state to resync to, and the earliest frame that will do.
    pub(crate) wants_state: Option<(u64, u64)>,
    pub(crate) burst: Burst,
    pub(crate) parting: Parting,
}

impl<I: Input, A: Clone + PartialEq> Remote<I, A> {
    pub(crate) fn new(id: PeerId, name: String, door: Door<A>) -> Self {
        Self {
            id,
            name,
            door,
            mail: Mail::default(),
            mail_incarnation: None,
            leaver: None,
            watch: Watch::new(),
            contact: Contact::default(),
            feed: None,
            wants_state: None,
            burst: Burst::default(),
            parting: Parting::default(),
        }
    }

    /// Starts the mail afresh, for another process than it was exchanged with.
    pub(crate) fn restart_mail(&mut self, incarnation: Option<u64>) {
        self.mail.reset();
        self.mail_incarnation = incarnation;
    }

    /// Names the process that mail is for. What was sent before any was known is kept for it.
    pub(crate) fn address_mail_to(&mut self, incarnation: Option<u64>) {
        if self.mail_incarnation.is_some_and(|known| Some(known) != incarnation) {
            self.mail.reset();
        }
        self.mail_incarnation = incarnation;
    }

    /// Whether it is due no hello, mail, state, feed or note, and none of its mail is unread.
    #[inline]
    pub(crate) fn is_owed_nothing(&self) -> bool {
        let Parting { notices_left, next_probe, owes_offer, is_playing_apart, .. } = self.parting;
        (notices_left == 0)
            & next_probe.is_none()
            & !(owes_offer | is_playing_apart)
            & self.feed.is_none()
            & self.wants_state.is_none()
            & !self.door.has_caller()
            & self.mail.is_empty()
    }

    /// Forgets what the last tick left unsent.
    #[inline]
    pub(crate) fn begin_burst(&mut self, has_status: bool, note: Option<(Note, u32)>) {
        let burst = &mut self.burst;
        (burst.has_status, burst.has_feed, burst.has_follow) = (has_status, false, false);
        (burst.note, burst.allowance) = (note, MAX_EXTRA_DATAGRAMS);
        burst.errands.clear();
        burst.feed_errands.clear();
    }

    /// Shortens the burst of a member that has long acknowledged nothing.
    #[inline]
    pub(crate) fn count_idle_tick(&mut self) {
        self.contact.idle_ticks += 1;
        // Were every burst the same length, a periodic loss could take the first of each for ever.
        // These lengths (0, 1, 0, 2, 0, 1, 0, 3, ...) keep shifting against any period.
        if let overdue @ 1.. = self.contact.idle_ticks.saturating_sub(PATIENCE_TICKS) {
            self.burst.allowance = overdue.trailing_zeros().min(MAX_EXTRA_DATAGRAMS);
        }
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.mail.buffered_bytes() + self.watch.buffered_bytes()
    }
}

/// What is known of a member, for as long as one process has its seat.
#[derive(Default)]
pub(crate) struct Contact {
    /// Its newest status, by any route.
    pub(crate) status: Status,
    /// The sequence number of the newest that came directly.
    pub(crate) sequence: u64,
    /// The newest version that any had.
    pub(crate) version: u64,
    /// A status that can be passed on has come since the last tick.
    pub(crate) has_news: bool,
    pub(crate) heard_directly_at: Time,
    /// The last sign of a founder that has sent no data yet. Late reports of the process before it
    /// may still be on their way.
    pub(crate) introduced_at: Time,
    pub(crate) heard_at: Time,
    /// Until it has been heard playing: from when that counts as silence, whatever else it sends.
    pub(crate) due_at: Option<Time>,
    /// Until then too, if it is a joiner: the seats as it joined, and the stable frame then.
    pub(crate) welcome: Option<Box<(Roll, u64)>>,
    pub(crate) is_interrupted: bool,
    /// The newest of our frames that it holds. Until it has started it may forget them, or mean
    /// those of the process that this one replaced.
    pub(crate) acked: u64,
    pub(crate) confirmed: u64,
    /// Ticks since it acknowledged or confirmed anything new.
    pub(crate) idle_ticks: u64,
    pub(crate) lead: Lead,
    pub(crate) ballots: VecDeque<Digest>,
}

impl Contact {
    /// Starts the clocks of a member that is `round_trip` away and should now begin to play.
    pub(crate) fn expect(&mut self, now: Time, round_trip: Duration) {
        self.heard_at = now;
        self.due_at = self.status.digest.is_none().then(|| now + TIME_TO_BEGIN + round_trip * 3);
    }

    #[inline]
    pub(crate) fn silence(&self, now: Time) -> Duration {
        now.since(self.due_at.map_or(self.heard_at, |due_at| due_at.min(self.heard_at)))
    }

    pub(crate) fn time_without_sign(&self, now: Time) -> Duration {
        self.silence(now).min(now.since(self.introduced_at))
    }

    #[inline]
    pub(crate) fn direct_silence(&self, now: Time) -> Duration {
        now.since(self.heard_directly_at)
    }

    #[inline]
    pub(crate) fn acknowledge(&mut self, frame: u64) {
        if frame > self.acked {
            (self.acked, self.idle_ticks) = (frame, 0);
        }
    }

    /// Takes a status unless a later version has come by another route, and says whether it did.
    #[inline(always)]
    pub(crate) fn take_status(&mut self, status: Status, local: usize) -> bool {
        if let Some(trouble) = &status.trouble {
            if trouble.version <= self.version {
                return false;
            }
            (self.version, self.has_news) = (trouble.version, true);
            if let Some(ballot) = trouble.ballot {
                self.ballots.retain(|old| old.frame < ballot.frame);
                self.ballots.drain(..self.ballots.len().saturating_sub(KEPT_BALLOTS - 1));
                self.ballots.push_back(ballot);
            }
        }
        if let Some(digest) = status.digest.filter(|digest| digest.frame > self.confirmed) {
            (self.confirmed, self.idle_ticks) = (digest.frame, 0);
        }
        if status.digest.is_some() {
            (self.due_at, self.welcome) = (None, None);
            self.acknowledge(status.held_of(local).unwrap_or(self.confirmed));
        }
        self.status = status;
        true
    }
}

/// This peer's side of being followed.
pub(crate) struct Feed {
    pub(crate) follow: Follow,
    pub(crate) heard_at: Time,
    pub(crate) stage: FeedStage,
}

pub(crate) enum FeedStage {
    New,
    /// It needs a state, and none has been taken for it yet.
    Stateless,
    /// A state waits until every member has confirmed its frame.
    Holding {
        frame: u64,
        parcel: Parcel,
    },
    Sending {
        frame: u64,
    },
    Inputs,
    /// It has been told of its seat, as things stood when `through` was the newest stable frame.
    Admitted {
        through: u64,
    },
}

/// What is left to send of one tick's datagrams.
#[derive(Default)]
pub(crate) struct Burst {
    pub(crate) has_status: bool,
    pub(crate) errands: Errands,
    pub(crate) has_feed: bool,
    pub(crate) feed_errands: Errands,
    pub(crate) has_follow: bool,
    /// How many more datagrams the errands may take.
    pub(crate) allowance: u32,
    /// A note, and how many copies of it.
    pub(crate) note: Option<(Note, u32)>,
}

/// What is owed to a peer that is not in this match.
#[derive(Default)]
pub(crate) struct Parting {
    /// It is told that it is outside on this many more ticks.
    pub(crate) notices_left: u32,
    /// When to tell it again, in case it is only out of reach.
    pub(crate) next_probe: Option<Time>,
    pub(crate) owes_offer: bool,
    pub(crate) is_playing_apart: bool,
    pub(crate) is_split_reported: bool,
}
