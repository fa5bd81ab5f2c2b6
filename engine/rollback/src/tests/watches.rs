use std::collections::VecDeque;

use lagstorm_core::connection::Reliable;

use super::at;
use super::control::delivered;
use crate::desync::dump::Identity;
use crate::desync::watch::{Case, Watch};
use crate::desync::{Evidence, History};
use crate::wire::{ControlMessage, Digest, Format};
use crate::{ChecksumKind, Dump, Event, InputStatus, PeerId, PlayerInput};

struct Side {
    watch: Watch<u8>,
    history: History<u8>,
    control: Reliable,
    events: VecDeque<Event>,
    save_interval: u64,
    millis: u64,
}

impl Side {
    /// Has confirmed frames 0 to 20, and went wrong at one of them or never.
    fn new(wrong_from: u64, save_interval: u64) -> Self {
        let mut history = History::default();
        for frame in 0..=20 {
            let state = frame as u8 + 100 * u8::from(frame >= wrong_from);
            let saved =
                (frame % save_interval == 0).then(|| (u64::from(state).into(), vec![state]));
            history.add(saved, vec![PlayerInput::new(0, InputStatus::Confirmed)]);
        }
        let (control, events) = Default::default();
        Self { watch: Watch::new(), history, control, events, save_interval, millis: 0 }
    }

    fn act(&mut self, act: impl FnOnce(&mut Watch<u8>, &mut Case<u8>)) {
        let mut case = Case {
            now: at(self.millis),
            peer: PeerId::new(1),
            peer_name: "them",
            identity: &Identity { local_name: "us".into(), ..Identity::default() },
            history: &self.history,
            save_interval: self.save_interval,
            control: Some(&mut self.control),
            events: &mut self.events,
        };
        act(&mut self.watch, &mut case);
    }

    fn hear(&mut self, other: &Self, frame: u64) {
        let running = other.history.get(frame).map_or(0, |record| record.running);
        self.compare(Some(Digest { frame, running }));
    }

    fn compare(&mut self, digest: Option<Digest>) {
        let format = Format::new(2, ChecksumKind::Crc32);
        if !self.watch.agrees(digest, &self.history, format, self.save_interval) {
            self.act(|watch, case| watch.update::<u8>(case));
        }
    }

    fn take(&mut self, evidence: Evidence) {
        self.act(|watch, case| watch.handle::<u8>(evidence, case));
    }

    fn sent(&mut self) -> Vec<Evidence> {
        let evidence =
            |message| if let ControlMessage::Evidence(it) = message { it } else { panic!() };
        delivered(std::mem::take(&mut self.control)).into_iter().map(evidence).collect()
    }

    fn talk_with(&mut self, other: &mut Self) {
        for _ in 0..3 {
            self.sent().into_iter().for_each(|evidence| other.take(evidence));
            other.sent().into_iter().for_each(|evidence| self.take(evidence));
        }
    }

    fn dump(&mut self) -> Dump {
        let events: Vec<Event> = self.events.drain(..).collect();
        let [Event::Desync { .. }, Event::Dump { dump, .. }] = &events[..] else {
            panic!("{events:?}")
        };
        *dump.clone()
    }
}

fn parting_at_13(save_interval: u64) -> [Side; 2] {
    [99, 13].map(|wrong_from| Side::new(wrong_from, save_interval))
}

#[test]
fn one_side_noticing_gives_both_the_first_saved_frame_that_differs() {
    for (interval, agreed, first) in [(1, 12, 13), (5, 10, 15)] {
        let [mut us, mut them] = parting_at_13(interval);
        us.hear(&them, 7);
        assert_eq!((us.watch.differs(), us.watch.needs_from()), (false, 7 - 7 % interval));
        us.hear(&them, 19);
        assert!(us.watch.differs() && us.watch.is_locating());
        us.talk_with(&mut them);
        for side in [&mut us, &mut them] {
            let dump = side.dump();
            assert_eq!((dump.frame.get(), dump.frame_is_exact), (first, interval == 1));
            assert_eq!(dump.last_agreed.unwrap().frame.get(), agreed);
            assert!(dump.inputs.iter().map(|inputs| inputs.frame.get()).eq(agreed + 1..=20));
            assert_eq!((dump.diff.len(), side.watch.is_locating()), (1, false));
        }
    }
}

