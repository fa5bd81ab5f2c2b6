//! The few figures that stand for a scenario's runs. Each mode has its own.

use lagstorm_chaos::{PeerReport, RunReport, highest};
use lagstorm_scenario::{Mode, Named};

use crate::Group;
use crate::digest::has_gone;
use crate::style::{distance, or_dash, percent, whole};

pub(crate) fn headings(mode: Mode) -> &'static [&'static str] {
    match mode {
        Mode::Authority => {
            &["frames", "corrected", "furthest", "underrun", "stale ms", "input ms", "kbit/s"]
        }
        _ => &["frames", "rollbacks", "deepest", "stalled", "kbit/s"],
    }
}

/// The groups of each mode that has any, since they cannot share a table.
pub(crate) fn by_mode<'a, 'b>(groups: &[&'a Group<'b>]) -> Vec<(Mode, Vec<&'a Group<'b>>)> {
    let of_mode =
        |mode| groups.iter().copied().filter(|group| group.overview.mode == mode).collect();
    let all = Mode::ALL.iter().map(|&(_, mode)| (mode, of_mode(mode)));
    all.filter(|(_, groups): &(_, Vec<_>)| !groups.is_empty()).collect()
}

/// How a figure is taken from a peer, and how it is shown.
type Column = (fn(&PeerReport) -> Option<f64>, fn(f64) -> String);

/// The worst of any peer or link in any of some runs.
pub(crate) struct Worst {
    frames: u64,
    of_peers: Vec<(Column, Option<f64>)>,
    bits_per_second: u64,
}

impl Worst {
    pub(crate) fn new(mode: Mode) -> Self {
        let columns: &[Column] = match mode {
            Mode::Authority => &[
                (PeerReport::corrected_share, percent),
                (|peer| peer.client?.max_correction, distance),
                (PeerReport::underrun_share, percent),
                (|peer| peer.client?.max_staleness_ms, whole),
                (|peer| peer.client?.input_latency_ms.mean, whole),
            ],
            _ => &[
                (|peer| Some(peer.rollbacks as f64), whole),
                (|peer| Some(peer.deepest_rollback()? as f64), whole),
                (PeerReport::stall_share, percent),
            ],
        };
        let of_peers = columns.iter().map(|&column| (column, None)).collect();
        Self { frames: u64::MAX, of_peers, bits_per_second: 0 }
    }

    pub(crate) fn add(&mut self, run: &RunReport) {
        self.frames = self.frames.min(fewest_frames(run));
        for ((figure, _), most) in &mut self.of_peers {
            *most = highest(run.peers.iter().map(*figure).chain([*most]));
        }
        let rates = run.links.iter().map(|link| link.bits_per_second);
        self.bits_per_second = rates.fold(self.bits_per_second, u64::max);
    }

    /// One for each of their mode's [`headings`].
    pub(crate) fn figures(&self) -> Vec<String> {
        let of_peers = self.of_peers.iter().map(|&((_, show), most)| or_dash(most, show));
        let kbit = format!("{:.1}", self.bits_per_second as f64 / 1000.0);
        [self.frames.to_string()].into_iter().chain(of_peers).chain([kbit]).collect()
    }
}

/// Those who crashed or left count only if all did.
fn fewest_frames(run: &RunReport) -> u64 {
    let least = run.peers.iter().map(|peer| (has_gone(peer), peer.confirmed_frame)).min();
    least.map_or(0, |(_, frame)| frame)
}
