//! Processes start, end, move and are pestered as the scenario says.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use lagstorm_chaos::*;
use lagstorm_core::Time;
use lagstorm_scenario::{InputDelay, Situation};

use crate::game::*;

#[test]
fn a_restart_is_a_new_process_with_the_addresses_of_its_time() {
    let starts = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&starts);
    let catalog = Catalog::default().with_netcode(MixerFactory, move |setup: &NodeSetup| {
        seen.lock().unwrap().push((setup.node_seed, setup.addresses.to_vec()));
        RollbackNode::start(setup)
    });
    let yaml = "duration: 6s
events: [{at: 1s, crash: p2}, {at: 2s, rebind: p2}, {at: 3s, restart: p2}]";
    let report = catalog.run(&scenario(yaml), 0).report;
    assert_eq!(violations(&report), [""; 0]);
    let [_, first, second] = &starts.lock().unwrap()[..] else { panic!("not three processes") };
    assert!(first.0 != second.0 && first.1[0] == second.1[0] && first.1[1] != second.1[1]);
    let (stayer, returner) = (&report.peers[0], &report.peers[1]);
    assert_eq!((returner.restarts, returner.outcome), (1, Outcome::Running));
    assert!(stayer.joins.len() == 1 && stayer.joins == returner.joins);
    assert!(stayer.drops[0].last_frame.abs_diff(60) < 5);
    assert_eq!(stayer.final_checksum, returner.final_checksum);
}

#[test]
fn a_leaver_is_dropped_at_once_and_a_crash_takes_the_timeout() {
    let end = |events: &str| {
        let report = passing(&format!("duration: 8s\nevents: [{events}]"));
        (report.peers[1].outcome, (report.peers[0].max_stall_ms / 1000.0).round())
    };
    assert_eq!(end("{at: 1s, leave: p2}"), (Outcome::Left, 0.0));
    assert_eq!(end("{at: 1s, crash: p2}"), (Outcome::Crashed, 5.0));
    assert_eq!(end("{at: 1s, freeze: p2}, {at: 1s, leave: p2}"), (Outcome::Crashed, 5.0));
}

#[test]
fn datagrams_to_an_old_address_vanish() {
    passing(
        "events: [{at: 1s, rebind: p1}]\nexpect: {disconnected: [], reached: [address-followed]}",
    );
    passing(
        "network: {ping: 100ms}\nevents: [{at: 1s, rebind: p1}, {at: 1s, rebind: p2}]
expect: {disconnected: [p1, p2], reached: [split]}",
    );
}

#[test]
fn failed_sends_never_reach_the_link() {
    let report = passing("duration: 5s\nevents: [{at: 1s, for: 1s, socket_errors: p1}]");
    let failed = report.peers[0].failed_sends;
    assert!(failed >= 55 && report.peers[1].failed_sends == 0, "{failed}");
    assert!(report.links[0].packets < 270 && report.links[0].lost == 0);
}

#[test]
fn replayed_packets_and_junk_arrive_and_change_no_frame() {
    let outcome = |action: &str| {
        let report = passing(&format!("duration: 6s\nevents: [{{at: 3s, for: 2s, {action}}}]"));
        let (peer, rejected) = (&report.peers[0], report.peers[0].rejected_packets);
        let strange = rejected.malformed + rejected.foreign + rejected.unauthentic;
        (peer.final_checksum.clone(), rejected.replayed, strange)
    };
    let (checksum, ..) = outcome("network: {}");
    assert_eq!(outcome("junk: p1"), (checksum.clone(), 0, 200));
    assert_eq!(outcome("replay_packets: {peer: p1, age: 2s}"), (checksum, 120, 0));
}

#[test]
fn trap_10_a_delay_that_rises_and_falls_loses_no_input_and_ends_with_its_event() {
    let rollbacks = |events: &str| {
        let yaml =
            format!("inputs: mash\nduration: 9s\nnetwork: {{ping: 150ms}}\nevents: [{events}]");
        passing(&yaml).peers[0].rollbacks
    };
    let [always, a_third, never] =
        ["{at: 0, session: {input_delay: 9}}", "{at: 3s, for: 3s, session: {input_delay: 9}}", ""]
            .map(rollbacks);
    assert!(always == 0 && a_third.abs_diff(never * 2 / 3) < 30, "{a_third} of {never}");
}

