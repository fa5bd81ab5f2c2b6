//! A few sessions and the wires between them, run one round of ticks at a time.

use lagstorm_core::connection::{DataPacket, Packet};
use lagstorm_rollback::*;
use serde::{Deserialize, Serialize};

pub const ROUND_NANOS: u64 = 16_666_667;
/// No play begins this late, so a test that would wait for ever fails instead.
const MAX_ROUNDS: u64 = 20_000;

type Inputs = Vec<PlayerInput<Vec<u8>>>;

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
    pub may_jump: bool,
    pub vetoes: bool,
    pub saves: u64,
    /// The frames before the first that it confirmed.
    pub skipped: u64,
    /// Each frame's inputs, and its `mix` if it was saved.
    pub confirmed: Vec<(Inputs, Option<u64>)>,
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
        self.saves += 1;
        self.state.clone()
    }

    fn load(&mut self, snapshot: &State) {
        self.state = snapshot.clone();
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, Vec<u8>, State>) {
        if self.confirmed.is_empty() {
            self.skipped = frame.frame().get() - 1;
        }
        assert_eq!(frame.frame().get(), self.skipped + self.confirmed.len() as u64 + 1);
        self.confirmed.push((frame.inputs().to_vec(), frame.snapshot().map(|state| state.mix)));
    }

    fn accept_resync(&mut self, _: Frame, _: &State) -> bool {
        !self.vetoes
    }

    fn accept_state(&mut self, _: Frame, _: &State) -> bool {
        !self.vetoes
    }
}

pub type Builder = SessionBuilder<Vec<u8>, usize>;

pub fn builder(peers: usize, me: usize) -> Builder {
    cast(&"P".repeat(peers), me)
}

/// A roster with a letter for each peer: player, open slot, host or spectator.
pub fn cast(letters: &str, me: usize) -> Builder {
    let peer = |(n, letter)| {
        let peer = if n == me { Peer::local() } else { Peer::remote(n) }.name(format!("p{n}"));
        match letter {
            'O' => peer.open(),
            'H' => peer.role(Role::Host),
            'S' => peer.role(Role::Spectator),
            _ => peer,
        }
    };
    SessionBuilder::new("test", Key::from_secret("secret"))
        .peers(letters.chars().enumerate().map(peer))
}

pub fn impatient(builder: Builder) -> Builder {
    builder.disconnect_timeout(std::time::Duration::from_secs(1))
}

pub struct End {
    pub session: Session<Vec<u8>, State, usize>,
    pub world: World,
    pub presses: Vec<Vec<u8>>,
    pub ticks: Vec<Tick>,
    pub is_running: bool,
    pub address: usize,
    /// Ends each of its presses, to tell them from another process's.
    pub signature: Option<u8>,
}

impl End {
    pub fn new(builder: Builder, address: usize, entropy: u128) -> Self {
        let (session, world) = (builder.build(entropy).unwrap(), World::default());
        Self {
            session,
            world,
            presses: vec![],
            ticks: vec![],
            is_running: true,
            address,
            signature: None,
        }
    }
}

#[derive(Clone)]
pub struct Sent {
    pub due: u64,
    pub from: usize,
    pub to: usize,
    pub bytes: Vec<u8>,
}

impl Sent {
    pub fn is(&self, from: usize, to: usize) -> bool {
        (self.from % 1000, self.to % 1000) == (from, to)
    }

    pub fn is_between(&self, one: usize, other: usize) -> bool {
        self.is(one, other) || self.is(other, one)
    }

    pub fn is_hello(&self) -> bool {
        Packet::looks_like_hello(&self.bytes)
    }

    pub fn is_note(&self) -> bool {
        DataPacket::parse(&self.bytes).is_some_and(|packet| packet.channel() == 6)
    }

    /// Whether it is on a channel that `docs/protocol.md` gives to reliable fragments.
    pub fn is_fragment(&self) -> bool {
        DataPacket::parse(&self.bytes).is_some_and(|packet| (3..=5).contains(&packet.channel()))
    }
}

