//! Runs in worker processes, so that a game that aborts, overflows its stack, allocates without
//! end or never returns fails one run and not the campaign.
//!
//! A worker is this same program, started again. When one dies, the job is done again on another,
//! which reports each [checkpoint](crate::game::calls) until it dies too. A third then fails at the last
//! of those as a panic would, so the run has its figures, its frame's inputs and its replays.

mod messages;
mod process;
mod watchdog;
mod worker;

use std::io;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use lagstorm_scenario::{GameInfo, Scenario};
use messages::{Answer, Fault, Job, Request, Stop, Task};
use process::{Ending, Process};
use serde::{Deserialize, Serialize};
pub(crate) use worker::serve_if_asked;

use crate::game::soundness::Unsoundness;
use crate::play::ReplayChunk;
use crate::play::run::Watchers;
use crate::report::{Run, Violation, warnings};
use crate::sim::{Delivery, Tapped};

/// `corrupt_state` may try this many changes that each crash the game.
const MAX_STOPS: usize = 300;

/// What a game may use before its run fails.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// For one call.
    pub timeout: Duration,
    /// The resident memory of its process, where the system tells that.
    pub memory_bytes: u64,
}

pub(crate) struct Workers {
    limits: Limits,
    idle: Mutex<Vec<Process>>,
    /// Whether this program comes to serve when it is started again.
    can_serve: OnceLock<bool>,
}

/// How a job went.
struct Outcome {
    /// `None` if every worker died.
    answer: Option<Answer>,
    /// A death that did not happen again, or the last of too many; or why no worker could be started.
    unplaced: Option<io::Result<Fault>>,
}

impl Workers {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, idle: Mutex::default(), can_serve: OnceLock::new() }
    }

    /// `None` if no worker can be had.
    pub(crate) fn examine(
        &self,
        games: &[GameInfo],
        scenario: &Scenario,
    ) -> Option<Option<Unsoundness>> {
        match self.work(games, scenario, Task::Examine, Watchers::NONE)?.answer {
            Some(Answer::Examined(json)) => serde_json::from_str(&json).ok(),
            _ => Some(None),
        }
    }

    /// `None` if no worker can be had.
    pub(crate) fn run(
        &self,
        games: &[GameInfo],
        (scenario, seed): (&Scenario, u64),
        watchers: Watchers,
        found: Option<&Unsoundness>,
    ) -> Option<Run> {
        let (records, taps) = (watchers.recorder.is_some(), watchers.tap.is_some());
        let task = Task::Run { seed, records, taps, found: messages::json(&found) };
        let Outcome { answer, unplaced } = self.work(games, scenario, task, watchers)?;
        let mut run = match answer {
            Some(Answer::Ran(run)) => run.into_run(),
            _ => Run::unplayed(scenario, seed),
        };
        // The worker's copy of the scenario does not know where its keys are written.
        run.report.warnings =
            warnings::all(scenario, &run.report.links, run.idle_events.as_deref());
        if let Some(unplaced) = unplaced {
            let (kind, what, cause) = match unplaced {
                Ok(Fault { is_a_hang, cause }) => {
                    let (kind, verb) = Fault::words(is_a_hang);
                    (kind, format!("the game {verb}, but not at the same point each time"), cause)
                }
                Err(error) => {
                    ("game-error", "no process could be started".into(), error.to_string())
                }
            };
            let message = format!("{what}: {cause}");
            run.report.fail(Violation { kind: kind.to_owned(), message, cause: cause.into() });
        }
        Some(run)
    }

    fn work(
        &self,
        games: &[GameInfo],
        scenario: &Scenario,
        task: Task,
        watchers: Watchers,
    ) -> Option<Outcome> {
        const UNPOISONED: &str = "nothing panics while it holds the workers";
        let mut request = Request { job: None, task, stops: Vec::new(), is_traced: false };
        let (mut told, mut unplaced) = (0, None);
        while request.stops.len() < MAX_STOPS {
            let idle = (!request.is_traced).then(|| self.idle.lock().expect(UNPOISONED).pop());
            let mut process = match idle.flatten().map(Ok).or_else(|| self.start())? {
                Ok(process) => process,
                Err(error) => return Some(Outcome { answer: None, unplaced: Some(Err(error)) }),
            };
            let was_fresh = process.scenario.is_none();
            request.job = match process.scenario.as_ref() == Some(scenario) {
                true => None,
                false => Some(Job::of(scenario, games)?),
            };
            if request.job.is_some() {
                process.scenario = Some(scenario.clone());
            }
            // Each attempt tells what the one before it did, as far as that one got.
            let mut heard = 0;
            let ending = process.ask(&request, &mut |news| {
                heard += 1;
                if heard > told {
                    told = heard;
                    tell(watchers, news);
                }
            });
            match ending {
                Ending::Answered(answer) => {
                    self.idle.lock().expect(UNPOISONED).push(process);
                    return Some(Outcome { answer: Some(answer), unplaced });
                }
                // Earlier runs may have leaked it.
                Ending::OutOfMemory(..) if !was_fresh => {}
                Ending::Died(fault, None) => {
                    if request.is_traced {
                        return Some(Outcome { answer: None, unplaced: Some(Ok(fault)) });
                    }
                    unplaced = Some(Ok(fault));
                }
                Ending::Died(fault, Some(checkpoint)) | Ending::OutOfMemory(fault, checkpoint) => {
                    if request.stops.last().is_some_and(|last| last.checkpoint >= checkpoint) {
                        return Some(Outcome { answer: None, unplaced: Some(Ok(fault)) });
                    }
                    unplaced = None;
                    request.stops.push(Stop { checkpoint, fault });
                }
            }
            request.is_traced = true;
        }
        Some(Outcome { answer: None, unplaced: request.stops.pop().map(|stop| Ok(stop.fault)) })
    }

    /// `None` if this program cannot be a worker. Its runs are then played in this process.
    fn start(&self) -> Option<io::Result<Process>> {
        let mut first = None;
        let can_serve = self.can_serve.get_or_init(|| {
            let started = first.insert(Process::start(self.limits));
            if let Err(error) = started {
                eprintln!("warning: a crash or a hang will end this command, as no worker process could be started: {error}");
            }
            started.is_ok()
        });
        // Once one has started, a failure is the machine's, and may pass.
        let retry = |_| Process::start(self.limits);
        can_serve.then(|| first.unwrap_or_else(|| Process::start(self.limits).or_else(retry)))
    }
}

fn tell(watchers: Watchers, news: Answer) {
    match (news, watchers.recorder, watchers.tap) {
        (Answer::Progress(time), ..) => (watchers.progress)(time),
        (Answer::Replay { peer, restarts, bytes }, Some(record), _) => {
            record(ReplayChunk { peer, restarts, bytes: &bytes });
        }
        (Answer::Datagram(heading, payload), _, Some(tap)) => {
            let (at_micros, is_departure, is_overtime, from, to, receiver) = heading;
            let payload = &payload;
            let delivery =
                Delivery { at_micros, is_departure, is_overtime, from, to, receiver, payload };
            tap(Tapped::Datagram(delivery));
        }
        (Answer::KeyLog(lines), _, Some(tap)) => tap(Tapped::KeyLog(&lines)),
        _ => {}
    }
}
