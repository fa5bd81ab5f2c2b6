//! What is shown while a proxy runs, and when it ends.

use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use lagstorm_net::proxy::Proxy;
use lagstorm_report::{printable, warning};
use lagstorm_scenario::{LinkChange, LinkChanges};
use tokio::time::{Instant, sleep};

use super::tally::MAX_SHOWN_CLIENTS;
use super::{Cast, ScenarioNetwork, Tally};
use crate::args::proxy::ProxyArgs;
use crate::runtime::StopSignal;
use crate::terminal::Terminal;

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// Where there is no terminal to draw on, a line is logged this often if it has changed.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Returns at a signal, at the end of `--for`, or on a failure.
pub(super) async fn watch(
    proxy: &Proxy<ScenarioNetwork<'_>>,
    cast: &Cast<'_>,
    args: &ProxyArgs,
    stop: &mut StopSignal,
    has_failed: impl Fn() -> bool,
    terminal: Terminal,
) -> io::Result<()> {
    let (started, mut view) = (Instant::now(), View::new(cast, terminal));
    loop {
        let left = args.time.map_or(Duration::MAX, |time| time.saturating_sub(started.elapsed()));
        let is_over = tokio::select! {
            () = stop.arrives() => true,
            () = sleep(left.min(REDRAW_INTERVAL)) => left <= REDRAW_INTERVAL || has_failed(),
        };
        view.show(&Tally::of(proxy, cast))?;
        if is_over {
            return Ok(());
        }
    }
}

struct View<'a> {
    cast: &'a Cast<'a>,
    terminal: Terminal,
    /// Only its message is drawn, and that is cleared when it is dropped.
    counters: ProgressBar,
    timeline: LinkChanges,
    /// The first seats' clients, and whether each was active, as last announced.
    clients: [Option<(SocketAddr, bool)>; MAX_SHOWN_CLIENTS],
    warned: BTreeSet<String>,
    logged: String,
    logged_at: Duration,
}

impl<'a> View<'a> {
    fn new(cast: &'a Cast, terminal: Terminal) -> Self {
        let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
        Self {
            cast,
            terminal,
            counters: ProgressBar::no_length().with_style(style),
            timeline: cast.link_changes(),
            clients: [None; MAX_SHOWN_CLIENTS],
            warned: BTreeSet::new(),
            logged: String::new(),
            logged_at: Duration::ZERO,
        }
    }

    fn show(&mut self, tally: &Tally) -> io::Result<()> {
        let mut news = self.comings_and_goings(tally);
        while let Some(change) = tally.clock.and_then(|clock| self.timeline.pop_due(clock)) {
            news += &self.describe(change);
        }
        if !self.counters.is_hidden() {
            // The bar goes past the stream that knows whether styles are wanted.
            let table = anstream::adapter::strip_str(tally.table().trim_end()).to_string();
            self.counters.set_message(format!("\n{table}"));
        } else if let Some(clock) = tally.clock.filter(|&it| it >= self.logged_at + LOG_INTERVAL) {
            let summary = tally.summary();
            if summary != self.logged {
                news += &format!("{} s: {summary}\n", clock.as_secs());
            }
            (self.logged, self.logged_at) = (summary, clock);
        }
        let is_new = |trouble: &String| self.warned.insert(trouble.clone());
        let warnings: String = troubles(tally).filter(is_new).map(|it| warning(&it)).collect();
        if news.is_empty() && warnings.is_empty() {
            return Ok(());
        }
        self.counters.suspend(|| {
            self.terminal.say(&news)?;
            self.terminal.warn(&warnings);
            Ok(())
        })
    }

    fn comings_and_goings(&mut self, tally: &Tally) -> String {
        let mut news = String::new();
        // Peers were named at the start, and never leave.
        let seats = tally.seats.iter().filter(|_| self.cast.server_name().is_some());
        for (index, (known, seat)) in self.clients.iter_mut().zip(seats).enumerate() {
            let client = (seat.address, seat.is_active);
            if known.replace(client) != Some(client) {
                let (name, address) = (printable(&self.cast.client_name(index)), seat.address);
                news += &if seat.is_active {
                    format!("{name} is {address}\n")
                } else {
                    format!("{name} has gone quiet, so its place is free\n")
                };
            }
        }
        news
    }

    fn describe(&self, LinkChange { at, event, begins }: LinkChange) -> String {
        let event = &self.cast.scenario.events[event];
        let (number, action) = (event.position + 1, event.action.key());
        let verb = if begins { "begins" } else { "ends" };
        format!("{} s: event {number} ({action}) {verb}\n", at.as_micros() as f64 / 1e6)
    }
}

fn troubles(tally: &Tally) -> impl Iterator<Item = String> {
    let stats = tally.stats;
    let server = tally.routes[0].target;
    let no_server = format!("nothing listens on {server}; packets are lost until it does");
    let stranger = stats.first_stranger.map_or(String::new(), |from| {
        format!("packets from {from} are dropped; a peer must send from its ADDR in --peer, to another's LISTEN")
    });
    let troubles = [
        (stats.refusals, no_server.as_str()),
        (stats.from_strangers, stranger.as_str()),
        (stats.turned_away, "a client was turned away; raise --clients, or lower --idle"),
        (stats.without_socket, "no socket could be opened for a client; see `ulimit -n`"),
        (stats.overflowed, "packets were dropped, as those on their way fill the memory limit"),
        (stats.unsent, "the system would not send a packet: no route, a full buffer, or too large"),
    ];
    let met = troubles.map(|(count, trouble)| (count > 0).then(|| trouble.to_owned()));
    met.into_iter().flatten()
}
