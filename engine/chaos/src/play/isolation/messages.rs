//! What the harness and a worker say to each other. Both are one build.

use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::canonical;
use lagstorm_scenario::{Attachment, GameInfo, Scenario, Template};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::game::calls::Call;
use crate::report::cause::Cause;
use crate::report::{Run, Timeline};

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// `None` for the scenario of the request before.
    pub(super) job: Option<Job>,
    pub(super) task: Task,
    /// In the order of their checkpoints.
    pub(super) stops: Vec<Stop>,
    /// Whether each checkpoint is reported as it is passed.
    pub(super) is_traced: bool,
}

/// A scenario, as its files.
#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    yaml: String,
    attachments: Vec<(String, Vec<u8>)>,
}

impl Job {
    /// `None` if the files would be read as another scenario.
    pub(super) fn of(scenario: &Scenario, games: &[GameInfo]) -> Option<Self> {
        let file = |it: &Attachment| (it.name().to_owned(), it.bytes().to_vec());
        let attachments = scenario.attachments().iter().map(file).collect();
        let job = Self { yaml: scenario.to_yaml(), attachments };
        let is_exact = job.scenario(games).as_ref() == Some(scenario);
        debug_assert!(is_exact, "this does not read back as it was:\n{}", job.yaml);
        is_exact.then_some(job)
    }

    pub(super) fn scenario(&self, games: &[GameInfo]) -> Option<Scenario> {
        let files = self.attachments.iter().map(|(name, bytes)| Attachment::named(name, bytes));
        let files: Vec<_> = files.collect();
        let template = Template::parse("scenario.yaml".as_ref(), self.yaml.as_bytes(), &files);
        template.and_then(|it| it.scenario(games)).ok()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Examine,
    /// `found` is the examination's finding, in JSON.
    Run {
        seed: u64,
        records: bool,
        taps: bool,
        found: String,
    },
}

/// Where an earlier worker died, and this one must break down instead.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stop {
    pub(super) checkpoint: u64,
    pub(super) fault: Fault,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Fault {
    pub(super) is_a_hang: bool,
    pub(super) cause: String,
}

impl Fault {
    /// The kind of its violation, and what the game did.
    pub(super) fn words(is_a_hang: bool) -> (&'static str, &'static str) {
        if is_a_hang { ("hang", "hung") } else { ("crash", "crashed") }
    }
}

/// A checkpoint's number, and the call that it begins.
pub(super) type Position = (u64, Option<Call>);

/// The fields of a [`Delivery`](crate::Delivery), but for its payload.
type Heading = (u64, bool, bool, SocketAddr, SocketAddr, usize);

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Ready,
    Progress(Duration),
    Replay {
        peer: usize,
        restarts: usize,
        bytes: Vec<u8>,
    },
    Datagram(Heading, Vec<u8>),
    KeyLog(String),
    Passed(Position),
    /// The watchdog's last words: nothing has happened for so long.
    Hung(Position, Duration),
    OutOfMemory(Position),
    /// The finding, in JSON.
    Examined(String),
    Ran(Box<FlatRun>),
}

/// A [`Run`]. Its trees of values can be read only from JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct FlatRun {
    report_and_dumps: String,
    causes: Vec<Cause>,
    timeline: Timeline,
    reached_before_failure: Vec<String>,
    idle_events: Option<Vec<usize>>,
}

impl FlatRun {
    pub(super) fn of(run: Run) -> Self {
        Self {
            report_and_dumps: json(&(&run.report, run.dumps, run.examination)),
            causes: run.report.violations.into_iter().map(|it| it.cause).collect(),
            timeline: run.timeline,
            reached_before_failure: run.reached_before_failure,
            idle_events: run.idle_events,
        }
    }

    pub(super) fn into_run(self) -> Run {
        let Self { report_and_dumps, causes, timeline, reached_before_failure, idle_events } = self;
        let (report, dumps, examination) =
            serde_json::from_str(&report_and_dumps).expect("this same build wrote it");
        let was_ended_by_damage = false;
        let mut run = Run {
            report,
            dumps,
            timeline,
            reached_before_failure,
            examination,
            idle_events,
            was_ended_by_damage,
        };
        run.report.violations.iter_mut().zip(causes).for_each(|(it, cause)| it.cause = cause);
        run
    }
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}

pub(super) fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = vec![0; 8];
    canonical::encode(message, &mut bytes).map_err(io::Error::other)?;
    let length = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&length.to_le_bytes());
    out.write_all(&bytes)
}

pub(super) fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    from.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    canonical::decode(&bytes).map_err(io::Error::other)
}
