//! What a game may refuse of other peers: inputs, and a first state.

use lagstorm_rollback::*;
use serde::{Deserialize, Serialize};

use crate::rig::*;

const TOP_SPEED: u8 = 9;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Race {
    distance: [u64; 2],
}

impl PlainGame for Race {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        for (distance, speed) in self.distance.iter_mut().zip(step.inputs()) {
            assert!(*speed.value() <= TOP_SPEED, "{speed:?}");
            *distance += u64::from(*speed.value());
        }
    }

    fn validate_input(speed: &mut u8) {
        *speed = TOP_SPEED.min(*speed);
    }
}

/// Guesses what no player could press.
struct Reckless;

impl Predictor<u8> for Reckless {
    fn observe(&mut self, _: &u8) {}

    fn predict(&mut self, _: u32) -> u8 {
        u8::MAX
    }
}

#[test]
fn a_driven_game_sees_no_press_or_guess_that_it_has_not_validated() {
    let mut ends = [0, 1].map(|me| {
        let peers = (0..2).map(|peer| if peer == me { Peer::local() } else { Peer::remote(peer) });
        let builder = SessionBuilder::new("race", Key::from_secret("secret")).peers(peers);
        (builder.input_delay(0).predictor(|| Reckless).build(me as u128).unwrap(), Race::default())
    });
    let mut inbox: Vec<Vec<u8>> = Vec::new();
    for round in 1..=100 {
        let now = Time::from_nanos(round * ROUND_NANOS);
        for (me, (session, game)) in ends.iter_mut().enumerate() {
            inbox.drain(..).for_each(|datagram| session.handle_datagram(now, &(1 - me), &datagram));
            session.tick(now, |_| [3, 200][me]).unwrap();
            session.drive(game).unwrap();
            inbox.extend(std::iter::from_fn(|| Some(session.poll_transmit(now)?.1.to_vec())));
        }
    }
    for (session, game) in ends {
        let frames = session.current_frame().get();
        assert!(frames > 90 && game.distance[1] == frames * u64::from(TOP_SPEED));
        assert!(matches!(session.close()[..], [Event::Connected { .. }, Event::Started]));
    }
}

#[test]
fn a_sync_test_validates_its_presses() {
    let (mut game, mut session) = (Race::default(), SyncTestSession::new("race", 2, 3).unwrap());
    for _ in 0..10 {
        session.tick(|player| [3, 200][player.index()]).unwrap();
        session.drive(&mut game).unwrap();
    }
    assert_eq!((game.distance, session.dump().is_none()), ([30, 90], true));
}

#[test]
fn the_builders_validation_reaches_every_request_of_players_joiners_and_spectators() {
    let validated = |builder: Builder| builder.validate_input(|input| input.truncate(1));
    let mut rig = Rig::cast("PPOS", |_, builder| validated(builder));
    rig.press = |peer, n| vec![(n + peer) as u8, 0xff];
    rig.crash(2);
    rig.play(1100, 3);
    rig.restart(2, validated(cast("PPOS", 2)));
    rig.play(200, 3);
    rig.assert_together(&[0, 1, 2, 3], 1200);
    for peer in 0..4 {
        let mut inputs = (0..3).flat_map(|player| rig.inputs_of(player, peer)).flatten();
        assert!(
            inputs.clone().any(|input| input.len() == 1) && inputs.all(|input| input.len() < 2)
        );
        assert_eq!(rig.dumps(peer), []);
    }
}

#[test]
fn a_joiner_or_spectator_that_vetoes_its_first_state_keeps_its_own_and_gets_no_further() {
    for letters in ["PO", "PS"] {
        let mut rig = Rig::cast(letters, |_, builder| builder);
        rig.crash(1);
        rig.play(1100, 2);
        rig.restart(1, cast(letters, 1));
        rig.ends[1].world.vetoes = true;
        rig.play(600, 2);
        let events = rig.events(1);
        let [Event::Connected { .. }, Event::Following { .. }, Event::StateRefused { reason, .. }] =
            &events[..]
        else {
            panic!("{events:?}")
        };
        assert_eq!(
            (&reason[..], &rig.ends[1].world.state),
            ("the game vetoed it", &State::default())
        );
        assert_eq!((rig.members(0), rig.stalls(0)), (vec![0], 0));
    }
}
