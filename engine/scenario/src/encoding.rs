//! Bytes to text, however an editor saved them.

use std::path::Path;

use crate::error::{Error, Problem};

/// Decodes UTF-8 or UTF-16, and makes every line end a `\n`.
pub(crate) fn decode(file: &Path, bytes: &[u8]) -> Result<String, Error> {
    // As in YAML 1.2, a zero byte beside the first character stands in for a missing mark.
    let (text, fault) = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] => (String::new(), Some("UTF-8 or UTF-16")),
        [0xff, 0xfe, ..] | [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => match bytes.utf8_chunks().next() {
            Some(chunk) => (chunk.valid().to_owned(), chunk.invalid().first().map(|_| "UTF-8")),
            None => (String::new(), None),
        },
    };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Text copied from a web page is often indented with no-break spaces, which YAML takes for text.
    let text = text.replace(['\u{a0}', '\u{202f}'], " ");
    if let Some(encoding) = fault {
        let message = format!("the file is not valid {encoding} from here on; save it as UTF-8");
        return Err(Problem::new(text.len()..text.len(), message).locate(file, &text));
    }
    // The parser would take a NUL for the end of the file, and ignore the rest.
    match text.find('\0') {
        Some(at) => Err(Problem::new(at..at + 1, "the file must be text, but this is a NUL byte")
            .locate(file, &text)),
        None => Ok(text),
    }
}

/// The same for a tool's output, which may be in any code page: its figures are ASCII in all of them.
pub(crate) fn decode_loosely(file: &Path, bytes: &[u8]) -> Result<String, Error> {
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..] => decode(file, bytes),
        _ if bytes.contains(&0) => {
            Err(Error::about(file, "has a NUL byte, so it is not text; save a spreadsheet as CSV"))
        }
        _ => decode(file, String::from_utf8_lossy(bytes).as_bytes()),
    }
}

/// The text up to the first fault, and the encoding's name if there is one.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, Option<&'static str>) {
    let (pairs, _) = bytes.as_chunks();
    let text: String =
        char::decode_utf16(pairs.iter().copied().map(unit)).map_while(Result::ok).collect();
    let is_whole = text.encode_utf16().count() * 2 == bytes.len();
    (text, (!is_whole).then_some("UTF-16"))
}
