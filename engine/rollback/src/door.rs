//! The link to whichever process holds one slot, and the handshake with any that would replace it.

use std::time::Duration;

use lagstorm_core::connection::{Connection, Packet, Payload, Rejection, State, Terms};
use lagstorm_core::{Key, Mismatch, PeerId, Time};

/// What this process makes its connections from.
pub(crate) struct Credentials {
    slot: usize,
    terms: Terms,
    entropy: u128,
    connections: u32,
    pub(crate) is_playing: bool,
}

impl Credentials {
    pub(crate) fn new(slot: usize, terms: Terms, entropy: u128) -> Self {
        Self { slot, terms, entropy, connections: 0, is_playing: false }
    }

    /// What tells this process from others in its slot.
    pub(crate) fn incarnation(&self) -> u64 {
        self.entropy as u64 ^ (self.entropy >> 64) as u64
    }

    /// Becomes a new process in the eyes of other peers.
    pub(crate) fn reincarnate(&mut self) {
        self.entropy = self.entropy.wrapping_add(0x9e37_79b9_7f4a_7c15);
    }

    fn connect(&mut self, slot: usize, key: &Key) -> Box<Connection> {
        self.connections = self.connections.wrapping_add(1);
        let entropy = self.entropy ^ u128::from(self.connections) << 96;
        let [local, remote] = [self.slot, slot].map(|slot| PeerId::new(slot as u16));
        let connection = Connection::new(local, remote, key.clone(), self.terms.clone(), entropy);
        Box::new(connection.with_incarnation(self.incarnation()))
    }
}

/// What an authentic packet did.
#[derive(Default)]
pub(crate) struct Arrival<'a> {
    pub(crate) payload: Option<Payload<'a>>,
    /// It ended a handshake, and the link is now to that process.
    pub(crate) has_linked: bool,
    pub(crate) has_moved: bool,
    pub(crate) refusal: Option<Vec<Mismatch>>,
}

pub(crate) struct Door<A> {
    slot: usize,
    key: Key,
    address: Option<A>,
    link: Option<Box<Connection>>,
    /// Kept apart from `link`, because a replayed hello must not disturb it.
    handshake: Option<Box<Connection>>,
    /// Where a packet came from that the handshake may answer with one hello.
    caller: Option<A>,
    next_dial: Time,
    /// A link that has carried no data for this long since its handshake is dialled again. It must
    /// span several ticks, or every hello of a slow game would start a new handshake.
    doubt_after: Duration,
}

impl<A: Clone + PartialEq> Door<A> {
    pub(crate) fn new(slot: usize, key: Key, address: Option<A>, doubt_after: Duration) -> Self {
        Self {
            slot,
            key,
            address,
            link: None,
            handshake: None,
            caller: None,
            next_dial: Time::ZERO,
            doubt_after,
        }
    }

    pub(crate) fn address(&self) -> Option<&A> {
        self.address.as_ref()
    }

    pub(crate) fn set_address(&mut self, address: A) {
        self.address = Some(address);
    }

    #[inline]
    pub(crate) fn link(&self) -> Option<&Connection> {
        self.link.as_deref()
    }

    #[inline]
    pub(crate) fn link_mut(&mut self) -> Option<&mut Connection> {
        self.link.as_deref_mut()
    }

    /// The link, if it is to that address and no handshake could have a claim on a packet.
    #[inline]
    pub(crate) fn sole_link_at(&mut self, address: &A) -> Option<&mut Connection> {
        let is_sole = self.handshake.is_none() && self.address.as_ref() == Some(address);
        self.link_mut().filter(|_| is_sole)
    }

    #[inline]
    pub(crate) fn incarnation(&self) -> Option<u64> {
        self.link()?.remote_incarnation()
    }

    /// Whether there is a link that needs no second try. The other end may have answered this
    /// process and then linked with one that called from the same slot a moment before.
    #[inline]
    pub(crate) fn is_settled(&self, now: Time) -> bool {
        self.link().is_some_and(Connection::is_mutual) || self.is_lately_heard(now)
    }

    /// Whether there is a link to that process, and neither end needs a hello.
    #[inline]
    pub(crate) fn is_mutual_with(&self, incarnation: Option<u64>) -> bool {
        self.link().is_some_and(|link| {
            link.is_mutual() && !link.owes_hello() && link.remote_incarnation() == incarnation
        })
    }

    #[inline]
    pub(crate) fn has_caller(&self) -> bool {
        self.caller.is_some()
    }

    #[inline]
    pub(crate) fn is_lately_heard(&self, now: Time) -> bool {
        self.link().is_some_and(|link| now.since(link.last_heard_at()) < self.doubt_after)
    }

    /// Forgets the link. A handshake goes on, as the other end may have finished it.
    pub(crate) fn hang_up(&mut self) {
        self.link = None;
    }

    /// Forgets any link or handshake with another process than this.
    pub(crate) fn keep_only(&mut self, incarnation: Option<u64>) {
        for connection in [&mut self.link, &mut self.handshake] {
            connection
                .take_if(|it| it.remote_incarnation().is_some_and(|it| Some(it) != incarnation));
        }
    }

