//! The engines' real `Connection` between two slots, with real keys and bytes. Every datagram that a
//! slot has ever sent can arrive at any time, and again.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::time::Duration;

use lagstorm_core::connection::{
    Budget, Connection, Key, Packet, Process, ProcessId, Purse, Terms,
};
use lagstorm_core::{PeerId, Time};

use crate::system::{Input, ONE_PROCESS, PROVEN_ADDRESS, System};

/// Each slot's first address is its number. This is where slot 1 moves to.
const NEW_ADDRESS: u8 = 2;
/// Replays may claim to come from here. Nothing that is sent here arrives.
const FALSE_ADDRESS: u8 = 3;

/// Each input comes this long after the last, so that every wait has ended.
const STEP: Duration = Duration::from_secs(1);

/// How many rounds of calls two ends may need to find each other.
const RECOVERY_ROUNDS: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Handshake {
    /// Every run of up to this many steps is explored. A rejected datagram is not a step.
    pub(crate) steps: usize,
    /// Of either slot, in all.
    pub(crate) restarts: usize,
    /// How often, in all, an end calls or sends data unprompted. Replies are not counted.
    pub(crate) calls: usize,
    /// Whether slot 1 can move, and its datagrams be replayed from a false address.
    pub(crate) has_moves: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    Dial,
    SendData,
    Move,
    Restart,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Datagram {
    from: u8,
    to: u8,
    /// Its sender's generation, and its position among those of its slot.
    label: (usize, usize),
    bytes: Vec<u8>,
}

/// A `Connection` cannot be compared, but follows from its inputs. So ends are told apart by this.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct History {
    slot: u8,
    address: u8,
    generation: usize,
    /// Of the present process.
    inputs: Vec<Input<Event, Datagram>>,
    /// These are of all the slot's processes.
    sent: Vec<Datagram>,
    reached_at: [bool; 4],
    steps: usize,
    calls: usize,
}

#[derive(Clone)]
pub(crate) struct End {
    history: History,
    process: Process,
    connection: Connection<u8>,
    /// The ids of the slot's processes, oldest first.
    ids: Vec<ProcessId>,
    /// The other slot's processes that this process has believed, in that order.
    believed: Vec<ProcessId>,
}

impl End {
    fn new(history: History, mut ids: Vec<ProcessId>) -> Self {
        let [local, remote] = [history.slot, 1 - history.slot].map(|it| PeerId::new(it.into()));
        let process = Process::new(local, Terms::default(), 60, history.generation as u128);
        let (key, address) = (Key::from_secret("model"), Some(1 - history.slot));
        let connection = Connection::new(remote, key, address, Budget::new(None, 60));
        ids.push(process.id());
        Self { history, process, connection, ids, believed: Vec::new() }
    }

    fn now(&self) -> Time {
        (STEP * self.history.inputs.len() as u32).into()
    }

    fn post(&mut self, to: u8, bytes: Vec<u8>) {
        let History { address, generation, sent, .. } = &mut self.history;
        sent.push(Datagram { from: *address, to, label: (*generation, sent.len()), bytes });
    }

    fn send_hellos(&mut self, dial: Option<Duration>) {
        let (now, mut bytes) = (self.now(), Vec::new());
        while let Some(to) = self.connection.poll_hello(now, dial, &mut self.process, &mut bytes) {
            self.post(to, bytes.clone());
        }
        self.connection.check_invariants();
    }

    fn dial(&mut self) {
        self.history.inputs.push(Input::Event(Event::Dial));
        self.send_hellos(Some(STEP / 2));
    }

    fn send_data(&mut self) {
        if let (Some(_), Some(&to)) = (self.connection.established(), self.connection.address()) {
            self.history.inputs.push(Input::Event(Event::SendData));
            let mut bytes = Vec::new();
            self.connection.seal(self.now(), (0, Purse::Play), &mut bytes, |out| out.push(0));
            self.post(to, bytes);
        }
    }

    /// Says whether the datagram was accepted. Any process that answers may take the slot.
    fn take(&mut self, datagram: &Datagram) -> bool {
        let (now, Datagram { from, to, bytes, .. }) = (self.now(), datagram);
        let Self { connection, process, .. } = self;
        let is_accepted = match Packet::parse(bytes).filter(|_| *to == self.history.address) {
            Some(Packet::Hello(hello)) => {
                connection.handle_hello(now, from, &hello, process, true).is_ok()
            }
            Some(Packet::Data(data)) => {
                connection.handle_data(now, from, &data, process, &mut Vec::new()).is_ok()
            }
            None => false,
        };
        if is_accepted {
            self.history.inputs.push(Input::Packet(datagram.clone()));
            self.history.reached_at[usize::from(*to)] = true;
            self.believed.extend(self.connection.link().map(|link| link.process()));
            self.send_hellos(None);
        }
        is_accepted
    }

