//! One peer's part in a match.

mod membership;

use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{Packet, Rejection, State};
use lagstorm_core::{
    ChecksumKind, Frame, Game, Input, LinkStats, MAX_DATAGRAM_BYTES, PeerId, PlayerId,
    RejectedPackets, Snapshot, Time,
};
use membership::Phase;

use crate::desync::dump::Identity;
use crate::desync::{Case, Watch};
use crate::input::{InputQueue, Outbox, Presses};
use crate::link::{Link, Outgoing};
use crate::pacing::Schedule;
use crate::status::{Digest, Status};
use crate::timeline::Timeline;
use crate::witness::Witness;
use crate::{Error, Event, Request, SessionStats, Tick};

pub(crate) struct Settings {
    pub(crate) tick_rate: u32,
    pub(crate) input_delay: u32,
    pub(crate) max_prediction: u32,
    pub(crate) checksum: ChecksumKind,
    pub(crate) disconnect_timeout: Duration,
}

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
    settings: Settings,
    identity: Identity,
    local: PeerId,
    phase: Phase,
    schedule: Schedule,
    timeline: Timeline<I, S>,
    presses: Presses<I>,
    outgoing: Outgoing,
    /// Every peer but the local one, in roster order.
    links: Vec<Link<I, A>>,
    /// The link that `poll_transmit` looks at first.
    transmit_cursor: usize,
    bits: BitWriter,
    datagram: Vec<u8>,
    events: VecDeque<Event>,
    stalled_ticks: u64,
    rejected: RejectedPackets,
    witness: Witness<I>,
}

impl<I: Input, S: Snapshot, A: PartialEq> Session<I, S, A> {
    pub(crate) fn new(
        settings: Settings,
        identity: Identity,
        local: PeerId,
        presses: Presses<I>,
        links: Vec<Link<I, A>>,
        players: Vec<InputQueue<I>>,
        witness: Witness<I>,
    ) -> Self {
        let mut session = Self {
            identity,
            local,
            phase: Phase::Connecting,
            schedule: Schedule::new(settings.tick_rate),
            timeline: Timeline::new(players, settings.max_prediction.into(), settings.checksum),
            presses,
            outgoing: Outgoing {
                status: Status::default(),
                inputs: Outbox::new(),
                digest_bits: Digest::bits(settings.checksum),
            },
            links,
            transmit_cursor: 0,
            bits: BitWriter::default(),
            // The bit writer appends whole words before it trims them.
            datagram: Vec::with_capacity(MAX_DATAGRAM_BYTES + 8),
            events: VecDeque::new(),
            stalled_ticks: 0,
            rejected: RejectedPackets::default(),
            witness,
            settings,
        };
        for _ in 0..session.settings.input_delay {
            session.take_presses(|_| I::default()).expect("the builder tried the neutral input");
        }
        session
    }

    /// Takes a datagram. One that is corrupt, forged, replayed or from a stranger is counted in
    /// [`stats`](Self::stats) and has no other effect.
    pub fn handle_datagram(&mut self, now: Time, from: &A, datagram: &[u8]) {
        if let Err(rejection) = self.accept_datagram(now, from, datagram) {
            self.rejected.count(rejection);
        }
    }

    fn accept_datagram(&mut self, now: Time, from: &A, datagram: &[u8]) -> Result<(), Rejection> {
        let packet = Packet::parse(datagram).ok_or(Rejection::Malformed)?;
        let index = match packet.claimed_sender() {
            Some(peer) => self.link_index(peer),
            None => self.links.iter().position(|link| link.address == *from),
        };
        let link = index.map(|index| &mut self.links[index]);
        let link = link.filter(|link| link.address == *from).ok_or(Rejection::Foreign)?;

        let was_connecting = matches!(link.connection.state(), State::Connecting);
        let payload = link.connection.handle_packet(now, &packet)?;
        if was_connecting {
            let peer = link.peer;
            self.events.extend(match link.connection.state() {
                State::Connecting => None,
                State::Established => Some(Event::Connected { peer }),
                State::Refused(found) => Some(Event::Refused { peer, mismatches: found.clone() }),
            });
        }
        let Some(payload) = payload else { return Ok(()) };
        link.handle_payload(&payload, &self.outgoing, &mut self.timeline)
            .map_err(|_| Rejection::Malformed)
    }

