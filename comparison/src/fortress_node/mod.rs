//! fortress-rollback as a [`Node`], so that it plays scenarios under the harness's checks.

mod timeline;
mod wiring;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use fortress_rollback::network::codec;
use fortress_rollback::{FortressEvent, P2PSession, SessionState};
use lagstorm_chaos::{Host, Node, NodeError, NodeSetup, NodeStats};
use lagstorm_core::{Game, PeerId, PlayerId, Time};
use lagstorm_scenario::Scenario;
use timeline::Timeline;
use wiring::{Types, Wiring};

/// Drives a fortress-rollback session as a game's main loop would.
pub struct FortressNode<G: Game<Input: Copy + Eq> + 'static> {
    session: P2PSession<Types<G>>,
    wiring: Wiring,
    timeline: Timeline<G>,
    addresses: Vec<SocketAddr>,
    window: u64,
    tick_length: Duration,
    next_tick: Option<Time>,
    /// It takes a frame's presses even on a tick that stalls, and ignores later ones for that frame.
    presses: Vec<G::Input>,
    /// It raises a desync again for each checksum that differs.
    desynced: BTreeSet<usize>,
    malformed: u64,
}

/// Each player's peer.
fn owners(scenario: &Scenario) -> impl Iterator<Item = usize> {
    let peers = scenario.peers.iter().enumerate();
    peers.flat_map(|(index, peer)| std::iter::repeat_n(index, peer.players))
}

impl<G: Game<Input: Copy + Eq> + 'static> FortressNode<G> {
    /// A session with the scenario's settings for this peer.
    ///
    /// # Errors
    /// If the scenario needs what this node lacks, or fortress-rollback refuses a setting.
    pub fn start(setup: &NodeSetup) -> Result<Self, NodeError> {
        let (scenario, wiring) = (setup.scenario, Wiring::default());
        Ok(Self {
            session: wiring.session(setup)?,
            wiring,
            timeline: Timeline::new(owners(scenario).collect()),
            addresses: setup.addresses.to_vec(),
            window: scenario.peers[setup.peer].session.max_prediction.into(),
            tick_length: Duration::from_secs(1) / scenario.tick_rate,
            next_tick: None,
            presses: Vec::new(),
            desynced: BTreeSet::new(),
            malformed: 0,
        })
    }

    /// Gives whether it played a new frame.
    fn tick(&mut self, host: &mut Host<'_, G>) -> Result<bool, NodeError> {
        self.session.poll_remote_clients();
        if self.session.current_state() != SessionState::Running {
            return Ok(false);
        }
        let newest = self.timeline.newest;
        // Until a first frame is confirmed, it would use the extra frame of its window to guess.
        if self.window == 0 || newest < self.window || !self.session.confirmed_frame().is_null() {
            self.advance(host)?;
        }
        let has_advanced = self.timeline.newest > newest;
        if has_advanced {
            self.presses.clear()
        } else {
            host.report_stall()
        }
        Ok(has_advanced)
    }

    fn advance(&mut self, host: &mut Host<'_, G>) -> Result<(), NodeError> {
        for (index, handle) in self.session.local_player_handles().into_iter().enumerate() {
            if index == self.presses.len() {
                self.presses.push(host.press(PlayerId::new(handle.as_usize() as u16)));
            }
            self.session.add_local_input(handle, self.presses[index])?;
        }
        for request in self.session.advance_frame()? {
            self.timeline.carry_out(request, host)?;
        }
        let confirmed = self.session.confirmed_frame().as_i32() + 1;
        self.timeline.confirm_through(confirmed.try_into()?, host);
        Ok(())
    }

    /// Gives how many ticks it asks to sit out, for the others to catch up.
    fn report_events(&mut self, host: &mut Host<'_, G>) -> u32 {
        let peer_at = |address| self.addresses.iter().position(|known| *known == address);
        let mut ticks_to_skip = 0;
        for event in self.session.events() {
            match event {
                FortressEvent::WaitRecommendation { skip_frames } => ticks_to_skip += skip_frames,
                FortressEvent::DesyncDetected { addr, .. } => {
                    if let Some(peer) = peer_at(addr).filter(|&it| self.desynced.insert(it)) {
                        host.report_desync(PeerId::new(peer as u16));
                    }
                }
                FortressEvent::IncompatibleSession { addr, reason } => {
                    if let Some(peer) = peer_at(addr) {
                        host.report_refusal(PeerId::new(peer as u16), &reason.to_string());
                    }
                }
                _ => {}
            }
        }
        ticks_to_skip
    }
}

impl<G: Game<Input: Copy + Eq> + 'static> Node<G> for FortressNode<G> {
    fn handle_datagram(&mut self, _: Time, from: SocketAddr, datagram: &[u8]) {
        match codec::decode_message(datagram) {
            Ok((message, _)) => self.wiring.inbox.borrow_mut().push((from, message)),
            Err(_) => self.malformed += 1,
        }
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, G>) -> Result<Time, NodeError> {
        self.wiring.set_clock(now);
        let mut next_tick = self.next_tick.unwrap_or(now);
        while next_tick <= now {
            let has_advanced = self.tick(host)?;
            next_tick = next_tick + self.tick_length * (1 + self.report_events(host));
            // As in Lagstorm's session, a tick that stalls gives up any others that were due.
            if !has_advanced && next_tick <= now {
                next_tick = now + self.tick_length;
            }
        }
        for (to, datagram) in self.wiring.outbox.take() {
            // A send that fails is one more lost packet.
            let _ = host.send(to, &datagram);
        }
        Ok(*self.next_tick.insert(next_tick))
    }

    fn resume(&mut self, _: Time) {
        self.next_tick = None;
    }

    fn stats(&self) -> NodeStats {
        let mut stats = NodeStats::default();
        stats.mispredictions = self.session.metrics().prediction_miss_count;
        stats.rejected.malformed = self.malformed;
        stats
    }
}
