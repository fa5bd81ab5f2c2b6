//! One worker, seen from the harness: its answers, and how it died.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{env, thread};

use lagstorm_scenario::Scenario;

use super::Limits;
use super::messages::{Answer, Fault, Position, Request, receive, send};
use super::worker::PARENT_VARIABLE;

/// How often a worker that says nothing is checked for life.
const POLL: Duration = Duration::from_millis(200);

/// A minute, since a program may load its assets before it comes to serve.
const POLLS_TO_START: u32 = 300;

const MAX_LINE_BYTES: u64 = 4096;

/// What Rust writes as it ends a process, and what that means. The rest of such a line changes from
/// run to run, or adds nothing.
const LAST_WORDS: [(&str, Option<&str>); 4] = [
    ("has overflowed its stack", Some("a stack overflow")),
    ("memory allocation of ", Some("a failed allocation")),
    ("fatal runtime error: ", None),
    ("note: run with `RUST_BACKTRACE=", None),
];

pub(super) enum Ending {
    Answered(Answer),
    /// With the last checkpoint that it passed, if that is known.
    Died(Fault, Option<u64>),
    OutOfMemory(Fault, u64),
}

/// A worker's socket, which ends when the worker does, even if a child of the game's has it open.
struct Connection {
    child: Child,
    socket: UnixStream,
    /// How many more times a read may time out, if the worker is given only so long.
    patience: Option<u32>,
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut has_ended = false;
        loop {
            match self.socket.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                read => return read,
            }
            if has_ended || self.patience == Some(0) {
                return Ok(0);
            }
            // One more read takes what it wrote as it ended.
            has_ended = self.child.try_wait()?.is_some();
            self.patience = self.patience.map(|polls| polls - 1);
        }
    }
}

pub(super) struct Process {
    connection: BufReader<Connection>,
    limits: Limits,
    /// The meaning of Rust's last words, if it writes any.
    last_words: Receiver<&'static str>,
    /// The one that it was last given.
    pub(super) scenario: Option<Scenario>,
}

impl Process {
    pub(super) fn start(limits: Limits) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(POLL))?;
        // This name still leads to the program after a new build has replaced its file.
        let is_linux = cfg!(target_os = "linux");
        let program = if is_linux { "/proc/self/exe".into() } else { env::current_exe()? };
        let mut args = env::args_os();
        let mut child = Command::new(program)
            .arg0(args.next().unwrap_or_default())
            .args(args)
            .env(PARENT_VARIABLE, std::process::id().to_string())
            .stdin(OwnedFd::from(theirs))
            .stderr(Stdio::piped())
            // Ctrl-C is for the harness, and must not look like a crash.
            .process_group(0)
            .spawn()?;
        let (stderr, (sender, last_words)) = (child.stderr.take(), mpsc::channel());
        let connection = Connection { child, socket, patience: Some(POLLS_TO_START) };
        let connection = BufReader::with_capacity(1 << 16, connection);
        let mut process = Self { connection, limits, last_words, scenario: None };
        thread::Builder::new().spawn(move || stderr.map(|stderr| pass_on(stderr, &sender)))?;
        send(&mut process.connection.get_mut().socket, &limits)?;
        receive::<Answer>(&mut process.connection)
            .map_err(|_| io::Error::other("it did not come to `lagstorm::main`"))?;
        process.connection.get_mut().patience = None;
        Ok(process)
    }

    /// `hear` is given what the worker tells on the way.
    pub(super) fn ask(&mut self, request: &Request, hear: &mut dyn FnMut(Answer)) -> Ending {
        let mut position = None;
        let mut answer =
            send(&mut self.connection.get_mut().socket, request).map(|()| Answer::Ready);
        loop {
            match answer {
                Ok(done @ (Answer::Examined(_) | Answer::Ran(_))) => return Ending::Answered(done),
                Ok(Answer::Ready) => {}
                Ok(Answer::Passed(passed)) => position = Some(passed),
                Ok(Answer::Hung((checkpoint, call), waited)) => {
                    let call =
                        call.map_or("the game or the engine".to_owned(), |it| it.to_string());
                    let cause = format!("{call} did not return in {waited:?}");
                    return Ending::Died(Fault { is_a_hang: true, cause }, Some(checkpoint));
                }
                Ok(Answer::OutOfMemory(position)) => {
                    let what = format!("over {} MiB of memory", self.limits.memory_bytes >> 20);
                    return Ending::OutOfMemory(crash(&what, Some(position)), position.0);
                }
                Ok(news) => hear(news),
                Err(_) => {
                    return Ending::Died(crash(&self.death(), position), position.map(|it| it.0));
                }
            }
            answer = receive(&mut self.connection);
        }
    }

    fn kill(&mut self) -> io::Result<ExitStatus> {
        let child = &mut self.connection.get_mut().child;
        child.kill().and_then(|()| child.wait())
    }

    fn death(&mut self) -> String {
        // A process that is ending keeps its own status. One that is not must not be waited for.
        let status = self.kill();
        // A child of the game's may hold its standard error open.
        let words = self.last_words.recv_timeout(Duration::from_secs(1)).ok();
        // A signal is shown as `signal: 6 (SIGABRT)`.
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let signal = status.split(['(', ')']).find(|it| it.starts_with("SIG"));
        words.or(signal).map_or_else(|| status.replacen(':', "", 1), str::to_owned)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It answers the end of its input by ending, after any coverage tool's report.
        let connection = self.connection.get_mut();
        connection.patience = Some(5);
        let _ = connection.socket.shutdown(std::net::Shutdown::Write);
        let _ = connection.read(&mut [0]);
        let _ = self.kill();
    }
}

fn crash(what: &str, position: Option<Position>) -> Fault {
    let place = position.and_then(|(_, call)| call).map(|call| format!(" in {call}"));
    Fault { is_a_hang: false, cause: what.to_owned() + &place.unwrap_or_default() }
}

/// Passes on what the game writes, but for Rust's last words, whose meaning it sends.
fn pass_on(stderr: ChildStderr, meanings: &Sender<&'static str>) {
    let (mut stderr, mut line, mut is_dying) = (BufReader::new(stderr), Vec::new(), false);
    while let Ok(1..) = stderr.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
        let text = String::from_utf8_lossy(&line);
        match LAST_WORDS.iter().find(|(words, _)| text.contains(words)) {
            Some((_, Some(meaning))) => is_dying = meanings.send(meaning).is_ok(),
            None if !is_dying && !text.trim().is_empty() => drop(io::stderr().write_all(&line)),
            _ => {}
        }
        line.clear();
    }
}
