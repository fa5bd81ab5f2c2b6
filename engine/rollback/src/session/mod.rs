//! One peer's part in a match, as its game drives it. The work is its [`Role`]'s.

mod controls;
#[cfg(test)]
mod tests;

use std::time::Duration;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::{DataPacket, Greeting, HelloPacket, Packet, Rejection};
use lagstorm_core::{Game, Input, PlayerId, RejectedPackets, Snapshot, Time};

use crate::context::Context;
use crate::replay::Telemetry;
use crate::role::Role;
use crate::witness::Witness;
use crate::{Error, Event, Request, Tick};

/// What the builder was given to validate inputs with.
pub(crate) type Validator<I> = Option<Box<dyn Fn(&mut I) + Send>>;

/// One peer's part in a rollback match, with input `I`, snapshot `S` and peer address `A`.
///
/// Each time your loop wakes:
///
/// 1. Give it every datagram that has come, with [`handle_datagram`](Self::handle_datagram).
/// 2. While [`next_tick`](Self::next_tick) is due, call [`tick`](Self::tick), and then either
///    [`drive`](Self::drive) or [`poll_request`](Self::poll_request) until it gives `None`.
/// 3. Send what [`poll_transmit`](Self::poll_transmit) gives, until it gives `None`.
/// 4. Read [`poll_event`](Self::poll_event) until it gives `None`.
///
/// The times that you pass must never go back.
pub struct Session<I, S, A> {
    cx: Context<I, S, A>,
    role: Role<I>,
    is_round_due: bool,
    /// What each datagram is decrypted into.
    plain: Vec<u8>,
    rejected: RejectedPackets,
    validator: Validator<I>,
    witness: Witness<I>,
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(crate) fn new(cx: Context<I, S, A>, validator: Validator<I>, witness: Witness<I>) -> Self {
        let (role, plain) = (Role::new(&cx), Vec::with_capacity(crate::MAX_DATAGRAM_BYTES));
        Self {
            cx,
            role,
            is_round_due: false,
            plain,
            rejected: RejectedPackets::default(),
            validator,
            witness,
        }
    }

    /// Takes a datagram. One that is corrupt, forged, replayed or from a stranger is counted in
    /// [`stats`](Self::stats), and changes no frame. A replayed hello may still be answered.
    pub fn handle_datagram(&mut self, now: Time, from: &A, datagram: &[u8]) {
        let outcome = match Packet::parse(datagram) {
            _ if matches!(self.role, Role::Left(_)) => Err(Rejection::Foreign),
            Some(Packet::Data(packet)) => self.handle_data(now, from, &packet),
            Some(Packet::Hello(packet)) => self.handle_hello(now, from, &packet),
            None => Err(Rejection::Malformed),
        };
        if let Err(rejection) = outcome {
            self.rejected.count(rejection);
        }
    }

    #[inline]
    fn handle_data(&mut self, now: Time, from: &A, packet: &DataPacket) -> Result<(), Rejection> {
        let (slot, peers) = (packet.claimed_sender(), &mut self.cx.peers);
        let connection = peers.connections.get_mut(slot).ok_or(Rejection::Foreign)?;
        let payload =
            connection.handle_data(now, from, packet, &mut peers.process, &mut self.plain)?;
        peers.is_busy |= connection.owes_hello();
        if payload.is_none() && !peers.is_linked(slot) {
            self.role.handle_link(&mut self.cx, slot, now);
            return Ok(());
        }
        let handled = self.role.handle_data(&mut self.cx, (slot, packet.channel()), payload, now);
        handled.map_err(|Malformed| Rejection::Malformed)
    }