    /// Has an unfinished handshake say its hello again. The other end may have finished it, and then
    /// no longer reads the link. It goes to the link's address, as the caller's may be forged.
    pub(crate) fn repeat_answer(&mut self) {
        let is_unfinished = self.handshake.as_ref().is_some_and(|handshake| {
            *handshake.state() == State::Connecting && handshake.remote_incarnation().is_some()
        });
        if is_unfinished && self.caller.is_none() {
            self.caller = self.address.clone();
        }
    }

    pub(crate) fn reset(&mut self) {
        (self.link, self.handshake, self.caller) = (None, None, None);
    }

    pub(crate) fn handle_packet<'a>(
        &mut self,
        now: Time,
        from: &A,
        packet: &Packet<'a>,
        credentials: &mut Credentials,
    ) -> Result<Arrival<'a>, Rejection> {
        let claimed = packet.claimed_incarnation();
        if let Some(link) = &mut self.link
            && claimed.is_none_or(|claimed| link.remote_incarnation() == Some(claimed))
        {
            match link.handle_packet(now, packet) {
                Err(Rejection::Unauthentic) if claimed.is_none() && self.handshake.is_some() => {}
                // The other end may have lost or never had this link, and be calling afresh.
                // A mere repeat is no call: two nonces here would pair with its one, and deadlock.
                Err(Rejection::Replayed)
                    if claimed.is_some()
                        && !link.knows_nonce_of(packet)
                        && (!link.is_mutual()
                            || now.since(link.last_heard_at()) >= self.doubt_after) => {}
                Err(rejection) => return Err(rejection),
                Ok(payload) => {
                    // An overtaken packet may come from where the peer used to be.
                    let is_newest = payload.as_ref().is_none_or(|payload| payload.behind == 0);
                    let has_moved = is_newest && self.address.as_ref() != Some(from);
                    if has_moved {
                        self.address = Some(from.clone());
                    }
                    return Ok(Arrival { payload, has_moved, ..Arrival::default() });
                }
            }
        }
        self.continue_handshake(now, from, packet, credentials)
    }

    #[cold]
    fn continue_handshake<'a>(
        &mut self,
        now: Time,
        from: &A,
        packet: &Packet<'a>,
        credentials: &mut Credentials,
    ) -> Result<Arrival<'a>, Rejection> {
        let claimed = packet.claimed_incarnation();
        let is_refused = |handshake: &Connection| matches!(handshake.state(), State::Refused(_));
        let is_over = (self.handshake.as_deref())
            .is_none_or(|old| is_refused(old) && old.remote_incarnation() != claimed);
        let payload = match &mut self.handshake {
            Some(handshake) if !is_over => {
                let was_refused = is_refused(handshake);
                // The other end may be sending data under a nonce that a replay has displaced here.
                if claimed.is_none() && self.link.is_none() && self.address.as_ref() == Some(from) {
                    self.caller = Some(from.clone());
                }
                let payload = handshake.handle_packet(now, packet)?;
                if was_refused {
                    self.caller = Some(from.clone());
                    return Ok(Arrival::default());
                }
                payload
            }
            _ if claimed.is_none() => return Err(Rejection::Foreign),
            _ => {
                let mut handshake = credentials.connect(self.slot, &self.key);
                let payload = handshake.handle_packet(now, packet)?;
                self.handshake = Some(handshake);
                payload
            }
        };
        self.caller = Some(from.clone());
        match self.handshake.as_deref().map(Connection::state) {
            Some(State::Established) => {
                (self.link, self.address) = (self.handshake.take(), self.caller.take());
                Ok(Arrival { payload, has_linked: true, ..Arrival::default() })
            }
            Some(State::Refused(found)) => {
                Ok(Arrival { refusal: Some(found.clone()), ..Arrival::default() })
            }
            _ => Ok(Arrival::default()),
        }
    }

    /// Replaces `out` with a hello, if one is due, and says where it goes. With `dial_every` this
    /// end calls; without, it only answers.
    #[inline]
    pub(crate) fn poll_hello(
        &mut self,
        now: Time,
        dial_every: Option<Duration>,
        credentials: &mut Credentials,
        out: &mut Vec<u8>,
    ) -> Option<A> {
        if self.link.as_mut().is_some_and(|link| link.poll_hello(now, out)) {
            return self.address.clone();
        }
        let is_playing = credentials.is_playing;
        let mut poll = |handshake: &mut Connection| {
            handshake.set_playing(is_playing);
            handshake.poll_hello(now, out)
        };
        if self.caller.is_some() && self.handshake.as_deref_mut().is_some_and(&mut poll) {
            return self.caller.take();
        }
        let interval = dial_every.filter(|_| now >= self.next_dial && self.address.is_some())?;
        let handshake =
            self.handshake.get_or_insert_with(|| credentials.connect(self.slot, &self.key));
        if !poll(handshake) {
            return None;
        }
        self.next_dial = now + interval;
        self.address.clone()
    }
}
