//! The server's process.

mod reference;
mod replay;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;

use lagstorm_authority::inspect::{Capture, Mirror, Wish};
use lagstorm_authority::{Authoritative, Server, ServerEvent};
use lagstorm_core::{PlayerId, Time};
use lagstorm_replay::Recorder;
use lagstorm_scenario::Situation;
use replay::{replay_header, write_replay};

use super::staged::Staged;
use super::{Stage, post};
use crate::checks::authority::{Kind, SnapshotSize, Umpire};
use crate::game::GameFactory;
use crate::play::NodeError;
use crate::sim::{Birth, Turn};

pub(super) struct ServerNode<G: Authoritative> {
    pub(super) server: Server<Staged<G>, SocketAddr>,
    pub(super) game: Staged<G>,
    /// For when it next runs: each client to expel, or else to let in again.
    pub(super) orders: Vec<(usize, bool)>,
    /// It is given the inputs that the server applied, and nothing else.
    reference: Staged<G>,
    /// Of the reference. Clients are held to these.
    truth: Rc<Capture>,
    /// Its avatars, unquantised, by id.
    avatars: BTreeMap<u32, Option<G::Entity>>,
    wishes: Vec<Wish>,
    /// For each player: their last input, and their avatar's id, as the reference had them.
    last: Vec<(G::Input, Option<u32>)>,
    state_bytes: [Vec<u8>; 2],
    is_wrong: bool,
    replay: Option<Recorder>,
    restarts: usize,
}

/// What one client is to know: the world, the part of it that is of interest, and its avatar.
pub(super) type Truth<'a> = (&'a Capture, &'a [Wish], Option<u32>);

type MirrorOf<'a> = &'a dyn Fn(usize) -> Option<&'a Mirror>;

impl<G: Authoritative> ServerNode<G> {
    pub(super) fn start<F: GameFactory<Game = G>>(
        stage: &Stage<F>,
        umpire: &mut Umpire,
        birth: &Birth,
    ) -> Result<Self, NodeError> {
        let players = stage.scenario.players();
        let mut server = Server::new(stage.rules_of(players), players, birth.node_seed.into())?;
        for client in 0..players {
            match umpire.is_shut_out(client) {
                true => umpire.note_expulsion(client),
                false => server.admit(PlayerId::new(client as u16), stage.ticket_of(client))?,
            }
        }
        Ok(Self {
            server,
            game: Staged::new(stage.maker.game(birth.name))?,
            orders: Vec::new(),
            reference: Staged::new(stage.maker.game("reference"))?,
            truth: Rc::default(),
            avatars: BTreeMap::new(),
            wishes: Vec::new(),
            last: vec![Default::default(); players],
            state_bytes: Default::default(),
            is_wrong: false,
            replay: stage
                .recorder
                .map(|_| replay_header(stage))
                .transpose()?
                .as_ref()
                .map(Recorder::new),
            restarts: birth.restarts,
        })
    }

    pub(super) fn wake<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
        umpire: &mut Umpire,
        turn: &mut Turn,
        was_frozen: bool,
        mirror_of: MirrorOf,
    ) -> Result<Time, NodeError> {
        let now = turn.local_now;
        for (client, is_expelled) in std::mem::take(&mut self.orders) {
            if is_expelled {
                self.expel(client, umpire, turn);
            } else {
                umpire.note_admission(client);
                self.server.admit(PlayerId::new(client as u16), stage.ticket_of(client))?;
            }
        }
        turn.endpoint.receive(usize::MAX, |datagram| {
            let rejected = self.server.stats().rejected;
            self.server.handle_datagram(now, &datagram.source, datagram.payload);
            self.check_invariants();
            let is_taken = self.server.stats().rejected == rejected;
            if self.server.stats().rejected.malformed > rejected.malformed {
                umpire.note_malformed(datagram.label);
            }
            umpire.hear_client(datagram.label, Kind::of(datagram.payload), is_taken);
            if is_taken {
                umpire.note_source(datagram.label, datagram.source);
            }
            self.report_events(umpire);
        });
        if was_frozen {
            self.server.skip_missed_ticks(now);
        }
        let mut ticks = 0;
        while self.server.next_tick() <= now {
            self.flush(umpire, turn);
            self.send_announcement(umpire);
            self.server.tick(now, &mut self.game);
            self.check_invariants();
            self.report_events(umpire);
            self.check_state(stage, umpire, turn.now_micros);
            self.check_players(stage, umpire, mirror_of);
            ticks += 1;
        }
        self.flush(umpire, turn);
        let (stats, record) = (self.server.stats(), &mut umpire.record);
        record.reach_if(ticks > 1, Situation::CatchUp);
        record.reach_if(stats.rewinds > 0, Situation::Rewound);
        record.reach_if(stats.capped_rewinds > 0, Situation::RewindCapped);
        record.reach_if(stats.deferred_updates > 0, Situation::BudgetFull);
        record.reach_if(stats.full_state_fallbacks > 0, Situation::FullStateFallback);
        Ok(self.server.next_tick())
    }

    fn expel(&mut self, client: usize, umpire: &mut Umpire, turn: &mut Turn) {
        umpire.note_expulsion(client);
        self.server.expel(PlayerId::new(client as u16));
        self.check_invariants();
        self.report_events(umpire);
        self.flush(umpire, turn);
        umpire.check_expulsion(client);
    }

    pub(super) fn close(&mut self, umpire: &mut Umpire, turn: &mut Turn) {
        self.server.shut_down();
        self.flush(umpire, turn);
    }

    pub(super) fn finish_replay<F: GameFactory<Game = G>>(&mut self, stage: &Stage<F>) {
        write_replay(stage, self.restarts, self.replay.as_mut().and_then(Recorder::finish));
    }

    fn check_invariants(&self) {
        if cfg!(debug_assertions) {
            self.server.check_invariants();
        }
    }

    fn flush(&mut self, umpire: &mut Umpire, turn: &mut Turn) {
        turn.endpoint.log_keys(|| self.server.poll_key_log());
        let mut snapshots: Vec<(usize, SnapshotSize)> = Vec::new();
        while let Some((&to, datagram)) = self.server.poll_transmit(turn.local_now) {
            post::send(umpire, turn, to, datagram);
            let is_of_play = matches!(Kind::of(datagram), Kind::Play | Kind::PieceOfPlay);
            let Some(client) = turn.endpoint.peer_at(to).filter(|_| is_of_play) else { continue };
            match snapshots.last_mut() {
                Some((same, size)) if *same == client => {
                    (size.datagrams, size.bytes) =
                        (size.datagrams + 1, size.bytes + datagram.len());
                }
                _ => snapshots.push((client, SnapshotSize { datagrams: 1, bytes: datagram.len() })),
            }
        }
        for (client, size) in snapshots {
            umpire.note_snapshot(client, size, &self.truth, self.last[client].1);
        }
    }

    fn send_announcement(&mut self, umpire: &mut Umpire) {
        if let Some(message) = umpire.next_announcement() {
            self.server
                .broadcast_message(&message)
                .expect("the harness's messages are within the limit");
            self.report_events(umpire);
        }
    }

    fn report_events(&mut self, umpire: &mut Umpire) {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Joined { player, first_frame, .. } => {
                    umpire.handle_join(player.index(), first_frame.get());
                }
                ServerEvent::Dropped { player, last_frame, cause, .. } => {
                    umpire.handle_departure(player.index(), last_frame.get(), cause);
                }
                ServerEvent::Message { player, bytes, .. } => {
                    umpire.handle_request(player.index(), &bytes);
                }
                _ => {}
            }
        }
    }
}
