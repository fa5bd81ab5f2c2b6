//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

/// With `--json`, standard output is kept for the JSON document.
#[derive(Clone, Copy)]
pub(crate) struct Terminal {
    pub(crate) is_json: bool,
}

/// A reader that has gone away, as `head` does, is no error.
fn unless_reader_left(result: io::Result<()>) -> io::Result<()> {
    match result {
        // A document that is read from a file as it is printed has failed, and says why.
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(error),
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(error.kind(), format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

impl Terminal {
    /// Prints text for people.
    pub(crate) fn say(self, text: &str) -> io::Result<()> {
        if self.is_json {
            self.warn(text);
            return Ok(());
        }
        unless_reader_left(anstream::stdout().write_all(text.as_bytes()))
    }

    pub(crate) fn warn(self, text: &str) {
        // If standard error is gone, there is nowhere left to say so.
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    /// Prints the JSON document, if one was asked for.
    pub(crate) fn document(self, document: &impl Serialize) -> io::Result<()> {
        if self.is_json {
            unless_reader_left(write_json(io::stdout().lock(), document))
        } else {
            Ok(())
        }
    }
}

pub(crate) fn write_json(out: impl Write, document: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer_pretty(&mut out, document)?;
    out.write_all(b"\n")?;
    out.flush()
}
