//! A proxy's counters at one moment, as text and as JSON.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_link::Totals;
use lagstorm_net::proxy::{Proxy, Stats};
use lagstorm_report::{counted, traffic_table};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Cast, ScenarioNetwork};

/// Their table fits a terminal of 24 lines.
pub(super) const MAX_SHOWN_CLIENTS: usize = 8;

pub(super) struct Seat {
    /// Its latest client.
    pub(super) address: SocketAddr,
    pub(super) is_active: bool,
    /// To the server, and back.
    totals: [Totals; 2],
}

pub(super) struct Tally<'a> {
    cast: &'a Cast<'a>,
    address: SocketAddr,
    pub(super) server: SocketAddr,
    /// Since the first packet.
    pub(super) clock: Option<Duration>,
    pub(super) seats: Vec<Seat>,
    pub(super) stats: Stats,
}

fn millis(micros: u64) -> f64 {
    micros as f64 / 1000.0
}

impl<'a> Tally<'a> {
    pub(super) fn of(proxy: &Proxy<ScenarioNetwork>, cast: &'a Cast) -> Self {
        let (address, server) = (proxy.local_addr(), proxy.server_addr());
        proxy.inspect(|relay, now_micros| {
            let seat = |((address, is_active), totals)| Seat { address, is_active, totals };
            let seats = relay.clients().zip(relay.network().totals()).map(seat).collect();
            let (clock, stats) = (relay.clock(now_micros), relay.stats());
            Self { cast, address, server, clock, seats, stats }
        })
    }

    /// One line for all clients.
    pub(super) fn summary(&self) -> String {
        let [to_server, back] = [0, 1].map(|way| {
            let sum = |count: fn(&Totals) -> u64| -> u64 {
                self.seats.iter().map(|seat| count(&seat.totals[way])).sum()
            };
            (sum(|totals| totals.packets), sum(|totals| totals.lost))
        });
        format!(
            "{}; {} to the server ({} lost), {} back ({} lost)",
            counted(self.seats.iter().filter(|seat| seat.is_active).count(), "client"),
            counted(to_server.0 as usize, "packet"),
            to_server.1,
            back.0,
            back.1,
        )
    }

    /// Each sender, receiver and link, for so many seats.
    fn links(&self, seats: usize) -> Vec<(String, String, Totals)> {
        let both_ways = |(index, seat): (usize, &Seat)| {
            let (client, server) = (self.cast.client_name(index), self.cast.server_name());
            let [to_server, back] = seat.totals;
            [(client.clone(), server.to_owned(), to_server), (server.to_owned(), client, back)]
        };
        self.seats.iter().take(seats).enumerate().flat_map(both_ways).collect()
    }

    /// The first clients' links, and the summary.
    pub(super) fn table(&self) -> String {
        let Some(clock) = self.clock else { return "No packet has come.\n".to_owned() };
        let links = self.links(MAX_SHOWN_CLIENTS);
        let mut text = traffic_table(links.iter().map(|(from, to, it)| (&**from, &**to, *it)));
        if let Some(more @ 1..) = self.seats.len().checked_sub(MAX_SHOWN_CLIENTS) {
            text += &format!("and {}, which --json lists\n", counted(more, "more client"));
        }
        text + &format!("{} s: {}\n", clock.as_secs(), self.summary())
    }

    pub(super) fn totals(&self) -> String {
        let (stats, mut text) = (self.stats, format!("\n{}", self.table()));
        if stats.delivered > 0 {
            text += &format!(
                "Delivered {}, {:.2} ms late on average and {:.2} ms at worst.\n",
                counted(stats.delivered as usize, "packet"),
                millis(stats.mean_late_micros()),
                millis(stats.max_late_micros),
            );
        }
        let undelivered = [
            (stats.in_flight, "still on the way"),
            (stats.turned_away, "over --clients"),
            (stats.without_socket, "with no socket"),
            (stats.overflowed, "over the memory limit"),
            (stats.unsent, "that could not be sent"),
        ];
        let undelivered = undelivered.iter().filter(|(count, _)| *count > 0);
        let causes: Vec<_> = undelivered.map(|(count, why)| format!("{count} {why}")).collect();
        if !causes.is_empty() {
            text += &format!("Dropped by the proxy itself: {}.\n", causes.join(", "));
        }
        text
    }

    pub(super) fn document(&self, seed: u64, pcap: Option<String>) -> impl Serialize {
        let client = |(index, seat): (usize, &Seat)| {
            let name = self.cast.client_name(index);
            json!({"name": name, "address": seat.address, "active": seat.is_active})
        };
        let stats = self.stats;
        json!({
            "passed": true,
            "scenario": self.cast.scenario.name,
            "seed": seed,
            "address": self.address,
            "server": {"name": self.cast.server_name(), "address": self.server},
            "elapsed_ms": self.clock.map(|clock| millis(clock.as_micros() as u64)),
            "clients": Vec::from_iter(self.seats.iter().enumerate().map(client)),
            "links": Vec::from_iter(self.links(usize::MAX).into_iter().map(link_document)),
            "delivered": stats.delivered,
            "late_ms": {
                "mean": millis(stats.mean_late_micros()),
                "max": millis(stats.max_late_micros),
            },
            "dropped": {
                "in_flight": stats.in_flight,
                "turned_away": stats.turned_away,
                "without_socket": stats.without_socket,
                "overflowed": stats.overflowed,
                "unsent": stats.unsent,
            },
            "refusals": stats.refusals,
            "pcap": pcap,
        })
    }
}

/// With the keys that a run's report has.
fn link_document((from, to, totals): (String, String, Totals)) -> Value {
    json!({
        "from": from,
        "to": to,
        "packets": totals.packets,
        "bytes": totals.bytes,
        "lost": totals.lost,
        "loss_bursts": totals.loss_bursts,
        "duplicated": totals.duplicated,
        "reordered": totals.reordered,
        "corrupted": totals.corrupted,
        "delay_ms": {
            "min": millis(totals.min_delay_micros),
            "mean": millis(totals.mean_delay_micros()),
            "max": millis(totals.max_delay_micros),
        },
    })
}
