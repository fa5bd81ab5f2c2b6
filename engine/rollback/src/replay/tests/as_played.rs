//! Dumps of a game with a chosen fault, played again.

use serde::{Deserialize, Serialize};

use crate::desync::played::PlayedStep;
use crate::replay::{AsPlayed, Finding};
use crate::{
    AgreedState, Checksum, ChecksumKind, Dump, Frame, Game, InputStatus, Played, Rollback, Step,
};
use lagstorm_replay::state;

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    frame: u64,
    total: u64,
    leak: u64,
    ballast: String,
}

#[derive(Default)]
struct Faulty {
    state: State,
    /// A rollback at least this deep leaks its depth into the state.
    leaks_from: u64,
    /// It goes wrong at this frame, with no rollback.
    drifts_at: u64,
}

impl Game for Faulty {
    type Input = u8;
    type Snapshot = State;

    fn advance(&mut self, step: &Step<'_, u8>) {
        let input = &step.inputs()[0];
        self.state.frame += 1;
        assert_eq!(self.state.frame, step.frame().get());
        self.state.total += u64::from(*input.value());
        self.state.total += u64::from(input.status() == InputStatus::Absent);
        self.state.leak += u64::from(self.state.frame == self.drifts_at);
    }

    fn save(&mut self) -> State {
        self.state.clone()
    }

    fn load(&mut self, snapshot: &State) {
        let depth = self.state.frame.saturating_sub(snapshot.frame);
        self.state = snapshot.clone();
        self.state.leak += if depth >= self.leaks_from { depth } else { 0 };
    }
}

/// Every frame adds 1 to the total, whether its player presses 1 or is absent.
fn sum(frame: u64, leak: u64, kind: ChecksumKind) -> Checksum {
    let state = State { frame, total: frame, leak, ballast: String::new() };
    kind.sum(&state::bytes(&state, Frame::ZERO).unwrap())
}

fn dump_of(steps: &str, frame: u64) -> Dump {
    let steps: Vec<PlayedStep> = steps.split(", ").map(|step| step.parse().unwrap()).collect();
    let mut dump = Dump::between("faulty", "", ["us", "them"], crate::Frame::new(frame));
    dump.played = Some(Played::new(0, None, steps));
    dump
}

/// Frame 2 differs, and each side's state has leaked that much by then.
fn desync(steps: &str, leaks: [u64; 2], kind: ChecksumKind) -> Dump {
    let mut dump = dump_of(steps, 2);
    for (peer, leak) in dump.peers.iter_mut().zip(leaks) {
        peer.checksum = Some(sum(2, leak, kind).to_string());
    }
    dump.last_agreed = Some(AgreedState::new::<State>(1, sum(1, 0, kind), None));
    dump
}

const STRAIGHT: &str = "save 0, advance 1 -, save 1, advance 2 =01, save 2";
const ROLLED_BACK: &str = "save 0, advance 1 -, save 1, advance 2 ?07, save 2, load 1, \
    resimulate 2 ?08, save 2, advance 3 ?08, save 3, advance 4 ?08, save 4, load 1, \
    resimulate 2 =01, save 2, resimulate 3 ?01, save 3";

fn played(dump: &Dump, leaks_from: u64) -> AsPlayed {
    dump.replay_as_played(|| Faulty { leaks_from, ..Faulty::default() }).unwrap()
}

fn blame(found: &AsPlayed) -> Option<(u64, Option<Rollback>, bool)> {
    found.fault.as_ref().map(|fault| (fault.frame.get(), fault.rollback, fault.matches_dump))
}

#[test]
fn the_writers_fault_is_blamed_on_the_rollback_before_it() {
    for kind in [ChecksumKind::Crc32, ChecksumKind::Sha256] {
        for (leak, matches) in [(3, true), (9, false)] {
            let found = played(&desync(ROLLED_BACK, [leak, 0], kind), 3);
            assert_eq!((found.finding, found.rollbacks), (Finding::Reproduced, 2));
            assert_eq!(blame(&found), Some((2, Some(Rollback::new(4, 1)), matches)));
            assert!(found.reaches_agreed_state && found.fault.unwrap().diff[0].path == "/leak");
        }
        let mended = played(&desync(ROLLED_BACK, [3, 0], kind), 99);
        assert_eq!((mended.finding, mended.fault), (Finding::NotReproduced, None));
    }
}

