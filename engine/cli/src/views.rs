//! The files that tell of one command. Either all are replaced, or none is.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use lagstorm_report::{Digest, html, junit, markdown, runs_csv, telemetry_csv};
use serde::Serialize;

use crate::drafts::Draft;
use crate::out_dir::{OutDir, PAGE, REPORT, SUMMARY, TELEMETRY};
use crate::terminal::write_json;

pub(crate) struct Views<'a> {
    out_dir: &'a OutDir<'a>,
    drafts: Vec<Draft>,
}

impl<'a> Views<'a> {
    pub(crate) fn new(out_dir: &'a OutDir) -> Self {
        Self { out_dir, drafts: Vec::new() }
    }

    pub(crate) fn with(
        mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut draft = self.out_dir.draft(name)?;
        draft.append(|file| {
            let mut out = BufWriter::new(file);
            fill(&mut out).and_then(|()| out.flush())
        })?;
        self.drafts.push(draft);
        Ok(self)
    }

    pub(crate) fn with_text(self, name: &str, text: &str) -> io::Result<Self> {
        self.with(name, |out| out.write_all(text.as_bytes()))
    }

    pub(crate) fn with_report(self, report: &impl Serialize) -> io::Result<Self> {
        self.with(REPORT, |out| write_json(out, report))
    }

    pub(crate) fn with_digest(self, digest: &Digest) -> io::Result<Self> {
        self.with_text(PAGE, &html(digest))?
            .with_text(SUMMARY, &markdown(digest))?
            .with("junit.xml", |out| junit(digest, out))?
            .with("runs.csv", |out| runs_csv(digest, out))?
            .with(TELEMETRY, |out| telemetry_csv(digest.stories(), out))
    }

    /// Gives the page's path.
    pub(crate) fn finish(self) -> io::Result<PathBuf> {
        Draft::finish_together(self.drafts)?;
        Ok(self.out_dir.root().join(PAGE))
    }
}
