//! Finds which process is in one place of the roster, and at what address.
//!
//! A process is believed only when it answers a challenge, and every challenge is forgotten when the
//! process changes. So whoever answers was alive after the known process began, and is its successor.

use std::time::Duration;

use super::budget::{Budget, Purse};
use super::challenges::{Backoff, Challenges};
use super::hello::{Body, Envelope, HELLO_BYTES, HelloPacket, WIRE_VERSION};
use super::link::{Heard, Link, Payload, State};
use super::{
    DataPacket, Key, MAX_DATAGRAM_BYTES, Mismatch, Process, ProcessId, Rejection, key_log,
};
use crate::{PeerId, Time, canonical};

const MAX_CALLERS: usize = 3;

/// The longest wait between challenges to an address that data keeps coming from.
const LONGEST_CHALLENGE_WAIT: Duration = Duration::from_millis(500);

/// A longer round trip of a hello may have been spent in the socket of a frozen process.
const LONGEST_BELIEVED_ROUND_TRIP: Duration = Duration::from_secs(1);

/// What a hello did.
#[derive(Debug, PartialEq, Eq)]
pub enum Greeting {
    Nothing,
    /// The link is established. It may be to another process than before.
    Linked,
    /// The link's process has answered at a new address, and data now goes there.
    Moved,
    /// A process with other terms has called. This is said once of each.
    Refused(Vec<Mismatch>),
}

/// This process's dealings with one place in the roster.
#[derive(Clone)]
pub struct Connection<A> {
    slot: u16,
    key: Key,
    /// The game gave it, or the link's process answered a challenge there.
    address: Option<A>,
    /// The process that was last believed at `address`.
    answered_by: Option<ProcessId>,
    link: Option<Box<Link>>,
    /// Links to other processes that have called, or that had the place before.
    callers: Vec<Link>,
    challenges: Challenges<A>,
    replies: Vec<Reply<A>>,
    /// Whether a reply or a challenge may be waiting.
    owes_hello: bool,
    dials: Backoff,
    /// It outlasts links, or reconnecting would be a way round it.
    budget: Budget,
}

#[derive(Clone)]
struct Reply<A> {
    process: ProcessId,
    address: A,
    wants_reply: bool,
    has_terms: bool,
}

impl<A: Clone + PartialEq> Connection<A> {
    pub fn new(remote: PeerId, key: Key, address: Option<A>, budget: Budget) -> Self {
        Self {
            slot: remote.index() as u16,
            key,
            address,
            answered_by: None,
            link: None,
            callers: Vec::new(),
            challenges: Challenges(Vec::new()),
            replies: Vec::new(),
            owes_hello: false,
            dials: Backoff::default(),
            budget,
        }
    }

    #[inline]
    pub fn address(&self) -> Option<&A> {
        self.address.as_ref()
    }

    pub fn set_address(&mut self, address: A) {
        self.address = Some(address);
    }

    /// The link to the process that has the place, in any state.
    #[inline]
    pub fn link(&self) -> Option<&Link> {
        self.link.as_deref()
    }

    #[inline]
    pub fn link_mut(&mut self) -> Option<&mut Link> {
        self.link.as_deref_mut()
    }

    /// The link, if data can be sent on it.
    #[inline]
    pub fn established(&self) -> Option<&Link> {
        self.link().filter(|link| link.state() == State::Established)
    }

    /// What may be sent by now, under the game's limit and the rate that the path was found to have.
    #[inline]
    pub fn budget(&mut self, now: Time) -> &mut Budget {
        self.budget.fill(now, self.link.as_deref().and_then(Link::rate));
        &mut self.budget
    }

    /// Gives the place to a process on other evidence than its own hello. Says whether that is news.
    ///
    /// An old view can name a predecessor for a while. The process that answered here last then goes
    /// on with no new handshake, as its own end of the link was never disturbed.
    pub fn expect(&mut self, now: Time, process: ProcessId, local: &mut Process) -> bool {
        let is_news = self.link().is_none_or(|link| link.process() != process);
        if is_news {
            let has_answered = self.answered_by == Some(process);
            self.link_to(process, local).expect(now, has_answered);
            self.promote(process);
        }
        is_news
    }

    fn link_to(&mut self, process: ProcessId, local: &mut Process) -> &mut Link {
        if let Some(link) = self.link.as_deref_mut().filter(|link| link.process() == process) {
            return link;
        }
        let known = self.callers.iter().position(|link| link.process() == process);
        let index = known.unwrap_or_else(|| {
            make_room(&mut self.callers);
            self.callers.push(Link::new(process, &self.key, local));
            self.callers.len() - 1
        });
        &mut self.callers[index]
    }

