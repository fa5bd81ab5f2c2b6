//! The folder that one process of one match writes to.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lagstorm_rollback::Dump;

use crate::out_dir::{DUMP_PREFIX, OutDir, cannot_write};

const REPLAY_FILE: &str = "replay.jsonl";

pub(crate) struct MatchFiles<'a> {
    root: &'a Path,
    out: OutDir<'a>,
    /// Relative to `root`, as are the names that it gives.
    folder: String,
    replay: File,
}

impl<'a> MatchFiles<'a> {
    /// Makes a folder that no earlier process has had.
    pub(crate) fn create(root: &'a Path, stem: &str) -> io::Result<Self> {
        let out = OutDir::open(root)?;
        let parent = root.join("matches");
        std::fs::create_dir_all(&parent).map_err(|error| cannot_write(&parent, &error))?;
        for attempt in 1.. {
            let folder = format!("matches/{stem}-{attempt}");
            let path = root.join(&folder);
            let made =
                std::fs::create_dir(&path).and_then(|()| File::create_new(path.join(REPLAY_FILE)));
            match made {
                Ok(replay) => return Ok(Self { root, out, folder, replay }),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(cannot_write(&path, &error)),
            }
        }
        unreachable!("the attempts never end")
    }

    pub(crate) fn replay_name(&self) -> String {
        format!("{}/{REPLAY_FILE}", self.folder)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Unbuffered, so that a killed process loses nothing that the session gave it.
    pub(crate) fn append_replay(&mut self, bytes: &[u8]) -> io::Result<()> {
        let written = self.replay.write_all(bytes);
        written.map_err(|error| cannot_write(&self.path(&self.replay_name()), &error))
    }

    pub(crate) fn write_dump(&self, peer: &str, dump: &Dump) -> io::Result<String> {
        let name = format!("{}/{DUMP_PREFIX}{}-{peer}.json", self.folder, dump.frame);
        self.out.write_json(&name, dump).map(|_| name)
    }
}
