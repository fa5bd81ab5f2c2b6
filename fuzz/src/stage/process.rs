//! One session and its game, and what must hold of it whatever it is sent.

use std::collections::BTreeMap;

use lagstorm_rollback::{Dump, Event, PeerId, PlayerInput, Request, Session, Time};

use super::script::Setup;
use crate::TRACES;
use crate::game::{Input, State, Tally};

/// Far more than a tick needs, so that a loop without end is a failure and not a timeout.
pub(super) const MAX_WORK: usize = 5000;

pub(super) struct Confirmed {
    pub(super) inputs: Vec<PlayerInput<Input>>,
    /// If the frame was saved.
    pub(super) mix: Option<u64>,
}

pub(crate) struct Process {
    pub(crate) session: Session<Input, State, usize>,
    pub(crate) replay: Vec<u8>,
    pub(crate) dumps: Vec<Dump>,
    pub(super) game: Tally,
    pub(super) vetoes: bool,
    pub(super) is_expelled: bool,
    /// By frame and player; `None` once the input delay has changed, which repeats or drops some.
    pub(super) presses: Option<BTreeMap<(u64, usize), Input>>,
    /// Since it last jumped to a state.
    pub(super) confirmed: BTreeMap<u64, Confirmed>,
    pub(super) desynced_from: Vec<usize>,
    next_confirmed: u64,
}

impl Process {
    pub(super) fn new(setup: &Setup, peer: usize, addresses: &[usize], entropy: u128) -> Self {
        let mut game = Tally::default();
        game.state.ballast = "#".repeat(if setup.has_large_state { 1500 } else { 0 });
        Self {
            session: setup.builder(peer, addresses).build(entropy).unwrap(),
            replay: Vec::new(),
            dumps: Vec::new(),
            game,
            vetoes: false,
            is_expelled: false,
            presses: Some(BTreeMap::new()),
            confirmed: BTreeMap::new(),
            desynced_from: Vec::new(),
            next_confirmed: 1,
        }
    }

    pub(crate) fn members(&self) -> Vec<usize> {
        self.session.members().map(PeerId::index).collect()
    }

    /// Runs a tick, and tells `note` what came of it.
    pub(super) fn tick(
        &mut self,
        now: Time,
        mut press: impl FnMut() -> Input,
        mut note: impl FnMut(&'static str),
    ) {
        let frame = self.session.current_frame().get() + 1 + u64::from(self.session.input_delay());
        let presses = &mut self.presses;
        let tick = self.session.tick(now, |player| {
            let input = press();
            presses
                .iter_mut()
                .for_each(|all| _ = all.insert((frame, player.index()), input.clone()));
            input
        });
        tick.expect("nothing that another peer sends is the caller's mistake");
        self.fulfil_requests(&mut note);
        self.session.check_invariants();
        while let Some(event) = self.session.poll_event() {
            if *TRACES {
                eprintln!("{now:?} {}: {event:?}", self.session.local_peer());
            }
            note(self.handle_event(event));
        }
        self.replay.extend_from_slice(self.session.poll_replay().unwrap_or_default());
    }

    fn fulfil_requests(&mut self, note: &mut impl FnMut(&'static str)) {
        let (mut is_resync, local) = (false, self.session.local_peer());
        for _ in 0..MAX_WORK {
            let Some(request) = self.session.poll_request().unwrap() else { return };
            match request {
                Request::Resync(offer) if self.vetoes => {
                    offer.veto();
                    continue;
                }
                Request::Resync(_) => is_resync = true,
                Request::Load { adopted_from: None, .. } => note("rollback"),
                Request::Load { frame, adopted_from, .. } if !is_resync => {
                    note(if adopted_from == Some(local) {
                        "first state"
                    } else {
                        "state transfer"
                    });
                    self.confirmed.clear();
                    self.next_confirmed = frame.get() + 1;
                }
                Request::Confirm(ref frame) => {
                    assert_eq!(frame.frame().get(), self.next_confirmed, "confirmed out of order");
                    let (inputs, mix) =
                        (frame.inputs().to_vec(), frame.snapshot().map(|it| it.mix));
                    self.confirmed.insert(self.next_confirmed, Confirmed { inputs, mix });
                    self.next_confirmed += 1;
                }
                _ => {}
            }
            request.apply(&mut self.game);
        }
        panic!("a tick's requests do not end");
    }

    fn handle_event(&mut self, event: Event) -> &'static str {
        match event {
            Event::Desync { peer, .. } => {
                self.desynced_from.push(peer.index());
                "desync"
            }
            Event::Dump { dump, .. } => {
                Dump::from_json(dump.to_json().as_bytes()).expect("a dump reads back");
                self.dumps.push(*dump);
                "dump"
            }
            Event::StateRefused { .. } if !self.vetoes => "unusable state",
            Event::StateRefused { .. } => "veto",
            Event::Refused { .. } => "refused terms",
            Event::Joined { .. } => "join",
            Event::Dropped { .. } => "drop",
            Event::Expelled => {
                self.is_expelled = true;
                "expulsion"
            }
            Event::SeatClosed => "closed seat",
            Event::Reopened { .. } => "reopened seat",
            Event::Split { .. } => "split",
            Event::Resynced { .. } => "resync",
            Event::Message { .. } => "message",
            Event::AddressChanged { .. } => "new address",
            Event::SpectatorJoined { .. } => "spectator",
            _ => "other event",
        }
    }
}
