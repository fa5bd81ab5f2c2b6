//! Reading captures for `analyze`, `fit` and `regions`, and saving what is found.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use lagstorm_analyzer::{Analyzer, BuiltIn, Definition, Error, Named, Progress, Report};
use lagstorm_report::{Sheet, warning};
use serde::Serialize;

use crate::args::analyzer::ReadingArgs;
use crate::commands::Refusal;
use crate::drafts::Draft;
use crate::out_dir::OutDir;
use crate::runtime::Interrupts;
use crate::saved::refusal;
use crate::terminal::{Terminal, write_json};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) fn is_standard_input(file: &Path) -> bool {
    file == Path::new("-")
}

/// What a capture's results are named after.
pub(crate) fn stem(file: &Path) -> String {
    let unpacked = if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz")) {
        file.with_extension("")
    } else {
        file.to_owned()
    };
    if is_standard_input(file) {
        "stdin".to_owned()
    } else {
        unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl ReadingArgs {
    pub(crate) fn analyzer(&self) -> Result<Analyzer, Refusal> {
        let mut analyzer = Analyzer::default();
        for protocol in &self.protocol {
            let looks_like_a_file =
                protocol.exists() || protocol.extension().is_some() || protocol.iter().count() > 1;
            analyzer = match BuiltIn::from_name(&protocol.to_string_lossy()) {
                Ok(built_in) => analyzer.with_built_in(built_in),
                Err(_) if looks_like_a_file => analyzer.with_protocol(Definition::open(protocol)?),
                Err(message) => return Err(Refusal::Other(message)),
            };
        }
        for file in &self.key_log {
            let read =
                File::open(file).map_err(Error::from).and_then(|it| analyzer.read_key_log(it));
            read.map_err(|error| refusal(file, error.to_string()))?;
        }
        let analyzer = self.only.iter().fold(analyzer, |analyzer, &range| analyzer.only(range));
        Ok(self.server.iter().fold(analyzer, |analyzer, &(_, range)| analyzer.with_server(range)))
    }
}

/// Reads a file to its end. A pipe is read until Ctrl-C too, and `watch` is told how it goes.
pub(crate) fn read(
    file: &Path,
    mut analyzer: Analyzer,
    terminal: Terminal,
    watch: &dyn Fn(&Progress) -> io::Result<()>,
) -> Result<Report, Refusal> {
    let name = if is_standard_input(file) { Path::new("standard input") } else { file };
    let refuse = |error: Error| refusal(name, error.to_string());
    let report = if is_standard_input(file) {
        if io::stdin().is_terminal() {
            return Err(refusal(
                name,
                "it is a terminal; pipe a capture in, as from `tcpdump -U -w -`",
            ));
        }
        follow(io::stdin(), analyzer, watch)?.map_err(refuse)?
    } else if file.is_dir() {
        return Err(refusal(file, "it is a folder; give a capture in it"));
    } else {
        File::open(file)
            .map_err(Error::from)
            .and_then(|input| analyzer.read(input))
            .map_err(refuse)?;
        analyzer.report()
    };
    report
        .warnings
        .iter()
        .for_each(|text| terminal.warn(&warning(&format!("{}: {text}", name.display()))));
    Ok(report)
}

fn follow(
    input: impl Read + Send + 'static,
    analyzer: Analyzer,
    watch: &dyn Fn(&Progress) -> io::Result<()>,
) -> io::Result<Result<Report, Error>> {
    let analyzer = Arc::new(Mutex::new(analyzer));
    let (shared, (ended, ending)) = (analyzer.clone(), mpsc::channel());
    let interrupted = ended.clone();
    Interrupts::catch(move || drop(interrupted.send(Ok(()))))?;
    let reader = thread::Builder::new()
        .spawn(move || drop(ended.send(Analyzer::read_shared(&shared, input))))?;
    let (lock, mut packets) = (|| analyzer.lock().unwrap_or_else(PoisonError::into_inner), 0);
    loop {
        let has_stopped = reader.is_finished();
        match ending.recv_timeout(PROGRESS_INTERVAL) {
            Ok(outcome) => return Ok(outcome.map(|()| lock().report())),
            Err(RecvTimeoutError::Timeout) if !has_stopped => {}
            Err(_) => return Err(io::Error::other("reading stopped unexpectedly")),
        }
        let progress = lock().poll_progress();
        if std::mem::replace(&mut packets, progress.packets) != progress.packets {
            watch(&progress)?;
        }
    }
}

/// Writes the document as `name`, and the sheets beside it. Gives their folder.
pub(crate) fn save<T: Sync>(
    out_dir: &OutDir,
    folder: &str,
    (name, document): (&str, &impl Serialize),
    content: &T,
    sheets: &[Sheet<T>],
) -> io::Result<PathBuf> {
    let draft = |name: &str, fill: &dyn Fn(&mut File) -> io::Result<()>| {
        let mut draft = out_dir.draft(&format!("{folder}/{name}"))?;
        draft.append(fill).map(|()| draft)
    };
    let drafts = thread::scope(|scope| {
        // With thousands of streams, writing takes a good part of the time.
        let sheet = |(name, write): &Sheet<T>| draft(name, &|file| write(content, file));
        let sheets = thread::Builder::new()
            .spawn_scoped(scope, move || Vec::from_iter(sheets.iter().map(sheet)))?;
        let json = draft(name, &|file| write_json(file, document));
        let sheets = sheets.join().unwrap_or_else(|panic| resume_unwind(panic));
        [json].into_iter().chain(sheets).collect::<io::Result<Vec<Draft>>>()
    })?;
    Draft::finish_together(drafts)?;
    Ok(out_dir.root().join(folder))
}
