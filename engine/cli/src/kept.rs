//! The files of a run that is kept.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};

use lagstorm_chaos::{Catalog, Delivery, ReplayChunk, Run, RunReport, Tapped};
use lagstorm_report::{Capture, Story, telemetry_csv};
use lagstorm_scenario::Scenario;

use crate::drafts::Spool;
use crate::out_dir::{
    CAPTURE, DUMP_PREFIX, OutDir, REPLAY_PREFIX, REPLAY_SUFFIX, SCENARIO_COPY, Slugs, TELEMETRY,
};

/// Whether it is kept without `--keep all`.
pub(crate) fn is_of_interest(run: &RunReport) -> bool {
    !(run.violations.is_empty() && run.desyncs.is_empty())
}

pub(crate) struct Keeper<'a> {
    pub(crate) out_dir: &'a OutDir<'a>,
    pub(crate) catalog: &'a Catalog,
    /// Whether traffic is kept too.
    pub(crate) captures: bool,
}

/// Something that is written while a run goes on. Its first error ends it.
struct Sink<T>(RefCell<io::Result<T>>);

impl<T> Sink<T> {
    fn take(&self, write: impl FnOnce(&mut T) -> io::Result<()>) {
        let mut sink = self.0.borrow_mut();
        if let Ok(Err(error)) = sink.as_mut().map(write) {
            *sink = Err(error);
        }
    }
}

impl Keeper<'_> {
    /// Fills `folder` for a run of a scenario, which `source` says. The report names the files that
    /// were written; a failure to write is deferred.
    pub(crate) fn write(
        &self,
        folder: &str,
        scenario: &Scenario,
        source: &[u8],
        mut run: Run,
    ) -> RunReport {
        self.out_dir.defer(self.write_files(folder, scenario, source, &mut run));
        run.report
    }

    fn write_files(
        &self,
        folder: &str,
        scenario: &Scenario,
        source: &[u8],
        run: &mut Run,
    ) -> io::Result<()> {
        self.out_dir.remove_evidence(folder)?;
        let [copy, telemetry] = [SCENARIO_COPY, TELEMETRY].map(|name| format!("{folder}/{name}"));
        self.out_dir.write_scenario(&copy, source, scenario)?;
        let mut csv = Vec::new();
        telemetry_csv([(&run.report, &Story::of(run))].into_iter(), &mut csv)?;
        self.out_dir.write_bytes(&telemetry, &csv)?;
        self.write_dumps(folder, run)?;
        run.report
            .files
            .extend([("scenario".to_owned(), copy), ("telemetry".to_owned(), telemetry)]);
        self.write_recordings(folder, scenario, &mut run.report)
    }

    fn write_dumps(&self, folder: &str, run: &mut Run) -> io::Result<()> {
        let Run { report, dumps, examination, .. } = run;
        if let Some(dump) = examination {
            let path = format!("{folder}/{DUMP_PREFIX}{}-examination.json", dump.frame);
            self.out_dir.write_json(&path, dump)?;
            report.files.insert("dump".to_owned(), path);
        }
        for (desync, dumps) in report.desyncs.iter_mut().zip(dumps) {
            let mut writers = Slugs::default();
            for dump in dumps {
                let writer = writers.claim(&dump.peers[0].name);
                let path = format!("{folder}/{DUMP_PREFIX}{}-{writer}.json", desync.frame);
                self.out_dir.write_json(&path, dump)?;
                desync.dump.get_or_insert(path);
            }
        }
        Ok(())
    }

    /// Plays the run again to record it, so that the runs that are not kept pay nothing for that.
    fn write_recordings(
        &self,
        folder: &str,
        scenario: &Scenario,
        report: &mut RunReport,
    ) -> io::Result<()> {
        let mut slugs = Slugs::default();
        let slugs: Vec<String> =
            scenario.peers.iter().map(|peer| slugs.claim(&peer.name)).collect();
        let replay_path = |(peer, restarts): (usize, usize)| {
            let mark = if restarts > 0 { format!(".restart-{restarts}") } else { String::new() };
            format!("{folder}/{REPLAY_PREFIX}{}{mark}{REPLAY_SUFFIX}", slugs[peer])
        };
        let replays = Sink(RefCell::new(Ok(BTreeMap::new())));
        let record = |chunk: ReplayChunk| {
            replays.take(|replays| {
                let process = (chunk.peer, chunk.restarts);
                let replay = match replays.entry(process) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        entry.insert(Spool::new(self.out_dir.draft(&replay_path(process))?))
                    }
                };
                replay.write_all(chunk.bytes)
            });
        };
        let capture_path = format!("{folder}/{CAPTURE}");
        let start_capture = || Capture::new(Spool::new(self.out_dir.draft(&capture_path)?));
        let capture = self.captures.then(|| Sink(RefCell::new(start_capture())));
        // Perfect links would skew an analysis, but a failure may lie among them.
        let keeps_overtime = !report.passed;
        let is_named = RefCell::new(vec![false; scenario.peers.len()]);
        let write = |capture: &mut Capture<Spool>, tapped: Tapped| match tapped {
            Tapped::KeyLog(lines) => capture.key_log(lines),
            Tapped::Datagram(it) if it.is_departure || it.is_overtime && !keeps_overtime => Ok(()),
            Tapped::Datagram(Delivery { at_micros, from, to, receiver, payload, .. }) => {
                if !std::mem::replace(&mut is_named.borrow_mut()[receiver], true) {
                    capture.name(to.ip(), &scenario.peers[receiver].name)?;
                }
                capture.packet(at_micros, from, to, payload)
            }
        };
        let tap = (capture.as_ref())
            .map(|sink| move |tapped: Tapped| sink.take(|capture| write(capture, tapped)));
        let tap = tap.as_ref().map(|tap| tap as &dyn Fn(Tapped));
        let again = self.catalog.record_with_tap(scenario, report.seed, &record, tap);

        if let Some(capture) = capture {
            capture.0.into_inner()?.into_inner().finish()?;
            report.files.insert("pcap".to_owned(), capture_path);
        }
        let replays = replays.0.into_inner()?;
        // A game that reads a real clock, say, has just played some other match.
        for (process, replay) in
            replays.into_iter().filter(|_| again.report.fingerprint == report.fingerprint)
        {
            replay.finish()?;
            report.files.entry("replay".to_owned()).or_insert_with(|| replay_path(process));
        }
        Ok(())
    }
}
