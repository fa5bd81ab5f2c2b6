//! The checks on messages and on refused datagrams can fail, for any node that takes part in them.

use std::net::SocketAddr;

use lagstorm_chaos::{Catalog, Host, Node, NodeError, NodeSetup, RollbackNode};
use lagstorm_core::Time;

use crate::game::*;
use crate::puppet::*;

/// p1's first three messages have the numbers 1 to 3, and p2 reports these after it has sent them.
fn deliver<const FIRST: u32, const SECOND: u32, const THIRD: u32>() -> Vec<String> {
    puppets("messages: true", "", |puppet, host| {
        if puppet.me == 0 {
            host.next_message();
        } else if puppet.beat == 250 {
            for number in [FIRST, SECOND, THIRD].into_iter().filter(|&it| it > 0) {
                host.report_message(peer(0), &number.to_le_bytes());
            }
        }
    })
}

#[test]
fn messages_must_arrive_once_and_in_order() {
    assert_eq!(deliver::<1, 2, 3>(), [""; 0]);
    assert_eq!(deliver::<1, 1, 2>()[0], "wrong-message: p2 got message 1 from p1 after message 1");
    assert_eq!(
        deliver::<1, 3, 0>(),
        ["lost-message: p2 got message 3 from p1, but never message 2"]
    );
    assert_eq!(
        deliver::<1, 2, 4>()[0],
        "wrong-message: p2 got message 4 from p1, which nobody sent"
    );
    assert!(deliver::<1, 2, 0>()[0].starts_with("lost-message: p2 had not got message 3 from p1"));
}

#[test]
fn only_a_scenario_that_asks_for_messages_has_their_traffic() {
    let bytes = |yaml: &str| passing(yaml).links[0].bytes;
    assert_eq!(bytes("duration: 3s"), bytes("{duration: 3s, messages: false}"));
    assert!(bytes("{duration: 3s, messages: true}") > bytes("duration: 3s"));
}

/// A real session that says that it refuses nothing.
struct Gullible(RollbackNode<Mixer>);

impl Node<Mixer> for Gullible {
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, datagram: &[u8]) {
        self.0.handle_datagram(now, from, datagram);
    }

    fn wake(&mut self, now: Time, host: &mut Host<'_, Mixer>) -> Result<Time, NodeError> {
        self.0.wake(now, host)
    }

    fn refused_datagrams(&self) -> Option<u64> {
        Some(0)
    }
}

#[test]
fn a_copy_a_damaged_datagram_and_junk_must_each_be_refused() {
    let start = |setup: &NodeSetup| Ok(Gullible(RollbackNode::start(setup)?));
    let catalog = Catalog::default().with_netcode(MixerFactory, start);
    let faults = [
        ("network: {duplicate: 50%, to: p1}", "took the same datagram twice"),
        ("replay_packets: {peer: p1, age: 500ms}", "took the same datagram twice"),
        ("network: {corrupt: 50%, to: p1}", "took a datagram that had been altered"),
        ("junk: p1", "took a datagram that no peer had sent"),
    ];
    for (fault, words) in faults {
        let yaml = format!("duration: 2s\nevents: [{{at: 1s, {fault}}}]");
        let found = violations(&catalog.run(&scenario(&yaml), 0).report);
        assert_eq!(found, [format!("accepted-forgery: p1 {words}")]);
    }
}
