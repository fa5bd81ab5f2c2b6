//! GGRS, set up for the workload.

use ggrs::{
    Config, DesyncDetection, GgrsEvent, GgrsRequest, Message, NonBlockingSocket, P2PSession,
    PlayerType, PredictRepeatLast, SessionBuilder, SessionState,
};
use lagstorm_bench::workload::{Player, SYNC_TEST_DISTANCE, Simulation, State, WINDOW};
use lagstorm_bench::{Netcode, Port};

use crate::DESYNC_INTERVAL;

#[derive(Debug)]
struct Workload;

impl Config for Workload {
    type Input = u32;
    type InputPredictor = PredictRepeatLast;
    type State = State;
    type Address = usize;
}

/// Uses the codec of GGRS's own UDP socket, but spares it that one's allocation for each send.
struct Socket(Port);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.0.send(*to, |out| bincode::serialize_into(out, message).expect("it is plain data"));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let mut messages = Vec::new();
        self.0.receive(|from, bytes| {
            messages.push((from, bincode::deserialize(bytes).expect("the wire is perfect")));
        });
        messages
    }
}

fn builder(players: usize) -> SessionBuilder<Workload> {
    let builder = SessionBuilder::new().with_num_players(players).expect("there are players");
    builder.with_input_delay(0).with_max_prediction_window(WINDOW as usize)
}

fn carry_out(requests: Vec<GgrsRequest<Workload>>, simulation: &mut Simulation) {
    for request in requests {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                cell.save(frame, Some(simulation.state()), Some(simulation.state().bits()));
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                simulation.roll_back(cell.load().expect("every save stores a state"));
            }
            GgrsRequest::AdvanceFrame { inputs } => simulation.step(inputs.iter().map(|it| it.0)),
        }
    }
}

/// One peer of a mesh.
pub struct Ggrs {
    session: P2PSession<Workload>,
    me: usize,
}

impl Netcode for Ggrs {
    fn start(me: usize, peers: usize, port: Port) -> Self {
        let add = |builder: SessionBuilder<Workload>, peer: usize| {
            builder.add_player(
                if peer == me { PlayerType::Local } else { PlayerType::Remote(peer) },
                peer,
            )
        };
        let detection = DesyncDetection::On { interval: DESYNC_INTERVAL };
        let session = (0..peers)
            .try_fold(builder(peers).with_desync_detection_mode(detection), add)
            .and_then(|builder| builder.start_p2p_session(Socket(port)));
        Self { session: session.expect("the workload's settings are valid"), me }
    }

    fn tick(&mut self, player: &mut Player, simulation: &mut Simulation) {
        if self.session.current_state() == SessionState::Running {
            self.session.add_local_input(self.me, player.press()).expect("the player is local");
            // This reads the socket too.
            carry_out(self.session.advance_frame().expect("the match is running"), simulation);
        } else {
            self.session.poll_remote_clients();
        }
        for event in self.session.events() {
            let is_fatal =
                matches!(event, GgrsEvent::DesyncDetected { .. } | GgrsEvent::Disconnected { .. });
            assert!(!is_fatal, "{event:?}");
        }
    }
}

/// The twin of [`lagstorm_bench::sync_test`].
pub fn sync_test() -> impl FnMut(u64) -> u64 {
    let builder = builder(2).with_check_distance(SYNC_TEST_DISTANCE as usize);
    let mut session = builder.start_synctest_session().expect("the workload's settings are valid");
    let (mut players, mut simulation) = ([0, 1].map(Player::new), Simulation::default());
    move |frames| {
        for _ in 0..frames {
            for (handle, player) in players.iter_mut().enumerate() {
                session.add_local_input(handle, player.press()).expect("the player exists");
            }
            carry_out(session.advance_frame().expect("it is deterministic"), &mut simulation);
        }
        simulation.steps()
    }
}
