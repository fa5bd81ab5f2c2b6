//! One room: a task that owns a match, and the sockets of all who play in it.

mod guest;
mod practice;
mod recording;
mod seating;
mod traffic;

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use guest::Guest;
use lagstorm_authority::{DropCause, PlayerId, Server, ServerEvent, ServerStats};
use lagstorm_games::arena::{Arena, Verdict};
use lagstorm_net::entropy;
use lagstorm_web::{Hit, rules};
pub use practice::PRACTICE_BOT_PREFIX;
use recording::Recording;
pub use recording::ReplayPart;
use tokio::net::UdpSocket;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;

use crate::clock::Clock;
use crate::code::Code;
use crate::directory::Joiner;
use crate::farewell::Farewell;
use crate::host::Shared;

/// A crowd at the door must not hold up a tick, nor a room that is behind keep them out.
const JOINERS_PER_TICK: usize = 32;

/// Where a datagram came from, or goes.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Socket(PlayerId),
    Udp(SocketAddr),
}

pub(crate) struct Room {
    shared: Arc<Shared>,
    code: Code,
    clock: Clock,
    server: Server<Arena, Route>,
    arena: Arena,
    guests: Vec<Option<Guest>>,
    /// The guests who are not its own bots.
    visitors: usize,
    /// Only a room with UDP clients has one.
    udp: Option<UdpSocket>,
    /// The seats whose WebSockets have something to read.
    readable: (UnboundedSender<PlayerId>, UnboundedReceiver<PlayerId>),
    /// The kind of bot in each of the last seats.
    bot_kinds: Vec<String>,
    bots: JoinSet<()>,
    recording: Option<Box<Recording>>,
    counted: ServerStats,
}

impl Room {
    pub(crate) fn open(shared: Arc<Shared>, code: Code) -> io::Result<Box<Self>> {
        let (settings, seed) = (&shared.settings, u64::from(entropy()? as u32));
        let rules = rules(settings.seats, settings.tick_rate).disconnect_timeout(settings.timeout);
        let rules = if settings.key_log.is_some() { rules.log_keys() } else { rules };
        let bot_kinds = practice::bot_kinds(&code, settings);
        Ok(Box::new(Self {
            clock: Clock::start(),
            server: Server::new(rules, settings.seats, entropy()?).map_err(io::Error::other)?,
            arena: Arena::new(settings.seats, seed),
            guests: (0..settings.seats).map(|_| None).collect(),
            visitors: 0,
            udp: None,
            readable: mpsc::unbounded_channel(),
            recording: Recording::start(settings, &code, seed, bot_kinds.len()),
            bot_kinds,
            bots: JoinSet::new(),
            counted: ServerStats::default(),
            shared,
            code,
        }))
    }

    /// Runs until its last visitor has gone, or `inbox` is closed.
    pub(crate) async fn run(
        mut self: Box<Self>,
        first: Joiner,
        inbox: &mut UnboundedReceiver<Joiner>,
    ) {
        match self.seat_bots() {
            Ok(()) => self.seat(first),
            Err(_) => self.refuse(first.way, Farewell::NoResources),
        }
        let mut alarm = pin!(tokio::time::sleep(Duration::ZERO));
        while self.visitors > 0 && !inbox.is_closed() {
            tokio::select! {
                biased;
                () = &mut alarm => {
                    self.tick();
                    // Only now is no event or datagram left over from a seat's last guest.
                    let waiting = std::iter::from_fn(|| inbox.try_recv().ok());
                    waiting.take(JOINERS_PER_TICK).for_each(|joiner| self.seat(joiner));
                    alarm.as_mut().reset(self.clock.instant_of(self.server.next_tick()));
                    if self.server.next_tick() <= self.clock.now() {
                        tokio::task::yield_now().await;
                    }
                }
                Some(player) = self.readable.1.recv() => self.read_socket(player),
                () = traffic::readable(self.udp.as_ref()) => {
                    self.read_udp();
                    tokio::task::coop::consume_budget().await;
                }
            }
            self.transmit();
        }
        self.close().await;
    }

    fn tick(&mut self) {
        let began = self.clock.now();
        let due =
            if self.server.current_frame().get() == 0 { began } else { self.server.next_tick() };
        self.read_all();
        self.server.tick(self.clock.now(), &mut self.arena);
        self.tell_of_hits();
        self.transmit();
        let (shared, sent) = (&self.shared, self.clock.now());
        shared.metrics.note_tick(sent.since(due), sent.since(began), shared.settings.tick_budget());
        let (stats, counted) = (self.server.stats(), self.counted);
        shared.metrics.late_inputs.add(stats.late_inputs - counted.late_inputs);
        shared.metrics.rewinds.add(stats.rewinds - counted.rewinds);
        self.counted = stats;
        self.handle_events();
        self.look_after_guests(sent);
        self.transmit();
        if let Some(key_log) = &self.shared.settings.key_log {
            // A writer that has failed has said so.
            std::iter::from_fn(|| self.server.poll_key_log()).for_each(|it| _ = key_log.send(it));
        }
        if let Some(recording) = &mut self.recording {
            recording.add(&self.server, &mut self.arena, &self.shared.metrics);
        }
    }

    /// No snapshot says who shot whom.
    fn tell_of_hits(&mut self) {
        for shooter in 0..self.guests.len() as u16 {
            let verdict = self.server.inputs()[usize::from(shooter)].value().verdict;
            let Verdict::Hit(victim) = verdict else { continue };
            for player in [shooter, victim].map(PlayerId::new) {
                // It is only for show, and one of them may have left.
                let _ = self.server.send_message(player, &Hit { shooter, victim }.to_bytes());
            }
        }
    }

    fn handle_events(&mut self) {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Joined { player, .. } => self.note_join(player),
                // The room itself did that, and the seat may be another's by now.
                ServerEvent::Dropped { cause: DropCause::Expelled, .. } => {}
                ServerEvent::Dropped { player, cause, .. } => match cause {
                    DropCause::Replaced => self.await_join(player),
                    DropCause::TimedOut => self.let_go(player, Farewell::Silent),
                    DropCause::Flooded => self.let_go(player, Farewell::Flooding),
                    _ => self.let_go(player, Farewell::Left),
                },
                ServerEvent::Refused { player, .. } => self.let_go(player, Farewell::OtherBuild),
                _ => {}
            }
        }
    }

    async fn close(mut self: Box<Self>) {
        self.server.shut_down();
        self.transmit();
        for player in (0..self.guests.len() as u16).map(PlayerId::new) {
            self.let_go(player, Farewell::Stopping);
        }
        self.bots.shutdown().await;
        if let Some(recording) = self.recording {
            recording.finish().await;
        }
    }
}