    /// Makes the link to `process` the current one.
    fn promote(&mut self, process: ProcessId) {
        if let Some(index) = self.callers.iter().position(|link| link.process() == process)
            && let Some(mut old) = self.link.replace(Box::new(self.callers.remove(index)))
        {
            old.displace();
            self.callers.push(*old);
        }
        self.challenges.0.clear();
    }

    /// Drops the link if no data has come on it, so that its process can call again. That process may
    /// never have been answered, and a closed link would leave it calling for ever.
    pub fn forget_unused_link(&mut self) {
        if self.link.take_if(|link| !link.is_mutual()).is_some() {
            self.challenges.0.clear();
        }
    }

    /// Closes the links to processes that have sent data and lost the place, so that none of them gets it back.
    pub fn close_displaced(&mut self, code: u8) {
        let is_displaced = |link: &Link| link.is_mutual() && link.state() == State::Dialing;
        self.callers.iter_mut().filter(|link| is_displaced(link)).for_each(|link| link.close(code));
    }

    /// Takes a hello. Another process than the link's is given the place only if `may_replace`.
    pub fn handle_hello(
        &mut self,
        now: Time,
        from: &A,
        packet: &HelloPacket,
        local: &mut Process,
        may_replace: bool,
    ) -> Result<Greeting, Rejection> {
        let (envelope, body) = (packet.envelope, packet.open(&self.key)?);
        let process = body.as_ref().map_or(stand_in_id(&envelope), |(body, _)| body.process);
        if process == local.id() {
            return Err(Rejection::Replayed);
        }
        let has_rival = self.link().is_some_and(|link| link.process() != process);
        let challenged = self.challenges.answered_by(envelope.response).cloned();
        let mismatches = self.mismatches(&envelope, body.as_ref(), local)?;
        let is_at_home = self.address.as_ref() == Some(from);
        let link = self.link_to(process, local);
        let is_proven = body.as_ref().is_some_and(|(body, _)| link.is_proof(&envelope, body));
        link.hear_hello(now, &envelope, is_proven)?;
        let answered_at = challenged.filter(|_| is_proven || body.is_none());
        if let (Some(_), Some((body, _)), State::Established) = (&answered_at, &body, link.state())
        {
            link.note_remote_link(body);
        }
        let is_known_here = link.state() == State::Established && is_at_home;
        let reply = Reply {
            process,
            address: from.clone(),
            wants_reply: !is_known_here && (answered_at.is_none() || mismatches.is_none()),
            has_terms: answered_at.as_ref() == Some(from) && mismatches != Some(Vec::new()),
        };
        let (state, greeting) = (link.state(), Greeting::Nothing);
        let greeting = match (answered_at, mismatches, body) {
            (Some(_), Some(found), _) if !found.is_empty() && state == State::Dialing => {
                link.refuse();
                Greeting::Refused(found)
            }
            (Some(address), Some(found), Some((body, _))) if found.is_empty() => match state {
                State::Dialing if may_replace || !has_rival => {
                    link.establish(now, &envelope, &body);
                    self.adopt(now, process, address, local)
                }
                State::Established if self.address.as_ref() != Some(&address) => {
                    self.address = Some(address);
                    self.challenges.0.clear();
                    Greeting::Moved
                }
                _ => greeting,
            },
            _ => greeting,
        };
        // Two ends with different terms must each be sent the other's.
        let lacks_terms = reply.has_terms && reply.wants_reply;
        if (envelope.wants_reply || lacks_terms) && !matches!(state, State::Closed(_)) {
            self.replies.retain(|other| other.process != process);
            self.replies.drain(..self.replies.len().saturating_sub(MAX_CALLERS));
            self.replies.push(reply);
            self.owes_hello = true;
        }
        Ok(greeting)
    }

    fn adopt(
        &mut self,
        now: Time,
        process: ProcessId,
        address: A,
        local: &mut Process,
    ) -> Greeting {
        self.promote(process);
        let link = self.link.as_deref().expect("the link was just promoted");
        key_log::write(local, self.slot, link);
        // The other end's first data is a round trip away, and shows that it needs no more hellos.
        let round_trip = link.stats().rtt.unwrap_or_default().min(LONGEST_BELIEVED_ROUND_TRIP);
        let wait = round_trip * 5 / 4 + local.tick * 2;
        (self.address, self.answered_by) = (Some(address), Some(process));
        self.dials = Backoff::starting_at(now + wait);
        Greeting::Linked
    }

