//! Reads a replay as far as it is whole and unedited.

use lagstorm_core::{ChecksumKind, Frame};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::chain::{Chain, compact};
use super::record::{FORMAT, TelemetryLine};
use super::state::Summing;
use super::{Header, Keyframe, ReadError, Record, RecordedFrame, Telemetry, check_format};

const KIND: &str = "replay";

/// As many as a server can have.
const MAX_PLAYERS: usize = 4096;

/// A recorded match.
#[derive(Clone, Debug)]
pub struct Replay {
    header: Header,
    pub(super) checksum: Summing,
    records: Vec<Record>,
    telemetry: Vec<Telemetry>,
    ending: Ending,
}

/// Why a [`Replay`] stops where it does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// Its recording was finished.
    Finished,
    /// The file stops early, as after a crash. Every whole record in it is good.
    CutOff,
    /// The file is not as it was written. Only the records before the change were read.
    #[non_exhaustive]
    Edited {
        /// The first frame that cannot be trusted; 0 for the settings.
        frame: Frame,
        /// Its line, counting from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
}

/// What is wrong with a line, and the frame that it belongs to.
type Flaw = (Frame, String);

impl Replay {
    /// Reads a replay file. One that is cut off or edited is read as far as it is good, and its
    /// [`ending`](Self::ending) says so.
    ///
    /// # Errors
    /// If it does not start with a replay's settings, or is of a newer format.
    pub fn read(file: &[u8]) -> Result<Self, ReadError> {
        let mut file = check_format(file, KIND, FORMAT)?;
        // After a power cut, a file can end in zeros.
        while let [rest @ .., 0 | b'\n' | b'\r' | b' '] = file {
            file = rest;
        }
        let mut values = serde_json::Deserializer::from_slice(file).into_iter::<&RawValue>();
        let first = values.next().expect("its format was just read");
        let first = first.map_err(|error| ReadError::invalid(KIND, error))?.get();
        let mut replay = Self::starting_with(first).map_err(|e| ReadError::invalid(KIND, e))?;

        let mut chain = Chain::default();
        if !chain.accepts(&compact(first)) {
            let cause = "the settings were changed".to_owned();
            replay.ending = Ending::Edited { frame: Frame::ZERO, line: 1, cause };
            return Ok(replay);
        }
        loop {
            let start = file.len() - file[values.byte_offset()..].trim_ascii_start().len();
            let taken = match values.next() {
                None => break,
                Some(_) if replay.ending == Ending::Finished => {
                    Err((replay.next_frame(), "there is more after the end".to_owned()))
                }
                Some(Ok(json)) => replay.take(&compact(json.get()), &mut chain),
                Some(Err(_)) if is_cut_short(&file[start..]) => break,
                Some(Err(_)) => Err((replay.next_frame(), "the line is not JSON".to_owned())),
            };
            if let Err((frame, cause)) = taken {
                let line = 1 + file[..start].iter().filter(|&&byte| byte == b'\n').count();
                replay.ending = Ending::Edited { frame, line, cause };
                break;
            }
        }
        Ok(replay)
    }

    fn starting_with(json: &str) -> Result<Self, String> {
        let header: Header = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let kind = [ChecksumKind::Crc32, ChecksumKind::Sha256]
            .into_iter()
            .find(|kind| kind.to_string() == header.checksum)
            .ok_or_else(|| format!("no checksum is called {:?}", header.checksum))?;
        if !(1..=MAX_PLAYERS).contains(&header.players()) {
            return Err(format!("its roster must have from 1 to {MAX_PLAYERS} players"));
        }
        let checksum = Summing { kind, format: header.format };
        let (records, telemetry) = (Vec::new(), Vec::new());
        Ok(Self { header, checksum, records, telemetry, ending: Ending::CutOff })
    }

    fn next_frame(&self) -> Frame {
        Frame::new(self.last_frame().get().saturating_add(1))
    }

    fn take(&mut self, json: &str, chain: &mut Chain) -> Result<(), Flaw> {
        let (last, next) = (self.last_frame(), self.next_frame());
        let kind = json.split('"').nth(1).unwrap_or_default();
        let frame = if matches!(kind, "keyframe" | "telemetry" | "end") { last } else { next };
        let is_chained = chain.accepts(json);
        let record = match kind {
            "frame" => Some(Record::Frame(parse::<RecordedFrame>(json, frame)?)),
            "keyframe" => Some(Record::Keyframe(parse::<Box<Keyframe>>(json, frame)?)),
            "kind" => return Err((next, "another replay starts here".to_owned())),
            _ => None,
        };
        let (found, expected) = match &record {
            Some(Record::Keyframe(keyframe)) if keyframe.adopted_from.is_some() => {
                (keyframe.frame, keyframe.frame)
            }
            Some(record) => (record.frame(), frame),
            None if frame == last => (first_number(json).map_or(last, Frame::new), last),
            None => (frame, frame),
        };
        if found != expected {
            return Err((next, format!("frame {found} comes after frame {last}")));
        }
        if !is_chained {
            return Err((
                found,
                "the line was changed, or the one before it was removed".to_owned(),
            ));
        }
        match (record, kind) {
            (Some(Record::Frame(recorded)), _)
                if recorded.inputs.len() != self.header.players() =>
            {
                return Err((frame, "there is not one input for each player".to_owned()));
            }
            (Some(record), _) => self.records.push(record),
            (None, "telemetry") => {
                self.telemetry.push(parse::<TelemetryLine>(json, frame)?.telemetry)
            }
            (None, "end") => self.ending = Ending::Finished,
            // A later build may add kinds of line that playing does not need.
            (None, _) => {}
        }
        Ok(())
    }

    /// The match's settings.
    pub fn header(&self) -> &Header {
        &self.header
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
        match self.records.first() {
            Some(Record::Keyframe(keyframe)) => keyframe.frame,
            _ => Frame::ZERO,
        }
    }

    /// The last frame that was read.
    pub fn last_frame(&self) -> Frame {
        self.records.last().map_or(Frame::ZERO, Record::frame)
    }

    /// Why it stops there.
    pub fn ending(&self) -> &Ending {
        &self.ending
    }
}

fn parse<T: DeserializeOwned>(json: &str, frame: Frame) -> Result<T, Flaw> {
    serde_json::from_str(json).map_err(|_| (frame, "the line is not a valid record".to_owned()))
}

fn first_number(json: &str) -> Option<u64> {
    json.split([':', ',']).find_map(|word| word.parse().ok())
}

/// A cut just after a number's sign or point is not reported as an early end, unless a digit follows.
fn is_cut_short(rest: &[u8]) -> bool {
    let ends_early =
        |json: &[u8]| serde_json::from_slice::<&RawValue>(json).is_err_and(|e| e.is_eof());
    ends_early(rest) || ends_early(&[rest, b"0"].concat())
}
