//! A campaign's runs, of which there can be too many to hold in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard};

use lagstorm_chaos::RunReport;
use lagstorm_chaos::playback::SavedReport;
use serde::ser::{Error, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use crate::digest::Standing;

/// Beyond this they go to a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 8 << 20;

/// Reports of runs, in the order that they came.
#[derive(Default)]
pub struct Spool(Mutex<Store>);

#[derive(Default)]
struct Store {
    memory: Vec<u8>,
    file: Option<File>,
    /// The rest then stay in memory, since a campaign's findings matter more than its size.
    has_file_failed: bool,
}

/// Stands for a run that is in a [`Spool`].
#[derive(Clone, Copy)]
pub struct Stub {
    pub(crate) seed: u64,
    pub(crate) standing: Standing,
    is_in_file: bool,
    offset: u64,
    bytes: usize,
}

impl Store {
    fn append_to_file(&mut self, json: &[u8]) -> io::Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(json).map(|()| offset)
    }

    /// Gives whether it went to the file, and its offset there or in memory.
    fn append(&mut self, json: &[u8]) -> (bool, u64) {
        if self.memory.len() >= MAX_BYTES_IN_MEMORY && !self.has_file_failed {
            match self.append_to_file(json) {
                Ok(offset) => return (true, offset),
                Err(_) => self.has_file_failed = true,
            }
        }
        self.memory.extend_from_slice(json);
        (false, (self.memory.len() - json.len()) as u64)
    }
}

impl Spool {
    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().expect("nothing panics while it holds the runs")
    }

    /// Takes a copy of `run`.
    pub fn add(&self, run: &RunReport) -> Stub {
        let json = serde_json::to_vec(run).expect("every key in a report is a string");
        let (is_in_file, offset) = self.store().append(&json);
        Stub { seed: run.seed, standing: Standing::of(run), is_in_file, offset, bytes: json.len() }
    }

    pub(crate) fn read(&self, stub: &Stub) -> io::Result<RunReport> {
        let (mut json, mut store) = (vec![0; stub.bytes], self.store());
        match store.file.as_mut().filter(|_| stub.is_in_file) {
            Some(file) => {
                file.seek(SeekFrom::Start(stub.offset)).and_then(|_| file.read_exact(&mut json))?
            }
            None => json.copy_from_slice(&store.memory[stub.offset as usize..][..stub.bytes]),
        }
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
    pub fn of(runs: &[RunReport]) -> Self {
        let spool = Spool::default();
        let stubs = runs.iter().map(|run| spool.add(run)).collect();
        Self { spool, stubs }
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