#[test]
fn the_frames_in_question_outlive_the_history() {
    let [mut us, mut them] = parting_at_13(1);
    us.hear(&them, 9);
    assert_eq!(us.watch.buffered_bytes(), 0);
    us.hear(&them, 19);
    assert_eq!(us.watch.buffered_bytes(), 12);
    us.history.release_before(20);
    us.talk_with(&mut them);
    assert_eq!((us.dump().diff.len(), us.watch.buffered_bytes()), (1, 0));
}

#[test]
fn a_digest_of_a_frame_yet_to_be_confirmed_waits_and_one_too_old_does_not() {
    let [mut us, them] = parting_at_13(1);
    us.history.release_before(5);
    for frame in [2, 21, 22] {
        us.hear(&them, frame);
    }
    assert_eq!(us.events, []);
    us.history.add(None, vec![]);
    us.compare(None);
    assert!(matches!(us.events.pop_front(), Some(Event::Desync { .. })));
}

#[test]
fn a_peer_that_cannot_help_says_so_and_the_dump_is_one_sided() {
    let [mut us, _] = parting_at_13(1);
    let mut forgetful = Side::new(13, 1);
    us.hear(&forgetful, 19);
    forgetful.history = History::default();
    us.talk_with(&mut forgetful);
    assert_eq!(us.dump().notes, ["No diff: them no longer has the checksums that differ."]);
    assert_eq!(forgetful.events, []);

    us.take(Evidence::Checksums { first: 0, sums: vec![] });
    assert!(matches!(us.sent()[..], [Evidence::Nothing]));
}

#[test]
fn a_state_of_another_frame_is_not_compared() {
    let [mut us, mut them] = parting_at_13(1);
    them.hear(&us, 19);
    them.sent().into_iter().for_each(|evidence| us.take(evidence));
    us.take(Evidence::State { frame: 14, platform: "toaster".into(), state: Some(vec![1]) });
    let dump = us.dump();
    assert!(dump.diff.is_empty() && dump.notes[0].contains("them no longer has that state"));
    assert_eq!(dump.peers[1].platform.as_deref(), Some("toaster"));
}

#[test]
fn patience_runs_out_a_minute_after_the_evidence_last_moved() {
    let [mut us, them] = parting_at_13(1);
    us.hear(&them, 19);
    us.millis = 50_000;
    us.sent();
    for (millis, events) in [(50_000, 1), (110_000, 1), (110_001, 2)] {
        us.millis = millis;
        us.hear(&them, 19);
        assert_eq!(us.events.len(), events, "{millis}");
    }
}

#[test]
fn a_desync_is_raised_again_only_after_healing_and_at_most_16_times() {
    let ([mut us, them], mut raised) = (parting_at_13(1), 0);
    let [healed, _] = parting_at_13(1);
    for _ in 0..20 {
        us.hear(&them, 19);
        us.take(Evidence::Nothing);
        us.hear(&them, 19);
        assert_eq!(us.watch.needs_from(), 19);
        raised += us.events.drain(..).filter(|event| matches!(event, Event::Desync { .. })).count();
        us.watch.forget();
        assert!(!us.watch.differs());
        us.hear(&healed, 19);
    }
    assert_eq!(raised, 16);
}

#[test]
fn a_digest_from_before_a_desync_does_not_heal_it() {
    let [mut us, them] = parting_at_13(1);
    us.hear(&them, 18);
    us.take(Evidence::Nothing);
    us.events.clear();
    us.hear(&them, 5);
    us.hear(&them, 19);
    assert!(us.watch.differs() && us.events.is_empty());
}
