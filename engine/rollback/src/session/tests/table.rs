//! The sessions, and the wires between them.

use std::time::Duration;

use lagstorm_core::connection::Forger;
use serde::{Deserialize, Serialize};

use super::tap::{self, Passed, Said};
use crate::membership::{Membership, View};
use crate::role::Role as Doing;
use crate::wire::{ControlMessage, Note, Status};
use crate::{DropCause, Event, Key, Peer, PlainGame, Role, SessionBuilder, Step, Tick, Time};

/// In ticks, as `Table` sets sessions up.
pub(super) const BRIDGE: u64 = 15;
pub(super) const INTERRUPT: u64 = 50;
pub(super) const STALE: u64 = 100;
pub(super) const TIMEOUT: u64 = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Total {
    pub(super) sum: u64,
    #[serde(skip)]
    pub(super) wrong_at: u64,
}

impl PlainGame for Total {
    type Input = Vec<u8>;

    fn advance(&mut self, step: &Step<'_, Vec<u8>>) {
        self.sum += step.inputs().iter().map(|input| input.value().len() as u64).sum::<u64>();
        self.sum += u64::from(step.frame().get() == self.wrong_at);
    }
}

pub(super) type Session = crate::Session<Vec<u8>, Total, usize>;
pub(super) type Builder = SessionBuilder<Vec<u8>, usize>;

pub(super) struct End {
    pub(super) session: Session,
    pub(super) game: Total,
    pub(super) is_running: bool,
    pub(super) ticks: Vec<Tick>,
    /// The newest that it has sent.
    pub(super) status: Status,
    /// Since they were last taken, each with its tick.
    events: Vec<(u64, Event)>,
}

pub(super) struct Sent {
    /// The tick of its run, from 1.
    pub(super) tick: u64,
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) said: Said,
    pub(super) passed: Passed,
    pub(super) datagram: Vec<u8>,
}

impl Sent {
    pub(super) fn is(&self, from: usize, to: usize) -> bool {
        (self.from, self.to) == (from, to)
    }

    pub(super) fn status(&self) -> Option<&Status> {
        if let Said::Status(status) = &self.said { Some(status) } else { None }
    }

    pub(super) fn note(&self) -> Option<&Note> {
        if let Said::Note(note) = &self.said { Some(note) } else { None }
    }

    pub(super) fn is_hello(&self) -> bool {
        matches!(self.said, Said::Hello)
    }

    pub(super) fn is_fragment(&self) -> bool {
        matches!(self.said, Said::Fragment(_))
    }

    pub(super) fn is_offer(&self) -> bool {
        matches!(self.note(), Some(Note::JoinOffer(_)))
    }
}

/// The ticks on which `from` sent `to` something of a kind.
pub(super) fn ticks_of(
    log: &[Sent],
    from: usize,
    to: usize,
    is_kind: fn(&Sent) -> bool,
) -> Vec<u64> {
    log.iter().filter(|sent| sent.is(from, to) && is_kind(sent)).map(|sent| sent.tick).collect()
}

