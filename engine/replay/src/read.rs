//! Reads a replay through, as far as it is whole and unedited.

use std::io::Read;

use lagstorm_core::{ChecksumKind, Frame};

use crate::chain::{Chain, compact};
use crate::record::{FORMAT, Line, kind_of};
use crate::state::Summing;
use crate::values::{Next, Values};
use crate::{Ending, Header, Outline, ReadError, Record, Stretch, check_format};

const KIND: &str = "replay";

/// As many as a server can have.
const MAX_PLAYERS: usize = 4096;

/// What is wrong with a line, and the frame that it belongs to.
type Flaw = (Frame, String);

/// Gives `keep` each good line.
pub(crate) fn read(file: &mut dyn Read, keep: &mut dyn FnMut(Line)) -> Result<Outline, ReadError> {
    let (mut values, mut chain) = (Values::new(file), Chain::default());
    check_format(values.opening()?, KIND, FORMAT)?;
    let Next::Value(first) = values.next()? else {
        return Err(ReadError::invalid(KIND, "its first line is not JSON"));
    };
    let mut outline = starting_with(first).map_err(|cause| ReadError::invalid(KIND, cause))?;
    let is_chained = chain.accepts(&compact(first));
    outline.header_bytes = values.span()[1];
    outline.stretches[0].offsets = [outline.header_bytes; 3];
    if !is_chained {
        let cause = "the settings were changed".to_owned();
        outline.ending = Ending::Edited { frame: Frame::ZERO, line: 1, cause };
        return Ok(outline);
    }
    loop {
        let taken = match values.next()? {
            Next::End => return Ok(outline),
            _ if outline.ending == Ending::Finished => {
                Err((outline.next_frame(), "there is more after the end".to_owned()))
            }
            Next::CutShort => return Ok(outline),
            Next::NotJson => Err((outline.next_frame(), "the line is not JSON".to_owned())),
            Next::Value(json) => check(&outline, &compact(json), &mut chain),
        };
        match taken {
            Ok(Line::End) => outline.ending = Ending::Finished,
            Ok(line) => {
                outline.add(line.record(), values.span());
                keep(line);
            }
            Err((frame, cause)) => {
                outline.ending = Ending::Edited { frame, line: values.line(), cause };
                return Ok(outline);
            }
        }
    }
}

fn starting_with(json: &str) -> Result<Outline, String> {
    let header: Header = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let kind = [ChecksumKind::Crc32, ChecksumKind::Sha256]
        .into_iter()
        .find(|kind| kind.to_string() == header.checksum)
        .ok_or_else(|| format!("no checksum is called {:?}", header.checksum))?;
    if !(1..=MAX_PLAYERS).contains(&header.players()) {
        return Err(format!("its roster must have from 1 to {MAX_PLAYERS} players"));
    }
    let checksum = Summing { kind, format: header.format };
    Ok(Outline {
        header,
        header_bytes: 0,
        checksum,
        ending: Ending::CutOff,
        stretches: vec![Stretch::default()],
    })
}

/// The line, if it follows from those before it.
fn check(outline: &Outline, json: &str, chain: &mut Chain) -> Result<Line, Flaw> {
    let (last, next, kind) = (outline.last_frame(), outline.next_frame(), kind_of(json));
    let frame = if matches!(kind, "keyframe" | "telemetry" | "end") { last } else { next };
    if kind == "kind" {
        return Err((next, "another replay starts here".to_owned()));
    }
    let line =
        Line::parse(json).ok_or_else(|| (frame, "the line is not a valid record".to_owned()))?;
    let (found, expected) = match line.record() {
        Some(Record::Keyframe(keyframe)) if keyframe.adopted_from.is_some() => {
            (keyframe.frame, keyframe.frame)
        }
        Some(record) => (record.frame(), frame),
        None if frame == last => (first_number(json).map_or(last, Frame::new), last),
        None => (frame, frame),
    };
    if found != expected {
        Err((next, format!("frame {found} comes after frame {last}")))
    } else if !chain.accepts(json) {
        Err((found, "the line was changed, or the one before it was removed".to_owned()))
    } else if !line.fits(&outline.header) {
        Err((frame, "there is not one input for each player".to_owned()))
    } else {
        Ok(line)
    }
}

fn first_number(json: &str) -> Option<u64> {
    json.split([':', ',']).find_map(|word| word.parse().ok())
}
