//! What each end sends and reads: who has heard whom, from where, and what it should have refused.

use std::net::SocketAddr;

use lagstorm_core::Time;
use lagstorm_scenario::Situation;

use super::Kind;
use super::Umpire;
use crate::checks::forgeries::Novelty;
use crate::checks::return_address::{self, ReturnAddress};
use crate::report::Outcome;
use crate::sim::{Label, Stamp};

/// The last data that one end has taken from the other. A hello is no sign of life.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    /// By the reader's clock.
    pub(super) at: Time,
    /// That was a goodbye.
    pub(super) has_goodbye: bool,
    /// That datagram's place in the order of sending, from its [`Stamp`].
    pub(super) number: u64,
}

impl Reading {
    fn of(stamp: Stamp, kind: Kind, at: Time) -> Self {
        Self { at, has_goodbye: kind == Kind::Goodbye, number: stamp.number }
    }
}

/// What one end has read from the other in play.
#[derive(Clone, Copy, Default)]
pub(super) struct Hearing {
    newest: u64,
    /// By the reader's clock.
    pub(super) at: Time,
}

impl Hearing {
    pub(super) fn since(at: Time) -> Self {
        Self { newest: 0, at }
    }

    /// Only a datagram newer than all before it counts, since any other may rightly be ignored.
    pub(super) fn note(&mut self, stamp: Stamp, now: Time) -> bool {
        let counts = stamp.is_playing && !stamp.is_handshake && stamp.number > self.newest;
        if counts {
            *self = Self { newest: stamp.number, at: now };
        }
        counts
    }
}

impl Umpire<'_> {
    pub(crate) fn stamp(&mut self, to: usize, bytes: usize, kind: Kind) -> Stamp {
        self.datagrams_sent += 1;
        self.check_budget(to, bytes, kind);
        let (own, is_handshake) = (&self.lives[self.awake], kind == Kind::Hello);
        if let Some(seat) = self.seats.get_mut(to).filter(|_| !is_handshake) {
            seat.sent_at = own.woke_at;
            seat.is_owed_a_goodbye &= kind != Kind::Goodbye;
        }
        let (sender, is_playing) = match own.peer == self.server {
            true => self.seats[to].stay.map_or((usize::MAX, false), |stay| (stay, true)),
            false => (self.awake, own.outcome == Outcome::Running),
        };
        let (number, inputs_through) = (self.datagrams_sent, own.newest_press);
        Stamp { number, sender, inputs_through, is_playing, is_handshake, ..Stamp::default() }
    }

    /// The server has read a datagram, and `is_taken` says whether it made use of it.
    pub(crate) fn hear_client(&mut self, label: Label, kind: Kind, is_taken: bool) {
        let is_news = self.is_news(label, is_taken);
        let Some(stamp) = label.stamp().filter(|it| !it.is_handshake) else { return };
        let (now, client) = (self.own().woke_at, &self.lives[stamp.sender]);
        let seat = &mut self.seats[client.peer];
        if is_news && is_taken {
            seat.reading = Reading::of(stamp, kind, now);
            seat.caller = Some((stamp.sender, now));
        }
        if let Some(stay) = seat.stay.filter(|&stay| client.stay == Some(stay))
            && matches!(label, Label::Intact { .. })
            && self.stays[stay].hearing.note(stamp, now)
        {
            self.record
                .reach_if(self.moved_after[self.server] > self.awake, Situation::AddressFollowed);
            if kind == Kind::Play {
                self.note_arrival(stay, stamp.inputs_through);
            }
        }
    }

    /// The process that is awake has taken a datagram from this address.
    pub(crate) fn note_source(&mut self, label: Label, source: SocketAddr) {
        let Some(stamp) = label.stamp() else { return };
        let peer = if self.own().peer == self.server {
            self.lives[stamp.sender].peer
        } else {
            self.server
        };
        self.return_address(peer).note(stamp, source);
    }

    pub(crate) fn check_address(&mut self, peer: usize, to: SocketAddr, is_handshake: bool) {
        if self.return_address(peer).rules_out(to, is_handshake) {
            self.violate("wrong-address", return_address::breach(self.name(peer)));
        }
    }

    fn return_address(&mut self, peer: usize) -> &mut ReturnAddress {
        match self.seats.get_mut(peer) {
            Some(seat) => &mut seat.return_address,
            None => &mut self.lives[self.awake].return_address,
        }
    }

    fn is_news(&mut self, label: Label, is_taken: bool) -> bool {
        let novelty = self.forgeries.judge(label, is_taken);
        if let Novelty::Forgery(what) = novelty {
            self.violate("accepted-forgery", what);
        }
        novelty == Novelty::News
    }

    pub(crate) fn hear_server(&mut self, label: Label, kind: Kind, is_taken: bool) {
        if self.is_news(label, is_taken) && is_taken && kind != Kind::Hello {
            let stamp = label.stamp().unwrap_or_default();
            self.own().reading = Reading::of(stamp, kind, self.own().woke_at);
        }
        let Label::Intact { stamp, .. } = label else { return };
        let own = &mut self.lives[self.awake];
        own.has_been_answered = true;
        if own.stay == Some(stamp.sender) && own.hearing.note(stamp, own.woke_at) {
            self.record
                .reach_if(self.moved_after[own.peer] > self.awake, Situation::AddressFollowed);
        }
    }

    /// The process that is awake has refused a datagram as malformed, as for a baseline that it lacks.
    pub(crate) fn note_malformed(&mut self, label: Label) {
        if let Label::Intact { from, .. } = label {
            self.violate(
                "unreadable",
                format!("could not read a datagram from {}", self.name(from)),
            );
        }
    }
}
