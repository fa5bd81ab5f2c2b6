//! A window on the input that holds one whole record, and never waits for more than that.

use std::io::{self, ErrorKind, Read};

const LEAST_BYTES: usize = 64 << 10;

pub(super) struct Buffer<'a> {
    input: &'a mut dyn Read,
    is_gzip: bool,
    /// What is wrong with the gzip stream. It then counts as ended.
    flaw: Option<&'static str>,
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    position: u64,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self { input, is_gzip: false, flaw: None, bytes: Vec::new(), start: 0, end: 0, position: 0 }
    }

    pub(super) fn unpacking(gzip: &'a mut dyn Read) -> Self {
        Self { is_gzip: true, ..Self::new(gzip) }
    }

    /// The unread bytes: at least `count` of them, unless the input ends first.
    #[inline]
    pub(super) fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.end - self.start < count {
            self.fill(count)?;
        }
        Ok(&self.bytes[self.start..self.end])
    }

    #[cold]
    fn fill(&mut self, count: usize) -> io::Result<()> {
        self.bytes.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        self.bytes.resize(self.bytes.len().max(count).max(LEAST_BYTES), 0);
        while self.end < count && self.flaw.is_none() {
            match self.input.read(&mut self.bytes[self.end..]) {
                Ok(0) => break,
                Ok(read) => self.end += read,
                Err(error) => match (error.kind(), self.is_gzip) {
                    (ErrorKind::Interrupted, _) => {}
                    (ErrorKind::UnexpectedEof, true) => {
                        self.flaw = Some("its gzip stream is cut off")
                    }
                    (ErrorKind::InvalidInput | ErrorKind::InvalidData, true) => {
                        self.flaw = Some("its gzip stream is damaged");
                    }
                    _ => return Err(error),
                },
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn consume(&mut self, count: usize) {
        self.start += count;
        self.position += count as u64;
    }

    /// How many bytes have been consumed.
    pub(super) fn position(&self) -> u64 {
        self.position
    }

    pub(super) fn flaw(&self) -> Option<&'static str> {
        self.flaw
    }
}

impl Read for Buffer<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.peek(1)?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