    #[cold]
    fn handle_hello(&mut self, now: Time, from: &A, packet: &HelloPacket) -> Result<(), Rejection> {
        let slot = self.slot_for(from, packet).ok_or(Rejection::Foreign)?;
        let (may_replace, peer) = (self.role.may_replace(&self.cx, slot, now), self.cx.id(slot));
        let (was_linked, peers) = (self.cx.peers.is_linked(slot), &mut self.cx.peers);
        let greeting = peers.connections[slot].handle_hello(
            now,
            from,
            packet,
            &mut peers.process,
            may_replace,
        )?;
        peers.is_busy = true;
        let event = match greeting {
            Greeting::Nothing if was_linked && !peers.is_linked(slot) => {
                self.role.handle_link(&mut self.cx, slot, now);
                return Ok(());
            }
            Greeting::Nothing => return Ok(()),
            Greeting::Moved => Event::AddressChanged { peer },
            Greeting::Refused(mismatches) => Event::Refused { peer, mismatches },
            Greeting::Linked => {
                peers.address_messages(slot);
                self.role.handle_link(&mut self.cx, slot, now);
                Event::Connected { peer }
            }
        };
        self.cx.events.push_back(event);
        Ok(())
    }

    /// Before a match, a hello is routed by its address if it can be: its sender may hold another
    /// roster, and should be told so.
    fn slot_for(&self, from: &A, packet: &HelloPacket) -> Option<usize> {
        let peers = &self.cx.peers;
        let claimed = Some(packet.claimed_sender()).filter(|&slot| self.is_remote(slot));
        let is_at = |slot: &usize| peers.connections[*slot].address() == Some(from);
        let by_address = || {
            peers
                .slots()
                .filter(|&slot| peers.link(slot).is_none() && self.is_remote(slot))
                .find(is_at)
        };
        if matches!(self.role, Role::Playing(_)) {
            claimed
        } else {
            claimed.filter(is_at).or_else(by_address).or(claimed)
        }
    }

    fn is_remote(&self, slot: usize) -> bool {
        slot != self.cx.local() && self.cx.peers.slots().contains(&slot)
    }

    /// When the next tick is due. A caller that wakes late finds several due, unless it is over a
    /// second late; time lost to that or to a stall is not made up.
    pub fn next_tick(&self) -> Time {
        self.cx.schedule.next()
    }

    /// Gives up the ticks that are overdue, so that just one is due. Call it when the process was
    /// suspended rather than slow, as after a loading pause.
    pub fn skip_missed_ticks(&mut self, now: Time) {
        self.cx.schedule.skip_to(now);
    }

    /// The current length of a tick, which time sync moves by up to 5% to keep peers level. A loop
    /// with a timer of its own can follow this instead of [`next_tick`](Self::next_tick).
    pub fn tick_length(&self) -> Duration {
        self.cx.schedule.tick_length()
    }

    /// Runs one tick, and leaves requests for the game.
    ///
    /// `press` is called once for each local player if the match advances with them in it, and not
    /// on a stalled tick. The exception is lockstep with no input delay, where a frame's press is
    /// taken on the first tick that waits for that frame.
    ///
    /// # Errors
    /// If the last tick's requests are still waiting, or a press cannot be sent.
    pub fn tick(&mut self, now: Time, press: impl FnMut(PlayerId) -> I) -> Result<Tick, Error> {
        if self.cx.simulation.timeline.has_requests() {
            return Err(Error::RequestsPending);
        }
        self.cx.schedule.begin_tick(now);
        self.cx.ticks += 1;
        let tick = self.role.tick(&mut self.cx, now, press)?;
        self.is_round_due = true;
        self.cx.schedule.end_tick(now, tick == Tick::Advanced);
        Ok(tick)
    }

