//! Lagstorm's rollback session as a [`Node`].

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;

use lagstorm_core::connection::Packet;
use lagstorm_core::{Game, Key, PeerId, Time};
use lagstorm_rollback::{
    DropCause, Event, Markov, Neutral, OnDesync, Peer, Request, Role, Session, SessionBuilder, Tick,
};
use lagstorm_scenario::{self as scenario, InputDelay, PredictorKind};

use crate::game::comparison::checksum_kind;
use crate::play::{Host, Node, NodeError, NodeSetup};
use crate::report::NodeStats;

/// Drives a rollback [`Session`] just as a game's main loop would.
pub struct RollbackNode<G: Game> {
    session: Session<G::Input, G::Snapshot, SocketAddr>,
    awaited_dumps: usize,
    has_started: bool,
    last_source: Option<PeerId>,
    /// Whether each seat should be closed. A session takes a vote only once it is in a match.
    votes: BTreeMap<PeerId, bool>,
    /// The seats that it has seen closed. A game would not vote on those again, and a vote would hide a
    /// seat that had come open.
    closed: BTreeSet<PeerId>,
}

pub(crate) fn desync_policy(named: scenario::OnDesync) -> OnDesync {
    match named {
        scenario::OnDesync::Resync => OnDesync::Resync,
        _ => OnDesync::Report,
    }
}

impl<G: Game> RollbackNode<G> {
    /// A session with the scenario's settings for this peer.
    ///
    /// # Errors
    /// If the session cannot be built, as when the game's input is too large.
    pub fn start(setup: &NodeSetup) -> Result<Self, NodeError> {
        let (scenario, settings) = (setup.scenario, setup.scenario.peers[setup.peer].session);
        let roster = scenario.peers.iter().enumerate().map(|(index, peer)| {
            let is_local = index == setup.peer;
            let entry = if is_local { Peer::local() } else { Peer::remote(setup.addresses[index]) };
            let entry = match peer.role {
                scenario::Role::Host => entry.role(Role::Host),
                scenario::Role::Spectator => entry.role(Role::Spectator),
                _ if peer.is_open => entry.players(peer.players).open(),
                _ => entry.players(peer.players),
            };
            entry.name(&peer.name)
        });
        let builder =
            SessionBuilder::new(&scenario.game, Key::from_secret(setup.game_seed.to_le_bytes()))
                .peers(roster)
                .validate_input(G::validate_input as fn(&mut G::Input))
                .build_id(setup.build_id)
                .setup("seed", &setup.game_seed)
                .setup("options", &scenario.game_options)
                .tick_rate(scenario.tick_rate)
                .input_delay(settings.input_delay.at_first())
                .max_prediction(settings.max_prediction)
                .disconnect_timeout(settings.disconnect_timeout)
                .save_interval(settings.save_interval)
                .spectator_delay(settings.spectator_delay)
                .on_desync(desync_policy(settings.on_desync))
                .checksum(checksum_kind(settings.checksum));
        let builder = match settings.predictor {
            PredictorKind::Neutral => builder.predictor(Neutral::default),
            PredictorKind::Markov => builder.predictor(Markov::default),
            _ => builder,
        };
        let is_auto = settings.input_delay == InputDelay::Auto;
        let builder = if is_auto { builder.auto_input_delay() } else { builder };
        let builder = if setup.records_replay { builder.record_replay() } else { builder };
        let builder = if setup.logs_keys { builder.log_keys() } else { builder };
        Ok(Self {
            session: builder.build(setup.node_seed.into())?,
            awaited_dumps: 0,
            has_started: false,
            last_source: None,
            votes: BTreeMap::new(),
            closed: BTreeSet::new(),
        })
    }

    fn report_events(&mut self, host: &mut Host<'_, G>) {
        while let Some(event) = self.session.poll_event() {
            host.check_event(&event);
            match event {
                Event::Message { peer, bytes, .. } => host.report_message(peer, &bytes),
                Event::Refused { peer, mismatches, .. } => {
                    let reasons: Vec<String> = mismatches.iter().map(ToString::to_string).collect();
                    host.report_refusal(peer, &reasons.join(", "));
                }
                Event::Dropped { peer, last_frame, cause, .. } => {
                    self.closed.extend((cause == DropCause::Expelled).then_some(peer));
                    host.report_drop(peer, last_frame);
                }
                Event::Reopened { peer, .. } => _ = self.closed.remove(&peer),
                Event::Joined { peer, first_frame, .. } => {
                    host.report_join(peer, first_frame);
                    if peer == self.session.local_peer() {
                        host.report_members(self.session.members());
                    }
                }
                // Until it starts, a follower may yet turn out to be a founder.
                Event::Started => {
                    self.has_started = true;
                    // Its source can be lost on the very tick that it starts.
                    let lost = self.last_source.filter(|_| self.session.members().next().is_none());
                    self.session
                        .source()
                        .or(lost)
                        .into_iter()
                        .for_each(|peer| host.report_following(peer));
                }
                Event::Following { peer, .. } => {
                    self.last_source = Some(peer);
                    if self.has_started {
                        host.report_following(peer);
                    }
                }
                Event::InputDelayChanged { frames, .. } => host.report_input_delay(frames),
                Event::Desync { peer, .. } => {
                    self.awaited_dumps += 1;
                    host.report_desync(peer);
                }
                Event::Dump { peer, dump, .. } => {
                    self.awaited_dumps -= 1;
                    host.report_dump(peer, *dump);
                }
                _ => {}
            }
        }
    }

