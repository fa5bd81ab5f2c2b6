//! The recorder, fed by hand with what a session can ask for.

mod files;
mod streaming;

use std::collections::BTreeMap;

use lagstorm_core::{
    ChecksumKind, ConfirmedFrame, Frame, InputStatus, PeerId, PlainGame, PlayerId, PlayerInput,
    Step,
};
use serde::{Deserialize, Serialize};

use super::*;

/// Everything that JSON would lose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Press(f32, u128);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Tally {
    mix: u128,
    floats: (f32, f64),
    by_pair: BTreeMap<(u8, i64), Option<Option<()>>>,
}

impl PlainGame for Tally {
    type Input = Press;

    fn advance(&mut self, step: &Step<'_, Press>) {
        for input in step.inputs() {
            let Press(float, wide) = *input.value();
            let absent = u128::from(input.status() == InputStatus::Absent);
            self.mix = self.mix.wrapping_mul(31) ^ wide ^ u128::from(float.to_bits()) ^ absent;
            self.floats = (float, f64::NAN);
        }
        self.by_pair.insert((1, i64::MIN), Some(None));
    }
}

fn inputs(frame: u64) -> [PlayerInput<Press>; 2] {
    let float = [f32::NAN, -0.0, f32::INFINITY, 0.1, 1e-45, 3e20][frame as usize % 6];
    let press =
        PlayerInput::new(Press(float, u128::MAX - u128::from(frame)), InputStatus::Confirmed);
    let absent = PlayerInput::new(Press::default(), InputStatus::Absent);
    [if (20..30).contains(&frame) { absent } else { press.clone() }, press]
}

fn state_at(frame: u64) -> Tally {
    let mut game = Tally::default();
    (1..=frame).for_each(|frame| game.advance(&Step::new(Frame::new(frame), &inputs(frame))));
    game
}

fn sum(game: &Tally) -> lagstorm_core::Checksum {
    ChecksumKind::Crc32.sum(&state::bytes(game, Frame::ZERO).unwrap())
}

struct Peer {
    recorder: Recorder,
    game: Tally,
    save_interval: u64,
}

impl Peer {
    fn new(save_interval: u32) -> Self {
        let entry = RosterEntry { name: "a \"b\\".into(), role: "player".into(), players: 2 };
        let (roster, settings) =
            ((vec![entry], PeerId::new(0)), (60, ChecksumKind::Crc32, save_interval));
        Self {
            recorder: Recorder::new(&Header::new(["", ""], BTreeMap::new(), roster, settings)),
            game: Tally::default(),
            save_interval: save_interval.into(),
        }
    }

    fn play(&mut self, frames: std::ops::RangeInclusive<u64>) -> &mut Self {
        for (frame, inputs) in frames.map(|frame| (Frame::new(frame), inputs(frame))) {
            self.game.advance(&Step::new(frame, &inputs));
            let mut confirmed = ConfirmedFrame::unsaved(frame, &inputs);
            if frame.get().is_multiple_of(self.save_interval) {
                confirmed = ConfirmedFrame::new(frame, &inputs, &self.game, sum(&self.game));
            }
            self.recorder.confirm(&confirmed);
        }
        self
    }

    /// Adopts the right state of `frame`, and resimulates up to `confirmed` without confirming.
    fn adopt(&mut self, frame: u64, confirmed: u64) -> &mut Self {
        self.recorder.adopt(Frame::new(frame), &state_at(frame), PeerId::new(1));
        self.game = state_at(confirmed);
        self
    }

    fn file(&mut self) -> String {
        String::from_utf8(self.recorder.finish().unwrap().to_vec()).unwrap()
    }
}

fn verified(file: &str) -> (Replay, Verification) {
    let replay = Replay::read(file.as_bytes()).unwrap();
    let verification = replay.verify(&mut Tally::default()).unwrap();
    let streamed = ReplayFile::open(std::io::Cursor::new(file.to_owned())).unwrap();
    assert_eq!(streamed.verify(&mut Tally::default()).unwrap(), verification);
    (replay, verification)
}

fn edited_at(file: &str) -> u64 {
    let (replay, verification) = verified(file);
    let Ending::Edited { frame, .. } = replay.ending() else { panic!("{:?}", replay.ending()) };
    assert!(!verification.passed);
    frame.get()
}

#[test]
fn awkward_values_joins_and_drops_survive() {
    let (replay, verification) = verified(&Peer::new(1).play(1..=250).file());
    assert_eq!((verification.passed, verification.matched_frames), (true, 250));
    assert_eq!(replay.ending(), &Ending::Finished);
    let changes = replay.frames().filter(|f| f.joined.len() + f.dropped.len() > 0);
    let changes: Vec<_> = changes.map(|f| (f.frame.get(), &f.joined[..], &f.dropped[..])).collect();
    let first = &[PlayerId::new(0)][..];
    assert_eq!(changes, [(20, &[][..], first), (30, first, &[][..])]);
    assert_eq!(replay.keyframes().map(|k| k.frame.get()).collect::<Vec<_>>(), [1, 120, 240]);
    assert!(replay.keyframes().all(|keyframe| keyframe.exact_state::<Tally>().is_some()));
    for frame in [0, 1, 119, 120, 250] {
        let found = replay.state_at(Tally::default, Frame::new(frame)).unwrap();
        assert_eq!(
            (found.checksum, found.is_as_recorded),
            (sum(&state_at(frame)).to_string(), true)
        );
    }
}

