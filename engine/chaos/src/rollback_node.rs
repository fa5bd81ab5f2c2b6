//! Lagstorm's rollback session as a [`Node`].

use std::net::SocketAddr;

use lagstorm_core::{ChecksumKind, Game, Key, Time};
use lagstorm_rollback::{Event, Markov, Neutral, Peer, Session, SessionBuilder, Tick};
use lagstorm_scenario::{self as scenario, PredictorKind};

use crate::{Host, Node, NodeError, NodeSetup, NodeStats};

/// Drives a rollback [`Session`] just as a game's main loop would.
pub struct RollbackNode<G: Game> {
    session: Session<G::Input, G::Snapshot, SocketAddr>,
    awaited_dumps: usize,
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
            entry.players(peer.players).name(&peer.name)
        });
        let builder =
            SessionBuilder::new(&scenario.game, Key::from_secret(setup.game_seed.to_le_bytes()))
                .peers(roster)
                .build_id(setup.build_id)
                .setup("seed", &setup.game_seed)
                .setup("options", &scenario.game_options)
                .tick_rate(scenario.tick_rate)
                .input_delay(settings.input_delay)
                .max_prediction(settings.max_prediction)
                .disconnect_timeout(settings.disconnect_timeout)
                .checksum(match settings.checksum {
                    scenario::ChecksumKind::Sha256 => ChecksumKind::Sha256,
                    _ => ChecksumKind::Crc32,
                });
        let builder = match settings.predictor {
            PredictorKind::Neutral => builder.predictor(Neutral::default),
            PredictorKind::Markov => builder.predictor(Markov::default),
            _ => builder,
        };
        Ok(Self { session: builder.build(setup.node_seed.into())?, awaited_dumps: 0 })
    }

    fn report_events(&mut self, host: &mut Host<'_, G>) {
        while let Some(event) = self.session.poll_event() {
            match event {
                Event::Refused { peer, mismatches, .. } => {
                    let reasons: Vec<String> = mismatches.iter().map(ToString::to_string).collect();
                    host.report_refusal(peer, &reasons.join(", "));
                }
                Event::Dropped { peer, last_frame, .. } => host.report_drop(peer, last_frame),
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
}

impl<G: Game> Node<G> for RollbackNode<G> {
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, datagram: &[u8]) {
        self.session.handle_datagram(now, &from, datagram);
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, G>) -> Result<Time, NodeError> {
        while self.session.next_tick() <= now {
            if self.session.tick(now, |player| host.press(player))? == Tick::Stalled {
                host.report_stall();
            }
            self.report_events(host);
            self.session.drive(host)?;
        }
        while let Some((to, datagram)) = self.session.poll_transmit(now) {
            host.send(*to, datagram);
        }
        Ok(self.session.next_tick())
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

    fn is_busy(&self) -> bool {
        self.awaited_dumps > 0
    }
}
