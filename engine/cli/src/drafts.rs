//! Files that take their names only when they are whole.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use lagstorm_report::warning;
use tempfile::TempPath;

use crate::out_dir::cannot_write;
use crate::runtime::{INTERRUPTED_STATUS, Interrupts};
use crate::terminal::Terminal;

/// The temporary paths of every draft, for an interrupt to remove.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// Held while files that belong together take their names.
static FINISHING: Mutex<()> = Mutex::new(());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on Ctrl-C ends the process at once, and leaves no half-written file.
pub(crate) fn abandon_on_interrupt(terminal: Terminal) -> io::Result<()> {
    let abandon = move || {
        let (_finishing, unfinished) = (lock(&FINISHING), lock(&UNFINISHED));
        for path in unfinished.iter() {
            let _ = fs::remove_file(path);
        }
        terminal.warn(&format!("\n{}", warning("interrupted")));
        std::process::exit(INTERRUPTED_STATUS.into())
    };
    Interrupts::catch(abandon).map(drop)
}

/// A place in [`UNFINISHED`].
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        lock(&UNFINISHED).remove(&self.0);
    }
}

/// It is open only while it is appended to, as a run can have hundreds. Dropping it removes it.
pub(crate) struct Draft {
    temporary: TempPath,
    path: PathBuf,
    _listing: Listing,
}

impl Draft {
    pub(crate) fn new(path: PathBuf) -> io::Result<Self> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut unfinished = lock(&UNFINISHED);
        // Made by hand, as the crate's own files can be read by their owner alone.
        let make = |()| tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
        let file = fs::create_dir_all(folder).and_then(make);
        let temporary = file.map_err(|error| cannot_write(&path, &error))?.into_temp_path();
        unfinished.insert(temporary.to_path_buf());
        Ok(Self { _listing: Listing(temporary.to_path_buf()), temporary, path })
    }

    pub(crate) fn append(
        &mut self,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let file = File::options().append(true).open(&self.temporary);
        file.and_then(|mut file| fill(&mut file)).map_err(|error| cannot_write(&self.path, &error))
    }

    pub(crate) fn finish(self) -> io::Result<PathBuf> {
        let Self { temporary, path, _listing } = self;
        temporary.persist(&path).map_err(|failure| cannot_write(&path, &failure.error))?;
        Ok(path)
    }

    /// No interrupt comes between them.
    pub(crate) fn finish_together(drafts: Vec<Self>) -> io::Result<()> {
        let _finishing = lock(&FINISHING);
        drafts.into_iter().try_for_each(|draft| draft.finish().map(drop))
    }
}

/// A draft that is written a little at a time.
pub(crate) struct Spool {
    draft: Draft,
    unwritten: Vec<u8>,
}

impl Spool {
    /// It goes to its file in pieces of about this size.
    const BUFFER_BYTES: usize = 64 << 10;

    pub(crate) fn new(draft: Draft) -> Self {
        Self { draft, unwritten: Vec::new() }
    }

    pub(crate) fn finish(mut self) -> io::Result<PathBuf> {
        self.flush()?;
        self.draft.finish()
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unwritten.extend(bytes);
        if self.unwritten.len() >= Self::BUFFER_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.unwritten);
        self.draft.append(|file| file.write_all(&bytes))
    }
}
