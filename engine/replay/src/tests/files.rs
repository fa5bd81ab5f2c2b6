//! What a replay file holds, and what is said of one that cannot be used.

use serde_json::json;

use super::*;
use crate::chain::{Chain, compact};

/// A file whose chain is whole, whatever its lines say.
fn chained(edit_header: impl FnOnce(&mut Header), lines: &[&str]) -> Result<Replay, ReadError> {
    let mut header = verified(&Peer::new(1).file()).0.header().clone();
    edit_header(&mut header);
    let (mut chain, mut file) = (Chain::default(), Vec::new());
    chain.write(&header, &mut file);
    for line in lines {
        chain
            .write(&serde_json::from_str::<&serde_json::value::RawValue>(line).unwrap(), &mut file);
    }
    Replay::read(&file)
}

fn flaw(replay: &Replay) -> (u64, usize, &str) {
    let Ending::Edited { frame, line, cause } = replay.ending() else { panic!("{replay:?}") };
    (frame.get(), *line, cause)
}

const FIRST: &str = r#"{"frame":1,"inputs":["0a",null],"checksum":"beef"}"#;

#[test]
fn a_flaw_is_given_with_its_frame_line_and_cause() {
    for (line, expected) in [
        (r#"{"frame":3,"inputs":[null,null]}"#, "frame 3 comes after frame 1"),
        (r#"{"keyframe":2,"bytes":""}"#, "frame 2 comes after frame 1"),
        (r#"{"end":7}"#, "frame 7 comes after frame 1"),
        (r#"{"frame":2,"inputs":[null]}"#, "there is not one input for each player"),
        (r#"{"frame":2}"#, "the line is not a valid record"),
        (r#"{"kind":"replay"}"#, "another replay starts here"),
    ] {
        assert_eq!(flaw(&chained(|_| {}, &[FIRST, line]).unwrap()), (2, 3, expected));
    }
    let after_end = chained(|_| {}, &[r#"{"end":0}"#, FIRST]).unwrap();
    assert_eq!(flaw(&after_end), (1, 3, "there is more after the end"));
}

#[test]
fn a_line_of_an_unknown_kind_is_passed_over() {
    let replay = chained(|_| {}, &[r#"{"weather":9}"#, FIRST, r#"{"end":1}"#]).unwrap();
    let frame = replay.frames().next().unwrap();
    assert_eq!((replay.ending(), frame.checksum()), (&Ending::Finished, Some("beef".to_owned())));
    assert!(frame.input_bytes().eq([Some(&[10][..]), None]));
    let names = [0, 1].map(|peer| replay.header().name_of(PeerId::new(peer)));
    assert_eq!(names, ["a \"b\\", ""]);
    let error = replay.verify(&mut Tally::default()).unwrap_err().to_string();
    assert!(error.starts_with("an input of frame 1 does not fit"), "{error}");
}

#[test]
fn settings_that_cannot_be_played_are_refused() {
    let refusal = |edit: fn(&mut Header)| chained(edit, &[]).unwrap_err().to_string();
    assert!(refusal(|header| header.roster.clear()).contains("from 1 to 4096 players"));
    assert!(refusal(|header| header.checksum = "md5".into()).contains("no checksum is called"));
    assert!(refusal(|header| header.format = 3).contains("use a newer one"));
}

#[test]
fn spaces_count_only_inside_strings() {
    assert_eq!(
        compact(r#"{ "a \" b": "c \\", "d": [ "\n ", 1 ] }"#),
        r#"{"a \" b":"c \\","d":["\n ",1]}"#
    );
}

#[test]
fn a_file_cut_inside_a_number_is_only_cut() {
    let (replay, _) = verified(
        &(Peer::new(1).recorder.poll().map(str::from_utf8).unwrap().unwrap().to_owned()
            + r#"{"x":-"#),
    );
    assert_eq!(replay.ending(), &Ending::CutOff);
}

/// The keyframes of 1,000 frames whose states take that many bytes, with a desync at one.
fn keyframes(bytes: usize, desync_at: u64) -> Vec<(u64, bool)> {
    let mut recorder = Peer::new(1).recorder;
    let state = "x".repeat(bytes - if bytes < 1 << 14 { 2 } else { 3 });
    for frame in 1..=1000 {
        recorder.confirm(&ConfirmedFrame::new(Frame::new(frame), &inputs(20), &state, 0.into()));
        if frame == desync_at {
            recorder.hasten_keyframe();
        }
    }
    let replay = Replay::read(recorder.finish().unwrap()).unwrap();
    assert!(replay.keyframes().all(|keyframe| keyframe.bytes().len() == bytes));
    replay.keyframes().map(|keyframe| (keyframe.frame.get(), keyframe.state.is_some())).collect()
}

#[test]
fn keyframes_spread_out_as_the_state_grows_but_a_desync_brings_one() {
    assert_eq!(keyframes(4096, 0).len(), 9);
    assert_eq!(keyframes(4097, 0), [1, 240, 480, 720, 960].map(|frame| (frame, true)));
    assert_eq!(keyframes(64 << 10, 240), [(1, true), (360, true)]);
    assert_eq!(keyframes((64 << 10) + 1, 239), [(1, false), (240, false)]);
}

#[test]
fn a_finished_recording_takes_no_more() {
    let mut peer = Peer::new(1);
    peer.play(1..=3).file();
    assert_eq!(peer.play(4..=5).recorder.finish(), None);
}

#[test]
fn a_keyframe_of_another_type_is_compared_as_it_is_shown() {
    let frame = r#"{"frame":1,"inputs":[null,null],"checksum":"00"}"#;
    let other = Tally { mix: 5, ..Tally::default() };
    let bytes = Base64(state::bytes(&other, Frame::ZERO).unwrap());
    let keyframe = format!(r#"{{"keyframe":1,"state":{{"mix":5}},"bytes":{}}}"#, json!(bytes));
    let replay = chained(|_| {}, &[frame, &keyframe]).unwrap();
    assert_eq!(replay.keyframes().next().unwrap().exact_state::<Tally>(), None);
    let found = replay.verify(&mut Tally::default()).unwrap();
    assert!(!found.passed && found.divergences[0].diff.iter().any(|field| field.path == "/mix"));
}

#[test]
fn a_state_is_played_from_the_keyframe_before_it_unless_the_game_then_differs() {
    let mut peer = Peer::new(1);
    peer.play(1..=50).game.by_pair.insert((2, 0), None);
    peer.play(51..=130).game.mix += 1;
    let (replay, _) = verified(&peer.play(131..=140).file());
    for (frame, is_as_recorded, games) in
        [(1, true, 1), (50, true, 1), (120, false, 2), (121, true, 1), (135, false, 2)]
    {
        let mut made = 0;
        let new_game = || {
            made += 1;
            Tally::default()
        };
        let found = replay.state_at(new_game, Frame::new(frame)).unwrap();
        assert_eq!((found.is_as_recorded, made), (is_as_recorded, games), "{frame}");
    }
}
