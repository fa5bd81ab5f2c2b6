//! The lines of a table as they come, with any line ends.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Room for the largest datagram in hex, with a colon after each byte.
const MAX_LINE_BYTES: usize = 1 << 18;

pub struct Line<'a> {
    /// From 1.
    pub number: u64,
    pub text: Cow<'a, str>,
    pub is_ended: bool,
}

pub enum LineError {
    Io(io::Error),
    /// The input ends in this line, within a quote.
    CutOff(u64),
    /// The line's number, and the cause.
    Refused(u64, &'static str),
}

pub struct Lines<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    count: u64,
    follows_return: bool,
    bytes: Vec<u8>,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let input = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(input));
        Self { input, count: 0, follows_return: false, bytes: Vec::new() }
    }

    /// A line break within a quoted cell becomes a space.
    pub fn read(&mut self) -> Result<Option<Line<'_>>, LineError> {
        self.bytes.clear();
        let (number, mut is_ended) = (self.count + 1, self.append(self.count + 1)?);
        let odd_quotes = |bytes: &[u8]| bytes.iter().filter(|&&it| it == b'"').count() % 2 == 1;
        let opens_a_cell = |at: usize| at == 0 || b",;\t| ".contains(&self.bytes[at - 1]);
        let mut is_open = odd_quotes(&self.bytes)
            && !b"{#".contains(&self.bytes[0])
            && self.bytes.iter().rposition(|&it| it == b'"').is_some_and(opens_a_cell);
        while is_open {
            if !is_ended && self.count == number {
                return Err(LineError::CutOff(number));
            } else if !is_ended {
                return Err(LineError::Refused(number, "a quote is not closed"));
            }
            self.bytes.push(b' ');
            let start = self.bytes.len();
            is_ended = self.append(number)?;
            is_open ^= odd_quotes(&self.bytes[start..]);
        }
        let line = Line { number, text: String::from_utf8_lossy(&self.bytes), is_ended };
        Ok((is_ended || !self.bytes.is_empty()).then_some(line))
    }

    /// Gives whether the line had an end. It never waits for more than that.
    fn append(&mut self, number: u64) -> Result<bool, LineError> {
        self.count += 1;
        loop {
            let ready = self.input.fill_buf().map_err(LineError::Io)?;
            let start = usize::from(self.follows_return && ready.starts_with(b"\n"));
            let end = (start..ready.len())
                .find(|&at| matches!((ready[at], number), (b'\n' | b'\r', _) | (0, 1)));
            self.bytes.extend(&ready[start..end.unwrap_or(ready.len())]);
            let (mark, used) = end.map_or((None, ready.len()), |at| (Some(ready[at]), at + 1));
            self.input.consume(used);
            self.follows_return = mark == Some(b'\r');
            if mark == Some(0) {
                return Err(LineError::Refused(
                    number,
                    "it is not text, or is UTF-16 with no byte-order mark",
                ));
            } else if self.bytes.len() > MAX_LINE_BYTES {
                return Err(LineError::Refused(number, "a line is over the limit of 256 KiB"));
            } else if mark.is_some() || used == 0 {
                return Ok(mark.is_some());
            }
        }
    }
}
