//! A few sessions and the wires between them, run one round of ticks at a time.

use lagstorm_rollback::*;
use serde::{Deserialize, Serialize};

pub const ROUND_NANOS: u64 = 16_666_667;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Every input so far, folded in order.
    pub mix: u64,
    pub hp: u32,
    pub ballast: Vec<u8>,
    #[serde(skip)]
    pub sparks: u32,
}

impl State {
    fn step(&mut self, inputs: &[PlayerInput<Vec<u8>>]) {
        for input in inputs {
            let absent = u8::from(input.status() == InputStatus::Absent);
            for &byte in input.value().iter().chain(&[absent]) {
                self.mix = (self.mix ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3) ^ 0x55;
            }
        }
    }
}

/// Not `Clone` or serde, as a real game's world often is not.
#[derive(Default)]
pub struct World {
    pub state: State,
    /// Run after each step, to make this machine go wrong.
    pub meddle: Option<fn(u64, &mut State)>,
    pub confirmed: Vec<(Vec<PlayerInput<Vec<u8>>>, u64)>,
}

impl Game for World {
    type Input = Vec<u8>;
    type Snapshot = State;

    fn advance(&mut self, step: &Step<'_, Vec<u8>>) {
        self.state.step(step.inputs());
        if let Some(meddle) = self.meddle {
            meddle(step.frame().get(), &mut self.state);
        }
    }

    fn save(&mut self) -> State {
        self.state.clone()
    }

    fn load(&mut self, snapshot: &State) {
        self.state = snapshot.clone();
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, Vec<u8>, State>) {
        assert_eq!(frame.frame().get(), self.confirmed.len() as u64 + 1);
        self.confirmed.push((frame.inputs().to_vec(), frame.snapshot().unwrap().mix));
    }
}

pub type Builder = SessionBuilder<Vec<u8>, usize>;

pub fn builder(peers: usize, me: usize) -> Builder {
    let peer =
        |n: usize| if n == me { Peer::local() } else { Peer::remote(n) }.name(format!("p{n}"));
    SessionBuilder::new("test", Key::from_secret("secret")).peers((0..peers).map(peer))
}

pub struct End {
    pub session: Session<Vec<u8>, State, usize>,
    pub world: World,
    pub presses: Vec<Vec<u8>>,
    pub ticks: Vec<Tick>,
}

pub struct Sent {
    pub due: u64,
    pub from: usize,
    pub to: usize,
    pub bytes: Vec<u8>,
}

pub struct Rig {
    pub ends: Vec<End>,
    pub round: u64,
    pub in_flight: Vec<Sent>,
    /// The `n`th press of a peer.
    pub press: fn(usize, usize) -> Vec<u8>,
    pub largest_datagram: usize,
}

pub fn mashing(peer: usize, n: usize) -> Vec<u8> {
    vec![(n * 7 + peer) as u8]
}

impl Rig {
    pub fn new(peers: usize, configure: impl Fn(usize, Builder) -> Builder) -> Self {
        let end = |me| End {
            session: configure(me, builder(peers, me)).build(me as u128).unwrap(),
            world: World::default(),
            presses: Vec::new(),
            ticks: Vec::new(),
        };
        let ends = (0..peers).map(end).collect();
        Self { ends, round: 0, in_flight: Vec::new(), press: mashing, largest_datagram: 0 }
    }

    pub fn plain(peers: usize) -> Self {
        Self::new(peers, |_, builder| builder)
    }

    pub fn now(&self) -> Time {
        Time::from_nanos(self.round * ROUND_NANOS)
    }

    /// Plays with every datagram taking `delay` rounds.
    pub fn play(&mut self, rounds: u64, delay: u64) {
        self.play_with(rounds, |_, _| Some(delay));
    }

    /// Plays with `fate` giving the delay of each datagram from and to a peer, or its loss.
    pub fn play_with(&mut self, rounds: u64, mut fate: impl FnMut(usize, usize) -> Option<u64>) {
        for _ in 0..rounds {
            self.round += 1;
            let (now, round, press) = (self.now(), self.round, self.press);
            for sent in self.in_flight.extract_if(.., |sent| sent.due <= round) {
                self.ends[sent.to].session.handle_datagram(now, &sent.from, &sent.bytes);
            }
            for (from, End { session, world, presses, ticks }) in self.ends.iter_mut().enumerate() {
                let press = |_| {
                    presses.push(press(from, presses.len()));
                    presses.last().unwrap().clone()
                };
                ticks.push(session.tick(now, press).unwrap());
                session.drive(world).unwrap();
                while let Some((&to, bytes)) = session.poll_transmit(now) {
                    self.largest_datagram = self.largest_datagram.max(bytes.len());
                    let sent = |delay| Sent { due: round + delay, from, to, bytes: bytes.to_vec() };
                    self.in_flight.extend(fate(from, to).map(sent));
                }
            }
        }
    }

    pub fn events(&mut self, peer: usize) -> Vec<Event> {
        std::iter::from_fn(|| self.ends[peer].session.poll_event()).collect()
    }

    pub fn dumps(&mut self, peer: usize) -> Vec<Dump> {
        dumps_in(self.events(peer))
    }

    pub fn confirmed(&self, peer: usize) -> u64 {
        self.ends[peer].session.confirmed_frame().get()
    }

    /// Every peer has confirmed at least `frames`, each as a plain loop over the presses gives it,
    /// and has seen nothing untoward.
    #[track_caller]
    pub fn assert_in_step(&mut self, frames: u64, input_delays: &[usize]) {
        for peer in 0..self.ends.len() {
            assert!(self.confirmed(peer) >= frames, "{peer} confirmed {}", self.confirmed(peer));
            let mut reference = State::default();
            for (index, (inputs, mix)) in self.ends[peer].world.confirmed.iter().enumerate() {
                let pressed =
                    self.ends.iter().zip(input_delays.iter().cycle()).map(|(end, &delay)| {
                        let press = index.checked_sub(delay).map(|n| end.presses[n].clone());
                        PlayerInput::new(press.unwrap_or_default(), InputStatus::Confirmed)
                    });
                assert_eq!(*inputs, pressed.collect::<Vec<_>>(), "frame {}", index + 1);
                reference.step(inputs);
                assert_eq!(*mix, reference.mix, "frame {}", index + 1);
            }
            for event in self.events(peer) {
                assert!(matches!(event, Event::Connected { .. } | Event::Started), "{event:?}");
            }
        }
    }
}

pub fn dumps_in(events: Vec<Event>) -> Vec<Dump> {
    let dump = |event| if let Event::Dump { dump, .. } = event { Some(*dump) } else { None };
    events.into_iter().filter_map(dump).collect()
}
