//! The files that tell of one command. They are written all together or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use lagstorm_report::{Digest, html, junit, markdown, runs_csv, telemetry_csv};
use serde::Serialize;

use crate::drafts::Draft;
use crate::out_dir::{
    JUNIT, OutDir, PAGE, REPORT, RUNS_SHEET, SUMMARY, SWEEP_SHEET, TELEMETRY, cannot_write,
};
use crate::terminal::write_json;

const ALL: [&str; 7] = [REPORT, PAGE, SUMMARY, JUNIT, RUNS_SHEET, TELEMETRY, SWEEP_SHEET];

/// Removes those of any command. One that cannot be removed keeps no other there.
pub(crate) fn remove_all(out_dir: &OutDir) -> io::Result<()> {
    ALL.map(|name| remove(out_dir, name)).into_iter().collect()
}

fn remove(out_dir: &OutDir, name: &str) -> io::Result<()> {
    let path = out_dir.root().join(name);
    match fs::remove_file(&path) {
        Err(error) if path.is_file() => Err(cannot_write(&path, &error)),
        _ => Ok(()),
    }
}

pub(crate) struct Views<'a> {
    out_dir: &'a OutDir<'a>,
    drafts: Vec<Draft>,
    has_junit: bool,
}

impl<'a> Views<'a> {
    pub(crate) fn new(out_dir: &'a OutDir) -> Self {
        Self { out_dir, drafts: Vec::new(), has_junit: false }
    }

    /// Writes the views that `add` adds, and gives the page's path. A failure is deferred.
    pub(crate) fn write(
        out_dir: &'a OutDir,
        add: impl FnOnce(Self) -> io::Result<Self>,
    ) -> Option<PathBuf> {
        out_dir.defer(add(Self::new(out_dir)).and_then(Self::finish))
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
        self.has_junit |= name == JUNIT;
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
            .with(JUNIT, |out| junit(digest, out))?
            .with(RUNS_SHEET, |out| runs_csv(digest, out))?
            .with(TELEMETRY, |out| telemetry_csv(digest.stories(), out))
    }

    /// Gives the page's path.
    pub(crate) fn finish(self) -> io::Result<PathBuf> {
        Draft::finish_together(self.drafts).inspect_err(|_| _ = remove_all(self.out_dir))?;
        if !self.has_junit {
            // It says that the command has no result.
            remove(self.out_dir, JUNIT)?;
        }
        Ok(self.out_dir.root().join(PAGE))
    }
}
