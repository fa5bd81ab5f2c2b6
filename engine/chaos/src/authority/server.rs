//! The server's process, and the plain replay that it is held to.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;

use lagstorm_authority::inspect::{Capture, Mirror, Wish, gather};
use lagstorm_authority::{Authoritative, Server, ServerEvent, Ticket};
use lagstorm_core::{
    Checksum, ConfirmedFrame, Frame, Game, InputStatus, PlayerId, Step, Time, Value, diff,
};
use lagstorm_rollback::replay::{Header, Recorder};
use lagstorm_scenario::Situation;

use super::staged::{Staged, bytes_of};
use super::umpire::{Applied, Umpire};
use super::{Stage, post};
use crate::checks::{comparable_bytes, describe};
use crate::rollback_node::checksum_kind;
use crate::world::{Birth, Sockets, Turn};
use crate::{GameFactory, NodeError, Probe, ReplayChunk, cause, corruption};

pub(super) struct ServerNode<G: Authoritative> {
    pub(super) server: Server<Staged<G>, SocketAddr>,
    pub(super) game: Staged<G>,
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
        birth: &Birth,
    ) -> Result<Self, NodeError> {
        let (scenario, players) = (stage.scenario, stage.scenario.players());
        let mut server = Server::new(stage.rules_of(players), players, birth.node_seed.into())?;
        for (client, peer) in scenario.peers[..players].iter().enumerate() {
            let ticket = Ticket::new(stage.key_of(client))
                .snapshot_rate(peer.session.snapshot_rate)
                .interpolation_delay(peer.session.interpolation_delay)
                .max_rewind(peer.session.max_rewind);
            let budget = peer.session.bandwidth_budget_bits_per_second;
            let ticket = budget.into_iter().fold(ticket, Ticket::bandwidth_budget);
            server.admit(PlayerId::new(client as u16), ticket)?;
        }
        Ok(Self {
            server,
            game: Staged::new(stage.maker.game(birth.name))?,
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
    ) -> Time {
        let now = turn.local_now;
        while let Some(datagram) = turn.sockets.receive(turn.peer) {
            let rejected = self.server.stats().rejected;
            self.server.handle_datagram(now, &datagram.source(), datagram.payload());
            let is_taken = self.server.stats().rejected == rejected;
            umpire.hear_client(datagram.label, post::is_of_play(datagram.payload()), is_taken);
            self.report_events(umpire);
        }
        if was_frozen {
            self.server.skip_missed_ticks(now);
        }
        let mut ticks = 0;
        while self.server.next_tick() <= now {
            self.flush(umpire, turn);
            self.send_announcement(umpire);
            self.server.tick(now, &mut self.game);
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
        self.server.next_tick()
    }

    pub(super) fn close(&mut self, umpire: &mut Umpire, turn: &mut Turn) {
        self.server.close();
        self.flush(umpire, turn);
    }

    fn flush(&mut self, umpire: &mut Umpire, turn: &mut Turn) {
        let mut snapshots: Vec<(usize, usize)> = Vec::new();
        while let Some((&to, datagram)) = self.server.poll_transmit() {
            post::send(umpire, turn, to, datagram);
            let Some(client) = Sockets::host_of(to).filter(|_| post::is_of_play(datagram)) else {
                continue;
            };
            match snapshots.last_mut() {
                Some((same, bytes)) if *same == client => *bytes += datagram.len(),
                _ => snapshots.push((client, datagram.len())),
            }
        }
        for (client, bytes) in snapshots {
            umpire.note_snapshot(client, bytes, &self.truth, self.last[client].1);
        }
    }

    fn send_announcement(&mut self, umpire: &mut Umpire) {
        if let Some(message) = umpire.next_announcement() {
            self.server.broadcast(&message).expect("the harness's messages are within the limit");
            self.report_events(umpire);
        }
    }

    fn report_events(&mut self, umpire: &mut Umpire) {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Joined { player, first_frame, .. } => {
                    umpire.handle_join(player.index(), first_frame.get());
                }
                ServerEvent::Left { player, last_frame, cause, .. } => {
                    umpire.handle_departure(player.index(), last_frame.get(), cause);
                }
                ServerEvent::Message { player, bytes, .. } => {
                    umpire.handle_request(player.index(), &bytes);
                }
                _ => {}
            }
        }
    }

    fn checksum<F: GameFactory>(&self, stage: &Stage<F>, state: &G::Snapshot) -> Checksum
    where
        F::Game: Authoritative,
    {
        let kind = checksum_kind(stage.scenario.peers[self.last.len()].session.checksum);
        G::checksum(state).map_or_else(|| kind.sum(&self.state_bytes[0]), Checksum::from)
    }

    /// The server must equal a plain replay of the inputs that it applied.
    fn check_state<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
        umpire: &mut Umpire,
        now_micros: u64,
    ) {
        let (frame, peer) = (self.server.frame(), self.last.len());
        umpire.note_server_tick(frame.get());
        if frame.get() > self.game.last_frame {
            return;
        }
        self.reference.advance(&Step::new(frame, &self.game.inputs));
        let states = [self.game.save(), self.reference.save()];
        for (state, bytes) in states.iter().zip(&mut self.state_bytes) {
            comparable_bytes::<G>(state, bytes);
        }
        let (checksum, record) = (self.checksum(stage, &states[0]), &mut umpire.record);
        if !self.is_wrong && self.state_bytes[0] != self.state_bytes[1] {
            self.is_wrong = true;
            let [ours, plain] = states.each_ref().map(|it| Value::of(it).unwrap_or(Value::Null));
            let differences = diff(&ours, &plain, 1000);
            let detail = describe(&differences, "there", "in the replay");
            let what = format!("had frame {frame} unlike a plain replay of its inputs{detail}");
            let cause = cause::of_fields(differences.iter().map(|it| &*it.path));
            record.violate_because(peer, "wrong-state", cause, what);
        }
        record.fingerprint.add([frame.get()], checksum.as_bytes());
        record.observer.note_confirmed(peer, now_micros, frame.get(), Some(&states[0]));
        if self.game.corruptions.is_empty() {
            stage.maker.factory.probe(&states[0], &mut Probe { record, peer, frame });
        }
        if let Some(replay) = &mut self.replay {
            replay.confirm(&ConfirmedFrame::new(frame, &self.game.inputs, &states[0], checksum));
            write_replay(stage, self.restarts, replay.poll());
        }
    }

    /// Tells the umpire what each player's input was, and what it did to their avatar.
    fn check_players<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
        umpire: &mut Umpire,
        mirror_of: MirrorOf,
    ) {
        // Once the server has gone wrong, that is the finding, and clients are held to what it has.
        let game = if self.is_wrong { &self.game } else { &self.reference };
        let (frame, mut truth) = (self.server.frame(), Capture::default());
        let ids = (0..self.last.len() as u16).filter_map(|it| game.avatar(PlayerId::new(it)));
        let mut avatars: BTreeMap<_, _> = ids.map(|id| (id.get(), None)).collect();
        let mut watch = |id, entity: &G::Entity| {
            avatars
                .entry(id)
                .and_modify(|it: &mut Option<_>| _ = it.get_or_insert_with(|| entity.clone()));
        };
        stage.schemas.capture(&game.game, frame.get(), &mut truth, Some(&mut watch));
        umpire.note_world(&truth, self.game.corruptions.is_empty());
        let (unjudged, schema) = (self.game.unjudged.take(), &stage.schemas.entity);
        for (client, (input, (last, avatar))) in
            self.game.inputs.iter().zip(&mut self.last).enumerate()
        {
            let (player, status, value) =
                (PlayerId::new(client as u16), input.status(), input.value());
            let sent =
                unjudged.iter().find(|(whose, _)| *whose == player).map_or(value, |it| &it.1);
            let validated = |mut input: G::Input| {
                G::validate(&mut input);
                input
            };
            let is_a_stand_in = status != InputStatus::Confirmed
                && [G::stand_in(last), G::Input::default()].map(validated).contains(value);
            let before = std::mem::replace(avatar, game.avatar(player).map(|id| id.get()));
            let predicted = before.filter(|_| before == *avatar).and_then(|id| {
                let mut entity = self.avatars.get(&id)?.clone()?;
                game.predict(&mut entity, frame, sent);
                Some(schema.row_of(entity) == truth.get(id)?)
            });
            let (bytes, is_touched) = (&bytes_of(sent), predicted != Some(true));
            umpire.check_input(client, Applied { status, bytes, is_a_stand_in, is_touched });
            last.clone_from(value);
            if let Some(mirror) = mirror_of(client).filter(|_| umpire.watches_staleness(client)) {
                gather(game, player, &truth, &mut self.wishes);
                umpire.look_for_staleness(client, &truth, &self.wishes, mirror);
            }
        }
        (self.truth, self.avatars) = (Rc::new(truth), avatars);
    }

    pub(super) fn truth_for(&mut self, client: usize) -> Truth<'_> {
        let game = if self.is_wrong { &self.game } else { &self.reference };
        let avatar = gather(game, PlayerId::new(client as u16), &self.truth, &mut self.wishes);
        (&self.truth, &self.wishes, avatar)
    }

    /// The reference gets the same change, so the clients must simply follow it.
    pub(super) fn corrupt<F: GameFactory<Game = G>>(&mut self, stage: &Stage<F>) {
        let (frame, peer) = (self.server.frame().get() + 1, self.last.len());
        let chosen = corruption::choose(&stage.maker, &self.game.save(), frame, peer);
        self.game.corruptions.extend(chosen);
        self.reference.corruptions.extend(chosen);
    }

    /// Stops the game where it is, and gives its frame and checksum.
    pub(super) fn halt<F: GameFactory<Game = G>>(&mut self, stage: &Stage<F>) -> (u64, Checksum) {
        let (frame, state): (Frame, _) = (self.server.frame(), self.game.save());
        (self.game.last_frame, self.reference.last_frame) = (frame.get(), frame.get());
        comparable_bytes::<G>(&state, &mut self.state_bytes[0]);
        (frame.get(), self.checksum(stage, &state))
    }

    pub(super) fn finish_replay<F: GameFactory<Game = G>>(&mut self, stage: &Stage<F>) {
        write_replay(stage, self.restarts, self.replay.as_mut().and_then(Recorder::finish));
    }
}

fn replay_header<F: GameFactory<Game: Authoritative>>(
    stage: &Stage<F>,
) -> Result<Header, NodeError> {
    let scenario = stage.scenario;
    let setup = BTreeMap::from([
        ("seed".to_owned(), Value::of(&stage.maker.game_seed)?),
        ("options".to_owned(), Value::of(&scenario.game_options)?),
    ]);
    let names: Vec<&str> = scenario.peers.iter().map(|peer| &*peer.name).collect();
    let checksum = checksum_kind(scenario.peers[scenario.players()].session.checksum);
    let identity = [&scenario.game, stage.maker.factory.build_id()];
    Ok(Header::of_server(identity, setup, &names, (scenario.tick_rate, checksum)))
}

fn write_replay<F: GameFactory<Game: Authoritative>>(
    stage: &Stage<F>,
    restarts: usize,
    bytes: Option<&[u8]>,
) {
    if let Some((record, bytes)) = stage.recorder.zip(bytes) {
        record(ReplayChunk { peer: stage.scenario.players(), restarts, bytes });
    }
}
