//! A replay that stays in its file gives what one in memory does.

use std::cell::RefCell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::rc::Rc;

use super::*;

/// It jumps back twice, within what it has recorded, and then ahead.
fn jumping() -> String {
    let mut peer = Peer::new(1);
    peer.play(1..=900).adopt(500, 500).game.mix += 1;
    peer.play(501..=700).adopt(550, 550).game.mix += 2;
    peer.play(551..=560).adopt(1000, 1000).play(1001..=1010).file()
}

#[test]
fn frames_come_by_number_and_the_later_recording_counts() {
    let file = jumping();
    let (held, streamed) =
        (Replay::read(file.as_bytes()).unwrap(), ReplayFile::open(Cursor::new(file)).unwrap());
    let latest: BTreeMap<_, _> = held.frames().map(|it| (it.frame, it.checksum())).collect();
    let by_number =
        streamed.frames_by_number().map(Result::unwrap).map(|it| (it.frame, it.checksum()));
    assert_eq!((Vec::from_iter(by_number), latest.len()), (Vec::from_iter(latest), 910));
    for frame in
        [0, 1, 120, 500, 549, 550, 555, 561, 700, 701, 900, 950, 1000, 1010, 1011].map(Frame::new)
    {
        let states =
            [streamed.state_at(Tally::default, frame), held.state_at(Tally::default, frame)];
        // A state has a NaN, which is not equal to itself.
        assert_eq!(format!("{:?}", states[0]), format!("{:?}", states[1]));
    }
}

#[test]
fn a_flaw_far_into_a_file_has_its_line_and_long_padding_is_no_flaw() {
    let file = jumping();
    let at = file.find(r#"{"frame":1005"#).unwrap();
    assert!(at > 128 << 10);
    let edited = format!("{}x{}", &file[..at], &file[at..]);
    let Ending::Edited { line, .. } = verified(&edited).0.ending().clone() else { panic!() };
    assert_eq!(line, file[..at].lines().count() + 1);
    let padded = file[..at + 20].to_owned() + &"\0".repeat(200_000);
    assert_eq!(verified(&padded).0.ending(), &Ending::CutOff);
    assert_eq!(edited_at(&(padded + "x")), 1005);
}

#[derive(Clone)]
struct Shared(Rc<RefCell<Cursor<Vec<u8>>>>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}

impl Seek for Shared {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.borrow_mut().seek(to)
    }
}

#[test]
fn a_file_may_grow_once_it_is_open_but_one_that_shrinks_is_refused() {
    let whole = Peer::new(1).play(1..=50).file().into_bytes();
    let file = Shared(Rc::new(Cursor::new(whole[..whole.len() / 2].to_vec()).into()));
    let replay = ReplayFile::open(file.clone()).unwrap();
    *file.0.borrow_mut().get_mut() = whole;
    assert_eq!(
        replay.verify(&mut Tally::default()).unwrap().matched_frames,
        replay.last_frame().get()
    );
    assert_eq!(replay.load().unwrap().last_frame(), replay.last_frame());
    file.0.borrow_mut().get_mut().truncate(1000);
    assert!(replay.load().is_err());
    let error = replay.verify(&mut Tally::default()).unwrap_err();
    assert_eq!(error.to_string(), "cannot read it: it was changed while it was being read");
}

#[test]
fn what_is_appended_while_it_is_read_is_no_flaw() {
    /// It seems to end once, in the middle.
    struct Growing<'a>([&'a [u8]; 2]);

    impl Read for Growing<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let length = self.0[0].read(buffer)?;
            if length == 0 {
                self.0.swap(0, 1);
            }
            Ok(length)
        }
    }

    let whole = Peer::new(1).play(1..=50).file().into_bytes();
    let replay = Replay::read_from(&mut Growing(whole.split_at(whole.len() / 2).into()));
    assert_eq!(replay.unwrap().ending(), &Ending::CutOff);
}