    /// The next thing for the game to do. Its inputs have been through any
    /// [`validate_input`](crate::SessionBuilder::validate_input) that the builder was given.
    ///
    /// # Errors
    /// If an earlier save was not carried out, or a snapshot cannot be serialised.
    pub fn poll_request(&mut self) -> Result<Option<Request<'_, I, S>>, Error> {
        self.next_request(|_| {})
    }

    #[inline]
    fn next_request(
        &mut self,
        validate: impl Fn(&mut I),
    ) -> Result<Option<Request<'_, I, S>>, Error> {
        let validate = |input: &mut I| {
            self.validator.iter().for_each(|validator| validator(input));
            validate(input);
        };
        self.cx.simulation.timeline.poll_request(&mut self.witness, &validate)
    }

    /// Carries out every waiting request on `game`, with inputs that have been through its
    /// [`validate_input`](Game::validate_input).
    ///
    /// # Errors
    /// If a snapshot cannot be serialised.
    pub fn drive(&mut self, game: &mut impl Game<Input = I, Snapshot = S>) -> Result<(), Error> {
        self.drive_validated(game)
    }

    #[inline]
    fn drive_validated<G: Game<Input = I, Snapshot = S>>(
        &mut self,
        game: &mut G,
    ) -> Result<(), Error> {
        while let Some(request) = self.next_request(G::validate_input)? {
            request.apply(game);
        }
        Ok(())
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self, now: Time) -> Option<(&A, &[u8])> {
        if std::mem::take(&mut self.is_round_due) {
            self.role.send_round(&mut self.cx, now);
        }
        if self.cx.peers.is_busy && !self.cx.peers.has_datagram() {
            self.role.flush(&mut self.cx, now);
        }
        self.cx.peers.poll_datagram()
    }

    /// The next event.
    #[inline]
    pub fn poll_event(&mut self) -> Option<Event> {
        let mut event = self.cx.events.pop_front()?;
        if let Event::Dump { dump, .. } = &mut event {
            dump.telemetry = Some(self.telemetry());
        }
        Some(self.witness.annotate(event))
    }

    /// Ends the session, and gives the events that remain. A desync whose evidence is still on its
    /// way yields a one-sided dump. The other peers are told only by [`leave`](Self::leave).
    pub fn close(mut self) -> Vec<Event> {
        self.role.stop_watching(&mut self.cx, "had not answered when the session was closed");
        std::iter::from_fn(|| self.poll_event()).collect()
    }

    /// The bytes to append to the replay file, if there are any and
    /// [`record_replay`](crate::SessionBuilder::record_replay) is on. They are whole lines, and
    /// pile up until they are taken. After [`leave`](Self::leave) they end the replay.
    pub fn poll_replay(&mut self) -> Option<&[u8]> {
        if matches!(self.role, Role::Left(_)) {
            return self.finish_replay();
        }
        if self.witness.recorder()?.wants_telemetry() {
            self.record_telemetry();
        }
        self.witness.recorder()?.poll()
    }

    /// Stops recording without leaving, and gives the replay's last bytes. A replay that is
    /// not ended reads as cut off.
    pub fn finish_replay(&mut self) -> Option<&[u8]> {
        self.finish_replay_telemetry();
        self.witness.recorder()?.finish()
    }

    /// Records the replay's last telemetry now, so that what follows is left out of its figures.
    /// Frames are still recorded.
    #[doc(hidden)]
    pub fn finish_replay_telemetry(&mut self) {
        self.record_telemetry();
        if let Some(recorder) = self.witness.recorder() {
            recorder.finish_telemetry();
        }
    }

    fn record_telemetry(&mut self) {
        let telemetry = self.telemetry();
        if let Some(recorder) = self.witness.recorder() {
            recorder.write_telemetry(telemetry);
        }
    }

    fn telemetry(&self) -> Telemetry {
        let peers = self.cx.config.layout.ids.iter().zip(&self.cx.config.names);
        let links = peers.filter_map(|(&id, name)| Some((id, name.clone(), self.link_stats(id)?)));
        let crate::SessionStats { rollbacks, max_rollback, mispredictions, stalled_ticks, .. } =
            self.stats();
        Telemetry::new(
            self.confirmed_frame(),
            [rollbacks, max_rollback, mispredictions, stalled_ticks],
            links,
        )
    }

    /// Panics if the session is in a state that no input should lead to.
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        self.cx.peers.connections.iter().for_each(|connection| connection.check_invariants());
        self.role.check_invariants(&self.cx);
    }
}
