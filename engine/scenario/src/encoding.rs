//! Bytes to text: UTF-8, or UTF-16 after a byte-order mark.

use std::path::Path;

use crate::error::{Error, Problem};

/// Every line end becomes a `\n`, and every invalid byte a U+FFFD. Also gives whether there was one.
pub(crate) fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_invalid) = encoding_rs::UTF_8.decode(bytes);
    // Text copied from a web page is often indented with no-break spaces, which YAML takes for text.
    (
        text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{a0}', '\u{202f}'], " "),
        is_invalid,
    )
}

pub(crate) fn decode_yaml(file: &Path, bytes: &[u8]) -> Result<String, Error> {
    let (text, is_invalid) = decode(bytes);
    let (at, message) = match (text.find('\0'), text.find('\u{fffd}').filter(|_| is_invalid)) {
        // The parser would take a NUL for the end of the file, and ignore the rest.
        (Some(at), _) => (at, "the file must be text, but this is a NUL byte; save it as UTF-8"),
        (_, Some(at)) => (at, "the file is not valid UTF-8 from here on; save it as UTF-8"),
        _ => return Ok(text),
    };
    Err(Problem::new(at..at + 1, message).locate(file, &text))
}
