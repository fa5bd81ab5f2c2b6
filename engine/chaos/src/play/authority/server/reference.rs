//! The plain replay that the server is held to, and that clients are held to in turn.

use std::collections::BTreeMap;
use std::rc::Rc;

use lagstorm_authority::Authoritative;
use lagstorm_authority::inspect::{Capture, gather};
use lagstorm_core::{
    Checksum, ConfirmedFrame, Frame, Game, InputStatus, PlayerId, Step, Value, diff,
};

use super::replay::write_replay;
use super::{MirrorOf, ServerNode, Truth};
use crate::checks::authority::{Applied, Umpire};
use crate::game::comparison::checksum_kind;
use crate::game::comparison::comparable_bytes;
use crate::game::{GameFactory, Probe, corruption};
use crate::play::authority::Stage;
use crate::play::authority::staged::{bytes_of, validated};
use crate::report::cause;
use crate::report::wording::describe;

impl<G: Authoritative> ServerNode<G> {
    fn checksum<F: GameFactory<Game = G>>(
        &self,
        stage: &Stage<F>,
        state: &G::Snapshot,
    ) -> Checksum {
        let kind = checksum_kind(stage.scenario.peers[self.last.len()].session.checksum);
        G::checksum(state).map_or_else(|| kind.sum(&self.state_bytes[0]), Checksum::from)
    }

    /// The server must equal a plain replay of the inputs that it applied.
    pub(super) fn check_state<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
        umpire: &mut Umpire,
        now_micros: u64,
    ) {
        let (frame, peer) = (self.server.current_frame(), self.last.len());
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
    pub(super) fn check_players<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
        umpire: &mut Umpire,
        mirror_of: MirrorOf,
    ) {
        // Once the server has gone wrong, that is the finding, and clients are held to what it has.
        let game = if self.is_wrong { &self.game } else { &self.reference };
        let (frame, mut truth) = (self.server.current_frame(), Capture::default());
        let ids = (0..self.last.len() as u16).filter_map(|it| game.avatar(PlayerId::new(it)));
        let mut avatars: BTreeMap<_, _> = ids.map(|id| (id.get(), None)).collect();
        let mut watch = |id, entity: &G::Entity| {
            avatars
                .entry(id)
                .and_modify(|it: &mut Option<_>| _ = it.get_or_insert_with(|| entity.clone()));
        };
        stage.schemas.capture(&game.game, frame.get(), &mut truth, Some(&mut watch));
        umpire.note_world(&truth, self.game.corruptions.is_empty());
        let (mut unjudged, schema) = (self.game.unjudged.take(), &stage.schemas.entity);
        unjudged.sort_by_key(|(player, ..)| *player);
        for (client, (input, (last, avatar))) in
            self.game.inputs.iter().zip(&mut self.last).enumerate()
        {
            let (player, status, value) =
                (PlayerId::new(client as u16), input.status(), input.value());
            let later = &unjudged[unjudged.partition_point(|(whose, ..)| *whose < player)..];
            let shot = later.first().filter(|(whose, ..)| *whose == player);
            let (sent, judged) = (shot.map_or(value, |it| &it.1), shot.map(|it| &it.2));
            let stands_in = |with: G::Input| validated::<G>(with) == *value;
            let [is_a_stand_in, is_neutral] = match status {
                InputStatus::Confirmed => [false; 2],
                _ => [G::stand_in(last), G::Input::default()].map(stands_in),
            };
            let before = std::mem::replace(avatar, game.avatar(player).map(|id| id.get()));
            let predicted = before.filter(|_| before == *avatar).and_then(|id| {
                let mut entity = self.avatars.get(&id)?.clone()?;
                game.predict(&mut entity, frame, sent);
                Some(schema.row_of(entity) == truth.get(id)?)
            });
            let (bytes, is_touched) = (&bytes_of(sent), predicted != Some(true));
            let layout = schema.layout();
            umpire.check_input(
                client,
                Applied { status, bytes, is_neutral, is_a_stand_in, judged, layout, is_touched },
            );
            last.clone_from(value);
            if let Some(mirror) = mirror_of(client).filter(|_| umpire.watches_staleness(client)) {
                gather(game, player, &truth, &mut self.wishes);
                umpire.look_for_staleness(client, &truth, &self.wishes, mirror);
            }
        }
        (self.truth, self.avatars) = (Rc::new(truth), avatars);
    }

    pub(in crate::play::authority) fn truth_for(&mut self, client: usize) -> Truth<'_> {
        let game = if self.is_wrong { &self.game } else { &self.reference };
        let avatar = gather(game, PlayerId::new(client as u16), &self.truth, &mut self.wishes);
        (&self.truth, &self.wishes, avatar)
    }

    /// The reference gets the same change, so the clients must simply follow it.
    pub(in crate::play::authority) fn corrupt<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
    ) {
        let (frame, peer) = (self.server.current_frame().get() + 1, self.last.len());
        let chosen = corruption::choose(&stage.maker, &self.game.save(), frame, peer, stage.plan);
        self.game.corruptions.extend(chosen);
        self.reference.corruptions.extend(chosen);
    }

    /// Stops the game where it is, and gives its frame and checksum.
    pub(in crate::play::authority) fn halt<F: GameFactory<Game = G>>(
        &mut self,
        stage: &Stage<F>,
    ) -> (u64, Checksum) {
        let (frame, state): (Frame, _) = (self.server.current_frame(), self.game.save());
        (self.game.last_frame, self.reference.last_frame) = (frame.get(), frame.get());
        comparable_bytes::<G>(&state, &mut self.state_bytes[0]);
        (frame.get(), self.checksum(stage, &state))
    }
}
