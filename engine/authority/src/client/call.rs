//! Calling a server: until the first snapshot, and again whenever it falls silent.

use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_core::connection::{Budget, Connection, Link};

use super::{Client, Stage};
use crate::settings::SERVER;
use crate::{Authoritative, ClientEvent, DropCause, MIN_BANDWIDTH_BUDGET};

/// Hellos back off to this, unless a quarter of the timeout is shorter.
const LONGEST_DIAL_WAIT: Duration = Duration::from_millis(500);

/// The server needs the client's clock before it can send a snapshot.
const CLOCK_INTERVAL: Duration = Duration::from_millis(100);

/// What the narrowest budget can hold up a handshake's hellos for.
const BUDGET_WAIT: Duration = Duration::from_secs(2);

/// How a call stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) began_at: Option<Time>,
    next_clock: Time,
    is_overdue: bool,
}

/// A client is told its budget in its first snapshot, and keeps to the narrowest until then.
pub(super) fn budget() -> Budget {
    Budget::new(Some(MIN_BANDWIDTH_BUDGET), 1).prepaid()
}

impl<G: Authoritative, A: Clone + PartialEq> Client<G, A> {
    /// Works on the handshake, and gives whether to send the clock. It never gives up.
    pub(super) fn call(&mut self, now: Time, mut call: Call) -> bool {
        let timeout = self.rules.disconnect_timeout;
        let is_overdue = now.since(*call.began_at.get_or_insert(now)) >= timeout;
        if is_overdue && !std::mem::replace(&mut call.is_overdue, true) {
            self.events.push(ClientEvent::Unanswered);
        }
        // A round trip that began before a pause says nothing of the path.
        let linked_at = self.server.connection.link().map_or(now, Link::last_heard_at);
        let round_trip =
            self.link_stats().rtt.unwrap_or_default().min(linked_at.since(self.listening_since));
        // The server may first have to wait for the seat's last holder to fall silent.
        let patience = timeout.saturating_add(self.rules.patience() + BUDGET_WAIT + round_trip * 2);
        if self.server.parting(now, self.listening_since, patience).is_some() {
            self.start_over(now);
        }
        let is_due = self.server.connection.established().is_some() && now >= call.next_clock;
        if is_due {
            call.next_clock = now + CLOCK_INTERVAL.min(timeout / 4);
        }
        self.stage = Stage::Calling(call);
        is_due
    }

    /// Calls as another process, since the server never opens a closed link again.
    pub(super) fn start_over(&mut self, now: Time) {
        self.server.say_goodbye(now, DropCause::Replaced, &mut self.outbox);
        self.process.restart();
        let old = &mut self.server.connection;
        let (address, budget) = (old.address().cloned(), old.budget(now).clone());
        *old = Connection::new(SERVER, self.key.clone(), address, budget);
    }

    /// Answers the server's hellos, and calls it if it may not have this link.
    pub(super) fn send_hellos(&mut self, now: Time) {
        let is_in_doubt = self.server.connection.is_in_doubt(now, self.rules.patience());
        let longest_wait = LONGEST_DIAL_WAIT.min(self.rules.disconnect_timeout / 4);
        let dial = is_in_doubt.then_some(longest_wait);
        self.server.send_hellos(now, dial, &mut self.process, &mut self.outbox);
    }
}
