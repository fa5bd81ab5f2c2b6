//! Refusals, each with its cause and place.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Why a scenario was refused. It displays as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The file.
    pub file: PathBuf,
    /// Where in it, unless the file as a whole is at fault.
    pub place: Option<Place>,
    /// The cause. It may quote the file, control characters included.
    pub message: String,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line, counting from 1.
    pub line: usize,
    /// The column in characters, counting from 1.
    pub column: usize,
    /// The line's text.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub span: Range<usize>,
    /// Whether `text` was left empty, because the file may not be one that is meant to be shown.
    pub is_withheld: bool,
}

impl Error {
    /// An error at a line and column of a file that it does not quote.
    pub(crate) fn unquoted(file: &Path, [line, column]: [usize; 2], message: String) -> Self {
        let place = Place { line, column, text: String::new(), span: 0..0, is_withheld: true };
        Self { file: file.to_owned(), place: Some(place), message }
    }

    /// An error about a file or folder as a whole.
    #[doc(hidden)]
    pub fn about(file: &Path, message: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), place: None, message: message.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.file.display())?;
        if let Some(Place { line, column, .. }) = &self.place {
            write!(f, "{line}:{column}:")?;
        }
        write!(f, " {}", self.message)
    }
}

/// A refusal that knows only its bytes in the decoded text.
#[derive(Debug)]
pub struct Problem {
    pub(crate) span: Range<usize>,
    pub(crate) message: String,
    /// It is in a file that the scenario names, such as a trace, and has its place there.
    elsewhere: Option<Box<Error>>,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self { span: 0..0, message: String::new(), elsewhere: Some(error.into()) }
    }
}

impl Problem {
    pub(crate) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), elsewhere: None }
    }

    /// `text` has only `\n` line ends.
    pub(crate) fn locate(self, file: &Path, text: &str) -> Error {
        if let Some(error) = self.elsewhere {
            return *error;
        }
        let start = text.floor_char_boundary(self.span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let end = text.ceil_char_boundary(self.span.end.clamp(start, line_end));
        let place = Place {
            line: text[..start].matches('\n').count() + 1,
            column: text[line_start..start].chars().count() + 1,
            text: text[line_start..line_end].to_owned(),
            span: start - line_start..end - line_start,
            is_withheld: false,
        };
        Error { file: file.to_owned(), place: Some(place), message: self.message }
    }
}

/// Text from the file, in backticks and cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}
