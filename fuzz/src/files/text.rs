//! Changes to a JSON file that mostly leave it JSON.

use std::collections::BTreeMap;
use std::ops::Range;

use arbitrary::Arbitrary;

use crate::edit::{Edit, Few, Number};
use crate::pick;

const ODD_VALUES: [&str; 14] = [
    "null",
    "true",
    "false",
    "\"\"",
    "[]",
    "{}",
    "[[1],{\"a\":null}]",
    "-1",
    "0.5",
    "1e308",
    "-1e308",
    "\"\\u001b[2J\\n\\u202e界\"",
    "\"a/~0/1\"",
    "340282366920938463463374607431768211455",
];

/// The `nth` value under the file's `key`th key, so that a rare field is as easy to hit as any.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub(super) struct Field {
    key: u8,
    nth: u8,
}

#[derive(Arbitrary, Debug)]
pub(super) enum TextEdit {
    /// Replaces the first digits in a value, even inside a string.
    Number(Field, Number),
    Odd(Field, u8),
    Copy {
        from: Field,
        to: Field,
    },
    /// Sets one character of a string, as to another digit of hex or base64.
    Character(Field, u8, u8),
    RemoveLines(Field, u8),
    RepeatLines(Field, u8),
    /// Adds the same to every number from here on that is near this one, as frames are.
    Shift(Field, Number),
    Bytes(Few<Edit, 1>),
}

impl TextEdit {
    pub(super) fn apply(&self, text: &mut Vec<u8>) -> Option<()> {
        let fields = fields(text);
        let find = |field: Field| pick(pick(&fields, field.key)?, field.nth).cloned();
        let (place, new) = match *self {
            Self::Number(field, number) => {
                let (place, old) = first_number(text, find(field)?)?;
                (place, number.instead_of(old).to_string().into_bytes())
            }
            Self::Odd(field, value) => {
                (find(field)?, pick(&ODD_VALUES, value)?.as_bytes().to_vec())
            }
            Self::Copy { from, to } => (find(to)?, text[find(from)?].to_vec()),
            Self::Character(field, at, character) => {
                let value = find(field)?;
                let at =
                    value.start + 1 + usize::from(at).checked_rem(value.len().checked_sub(2)?)?;
                (at..at + 1, vec![character % 128])
            }
            Self::RemoveLines(field, count) => (lines(text, find(field)?.start, count), Vec::new()),
            Self::RepeatLines(field, count) => {
                let place = lines(text, find(field)?.start, count);
                (place.start..place.start, text[place].to_vec())
            }
            Self::Shift(field, number) => {
                let (first, old) = first_number(text, find(field)?)?;
                let step = number.instead_of(old).wrapping_sub(old);
                (first.start..text.len(), shifted(&text[first.start..], old, step))
            }
            Self::Bytes(ref edits) => {
                edits.apply(text);
                return None;
            }
        };
        text.splice(place, new);
        Some(())
    }
}

/// The places of the strings, numbers and words, grouped by the key before them.
fn fields(text: &[u8]) -> Vec<Vec<Range<usize>>> {
    let (mut groups, mut key, mut start) = (BTreeMap::<&[u8], Vec<_>>::new(), &text[..0], 0);
    let is_bare = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-+.".contains(byte);
    while let Some((first, rest)) = text.get(start..).and_then(<[u8]>::split_first) {
        let length = match first {
            b'"' => rest.iter().position(|&byte| byte == b'"').map_or(0, |end| end + 2),
            _ => text[start..].iter().take_while(is_bare).count(),
        };
        if length > 0 && text.get(start + length) == Some(&b':') {
            key = &text[start..start + length];
        } else if length > 0 {
            groups.entry(key).or_default().push(start..start + length);
        }
        start += length.max(1);
    }
    groups.into_values().collect()
}

fn first_number(text: &[u8], within: Range<usize>) -> Option<(Range<usize>, u64)> {
    let start = within.clone().find(|&at| text[at].is_ascii_digit())?;
    let end = (start..within.end).find(|&at| !text[at].is_ascii_digit()).unwrap_or(within.end);
    Some((start..end, str::from_utf8(&text[start..end]).ok()?.parse().ok()?))
}

fn shifted(text: &[u8], near: u64, step: u64) -> Vec<u8> {
    let mut out = Vec::new();
    for run in text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let stands_alone = matches!(out.last(), None | Some(b' ' | b':'));
        let number = str::from_utf8(run).ok().and_then(|digits| digits.parse::<u64>().ok());
        match number.filter(|number| stands_alone && number.wrapping_sub(near) < 200) {
            Some(number) => out.extend(number.wrapping_add(step).to_string().bytes()),
            None => out.extend_from_slice(run),
        }
    }
    out
}

fn lines(text: &[u8], at: usize, count: u8) -> Range<usize> {
    let start = text[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let lines = text[start..].split_inclusive(|&byte| byte == b'\n').take(1 << (count % 8));
    start..start + lines.map(<[u8]>::len).sum::<usize>()
}

/// Gives each line of a replay the checksum that its recorder would have.
pub(super) fn mend_chain(replay: &[u8]) -> Vec<u8> {
    const FIELD: &str = r#","chain":""#;
    let (mut chain, mut mended) = (crc32fast::Hasher::new(), String::new());
    for line in String::from_utf8_lossy(replay).lines() {
        let body = line.rsplit_once(FIELD).map_or(line, |(body, _)| body);
        chain.update(body.as_bytes());
        mended += &format!("{body}{FIELD}{:08x}\"}}\n", chain.clone().finalize());
    }
    mended.into_bytes()
}
