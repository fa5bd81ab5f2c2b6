//! The program as a worker: it plays what it is asked to, until its input ends.

use std::cell::{Cell, RefCell};
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, process, thread};

use lagstorm_scenario::Scenario;

use super::Limits;
use super::messages::{Answer, Fault, FlatRun, Request, Stop, Task, json, receive, send};
use super::watchdog::{Shared, watch};
use crate::game::calls::{Call, LISTENER};
use crate::game::{Breakdown, panic};
use crate::play::campaign::STACK_BYTES;
use crate::play::run::Watchers;
use crate::play::{Catalog, ReplayChunk};
use crate::report::{Run, Violation};
use crate::sim::Tapped;

/// It has the harness's process id, so a program that a game starts does not take it for its own.
pub(super) const PARENT_VARIABLE: &str = "LAGSTORM_WORKER_OF";

const PROGRESS_STEP: Duration = Duration::from_secs(1);

/// If this process is a worker, it serves and never returns.
pub(crate) fn serve_if_asked(catalog: &Catalog) {
    let parent = parent_id();
    if env::var(PARENT_VARIABLE).ok() != Some(parent.to_string()) {
        return;
    }
    let _ = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, || serve(catalog, parent)).map(|serving| serving.join())
    });
    process::exit(0)
}

struct Worker {
    shared: &'static Shared,
    /// The last is the next.
    stops: RefCell<Vec<Stop>>,
    is_traced: Cell<bool>,
}

fn serve(catalog: &Catalog, parent: u32) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let shared: &Shared = Box::leak(Box::new(Shared::new(socket.try_clone()?)));
    let mut requests = BufReader::new(socket);
    let limits: Limits = receive(&mut requests)?;
    thread::Builder::new().spawn(move || watch(shared, limits, parent))?;
    let worker = Worker { shared, stops: RefCell::default(), is_traced: Cell::new(false) };
    let worker: &Worker = Box::leak(Box::new(worker));
    LISTENER.set(Some(Box::leak(Box::new(|call| worker.pass(call)))));
    let (mut scenario, mut answer) = (None, Answer::Ready);
    loop {
        worker.say(&answer, true);
        shared.is_busy.store(false, Relaxed);
        let Request { job, task, stops, is_traced } = receive(&mut requests)?;
        scenario = job.map_or(scenario, |job| job.scenario(catalog.games()));
        *worker.stops.borrow_mut() = stops.into_iter().rev().collect();
        worker.is_traced.set(is_traced);
        shared.checkpoints.store(0, Relaxed);
        shared.tasks.fetch_add(1, Relaxed);
        shared.is_busy.store(true, Relaxed);
        let scenario = scenario.as_ref().ok_or(io::ErrorKind::InvalidData)?;
        answer = worker.carry_out(catalog, scenario, task);
    }
}

impl Worker {
    fn say(&self, answer: &Answer, at_once: bool) {
        let mut socket = self.shared.socket.lock().expect("nothing panics while it has the socket");
        let sent = send(&mut *socket, answer);
        if sent.and_then(|()| if at_once { socket.flush() } else { Ok(()) }).is_err() {
            process::exit(1);
        }
    }

    #[inline]
    fn pass(&self, call: Option<Call>) {
        let checkpoint = self.shared.pass(call);
        if !self.is_traced.get() {
            return;
        }
        let stop = self.stops.borrow_mut().pop_if(|stop| stop.checkpoint == checkpoint);
        if let Some(Stop { fault: Fault { is_a_hang, cause }, .. }) = stop {
            let (kind, verb) = Fault::words(is_a_hang);
            Breakdown::raise(kind, verb, cause.clone(), cause);
        }
        // The way to the last stop is known.
        if self.stops.borrow().is_empty() {
            self.say(&Answer::Passed((checkpoint, call)), true);
        }
    }

    fn carry_out(&self, catalog: &Catalog, scenario: &Scenario, task: Task) -> Answer {
        let Task::Run { seed, records, taps, found } = task else {
            return Answer::Examined(json(&catalog.examine_here(scenario)));
        };
        let untold = Cell::new(Duration::ZERO);
        let tell_progress = || self.say(&Answer::Progress(untold.take()), false);
        let progress = |time| {
            untold.set(untold.get() + time);
            if untold.get() >= PROGRESS_STEP {
                tell_progress();
            }
        };
        let record = |ReplayChunk { peer, restarts, bytes }: ReplayChunk| {
            self.say(&Answer::Replay { peer, restarts, bytes: bytes.to_vec() }, false);
        };
        let tap = |tapped: Tapped| match tapped {
            Tapped::Datagram(it) => {
                let heading =
                    (it.at_micros, it.is_departure, it.is_overtime, it.from, it.to, it.receiver);
                self.say(&Answer::Datagram(heading, it.payload.to_vec()), false);
            }
            Tapped::KeyLog(lines) => self.say(&Answer::KeyLog(lines.to_owned()), false),
        };
        let watchers = Watchers {
            progress: &progress,
            recorder: records.then_some(&record),
            tap: taps.then_some(&tap),
        };
        let found: Option<_> = serde_json::from_str(&found).expect("this same build wrote it");
        let run = panic::catch(|| catalog.run_here(scenario, seed, watchers, found.as_ref()));
        tell_progress();
        Answer::Ran(Box::new(FlatRun::of(run.unwrap_or_else(|breakdown| {
            let (kind, cause) = (breakdown.kind.to_owned(), breakdown.cause.clone());
            let mut run = Run::unplayed(scenario, seed);
            run.report.fail(Violation { kind, cause, message: breakdown.of_the_game() });
            run
        }))))
    }
}
