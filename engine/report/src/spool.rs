//! A campaign's runs, of which there can be too many to hold in memory.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard};

use lagstorm_chaos::RunReport;
use lagstorm_chaos::playback::SavedReport;
use serde::ser::{Error, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};
use tempfile::SpooledTempFile;

use crate::digest::Standing;

/// Beyond this they go to a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 8 << 20;

/// Reports of runs, in the order that they came.
pub struct Spool(Mutex<SpooledTempFile>);

/// Stands for a run that is in a [`Spool`].
#[derive(Clone, Copy)]
pub struct Stub {
    pub(crate) seed: u64,
    pub(crate) standing: Standing,
    offset: u64,
    bytes: usize,
}

impl Default for Spool {
    fn default() -> Self {
        Self(Mutex::new(SpooledTempFile::new(MAX_BYTES_IN_MEMORY)))
    }
}

fn of_the_spool(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!("cannot keep the runs in a file in {}: {error}", folder.display()))
}

impl Spool {
    fn file(&self) -> MutexGuard<'_, SpooledTempFile> {
        self.0.lock().expect("nothing panics while it holds the file")
    }

    /// Takes a copy of `run`.
    ///
    /// # Errors
    /// If the temporary file cannot be written.
    pub fn add(&self, run: &RunReport) -> io::Result<Stub> {
        let (json, mut file) = (serde_json::to_vec(run)?, self.file());
        let offset = file.seek(SeekFrom::End(0)).map_err(of_the_spool)?;
        file.write_all(&json).map_err(of_the_spool)?;
        Ok(Stub { seed: run.seed, standing: Standing::of(run), offset, bytes: json.len() })
    }

    pub(crate) fn read(&self, stub: &Stub) -> io::Result<RunReport> {
        let (mut json, mut file) = (vec![0; stub.bytes], self.file());
        let read = file.seek(SeekFrom::Start(stub.offset)).and_then(|_| file.read_exact(&mut json));
        read.map_err(of_the_spool)?;
        Ok(serde_json::from_slice(&json)?)
    }
}

/// A campaign's runs, in order. It serialises as a `Report` does.
pub struct Runs {
    /// Where they are.
    pub spool: Spool,
    /// One for each.
    pub stubs: Vec<Stub>,
}

impl Runs {
    /// Takes a copy of each.
    ///
    /// # Errors
    /// As for [`Spool::add`].
    pub fn of(runs: &[RunReport]) -> io::Result<Self> {
        let spool = Spool::default();
        let stubs = runs.iter().map(|run| spool.add(run)).collect::<Result<_, _>>()?;
        Ok(Self { spool, stubs })
    }

    /// Whether none failed, known failures apart.
    pub fn passed(&self) -> bool {
        self.stubs.iter().all(|it| it.standing != Standing::Failed)
    }

    /// Reads each back.
    pub fn read(&self) -> impl Iterator<Item = io::Result<RunReport>> {
        self.stubs.iter().map(|stub| self.spool.read(stub))
    }
}

struct List<'a>(&'a Runs);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(self.0.stubs.len()))?;
        self.0.read().try_for_each(|run| list.serialize_element(&run.map_err(Error::custom)?))?;
        list.end()
    }
}

impl Serialize for Runs {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut report = out.serialize_struct("Report", 3)?;
        report.serialize_field("format", &SavedReport::FORMAT)?;
        report.serialize_field("passed", &self.passed())?;
        report.serialize_field("runs", &List(self))?;
        report.end()
    }
}
