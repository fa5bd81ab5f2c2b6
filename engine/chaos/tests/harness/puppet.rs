//! A node with no netcode, whose every move comes from a test's script.
//!
//! All players are idle and their delay is long, so a puppet knows every input without being told.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_chaos::{Catalog, Host, Node, NodeError, NodeSetup};
use lagstorm_core::*;
use lagstorm_scenario::Scenario;

use crate::game::*;

/// It is called once a beat, before the puppet plays a frame.
pub type Script = fn(&mut Puppet, &mut Host<'_, Mixer>);

const BEAT: Duration = Duration::from_millis(10);

pub struct Puppet {
    pub me: usize,
    /// Its wakes so far.
    pub beat: u64,
    pub frame: u64,
    /// Whether it plays a frame on each beat, and takes a press for it.
    pub plays: bool,
    pub presses: bool,
    /// Which players are absent from the frames that it plays.
    pub absent: Vec<bool>,
    /// The peers that it sends a datagram on each beat.
    calls: Vec<SocketAddr>,
    /// Whether those datagrams belong to a handshake.
    pub shakes_hands: bool,
    player: PlayerId,
    script: Script,
}

pub fn peer(index: u16) -> PeerId {
    PeerId::new(index)
}

impl Puppet {
    fn new(setup: &NodeSetup, script: Script) -> Self {
        let Scenario { peers, .. } = setup.scenario;
        let own = &peers[setup.peer];
        let players = peers.iter().filter(|peer| peer.players > 0);
        Self {
            me: setup.peer,
            beat: 0,
            frame: 0,
            plays: own.is_founder(),
            presses: own.is_founder() && own.players > 0,
            absent: players.map(|peer| peer.is_open).collect(),
            calls: setup.addresses.to_vec(),
            shakes_hands: false,
            player: PlayerId::new(setup.peer as u16),
            script,
        }
    }

    pub fn is_at(&self, me: usize, beat: u64) -> bool {
        (self.me, self.beat) == (me, beat)
    }

    fn inputs(&self) -> Vec<PlayerInput<u8>> {
        let status = |&absent| if absent { InputStatus::Absent } else { InputStatus::Confirmed };
        self.absent.iter().map(|absent| PlayerInput::new(0, status(absent))).collect()
    }

    /// The state at `frame`, had the same players always been absent.
    pub fn state_at(&self, frame: u64) -> State {
        let (mut game, inputs) = (Mixer::default(), self.inputs());
        (1..=frame).for_each(|frame| game.advance(&Step::new(Frame::new(frame), &inputs)));
        game.save()
    }

    /// Takes a state and plays on from it.
    pub fn adopt(&mut self, host: &mut Host<'_, Mixer>, frame: u64, state: &State) {
        host.report_following(peer(0));
        host.adopt(peer(0), Frame::new(frame), state);
        (self.frame, self.plays) = (frame, true);
    }

    /// Drops a peer after the frame that it played last.
    pub fn drop_peer(&mut self, host: &mut Host<'_, Mixer>, other: u16) {
        host.report_drop(peer(other), Frame::new(self.frame));
        self.absent[usize::from(other)] = true;
    }
}

impl Node<Mixer> for Puppet {
    fn handle_datagram(&mut self, _: Time, _: SocketAddr, _: &[u8]) {}

    fn wake(&mut self, now: Time, host: &mut Host<'_, Mixer>) -> Result<Time, NodeError> {
        self.beat += 1;
        (self.script)(self, host);
        let send = if self.shakes_hands { Host::send_handshake } else { Host::send };
        self.calls.iter().try_for_each(|&to| send(host, to, &[]))?;
        if self.presses {
            host.press(self.player);
        }
        if self.plays {
            self.frame += 1;
            let (frame, inputs) = (Frame::new(self.frame), self.inputs());
            host.advance(&Step::new(frame, &inputs));
            let state = host.save();
            host.confirm(&ConfirmedFrame::new(frame, &inputs, &state, 0.into()));
        }
        Ok(now + BEAT)
    }
}

/// Each peer has at most one player, and the players come first. `session` adds settings.
pub fn puppets(yaml: &str, session: &str, script: Script) -> Vec<String> {
    puppets_for("3s", yaml, session, script)
}

pub fn puppets_for(duration: &str, yaml: &str, session: &str, script: Script) -> Vec<String> {
    let start = move |setup: &NodeSetup| Ok(Puppet::new(setup, script));
    let yaml = format!(
        "duration: {duration}\ninputs: idle\ntick_rate: 100\n\
         session: {{input_delay: 100, disconnect_timeout: 500ms, {session}}}\n{yaml}"
    );
    violations(
        &Catalog::default().with_netcode(MixerFactory, start).run(&scenario(&yaml), 0).report,
    )
}
