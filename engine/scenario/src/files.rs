//! The files that one scenario is read from: its own, those that it extends, and those that it names.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::attachment::AttachmentKind;
use crate::error::Problem;
use crate::tree::{self, Node};
use crate::{Attachment, Error, Location, MAX_FILE_BYTES, Readable, encoding, trace};

struct Text {
    path: PathBuf,
    /// The path as warnings show it.
    name: Arc<str>,
    text: String,
    line_starts: Vec<usize>,
    /// Spans count on from one text to the next, so that a span also says whose it is.
    start: usize,
}

#[derive(Default)]
pub(crate) struct Files {
    texts: Vec<Text>,
    /// These are found by name before any disk is asked.
    given: Vec<Attachment>,
    readable: Readable,
    attached: RefCell<BTreeMap<PathBuf, Attachment>>,
    pub(crate) traces: trace::Cache,
}

/// Stops just past `max_bytes`.
pub(crate) fn read_at_most(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Files {
    pub(crate) fn with(given: &[Attachment], readable: Readable) -> Self {
        Self { given: given.to_vec(), readable, ..Self::default() }
    }

    /// Reads a file that a scenario names. A pipe or a device could keep it waiting for ever.
    pub(crate) fn read_named(&self, path: &Path, max_mebibytes: u64) -> Result<Vec<u8>, String> {
        let unreadable = |error: io::Error| format!("{} cannot be read: {error}", path.display());
        let real = self.readable.resolve(path)?;
        let metadata = real.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(format!("{} is not a file", path.display()));
        } else if metadata.len() > max_mebibytes << 20 {
            return Err(format!(
                "{} is larger than the limit of {max_mebibytes} MiB",
                path.display()
            ));
        }
        read_at_most(&real, max_mebibytes << 20).map_err(unreadable)
    }

    /// Takes one more YAML file, and gives its tree.
    pub(crate) fn add(&mut self, path: &Path, source: &[u8]) -> Result<Node, Error> {
        if source.len() > MAX_FILE_BYTES {
            return Err(Error::about(path, "is larger than the limit of 1 MiB"));
        }
        let text = encoding::decode_yaml(path, source)?;
        let start = self.texts.last().map_or(0, |last| last.start + last.text.len() + 1);
        let root = tree::parse(&text).map_err(|problem| problem.locate(path, &text))?;
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let (name, line_starts) = (path.to_string_lossy().into(), line_starts.collect());
        self.texts.push(Text { path: path.to_owned(), name, text, line_starts, start });
        Ok(root.moved_by(start))
    }

    fn text_at(&self, span: &Range<usize>) -> &Text {
        &self.texts[self.texts.partition_point(|text| text.start <= span.start) - 1]
    }

    pub(crate) fn locate(&self, mut problem: Problem) -> Error {
        let Text { path, text, start, .. } = self.text_at(&problem.span);
        problem.span = problem.span.start - start..problem.span.end.saturating_sub(*start);
        problem.locate(path, text)
    }

    pub(crate) fn location(&self, span: &Range<usize>) -> Location {
        let Text { name, line_starts, start, .. } = self.text_at(span);
        let line = line_starts.partition_point(|line_start| start + line_start <= span.start);
        Location { file: name.clone(), line, offset: span.start }
    }

    /// A path as typed at `span`, which is relative to the file that it is in.
    pub(crate) fn resolve(&self, span: &Range<usize>, typed: &str) -> PathBuf {
        let folder = self.text_at(span).path.parent().unwrap_or("".as_ref());
        let path = folder.join(typed.trim());
        // A scenario that was written on Windows runs elsewhere too.
        if path.exists() { path } else { folder.join(typed.trim().replace('\\', "/")) }
    }

    /// The bases, and the files that have been attached so far.
    pub(crate) fn named(&self) -> Vec<PathBuf> {
        let bases = self.texts.iter().skip(1).map(|text| text.path.clone());
        bases.chain(self.attached.borrow().keys().cloned()).collect()
    }

    pub(crate) fn has_attachments(&self) -> bool {
        !(self.given.is_empty() && self.attached.borrow().is_empty())
    }

    pub(crate) fn attach(
        &self,
        span: &Range<usize>,
        typed: &str,
        kind: AttachmentKind,
    ) -> Result<Attachment, String> {
        if let Some(given) = self.given.iter().find(|given| given.name() == typed) {
            return Ok(given.clone());
        }
        let path = self.resolve(span, typed);
        if let Some(known) = self.attached.borrow().get(&path) {
            return Ok(known.clone());
        }
        let attachment =
            Attachment::new(kind, path.clone(), self.read_named(&path, kind.max_mebibytes)?);
        self.attached.borrow_mut().insert(path, attachment.clone());
        Ok(attachment)
    }
}