#[test]
fn the_other_sides_rollback_is_found_by_trying_up_to_32_frames() {
    for (their_leak, leaks_from, tried) in [
        (7, 5, Some((8, true))),
        (99, 5, Some((6, false))),
        (32, 32, Some((33, true))),
        (33, 33, None),
    ] {
        let found = played(&desync(STRAIGHT, [0, their_leak], ChecksumKind::Crc32), leaks_from);
        assert_eq!(found.finding, Finding::OtherSide);
        let tried = tried.map(|(from, matches)| (2, Some(Rollback::new(from, 1)), matches));
        assert_eq!(blame(&found), tried);
    }
}

#[test]
fn a_state_over_1_mib_gets_two_straight_runs_and_eight_tries() {
    // The games: as played, the straight runs, two pairs for guesses, and the tries with their own straight run.
    for (extra, games) in [(0, 1 + 8 + 4 + 33), (1, 1 + 2 + 4 + 9), (9, 1 + 2 + 4 + 9)] {
        /// Its own checksum spares it being serialised.
        struct Heavy(usize);
        impl Game for Heavy {
            type Input = u8;
            type Snapshot = String;

            fn advance(&mut self, _: &Step<'_, u8>) {
                self.0 = 0;
            }

            fn save(&mut self) -> String {
                "x".repeat(self.0)
            }

            fn load(&mut self, _: &String) {}

            fn checksum(_: &String) -> Option<u64> {
                Some(7)
            }
        }
        let (mut dump, mut made) = (dump_of(STRAIGHT, 2), 0);
        dump.peers[0].checksum = Some(Checksum::from(7).to_string());
        let new_game = || {
            made += 1;
            Heavy((1 << 20) - 3 + extra)
        };
        dump.replay_as_played(new_game).unwrap();
        assert_eq!(made, games);
    }
}

#[test]
fn straight_runs_that_differ_within_120_frames_clear_the_rollbacks() {
    for (drifts_at, is_seen) in [(1, true), (122, true), (123, false)] {
        let mut made = 0;
        let new_game = || {
            made += 1;
            Faulty {
                leaks_from: 3,
                drifts_at: drifts_at * u64::from(made == 9),
                ..Faulty::default()
            }
        };
        let dump = desync(ROLLED_BACK, [3, 0], ChecksumKind::Crc32);
        let found = dump.replay_as_played(new_game).unwrap();
        assert_eq!(found.finding == Finding::Nondeterministic, is_seen);
        assert_eq!(blame(&found) == Some((drifts_at, None, false)), is_seen);
    }
}

#[test]
fn another_build_does_not_reach_the_agreed_state() {
    let other_build = || Faulty { leaks_from: 99, drifts_at: 1, ..Faulty::default() };
    let found = desync(STRAIGHT, [0, 0], ChecksumKind::Crc32).replay_as_played(other_build);
    assert!(!found.unwrap().reaches_agreed_state);
}

#[test]
fn steps_that_no_session_could_have_taken_are_refused() {
    let refusal = |dump: Dump| dump.replay_as_played(Faulty::default).unwrap_err().to_string();
    for (steps, reason) in [
        ("save 1", "\"save 1\" cannot come at frame 0"),
        ("advance 2 -", "\"advance 2 -\" cannot come at frame 0"),
        ("advance 1 -, advance 2 - -", "\"advance 2 - -\" cannot come at frame 1"),
        ("advance 1 -, load 1", "\"load 1\" cannot come at frame 1"),
        ("advance 1 -, save 1, load 0, load 1", "\"load 1\" cannot come at frame 0"),
        ("save 0, advance 1 -", "its steps do not reach frame 0"),
        ("advance 1 =0102", "an input of frame 1 does not fit this build's game"),
    ] {
        let error = refusal(dump_of(steps, 1));
        assert!(error.contains(reason), "{error}");
    }
    assert!(
        refusal(Dump::between("", "", ["", ""], crate::Frame::new(1)))
            .contains("no record of saves")
    );
}
