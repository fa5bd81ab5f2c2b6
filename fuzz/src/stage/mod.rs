//! A live match that the session targets share: a few processes and the wires between them.

mod process;
mod script;
mod verdict;

use lagstorm_core::connection::DataPacket;
use lagstorm_rollback::{MAX_DATAGRAM_BYTES, PeerId, RejectedPackets, Time};
pub(crate) use process::Process;
pub(crate) use script::{Action, Beat, Setup, key};

use crate::edit::Few;
use crate::{Reached, TRACES};

/// Later beats get no rounds. It is shorter than a patient match's timeout.
const MAX_SCRIPTED_ROUNDS: u64 = 200;

/// A little over the frames that it takes a member to discard its first inputs.
const OLD_AGE_ROUNDS: u64 = 800;

/// A peer that rebinds adds this to its address.
const MAX_PEERS: usize = 4;

#[derive(Clone)]
pub(crate) struct Datagram {
    pub(crate) sender: usize,
    pub(crate) receiver: usize,
    pub(crate) from_address: usize,
    pub(crate) bytes: Vec<u8>,
}

impl Datagram {
    /// Hellos are the first kind, and each channel is another.
    pub(crate) fn kind(&self) -> usize {
        DataPacket::parse(&self.bytes).map_or(0, |packet| 1 + usize::from(packet.channel()))
    }
}

/// Is handed each datagram as it arrives, and delivers it or something else.
pub(crate) trait Courier {
    fn carry(&mut self, stage: &mut Stage, datagram: Datagram);
}

pub(crate) struct Faithful;

impl Courier for Faithful {
    fn carry(&mut self, stage: &mut Stage, datagram: Datagram) {
        stage.deliver(&datagram);
    }
}

#[derive(Default)]
struct Cycle(Vec<u8>, usize);

impl Cycle {
    fn next(&mut self) -> Option<u8> {
        self.1 += 1;
        crate::pick(&self.0, self.1 - 1).copied()
    }
}

#[derive(Default)]
pub(crate) struct Stage {
    pub(crate) setup: Setup,
    pub(crate) processes: Vec<Option<Process>>,
    pub(crate) addresses: Vec<usize>,
    pub(crate) round: u64,
    /// What happened, with its round and peer.
    pub(crate) log: Vec<(u64, usize, &'static str)>,
    /// The key log's lines that no courier has taken.
    pub(crate) key_log: Vec<String>,
    /// Each with its round of arrival and the address that it was sent to.
    in_flight: Vec<(u64, usize, Datagram)>,
    fates: Cycle,
    presses: Cycle,
    cuts: u16,
    scripted_rounds: u64,
    starts: u128,
    has_had_upheaval: bool,
    has_had_fault: bool,
}

impl Stage {
    pub(crate) fn new(setup: Setup) -> Self {
        let addresses: Vec<usize> = (0..setup.cast().len()).collect();
        let mut stage = Self { setup, addresses, ..Self::default() };
        stage.processes = (0..stage.addresses.len()).map(|peer| stage.start(peer)).collect();
        stage
    }

    fn start(&mut self, peer: usize) -> Option<Process> {
        self.starts += 1;
        Some(Process::new(&self.setup, peer, &self.addresses, self.starts))
    }

    /// The peer that a fuzzer's number stands for.
    pub(crate) fn peer(&self, number: u8) -> usize {
        usize::from(number) % self.addresses.len()
    }

