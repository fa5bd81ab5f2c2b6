//! Replays and benchmarks of a game that is not ours, with setup data and a checksum of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_chaos::playback::PlayError;
use lagstorm_chaos::{Benchmark, Catalog, GameFactory, GameSetup, Presses};
use lagstorm_replay::ReplayFile;
use lagstorm_rollback::{Game, Key, Peer, Session, SessionBuilder, Step, Time, Value};
use lagstorm_scenario::{ChecksumKind, GameInfo, GameOptions, InputStyle};

struct Race {
    distance: i128,
    panics_at: u64,
}

impl Game for Race {
    type Input = u8;
    type Snapshot = i128;

    fn advance(&mut self, step: &Step<'_, u8>) {
        assert!(step.frame().get() != self.panics_at, "off the track");
        self.distance += i128::from(*step.inputs()[0].value());
    }

    fn save(&mut self) -> i128 {
        self.distance
    }

    fn load(&mut self, snapshot: &i128) {
        self.distance = *snapshot;
    }

    fn checksum(snapshot: &i128) -> Option<u64> {
        Some(*snapshot as u64)
    }
}

struct RaceFactory {
    panics_at: u64,
}

impl GameFactory for RaceFactory {
    type Game = Race;

    fn info(&self) -> GameInfo {
        GameInfo::new("race")
    }

    fn create(&self, _: &GameSetup) -> Race {
        Race { distance: 0, panics_at: self.panics_at }
    }

    fn recreate(&self, setup: &GameSetup, recorded: &BTreeMap<String, Value>) -> Race {
        let Value::Integer(distance) = recorded["start"] else { panic!("no start") };
        Race { distance, ..self.create(setup) }
    }

    fn player(&self, _: InputStyle, _: u64) -> Presses<u8> {
        Box::new(std::iter::empty())
    }
}

fn recorded_race() -> ReplayFile {
    let start = i128::MIN + 7;
    let mut peers = [0, 1].map(|me| {
        let roster = (0..2).map(|peer| if peer == me { Peer::local() } else { Peer::remote(peer) });
        let builder = SessionBuilder::new("race", Key::from_secret("secret")).peers(roster);
        let session: Session<u8, i128, usize> =
            builder.setup("start", &start).record_replay().build(me as u128).unwrap();
        (session, Race { distance: start, panics_at: 0 })
    });
    for (round, me) in (0..200).flat_map(|round| [(round, 0), (round, 1)]) {
        let now = Time::from(Duration::from_millis(17 * round));
        let [(session, game), (other, _)] = peers.get_disjoint_mut([me, 1 - me]).unwrap();
        session.tick(now, |_| round as u8).unwrap();
        session.drive(game).unwrap();
        while let Some((_, datagram)) = session.poll_transmit(now) {
            other.handle_datagram(now, &me, datagram);
        }
    }
    ReplayFile::open(std::io::Cursor::new(peers[0].0.finish_replay().unwrap().to_vec())).unwrap()
}

#[test]
fn a_users_game_is_made_from_its_own_setup_data_and_its_panic_is_placed() {
    let replay = recorded_race();
    let verify = |panics_at| {
        let catalog = Catalog::default().with_game(RaceFactory { panics_at });
        catalog.game_of_replay(&replay).unwrap().verify(&replay)
    };
    let found = verify(0).unwrap();
    assert!(found.passed && found.matched_frames > 150, "{found:?}");
    let Err(PlayError::BrokeDown(frame, message)) = verify(42) else { panic!("it did not panic") };
    assert!(frame.get() == 42 && message.contains("off the track"));
}

#[test]
fn a_users_game_is_measured_and_its_panic_is_an_error() {
    let benchmark = Benchmark {
        game: "race".to_owned(),
        options: GameOptions::default(),
        players: 1,
        inputs: InputStyle::Idle,
        checksum: ChecksumKind::Crc32,
        seed: 0,
    };
    let measure =
        |panics_at| Catalog::default().with_game(RaceFactory { panics_at }).benchmark(&benchmark);
    assert_eq!(measure(0).unwrap().state_bytes, 16);
    assert!(measure(7).unwrap_err().contains("the game panicked: off the track"));
}
