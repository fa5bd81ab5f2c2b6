//! One client's process. It is driven as a game's main loop would, and draws on every tick.

use std::net::SocketAddr;

use lagstorm_authority::inspect::{Schema, Schemas};
use lagstorm_authority::{
    Authoritative, Client, ClientEvent, ClientStats, EntityId, MAX_TICK_RATE, Replicated, Tick,
};
use lagstorm_core::{PlayerId, Time};
use lagstorm_scenario::Situation;

use super::server::Truth;
use super::staged::{Staged, bytes_of, validated};
use super::{Stage, post};
use crate::checks::authority::{ClientTick, Kind, Sighting, Umpire};
use crate::game::GameFactory;
use crate::game::factory::Player;
use crate::play::NodeError;
use crate::sim::{Birth, Datagram, Turn};

/// A jump of this many of a position's steps is a correction, whatever the client says. It is twice
/// the default tolerance, since both ends of it are rounded.
const SURE_CORRECTION_STEPS: f64 = 4.0;

pub(super) struct ClientNode<G: Authoritative> {
    pub(super) client: Client<Staged<G>, SocketAddr>,
    player: Player<G>,
    globals: Schema<G::Globals>,
    /// A `corrupt_state` is due.
    pub(super) is_to_be_nudged: bool,
    nudged_frame: Option<u64>,
    newest_frame: u64,
    last_press: G::Input,
    was_predicted: bool,
    /// Scenes are copied only for a player that is known to aim.
    has_aimed: bool,
}

impl<G: Authoritative> ClientNode<G> {
    pub(super) fn start<F: GameFactory<Game = G>>(
        stage: &Stage<F>,
        turn: &Turn,
        birth: &Birth,
    ) -> Result<Self, NodeError> {
        let (scenario, peer) = (stage.scenario, turn.peer);
        let (server, id) = ((birth.address_of)(scenario.players()), PlayerId::new(peer as u16));
        let (rules, key) = (stage.rules_of(peer), stage.key_of(peer));
        let players =
            stage.maker.players_of(&scenario.peers[peer], birth.name, peer, &scenario.game);
        Ok(Self {
            client: Client::new(rules, server, id, key, birth.node_seed.into())?,
            player: players?.pop().ok_or("a client has one player")?,
            globals: Schema::new()?,
            is_to_be_nudged: false,
            nudged_frame: None,
            newest_frame: 0,
            last_press: G::Input::default(),
            was_predicted: true,
            has_aimed: false,
        })
    }

    /// A bot is shown `sight`, which is the server's game, as a client has none.
    pub(super) fn wake(
        &mut self,
        rules: &mut Staged<G>,
        sight: Option<&G>,
        umpire: &mut Umpire,
        turn: &mut Turn,
        was_frozen: bool,
    ) -> Result<Time, NodeError> {
        let now = turn.local_now;
        if umpire.is_to_call_again(turn.peer) {
            umpire.note_new_call();
            self.client.reconnect();
            (self.nudged_frame, self.newest_frame) = (None, 0);
            self.last_press = G::Input::default();
        }
        while turn.endpoint.has_datagrams() {
            turn.endpoint.receive(1, |datagram| self.read(rules, umpire, datagram, now));
            // An answer to a hello is judged as of now, not of a snapshot that is read after it.
            self.flush(umpire, turn);
        }
        if was_frozen {
            self.client.skip_missed_ticks(now);
        }
        let mut ticks = 0;
        while self.client.next_tick() <= now {
            if let Some(message) = umpire.next_request() {
                umpire.note_request(self.client.send_message(&message).is_ok(), message);
            }
            self.tick(rules, sight, umpire, turn)?;
            ticks += 1;
        }
        self.flush(umpire, turn);
        let (stats, record) = (self.client.stats(), &mut umpire.record);
        record.reach_if(ticks > 1, Situation::CatchUp);
        record.reach_if(stats.clock_jumps > 0, Situation::ClockJump);
        record.reach_if(stats.late_snapshots > 0, Situation::LateSnapshot);
        Ok(self.client.next_tick())
    }

    fn read(&mut self, rules: &Staged<G>, umpire: &mut Umpire, datagram: Datagram, now: Time) {
        let (Datagram { label, source, payload }, before) = (datagram, self.client.stats());
        self.client.handle_datagram(now, &source, payload);
        self.check_invariants();
        let after = self.client.stats();
        let is_taken = after.rejected == before.rejected;
        umpire.hear_server(label, Kind::of(payload), is_taken);
        if is_taken {
            umpire.note_source(label, source);
        }
        if after.rejected.malformed > before.rejected.malformed {
            umpire.note_malformed(label);
        } else if after.snapshot_datagrams > before.snapshot_datagrams {
            let layouts = [rules.schema.layout(), self.globals.layout()];
            umpire.check_snapshot(label, self.client.mirror(), layouts);
        }
    }

