//! `lagstorm loadtest`.

use std::net::SocketAddr;

use lagstorm_report::{counted, error, warning};
use lagstorm_serve::load::{self, Plan, Progress, Report, Round, Span};

use super::{Labelled, Refusal, Verdict};
use crate::args::arena::{LoadtestArgs, Transport};
use crate::runtime::{StopSignal, busy_runtime};
use crate::terminal::Terminal;

const HEADINGS: &str = "\
\x20                tick ms, at most                each client, each second        the server
clients  rooms   p50    p90    p99    max    B down   B up  snapshots   late   cores    MiB
";

/// Above this share of late wakings, the clients are not keeping up with their own work.
const TOLERABLY_LATE: f64 = 0.01;

pub(crate) fn loadtest(args: &LoadtestArgs, terminal: Terminal) -> Result<Verdict, Refusal> {
    let mut plan = Plan::new(args.server, args.clients as usize);
    plan.step = args.step.map_or(plan.step, |step| step as usize);
    (plan.hold, plan.ping, plan.seed) = (args.hold, args.ping, args.seed);
    (plan.per_room, plan.rounds) = (args.per_room.map(usize::from), args.rounds.into());
    plan.transport = match args.transport {
        Transport::Ws => load::Transport::Ws,
        Transport::Udp => load::Transport::Udp,
        Transport::Mixed => load::Transport::Mixed,
    };
    let threads = args.threads.or_else(|| threads_beside(args.server));
    let report = busy_runtime(threads)?.block_on(async {
        let mut signal = StopSignal::catch()?;
        // If this fails, so will the verdict's line.
        load::run(&plan, signal.arrives(), |progress| _ = terminal.say(&describe(&progress))).await
    })?;
    let steps = || report.rounds.iter().flat_map(|round| &round.steps);
    if let Some(step) = steps().find(|step| step.late_clients > TOLERABLY_LATE) {
        terminal.warn(&warning(&format!(
            "at {} clients, the load test itself was a tick late {:.0}% of the time; \
             run it on another machine than the server",
            step.clients,
            step.late_clients * 100.0
        )));
    }
    match &report.failure {
        Some(failure) => terminal.warn(&error(failure)),
        None => terminal
            .say(&format!("The budget held, up to {}.\n", counted(plan.clients, "client")))?,
    }
    terminal.document(&Labelled::new("loadtest", &report))?;
    Ok(Verdict::of(report.passed))
}

/// Clients on every core would keep interrupting the ticks of a server on the same machine.
fn threads_beside(server: SocketAddr) -> Option<u16> {
    let cores = std::thread::available_parallelism().ok()?.get();
    u16::try_from(cores.div_ceil(2)).ok().filter(|_| server.ip().is_loopback())
}

fn describe(progress: &Progress) -> String {
    match progress {
        Progress::Began(report) => opening(report),
        Progress::Step(step) => row(step),
        Progress::Round(round) => closing(round),
        _ => String::new(),
    }
}

fn opening(report: &Report) -> String {
    let Report { server, tick_rate, per_room, ping_ms, .. } = report;
    let budget = 1000.0 / f64::from(*tick_rate);
    format!(
        "{server}: a budget of {budget:.1} ms a tick, {per_room} to a room, {ping_ms} ms ping\n\n{HEADINGS}"
    )
}

fn milliseconds(bound: f64) -> String {
    if bound.is_finite() { format!("{bound:.1}") } else { "more".to_owned() }
}

fn mebibytes(bytes: Option<u64>) -> String {
    bytes.map_or("-".to_owned(), |bytes| format!("{:.1}", bytes as f64 / f64::from(1 << 20)))
}

fn row(step: &Span) -> String {
    let Span { clients, rooms, tick_ms: ticks, bytes_down, bytes_up, snapshots, .. } = step;
    let [p50, p90, p99, max] = [ticks.p50, ticks.p90, ticks.p99, ticks.max].map(milliseconds);
    let cores = step.cores.map_or("-".to_owned(), |cores| format!("{cores:.2}"));
    let (late, memory) = (step.late_inputs * 100.0, mebibytes(step.memory_bytes));
    format!(
        "{clients:7} {rooms:6} {p50:>5} {p90:>6} {p99:>6} {max:>6} {bytes_down:9.0} {bytes_up:6.0} \
         {snapshots:10.1} {late:5.1}% {cores:>7} {memory:>6}\n"
    )
}

fn closing(round: &Round) -> String {
    let whole = round.whole.iter().map(|whole| {
        let [p99, max] = [whole.tick_ms.p99, whole.tick_ms.max].map(milliseconds);
        format!(
            "With the joins between the steps: p99 {p99}, max {max}, of {} ticks.\n",
            whole.ticks
        )
    });
    let left = round.left.iter().map(|left| {
        let [rooms, clients, tasks] =
            [(left.rooms, "room"), (left.clients, "client"), (left.tasks, "task")]
                .map(|(count, noun)| counted(count, noun));
        format!(
            "Left afterwards: {rooms}, {clients}, {tasks}; {} MiB.\n",
            mebibytes(left.memory_bytes)
        )
    });
    whole.chain(left).chain(["\n".to_owned()]).collect()
}
