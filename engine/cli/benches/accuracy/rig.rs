//! Captures of the harness's runs.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use lagstorm::Catalog;
use lagstorm_analyzer::{Analyzer, Report};
use lagstorm_chaos::{Delivery, RunReport, Tapped};
use lagstorm_report::Capture;
use lagstorm_scenario::Scenario;

pub(crate) static CATALOG: LazyLock<Catalog> = LazyLock::new(lagstorm::reference_games);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vantage {
    /// Each datagram as it arrives, as `run --pcap` has it.
    Everywhere,
    /// What arrives at the last peer and what leaves it, as tcpdump there would see.
    LastPeer,
}

#[derive(Clone)]
pub(crate) struct Packet {
    pub(crate) at_micros: u64,
    pub(crate) from: SocketAddr,
    pub(crate) to: SocketAddr,
    pub(crate) payload: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) key_log: String,
    pub(crate) packets: Vec<Packet>,
}

pub(crate) fn scenario(yaml: &str) -> Scenario {
    let scenario = Scenario::parse("made.yaml".as_ref(), yaml.as_bytes(), CATALOG.games());
    scenario.unwrap_or_else(|error| panic!("{error}\n{yaml}"))
}

/// The position of the peer at a simulated address.
pub(crate) fn peer_at(address: SocketAddr) -> usize {
    let std::net::IpAddr::V4(ip) = address.ip() else { panic!("the harness has only IPv4") };
    usize::from(ip.octets()[2]) * 250 + usize::from(ip.octets()[3]) - 1
}

/// Up to the scenario's `duration`.
pub(crate) fn capture(scenario: &Scenario, seed: u64, vantage: Vantage) -> (RunReport, Traffic) {
    let (traffic, last) = (RefCell::new(Traffic::default()), scenario.peers.len() - 1);
    let tap = |tapped: Tapped| match tapped {
        Tapped::KeyLog(lines) => traffic.borrow_mut().key_log.push_str(lines),
        Tapped::Datagram(Delivery { at_micros, is_departure, from, to, payload, .. }) => {
            let is_seen = match vantage {
                Vantage::Everywhere => !is_departure,
                Vantage::LastPeer => peer_at(if is_departure { from } else { to }) == last,
            };
            if is_seen && u128::from(at_micros) < scenario.duration.as_micros() {
                let packet = Packet { at_micros, from, to, payload: payload.to_vec() };
                traffic.borrow_mut().packets.push(packet);
            }
        }
    };
    let run = CATALOG.record_with_tap(scenario, seed, &|_| {}, Some(&tap));
    let mut traffic = traffic.into_inner();
    traffic.packets.sort_by_key(|packet| packet.at_micros);
    (run.report, traffic)
}

/// By way of a pcapng file's bytes.
pub(crate) fn analyze(Traffic { key_log, packets }: &Traffic, mut analyzer: Analyzer) -> Report {
    let mut file = Capture::new(Vec::new()).expect("it is in memory");
    if !key_log.is_empty() {
        file.key_log(key_log).expect("it is in memory");
    }
    for packet in packets {
        file.packet(packet.at_micros, packet.from, packet.to, &packet.payload)
            .expect("it is a datagram");
    }
    analyzer.read(&file.into_inner()[..]).expect("it is a capture");
    analyzer.report()
}

/// Does each of `count` jobs on every core, and gives the results in order.
pub(crate) fn in_parallel<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (next, threads) =
        (AtomicUsize::new(0), std::thread::available_parallelism().map_or(1, usize::from));
    let indices = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count)
    };
    let mut results: Vec<(usize, T)> = std::thread::scope(|scope| {
        let workers =
            Vec::from_iter((0..threads).map(|_| {
                scope.spawn(|| Vec::from_iter(indices().map(|index| (index, job(index)))))
            }));
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("a job does not panic"))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// As "95.0% (19 of 20)".
pub(crate) fn score(part: usize, whole: usize) -> String {
    format!("{:.1}% ({part} of {whole})", 100.0 * part as f64 / whole.max(1) as f64)
}