    /// Like `Session::drive`, but it tells the host whose state it loads.
    fn drive(&mut self, host: &mut Host<'_, G>) -> Result<(), NodeError> {
        let (mut is_resync, local) = (false, self.session.local_peer());
        while let Some(request) = self.session.poll_request()? {
            let follows_an_offer =
                std::mem::replace(&mut is_resync, matches!(request, Request::Resync(_)));
            match request {
                Request::Load { frame, snapshot, adopted_from: Some(donor), .. } => {
                    if follows_an_offer {
                        host.resync(donor, frame, snapshot);
                    } else {
                        self.has_started &= donor != local;
                        host.adopt(donor, frame, snapshot);
                    }
                }
                other => other.apply(host),
            }
        }
        Ok(())
    }

    fn flush(&mut self, now: Time, host: &mut Host<'_, G>) {
        while let Some((to, datagram)) = self.session.poll_transmit(now) {
            let is_hello = Packet::looks_like_hello(datagram);
            let send = if is_hello { Host::send_handshake } else { Host::send };
            // A send that fails is one more lost packet.
            let _ = send(host, *to, datagram);
        }
        while let Some(line) = self.session.poll_key_log() {
            host.write_key_log(&line);
        }
        while let Some(bytes) = self.session.poll_replay() {
            host.write_replay(bytes);
        }
    }
}

impl<G: Game> Node<G> for RollbackNode<G> {
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, datagram: &[u8]) {
        self.session.handle_datagram(now, &from, datagram);
        if cfg!(debug_assertions) || Packet::looks_like_hello(datagram) {
            self.session.check_invariants();
        }
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, G>) -> Result<Time, NodeError> {
        host.expect_a_session();
        for (&peer, &is_closed) in &self.votes {
            // With a host, only its vote counts.
            let _ = match is_closed {
                true if self.closed.contains(&peer) => continue,
                true => self.session.expel(peer),
                false => self.session.reopen(peer),
            };
        }
        while self.session.next_tick() <= now {
            // A message that is refused and should have been taken shows as a lost one.
            let _ = match host.next_message() {
                Some((Some(peer), message)) => self.session.send_message(peer, &message),
                Some((None, message)) => self.session.broadcast_message(&message),
                None => Ok(()),
            };
            let tick = self.session.tick(now, |player| host.press(player))?;
            self.report_events(host);
            if tick == Tick::Stalled {
                host.report_stall();
            } else if tick == Tick::Connecting && self.session.members().next().is_some() {
                host.report_membership();
            }
            self.drive(host)?;
            self.session.check_invariants();
            self.report_events(host);
        }
        self.flush(now, host);
        Ok(self.session.next_tick())
    }

    fn leave(&mut self, now: Time, host: &mut Host<'_, G>) {
        self.session.leave();
        self.flush(now, host);
    }

    fn end_statistics(&mut self) {
        self.session.finish_replay_telemetry();
    }

    fn finish(&mut self, host: &mut Host<'_, G>) {
        if let Some(bytes) = self.session.finish_replay() {
            host.write_replay(bytes);
        }
    }

    fn set_input_delay(&mut self, delay: InputDelay) -> Result<(), NodeError> {
        match delay {
            InputDelay::Auto => self.session.set_auto_input_delay(),
            InputDelay::Frames(frames) => self.session.set_input_delay(frames)?,
            _ => return Err("this kind of input delay cannot be played".into()),
        }
        Ok(())
    }

    fn set_expelled(&mut self, peer: PeerId, is_expelled: bool) -> Result<(), NodeError> {
        self.votes.insert(peer, is_expelled);
        Ok(())
    }

    fn resume(&mut self, now: Time) {
        self.session.skip_missed_ticks(now);
    }

    fn stats(&self) -> NodeStats {
        let stats = self.session.stats();
        NodeStats {
            mispredictions: stats.mispredictions,
            rejected: stats.rejected,
            buffered_bytes: stats.buffered_bytes,
        }
    }

    fn refused_datagrams(&self) -> Option<u64> {
        Some(self.session.rejected().total())
    }

    fn is_busy(&self) -> bool {
        self.awaited_dumps > 0
    }
}