    /// How the caller's terms differ from these; `None` if they differ and it has not sent them.
    fn mismatches(
        &self,
        envelope: &Envelope,
        body: Option<&(Body, Vec<u8>)>,
        local: &Process,
    ) -> Result<Option<Vec<Mismatch>>, Rejection> {
        let Some((body, terms)) = body else {
            return Ok(Some(vec![Mismatch::new("version", WIRE_VERSION, envelope.version)]));
        };
        let mut found = match (body.terms_digest == local.terms_digest, terms.is_empty()) {
            (true, _) => Vec::new(),
            (false, true) => return Ok(None),
            (false, false) => local.terms.compare(terms).ok_or(Rejection::Malformed)?,
        };
        if (envelope.receiver, envelope.sender) != (local.slot, self.slot) {
            found.push(Mismatch::new(
                "roster position",
                format_args!("peer {} calling peer {}", local.slot, self.slot),
                format_args!("peer {} calling peer {}", envelope.sender, envelope.receiver),
            ));
        }
        Ok(Some(found))
    }

    /// Whether [`poll_hello`](Self::poll_hello) may have one to give, even with no dialling.
    #[inline]
    pub fn owes_hello(&self) -> bool {
        self.owes_hello
    }

    /// Whether the other end may not have this link: it has sent no data on it for `patience`, or ever.
    #[inline]
    pub fn is_in_doubt(&self, now: Time, patience: Duration) -> bool {
        self.established().is_none_or(|link| !link.is_mutual() || link.silence(now) >= patience)
    }

    /// Replaces `out` with a hello, if one is due and can be paid for, and says where it goes. With
    /// `dial` this end calls, waiting at most that long between calls; without, it only answers.
    pub fn poll_hello(
        &mut self,
        now: Time,
        dial: Option<Duration>,
        local: &mut Process,
        out: &mut Vec<u8>,
    ) -> Option<A> {
        let has_terms = self.replies.last().is_some_and(|reply| reply.has_terms);
        let terms = if has_terms { local.terms.to_bytes() } else { Vec::new() };
        // A challenge goes to a new path, so only the game's limit holds it back, not the old path's rate.
        let is_owed = self.challenges.0.iter().any(|it| it.is_owed);
        let budget = self.budget(now);
        if budget.room(Purse::Other) < HELLO_BYTES + terms.len()
            && (budget.has_a_limit() || !is_owed)
        {
            return None;
        }
        let (address, process, wants_reply) = self.next_hello(now, dial)?;
        let challenge = self.challenges.at(&address, self.address.as_ref(), local).number;
        let link = self.links().find(|link| Some(link.process()) == process);
        let heard = link.and_then(Link::heard);
        let echo = |heard: &Heard| heard.sent_at_nanos.saturating_add(nanos(now.since(heard.at)));
        let envelope = Envelope {
            version: WIRE_VERSION,
            sender: local.slot,
            receiver: self.slot,
            process: local.id().short(),
            sequence: local.next_hello(),
            challenge,
            response: heard.map_or(0, |heard| heard.challenge),
            sent_at_nanos: now.as_nanos(),
            echoed_nanos: heard.map_or(0, echo),
            wants_reply,
            reserved: false,
        };
        let (process, terms_digest) = (local.id(), local.terms_digest);
        let mut body = Body { process, terms_digest, newest_sent: 0, proof: [0; 16] };
        if let Some(link) = link {
            body.newest_sent = link.newest_sent();
            body.proof = link.proof(&envelope, &body);
        }
        envelope.seal(&self.key, out, |out| {
            canonical::encode(&body, out).expect("plain integers always encode");
            out.extend_from_slice(&terms);
        });
        self.budget.spend(Purse::Other, out.len());
        Some(address)
    }

    /// Where the next hello goes, whose challenge it answers, and whether it wants a reply.
    fn next_hello(
        &mut self,
        now: Time,
        dial: Option<Duration>,
    ) -> Option<(A, Option<ProcessId>, bool)> {
        if let Some(Reply { process, address, wants_reply, .. }) = self.replies.pop() {
            return Some((address, Some(process), wants_reply));
        }
        if let Some(challenge) = self.challenges.0.iter_mut().find(|it| it.is_owed) {
            challenge.is_owed = false;
            challenge.backoff.note_try(now, LONGEST_CHALLENGE_WAIT);
            return Some((challenge.address.clone(), self.link().map(Link::process), true));
        }
        self.owes_hello = false;
        let longest_wait = dial.filter(|_| self.dials.is_due(now))?;
        let address = self.address.clone()?;
        self.dials.note_try(now, longest_wait);
        // The other end may have moved, and its answer have gone to where this end used to be.
        if let Some(challenge) = self.challenges.0.iter_mut().rfind(|it| it.has_sent_data) {
            (challenge.is_owed, self.owes_hello) = (true, true);
        }
        let latest = self.links().max_by_key(|link| link.heard().map(|heard| heard.at));
        Some((address, latest.map(Link::process), true))
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.callers.iter().chain(self.link())
    }

