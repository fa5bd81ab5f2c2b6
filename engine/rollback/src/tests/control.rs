use std::time::Duration;

use lagstorm_core::connection::{Budget, Connection, Process, Reliable, Terms};

use super::at;
use crate::wire::ControlMessage;
use crate::{Key, MAX_STATE_BYTES, PeerId};

#[test]
fn a_peer_that_acknowledges_nothing_is_owed_no_more_than_three_states() {
    let (mut lane, state) = (Reliable::default(), vec![0; MAX_STATE_BYTES]);
    let takes_more = [(); 3].map(|()| {
        lane.send(&state);
        let before = lane.unacknowledged_bytes();
        ControlMessage::WantState { request: 0, not_before: 0 }.send(&mut lane);
        lane.unacknowledged_bytes() > before
    });
    assert_eq!(takes_more, [true, true, false]);
}

#[test]
fn a_message_that_was_cut_short_is_passed_over() {
    let mut lane = Reliable::default();
    lane.send(b"cut short");
    ControlMessage::WantState { request: 4, not_before: 5 }.send(&mut lane);
    assert!(matches!(
        delivered(lane)[..],
        [ControlMessage::WantState { request: 4, not_before: 5 }]
    ));
}

/// What the other end of a lane reads.
pub(super) fn delivered(lane: Reliable) -> Vec<ControlMessage> {
    let mut processes =
        [0, 1].map(|slot| Process::new(PeerId::new(slot), Terms::default(), 60, slot.into()));
    let mut links = [0, 1].map(|local| {
        let (key, remote) = (Key::from_secret("secret"), processes[1 - local].id());
        let mut connection =
            Connection::<()>::new(PeerId::new(1 - local as u16), key, None, Budget::new(None, 60));
        connection.expect(at(0), remote, &mut processes[local]);
        connection.link().unwrap().clone()
    });
    links[0].lanes.control = lane;
    for millis in (0..100).map(|n| n * 1000) {
        if let Some(sealed) = links[0].poll_routed(at(millis), Duration::from_millis(100), 1200) {
            links[1].handle_routed(&sealed).unwrap();
        }
        links.reverse();
    }
    std::iter::from_fn(|| ControlMessage::poll(&mut links[1].lanes.control)).collect()
}
