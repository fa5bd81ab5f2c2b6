//! Lagstorm's sessions, set up for the workload.

use lagstorm_rollback::{Event, Key, Peer, Session, SessionBuilder, SyncTestSession, Time};

use crate::workload::{Player, SYNC_TEST_DISTANCE, Simulation, State, WINDOW};
use crate::{Netcode, Port};

const TICK_NANOS: u64 = 1_000_000_000 / 60;

/// A session with the defaults for all that the workload leaves open. So every packet is
/// authenticated, every confirmed frame has a CRC-32, and the evidence for a dump is kept.
pub struct Lagstorm {
    session: Session<u32, State, usize>,
    port: Port,
    now: Time,
}

impl Netcode for Lagstorm {
    fn start(me: usize, peers: usize, port: Port) -> Self {
        let entry = |peer: usize| if peer == me { Peer::local() } else { Peer::remote(peer) };
        let session = SessionBuilder::new("bench", Key::from_secret("bench"))
            .peers((0..peers).map(entry))
            .input_delay(0)
            .max_prediction(WINDOW)
            .build(me as u128)
            .expect("the workload's settings are within the limits");
        Self { session, port, now: Time::ZERO }
    }

    fn tick(&mut self, player: &mut Player, simulation: &mut Simulation) {
        self.now = Time::from_nanos(self.now.as_nanos() + TICK_NANOS);
        let (session, now) = (&mut self.session, self.now);
        self.port.receive(|from, datagram| session.handle_datagram(now, &from, datagram));
        session.tick(now, |_| player.press()).expect("a u32 can be sent");
        session.drive(simulation).expect("the state can be serialised");
        while let Some((&to, datagram)) = session.poll_transmit(now) {
            self.port.send(to, |out| out.extend_from_slice(datagram));
        }
        while let Some(event) = session.poll_event() {
            assert!(matches!(event, Event::Connected { .. } | Event::Started), "{event:?}");
        }
    }
}

/// A sync test of two players. Each call plays that many more frames, and gives how many steps
/// the game has taken in all.
pub fn sync_test() -> impl FnMut(u64) -> u64 {
    let mut session = SyncTestSession::new("bench", 2, SYNC_TEST_DISTANCE)
        .expect("the workload's settings are within the limits");
    let (mut players, mut simulation) = ([0, 1].map(Player::new), Simulation::default());
    move |frames| {
        for _ in 0..frames {
            session.tick(|id| players[id.index()].press()).expect("no request is left waiting");
            session.drive(&mut simulation).expect("the state can be serialised");
        }
        assert!(session.dump().is_none(), "the workload is deterministic");
        simulation.steps()
    }
}
