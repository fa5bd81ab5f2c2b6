//! `min_frames`, of a whole run or of a window.

use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

use lagstorm_scenario::{Processes, Scenario};

use super::Miss;

/// A peer with too few frames.
pub(crate) struct Shortfall<'a> {
    name: &'a str,
    pub(crate) frames: u64,
    least: u64,
    /// The frames that passed while it was frozen.
    excused: u64,
}

impl Shortfall<'_> {
    /// `what` says what the peer did.
    pub(crate) fn miss(&self, what: impl Display) -> Miss {
        let Self { name, least, excused, .. } = self;
        let excuse = match excused {
            0 => String::new(),
            _ => format!(", less {excused} while it was frozen"),
        };
        format!("{name} {what}, expected at least {least}{excuse}").into()
    }
}

/// Of the peers with a process at the end of `span`, the one with the fewest `frames`, if that is
/// under `least`. A process that is frozen then is excused the length of its freeze. If none runs
/// but a server, nobody is excused, or the expectation could not fail.
pub(crate) fn fewest_frames<'a>(
    scenario: &'a Scenario,
    processes: &Processes,
    span: Range<Duration>,
    frames: &[u64],
    least: u64,
) -> Option<Shortfall<'a>> {
    let exists = |peer: usize| processes.exists_until(peer, span.end);
    let frozen_since = |peer: usize| processes.frozen_since(peer, span.end);
    let does_any_run = (0..scenario.server().unwrap_or(frames.len()))
        .any(|peer| exists(peer) && frozen_since(peer).is_none());
    let judged = (0..frames.len()).filter(|&peer| !does_any_run || exists(peer));
    let standings = judged.map(|peer| {
        let since = frozen_since(peer).filter(|_| does_any_run).unwrap_or(span.end);
        let frozen_for = span.end - since.max(span.start);
        let excused = (frozen_for * scenario.tick_rate).as_secs_f64().ceil() as u64;
        Shortfall { name: &scenario.peers[peer].name, frames: frames[peer], least, excused }
    });
    standings.filter(|it| it.frames + it.excused < least).min_by_key(|it| it.frames)
}
