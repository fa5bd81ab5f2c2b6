//! Events that start, end or change a process must find it in a state to take them, with any seed.

use std::time::Duration;

use crate::error::quoted;
use crate::{Action, Event, Peer, PeerRef};

/// One repeat of such an event.
struct Step<'a> {
    event: &'a Event,
    peer: &'a PeerRef,
    verb: &'static str,
    /// When it happens, if every range gives its lower end; and if every range gives its upper.
    earliest: Duration,
    latest: Duration,
}

impl Step<'_> {
    /// Whether `until` cuts it off with some seeds.
    fn is_unsure(&self) -> bool {
        self.event.until.is_some_and(|until| self.latest >= until)
    }
}

fn steps(event: &Event, duration: Duration) -> Vec<Step<'_>> {
    let (peer, verb) = match &event.action {
        Action::Crash(peer) => (peer, "crash"),
        Action::Leave(peer) => (peer, "leave"),
        Action::Restart(peer) => (peer, "restart"),
        Action::CorruptState(peer) => (peer, "be corrupted"),
        Action::Expel(peer) => (peer, "be expelled"),
        _ => return Vec::new(),
    };
    let nth = |it: &Event, count: u32| it.at + it.every.unwrap_or_default() * count;
    let step = |count| Step {
        event,
        peer,
        verb,
        earliest: nth(event, count),
        latest: nth(event.upper(), count),
    };
    (0..event.most_repeats(duration) as u32).map(step).collect()
}

#[derive(Clone, Default)]
struct Process<'a> {
    gone_since: Option<Duration>,
    is_expelled: bool,
    /// Of its steps so far, the one that can be latest; and the last that starts or ends it.
    latest: Option<&'a Step<'a>>,
    latest_change: Option<&'a Step<'a>>,
}

/// Gives the position of the first event that cannot happen, and why. Events at one moment happen
/// in the file's order.
pub(super) fn check(
    events: &[Event],
    peers: &[Peer],
    duration: Duration,
) -> Result<(), (usize, String)> {
    let mut in_order: Vec<Step> = events.iter().flat_map(|it| steps(it, duration)).collect();
    in_order.sort_by_key(|step| step.earliest);
    // The last is the lobby's.
    let mut processes = vec![Process::default(); peers.len() + 1];
    for step in &in_order {
        let start = peers.get(step.peer.index).map_or(Duration::ZERO, |peer| peer.start);
        processes[step.peer.index].take(step, start).map_err(|cause| {
            let (name, Step { verb, earliest, .. }) = (quoted(&step.peer.name), step);
            (step.event.position, format!("{name} cannot {verb} at {earliest:?}: {cause}"))
        })?;
    }
    Ok(())
}

impl<'a> Process<'a> {
    fn take(&mut self, step: &'a Step<'a>, start: Duration) -> Result<(), String> {
        let action = &step.event.action;
        if let Action::Expel(_) = action {
            self.is_expelled = step.earliest >= start;
            return Ok(());
        }
        let is_a_change = !matches!(action, Action::CorruptState(_));
        if let Some(before) = if is_a_change { self.latest } else { self.latest_change } {
            let key = before.event.action.key();
            if (before.latest, before.event.position) > (step.earliest, step.event.position) {
                return Err(format!(
                    "with some seeds its `{key}` comes later, at up to {:?}",
                    before.latest
                ));
            } else if before.is_unsure() && before.event.position != step.event.position {
                return Err(format!("with some seeds `until` cuts off the `{key}` before it"));
            }
        }
        self.latest = self.latest.filter(|it| it.latest > step.latest).or(Some(step));
        if is_a_change {
            self.latest_change = Some(step);
        }
        match (action, self.gone_since) {
            (Action::Restart(_), None) if !self.is_expelled => {
                return Err("it has no `crash` or `leave` before then".to_owned());
            }
            (Action::Restart(_), _) => (self.gone_since, self.is_expelled) = (None, false),
            (_, Some(since)) => {
                return Err(format!("it has been gone since {since:?}, with no `restart`"));
            }
            _ if step.earliest < start => return Err(format!("it does not start until {start:?}")),
            (Action::CorruptState(_), _) => {}
            _ => self.gone_since = Some(step.earliest),
        }
        Ok(())
    }
}