    fn tick(
        &mut self,
        rules: &mut Staged<G>,
        sight: Option<&G>,
        umpire: &mut Umpire,
        turn: &Turn,
    ) -> Result<(), NodeError> {
        let (now, next) = (turn.local_now, self.newest_frame + 1);
        if std::mem::take(&mut self.is_to_be_nudged) {
            // Only one is remembered, so an earlier one goes the next time that it is replayed.
            umpire.note_nudge(next);
            self.nudged_frame = Some(next);
        }
        rules.nudged_frame = self.nudged_frame;
        let before = self.client.avatar().map(|(id, avatar)| (id, avatar.clone()));
        let drawn =
            Sighting::of(&self.client.scene(now), &rules.schema, self.has_aimed.then_some(next));
        umpire.check_drawing(&drawn, self.client.mirror(), rules.schema.layout());
        let ClientStats { corrections, unpredicted_ticks, .. } = self.client.stats();
        let mut pressed = None;
        let press = || {
            let id = PlayerId::new(turn.peer as u16);
            let input = match (sight, &self.player) {
                _ if umpire.record.is_overtime => G::Input::default(),
                (None, Player::Sighted(_)) => G::Input::default(),
                _ => self.player.press(sight.unwrap_or(&rules.game), id),
            };
            pressed.insert(input).clone()
        };
        let tick = self.client.tick(now, rules, press)?;
        self.check_invariants();
        pressed.iter_mut().for_each(G::validate);
        let stats = self.client.stats();
        let mut correction = (stats.corrections > corrections).then_some(stats.last_correction);
        let (mut press, is_aimed) = (None, pressed.as_ref().is_some_and(G::is_aimed));
        self.has_aimed |= is_aimed;
        if let (Tick::Advanced(frame), Some(input)) = (tick, pressed) {
            let is_predicted = stats.unpredicted_ticks == unpredicted_ticks;
            umpire.check_prediction(frame.get(), is_predicted);
            let unmoved = before
                .filter(|_| frame.get() == next && is_predicted && self.was_predicted)
                .map(|(id, mut avatar)| {
                    rules.predict(&mut avatar, frame, &input);
                    (id, avatar)
                });
            correction = correction.or_else(|| self.jump_from(unmoved?, &rules.schema));
            if frame.get() > next {
                umpire.note_skip(next..frame.get(), self.fillers(frame.get() - next));
            }
            self.was_predicted = is_predicted;
            press = Some((frame.get(), bytes_of(&input)));
            (self.newest_frame, self.last_press) = (frame.get(), input);
        }
        if tick != Tick::Connecting {
            umpire.check_tick(
                ClientTick { press, correction, drawn, is_aimed },
                self.client.mirror(),
            );
        }
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Dropped { cause, .. } => umpire.handle_disconnection(cause),
                ClientEvent::Unanswered => umpire.handle_unanswered(),
                ClientEvent::RoundTripTooLong => umpire.handle_long_round_trip(),
                ClientEvent::Message { bytes, .. } => umpire.handle_announcement(&bytes),
                _ => {}
            }
        }
        Ok(())
    }

    /// What may stand for the presses of so many skipped ticks: the game's stand-ins, or nothing.
    fn fillers(&self, skipped: u64) -> Vec<Vec<u8>> {
        let stand_in = |last: &G::Input| Some(validated::<G>(G::stand_in(last)));
        let stand_ins = std::iter::successors(stand_in(&self.last_press), stand_in);
        let inputs = stand_ins.take(skipped.min(MAX_TICK_RATE.into()) as usize);
        let inputs = inputs.chain([validated::<G>(G::Input::default())]);
        let mut fillers: Vec<_> = inputs.map(|input| bytes_of(&input)).collect();
        fillers.dedup();
        fillers
    }

    /// How far the avatar is from where it would be had no snapshot come, if that is surely too far.
    fn jump_from(&self, unmoved: (EntityId, G::Entity), schema: &Schema<G::Entity>) -> Option<f64> {
        let (_, avatar) = self.client.avatar().filter(|(id, _)| *id == unmoved.0)?;
        let [from, to] = [unmoved.1, avatar.clone()].map(|it| schema.row_of(it));
        let distance = (from != to).then(|| schema.layout().distance(&from, &to))?;
        (distance > SURE_CORRECTION_STEPS * schema.layout().position_step()).then_some(distance)
    }

    pub(super) fn leave(&mut self, umpire: &mut Umpire, turn: &mut Turn) {
        self.client.leave();
        self.flush(umpire, turn);
    }

    fn check_invariants(&self) {
        if cfg!(debug_assertions) {
            self.client.check_invariants();
        }
    }

    fn flush(&mut self, umpire: &mut Umpire, turn: &mut Turn) {
        turn.endpoint.log_keys(|| self.client.poll_key_log());
        while let Some((&to, datagram)) = self.client.poll_transmit(turn.local_now) {
            post::send(umpire, turn, to, datagram);
        }
    }

    /// The first way in which what it draws is not the truth.
    pub(super) fn difference_from(
        &self,
        schemas: &Schemas<G>,
        (world, wishes, avatar): Truth,
        now: Time,
    ) -> Option<String> {
        let schema = &schemas.entity;
        let own = self.client.avatar().map(|(id, _)| id).zip(self.client.drawn_avatar(now));
        if own.as_ref().map(|(id, _)| id.get()) != avatar {
            return Some("had another avatar than the server gave it".to_owned());
        }
        let globals =
            self.client.globals().and_then(|it| unlike(&schemas.globals, it, world.globals()));
        let scene = self.client.scene(now);
        let mut drawn: Vec<_> = scene.entities().chain(own).collect();
        drawn.sort_by_key(|(id, _)| *id);
        if !drawn.iter().map(|(id, _)| id.get()).eq(wishes.iter().map(|wish| wish.id)) {
            let (ours, theirs) = (drawn.len(), wishes.len());
            return Some(format!("drew {ours} entities that are not the {theirs} of its interest"));
        }
        globals.map(|what| format!("had globals in which {what}")).or_else(|| {
            drawn.into_iter().find_map(|(id, entity)| {
                let what = unlike(schema, entity, world.get(id.get())?)?;
                Some(format!("drew entity {id} so that {what}"))
            })
        })
    }
}

fn unlike<T: Replicated>(schema: &Schema<T>, value: T, truth: &[u32]) -> Option<String> {
    // A rotation may not quantise to the very row that it came from.
    let [ours, theirs] = [value, schema.restore(truth)].map(|it| schema.row_of(it));
    crate::checks::authority::difference(schema.layout(), &ours, &theirs)
}
