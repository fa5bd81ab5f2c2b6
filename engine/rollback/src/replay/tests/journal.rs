//! The journal, fed by hand with what a session can ask for.

use lagstorm_core::{ConfirmedFrame, PlainGame, PlayerInput};
use lagstorm_replay::state;
use serde::{Deserialize, Serialize};

use crate::replay::Finding;
use crate::{AgreedState, Checksum, ChecksumKind, Dump, Frame, InputStatus, Journal, Step};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tally(u64);

impl PlainGame for Tally {
    type Input = u64;

    fn advance(&mut self, step: &Step<'_, u64>) {
        self.0 += step.inputs()[0].value();
    }
}

/// Each frame's input is its number.
fn state_at(frame: u64) -> Tally {
    Tally((1..=frame).sum())
}

fn sum_at(frame: u64) -> Checksum {
    ChecksumKind::Crc32.sum(&state::bytes(&state_at(frame), Frame::ZERO).unwrap())
}

struct Peer {
    journal: Journal<u64>,
    save_interval: u64,
}

impl Peer {
    fn new(save_interval: u64) -> Self {
        Self { journal: Journal::default(), save_interval }
    }

    fn advance(&mut self, frame: u64) -> [PlayerInput<u64>; 1] {
        let inputs = [PlayerInput::new(frame, InputStatus::Confirmed)];
        self.journal.advance(&Step::new(Frame::new(frame), &inputs));
        inputs
    }

    fn play(&mut self, frames: std::ops::RangeInclusive<u64>) -> &mut Self {
        for number in frames {
            let (frame, inputs, state) =
                (Frame::new(number), self.advance(number), state_at(number));
            let mut confirmed = ConfirmedFrame::unsaved(frame, &inputs);
            if number.is_multiple_of(self.save_interval) {
                self.journal.save(frame);
                confirmed = ConfirmedFrame::new(frame, &inputs, &state, sum_at(number));
            }
            self.journal.confirm(&confirmed);
        }
        self
    }

    /// Adopts the right state of `frame`, and resimulates up to `confirmed` without confirming.
    fn adopt(&mut self, frame: u64, confirmed: u64) -> &mut Self {
        self.journal.adopt(Frame::new(frame), &state_at(frame));
        (frame + 1..=confirmed).for_each(|frame| _ = self.advance(frame));
        self
    }

    fn dump(&self, frame: u64) -> Dump {
        let mut dump = Dump::between("tally", "", ["a", "b"], Frame::new(frame));
        dump.peers[0].checksum = Some(sum_at(frame).to_string());
        let agreed = frame - self.save_interval;
        dump.last_agreed = Some(AgreedState::new::<Tally>(agreed, sum_at(agreed), None));
        self.journal.add_to(&mut dump);
        Dump::from_json(dump.to_json().as_bytes()).unwrap()
    }
}

#[test]
fn the_journal_reaches_back_1024_frames_and_restarts_at_an_adopted_state() {
    for interval in [1, 10] {
        let mut peer = Peer::new(interval);
        let from = |peer: &Peer, frame| {
            let found = peer.dump(frame).replay_as_played(Tally::default).ok()?;
            assert_eq!((found.finding, found.reaches_agreed_state), (Finding::OtherSide, true));
            Some(found.from_frame.get())
        };
        assert_eq!(from(peer.play(1..=200), 50), Some(0));
        peer.play(201..=3000);
        assert_eq!([1900, 1970, 3000].map(|f| from(&peer, f)), [None, Some(1920), Some(2880)]);
        assert!(peer.dump(1900).notes[0].contains("no longer kept"));
        peer.adopt(2990, 3000).play(3001..=3020);
        assert_eq!([2980, 3010].map(|frame| from(&peer, frame)), [None, Some(2990)]);
    }
}

#[test]
fn a_one_sided_dump_of_a_frame_that_was_not_saved_can_be_repeated() {
    let mut peer = Peer::new(10);
    for frames in [1..=45, 46..=60] {
        let mut dump = Dump::between("tally", "", ["a", "b"], Frame::new(43));
        peer.play(frames).journal.add_to(&mut dump);
        assert_eq!(dump.replay_as_played(Tally::default).unwrap().finding, Finding::NotReproduced);
    }
}
