//! One peer of a live match lies: its packets are altered, and then sealed again.
//!
//! Members are trusted, so one that lies can spoil the match, but its victims must go on ticking.
//! A spectator is not, so whatever it says the others must converge.

use arbitrary::Arbitrary;
use lagstorm_core::connection::{Draft, Forger};

use crate::edit::{Edit, Few, Recalled, Recording};
use crate::stage::{Action, Beat, Courier, Datagram, Setup, Stage, key};
use crate::{Reached, Target, script};

/// The target.
pub const TARGET: Target = Target {
    name: "hostile",
    goals: "player in handshake, player in play, player in drop, player in transfer,
        host in handshake, host in play, host in drop, host in transfer,
        spectator in handshake, spectator in play, spectator in drop, spectator in transfer,
        joiner in handshake, joiner in play, joiner in drop, joiner in transfer,
        refused terms, unusable state, state transfer, resync, dump, split, expulsion",
    max_heap_bytes: 16 << 20,
    run,
};

/// A lie counts as told during a drop or transfer that ends within this many rounds.
const NEARLY: u64 = 2;

const ROUNDS_AFTER: u64 = 30;

/// What is under way as the lies begin. A script could bring it about, but few would.
#[derive(Arbitrary, Debug)]
enum Opening {
    Handshake,
    Refusal,
    Play,
    Resync(u8),
    Drop(u8),
    Rejoin(u8),
    Expulsion(u8),
}

impl Opening {
    fn perform(self, stage: &mut Stage, liar: &mut Liar) {
        // A restarted process is let in only once the old one has been silent for a second.
        let rounds = if matches!(self, Self::Rejoin(_)) { 23 } else { 3 };
        let action = match self {
            Self::Handshake | Self::Refusal => return,
            Self::Play => Action::Wait,
            Self::Resync(peer) => Action::Corrupt(peer),
            Self::Drop(peer) => Action::Crash(peer),
            Self::Rejoin(peer) => Action::Restart(peer),
            Self::Expulsion(seat) => Action::Vote { voters: u8::MAX, seat, reopens: false },
        };
        // A match with an open seat waits a second before it starts.
        stage.play(if stage.setup.cast().contains(&b'O') { 32 } else { 16 }, liar);
        stage.perform(Beat { action, rounds }, liar);
    }
}

#[derive(Arbitrary, Debug)]
struct Step {
    lies: Few<Lie, 2>,
    beat: Beat,
}

/// It waits for the liar's packets of one kind, so that rare ones are as easy to hit as any.
#[derive(Arbitrary, Debug)]
struct Lie {
    kind: Kind,
    /// Who is spared it, if anyone.
    spared: Option<u8>,
    skips: u8,
    repeats: u8,
    change: Change,
    edits: Few<Edit, 3>,
}

#[derive(Arbitrary, Debug)]
enum Kind {
    Hello,
    Data,
    Channel(u8),
    /// Longer than a tick's packet usually is, as a state or evidence.
    Long,
}

#[derive(Arbitrary, Debug)]
enum Change {
    Head,
    Body,
    BodyAndChannel(u8),
    /// Says what any peer has said before.
    Borrowed(Recalled),
}

impl Lie {
    fn is_due(&mut self, draft: &Draft, receiver: u8) -> bool {
        let is_of_kind = match self.kind {
            Kind::Hello => draft.channel.is_none(),
            Kind::Data => draft.channel.is_some(),
            Kind::Channel(channel) => draft.channel == Some(channel % 8),
            Kind::Long => draft.channel.is_some() && draft.body.len() > 48,
        };
        if !is_of_kind || self.spared.is_some_and(|peer| peer % 4 == receiver) {
            return false;
        }
        let waits = !self.skips.is_multiple_of(4);
        *(if waits { &mut self.skips } else { &mut self.repeats }) -= 1;
        !waits
    }

