//! The file of `--key-log`, with which a capture of a real match can be read.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::out_dir::cannot_write;

const LINE_START: &[u8] = b"LAGSTORM_";

pub(crate) struct KeyLogFile {
    path: PathBuf,
    file: File,
}

impl KeyLogFile {
    /// Opens it to append, so that several processes can share it, and only for its owner to read.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = open_private(path).map_err(|error| cannot_write(path, &error))?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// One write, so that no other process's line comes inside it.
    pub(crate) fn append(&mut self, line: &str) -> io::Result<()> {
        self.file.write_all(line.as_bytes()).map_err(|error| cannot_write(&self.path, &error))
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.append(true).create(true).open(path)?;
    if file.metadata()?.is_file() {
        let mut start = Vec::new();
        File::open(path)?.take(LINE_START.len() as u64).read_to_end(&mut start)?;
        if !LINE_START.starts_with(&start) {
            return Err(io::Error::other("it exists, and is not a key log"));
        }
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(file)
}
