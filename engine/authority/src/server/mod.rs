//! The end that owns the state.

mod buffer;
mod guest;
mod history;
mod known;
mod lead;
mod packer;
mod receive;
mod replica;
mod tick;
mod ticket;

use guest::Guest;
use history::History;
use lagstorm_core::connection::{Budget, Connection, Process};
use lagstorm_core::{Frame, InputStatus, LinkStats, PlayerId, PlayerInput, RejectedPackets, Time};
use packer::Packer;
pub use ticket::Ticket;

use crate::capture::Schemas;
use crate::event::Events;
use crate::outbox::Outbox;
use crate::remote::{Remote, check_message};
use crate::settings::{SERVER, peer_of};
use crate::{Authoritative, BuildError, DropCause, Error, MAX_PLAYERS, Match, ServerEvent};

/// Runs a game for clients whose addresses are of type `A`.
///
/// [`admit`](Self::admit) players whenever you like. On each turn of your loop:
///
/// 1. Give each datagram to [`handle_datagram`](Self::handle_datagram).
/// 2. While [`next_tick`](Self::next_tick) is not after now, call [`tick`](Self::tick).
/// 3. Send all that [`poll_transmit`](Self::poll_transmit) gives.
/// 4. Read all that [`poll_event`](Self::poll_event) gives.
pub struct Server<G: Authoritative, A> {
    rules: Match,
    process: Process,
    schemas: Schemas<G>,
    seats: Vec<Option<Seat<G::Input, A>>>,
    inputs: Vec<PlayerInput<G::Input>>,
    frame: u64,
    /// When the tick after this frame was due.
    origin: Option<(Time, u64)>,
    ticked_at: Time,
    listening_since: Time,
    history: History,
    packer: Packer,
    /// The last datagram, decrypted.
    plain: Vec<u8>,
    outbox: Outbox<A>,
    events: Events<ServerEvent>,
    stats: ServerStats,
}

struct Seat<I, A> {
    ticket: Ticket,
    remote: Remote<A>,
    /// What is kept for the process that the link is to. It is dropped when that changes.
    guest: Option<Guest<I>>,
}

impl<I, A> Seat<I, A> {
    fn has_joined(&self) -> bool {
        self.guest.as_ref().is_some_and(|guest| guest.has_joined)
    }
}

/// A server's totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Ticks on which a player's input had not come.
    pub late_inputs: u64,
    /// Aimed inputs that were judged.
    pub rewinds: u64,
    /// Those that claimed an older view than `max_rewind`, or their latency, allows.
    pub capped_rewinds: u64,
    /// Updates that were due, and had to wait for room.
    pub deferred_updates: u64,
    /// Updates that were sent whole because their baseline was too old, or of another kind.
    pub full_state_fallbacks: u64,
    /// The last field whose value was outside its declared range, and so was not sent as it was.
    pub last_out_of_range: Option<&'static str>,
    /// Datagrams that it dropped.
    pub rejected: RejectedPackets,
}

impl<G: Authoritative, A: Clone + PartialEq> Server<G, A> {
    /// A server with seats for so many players, none of whom is admitted yet.
    ///
    /// `entropy` must be random, and new for each server: its links' keys come from it.
    ///
    /// # Errors
    /// If a setting is outside its limits, or a declared field cannot be coded.
    pub fn new(rules: Match, players: usize, entropy: u128) -> Result<Self, BuildError> {
        BuildError::check("the number of players", players as u64, 1, MAX_PLAYERS as u64)?;
        let schemas = Schemas::new()?;
        Ok(Self {
            process: rules.process(SERVER, schemas.layouts(), entropy)?,
            rules,
            schemas,
            seats: (0..players).map(|_| None).collect(),
            inputs: vec![PlayerInput::new(G::Input::default(), InputStatus::Absent); players],
            frame: 0,
            origin: None,
            ticked_at: Time::ZERO,
            listening_since: Time::ZERO,
            history: History::default(),
            packer: Packer::default(),
            plain: Vec::new(),
            outbox: Outbox::new(),
            events: Events::new(),
            stats: ServerStats::default(),
        })
    }

    /// Lets whoever has the ticket's key join as `player`, as often as they like. Anyone who had the
    /// seat is expelled.
    ///
    /// # Errors
    /// If there is no such seat, another has the same key, or a setting is outside its limits.
    pub fn admit(&mut self, player: PlayerId, ticket: Ticket) -> Result<(), BuildError> {
        BuildError::check("the player", player.index() as u64, 0, self.seats.len() as u64 - 1)?;
        let ticket = ticket.checked(self.rules.tick_rate)?;
        let shares = |&(seat, other): &(&Option<Seat<_, _>>, u16)| {
            other as usize != player.index()
                && seat.as_ref().is_some_and(|it| it.ticket.key == ticket.key)
        };
        if let Some((_, other)) = self.seats.iter().zip(0..).find(shares) {
            return Err(BuildError::SharedKey(PlayerId::new(other)));
        }
        self.expel(player);
        let budget = Budget::new(ticket.service.bandwidth_budget, ticket.service.snapshot_rate);
        let remote =
            Remote::new(Connection::new(peer_of(player), ticket.key.clone(), None, budget));
        self.seats[player.index()] = Some(Seat { ticket, remote, guest: None });
        Ok(())
    }

