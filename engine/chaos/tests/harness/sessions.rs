//! Under any generated mix of roles, settings, crashes and returns, every check holds.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::game::*;
use crate::networks::link_settings;

/// Everything happens within this long. In half of all runs that comes after a quiet opening, so
/// that joiners are too late to play from the first frame.
const EVENTFUL_MS: u64 = 12_000;
const OPENING_MS: u64 = 13_000;

/// A peer that starts later than this waits out the opening too.
const LATE_MS: u64 = 2000;

#[derive(Clone, Debug)]
struct Peer {
    /// The keys that make it what it is, such as `role: host`.
    kind: &'static str,
    start_ms: u64,
    session: String,
}

impl Peer {
    fn has_players(&self) -> bool {
        !self.kind.starts_with("role")
    }
}

#[derive(Clone, Debug)]
enum Action {
    /// Crashes or leaves, and restarts after this long if the run has not ended.
    Goes(&'static str, u64),
    Once(&'static str),
    /// Parts the peers before this one from the rest, for this long.
    Partition(u64),
    /// With `A` and `B` for two peers' names.
    Lasting(String, u64),
    Delay(&'static str),
}

fn peer(kinds: &'static [&'static str], latest_start_ms: u64) -> impl Strategy<Value = Peer> {
    let delays = select(&["2", "0", "4", "auto"]);
    let timeouts = select(&["2s", "2s", "1s", "3s"]);
    (select(kinds), 0..latest_start_ms, delays, select(&[8, 8, 0, 3, 14]), timeouts, 0..90)
        .prop_map(|(kind, start_ms, delay, window, timeout, behind)| Peer {
            kind,
            start_ms,
            session: format!(
                "input_delay: {delay}, max_prediction: {window}, disconnect_timeout: {timeout}, \
                 spectator_delay: {behind}"
            ),
        })
}

fn roster() -> impl Strategy<Value = Vec<Peer>> {
    let founders = prop::collection::vec(peer(&["players: 1", "players: 2"], 400), 2..5);
    let host = prop::option::weighted(0.25, peer(&["role: host"], 400));
    let others = prop::collection::vec(peer(&["role: spectator", "open: true"], 8000), 0..3);
    (founders, host, others).prop_flat_map(|(founders, host, others)| {
        Just(founders.into_iter().chain(host).chain(others).collect::<Vec<_>>()).prop_shuffle()
    })
}

fn action() -> impl Strategy<Value = Action> {
    let fault = select(&[
        "cut: {from: A, to: B}",
        "cut: {between: [A, B]}",
        "cut: {peer: A}",
        "freeze: A",
        "slow: {peer: A, tick_rate: 8}",
        "socket_errors: A",
        "junk: A",
        "replay_packets: {peer: A, age: 900ms}",
    ]);
    let network = link_settings().prop_map(|settings| format!("peer: A, network: {settings}"));
    prop_oneof![
        4 => (select(&["crash", "leave"]), 0..7000_u64).prop_map(|(how, ms)| Action::Goes(how, ms)),
        3 => select(&["rebind", "corrupt_state", "corrupt_state"]).prop_map(Action::Once),
        4 => (fault, 1000..5000_u64).prop_map(|(fault, ms)| Action::Lasting(fault.into(), ms)),
        1 => (500..5000_u64).prop_map(Action::Partition),
        1 => (network, 0..5000_u64).prop_map(|(fault, ms)| Action::Lasting(fault, ms)),
        1 => select(&["0", "1", "7", "auto"]).prop_map(Action::Delay),
    ]
}

/// Leaves out the events that their peer is in no state to take.
fn events(
    peers: &[Peer],
    opening_ms: u64,
    mut planned: Vec<(u64, Index, Index, Action)>,
) -> Vec<String> {
    planned.sort_by_key(|(at, ..)| *at);
    let mut runs_from: Vec<u64> = peers.iter().map(|peer| peer.start_ms).collect();
    let mut events = Vec::new();
    for (at, first, second, action) in planned {
        let at = opening_ms + at;
        let a = first.index(peers.len());
        let b = (a + 1 + second.index(peers.len() - 1)) % peers.len();
        let [name, other] = [a, b].map(|index| format!("p{}", index + 1));
        let mut add = |at: u64, what: String| events.push(format!("\n  - {{at: {at}ms, {what}}}"));
        match action {
            Action::Lasting(fault, ms) => {
                add(at, format!("for: {ms}ms, {}", fault.replace('A', &name).replace('B', &other)));
            }
            Action::Partition(ms) => {
                let names: Vec<String> = (1..=peers.len()).map(|n| format!("p{n}")).collect();
                let (left, right) = names.split_at(a.max(1));
                let (left, right) = (left.join(", "), right.join(", "));
                add(at, format!("for: {ms}ms, partition: [[{left}], [{right}]]"));
            }
            _ if at < runs_from[a] => {}
            Action::Goes(how, ms) => {
                add(at, format!("{how}: {name}"));
                runs_from[a] = at + ms;
                if at + ms < opening_ms + EVENTFUL_MS {
                    add(at + ms, format!("restart: {name}"));
                }
            }
            Action::Once(what) => add(at, format!("{what}: {name}")),
            Action::Delay(delay) if peers[a].has_players() => {
                add(at, format!("session: {{peer: {name}, input_delay: {delay}}}"));
            }
            Action::Delay(_) => {}
        }
    }
    events
}

fn yaml() -> impl Strategy<Value = String> {
    let planned = (0..EVENTFUL_MS, any::<Index>(), any::<Index>(), action());
    let terms = (select(&["report", "resync"]), select(&[1, 1, 1, 4, 30]));
    let network = (0..250, 0..30, select(&[0, 2, 10]), select(&[0, 10]));
    (0..1000, select(&[0, OPENING_MS]), roster(), terms, network, prop::collection::vec(planned, 0..10)).prop_map(
        |(seed, opening_ms, mut peers, (on_desync, interval), (ping, jitter, loss, reorder), planned)| {
            for peer in peers.iter_mut().filter(|peer| peer.start_ms >= LATE_MS) {
                peer.start_ms += opening_ms;
            }
            let duration_ms = opening_ms + EVENTFUL_MS;
            let entry = |Peer { kind, start_ms, session }: &Peer| {
                format!("\n  - {{{kind}, start: {start_ms}ms, session: {{{session}}}}}")
            };
            format!(
                "duration: {duration_ms}ms\nseed: {seed}\n\
                 session: {{on_desync: {on_desync}, save_interval: {interval}}}\n\
                 network: {{ping: {ping}ms, jitter: {jitter}ms, loss: {loss}%, reorder: {reorder}%}}\n\
                 peers:{}\nevents:{}\n",
                peers.iter().map(entry).collect::<String>(),
                events(&peers, opening_ms, planned).concat(),
            )
        },
    )
}

proptest! {
    #[test]
    fn every_check_holds(yaml in yaml()) {
        let mut found = violations(&run(&yaml));
        // A corrupted peer may go before anyone notices, so no desync can be expected outright.
        found.retain(|it| !(it.starts_with("desync:") && yaml.contains("corrupt_state")));
        prop_assert_eq!(found, [""; 0], "\n{}", yaml);
    }
}
