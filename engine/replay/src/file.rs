//! A replay that stays in its file, so that a match of any length can be played.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Deref;

use lagstorm_core::{Frame, Game};

use crate::record::Line;
use crate::values::{Next, Values};
use crate::{
    Keyframe, Outline, ReadError, Record, RecordedFrame, Replay, StateAt, Stretch, Verification,
    read,
};

const MAX_LOADED_BYTES: u64 = 1 << 30;

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// It is checked once, when it is opened. What is appended after that is not read.
#[doc(hidden)]
pub struct ReplayFile {
    source: RefCell<Box<dyn Source>>,
    outline: Outline,
}

/// One of several places at which the file is being read.
struct Cursor<'a> {
    source: &'a RefCell<Box<dyn Source>>,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut source = self.source.borrow_mut();
        source.seek(SeekFrom::Start(self.offset))?;
        source.read(buffer).inspect(|&length| self.offset += length as u64)
    }
}

fn changed() -> ReadError {
    ReadError::Unreadable("it was changed while it was being read".to_owned())
}

impl Deref for ReplayFile {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.outline
    }
}

impl ReplayFile {
    pub fn open(source: impl Read + Seek + 'static) -> Result<Self, ReadError> {
        let source = RefCell::new(Box::new(source) as Box<dyn Source>);
        let outline = read::read(&mut Cursor { source: &source, offset: 0 }, &mut drop)?;
        Ok(Self { source, outline })
    }

    /// Reads its good lines into memory.
    pub fn load(&self) -> Result<Replay, ReadError> {
        if self.end() > MAX_LOADED_BYTES {
            return Err(ReadError::Unreadable("it is over 1 GiB".to_owned()));
        }
        let mut lines = Cursor { source: &self.source, offset: 0 }.take(self.end());
        let replay = Replay::read_from(&mut lines)?;
        (replay.last_frame() == self.last_frame()).then_some(replay).ok_or_else(changed)
    }

    fn end(&self) -> u64 {
        self.stretches[self.stretches.len() - 1].offsets[2]
    }

    fn lines_in(&self, from: u64, to: u64) -> impl Iterator<Item = Result<Line, ReadError>> {
        let mut values =
            Some(Values::new(Cursor { source: &self.source, offset: from }.take(to - from)));
        std::iter::from_fn(move || {
            let rest = values.as_mut().filter(|it| from + it.span()[1] < to)?;
            let line = rest.next().and_then(|next| match next {
                Next::Value(json) => {
                    Line::parse(json).filter(|it| it.fits(self.header())).ok_or_else(changed)
                }
                _ => Err(changed()),
            });
            Some(line.inspect_err(|_| values = None))
        })
    }

    /// Its good lines, after the settings.
    pub fn lines(&self) -> impl Iterator<Item = Result<Line, ReadError>> {
        self.lines_in(self.header_bytes, self.end())
    }

    fn records_in(&self, from: u64, to: u64) -> impl Iterator<Item = Result<Record, ReadError>> {
        self.lines_in(from, to).filter_map(|line| line.map(Line::into_record).transpose())
    }

    fn frames_of(
        &self,
        stretch: &Stretch,
    ) -> impl Iterator<Item = Result<RecordedFrame, ReadError>> + use<'_> {
        self.records_in(stretch.offsets[1], stretch.offsets[2]).map(|record| match record? {
            Record::Frame(recorded) => Ok(recorded),
            Record::Keyframe(_) => Err(changed()),
        })
    }

    /// Its frames, in the order that they were recorded.
    pub fn frames(&self) -> impl Iterator<Item = Result<RecordedFrame, ReadError>> {
        self.stretches.iter().flat_map(|stretch| self.frames_of(stretch))
    }

    /// Its frames, in order of their numbers. Of a frame recorded twice, it gives the later.
    pub fn frames_by_number(&self) -> impl Iterator<Item = Result<RecordedFrame, ReadError>> {
        self.latest_frames().into_iter().flat_map(|(numbers, stretch)| {
            let (first, last) = numbers.into_inner();
            (self.frames_of(stretch))
                .take_while(move |it| !matches!(it, Ok(it) if it.frame.get() > last))
                .filter(move |it| !matches!(it, Ok(it) if it.frame.get() < first))
        })
    }

    /// That of one of [`Outline::keyframes`].
    pub fn keyframe(&self, stretch: &Stretch) -> Result<Keyframe, ReadError> {
        match self.records_in(stretch.offsets[0], stretch.offsets[1]).next().transpose()? {
            Some(Record::Keyframe(keyframe)) => Ok(*keyframe),
            _ => Err(changed()),
        }
    }

    /// See [`Replay::verify`].
    pub fn verify<G: Game>(&self, game: &mut G) -> Result<Verification, ReadError> {
        self.outline.verify(self.records_in(self.header_bytes, self.end()), game)
    }

    /// See [`Replay::state_at`].
    pub fn state_at<G: Game>(
        &self,
        new_game: impl FnMut() -> G,
        frame: Frame,
    ) -> Result<StateAt, ReadError> {
        let records =
            |first: &Stretch, last: &Stretch| self.records_in(first.offsets[0], last.offsets[2]);
        self.outline.state_at(records, new_game, frame)
    }
}
