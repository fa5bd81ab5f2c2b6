//! Splits a stream into its JSON values, and holds little more than one at a time.

use std::io::Read;

use serde_json::value::RawValue;

use crate::ReadError;

const READ_BYTES: usize = 64 << 10;

/// No state that can be saved makes a line as long.
const MAX_VALUE_BYTES: usize = 1 << 30;

pub(crate) enum Next<'a> {
    Value(&'a str),
    /// Nothing is left but spaces, or the zeros that a power cut can leave.
    End,
    /// The stream ends inside a value.
    CutShort,
    NotJson,
}

pub(crate) struct Values<R> {
    source: R,
    window: Vec<u8>,
    /// Where in the window the last value that was asked for starts, and where the next may.
    start: usize,
    end: usize,
    /// The bytes and the line ends that came before the window.
    passed: (u64, usize),
    is_exhausted: bool,
}

fn is_padding(byte: &u8) -> bool {
    matches!(byte, 0 | b'\n' | b'\r' | b' ')
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

/// A cut just after a number's sign or point is not reported as an early end, unless a digit follows.
fn is_cut_short(rest: &[u8]) -> bool {
    let ends_early =
        |json: &[u8]| serde_json::from_slice::<&RawValue>(json).is_err_and(|e| e.is_eof());
    ends_early(rest) || ends_early(&[rest, b"0"].concat())
}

impl<R: Read> Values<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, window: Vec::new(), start: 0, end: 0, passed: (0, 0), is_exhausted: false }
    }

    /// The stream from its start, as far as the end of its first value if it has one.
    pub(crate) fn opening(&mut self) -> Result<&[u8], ReadError> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        self.read_more()?;
        self.end = if self.window.starts_with(BOM) { BOM.len() } else { 0 };
        while !self.is_exhausted && is_cut_short(&self.window[self.end..]) {
            self.read_more()?;
        }
        Ok(&self.window[self.end..])
    }

    /// After anything but a value, it is not to be asked again.
    pub(crate) fn next(&mut self) -> Result<Next<'_>, ReadError> {
        loop {
            let rest = self.window[self.end..].trim_ascii_start();
            self.start = self.window.len() - rest.len();
            self.end = self.start;
            match serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>().next() {
                Some(Ok(value)) => self.end += value.get().len(),
                _ if !self.is_exhausted && is_cut_short(rest) => {
                    self.read_more()?;
                    continue;
                }
                _ => return self.ending(),
            }
            return Ok(str::from_utf8(&self.window[self.start..self.end])
                .map_or(Next::NotJson, Next::Value));
        }
    }

    fn ending(&mut self) -> Result<Next<'_>, ReadError> {
        let mut later = vec![0; READ_BYTES];
        // What a recorder has appended since the end was met is not part of this reading.
        while !self.is_exhausted
            && let length @ 1.. = self.source.read(&mut later)?
        {
            if !later[..length].iter().all(is_padding) {
                return Ok(Next::NotJson);
            }
        }
        let rest = &self.window[self.start..];
        Ok(match rest.iter().rposition(|byte| !is_padding(byte)) {
            None => Next::End,
            Some(last) if is_cut_short(&rest[..=last]) => Next::CutShort,
            Some(_) => Next::NotJson,
        })
    }

    /// The window at least doubles, so a long value is not parsed many times over.
    fn read_more(&mut self) -> Result<(), ReadError> {
        self.passed.0 += self.end as u64;
        self.passed.1 += line_ends(&self.window[..self.end]);
        self.window.drain(..self.end);
        (self.start, self.end) = (0, 0);
        if self.window.len() >= MAX_VALUE_BYTES {
            return Err(ReadError::Unreadable(format!("line {} is over 1 GiB", self.line())));
        }
        let wanted = self.window.len().max(READ_BYTES);
        self.window.reserve_exact(wanted);
        let length = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.window)?;
        self.is_exhausted = length < wanted;
        Ok(())
    }

    /// Where in the stream the last value starts, and ends.
    pub(crate) fn span(&self) -> [u64; 2] {
        [self.start, self.end].map(|at| self.passed.0 + at as u64)
    }

    /// The line of what was last asked for, counting from 1.
    pub(crate) fn line(&self) -> usize {
        1 + self.passed.1 + line_ends(&self.window[..self.start])
    }
}
