//! A hunt's live count, and when it ends.
#![expect(clippy::disallowed_methods, reason = "the clock ends a hunt, but is never in a run")]

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use lagstorm_chaos::hunt::{Ledger, Watcher};
use lagstorm_report::counted;

use crate::runtime::Interrupts;
use crate::terminal::Terminal;

/// How long shrinking goes on after Ctrl-C. Schedulers wait about 30 s before they kill.
const GRACE: Duration = Duration::from_secs(10);

/// Where there is no terminal to draw on, a line is logged this often.
const LOG_INTERVAL_SECONDS: u64 = 30;

pub(super) struct Progress {
    bar: ProgressBar,
    terminal: Terminal,
    interrupts: Interrupts,
    started: Instant,
    time: Option<Duration>,
    hunted_for: OnceLock<Duration>,
    interrupted_at: OnceLock<Instant>,
    was_cut_short: AtomicBool,
    lines_logged: AtomicU64,
}

impl Progress {
    /// The hunt is of so many `runs`, or for so much `time`.
    pub(super) fn start(
        runs: Option<u64>,
        time: Option<Duration>,
        terminal: Terminal,
    ) -> io::Result<Self> {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}% {wide_msg}");
        let length = runs.or(time.map(|time| time.as_millis() as u64)).unwrap_or_default();
        let bar = ProgressBar::new(length).with_style(style.expect("the template is valid"));
        let shown = bar.clone();
        let acknowledge = move || shown.println("Finishing the runs in hand, and then the report.");
        Ok(Self {
            bar,
            terminal,
            interrupts: Interrupts::catch(acknowledge)?,
            started: Instant::now(),
            time,
            hunted_for: OnceLock::new(),
            interrupted_at: OnceLock::new(),
            was_cut_short: AtomicBool::new(false),
            lines_logged: AtomicU64::new(0),
        })
    }

    /// How long the runs took, and whether anything was left undone.
    pub(super) fn finish(self) -> (Duration, bool) {
        self.bar.finish_and_clear();
        (self.hunted_for.into_inner().unwrap_or_default(), self.was_cut_short.into_inner())
    }

    fn since_interrupt(&self) -> Option<Duration> {
        (self.interrupts.count() > 0)
            .then(|| self.interrupted_at.get_or_init(Instant::now).elapsed())
    }

    fn cut_short_if(&self, condition: bool) -> bool {
        self.was_cut_short.fetch_or(condition, Relaxed);
        condition
    }

    fn show(&self, position: u64, message: String) {
        let due = self.started.elapsed().as_secs() / LOG_INTERVAL_SECONDS;
        if self.bar.is_hidden() && self.lines_logged.fetch_max(due, Relaxed) < due {
            self.terminal.warn(&format!("{} s: {message}\n", due * LOG_INTERVAL_SECONDS));
        }
        self.bar.set_position(position);
        self.bar.set_message(message);
    }
}

impl Watcher for Progress {
    fn hunted(&self, so_far: &Ledger) {
        let position = self.time.map_or(so_far.runs, |_| self.started.elapsed().as_millis() as u64);
        let runs = counted(so_far.runs as usize, "run");
        let rate = so_far.runs as f64 / self.started.elapsed().as_secs_f64();
        self.show(position, format!("{runs}, {} failed, {rate:.0} a second", so_far.failed_runs()));
    }

    fn has_hunted_enough(&self) -> bool {
        self.time.is_some_and(|time| self.started.elapsed() >= time)
            || self.cut_short_if(self.since_interrupt().is_some())
    }

    fn shrunk(&self, done: usize, causes: usize) {
        self.hunted_for.get_or_init(|| self.started.elapsed());
        self.bar.set_length(causes as u64);
        let hint = if self.interrupts.count() > 0 { "; Ctrl-C again to skip the rest" } else { "" };
        self.show(done as u64, format!("shrunk {done} of {}{hint}", counted(causes, "failure")));
    }

    fn has_shrunk_enough(&self) -> bool {
        let is_late = self.since_interrupt().is_some_and(|since| since >= GRACE);
        self.cut_short_if(is_late || self.interrupts.count() > 1)
    }
}