pub struct Rig {
    pub ends: Vec<End>,
    pub round: u64,
    pub round_nanos: u64,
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
        Self::cast(&"P".repeat(peers), configure)
    }

    pub fn cast(letters: &str, configure: impl Fn(usize, Builder) -> Builder) -> Self {
        let end = |me| End::new(configure(me, cast(letters, me)), me, me as u128);
        let ends = (0..letters.len()).map(end).collect();
        let (round_nanos, in_flight) = (ROUND_NANOS, Vec::new());
        Self { ends, round: 0, round_nanos, in_flight, press: mashing, largest_datagram: 0 }
    }

    pub fn plain(peers: usize) -> Self {
        Self::new(peers, |_, builder| builder)
    }

    pub fn crash(&mut self, peer: usize) {
        self.ends[peer].is_running = false;
    }

    /// Starts a new process, at an address that no peer knows, and gives the old one.
    pub fn restart(&mut self, peer: usize, builder: Builder) -> End {
        let address = 1000 * self.round as usize + peer;
        std::mem::replace(&mut self.ends[peer], End::new(builder, address, address as u128))
    }

    /// Starts a new process at the same address, and gives the old one.
    pub fn restart_in_place(&mut self, peer: usize, builder: Builder) -> End {
        let old = self.restart(peer, builder);
        self.ends[peer].address = old.address;
        old
    }

    pub fn now(&self) -> Time {
        Time::from_nanos(self.round * self.round_nanos)
    }

    /// Plays with every datagram taking `delay` rounds.
    pub fn play(&mut self, rounds: u64, delay: u64) {
        self.play_with(rounds, |_, _| Some(delay));
    }

    /// Plays with `fate` giving the delay of each datagram from and to a peer, or its loss.
    pub fn play_with(&mut self, rounds: u64, mut fate: impl FnMut(usize, usize) -> Option<u64>) {
        self.play_tapped(rounds, |sent| fate(sent.from % 1000, sent.to % 1000));
    }

    /// The same, with `fate` shown the whole datagram.
    pub fn play_tapped(&mut self, rounds: u64, mut fate: impl FnMut(&Sent) -> Option<u64>) {
        assert!(self.round < MAX_ROUNDS, "what the test waits for has not happened");
        for _ in 0..rounds {
            self.round += 1;
            let (now, round, press) = (self.now(), self.round, self.press);
            for sent in self.in_flight.extract_if(.., |sent| sent.due <= round) {
                for end in self.ends.iter_mut().filter(|it| it.is_running && it.address == sent.to)
                {
                    end.session.handle_datagram(now, &sent.from, &sent.bytes);
                    end.session.check_invariants();
                }
            }
            for (peer, end) in self.ends.iter_mut().enumerate().filter(|(_, end)| end.is_running) {
                let (from, End { session, world, presses, ticks, signature, .. }) =
                    (end.address, end);
                let press = |_| {
                    presses.push([&press(peer, presses.len()), signature.as_slice()].concat());
                    presses.last().unwrap().clone()
                };
                ticks.push(session.tick(now, press).unwrap());
                while let Some(request) = session.poll_request().unwrap() {
                    // A follower that is given a second state starts its story again.
                    if let Request::Load { adopted_from: Some(_), .. } = request
                        && std::mem::take(&mut world.may_jump)
                    {
                        world.confirmed.clear();
                    }
                    request.apply(world);
                }
                session.check_invariants();
                while let Some((&to, bytes)) = session.poll_transmit(now) {
                    self.largest_datagram = self.largest_datagram.max(bytes.len());
                    let sent = Sent { due: round, from, to, bytes: bytes.to_vec() };
                    self.in_flight.extend(fate(&sent).map(|it| Sent { due: round + it, ..sent }));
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
                assert_eq!(mix.unwrap_or(reference.mix), reference.mix, "frame {}", index + 1);
            }
            for event in self.events(peer) {
                use Event::{Connected, Interrupted, Resumed, Started};
                let is_harmless = matches!(
                    event,
                    Connected { .. } | Started | Interrupted { .. } | Resumed { .. }
                );
                assert!(is_harmless, "{event:?}");
            }
        }
    }

    /// These peers have confirmed at least `frames`, with the same inputs and states wherever two
    /// have confirmed the same frame.
    #[track_caller]
    pub fn assert_together(&self, peers: &[usize], frames: u64) {
        let mut seen = std::collections::BTreeMap::new();
        for &peer in peers {
            assert!(self.confirmed(peer) >= frames, "{peer} confirmed {}", self.confirmed(peer));
            let world = &self.ends[peer].world;
            for (frame, ours) in (world.skipped + 1..).zip(&world.confirmed) {
                assert_eq!(*seen.entry(frame).or_insert(ours), ours, "peer {peer}, frame {frame}");
            }
        }
    }

    /// A player's input in each frame that a peer has confirmed; `None` where it was absent.
    pub fn inputs_of(&self, player: usize, on_peer: usize) -> Vec<Option<Vec<u8>>> {
        let inputs = self.ends[on_peer].world.confirmed.iter().map(|(inputs, _)| &inputs[player]);
        inputs.map(|i| (i.status() != InputStatus::Absent).then(|| i.value().clone())).collect()
    }

    pub fn members(&self, peer: usize) -> Vec<usize> {
        self.ends[peer].session.members().map(PeerId::index).collect()
    }

    pub fn stalls(&self, peer: usize) -> u64 {
        self.ends[peer].session.stats().stalled_ticks
    }
}

pub fn drops(events: Vec<Event>) -> Vec<(usize, DropCause)> {
    let drop = |event| match event {
        Event::Dropped { peer, cause, .. } => Some((peer.index(), cause)),
        _ => None,
    };
    events.into_iter().filter_map(drop).collect()
}

/// Each dropped peer, and the last frame that has its inputs.
pub fn cuts(events: &[Event]) -> Vec<(usize, u64)> {
    let cut = |event: &Event| match *event {
        Event::Dropped { peer, last_frame, .. } => Some((peer.index(), last_frame.get())),
        _ => None,
    };
    events.iter().filter_map(cut).collect()
}

/// Drops about one datagram in `one_in`, and delays the rest by 1 to 4 rounds.
pub fn lossy(one_in: u64) -> impl FnMut(usize, usize) -> Option<u64> {
    let mut random = one_in;
    move |_, _| {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (!(random >> 33).is_multiple_of(one_in)).then_some(1 + (random >> 62))
    }
}

pub fn dumps_in(events: Vec<Event>) -> Vec<Dump> {
    let dump = |event| if let Event::Dump { dump, .. } = event { Some(*dump) } else { None };
    events.into_iter().filter_map(dump).collect()
}
