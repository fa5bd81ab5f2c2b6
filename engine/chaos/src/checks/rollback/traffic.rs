//! Each datagram that a process sends or reads: whether it goes to the right address, whether it
//! should have been refused, and what it may or must have told its reader.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_core::connection::{DataPacket, Packet};
use lagstorm_scenario::Peer;

use super::Referee;
use crate::checks::forgeries::Novelty;
use crate::checks::return_address::{self, ReturnAddress};
use crate::report::Outcome;
use crate::sim::{Datagram, Label, Stamp};

/// A datagram this long may have had no room for all of its sender's inputs.
const NEARLY_FULL_BYTES: usize = 1000;

/// The channels that docs/protocol.md gives to statuses.
const STATUS_CHANNELS: [u8; 2] = [0, 2];

/// On a full path a tick may send a message's fragment and no status, so only the header can tell.
fn is_a_short_status(datagram: &[u8]) -> bool {
    let is_a_status = |it: DataPacket| !it.is_control() && STATUS_CHANNELS.contains(&it.channel());
    datagram.len() < NEARLY_FULL_BYTES && DataPacket::parse(datagram).is_some_and(is_a_status)
}

/// The peer that a hello is meant for. A damaged list of a room's members can show that peer at
/// another's address, which is then challenged.
fn named_receiver(datagram: &[u8], peers: &[Peer]) -> Option<usize> {
    let Packet::Hello(hello) = Packet::parse(datagram)? else { return None };
    // A hello names a slot, and the spectators' slots come last.
    let those =
        |are_members| (0..peers.len()).filter(move |&it| peers[it].is_member() == are_members);
    those(true).chain(those(false)).nth(hello.claimed_receiver())
}

/// Between one process and one peer.
#[derive(Clone, Default)]
pub(super) struct Traffic {
    /// When it last read a datagram that it may have taken as a sign of life: by its own clock,
    /// and in true time.
    pub(super) read_at: Option<Time>,
    pub(super) read_at_micros: u64,
    /// The newest datagram that it took from a fellow member that had not left or been restarted.
    newest_taken: Stamp,
    return_address: ReturnAddress,
    /// The peer's newest hello, until one has been sent back.
    hello_taken: Option<Stamp>,
    /// The number of the last hello that was sent back, and what it answered.
    answer: Option<(u64, Stamp)>,
    /// By its own clock, when it last took a datagram that was no hello.
    data_taken_at: Option<Time>,
    /// It has read a hello, or a copy of one, since it last sent its own.
    is_called: bool,
    /// How many datagrams all had sent when it last took a hello of the peer's.
    greeted_after: u64,
    /// The number of the last datagram sent to the peer, and the wake that it went in.
    pub(super) last_sent: (u64, Time),
    /// Every datagram sent after this number was a short status, alone in its wake, and so had all the inputs.
    sent_plainly_after: u64,
}

impl Traffic {
    /// Whether a datagram of play has come straight from that process, and been taken.
    pub(super) fn has_a_link_to(&self, process: usize) -> bool {
        self.newest_taken.is_playing && self.newest_taken.sender == process
    }
}

impl Referee {
    pub(crate) fn stamp(
        &mut self,
        life: usize,
        (receiver, address): (Option<usize>, SocketAddr),
        datagram: &[u8],
        is_handshake: bool,
    ) -> Stamp {
        self.datagrams_sent += 1;
        let sender = &mut self.lives[life];
        let (inputs_through, is_playing) = (sender.inputs_through(), sender.first_frame.is_some());
        if let Some(to) = receiver {
            let is_plain = is_playing && is_a_short_status(datagram) && sender.counts(to);
            let (traffic, sent) = (&mut sender.traffic[to], (self.datagrams_sent, sender.woke_at));
            if std::mem::replace(&mut traffic.last_sent, sent).1 == sent.1 || !is_plain {
                traffic.sent_plainly_after = sent.0;
            }
            if is_handshake && let Some(challenge) = traffic.hello_taken.take() {
                traffic.answer = Some((sent.0, challenge));
            }
            let named = is_handshake.then(|| named_receiver(datagram, &self.peers)).flatten();
            let meant = named.unwrap_or(to);
            let return_address = &mut sender.traffic[meant].return_address;
            if return_address.rules_out(address, is_handshake) && sender.is_session {
                self.violate(life, "wrong-address", return_address::breach(self.name(to)));
            }
            if is_handshake && meant == to {
                self.check_hello(life, to);
            }
        }
        Stamp {
            number: self.datagrams_sent,
            sender: life,
            inputs_through,
            is_playing,
            is_handshake,
            ..Stamp::default()
        }
    }

    /// A session sends a peer a hello only when their link has been silent for a second, or four ticks.
    /// This is not judged once either has restarted or the peer has moved, as there is then a second
    /// link or address to call.
    #[cold]
    fn check_hello(&mut self, life: usize, to: usize) {
        let is_answer = std::mem::take(&mut self.lives[life].traffic[to].is_called);
        let (caller, patience) = (&self.lives[life], self.stretched(Duration::from_secs(1)));
        let has_one_link = !(caller.is_restart || self.has_ever_moved(to))
            && matches!(self.lives_of[to][..], [only] if self.lives[only].is_running());
        let silence = caller.traffic[to].data_taken_at.map(|at| caller.woke_at.since(at));
        if let Some(silence) =
            silence.filter(|&it| it < patience && caller.is_session && has_one_link && !is_answer)
        {
            let what = format!("called {} after only {silence:.1?} of silence", self.name(to));
            self.violate(life, "needless-hello", what);
        }
    }