    fn link_index(&self, peer: usize) -> Option<usize> {
        let local = self.local.index();
        (peer != local && peer <= self.links.len()).then(|| peer - usize::from(peer > local))
    }

    /// When the next tick is due. A caller that wakes late finds several due, unless it is over a
    /// second late; time lost to that or to a stall is not made up.
    pub fn next_tick(&self) -> Time {
        self.schedule.next()
    }

    /// Gives up the ticks that are overdue, so that just one is due. Call it when the process was
    /// suspended rather than slow, as after a loading pause.
    pub fn skip_missed_ticks(&mut self, now: Time) {
        self.schedule.skip_to(now);
    }

    /// The current length of a tick, which time sync moves by up to 5% to keep peers level. A loop
    /// with a timer of its own can follow this instead of [`next_tick`](Self::next_tick).
    pub fn tick_length(&self) -> Duration {
        self.schedule.tick_length()
    }

    /// Runs one tick, and leaves requests for the game.
    ///
    /// `press` is called once for each local player if the match advances, and not on a stalled
    /// tick. The exception is lockstep with no input delay, where a frame's press is taken on the
    /// first tick that waits for that frame.
    ///
    /// # Errors
    /// If the last tick's requests are still waiting, or a press cannot be sent.
    pub fn tick(&mut self, now: Time, press: impl FnMut(PlayerId) -> I) -> Result<Tick, Error> {
        if self.timeline.has_requests() {
            return Err(Error::RequestsPending);
        }
        self.schedule.begin_tick(now);
        self.update_membership(now);
        let tick = if matches!(self.phase, Phase::Playing { .. }) {
            self.compare_checksums(now);
            let in_match = self.links.iter().filter(|link| link.is_in_match());
            self.schedule.nudge(in_match.map(|link| &link.lead));
            self.play(press)?
        } else {
            Tick::Connecting
        };
        self.links.iter_mut().for_each(Link::begin_tick);
        self.transmit_cursor = 0;
        self.schedule.end_tick(now, tick == Tick::Advanced);
        Ok(tick)
    }

    fn play(&mut self, press: impl FnMut(PlayerId) -> I) -> Result<Tick, Error> {
        let (mut remote_known, mut acked) = (u64::MAX, self.outgoing.inputs.newest());
        for link in self.links.iter().filter(|link| link.is_in_match()) {
            remote_known = remote_known.min(link.inbox.held());
            acked = acked.min(link.acked);
        }
        self.outgoing.inputs.discard_through(acked);

        let pressed_frame = self.timeline.current() + 1 + u64::from(self.settings.input_delay);
        let is_in_window = self.timeline.can_advance(remote_known);
        // With no window and no delay, each peer would wait for the other's press for ever.
        let presses_first = self.settings.max_prediction == 0 && self.settings.input_delay == 0;
        if (is_in_window || presses_first)
            && self.outgoing.inputs.newest() < pressed_frame
            && self.outgoing.inputs.has_room(acked)
        {
            self.take_presses(press)?;
        }
        let advances = is_in_window && self.outgoing.inputs.newest() >= pressed_frame;
        self.timeline.plan_tick(advances);
        self.stalled_ticks += u64::from(!advances);
        Ok(if advances { Tick::Advanced } else { Tick::Stalled })
    }

    fn take_presses(&mut self, press: impl FnMut(PlayerId) -> I) -> Result<(), Error> {
        self.presses.take(press, &mut self.outgoing.inputs, &mut self.timeline.players)
    }

    fn compare_checksums(&mut self, now: Time) {
        let mut needed_from = u64::MAX;
        for index in 0..self.links.len() {
            if self.links[index].is_in_match() {
                self.compare_with(index, now);
                needed_from = needed_from.min(self.links[index].watch.needs_from());
            }
        }
        self.timeline.history.release_before(needed_from);
    }

    fn compare_with(&mut self, index: usize, now: Time) {
        let (digest, digest_bits) = (self.links[index].status.digest, self.outgoing.digest_bits);
        let (watch, mut case) = self.case(index, now);
        watch.update::<S>(digest, digest_bits, &mut case);
    }

