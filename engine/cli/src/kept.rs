//! The files of a run that is kept.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};

use lagstorm_chaos::{Catalog, ReplayChunk, Run, RunReport};
use lagstorm_scenario::Scenario;

use crate::out_dir::{
    DUMP_PREFIX, Draft, OutDir, REPLAY_PREFIX, REPLAY_SUFFIX, SCENARIO_COPY, Slugs,
};

/// A replay goes to its file in pieces of about this size.
const REPLAY_BUFFER_BYTES: usize = 64 << 10;

/// Fills `folder` for a run of a scenario, which comes with its text. The report names the files.
pub(crate) fn write(
    out_dir: &OutDir,
    folder: &str,
    catalog: &Catalog,
    (scenario, source): (&Scenario, &[u8]),
    run: Run,
) -> io::Result<RunReport> {
    let mut report = write_evidence(out_dir, folder, source, run)?;
    write_replays(out_dir, folder, catalog, scenario, &mut report)?;
    Ok(report)
}

/// The scenario's copy, and the dumps.
fn write_evidence(
    out_dir: &OutDir,
    folder: &str,
    source: &[u8],
    run: Run,
) -> io::Result<RunReport> {
    let Run { mut report, dumps, .. } = run;
    out_dir.remove_evidence(folder)?;
    let copy = format!("{folder}/{SCENARIO_COPY}");
    out_dir.write_bytes(&copy, source)?;
    report.files.insert("scenario".to_owned(), copy);
    for (desync, dumps) in report.desyncs.iter_mut().zip(dumps) {
        let mut writers = Slugs::default();
        for dump in dumps {
            let writer = writers.claim(&dump.peers[0].name);
            let path = format!("{folder}/{DUMP_PREFIX}{}-{writer}.json", desync.frame);
            out_dir.write_json(&path, &dump)?;
            desync.dump.get_or_insert(path);
        }
    }
    Ok(report)
}

struct Replay {
    path: String,
    draft: Draft,
    unwritten: Vec<u8>,
}

impl Replay {
    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.unwritten);
        self.draft.append(|file| file.write_all(&bytes))
    }
}

/// Plays the run again to record it, so that the runs that are not kept pay nothing for replays.
fn write_replays(
    out_dir: &OutDir,
    folder: &str,
    catalog: &Catalog,
    scenario: &Scenario,
    report: &mut RunReport,
) -> io::Result<()> {
    let mut slugs = Slugs::default();
    let slugs: Vec<String> = scenario.peers.iter().map(|peer| slugs.claim(&peer.name)).collect();
    let append = |replays: &mut BTreeMap<(usize, usize), Replay>, chunk: ReplayChunk| {
        let replay = match replays.entry((chunk.peer, chunk.restarts)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mark = Some(chunk.restarts).filter(|&restarts| restarts > 0);
                let mark = mark.map_or(String::new(), |restarts| format!(".restart-{restarts}"));
                let slug = &slugs[chunk.peer];
                let path = format!("{folder}/{REPLAY_PREFIX}{slug}{mark}{REPLAY_SUFFIX}");
                entry.insert(Replay { draft: out_dir.draft(&path)?, path, unwritten: Vec::new() })
            }
        };
        replay.unwritten.extend(chunk.bytes);
        if replay.unwritten.len() < REPLAY_BUFFER_BYTES { Ok(()) } else { replay.flush() }
    };
    let replays = RefCell::new(Ok(BTreeMap::new()));
    let again = catalog.record(scenario, report.seed, |chunk| {
        let mut replays = replays.borrow_mut();
        if let Ok(Err(error)) = replays.as_mut().map(|replays| append(replays, chunk)) {
            *replays = Err(error);
        }
    });
    let replays = replays.into_inner()?;
    // A game that reads a real clock, say, has just played some other match.
    if again.report.fingerprint != report.fingerprint {
        return Ok(());
    }
    for mut replay in replays.into_values() {
        replay.flush()?;
        replay.draft.finish()?;
        report.files.entry("replay".to_owned()).or_insert(replay.path);
    }
    Ok(())
}
