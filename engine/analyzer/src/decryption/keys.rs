//! The lines of key logs, indexed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use lagstorm_core::connection::{KeyLogLine, LoggedKey};

use crate::Error;

/// Of keys, and of processes: two for each flow that can be followed.
const MAX_ENTRIES: usize = 400_000;
/// Lagstorm's longest has 2 KiB. The rest of a longer line is skipped.
const MAX_LINE_BYTES: u64 = 4096;

#[derive(Default)]
pub(super) struct Keys {
    pub(super) all: Vec<LoggedKey>,
    /// Indices in `all`, by the sending and receiving process, and by the sender's slot.
    pub(super) by_processes: BTreeMap<[u64; 2], Vec<usize>>,
    pub(super) by_sender: BTreeMap<usize, Vec<usize>>,
    identities: BTreeSet<([u8; 16], u32)>,
    /// For each process, an index in `distinct_terms`.
    terms: BTreeMap<u64, usize>,
    distinct_terms: IndexSet<Vec<u8>, FixedState>,
}

impl Keys {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty() && self.terms.is_empty()
    }

    pub(super) fn terms(&self, process: u64) -> Option<&[u8]> {
        self.terms.get(&process).map(|&index| &self.distinct_terms[index][..])
    }

    /// Keeps every good line, and reports the first bad one.
    pub(super) fn read(&mut self, input: &mut dyn Read) -> Result<(), Error> {
        let (mut input, mut bytes) = (BufReader::new(input), Vec::new());
        let (mut has_any, mut mistake) = (false, None);
        for line in 1.. {
            bytes.clear();
            if input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            let is_last = !bytes.ends_with(b"\n") && input.skip_until(b'\n')? == 0;
            // Joined files have a byte order mark each.
            match self.add(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')) {
                Ok(is_ours) => has_any |= is_ours,
                // The game may be writing it now, or have died while it did.
                Err(_) if is_last && has_any => {}
                Err(message) => {
                    mistake.get_or_insert_with(|| Error::Log { line, message: message.to_owned() });
                }
            }
        }
        mistake.or((!has_any).then_some(Error::NotAKeyLog)).map_or(Ok(()), Err)
    }

    /// Says whether the line is Lagstorm's.
    fn add(&mut self, line: &str) -> Result<bool, &'static str> {
        match KeyLogLine::parse(line)? {
            None => return Ok(false),
            Some(_) if self.all.len().max(self.terms.len()) == MAX_ENTRIES => {
                return Err("there are over 400,000 keys or processes; give a part of the log");
            }
            Some(KeyLogLine::Terms { process, terms }) => {
                let index = || self.distinct_terms.insert_full(terms).0;
                self.terms.entry(process).or_insert_with(index);
            }
            Some(KeyLogLine::Data(key)) if self.identities.insert(key.identity()) => {
                self.by_processes.entry(key.processes).or_default().push(self.all.len());
                self.by_sender.entry(key.sender.into()).or_default().push(self.all.len());
                self.all.push(key);
            }
            Some(KeyLogLine::Data(_)) => {}
        }
        Ok(true)
    }
}