/// The real node, but that it keeps its input delay.
struct Stubborn(RollbackNode<Mixer>);

impl Node<Mixer> for Stubborn {
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, datagram: &[u8]) {
        self.0.handle_datagram(now, from, datagram);
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, Mixer>) -> Result<Time, NodeError> {
        self.0.wake(now, host)
    }

    fn refused_datagrams(&self) -> Option<u64> {
        self.0.refused_datagrams()
    }

    fn set_input_delay(&mut self, _: InputDelay) -> Result<(), NodeError> {
        Ok(())
    }
}

#[test]
fn a_node_that_ignores_a_delay_change_is_caught() {
    let start = |setup: &NodeSetup| RollbackNode::start(setup).map(Stubborn);
    let catalog = Catalog::default().with_netcode(MixerFactory, start);
    for delay in [0, 3] {
        let yaml = format!("inputs: mash\nevents: [{{at: 1s, session: {{input_delay: {delay}}}}}]");
        let found = violations(&catalog.run(&scenario(&yaml), 0).report);
        assert!(found[0].starts_with("wrong-input: "), "{found:?}");
    }
}

#[test]
fn waiting_to_watch_or_to_join_is_no_stall() {
    let report = passing(
        "duration: 8s
peers: [p1, {role: spectator}, {role: spectator, start: 3s}, {open: true, start: 5s}]
events: [{at: 1s, for: 2s, cut: {peer: p2}}]
expect: {playing: [p2, p1, p3, p4], disconnected: [], min_frames: 400}",
    );
    assert_eq!((report.peers[1].stalled_ticks, report.peers[2].stalled_ticks), (0, 0));
    assert!(report.peers[3].ticks <= 180 && report.peers[3].max_stall_ms < 100.0);
}

#[test]
fn the_majoritys_state_wins_each_time_and_a_hosts_beats_it() {
    let resyncs = |peers: &str, corrupted: [&str; 2]| {
        let [first, second] = corrupted;
        let report = passing(&format!(
            "duration: 8s\npeers: {peers}\nsession: {{on_desync: resync}}\nnetwork: {{ping: 80ms}}
events: [{{at: 2s, corrupt_state: {first}}}, {{at: 5s, corrupt_state: {second}}}]
expect: {{desync: true}}"
        ));
        let checksums: BTreeSet<_> = report.peers.iter().map(|peer| &peer.final_checksum).collect();
        assert_eq!((checksums.len(), report.desyncs.len()), (1, 2));
        report.peers.iter().map(|peer| peer.resyncs.len()).collect::<Vec<_>>()
    };
    assert_eq!(resyncs("3", ["p1", "p1"]), [2, 0, 0]);
    assert_eq!(resyncs("2", ["p1", "p2"]), [0, 2]);
    assert_eq!(resyncs("[p1, p2, {role: host}]", ["p3", "p1"]), [2, 1, 0]);
}

#[test]
fn a_joiner_that_takes_a_corrupted_state_is_not_blamed_for_it() {
    let report =
        passing("peers: [p1, {open: true, start: 25s}]\nevents: [{at: 5s, corrupt_state: p1}]");
    assert!(report.has_reached(Situation::StateTransfer));
    assert_eq!(report.peers[0].final_checksum, report.peers[1].final_checksum);
}

#[test]
fn recording_changes_nothing_and_gives_each_process_a_replay() {
    let scenario = scenario("duration: 6s\nevents: [{at: 2s, crash: p2}, {at: 3s, restart: p2}]");
    let processes = RefCell::new(BTreeSet::new());
    let recorded = catalog().record(&scenario, 0, |chunk| {
        processes.borrow_mut().insert((chunk.peer, chunk.restarts));
    });
    assert_eq!(recorded, catalog().run(&scenario, 0));
    assert!(processes.into_inner().into_iter().eq([(0, 0), (1, 0), (1, 1)]));
}

#[test]
fn the_most_spectators_all_watch() {
    let peers = ", {role: spectator}".repeat(lagstorm_rollback::MAX_SPECTATORS);
    let report =
        passing(&format!("duration: 1s\npeers: [p1, p2{peers}]\nexpect: {{min_frames: 20}}"));
    assert_eq!(report.links.len(), 2 + 2 * 2 * 256, "spectators have no links to each other");
}
