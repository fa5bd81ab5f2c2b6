//! What the server counts, and Prometheus's text for it.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::Serialize;

use crate::farewell::Farewell;

/// The histogram's bounds, in hundredths of the time between ticks.
const TICK_BOUNDS: [u32; 28] = [
    1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 90, 100, 125, 150, 200,
    300, 500, 1000, 2000,
];

/// Linux gives processor time in these, whatever its own timer is.
const USER_HZ: f64 = 100.0;

#[derive(Default)]
pub(crate) struct Count(AtomicU64);

impl Count {
    pub(crate) fn add(&self, amount: u64) {
        if amount > 0 {
            self.0.fetch_add(amount, Relaxed);
        }
    }

    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) rooms: Count,
    pub(crate) joins: Count,
    pub(crate) sent_bytes: Count,
    pub(crate) received_bytes: Count,
    pub(crate) rejected_datagrams: Count,
    pub(crate) late_inputs: Count,
    pub(crate) rewinds: Count,
    pub(crate) cut_replays: Count,
    farewells: [Count; Farewell::COUNT],
    ticks: [Count; TICK_BOUNDS.len() + 1],
    tick_nanos: Count,
    tick_work_nanos: Count,
}

/// A server's totals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Rooms that are open.
    pub rooms: usize,
    /// Clients that have a seat, apart from practice bots.
    pub clients: usize,
    /// Clients that have joined a match.
    pub joins: usize,
    /// Clients that were given no seat.
    pub refused: usize,
    /// Clients that lost their seat by a fault of their own.
    pub dropped: usize,
    /// Ticks that ended after the next was due.
    pub late_ticks: usize,
    /// Replays that stop before their match did.
    pub cut_replays: usize,
}

impl Metrics {
    pub(crate) fn note_farewell(&self, farewell: Farewell) {
        self.farewells[farewell as usize].add(1);
    }

    /// `taken` runs from when the tick was due until its snapshots were sent; `work` omits waiting.
    pub(crate) fn note_tick(&self, taken: Duration, work: Duration, budget: Duration) {
        self.ticks[TICK_BOUNDS.partition_point(|&it| budget * it / 100 < taken)].add(1);
        self.tick_nanos.add(taken.as_nanos() as u64);
        self.tick_work_nanos.add(work.as_nanos() as u64);
    }

    pub(crate) fn totals(&self, clients: usize) -> Totals {
        let sum = |causes: [Farewell; 7]| causes.map(|it| self.farewells[it as usize].get());
        let late = &self.ticks[TICK_BOUNDS.partition_point(|&it| it <= 100)..];
        Totals {
            rooms: self.rooms.get() as usize,
            clients,
            joins: self.joins.get() as usize,
            refused: sum(Farewell::REFUSALS).iter().sum::<u64>() as usize,
            dropped: sum(Farewell::DROPS).iter().sum::<u64>() as usize,
            late_ticks: late.iter().map(Count::get).sum::<u64>() as usize,
            cut_replays: self.cut_replays.get() as usize,
        }
    }

    pub(crate) fn exposition(&self, clients: usize, budget: Duration) -> String {
        let mut text = Exposition::default();
        let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
        text.one("lagstorm_rooms", "Rooms that are open.", self.rooms.get());
        text.one("lagstorm_clients", "Clients with a seat, apart from practice bots.", clients);
        text.one("lagstorm_tasks", "Tasks that are alive, this request's included.", tasks);
        for (name, help, count) in [
            ("joins", "Clients that joined a match.", &self.joins),
            ("sent_bytes", "Bytes of datagrams sent.", &self.sent_bytes),
            ("received_bytes", "Bytes of datagrams received.", &self.received_bytes),
            ("rejected_datagrams", "Malformed, forged or repeated.", &self.rejected_datagrams),
            ("late_inputs", "Ticks on which a player's input had not come.", &self.late_inputs),
            ("rewinds", "Shots judged against what the shooter saw.", &self.rewinds),
            ("cut_replays", "Replays that stop before their match did.", &self.cut_replays),
        ] {
            text.one(&format!("lagstorm_{name}_total"), help, count.get());
        }
        for (name, help, causes) in [
            ("lagstorm_refused_total", "Clients given no seat.", Farewell::REFUSALS),
            ("lagstorm_dropped_total", "Clients that lost their seat.", Farewell::DROPS),
        ] {
            text.family(name, help, "counter");
            for cause in causes {
                let count = self.farewells[cause as usize].get();
                text.sample(format_args!("{name}{{cause=\"{}\"}}", cause.words().0), count);
            }
        }
        self.expose_ticks(&mut text, budget);
        if let Some(bytes) = resident_bytes() {
            text.one("process_resident_memory_bytes", "Resident memory.", bytes);
        }
        if let Some(seconds) = processor_seconds() {
            text.one("process_cpu_seconds_total", "User and system processor time.", seconds);
        }
        text.0
    }

    fn expose_ticks(&self, text: &mut Exposition, budget: Duration) {
        let (name, mut count) = ("lagstorm_tick_seconds", 0);
        text.family(name, "From when a tick was due until its snapshots were sent.", "histogram");
        let bounds = TICK_BOUNDS.iter().map(|&it| (budget * it / 100).as_secs_f64().to_string());
        for (bound, ticks) in bounds.chain(["+Inf".to_owned()]).zip(&self.ticks) {
            count += ticks.get();
            text.sample(format_args!("{name}_bucket{{le=\"{bound}\"}}"), count);
        }
        let seconds = |nanos: &Count| Duration::from_nanos(nanos.get()).as_secs_f64();
        text.sample(format_args!("{name}_sum"), seconds(&self.tick_nanos));
        text.sample(format_args!("{name}_count"), count);
        let work = seconds(&self.tick_work_nanos);
        text.one("lagstorm_tick_work_seconds_total", "The part that was not waiting.", work);
        text.one("lagstorm_tick_budget_seconds", "The time between ticks.", budget.as_secs_f64());
    }
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn family(&mut self, name: &str, help: &str, kind: &str) {
        let _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }

    fn sample(&mut self, name: impl Display, value: impl Display) {
        let _ = writeln!(self.0, "{name} {value}");
    }

    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help, if name.ends_with("_total") { "counter" } else { "gauge" });
        self.sample(name, value);
    }
}

fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

fn processor_seconds() -> Option<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    // The name may hold spaces. After it, `utime` and `stime` are the 12th and 13th fields.
    let fields = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(fields.map(|it| it.parse::<f64>().ok()).sum::<Option<f64>>()? / USER_HZ)
}
