//! The last field of every line: a CRC-32 of that line and all before it.
//!
//! It shows an edit that leaves the states as they were. It is no defence against a forger.

use std::borrow::Cow;
use std::io::Write;

use serde::Serialize;

const FIELD: &str = r#","chain":""#;

#[derive(Default)]
pub(crate) struct Chain(crc32fast::Hasher);

impl Chain {
    /// Appends `record`, which is a JSON object, as one line.
    pub(crate) fn write(&mut self, record: &impl Serialize, out: &mut Vec<u8>) {
        let start = out.len();
        serde_json::to_writer(&mut *out, record).expect("every key in a record is a string");
        out.pop();
        let sum = self.extend(&out[start..]);
        writeln!(out, "{FIELD}{sum:08x}\"}}").expect("a vector takes any write");
    }

    /// Whether `record`, in its [`compact`] form, follows from the ones before it.
    pub(crate) fn accepts(&mut self, record: &str) -> bool {
        let parts =
            record.strip_suffix("\"}").and_then(|it| it.split_at_checked(it.len().checked_sub(8)?));
        let Some((body, sum)) = parts.and_then(|(it, sum)| Some((it.strip_suffix(FIELD)?, sum)))
        else {
            return false;
        };
        let mut expected = [0; 8];
        hex::encode_to_slice(self.extend(body.as_bytes()).to_be_bytes(), &mut expected).is_ok()
            && sum.as_bytes() == expected
    }

    fn extend(&mut self, bytes: &[u8]) -> u32 {
        self.0.update(bytes);
        self.0.clone().finalize()
    }
}

/// Valid JSON without the spaces between its tokens, so that laying it out anew is not an edit.
pub(crate) fn compact(json: &str) -> Cow<'_, str> {
    if json.bytes().fold(true, |is_compact, byte| is_compact & (byte > b' ')) {
        return json.into();
    }
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut json = json.to_owned();
    json.retain(|c| {
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_in_string || !c.is_ascii_whitespace()
    });
    json.into()
}