    fn tell(&self, draft: &mut Draft, borrow: impl FnOnce(Recalled) -> Option<Draft>) {
        match self.change {
            Change::Head => return self.edits.apply(&mut draft.head),
            Change::Body => {}
            Change::BodyAndChannel(channel) => draft.channel = draft.channel.map(|_| channel),
            Change::Borrowed(which) => {
                if let Some(other) = borrow(which) {
                    (draft.channel, draft.body) = (draft.channel.and(other.channel), other.body);
                }
            }
        }
        self.edits.apply(&mut draft.body);
    }
}

struct Liar {
    peer: usize,
    forger: Forger,
    heard: Recording<Vec<u8>>,
    lies: Vec<Lie>,
    told: Vec<Told>,
}

/// A lie that its victim took in.
struct Told {
    round: u64,
    victim: usize,
    role: &'static str,
    is_hello: bool,
}

impl Courier for Liar {
    fn carry(&mut self, stage: &mut Stage, mut datagram: Datagram) {
        stage.key_log.drain(..).for_each(|line| assert!(self.forger.log.add_line(&line)));
        self.heard.add(datagram.kind(), datagram.bytes.clone());
        self.lies.retain(|lie| lie.repeats > 0);
        let is_at_risk = datagram.sender == self.peer && !self.lies.is_empty();
        let Some(mut draft) = is_at_risk.then(|| self.forger.open(&datagram.bytes)).flatten()
        else {
            stage.deliver(&datagram);
            return;
        };
        let (victim, is_hello) = (datagram.receiver, draft.channel.is_none());
        for lie in &mut self.lies {
            if lie.is_due(&draft, victim as u8) {
                lie.tell(&mut draft, |which| self.forger.open(self.heard.get(which)?));
            }
        }
        let truth = std::mem::replace(&mut datagram.bytes, draft.seal());
        if stage.deliver(&datagram) == Some("taken") && datagram.bytes != truth {
            self.told.push(Told { round: stage.round, victim, role: self.role(stage), is_hello });
        }
    }
}

impl Liar {
    fn role(&self, stage: &Stage) -> &'static str {
        let session = stage.processes[self.peer].as_ref().map(|process| &process.session);
        match stage.setup.cast()[self.peer] {
            b'S' => "spectator",
            b'O' if session.is_some_and(|it| it.members().next().is_none()) => "joiner",
            _ if session.is_some_and(|it| it.source().is_some()) => "joiner",
            b'H' => "host",
            _ => "player",
        }
    }

    fn phase(&self, told: &Told, stage: &Stage) -> &'static str {
        let since = &stage.log[stage.log.partition_point(|entry| entry.0 < told.round)..];
        let mut soon = since.iter().take_while(|entry| entry.0 <= told.round + NEARLY);
        let phase = soon.find_map(|&(_, peer, name)| match name {
            "drop" if peer == told.victim => Some("drop"),
            "state transfer" | "resync" if [told.victim, self.peer].contains(&peer) => {
                Some("transfer")
            }
            _ => None,
        });
        if told.is_hello { "handshake" } else { phase.unwrap_or("play") }
    }
}

fn run(input: &[u8]) -> Reached {
    let ((mut setup, peer, opening), steps): ((Setup, u8, Opening), _) = script(input);
    setup.resyncs |= matches!(opening, Opening::Resync(_));
    setup.is_patient &= !matches!(opening, Opening::Drop(_));
    setup.misfit = matches!(opening, Opening::Refusal).then_some(peer);
    let mut stage = Stage::new(setup);
    let (peer, forger, heard) = (stage.peer(peer), Forger::new(key()), Recording::new());
    let mut liar = Liar { peer, forger, heard, lies: Vec::new(), told: Vec::new() };
    opening.perform(&mut stage, &mut liar);
    for Step { lies, beat } in steps {
        liar.lies
            .extend(lies.0.into_iter().map(|lie| Lie { repeats: 1 << (lie.repeats % 6), ..lie }));
        stage.perform(beat, &mut liar);
    }
    stage.calm();
    stage.play(ROUNDS_AFTER, &mut liar);
    if liar.role(&stage) == "spectator" {
        stage.assert_converges(Some(peer), &mut liar);
    }
    let told =
        liar.told.iter().map(|told| format!("{} in {}", told.role, liar.phase(told, &stage)));
    told.chain(stage.reached()).collect()
}
