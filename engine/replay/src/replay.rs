//! A replay that is held in memory.

use lagstorm_core::{Frame, Game};

use crate::record::Line;
use crate::{
    Ending, Header, Keyframe, Outline, ReadError, Record, RecordedFrame, StateAt, Stretch,
    Telemetry, Verification, read,
};

/// A recorded match.
#[derive(Clone, Debug)]
pub struct Replay {
    outline: Outline,
    records: Vec<Record>,
    telemetry: Vec<Telemetry>,
}

impl Replay {
    /// Reads a replay file. One that is cut off or edited is read as far as it is good, and its
    /// [`ending`](Self::ending) says so.
    ///
    /// # Errors
    /// If it does not start with a replay's settings, or is of a newer format.
    pub fn read(mut file: &[u8]) -> Result<Self, ReadError> {
        Self::read_from(&mut file)
    }

    pub(crate) fn read_from(file: &mut dyn std::io::Read) -> Result<Self, ReadError> {
        let (mut records, mut telemetry) = (Vec::new(), Vec::new());
        let outline = read::read(file, &mut |line| match line {
            Line::Record(record) => records.push(record),
            Line::Telemetry(sample) => telemetry.push(sample),
            Line::End | Line::Unknown => {}
        })?;
        Ok(Self { outline, records, telemetry })
    }

    /// The match's settings.
    pub fn header(&self) -> &Header {
        self.outline.header()
    }

    /// Its frames and keyframes, in order. Frame numbers rise by one, except at an adopted keyframe.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Its frames.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &RecordedFrame> {
        self.records.iter().filter_map(|record| match record {
            Record::Frame(recorded) => Some(recorded),
            Record::Keyframe(_) => None,
        })
    }

    /// Its keyframes.
    pub fn keyframes(&self) -> impl DoubleEndedIterator<Item = &Keyframe> {
        self.records.iter().filter_map(|record| match record {
            Record::Keyframe(keyframe) => Some(&**keyframe),
            Record::Frame(_) => None,
        })
    }

    /// How the match was going for the recorder, every 300 frames and at the end.
    pub fn telemetry(&self) -> &[Telemetry] {
        &self.telemetry
    }

    /// The frame whose state it starts from: 0, unless the recorder joined late.
    pub fn first_frame(&self) -> Frame {
        self.outline.first_frame()
    }

    /// The last frame that was read.
    pub fn last_frame(&self) -> Frame {
        self.outline.last_frame()
    }

    /// Why it stops there.
    pub fn ending(&self) -> &Ending {
        self.outline.ending()
    }

    /// Resimulates the match on `game`, which must be new and made from the header's setup data.
    ///
    /// # Errors
    /// If the replay's inputs or adopted states are not of this game's types.
    pub fn verify<G: Game>(&self, game: &mut G) -> Result<Verification, ReadError> {
        self.outline.verify(self.records.iter().map(Ok), game)
    }

    /// The state at `frame`, on a game that `new_game` makes from the header's setup data. It is played
    /// from the keyframe before it, or from the start if the game does not follow the recording
    /// from there.
    ///
    /// # Errors
    /// If the replay does not have that frame, or is not of this game's types.
    pub fn state_at<G: Game>(
        &self,
        new_game: impl FnMut() -> G,
        frame: Frame,
    ) -> Result<StateAt, ReadError> {
        let records = |first: &Stretch, last: &Stretch| {
            self.records[first.records[0]..last.records[1]].iter().map(Ok)
        };
        self.outline.state_at(records, new_game, frame)
    }
}