    pub(crate) fn reached(&self) -> Reached {
        let names: std::collections::BTreeSet<_> = self.log.iter().map(|entry| entry.2).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    pub(crate) fn perform(&mut self, beat: Beat, courier: &mut impl Courier) {
        if self.scripted_rounds < MAX_SCRIPTED_ROUNDS {
            self.act(beat.action, courier);
            let rounds = u64::from(beat.rounds % 24);
            // So that a script of beats with no rounds ends too.
            self.scripted_rounds += rounds.max(1);
            self.play(rounds, courier);
        }
    }

    fn act(&mut self, action: Action, courier: &mut impl Courier) {
        use Action::*;
        self.has_had_upheaval |=
            matches!(action, Crash(_) | Leave(_) | Restart(_) | Rebind(_) | Vote { .. });
        self.has_had_fault |= matches!(action, Corrupt(_));
        match action {
            Fates(Few(fates)) => self.fates = Cycle(fates, 0),
            Presses(Few(presses)) => self.presses = Cycle(presses, 0),
            Cut(cuts) => self.cuts = cuts,
            Calm => self.calm(),
            Crash(peer) => *self.place(peer) = None,
            Leave(peer) => {
                self.with(peer, |it| it.session.leave());
                self.transmit(self.peer(peer));
                *self.place(peer) = None;
            }
            Restart(peer) => *self.place(peer) = self.start(self.peer(peer)),
            Rebind(peer) => {
                let peer = self.peer(peer);
                self.addresses[peer] += MAX_PEERS;
            }
            Corrupt(peer) => {
                self.with(peer, |it| it.game.fault = Some(it.session.current_frame().get() + 1));
            }
            Veto(peer) => self.with(peer, |it| it.vetoes = true),
            Vote { voters, seat, reopens } => {
                let seat = PeerId::new(self.peer(seat) as u16);
                for voter in (0..self.addresses.len() as u8).filter(|it| voters >> it & 1 == 1) {
                    // Not every peer has a vote, or a seat that can be closed.
                    self.with(voter, |it| {
                        _ = if reopens { it.session.reopen(seat) } else { it.session.expel(seat) };
                    });
                }
            }
            Message { peer, length } => self.with(peer, |it| {
                it.session.broadcast_message(&vec![peer; usize::from(length) % 4000]).unwrap();
            }),
            InputDelay { peer, frames } => self.with(peer, |it| {
                it.presses = None;
                match frames {
                    Some(frames) => it.session.set_input_delay(u32::from(frames) % 12).unwrap(),
                    None => it.session.set_auto_input_delay(),
                }
            }),
            // It costs as much as several whole scripts, so most choices of it do nothing.
            Age(0..32) if self.round < OLD_AGE_ROUNDS => {
                self.calm();
                self.play(OLD_AGE_ROUNDS, courier);
            }
            Age(_) | Wait => {}
        }
    }

    fn place(&mut self, peer: u8) -> &mut Option<Process> {
        let peer = self.peer(peer);
        &mut self.processes[peer]
    }

    fn with(&mut self, peer: u8, change: impl FnOnce(&mut Process)) {
        self.place(peer).as_mut().map(change);
    }

    pub(crate) fn calm(&mut self) {
        (self.fates, self.cuts) = Default::default();
    }

    fn now(&self) -> Time {
        Time::from_nanos(self.round * 1_000_000_000 / u64::from(script::TICK_RATE))
    }

    pub(crate) fn play(&mut self, rounds: u64, courier: &mut impl Courier) {
        for _ in 0..rounds {
            self.round += 1;
            let (round, now) = (self.round, self.now());
            let due: Vec<_> = self.in_flight.extract_if(.., |sent| sent.0 <= round).collect();
            for (_, address, datagram) in due {
                if self.addresses[datagram.receiver] == address {
                    courier.carry(self, datagram);
                }
            }
            for peer in 0..self.processes.len() {
                let Some(process) = &mut self.processes[peer] else { continue };
                let press = || script::press(self.presses.next().unwrap_or(round as u8 / 8));
                process.tick(now, press, |name| self.log.push((round, peer, name)));
                self.transmit(peer);
            }
        }
    }

    fn transmit(&mut self, sender: usize) {
        let (now, from_address) = (self.now(), self.addresses[sender]);
        let Some(process) = &mut self.processes[sender] else { return };
        for _ in 0..process::MAX_WORK {
            let Some((&to, bytes)) = process.session.poll_transmit(now) else { return };
            assert!(bytes.len() <= MAX_DATAGRAM_BYTES, "a datagram of {} bytes", bytes.len());
            let receiver = to % MAX_PEERS;
            if receiver < self.addresses.len()
                && self.cuts >> (sender * MAX_PEERS + receiver) & 1 == 0
            {
                for delay in script::delays(self.fates.next().unwrap_or(0)) {
                    let datagram =
                        Datagram { sender, receiver, from_address, bytes: bytes.to_vec() };
                    self.in_flight.push((self.round + delay, to, datagram));
                }
            }
        }
        panic!("a tick's datagrams do not end");
    }

    /// Says what the receiver counted the datagram as, or "taken"; `None` if it reads nothing.
    pub(crate) fn deliver(&mut self, datagram: &Datagram) -> Option<&'static str> {
        let now = self.now();
        let session =
            &mut self.processes[datagram.receiver].as_mut().filter(|it| !it.is_expelled)?.session;
        let counts = |it: RejectedPackets| [it.malformed, it.foreign, it.unauthentic, it.replayed];
        let before = counts(session.stats().rejected);
        session.handle_datagram(now, &datagram.from_address, &datagram.bytes);
        session.check_invariants();
        self.key_log.extend(std::iter::from_fn(|| session.poll_key_log()));
        let after = counts(session.stats().rejected);
        let cause = (0..4).find(|&cause| after[cause] > before[cause]);
        let outcome =
            ["malformed", "foreign", "unauthentic", "replayed", "taken"][cause.unwrap_or(4)];
        if *TRACES {
            let Datagram { sender, receiver, bytes, .. } = datagram;
            eprintln!("{now:?} {sender} to {receiver}, {outcome}: {bytes:02x?}");
        }
        Some(outcome)
    }
}