    /// Checks a data packet, and decrypts it into `buffer`. Gives its payload, unless that is the
    /// link's own or is not yet whole.
    #[inline]
    pub fn handle_data<'a>(
        &mut self,
        now: Time,
        from: &A,
        packet: &DataPacket,
        local: &mut Process,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Option<Payload<'a>>, Rejection> {
        let link = self.link.as_deref_mut().ok_or(Rejection::Foreign)?;
        let (sequence, behind) = link.open(now, packet, buffer)?;
        // An overtaken packet may come from where the peer used to be.
        if self.address.as_ref() != Some(from) && behind == 0 {
            let challenge = self.challenges.at(from, self.address.as_ref(), local);
            challenge.has_sent_data = true;
            challenge.is_owed |= challenge.backoff.is_due(now);
            self.owes_hello |= challenge.is_owed;
        }
        link.payload(packet, (sequence, behind), buffer)
    }

    /// Replaces `out` with a data packet on `channel` (0 to 7), whose payload `write` appends. If
    /// that is too long for the path, [`poll_piece`](Self::poll_piece) gives the rest.
    ///
    /// # Panics
    /// If there is no established link.
    #[inline]
    pub fn seal(
        &mut self,
        now: Time,
        (channel, purse): (u8, Purse),
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let link = self.link.as_deref_mut().expect("data is sent only on an established link");
        let (datagrams, bytes) = link.seal(now, channel, out, write);
        self.budget.spend_on(purse, datagrams, bytes);
    }

    #[inline]
    pub fn has_pieces(&self) -> bool {
        self.link().is_some_and(Link::has_pieces)
    }

    /// Replaces `out` with the next further datagram of what was last sealed, if there is one.
    #[inline]
    pub fn poll_piece(&mut self, out: &mut Vec<u8>) -> bool {
        self.link.as_deref_mut().is_some_and(|link| link.poll_piece(out))
    }

    /// Replaces `out` with a reliable fragment, an acknowledgement or a probe of the path's size, if
    /// one is due and can be paid for.
    pub fn seal_fragment(&mut self, now: Time, channel: u8, out: &mut Vec<u8>) -> bool {
        let room = self.budget(now).room(Purse::Other);
        // Short resends to an address that the peer has left must not take what its challenge needs.
        if room < HELLO_BYTES && self.challenges.0.iter().any(|challenge| challenge.is_owed) {
            return false;
        }
        let link = self.link.as_deref_mut().filter(|link| link.state() == State::Established);
        let Some(link) = link else { return false };
        if room >= MAX_DATAGRAM_BYTES && link.seal_probe(now, channel, out) {
            self.budget.spend(Purse::Other, out.len());
            return true;
        }
        let Some(payload) = link.poll_fragment(now, room) else { return false };
        self.seal(now, (channel, Purse::Other), out, |out| out.extend_from_slice(&payload));
        true
    }

    /// Replaces `out` with a goodbye, whose `code` the other end finds in [`State::Closed`].
    ///
    /// # Panics
    /// If there is no established link.
    pub fn seal_goodbye(&mut self, now: Time, channel: u8, code: u8, out: &mut Vec<u8>) {
        let link = self.link.as_deref_mut().expect("data is sent only on an established link");
        link.seal_goodbye(now, channel, code, out);
        self.budget.spend(Purse::Other, out.len());
    }

    /// What it holds in buffers that can grow.
    pub fn buffered_bytes(&self) -> usize {
        self.links().map(|link| link.lanes.buffered_bytes()).sum()
    }

    /// # Panics
    /// If this connection is in a state that no input should lead to.
    pub fn check_invariants(&self) {
        assert!(self.callers.len() <= MAX_CALLERS && self.replies.len() <= MAX_CALLERS + 1);
        for (index, link) in self.links().enumerate() {
            let mut earlier = self.links().take(index);
            assert!(earlier.all(|it| it.process() != link.process()), "a process has two links");
            link.check_invariants();
        }
        let mut callers = self.callers.iter();
        assert!(callers.all(|it| it.state() != State::Established), "a place has two processes");
        assert!(self.established().is_none() || self.address.is_some(), "a link has no address");
    }
}

/// Forgets a caller if there are too many: one that never had the place if possible, and the
/// longest unheard of those.
fn make_room(callers: &mut Vec<Link>) {
    let worth = |link: &Link| (link.has_had_the_place(), link.heard().map(|heard| heard.at));
    if callers.len() >= MAX_CALLERS
        && let Some(index) = (0..callers.len()).min_by_key(|&index| worth(&callers[index]))
    {
        callers.remove(index);
    }
}

/// A process of another wire version has no id that this one can read.
fn stand_in_id(envelope: &Envelope) -> ProcessId {
    let mut id = [0; 32];
    id[..8].copy_from_slice(&envelope.process.to_le_bytes());
    ProcessId(id)
}

fn nanos(duration: Duration) -> u64 {
    Time::from(duration).as_nanos()
}
