//! One reporting command's hold on `--out`. However the command ends, the folder then has no view
//! from an earlier one, and no other has written there meanwhile.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use anstream::adapter::strip_str;
use lagstorm_report::{junit_error, warning};

use crate::commands::Refusal;
use crate::out_dir::{JUNIT, OutDir, PAGE, cannot_write};
use crate::terminal::Terminal;
use crate::views::{self, Views};

pub(crate) struct Claim<'a> {
    command: &'a str,
    pub(crate) out_dir: OutDir<'a>,
    /// The system releases it when the process ends, in whatever way.
    _lock: File,
}

impl<'a> Claim<'a> {
    /// Waits for any other command that holds `out`. Until this one writes its own views, the only
    /// view says that it was interrupted, so that even a killed process leaves the truth.
    pub(crate) fn take(command: &'a str, out: &'a Path, terminal: Terminal) -> io::Result<Self> {
        let (out_dir, lock) = (OutDir::open(out)?, lock_file(out)?);
        // On a file system with no locks, each file is still written whole.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            terminal.warn(&warning(&format!(
                "waiting for another command to finish with {}; give each its own --out",
                out.display()
            )));
            lock.lock().map_err(|error| cannot_write(out, &error))?;
        }
        let claim = Self { command, out_dir, _lock: lock };
        claim.report_error("interrupted", "the command was interrupted before it had a result")?;
        Ok(claim)
    }

    /// Reports a usage error, unless another command holds `out` and is going to report there.
    pub(crate) fn refuse_usage(command: &'a str, out: &'a Path, message: &str) -> io::Result<()> {
        let (out_dir, lock) = (OutDir::open(out)?, lock_file(out)?);
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(()),
            _ => Self { command, out_dir, _lock: lock }.report_error("refused", message),
        }
    }

    pub(crate) fn refuse(&self, refusal: &Refusal) {
        // The views of a failure say more than that some other file is missing.
        if !(matches!(refusal, Refusal::Unwritten(_)) && self.out_dir.root().join(PAGE).is_file()) {
            // The exit status and standard error say it too.
            let _ = self.report_error("refused", &refusal.to_text());
        }
    }

    /// The old views go first, so that a full disk cannot keep them there.
    fn report_error(&self, kind: &str, message: &str) -> io::Result<()> {
        views::remove_all(&self.out_dir)?;
        let message = strip_str(message).to_string();
        let junit = |out: &mut dyn io::Write| junit_error(self.command, kind, &message, out);
        Views::new(&self.out_dir).with(JUNIT, junit)?.finish().map(drop)
    }
}

/// The folder itself, where a folder can be locked.
fn lock_file(out: &Path) -> io::Result<File> {
    let file = match cfg!(unix) {
        true => File::open(out.join(".")),
        false => fs::OpenOptions::new().create(true).append(true).open(out.join(".lock")),
    };
    file.map_err(|error| cannot_write(out, &error))
}