    /// Says goodbye to a player, and takes back their ticket.
    pub fn expel(&mut self, player: PlayerId) {
        self.take_ticket(player, DropCause::Expelled);
    }

    /// Says goodbye to everyone, and takes back every ticket. Send what
    /// [`poll_transmit`](Self::poll_transmit) then gives.
    pub fn shut_down(&mut self) {
        for player in (0..self.seats.len() as u16).map(PlayerId::new) {
            self.take_ticket(player, DropCause::Left);
        }
    }

    fn take_ticket(&mut self, player: PlayerId, cause: DropCause) {
        if player.index() < self.seats.len() {
            self.part_with(player, cause);
            self.seats[player.index()] = None;
        }
    }

    fn part_with(&mut self, player: PlayerId, cause: DropCause) {
        let Some(Seat { guest, remote, .. }) = &mut self.seats[player.index()] else { return };
        remote.connection.forget_unused_link();
        remote.say_goodbye(self.ticked_at, cause, &mut self.outbox);
        let guest = guest.take();
        self.see_off(player, guest, cause);
    }

    fn see_off(&mut self, player: PlayerId, guest: Option<Guest<G::Input>>, cause: DropCause) {
        if guest.is_some_and(|guest| guest.has_joined) {
            self.events.push(ServerEvent::Dropped {
                player,
                last_frame: self.current_frame(),
                cause,
            });
        }
    }

    /// Sends a player a message, which arrives once and in order while they stay connected.
    ///
    /// # Errors
    /// If it is too large, the player has not joined, or too many are waiting for them.
    pub fn send_message(&mut self, player: PlayerId, message: &[u8]) -> Result<(), Error> {
        let seat = self.seats.get_mut(player.index()).and_then(Option::as_mut);
        seat.filter(|it| it.has_joined()).ok_or(Error::NotConnected)?.remote.queue_message(message)
    }

    /// Sends a message to everyone who has joined. A player with too many waiting is disconnected,
    /// rather than left with a gap.
    ///
    /// # Errors
    /// If it is too large.
    pub fn broadcast_message(&mut self, message: &[u8]) -> Result<(), Error> {
        check_message(message)?;
        for player in (0..self.seats.len() as u16).map(PlayerId::new) {
            if self.send_message(player, message) == Err(Error::MessagesBackedUp) {
                self.part_with(player, DropCause::Flooded);
            }
        }
        Ok(())
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self, now: Time) -> Option<(&A, &[u8])> {
        // Datagrams are paced as they are made, so each one that is waiting may go.
        let _ = now;
        self.outbox.poll()
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.poll()
    }

    /// The next line of the key log, with its line feed, if [`Match::log_keys`] asked for one.
    pub fn poll_key_log(&mut self) -> Option<String> {
        self.process.poll_key_log()
    }

    /// The last frame that it simulated.
    pub fn current_frame(&self) -> Frame {
        Frame::new(self.frame)
    }

    /// What it simulated that frame with, for a replay. Aimed inputs are as they were judged.
    pub fn inputs(&self) -> &[PlayerInput<G::Input>] {
        &self.inputs
    }

    /// The condition of a player's link, if they have joined.
    pub fn link_stats(&self, player: PlayerId) -> Option<LinkStats> {
        let seat = self.seats.get(player.index())?.as_ref()?;
        seat.has_joined().then(|| seat.remote.stats())
    }

    /// Its totals.
    pub fn stats(&self) -> ServerStats {
        self.stats
    }

    /// What it holds in buffers that can grow. Adding it up takes a while.
    pub fn buffered_bytes(&self) -> usize {
        let bytes = |seat: &Seat<_, _>| {
            seat.remote.connection.buffered_bytes() + seat.guest.as_ref().map_or(0, Guest::bytes)
        };
        self.seats.iter().flatten().map(bytes).sum::<usize>() + self.history.bytes()
    }

    /// # Panics
    /// If it is in a state that no input should lead to.
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        for Seat { remote: Remote { connection, .. }, guest, .. } in self.seats.iter().flatten() {
            connection.check_invariants();
            assert!(guest.is_some() || connection.established().is_none(), "a link has no guest");
            assert!(guest.is_none() || connection.link().is_some(), "a guest has no link");
        }
    }
}

impl<G: Authoritative, A: Clone + PartialEq> std::fmt::Debug for Server<G, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server")
            .field("current_frame", &self.current_frame())
            .finish_non_exhaustive()
    }
}
