//! Events that start, end or change a process must find it in a state to take them.

use std::time::Duration;

use crate::error::quoted;
use crate::{Action, Event, Peer};

/// Gives the position of the first event that cannot happen, and why. Events at one moment happen
/// in the file's order.
pub(super) fn check(events: &[Event], peers: &[Peer]) -> Result<(), (usize, String)> {
    let mut in_order: Vec<(usize, &Event)> = events.iter().enumerate().collect();
    in_order.sort_by_key(|(_, event)| event.at);
    let mut gone_since: Vec<Option<Duration>> = vec![None; peers.len()];
    let mut is_expelled = vec![false; peers.len()];
    for (index, Event { at, action, .. }) in in_order {
        let (peer, verb) = match action {
            Action::Crash(peer) => (peer, "crash"),
            Action::Leave(peer) => (peer, "leave"),
            Action::Restart(peer) => (peer, "restart"),
            Action::CorruptState(peer) => (peer, "be corrupted"),
            Action::Expel(peer) => {
                is_expelled[peer.index] = *at >= peers[peer.index].start;
                continue;
            }
            _ => continue,
        };
        let (start, gone) = (peers[peer.index].start, &mut gone_since[peer.index]);
        let cause = match (action, *gone) {
            (Action::Restart(_), None) if !is_expelled[peer.index] => {
                "it has no `crash` or `leave` before then".to_owned()
            }
            (Action::Restart(_), _) => {
                (*gone, is_expelled[peer.index]) = (None, false);
                continue;
            }
            (_, Some(since)) => format!("it has been gone since {since:?}, with no `restart`"),
            _ if *at < start => format!("it does not start until {start:?}"),
            (Action::CorruptState(_), _) => continue,
            _ => {
                *gone = Some(*at);
                continue;
            }
        };
        return Err((index, format!("{} cannot {verb} at {at:?}: {cause}", quoted(&peer.name))));
    }
    Ok(())
}
