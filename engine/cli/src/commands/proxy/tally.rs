//! A proxy's counters at one moment, as text and as JSON.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_link::Totals;
use lagstorm_net::proxy::{Proxy, Route, Stats, Way};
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
}

pub(super) struct Tally<'a> {
    cast: &'a Cast<'a>,
    pub(super) routes: Vec<Route>,
    /// Since the first packet.
    pub(super) clock: Option<Duration>,
    pub(super) seats: Vec<Seat>,
    links: Vec<(usize, Way, Totals)>,
    pub(super) stats: Stats,
}

fn millis(micros: u64) -> f64 {
    micros as f64 / 1000.0
}

impl<'a> Tally<'a> {
    pub(super) fn of(proxy: &Proxy<ScenarioNetwork>, cast: &'a Cast) -> Self {
        let routes = proxy.routes().collect();
        proxy.inspect(|relay, now_micros| {
            let seat = |(address, is_active)| Seat { address, is_active };
            let (seats, links) = (relay.clients().map(seat).collect(), relay.network().totals());
            let (clock, stats) = (relay.clock(now_micros), relay.stats());
            Self { cast, routes, clock, seats, links, stats }
        })
    }

    /// One line for all clients or peers.
    pub(super) fn summary(&self) -> String {
        let [forth, back] = [false, true].map(|is_back| {
            let links = self.links.iter().filter(|(_, way, _)| (*way == Way::ToClient) == is_back);
            links.fold((0, 0), |(packets, lost), (.., it)| (packets + it.packets, lost + it.lost))
        });
        let (seats, packets) = (
            self.seats.iter().filter(|seat| seat.is_active).count(),
            counted(forth.0 as usize, "packet"),
        );
        if self.cast.server_name().is_none() {
            return format!("{}; {packets} ({} lost)", counted(seats, "peer"), forth.1);
        }
        let clients = counted(seats, "client");
        format!(
            "{clients}; {packets} to the server ({} lost), {} back ({} lost)",
            forth.1, back.0, back.1
        )
    }

    /// Each link's sender, receiver and counters.
    fn links(&self) -> impl Iterator<Item = ([String; 2], Totals)> {
        self.links.iter().map(|&(seat, way, totals)| (self.cast.ends(seat, way), totals))
    }

    /// The first links, and the summary.
    pub(super) fn table(&self) -> String {
        let Some(clock) = self.clock else { return "No packet has come.\n".to_owned() };
        let links = Vec::from_iter(self.links().take(2 * MAX_SHOWN_CLIENTS));
        let mut text = traffic_table(links.iter().map(|([from, to], it)| (&**from, &**to, *it)));
        if let more @ 1.. = self.links.len() - links.len() {
            let more = match self.cast.server_name() {
                Some(_) => counted(more / 2, "more client"),
                None => counted(more, "more link"),
            };
            text += &format!("and {more}, which --json lists\n");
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
            (stats.from_strangers, "from no --peer"),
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
        let peer = |(seat, route): (usize, &Route)| {
            let name = self.cast.client_name(seat);
            json!({"name": name, "listen": route.listen, "address": route.target})
        };
        let (stats, Route { listen, target }) = (self.stats, self.routes[0]);
        let server = self.cast.server_name();
        let clients = self.seats.iter().filter(|_| server.is_some()).enumerate().map(client);
        let peers = self.routes.iter().filter(|_| server.is_none()).enumerate().map(peer);
        json!({
            "passed": true,
            "scenario": self.cast.scenario.name,
            "seed": seed,
            "address": server.map(|_| listen),
            "server": server.map(|name| json!({"name": name, "address": target})),
            "elapsed_ms": self.clock.map(|clock| millis(clock.as_micros() as u64)),
            "clients": Vec::from_iter(clients),
            "peers": Vec::from_iter(peers),
            "links": Vec::from_iter(self.links().map(link_document)),
            "delivered": stats.delivered,
            "late_ms": {
                "mean": millis(stats.mean_late_micros()),
                "max": millis(stats.max_late_micros),
            },
            "dropped": {
                "in_flight": stats.in_flight,
                "turned_away": stats.turned_away,
                "from_strangers": stats.from_strangers,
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
fn link_document(([from, to], totals): ([String; 2], Totals)) -> Value {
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
