//! The lines of a text in UTF-8, UTF-16 or any code page, with any line ends.

use super::{Buffer, Error};

/// Room for the largest datagram in hex, with a colon after each byte.
const MAX_LINE_UNITS: usize = 1 << 18;

pub(super) struct Line<'a> {
    pub(super) number: u64,
    pub(super) text: &'a str,
    pub(super) is_ended: bool,
}

pub(super) struct Lines<'a, 'b> {
    buffer: &'a mut Buffer<'b>,
    /// How to read a unit of UTF-16, if that is the encoding.
    wide: Option<fn([u8; 2]) -> u16>,
    number: u64,
    follows_return: bool,
    units: Vec<u16>,
    text: String,
}

impl<'a, 'b> Lines<'a, 'b> {
    pub(super) fn new(buffer: &'a mut Buffer<'b>) -> Result<Self, Error> {
        let wide: Option<fn([u8; 2]) -> u16> = match buffer.peek(2)? {
            [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        Ok(Self {
            buffer,
            wide,
            number: 0,
            follows_return: false,
            units: Vec::new(),
            text: String::new(),
        })
    }

    fn unit(&mut self) -> Result<Option<u16>, Error> {
        let width = if self.wide.is_some() { 2 } else { 1 };
        let unit = match (self.wide, self.buffer.peek(width)?) {
            (Some(read), &[a, b, ..]) => read([a, b]),
            (None, &[byte, ..]) => byte.into(),
            _ => return Ok(None),
        };
        self.buffer.consume(width);
        Ok(Some(unit))
    }

    pub(super) fn next(&mut self) -> Result<Option<Line<'_>>, Error> {
        self.units.clear();
        self.number += 1;
        let is_ended = loop {
            let Some(unit) = self.unit()? else { break false };
            let follows_return = std::mem::replace(&mut self.follows_return, unit == 0x0d);
            match unit {
                0x0a if follows_return => {}
                0x0a | 0x0d => break true,
                0 if self.number == 1 => {
                    return Err(
                        self.refusal("it is not text, and does not start as pcap or pcapng does")
                    );
                }
                _ if self.units.len() == MAX_LINE_UNITS => {
                    return Err(self.refusal("a line is over the limit of 262,144 characters"));
                }
                _ => self.units.push(unit),
            }
        };
        self.text = match self.wide {
            Some(_) => String::from_utf16_lossy(&self.units),
            None => {
                String::from_utf8_lossy(&Vec::from_iter(self.units.iter().map(|&unit| unit as u8)))
                    .into()
            }
        };
        let line = Line { number: self.number, text: &self.text, is_ended };
        Ok((is_ended || !self.units.is_empty()).then_some(line))
    }

    fn refusal(&self, message: &str) -> Error {
        match self.number {
            1 => Error::NotACapture(message.to_owned()),
            line => Error::Log { line, message: message.to_owned() },
        }
    }
}