#[test]
fn a_recording_can_start_at_an_adopted_state_and_jump_either_way() {
    let mut peer = Peer::new(7);
    peer.adopt(70, 70).play(71..=100).adopt(210, 210).play(211..=230).adopt(217, 217);
    let (replay, verification) = verified(&peer.play(218..=240).file());
    assert_eq!((verification.passed, verification.matched_frames), (true, 4 + 2 + 3));
    assert_eq!((replay.first_frame().get(), replay.last_frame().get()), (70, 240));
    let at = |frame| replay.state_at(Tally::default, Frame::new(frame)).map(|at| at.checksum);
    assert_eq!(at(225), Ok(sum(&state_at(225)).to_string()));
    assert!(at(150).unwrap_err().to_string().contains("jumps over frame 150"));
    assert!(at(0).unwrap_err().to_string().contains("frames 70 to 240"));
}

#[test]
fn a_wrong_state_is_named_and_verifying_goes_on_after_its_resync() {
    for (interval, wrong, right, replaced) in [(1, 103, 102, 132), (10, 110, 100, 140)] {
        let mut peer = Peer::new(interval);
        peer.play(1..=102).game.by_pair.insert((2, 0), None);
        let (_, found) = verified(&peer.play(103..=131).adopt(120, 131).play(132..=200).file());
        let [only] = &found.divergences[..] else { panic!("{found:?}") };
        let frames = [Some(only.frame), only.last_matched, only.keyframe, only.replaced_at];
        assert_eq!(frames.map(|frame| frame.unwrap().get()), [wrong, right, 120, replaced]);
        assert_eq!(only.diff.iter().map(|d| &d.path).collect::<Vec<_>>(), ["/by_pair/[2,0]"]);
        assert_eq!(found.matched_frames, (right + 200 - replaced) / u64::from(interval));
    }
}

#[test]
fn a_file_cut_at_any_byte_plays_to_its_last_whole_record() {
    let file = Peer::new(1).play(1..=5).file();
    let header = file.find('\n').unwrap();
    assert!((0..header).all(|end| Replay::read(&file.as_bytes()[..end]).is_err()));
    for end in header..file.len() - 1 {
        for tail in ["", "\r\n", "\0\0\0"] {
            let (replay, verification) = verified(&(file[..end].to_owned() + tail));
            let lines = file[..=end].split_inclusive('\n');
            let whole = lines.filter(|line| line.starts_with("{\"frame") && line.ends_with('\n'));
            assert_eq!((replay.ending(), verification.passed), (&Ending::CutOff, true), "{end}");
            assert_eq!(verification.matched_frames, whole.count() as u64);
        }
    }
}

#[test]
fn changing_any_byte_or_moving_any_line_fails_at_its_frame() {
    let file = Peer::new(4).play(1..=9).file();
    let lines: Vec<&str> = file.split_inclusive('\n').collect();
    for (index, frame) in [(1, 1), (2, 2), (3, 3), (4, 4), (5, 4), (6, 5), (10, 9)] {
        for at in 0..lines[index].len() - 1 {
            let mut line = lines[index].as_bytes().to_vec();
            line[at] ^= 1;
            let mut changed = lines.clone();
            changed[index] = str::from_utf8(&line).unwrap();
            // A keyframe that no longer looks like one is taken for the next frame.
            let named = edited_at(&changed.concat());
            assert!(named == frame || (index == 5 && named == 5), "{}: {named}", changed[index]);
        }
    }
    for (index, frame) in [(1, 1), (4, 4), (5, 5), (8, 7), (10, 9)] {
        let (mut removed, mut swapped) = (lines.clone(), lines.clone());
        removed.remove(index);
        swapped.swap(index, index + 1);
        assert_eq!([edited_at(&removed.concat()), edited_at(&swapped.concat())], [frame; 2]);
    }
    assert_eq!(edited_at(&file.replace("\"tick_rate\":60", "\"tick_rate\":30")), 0);
    assert_eq!(edited_at(&file.repeat(2)), 10);
}

#[test]
fn laying_a_file_out_anew_is_no_edit() {
    let file = Peer::new(1).play(1..=5).file().replace('\n', "\r\n\r\n").replace("\":", "\": ");
    let (replay, verification) = verified(&format!("\u{feff}{file}"));
    assert_eq!((replay.ending(), verification.matched_frames), (&Ending::Finished, 5));
}