    /// Makes what it can of a peer's last words, as no more will be read. `reason` follows the
    /// peer's name in a one-sided dump.
    fn stop_watching(&mut self, index: usize, now: Time, reason: &str) {
        let link = &self.links[index];
        if link.is_in_match() && !self.has_split_from(link) {
            self.compare_with(index, now);
        }
        let (watch, mut case) = self.case(index, now);
        watch.give_up::<S>(reason, &mut case);
    }

    fn case(&mut self, index: usize, now: Time) -> (&mut Watch<I>, Case<'_, I>) {
        let link = &mut self.links[index];
        let case = Case {
            now,
            peer: link.peer,
            peer_name: &link.name,
            identity: &self.identity,
            history: &self.timeline.history,
            reliable: &mut link.reliable,
            events: &mut self.events,
        };
        (&mut link.watch, case)
    }

    /// The next thing for the game to do.
    ///
    /// # Errors
    /// If an earlier save was not carried out, or a snapshot cannot be serialised.
    pub fn poll_request(&mut self) -> Result<Option<Request<'_, I, S>>, Error> {
        Ok(self.timeline.poll_request()?.inspect(|request| self.witness.observe(request)))
    }

    /// Carries out every waiting request on `game`.
    ///
    /// # Errors
    /// If a snapshot cannot be serialised.
    pub fn drive(&mut self, game: &mut impl Game<Input = I, Snapshot = S>) -> Result<(), Error> {
        while let Some(request) = self.poll_request()? {
            request.apply(game);
        }
        Ok(())
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self, now: Time) -> Option<(&A, &[u8])> {
        self.outgoing.status.frame = self.timeline.current();
        self.outgoing.status.digest = self.timeline.history.digest();
        while let Some(link) = self.links.get_mut(self.transmit_cursor) {
            if link.poll_datagram(now, &self.outgoing, &mut self.bits, &mut self.datagram) {
                return Some((&self.links[self.transmit_cursor].address, &self.datagram));
            }
            self.transmit_cursor += 1;
        }
        self.transmit_cursor = 0;
        None
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front().map(|event| self.witness.annotate(event))
    }

    /// The bytes to append to the replay file, if [`record_replay`](crate::SessionBuilder::record_replay)
    /// is on and there are any. They are whole lines, and pile up until they are taken.
    pub fn poll_replay(&mut self) -> Option<&[u8]> {
        self.witness.recorder()?.poll()
    }

    /// Stops recording, and gives the replay's last bytes. Without them it reads as cut off.
    pub fn finish_replay(&mut self) -> Option<&[u8]> {
        self.witness.recorder()?.finish()
    }

    /// Ends the session, and gives the events that remain. A desync whose evidence is still on its
    /// way yields a one-sided dump.
    pub fn close(mut self) -> Vec<Event> {
        for index in 0..self.links.len() {
            self.stop_watching(index, Time::ZERO, "had not answered when the session was closed");
        }
        std::iter::from_fn(|| self.poll_event()).collect()
    }

    /// The newest frame simulated.
    pub fn current_frame(&self) -> Frame {
        Frame::new(self.timeline.current())
    }

    /// The newest frame that no rollback can change.
    pub fn confirmed_frame(&self) -> Frame {
        Frame::new(self.timeline.confirmed())
    }

    /// The players on this machine.
    pub fn local_players(&self) -> impl Iterator<Item = PlayerId> + use<I, S, A> {
        self.presses.players()
    }

    /// Totals for the whole session.
    pub fn stats(&self) -> SessionStats {
        let mut stats = self.timeline.stats();
        stats.stalled_ticks = self.stalled_ticks;
        stats.rejected = self.rejected;
        stats.buffered_bytes += self.outgoing.inputs.buffered_bytes()
            + self
                .links
                .iter()
                .map(|link| link.reliable.buffered_bytes() + link.watch.buffered_bytes())
                .sum::<usize>();
        stats
    }

    /// The condition of the link to a remote peer; `None` for any other.
    pub fn link_stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.link_index(peer.index()).map(|index| self.links[index].connection.stats())
    }
}
