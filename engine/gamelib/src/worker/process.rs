//! One game process, seen from the harness: its calls, its watchdog and how it ended.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use lagstorm_core::canonical;

use super::channel::{BATCH, CORE, CRASHED, Call, Channel, DONE, write_message};
use super::serve::FLAG;
use super::{affinity, system};
use crate::{Fault, FaultKind};

/// How much of the end of a game's standard error is searched, and how much is shown.
const KEPT_BYTES: usize = 16 << 10;
const LAST_LINES: usize = 2;
const LAST_WORDS_CHARS: usize = 500;

pub(super) struct Process {
    child: Child,
    channel: Channel,
    /// The calls that are yet to be sent, and their messages.
    calls: Vec<Call>,
    requests: Vec<u8>,
    timeout: Duration,
    has_ended: bool,
    /// It comes once the process has ended.
    last_words: Receiver<String>,
}

fn unstartable(error: io::Error) -> Fault {
    Fault::error(format!("its process could not be started: {error}"))
}

impl Process {
    pub(super) fn start(library: &Path, timeout: Duration) -> Result<Self, Fault> {
        let (requests, stdin) = UnixStream::pair().map_err(unstartable)?;
        let (answers, stdout) = UnixStream::pair().map_err(unstartable)?;
        affinity::release();
        let mut child = Command::new(std::env::current_exe().map_err(unstartable)?)
            .args([FLAG, &std::process::id().to_string()])
            .arg(library)
            .stdin(OwnedFd::from(stdin))
            .stdout(OwnedFd::from(stdout))
            .stderr(Stdio::piped())
            // Ctrl-C is for the harness, and must not look like a crash.
            .process_group(0)
            .spawn()
            .map_err(unstartable)?;
        let (stderr, (sender, last_words)) = (child.stderr.take(), mpsc::channel());
        let (channel, calls, requests) = (Channel::new(answers, requests), Vec::new(), Vec::new());
        let mut process =
            Self { child, channel, calls, requests, timeout, has_ended: false, last_words };
        let listen = move || stderr.map(|stderr| sender.send(read_last_words(stderr)));
        thread::Builder::new().stack_size(64 << 10).spawn(listen).map_err(unstartable)?;
        process.set_timeout(timeout).map(|()| process)
    }

    pub(super) fn set_timeout(&mut self, timeout: Duration) -> Result<(), Fault> {
        self.timeout = timeout;
        self.channel.set_timeout(timeout).map_err(unstartable)
    }

    /// `core` is the one that this thread keeps to, if it does.
    pub(super) fn call(
        &mut self,
        core: Option<u16>,
        call: Call,
        request: &[u8],
    ) -> Result<&[u8], Fault> {
        self.queue(call, request);
        self.call_queued(core, |_| ()).map(|()| self.channel.body())
    }

    pub(super) fn queue(&mut self, call: Call, request: &[u8]) {
        self.calls.push(call);
        write_message(call as u8, request, &mut self.requests);
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.requests.len()
    }

    /// Makes the queued calls in one round trip, and gives `take` each one's answer.
    pub(super) fn call_queued(
        &mut self,
        core: Option<u16>,
        mut take: impl FnMut(&[u8]),
    ) -> Result<(), Fault> {
        core.inspect(|core| write_message(CORE, &core.to_le_bytes(), &mut self.requests));
        self.channel.queue(BATCH, &self.requests);
        let mut calls = std::mem::take(&mut self.calls);
        self.requests.clear();
        self.channel.flush().map_err(|error| self.end(&calls, error.kind()))?;
        for answered in 0..calls.len() {
            take(self.answer(&calls[answered..])?);
        }
        calls.clear();
        self.calls = calls;
        Ok(())
    }

    /// That of the first of `calls`. A process that ends may have lost the answers to some.
    fn answer(&mut self, calls: &[Call]) -> Result<&[u8], Fault> {
        match self.channel.receive() {
            Ok(DONE) => Ok(self.channel.body()),
            Ok(CRASHED) => {
                let place = name_place(self.channel.body());
                // It is about to end, with a status that must not be replaced.
                let _ = self.channel.receive();
                let fault = self.end(calls, ErrorKind::UnexpectedEof);
                Err(Fault { cause: fault.cause + &place, ..fault })
            }
            Ok(_) => Err(match canonical::decode::<(String, String)>(self.channel.body()) {
                Ok((cause, detail)) => Fault { detail, ..Fault::error(cause) },
                Err(_) => self.end(calls, ErrorKind::InvalidData),
            }),
            Err(error) => Err(self.end(calls, error.kind())),
        }
    }

    fn end(&mut self, calls: &[Call], error: ErrorKind) -> Fault {
        // A process that is ending keeps its own status. One that is not must not be waited for.
        let status = self.kill();
        let functions: BTreeSet<_> = calls.iter().map(|call| call.function()).collect();
        let function = Vec::from_iter(functions).join("` or `");
        let (kind, cause) = match error {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                (FaultKind::Hang, format!("`{function}` did not return in {:?}", self.timeout))
            }
            ErrorKind::InvalidData => {
                (FaultKind::Crash, format!("`{function}` wrote over what is not the game's"))
            }
            _ => {
                let ending = status.map_or_else(|error| error.to_string(), name_ending);
                (FaultKind::Crash, format!("{ending} in `{function}`"))
            }
        };
        // A child of the game's may hold its standard error open.
        let words = self.last_words.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
        let detail = if words.is_empty() { words } else { format!(", after it wrote: {words}") };
        Fault { kind, cause, detail }
    }

    fn kill(&mut self) -> io::Result<ExitStatus> {
        // Once it has been waited for, its number may be another process's.
        if !std::mem::replace(&mut self.has_ended, true) {
            system::kill_group(self.child.id());
        }
        self.child.kill().and_then(|()| self.child.wait())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It answers the end of its input by ending, after `destroy` and any coverage tool's report.
        let _ = self.channel.end_output();
        let _ = self.channel.receive();
        let _ = self.kill();
    }
}

fn name_ending(status: ExitStatus) -> String {
    // The standard library knows each system's numbers, and shows one as `signal: 11 (SIGSEGV)`.
    let shown = status.to_string();
    match shown.split(['(', ')']).nth(1).filter(|_| status.signal().is_some()) {
        Some(name) if name.starts_with("SIG") => name.to_owned(),
        _ => shown.replacen(':', "", 1),
    }
}

/// The innermost of the library's calls, as offsets for `addr2line`.
fn name_place(offsets: &[u8]) -> String {
    let offsets = offsets.as_chunks().0.iter().map(|it| format!("{:#x}", u64::from_le_bytes(*it)));
    let offsets = offsets.collect::<Vec<_>>().join(" ");
    if offsets.is_empty() { offsets } else { format!(" at {offsets}") }
}

/// A sanitizer's summary, or else the last lines, as one.
fn read_last_words(mut stderr: ChildStderr) -> String {
    let (mut tail, mut buffer) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = stderr.read(&mut buffer) {
        tail.extend_from_slice(&buffer[..length]);
        tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
    }
    let text = String::from_utf8_lossy(&tail);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let summary = lines.clone().rfind(|line| line.starts_with("SUMMARY: "));
    let mut last = summary.map_or_else(|| lines.rev().take(LAST_LINES).collect(), |it| vec![it]);
    last.reverse();
    format!("{:.LAST_WORDS_CHARS$}", last.join(" / "))
}
