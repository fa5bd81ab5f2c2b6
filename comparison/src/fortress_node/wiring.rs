//! A fortress-rollback session whose socket and clock are the harness's.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use fortress_rollback::network::codec;
use fortress_rollback::{
    Config, DesyncDetection, DisconnectBehavior, Message, NonBlockingSocket, P2PSession,
    ProtocolConfig, SessionBuilder,
};
use lagstorm_chaos::{NodeError, NodeSetup};
use lagstorm_core::{Game, Time};
use lagstorm_scenario::{Action, InputDelay, OnDesync, Role, Scenario};

use crate::DESYNC_INTERVAL;

pub(super) struct Types<G>(PhantomData<G>);

impl<G: Game<Input: Copy + Eq> + 'static> Config for Types<G> {
    type Input = G::Input;
    type State = Rc<G::Snapshot>;
    type Address = SocketAddr;
}

type Mailbox<T> = Rc<RefCell<Vec<(SocketAddr, T)>>>;

/// The session owns its socket and the node has its host only while it is awake, so messages wait here.
#[derive(Clone, Default)]
pub(super) struct Wiring {
    pub(super) inbox: Mailbox<Message>,
    pub(super) outbox: Mailbox<Vec<u8>>,
    first_wake: Option<Time>,
    clock_nanos: Arc<AtomicU64>,
}

impl NonBlockingSocket<SocketAddr> for Wiring {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        let datagram = codec::encode(message).expect("its own messages can be encoded");
        self.outbox.borrow_mut().push((*to, datagram));
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        self.inbox.take()
    }
}

impl Wiring {
    /// The session reads its clock as it is built, before the node is told any time. So that clock
    /// starts from the first wake.
    pub(super) fn set_clock(&mut self, now: Time) {
        let first_wake = self.first_wake.get_or_insert(now);
        self.clock_nanos.store(now.as_nanos() - first_wake.as_nanos(), Relaxed);
    }

    /// A session with the scenario's settings, and otherwise fortress-rollback's defaults.
    pub(super) fn session<G: Game<Input: Copy + Eq> + 'static>(
        &self,
        setup: &NodeSetup,
    ) -> Result<P2PSession<Types<G>>, NodeError> {
        let (scenario, settings) = (setup.scenario, setup.scenario.peers[setup.peer].session);
        if let Some(feature) = missing_feature(scenario) {
            return Err(format!("the fortress-rollback node has no {feature}").into());
        }
        // Its window counts the newest confirmed frame too, so it needs one more to guess as far.
        let window = settings.max_prediction + u32::from(settings.max_prediction > 0);
        let mut builder = SessionBuilder::new()
            .with_num_players(scenario.players())?
            .with_fps(scenario.tick_rate as usize)?
            .with_input_delay(settings.input_delay.at_first() as usize)?
            .with_max_prediction_window(window as usize)
            .with_disconnect_timeout(settings.disconnect_timeout)
            // It panics if a silence is to be announced later than it is to be ended.
            .with_disconnect_notify_delay(settings.disconnect_timeout / 10)
            .with_disconnect_behavior(DisconnectBehavior::ContinueWithout)
            .with_desync_detection_mode(DesyncDetection::On { interval: DESYNC_INTERVAL })
            .with_protocol_config(self.repeatable_protocol(setup.node_seed));
        for (player, peer) in super::owners(scenario).enumerate() {
            builder = match peer == setup.peer {
                true => builder.add_local_player(player)?,
                false => builder.add_remote_player(player, setup.addresses[peer])?,
            };
        }
        Ok(builder.start_p2p_session(self.clone())?)
    }

    #[expect(clippy::disallowed_methods, reason = "an `Instant` can only be made from another")]
    fn repeatable_protocol(&self, seed: u64) -> ProtocolConfig {
        let (origin, nanos) = (Instant::now(), Arc::clone(&self.clock_nanos));
        ProtocolConfig {
            clock: Some(Arc::new(move || origin + Duration::from_nanos(nanos.load(Relaxed)))),
            protocol_rng_seed: Some(seed),
            ..ProtocolConfig::default()
        }
    }
}

/// What a scenario asks for that the node would otherwise get wrong without a word.
fn missing_feature(scenario: &Scenario) -> Option<&'static str> {
    let of_a_peer = scenario.peers.iter().find_map(|peer| match peer.session {
        _ if peer.role != Role::Player => Some("hosts or spectators"),
        _ if peer.is_open => Some("joining"),
        session if session.input_delay == InputDelay::Auto => Some("automatic input delay"),
        session if session.on_desync == OnDesync::Resync => Some("resync"),
        session if session.save_interval > 1 => Some("sparse saving"),
        _ => None,
    });
    let restarts = scenario.events.iter().any(|event| matches!(event.action, Action::Restart(_)));
    of_a_peer.or(restarts.then_some("joining"))
}
