use std::ops::RangeInclusive;

use serde_json::json;

use crate::desync::played::PlayedStep;
use crate::witness::Witness;
use crate::{
    AgreedState, ConfirmedFrame, Dump, Event, Frame, FrameInputs, InputStatus, Journal, PeerId,
    Played, PlayerId, PlayerInput, Step,
};

fn empty(frame: u64) -> Dump {
    Dump::between("game", "1.2", ["us", "them"], crate::Frame::new(frame))
}

fn compared<S: crate::Snapshot>(local: &[u8], remote: &[u8]) -> Dump {
    let mut dump = empty(1);
    dump.compare::<S>([Some(local), Some(remote)]);
    dump
}

fn bytes_of(state: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    crate::wire::encode(state, &mut bytes);
    bytes
}

#[test]
fn a_dump_names_its_sides_and_reads_back() {
    let dump = empty(9);
    let [us, them] = &dump.peers;
    assert_eq!([&dump.game, &us.build, &us.name, &them.name], ["game", "1.2", "us", "them"]);
    assert!(us.platform.as_ref().unwrap().ends_with(std::env::consts::OS));
    assert!(dump.to_json().ends_with("}\n"));
    assert_eq!(Dump::from_json(dump.to_json().as_bytes()), Ok(dump));
}

#[test]
fn what_is_not_a_dump_of_this_format_is_refused() {
    for (json, reason) in [
        (r#"{"kind":"replay","format":1}"#, "not a valid dump: its kind is \"replay\""),
        (r#"{"kind":"dump","format":3}"#, "has format 3, but this build reads up to 2"),
        (r#"{"kind":"dump","format":0}"#, "missing field `game`"),
    ] {
        let error = Dump::from_json(json.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_dump_without_a_diff_says_why() {
    assert!(compared::<u8>(&[1], &[2]).notes.is_empty());
    assert!(compared::<u8>(&[1], &[1]).notes[0].contains("own checksum is at fault"));
    let unreadable = compared::<[bool; 3]>(&[0, 1, 1], &[0, 1, 7]).notes;
    assert!(unreadable[0].starts_with("The state of them cannot be read back"));
    assert_eq!(unreadable[1], "The canonical bytes first differ at offset 2.");
}

#[test]
fn a_dump_shows_1000_fields_and_states_of_1_mib_and_no_more() {
    for (fields, notes) in [(1000, 0), (1001, 1), (1500, 1)] {
        let [local, remote] = [0_u8, 1].map(|byte| bytes_of(&vec![byte; fields]));
        let dump = compared::<Vec<u8>>(&local, &remote);
        assert_eq!((dump.fields().count(), dump.notes.len()), (1000, notes));
    }
    for (size, is_shown) in [(1 << 20, true), ((1 << 20) + 1, false)] {
        let bytes = bytes_of(&"x".repeat(size - 3));
        assert_eq!(bytes.len(), size);
        assert_eq!(compared::<String>(&bytes, &bytes).peers[1].state.is_some(), is_shown);
        assert_eq!(AgreedState::new::<String>(0, 0.into(), Some(&bytes)).state.is_some(), is_shown);
    }
}

fn one_of_each() -> [PlayerInput<u8>; 3] {
    [(4, InputStatus::Confirmed), (16, InputStatus::Predicted), (0, InputStatus::Absent)]
        .map(|(input, status)| PlayerInput::new(input, status))
}

#[test]
fn steps_are_spelt_as_documented_and_read_back() {
    let advance = |is_again| PlayedStep::advance(647, is_again, one_of_each().iter());
    let steps = vec![PlayedStep::Save(646), advance(false), PlayedStep::Load(646), advance(true)];
    let played = Played::new(646, Some(vec![1, 2]), steps);
    let text = ["save 646", "advance 647 =04 ?10 -", "load 646", "resimulate 647 =04 ?10 -"];
    let json = json!({"from_frame": 646, "from_state": "AQI=", "steps": text});
    assert_eq!(serde_json::to_value(&played).unwrap(), json);
    assert_eq!(serde_json::from_value::<Played>(json).unwrap(), played);
    assert_eq!(played.players(), 3);
    assert_eq!(FrameInputs::new(647, &one_of_each()).absent, [PlayerId::new(2)]);
    for bad in ["save", "save x", "save 1 -", "advance 1", "advance 1 -00", "advance 1 =0", "go 1"]
    {
        assert_eq!(bad.parse::<PlayedStep>(), Err(()), "{bad}");
    }
}

/// Two players press the frame's number, and each frame is confirmed three frames later.
fn play(journal: &mut Journal<u16>, frames: RangeInclusive<u64>) {
    for frame in frames {
        let inputs = [0; 2].map(|_| PlayerInput::new(frame as u16, InputStatus::Confirmed));
        journal.advance(&Step::new(Frame::new(frame), &inputs));
        journal.save(Frame::new(frame));
        let old = frame.saturating_sub(3);
        journal.confirm(&ConfirmedFrame::new(Frame::new(old), &inputs, &old, 0.into()));
    }
}

fn steps_to(journal: &Journal<u16>, agreed: u64, frame: u64) -> Option<(u64, Vec<String>)> {
    let mut dump = empty(frame);
    dump.last_agreed = Some(AgreedState::new::<u64>(agreed, 0.into(), None));
    journal.add_to(&mut dump);
    assert_eq!(dump.notes.len(), usize::from(dump.played.is_none() && frame > 0));
    let played = dump.played?;
    Some((played.from_frame.get(), played.steps.iter().map(PlayedStep::to_string).collect()))
}

#[test]
fn a_journal_gives_the_play_from_an_agreed_checkpoint_to_32_frames_past_the_desync() {
    let mut journal = Journal::default();
    play(&mut journal, 1..=1500);
    let (from, steps) = steps_to(&journal, 1204, 1205).unwrap();
    assert_eq!(
        (from, &steps[0][..], &steps[1][..]),
        (1200, "save 1200", "advance 1201 =b104 =b104")
    );
    assert_eq!(steps.last().unwrap(), "save 1237");
    let from = |agreed, frame| steps_to(&journal, agreed, frame).map(|(from, _)| from);
    assert_eq!([from(1199, 1205), from(1200, 1200), from(0, 1205)], [1080, 1080, 360].map(Some));
    assert_eq!(
        [from(0, 1497), from(0, 1498), from(0, 360), from(0, 0)],
        [Some(360), None, None, None]
    );
}

#[test]
fn a_journal_reaches_the_last_rollback_over_the_desync_however_late() {
    let mut journal = Journal::default();
    play(&mut journal, 1..=60);
    journal.load(Frame::new(4));
    play(&mut journal, 5..=60);
    let (_, steps) = steps_to(&journal, 4, 5).unwrap();
    assert_eq!((&steps[120][..], steps.len()), ("load 4", 120 + 1 + 2 * 33));
}

#[test]
fn each_dump_gets_the_journal_as_it_was_at_its_own_desync() {
    let (mut witness, inputs) = (Witness::new(None), one_of_each());
    for frame in (1..=3).map(Frame::new) {
        witness.advance(&Step::new(frame, &inputs));
        witness.confirm(&ConfirmedFrame::new(frame, &inputs, &0_u64, 0.into()));
        witness.annotate(Event::Desync { peer: PeerId::new(frame.get() as u16 % 2) });
    }
    let adopted_from = Some(PeerId::new(0));
    witness.load(Frame::new(9), &0_u64, adopted_from);
    let steps = [1, 0, 0].map(|peer| {
        let event = Event::Dump { peer: PeerId::new(peer), dump: Box::new(empty(1)) };
        let Event::Dump { dump, .. } = witness.annotate(event) else { panic!() };
        dump.played.map(|played| played.steps.len())
    });
    assert_eq!(steps, [Some(3), Some(2), None]);
}