    /// A process has read a datagram. `is_taken` is `None` if its node does not say.
    #[inline]
    pub(crate) fn read(
        &mut self,
        life: usize,
        datagram: Datagram,
        is_taken: Option<bool>,
        (now_micros, local_now): (u64, Time),
    ) {
        let (label, stamp) = (datagram.label, datagram.label.stamp());
        if let Some(stamp) = stamp {
            let from = self.lives[stamp.sender].peer;
            self.lives[life].traffic[from].is_called |= stamp.is_handshake;
        }
        match (self.forgeries.judge(label, is_taken == Some(true)), stamp) {
            (Novelty::Forgery(what), _) => self.violate(life, "accepted-forgery", what),
            (Novelty::News, Some(stamp)) => {
                let (sender, reader) = (&self.lives[stamp.sender], &self.lives[life]);
                let is_from_a_fellow = is_taken == Some(true)
                    && !stamp.is_handshake
                    && !sender.outcome.said_goodbye()
                    && self.latest_life(sender.peer) == Some(stamp.sender)
                    && reader.first_frame.is_some()
                    && reader.progress.confirmed > sender.frame_offset();
                let from = sender.peer;
                let is_newest = stamp.number > reader.hearing[from].newest.number;
                let answer = sender.traffic[reader.peer].answer.filter(|it| it.0 == stamp.number);
                let is_linked =
                    reader.traffic[from].has_a_link_to(stamp.sender) && sender.is_running();
                let traffic = &mut self.lives[life].traffic[from];
                (traffic.read_at, traffic.read_at_micros) = (Some(local_now), now_micros);
                if is_taken == Some(true) {
                    traffic.return_address.note(stamp, datagram.source);
                    if !stamp.is_handshake {
                        traffic.data_taken_at = Some(local_now);
                    }
                }
                if is_taken == Some(true)
                    && stamp.is_handshake
                    && matches!(label, Label::Intact { .. })
                {
                    // An earlier hello may have ended the challenge that this one answers.
                    let is_fresh = |it: (u64, Stamp)| {
                        it.1.sender == life && it.1.number > traffic.greeted_after
                    };
                    if is_linked
                        && answer.is_some_and(is_fresh)
                        && !self.last_moves[from].is_after(answer.map_or(0, |it| it.1.number))
                    {
                        traffic.return_address.note_answer(datagram.source);
                    }
                    (traffic.hello_taken, traffic.greeted_after) =
                        (Some(stamp), self.datagrams_sent);
                }
                if is_from_a_fellow && is_newest {
                    traffic.newest_taken = stamp;
                }
            }
            _ => {}
        }
        // A copy that a lobby relays can overtake its original, and is then the one that is heard.
        let is_heard = |it: &Stamp| {
            matches!(label, Label::Intact { .. }) || is_taken == Some(true) && !it.is_handshake
        };
        if let Some(stamp) = stamp.filter(is_heard) {
            let from = self.lives[stamp.sender].peer;
            self.hear(life, from, (stamp, is_taken != Some(false)), local_now);
        }
    }

    /// The last of `sender`'s frames that `reader` is sure to have taken the input of.
    pub(super) fn inputs_surely_taken(&self, reader: usize, sender: usize) -> Option<u64> {
        let [reader_peer, sender_peer] = [reader, sender].map(|it| self.lives[it].peer);
        let stamp = self.lives[reader].traffic[sender_peer].newest_taken;
        let is_plain = stamp.number > self.lives[sender].traffic[reader_peer].sent_plainly_after;
        // A host's players exchange statuses with no inputs until they have dropped it.
        let has_inputs = self.host.is_none_or(|host| [reader_peer, sender_peer].contains(&host));
        (is_plain && has_inputs && stamp.sender == sender).then_some(stamp.inputs_through)
    }

    /// Whether `peer` has left, and the very last that it sent to `life` has been read.
    pub(super) fn has_read_goodbye(&self, life: usize, peer: usize) -> bool {
        let (reader, newest) = (&self.lives[life], self.lives[life].hearing[peer].newest);
        let sender = &self.lives[newest.sender];
        reader.hearing[peer].has_heard_play
            && sender.outcome == Outcome::Left
            && self.latest_life(peer) == Some(newest.sender)
            && sender.traffic[reader.peer].last_sent == (newest.number, sender.woke_at)
    }

    /// Since anything came that could have had news of a member: from the member itself, or from
    /// a third that could pass it on.
    pub(super) fn silence_by_any_route(&self, life: usize, from: usize) -> Duration {
        let reader = &self.lives[life];
        let is_a_route = |&peer: &usize| {
            peer == from || self.host_of(life).is_none() && self.peers[peer].is_member()
        };
        let reads =
            (0..self.peers.len()).filter(is_a_route).filter_map(|it| reader.traffic[it].read_at);
        reader.woke_at.since(reads.fold(reader.listens_since, Ord::max))
    }
}