pub(super) fn gaps(ticks: &[u64]) -> Vec<u64> {
    ticks.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

fn key() -> Key {
    Key::from_secret("secret")
}

pub(super) struct Table {
    pub(super) ends: Vec<End>,
    /// The ticks that a datagram takes.
    pub(super) delay: u64,
    /// The length of every press.
    pub(super) press_bytes: usize,
    pub(super) keys: Forger,
    tick: u64,
    in_flight: Vec<(u64, usize, usize, Vec<u8>)>,
    letters: &'static str,
    configure: fn(usize, Builder) -> Builder,
}

impl Table {
    /// A letter for each peer: player, open slot, host or spectator, with spectators last. An open
    /// slot is not running.
    pub(super) fn new(letters: &'static str, configure: fn(usize, Builder) -> Builder) -> Self {
        let (ends, in_flight, keys) = (Vec::new(), Vec::new(), Forger::new(key()));
        let mut table =
            Self { ends, delay: 1, press_bytes: 1, keys, tick: 0, in_flight, letters, configure };
        for (peer, letter) in letters.chars().enumerate() {
            table.ends.push(End { is_running: letter != 'O', ..table.process(peer) });
        }
        table
    }

    pub(super) fn playing(letters: &'static str) -> Self {
        Self::new(letters, |_, builder| builder).after(150)
    }

    /// A match too old to be followed from its first frame, and all but its founders just come.
    pub(super) fn late(letters: &'static str) -> Self {
        let mut table = Self::new(letters, |_, builder| builder.save_interval(2));
        let newcomers = || letters.match_indices(['O', 'S']).map(|(peer, _)| peer);
        newcomers().for_each(|peer| table.stop(peer));
        let mut table = table.after(950);
        newcomers().for_each(|peer| table.restart(peer));
        table
    }

    /// Runs, and forgets the events.
    pub(super) fn after(mut self, ticks: u64) -> Self {
        self.run(ticks);
        self.ends.iter_mut().for_each(|end| end.events.clear());
        self
    }

    fn process(&self, me: usize) -> End {
        let peers = self.letters.chars().enumerate().map(|(n, letter)| {
            let peer = if n == me { Peer::local() } else { Peer::remote(n) };
            match letter {
                'O' => peer.open(),
                'H' => peer.role(Role::Host),
                'S' => peer.role(Role::Spectator),
                _ => peer,
            }
        });
        let builder = SessionBuilder::new("test", key()).peers(peers).log_keys();
        let builder =
            builder.tick_rate(100).disconnect_timeout(Duration::from_millis(10 * TIMEOUT));
        let entropy = u128::from(self.tick) << 8 | me as u128;
        let session = (self.configure)(me, builder).build(entropy).unwrap();
        End {
            session,
            game: Total::default(),
            is_running: true,
            ticks: vec![],
            status: Status::default(),
            events: vec![],
        }
    }

    pub(super) fn restart(&mut self, peer: usize) {
        self.ends[peer] = self.process(peer);
    }

    /// What it has sent is still heard, on the first tick of the next run.
    pub(super) fn stop(&mut self, peer: usize) {
        self.ends[peer].is_running = false;
    }

    pub(super) fn now(&self) -> Time {
        crate::tests::at(10 * self.tick)
    }

    pub(super) fn peer(&mut self, peer: usize) -> &mut Session {
        &mut self.ends[peer].session
    }

    pub(super) fn run(&mut self, ticks: u64) -> Vec<Sent> {
        self.run_losing(ticks, |_| false)
    }

    /// Gives all that was sent, lost or not.
    pub(super) fn run_losing(&mut self, ticks: u64, is_lost: impl Fn(&Sent) -> bool) -> Vec<Sent> {
        let mut log = Vec::new();
        (1..=ticks).for_each(|tick| self.step(tick, &is_lost, &mut log));
        log
    }

    /// Gives how many ticks it took.
    #[track_caller]
    pub(super) fn run_until(&mut self, has_happened: impl Fn(&mut Self) -> bool) -> u64 {
        let ticks = (1..2000).find(|_| {
            self.run(1);
            has_happened(self)
        });
        ticks.expect("it never happened")
    }

    /// Delivers all that is on its way, ahead of the next tick.
    pub(super) fn land(&mut self) {
        self.land_through(u64::MAX);
    }

    fn land_through(&mut self, tick: u64) {
        let now = self.now();
        for (_, from, to, datagram) in self.in_flight.extract_if(.., |sent| sent.0 <= tick) {
            if self.ends[to].is_running {
                self.ends[to].session.handle_datagram(now, &from, &datagram);
                self.ends[to].session.check_invariants();
            }
        }
    }

    fn step(&mut self, tick: u64, is_lost: &dyn Fn(&Sent) -> bool, log: &mut Vec<Sent>) {
        self.tick += 1;
        let (now, press) = (self.now(), vec![self.tick as u8; self.press_bytes]);
        self.land_through(self.tick);
        for (from, end) in self.ends.iter_mut().enumerate().filter(|(_, end)| end.is_running) {
            end.ticks.push(end.session.tick(now, |_| press.clone()).unwrap());
            end.session.drive(&mut end.game).unwrap();
            end.session.check_invariants();
            while let Some(line) = end.session.poll_key_log() {
                assert!(self.keys.log.add_line(&line));
            }
            let (format, before) = (end.session.cx.config.format, log.len());
            while let Some((&to, datagram)) = end.session.poll_transmit(now) {
                let (said, passed) = tap::read(datagram, &mut self.keys, format).unwrap();
                if let Said::Status(status) = &said {
                    end.status = status.clone();
                }
                let sent = Sent { tick, from, to, said, passed, datagram: datagram.to_vec() };
                if !is_lost(&sent) {
                    self.in_flight.push((self.tick + self.delay, from, to, datagram.to_vec()));
                }
                log.push(sent);
                assert!(log.len() < before + 1000, "{from} never stops sending");
            }
            end.events.extend(std::iter::from_fn(|| end.session.poll_event()).map(|it| (tick, it)));
        }
    }

    pub(super) fn events(&mut self, peer: usize) -> Vec<(u64, Event)> {
        std::mem::take(&mut self.ends[peer].events)
    }

    /// The ticks of the events of a kind, none of which is taken.
    pub(super) fn ticks_of(&self, peer: usize, is_kind: fn(&Event) -> bool) -> Vec<u64> {
        let events = self.ends[peer].events.iter();
        events.filter(|(_, event)| is_kind(event)).map(|(tick, _)| *tick).collect()
    }

    pub(super) fn members(&self, peer: usize) -> Vec<usize> {
        self.ends[peer].session.members().map(|member| member.index()).collect()
    }

    /// Those that a peer has dropped since its events were taken, or is about to.
    pub(super) fn given_up(&self, peer: usize) -> Vec<(usize, DropCause)> {
        let end = &self.ends[peer];
        let dropped = end.events.iter().filter_map(|(_, event)| match *event {
            Event::Dropped { peer, cause, .. } => Some((peer.index(), cause)),
            _ => None,
        });
        let suspects = self.membership(peer).map(|it| it.report().suspects).unwrap_or_default();
        dropped.chain(suspects).collect()
    }

    pub(super) fn membership(&self, peer: usize) -> Option<&Membership> {
        let Doing::Playing(playing) = &self.ends[peer].session.role else { return None };
        Some(&playing.membership)
    }

    pub(super) fn view(&self, peer: usize) -> &View {
        self.membership(peer).expect("it plays").view()
    }

    /// The newest frame that a peer has of a seat.
    pub(super) fn held(&self, peer: usize, seat: usize) -> u64 {
        self.ends[peer].session.cx.simulation.streams[seat].held()
    }

    /// Takes the next control message that has come to a peer, before its session sees it.
    pub(super) fn intercept(&mut self, from: usize, to: usize) -> Option<ControlMessage> {
        ControlMessage::poll(&mut self.peer(to).cx.peers.link_mut(from)?.lanes.control)
    }

    pub(super) fn source(&self, peer: usize) -> Option<usize> {
        self.ends[peer].session.source().map(|source| source.index())
    }
}
