//! fortress-rollback, set up for the workload.

use fortress_rollback::network::codec;
use fortress_rollback::{
    Config, DesyncDetection, FortressEvent, FortressRequest, Message, NonBlockingSocket,
    P2PSession, PlayerHandle, RequestVec, SessionBuilder, SessionState,
};
use lagstorm_bench::workload::{Player, SYNC_TEST_DISTANCE, Simulation, State, WINDOW};
use lagstorm_bench::{Netcode, Port};

use crate::DESYNC_INTERVAL;

#[derive(Debug)]
struct Workload;

impl Config for Workload {
    type Input = u32;
    type State = State;
    type Address = usize;
}

/// Encodes and decodes just as fortress-rollback's own UDP socket does.
struct Socket {
    port: Port,
    buffer: Box<[u8; 1024]>,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let len = codec::encode_into(message, &mut self.buffer[..]).expect("messages are small");
        self.port.send(*to, |out| out.extend_from_slice(&self.buffer[..len]));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let mut messages = Vec::new();
        self.port.receive(|from, bytes| {
            messages.push((from, codec::decode_message(bytes).expect("the wire is perfect").0));
        });
        messages
    }
}

fn builder(players: usize) -> SessionBuilder<Workload> {
    let builder = SessionBuilder::new().with_max_prediction_window(WINDOW as usize);
    let builder = builder.with_num_players(players).and_then(|it| it.with_input_delay(0));
    builder.expect("the workload's settings are valid")
}

fn carry_out(requests: RequestVec<Workload>, simulation: &mut Simulation) {
    for request in requests {
        match request {
            FortressRequest::SaveGameState { cell, frame } => {
                let state = simulation.state();
                assert!(cell.save(frame, Some(state), Some(state.bits())), "the frame is valid");
            }
            FortressRequest::LoadGameState { cell, .. } => {
                simulation.roll_back(cell.load().expect("every save stores a state"));
            }
            FortressRequest::AdvanceFrame { inputs } => {
                simulation.step(inputs.iter().map(|(input, _status)| *input));
            }
        }
    }
}

/// One peer of a mesh.
pub struct Fortress {
    session: P2PSession<Workload>,
    me: PlayerHandle,
}

impl Netcode for Fortress {
    fn start(me: usize, peers: usize, port: Port) -> Self {
        let socket = Socket { port, buffer: Box::new([0; _]) };
        let mut builder = builder(peers)
            .with_desync_detection_mode(DesyncDetection::On { interval: DESYNC_INTERVAL })
            .add_local_player(me);
        for peer in (0..peers).filter(|&peer| peer != me) {
            builder = builder.and_then(|builder| builder.add_remote_player(peer, peer));
        }
        let session = builder.and_then(|builder| builder.start_p2p_session(socket));
        Self { session: session.expect("the roster is valid"), me: PlayerHandle::new(me) }
    }

    fn tick(&mut self, player: &mut Player, simulation: &mut Simulation) {
        match self.session.current_state() {
            SessionState::Running => {
                self.session.add_local_input(self.me, player.press()).expect("it is local");
                // This reads the socket too.
                carry_out(self.session.advance_frame().expect("it is running"), simulation);
            }
            SessionState::Synchronizing => self.session.poll_remote_clients(),
        }
        for event in self.session.events() {
            if let FortressEvent::DesyncDetected { .. } | FortressEvent::Disconnected { .. } = event
            {
                panic!("{event:?}");
            }
        }
    }
}

/// The twin of [`lagstorm_bench::sync_test`].
pub fn sync_test() -> impl FnMut(u64) -> u64 {
    let builder = builder(2).with_check_distance(SYNC_TEST_DISTANCE as usize);
    let mut session = builder.start_synctest_session().expect("the workload's settings are valid");
    let (mut first, mut second) = (Player::new(0), Player::new(1));
    let mut simulation = Simulation::default();
    move |frames| {
        for _ in 0..frames {
            for (handle, press) in [(0, first.press()), (1, second.press())] {
                session.add_local_input(PlayerHandle::new(handle), press).expect("it exists");
            }
            carry_out(session.advance_frame().expect("it is deterministic"), &mut simulation);
        }
        simulation.steps()
    }
}