    /// Has `other` take what this end has sent from position `first` on. Says whether it took the last.
    fn deliver(&self, first: &mut usize, other: &mut Self) -> bool {
        let new = &self.history.sent[std::mem::replace(first, self.history.sent.len())..];
        new.iter().map(|datagram| other.take(datagram)).collect::<Vec<_>>().pop() == Some(true)
    }
}

impl System for Handshake {
    type Node = End;
    type Packet = Datagram;
    type Event = Event;

    fn first_nodes(&self) -> Vec<End> {
        let end =
            |slot| End::new(History { slot, address: slot, ..History::default() }, Vec::new());
        vec![end(0), end(1)]
    }

    fn max_stale(&self) -> usize {
        0
    }

    fn is_at_bound(&self, ends: &[&End]) -> bool {
        ends.iter().map(|end| end.history.steps).sum::<usize>() >= self.steps
    }

    fn packets(&self, end: &End) -> Vec<(usize, Datagram)> {
        let History { slot, sent, .. } = &end.history;
        let replays = sent.iter().filter(|_| self.has_moves && *slot == 1);
        let replays = replays.map(|it| Datagram { from: FALSE_ADDRESS, ..it.clone() });
        sent.iter().cloned().chain(replays).map(|it| (usize::from(1 - slot), it)).collect()
    }

    fn receive(&self, end: &mut End, datagram: &Datagram) {
        end.history.steps += usize::from(end.take(datagram));
    }

    fn timers(&self, _: &[&End]) -> Vec<(usize, Event)> {
        Vec::new()
    }

    fn faults(&self, ends: &[&End]) -> Vec<(usize, Event)> {
        let total =
            |count: fn(&History) -> usize| count(&ends[0].history) + count(&ends[1].history);
        let is_possible = |&(at, event): &(usize, Event)| match event {
            Event::Dial => total(|it| it.calls) < self.calls,
            Event::SendData => {
                total(|it| it.calls) < self.calls && ends[at].connection.established().is_some()
            }
            Event::Move => self.has_moves && ends[at].history.address == 1,
            // A process that has done nothing leaves no trace.
            Event::Restart => {
                total(|it| it.generation) < self.restarts && !ends[at].history.inputs.is_empty()
            }
        };
        let events = [Event::Dial, Event::SendData, Event::Move, Event::Restart];
        events.into_iter().flat_map(|event| [(0, event), (1, event)]).filter(is_possible).collect()
    }

    fn handle(&self, end: &mut End, event: Event) {
        end.history.steps += 1;
        end.history.calls += usize::from(matches!(event, Event::Dial | Event::SendData));
        match event {
            Event::Dial => end.dial(),
            Event::SendData => end.send_data(),
            Event::Move => end.history.address = NEW_ADDRESS,
            Event::Restart => {
                let generation = end.history.generation + 1;
                let history = History { generation, inputs: Vec::new(), ..end.history.clone() };
                *end = End::new(history, end.ids.clone());
            }
        }
    }

    fn violation(&self, ends: &[&End]) -> Option<&'static str> {
        [(ends[0], ends[1]), (ends[1], ends[0])].into_iter().find_map(|(end, other)| {
            let generations =
                end.believed.iter().map(|id| other.ids.iter().position(|it| it == id));
            let address = end.connection.established().and(end.connection.address());
            if !generations.is_sorted() {
                Some(ONE_PROCESS)
            } else {
                address
                    .filter(|&&it| !other.history.reached_at[usize::from(it)])
                    .map(|_| PROVEN_ADDRESS)
            }
        })
    }

    /// The recovery would go past the bound on steps, so it is played out here on copies.
    fn has_recovered(&self, ends: &[&End]) -> bool {
        let (mut a, mut b) = (ends[0].clone(), ends[1].clone());
        let (mut from_a, mut from_b) = (a.history.sent.len(), b.history.sent.len());
        (0..RECOVERY_ROUNDS).any(|_| {
            for end in [&mut a, &mut b] {
                end.dial();
            }
            a.deliver(&mut from_a, &mut b);
            b.deliver(&mut from_b, &mut a);
            a.deliver(&mut from_a, &mut b);
            let are_linked =
                a.connection.established().is_some() && b.connection.established().is_some();
            a.send_data();
            let is_heard = a.deliver(&mut from_a, &mut b);
            b.send_data();
            b.deliver(&mut from_b, &mut a) && is_heard && are_linked
        })
    }
}

impl PartialEq for End {
    fn eq(&self, other: &Self) -> bool {
        self.history == other.history
    }
}

impl Eq for End {}

impl Hash for End {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.history.hash(state);
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let History { slot, generation, address, sent, .. } = &self.history;
        let link = self.connection.link().map(|link| (link.process(), link.state()));
        write!(
            f,
            "{}{generation} ({:?}) at {address} ",
            char::from(b'A' + slot),
            self.process.id()
        )?;
        write!(f, "has sent {}, and has {link:?} at {:?}", sent.len(), self.connection.address())
    }
}

impl fmt::Display for Datagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (generation, position) = self.label;
        write!(f, "Datagram {position}, of generation {generation}, from address {}", self.from)
    }
}
